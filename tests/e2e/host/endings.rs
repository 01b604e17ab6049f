//! A call on our own host ends once, and its caller learns why.

use std::future::poll_fn;

use futures_util::FutureExt;
use knight_proto::v1::SolveRequest;
use knight_tests::{Server, api::*, frames, patiently};
use nix::sys::signal::Signal;
use tonic::Code;

use crate::api::stalls::until_admitted;

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_outlives_its_status_for_a_while_if_its_caller_is_still_sending() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let (response, mut stream) = frames::start(&mut connection);
    stream.send_data(frames::encode(&SolveRequest::default()), false).unwrap();
    assert_eq!(frames::read_to_status(response).await.1.code(), Code::InvalidArgument);

    // A reset that came with the status would have arrived before the end of this call.
    let (response, mut later) = frames::start(&mut connection);
    later.send_data(frames::encode(&single(EASY)), true).unwrap();
    frames::read_to_status(response).await;
    assert!(poll_fn(|cx| stream.poll_reset(cx)).now_or_never().is_none());
    let reset = patiently(poll_fn(|cx| stream.poll_reset(cx))).await;
    assert_eq!(reset.unwrap(), h2::Reason::NO_ERROR);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_evicted_call_gets_a_status_after_whole_messages_or_else_a_plain_cancel() {
    // With a limit of one stream, just one aborted call may wait to flush its trailers.
    let server = Server::start(&["--max-streams", "1"]);
    let (mut connection, mut stub) =
        (frames::connect(&server.address).await, server.connect().await);
    let mut evicted = Vec::new();
    for searches in 1..=2 {
        let (response, mut stream) =
            frames::call(&mut connection, "knight.v1.KnightService/MapDistances", &[]);
        stream.send_data(frames::encode(&map(1000)), true).unwrap();
        server.wait_for_metric("knight_pool_searches_total", |now| now == searches);
        until_admitted(async || stub.solve_one(one(EASY)).await).await;
        server.wait_for_metric("knight_open_streams", |open| open == 0);
        evicted.push((response, stream));
    }

    let (body, status) = frames::read_to_status(evicted.pop().unwrap().0).await;
    assert_status(&status, Code::Unavailable, "were not being read");
    assert!(frames::split(&body).count() > 10);
    let reset = patiently(poll_fn(|cx| evicted[0].1.poll_reset(cx))).await;
    assert_eq!(reset.unwrap(), h2::Reason::CANCEL);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hangup_does_not_stop_a_server_that_has_no_tls() {
    let server = Server::start(&[]);
    let mut call = OpenCall::start(&mut server.connect().await).await.unwrap();
    server.signal(Signal::SIGHUP);
    server.logs_until("no certificates to reload");
    call.requests.send(single(EASY)).unwrap();
    assert_eq!(answer(call.next().await.unwrap()).moves, Some(5));
}
