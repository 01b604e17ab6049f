//! What a board costs a service that asks about it again and again. Every server has two workers.

use std::{fmt::Write, fs, iter, time::Duration};

use fastrand::Rng;
use knight_proto::v1::{self, SolveOneRequest, SolveRequest};
use knight_tests::{
    Server,
    api::{self, Case, OpenCall, Stub},
    binary, command, layouts,
    oracle::{Board, KNIGHT, Xy},
};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{
    cliffs::{cold_stream, near},
    judge::run,
    measure::{cpu_time, median, race, time_row, timed},
    sharing::{checked, random_pairs},
};

const TWO_WORKERS: &[&str] = &["--workers", "2"];

/// A server with an open connection, to which calls are made one at a time.
struct Caller {
    runtime: Runtime,
    stub: Stub,
    server: Server,
}

impl Caller {
    fn start() -> Self {
        // A board that is new each time has three more rows.
        let flags = [TWO_WORKERS, &["--max-search-area", "17000000"]].concat();
        let (server, runtime) = (Server::start(&flags), Runtime::new().unwrap());
        Self { stub: runtime.block_on(server.connect()), runtime, server }
    }

    fn ask(&self, board: Option<&v1::Board>, case: Case) -> v1::SolveOneResponse {
        let request = SolveOneRequest { board: board.cloned(), ..api::one(case) };
        self.runtime.block_on(self.stub.clone().solve_one(request)).unwrap().into_inner()
    }

    fn id_of(&self, board: &Board, case: Case) -> v1::Board {
        api::by_id(&self.ask(Some(&api::with_bitmap(board)), case).board_id)
    }

    /// The server's CPU time for each call, and the counts.
    fn cpu_of(
        &self,
        board: impl Fn() -> Option<v1::Board>,
        cases: &[Case],
    ) -> (Duration, Vec<i32>) {
        let before = cpu_time(self.server.pid());
        let moves = cases.iter().map(|&case| self.ask(board().as_ref(), case).moves()).collect();
        (cpu_time(self.server.pid()).saturating_sub(before) / cases.len() as u32, moves)
    }

    /// Prints a row of calls by id, beside calls that are look-ups.
    fn beside_look_ups(&self, work: &str, id: &v1::Board, cases: &[Case], expected: &Vec<i32>) {
        let (easy, fives) = (vec![api::EASY; cases.len()], vec![5; cases.len()]);
        let mut by_id = || checked(self.cpu_of(|| Some(id.clone()), cases), expected);
        let [by_id, open] =
            race(9, [&mut by_id, &mut || checked(self.cpu_of(|| None, &easy), &fives)]);
        time_row(work, by_id, "`SolveOne` on an open board", open);
    }
}

fn textbook(board: &Board, cases: &[Case]) -> Vec<i32> {
    cases.iter().map(|&(_, start, target)| board.distance(KNIGHT, start, target)).collect()
}

fn from(start: Xy, board: &Board, count: usize, rng: &mut Rng) -> Vec<Case> {
    (0..count).map(|_| (0, start, board.random_open_square(rng))).collect()
}

