//! The server's stream window, as a distant caller sees it.

use std::time::Duration;

use bytes::Bytes;
use h2::SendStream;
use knight_tests::{Relay, Server, api::*, frames, patiently};
use tokio::net::TcpStream;

const FIRST: usize = 64 << 10;

/// Sends requests, a round trip apart, until the caller may send an amount that `is_wanted`.
async fn send_until(
    stream: &mut SendStream<Bytes>,
    batches_a_round: usize,
    is_wanted: impl Fn(usize) -> bool,
) -> usize {
    let (requests, mut sent) = (frames::encode(&batch(&[EASY; 500])).repeat(batches_a_round), 0);
    loop {
        stream.send_data(requests.clone().into(), false).unwrap();
        sent += batches_a_round;
        stream.reserve_capacity(16 << 20);
        tokio::time::sleep(Duration::from_millis(100)).await;
        if is_wanted(stream.capacity()) {
            return sent;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn it_grows_and_shrinks_on_a_live_stream_and_no_answer_is_lost() {
    let server = Server::start(&["--work-budget", "16MiB", "--stream-window", "64KiB"]);
    let relay = Relay::distant(&server.address, Duration::from_millis(50));
    let socket = TcpStream::connect(&relay.address).await.unwrap();
    let handshake = h2::client::Builder::new().max_send_buffer_size(16 << 20).handshake(socket);
    let (mut connection, driver) = handshake.await.unwrap();
    tokio::spawn(driver);
    let (response, mut stream) = frames::start(&mut connection);
    let answers = tokio::spawn(frames::read_to_status(response));

    let mut sent = patiently(send_until(&mut stream, 10, |room| room > 2 * FIRST)).await;
    // Over half of the budget.
    let unread = server.connect().await.map_distances(map(1600)).await.unwrap();
    sent += patiently(send_until(&mut stream, 1, |room| (1..=FIRST).contains(&room))).await;
    drop(unread);
    sent += patiently(send_until(&mut stream, 10, |room| room > 2 * FIRST)).await;

    stream.send_data(Bytes::new(), true).unwrap();
    let (body, status) = answers.await.unwrap();
    assert_status(&status, tonic::Code::Ok, "");
    assert!(frames::decode(&body).flat_map(|it| batch_answer(it).moves).eq(vec![5; sent * 500]));
}
