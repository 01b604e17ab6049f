//! From a valid request to its answer: by a look-up at once, or by a job in the pool.

use std::sync::{Arc, OnceLock};

use futures_util::{Stream, StreamExt, stream};
use knight_proto::v1;
use knight_server_runtime::{Call, Reservation};
use knight_solver::{Board, Error, Square};
use tonic::Status;

use super::{
    backend::{self, Backend},
    memory::{CallMemory, Cost},
    request::{BoardField, RulesFields, Single},
    response::{self, BadCase},
    rules::{Rules, RulesBoard},
};
use crate::{
    boards::SharedSolver,
    pool::{CallQueue, JobContext, JobError},
};

/// Looking up a route of this many moves takes less time than handing it to the pool.
const MAX_INLINE_ROUTE_MOVES: u32 = 500;

/// Answers the requests of one call. Dropping it cancels their searches.
pub struct Handler {
    pub backend: Arc<Backend>,
    pub memory: CallMemory,
    /// Made for the call's first search.
    queue: OnceLock<CallQueue>,
}

impl Handler {
    pub fn new(backend: &Arc<Backend>, call: Arc<Call>) -> Self {
        Self { backend: Arc::clone(backend), memory: CallMemory::new(call), queue: OnceLock::new() }
    }

    pub fn call(&self) -> &Call {
        &self.memory.call
    }

    /// Finds a board with blocked squares in the cache, or adds it if it was sent in full.
    pub fn find_rules(&self, RulesFields { board, piece }: RulesFields) -> Result<Rules, Status> {
        let boards = &self.backend.boards;
        let solver = |id, board: Board| {
            boards.solver(id, &board, piece, |bytes| self.call().reserve_now(bytes))
        };
        let board = match board {
            BoardField::Absent => RulesBoard::OfEachCase,
            BoardField::Open { width, height } => RulesBoard::Open { width, height },
            BoardField::Blocked(id, board) => RulesBoard::Blocked(solver(Some(id), board)?),
            BoardField::Id(id) => {
                let board = boards.board(id).ok_or_else(response::unknown_id)?;
                RulesBoard::Blocked(solver(id, board)?)
            }
        };
        Ok(Rules { piece, board })
    }

    /// The solver for one of the boards that [`Rules::board_of_case`] gives.
    pub fn find_solver(&self, rules: &Rules, board: &Board) -> Result<Arc<SharedSolver>, Status> {
        if let RulesBoard::Blocked(solver) = &rules.board {
            return Ok(Arc::clone(solver));
        }
        self.backend.boards.solver(None, board, rules.piece, |bytes| self.call().reserve_now(bytes))
    }

    /// Returns the answer with its memory, which must be kept for as long as the answer waits.
    pub async fn single(
        &self,
        rules: &Rules,
        single: Single,
    ) -> Result<(v1::Answer, Reservation), Status> {
        let (answer, mut reservation) = match self.look_up(rules, single) {
            LookUp::Answer(answer) => {
                let reservation =
                    self.memory.reserve(Cost::single(answer.route.len()), None).await?;
                (answer, reservation)
            }
            LookUp::NeedsSearch(board, ends) => {
                let solver = self.find_solver(rules, &board)?;
                if single.with_route {
                    self.search_route(&solver, ends).await?
                } else {
                    self.search_count(&solver, ends).await?
                }
            }
        };
        self.memory.pay_for_send_buffers(&answer, &mut reservation);
        self.backend.cases.record(&[answer.moves()]);
        Ok((answer, reservation))
    }

    /// Answers a case if it is bad, or if it is a knight's on an open board. The solver decides.
    #[inline]
    pub fn look_up(&self, rules: &Rules, single: Single) -> LookUp {
        let (board, [start, target]) = match single.place(rules) {
            Ok(case) => case,
            Err(bad) => return LookUp::Answer(response::bad_case(bad)),
        };
        let (options, leaper) = (self.backend.options, rules.piece.leaper);
        let found = if single.with_route {
            let route =
                options.look_up_route(&board, leaper, (start, target), MAX_INLINE_ROUTE_MOVES);
            route.map(|route| route.map(response::route))
        } else {
            options.look_up(&board, leaper, start, target).map(|moves| moves.map(response::count))
        };
        match found {
            Some(outcome) => LookUp::Answer(self.or_bad_case(outcome, start)),
            None => LookUp::NeedsSearch(board.into_owned(), [start, target]),
        }
    }

