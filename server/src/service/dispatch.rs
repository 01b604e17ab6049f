//! From a valid request to its answer: by a look-up at once, or by a job in the pool.
//!
//! Each method works in two steps. Awaiting it reserves the request's memory and starts its
//! searches. That gives a future of the answer, which a unary call awaits at once, while a stream
//! first goes on to its next request.

use std::{
    future,
    sync::{Arc, OnceLock},
};

use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, stream};
use knight_proto::{MAX_ROUTE_MOVES, v1};
use knight_server_runtime::{Call, Reservation};
use knight_solver::internal::{
    BadCase, Batch, BoardCache, BoardRules, Case, Interrupted, Query, SearchBuffers, SearchEngine,
    Task,
};
use tonic::Status;

use super::{
    board::SharedBoard,
    cost::{self, Cost},
    engine::{Engine, Plan},
    job_memory::JobMemory,
    request::{BatchColumns, Single},
    response,
};
use crate::pool::{CallQueue, JobError};

/// Looking up a route of this many moves takes less time than handing it to the pool.
const MAX_INLINE_ROUTE_MOVES: u32 = 500;

/// An answer whose searches may still be running.
pub trait AnswerFuture<T>: Future<Output = Result<T, Status>> + Send + 'static {}

impl<T, F: Future<Output = Result<T, Status>> + Send + 'static> AnswerFuture<T> for F {}

/// Answers the requests of one call. Dropping it cancels their searches.
pub struct Dispatcher {
    engine: Arc<Engine>,
    pub call: Arc<Call>,
    /// Made for the call's first search.
    queue: OnceLock<CallQueue>,
}

/// What a search is given on its worker.
struct SearchContext<'a> {
    solver: &'a SearchEngine,
    cache: &'a BoardCache,
    buffers: &'a mut SearchBuffers,
    task: &'a dyn Task,
    memory: &'a JobMemory,
}

impl Dispatcher {
    pub fn new(engine: &Arc<Engine>, call: Arc<Call>) -> Self {
        Self { engine: Arc::clone(engine), call, queue: OnceLock::new() }
    }

    pub fn queue(&self) -> &CallQueue {
        self.queue.get_or_init(|| self.engine.pool.queue(self.call.connection_id()))
    }

    /// The count for a knight on an open board, if it is a look-up. That needs no reservation.
    #[inline]
    pub fn look_up_plain(&self, case: Case) -> Option<v1::Answer> {
        let moves = self.engine.solver.look_up(&BoardRules::PLAIN, case)?;
        Some(self.engine.answer(Ok(Some(moves).into())))
    }

    /// The route for a knight on an open board, if it is a short look-up and its memory is free.
    pub fn look_up_plain_route(&self, case: Case) -> Option<v1::Answer> {
        let moves = self.engine.solver.look_up(&BoardRules::PLAIN, case)?;
        if moves > MAX_INLINE_ROUTE_MOVES {
            return None;
        }
        let mut reservation = Cost::single(moves as usize + 1).try_reserve(&self.call)?;
        let route = self.engine.solver.look_up_route(&BoardRules::PLAIN, case)?;
        Some(cost::for_sending(self.engine.answer(route), &mut reservation, &self.call))
    }

