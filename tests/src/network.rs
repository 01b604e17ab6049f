//! What loopback lacks: distance, narrow links, links that break, and addresses where nothing listens.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use tokio::net::TcpSocket;

/// Bound but not listening, so that no other test is given its port.
pub struct ClosedPort {
    pub address: String,
    _socket: TcpSocket,
}

impl Default for ClosedPort {
    fn default() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        // A server that is told this address may then bind it too.
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self { address: socket.local_addr().unwrap().to_string(), _socket: socket }
    }
}

/// A TCP relay that holds bytes back, and counts those on their way to the server.
pub struct Relay {
    pub address: String,
    pub upstream: Arc<Traffic>,
}

#[derive(Default)]
pub struct Traffic {
    connections: AtomicUsize,
    bytes: AtomicUsize,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

impl Traffic {
    pub fn connections(&self) -> usize {
        self.connections.load(Relaxed)
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub fn most_in_flight(&self) -> usize {
        self.most_in_flight.load(Relaxed)
    }
}

/// What one direction of a connection is like.
#[derive(Clone, Copy, Default)]
struct Way {
    delay: Duration,
    per_byte: Duration,
    breaks_after: Option<usize>,
    stalls_after: Option<usize>,
}

impl Relay {
    pub fn distant(server: &str, round_trip: Duration) -> Self {
        let way = Way { delay: round_trip / 2, ..Way::default() };
        Self::start(server, way, way)
    }

    /// Only the way to the server is narrow. Each connection has that much.
    pub fn narrow(server: &str, bytes_a_second: u32) -> Self {
        let per_byte = Duration::from_secs(1) / bytes_a_second;
        Self::start(server, Way { per_byte, ..Way::default() }, Way::default())
    }

    /// Cuts each connection once so much has come back on it.
    pub fn breaking(server: &str, bytes: usize) -> Self {
        Self::start(server, Way::default(), Way { breaks_after: Some(bytes), ..Way::default() })
    }

    /// Leaves the first connection open but silent once so much has come back on it.
    pub fn stalling_once(server: &str, bytes: usize) -> Self {
        Self::start(server, Way::default(), Way { stalls_after: Some(bytes), ..Way::default() })
    }

    fn start(server: &str, there: Way, mut back: Way) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
        let (address, upstream) = (listener.local_addr().unwrap(), Arc::new(Traffic::default()));
        let counted = Arc::clone(&upstream);
        thread::spawn(move || {
            for caller in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&server) else { continue };
                counted.connections.fetch_add(1, Relaxed);
                carry(&caller, &server, there, Arc::clone(&counted));
                carry(&server, &caller, back, Arc::default());
                back.stalls_after = None;
            }
        });
        Self { address: address.to_string(), upstream }
    }
}

fn carry(from: &TcpStream, to: &TcpStream, way: Way, seen: Arc<Traffic>) {
    let Way { delay, per_byte, breaks_after, stalls_after } = way;
    let mut from = from.try_clone().unwrap().take(breaks_after.map_or(u64::MAX, |it| it as u64));
    let mut to = to.try_clone().unwrap();
    to.set_nodelay(true).unwrap();
    let ((pieces, due), delivered) = (mpsc::channel(), Arc::clone(&seen));
    thread::spawn(move || {
        let mut buffer = vec![0; if per_byte.is_zero() { 256 << 10 } else { 1500 }];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let total = seen.bytes.fetch_add(length, Relaxed) + length;
            if stalls_after.is_some_and(|most| total > most) {
                continue;
            }
            seen.most_in_flight
                .fetch_max(seen.in_flight.fetch_add(length, Relaxed) + length, Relaxed);
            thread::sleep(per_byte * length as u32);
            _ = pieces.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
        if from.limit() == 0 {
            _ = from.get_ref().shutdown(Shutdown::Both);
        }
    });
    thread::spawn(move || {
        for (at, piece) in due {
            thread::sleep(at.saturating_duration_since(Instant::now()));
            delivered.in_flight.fetch_sub(piece.len(), Relaxed);
            if to.write_all(&piece).is_err() {
                break;
            }
        }
        _ = to.shutdown(Shutdown::Write);
    });
}
