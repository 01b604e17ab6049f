//! The fewest moves between two squares, by a wave from each until they meet.
//!
//! Which of the shortest routes is given must not depend on what is remembered, or replicas and
//! reruns would differ. It is the strip's if that is shortest. Otherwise it is traced back from the
//! target by the first move that leads nearer the start, which no sound pruning can change.

use super::{
    frontier::{Graph, Search},
    pruning::{SearchScope, Strip},
    route::{self, Trail},
};
use crate::{
    board::{BadCase, Case, Moves, SearchResult, Solution, Square},
    cache::{bounds::Bounds, distance_map::Flood},
    task::{Interrupted, Task},
};

/// The searches of one case, whose two squares are open and differ.
pub struct Meeting<'a> {
    graph: Graph<'a>,
    case: Case,
    search: &'a mut Search,
    /// Kept only if a route is wanted.
    trail: Option<&'a mut Trail>,
    stop: &'a dyn Task,
    /// How the latest search ended, if its waves met.
    met: Option<Met>,
    /// What the strip has given, once it has been searched.
    in_strip: Option<Moves>,
}

#[derive(Clone, Copy)]
struct Met {
    at: Square,
    /// How far each wave had gone.
    depths: [u32; 2],
    covered: Covered,
}

/// Which of the shortest routes a search has been over.
#[derive(Clone, Copy, PartialEq)]
enum Covered {
    All,
    Strip,
    Some,
}

/// Which waves move.
#[derive(Clone, Copy, PartialEq)]
enum Waves {
    Both,
    FromStart,
}

impl<'a> Meeting<'a> {
    pub fn new(
        graph: Graph<'a>,
        case: Case,
        search: &'a mut Search,
        trail: Option<&'a mut Trail>,
        stop: &'a dyn Task,
    ) -> Self {
        Self { graph, case, search, trail, stop, met: None, in_strip: None }
    }

    /// The count, if it is at most `most`.
    pub fn count_up_to(&mut self, most: u32) -> Result<Moves, Interrupted> {
        self.search_in(SearchScope::Board, most, Waves::Both)
    }

    /// By one search of the whole board.
    pub fn solve_plainly(&mut self) -> SearchResult<Solution> {
        Ok(match self.search_in(SearchScope::Board, u32::MAX, Waves::Both)? {
            Some(moves) if self.trail.is_some() => self.retrace(moves),
            moves => Ok(moves.into()),
        })
    }

    /// By searches of as little as the open plane's lower bound and the landmarks allow.
    pub fn solve_within(
        &mut self,
        on_plane: u32,
        bounds: Option<&Bounds>,
    ) -> SearchResult<Solution> {
        if bounds.is_some_and(|bounds| bounds.are_apart) {
            return Ok(Ok(None.into()));
        }
        let (by_landmarks, most) = bounds.map_or((0, None), |bounds| (bounds.least, bounds.most));
        let least = self.round_up(by_landmarks.max(on_plane));
        // Checking a wave costs more than moving it, and a few landmarks prune little unless their
        // bounds are close. Those in another part of the board prune nothing.
        let are_few = bounds.is_some_and(|bounds| bounds.are_few);
        let most = most.filter(|&most| !are_few || most <= least + least / 4 + 8);
        let bounds = bounds.filter(|_| most.is_some());
        // The landmarks' own route leaves no trail, so a search must find one as short.
        let (with_route, mut slack) = (self.trail.is_some(), if are_few { u32::MAX } else { 4 });
        let mut best = most.map(|most| if with_route { most + 2 } else { most });

        // Among scattered obstacles a nearly straight route is quick to find. Often it is as short
        // as on the open plane, and otherwise it bounds the search for a shorter one.
        if (with_route || best.is_none_or(|best| on_plane > by_landmarks + 2 && best > least))
            && let Some(moves) = self.search_strip(best.map_or(u32::MAX, |best| best - 2))?
        {
            (best, slack) = (Some(moves), moves);
        }
        let fewest = match best {
            Some(best) => Some(self.close_in(least, best, slack, bounds)?),
            None => self.search_in(SearchScope::Board, u32::MAX, Waves::Both)?,
        };
        match fewest.filter(|_| self.trail.is_some()) {
            Some(moves) => self.route(moves, SearchScope::Within(moves, bounds)),
            None => Ok(Ok(fewest.into())),
        }
    }

    /// By a flood from one of its ends.
    pub fn solve_by(&mut self, fewest: Moves, flood: &Flood) -> SearchResult<Solution> {
        match fewest.filter(|_| self.trail.is_some()) {
            Some(moves) => self.route(moves, SearchScope::Flooded(moves, flood)),
            None => Ok(Ok(fewest.into())),
        }
    }

    pub fn crossing(&self) -> Option<Square> {
        self.met.map(|met| met.at)
    }

