//! Callers that never read, or never finish a request, are evicted at a limit, and only then.

use knight_proto::v1::MapDistancesResponse;
use knight_tests::{PATIENCE, api::*, frames};
use tokio::time;
use tonic::{Code, Status, Streaming};

use super::Server;

/// Each on a connection of its own, once the search behind it has ended.
async fn unread_map(server: &Server) -> Streaming<MapDistancesResponse> {
    let searches = server.metric("knight_pool_searches_total");
    let rows = server.connect().await.map_distances(map(1500)).await.unwrap().into_inner();
    server.wait_for_metric("knight_pool_searches_total", |now| now > searches);
    rows
}

/// A caller counts as stalled only after a while, and until then the newcomer is refused.
pub async fn until_admitted<T>(mut call: impl AsyncFnMut() -> Result<T, Status>) -> T {
    let retry = async {
        loop {
            match call().await {
                Ok(response) => return response,
                Err(status) => assert_eq!(status.code(), Code::Unavailable),
            }
            time::sleep(time::Duration::from_millis(20)).await;
        }
    };
    time::timeout(PATIENCE, retry).await.expect("nobody was evicted")
}

#[tokio::test(flavor = "multi_thread")]
async fn the_caller_stalled_longest_is_evicted_for_its_permit_or_its_memory() {
    for limit in [["--max-streams", "2"], ["--work-budget", "24MiB"]] {
        let server = Server::start(&limit);
        let longest = unread_map(&server).await;
        let later = unread_map(&server).await;

        let mut stub = server.connect().await;
        let newcomer = until_admitted(async || stub.map_distances(map(1500)).await).await;
        assert_eq!(read_to_end(newcomer.into_inner()).await.0.len(), 1500);
        assert_eq!(server.metric("knight_stalled_calls_ended_total"), 1);

        assert_eq!(read_to_end(longest).await.1.code(), Code::Unavailable);
        let (rows, status) = read_to_end(later).await;
        assert_eq!((rows.len(), status.code()), (1500, Code::Ok), "there was room for this one");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_pays_for_what_it_has_sent_and_not_for_what_it_announces() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let _calls = [(); 33].map(|()| {
        let (response, mut stream) = frames::call(
            &mut connection,
            "knight.v1.KnightService/Solve",
            &[("grpc-encoding", "gzip")],
        );
        stream.send_data(vec![1, 0, 0x40, 0, 0].into(), false).unwrap();
        (response, stream)
    });
    server.wait_for_metric("knight_open_streams", |open| open == 33);
    let mut stub = server.connect().await;
    solve(&mut stub, vec![batch(&vec![EASY; 60_000])]).await;
    server.wait_until_calls_hold_nothing();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_stalled_in_mid_request_is_evicted_for_its_permit_or_its_memory() {
    for limit in [["--max-streams", "1"], ["--work-budget", "10MiB"]] {
        let server = Server::start(&limit);
        let mut connection = frames::connect(&server.address).await;
        let (response, mut stream) = frames::start(&mut connection);
        stream
            .send_data(frames::with_prefix(0, &vec![0; 4 << 20]).slice(..3 << 20), false)
            .unwrap();
        server.wait_for_metric("knight_work_reserved_bytes", |bytes| bytes > 3 << 20);

        let mut stub = server.connect().await;
        until_admitted(async || stub.map_distances(map(1500)).await).await;
        let status = frames::read_to_status(response).await.1;
        assert_status(&status, Code::Unavailable, "was not being sent");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trickle_of_bytes_does_not_keep_a_call_from_being_idle() {
    let server = Server::start(&["--idle-timeout", "300ms"]);
    let mut connection = frames::connect(&server.address).await;
    let (response, mut stream) = frames::start(&mut connection);
    tokio::spawn(async move {
        for byte in frames::with_prefix(0, &[0; 10_000]) {
            _ = stream.send_data(vec![byte].into(), false);
            time::sleep(time::Duration::from_millis(20)).await;
        }
    });
    assert_status(&frames::read_to_status(response).await.1, Code::Unavailable, "--idle-timeout");
}
