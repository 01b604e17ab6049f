//! The cache of boards: one [`SharedSolver`] for each board and piece, which all calls share.
//!
//! The cache is the only memory that the budget can take back, and it fills at most half of the
//! budget. A call holds its solver by an `Arc`, and a solver that is held stays in the cache, though
//! it may lose its maps. [`id`] names a board, [`recency`] keeps the order of last use, and
//! [`eviction`] chooses what goes when memory is short.

mod eviction;
mod id;
mod recency;
mod shared_solver;
#[cfg(test)]
mod tests;

use std::{
    sync::{Arc, OnceLock, Weak, atomic::Ordering::Relaxed},
    time::Duration,
};

use knight_server_runtime::{Account, Budget, Priority, Reclaimable, Reservation};
use knight_solver::{
    Board, Leaper, Solver,
    pooled::{Memory, Options},
};
use parking_lot::Mutex;
use tokio::{task::JoinHandle, time};

use self::{
    eviction::{Eviction, Need},
    recency::{Segment, SegmentedLru},
    shared_solver::Payer,
};
pub use self::{
    id::{BoardId, identify},
    shared_solver::SharedSolver,
};
use crate::metrics::BoardMetrics;

/// How often idle boards are looked for, in each idle timeout.
const EXPIRY_CHECKS_PER_TIMEOUT: u32 = 8;

/// A leaper with its legs, the shorter first.
#[derive(Clone, Copy)]
pub struct Piece {
    pub leaper: Leaper,
    legs: (u32, u32),
}

impl Piece {
    pub const KNIGHT: Self = Self { leaper: Leaper::KNIGHT, legs: (1, 2) };

    /// Returns `None` for (0, 0).
    pub fn new(a: u32, b: u32) -> Option<Self> {
        Some(Self { leaper: Leaper::new(a, b).ok()?, legs: (a.min(b), a.max(b)) })
    }
}

