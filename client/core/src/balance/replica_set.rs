//! The links that an address stands for, kept up to date while the client is in use.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use super::{
    address::Endpoint,
    error::Error,
    link::{Link, LinkId, Replica, Route},
    options::Options,
    transport::{Carrier, Dialer},
};

/// However many calls fail, names are not resolved more often than this.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

/// Never empty, and in the order of their ids.
pub type Listed = watch::Receiver<Vec<Arc<Link>>>;

/// All that the clones of a client share.
pub struct Links {
    pub options: Arc<Options>,
    dialers: Vec<Arc<Dialer>>,
    listed: watch::Sender<Vec<Arc<Link>>>,
    resolved_at: Mutex<Instant>,
    replicas_seen: AtomicUsize,
    /// Whether any server has ever been there. Until then, a failure more likely means a wrong address.
    is_past_start_up: AtomicBool,
}

impl Links {
    pub fn to(dialers: Vec<Arc<Dialer>>, options: Options) -> Self {
        Self {
            options: Arc::new(options),
            dialers,
            listed: watch::Sender::default(),
            resolved_at: Mutex::new(Instant::now()),
            replicas_seen: AtomicUsize::new(0),
            is_past_start_up: AtomicBool::new(false),
        }
    }

    pub fn through(carrier: Carrier, options: Options) -> Self {
        let links = Self::to(Vec::new(), options);
        let replica = Replica::new("the service".into(), Route::Given(carrier));
        links.listed.send_replace(links.to_new(replica).collect());
        links.end_start_up();
        links
    }

    /// The links, now and as they change.
    pub async fn listed(&self) -> Result<Listed, Error> {
        if self.listed.borrow().is_empty() {
            let errors = self.resolve().await;
            if self.listed.borrow().is_empty() {
                return Err(Error::most_telling(errors));
            }
            // A mistyped name in a list would otherwise go unnoticed.
            for error in &errors {
                self.options.tell(error);
            }
        }
        Ok(self.listed.subscribe())
    }

    /// Resolves the names in the background, if that was last done `interval` ago or more. Returns
    /// how long it is until the next time.
    pub fn refresh(self: &Arc<Self>, interval: Duration) -> Duration {
        let (interval, mut resolved_at) =
            (interval.max(SHORTEST_INTERVAL), self.resolved_at.lock());
        if resolved_at.elapsed() >= interval {
            *resolved_at = Instant::now();
            let links = Arc::clone(self);
            tokio::spawn(async move { links.resolve().await });
        }
        interval.saturating_sub(resolved_at.elapsed())
    }

    pub fn end_start_up(&self) {
        self.is_past_start_up.store(true, Relaxed);
    }

    pub fn is_past_start_up(&self) -> bool {
        self.is_past_start_up.load(Relaxed)
    }

    /// Tells the caller of a link's failure, once for each outage of its replica.
    pub fn tell(&self, replica: &Replica, error: &Error) {
        // One address of a name that has never worked is no news: `localhost` often has one.
        let is_name_down = || {
            let listed = self.listed.borrow();
            listed.iter().all(|link| link.replica.name != replica.name || link.is_down())
        };
        let matters = self.is_past_start_up() && (replica.has_connected() || is_name_down());
        if matters && replica.is_outage_news() {
            self.options.tell(error);
        }
    }

    /// Returns the errors of the names that did not resolve. Those keep the links that they had.
    async fn resolve(&self) -> Vec<Error> {
        let look_up = async |dialer: &Arc<Dialer>| {
            let name = dialer.host.to_string();
            self.update(dialer, &self.options.promptly(&name, dialer.host.resolve()).await?);
            Ok(())
        };
        let lookups: Vec<_> = self.dialers.iter().map(look_up).collect();
        join_all(lookups).await.into_iter().filter_map(Result::err).collect()
    }

    fn update(&self, dialer: &Arc<Dialer>, endpoints: &[Endpoint]) {
        let is_gone = |link: &Arc<Link>| {
            matches!(&link.replica.route, Route::Dialled(by, endpoint)
                if Arc::ptr_eq(by, dialer) && !endpoints.contains(endpoint))
        };
        self.listed.send_modify(|listed| {
            listed.retain(|link| endpoints.is_empty() || !is_gone(link));
            for endpoint in endpoints {
                let leads_there = |link: &Arc<Link>| {
                    matches!(&link.replica.route, Route::Dialled(_, known) if known == endpoint)
                };
                if !listed.iter().any(leads_there) {
                    let route = Route::Dialled(Arc::clone(dialer), endpoint.clone());
                    listed.extend(self.to_new(Replica::new(dialer.host.to_string(), route)));
                }
            }
            listed.sort_by_key(|link| link.id);
        });
    }

    fn to_new(&self, replica: Replica) -> impl Iterator<Item = Arc<Link>> {
        let (number, replica) = (self.replicas_seen.fetch_add(1, Relaxed), Arc::new(replica));
        (0..self.options.streams).map(move |stream| {
            let id = LinkId { stream, replica: number };
            Arc::new(Link::new(id, Arc::clone(&replica), Arc::clone(&self.options)))
        })
    }
}
