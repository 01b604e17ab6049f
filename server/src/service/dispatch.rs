//! From a valid request to its answer: by look-up at once, or by search in the pool.
//!
//! Each method waits for its memory, starts its searches, and returns a future of the answer. A
//! unary call awaits that, and a stream goes on to its next request meanwhile.

use std::{
    future,
    sync::{Arc, OnceLock},
    task::Waker,
    time::Duration,
};

use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, stream};
use knight_proto::{MAX_ROUTE_MOVES, UNREACHABLE, v1};
use knight_server_runtime::{Call, Metrics};
use knight_solver::internal::{
    self, BadCase, BoardCache, BoardRules, Case, Query, SearchBuffers, SearchEngine, SearchResult,
    Solution, Task,
};
use tonic::Status;

use super::{
    board::SharedBoard,
    cost::{self, AnswerRoom, Cost},
    request::{BatchColumns, Single},
    response,
};
use crate::{
    Error, Settings, SolverMode,
    metrics::{CaseMetrics, PoolMetrics},
    pool::{CallQueue, JobError, Pool},
};

// The solver does not depend on the API's crate, so each states these numbers.
const _: () = assert!(
    internal::MAX_SIDE == knight_proto::MAX_SIDE
        && internal::MAX_ROUTE_MOVES == MAX_ROUTE_MOVES
        && internal::UNREACHABLE == UNREACHABLE
);

/// How long a worker stays with one call: enough that small searches do not contend for the queue.
const TURN: Duration = Duration::from_micros(500);

/// Looking up a route this long takes less than handing it to the pool.
const MOST_MOVES_AT_ONCE: u32 = 500;

/// An answer that may still be being searched for.
pub trait AnswerFuture<T>: Future<Output = Result<T, Status>> + Send + 'static {}

impl<T, F: Future<Output = Result<T, Status>> + Send + 'static> AnswerFuture<T> for F {}

/// What answers the cases of all calls. The workers stop when the last call has let go of it.
pub struct Engine {
    solver: Arc<SearchEngine>,
    pub pool: Pool,
    cases: CaseMetrics,
}

/// Answers the cases of one call. Dropping it discards the searches that have not begun.
pub struct Dispatcher {
    engine: Arc<Engine>,
    pub call: Arc<Call>,
    /// Made for the call's first search.
    queue: OnceLock<CallQueue>,
}

/// A call, as its searches see it.
struct CallTask(Arc<Call>);

impl Task for CallTask {
    fn is_cancelled(&self) -> bool {
        self.0.has_ended()
    }

    /// The pool retries a parked search in its next turn, so nothing needs waking.
    fn waker(&self) -> Waker {
        Waker::noop().clone()
    }
}

/// How a case gets its answer.
enum Plan {
    LookUp(Case, u32),
    Search(Case),
    Bad(BadCase),
}

impl Engine {
    pub fn start(settings: &Settings, metrics: &Metrics) -> Result<Self, Error> {
        let has_shortcuts = settings.solver == SolverMode::Auto;
        Ok(Self {
            pool: Pool::start(settings.worker_count(), TURN, PoolMetrics::register(metrics))
                .map_err(Error::Workers)?,
            solver: Arc::new(SearchEngine::new(has_shortcuts, settings.max_search_area)),
            cases: CaseMetrics::register(metrics),
        })
    }

    fn plan(&self, rules: &BoardRules, case: Result<Case, BadCase>) -> Plan {
        match case.map(|case| (case, self.solver.look_up(rules, case))) {
            Ok((case, Some(moves))) => Plan::LookUp(case, moves),
            _ => self.searchable(case).map_or_else(Plan::Bad, Plan::Search),
        }
    }

    fn searchable(&self, case: Result<Case, BadCase>) -> Result<Case, BadCase> {
        case.and_then(|case| self.solver.check_area(case.size()).map(|()| case))
    }

