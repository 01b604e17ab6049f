//! The example callers, on the stock gRPC libraries: directly, and through each shipped proxy config.

use std::{
    fmt::Write,
    fs,
    io::{BufRead, BufReader, Lines},
    mem,
    net::TcpListener,
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Child, Command},
    sync::LazyLock,
    thread,
};

use knight_tests::{
    Client, PATIENCE, Relay, Server,
    api::ALWAYS_SEARCH,
    client, command, layouts,
    oracle::{Board, KNIGHT},
    repository, wait_until,
};
use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::{
    proxies::{PROXIES, StartProxy, assert_interrupt_stops_the_work},
    run,
};

const CALLERS: [fn() -> Command; 3] = [go, python, node];

/// The cases of a caller's first call, which are as many as a batch may have.
const FULL_BATCH: u64 = 65_536;

/// The cases of all a caller's calls: the batch, the stream, the route and those past the wall.
const ALL_CASES: u64 = FULL_BATCH + 1_000_000 + 1 + 1000;

/// The lines that a caller prints before it asks about its walled board.
const LINES_BEFORE_THE_BOARD: usize = 1 + 1000 + 1;

fn go() -> Command {
    const PROGRAM: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-caller");
    static BUILT: LazyLock<String> =
        LazyLock::new(|| run("tests/callers/go", "go", &["build", "-o", PROGRAM, "."]).ok());
    LazyLock::force(&BUILT);
    command(PROGRAM)
}

fn python() -> Command {
    let mut python = command("python");
    python.arg("-u").arg(repository().join("tests/callers/python/caller.py"));
    python
}

fn node() -> Command {
    let mut node = command("node");
    // Node would buffer any amount of output, and so could not be throttled.
    node.args(["--import", "data:text/javascript,process.stdout._handle.setBlocking(true)"]);
    node.arg(repository().join("tests/callers/node/caller.js"));
    node
}

/// Runs some lines of Python with the example as the module `caller`, and a stub.
fn python_script(lines: &str, address: &str) -> Client {
    const SET_UP: &str = "import caller, grpc, sys, time
stub = caller.KnightServiceStub(caller.connect(sys.argv[1]))";
    let mut python = command("python");
    python.args(["-u", "-c", &format!("{SET_UP}\n{lines}"), address]);
    Client::spawn(python.current_dir(repository().join("tests/callers/python")))
}

/// What every caller prints, worked out with the oracle and our own client's map.
static EXPECTED: LazyLock<String> = LazyLock::new(|| {
    let map = client(&["map", "0,0", "--size", "1000"], "").ok();
    let most = |row: &str| row.split(' ').map(|moves| moves.parse::<u32>().unwrap()).max().unwrap();
    let small = Board::open(16, 16);
    let all_pairs = small.squares().flat_map(|start| small.distances(KNIGHT, start));
    let mut text = format!("one batch: at most {}\n", all_pairs.max().unwrap());
    for (y, row) in map.lines().enumerate() {
        writeln!(text, "row {y}: at most {}", most(row)).unwrap();
    }
    // A library that leaves out the fields that are 0 would lose the first square.
    text += "route: 0,0 1,2 2,4\n";
    let mut walled = Board::open(1000, 1000);
    layouts::paint(&mut walled, (500, 0), (2, 900), true);
    let distances = walled.distances(KNIGHT, (0, 0));
    for y in 0..1000 {
        writeln!(text, "past the wall to row {y}: {}", distances[walled.index((999, y))]).unwrap();
    }
    text
});

/// A caller that can get only some 300 lines ahead of the test, where a pipe would take them all.
struct Throttled {
    process: Child,
    lines: Lines<BufReader<UnixStream>>,
    printed: String,
}

impl Throttled {
    fn start(mut caller: Command, address: &str) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(PATIENCE)).unwrap();
        let process = caller.arg(address).stdout(OwnedFd::from(theirs)).spawn().unwrap();
        Self { process, lines: BufReader::with_capacity(1, ours).lines(), printed: String::new() }
    }

    fn read(&mut self, lines: usize) {
        for line in self.lines.by_ref().take(lines) {
            writeln!(self.printed, "{}", line.unwrap()).unwrap();
        }
    }

    fn assert_finishes(mut self) {
        self.read(usize::MAX);
        assert!(self.process.wait().unwrap().success() && self.printed == *EXPECTED);
    }
}

