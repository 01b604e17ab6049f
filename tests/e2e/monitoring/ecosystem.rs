//! What standard gRPC and monitoring tools expect of a server.

use std::{io::ErrorKind, net::TcpStream};

use futures_util::stream;
use knight_tests::{Client, Server, api::*, binary, client, command, flags, frames, http_get};
use tonic::Code;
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
async fn a_watch_of_an_unknown_service_says_so_and_stays_open() {
    let server = Server::start(&[]);
    let mut health = HealthClient::new(server.channel().await);
    let unknown = || HealthCheckRequest { service: "no.Such".into() };
    let mut updates = health.watch(unknown()).await.unwrap().into_inner();
    assert_eq!(updates.message().await.unwrap().unwrap().status(), ServingStatus::ServiceUnknown);
    assert_eq!(health.check(unknown()).await.unwrap_err().code(), Code::NotFound);
    server.wait_for_metric("knight_open_streams", |open| open == 1);
}

#[tokio::test]
async fn both_versions_of_reflection_go_on_after_an_unknown_symbol() {
    let server = Server::start(&[]);
    macro_rules! assert_reflects {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::{
                ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
                server_reflection_request::MessageRequest::*,
                server_reflection_response::MessageResponse::*,
            };
            let requests =
                [FileContainingSymbol("no.Such".into()), ListServices(String::new())].map(|it| {
                    ServerReflectionRequest { message_request: Some(it), ..Default::default() }
                });
            let mut stub = ServerReflectionClient::new(server.channel().await);
            let responses = stub.server_reflection_info(stream::iter(requests)).await.unwrap();
            let responses = read_to_end(responses.into_inner()).await.0;
            let responses: Vec<_> =
                responses.into_iter().flat_map(|it| it.message_response).collect();
            let [ErrorResponse(error), ListServicesResponse(list)] = &responses[..] else {
                panic!("{responses:?}")
            };
            assert_eq!(error.error_code, Code::NotFound as i32);
            assert!(list.service.iter().any(|it| it.name == "knight.v1.KnightService"));
        }};
    }
    assert_reflects!(v1);
    assert_reflects!(v1alpha);
}

#[tokio::test]
async fn reflection_can_be_turned_off() {
    let server = Server::start(&["--no-reflection"]);
    let mut connection = frames::connect(&server.address).await;
    for version in ["v1", "v1alpha"] {
        let method = format!("grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
        let (response, mut requests) = frames::call(&mut connection, &method, &[]);
        _ = requests.send_data(Vec::new().into(), true);
        assert_eq!(frames::read_to_status(response).await.1.code(), Code::Unimplemented);
    }
}

#[test]
fn metrics_tell_of_the_process_in_the_format_that_is_asked_for() {
    let server = Server::start(&[]);
    for (accept, is_open_metrics) in [("*/*", false), ("application/openmetrics-text", true)] {
        let page = http_get(&server.metrics_address, "/metrics", accept);
        assert_eq!(page.ends_with("# EOF\n"), is_open_metrics);
        for series in [
            concat!("knight_build_info{version=\"", env!("CARGO_PKG_VERSION")),
            "process_cpu_seconds_total ",
            "process_resident_memory_bytes ",
            "process_virtual_memory_bytes ",
            "process_open_fds ",
            "process_max_fds ",
            "process_start_time_seconds ",
        ] {
            assert!(page.contains(&format!("\n{series}")), "{series} in {page}");
        }
    }
    let threads = std::fs::read_dir(format!("/proc/{}/task", server.pid())).unwrap().count();
    assert_eq!(server.metric("process_threads"), threads as u64);
}

#[test]
fn every_flag_is_also_a_variable() {
    let commands = ["", "show", "map", "gen", "requests", "check"]
        .map(|subcommand| ("knight-client", subcommand, "KNIGHT_"));
    for (program, subcommand, prefix) in
        [&commands[..], &[("knight-server", "", "KNIGHT_SERVER_")]].concat()
    {
        let (help, flags) = flags(program, subcommand);
        for flag in flags {
            let variable = format!("{prefix}{}", flag.to_uppercase().replace('-', "_"));
            assert!(
                ["=", "]"].iter().any(|end| help.contains(&format!("{variable}{end}"))),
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

#[test]
fn a_caller_of_http_1_gets_a_status_that_it_can_read() {
    let server = Server::start(&[]);
    let response = knight_tests::http_get(&server.address, "/", "*/*");
    assert!(response.starts_with("HTTP/1.1 505 ") && response.ends_with("needs HTTP/2\n"));
}