/// Keys sort by their board first, so the solvers of one board are next to each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    board: BoardKey,
    legs: (u32, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BoardKey {
    Open { width: i32, height: i32 },
    Blocked(BoardId),
}

type Solvers = SegmentedLru<Key, Arc<SharedSolver>>;

pub struct Boards {
    /// Dropping a solver or its maps can take milliseconds, so that is never done under this lock.
    solvers: Mutex<Solvers>,
    account: Arc<Account>,
    options: Options,
    idle_timeout: Duration,
    expiry_task: Mutex<Option<JoinHandle<()>>>,
    metrics: BoardMetrics,
}

impl Boards {
    pub fn new(
        budget: &Arc<Budget>,
        options: Options,
        idle_timeout: Duration,
        metrics: BoardMetrics,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this: &Weak<Self>| Self {
            solvers: SegmentedLru::new().into(),
            account: Account::for_cache(budget, this.clone()),
            options,
            idle_timeout,
            expiry_task: Mutex::default(),
            metrics,
        })
    }

    /// The board that has an id, if the cache has it for any piece.
    pub fn board(&self, id: Option<BoardId>) -> Option<Board> {
        let board = id.map(BoardKey::Blocked).and_then(|board| {
            let solvers = self.solvers.lock();
            let (key, solver) = solvers.first_from(Key { board, legs: (0, 0) })?;
            (key.board == board).then(|| solver.board().clone())
        });
        if board.is_none() {
            self.metrics.misses.inc();
        }
        board
    }

    /// Finds or makes the solver for a board and piece. `id` is `None` for an open board. If the
    /// cache has no room, the solver is the caller's own, and `reserve` is asked to pay for it.
    pub fn solver<E>(
        self: &Arc<Self>,
        id: Option<BoardId>,
        board: &Board,
        piece: Piece,
        reserve: impl FnOnce(usize) -> Result<Reservation, E>,
    ) -> Result<Arc<SharedSolver>, E> {
        let open = BoardKey::Open { width: board.width(), height: board.height() };
        let key = Key { board: id.map_or(open, BoardKey::Blocked), legs: piece.legs };
        if let Some(solver) = self.solvers.lock().get(key) {
            self.metrics.hits.inc();
            return Ok(Arc::clone(solver));
        }
        self.metrics.misses.inc();

        let bitboard_bytes = self.options.bitboard_bytes(board);
        let bytes = board.bytes() + bitboard_bytes + Solver::BOOKKEEPING_BYTES;
        let Some(reservation) = self.reserve(bytes, Need::Board { bytes }) else {
            let for_board = reserve(board.bytes())?;
            let solver_bytes = bitboard_bytes + size_of::<SharedSolver>();
            let payer = Payer::Call { _board: for_board, solver: OnceLock::new(), solver_bytes };
            let solver = Solver::with_options(board, piece.leaper, self.options, None);
            return Ok(SharedSolver::new(solver, key, payer).into());
        };
        let new = Arc::new_cyclic(|this| {
            let memory = Box::new(MapMemory { boards: Arc::downgrade(self), owner: this.clone() });
            let solver = Solver::with_options(board, piece.leaper, self.options, Some(memory));
            SharedSolver::new(solver, key, Payer::Cache(reservation))
        });
        self.start_expiry_task();
        Ok(self.update(|solvers| {
            // Another call may have sent the same board meanwhile.
            solvers.get(key).cloned().unwrap_or_else(|| {
                solvers.insert(key, Arc::clone(&new), bytes);
                Arc::clone(&new)
            })
        }))
    }

    /// Records a use of a solver that the caller has kept.
    pub fn mark_used(&self, solver: &SharedSolver) {
        self.solvers.lock().get(solver.key);
    }

    fn capacity(&self) -> usize {
        self.account.budget().cache_limit()
    }

    /// Reserves memory for the cache, and evicts as much as that takes and `need` allows.
    fn reserve(&self, bytes: usize, need: Need) -> Option<Reservation> {
        let mut reservation = Reservation::empty(&self.account);
        while !reservation.try_resize(bytes, Priority::Cache) {
            if !self.account.budget().could_cache(bytes) || !self.evict_one(need) {
                return None;
            }
        }
        Some(reservation)
    }

    fn evict_one(&self, need: Need) -> bool {
        match self.update(|solvers| eviction::evict(solvers, need, self.capacity())) {
            Some(Eviction::Maps(solver)) => solver.clear_cache(),
            Some(Eviction::Board(solver)) => drop(solver),
            None => return false,
        }
        true
    }

    fn update<T>(&self, change: impl FnOnce(&mut Solvers) -> T) -> T {
        let mut solvers = self.solvers.lock();
        let result = change(&mut solvers);
        self.metrics.boards.set(solvers.len().try_into().unwrap_or(i64::MAX));
        result
    }

    /// The task is started by a call, because the server may be made where tokio is not running.
    fn start_expiry_task(self: &Arc<Self>) {
        let mut task = self.expiry_task.lock();
        if task.as_ref().is_none_or(JoinHandle::is_finished) {
            let (boards, timeout) = (Arc::downgrade(self), self.idle_timeout);
            *task = Some(tokio::spawn(async move {
                loop {
                    time::sleep(timeout / EXPIRY_CHECKS_PER_TIMEOUT).await;
                    let Some(boards) = boards.upgrade() else { return };
                    drop(boards.update(|solvers| eviction::expire(solvers, timeout)));
                }
            }));
        }
    }
}

impl Reclaimable for Boards {
    fn evict_some(&self) -> bool {
        self.evict_one(Need::Call)
    }

    fn bytes_in_use(&self) -> usize {
        let solvers = self.solvers.lock();
        solvers.bytes(Segment::Probation) + solvers.bytes(Segment::Protected)
    }
}

/// Lends one solver the memory for its maps.
struct MapMemory {
    boards: Weak<Boards>,
    owner: Weak<SharedSolver>,
}

impl Memory for MapMemory {
    fn lease(&self, bytes: usize) -> Option<Box<dyn Send + Sync>> {
        let (boards, owner) = (self.boards.upgrade()?, self.owner.upgrade()?);
        // A long batch is in use for all its length, and must not look idle to the other boards.
        boards.mark_used(&owner);
        let reservation = boards.reserve(bytes, Need::Map)?;
        owner.may_have_maps.store(true, Relaxed);
        Some(Box::new(reservation))
    }

    fn limit(&self) -> usize {
        self.boards.upgrade().map_or(0, |boards| boards.capacity())
    }
}
