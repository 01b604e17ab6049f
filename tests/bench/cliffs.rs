//! No setting or order of input should be much slower than its neighbour. All is the server's CPU.

use std::{iter, time::Duration};

use fastrand::Rng;
use knight_proto::v1::{SolveRequest, solve_response::Form};
use knight_tests::{
    Server,
    api::{self, Case, OpenCall},
    binary, command, layouts,
    oracle::{Board, KNIGHT, Xy},
};
use tokio::runtime::Runtime;
use tonic::Code;

use crate::{
    measure::{cpu_time, race, time_row},
    sharing::random_pairs,
};

/// The CPU time of one stream to a new server with these flags, and the counts that it was given.
pub fn cold_stream(
    flags: &[&str],
    requests: Vec<SolveRequest>,
) -> impl FnMut() -> (Duration, Vec<i32>) + use<> {
    let flags: Vec<String> = flags.iter().map(ToString::to_string).collect();
    let runtime = Runtime::new().unwrap();
    move || {
        let server = Server::spawn(command(binary("knight-server")).args(&flags));
        let (mut stub, before) = (runtime.block_on(server.connect()), cpu_time(server.pid()));
        let responses = runtime.block_on(api::solve(&mut stub, requests.clone()));
        let moves = responses.into_iter().flat_map(|response| match response.form.unwrap() {
            Form::Single(answer) => vec![answer.moves()],
            Form::Batch(answer) => answer.moves,
        });
        (cpu_time(server.pid()).saturating_sub(before), moves.collect())
    }
}

/// A request for each case. The first `whole` of them carry the board.
fn singles(board: &Board, cases: &[Case], whole: usize, with_route: bool) -> Vec<SolveRequest> {
    let sent = api::with_bitmap(board);
    let request = |(at, &case): (usize, &Case)| {
        let single = api::single_with(case, with_route);
        if at < whole { api::on(sent.clone(), KNIGHT, single) } else { api::on_same_board(single) }
    };
    cases.iter().enumerate().map(request).collect()
}

/// Pairs whose gap along each axis is at most `reach`, and for which `is_wanted`.
pub fn near(
    board: &Board,
    reach: i32,
    count: usize,
    is_wanted: fn(Xy) -> bool,
    rng: &mut Rng,
) -> Vec<Case> {
    let pair =
        || (board.random_open_square(rng), (rng.i32(-reach..=reach), rng.i32(-reach..=reach)));
    let pairs = iter::repeat_with(pair).filter(|&(_, gap)| is_wanted(gap));
    let cases = pairs.map(|((x, y), (dx, dy))| (0, (x, y), (x + dx, y + dy)));
    cases.filter(|case| board.is_open(case.2)).take(count).collect()
}

fn is_one_move((dx, dy): Xy) -> bool {
    (dx * dy).abs() == 2
}

pub fn of_a_large_board() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(4096, &mut rng);
    let cases = near(&board, 2, 20_000, is_one_move, &mut rng);
    let [mut twice, mut once] =
        [2, 1].map(|whole| cold_stream(&[], singles(&board, &cases, whole, false)));
    let [twice, once] = race(15, [&mut twice, &mut once]);
    time_row("20,000 `same_board` singles on 4096x4096, sent twice", twice, "sent once", once);

    let cases: Vec<Case> =
        random_pairs(&board, 200, &mut rng).into_iter().map(|it| (0, (2040, 2040), it.2)).collect();
    let [mut many, mut two] = ["64", "2"]
        .map(|workers| cold_stream(&["--workers", workers], singles(&board, &cases, 1, false)));
    let [many, two] = race(7, [&mut many, &mut two]);
    time_row("200 singles from one square of it, `--workers 64`", many, "`--workers 2`", two);
}

pub fn of_shortcuts() {
    let compare = |work: &str, requests: Vec<SolveRequest>| {
        let [mut auto, mut search] = ["auto", "search"]
            .map(|solver| cold_stream(&["--workers", "1", "--solver", solver], requests.clone()));
        let [auto, search] = race(9, [&mut auto, &mut search]);
        time_row(work, auto, "`--solver search`", search);
    };
    let batch = |board: &Board, piece: Xy, cases: &[Case]| {
        vec![api::on(api::with_bitmap(board), piece, api::batch(cases))]
    };
    let rng = &mut Rng::with_seed(1);

    let board = layouts::rooms(1024, rng);
    let middling = near(&board, 200, 300, |(dx, dy)| dx.abs().max(dy.abs()) >= 100, rng);
    let cases = [middling, near(&board, 2, 20_000, is_one_move, rng)].concat();
    let work = "1024x1024 rooms: 300 cases of middling length, then 20,000 of one move";
    compare(work, batch(&board, KNIGHT, &cases));

    let board = layouts::rooms(2048, rng);
    let cases = near(&board, 40, 30_000, |_| true, rng);
    compare("2048x2048 rooms: 30,000 pairs within 40 squares", batch(&board, KNIGHT, &cases));

    let board = Board::open(400, 400);
    let cases = random_pairs(&board, 100, rng);
    compare("100 cases of the (100,151) leaper; open 400x400", batch(&board, (100, 151), &cases));

    for (side, corridor) in [(640, 14), (300, 4)] {
        let board = layouts::maze(side, corridor, rng);
        let work = format!("200 routes in a {side}x{side} maze, {corridor} wide");
        compare(&work, singles(&board, &random_pairs(&board, 200, rng), 1, true));
    }
}

/// The server is at its `--max-streams`, so it refuses every call that is timed.
pub fn of_refusals() {
    const CALLS: u32 = 3000;
    let runtime = Runtime::new().unwrap();
    let [mut many, mut few] = [2048, 10].map(|open| {
        let server = Server::start(&["--max-streams", &open.to_string()]);
        let mut stub = runtime.block_on(server.connect());
        let calls: Vec<_> =
            (0..open).map(|_| runtime.block_on(OpenCall::start(&mut stub)).unwrap()).collect();
        let (runtime, mut stub) = (&runtime, runtime.block_on(server.connect()));
        move || {
            let before = cpu_time(server.pid());
            for _ in 0..CALLS {
                let refusal = runtime.block_on(stub.solve_one(api::one(api::EASY))).unwrap_err();
                assert_eq!((refusal.code(), calls.len()), (Code::Unavailable, open));
            }
            (cpu_time(server.pid()).saturating_sub(before) / CALLS, ())
        }
    });
    let [many, few] = race(9, [&mut many, &mut few]);
    time_row("refusing a call with 2,048 open", many, "with 10 open", few);
}
