//! What a call costs beside busy neighbours, and what a burst leaves behind.

use std::{
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures_util::future::join_all;
use knight_proto::v1::{MapDistancesRequest, SolveOneRequest};
use knight_tests::{
    Server,
    api::{self, Case, OpenCall, Stub},
    layouts,
    oracle::{Board, KNIGHT, Xy},
};
use tokio::{runtime::Runtime, task::JoinSet};
use tonic::{Status, codec::CompressionEncoding::Gzip};

use crate::{
    measure::{mebibytes, median, race, row, time_row, timed},
    sharing::random_pairs,
};

const LONG_LEAPER: Xy = (100, 151);
const SEARCHES: &str = "knight_pool_searches_total";

/// Wall time, with default settings unless a row says otherwise.
pub fn beside_busy_neighbours() {
    let runtime = Runtime::new().unwrap();
    batch_beside_a_heavy_batch(&runtime);
    light_call_beside_heavy_calls(&runtime);
    call_beside_a_gzipped_map(&runtime);
    routes_at_once(&runtime);
}

fn batch_beside_a_heavy_batch(runtime: &Runtime) {
    let rng = &mut Rng::with_seed(1);
    let request = |board: &Board, piece, rng: &mut Rng| {
        api::on(api::with_bitmap(board), piece, api::batch(&random_pairs(board, 10_000, rng)))
    };
    let light = request(&layouts::streets(130, rng), KNIGHT, rng);
    let heavy = request(&Board::open(1000, 1000), LONG_LEAPER, rng);
    let server = Server::start(&[]);
    let time_light = || {
        let mut stub = runtime.block_on(server.connect());
        let light = api::cold(&light);
        timed(|| runtime.block_on(api::solve_batch(&mut stub, light)))
    };
    let mut beside = || {
        let searches = server.metric(SEARCHES);
        let mut stub = runtime.block_on(server.connect());
        let neighbour = runtime.block_on(OpenCall::sending(&mut stub, heavy.clone()));
        server.wait_for_metric(SEARCHES, |now| now > searches + 10);
        let outcome = time_light();
        drop(neighbour);
        server.wait_for_metric("knight_pool_busy_workers", |busy| busy == 0);
        outcome
    };
    let [beside, alone] = race(15, [&mut beside, &mut || time_light()]);
    let work = "10,000 cases on 130x130, beside another connection's batch of the (100,151) leaper on 1000x1000";
    time_row(work, beside, "alone", alone);
}

fn light_call_beside_heavy_calls(runtime: &Runtime) {
    let server = Server::start(&["--workers", "1", "--solver", "search"]);
    let corners = api::one((1000, (0, 0), (999, 999)));
    let heavy = SolveOneRequest { leaper: Some(api::leaper(LONG_LEAPER)), ..corners };
    let mut stub = runtime.block_on(server.connect());
    let one_heavy = median_latency(runtime, &mut stub, &heavy, 15);

    let mut neighbours = JoinSet::new();
    for _ in 0..16 {
        let (mut stub, heavy) = (runtime.block_on(server.connect()), heavy.clone());
        let keep_calling = async move { while stub.solve_one(heavy.clone()).await.is_ok() {} };
        neighbours.spawn_on(keep_calling, runtime.handle());
    }
    server.wait_for_metric(SEARCHES, |searches| searches > 15 + 32);
    let light = median_latency(runtime, &mut stub, &api::one(api::EASY), 31);
    let work =
        "a light `SolveOne`, beside 16 connections that each loop on a heavy one; one worker";
    time_row(work, light, "one heavy search", one_heavy);
}

fn median_latency(
    runtime: &Runtime,
    stub: &mut Stub,
    request: &SolveOneRequest,
    calls: usize,
) -> Duration {
    let call = |_| {
        // Back to back, a call could arrive before the worker has started anything else.
        thread::sleep(Duration::from_millis(3));
        timed(|| runtime.block_on(stub.solve_one(request.clone())).unwrap()).0
    };
    median((0..calls).map(call).collect())
}

fn call_beside_a_gzipped_map(runtime: &Runtime) {
    let server = Server::start(&[]);
    let connect = || runtime.block_on(server.connect());
    let receiving = connect();
    let mean_latency_during_a_map = |mut stub: Stub| {
        let mut gzip = receiving.clone().send_compressed(Gzip).accept_compressed(Gzip);
        let mut rows = runtime.block_on(gzip.map_distances(api::map(4096))).unwrap().into_inner();
        runtime.block_on(rows.message()).unwrap();
        let map = runtime.spawn(api::read_to_end(rows));
        let (began, mut calls) = (Instant::now(), 0);
        while calls == 0 || !map.is_finished() {
            runtime.block_on(stub.solve_one(api::one(api::EASY))).unwrap();
            calls += 1;
        }
        (began.elapsed() / calls, runtime.block_on(map).unwrap().0.len())
    };
    let [same, other] = race(
        7,
        [&mut || mean_latency_during_a_map(receiving.clone()), &mut || {
            mean_latency_during_a_map(connect())
        }],
    );
    time_row(
        "`SolveOne` on a connection that is receiving a gzipped map",
        same,
        "on another",
        other,
    );
}

/// Makes all the calls at once, and returns how many were refused.
fn refused<T>(
    runtime: &Runtime,
    calls: impl Iterator<Item = impl Future<Output = Result<T, Status>>>,
) -> usize {
    let outcomes = runtime.block_on(join_all(calls));
    let errors = outcomes.into_iter().filter_map(Result::err);
    errors.inspect(|error| assert_eq!(error.code(), tonic::Code::Unavailable)).count()
}

fn routes_at_once(runtime: &Runtime) {
    let rng = &mut Rng::with_seed(1);
    let board = Board::scattered(1000, 1000, 0.2, rng);
    let (server, bitmap) = (Server::start(&[]), api::with_bitmap(&board));
    let stub = runtime.block_on(server.connect());
    let calls = random_pairs(&board, 400, rng).into_iter().map(|case| {
        let request =
            SolveOneRequest { board: Some(bitmap.clone()), with_route: true, ..api::one(case) };
        let mut stub = stub.clone();
        async move { stub.solve_one(request).await }
    });
    let refused = refused(runtime, calls);
    row("400 `SolveOne` routes at once on 1000x1000", &format!("{refused} refused"), "", "", "");
}

/// Resident memory. A container's budget is the 256 MiB that the program chooses under a limit of
/// 512 MiB. No real container is used, and many of the calls are refused.
pub fn memory_of_bursts() {
    let (runtime, rng) = (Runtime::new().unwrap(), &mut Rng::with_seed(1));
    let board = Board::scattered(4096, 4096, 0.2, rng);
    let bitmap = api::with_bitmap(&board);
    let mut batches_at_once = |server: &Server, count: usize| {
        let stub = runtime.block_on(server.connect());
        let calls = (0..count).map(|_| {
            let start = board.random_open_square(rng);
            let cases: Vec<Case> =
                (0..2000).map(|_| (0, start, board.random_open_square(rng))).collect();
            let request = api::plain(api::on(bitmap.clone(), KNIGHT, api::batch(&cases)));
            let mut stub = stub.clone();
            async move { stub.solve_batch(request).await }
        });
        refused(&runtime, calls)
    };
    let memory_row = |work: &str, ours: f64, beside: &str, theirs: f64| {
        let ratio = format!("{:.2} of it", ours / theirs);
        row(work, &format!("{ours:.1} MiB"), beside, &format!("{theirs:.1} MiB"), &ratio);
    };

    let server = Server::start(&[]);
    assert_eq!(batches_at_once(&server, 24), 0);
    thread::sleep(Duration::from_secs(12));
    let [after, peak] = ["VmRSS", "VmHWM"].map(|field| mebibytes(server.pid(), field));
    memory_row(
        "server's memory 12 s after 24 `SolveBatch` calls on 4096x4096",
        after,
        "its peak",
        peak,
    );

    // This is the budget that the program chooses in a container of 512 MiB.
    let server = Server::start(&["--work-budget", "256MiB"]);
    assert!(batches_at_once(&server, 400) < 400);
    let stub = runtime.block_on(server.connect());
    let maps = (0..400).map(|_| read_map(stub.clone(), api::map(4096)));
    assert!(refused(&runtime, maps) < 400);
    let work = "server's peak memory under 400 such calls at once and then 400 maps, with a container's budget";
    memory_row(work, mebibytes(server.pid(), "VmHWM"), "the container's limit", 512.0);
}

async fn read_map(mut stub: Stub, request: MapDistancesRequest) -> Result<(), Status> {
    let mut rows = stub.map_distances(request).await?.into_inner();
    while rows.message().await?.is_some() {}
    Ok(())
}
