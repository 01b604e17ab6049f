//! The one retry loop. Every link keeps trying a job, until one finishes it or all have failed for
//! long enough.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc, time::Duration};

use futures_util::{StreamExt, TryFutureExt, stream::FuturesUnordered};
use tokio::time::{self, Instant};
use tokio_util::task::AbortOnDropHandle;

use super::{
    error::Error,
    link::{Link, LinkId},
    links::Links,
    transport::HandshakeError,
};

/// How long to try a server that has never been there, in case it is just starting.
const START_UP: Duration = Duration::from_secs(1);

pub trait Job: Sync {
    /// Whether it has a use for more than one link to a replica.
    const USES_STREAMS: bool = false;

    /// One link's go at the job: `Break` if the job is done, and `Continue` for another go at once.
    fn attempt(&self, link: &Link) -> impl Future<Output = Result<ControlFlow<()>, Error>> + Send;

    /// Rises whenever the job gets further.
    fn progress(&self) -> u64 {
        0
    }

    /// Whether the link is at work on it. That may be a long search, however other links fare.
    fn is_waiting_for(&self, _: LinkId) -> bool {
        false
    }
}

pub async fn persist<J: Job>(links: &Arc<Links>, job: &J) -> Result<(), Error> {
    let attempt = |link: Arc<Link>| async move {
        link.rested().await;
        (job.attempt(&link).await, link)
    };
    let mut listed = links.listed().await?;
    let (mut attempts, mut failures) = (FuturesUnordered::new(), Failures::default());
    // The listed links, each of which has one attempt under way.
    let mut trying: BTreeMap<LinkId, Arc<Link>> = BTreeMap::new();
    loop {
        let mut now_listed = listed.borrow_and_update().clone();
        now_listed.retain(|link| J::USES_STREAMS || link.id.stream == 0);
        // Where the first to connect gets the job, that should not always be the same one.
        fastrand::shuffle(&mut now_listed);
        let new = now_listed.iter().filter(|link| !trying.contains_key(&link.id));
        attempts.extend(new.cloned().map(attempt));
        trying = now_listed.into_iter().map(|link| (link.id, link)).collect();

        loop {
            let (outcome, link) = tokio::select! {
                biased;
                _ = listed.changed() => break,
                Some(ended) = attempts.next() => ended,
                () = time::sleep(links.refresh(links.options.resolve_interval)) => continue,
            };
            match outcome {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) => {}
                Err(error) if !error.is_transient() => return Err(error),
                Err(error) => {
                    let patience = patience(links, &error);
                    link.note_failure(&error, patience);
                    links.refresh(Duration::ZERO);
                    let down_for = failures.note(link.id, job.progress());
                    if down_for >= patience && failures.is_last_hope(link.id, trying.keys(), job) {
                        return Err(failures.give_up(error, links));
                    }
                    links.tell(&link.replica, &error);
                    if down_for >= patience {
                        failures.hopeless.insert(link.id, error);
                    }
                }
            }
            if trying.contains_key(&link.id) {
                attempts.push(attempt(link));
            }
        }
    }
}

/// Completes once any server has taken a connection.
pub async fn reach(links: &Arc<Links>) -> Result<(), Error> {
    struct Connecting;

    impl Job for Connecting {
        async fn attempt(&self, link: &Link) -> Result<ControlFlow<()>, Error> {
            link.connect().await.map(|_| ControlFlow::Break(()))
        }
    }

    if !links.is_past_start_up() {
        persist(links, &Connecting).await?;
        links.end_start_up();
    }
    Ok(())
}

/// Starts work as a task, which goes on while the caller is away and ends when this is dropped.
pub fn in_task<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> impl Future<Output = Result<T, Error>> {
    let task = AbortOnDropHandle::new(tokio::spawn(work));
    task.unwrap_or_else(|cause| Err(Error::Internal(cause.to_string())))
}

/// How long a replica may keep failing like this.
fn patience(links: &Links, error: &Error) -> Duration {
    let may_be_starting =
        error.found_no_server() || error.handshake() == Some(HandshakeError::HungUp);
    match links.is_past_start_up() {
        true => links.options.reconnect_timeout,
        false if may_be_starting => START_UP.min(links.options.reconnect_timeout),
        false => Duration::ZERO,
    }
}

/// What a job has met with since it last got further.
#[derive(Default)]
struct Failures {
    progress: u64,
    /// When each replica first failed it.
    since: BTreeMap<usize, Instant>,
    /// The links that still failed when the time was up.
    hopeless: BTreeMap<LinkId, Error>,
}

impl Failures {
    /// Returns how long the link's replica has been failing.
    fn note(&mut self, link: LinkId, progress: u64) -> Duration {
        if progress != self.progress {
            *self = Self { progress, ..Self::default() };
        }
        self.since.entry(link.replica).or_insert_with(Instant::now).elapsed()
    }

    /// Whether nothing can be expected of any link but this one.
    fn is_last_hope<'a>(
        &self,
        last: LinkId,
        mut all: impl Iterator<Item = &'a LinkId>,
        job: &impl Job,
    ) -> bool {
        let failed = || self.hopeless.keys().chain([&last]);
        all.all(|link| {
            let has_failed = *link == last || self.hopeless.contains_key(link);
            let is_alike = || failed().any(|failed| failed.replica == link.replica);
            has_failed || (!job.is_waiting_for(*link) && is_alike())
        })
    }

    fn give_up(self, last: Error, links: &Links) -> Error {
        let error = Error::most_telling([last].into_iter().chain(self.hopeless.into_values()));
        if links.is_past_start_up() {
            Error::GaveUp { after: links.options.reconnect_timeout, source: Box::new(error) }
        } else {
            error
        }
    }
}
