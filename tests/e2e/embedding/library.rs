//! The server as a library, in the test's own process.

use std::{future, num::NonZeroUsize};

use futures_util::stream;
use knight_proto::v1::{SolveOneRequest, knight_service_client::KnightServiceClient};
use knight_server::{ByteSize, Server, Settings, SolverMode, TcpListener, UnixListener};
use knight_tests::{api::*, patiently, wait_until};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, transport::Endpoint};

async fn one_searching_worker() -> Server {
    let mut settings = Settings::default();
    (settings.workers, settings.solver) = (NonZeroUsize::new(1), SolverMode::Search);
    settings.work_budget = ByteSize::mib(64);
    Server::new(&settings).await.unwrap()
}

fn metric(server: &Server, series: &str) -> u64 {
    let page = server.metrics();
    page.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).unwrap()
}

#[tokio::test]
async fn an_open_stream_keeps_the_workers_alive() {
    let mut stub = KnightServiceClient::new(one_searching_worker().await.service());
    let (requests, outgoing) = mpsc::unbounded_channel();
    let responses = stub.solve(UnboundedReceiverStream::new(outgoing)).await.unwrap().into_inner();
    drop(stub);
    let mut call = OpenCall { requests, responses };
    call.requests.send(single(EASY)).unwrap();
    assert_eq!(answer(call.next().await.unwrap()).moves, Some(5));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clone_reads_the_metrics_of_a_server_and_drains_it_while_it_serves() {
    let (server, listener) = (one_searching_worker().await, TcpListener::bind("127.0.0.1:0").await);
    let (address, listener) = listener.map(|it| (it.local_addr().unwrap(), it)).unwrap();
    let serving = tokio::spawn(server.clone().serve(listener, future::pending()));
    let mut stub = Stub::new(endpoint(&address.to_string()).connect().await.unwrap());
    let mut call = OpenCall::sending(&mut stub, single(EASY)).await;
    call.next().await.unwrap();
    assert_eq!(metric(&server, "knight_open_streams"), 1, "{server:?}");

    let ((), status) = tokio::join!(patiently(server.drain()), async move { call.next().await });
    assert_status(&status.unwrap_err(), Code::Unavailable, "shutting down");
    patiently(serving).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn connections_on_a_unix_socket_share_the_workers_when_mounted() {
    let (server, folder) = (one_searching_worker().await, tempfile::TempDir::new().unwrap());
    let path = folder.path().join("knight.sock");
    let incoming = stream::unfold(UnixListener::bind(&path).unwrap(), async |listener| {
        Some((listener.accept().await.map(|(socket, _)| socket), listener))
    });
    let mut host = tonic::transport::Server::builder();
    tokio::spawn(host.add_service(server.service()).serve_with_incoming(incoming));
    let endpoint = Endpoint::from_shared(format!("unix://{}", path.display())).unwrap();
    let [crowd, mut other] = [(); 2].map(|()| Stub::new(endpoint.connect_lazy()));

    let heavy =
        SolveOneRequest { leaper: Some(leaper((0, 1))), ..one((2000, (0, 0), (1999, 1999))) };
    for _ in 0..150 {
        let (mut stub, request) = (crowd.clone(), heavy.clone());
        tokio::spawn(async move { while stub.solve_one(request.clone()).await.is_ok() {} });
    }
    wait_until("the crowd waits", || metric(&server, "knight_pool_queue_depth") > 100);
    let before = metric(&server, "knight_pool_searches_total");
    patiently(other.solve_one(one(EASY))).await.unwrap();
    assert!(metric(&server, "knight_pool_searches_total") - before < 50);
}
