//! Running `knight-server`, and watching it through its logs and metrics.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    sync::{Mutex, mpsc},
    thread,
    time::Instant,
};

use knight_proto::v1::knight_service_client::KnightServiceClient;
use nix::{
    sys::{
        signal::{self, Signal},
        wait::{WaitPidFlag, waitpid},
    },
    unistd::Pid,
};
use serde_json::Value;
use tonic::transport::Channel;

use crate::{PATIENCE, api, binary, command, patience::Watchdog, wait_until};

/// Killed when dropped.
pub struct Server {
    pub address: String,
    /// What it logged up to "listening".
    pub first_logs: Vec<Value>,
    pub metrics_address: String,
    process: Child,
    _watchdog: Watchdog,
    logs: Mutex<mpsc::Receiver<Value>>,
}

impl Server {
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(command(binary("knight-server")).args(args))
    }

    /// Takes ports from the system, unless the command's flags say otherwise.
    pub fn spawn(command: &mut Command) -> Self {
        command
            .env("KNIGHT_SERVER_LISTEN", "127.0.0.1:0")
            .env("KNIGHT_SERVER_METRICS_LISTEN", "127.0.0.1:0");
        let mut process =
            command.env("KNIGHT_SERVER_LOG_FORMAT", "json").stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, logs)) =
            (BufReader::new(process.stderr.take().unwrap()).lines(), mpsc::channel());
        thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                _ = sender.send(serde_json::from_str(&line).unwrap_or(Value::String(line)));
            }
        });
        let (address, metrics_address) = (String::new(), String::new());
        let mut server = Self {
            address,
            first_logs: Vec::new(),
            metrics_address,
            _watchdog: Watchdog::over(&process),
            process,
            logs: Mutex::new(logs),
        };
        server.first_logs = server.logs_until("listening");
        let address_in = |log: Option<&Value>| log.unwrap()["address"].as_str().unwrap().to_owned();
        server.metrics_address = address_in(server.first_logs.first());
        server.address = address_in(server.first_logs.last());
        server
    }

    /// The log entries up to the next one whose message contains `message`.
    #[track_caller]
    pub fn logs_until(&self, message: &str) -> Vec<Value> {
        let mut seen: Vec<Value> = Vec::new();
        while !seen
            .last()
            .and_then(|log| log["message"].as_str())
            .is_some_and(|text| text.contains(message))
        {
            let next = self.logs.lock().unwrap().recv_timeout(PATIENCE);
            seen.push(next.unwrap_or_else(|_| panic!("no log of {message:?} in {seen:?}")));
        }
        seen
    }

    /// A client on a new connection.
    pub async fn connect(&self) -> KnightServiceClient<Channel> {
        KnightServiceClient::new(self.channel().await)
    }

    pub async fn channel(&self) -> Channel {
        api::endpoint(&self.address).connect().await.unwrap()
    }

    /// A whole response from the metrics port.
    pub fn get(&self, path: &str) -> String {
        http_get(&self.metrics_address, path, "*/*")
    }

    /// The sum of the series whose line starts with `prefix`. There must be one.
    #[track_caller]
    pub fn metric(&self, prefix: &str) -> u64 {
        self.metric_if_any(prefix).unwrap_or_else(|| panic!("no series starts with {prefix}"))
    }

    /// A series with labels appears when it first counts something.
    pub fn metric_if_any(&self, prefix: &str) -> Option<u64> {
        let page = self.get("/metrics");
        assert!(page.starts_with("HTTP/1.1 200"), "{page}");
        let series = page.lines().filter(|line| line.starts_with(prefix));
        let values = series.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap());
        values.reduce(|sum, value| sum + value)
    }

    #[track_caller]
    pub fn wait_for_metric(&self, prefix: &str, is_wanted: impl Fn(u64) -> bool) {
        let has_changed = || self.metric_if_any(prefix).is_some_and(&is_wanted);
        wait_until(&format!("{prefix} changes"), has_changed);
    }

    /// Waits until all that is reserved is the cache's.
    #[track_caller]
    pub fn wait_until_calls_hold_nothing(&self) {
        let is_all_cached =
            || self.metric("knight_work_reserved_bytes") == self.metric("knight_board_cache_bytes");
        wait_until("the calls' memory is free", is_all_cached);
    }

    /// Waits until the server has stopped taking cases, and returns how many it took.
    pub async fn wait_for_stall(&self) -> u64 {
        let (mut stub, mut taken, mut unchanged) = (self.connect().await, 0, 0);
        // Counting round trips, unlike a clock, keeps pace with a slow machine.
        let began = Instant::now();
        while unchanged < 50 {
            assert!(began.elapsed() < PATIENCE, "the server never stalled, and took {taken} cases");
            api::solve(&mut stub, Vec::new()).await;
            let now = self.metric("knight_cases_total");
            (taken, unchanged) = (now, if now == taken && now > 0 { unchanged + 1 } else { 0 });
        }
        taken
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: Signal) {
        signal::kill(Pid::from_raw(self.pid() as i32), signal).unwrap();
    }

    /// Stops it where it is. Its kernel still takes connections and bytes.
    pub fn freeze(&self) {
        self.signal(Signal::SIGSTOP);
        waitpid(Pid::from_raw(self.pid() as i32), Some(WaitPidFlag::WUNTRACED)).unwrap();
    }

    /// Kills it, and waits until its port is free.
    pub fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        self.exit_code();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the server exits", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn http_get(address: &str, path: &str, accept: &str) -> String {
    let mut socket = TcpStream::connect(address).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\naccept: {accept}\r\n\r\n");
    socket.write_all(request.as_bytes()).unwrap();
    io::read_to_string(socket).unwrap()
}
