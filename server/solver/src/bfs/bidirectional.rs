//! Bidirectional breadth-first search: a frontier grows from each endpoint until the two meet.
//!
//! One case may take several pruned searches, which narrow a lower and an upper bound until they
//! are equal.
//!
//! The choice among shortest routes must not depend on what is cached, or replicas and reruns would
//! differ. If the corridor holds a shortest route, that route is chosen. Otherwise the route is
//! traced back from the target, always by the first move that leads nearer the start, and no sound
//! pruning can change that.

use super::{
    frontier::Bfs,
    graph::Graph,
    landmarks::Bounds,
    pruning::{Corridor, Pruning},
    route::{self, DepthLabels},
    stored_map::StoredMap,
};
use crate::{
    Error,
    board::{Case, Moves, Solution, Square},
    cancel::Cancel,
};

/// A full set of landmarks usually gives a lower bound that is within this many moves of the
/// answer.
const INITIAL_SLACK: u32 = 4;

/// The searches for one case, whose endpoints must be open and distinct.
pub struct BidirectionalSearch<'a> {
    graph: Graph<'a>,
    case: Case,
    bfs: &'a mut Bfs,
    /// `Some` if a route is wanted.
    labels: Option<&'a mut DepthLabels>,
    cancel: Cancel<'a>,
    /// Where the frontiers of the latest search met, if they did.
    intersection: Option<Intersection>,
    corridor: CorridorResult,
}

/// What is known of the routes within the corridor.
#[derive(Clone, Copy, PartialEq)]
enum CorridorResult {
    NotSearched,
    NoRoute,
    Route { moves: u32 },
}

#[derive(Clone, Copy)]
struct Intersection {
    at: Square,
    /// The depth of each frontier.
    depths: [u32; 2],
    visited_routes: VisitedRoutes,
}

/// Which of the shortest routes a search has visited: all, those in the corridor, or an unknown
/// part.
#[derive(Clone, Copy, PartialEq)]
enum VisitedRoutes {
    All,
    Corridor,
    Partial,
}

/// Whether both frontiers expand, or only that of the start.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Bidirectional,
    Forward,
}

impl<'a> BidirectionalSearch<'a> {
    pub fn new(
        graph: Graph<'a>,
        case: Case,
        bfs: &'a mut Bfs,
        labels: Option<&'a mut DepthLabels>,
        cancel: Cancel<'a>,
    ) -> Self {
        Self {
            graph,
            case,
            bfs,
            labels,
            cancel,
            intersection: None,
            corridor: CorridorResult::NotSearched,
        }
    }

    /// The fewest moves, if they are at most `upper`.
    pub fn count_up_to(&mut self, upper: u32) -> Result<Moves, Error> {
        self.search(Pruning::None, upper, Direction::Bidirectional)
    }

    /// Solves the case with one search of the whole board.
    pub fn solve_unpruned(&mut self) -> Result<Solution, Error> {
        match self.search(Pruning::None, u32::MAX, Direction::Bidirectional)? {
            Some(moves) if self.labels.is_some() => self.trace_route(moves),
            moves => Ok(moves.into()),
        }
    }

