//! `--max-connection-age`: an old connection takes no new calls, and finishes those that it has.

use knight_tests::{Client, Server, api::*, frames, patiently, wait_until};
use tonic::Code;

const AGED: &str = "reached its maximum age";

fn start(age: &str) -> Server {
    Server::start(&["--max-connection-age", age, "--log-level", "info,knight_server=debug"])
}

#[tokio::test(flavor = "multi_thread")]
async fn an_open_call_runs_to_its_end_on_a_connection_that_takes_no_more() {
    let server = start("1s");
    let mut connection = frames::connect(&server.address).await;
    let (response, mut stream) = frames::start(&mut connection);
    server.logs_until(AGED);
    patiently(async {
        while connection.clone().ready().await.is_ok() {
            tokio::task::yield_now().await;
        }
    })
    .await;

    stream.send_data(frames::encode(&single(EASY)), true).unwrap();
    let (body, status) = frames::read_to_status(response).await;
    assert_eq!((frames::decode(&body).count(), status.code()), (1, Code::Ok));
    assert_eq!(server.metric("knight_refusals_total"), 0);
}

#[test]
fn our_client_moves_a_long_stream_to_a_new_connection_with_no_error() {
    let server = start("300ms");
    let mut client = Client::start(&["--addr", &server.address, "--format", "pairs"]);
    wait_until("three calls have ended", || {
        client.write("a1 h8\n");
        assert_eq!(client.read_line(), "6\n");
        server.metric("grpc_server_handled_total") >= 3
    });
    assert_eq!(client.feed("a1 b3\n").finish().ok(), "1\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn zero_turns_it_off() {
    let server = start("0");
    let mut connection = frames::connect(&server.address).await;
    for _ in 0..20 {
        let (response, mut stream) = frames::start(&mut connection);
        stream.send_data(frames::encode(&single(EASY)), true).unwrap();
        assert_eq!(frames::read_to_status(response).await.1.code(), Code::Ok);
    }
}
