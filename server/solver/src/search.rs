//! Answers a case that is not a look-up, by the cheapest way that works:
//!
//! 1. The distance index, if the cache has it. It gives counts, but not routes.
//! 2. The piece's colour and lattice, which can rule a target out.
//! 3. A very short search, if the endpoints are close.
//! 4. A cached distance map of either endpoint.
//! 5. For a knight, a greedy search for a route as short as on an open board.
//! 6. Bidirectional search, pruned by a corridor and by landmarks.

use crate::{
    DistanceMap, Error, Leaper, MAX_ROUTE_MOVES, Solver, Square,
    bfs::{
        bidirectional::BidirectionalSearch,
        bitboard::{Bitboard, Tiling},
        frontier::Bfs,
        graph::Graph,
        greedy,
        landmarks::Bounds,
        route::DepthLabels,
        single_source,
    },
    board::{Case, Moves, Solution},
    cache::{Cached, SearchReport},
    cancel::Cancel,
};

/// Filling this many tiles of a bitboard takes about as long as the cheapest level of a search.
const TILES_FILLED_PER_MOVE: usize = 64;

/// The buffers that one thread reuses from search to search, on any board. They have no effect on
/// the answers.
#[derive(Debug, Default)]
pub struct Workspace {
    pub(crate) bfs: Bfs,
    labels: DepthLabels,
    path: Vec<(Square, usize)>,
    /// The bitboard of the latest open board that was worth one.
    pub(crate) open_board: Option<Bitboard>,
    /// The valid cases that were answered here, since the owner last reset the count.
    pub cases: u64,
    /// Those of [`Self::cases`] that the cache answered with no search.
    pub cache_hits: u64,
    /// The items that were completed here for the cache, since the owner last reset the count.
    pub items_built: u64,
}

/// A solver with what one thread needs in order to search. Its methods are the solver's own, except
/// that they can be cancelled, and that only a long batch does any building for the cache.
#[derive(Debug)]
pub struct Search<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) workspace: &'a mut Workspace,
    pub(crate) cancel: Cancel<'a>,
}

