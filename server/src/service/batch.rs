//! Answering a batch: the look-ups at once, and all the other cases in one job.

use std::sync::Arc;

use knight_proto::v1;
use knight_server_runtime::Reservation;
use knight_solver::pooled::Batch;
use tonic::Status;

use super::{
    backend,
    handler::Handler,
    memory::Cost,
    request::BatchColumns,
    response,
    rules::{Rules, RulesBoard},
};
use crate::boards::SharedSolver;

/// The cases of a request that are on one board. A request without a `board` has an open board
/// for each size that its cases give.
struct BoardCases {
    solver: Arc<SharedSolver>,
    batch: Batch,
    /// The job's number for the batch's first part.
    first_part: usize,
}

impl Handler {
    /// Returns the answer with its memory, which must be kept for as long as the answer waits.
    pub async fn batch(
        &self,
        rules: &Rules,
        columns: BatchColumns,
    ) -> Result<(v1::BatchAnswer, Reservation), Status> {
        // The look-ups come first, since they often leave nothing to search for or to reserve.
        let for_look_ups = self.memory.reserve(Cost::look_ups(columns.len()), None).await?;
        let (mut answer, unanswered) = self.look_up_all(rules, &columns);
        let bad_cases = answer.errors.len();

        let solver = match &rules.board {
            RulesBoard::Blocked(solver) if !unanswered.is_empty() => Some(&**solver),
            _ => None,
        };
        let cost = Cost::batch(columns.len(), bad_cases, unanswered.len());
        let mut reservation = self.memory.reserve(cost, solver).await?;
        drop(for_look_ups);
        if !unanswered.is_empty() {
            let for_queue = reservation.split(Cost::queued_bytes(unanswered.len()));
            self.search_all(rules, &columns, unanswered, for_queue, &mut answer).await?;
        }
        // Only a search finds that a case begins or ends on a blocked square.
        if answer.errors.len() > bad_cases {
            answer.errors.sort_unstable_by_key(|error| error.index);
            drop(reservation);
            let cost = Cost::batch(columns.len(), answer.errors.len(), 0);
            reservation = self.memory.reserve(cost, None).await?;
        }
        self.memory.pay_for_send_buffers(&answer, &mut reservation);
        self.backend.cases.record(&answer.moves);
        Ok((answer, reservation))
    }

    /// Returns an answer with the look-ups and the bad cases filled in, and the indices of the rest.
    fn look_up_all(&self, rules: &Rules, columns: &BatchColumns) -> (v1::BatchAnswer, Vec<u32>) {
        let (options, leaper) = (self.backend.options, rules.piece.leaper);
        let (mut answer, mut unanswered) = (response::blank_batch(columns.len()), Vec::new());
        for index in (0..).take(columns.len()) {
            let (side, start, target) = columns.case(index);
            let found = match rules.board_of_case(side) {
                Ok(board) => options.look_up(&board, leaper, start, target),
                Err(error) => Some(Err(error)),
            };
            match found {
                Some(outcome) => {
                    let outcome = outcome.map_err(|error| self.bad_case(error, start));
                    response::fill(&mut answer, index, outcome);
                }
                None => unanswered.push(index),
            }
        }
        (answer, unanswered)
    }

    async fn search_all(
        &self,
        rules: &Rules,
        columns: &BatchColumns,
        indices: Vec<u32>,
        reservation: Reservation,
        answer: &mut v1::BatchAnswer,
    ) -> Result<(), Status> {
        let boards = self.group_by_board(rules, columns, indices)?;
        for board in boards.iter().filter(|board| board.solver.unpaid_bytes() > 0) {
            self.memory.reserve(Cost::NOTHING, Some(&board.solver)).await?;
        }
        let parts = boards.last().map_or(0, |last| last.first_part + last.batch.parts());
        // The job shares the memory, since it may outlast a call that is cancelled.
        let boards = Arc::new(reservation.attach(boards));
        let shared = Arc::clone(&boards);
        let job = self.run_parts(parts, move |part, job| {
            let board = &shared[shared.partition_point(|board| board.first_part <= part) - 1];
            backend::search(&board.solver, job, |search| {
                search.solve_part(&board.batch, part - board.first_part);
            });
        });
        job.await?;
        for (index, outcome) in boards.iter().flat_map(|board| board.batch.outcomes()) {
            let outcome = outcome.map_err(|error| self.bad_case(error, columns.case(index).1));
            response::fill(answer, index, outcome);
        }
        Ok(())
    }

    fn group_by_board(
        &self,
        rules: &Rules,
        columns: &BatchColumns,
        mut indices: Vec<u32>,
    ) -> Result<Vec<BoardCases>, Status> {
        let side = |&index: &u32| columns.case(index).0;
        indices.sort_by_key(side);
        let (mut boards, mut first_part) = (Vec::new(), 0);
        for indices in indices.chunk_by(|a, b| side(a) == side(b)) {
            // A case whose size is out of range has been answered already.
            let Ok(board) = rules.board_of_case(side(&indices[0])) else { continue };
            let solver = self.find_solver(rules, &board)?;
            let numbered = |&index: &u32| {
                let (_, start, target) = columns.case(index);
                (index, start, target)
            };
            let batch = Batch::new(&solver, &indices.iter().map(numbered).collect::<Vec<_>>());
            let parts = batch.parts();
            boards.push(BoardCases { solver, batch, first_part });
            first_part += parts;
        }
        Ok(boards)
    }
}
