//! The solver: one piece on one board, with all that is cached about them.

use std::{
    fmt,
    sync::{OnceLock, atomic::AtomicBool},
};

use parking_lot::Mutex;

use crate::{
    Board, DistanceMap, Error, Leaper, Square,
    batch::Batch,
    bfs::{bitboard::Bitboard, graph::Graph},
    board::{Case, Moves},
    cache::{Cache, Cached},
    cancel::Cancel,
    look_up::Options,
    memory::{FixedLimit, Memory},
    search::{Search, Workspace},
};

const DEFAULT_CACHE_LIMIT: usize = 256 << 20;

/// The most cases that are planned together, which bounds the memory of a long batch.
const CASES_PER_BATCH: usize = 1 << 24;

/// Finds the fewest moves of one piece on one board.
///
/// Threads may share a solver, and then share its cache. A question is sometimes followed by
/// building a distance map or the index, which earlier searches have paid for. That happens on the thread that
/// asked, and no other thread waits for it.
pub struct Solver {
    pub(crate) board: Board,
    pub(crate) leaper: Leaper,
    pub(crate) options: Options,
    pub(crate) cache: Option<Cache>,
    /// Filled by the first search of a board with blocked squares.
    bitboard: OnceLock<Bitboard>,
    /// One for each thread that has been searching at the same time as others.
    idle_workspaces: Mutex<Vec<Workspace>>,
}

impl Solver {
    /// A solver that may cache up to 256 MiB. It allocates only as it needs to.
    #[must_use]
    pub fn new(board: &Board, leaper: Leaper) -> Self {
        Self::with_cache_limit(board, leaper, DEFAULT_CACHE_LIMIT)
    }

    /// A solver that may cache up to this many bytes. Any limit gives the same answers, even 0.
    ///
    /// A distance map takes two bytes a square, and about four while it is being built. The index
    /// takes 100 to 500 bytes for each open square of a board that is a few hundred a side.
    #[must_use]
    pub fn with_cache_limit(board: &Board, leaper: Leaper, bytes: usize) -> Self {
        let memory = Box::new(FixedLimit::new(bytes));
        Self::with_options(board, leaper, Options::default(), Some(memory))
    }

    /// The fewest moves from `start` to `target`, or `None` if no route joins them.
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`] or [`Error::Blocked`] for either square, or [`Error::AreaOverLimit`].
    pub fn distance(
        &self,
        start: impl Into<Square>,
        target: impl Into<Square>,
    ) -> Result<Option<u32>, Error> {
        let (start, target) = (start.into(), target.into());
        let looked_up = self.options.look_up(&self.board, self.leaper, start, target);
        let looked_up = looked_up.or_else(|| self.indexed_distance([start, target]).map(Ok));
        looked_up.unwrap_or_else(|| self.search_here(|search| search.distance(start, target)))
    }

    /// A shortest route, with `start` first and `target` last, or `None` if no route joins them.
    ///
    /// # Errors
    ///
    /// Those of [`Self::distance`], and [`Error::RouteOverLimit`].
    pub fn route(
        &self,
        start: impl Into<Square>,
        target: impl Into<Square>,
    ) -> Result<Option<Vec<Square>>, Error> {
        self.search_here(|search| search.route(start.into(), target.into()))
    }

    /// The fewest moves from `start` to every square.
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`], [`Error::Blocked`] or [`Error::AreaOverLimit`].
    pub fn distance_map(&self, start: impl Into<Square>) -> Result<DistanceMap, Error> {
        self.search_here(|search| search.distance_map(start.into()))
    }

    /// The result of [`Self::distance`] for each pair of a start and a target, in order.
    ///
    /// This is faster than asking one by one. Many pairs with one start or one target share one
    /// search, in any order, and the cache can see what will pay.
    pub fn distances(
        &self,
        pairs: impl IntoIterator<Item = (impl Into<Square>, impl Into<Square>)>,
    ) -> Vec<Result<Option<u32>, Error>> {
        let (mut pairs, mut results) = (pairs.into_iter().peekable(), Vec::new());
        while pairs.peek().is_some() {
            let (first, mut to_search) = (results.len(), Vec::new());
            for (number, (start, target)) in (0..).zip(pairs.by_ref().take(CASES_PER_BATCH)) {
                let (start, target) = (start.into(), target.into());
                let looked_up = self.options.look_up(&self.board, self.leaper, start, target);
                results.push(looked_up.unwrap_or_else(|| {
                    to_search.push((number, start, target));
                    Ok(None)
                }));
            }
            let batch = Batch::new(self, &to_search);
            self.search_here(|search| {
                for part in 0..batch.parts() {
                    search.solve_part(&batch, part);
                    self.build_all();
                }
            });
            for (number, outcome) in batch.outcomes() {
                results[first + number as usize] = outcome;
            }
        }
        results
    }

    /// Builds the distance index now, and returns whether it fitted in the cache's limit. With the
    /// index, a count takes no search. A solver builds it unasked once searches have cost as much, so
    /// this only spares those searches.
    ///
    /// A knight on an open board needs no index, and the result is then `true`.
    pub fn build_index(&self) -> bool {
        let corner = Square::default();
        match self.options.look_up(&self.board, self.leaper, corner, corner) {
            Some(looked_up) => looked_up.is_ok(),
            None => self.cache.as_ref().is_some_and(|cache| cache.build_index(self.graph())),
        }
    }

    /// The board as it is now, after any [`Self::block`] and [`Self::unblock`].
    #[must_use]
    pub fn board(&self) -> &Board {
        &self.board
    }

    pub(crate) fn set_blocked(&mut self, square: Square, is_blocked: bool) -> Result<(), Error> {
        if self.board.set_blocked(square, is_blocked)? {
            if let Some(bitboard) = self.bitboard.get_mut() {
                bitboard.set_blocked(square, is_blocked);
            }
            self.clear_cache();
        }
        Ok(())
    }

    /// The index's answer for two squares of the board, if the cache has it.
    #[inline]
    pub(crate) fn indexed_distance(&self, ends: [Square; 2]) -> Option<Moves> {
        self.cache.as_ref()?.index().as_ref()?.look_up(ends)
    }

    /// Whether the cache has an index that answers every valid case.
    pub(crate) fn has_complete_index(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| cache.index().iter().any(|it| it.is_complete()))
    }

    /// Searches on the calling thread, and then builds whatever that has made due.
    pub(crate) fn search_here<T>(&self, ask: impl FnOnce(&mut Search) -> T) -> T {
        let mut workspace = self.idle_workspaces.lock().pop().unwrap_or_default();
        let answer =
            ask(&mut Search { solver: self, workspace: &mut workspace, cancel: Cancel::never() });
        self.idle_workspaces.lock().push(workspace);
        self.build_all();
        answer
    }

    pub(crate) fn build_all(&self) {
        while self.build_step().is_some() {}
    }

    /// The bitboard of a board with blocked squares. A thread that comes while another is filling it
    /// waits, which takes no longer than filling one of its own.
    pub(crate) fn bitboard(&self) -> Option<&Bitboard> {
        let obstacles = self.board.obstacles.as_ref()?;
        let fill = || Bitboard::with_blocked(self.board.size, &obstacles.list, &obstacles.bitmap);
        Some(self.bitboard.get_or_init(fill))
    }

    pub(crate) fn graph(&self) -> Graph<'_> {
        Graph::new(self.board.size, self.bitboard(), self.leaper)
    }
}

