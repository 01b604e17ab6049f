//! The client as a Rust program uses it.

use std::{
    collections::HashSet,
    fs,
    pin::pin,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use knight_client::{
    Answer, BadCase, Board, Case, Client, Code, Error, ErrorCode, HeaderName, Leaper,
    ServingStatus, Square,
    batch::{BareCase, Batch, Rules},
};
use knight_server::Settings;
use knight_tests::{ClosedPort, Relay, Server, api, api::ALWAYS_SEARCH, patiently, repository};
use nix::sys::signal::Signal;
use tempfile::TempDir;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

fn easy() -> Case {
    Case::new(8, (0, 0), (7, 0))
}

async fn embedded() -> Client {
    Client::with_channel(knight_server::Server::new(&Settings::default()).await.unwrap().service())
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_a_channel_and_the_service_itself_give_the_same_answers() {
    let server = Server::start(&[]);
    let walled = Board::from_fn(8, 3, |square| square == Square { x: 1, y: 2 });
    let cases = [
        Case::new(100, (0, 0), (30, 50)),
        Case::new(3, (0, 0), (1, 1)),
        Case::new(8, (0, 0), (8, 0)),
        Case::on(&walled, (0, 0), (2, 1)).with_route(),
        Case::on(&walled, (0, 0), (1, 2)),
        Case::on(&walled, (0, 0), (7, 0)).with_leaper(Leaper::new(0, 1).unwrap()),
    ];
    let by_address = Client::connect(&server.address).await.unwrap();
    for client in [by_address, Client::with_channel(server.channel().await), embedded().await] {
        let answers: Vec<Answer> =
            client.solve(stream::iter(cases.clone())).try_collect().await.unwrap();
        let moves: Vec<_> = answers.iter().map(Answer::moves).collect();
        assert_eq!(moves, [Some(28), None, None, Some(1), None, Some(7)]);
        let [
            _,
            Answer::Unreachable,
            Answer::Bad(off),
            Answer::Solved { route, .. },
            Answer::Bad(blocked),
            _,
        ] = &answers[..]
        else {
            panic!("{answers:?}")
        };
        assert_eq!(
            (off.code(), blocked.code()),
            (ErrorCode::TargetOffBoard, ErrorCode::TargetBlocked)
        );
        assert_eq!(route, &[(0, 0).into(), (2, 1).into()]);

        let in_a_task =
            tokio::spawn(async move { client.solve_one(Case::new(8, (0, 0), (7, 0))).await });
        assert_eq!(in_a_task.await.unwrap().unwrap().moves(), Some(5));
    }
}

#[tokio::test]
async fn a_map_comes_in_rows_or_is_bad() {
    let (client, board) = (embedded().await, Board::open(3, 3));
    let rows = client.map(&board, Square::default(), Leaper::KNIGHT);
    let rows: Vec<Vec<_>> = rows.map_ok(|row| row.moves().collect()).try_collect().await.unwrap();
    assert_eq!((rows.len(), &rows[1][..]), (3, &[Some(3), None, Some(1)][..]));

    let first = pin!(client.map(&board, (3, 0).into(), Leaper::KNIGHT)).next().await;
    assert!(
        matches!(first, Some(Err(Error::BadMap(bad))) if bad.code() == ErrorCode::StartOffBoard)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_case_waits_for_no_other_and_the_stream_outlives_its_server() {
    let mut server = Server::start(&[]);
    let client = Client::connect(&server.address).await.unwrap();
    let (cases, incoming) = mpsc::unbounded_channel();
    let mut answers = pin!(client.solve(UnboundedReceiverStream::new(incoming)));
    for (target, moves) in [((7, 0), 5), ((1, 2), 1)] {
        cases.send(Case::new(8, (0, 0), target)).unwrap();
        assert_eq!(answers.next().await.unwrap().unwrap().moves(), Some(moves));
        server.kill();
        server = Server::start(&["--listen", &server.address]);
    }
    drop(cases);
    assert!(answers.next().await.is_none());
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_the_answers_cancels_the_work() {
    let server = Server::start(ALWAYS_SEARCH);
    let client = Client::connect(&server.address).await.unwrap();
    let heavy = Case::new(2000, (0, 0), (1999, 1999)).with_leaper(Leaper::new(0, 1).unwrap());
    let asking = tokio::spawn(client.solve(stream::repeat(heavy)).count());
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting > 4000);
    asking.abort();
    server.wait_for_metric("knight_open_streams", |open| open == 0);
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting == 0);
    assert!(server.metric("knight_pool_searches_total") < 4000);
}

#[tokio::test(flavor = "multi_thread")]
async fn failures_are_told_apart_by_type() {
    let (closed, mut server) =
        (ClosedPort::default(), Server::start(&["--max-message-size", "4KiB"]));
    let impatient = || Client::builder().reconnect_timeout(Duration::from_millis(50));
    let error = Client::connect("no port").await.unwrap_err();
    assert!(matches!(error, Error::Options(_)) && !error.is_transient());
    let error = impatient().connect(&closed.address).await.unwrap_err();
    assert!(matches!(error, Error::Connect { .. }) && error.is_transient());

    let client = impatient().connect(&server.address).await.unwrap();
    let too_large = Case::on(&Board::from_fn(500, 500, |_| false), (0, 0), (1, 2));
    let error =
        pin!(client.solve(stream::repeat(too_large).take(9))).next().await.unwrap().unwrap_err();
    assert!(
        matches!(&error, Error::Status { status, .. } if status.code() == Code::ResourceExhausted)
    );
    assert!(!error.is_transient());
    server.kill();
    let error = client.solve_one(easy()).await.unwrap_err();
    assert!(matches!(error, Error::GaveUp { .. }) && error.is_transient());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_certificate_on_either_side_is_not_transient() {
    let self_signed = || {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        (made.cert.pem(), made.signing_key.serialize_pem())
    };
    let ((cert, key), (other_cert, other_key)) = (self_signed(), self_signed());
    let folder = TempDir::new().unwrap();
    let [cert_file, key_file] = [("cert", &cert), ("key", &key)].map(|(name, pem)| {
        fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name).display().to_string()
    });
    let server = Server::start(&["--cert", &cert_file, "--key", &key_file, "--cacert", &cert_file]);

    let trusting = |pem: &str| Client::builder().tls_authorities(pem);
    for builder in [
        trusting(&other_cert),
        trusting(&cert).tls_name("another.test"),
        trusting(&cert),
        trusting(&cert).tls_identity(&*other_cert, other_key),
    ] {
        let error = builder.connect(&server.address).await.unwrap_err();
        assert!(matches!(error, Error::Connect { .. }) && !error.is_transient(), "{error:?}");
    }
    trusting(&cert).tls_identity(&*cert, key).connect(&server.address).await.unwrap();

    let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(other_cert));
    let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap();
    let channel = endpoint.tls_config(tls).unwrap().connect_lazy();
    let client = Client::builder().reconnect_timeout(Duration::ZERO).with_channel(channel);
    let error = patiently(client.solve_one(easy())).await.unwrap_err();
    assert!(!error.is_transient(), "{error:?}");
}

#[tokio::test]
async fn an_answer_that_a_test_makes_equals_the_real_one() {
    let client = embedded().await;
    let route = vec![(0, 0).into(), (1, 2).into()];
    let off_board = "the start is off the board; squares count from 0";
    for (case, answer) in [
        (easy(), Answer::solved(5, Vec::new())),
        (Case::new(8, (0, 0), (1, 2)).with_route(), Answer::solved(1, route)),
        (
            Case::new(8, (8, 0), (0, 0)),
            Answer::Bad(BadCase::new(ErrorCode::StartOffBoard, off_board)),
        ),
    ] {
        assert_eq!(client.solve_one(case).await.unwrap(), answer);
    }
}

#[tokio::test]
async fn a_panic_in_a_call_is_an_error() {
    let server = knight_server::Server::new(&Settings::default()).await.unwrap();
    let broken =
        Client::builder().header_with(HeaderName::from_static("x-key"), || panic!("no key"));
    let client = broken.with_channel(server.service());
    let mut rows = pin!(client.map(&Board::open(1, 1), Square::default(), Leaper::KNIGHT));
    for error in [
        patiently(client.solve_one(easy())).await.unwrap_err(),
        patiently(rows.next()).await.unwrap().unwrap_err(),
        patiently(client.health()).await.unwrap_err(),
    ] {
        assert!(matches!(&error, Error::Internal(cause) if cause.contains("no key")), "{error}");
    }
    assert!(rows.next().await.is_none());
}

#[test]
fn a_lazy_client_needs_no_server_or_runtime_until_it_is_used() {
    let port = ClosedPort::default();
    let client = Client::connect_lazy(&port.address).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(patiently(async {
        assert!(matches!(client.health().await, Err(Error::Connect { .. })));
        let server = Server::start(&["--listen", &port.address, "--drain-delay", "1h"]);
        assert_eq!(client.health().await.unwrap(), ServingStatus::Serving);
        assert_eq!(client.solve_one(easy()).await.unwrap().moves(), Some(5));
        server.signal(Signal::SIGTERM);
        while client.health().await.unwrap() != ServingStatus::NotServing {}
    }));
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_share_what_is_known_of_a_dead_replica_and_take_turns_at_the_others() {
    const CALLS: u64 = 300;
    let servers = [(); 2].map(|()| Server::start(&[]));
    let dead = Relay::breaking(&servers[0].address, 0);
    let list = format!("{},{},{}", dead.address, servers[0].address, servers[1].address);
    let client = Client::connect(list).await.unwrap();
    for _ in 0..CALLS {
        assert_eq!(patiently(client.solve_one(easy())).await.unwrap().moves(), Some(5));
    }
    assert!((1..30).contains(&dead.upstream.connections()), "{}", dead.upstream.connections());
    assert!(servers.iter().all(|server| server.metric("knight_cases_total") > CALLS / 20));
}

#[tokio::test]
async fn boards_count_towards_what_may_wait() {
    let (port, taken) = (ClosedPort::default(), AtomicUsize::new(0));
    let client = Client::builder().max_pending_bytes(4 << 20).connect_lazy(&port.address).unwrap();
    let cases = stream::repeat_with(|| {
        taken.fetch_add(1, Relaxed);
        Case::on(&Board::with_bitmap(4096, 2048, vec![0; 1 << 20]), (0, 0), (1, 2))
    });
    assert!(pin!(client.solve(cases)).next().now_or_never().is_none());
    assert_eq!(taken.load(Relaxed), 5, "four, and one to see that its board is another");
}

#[tokio::test]
async fn a_bad_case_has_the_same_words_however_it_is_sent() {
    let server = Server::start(&["--max-search-area", "100"]);
    let (client, mut stub) =
        (Client::connect(&server.address).await.unwrap(), server.connect().await);
    let corner = |side| Board::from_fn(side, side, |square| square == Square::default());
    for case in [
        Case::new(0, (0, 0), (0, 0)),
        Case::new(8, (8, 0), (0, 0)),
        Case::new(8, (0, 0), (8, 0)),
        Case::on(&corner(8), (0, 0), (1, 1)),
        Case::on(&corner(8), (1, 1), (0, 0)),
        Case::on(&corner(11), (1, 1), (9, 9)),
    ] {
        let in_a_batch = client.solve_one(case.clone()).await.unwrap();
        assert_eq!(in_a_batch, client.solve_one(case.clone().with_route()).await.unwrap());
        let Answer::Bad(bad) = in_a_batch else { panic!("{case:?}") };
        if let Some(side) = case.side() {
            let [start, target] = [case.start(), case.target()].map(|it| (it.x, it.y));
            let status = stub.solve_one(api::one((side, start, target))).await.unwrap_err();
            assert_eq!(bad.to_string(), status.message());
        }
    }
}

#[test]
fn a_case_can_be_read_back_and_be_a_key() {
    let (board, camel) = (|| Board::from_fn(3, 2, |it| it.x == 0), Leaper::new(1, 3).unwrap());
    let case = Case::on(&board(), (1, 0), (2, 1)).with_leaper(camel).with_route();
    assert_eq!((case.board(), case.side(), easy().side()), (Some(&board()), None, Some(8)));
    assert_eq!((case.leaper().legs(), case.wants_route()), ((1, 3), true));
    assert_eq!(
        format!("{} to {} by {camel}", case.start(), case.target()),
        "(1, 0) to (2, 1) by (1, 3)"
    );
    assert!(board().is_blocked((0, 1).into()) && !board().is_blocked((3, 0).into()));
    assert_eq!(HashSet::from([case, easy(), easy()]).len(), 2);
}

#[tokio::test]
async fn cases_of_the_callers_own_type_come_back_beside_their_answers() {
    #[derive(Clone, Copy)]
    struct Column(i32);

    impl From<Column> for BareCase {
        fn from(Column(x): Column) -> Self {
            Self { side: 8, start: (0, 0).into(), target: (x, 0).into() }
        }
    }

    let batches = [vec![Column(7), Column(8)], Vec::new(), vec![Column(0)]];
    let batches = stream::iter(batches).map(|cases| Batch { rules: Rules::default(), cases });
    let pairs = embedded().await.solve_batches(batches).map_ok(|part| {
        part.batch.cases.iter().map(|case| case.0).zip(part.outcomes.moves).collect::<Vec<_>>()
    });
    assert_eq!(pairs.try_concat().await.unwrap(), [(7, 5), (8, -2), (0, 0)]);
}

#[test]
fn the_command_line_can_reach_only_what_other_programs_can() {
    // The compiler holds the command to the library's public items, and all of those are re-exported.
    let text = |path| fs::read_to_string(repository().join(path)).unwrap();
    assert!(text("client/src/lib.rs").contains("pub use knight_client_core::*;"));
    assert!(!text("client/core/src/lib.rs").contains("doc(hidden)"));
}
