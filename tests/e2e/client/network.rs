//! Long links and narrow ones.

use std::{fs, time::Duration};

use knight_tests::{Relay, SAMPLE, SAMPLE_ANSWERS, Server, api::*, client, frames, generated};
use tempfile::TempDir;

#[test]
fn a_long_link_is_filled_with_more_than_the_first_windows() {
    let (server, input) = (Server::start(&[]), generated(600_000, &[]));
    let relay = Relay::distant(&server.address, Duration::from_millis(600));
    assert!(client(&["--addr", &relay.address], &input).ok() == client(&[], &input).ok());
    // The server's first window is 256 KiB, and the client's is 640 KiB of cases.
    assert!(relay.upstream.most_in_flight() > 1 << 20, "{}", relay.upstream.most_in_flight());
}

#[tokio::test(flavor = "multi_thread")]
async fn unread_bytes_past_the_first_window_are_paid_for() {
    let server = Server::start(&[]);
    let relay = Relay::distant(&server.address, Duration::from_millis(300));
    let mut connection = frames::connect(&relay.address).await;
    let requests = frames::encode(&batch(&vec![EASY; 1000]));
    let (response, mut keeping_up) = frames::start(&mut connection);
    keeping_up.send_data(requests.repeat(150).into(), true).unwrap();
    frames::read_all(response.await.unwrap().into_body()).await;

    // Its answers are not read, so neither are its requests, which have a grown window.
    let (_unread, mut stalled) = frames::start(&mut connection);
    stalled.send_data(requests.repeat(400).into(), true).unwrap();
    server.wait_for_metric("knight_work_reserved_bytes", |bytes| bytes > 2 << 20);
    stalled.send_reset(h2::Reason::CANCEL);
    server.wait_for_metric("knight_work_reserved_bytes", |bytes| bytes == 0);
}

#[test]
fn an_upload_that_outlasts_every_timeout_is_not_taken_for_a_dead_server() {
    let (server, folder) = (Server::start(&[]), TempDir::new().unwrap());
    let board = folder.path().join("board.txt");
    fs::write(&board, format!("{}#\n", ".".repeat(511)).repeat(512)).unwrap();
    let board = board.to_str().unwrap();

    std::thread::scope(|scope| {
        for (args, streams) in [
            (["map", "0,0", "--board", board], 1),
            (["--streams=4", "--format=pairs", "--board", board], 4),
        ] {
            // The board takes three seconds to send, and silence would be fatal after two.
            let relay = Relay::narrow(&server.address, 11_000);
            scope.spawn(move || {
                // Cases that shared a start or a target would be kept on one stream.
                let input = "0 0 9 9\n1 0 8 9\n2 0 7 9\n3 0 6 9\n";
                let far = ["--addr", &relay.address];
                let printed =
                    client(&[&args[..], &far, &["--connect-timeout", "500ms"]].concat(), input);
                assert!(printed.ok() == client(&args, input).ok());
                assert_eq!(relay.upstream.connections(), streams);
            });
        }
    });
}

#[test]
fn compress_sends_less() {
    let (server, input) = (Server::start(&[]), generated(20_000, &[]));
    let [plain, compressed] = [&[][..], &["--compress"]].map(|flag| {
        let relay = Relay::distant(&server.address, Duration::ZERO);
        let printed = client(&[&["--addr", &relay.address], flag].concat(), &input).ok();
        (printed, relay.upstream.bytes())
    });
    assert!(plain.0 == compressed.0);
    assert!(compressed.1 < plain.1 / 2, "{} of {}", compressed.1, plain.1);
}

#[test]
fn compress_changes_no_route_or_map() {
    let (server, input) = (Server::start(&[]), generated(200, &[]));
    for args in [&["--route"][..], &["--max-batch-cases", "7"], &["map", "0,0", "--size", "200"]] {
        let printed = client(&[args, &["--addr", &server.address, "--compress"]].concat(), &input);
        assert!(printed.ok() == client(args, &input).ok(), "{args:?}");
    }
}

#[test]
fn the_usual_targets_reach_a_server() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("knight.sock");
    let socket = format!("unix:{}", path.display());
    let (mut local, server) = (Server::start(&["--listen", &socket]), Server::start(&[]));
    for target in [
        &socket,
        &format!("unix://{}", path.display()),
        &format!("dns:///{}", server.address),
        &format!("dns:{}", server.address),
    ] {
        assert_eq!(client(&["--addr", target], SAMPLE).ok(), SAMPLE_ANSWERS);
    }
    // The file that a killed server leaves is no obstacle to the next.
    local.kill();
    let _next = Server::start(&["--listen", &socket]);
    assert_eq!(client(&["--addr", &socket], SAMPLE).ok(), SAMPLE_ANSWERS);
}
