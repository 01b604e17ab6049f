//! The whole runtime, serving a toy service in memory. The clock is paused, so an hour takes no time.

pub mod echo;
mod endings;
mod harness;

use std::{future, time::Duration};

use futures_util::FutureExt;
use tokio::{net::TcpListener, time};
use tonic::Code;

use self::harness::{Caller, STREAM, UNARY, config, message, metric, server};
use crate::Config;

#[tokio::test(start_paused = true)]
async fn any_service_is_served_and_counted_under_its_own_names() {
    let server = server(&config());
    let mut caller = Caller::connect(&server).await;
    let (body, status) = caller.start(UNARY, &[]).send_last(message(b"hello")).finish().await;
    assert_eq!((body, status.code()), (message(b"hello"), Code::Ok));

    let labels = r#"{grpc_type="unary",grpc_service="toy.Echo",grpc_method="Unary"}"#;
    assert_eq!(metric(&server, &format!("grpc_server_started_total{labels}")), 1);
    assert_eq!(metric(&server, "toy_open_connections"), 1);
    assert_eq!(metric(&server, r#"toy_refusals_total{reason="own_limit"}"#), 0);
}

#[tokio::test(start_paused = true)]
async fn health_checks_know_the_service_by_its_name() {
    let mut caller = Caller::connect(&server(&config())).await;
    for (name, code) in [(b"\n\x08toy.Echo", Code::Ok), (b"\n\x08toy.Else", Code::NotFound)] {
        let check = caller.start("grpc.health.v1.Health/Check", &[]).send_last(message(name));
        assert_eq!(check.finish().await.1.code(), code);
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_ends_its_own_call_and_no_other_on_the_connection() {
    let mut caller = Caller::connect(&server(&config())).await;
    let neighbour = caller.start(STREAM, &[]);
    let call = caller.start(UNARY, &[("please-panic", "1")]).send_last(message(b""));
    assert_eq!(call.finish().await.1.code(), Code::Internal);
    assert_eq!(neighbour.send_last(message(b"")).finish().await.1.code(), Code::Ok);
}

#[tokio::test(start_paused = true)]
async fn a_deadline_ends_a_stream_and_frees_its_permit() {
    let server = server(&Config { max_streams: 1, ..config() });
    let mut caller = Caller::connect(&server).await;
    let first = caller.start(STREAM, &[("grpc-timeout", "5S")]);
    time::sleep(Duration::from_secs(1)).await;
    assert_eq!(caller.start(STREAM, &[]).finish().await.1.code(), Code::Unavailable);

    assert_eq!(first.finish().await.1.code(), Code::DeadlineExceeded);
    assert_eq!(caller.start(UNARY, &[]).send_last(message(b"")).finish().await.1.code(), Code::Ok);
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_answers_no_ping_is_dropped_though_its_call_is_open() {
    let server = server(&config());
    let (mut caller, mut driver) = Caller::connect_undriven(&server).await;
    let watch = caller.start("grpc.health.v1.Health/Watch", &[]).send_last(message(b""));
    let is_open = || metric(&server, "toy_open_streams") == 1;

    // While the peer answers pings, a watch is never idle.
    let listening = time::timeout(Duration::from_hours(1), &mut driver).await;
    assert!(listening.is_err() && is_open());
    time::sleep(Duration::from_mins(8)).await;
    assert!(!is_open());
    drop(watch);
}

#[tokio::test(start_paused = true)]
async fn a_health_check_that_is_too_long_is_rejected_like_any_other_request() {
    let mut caller = Caller::connect(&server(&config())).await;
    let check =
        caller.start("grpc.health.v1.Health/Check", &[]).send_last(message(&vec![0; 20_000]));
    let status = check.finish().await.1;
    assert_eq!(status.code(), Code::ResourceExhausted);
    assert!(status.message().contains("16384 bytes") && !status.message().contains("--"));
}

#[tokio::test(start_paused = true)]
async fn both_formats_of_the_metrics_spell_each_bucket_alike() {
    let server = server(&config());
    let buckets = |page: String| -> Vec<String> {
        let values = page.split("le=\"").skip(1).map(|rest| rest.split('"').next().unwrap().into());
        values.take(26).collect()
    };
    let classic = buckets(server.metrics().to_text());
    assert_eq!(
        classic.join(" "),
        "0.000025 0.0001 0.0004 0.001 0.0016 0.0025 0.005 0.0064 0.01 0.025 0.0256 0.05 0.1 0.1024 \
         0.25 0.4096 0.5 1 1.6384 2.5 5 6.5536 10 26.2144 104.8576 +Inf"
    );
    assert_eq!(buckets(server.metrics().to_open_metrics()), classic);
}

#[tokio::test]
async fn a_clone_still_serves_after_a_serve_future_has_been_dropped() {
    let server = server(&config());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    assert!(server.clone().serve(vec![listener], future::pending()).now_or_never().is_none());

    let call = Caller::connect(&server).await.start(UNARY, &[]).send_last(message(b""));
    assert_eq!(call.finish().await.1.code(), Code::Ok);
}
