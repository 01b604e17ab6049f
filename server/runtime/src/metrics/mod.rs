//! What the server counts, under the names that Prometheus users know.

mod readings;

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use parking_lot::RwLock;
use prometheus_client::{
    encoding::{prometheus_text, text},
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};
use tonic::Code;

use self::readings::Reading;
use crate::budget::{Budget, Places};

/// The bounds of histograms, in seconds: the targets that people set.
const TARGETS: [f64; 13] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];

/// These have their series from the start, or an alert would miss the first of each.
const ALERTING_CODES: [Code; 4] =
    [Code::DeadlineExceeded, Code::ResourceExhausted, Code::Internal, Code::Unavailable];

/// A method's `grpc_type`, `grpc_service` and `grpc_method`.
type MethodLabels = [(&'static str, String); 3];

type CodeLabels = [(&'static str, String); 4];

pub struct Metrics {
    registry: RwLock<Registry>,
    started: Family<MethodLabels, Counter>,
    received: Family<MethodLabels, Counter>,
    sent: Family<MethodLabels, Counter>,
    handled: Family<CodeLabels, Counter>,
    handling_seconds: Family<MethodLabels, Histogram>,
    pub cases: CaseMetrics,
    pub pool: PoolMetrics,
    pub accept_errors: Counter,
}

pub struct MethodSeries {
    pub started: Counter,
    pub received: Counter,
    pub sent: Counter,
    handling_seconds: Histogram,
    handled_ok: Counter,
    handled: Family<CodeLabels, Counter>,
    labels: MethodLabels,
}

/// Solved, unreachable and bad.
#[derive(Clone)]
pub struct CaseMetrics([Counter; 3]);

#[derive(Clone)]
pub struct PoolMetrics {
    pub workers: Gauge,
    pub busy_workers: Gauge,
    pub busy_seconds: Counter<f64, AtomicU64>,
    pub queue_depth: Gauge,
    pub wait_seconds: Histogram,
    pub searches: Counter,
    pub floods: Counter,
    pub flood_answers: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let all = RwLock::default();
        let build: Family<[(&str, &str); 1], Gauge> =
            add(&all, "knight_build_info", "The version, in a label");
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        let by_outcome: Family<[(&str, &str); 1], Counter> =
            add(&all, "knight_cases", "Cases answered");
        let cases = |outcome: &'static str| by_outcome.get_or_create_owned(&[("outcome", outcome)]);
        let call_lengths: fn() -> Histogram = || {
            let mut bounds: Vec<f64> = exponential_buckets(25e-6, 4.0, 12).chain(TARGETS).collect();
            bounds.sort_by(f64::total_cmp);
            Histogram::new(bounds)
        };
        Self {
            started: add(&all, "grpc_server_started", "Calls started"),
            received: add(&all, "grpc_server_msg_received", "Requests received"),
            sent: add(&all, "grpc_server_msg_sent", "Responses sent"),
            handled: add(&all, "grpc_server_handled", "Calls ended"),
            handling_seconds: register(
                &all,
                "grpc_server_handling_seconds",
                "Length of calls",
                Family::new_with_constructor(call_lengths),
            ),
            cases: CaseMetrics(["solved", "unreachable", "bad"].map(cases)),
            pool: PoolMetrics {
                workers: add(&all, "knight_pool_workers", "Threads that run searches"),
                busy_workers: add(&all, "knight_pool_busy_workers", "Workers that are searching"),
                busy_seconds: add(&all, "knight_pool_busy_seconds", "Time that workers searched"),
                queue_depth: add(&all, "knight_pool_queue_depth", "Searches waiting for a worker"),
                wait_seconds: register(
                    &all,
                    "knight_search_wait_seconds",
                    "Time that a request waited for all its searches",
                    Histogram::new(TARGETS),
                ),
                searches: add(&all, "knight_pool_searches", "Searches finished"),
                floods: add(&all, "knight_floods", "Floods finished"),
                flood_answers: add(&all, "knight_flood_answers", "Cases answered by floods alone"),
            },
            accept_errors: add(&all, "knight_accept_errors", "Failures to accept a connection"),
            registry: all,
        }
    }

    pub fn add<M: Metric + Clone>(&self, name: &str, help: &str, metric: M) -> M {
        register(&self.registry, name, help, metric)
    }

    pub fn series_of(&self, kind: &str, service: &str, method: &str) -> MethodSeries {
        let labels = [("grpc_type", kind), ("grpc_service", service), ("grpc_method", method)];
        let labels = labels.map(|(label, value)| (label, value.to_owned()));
        for code in ALERTING_CODES {
            self.handled.get_or_create_owned(&with_code(&labels, code));
        }
        MethodSeries {
            started: self.started.get_or_create_owned(&labels),
            received: self.received.get_or_create_owned(&labels),
            sent: self.sent.get_or_create_owned(&labels),
            handling_seconds: self.handling_seconds.get_or_create_owned(&labels),
            handled_ok: self.handled.get_or_create_owned(&with_code(&labels, Code::Ok)),
            handled: self.handled.clone(),
            labels,
        }
    }

    pub fn watch_budget(&self, budget: &Arc<Budget>) {
        self.watch("knight_work_reserved_bytes", "Work budget in use.", budget, Budget::used);
        self.watch("knight_work_budget_bytes", "The work budget.", budget, Budget::total);
    }

    pub fn watch_streams(&self, places: &Arc<Places>) {
        self.watch("knight_open_streams", "Open calls.", places, Places::taken);
        self.watch("knight_max_streams", "The limit on calls.", places, Places::most);
    }

    pub fn watch_connections(&self, places: &Arc<Places>) {
        self.watch("knight_open_connections", "Open connections.", places, Places::taken);
        self.watch("knight_max_connections", "The limit on connections.", places, Places::most);
    }

    pub fn watch_counter(
        &self,
        name: &'static str,
        help: &'static str,
        read: impl Fn() -> u64 + Send + Sync + 'static,
    ) {
        let read = move || ConstCounter::new(read());
        self.registry.write().register_collector(Box::new(Reading { name, help, read }));
    }

    fn watch<T: Send + Sync + 'static>(
        &self,
        name: &'static str,
        help: &'static str,
        source: &Arc<T>,
        read: fn(&T) -> usize,
    ) {
        let source = Arc::clone(source);
        let read = move || ConstGauge::new(i64::try_from(read(&source)).unwrap_or(i64::MAX));
        self.registry.write().register_collector(Box::new(Reading { name, help, read }));
    }

    /// For a server that has its process to itself.
    pub fn add_process_series(&self) {
        #[cfg(target_os = "linux")]
        self.registry.write().register_collector(Box::new(readings::Process));
    }

    /// In Prometheus' classic format.
    pub fn as_text(&self) -> String {
        let mut page = String::new();
        // Writing to memory cannot fail.
        _ = prometheus_text::encode(&mut page, &self.registry.read());
        // A label is text, and this one must be spelled as it is in OpenMetrics.
        page.replace("le=\"2.5e-05\"", "le=\"0.000025\"")
    }

    pub fn as_open_metrics(&self) -> String {
        let mut page = String::new();
        _ = text::encode(&mut page, &self.registry.read());
        page
    }
}

impl MethodSeries {
    pub fn call_ended(&self, code: Code, took: Duration) {
        match code {
            Code::Ok => self.handled_ok.inc(),
            _ => self.handled.get_or_create(&with_code(&self.labels, code)).inc(),
        };
        self.handling_seconds.observe(took.as_secs_f64());
    }
}

impl CaseMetrics {
    #[inline]
    pub fn add(&self, solved: usize, unreachable: usize, bad: usize) {
        let counts = self.0.iter().zip([solved, unreachable, bad]);
        for (counter, cases) in counts.filter(|&(_, cases)| cases > 0) {
            counter.inc_by(cases as u64);
        }
    }
}

fn add<M: Metric + Clone + Default>(registry: &RwLock<Registry>, name: &str, help: &str) -> M {
    register(registry, name, help, M::default())
}

fn register<M: Metric + Clone>(
    registry: &RwLock<Registry>,
    name: &str,
    help: &str,
    metric: M,
) -> M {
    registry.write().register(name, help, metric.clone());
    metric
}

fn with_code(method: &MethodLabels, code: Code) -> CodeLabels {
    let [kind, service, name] = method.clone();
    [kind, service, name, ("grpc_code", code_name(code).into())]
}

/// Spelled as by go-grpc-prometheus, which existing dashboards expect.
fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "Canceled",
        Code::Unknown => "Unknown",
        Code::InvalidArgument => "InvalidArgument",
        Code::DeadlineExceeded => "DeadlineExceeded",
        Code::NotFound => "NotFound",
        Code::AlreadyExists => "AlreadyExists",
        Code::PermissionDenied => "PermissionDenied",
        Code::ResourceExhausted => "ResourceExhausted",
        Code::FailedPrecondition => "FailedPrecondition",
        Code::Aborted => "Aborted",
        Code::OutOfRange => "OutOfRange",
        Code::Unimplemented => "Unimplemented",
        Code::Internal => "Internal",
        Code::Unavailable => "Unavailable",
        Code::DataLoss => "DataLoss",
        Code::Unauthenticated => "Unauthenticated",
    }
}
