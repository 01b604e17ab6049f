//! The documented bound on memory, against callers of every kind at once.

use std::time::Duration;

use bytes::Bytes;
use fastrand::Rng;
use futures_util::future::join_all;
use h2::client::SendRequest;
use knight_proto::v1;
use knight_tests::{
    Server,
    api::*,
    binary, command, frames, layouts,
    oracle::{KNIGHT, Xy},
};
use tokio::{task::JoinSet, time};
use tonic::Code;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

const STREAMS: u64 = 32;
const WINDOW: u64 = 64 * KIB;
const CONNECTIONS: u64 = 2;
const WORKERS: u64 = 2;
const SIDE: i32 = 320;
const AREA: u64 = SIDE as u64 * SIDE as u64;
const MESSAGE: u64 = MIB;
const CORES: u64 = 2;

/// As in docs/running.md.
const BEYOND_BUDGET: u64 = STREAMS * (2 * WINDOW + 448 * KIB)
    + CONNECTIONS * MIB
    + WORKERS * 22 * AREA
    + CORES * 12 * MESSAGE;

fn start_server(budget: u64) -> Server {
    let mut server = command(binary("counted"));
    for (flag, value) in [
        ("--work-budget", budget),
        ("--max-streams", STREAMS),
        ("--stream-window", WINDOW),
        ("--max-connections", CONNECTIONS),
        ("--workers", WORKERS),
        ("--max-search-area", AREA),
        ("--max-message-size", MESSAGE),
    ] {
        server.args([flag, &value.to_string()]);
    }
    Server::spawn(&mut server)
}

/// Encoded requests, each costly in a way of its own.
struct Menu {
    /// Two bytes a square on the wire, and eight in memory.
    long_list: Bytes,
    others: Vec<Bytes>,
}

/// A batch that takes long for its size, since its cases share no endpoint.
fn slow(cases: i32) -> Bytes {
    let case = |at: i32| (SIDE - at % 2, (at / 300, at % 300), (300 - at / 300, 299 - at % 300));
    let far: Vec<Case> = (0..cases).map(case).collect();
    frames::encode(&v1::SolveRequest { leaper: Some(leaper((40, 61))), ..batch(&far) })
}

fn menu(rng: &mut Rng) -> Menu {
    let rooms = layouts::rooms(SIDE, rng);
    let mut ends = || rooms.random_open_square(rng);
    let (start, pairs): (Xy, Vec<Case>) =
        (ends(), (0..3000).map(|_| (0, ends(), ends())).collect());
    let from_start: Vec<Case> = pairs.iter().map(|&(_, _, target)| (0, start, target)).collect();
    let blocked = vec![v1::Square::default(); MESSAGE as usize / 2 - 100];
    let listed = v1::Board { blocked, ..rectangle(SIDE, SIDE) };
    Menu {
        long_list: frames::encode(&on(listed, KNIGHT, single_with((0, (1, 1), (9, 9)), true))),
        others: [
            on(with_bitmap(&rooms), KNIGHT, batch(&pairs)),
            on(with_bitmap(&rooms), KNIGHT, batch(&from_start)),
            on(with_bitmap(&rooms), KNIGHT, single_with(pairs[0], true)),
            single_with((100_000, (0, 0), (99_999, 99_999)), true),
            batch(&vec![EASY; 25_000]),
            batch(&vec![(0, (0, 0), (0, 0)); 25_000]),
        ]
        .iter()
        .map(frames::encode)
        .collect(),
    }
}

/// Sends, perhaps only in part, reads or does not, and cancels when its time is up.
async fn play(mut connection: SendRequest<Bytes>, requests: Vec<Bytes>, mut rng: Rng) {
    let (response, mut stream) = frames::start(&mut connection);
    let (last, is_half_sent) = (requests.len() - 1, rng.u8(..4) == 0);
    for (at, request) in requests.into_iter().enumerate() {
        let length =
            if at == last && is_half_sent { rng.usize(1..request.len()) } else { usize::MAX };
        _ = stream.send_data(request.slice(..length.min(request.len())), false);
    }
    // A caller is stalled after a second, so some stay for longer.
    let (reads, stay) = (rng.bool(), rng.choice([20, 300, 2500]).unwrap());
    let listen = async {
        let mut body = response.await.ok()?.into_body();
        while reads && let Some(data) = body.data().await {
            body.flow_control().release_capacity(data.ok()?.len()).ok()?;
        }
        std::future::pending::<Option<()>>().await
    };
    _ = time::timeout(Duration::from_millis(stay), listen).await;
    stream.send_reset(h2::Reason::CANCEL);
}

fn assert_within_bound_and_all_given_back(server: &Server, budget: u64) {
    for series in ["knight_open_streams", "knight_pool_queue_depth"] {
        server.wait_for_metric(series, |now| now == 0);
    }
    server.wait_until_calls_hold_nothing();
    let (peak, bound) = (server.metric("heap_peak_bytes_total"), budget + BEYOND_BUDGET);
    assert!((budget / 3..=bound).contains(&peak), "{} MiB of {}", peak / MIB, bound / MIB);
}

#[tokio::test(flavor = "multi_thread")]
async fn random_callers_stay_within_the_bound() {
    let budget = 28 * MIB;
    let (server, mut rng) = (start_server(budget), Rng::with_seed(7562));
    let Menu { long_list, mut others } = menu(&mut rng);
    others.extend([slow(1500), long_list.clone(), long_list]);
    let connections =
        [frames::connect(&server.address).await, frames::connect(&server.address).await];

    let (mut callers, mut played) = (JoinSet::new(), 0);
    // Until every way of running out has come up.
    let has_seen_it_all = || {
        let refused = |reason| server.metric(&format!("knight_refusals_total{{reason=\"{reason}"));
        ["max_streams", "work_budget", "stuck"].map(refused).iter().all(|&calls| calls > 0)
    };
    // Asking after every call would thin out the load.
    while played < 300 || played % 50 != 0 || !has_seen_it_all() {
        assert!(played < 5000, "the server never reached each of its limits");
        let requests = (0..rng.u8(1..5)).map(|_| rng.choice(&others).unwrap().clone()).collect();
        callers.spawn(play(connections[played % 2].clone(), requests, rng.fork()));
        played += 1;
        if callers.len() as u64 > 2 * STREAMS {
            callers.join_next().await.unwrap().unwrap();
        }
    }
    callers.join_all().await;
    assert_within_bound_and_all_given_back(&server, budget);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_waits_behind_pending_answers_is_paid_for() {
    // Room for all the requests as they are sent, but not as they are decoded.
    let budget = 72 * MIB;
    let (server, menu) = (start_server(budget), menu(&mut Rng::with_seed(1)));
    let mut connection = frames::connect(&server.address).await;
    let (most, last_byte) = (
        menu.long_list.slice(..MESSAGE as usize - 1000),
        menu.long_list.slice(MESSAGE as usize - 1000..),
    );
    let mut calls: Vec<_> = (0..STREAMS).map(|_| frames::start(&mut connection)).collect();
    // So short a batch needs none of the budget, and nothing holds back the request behind it.
    for (part, is_last) in [(slow(25), false), (most, false), (last_byte, true)] {
        for (_, stream) in &mut calls {
            _ = stream.send_data(part.clone(), is_last);
        }
    }
    let ends = calls.into_iter().map(|(response, _)| frames::read_to_status(response));
    let ends = join_all(ends).await;
    assert!(ends.iter().any(|(_, status)| status.code() == Code::Ok));
    assert_within_bound_and_all_given_back(&server, budget);
}
