//! A toy service, `toy.Echo`, that sends every request back, or panics if it is asked to.

use std::{
    convert::Infallible,
    future,
    sync::LazyLock,
    task::{Context, Poll},
};

use http::{HeaderMap, Request, Response};
use http_body_util::BodyExt;
use prost::Message;
use prost_types::{
    FileDescriptorProto, FileDescriptorSet, MethodDescriptorProto, ServiceDescriptorProto,
};
use tonic::{Status, body::Body, server::NamedService};
use tower::Service;

use crate::call::ResponseFuture;

#[derive(Clone)]
pub struct Echo;

/// The service has two methods, `Unary` and `Stream`.
pub fn descriptors() -> &'static [u8] {
    static ENCODED: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let method = |name: &str, streams: bool| MethodDescriptorProto {
            name: Some(name.into()),
            client_streaming: Some(streams),
            server_streaming: Some(streams),
            ..Default::default()
        };
        let method = vec![method("Unary", false), method("Stream", true)];
        let file = FileDescriptorProto {
            name: Some("toy.proto".into()),
            package: Some("toy".into()),
            service: vec![ServiceDescriptorProto {
                name: Some("Echo".into()),
                method,
                options: None,
            }],
            ..Default::default()
        };
        FileDescriptorSet { file: vec![file] }.encode_to_vec()
    });
    &ENCODED
}

impl NamedService for Echo {
    const NAME: &'static str = "toy.Echo";
}

impl Service<Request<Body>> for Echo {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> ResponseFuture {
        assert!(!request.headers().contains_key("please-panic"));
        let mut trailers = HeaderMap::new();
        Status::ok("").add_header(&mut trailers).unwrap();
        let body = request.into_body().with_trailers(future::ready(Some(Ok(trailers))));
        Box::pin(future::ready(Ok(Response::new(Body::new(body)))))
    }
}