    async fn search_count(
        &self,
        solver: &Arc<SharedSolver>,
        [start, target]: [Square; 2],
    ) -> Result<(v1::Answer, Reservation), Status> {
        let reservation = self.memory.reserve(Cost::single(0), Some(solver)).await?;
        let moves = if let Some(moves) = solver.cached_distance(start, target) {
            self.backend.pool.metrics().cache_hits.inc();
            Ok(moves)
        } else {
            let solver = Arc::clone(solver);
            self.run(move |job| backend::search(&solver, job, |it| it.distance(start, target)))
                .await?
        };
        Ok((self.or_bad_case(moves.map(response::count), start), reservation))
    }

    /// A route's length is not known until it has been found, so the worker reserves its memory. If
    /// none is free, the route is dropped, and found again once the call has reserved that much.
    async fn search_route(
        &self,
        solver: &Arc<SharedSolver>,
        [start, target]: [Square; 2],
    ) -> Result<(v1::Answer, Reservation), Status> {
        let mut reserved_squares = 0;
        loop {
            let reservation =
                self.memory.reserve(Cost::single(reserved_squares), Some(solver)).await?;
            let (solver, call) = (Arc::clone(solver), Arc::clone(&self.memory.call));
            let search = self.run(move |job| {
                let route = backend::search(&solver, job, |it| it.route(start, target));
                let squares = route.iter().flatten().map(Vec::len).sum();
                if squares <= reserved_squares {
                    return Ok((route, None));
                }
                let for_route = Cost::single(squares).try_reserve(&call).ok_or(squares)?;
                Ok((route, Some(for_route)))
            });
            match search.await? {
                Ok((route, for_route)) => {
                    let answer = self.or_bad_case(route.map(response::route), start);
                    return Ok((answer, for_route.unwrap_or(reservation)));
                }
                Err(squares) => reserved_squares = squares,
            }
        }
    }

    /// The responses begin once the whole map has been found, so any refusal comes before the
    /// response headers, and stock clients will retry it.
    pub async fn map(
        self,
        rules: &Rules,
        single: Single,
    ) -> Result<impl Stream<Item = Result<v1::MapDistancesResponse, Status>> + use<>, Status> {
        let (board, [start, _]) = single.place(rules).map_err(response::bad_case_status)?;
        let status = |error| response::bad_case_status(self.bad_case(error, start));
        self.backend.options.check_map(&board, start).map_err(status)?;
        let solver = self.find_solver(rules, &board)?;

        let [width, height] = [board.width(), board.height()].map(|it| it.unsigned_abs() as usize);
        let cost = Cost::map(width * height, width.min(response::MAX_SQUARES_PER_RESPONSE));
        let mut reservation = self.memory.reserve(cost, Some(&solver)).await?;
        // The job shares the map's memory, since it may outlast a call that is cancelled.
        let for_map = Arc::new(reservation.split(Cost::map_bytes(width * height)));
        let search = self.run(move |job| {
            (backend::search(&solver, job, |it| it.distance_map(start)), Arc::clone(&for_map))
        });
        let (map, for_map) = search.await?;

        let rows = response::rows(map.map_err(status)?.into_vec(), width);
        Ok(stream::iter(rows).map(move |row| {
            let _held = &for_map;
            self.memory.pay_for_send_buffers(&row, &mut reservation);
            Ok(row)
        }))
    }

    pub fn queue(&self) -> &CallQueue {
        self.queue.get_or_init(|| self.backend.pool.queue(self.call().connection_id()))
    }

    /// Has the workers run `work` for each number below `parts`, and returns the results in order.
    pub async fn run_parts<T: Send + Sync + 'static>(
        &self,
        parts: usize,
        work: impl Fn(usize, &mut JobContext) -> T + Send + Sync + 'static,
    ) -> Result<Vec<T>, Status> {
        self.queue().submit(parts, work).await.map_err(|error| match error {
            JobError::Cancelled => Status::cancelled(""),
            JobError::Panicked => Status::internal("a search failed, which is a bug in the server"),
        })
    }

    async fn run<T: Send + Sync + 'static>(
        &self,
        work: impl Fn(&mut JobContext) -> T + Send + Sync + 'static,
    ) -> Result<T, Status> {
        let mut results = self.run_parts(1, move |_, job| work(job)).await?;
        results.pop().ok_or_else(|| Status::internal("the job has no result"))
    }

    pub fn bad_case(&self, error: Error, start: Square) -> BadCase {
        BadCase::new(error, start, self.backend.max_search_area)
    }

    #[inline]
    fn or_bad_case(&self, outcome: Result<v1::Answer, Error>, start: Square) -> v1::Answer {
        outcome.unwrap_or_else(|error| response::bad_case(self.bad_case(error, start)))
    }
}

pub enum LookUp {
    Answer(v1::Answer),
    NeedsSearch(Board, [Square; 2]),
}