    pub async fn single(
        &self,
        board: &Arc<SharedBoard>,
        Single { case, with_route }: Single,
    ) -> Result<impl AnswerFuture<v1::Answer> + use<>, Status> {
        let plan = self.engine.plan(&board.rules, case);
        // The length of a route that needs a search is not known yet, so its job reserves it.
        let known_route_moves = match plan {
            Plan::LookUp(_, moves) if with_route => moves.min(MAX_ROUTE_MOVES),
            _ => 0,
        };
        let reservation = Cost::single(known_route_moves as usize + 1).reserve(&self.call).await?;

        let ready = |outcome| future::ready(Ok((self.engine.answer(outcome), None))).left_future();
        let answer = match plan {
            Plan::Bad(bad) => ready(Err(bad)),
            Plan::LookUp(_, moves) if !with_route => ready(Ok(Some(moves).into())),
            Plan::LookUp(case, ..=MAX_INLINE_ROUTE_MOVES)
                if let Some(route) = self.engine.solver.look_up_route(&board.rules, case) =>
            {
                ready(route)
            }
            Plan::LookUp(case, _) | Plan::Search(case) => {
                let must_reserve_route = with_route && matches!(plan, Plan::Search(_));
                let search = self.search_one(board, move |cx| {
                    #[cfg(test)]
                    assert_ne!(case.size().width(), crate::tests::PANICKING_WIDTH, "a test asked");
                    cx.memory.check_not_parked()?;
                    let query = Query::single(case, with_route);
                    let outcome = cx.solver.solve(cx.cache, query, cx.buffers, cx.task)?;
                    let squares = outcome.as_ref().map_or(0, |solution| solution.route.len());
                    let for_route = must_reserve_route.then(|| cx.reserve(Cost::single(squares)));
                    Ok((outcome, for_route.transpose()?))
                });
                let engine = Arc::clone(&self.engine);
                search
                    .map_ok(move |(outcome, for_route)| (engine.answer(outcome), for_route))
                    .right_future()
            }
        };
        let call = Arc::clone(&self.call);
        Ok(answer.map_ok(move |(answer, for_route): (_, Option<Reservation>)| {
            cost::for_sending(answer, &mut for_route.unwrap_or(reservation), &call)
        }))
    }

    pub async fn batch(
        &self,
        board: &Arc<SharedBoard>,
        batch: BatchColumns,
    ) -> Result<impl AnswerFuture<v1::BatchAnswer> + use<>, Status> {
        let (engine, call) = (Arc::clone(&self.engine), Arc::clone(&self.call));
        // The look-ups come first, since they often leave nothing to search for or to reserve.
        let _for_look_ups = call.reserve(batch.len() * cost::LOOK_UP_CASE_BYTES).await?;
        let (mut answer, others) = engine.look_up_all(&board.rules, &batch);
        let searchable = |index: u32| engine.searchable(batch.case(index));
        let searches = others.iter().filter(|&&index| searchable(index).is_ok()).count();
        let bad_cases = others.len() - searches;
        // These are reserved together, so that no call is evicted for one if the other cannot fit.
        let queue_bytes = searches * cost::QUEUED_CASE_BYTES;
        let answer_bytes = Cost::batch(batch.len(), bad_cases).bytes(&call);
        let mut for_answer = call.reserve(answer_bytes + queue_bytes).await?;
        let for_queue = Arc::new(for_answer.split(queue_bytes));

        let mut indices = Vec::with_capacity(searches);
        let mut cases = Vec::with_capacity(searches);
        answer.errors.reserve_exact(bad_cases);
        for index in others {
            match searchable(index) {
                Ok(case) => {
                    indices.push(index);
                    cases.push(case);
                }
                Err(bad) => response::fill(&mut answer, index, Err(bad)),
            }
        }

        let outcomes = if searches == 0 {
            future::ready(Ok(Vec::new())).left_future()
        } else {
            // The job shares the reservation, since it may outlast a call that is cancelled.
            let held_by_job = Arc::clone(&for_queue);
            let cases = Batch::new(cases);
            let search = self.search(board, searches, move |at, cx| {
                let _held = &held_by_job;
                let query = cases.query(at);
                let outcome = cx.solver.solve(cx.cache, query, cx.buffers, cx.task)?;
                Ok(outcome.map(|solution| solution.moves))
            });
            search.right_future()
        };
        Ok(async move {
            for (index, outcome) in indices.into_iter().zip(outcomes.await?) {
                response::fill(&mut answer, index, outcome);
            }
            drop(for_queue);
            // Only a search finds that a case begins or ends on a blocked square.
            if answer.errors.len() > bad_cases {
                answer.errors.sort_unstable_by_key(|error| error.index);
                drop(for_answer);
                let cost = Cost::batch(answer.moves.len(), answer.errors.len());
                for_answer = call.reserve_for_next_response(cost.bytes(&call))?;
            }
            engine.count_cases(&answer.moves, answer.errors.len());
            Ok(cost::for_sending(answer, &mut for_answer, &call))
        })
    }

