//! gRPC's protocol to the letter, and what is counted of it.

use std::io::{Read, Write};

use bytes::Bytes;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use knight_tests::{api::*, frames};
use prost::Message;
use tonic::{Code, Status, codec::CompressionEncoding::Gzip};

use super::Server;

const SOLVE: &str = "knight.v1.KnightService/Solve";

/// The moves in each response to this body, and the status.
async fn send(headers: &[(&str, &str)], body: Bytes) -> (Vec<i32>, Status) {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let (response, mut stream) = frames::call(&mut connection, SOLVE, headers);
    _ = stream.send_data(body, true);
    let (body, status) = frames::read_to_status(response).await;
    (frames::decode(&body).map(|response| answer(response).moves()).collect(), status)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn what_is_not_grpc_is_refused_in_http() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    for (method, content_type, expected) in [
        ("GET", "application/grpc", 405),
        ("POST", "application/json", 415),
        ("POST", "application/grpc-web", 415),
        ("POST", "application/grpc+json", 415),
        ("POST", "application/grpc+proto", 200),
    ] {
        let request = http::Request::builder().method(method).uri(format!("http://test/{SOLVE}"));
        let request = request.header("content-type", content_type).body(()).unwrap();
        let (response, _) = connection.send_request(request, true).unwrap();
        assert_eq!(response.await.unwrap().status(), expected, "{method} {content_type}");
    }
}

#[tokio::test]
async fn a_gzip_message_in_two_members_is_read_whole() {
    let message = single(EASY).encode_to_vec();
    let (front, back) = message.split_at(3);
    let body = frames::with_prefix(1, &[gzip(front), gzip(back)].concat());
    let (moves, status) = send(&[("grpc-encoding", "gzip")], body).await;
    assert_eq!((moves, status.code()), (vec![5], Code::Ok));
}

#[tokio::test]
async fn a_compressed_flag_of_two_is_an_error() {
    let second = frames::with_prefix(2, &gzip(&single(EASY).encode_to_vec()));
    let body = [frames::encode(&single(EASY)), second].concat();
    let (moves, status) = send(&[("grpc-encoding", "gzip")], body.into()).await;
    assert_eq!(moves, [5]);
    assert_status(&status, Code::Internal, "flag is 2");
}

#[tokio::test]
async fn a_message_that_is_broken_ends_the_call_after_those_before_it() {
    let whole = frames::encode(&single(EASY));
    let compressed = frames::with_prefix(1, &gzip(&single(EASY).encode_to_vec()));
    for (headers, broken, words) in [
        (&[][..], whole.slice(..3), "middle of a message"),
        (&[], whole.slice(..8), "middle of a message"),
        (&[], compressed, "no grpc-encoding"),
        (&[("grpc-encoding", "gzip")], frames::with_prefix(1, b"no"), "not valid gzip"),
    ] {
        let (moves, status) = send(headers, [&whole[..], &broken].concat().into()).await;
        assert_eq!(moves, [5]);
        assert_status(&status, Code::Internal, words);
    }
}

#[tokio::test]
async fn a_timeout_of_zero_has_passed_and_one_in_words_is_malformed() {
    let status = send(&[("grpc-timeout", "soon")], Bytes::new()).await.1;
    assert_status(&status, Code::InvalidArgument, "grpc-timeout");
    let (moves, status) = send(&[("grpc-timeout", "0n")], frames::encode(&single(EASY))).await;
    assert_eq!((moves, status.code()), (vec![], Code::DeadlineExceeded));
}

#[tokio::test]
async fn a_callers_text_is_cut_short_in_a_status() {
    let (_, status) = send(&[("grpc-encoding", &"z".repeat(8000))], Bytes::new()).await;
    assert_status(&status, Code::Unimplemented, "zzz...");
    assert!(status.message().len() < 200);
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
    ] {
        assert_eq!(server.metric(&series), expected, "{series}");
    }
}

#[tokio::test]
async fn a_caller_that_sends_gzip_is_told_that_gzip_is_accepted_even_with_an_error() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await.send_compressed(Gzip);
    let response = stub.solve_one(one(EASY)).await.unwrap();
    let error = stub.solve_one(one((8, (9, 9), (0, 0)))).await.unwrap_err();
    for metadata in [response.metadata(), error.metadata()] {
        assert_eq!(metadata.get("grpc-accept-encoding").unwrap(), "gzip,identity");
    }
}

#[tokio::test]
async fn a_long_response_is_really_compressed() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let headers = [("grpc-encoding", "gzip"), ("grpc-accept-encoding", "deflate, gzip")];
    let (response, mut stream) = frames::call(&mut connection, SOLVE, &headers);
    stream.send_data(frames::encode(&batch(&vec![EASY; 5000])), true).unwrap();
    let (body, _) = frames::read_to_status(response).await;
    assert!(body[0] == 1 && body.len() < 200, "{} bytes", body.len());

    let mut plain = Vec::new();
    GzDecoder::new(&body[5..]).read_to_end(&mut plain).unwrap();
    assert_eq!(batch_answer(Message::decode(&plain[..]).unwrap()).moves, vec![5; 5000]);
}