    /// An answer with the look-ups filled in, and the indices of the other cases.
    fn look_up_all(&self, rules: &BoardRules, batch: &BatchColumns) -> (v1::BatchAnswer, Vec<u32>) {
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

    /// Counts the cases of a response.
    fn count(&self, moves: &[i32], bad: usize) {
        let unreachable = moves.iter().filter(|&&moves| moves == UNREACHABLE).count();
        self.cases.record(moves.len() - unreachable - bad, unreachable, bad);
    }

    #[inline]
    fn counted(&self, outcome: Result<Solution, BadCase>) -> v1::Answer {
        let answer = response::single(outcome);
        self.count(&[answer.moves()], answer.error.iter().count());
        answer
    }
}

impl Dispatcher {
    pub fn new(engine: &Arc<Engine>, call: Arc<Call>) -> Self {
        Self { engine: Arc::clone(engine), call, queue: OnceLock::new() }
    }

    /// The count for a knight on an open board, if it needs no search and so no memory.
    #[inline]
    pub fn look_up_plain(&self, case: Case) -> Option<v1::Answer> {
        let moves = self.engine.solver.look_up(&BoardRules::PLAIN, case)?;
        Some(self.engine.counted(Ok(Some(moves).into())))
    }

    pub async fn single(
        &self,
        board: &Arc<SharedBoard>,
        Single { case, with_route }: Single,
    ) -> Result<impl AnswerFuture<v1::Answer> + use<>, Status> {
        let (engine, plan) = (Arc::clone(&self.engine), self.engine.plan(&board.rules, case));
        let most_moves = match plan {
            Plan::LookUp(_, moves) if with_route => moves,
            Plan::Search(case) if with_route => case.size().area().try_into().unwrap_or(u32::MAX),
            _ => 0,
        };
        let cost = Cost::single(most_moves.min(MAX_ROUTE_MOVES) as usize + 1);
        let mut room = cost.reserve(&self.call).await?;

        let at_once = |outcome| future::ready(Ok(engine.counted(outcome)));
        let answer = match plan {
            Plan::Bad(bad) => at_once(Err(bad)).left_future(),
            Plan::LookUp(_, moves) if !with_route => at_once(Ok(Some(moves).into())).left_future(),
            Plan::LookUp(case, ..=MOST_MOVES_AT_ONCE)
                if let Some(route) = engine.solver.look_up_route(&board.rules, case) =>
            {
                at_once(route).left_future()
            }
            Plan::LookUp(case, _) | Plan::Search(case) => {
                let query = Query { case, with_route, upcoming: &[] };
                let search = self.search_one(board, &room, move |solver, cache, buffers, stop| {
                    #[cfg(test)]
                    assert_ne!(case.size().width(), crate::tests::PANICKING_WIDTH, "a test asked");
                    solver.solve(cache, query, buffers, stop)
                });
                search.await?.map_ok(move |outcome| engine.counted(outcome)).right_future()
            }
        };
        Ok(answer.map_ok(move |answer| room.deliver(answer)))
    }

    pub async fn batch(
        &self,
        board: &Arc<SharedBoard>,
        batch: BatchColumns,
    ) -> Result<impl AnswerFuture<v1::BatchAnswer> + use<>, Status> {
        let engine = Arc::clone(&self.engine);
        // What the rest will cost is known only after the look-ups, which often leave nothing.
        let _first_pass = self.call.reserve(batch.len() * cost::FIRST_PASS).await?;
        let (mut answer, others) = engine.look_up_all(&board.rules, &batch);
        let searchable = |index: u32| engine.searchable(batch.case(index));
        let searches = others.iter().filter(|&&index| searchable(index).is_ok()).count();
        let bad_cases = others.len() - searches;
        let mut room = Cost::batch(batch.len(), bad_cases, searches).reserve(&self.call).await?;

        let (mut indices, mut to_search) =
            (Vec::with_capacity(searches), Vec::with_capacity(searches));
        answer.errors.reserve_exact(bad_cases);
        for index in others {
            match searchable(index) {
                Ok(case) => {
                    indices.push(index);
                    to_search.push(case);
                }
                Err(bad) => response::fill(&mut answer, index, Err(bad)),
            }
        }

        let answer = if searches == 0 {
            engine.count(&answer.moves, bad_cases);
            future::ready(Ok(answer)).left_future()
        } else {
            let search =
                self.search(board, &room, searches, move |solver, cache, at, buffers, stop| {
                    let (case, upcoming) = (to_search[at], &to_search[at + 1..]);
                    let query = Query { case, with_route: false, upcoming };
                    Ok(solver.solve(cache, query, buffers, stop)?.map(|solution| solution.moves))
                });
            let complete = move |outcomes: Vec<_>| {
                for (index, outcome) in indices.into_iter().zip(outcomes) {
                    response::fill(&mut answer, index, outcome);
                }
                answer.errors.sort_unstable_by_key(|error| error.index);
                engine.count(&answer.moves, answer.errors.len());
                answer
            };
            search.await?.map_ok(complete).right_future()
        };
        Ok(answer.map_ok(move |answer| room.deliver(answer)))
    }

