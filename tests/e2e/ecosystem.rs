//! What standard gRPC and monitoring tools expect of a server.

use std::{io::ErrorKind, net::TcpStream};

use futures_util::stream;
use knight_tests::{Client, Server, api::*, binary, client, command};
use nix::sys::signal::Signal;
use tonic::{Code, codec::CompressionEncoding::Gzip};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

#[tokio::test]
async fn health_is_served_for_the_server_and_the_service() {
    let server = Server::start(&[]);
    let mut health = HealthClient::new(server.channel().await);
    for service in ["", "knight.v1.KnightService"] {
        let response = health.check(HealthCheckRequest { service: service.into() }).await.unwrap();
        assert_eq!(response.into_inner().status(), ServingStatus::Serving);
    }
    assert_eq!(client(&["health", "--addr", &server.address], "").ok(), "SERVING\n");
    assert_eq!(client(&["--addr", &server.address, "health"], "").ok(), "SERVING\n");
    client(&["health"], "").fails(2, "--addr");
}

#[tokio::test]
async fn both_versions_of_reflection_list_the_service() {
    let server = Server::start(&[]);
    macro_rules! services_by {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::{
                ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
                server_reflection_request::MessageRequest,
            };
            let list = Some(MessageRequest::ListServices(String::new()));
            let requests = stream::iter([ServerReflectionRequest {
                host: String::new(),
                message_request: list,
            }]);
            let responses = ServerReflectionClient::new(server.channel().await)
                .server_reflection_info(requests)
                .await;
            format!("{:?}", read_to_end(responses.unwrap().into_inner()).await.0)
        }};
    }
    assert!(services_by!(v1).contains("knight.v1.KnightService"));
    assert!(services_by!(v1alpha).contains("knight.v1.KnightService"));
}

#[tokio::test]
async fn responses_are_compressed_only_for_a_caller_that_compresses() {
    let server = Server::start(&[]);
    let offering = server.connect().await.accept_compressed(Gzip);
    for (mut stub, expected) in
        [(offering.clone(), None), (offering.send_compressed(Gzip), Some("gzip"))]
    {
        let response = stub.solve_one(one(EASY)).await.unwrap();
        assert_eq!(
            response.metadata().get("grpc-encoding").map(|value| value.to_str().unwrap()),
            expected
        );
        assert_eq!(response.into_inner().moves, Some(5));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_count_calls_messages_and_cases() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    let (unreachable, bad) = ((3, (0, 0), (1, 1)), (8, (9, 9), (0, 0)));
    solve(
        &mut stub,
        vec![single(EASY), single(unreachable), batch(&[EASY, EASY, unreachable, bad])],
    )
    .await;
    assert_eq!(stub.solve_one(one(bad)).await.unwrap_err().code(), Code::InvalidArgument);
    server.wait_for_metric("grpc_server_handling_seconds_count", |calls| calls == 2);

    let solve =
        r#"{grpc_type="bidi_stream",grpc_service="knight.v1.KnightService",grpc_method="Solve""#;
    let one = r#"{grpc_type="unary",grpc_service="knight.v1.KnightService",grpc_method="SolveOne""#;
    for (series, expected) in [
        (format!("grpc_server_started_total{solve}"), 1),
        (format!("grpc_server_msg_received_total{solve}"), 3),
        (format!("grpc_server_msg_sent_total{solve}"), 3),
        (format!("grpc_server_handled_total{solve},grpc_code=\"OK\""), 1),
        (format!("grpc_server_handled_total{one},grpc_code=\"InvalidArgument\""), 1),
        ("knight_cases_total{outcome=\"solved\"".into(), 3),
        ("knight_cases_total{outcome=\"unreachable\"".into(), 2),
        ("knight_cases_total{outcome=\"bad\"".into(), 2),
        ("knight_open_connections".into(), 1),
    ] {
        assert_eq!(server.metric(&series), expected, "{series}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_has_a_span_and_logs_nothing_by_default() {
    let (quiet, verbose) = (Server::start(&[]), Server::start(&["--log-level", "debug"]));
    for server in [&quiet, &verbose] {
        let mut stub = server.connect().await;
        stub.solve_one(one(EASY)).await.unwrap();
        solve(&mut stub, vec![single(EASY), single((8, (9, 9), (0, 0)))]).await;
    }
    quiet.signal(Signal::SIGTERM);
    assert_eq!(quiet.logs_until("shutting down").len(), 1);
    let span = &verbose.logs_until("call ended").pop().unwrap()["span"];
    assert_eq!((&span["name"], &span["method"]), (&"call".into(), &"SolveOne".into()));
}

#[test]
fn every_flag_is_also_a_variable() {
    let commands = ["", "show", "map", "gen", "check"]
        .map(|subcommand| ("knight-client", subcommand, "KNIGHT_"));
    for (program, subcommand, prefix) in
        [&commands[..], &[("knight-server", "", "KNIGHT_SERVER_")]].concat()
    {
        let help = Client::spawn(
            command(binary(program)).args(subcommand.split_whitespace()).arg("--help"),
        )
        .finish()
        .ok();
        let flags: Vec<&str> = help
            .lines()
            .filter_map(|line| line.strip_prefix("      --")?.split(' ').next())
            .collect();
        assert!(flags.len() > 3, "{help}");
        for flag in flags {
            assert!(
                help.contains(&format!("{prefix}{}=", flag.to_uppercase().replace('-', "_"))),
                "{program} --{flag}"
            );
        }
    }
}

#[test]
fn both_binaries_write_completions() {
    for (program, flag) in [("knight-client", "--one-based"), ("knight-server", "--solver")] {
        assert!(
            Client::spawn(command(binary(program)).args(["completions", "bash"]))
                .finish()
                .ok()
                .contains(flag)
        );
    }
}

#[test]
fn a_port_that_is_taken_is_one_clear_line() {
    let server = Server::start(&[]);
    let second =
        Client::spawn(command(binary("knight-server")).args(["--listen", &server.address]))
            .finish();
    second.fails(1, &format!("knight-server: cannot listen on {}: ", server.address));
}

#[test]
fn silent_sockets_do_not_hold_up_a_health_check() {
    let server = Server::start(&[]);
    let silent = [(); 100].map(|()| TcpStream::connect(&server.metrics_address).unwrap());
    assert!(server.get("/health").starts_with("HTTP/1.1 200"));

    // The answer did not have to wait for these to time out.
    silent[50].set_nonblocking(true).unwrap();
    assert_eq!(silent[50].peek(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
}
