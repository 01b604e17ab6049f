//! The search engine: tries the ways to answer a case, from the cheapest to the most expensive.
//!
//! 1. The knight's look-up table, on an open board.
//! 2. The piece's colour and lattice, which can rule a target out.
//! 3. A very short search, if the endpoints are close.
//! 4. A cached distance map of either endpoint.
//! 5. For a knight, a greedy search for a route as short as on an open board.
//! 6. Bidirectional search, pruned by a corridor and by landmarks.
//!
//! With shortcuts off, every case gets one unpruned bidirectional search. The counts are the same,
//! but a route may be another shortest one.

use std::sync::Arc;

use crate::{
    bfs::{
        bidirectional::BidirectionalSearch,
        bitboard::{Bitboard, Tiling},
        frontier::{Bfs, Graph},
        greedy,
        route::{self, DepthLabels},
        single_source,
    },
    board::{
        BadCase, BoardRules, BoardSize, Case, CaseEnd, Leaper, Query, SearchResult, Solution,
        Square,
    },
    cache::{BoardCache, Lookup, admission::SearchReport, bounds::Bounds, lru::Lru},
    knight_table::KnightTable,
    task::{Interrupted, Task},
};

/// In a distance map, a square that no route leads to.
pub const UNREACHABLE: i32 = -1;

/// Filling this many tiles of a bitboard takes about as long as the cheapest level of a search.
const TILES_FILLED_PER_MOVE: usize = 64;

/// The buffers that one worker reuses from search to search.
#[derive(Debug, Default)]
pub struct SearchBuffers {
    pub(crate) bfs: Bfs,
    labels: DepthLabels,
    path: Vec<(Square, usize)>,
    /// The bitboard of the latest open board that was worth one.
    open_board: Option<Bitboard>,
    /// The counts since the worker last took them.
    pub stats: CacheStats,
}

/// Counts of what the cache has done for one worker.
#[derive(Debug, Default)]
pub struct CacheStats {
    /// The distance maps that were completed.
    pub maps_built: u64,
    /// The cases that cached maps answered with no search.
    pub hits: u64,
}

/// What all searches share: the configuration, and the eviction order of their cached maps.
#[derive(Debug)]
pub struct SearchEngine {
    /// `None` when every case must get a fresh search.
    table: Option<&'static KnightTable>,
    max_area: u32,
    lru: Arc<Lru>,
}

impl SearchEngine {
    /// Without `shortcuts`, every case gets a plain search. `max_area` limits the boards to search.
    pub fn new(shortcuts: bool, max_area: u32) -> Self {
        Self { table: shortcuts.then(KnightTable::shared), max_area, lru: Arc::default() }
    }

    /// The fewest moves in constant time, or `None` if the case needs [`Self::solve`].
    #[inline]
    pub fn look_up(&self, rules: &BoardRules, case: Case) -> Option<u32> {
        self.table_for(rules, case.size).map(|table| table.on_board(case))
    }

    /// A route in time proportional to its length, for any case that [`Self::look_up`] answers.
    pub fn look_up_route(
        &self,
        rules: &BoardRules,
        case: Case,
    ) -> Option<Result<Solution, BadCase>> {
        let table = self.table_for(rules, case.size)?;
        Some(route::by_table(table, case).map(Solution::from))
    }

    /// Refuses a board that is too large to search.
    pub fn check_area(&self, size: BoardSize) -> Result<(), BadCase> {
        if size.area() <= self.max_area.into() {
            Ok(())
        } else {
            Err(BadCase::AreaOverLimit { limit: self.max_area })
        }
    }

