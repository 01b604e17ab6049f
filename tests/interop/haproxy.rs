//! The shipped `haproxy.cfg`, in front of three servers.

use std::{net::TcpListener, os::fd::OwnedFd, process::Child};

use knight_tests::{Client, Server, client, command, generated, repository};
use nix::sys::signal::Signal;

struct Proxy(Child);

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn all_replicas_get_work_and_losing_one_changes_no_byte() {
    const CASES: usize = 2_000_000;
    let input = generated(CASES, &[]);
    let expected = client(&[], &input).ok();

    for signal in [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGSTOP] {
        let servers = [(); 3].map(|()| Server::start(&[]));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let mut haproxy = command("haproxy");
        haproxy.arg("-f").arg(repository().join("server/deploy/haproxy.cfg"));
        for (number, server) in (1..).zip(&servers) {
            haproxy
                .env(format!("REPLICA_{number}"), &server.address)
                .env(format!("HEALTH_{number}"), &server.metrics_address);
        }
        // Handing over the socket itself leaves no moment in which the port is free.
        let _proxy = Proxy(
            haproxy.env("PROXY_LISTEN", "fd@0").stdin(OwnedFd::from(listener)).spawn().unwrap(),
        );
        drop(haproxy);

        let mut client = Client::start(&["--addr", &address, "--streams", "6"]).feed(&input);
        let first_part: String = (0..CASES / 4).map(|_| client.read_line()).collect();
        let answered = servers.each_ref().map(|server| server.metric("knight_cases_total"));
        assert!(
            answered.iter().all(|&cases| cases > 0) && answered.iter().sum::<u64>() < CASES as u64,
            "{answered:?}"
        );

        servers[1].signal(signal);
        assert!(first_part + &client.finish().ok() == expected, "{signal}");
    }
}