    /// The route, once its length is known. `scope` must hold every shortest one.
    fn route(&mut self, moves: u32, scope: SearchScope) -> SearchResult<Solution> {
        if let Err(too_long) = route::check_length(moves) {
            return Ok(Err(too_long));
        }
        let has_covered = |this: &Self, wanted| this.met.is_some_and(|met| met.covered == wanted);
        if self.in_strip.is_none_or(|found| found == Some(moves))
            && (has_covered(self, Covered::Strip) || self.search_strip(moves)?.is_some())
        {
            return Ok(self.retrace(moves));
        }
        match scope {
            SearchScope::Flooded(_, flood) if flood.source() == self.case.start => {
                return Ok(flood.route(self.graph, self.case, moves).map(Solution::from));
            }
            SearchScope::Flooded(..) => _ = self.search_in(scope, moves, Waves::FromStart)?,
            _ if has_covered(self, Covered::All) => {}
            _ => _ = self.search_in(scope, moves, Waves::Both)?,
        }
        self.run_on_to_target();
        Ok(self.retrace(moves))
    }

    /// Takes the start's wave on from the meeting, down the trail of the target's. That reaches only
    /// squares of shortest routes, so it costs far less than a search from the start alone.
    fn run_on_to_target(&mut self) {
        let (Some(trail), Some(met)) = (&mut self.trail, &mut self.met) else { return };
        let [from_start, from_target] = &mut met.depths;
        while *from_target > 0 {
            trail.mark(self.search.wave(0), *from_start);
            self.search.keep_met();
            self.search.advance(self.graph, 0);
            (*from_start, *from_target) = (*from_start + 1, *from_target - 1);
            self.search.keep_squares(0, |patch| trail.take(patch, *from_target));
        }
        met.at = self.case.target;
    }

    /// Each search raises `least` or lowers `best`, until they agree. All the routes of a case have
    /// the same parity, so both go in steps of two.
    ///
    /// The landmarks' lower bound is usually close, so the first search allows only `slack` more.
    fn close_in(
        &mut self,
        mut least: u32,
        mut best: u32,
        mut slack: u32,
        bounds: Option<&Bounds>,
    ) -> Result<u32, Interrupted> {
        while least < best {
            let limit = (best - 2).min(least.saturating_add(slack));
            (least, slack) = (limit + 2, slack.saturating_mul(2).saturating_add(2));
            let scope = SearchScope::Within(limit, bounds);
            if let Some(moves) = self.search_in(scope, best - 2, Waves::Both)? {
                (best, slack) = (moves, moves);
            }
        }
        Ok(best)
    }

    /// The first count from `moves` on that has the parity of the case's routes.
    fn round_up(&self, moves: u32) -> u32 {
        let [start, target] = self.case.ends().map(|end| self.graph.leaper.parity(end));
        moves + (moves + u32::from(start != target)) % 2
    }

    fn search_strip(&mut self, most: u32) -> Result<Moves, Interrupted> {
        let found = match Strip::between(self.case.ends(), self.graph.leaper) {
            Some(strip) => self.search_in(SearchScope::Strip(strip), most, Waves::Both)?,
            None => None,
        };
        Ok(*self.in_strip.insert(found))
    }

    /// The moves of the first route that turns up in a scope, if they are at most `most`.
    fn search_in(
        &mut self,
        scope: SearchScope,
        most: u32,
        waves: Waves,
    ) -> Result<Moves, Interrupted> {
        let (graph, ends, search) = (self.graph, self.case.ends(), &mut *self.search);
        search.begin(graph, &ends);
        if let Some(trail) = &mut self.trail {
            trail.begin(graph.tiling().tiles(), graph.patch(ends[0]).tile);
        }
        self.met = None;
        let mut depths = [0; 2];
        for moves in 1..=most {
            self.stop.check_at_step(moves)?;
            let side =
                usize::from(waves == Waves::Both && search.wave(1).len() < search.wave(0).len());
            if search.wave(side).is_empty() {
                break;
            }
            if let Some(trail) = &mut self.trail {
                trail.mark(search.wave(side), depths[side]);
            }
            depths[side] += 1;
            if search.advance(graph, side) {
                let shared = search.wave(side).iter().map(|&patch| search.seen_of(1 - side, patch));
                let crossing = shared.flat_map(|patch| graph.tiling().squares(patch)).next();
                let covered = match scope {
                    SearchScope::Strip(_) => Covered::Strip,
                    SearchScope::Within(limit, _) if moves > limit => Covered::Some,
                    _ => Covered::All,
                };
                self.met = crossing.map(|at| Met { at, depths, covered });
                // Meeting a square that was pruned earlier counts too many moves, of any parity.
                return Ok(Some(self.round_up(moves)));
            }
            scope.prune(search, graph, side, depths[side], ends[1 - side]);
        }
        Ok(None)
    }

    /// Follows the trail both ways from where the latest search met, by a shortest route.
    fn retrace(&self, moves: u32) -> Result<Solution, BadCase> {
        let (graph, search, mut route) = (self.graph, &*self.search, route::with_room(moves)?);
        let (trail, Met { at, depths, .. }) =
            self.trail.as_ref().zip(self.met).expect("a search has just found the route");
        route.push(at);
        for side in [0, 1] {
            route::walk(&mut route, self.case.size, graph.leaper, depths[side], |square, left| {
                let patch = graph.patch(square);
                trail.is_marked(patch, left) && search.seen_of(side, patch).bits != 0
            });
            if side == 0 {
                route.reverse();
            }
        }
        Ok(route.into())
    }
}
