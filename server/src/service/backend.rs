//! What all calls share: the cache of boards, the pool, the limits on cases, and their metrics.

use std::{sync::Arc, time::Duration};

use knight_proto::{MAX_ROUTE_MOVES, MAX_SIDE};
use knight_server_runtime::{Budget, Metrics};
use knight_solver::pooled::{Options, Search};

use crate::{
    Error, Settings, SolverMode,
    boards::{Boards, SharedSolver},
    metrics::{BoardMetrics, CaseMetrics, PoolMetrics},
    pool::{JobContext, Pool},
};

// The solver does not depend on the API's crate, so each of them states these numbers.
const _: () = assert!(
    knight_solver::MAX_SIDE == MAX_SIDE && knight_solver::MAX_ROUTE_MOVES == MAX_ROUTE_MOVES
);

/// How long a worker stays with one job. Short searches would otherwise contend for the scheduler.
const TIME_SLICE: Duration = Duration::from_micros(500);

/// Each call has a handle to this, so the workers live until the server and its last call have gone.
pub struct Backend {
    pub(super) options: Options,
    pub(super) max_search_area: u32,
    pub(super) max_batch_cases: usize,
    pub(super) boards: Arc<Boards>,
    pub(super) pool: Pool,
    pub(super) cases: CaseMetrics,
}

impl Backend {
    pub fn start(
        settings: &Settings,
        budget: &Arc<Budget>,
        metrics: &Metrics,
    ) -> Result<Self, Error> {
        let options = Options::new(settings.solver == SolverMode::Auto, settings.max_search_area);
        let board_metrics = BoardMetrics::register(metrics, budget);
        let pool = Pool::start(settings.worker_count(), TIME_SLICE, PoolMetrics::register(metrics));
        Ok(Self {
            options,
            max_search_area: settings.max_search_area,
            max_batch_cases: settings.max_batch_cases,
            boards: Boards::new(budget, options, settings.idle_timeout, board_metrics),
            pool: pool.map_err(Error::Workers)?,
            cases: CaseMetrics::register(metrics),
        })
    }
}

/// Runs a search on a worker. If the searches so far have paid for a map, a job of its own builds
/// it, so that no answer waits for it.
pub fn search<T>(
    solver: &Arc<SharedSolver>,
    job: &mut JobContext,
    ask: impl FnOnce(&mut Search) -> T,
) -> T {
    #[cfg(test)]
    assert_ne!(solver.board().width(), crate::tests::PANICKING_WIDTH, "a test asked");
    let answer = ask(&mut solver.search(job.workspace, job.call.cancel_flag()));
    if let Some(build) = solver.start_build(&job.call.metrics().maps_built) {
        job.call.spawn_detached(move || build.step());
    }
    answer
}
