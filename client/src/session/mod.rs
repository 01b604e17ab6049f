//! Talking to the service. This is the only async code: the rest of the client calls it from
//! plain threads, so a slow terminal or pipe never keeps the connection from answering pings.

mod lane;
mod link;
mod retry;

use std::{sync::Arc, time::Instant};

use tokio::{runtime::Runtime, sync::mpsc};
use tonic::{Status, transport::Channel};

use self::{lane::Lane, link::Link, retry::Retry};
use crate::{
    case::Case,
    cli::ConnectionArgs,
    error::{Error, Result},
    puzzle::{Answers, Puzzle},
};

/// Batches that may wait on either side of a lane, so that no thread waits for another to wake.
const QUEUED_BATCHES: usize = 2;

/// The service: at an address, or in this process.
pub struct Service {
    /// `None` only while it is being dropped.
    runtime: Option<Runtime>,
    handle: tokio::runtime::Handle,
    link: Arc<Link>,
}

impl Service {
    /// Checks the flags. No connection is made yet.
    pub fn new(args: &ConnectionArgs) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| Error::Service(format!("cannot start: {error}")))?;
        let link = Arc::new(runtime.block_on(Link::new(args))?);
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime), link })
    }

    /// When `--timeout` runs out.
    pub fn deadline(&self) -> Option<Instant> {
        self.link.deadline()
    }

    /// Opens `streams` calls of `Solve`. Batches are dealt to them in turn and collected in the
    /// same turn, which keeps the order.
    pub fn open(&self, puzzle: &Puzzle, streams: usize) -> (Sender, Receiver) {
        let (mut sender, mut receiver) = (Sender(Vec::new()), Receiver(Vec::new()));
        for _ in 0..streams {
            let (to_lane, batches) = mpsc::channel(QUEUED_BATCHES);
            let (answers, from_lane) = mpsc::channel(QUEUED_BATCHES);
            self.handle
                .spawn(Lane::new(Arc::clone(&self.link), puzzle.clone(), batches, answers).run());
            sender.0.push(to_lane);
            receiver.0.push(from_lane);
        }
        (sender, receiver)
    }

    /// Solves one batch.
    pub fn solve(&self, puzzle: &Puzzle, cases: Vec<Case>) -> Result<Answers> {
        let (mut sender, mut receiver) = self.open(puzzle, 1);
        sender.send(cases);
        drop(sender);
        let answers = receiver
            .receive()?
            .ok_or_else(|| Error::Service("the service gave no answer".into()))?;
        receiver.receive().map(|_| answers)
    }

    /// Makes a call, and makes it again on a new connection for as long as that may help.
    pub fn call<T>(
        &self,
        mut call: impl AsyncFnMut(Channel, &mut Retry) -> Result<T, Status>,
    ) -> Result<T> {
        let link = &self.link;
        self.handle.block_on(link.within_timeout(async {
            let mut retry = Retry::new(Arc::clone(link));
            loop {
                match async { call(link.connect().await?, &mut retry).await }.await {
                    Ok(result) => return Ok(result),
                    Err(status) => retry.after(&status).await?,
                }
            }
        }))
    }

    /// Makes a call once.
    pub fn call_once<T>(&self, call: impl AsyncFnOnce(Channel) -> Result<T, Status>) -> Result<T> {
        let link = &self.link;
        let called = link.promptly(async { call(link.connect().await?).await });
        self.handle.block_on(
            link.within_timeout(async { called.await.map_err(|status| link.failure(&status)) }),
        )
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // A name lookup that hangs must not hold up the exit.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Dropping it ends the input.
pub struct Sender(Vec<mpsc::Sender<Vec<Case>>>);

impl Sender {
    /// Waits for room. False means that the session is over, and the receiver knows why.
    pub fn send(&mut self, cases: Vec<Case>) -> bool {
        let was_sent = self.0[0].blocking_send(cases).is_ok();
        self.0.rotate_left(1);
        was_sent
    }
}

pub struct Receiver(Vec<mpsc::Receiver<Result<Answers>>>);

impl Receiver {
    /// The next batch with its answers, or `None` when all have been answered.
    pub fn receive(&mut self) -> Result<Option<Answers>> {
        let answers = self.0[0].blocking_recv().transpose()?;
        self.0.rotate_left(1);
        if answers.is_none() {
            // Lets the other calls end in good order too.
            self.0.iter_mut().for_each(|lane| drop(lane.blocking_recv()));
        }
        Ok(answers)
    }
}
