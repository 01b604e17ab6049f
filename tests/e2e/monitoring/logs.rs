//! The server's log.

use knight_proto::v1::knight_service_client::KnightServiceClient;
use knight_tests::{Client, Server, api::*, binary, command, frames, http_get, wait_until};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tonic::{Code, Request};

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

#[tokio::test(flavor = "multi_thread")]
async fn a_calls_line_has_its_ids_as_bounded_text_and_its_time_as_a_number() {
    const TRACE: &str = "0123456789abcdef0123456789abcdef";
    let server = Server::start(&["--log-level", "debug"]);
    let mut request = Request::new(one(EASY));
    let id = format!("\"quoted\"{}", "x".repeat(5000));
    request.metadata_mut().insert("x-request-id", id.parse().unwrap());
    let parent = format!("00-{TRACE}-0123456789abcdef-01");
    request.metadata_mut().insert("traceparent", parent.parse().unwrap());
    server.connect().await.solve_one(request).await.unwrap();

    let line = server.logs_until("call ended").pop().unwrap();
    assert_eq!(line["span"]["request_id"], format!("{}...", &id[..128]));
    assert_eq!(line["span"]["trace_id"], TRACE);
    assert!(line["took"].is_f64(), "{line}");
}

#[tokio::test(flavor = "multi_thread")]
async fn lines_that_nobody_reads_are_dropped_and_counted() {
    let mut server = command("sh");
    server.args(["-c", "exec \"$0\" \"$@\" >&2"]).arg(binary("knight-server"));
    server.args(["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]);
    server.args(["--log-format", "json", "--log-level", "knight_server=debug"]);
    let mut server = Client::spawn(&mut server);
    let [metrics, address] = [(); 2].map(|()| {
        let line: Value = serde_json::from_str(&server.read_error_line()).unwrap();
        line["address"].as_str().unwrap().to_owned()
    });

    let mut stub = KnightServiceClient::new(endpoint(&address).connect().await.unwrap());
    for _ in 0..6000 {
        stub.solve_one(one(EASY)).await.unwrap();
    }
    let page = http_get(&metrics, "/metrics", "*/*");
    let dropped = page.lines().find_map(|it| it.strip_prefix("knight_log_lines_dropped_total "));
    assert!((1..6000).contains(&dropped.unwrap().parse::<u32>().unwrap()));

    drop(stub);
    kill(Pid::from_raw(server.process.id() as i32), Signal::SIGTERM).unwrap();
    wait_until("the server exits", || server.process.try_wait().unwrap().is_some());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_filter_that_names_a_module_selects_its_lines() {
    for filter in ["info,knight_server=debug", "info,knight_server_runtime::call=debug"] {
        let server = Server::start(&["--log-level", filter]);
        server.connect().await.solve_one(one(EASY)).await.unwrap();
        server.logs_until("call ended");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_callers_own_mistakes_are_not_logged_by_default() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    for (method, request, code) in [
        ("no.Such/Method", &b""[..], Code::Unimplemented),
        ("grpc.health.v1.Health/Check", b"\n\x07no.Such", Code::NotFound),
    ] {
        let (response, mut stream) = frames::call(&mut connection, method, &[]);
        _ = stream.send_data(frames::with_prefix(0, request), true);
        assert_eq!(frames::read_to_status(response).await.1.code(), code);
    }
    server.wait_for_metric("grpc_server_handled_total", |calls| calls == 2);
    server.signal(Signal::SIGTERM);
    assert_eq!(server.logs_until("shutting down").len(), 1);
}

#[test]
fn the_work_budget_is_logged_at_the_start_and_a_flag_sets_it_whatever_the_memory_limit() {
    let server = Server::start(&["--work-budget", "900GiB"]);
    assert_eq!(server.first_logs.last().unwrap()["work_budget"], "900.0 GiB");
    assert_eq!(server.metric("knight_work_budget_bytes"), 900 << 30);
}
