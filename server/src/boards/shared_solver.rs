//! A solver that calls share, with the memory that it holds.

use std::{
    ops::Deref,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use knight_server_runtime::Reservation;
use knight_solver::Solver;
use prometheus_client::metrics::counter::Counter;

use super::Key;

pub struct SharedSolver {
    solver: Solver,
    pub(super) key: Key,
    /// Whether the solver has been lent memory for maps since its cache was last cleared.
    pub(super) may_have_maps: AtomicBool,
    has_build: AtomicBool,
    payer: Payer,
}

pub enum Payer {
    /// The cache pays for the board and for its bitboard.
    Cache(Reservation),
    /// The cache had no room, so the solver serves one call. That call pays for the board at once,
    /// and for the solver and its bitboard before its first search.
    Call { _board: Reservation, solver: OnceLock<Reservation>, solver_bytes: usize },
}

/// The building that a solver's searches have paid for. A solver has one of these at a time, and it
/// does not keep the solver alive.
pub struct Build {
    solver: Weak<SharedSolver>,
    completed: Counter,
}

impl SharedSolver {
    pub(super) fn new(solver: Solver, key: Key, payer: Payer) -> Self {
        Self { solver, key, may_have_maps: false.into(), has_build: false.into(), payer }
    }

    /// The memory that a call keeps the cache from giving back, for as long as it has this solver.
    pub fn cached_bytes(&self) -> usize {
        match &self.payer {
            Payer::Cache(reservation) => reservation.bytes(),
            Payer::Call { .. } => 0,
        }
    }

    /// The memory that a call must give to [`Self::pay`] before it searches.
    pub fn unpaid_bytes(&self) -> usize {
        match &self.payer {
            Payer::Call { solver, solver_bytes, .. } if solver.get().is_none() => *solver_bytes,
            _ => 0,
        }
    }

    pub fn pay(&self, from: &mut Reservation) {
        if let Payer::Call { solver, solver_bytes, .. } = &self.payer {
            solver.get_or_init(|| from.split(*solver_bytes));
        }
    }

    /// Returns a build if one is due and none is under way. `completed` counts what it builds.
    pub fn start_build(self: &Arc<Self>, completed: &Counter) -> Option<Build> {
        let may_start = self.has_build_due() && !self.has_build.swap(true, Relaxed);
        may_start.then(|| Build { solver: Arc::downgrade(self), completed: completed.clone() })
    }
}

impl Deref for SharedSolver {
    type Target = Solver;

    fn deref(&self) -> &Solver {
        &self.solver
    }
}

impl Build {
    /// Does a fraction of a millisecond of work, and returns whether there may be more.
    pub fn step(&self) -> bool {
        let step = self.solver.upgrade().and_then(|solver| solver.build_step());
        if step == Some(true) {
            self.completed.inc();
        }
        step.is_some()
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        if let Some(solver) = self.solver.upgrade() {
            solver.has_build.store(false, Relaxed);
        }
    }
}
