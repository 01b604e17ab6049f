//! A program written against what release 4cf96ee added: `SolveBatch`, batches of the caller's own
//! type, lazy connections, health checks, and clones of a server. It must keep compiling and running
//! unchanged; `.ci/build-releases` shows that it also does against that release.

use std::{future, time::Duration};

use futures_util::{TryStreamExt, stream};
use knight_client::{
    Address, Answer, Board, Case, Client, Error, HandshakeError, HeaderName, HeaderValue, Leaper,
    ServingStatus, Square,
    batch::{Answered, BareCase, Batch, Outcomes, Rules},
};
use knight_proto::v1::{self, knight_service_client::KnightServiceClient};
use knight_server::{ByteSize, Server, Settings, TcpListener};

/// A case of the caller's own type.
#[derive(Clone, Copy)]
struct Delivery {
    column: i32,
}

impl From<Delivery> for BareCase {
    fn from(Delivery { column }: Delivery) -> Self {
        Self { side: 8, start: Square::default(), target: Square { x: column, y: 0 } }
    }
}

async fn solve_in_bulk(client: &Client) -> Vec<Answer> {
    let rules = Rules { board: None, leaper: Leaper::default(), with_route: false };
    let batch = Batch { rules, cases: vec![Delivery { column: 7 }, Delivery { column: 8 }] };
    let parts = client.solve_batches(stream::iter([batch])).try_collect();
    let mut parts: Vec<Answered<Delivery>> = parts.await.unwrap();
    let Answered { batch, outcomes: Outcomes { moves, bad_cases, routes } } = &parts[0];
    assert_eq!((batch.cases[1].column, moves[1], bad_cases[0].0, routes.len()), (8, -2, 1, 0));
    parts.remove(0).into_answers().collect()
}

async fn solve_by_plain_call(server: &Server) -> Vec<i32> {
    let mut batch = v1::Batch::default();
    (batch.size, batch.start_x, batch.start_y) = (vec![8], vec![0], vec![0]);
    (batch.target_x, batch.target_y) = (vec![7], vec![0]);
    let request = v1::SolveBatchRequest { batch: Some(batch), ..Default::default() };
    let response = KnightServiceClient::new(server.service()).solve_batch(request).await;
    response.unwrap().into_inner().batch.unwrap().moves
}

fn read_a_case_back() {
    let board = Board::with_bitmap(8, 1, vec![0b100]);
    let case = Case::on(&board, (0, 0), (7, 0)).with_route();
    assert_eq!((case.start().x, case.target().x, case.side()), (0, 7, None));
    assert!(case.wants_route() && case.board().unwrap().is_blocked(Square { x: 2, y: 0 }));
    assert_eq!(case.leaper().legs(), Leaper::default().legs());
}

#[tokio::main]
async fn main() {
    let mut settings = Settings::default();
    settings.work_budget = ByteSize::mib(64);
    let server = Server::new(&settings).await.unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address: Address = listener.local_addr().unwrap().to_string().parse().unwrap();
    let serving = tokio::spawn(server.clone().serve(listener, future::pending()));

    let client = Client::builder()
        .resolve_interval(Duration::from_secs(30))
        .max_pending_bytes(1 << 20)
        .header_with(HeaderName::from_static("x-token"), || HeaderValue::from_static("new"))
        .connect_lazy(&address)
        .unwrap();
    assert_eq!(client.health().await.unwrap(), ServingStatus::Serving);
    let error: Error = Client::connect_lazy("no port").unwrap_err();
    let handshake: Option<HandshakeError> = error.handshake();
    assert!(handshake.is_none() && !error.is_transient());

    read_a_case_back();
    assert_eq!(solve_by_plain_call(&server).await, [5]);
    println!("{}", solve_in_bulk(&client).await[0].moves().unwrap());

    drop(client);
    server.drain().await;
    serving.await.unwrap();
}
