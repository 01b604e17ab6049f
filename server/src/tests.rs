//! What cannot be tested from outside: a fault that no request can cause, and an hour of waiting.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use knight_proto::v1::{self, knight_service_client::KnightServiceClient, solve_request::Form};
use tokio::{net::TcpListener, time};
use tonic::{Code, transport::Endpoint};

use crate::{Server, Settings, SolverMode};

/// In this crate's own tests, a search on a board this wide panics.
pub const PANICKING_WIDTH: usize = 13;

fn request(id: u64, size: usize) -> v1::SolveRequest {
    let case = v1::Case {
        size: size.try_into().unwrap(),
        start: Some(v1::Square::default()),
        target: Some(v1::Square { x: 7, y: 0 }),
        with_route: false,
    };
    v1::SolveRequest { id, form: Some(Form::Single(case)), ..Default::default() }
}

#[tokio::test]
async fn a_panic_in_a_search_ends_its_stream_and_leaves_the_pool_whole() {
    let settings =
        Settings { workers: 1.try_into().ok(), solver: SolverMode::Search, ..Settings::default() };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = Endpoint::new(format!("http://{}", listener.local_addr().unwrap())).unwrap();
    tokio::spawn(Server::new(&settings).await.unwrap().serve(listener, std::future::pending()));
    let mut client = KnightServiceClient::new(endpoint.connect().await.unwrap());

    for _ in 0..3 {
        let requests = stream::iter([request(1, 8), request(2, PANICKING_WIDTH), request(3, 8)]);
        let responses = client.solve(requests).await.unwrap().into_inner();
        let seen: Vec<_> = responses
            .map(|response| response.map(|it| it.id).map_err(|it| it.code()))
            .collect()
            .await;
        assert_eq!(seen, [Ok(1), Err(Code::Internal)]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_answers_no_ping_is_dropped_though_its_call_is_open() {
    let server = Server::new(&Settings::default()).await.unwrap();
    let (mut connection, mut driver) =
        h2::client::handshake(server.connect_in_memory()).await.unwrap();
    let watch = http::Request::post("http://test/grpc.health.v1.Health/Watch");
    let watch = watch.header("content-type", "application/grpc").body(()).unwrap();
    let (response, mut request) = connection.send_request(watch, false).unwrap();
    request.send_data(vec![0; 5].into(), true).unwrap();
    let is_open = || server.metrics().contains("\nknight_open_streams 1\n");

    // While the peer answers pings, a watch is never idle.
    let listening = time::timeout(Duration::from_hours(1), &mut driver).await;
    assert!(listening.is_err() && is_open());
    time::sleep(Duration::from_mins(8)).await;
    assert!(!is_open());
    drop(response);
}