    /// Solves the case with pruned searches. `heuristic` is a lower bound that ignores obstacles.
    pub fn solve_pruned(
        &mut self,
        heuristic: u32,
        bounds: Option<&Bounds>,
    ) -> Result<Solution, Error> {
        if bounds.is_some_and(|bounds| bounds.is_unreachable) {
            return Ok(None.into());
        }
        let landmark_lower = bounds.map_or(0, |bounds| bounds.lower);
        let lower = self.round_up(landmark_lower.max(heuristic));
        let bounds = bounds.filter(|bounds| bounds.are_worth_checking(lower));
        let with_route = self.labels.is_some();
        // The route through a landmark leaves no depth labels. So if a route is wanted, the bound
        // is raised by one step, to make a search find a route that is as short.
        let mut best = bounds
            .and_then(|bounds| bounds.upper)
            .map(|upper| if with_route { upper + 2 } else { upper });
        let has_tight_lower = bounds.is_some_and(|bounds| !bounds.has_few_landmarks);
        let mut slack = if has_tight_lower { INITIAL_SLACK } else { u32::MAX };

        // Among scattered obstacles, a nearly straight route is quick to find. It often meets the
        // lower bound, and otherwise it is an upper bound for the next search. A route must always
        // try the corridor, to be the same whatever is cached.
        let looks_straight = heuristic > landmark_lower + 2;
        let may_gain = best.is_none_or(|best| looks_straight && best > lower);
        if (with_route || may_gain)
            && let Some(moves) = self.search_corridor(best.map_or(u32::MAX, |best| best - 2))?
        {
            // This bound is usually the answer, so one search should try all that is below it.
            (best, slack) = (Some(moves), u32::MAX);
        }
        let fewest = match best {
            Some(best) => Some(self.narrow_bounds(lower, best, slack, bounds)?),
            None => self.search(Pruning::None, u32::MAX, Direction::Bidirectional)?,
        };
        match fewest.filter(|_| self.labels.is_some()) {
            Some(moves) => self.route(moves, Pruning::Within(moves, bounds)),
            None => Ok(fewest.into()),
        }
    }

    /// Completes a case whose distance was found in the map of one of its endpoints.
    pub fn solve_by_map(&mut self, fewest: Moves, map: &StoredMap) -> Result<Solution, Error> {
        match fewest.filter(|_| self.labels.is_some()) {
            Some(moves) => self.route(moves, Pruning::ByMap(moves, map)),
            None => Ok(fewest.into()),
        }
    }

    /// A square where the frontiers of the latest search met.
    pub fn meeting_square(&self) -> Option<Square> {
        self.intersection.map(|intersection| intersection.at)
    }

    /// Finds a route whose length is known. `pruning` must keep every shortest route.
    fn route(&mut self, moves: u32, pruning: Pruning) -> Result<Solution, Error> {
        route::check_length(moves)?;
        let has_visited = |this: &Self, wanted| {
            this.intersection.is_some_and(|intersection| intersection.visited_routes == wanted)
        };
        let may_be_in_corridor =
            [CorridorResult::NotSearched, CorridorResult::Route { moves }].contains(&self.corridor);
        if may_be_in_corridor
            && (has_visited(self, VisitedRoutes::Corridor)
                || self.search_corridor(moves)?.is_some())
        {
            return self.trace_route(moves);
        }
        match pruning {
            Pruning::ByMap(_, map) if map.source() == self.case.start => {
                return Ok(map.route(self.graph, self.case, moves).into());
            }
            Pruning::ByMap(..) => _ = self.search(pruning, moves, Direction::Forward)?,
            _ if has_visited(self, VisitedRoutes::All) => {}
            _ => _ = self.search(pruning, moves, Direction::Bidirectional)?,
        }
        self.extend_to_target();
        self.trace_route(moves)
    }

    /// Continues the start's frontier from the intersection to the target, along the target's depth
    /// labels. That visits only squares on shortest routes, so it costs far less than a forward
    /// search.
    fn extend_to_target(&mut self) {
        let (Some(labels), Some(intersection)) = (&mut self.labels, &mut self.intersection) else {
            return;
        };
        let [from_start, from_target] = &mut intersection.depths;
        while *from_target > 0 {
            labels.label(self.bfs.frontier(0), *from_start);
            self.bfs.retain_intersection();
            self.bfs.expand(self.graph, 0);
            (*from_start, *from_target) = (*from_start + 1, *from_target - 1);
            self.bfs.retain_squares(0, |mask| labels.take(mask, *from_target));
        }
        intersection.at = self.case.target;
    }

    /// Searches until the bounds meet: each search raises `lower` or lowers `best`. All routes of a
    /// case have the same parity, so both move in steps of two.
    ///
    /// The landmarks' lower bound is usually close, so the first search allows only `slack` more
    /// moves. The slack then doubles, as in iterative deepening.
    fn narrow_bounds(
        &mut self,
        mut lower: u32,
        mut best: u32,
        mut slack: u32,
        bounds: Option<&Bounds>,
    ) -> Result<u32, Error> {
        while lower < best {
            let limit = (best - 2).min(lower.saturating_add(slack));
            (lower, slack) = (limit + 2, slack.saturating_mul(2).saturating_add(2));
            let pruning = Pruning::Within(limit, bounds);
            if let Some(moves) = self.search(pruning, best - 2, Direction::Bidirectional)? {
                (best, slack) = (moves, u32::MAX);
            }
        }
        Ok(best)
    }

