//! One stream of batches, carried across as many connections as it takes.

use std::{collections::VecDeque, mem, sync::Arc};

use knight_proto::v1::{SolveRequest, SolveResponse, knight_service_client::KnightServiceClient};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;

use super::{link::Link, retry::Retry};
use crate::{
    case::Case,
    error::Result,
    puzzle::{Answers, Puzzle},
};

/// What may be sent and not yet answered. This bounds the client's memory.
const MAX_UNANSWERED_BATCHES: usize = 256;
const MAX_UNANSWERED_CASES: usize = 32_768;

pub struct Lane {
    link: Arc<Link>,
    puzzle: Puzzle,
    batches: mpsc::Receiver<Vec<Case>>,
    answers: mpsc::Sender<Result<Answers>>,
    /// Kept until they are answered, to be sent again after a failure.
    unanswered: VecDeque<Vec<Case>>,
    unanswered_cases: usize,
    /// The id of the oldest of them.
    next_id: u64,
    retry: Retry,
}

impl Lane {
    pub fn new(
        link: Arc<Link>,
        puzzle: Puzzle,
        batches: mpsc::Receiver<Vec<Case>>,
        answers: mpsc::Sender<Result<Answers>>,
    ) -> Self {
        let retry = Retry::new(Arc::clone(&link));
        Self {
            link,
            puzzle,
            batches,
            answers,
            unanswered: VecDeque::new(),
            unanswered_cases: 0,
            next_id: 1,
            retry,
        }
    }

    pub async fn run(mut self) {
        let link = Arc::clone(&self.link);
        if let Err(error) = link.within_timeout(Box::pin(self.call_until_done())).await {
            _ = self.answers.send(Err(error)).await;
        }
    }

    async fn call_until_done(&mut self) -> Result<()> {
        while !self.answers.is_closed() {
            let ended = self
                .call()
                .await
                .err()
                .unwrap_or_else(|| Status::unavailable("the stream ended early"));
            if self.unanswered.is_empty() && self.link.was_reached() {
                // Nothing is lost, so there is no need of a connection until there is more to ask.
                let Some(batch) = self.batches.recv().await else { break };
                self.remember(batch);
            } else {
                self.retry.after(&ended).await?;
            }
        }
        Ok(())
    }

    /// Sends and receives at the same time, since either alone would fill the windows and stall.
    async fn call(&mut self) -> Result<(), Status> {
        let (requests, outgoing) = mpsc::unbounded_channel();
        (0..self.unanswered.len()).for_each(|index| self.send(index, &requests));
        let mut client = KnightServiceClient::new(self.link.connect().await?);
        let call = client.solve(UnboundedReceiverStream::new(outgoing));
        let mut responses = self.retry.start(call).await?.into_inner();

        let mut requests = Some(requests);
        loop {
            let has_room = self.unanswered.len() < MAX_UNANSWERED_BATCHES
                && self.unanswered_cases < MAX_UNANSWERED_CASES;
            tokio::select! {
                batch = self.batches.recv(), if has_room && requests.is_some() => {
                    if let (Some(batch), Some(requests)) = (batch, &requests) {
                        self.remember(batch);
                        self.send(self.unanswered.len() - 1, requests);
                    } else {
                        requests = None;
                    }
                }
                response = responses.message() => {
                    let Some(response) = response? else { return Ok(()) };
                    let answers = self.settle(response)?;
                    if self.answers.send(Ok(answers)).await.is_err() {
                        return Ok(());
                    }
                }
            }
        }
    }

    fn send(&self, index: usize, requests: &mpsc::UnboundedSender<SolveRequest>) {
        let id = self.next_id + index as u64;
        // If the call has ended, its responses say why.
        _ = requests.send(SolveRequest { id, ..self.puzzle.request(&self.unanswered[index]) });
    }

    fn remember(&mut self, batch: Vec<Case>) {
        self.unanswered_cases += batch.len();
        self.unanswered.push_back(batch);
    }

    /// Pairs a response with the oldest batch that is unanswered.
    fn settle(&mut self, response: SolveResponse) -> Result<Answers, Status> {
        let cases = self.unanswered.front_mut().filter(|_| response.id == self.next_id);
        let answers = cases
            .and_then(|cases| Answers::new(mem::take(cases), response))
            .ok_or_else(|| Status::data_loss("a response does not match its request"))?;
        // Only now, since a lane with nothing unanswered takes any failure for harmless.
        self.unanswered.pop_front();
        self.unanswered_cases -= answers.cases.len();
        self.next_id += 1;
        self.retry.note_progress();
        Ok(answers)
    }
}
