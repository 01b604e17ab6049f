//! What the server counts, under the names that Prometheus users know.

pub mod endpoint;

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tonic::Code;

/// A method's `grpc_type`, `grpc_service` and `grpc_method`.
pub type MethodLabels = [(&'static str, &'static str); 3];

type CodeLabels = [(&'static str, &'static str); 4];

pub struct Metrics {
    pub started: Family<MethodLabels, Counter>,
    pub received: Family<MethodLabels, Counter>,
    pub sent: Family<MethodLabels, Counter>,
    handled: Family<CodeLabels, Counter>,
    handling_seconds: Family<MethodLabels, Histogram>,
    pub cases: CaseMetrics,
    pub pool: PoolMetrics,
    pub open_streams: Gauge,
    pub open_connections: Gauge,
    pub reserved_bytes: Gauge,
    pub accept_errors: Counter,
}

#[derive(Clone, Default)]
pub struct CaseMetrics {
    pub solved: Counter,
    pub unreachable: Counter,
    pub bad: Counter,
}

#[derive(Clone, Default)]
pub struct PoolMetrics {
    pub queue_depth: Gauge,
    pub busy_workers: Gauge,
    pub searches: Counter,
}

impl Metrics {
    pub fn new(registry: &mut Registry) -> Self {
        let by_outcome: Family<[(&str, &str); 1], Counter> =
            add(registry, "knight_cases", "Cases answered");
        let cases = |outcome: &'static str| by_outcome.get_or_create_owned(&[("outcome", outcome)]);
        let handling_seconds: Family<MethodLabels, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(25e-6, 4.0, 12)));
        registry.register(
            "grpc_server_handling_seconds",
            "Length of calls",
            handling_seconds.clone(),
        );
        Self {
            started: add(registry, "grpc_server_started", "Calls started"),
            received: add(registry, "grpc_server_msg_received", "Requests received"),
            sent: add(registry, "grpc_server_msg_sent", "Responses sent"),
            handled: add(registry, "grpc_server_handled", "Calls ended"),
            handling_seconds,
            cases: CaseMetrics {
                solved: cases("solved"),
                unreachable: cases("unreachable"),
                bad: cases("bad"),
            },
            pool: PoolMetrics {
                queue_depth: add(
                    registry,
                    "knight_pool_queue_depth",
                    "Searches waiting for a worker",
                ),
                busy_workers: add(
                    registry,
                    "knight_pool_busy_workers",
                    "Workers that are searching",
                ),
                searches: add(registry, "knight_pool_searches", "Searches finished"),
            },
            open_streams: add(registry, "knight_open_streams", "Open calls"),
            open_connections: add(registry, "knight_open_connections", "Open connections"),
            reserved_bytes: add(registry, "knight_work_reserved_bytes", "Work budget in use"),
            accept_errors: add(registry, "knight_accept_errors", "Failures to accept a connection"),
        }
    }

    pub fn call_ended(&self, method: &MethodLabels, code: Code, took: Duration) {
        let [kind, service, name] = *method;
        self.handled.get_or_create(&[kind, service, name, ("grpc_code", code_name(code))]).inc();
        self.handling_seconds.get_or_create(method).observe(took.as_secs_f64());
    }
}

fn add<M>(registry: &mut Registry, name: &str, help: &str) -> M
where
    M: prometheus_client::registry::Metric + Clone + Default,
{
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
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
