//! The methods that are served. Logs and metrics use these names, never a caller's own text.

use crate::metrics::MethodLabels;

pub struct Method {
    pub labels: MethodLabels,
    /// A health check.
    pub is_probe: bool,
    /// How a call that could go on for ever is ended at shutdown.
    pub endless: Option<Endless>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Endless {
    /// By taking no more requests.
    Requests,
    /// By sending no more responses.
    Responses,
}

const KNIGHT: &str = "knight.v1.KnightService";
const HEALTH: &str = "grpc.health.v1.Health";
const REFLECTION: &str = "grpc.reflection.v1.ServerReflection";
const OLD_REFLECTION: &str = "grpc.reflection.v1alpha.ServerReflection";

static KNOWN: [Method; 7] = [
    Method::new("unary", KNIGHT, "SolveOne", None),
    Method::new("bidi_stream", KNIGHT, "Solve", Some(Endless::Requests)),
    Method::new("server_stream", KNIGHT, "MapDistances", None),
    Method { is_probe: true, ..Method::new("unary", HEALTH, "Check", None) },
    Method::new("server_stream", HEALTH, "Watch", Some(Endless::Responses)),
    Method::new("bidi_stream", REFLECTION, "ServerReflectionInfo", Some(Endless::Requests)),
    Method::new("bidi_stream", OLD_REFLECTION, "ServerReflectionInfo", Some(Endless::Requests)),
];

static UNKNOWN: Method = Method::new("unknown", "unknown", "unknown", None);

impl Method {
    const fn new(
        kind: &'static str,
        service: &'static str,
        name: &'static str,
        endless: Option<Endless>,
    ) -> Self {
        Self {
            labels: [("grpc_type", kind), ("grpc_service", service), ("grpc_method", name)],
            is_probe: false,
            endless,
        }
    }

    pub fn at(path: &str) -> &'static Self {
        let named = path.strip_prefix('/').and_then(|path| path.split_once('/'));
        let is_named = |method: &&Self| named == Some((method.labels[1].1, method.name()));
        KNOWN.iter().find(is_named).unwrap_or(&UNKNOWN)
    }

    pub fn name(&self) -> &'static str {
        self.labels[2].1
    }
}
