//! The methods that are served, from their descriptors. Logs and metrics use these names, never a
//! caller's own text.

use std::sync::Arc;

use prost::{DecodeError, Message};
use prost_types::{FileDescriptorSet, MethodDescriptorProto};

use crate::metrics::{MethodSeries, Metrics};

pub struct Method {
    path: String,
    pub name: String,
    pub streams_requests: bool,
    /// A health check.
    pub is_probe: bool,
    pub series: MethodSeries,
}

pub struct Methods {
    known: Vec<Arc<Method>>,
    unknown: Arc<Method>,
}

impl Methods {
    /// Takes encoded `FileDescriptorSet`s.
    pub fn from_descriptors(sets: &[&[u8]], metrics: &Metrics) -> Result<Self, DecodeError> {
        let mut known = Vec::new();
        for &set in sets {
            for file in FileDescriptorSet::decode(set)?.file {
                for service in &file.service {
                    let name = format!("{}.{}", file.package(), service.name());
                    let described = |method| Arc::new(Method::described(&name, method, metrics));
                    known.extend(service.method.iter().map(described));
                }
            }
        }
        let unknown = Arc::new(Method::named("unknown", "unknown", "unknown", metrics));
        Ok(Self { known, unknown })
    }

    pub fn at(&self, path: &str) -> &Arc<Method> {
        self.known.iter().find(|method| method.path == path).unwrap_or(&self.unknown)
    }
}

impl Method {
    fn described(service: &str, method: &MethodDescriptorProto, metrics: &Metrics) -> Self {
        let kind = match (method.client_streaming(), method.server_streaming()) {
            (false, false) => "unary",
            (false, true) => "server_stream",
            (true, false) => "client_stream",
            (true, true) => "bidi_stream",
        };
        Self {
            streams_requests: method.client_streaming(),
            is_probe: service == tonic_health::pb::health_server::SERVICE_NAME && kind == "unary",
            ..Self::named(kind, service, method.name(), metrics)
        }
    }

    fn named(kind: &str, service: &str, name: &str, metrics: &Metrics) -> Self {
        Self {
            path: format!("/{service}/{name}"),
            name: name.into(),
            streams_requests: false,
            is_probe: false,
            series: metrics.series_of(kind, service, name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_kinds_come_from_the_descriptors() {
        let sets = [knight_proto::FILE_DESCRIPTOR_SET, tonic_health::pb::FILE_DESCRIPTOR_SET];
        let methods = Methods::from_descriptors(&sets, &Metrics::new()).unwrap();
        for (path, expected) in [
            ("/knight.v1.KnightService/Solve", ("Solve", true, false)),
            ("/knight.v1.KnightService/SolveOne", ("SolveOne", false, false)),
            ("/grpc.health.v1.Health/Check", ("Check", false, true)),
            ("/grpc.health.v1.Health/Watch", ("Watch", false, false)),
            ("/knight.v1.KnightService/Anything", ("unknown", false, false)),
        ] {
            let method = methods.at(path);
            assert_eq!((&*method.name, method.streams_requests, method.is_probe), expected);
        }
    }
}