#[expect(clippy::missing_errors_doc, reason = "they are the solver's, and `Error::Cancelled`")]
impl Search<'_> {
    /// See [`Solver::distance`].
    pub fn distance(&mut self, start: Square, target: Square) -> Result<Moves, Error> {
        let Solver { options, board, leaper, .. } = self.solver;
        options.look_up(board, *leaper, start, target).unwrap_or_else(|| {
            Ok(self.solve(Case { size: board.size, start, target }, false, &[])?.moves)
        })
    }

    /// See [`Solver::route`].
    pub fn route(&mut self, start: Square, target: Square) -> Result<Option<Vec<Square>>, Error> {
        let Solver { options, board, leaper, .. } = self.solver;
        if let Some(outcome) =
            options.look_up_route(board, *leaper, (start, target), MAX_ROUTE_MOVES)
        {
            self.workspace.cases += u64::from(outcome.is_ok());
            return outcome;
        }
        let Solution { moves, route } =
            self.solve(Case { size: board.size, start, target }, true, &[])?;
        Ok(moves.map(|_| route))
    }

    /// See [`Solver::distance_map`].
    pub fn distance_map(&mut self, start: Square) -> Result<DistanceMap, Error> {
        let Workspace { bfs, open_board, cases, .. } = self.workspace;
        let graph = graph_from(self.solver, start, open_board)?;
        let size = self.solver.board.size;
        let mut distances = vec![-1; size.width() * size.height()];
        single_source::trace(bfs, graph, start, u32::MAX, self.cancel, |square, depth| {
            let (x, y) = square.indices();
            distances[y * size.width() + x] = depth.cast_signed();
        })?;
        *cases += 1;
        Ok(DistanceMap { size, leaper: graph.leaper, distances })
    }

    /// Answers a case that is not a look-up. `upcoming` are the cases that are known to follow it,
    /// which help the cache to decide what to build.
    pub(crate) fn solve(
        &mut self,
        case: Case,
        with_route: bool,
        upcoming: &[Case],
    ) -> Result<Solution, Error> {
        let solution = self.try_each_way(case, with_route, upcoming)?;
        self.workspace.cases += 1;
        Ok(solution)
    }

    fn try_each_way(
        &mut self,
        case: Case,
        with_route: bool,
        upcoming: &[Case],
    ) -> Result<Solution, Error> {
        let Solver { options, cache, .. } = self.solver;
        let Workspace { bfs, labels, path, open_board, cache_hits, .. } = self.workspace;
        let graph = graph_for(self.solver, case, open_board)?;
        if case.start == case.target {
            return Ok(if with_route { vec![case.start].into() } else { Some(0).into() });
        }
        let work_before = bfs.work();
        let mut search =
            BidirectionalSearch::new(graph, case, bfs, with_route.then_some(labels), self.cancel);
        let Some(table) = options.table else { return search.solve_unpruned() };
        let indexed = self.solver.indexed_distance(case.ends());
        if let Some(fewest) = indexed.filter(|fewest| !with_route || fewest.is_none()) {
            *cache_hits += 1;
            return Ok(fewest.into());
        }
        let Some(heuristic) = graph.leaper.min_moves(case.start.gap(case.target)) else {
            return Ok(None.into());
        };
        // A search this short costs less than a look-up in the cache.
        if heuristic <= 2
            && !with_route
            && let found @ Some(_) = search.count_up_to(4)?
        {
            return Ok(found.into());
        }

        let landmarks = match cache.as_ref().and_then(|cache| cache.find(graph, case)) {
            Some(Cached::Map(moves, map)) => {
                *cache_hits += 1;
                return search.solve_by_map(moves, &map);
            }
            Some(Cached::Landmarks(landmarks)) => Some(landmarks),
            None => None,
        };
        // Landmarks mean that most routes are detours, which the greedy search cannot find.
        let may_be_direct = graph.leaper == Leaper::KNIGHT && !with_route && landmarks.is_none();
        let direct = may_be_direct.then(|| greedy::distance(table, graph, case, path)).flatten();
        let solution = match &landmarks {
            _ if direct.is_some() => direct.into(),
            Some(landmarks) => {
                search.solve_pruned(heuristic, Some(&Bounds::new(landmarks, graph, case)))?
            }
            None => search.solve_pruned(heuristic, None)?,
        };

        let meeting_square = search.meeting_square();
        // Two greedy moves take about as long as expanding a tile.
        bfs.add_work(direct.unwrap_or(0).div_ceil(2).into());
        let work = bfs.work() - work_before;
        // The landmarks' bounds alone may have settled the case, which counts as a hit.
        *cache_hits += u64::from(work == 0);
        if let Some(cache) = cache {
            let moves = solution.moves;
            cache.record_search(
                graph,
                SearchReport { case, with_route, upcoming, work, moves, heuristic, meeting_square },
            );
        }
        Ok(solution)
    }
}

/// The graph for a search from one square, unless the square or the board is bad.
pub fn graph_from<'a>(
    solver: &'a Solver,
    start: Square,
    open_board: &'a mut Option<Bitboard>,
) -> Result<Graph<'a>, Error> {
    solver.options.check_map(&solver.board, start)?;
    graph_for(solver, Case { size: solver.board.size, start, target: start }, open_board)
}

/// The graph to search for a case, unless an endpoint is blocked.
fn graph_for<'a>(
    solver: &'a Solver,
    case: Case,
    open_board: &'a mut Option<Bitboard>,
) -> Result<Graph<'a>, Error> {
    let bitboard = solver.bitboard().or_else(|| open_bitboard(open_board, case, solver.leaper));
    let graph = Graph::new(case.size, bitboard, solver.leaper);
    match case.ends().into_iter().find(|&end| !graph.is_open(end)) {
        Some(blocked) => Err(Error::Blocked(blocked)),
        None => Ok(graph),
    }
}

/// A search of an open board is faster with a bitboard than without. One is filled only if the
/// case's search will cost more than that, so short cases may change size freely.
fn open_bitboard(kept: &mut Option<Bitboard>, case: Case, leaper: Leaper) -> Option<&Bitboard> {
    if kept.as_ref().is_none_or(|bitboard| bitboard.size() != case.size) {
        let moves = leaper.min_moves(case.start.gap(case.target))? as usize;
        if Tiling::of(case.size).tiles() / TILES_FILLED_PER_MOVE > moves {
            return None;
        }
        *kept = Some(Bitboard::open_board(case.size, kept.take()));
    }
    kept.as_ref()
}
