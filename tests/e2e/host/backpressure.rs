//! A caller that stops reading is slowed, not dropped, and holds up nobody else.

use std::{future, sync::Arc};

use bytes::Bytes;
use h2::{RecvStream, SendStream};
use knight_proto::v1::SolveRequest;
use knight_tests::{
    Client, OVER_A_WINDOW, SMALL_WINDOW, Server,
    api::*,
    client,
    frames::{self, connect, start},
    generated,
};
use tokio::sync::Notify;

const CASES: u64 = 200_000;

/// Sends a frame a case as flow control allows, and says when it has to wait.
async fn send_cases(mut stream: SendStream<Bytes>, cases: u64, must_wait: Arc<Notify>) {
    for frame in (1..=cases).map(|id| frames::encode(&SolveRequest { id, ..single(EASY) })) {
        stream.reserve_capacity(frame.len());
        while stream.capacity() < frame.len() {
            must_wait.notify_one();
            future::poll_fn(|cx| stream.poll_capacity(cx)).await.unwrap().unwrap();
        }
        stream.send_data(frame, false).unwrap();
    }
    stream.send_data(Bytes::new(), true).unwrap();
}

async fn assert_answers(body: RecvStream, cases: u64) {
    let body = frames::read_all(body).await;
    let answers = frames::decode(&body).map(|response| (response.id, answer(response).moves));
    assert!(answers.eq((1..=cases).map(|id| (id, Some(5)))));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_of_one_frame_a_case_may_pause_its_reading() {
    let server = Server::start(&[]);
    let (mut connection, must_wait) = (connect(&server.address).await, Arc::new(Notify::new()));
    let mut paused = Vec::new();
    for cases in [CASES, CASES / 4, CASES / 4] {
        let (response, stream) = start(&mut connection);
        paused.push((
            tokio::spawn(send_cases(stream, cases, Arc::clone(&must_wait))),
            response.await.unwrap(),
            cases,
        ));
    }
    must_wait.notified().await;
    assert!(server.wait_for_stall().await < CASES);
    assert!(!paused[0].0.is_finished());

    let (response, stream) = start(&mut connection);
    tokio::spawn(send_cases(stream, 20_000, must_wait));
    assert_answers(response.await.unwrap().into_body(), 20_000).await;
    solve(&mut server.connect().await, vec![single(EASY); 20_000]).await;

    for (_, response, cases) in paused {
        assert_answers(response.into_body(), cases).await;
    }
}

#[tokio::test]
async fn a_burst_of_new_streams_may_send_a_byte_a_frame() {
    const EACH: u64 = 100;
    let server = Server::start(&[]);
    let mut connection = connect(&server.address).await;
    // Nothing is written until this task waits, so it all reaches the server at once.
    let responses = [(); 100].map(|()| {
        let (response, mut stream) = start(&mut connection);
        for byte in (1..=EACH).flat_map(|id| frames::encode(&SolveRequest { id, ..single(EASY) })) {
            stream.send_data(vec![byte].into(), false).unwrap();
        }
        stream.send_data(Bytes::new(), true).unwrap();
        response
    });
    for response in responses {
        assert_answers(response.await.unwrap().into_body(), EACH).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tonic_caller_with_the_advised_windows_may_pause_too() {
    let server = Server::start(&[]);
    let mut call = OpenCall::start(&mut server.connect().await).await.unwrap();
    // Waiting for each case to be taken gives its answer a small frame of its own.
    let mut pacer = OpenCall::start(&mut server.connect().await).await.unwrap();
    for _ in 0..15_000 {
        call.requests.send(single(EASY)).unwrap();
        pacer.requests.send(single(EASY)).unwrap();
        pacer.next().await.unwrap();
    }
    for _ in 0..15_000 {
        assert_eq!(answer(call.next().await.unwrap()).moves, Some(5));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn our_client_may_be_paused_by_its_reader() {
    for (cases, args) in
        [(OVER_A_WINDOW, &[SMALL_WINDOW][..]), (20_000, &[SMALL_WINDOW, "--route"])]
    {
        let (server, input) = (Server::start(&[]), generated(cases, &["--max-size", "40"]));
        let paused = Client::start(&[&["--addr", &server.address], args].concat()).feed(&input);
        assert!(server.wait_for_stall().await < cases as u64);

        assert!(paused.finish().ok() == client(args, &input).ok());
        assert_eq!(server.metric("knight_cases_total"), cases as u64, "nothing was sent twice");
    }
}

#[tokio::test]
async fn a_caller_may_cancel_many_calls_at_once() {
    let server = Server::start(&[]);
    let mut connection = connect(&server.address).await;
    let (response, stream) = start(&mut connection);
    let body = response.await.unwrap().into_body();
    for _ in 0..500 {
        start(&mut connection).1.send_reset(h2::Reason::CANCEL);
    }
    send_cases(stream, 10, Arc::default()).await;
    assert_answers(body, 10).await;
}
