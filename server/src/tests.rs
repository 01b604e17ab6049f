//! What cannot be tested from outside: a fault that no request can cause.

use futures_util::{StreamExt, stream};
use knight_proto::v1::{self, knight_service_client::KnightServiceClient, solve_request::Form};
use tokio::net::TcpListener;
use tonic::{Code, transport::Endpoint};

use crate::{Server, Settings, SolverMode};

/// In this crate's own tests, a search on a board this wide panics.
pub const PANICKING_WIDTH: i32 = 13;

fn request(id: u64, size: i32) -> v1::SolveRequest {
    let case = v1::Case {
        size,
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