/// For a program that has threads and a memory limit of its own. See [`crate::pooled`].
#[doc(hidden)]
impl Solver {
    /// The most memory that a solver's cache takes without asking for it.
    pub const BOOKKEEPING_BYTES: usize = 8 * 1024;

    /// A solver whose cache takes its memory from `memory`. With `None`, it caches nothing.
    #[must_use]
    pub fn with_options(
        board: &Board,
        leaper: Leaper,
        options: Options,
        memory: Option<Box<dyn Memory>>,
    ) -> Self {
        Self {
            board: board.clone(),
            leaper,
            options,
            cache: memory.filter(|_| options.table.is_some()).map(Cache::new),
            bitboard: OnceLock::new(),
            idle_workspaces: Mutex::default(),
        }
    }

    /// The fewest moves, in constant time, if the cache has them.
    #[must_use]
    pub fn cached_distance(&self, start: Square, target: Square) -> Option<Moves> {
        let case = Case::new(self.board.size, start, target).ok()?;
        if let found @ Some(_) = self.indexed_distance(case.ends()) {
            return found;
        }
        if self.board.obstacles.is_some() && self.bitboard.get().is_none() {
            return None;
        }
        let graph = self.graph();
        if !graph.is_open(start) || !graph.is_open(target) {
            return None;
        }
        match self.cache.as_ref()?.find(graph, case)? {
            Cached::Map(moves, _) => Some(moves),
            Cached::Landmarks(_) => None,
        }
    }

    /// Searches in the caller's buffers, until `is_cancelled` is set.
    pub fn search<'a>(
        &'a self,
        workspace: &'a mut Workspace,
        is_cancelled: &'a AtomicBool,
    ) -> Search<'a> {
        Search { solver: self, workspace, cancel: Cancel(is_cancelled) }
    }

    /// Whether searches have paid for something that [`Self::build_step`] has yet to build.
    #[must_use]
    pub fn has_build_due(&self) -> bool {
        self.cache.as_ref().is_some_and(Cache::has_build_due)
    }

    /// Does a fraction of a millisecond of building for the cache, and returns whether that has
    /// completed something. Returns `None` if nothing is due, or another thread is building.
    pub fn build_step(&self) -> Option<bool> {
        self.cache.as_ref().filter(|cache| cache.has_build_due())?.build_step(self.graph())
    }

    /// Drops all that is cached, and any build. Whatever a thread is using at that moment goes when
    /// the thread has finished its search or its step.
    pub fn clear_cache(&self) {
        self.cache.iter().for_each(Cache::clear);
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("board", &self.board)
            .field("leaper", &self.leaper)
            .finish_non_exhaustive()
    }
}
