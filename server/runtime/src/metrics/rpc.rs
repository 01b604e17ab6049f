//! The `grpc_server_*` series, named as by go-grpc-prometheus so that existing dashboards work.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tonic::Code;

use super::LATENCY_BUCKETS;

/// These codes have their series from the start. An alert on a rate would otherwise miss the first
/// failure of each kind.
const ALERTING_CODES: [Code; 4] =
    [Code::DeadlineExceeded, Code::ResourceExhausted, Code::Internal, Code::Unavailable];

/// A method's `grpc_type`, `grpc_service` and `grpc_method`.
type MethodLabels = [(&'static str, String); 3];

/// A method's labels, and a `grpc_code`.
type CodeLabels = [(&'static str, String); 4];

/// The series of all methods.
pub struct RpcMetrics {
    started: Family<MethodLabels, Counter>,
    received: Family<MethodLabels, Counter>,
    sent: Family<MethodLabels, Counter>,
    handled: Family<CodeLabels, Counter>,
    handling_seconds: Family<MethodLabels, Histogram>,
}

/// The series of one method, looked up once so that a successful call hashes no labels.
pub struct MethodMetrics {
    pub started: Counter,
    pub received: Counter,
    pub sent: Counter,
    handling_seconds: Histogram,
    handled_ok: Counter,
    handled: Family<CodeLabels, Counter>,
    labels: MethodLabels,
}

impl RpcMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let this = Self {
            started: Family::default(),
            received: Family::default(),
            sent: Family::default(),
            handled: Family::default(),
            handling_seconds: Family::new_with_constructor(call_duration_histogram),
        };
        let registry = registry.sub_registry_with_prefix("grpc_server");
        registry.register("started", "Calls started", this.started.clone());
        registry.register("msg_received", "Requests received", this.received.clone());
        registry.register("msg_sent", "Responses sent", this.sent.clone());
        registry.register("handled", "Calls ended", this.handled.clone());
        registry.register("handling_seconds", "Length of calls", this.handling_seconds.clone());
        this
    }

    pub fn for_method(&self, kind: &str, service: &str, method: &str) -> MethodMetrics {
        let labels = [("grpc_type", kind), ("grpc_service", service), ("grpc_method", method)];
        let labels = labels.map(|(label, value)| (label, value.to_owned()));
        for code in ALERTING_CODES {
            self.handled.get_or_create_owned(&with_code(&labels, code));
        }
        MethodMetrics {
            started: self.started.get_or_create_owned(&labels),
            received: self.received.get_or_create_owned(&labels),
            sent: self.sent.get_or_create_owned(&labels),
            handling_seconds: self.handling_seconds.get_or_create_owned(&labels),
            handled_ok: self.handled.get_or_create_owned(&with_code(&labels, Code::Ok)),
            handled: self.handled.clone(),
            labels,
        }
    }
}

impl MethodMetrics {
    pub fn record_end(&self, code: Code, duration: Duration) {
        match code {
            Code::Ok => self.handled_ok.inc(),
            _ => self.handled.get_or_create(&with_code(&self.labels, code)).inc(),
        };
        self.handling_seconds.observe(duration.as_secs_f64());
    }
}

/// A call may last from microseconds to minutes, so powers of four are added to the usual buckets.
fn call_duration_histogram() -> Histogram {
    let mut buckets: Vec<f64> =
        exponential_buckets(25e-6, 4.0, 12).chain(LATENCY_BUCKETS).collect();
    buckets.sort_by(f64::total_cmp);
    Histogram::new(buckets)
}

fn with_code(method: &MethodLabels, code: Code) -> CodeLabels {
    let [kind, service, name] = method.clone();
    [kind, service, name, ("grpc_code", code_name(code).into())]
}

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
