//! The Prometheus registry, and its two text formats.

mod collectors;
mod rpc;

use std::sync::Arc;

use parking_lot::RwLock;
use prometheus_client::{
    encoding::{prometheus_text, text},
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::{Metric, Registry},
};

pub use self::rpc::MethodMetrics;
use self::{collectors::Callback, rpc::RpcMetrics};

/// Histogram buckets at the latency targets that people commonly set, in seconds.
pub const LATENCY_BUCKETS: [f64; 13] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

/// All of a server's metrics. The service registers its own here, and the runtime adds the rest.
pub struct Metrics {
    prefix: &'static str,
    registry: RwLock<Registry>,
    pub(crate) rpc: RpcMetrics,
    pub(crate) accept_errors: Counter,
}

impl Metrics {
    /// Every name begins with `prefix` and an underscore, except the standard `grpc_server_*` and
    /// `process_*` series. `version` is the label of `PREFIX_build_info`.
    #[must_use]
    pub fn new(prefix: &'static str, version: &'static str) -> Self {
        let mut registry = Registry::default();
        let rpc = RpcMetrics::register(&mut registry);
        let metrics =
            Self { prefix, registry: registry.into(), rpc, accept_errors: Counter::default() };
        let accept_errors = metrics.accept_errors.clone();
        metrics.register("accept_errors", "Failures to accept a connection", accept_errors);
        let build_info: Family<[(&str, &str); 1], Gauge> =
            metrics.register("build_info", "The version, in a label", Family::default());
        build_info.get_or_create(&[("version", version)]).set(1);
        metrics
    }

    /// Registers a metric as `PREFIX_name`, and returns a handle to it.
    pub fn register<M: Metric + Clone>(&self, name: &str, help: &str, metric: M) -> M {
        self.registry.write().register(self.prefixed(name), help, metric.clone());
        metric
    }

    /// Registers a counter that is kept elsewhere, and read at each scrape. Its name gets no prefix.
    pub fn register_external_counter(
        &self,
        name: &'static str,
        help: &'static str,
        read: impl Fn() -> u64 + Send + Sync + 'static,
    ) {
        let read = move || ConstCounter::new(read());
        let collector = Callback { name: name.into(), help, read };
        self.registry.write().register_collector(Box::new(collector));
    }

    /// Registers `PREFIX_name` as a gauge that is read from `source` at each scrape.
    pub fn register_gauge_of<T: Send + Sync + 'static>(
        &self,
        name: &str,
        help: &'static str,
        source: &Arc<T>,
        read: fn(&T) -> usize,
    ) {
        let source = Arc::clone(source);
        let read = move || ConstGauge::new(i64::try_from(read(&source)).unwrap_or(i64::MAX));
        let collector = Callback { name: self.prefixed(name), help, read };
        self.registry.write().register_collector(Box::new(collector));
    }

    /// Registers the `process_*` series. They suit only a server that has its process to itself.
    pub(crate) fn register_process_metrics(&self) {
        #[cfg(target_os = "linux")]
        self.registry.write().register_collector(Box::new(collectors::Process));
    }

    /// The metrics in Prometheus' classic text format.
    pub fn to_text(&self) -> String {
        let mut page = String::new();
        // Writing to a string cannot fail.
        _ = prometheus_text::encode(&mut page, &self.registry.read());
        respell_buckets(&page)
    }

    pub(crate) fn to_open_metrics(&self) -> String {
        let mut page = String::new();
        _ = text::encode(&mut page, &self.registry.read());
        respell_buckets(&page)
    }

    fn prefixed(&self, name: &str) -> String {
        format!("{}_{name}", self.prefix)
    }
}

/// Writes every histogram bucket's `le` label as a plain decimal, such as `1` or `0.000025`. The two
/// encoders spell some numbers differently, and to Prometheus another spelling is another series.
fn respell_buckets(page: &str) -> String {
    let respelled: Vec<String> = page
        .split_inclusive("le=\"")
        .map(|part| {
            let parsed = part
                .split_once('"')
                .and_then(|(bound, rest)| Some((bound.parse::<f64>().ok()?, rest)));
            match parsed {
                Some((bound, rest)) if bound.is_finite() => format!("{bound}\"{rest}"),
                _ => part.into(),
            }
        })
        .collect();
    respelled.concat()
}