    pub async fn map(
        self,
        board: &Arc<SharedBoard>,
        case: Result<Case, BadCase>,
    ) -> Result<impl Stream<Item = Result<v1::MapDistancesResponse, Status>> + use<>, Status> {
        let case = self.engine.searchable(case).map_err(response::bad_case_status)?;
        let (width, height) = (case.size().width(), case.size().height());
        let cost = Cost::map(width * height, width.min(response::MAX_SQUARES_PER_RESPONSE));
        // A map is reserved before it is queued, unlike a route. Its size is known, and a rejection
        // must come before the response headers or stock clients will not retry it.
        let mut reservation = cost.reserve(&self.call).await?;
        // The job holds the map's part, since it may outlast a call that is cancelled.
        let for_map = Arc::new(reservation.split(width * height * size_of::<i32>()));
        let search = self.search_one(board, move |cx| {
            Ok((cx.solver.distance_map(cx.cache, case, cx.buffers, cx.task)?, Arc::clone(&for_map)))
        });
        let rows = async move {
            let (distances, for_map) = search.await?;
            // The dispatcher had to live until now, since dropping it cancels the search.
            let call = Arc::clone(&self.call);
            drop(self);
            let rows = response::rows(distances.map_err(response::bad_case_status)?, width);
            Ok(stream::iter(rows).map(move |row| {
                let _held = &for_map;
                Ok(cost::for_sending(row, &mut reservation, &call))
            }))
        };
        Ok(rows.try_flatten_stream())
    }

    /// Starts a job that runs `search` for each index below `count`.
    fn search<T, F>(
        &self,
        board: &Arc<SharedBoard>,
        count: usize,
        search: F,
    ) -> impl AnswerFuture<Vec<T>> + use<T, F>
    where
        T: Send + Sync + 'static,
        F: Fn(usize, SearchContext) -> Result<T, Interrupted> + Send + Sync + 'static,
    {
        let memory = JobMemory::new(&self.call);
        let results = self.queue().submit(count, {
            let solver = Arc::clone(&self.engine.solver);
            let board = Arc::clone(board);
            let memory = Arc::clone(&memory);
            let prepared = OnceLock::new();
            move |index, buffers, task| {
                let prepared = if let Some(prepared) = prepared.get() {
                    prepared
                } else {
                    let board = board.prepare(&memory, task)?;
                    prepared.get_or_init(|| board)
                };
                search(
                    index,
                    SearchContext {
                        solver: &solver,
                        cache: &prepared.cache,
                        buffers,
                        task,
                        memory: &memory,
                    },
                )
            }
        });
        async move {
            // Being polled means that this response is next, since a stream polls only its oldest.
            memory.mark_awaited();
            results.await.map_err(|error| match error {
                JobError::Cancelled => memory.rejection().unwrap_or_else(|| Status::cancelled("")),
                JobError::Panicked => {
                    Status::internal("a search failed, which is a bug in the server")
                }
            })
        }
    }

    fn search_one<T, F>(
        &self,
        board: &Arc<SharedBoard>,
        search: F,
    ) -> impl AnswerFuture<T> + use<T, F>
    where
        T: Send + Sync + 'static,
        F: Fn(SearchContext) -> Result<T, Interrupted> + Send + Sync + 'static,
    {
        let results = self.search(board, 1, move |_, cx| search(cx));
        results
            .map(|results| results?.pop().ok_or_else(|| Status::internal("the job has no result")))
    }
}

impl SearchContext<'_> {
    fn reserve(&self, cost: Cost) -> Result<Reservation, Interrupted> {
        self.memory.reserve(cost.bytes(self.memory.call()), self.task)
    }
}
