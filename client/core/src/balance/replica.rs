//! All that is known of one way to one replica. Every call of a client shares it.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{self, Instant};

use super::{
    address::Endpoint,
    error::Error,
    options::Options,
    pace::Pace,
    transport::{Carrier, Channel, Dialer},
};

const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Tells the links of one client apart. In this order, the replicas take turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId {
    pub stream: usize,
    pub replica: usize,
}

/// What a link leads to. There is a link to it for each of the client's streams.
pub struct Replica {
    /// The host, as the caller gave it.
    pub name: String,
    pub route: Route,
    has_connected: AtomicBool,
    /// Whether the caller knows of its present outage.
    was_told: AtomicBool,
}

pub enum Route {
    Dialled(Arc<Dialer>, Endpoint),
    /// The caller's own channel.
    Given(Carrier),
}

impl Replica {
    pub fn new(name: String, route: Route) -> Self {
        Self { name, route, has_connected: false.into(), was_told: false.into() }
    }

    pub fn has_connected(&self) -> bool {
        self.has_connected.load(Relaxed)
    }

    /// True once for each outage.
    pub fn is_outage_news(&self) -> bool {
        !self.was_told.swap(true, Relaxed)
    }
}

pub struct Link {
    pub id: LinkId,
    pub replica: Arc<Replica>,
    pub pace: Arc<Mutex<Pace>>,
    /// One connection at a time, made when it is needed.
    carrier: tokio::sync::Mutex<Option<Carrier>>,
    outage: Mutex<Option<Outage>>,
    options: Arc<Options>,
}

/// A link's failures since its last answer.
struct Outage {
    since: Instant,
    retry_at: Instant,
}

impl Link {
    pub fn new(id: LinkId, replica: Arc<Replica>, options: Arc<Options>) -> Self {
        let (pace, carrier, outage) = Default::default();
        Self { id, replica, pace, carrier, outage, options }
    }

    /// For one call: on the link's connection, or on a new one if that is of no more use.
    pub async fn connect(&self) -> Result<Channel, Error> {
        let connect = async {
            let mut slot = self.carrier.lock().await;
            let carrier = match (slot.take().filter(Carrier::is_usable), &self.replica.route) {
                (Some(carrier), _) => carrier,
                (None, Route::Given(carrier)) => carrier.clone(),
                (None, Route::Dialled(dialer, endpoint)) => dialer.connect(endpoint).await?,
            };
            Ok(slot.insert(carrier).clone())
        };
        let carrier = self.promptly(connect).await?;
        self.replica.has_connected.store(true, Relaxed);
        Ok(Channel::new(carrier, Arc::clone(&self.options)))
    }

    /// Bounds a step that a live server takes no time over.
    pub async fn promptly<T>(&self, step: impl Future<Output = io::Result<T>>) -> Result<T, Error> {
        self.options.promptly(&self.replica.name, step).await
    }

    pub fn is_down(&self) -> bool {
        self.outage.lock().is_some()
    }

    /// Completes when the link may be tried.
    pub async fn rested(&self) {
        // Another call may fail on it meanwhile.
        while let Some(until) = self.paused_until() {
            time::sleep_until(until).await;
        }
    }

    fn paused_until(&self) -> Option<Instant> {
        self.outage.lock().as_ref().map(|outage| outage.retry_at).filter(|&at| at > Instant::now())
    }

    pub fn note_answer(&self) {
        if self.outage.lock().take().is_some() {
            self.replica.was_told.store(false, Relaxed);
        }
    }

    /// Pauses the link for as long as the server asks, or else for as long as it has been down. So
    /// the pauses double, however many calls fail at once. One ends when `patience` runs out.
    pub fn note_failure(&self, error: &Error, patience: Duration) {
        let (now, mut outage) = (Instant::now(), self.outage.lock());
        let Outage { since, retry_at } = outage.get_or_insert(Outage { since: now, retry_at: now });
        let down_for = now - *since;
        // Jitter keeps the clients of a restarted server from all coming back at once.
        let backoff = down_for.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        let pause = error.pushback().unwrap_or(backoff.mul_f64(0.5 + fastrand::f64() / 2.0));
        let longest = patience.checked_sub(down_for);
        let longest = longest.unwrap_or(self.options.reconnect_timeout.max(SHORTEST_PAUSE));
        *retry_at = (*retry_at).max(now + pause.min(longest));
    }
}
