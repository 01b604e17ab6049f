//! Route reconstruction: always step to a neighbour that is one move nearer the end.

use std::ops::Range;

use super::bitboard::TileMask;
use crate::{
    Error,
    board::{BoardSize, Case, Leaper, MAX_ROUTE_MOVES, Route, Square},
    knight_table::KnightTable,
};

/// A route on an open board that the table covers. It is the one that [`walk`] would choose, with
/// fewer moves tried.
pub fn by_table(table: &KnightTable, case: Case) -> Result<Route, Error> {
    let moves = table.on_board(case);
    let mut route = with_capacity(moves)?;
    let mut here = case.start;
    route.push(here);
    let mut candidates = &Leaper::KNIGHT.moves()[..];
    for left in (0..moves).rev() {
        let after = |&(dx, dy): &(i32, i32)| Square { x: here.x + dx, y: here.y + dy };
        // A move that leaves the target out of reach even on an unbounded board is dropped for good.
        // From each later square it lands at most one move nearer, with one move fewer to spare.
        while let [first, rest @ ..] = candidates
            && table.on_unbounded_board(after(first), case.target) > left
        {
            candidates = rest;
        }
        here = (candidates.iter().map(after))
            .find(|&start| {
                case.size.contains(start) && table.on_board(Case { start, ..case }) == left
            })
            .expect("every square but the end has a neighbour that is nearer");
        route.push(here);
    }
    Ok(route)
}

pub fn check_length(moves: u32) -> Result<(), Error> {
    if moves > MAX_ROUTE_MOVES { Err(Error::RouteOverLimit { moves }) } else { Ok(()) }
}

/// An empty route with capacity for this many moves, or an error if they are over the limit.
pub fn with_capacity(moves: u32) -> Result<Route, Error> {
    check_length(moves)?;
    Ok(Route::with_capacity(moves as usize + 1))
}

/// The route to a target that is `moves` from the start. `is_at(square, moves)` says whether a
/// square of the board is that many moves from the start.
pub fn walk_back(
    target: Square,
    size: BoardSize,
    leaper: Leaper,
    moves: u32,
    is_at: impl Fn(Square, u32) -> bool,
) -> Route {
    let mut route = Route::with_capacity(moves as usize + 1);
    route.push(target);
    walk(&mut route, size, leaper, moves, is_at);
    route.reverse();
    route
}

/// Extends a route whose last square is `moves` from its end. `is_at(square, left)` says whether
/// a square on the board, one move on, is `left` moves from that end.
pub fn walk(
    route: &mut Route,
    size: BoardSize,
    leaper: Leaper,
    moves: u32,
    is_at: impl Fn(Square, u32) -> bool,
) {
    let Some(mut here) = route.last().copied() else { return };
    for left in (0..moves).rev() {
        here = (leaper.moves().into_iter())
            .map(|(dx, dy)| Square { x: here.x + dx, y: here.y + dy })
            .find(|&next| size.contains(next) && is_at(next, left))
            .expect("every square but the end has a neighbour that is nearer");
        route.push(here);
    }
}

/// Labels each square that a frontier has expanded with its depth, in place of parent pointers. A
/// square's neighbours are one move nearer or one move farther, so bit 1 of the depth is enough to
/// tell them apart.
#[derive(Debug, Default)]
pub struct DepthLabels {
    tiles: Vec<[u64; 2]>,
    labelled: Range<usize>,
}

impl DepthLabels {
    pub fn begin(&mut self, tiles: usize, first: usize) {
        if self.tiles.len() < tiles {
            self.tiles = vec![[0; 2]; tiles];
        } else {
            self.tiles[self.labelled.clone()].fill([0; 2]);
        }
        self.labelled = first..first;
    }

    pub fn label(&mut self, frontier: &[TileMask], depth: u32) {
        // A route this long is refused, so its labels would only take memory.
        if depth > MAX_ROUTE_MOVES {
            return;
        }
        for &TileMask { tile, bits } in frontier {
            self.tiles[tile][Self::plane(depth)] |= bits;
            self.labelled = self.labelled.start.min(tile)..self.labelled.end.max(tile + 1);
        }
    }

    /// Clears the labels of a mask, and returns the squares that were labelled with this depth.
    pub fn take(&mut self, TileMask { tile, bits }: TileMask, depth: u32) -> u64 {
        let with_depth = self.tiles[tile][Self::plane(depth)] & bits;
        self.tiles[tile] = self.tiles[tile].map(|plane| plane & !bits);
        with_depth
    }

    pub fn has_label(&self, TileMask { tile, bits }: TileMask, depth: u32) -> bool {
        self.tiles[tile][Self::plane(depth)] & bits != 0
    }

    fn plane(depth: u32) -> usize {
        usize::from(depth & 2 != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_moves_for_good_does_not_change_the_route() {
        let table = KnightTable::shared();
        let mut rng = fastrand::Rng::with_seed(1);
        // The small boards are all edge and corner, and the largest is past the end of the table.
        for (width, height) in [(4, 4), (5, 5), (5, 9), (8, 8), (300, 5), (700, 700)] {
            let size = BoardSize::new(width, height).unwrap();
            for _ in 0..5000 {
                let [start, target] =
                    [(); 2].map(|()| Square { x: rng.i32(0..width), y: rng.i32(0..height) });
                let case = Case::new(size, start, target).unwrap();
                let mut expected = vec![start];
                walk(&mut expected, size, Leaper::KNIGHT, table.on_board(case), |start, left| {
                    table.on_board(Case { start, ..case }) == left
                });
                assert_eq!(by_table(table, case), Ok(expected));
            }
        }
    }
}
