//! The fewest moves between two squares. Nothing here knows of gRPC or of the pool.

use crate::{
    bfs::{
        bidirectional::Meeting,
        bitboard::Terrain,
        frontier::{Graph, Search},
        route::{self, Trail},
        single_source,
    },
    board::{BadCase, BoardRules, BoardSize, Case, CaseEnd, Leaper, Query, SearchResult, Solution},
    cache::{Advice, BoardCache, admission::SearchReport, bounds::Bounds},
    knight_table::KnightField,
    task::{Interrupted, Task},
};

/// In a distance map, a square that no route leads to.
pub const UNREACHABLE: i32 = -1;

/// What one worker reuses from search to search.
#[derive(Debug, Default)]
pub struct SearchBuffers {
    pub(crate) search: Search,
    trail: Trail,
    open_board: Terrain,
    pub stats: CacheStats,
}

/// What floods have done since the worker last took these counts.
#[derive(Debug, Default)]
pub struct CacheStats {
    pub maps_built: u64,
    /// The cases that they answered with no search.
    pub hits: u64,
}

/// What all searches share. It holds no state that changes.
#[derive(Debug)]
pub struct SearchEngine {
    /// `None` when every case must get a fresh search.
    field: Option<KnightField>,
    max_area: u32,
}

impl SearchEngine {
    pub fn new(shortcuts: bool, max_area: u32) -> Self {
        Self { field: shortcuts.then(KnightField::new), max_area }
    }

    /// The fewest moves in constant time, or `None` if the case needs [`Self::solve`].
    #[inline]
    pub fn look_up(&self, rules: &BoardRules, case: Case) -> Option<u32> {
        self.field_for(rules, case.size).map(|field| field.on_board(case))
    }

    /// A route in time proportional to its length, for any case that [`Self::look_up`] answers.
    pub fn look_up_route(
        &self,
        rules: &BoardRules,
        case: Case,
    ) -> Option<Result<Solution, BadCase>> {
        let field = self.field_for(rules, case.size)?;
        Some(route::by_field(field, case).map(Solution::from))
    }

    /// Refuses a board that is too large to search.
    pub fn check_area(&self, size: BoardSize) -> Result<(), BadCase> {
        if size.area() <= self.max_area.into() {
            Ok(())
        } else {
            Err(BadCase::AreaOverLimit { limit: self.max_area })
        }
    }

    /// Answers any case, by the atlas's floods where they help, and may add to them.
    pub fn solve(
        &self,
        atlas: &BoardCache,
        question: Query,
        buffers: &mut SearchBuffers,
        stop: &dyn Task,
    ) -> SearchResult<Solution> {
        let Query { case, with_route, .. } = question;
        if with_route && let Some(outcome) = self.look_up_route(atlas.rules(), case) {
            return Ok(outcome);
        }
        let SearchBuffers { search, trail, open_board, stats } = buffers;
        let graph = match self.graph(atlas, case, open_board) {
            Ok(graph) => graph,
            Err(bad) => return Ok(Err(bad)),
        };
        if case.start == case.target {
            return Ok(Ok(if with_route { vec![case.start].into() } else { Some(0).into() }));
        }
        let work_before = search.work();
        let mut meeting = Meeting::new(graph, case, search, with_route.then_some(trail), stop);
        if self.field.is_none() {
            return meeting.solve_plainly();
        }
        let Some(on_plane) = graph.leaper.least_moves(case.start.gap(case.target)) else {
            return Ok(Ok(None.into()));
        };
        // A search this short costs less than asking the atlas.
        if on_plane <= 2
            && !with_route
            && let found @ Some(_) = meeting.count_up_to(4)?
        {
            return Ok(Ok(found.into()));
        }

        let (mut searching, landmarks) = match atlas.advise(graph, case, stop)? {
            Advice::Search(searching, landmarks) => (searching, landmarks),
            Advice::LookUp(moves, flood) => {
                stats.hits += 1;
                return meeting.solve_by(moves, &flood);
            }
            Advice::AskAgain { has_finished_flood } => {
                stats.maps_built += u64::from(has_finished_flood);
                return Err(Interrupted::Yielded);
            }
        };
        let bounds = landmarks.as_ref().map(|landmarks| Bounds::new(landmarks, graph, case));
        let outcome = meeting.solve_within(on_plane, bounds.as_ref())?;
        let (crossing, work) = (meeting.crossing(), search.work() - work_before);
        if let Ok(Solution { moves, .. }) = outcome {
            stats.hits += u64::from(work == 0);
            searching.report = Some(SearchReport {
                question,
                leaper: graph.leaper,
                work,
                moves,
                on_plane,
                crossing,
            });
        }
        Ok(outcome)
    }

    /// The distance from the case's start to every square, row by row.
    pub fn distance_map(
        &self,
        atlas: &BoardCache,
        case: Case,
        buffers: &mut SearchBuffers,
        stop: &dyn Task,
    ) -> SearchResult<Vec<i32>> {
        let SearchBuffers { search, open_board, .. } = buffers;
        let graph = match self.graph(atlas, case, open_board) {
            Ok(graph) => graph,
            Err(bad) => return Ok(Err(bad)),
        };
        let width = case.size.width();
        let mut distances = vec![UNREACHABLE; width * case.size.height()];
        single_source::trace(search, graph, case.start, stop, |x, y, depth| {
            distances[y * width + x] = depth.cast_signed();
        })?;
        Ok(Ok(distances))
    }

    #[inline]
    fn field_for(&self, rules: &BoardRules, size: BoardSize) -> Option<&KnightField> {
        let applies = rules.leaper == Leaper::KNIGHT
            && rules.obstacles.is_none()
            && KnightField::covers(size);
        self.field.as_ref().filter(|_| applies)
    }

    /// The board to search, once the case is known to be fit for it.
    fn graph<'a>(
        &self,
        atlas: &'a BoardCache,
        case: Case,
        spare: &'a mut Terrain,
    ) -> Result<Graph<'a>, BadCase> {
        self.check_area(case.size)?;
        let terrain = atlas.terrain().unwrap_or_else(|| spare.open_up(case.size));
        if !terrain.is_open(case.start) {
            Err(BadCase::Blocked(CaseEnd::Start))
        } else if !terrain.is_open(case.target) {
            Err(BadCase::Blocked(CaseEnd::Target))
        } else {
            Ok(Graph { terrain, leaper: atlas.rules().leaper })
        }
    }
}
