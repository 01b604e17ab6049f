//! A server of the toy service, and a caller that speaks bare HTTP/2 to it.

use std::time::Duration;

use bytes::Bytes;
use h2::{
    SendStream,
    client::{Connection, ResponseFuture, SendRequest},
};
use tokio::{io::DuplexStream, time};
use tonic::Status;

use super::echo::{self, Echo};
use crate::{Budget, Config, Metrics, Server, ServiceSpec};

pub const UNARY: &str = "toy.Echo/Unary";
pub const STREAM: &str = "toy.Echo/Stream";

pub fn config() -> Config {
    Config {
        max_connections: 8,
        max_streams: 8,
        max_message_bytes: 1 << 20,
        budget: Budget::new(16 << 20),
        stream_window_bytes: 256 << 10,
        handshake_timeout: Duration::from_secs(10),
        idle_timeout: Duration::from_mins(5),
        max_connection_age: None,
        drain_delay: Duration::ZERO,
        grace_period: Duration::from_secs(10),
        tls: None,
        reflection: true,
    }
}

pub fn server(config: &Config) -> Server {
    let spec = ServiceSpec {
        service: Echo,
        descriptors: echo::descriptors(),
        rejection_reasons: &["own_limit"],
    };
    Server::new(config, Metrics::new("toy", "0"), spec).unwrap()
}

#[track_caller]
pub fn metric(server: &Server, series: &str) -> u64 {
    let page = server.metrics().to_text();
    page.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).unwrap()
}

/// An uncompressed message with its prefix.
pub fn message(payload: &[u8]) -> Bytes {
    [&[0][..], &u32::try_from(payload.len()).unwrap().to_be_bytes(), payload].concat().into()
}

pub struct Caller(SendRequest<Bytes>);

pub struct OpenCall {
    response: ResponseFuture,
    requests: SendStream<Bytes>,
}

impl Caller {
    pub async fn connect(server: &Server) -> Self {
        let (caller, driver) = Self::connect_undriven(server).await;
        tokio::spawn(driver);
        caller
    }

    /// The connection makes progress only while the second value is polled.
    pub async fn connect_undriven(server: &Server) -> (Self, Connection<DuplexStream>) {
        let mut builder = h2::client::Builder::new();
        // With this, a stream that is not being read holds up no other.
        builder.initial_connection_window_size(1 << 30);
        let (requests, driver) = builder.handshake(server.connect_in_memory()).await.unwrap();
        (Self(requests), driver)
    }

    pub fn start(&mut self, method: &str, headers: &[(&str, &str)]) -> OpenCall {
        let mut request = http::Request::post(format!("http://test/{method}"));
        for &(name, value) in [("content-type", "application/grpc")].iter().chain(headers) {
            request = request.header(name, value);
        }
        let (response, requests) = self.0.send_request(request.body(()).unwrap(), false).unwrap();
        OpenCall { response, requests }
    }
}

impl OpenCall {
    pub fn send_last(mut self, data: Bytes) -> Self {
        self.requests.send_data(data, true).unwrap();
        self
    }

    /// Reads the response's body and its status.
    pub async fn finish(self) -> (Bytes, Status) {
        let read = async {
            let (head, mut body) = self.response.await.unwrap().into_parts();
            let mut all = Vec::new();
            while let Some(data) = body.data().await {
                let data = data.unwrap();
                body.flow_control().release_capacity(data.len()).unwrap();
                all.extend_from_slice(&data);
            }
            let trailers = body.trailers().await.unwrap().unwrap_or(head.headers);
            (all.into(), Status::from_header_map(&trailers).unwrap())
        };
        time::timeout(Duration::from_mins(1), read).await.expect("the call never ended")
    }
}