pub fn by_id() {
    let (caller, rng) = (Caller::start(), &mut Rng::with_seed(1));
    let board = Board::scattered(4096, 4096, 0.2, rng);
    // The textbook search clears the whole board for each case, so there are few different ones.
    let cases = near(&board, 20, 100, |_| true, rng);
    let expected = textbook(&board, &cases);
    let id = caller.id_of(&board, cases[0]);
    let work = "`SolveOne` by id, for a pair within 20 squares on 4096x4096, a fifth blocked";
    caller.beside_look_ups(work, &id, &cases.repeat(20), &expected.repeat(20));

    let whole = api::with_bitmap(&board);
    let [again, new, by_id] = race(
        9,
        [
            &mut || caller.cpu_of(|| Some(whole.clone()), &cases),
            &mut || caller.cpu_of(|| Some(api::new_each_time(&whole)), &cases),
            &mut || caller.cpu_of(|| Some(id.clone()), &cases),
        ],
    );
    time_row("the same with the whole board sent each time", again, "by id", by_id);
    time_row("the same with a board that never repeats", new, "one that does", again);

    let board = layouts::rooms(1024, rng);
    let cases = from((500, 500), &board, 2300, rng);
    let distances = board.distances(KNIGHT, (500, 500));
    let expected = cases[300..].iter().map(|case| distances[board.index(case.2)]).collect();
    let id = caller.id_of(&board, cases[0]);
    caller.cpu_of(|| Some(id.clone()), &cases[..300]);
    let work = "`SolveOne` by id, from one depot of 1024x1024 rooms, after 300 such calls";
    caller.beside_look_ups(work, &id, &cases[300..], &expected);
}

/// The p99 of near questions while the maps that far ones have paid for are being built, beside that
/// of the same questions once all is built. Each round has a new server.
pub fn while_the_cache_warms() {
    const DEPOTS: i32 = 3;
    let rng = &mut Rng::with_seed(1);
    let board = layouts::rooms(4096, rng);
    let nearby = near(&board, 8, 5000, |_| true, rng);
    let round = |_| {
        let caller = Caller::start();
        let id = caller.id_of(&board, nearby[0]);
        let mut latency =
            nearby.iter().cycle().map(|&case| timed(|| caller.ask(Some(&id), case)).0);
        let (mut warming, metric) = (Vec::new(), |name| caller.server.metric(name));
        for depot in (0..DEPOTS).map(|at| (2040 + 20 * at, 2040)) {
            let (maps, bytes) = (metric("knight_floods_total"), metric("knight_board_cache_bytes"));
            while metric("knight_board_cache_bytes") == bytes {
                caller.ask(Some(&id), (0, depot, board.random_open_square(rng)));
            }
            while metric("knight_floods_total") == maps {
                warming.extend(latency.by_ref().take(50));
            }
        }
        let warm: Vec<_> = latency.take(warming.len()).collect();
        [warming, warm].map(|mut times| {
            times.sort_unstable();
            times[times.len() * 99 / 100]
        })
    };
    let rounds: Vec<_> = (0..5).map(round).collect();
    let [warming, warm] = [0, 1].map(|side| median(rounds.iter().map(|it| it[side]).collect()));
    let work = "p99 of near questions on 4096x4096 rooms, while the board's maps are being built";
    time_row(work, warming, "once they are built", warm);
}

/// Each round has a new server.
pub fn in_any_order() {
    let rng = &mut Rng::with_seed(1);
    let maze = layouts::maze(1000, 14, rng);
    two_pieces_in_turn(&maze, rng);
    on_many_sizes(rng);
    on_many_streams(&maze, rng);
}

fn two_pieces_in_turn(maze: &Board, rng: &mut Rng) {
    let bitmap = api::with_bitmap(maze);
    let cases = from((0, 0), maze, 4000, rng);
    let for_piece = |piece: Xy| {
        let requests =
            cases.chunks(20).map(|cases| api::on(bitmap.clone(), piece, api::batch(cases)));
        requests.collect::<Vec<_>>()
    };
    let [knight, rook] = [KNIGHT, (0, 1)].map(for_piece);
    let in_turn = iter::zip(&knight, &rook).flat_map(|(a, b)| [a.clone(), b.clone()]).collect();
    let [mut in_turn, mut grouped] = [in_turn, [knight, rook].concat()].map(|requests| {
        let mut stream = cold_stream(TWO_WORKERS, requests);
        move || {
            let (time, mut moves) = stream();
            moves.sort_unstable();
            (time, moves)
        }
    });
    let [in_turn, grouped] = race(9, [&mut in_turn, &mut grouped]);
    let work =
        "8,000 cases from one start in a 1000x1000 maze, in batches of 20 for two pieces in turn";
    time_row(work, in_turn, "grouped by piece", grouped);
}

