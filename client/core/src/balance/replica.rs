//! The one owner of a replica's connections, latency estimates, failures and backoff.
//!
//! That state is private to this file. Other code holds a [`Subchannel`], through which it reads the
//! state and reports events. All the calls of a client share it.

use std::{io, mem, sync::Arc, time::Duration};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::{
    latency::{LatencyEstimate, Sample},
    policy,
};
use crate::{
    address::Endpoint,
    error::Error,
    options::Options,
    transport::{Channel, Connector, Transport},
};

/// One server, or one proxy, that an address resolves to.
pub struct Replica {
    id: usize,
    /// The host as the user gave it. Several replicas may share a name.
    name: String,
    target: Target,
    options: Arc<Options>,
    state: Mutex<State>,
    /// One lock for each subchannel, so that calls which start together share a new connection.
    connecting: Vec<tokio::sync::Mutex<()>>,
    /// Cancelled when the replica's name no longer resolves to it.
    removed: CancellationToken,
}

/// How a replica is reached.
pub enum Target {
    Endpoint(Arc<Connector>, Endpoint),
    /// The user's own channel, which makes its own connections.
    Custom(Transport),
}

struct State {
    has_connected: bool,
    /// Whether `on_reconnect` has been called for the present outage.
    is_outage_reported: bool,
    subchannels: Vec<SubchannelState>,
}

#[derive(Clone, Default)]
struct SubchannelState {
    /// `None` until a call needs a connection, and again after a call has failed on it.
    transport: Option<Transport>,
    latency: LatencyEstimate,
    outage: Option<Outage>,
}

/// A subchannel's failures since its last answer.
#[derive(Clone, Copy)]
struct Outage {
    since: Instant,
    retry_at: Instant,
}

impl Replica {
    pub fn new(id: usize, name: String, target: Target, options: Arc<Options>) -> Arc<Self> {
        let state = Mutex::new(State {
            has_connected: matches!(target, Target::Custom(_)),
            is_outage_reported: false,
            subchannels: vec![SubchannelState::default(); options.streams],
        });
        let connecting = (0..options.streams).map(|_| tokio::sync::Mutex::default()).collect();
        Arc::new(Self {
            id,
            name,
            target,
            options,
            state,
            connecting,
            removed: CancellationToken::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(super) fn mark_removed(&self) {
        self.removed.cancel();
    }

    /// Completes when the replica's name no longer resolves to it.
    pub async fn removed(&self) {
        self.removed.cancelled().await;
    }

    /// One subchannel for each of the client's streams.
    pub fn subchannels(self: &Arc<Self>) -> impl Iterator<Item = Subchannel> {
        (0..self.options.streams).map(|stream| Subchannel { replica: Arc::clone(self), stream })
    }

    pub fn has_connected(&self) -> bool {
        self.state.lock().has_connected
    }

    /// Whether every subchannel has failed since it last answered.
    pub fn is_down(&self) -> bool {
        self.state.lock().subchannels.iter().all(|subchannel| subchannel.outage.is_some())
    }

    /// Calls `on_reconnect`, unless it has been called for this outage already.
    pub fn report_outage(&self, error: &Error) {
        let was_reported = mem::replace(&mut self.state.lock().is_outage_reported, true);
        if !was_reported {
            self.options.report(error);
        }
    }
}

/// Identifies a subchannel within a client. Ids sort by stream first, so that going through them in
/// order visits every replica before it visits any twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SubchannelId {
    pub stream: usize,
    pub replica: usize,
}

/// A handle to one of a replica's connections, which is made when a call needs it.
#[derive(Clone)]
pub struct Subchannel {
    replica: Arc<Replica>,
    stream: usize,
}

impl Subchannel {
    pub fn id(&self) -> SubchannelId {
        SubchannelId { stream: self.stream, replica: self.replica.id }
    }

    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    pub fn latency(&self) -> LatencyEstimate {
        self.state().latency
    }

    /// Returns a channel for one call, and connects first if there is no usable connection.
    pub async fn connect(&self) -> Result<Channel, Error> {
        let Replica { name, options, .. } = &*self.replica;
        let transport = options.within_connect_timeout(name, self.transport()).await?;
        Ok(Channel::new(transport, name.clone(), Arc::clone(options)))
    }

    async fn transport(&self) -> io::Result<Transport> {
        let (connector, endpoint) = match &self.replica.target {
            Target::Endpoint(connector, endpoint) => (connector, endpoint),
            Target::Custom(transport) => return Ok(transport.clone()),
        };
        let _connecting = self.replica.connecting[self.stream].lock().await;
        let current = self.state().transport.clone();
        if let Some(transport) = current.filter(Transport::is_usable) {
            return Ok(transport);
        }
        self.state().transport = None;
        let transport = Transport::Http2(Arc::new(connector.connect(endpoint).await?));
        self.state().transport = Some(transport.clone());
        self.replica.state.lock().has_connected = true;
        Ok(transport)
    }

    /// Turns the status of a failed call into an error, and stops using the call's connection. On a
    /// new connection, a proxy may choose another replica.
    pub fn fail_call(&self, channel: &Channel, status: Status) -> Error {
        self.state().transport.take_if(|transport| channel.uses(transport));
        channel.error(status)
    }

    /// Starts or extends the backoff.
    pub(super) fn record_failure(&self, error: &Error) {
        let now = Instant::now();
        let mut state = self.state();
        let outage = state.outage.get_or_insert(Outage { since: now, retry_at: now });
        let backoff = policy::backoff(error, now - outage.since, &self.replica.options);
        outage.retry_at = outage.retry_at.max(now + backoff);
    }

    /// Completes when the backoff, if there is one, has ended.
    pub(super) async fn wait_for_backoff(&self) {
        // Another call may fail meanwhile, and extend the backoff.
        let retry_at = || self.state().outage.map(|outage| outage.retry_at);
        while let Some(until) = retry_at().filter(|&at| at > Instant::now()) {
            time::sleep_until(until).await;
        }
    }

    /// A response has come, which ends any outage.
    pub fn record_success(&self) {
        let mut state = self.replica.state.lock();
        if state.subchannels[self.stream].outage.take().is_some() {
            state.is_outage_reported = false;
        }
    }

    /// The subchannel was idle, and has been given work.
    pub fn record_use(&self, now: Instant) {
        self.state().latency.record_use(now);
    }

    /// A batch has been answered, which is also a success.
    pub fn record_answer(&self, sample: Sample, now: Instant) {
        self.state().latency.record_answer(sample, now);
        self.record_success();
    }

    /// The subchannel's work was given to another replica, after it had `waited` for an answer.
    pub fn record_hedge(&self, waited: Duration, now: Instant) {
        self.state().latency.record_hedge(waited, now);
    }

    /// A call ended before its first answer, perhaps at a proxy's time limit. Returns whether smaller
    /// requests will now be tried.
    pub fn record_timeout(&self, cases: usize, after: Duration) -> bool {
        self.state().latency.record_timeout(cases, after)
    }

    /// A request was refused as too large. Returns whether smaller requests will now be tried.
    pub fn record_too_large(&self, cases: usize, now: Instant) -> bool {
        self.state().latency.record_too_large(cases, now)
    }

    fn state(&self) -> MappedMutexGuard<'_, SubchannelState> {
        MutexGuard::map(self.replica.state.lock(), |state| &mut state.subchannels[self.stream])
    }
}
