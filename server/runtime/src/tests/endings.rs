//! The metrics report the status that the caller got, and not the one that the service meant.

use std::time::Duration;

use tokio::time;
use tonic::Code;

use super::harness::{Caller, OpenCall, STREAM, UNARY, config, message, metric, server};
use crate::{Config, Server};

/// A call whose service has finished, but whose last chunk is a byte too long for its caller's window.
async fn stalled_in_its_last_chunk() -> (Server, Caller, OpenCall) {
    let server = server(&Config { max_streams: 1, ..config() });
    let mut caller = Caller::connect(&server).await;
    let call = caller.start(UNARY, &[]).send_last(message(&vec![0; 65_536 - 5]));
    time::sleep(Duration::from_secs(2)).await;
    assert_eq!(handled(&server, "OK"), 0, "the call has not ended yet");
    (server, caller, call)
}

async fn evict_with_another_call(caller: &mut Caller) {
    assert_eq!(caller.start(STREAM, &[]).send_last(message(b"")).finish().await.1.code(), Code::Ok);
}

fn handled(server: &Server, code: &str) -> u64 {
    let labels = r#"grpc_type="unary",grpc_service="toy.Echo",grpc_method="Unary""#;
    metric(server, &format!(r#"grpc_server_handled_total{{{labels},grpc_code="{code}"}}"#))
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_reset_in_its_last_chunk_has_failed() {
    let (server, mut caller, _call) = stalled_in_its_last_chunk().await;
    evict_with_another_call(&mut caller).await;
    time::sleep(config().idle_timeout + Duration::from_secs(1)).await;
    assert_eq!(["OK", "Unavailable"].map(|code| handled(&server, code)), [0, 1]);
}

#[tokio::test(start_paused = true)]
async fn an_evicted_call_has_succeeded_if_its_caller_then_reads_it_all() {
    let (server, mut caller, call) = stalled_in_its_last_chunk().await;
    evict_with_another_call(&mut caller).await;
    assert_eq!(call.finish().await.1.code(), Code::Ok);
    time::sleep(Duration::from_secs(1)).await;
    assert_eq!(["OK", "Unavailable"].map(|code| handled(&server, code)), [1, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cancelled_in_its_last_chunk_has_not_succeeded() {
    let (server, _caller, call) = stalled_in_its_last_chunk().await;
    drop(call);
    time::sleep(Duration::from_secs(1)).await;
    assert_eq!(["OK", "Canceled"].map(|code| handled(&server, code)), [0, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_call_with_a_malformed_header_evicts_no_other() {
    let (server, mut caller, _call) = stalled_in_its_last_chunk().await;
    let malformed = caller.start(STREAM, &[("grpc-timeout", "soon")]);
    assert_eq!(malformed.finish().await.1.code(), Code::InvalidArgument);
    assert_eq!(metric(&server, "toy_stalled_calls_ended_total"), 0);
}
