//! A name with several addresses, by way of `nss_wrapper`'s private hosts file.

use std::{fs, process::Command};

use knight_tests::{Client, Server, binary, client, command, http_get, repository, wait_until};
use tempfile::TempDir;

/// Three servers on one port, of which the name `knight.test` stands for some.
struct Fleet {
    servers: [Server; 3],
    port: String,
    folder: TempDir,
}

impl Fleet {
    fn start(args: &[&str]) -> Self {
        let first = Server::start(args);
        let port = first.address.rsplit_once(':').unwrap().1.to_owned();
        let [second, third] = [2, 3].map(|host| {
            Server::start(&[args, &["--listen", &format!("127.0.0.{host}:{port}")]].concat())
        });
        Self { servers: [first, second, third], port, folder: TempDir::new().unwrap() }
    }

    fn name(&self, hosts: &[u8]) {
        let lines: Vec<_> = hosts.iter().map(|it| format!("127.0.0.{it} knight.test\n")).collect();
        let [next, current] = ["next", "hosts"].map(|name| self.folder.path().join(name));
        fs::write(&next, lines.concat()).unwrap();
        fs::rename(next, current).unwrap();
    }

    fn client(&self, resolve_interval: &str) -> Client {
        let mut client = with_hosts(command(binary("knight-client")), &self.folder);
        client.args(["--addr", &format!("knight.test:{}", self.port)]);
        Client::spawn(client.args(["--resolve-interval", resolve_interval]))
    }
}

/// Has the program look names up in the file `hosts` of this folder.
fn with_hosts(mut program: Command, folder: &TempDir) -> Command {
    program.env("LD_PRELOAD", "libnss_wrapper.so");
    program.env("NSS_WRAPPER_HOSTS", folder.path().join("hosts"));
    program
}

#[test]
fn every_address_is_used_and_the_name_is_resolved_again_after_a_loss() {
    let mut fleet = Fleet::start(&[]);
    fleet.name(&[1, 2]);
    let mut client = fleet.client("1h");
    client.write("5\n8 0 0 7 0\n8 0 0 7 0\n8 0 0 7 0\n8 0 0 7 0\n");
    assert_eq!([(); 4].map(|()| client.read_line()), ["5\n"; 4]);

    fleet.name(&[3]);
    for server in &mut fleet.servers[..2] {
        assert_eq!(server.metric("knight_cases_total"), 2);
        server.kill();
    }
    assert_eq!(client.feed("8 0 0 1 2\n").finish().ok_after_losses(), "1\n");
    assert_eq!(fleet.servers[2].metric("knight_cases_total"), 1);
}

/// `caller` is connected to the first server, and answers each `question` with 5.
fn assert_finds_an_added_replica(fleet: &Fleet, caller: &mut Client, question: &str) {
    let mut has_used = |server: &Server| {
        caller.write(question);
        assert_eq!(caller.read_line(), "5\n");
        server.metric("knight_cases_total") > 0
    };
    assert!(has_used(&fleet.servers[0]));
    fleet.name(&[1, 2]);
    wait_until("the new replica gets a case", || has_used(&fleet.servers[1]));
}

#[test]
fn a_new_replica_is_found_though_nothing_fails() {
    let fleet = Fleet::start(&[]);
    fleet.name(&[1]);
    let mut client = fleet.client("100ms");
    client.write("1000000\n");
    assert_finds_an_added_replica(&fleet, &mut client, "8 0 0 7 0\n");
}

#[test]
fn an_address_that_has_left_the_name_gets_no_more_work() {
    let fleet = Fleet::start(&[]);
    let [leaving, staying, _] = &fleet.servers;
    fleet.name(&[1, 2]);
    let mut client = fleet.client("100ms");
    client.write("1000000\n");
    let mut ask = || {
        client.write("8 0 0 7 0\n");
        assert_eq!(client.read_line(), "5\n");
    };
    wait_until("both replicas have had a case", || {
        ask();
        [leaving, staying].iter().all(|server| server.metric("knight_cases_total") > 0)
    });

    fleet.name(&[2]);
    leaving.wait_for_metric("knight_open_connections", |open| open == 0);
    let before = leaving.metric("knight_cases_total");
    (0..20).for_each(|_| ask());
    assert_eq!(leaving.metric("knight_cases_total"), before);
    assert_eq!(leaving.metric("grpc_server_handled_total"), 1);
}

#[test]
fn a_stock_caller_finds_an_added_replica_when_its_connection_gets_old() {
    // The library would otherwise wait 30 s between look-ups, and make them without the C library.
    const CALLER: &str = "import caller, grpc, sys
options = [('grpc.service_config', caller.SERVICE_CONFIG), ('grpc.dns_min_time_between_resolutions_ms', 100)]
stub = caller.KnightServiceStub(grpc.insecure_channel(sys.argv[1], options))
for _ in sys.stdin:
    print(stub.SolveOne(caller.pb.SolveOneRequest(size=8, start={}, target={'x': 7})).moves)";
    let fleet = Fleet::start(&["--max-connection-age", "1s"]);
    fleet.name(&[1]);
    let mut python = with_hosts(command("python"), &fleet.folder);
    python.args(["-u", "-c", CALLER, &format!("knight.test:{}", fleet.port)]);
    python
        .env("GRPC_DNS_RESOLVER", "native")
        .current_dir(repository().join("tests/callers/python"));
    let mut caller = Client::spawn(&mut python);
    assert_finds_an_added_replica(&fleet, &mut caller, "\n");
}

#[test]
fn the_server_listens_on_every_address_of_a_name_that_the_machine_has() {
    let folder = TempDir::new().unwrap();
    // The last address is reserved for documentation, so binding to it fails.
    let hosts = "127.0.0.2 knight.test\n127.0.0.3 knight.test\n192.0.2.1 knight.test\n";
    fs::write(folder.path().join("hosts"), hosts).unwrap();
    let mut server = with_hosts(command(binary("knight-server")), &folder);
    let server =
        Server::spawn(server.args(["--listen=knight.test:0", "--metrics-listen=knight.test:0"]));

    let [calls, metrics] = [&server.address, &server.metrics_address].map(|list| {
        let (_, port) = list.rsplit_once(':').unwrap();
        assert_eq!(*list, format!("127.0.0.2:{port},127.0.0.3:{port}"));
        list.split(',')
    });
    for (calls, metrics) in calls.zip(metrics) {
        assert_eq!(client(&["health", "--addr", calls], "").ok(), "SERVING\n");
        assert!(http_get(metrics, "/health", "*/*").starts_with("HTTP/1.1 200"));
    }
}