    /// Rounds `moves` up to the parity of the case's routes.
    fn round_up(&self, moves: u32) -> u32 {
        let [start, target] = self.case.ends().map(|end| self.graph.leaper.parity(end));
        moves + (moves + u32::from(start != target)) % 2
    }

    fn search_corridor(&mut self, upper: u32) -> Result<Moves, Error> {
        let found = match Corridor::between(self.case.ends(), self.graph.leaper) {
            Some(corridor) => {
                self.search(Pruning::Corridor(corridor), upper, Direction::Bidirectional)?
            }
            None => None,
        };
        self.corridor =
            found.map_or(CorridorResult::NoRoute, |moves| CorridorResult::Route { moves });
        Ok(found)
    }

    /// Runs one search, and returns the length of the first route that it finds, if that is at most
    /// `upper`.
    fn search(
        &mut self,
        pruning: Pruning,
        upper: u32,
        direction: Direction,
    ) -> Result<Moves, Error> {
        let (graph, ends, bfs) = (self.graph, self.case.ends(), &mut *self.bfs);
        bfs.begin(graph, &ends);
        if let Some(labels) = &mut self.labels {
            labels.begin(graph.tiling.tiles(), graph.mask(ends[0]).tile);
        }
        self.intersection = None;
        let mut depths = [0; 2];
        for moves in 1..=upper {
            self.cancel.check_at_level(moves)?;
            let side = usize::from(
                direction == Direction::Bidirectional
                    && bfs.frontier(1).len() < bfs.frontier(0).len(),
            );
            if bfs.frontier(side).is_empty() {
                break;
            }
            if let Some(labels) = &mut self.labels {
                labels.label(bfs.frontier(side), depths[side]);
            }
            depths[side] += 1;
            if bfs.expand(graph, side) {
                let shared =
                    bfs.frontier(side).iter().map(|&mask| bfs.visited_part(1 - side, mask));
                let mut shared = shared.filter(|mask| mask.bits != 0);
                // The order of a frontier's tiles depends on whether an open board has a bitboard,
                // so a route must not depend on that order.
                let mask = match self.labels {
                    Some(_) => shared.min_by_key(|mask| mask.tile),
                    None => shared.next(),
                };
                let meeting_square = mask.and_then(|mask| graph.tiling.squares(mask).next());
                let visited_routes = match pruning {
                    Pruning::Corridor(_) => VisitedRoutes::Corridor,
                    Pruning::Within(limit, _) if moves > limit => VisitedRoutes::Partial,
                    Pruning::None | Pruning::Within(..) | Pruning::ByMap(..) => VisitedRoutes::All,
                };
                self.intersection =
                    meeting_square.map(|at| Intersection { at, depths, visited_routes });
                // The frontier may have met a square that the other side pruned some levels ago.
                // That square is nearer the other endpoint than the other side's depth, so `moves`
                // is then too high and may have the wrong parity. It is still an upper bound after
                // rounding.
                return Ok(Some(self.round_up(moves)));
            }
            pruning.prune(bfs, graph, side, depths[side], ends[1 - side]);
        }
        Ok(None)
    }

    /// Follows the depth labels both ways from the intersection of the latest search.
    fn trace_route(&self, moves: u32) -> Result<Solution, Error> {
        let (graph, bfs, mut route) = (self.graph, &*self.bfs, route::with_capacity(moves)?);
        let (labels, Intersection { at, depths, .. }) =
            self.labels.as_ref().zip(self.intersection).expect("a search has just found the route");
        route.push(at);
        for side in [0, 1] {
            route::walk(&mut route, self.case.size, graph.leaper, depths[side], |square, left| {
                let mask = graph.mask(square);
                labels.has_label(mask, left) && bfs.visited_part(side, mask).bits != 0
            });
            if side == 0 {
                route.reverse();
            }
        }
        Ok(route.into())
    }
}
