//! Shortest routes: from the start, always step to a square one move nearer the target.

use std::ops::ControlFlow;

use knight_proto::MAX_ROUTE_MOVES;

use super::{
    BadCase, Cancel, Cancelled, Case, Leaper, Square,
    field::Field,
    search::Search,
    terrain::{Patch, Terrain},
};

/// A route with its start and target, or no squares if there is none.
pub type Route = Vec<Square>;

/// A route on an open board that the field covers.
pub fn by_field(field: &Field, case: Case) -> Result<Route, BadCase> {
    walk(case, Leaper::KNIGHT, field.on_board(case), |start, moves| {
        field.on_board(Case { start, ..case }) == moves
    })
}

/// Each square's distance from the target, modulo 3, in two bits. A square's neighbours are one
/// move nearer, as near or one move farther, so that is enough to tell them apart.
#[derive(Debug, Default)]
pub struct Trail(Vec<[u64; 2]>);

impl Trail {
    /// A route on any board.
    pub fn by_search(
        &mut self,
        search: &mut Search,
        terrain: &Terrain,
        leaper: Leaper,
        case: Case,
        cancel: &Cancel,
    ) -> Result<Result<Route, BadCase>, Cancelled> {
        self.0.clear();
        self.0.resize(terrain.open().len(), [0; 2]);
        let start = terrain.patch(case.start);
        let mut distance = None;
        search.flood(terrain, leaper, case.target, cancel, |depth, wave| {
            for &patch in wave {
                self.mark(patch, depth);
            }
            if self.is_marked(start, depth) {
                distance = Some(depth);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        Ok(distance.map_or(Ok(Route::new()), |distance| {
            walk(case, leaper, distance, |square, moves| {
                self.is_marked(terrain.patch(square), moves)
            })
        }))
    }

    fn mark(&mut self, Patch { tile, bits }: Patch, depth: u32) {
        for (plane, set) in self.0[tile].iter_mut().zip(Self::code(depth)) {
            *plane |= if set { bits } else { 0 };
        }
    }

    fn is_marked(&self, Patch { tile, bits }: Patch, depth: u32) -> bool {
        self.0[tile].map(|plane| plane & bits != 0) == Self::code(depth)
    }

    /// Never both clear, which is left for squares that were not reached.
    fn code(depth: u32) -> [bool; 2] {
        [depth % 3 != 1, depth % 3 != 2]
    }
}

/// `is_at(square, moves)` says whether a square on the board is that many moves from the target.
fn walk(
    case: Case,
    leaper: Leaper,
    distance: u32,
    is_at: impl Fn(Square, u32) -> bool,
) -> Result<Route, BadCase> {
    if distance > MAX_ROUTE_MOVES {
        return Err(BadCase::RouteOverLimit { moves: distance });
    }
    let mut route = Route::with_capacity(distance as usize + 1);
    let mut here = case.start;
    route.push(here);
    for left in (0..distance).rev() {
        here = (leaper.targets(here).into_iter())
            .find(|&next| case.size.contains(next) && is_at(next, left))
            .expect("every square but the target has a neighbour that is nearer");
        route.push(here);
    }
    Ok(route)
}