fn on_many_sizes(rng: &mut Rng) {
    let piece = (2, 3);
    let [mut twelve, mut eight] = [12, 8].map(|sizes| {
        let boards: Vec<_> = (0..sizes).map(|at| Board::open(300 + at, 300 + at)).collect();
        let distances: Vec<_> = boards.iter().map(|board| board.distances(piece, (0, 0))).collect();
        let case = |at: usize| {
            let (board, distances) = (&boards[at % boards.len()], &distances[at % boards.len()]);
            let target = board.random_open_square(rng);
            ((board.width, (0, 0), target), distances[board.index(target)])
        };
        let (cases, expected): (Vec<Case>, Vec<i32>) = (0..20_000).map(case).unzip();
        let request = SolveRequest { leaper: Some(api::leaper(piece)), ..api::batch(&cases) };
        let mut stream = cold_stream(TWO_WORKERS, vec![request]);
        move || checked(stream(), &expected)
    });
    let [twelve, eight] = race(15, [&mut twelve, &mut eight]);
    time_row("20,000 (2,3) cases from a corner, on 12 board sizes", twelve, "on 8", eight);
}

fn on_many_streams(maze: &Board, rng: &mut Rng) {
    let (folder, mut input) = (TempDir::new().unwrap(), String::new());
    for (_, start, target) in random_pairs(maze, 20_000, rng) {
        writeln!(input, "{} {} {} {}", start.0, start.1, target.0, target.1).unwrap();
    }
    fs::write(folder.path().join("input"), input).unwrap();
    fs::write(folder.path().join("board"), maze.to_text()).unwrap();
    let with_streams = |streams: &str| {
        let (server, mut client) = (Server::start(TWO_WORKERS), command(binary("knight-client")));
        client.args(["--addr", &server.address, "--streams", streams, "--format", "pairs"]);
        let output = run(client.arg("--board").arg(folder.path().join("board")), folder.path()).1;
        (cpu_time(server.pid()), output)
    };
    let [many, one] = race(5, [&mut || with_streams("16"), &mut || with_streams("1")]);
    time_row("20,000 random pairs in that maze, `--streams 16`", many, "one stream", one);
}

/// Wall time, with a new server each round.
pub fn on_a_small_budget() {
    let (runtime, rng) = (Runtime::new().unwrap(), &mut Rng::with_seed(1));
    let board = layouts::rooms(2048, rng);
    let request = |cases: &[Case]| api::on(api::with_bitmap(&board), KNIGHT, api::batch(cases));
    let mut others: Vec<_> =
        (0..7).map(|at| request(&from((1000 + 20 * at, 1000), &board, 2000, rng))).collect();
    let own = others.remove(0);
    others.extend((0..24).map(|_| request(&random_pairs(&board, 2000, rng))));
    let beside = |others: &[SolveRequest]| {
        let server = Server::start(&["--workers", "2", "--work-budget", "128MiB"]);
        let [mut stub, mut neighbour] = [(); 2].map(|()| runtime.block_on(server.connect()));
        let _calls: Vec<_> = others
            .iter()
            .map(|it| runtime.block_on(OpenCall::sending(&mut neighbour, it.clone())))
            .collect();
        let received =
            r#"grpc_server_msg_received_total{grpc_type="bidi_stream",grpc_service="knight"#;
        server.wait_for_metric(received, |requests| requests == others.len() as u64);
        timed(|| runtime.block_on(api::solve_batch(&mut stub, own.clone())))
    };
    let [beside, alone] = race(9, [&mut || beside(&others), &mut || beside(&[])]);
    let work = "2,000 cases from one start on 2048x2048, while another connection has 6 such batches and 24 of random pairs open; `--work-budget 128MiB`";
    time_row(work, beside, "alone", alone);
}