    pub async fn map(
        self,
        board: &Arc<SharedBoard>,
        case: Result<Case, BadCase>,
    ) -> Result<impl Stream<Item = Result<v1::MapDistancesResponse, Status>> + use<>, Status> {
        let case = self.engine.searchable(case).map_err(response::bad_case_status)?;
        let (width, height) = (case.size().width(), case.size().height());
        let cost = Cost::map(width * height, width.min(response::MAX_SQUARES_PER_RESPONSE));
        let mut room = cost.reserve(&self.call).await?;
        let search = self.search_one(board, &room, move |solver, cache, buffers, stop| {
            solver.distance_map(cache, case, buffers, stop)
        });
        let search = search.await?;
        let rows = async move {
            let distances = search.await?.map_err(response::bad_case_status)?;
            drop(self);
            Ok(stream::iter(response::rows(distances, width)).map(move |row| Ok(room.deliver(row))))
        };
        Ok(rows.try_flatten_stream())
    }

    /// Starts a search for each index below `count`.
    async fn search<T, F>(
        &self,
        board: &Arc<SharedBoard>,
        room: &AnswerRoom,
        count: usize,
        search: F,
    ) -> Result<impl AnswerFuture<Vec<Result<T, BadCase>>> + use<T, F>, Status>
    where
        T: Send + Sync + 'static,
        F: Fn(&SearchEngine, &BoardCache, usize, &mut SearchBuffers, &dyn Task) -> SearchResult<T>,
        F: Send + Sync + 'static,
    {
        let held = (board.prepare(&self.call).await?, Arc::clone(&room.work));
        let (Engine { solver, pool, .. }, call) = (&*self.engine, Arc::clone(&self.call));
        let (solver, queue) = (
            Arc::clone(solver),
            self.queue.get_or_init(|| pool.queue(call.connection_id(), Arc::new(CallTask(call)))),
        );
        let results = queue.submit(count, move |at, buffers, stop| {
            let (board, _room) = &held;
            search(&solver, &board.cache, at, buffers, stop)
        });
        Ok(results.map_err(|error| match error {
            // The call has ended already, for a reason of its own.
            JobError::Cancelled => Status::cancelled(""),
            JobError::Panicked => Status::internal("a search failed, which is a bug in the server"),
        }))
    }

    async fn search_one<T, F>(
        &self,
        board: &Arc<SharedBoard>,
        room: &AnswerRoom,
        search: F,
    ) -> Result<impl AnswerFuture<Result<T, BadCase>> + use<T, F>, Status>
    where
        T: Send + Sync + 'static,
        F: Fn(&SearchEngine, &BoardCache, &mut SearchBuffers, &dyn Task) -> SearchResult<T>,
        F: Send + Sync + 'static,
    {
        let results = self.search(board, room, 1, move |solver, cache, _, buffers, stop| {
            search(solver, cache, buffers, stop)
        });
        let only = |mut results: Vec<_>| results.pop().ok_or_else(|| Status::internal("no result"));
        Ok(results.await?.map(move |results| results.and_then(only)))
    }
}