    /// Answers any case, with the help of the cache, and may add to the cache.
    pub fn solve(
        &self,
        cache: &BoardCache,
        query: Query,
        buffers: &mut SearchBuffers,
        task: &dyn Task,
    ) -> SearchResult<Solution> {
        let Query { case, with_route, .. } = query;
        if with_route && let Some(outcome) = self.look_up_route(cache.rules(), case) {
            return Ok(outcome);
        }
        let SearchBuffers { bfs, labels, path, open_board, stats } = buffers;
        let graph = match self.graph(cache, case, open_board, task)? {
            Ok(graph) => graph,
            Err(bad) => return Ok(Err(bad)),
        };
        if case.start == case.target {
            return Ok(Ok(if with_route { vec![case.start].into() } else { Some(0).into() }));
        }
        let work_before = bfs.work();
        let mut search =
            BidirectionalSearch::new(graph, case, bfs, with_route.then_some(labels), task);
        let Some(table) = self.table else { return search.solve_unpruned() };
        let Some(heuristic) = graph.leaper.min_moves(case.start.gap(case.target)) else {
            return Ok(Ok(None.into()));
        };
        // A search this short costs less than a look-up in the cache.
        if heuristic <= 2
            && !with_route
            && let found @ Some(_) = search.count_up_to(4)?
        {
            return Ok(Ok(found.into()));
        }

        let (mut guard, landmarks) = match cache.look_up(&self.lru, graph, query, task)? {
            Lookup::Miss(guard, landmarks) => (guard, landmarks),
            Lookup::Hit(moves, map) => {
                stats.hits += 1;
                return match map {
                    Some(map) => search.solve_by_map(moves, &map),
                    None => Ok(Ok(moves.into())),
                };
            }
            Lookup::BuildStep { is_last } => {
                stats.maps_built += u64::from(is_last);
                return Err(Interrupted::Yielded);
            }
        };
        // Landmarks mean that most routes are detours, which the greedy search cannot find.
        let may_be_direct = graph.leaper == Leaper::KNIGHT && !with_route && landmarks.is_none();
        let direct = may_be_direct.then(|| greedy::distance(table, graph, case, path)).flatten();
        let outcome = match &landmarks {
            _ if direct.is_some() => Ok(direct.into()),
            Some(landmarks) => {
                search.solve_pruned(heuristic, Some(&Bounds::new(landmarks, graph, case)))?
            }
            None => search.solve_pruned(heuristic, None)?,
        };
        if let Ok(Solution { moves, .. }) = outcome {
            let meeting_square = search.meeting_square();
            // Two greedy moves take about as long as expanding a tile.
            let work = bfs.work() - work_before + u64::from(direct.unwrap_or(0).div_ceil(2));
            // The landmarks' bounds alone may have settled the case, which counts as a hit.
            stats.hits += u64::from(work == 0);
            let leaper = graph.leaper;
            guard.report =
                Some(SearchReport { query, leaper, work, moves, heuristic, meeting_square });
        }
        Ok(outcome)
    }

    /// The distance from the case's start to every square, row by row.
    pub fn distance_map(
        &self,
        cache: &BoardCache,
        case: Case,
        buffers: &mut SearchBuffers,
        task: &dyn Task,
    ) -> SearchResult<Vec<i32>> {
        let graph = match self.graph(cache, case, &mut buffers.open_board, task)? {
            Ok(graph) => graph,
            Err(bad) => return Ok(Err(bad)),
        };
        let width = case.size.width();
        let mut distances = vec![UNREACHABLE; width * case.size.height()];
        single_source::trace(&mut buffers.bfs, graph, case.start, task, |x, y, depth| {
            distances[y * width + x] = depth.cast_signed();
        })?;
        Ok(Ok(distances))
    }

    #[inline]
    fn table_for(&self, rules: &BoardRules, size: BoardSize) -> Option<&KnightTable> {
        let applies = rules.leaper == Leaper::KNIGHT
            && rules.obstacles.is_none()
            && KnightTable::covers(size);
        self.table.filter(|_| applies)
    }

    /// Checks that the case can be searched, and returns its graph.
    fn graph<'a>(
        &self,
        cache: &'a BoardCache,
        case: Case,
        open_board: &'a mut Option<Bitboard>,
        task: &dyn Task,
    ) -> SearchResult<Graph<'a>> {
        if let Err(too_large) = self.check_area(case.size) {
            return Ok(Err(too_large));
        }
        let leaper = cache.rules().leaper;
        let bitboard = cache.bitboard(task)?.or_else(|| open_bitboard(open_board, case, leaper));
        let graph = Graph::new(case.size, bitboard, leaper);
        Ok(if !graph.is_open(case.start) {
            Err(BadCase::Blocked(CaseEnd::Start))
        } else if !graph.is_open(case.target) {
            Err(BadCase::Blocked(CaseEnd::Target))
        } else {
            Ok(graph)
        })
    }
}

/// A search of an open board is a little faster with a bitboard than without. One is filled only if
/// the case's search will cost more than that, so short cases may change size freely.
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
