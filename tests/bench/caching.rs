//! What batches with one start cost beside each other, on a large board that the server has not
//! seen. All times are the server's CPU.

use std::{fmt::Write, fs, time::Duration};

use fastrand::Rng;
use futures_util::future::join_all;
use knight_proto::v1::SolveRequest;
use knight_tests::{
    Server,
    api::{self, Case, OpenCall, Stub},
    binary, command,
    oracle::{Board, KNIGHT},
};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{
    judge::run,
    measure::{cpu_time, race, time_row},
};

pub fn beside_other_calls() {
    let (runtime, mut rng) = (Runtime::new().unwrap(), Rng::with_seed(1));
    let board = Board::scattered(4096, 4096, 0.2, &mut rng);
    let batches = [(); 24].map(|()| {
        let start = board.random_open_square(&mut rng);
        (0..2000).map(|_| (0, start, board.random_open_square(&mut rng))).collect::<Vec<Case>>()
    });
    let bitmap = api::with_bitmap(&board);
    let requests = batches.each_ref().map(|it| api::on(bitmap.clone(), KNIGHT, api::batch(it)));

    beside_an_idle_stream(&runtime, &requests[0], &requests[1..9]);
    at_once(&runtime, &requests);
    on_many_streams(&board, &batches.concat());
    alternating_sizes(&runtime);
}

fn start_server() -> Server {
    Server::start(&["--workers", "2"])
}

fn cpu_of<T>(server: &Server, work: impl FnOnce() -> T) -> (Duration, T) {
    let before = cpu_time(server.pid());
    let answers = work();
    (cpu_time(server.pid()).saturating_sub(before), answers)
}

async fn solve_batch(mut stub: Stub, request: &SolveRequest) -> Vec<i32> {
    let response = stub.solve_batch(api::plain(request.clone())).await.unwrap();
    response.into_inner().batch.unwrap().moves
}

fn beside_an_idle_stream(runtime: &Runtime, request: &SolveRequest, of_idle: &[SolveRequest]) {
    let after = |earlier: &[SolveRequest]| {
        let server = start_server();
        let mut stub = runtime.block_on(server.connect());
        let mut idle = runtime.block_on(OpenCall::start(&mut stub)).unwrap();
        for request in earlier {
            idle.requests.send(request.clone()).unwrap();
            runtime.block_on(idle.next()).unwrap();
        }
        cpu_of(&server, || runtime.block_on(solve_batch(stub, request)))
    };
    let [beside, alone] = race(5, [&mut || after(of_idle), &mut || after(&[])]);
    let work = "2,000 cases from one start on 4096x4096, beside an idle stream that has asked eight such batches";
    time_row(work, beside, "alone", alone);
}

fn at_once(runtime: &Runtime, requests: &[SolveRequest]) {
    let on_a_new_server = |is_at_once: bool| {
        let server = start_server();
        let stub = runtime.block_on(server.connect());
        let calls = requests.iter().map(|request| solve_batch(stub.clone(), request));
        cpu_of(&server, || {
            if is_at_once {
                runtime.block_on(join_all(calls))
            } else {
                calls.map(|call| runtime.block_on(call)).collect()
            }
        })
    };
    let [together, in_turn] =
        race(3, [&mut || on_a_new_server(true), &mut || on_a_new_server(false)]);
    time_row("24 such `SolveBatch` calls at once", together, "one after another", in_turn);
}

fn on_many_streams(board: &Board, cases: &[Case]) {
    let folder = TempDir::new().unwrap();
    let mut input = String::new();
    for (_, start, target) in cases {
        writeln!(input, "{} {} {} {}", start.0, start.1, target.0, target.1).unwrap();
    }
    fs::write(folder.path().join("input"), input).unwrap();
    fs::write(folder.path().join("board"), board.to_text()).unwrap();
    let with_streams = |streams: &str| {
        let server = start_server();
        let mut client = command(binary("knight-client"));
        client.args(["--addr", &server.address, "--streams", streams, "--format", "pairs"]);
        client.arg("--board").arg(folder.path().join("board"));
        cpu_of(&server, || run(&mut client, folder.path()).1)
    };
    let [many, one] = race(3, [&mut || with_streams("16"), &mut || with_streams("1")]);
    time_row("the same cases from one client with `--streams 16`", many, "one stream", one);
}

fn alternating_sizes(runtime: &Runtime) {
    let server = start_server();
    let stub = runtime.block_on(server.connect());
    let [mut alternating, mut one_size] = [[4000, 4001], [4000, 4000]].map(|sides| {
        let case = |index: i32| {
            let (x, y) = (index % 3000, index / 2);
            (sides[index as usize % 2], (x, y), (x + 2, y + 3))
        };
        let cases: Vec<Case> = (0..5000).map(case).collect();
        let request = SolveRequest { leaper: Some(api::leaper((2, 3))), ..api::batch(&cases) };
        let (server, stub) = (&server, &stub);
        move || cpu_of(server, || runtime.block_on(solve_batch(stub.clone(), &request)))
    });
    let [alternating, one_size] = race(31, [&mut alternating, &mut one_size]);
    let work = "5,000 one-move cases of the (2,3) leaper, with sizes alternating 4000 and 4001";
    time_row(work, alternating, "one size", one_size);
}
