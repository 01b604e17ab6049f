//! The replicas that an address resolves to, kept up to date while the client is in use.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use super::replica::{Replica, Subchannel, Target};
use crate::{
    address::Endpoint,
    error::Error,
    options::Options,
    transport::{Connector, Transport},
};

/// However many calls fail, names are not resolved more often than this.
const MIN_RESOLVE_INTERVAL: Duration = Duration::from_millis(100);

/// Everything that the clones of a client share.
pub struct ReplicaSet {
    pub options: Arc<Options>,
    /// One connector for each host of the address.
    connectors: Vec<Arc<Connector>>,
    members: watch::Sender<Members>,
    resolved_at: Mutex<Instant>,
}

/// The replicas at one time.
#[derive(Default)]
pub struct Members {
    replicas: Vec<Arc<Replica>>,
    next_id: usize,
    /// Whether a replica that has since been removed had connected.
    had_connected: bool,
}

impl Members {
    /// Up to `per_replica` subchannels of each replica.
    pub fn subchannels(&self, per_replica: usize) -> Vec<Subchannel> {
        self.replicas.iter().flat_map(|replica| replica.subchannels().take(per_replica)).collect()
    }

    fn has_connected(&self) -> bool {
        self.had_connected || self.replicas.iter().any(|replica| replica.has_connected())
    }

    fn add(&mut self, name: String, target: Target, options: &Arc<Options>) {
        self.replicas.push(Replica::new(self.next_id, name, target, Arc::clone(options)));
        self.next_id += 1;
    }

    /// Makes `endpoints` the replicas of the connector's host.
    fn update(
        &mut self,
        connector: &Arc<Connector>,
        endpoints: &[Endpoint],
        options: &Arc<Options>,
    ) {
        let is_gone = |replica: &Replica| {
            matches!(replica.target(), Target::Endpoint(its_connector, endpoint)
                if Arc::ptr_eq(its_connector, connector) && !endpoints.contains(endpoint))
        };
        self.had_connected = self.has_connected();
        for gone in self.replicas.extract_if(.., |it| !endpoints.is_empty() && is_gone(it)) {
            gone.mark_removed();
        }
        for endpoint in endpoints {
            let is_there = |replica: &Arc<Replica>| matches!(replica.target(), Target::Endpoint(_, known) if known == endpoint);
            if !self.replicas.iter().any(is_there) {
                let target = Target::Endpoint(Arc::clone(connector), endpoint.clone());
                self.add(connector.host.to_string(), target, options);
            }
        }
    }
}

impl ReplicaSet {
    /// The names are not resolved until the set is first used.
    pub fn new(connectors: Vec<Arc<Connector>>, options: Options) -> Self {
        Self {
            options: Arc::new(options),
            connectors,
            members: watch::Sender::default(),
            resolved_at: Mutex::new(Instant::now()),
        }
    }

    /// A set whose only replica is the user's own channel.
    pub fn custom(transport: Transport, options: Options) -> Self {
        let set = Self::new(Vec::new(), options);
        let target = Target::Custom(transport);
        set.members.send_modify(|members| members.add("the service".into(), target, &set.options));
        set
    }

    /// The replicas, now and as they change. There is always at least one.
    pub async fn watch(&self) -> Result<watch::Receiver<Members>, Error> {
        let is_empty = || self.members.borrow().replicas.is_empty();
        if is_empty() {
            let errors = self.resolve().await;
            if is_empty() {
                return Err(Error::most_informative(errors));
            }
            // A mistyped name in a list would otherwise go unnoticed.
            for error in &errors {
                self.options.report(error);
            }
        }
        Ok(self.members.subscribe())
    }

    /// Resolves the names in the background, if that was last done `interval` ago or more. Returns
    /// the time until it is next due.
    pub fn refresh(self: &Arc<Self>, interval: Duration) -> Duration {
        let interval = interval.max(MIN_RESOLVE_INTERVAL);
        let mut resolved_at = self.resolved_at.lock();
        if resolved_at.elapsed() >= interval {
            *resolved_at = Instant::now();
            let set = Arc::clone(self);
            tokio::spawn(async move { set.resolve().await });
        }
        interval.saturating_sub(resolved_at.elapsed())
    }

    /// Whether any replica, present or past, has ever taken a connection.
    pub fn has_connected(&self) -> bool {
        self.members.borrow().has_connected()
    }

    /// Reports a replica's failure to the user, if it is worth knowing.
    pub(super) fn report_failure(&self, replica: &Replica, error: &Error) {
        // A name often has one address that never works, as `localhost` does. Such a replica is
        // reported only if the name's other addresses are down too.
        let is_name_down = || {
            let members = self.members.borrow();
            members.replicas.iter().all(|other| other.name() != replica.name() || other.is_down())
        };
        if replica.has_connected() || (self.has_connected() && is_name_down()) {
            replica.report_outage(error);
        }
    }

    /// Returns the errors of the names that did not resolve. Those names keep their replicas.
    async fn resolve(&self) -> Vec<Error> {
        let look_up = async |connector: &Arc<Connector>| {
            let name = connector.host.to_string();
            let endpoints =
                self.options.within_connect_timeout(&name, connector.host.resolve()).await?;
            self.members
                .send_modify(|members| members.update(connector, &endpoints, &self.options));
            Ok(())
        };
        let lookups: Vec<_> = self.connectors.iter().map(look_up).collect();
        join_all(lookups).await.into_iter().filter_map(Result::err).collect()
    }
}
