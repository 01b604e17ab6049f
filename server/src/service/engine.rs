//! What all calls share to answer their cases: the solver, the pool, and the counts of cases.

use std::{sync::Arc, time::Duration};

use knight_proto::{MAX_ROUTE_MOVES, MAX_SIDE, UNREACHABLE, v1};
use knight_server_runtime::Metrics;
use knight_solver::internal::{self, BadCase, BoardRules, Case, SearchEngine, Solution};

use super::{request::BatchColumns, response};
use crate::{
    Error, Settings, SolverMode,
    metrics::{CaseMetrics, PoolMetrics},
    pool::Pool,
};

// The solver does not depend on the API's crate, so each of them states these numbers.
const _: () = assert!(
    internal::MAX_SIDE == MAX_SIDE
        && internal::MAX_ROUTE_MOVES == MAX_ROUTE_MOVES
        && internal::UNREACHABLE == UNREACHABLE
);

/// How long a worker stays with one job. Short searches would otherwise contend for the scheduler.
const TIME_SLICE: Duration = Duration::from_micros(500);

/// The solver, and the workers that run it. Each call has a handle to this, so the workers live until
/// the server and its last call have gone.
pub struct Engine {
    pub(super) solver: Arc<SearchEngine>,
    pub(super) pool: Pool,
    cases: CaseMetrics,
}

/// How a case is to be answered.
pub enum Plan {
    /// The count is known already, and the route follows from it with no search.
    LookUp(Case, u32),
    Search(Case),
    Bad(BadCase),
}

impl Engine {
    pub fn start(settings: &Settings, metrics: &Metrics) -> Result<Self, Error> {
        let has_shortcuts = settings.solver == SolverMode::Auto;
        let pool = Pool::start(settings.worker_count(), TIME_SLICE, PoolMetrics::register(metrics));
        Ok(Self {
            solver: Arc::new(SearchEngine::new(has_shortcuts, settings.max_search_area)),
            pool: pool.map_err(Error::Workers)?,
            cases: CaseMetrics::register(metrics),
        })
    }

    pub(super) fn plan(&self, rules: &BoardRules, case: Result<Case, BadCase>) -> Plan {
        match case.map(|case| (case, self.solver.look_up(rules, case))) {
            Ok((case, Some(moves))) => Plan::LookUp(case, moves),
            _ => self.searchable(case).map_or_else(Plan::Bad, Plan::Search),
        }
    }

    /// The case, unless it is bad or its board is too large to search.
    pub(super) fn searchable(&self, case: Result<Case, BadCase>) -> Result<Case, BadCase> {
        case.and_then(|case| self.solver.check_area(case.size()).map(|()| case))
    }

    /// Returns an answer with the look-ups filled in, and the indices of the other cases.
    pub(super) fn look_up_all(
        &self,
        rules: &BoardRules,
        batch: &BatchColumns,
    ) -> (v1::BatchAnswer, Vec<u32>) {
        let mut answer = response::blank_batch(batch.len());
        let mut others = Vec::with_capacity(batch.len());
        for (index, moves) in (0..).zip(&mut answer.moves) {
            match batch.case(index).ok().and_then(|case| self.solver.look_up(rules, case)) {
                Some(found) => *moves = found.cast_signed(),
                None => others.push(index),
            }
        }
        (answer, others)
    }

    /// Makes the answer to a single case, and counts it in the metrics.
    #[inline]
    pub(super) fn answer(&self, outcome: Result<Solution, BadCase>) -> v1::Answer {
        let answer = response::single(outcome);
        self.count_cases(&[answer.moves()], answer.error.iter().count());
        answer
    }

    pub(super) fn count_cases(&self, moves: &[i32], bad: usize) {
        let unreachable = moves.iter().filter(|&&moves| moves == UNREACHABLE).count();
        self.cases.record(moves.len() - unreachable - bad, unreachable, bad);
    }
}
