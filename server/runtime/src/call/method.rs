//! The methods that are served, from their descriptors. Logs and metrics use these names and never
//! the path that a caller sent, which could have any number of values.

use std::{iter, sync::Arc};

use prost::{DecodeError, Message};
use prost_types::{FileDescriptorSet, MethodDescriptorProto};

use crate::metrics::{MethodMetrics, Metrics};

pub struct Method {
    path: String,
    pub name: String,
    pub streams_requests: bool,
    pub is_health_check: bool,
    /// Whether it belongs to health checking or reflection, and not to the service.
    pub is_built_in: bool,
    pub metrics: MethodMetrics,
}

pub struct Methods {
    known: Vec<Arc<Method>>,
    unknown: Arc<Method>,
}

impl Methods {
    /// Takes encoded `FileDescriptorSet`s.
    pub fn from_descriptors(
        service: &[u8],
        built_in: &[&[u8]],
        metrics: &Metrics,
    ) -> Result<Self, DecodeError> {
        let mut known = Vec::new();
        let built_in = built_in.iter().map(|&set| (set, true));
        for (set, is_built_in) in iter::once((service, false)).chain(built_in) {
            for file in FileDescriptorSet::decode(set)?.file {
                for service in &file.service {
                    let name = format!("{}.{}", file.package(), service.name());
                    let describe = |method| {
                        Arc::new(Method {
                            is_built_in,
                            ..Method::from_descriptor(&name, method, metrics)
                        })
                    };
                    known.extend(service.method.iter().map(describe));
                }
            }
        }
        let unknown = Arc::new(Method::new("unknown", "unknown", "unknown", metrics));
        Ok(Self { known, unknown })
    }

    pub fn find(&self, path: &str) -> &Arc<Method> {
        self.known.iter().find(|method| method.path == path).unwrap_or(&self.unknown)
    }
}

impl Method {
    fn from_descriptor(service: &str, method: &MethodDescriptorProto, metrics: &Metrics) -> Self {
        let kind = match (method.client_streaming(), method.server_streaming()) {
            (false, false) => "unary",
            (false, true) => "server_stream",
            (true, false) => "client_stream",
            (true, true) => "bidi_stream",
        };
        Self {
            streams_requests: method.client_streaming(),
            is_health_check: service == tonic_health::pb::health_server::SERVICE_NAME
                && kind == "unary",
            ..Self::new(kind, service, method.name(), metrics)
        }
    }

    fn new(kind: &str, service: &str, name: &str, metrics: &Metrics) -> Self {
        Self {
            path: format!("/{service}/{name}"),
            name: name.into(),
            streams_requests: false,
            is_health_check: false,
            is_built_in: false,
            metrics: metrics.rpc.for_method(kind, service, name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::echo;

    #[test]
    fn names_and_kinds_come_from_the_descriptors() {
        let built_in = [tonic_health::pb::FILE_DESCRIPTOR_SET];
        let methods =
            Methods::from_descriptors(echo::descriptors(), &built_in, &Metrics::new("test", "0"))
                .unwrap();
        for (path, expected) in [
            ("/toy.Echo/Stream", ("Stream", true, false)),
            ("/toy.Echo/Unary", ("Unary", false, false)),
            ("/grpc.health.v1.Health/Check", ("Check", false, true)),
            ("/grpc.health.v1.Health/Watch", ("Watch", false, false)),
            ("/toy.Echo/Anything", ("unknown", false, false)),
        ] {
            let method = methods.find(path);
            assert_eq!((&*method.name, method.streams_requests, method.is_health_check), expected);
        }
    }
}
