//! What only our own host does.

use std::{io::Read, net::TcpStream, time::Duration};

use knight_proto::v1::SolveRequest;
use knight_server::Settings;
use knight_tests::{PATIENCE, Server, api::*, binary, client, command, frames};
use tokio::{net::TcpListener, sync::oneshot};
use tonic::Code;

#[tokio::test(flavor = "multi_thread")]
async fn connections_are_limited() {
    let server = Server::start(&["--max-connections", "1"]);
    let mut first = server.connect().await;
    first.solve_one(one(EASY)).await.unwrap();

    let status = server.connect().await.solve_one(one(EASY)).await.unwrap_err();
    assert_status(&status, Code::Unavailable, "1 connections (--max-connections)");

    drop(first);
    server.wait_for_metric("knight_open_connections", |open| open == 0);
    server.connect().await.solve_one(one(EASY)).await.unwrap();
}

#[test]
fn a_handshake_has_a_time_limit() {
    let server = Server::start(&["--handshake-timeout", "50ms"]);
    let mut silent = TcpStream::connect(&server.address).unwrap();
    silent.set_read_timeout(Some(PATIENCE)).unwrap();
    silent.read_to_end(&mut Vec::new()).expect("the server hangs up");
    server.logs_until("(--handshake-timeout)");
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_time_ends_a_stream_and_then_its_connection() {
    let server = Server::start(&["--idle-timeout", "500ms"]);
    let mut stub = server.connect().await;
    let mut call = OpenCall::start(&mut stub).await.unwrap();
    assert_status(&call.next().await.unwrap_err(), Code::Unavailable, "500ms (--idle-timeout)");
    server.wait_for_metric("knight_open_connections", |open| open == 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn health_checks_past_the_limit_on_streams_have_a_limit_too() {
    let server = Server::start(&["--max-streams", "1"]);
    let mut connection = frames::connect(&server.address).await;
    let _unsent =
        [(); 65].map(|()| frames::call(&mut connection, "grpc.health.v1.Health/Check", &[]));
    server.wait_for_metric("grpc_server_started_total", |calls| calls == 65);
    client(&["health", "--addr", &server.address], "").fails(3, "(--max-streams)");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_ends_a_call_whose_caller_does_not_read() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let (_unread, mut stream) = frames::call(
        &mut connection,
        "knight.v1.KnightService/MapDistances",
        &[("grpc-timeout", "500m")],
    );
    stream.send_data(frames::encode(&map(500)), true).unwrap();

    server.wait_for_metric("grpc_server_handled_total", |calls| calls == 1);
    server.wait_for_metric("knight_open_streams", |open| open == 0);
    assert!(server.get("/metrics").contains("grpc_code=\"DeadlineExceeded\""));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reflection_call_that_is_cut_off_releases_its_permit() {
    let server = Server::start(&[]);
    for disconnects in [false, true] {
        let socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
        let (mut connection, driver) = h2::client::handshake(socket).await.unwrap();
        let driver = tokio::spawn(driver);
        let method = "grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
        let (_response, mut stream) = frames::call(&mut connection, method, &[]);
        server.wait_for_metric("knight_open_streams", |open| open == 1);
        if disconnects {
            driver.abort();
        } else {
            stream.send_reset(h2::Reason::CANCEL);
        }
        server.wait_for_metric("knight_open_streams", |open| open == 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_is_counted_as_one_and_not_as_a_failure() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    for (calls, method) in (1..).zip(["Solve", "SolveOne"].repeat(10)) {
        let method = format!("knight.v1.KnightService/{method}");
        let (_response, mut stream) = frames::call(&mut connection, &method, &[]);
        server.wait_for_metric("grpc_server_started_total", |started| started == calls);
        stream.send_reset(h2::Reason::CANCEL);
        server.wait_for_metric("grpc_server_handled_total", |handled| handled == calls);
    }
    let page = server.get("/metrics");
    let counted = page.lines().filter(|line| !line.ends_with(" 0"));
    let mut handled = counted.filter(|line| line.starts_with("grpc_server_handled_total"));
    assert!(handled.all(|line| line.contains("grpc_code=\"Canceled\"")), "{page}");
}

#[tokio::test(flavor = "multi_thread")]
async fn running_out_of_descriptors_neither_spins_nor_kills_the_server() {
    let server = Server::spawn(
        command("sh").args(["-c", "ulimit -n 40 && exec \"$0\""]).arg(binary("knight-server")),
    );
    let mut early = server.connect().await;
    early.solve_one(one(EASY)).await.unwrap();

    let crowd: Vec<_> = (0..60).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    let pauses: Vec<_> = (0..4)
        .map(|_| server.logs_until("cannot accept").pop().unwrap()["pause"].clone())
        .collect();
    assert_eq!(pauses, [0.005, 0.01, 0.02, 0.04]);
    early.solve_one(one(EASY)).await.unwrap();

    drop(crowd);
    server.connect().await.solve_one(one(EASY)).await.unwrap();
    assert!(server.metric("knight_accept_errors_total") >= 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_server_is_still_healthy() {
    let server = Server::start(&["--max-streams", "1"]);
    let _occupant = OpenCall::start(&mut server.connect().await).await.unwrap();
    assert_eq!(client(&["health", "--addr", &server.address], "").ok(), "SERVING\n");
}

#[tokio::test]
async fn headers_over_the_limit_get_431() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let padding = [("x-padding", &*"x".repeat(17 << 10))];
    let (response, _stream) =
        frames::call(&mut connection, "knight.v1.KnightService/Solve", &padding);
    assert_eq!(response.await.unwrap().status(), 431);
}

#[tokio::test]
async fn frames_that_follow_the_end_of_their_calls_harm_no_other_call() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let (bystander, mut requests) = frames::start(&mut connection);
    for _ in 0..3 {
        let ended = [(); 10].map(|()| {
            let (response, mut stream) = frames::start(&mut connection);
            stream.send_data(frames::encode(&SolveRequest::default()), false).unwrap();
            for _ in 0..2000 {
                stream.send_data(frames::encode(&single(EASY)), false).unwrap();
            }
            (response, stream)
        });
        for (response, _stream) in ended {
            assert_eq!(frames::read_to_status(response).await.1.code(), Code::InvalidArgument);
        }
    }
    requests.send_data(frames::encode(&single(EASY)), true).unwrap();
    let (body, status) = frames::read_to_status(bystander).await;
    assert_eq!((frames::decode(&body).count(), status.code()), (1, Code::Ok));
}

#[tokio::test(flavor = "multi_thread")]
async fn connections_close_when_serve_returns_or_is_dropped() {
    for is_dropped in [false, true] {
        let mut settings = Settings::default();
        settings.grace_period = Duration::ZERO;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (stop, stopped)) = (listener.local_addr().unwrap(), oneshot::channel::<()>());
        let server = knight_server::Server::new(&settings).await.unwrap();
        let serving = tokio::spawn(server.serve(listener, async { _ = stopped.await }));

        // A map that nobody reads would keep its connection open for ever.
        let socket = tokio::net::TcpStream::connect(address).await.unwrap();
        let (mut connection, driver) = h2::client::handshake(socket).await.unwrap();
        let driver = tokio::spawn(driver);
        let (unread, mut stream) =
            frames::call(&mut connection, "knight.v1.KnightService/MapDistances", &[]);
        stream.send_data(frames::encode(&map(500)), true).unwrap();
        let _unread = unread.await.unwrap();

        if is_dropped {
            serving.abort();
        } else {
            stop.send(()).unwrap();
        }
        assert_eq!(serving.await.is_err(), is_dropped);
        let closed = tokio::time::timeout(PATIENCE, driver).await;
        assert!(closed.is_ok(), "the connection outlived `serve`");
    }
}

#[tokio::test]
async fn settings_that_make_no_sense_are_refused() {
    type Spoil = fn(&mut Settings);
    let spoilers: [(&str, Spoil); 6] = [
        ("max_streams", |settings| settings.max_streams = 0),
        ("max_connections", |settings| settings.max_connections = usize::MAX),
        ("max_batch_cases", |settings| settings.max_batch_cases = 65_537),
        ("max_search_area", |settings| settings.max_search_area = u32::MAX),
        ("stream_window", |settings| settings.stream_window.0 = 1),
        ("idle_timeout", |settings| settings.idle_timeout = Duration::ZERO),
    ];
    for (field, spoil) in spoilers {
        let mut settings = Settings::default();
        spoil(&mut settings);
        let error = knight_server::Server::new(&settings).await.err().unwrap();
        assert!(matches!(error, knight_server::Error::Setting { name, .. } if name == field));
    }
}
