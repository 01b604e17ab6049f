//! Asking questions of one piece on one board.

use std::{fmt, sync::Arc};

use crate::{
    Board, DistanceMap, Error, Leaper, MAX_SEARCH_AREA, Square,
    board::{BadCase, Batch, BoardRules, BoardSize, Case, CaseEnd, Query, SearchResult, Solution},
    cache::BoardCache,
    engine::{SearchBuffers, SearchEngine},
    memory::{FixedPool, MemoryPool},
    task::Uncancellable,
};

const DEFAULT_CACHE_LIMIT: usize = 256 << 20;

/// Finds the fewest moves of one piece on one board.
///
/// The methods take `&mut self` because they reuse search buffers and cache distance maps.
pub struct Solver {
    size: BoardSize,
    engine: SearchEngine,
    cache: BoardCache,
    buffers: SearchBuffers,
}

impl Solver {
    /// A solver that may cache up to 256 MiB of distance maps. It allocates only as it needs to.
    #[must_use]
    pub fn new(board: &Board, leaper: Leaper) -> Self {
        Self::with_cache_limit(board, leaper, DEFAULT_CACHE_LIMIT)
    }

    /// A solver that may cache up to this many bytes of distance maps. A map takes two bytes a
    /// square, and about four while it is being built. Any limit gives the same answers, even 0.
    #[must_use]
    pub fn with_cache_limit(board: &Board, leaper: Leaper, bytes: usize) -> Self {
        let rules = BoardRules { leaper, obstacles: board.obstacles.clone() };
        let memory: Arc<dyn MemoryPool> = Arc::new(FixedPool::new(bytes));
        Self {
            size: board.size,
            engine: SearchEngine::new(true, MAX_SEARCH_AREA),
            cache: BoardCache::new(rules, &memory),
            buffers: SearchBuffers::default(),
        }
    }

    /// The fewest moves from `start` to `target`, or `None` if no route joins them.
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`] or [`Error::Blocked`] for either square, or [`Error::AreaOverLimit`].
    pub fn distance(
        &mut self,
        start: impl Into<Square>,
        target: impl Into<Square>,
    ) -> Result<Option<u32>, Error> {
        let case = self.case(start.into(), target.into())?;
        self.count(Query::single(case, false))
    }

    /// A shortest route, with `start` first and `target` last, or `None` if no route joins them.
    ///
    /// # Errors
    ///
    /// Those of [`Self::distance`], and [`Error::RouteOverLimit`].
    pub fn route(
        &mut self,
        start: impl Into<Square>,
        target: impl Into<Square>,
    ) -> Result<Option<Vec<Square>>, Error> {
        let case = self.case(start.into(), target.into())?;
        let Solution { moves, route } = self.solve(Query::single(case, true))?;
        Ok(moves.map(|_| route))
    }

    /// The fewest moves from `start` to every square.
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`], [`Error::Blocked`] or [`Error::AreaOverLimit`].
    pub fn distance_map(&mut self, start: impl Into<Square>) -> Result<DistanceMap, Error> {
        let start = start.into();
        let case = self.case(start, start)?;
        let Self { engine, cache, buffers, size } = self;
        let distances = run(case, || engine.distance_map(cache, case, buffers, &Uncancellable))?;
        Ok(DistanceMap { size: *size, distances })
    }

    /// The result of [`Self::distance`] for each pair of a start and a target, in order.
    ///
    /// This is faster than asking one by one, because the solver can see which distance maps will
    /// pay. Many pairs with one start or one target cost about one map, in any order.
    pub fn distances(
        &mut self,
        pairs: impl IntoIterator<Item = (impl Into<Square>, impl Into<Square>)>,
    ) -> Vec<Result<Option<u32>, Error>> {
        let mut cases = Vec::new();
        let validate = |(start, target): (_, _)| {
            cases.push(self.case(Into::into(start), Into::into(target))?);
            Ok(None)
        };
        let mut results: Vec<_> = pairs.into_iter().map(validate).collect();
        let batch = Batch::new(cases);
        for (index, result) in results.iter_mut().filter(|result| result.is_ok()).enumerate() {
            *result = self.count(batch.query(index));
        }
        results
    }

    fn case(&self, start: Square, target: Square) -> Result<Case, Error> {
        Case::new(self.size, start, target).map_err(|bad| error(bad, [start, target]))
    }

    fn count(&mut self, query: Query) -> Result<Option<u32>, Error> {
        match self.engine.look_up(self.cache.rules(), query.case) {
            Some(moves) => Ok(Some(moves)),
            None => Ok(self.solve(query)?.moves),
        }
    }

    fn solve(&mut self, query: Query) -> Result<Solution, Error> {
        let Self { engine, cache, buffers, .. } = self;
        run(query.case, || engine.solve(cache, query, buffers, &Uncancellable))
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("size", &self.size)
            .field("leaper", &self.cache.rules().leaper)
            .finish_non_exhaustive()
    }
}

/// Calls a search until it finishes. A solver shares its cache with nothing, so a search is
/// interrupted only to yield.
fn run<T>(case: Case, mut search: impl FnMut() -> SearchResult<T>) -> Result<T, Error> {
    loop {
        if let Ok(outcome) = search() {
            return outcome.map_err(|bad| error(bad, case.ends()));
        }
    }
}

/// Names the square at fault, and leaves out the server's flags.
fn error(bad: BadCase, [start, target]: [Square; 2]) -> Error {
    let square = |end| if end == CaseEnd::Start { start } else { target };
    match bad {
        BadCase::SizeOutOfRange => Error::SizeOutOfRange,
        // Only a request on the wire can leave an endpoint out.
        BadCase::OffBoard(end) | BadCase::Missing(end) => Error::OffBoard(square(end)),
        BadCase::Blocked(end) => Error::Blocked(square(end)),
        BadCase::AreaOverLimit { .. } => Error::AreaOverLimit,
        BadCase::RouteOverLimit { moves } => Error::RouteOverLimit { moves },
    }
}
