//! The service mounted in a stock tonic server: the API's tests again, and what an embedder does.

#![allow(clippy::duplicate_mod, reason = "the same tests run under both hosts")]

#[path = "../api/mod.rs"]
mod api;

use std::ops::Deref;

use knight_tests::{Client, api::*, binary, command};
use nix::sys::signal::Signal;
use tonic::Code;

const IS_MOUNTED: bool = true;

struct Server(knight_tests::Server);

impl Server {
    fn start(args: &[&str]) -> Self {
        Self(knight_tests::Server::spawn(command(binary("mounted")).args(args)))
    }
}

impl Deref for Server {
    type Target = knight_tests::Server;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_drain_answers_what_was_taken_and_ends_the_streams() {
    let Server(mut server) = Server::start(&["--grace-period", "1h", "--solver", "search"]);
    let searches = on(rectangle(700, 700), (0, 1), batch(&[(0, (0, 0), (699, 699)); 40]));
    let call = OpenCall::sending(&mut server.connect().await, searches).await;
    server.wait_for_metric("knight_pool_searches_total", |searches| searches > 0);
    server.signal(Signal::SIGTERM);

    let (mut responses, status) = read_to_end(call.responses).await;
    assert_eq!(batch_answer(responses.remove(0)).moves, [1398; 40]);
    assert_status(&status, Code::Unavailable, "shutting down");
    drop(call.requests);
    assert_eq!(server.exit_code(), Some(0));
}

#[test]
fn a_million_cases_pass_from_one_example_through_the_other() {
    let mut mount = Client::spawn(command(binary("mount")).arg("127.0.0.1:0"));
    let line = mount.read_line();
    let address = line.trim_end().strip_prefix("listening on ").unwrap();
    let printed = Client::spawn(command(binary("solve")).arg(address)).finish().ok();
    assert_eq!(printed, "1000000 squares, the farthest 667 moves away\n");
}