impl Drop for Throttled {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn no_call_fails_because_its_connection_gets_old() {
    for caller in CALLERS {
        let server = Server::start(&[
            "--max-connection-age=100ms",
            "--log-level=knight_server=info,knight_server_runtime::host=debug",
        ]);
        Throttled::start(caller(), &server.address).assert_finishes();
        server.logs_until("reached its maximum age");
        // A call that was cut short and made again would have some of its cases answered twice.
        assert_eq!(server.metric("knight_cases_total"), ALL_CASES);
    }
}

#[test]
fn each_resumes_its_stream_after_a_restart() {
    for caller in CALLERS {
        let mut server = Server::start(&[]);
        let mut caller = Throttled::start(caller(), &server.address);
        caller.read(100);
        server.kill();

        let restarted = Server::start(&["--listen", &server.address]);
        caller.assert_finishes();
        assert!((2..=902_001).contains(&restarted.metric("knight_cases_total")));
    }
}

/// The calls that named a board which the server did not have.
fn not_found(server: &Server) -> u64 {
    let page = server.get("/metrics");
    let series = page.lines().filter(|it| it.contains("SolveOne") && it.contains("NotFound"));
    series.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

#[test]
fn each_sends_its_board_again_after_a_restart() {
    for caller in CALLERS {
        let mut server = Server::start(&[]);
        let mut caller = Throttled::start(caller(), &server.address);
        caller.read(LINES_BEFORE_THE_BOARD + 100);
        assert_eq!(not_found(&server), 0);
        server.kill();

        let restarted = Server::start(&["--listen", &server.address]);
        caller.assert_finishes();
        assert_eq!(not_found(&restarted), 1);
        assert!(restarted.metric("knight_board_cache_hits_total") > 300);
    }
}

#[test]
fn behind_each_proxy_each_soon_has_its_board_on_all_three_replicas() {
    for (caller, proxy) in CALLERS.into_iter().flat_map(|it| PROXIES.map(|proxy| (it, proxy))) {
        let servers = [(); 3].map(|()| Server::start(&[]));
        let proxy = proxy(servers.each_ref());
        Throttled::start(caller(), &proxy.address).assert_finishes();
        let refusals: u64 = servers.iter().map(not_found).sum();
        assert!((1..=3).contains(&refusals), "{refusals}");
        assert!(servers.iter().all(|server| server.metric("knight_board_cache_hits_total") > 100));
    }
}

#[test]
fn each_waits_out_a_restart_that_outlasts_its_retries() {
    let wait_out = |caller: fn() -> Command| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let mut caller = Throttled::start(caller(), &address);
        // With gRPC's backoff, the sixth connection comes after about 16 s. A call that did not wait
        // for the channel to be ready would have used up its attempts in 12 s.
        listener.set_nonblocking(true).unwrap();
        for _ in 0..6 {
            let mut has_ended = || caller.process.try_wait().unwrap().is_some();
            wait_until("it connects", || listener.accept().is_ok() || has_ended());
        }
        drop(listener);
        let _server = Server::start(&["--listen", &address]);
        caller.assert_finishes();
    };
    thread::scope(|scope| {
        for caller in CALLERS {
            scope.spawn(move || wait_out(caller));
        }
    });
}

#[test]
fn each_carries_a_full_batch_across_a_restart_directly_and_behind_each_proxy() {
    let carry = |caller: fn() -> Command, proxy: Option<StartProxy>| {
        let mut server = Server::start(&[]);
        // The upload takes seconds through this relay, so the server dies in the middle of the call.
        let relay = Relay::narrow(&server.address, 500_000);
        let listen = mem::replace(&mut server.address, relay.address.clone());
        let proxy = proxy.map(|start| start([&server; 3]));
        let address = proxy.as_ref().map_or(&relay.address, |proxy| &proxy.address);
        let mut caller = Client::spawn(caller().arg(address));
        server.wait_for_metric("knight_open_streams", |open| open > 0);
        wait_until("the upload begins", || relay.upstream.bytes() > 50_000);
        server.kill();

        let restarted =
            Server::start(&["--listen", &listen, "--metrics-listen", &server.metrics_address]);
        assert_eq!(caller.read_line().lines().next(), EXPECTED.lines().next(), "{address}");
        assert!(restarted.metric("knight_cases_total") >= FULL_BATCH);
    };
    for proxy in [None].into_iter().chain(PROXIES.map(Some)) {
        thread::scope(|scope| {
            for caller in CALLERS {
                scope.spawn(move || carry(caller, proxy));
            }
        });
    }
}

#[test]
fn behind_each_proxy_each_outlasts_a_drain_and_then_a_kill() {
    for (caller, proxy) in CALLERS.into_iter().flat_map(|it| PROXIES.map(|proxy| (it, proxy))) {
        let servers = [(); 3].map(|()| Server::start(&[]));
        let proxy = proxy(servers.each_ref());
        let mut caller = Throttled::start(caller(), &proxy.address);
        let mut left: Vec<&Server> = servers.iter().collect();
        for (lines, signal) in [(20, Signal::SIGTERM), (450, Signal::SIGKILL)] {
            caller.read(lines);
            let in_use = left.iter().position(|server| server.metric("knight_open_streams") > 0);
            left.remove(in_use.unwrap()).signal(signal);
        }
        caller.assert_finishes();
        assert!(left[0].metric("knight_cases_total") > FULL_BATCH);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn behind_each_proxy_each_keeps_a_window_and_may_stop_reading() {
    for (caller, proxy) in CALLERS.into_iter().flat_map(|it| PROXIES.map(|proxy| (it, proxy))) {
        let server = Server::start(&[]);
        let proxy = proxy([&server; 3]);
        let mut caller = Throttled::start(caller(), &proxy.address);
        caller.read(2);
        assert!(server.wait_for_stall().await < FULL_BATCH + 399_000);
        caller.assert_finishes();
        assert_eq!(server.metric("knight_cases_total"), ALL_CASES, "nothing was sent twice");
    }
}

#[test]
fn behind_haproxy_python_may_take_its_time_over_each_response() {
    const SLOWLY: &str = "requests = [caller.pb.SolveRequest(batch=caller.row(0))] * 2000
print(sum(1 for _ in caller.solve(stub, requests) if not time.sleep(0.001)))";
    let server = Server::start(&[]);
    let proxy = PROXIES[0]([&server; 3]);
    let mut script = python_script(SLOWLY, &proxy.address);
    wait_until("it ends", || script.process.try_wait().unwrap().is_some());
    assert_eq!(script.finish().ok(), "2000\n");
}

#[test]
fn behind_each_proxy_a_stream_that_the_server_ends_gets_its_answers_and_its_status() {
    const ENDED_EARLY: &str = "import threading
good, malformed = caller.pb.SolveRequest(batch=caller.row(0)), caller.pb.SolveRequest()
def requests(ended):
    yield from [good] * 5 + [malformed]
    ended.wait()
for _ in range(30):
    ended, answers = threading.Event(), 0
    try:
        for _ in stub.Solve(requests(ended)):
            answers += 1
    except grpc.RpcError as error:
        print(answers, error.code().name)
    ended.set()";
    let server = Server::start(&[]);
    for proxy in PROXIES.map(|start| start([&server; 3])) {
        let printed = python_script(ENDED_EARLY, &proxy.address).feed("").finish().ok();
        assert_eq!(printed, "5 INVALID_ARGUMENT\n".repeat(30));
    }
}

#[test]
fn behind_each_proxy_an_interrupt_of_each_stops_the_work() {
    for (caller, proxy) in CALLERS.into_iter().flat_map(|it| PROXIES.map(|proxy| (it, proxy))) {
        let server = Server::start(ALWAYS_SEARCH);
        let proxy = proxy([&server; 3]);
        let caller = Client::spawn(caller().arg(&proxy.address));
        server.wait_for_metric("knight_cases_total", |cases| cases >= FULL_BATCH);
        assert_interrupt_stops_the_work(&caller, &server, FULL_BATCH + 59_000);
    }
}

#[test]
fn the_documented_service_config_carries_plain_calls_across_a_restart() {
    const UNTIL_TOLD: &str = "import select
while not select.select([sys.stdin], [], [], 0)[0]:
    answer = stub.SolveBatch(caller.pb.SolveBatchRequest(batch=caller.row(0))).batch
    assert caller.most_moves(answer) == 501";
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let page = read("docs/api.md");
    let mut blocks =
        page.split("```json\n").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let config = blocks.find(|block| block.contains("retryPolicy")).unwrap();
    for caller in ["go/main.go", "python/caller.py", "node/caller.js"] {
        assert!(read(&format!("tests/callers/{caller}")).contains(config), "{caller}");
    }

    // With real searches, a call is nearly always under way.
    let mut server = Server::start(ALWAYS_SEARCH);
    let script = python_script(UNTIL_TOLD, &server.address);
    for signal in [Signal::SIGKILL, Signal::SIGTERM] {
        server.wait_for_metric("knight_pool_searches_total", |searches| searches > 1000);
        server.signal(signal);
        server.exit_code();
        server = Server::start(&[ALWAYS_SEARCH, &["--listen", &server.address]].concat());
    }
    server.wait_for_metric("knight_cases_total", |cases| cases > 0);
    script.feed("").finish().ok();
}

#[test]
fn go_retries_a_refused_batch_and_reaches_a_socket() {
    let folder = TempDir::new().unwrap();
    let socket = format!("unix:{}", folder.path().join("knight.sock").display());
    let server = Server::start(&["--listen", &socket, "--max-streams", "1"]);
    let mut occupant = Client::start(&["--addr", &socket]);
    occupant.write("2\n8 0 0 7 0\n");
    occupant.read_line();

    let caller = Throttled::start(go(), &socket);
    let is_refusal = |line: &str| line.contains("SolveBatch") && line.contains("Unavailable");
    let has_refused =
        || server.get("/metrics").lines().any(|it| is_refusal(it) && !it.ends_with(" 0"));
    wait_until("the batch is refused", has_refused);
    drop(occupant);
    caller.assert_finishes();
}

#[test]
fn python_reaches_a_list_or_a_socket_with_the_documented_option() {
    const CALL: &str = "import grpc, sys
channel = grpc.insecure_channel(sys.argv[1], [('grpc.default_authority', 'knight')])
print(channel.unary_unary('/grpc.health.v1.Health/Check')(b'', timeout=60).hex())";
    let folder = TempDir::new().unwrap();
    let socket = format!("unix:{}", folder.path().join("knight.sock").display());
    let servers = [&[][..], &[], &["--listen", &socket]].map(Server::start);
    for target in [&format!("ipv4:{},{}", servers[0].address, servers[1].address), &socket] {
        assert_eq!(run(".", "python", &["-c", CALL, target]).ok(), "0801\n", "SERVING");
    }
}

#[test]
fn plain_protoc_makes_go_stubs_in_the_package_that_it_always_had() {
    let (folder, mut args) =
        (TempDir::new().unwrap(), vec!["-m".into(), "grpc_tools.protoc".into()]);
    for plugin in ["go", "go-grpc"] {
        let name = format!("protoc-gen-{plugin}");
        let path = run("tests/callers/go", "go", &["tool", "-n", &name]).ok();
        args.push(format!("--plugin={name}={}", path.trim_end()));
        args.push(format!("--{plugin}_out={}", folder.path().display()));
    }
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    run(".", "python", &[&args[..], &["-I", "proto", "knight/v1/knight.proto"]].concat()).ok();
    for file in ["knight.pb.go", "knight_grpc.pb.go"] {
        let code = fs::read_to_string(folder.path().join("knight/v1").join(file)).unwrap();
        assert!(code.contains("\npackage v1\n") && code.contains("SolveBatch"), "{file}");
    }
}
