//! What routes cost beyond their counts, as whole client processes.

use std::{fmt::Write, fs, process::Command, time::Duration};

use fastrand::Rng;
use knight_tests::{
    Relay, Server, binary, command, generated,
    oracle::{Board, KNIGHT, Xy, moves},
};
use tempfile::TempDir;

use crate::{
    judge::run,
    measure::{race, row, time_row},
    search::on_open_plane,
    sharing::{checked, random_pairs},
};

/// Every route is checked move by move. A relay counts the bytes, HTTP/2 framing included.
pub fn among_blocked_squares() {
    let (folder, new_server) = (TempDir::new().unwrap(), || Server::start(&["--workers", "1"]));
    let (folder, mut rng) = (folder.path(), Rng::with_seed(1));
    let board = Board::scattered(1000, 1000, 0.2, &mut rng);
    let cases = random_pairs(&board, 1000, &mut rng);
    let mut input = String::new();
    for (_, start, target) in &cases {
        writeln!(input, "{} {} {} {}", start.0, start.1, target.0, target.1).unwrap();
    }
    fs::write(folder.join("input"), input).unwrap();
    fs::write(folder.join("board"), board.to_text()).unwrap();
    let ask = |address: &str, flags: &[&str]| {
        let mut client = client(address, flags);
        run(client.args(["--format", "pairs", "--board"]).arg(folder.join("board")), folder)
    };
    let routes = |address: &str| {
        let (time, output) = ask(address, &["--route"]);
        let ends = cases.iter().map(|&(_, start, target)| [start, target]);
        (time, route_lengths(&output, ends, |_, square| board.is_open(square)))
    };

    let expected: Vec<i32> =
        cases.iter().map(|&(_, start, target)| board.distance(KNIGHT, start, target)).collect();
    let [with_routes, counts] = race(
        9,
        [&mut || routes(&new_server().address), &mut || numbers(ask(&new_server().address, &[]))],
    );
    time_row("1,000 routes; 1000x1000, a fifth blocked", with_routes, "their counts", counts);

    let server = new_server();
    let (relay, bitmap) =
        (Relay::distant(&server.address, Duration::ZERO), board.blocked.len() / 8);
    assert_eq!(routes(&relay.address).1, expected);
    let (sent, ratio) = (relay.upstream.bytes(), relay.upstream.bytes() as f64 / bitmap as f64);
    let [sent, bitmap] = [sent, bitmap].map(|bytes| format!("{bytes} bytes"));
    row("sent for those routes", &sent, "one board", &bitmap, &format!("{ratio:.2} of it"));
}

/// Each route is a request of its own. This row's ratio is the least steady between runs.
pub fn of_judge_cases() {
    let server = Server::start(&[]);
    let [(few, few_cases), (many, many_cases)] = [100_000, 2_000_000].map(|count| {
        let (folder, input) = (TempDir::new().unwrap(), generated(count, &[]));
        fs::write(folder.path().join("input"), &input).unwrap();
        let numbers: Vec<i32> =
            input.split_whitespace().skip(1).map(|word| word.parse().unwrap()).collect();
        let case = |&[side, x, y, to_x, to_y]: &[i32; 5]| (side, [(x, y), (to_x, to_y)]);
        (folder, numbers.as_chunks().0.iter().map(case).collect::<Vec<_>>())
    });
    // Only near the edge does an open board differ from the plane, and only over a few moves.
    let [few_moves, many_moves] = [&few_cases, &many_cases].map(|cases| {
        let fewest = |&(side, [start, target]): &(i32, [Xy; 2])| match on_open_plane(start, target)
        {
            moves if moves > 2 && side > 4 => moves as i32,
            _ => Board::open(side, side).distance(KNIGHT, start, target),
        };
        cases.iter().map(fewest).collect::<Vec<i32>>()
    });
    let mut routes = || {
        let (time, output) = run(&mut client(&server.address, &["--route"]), few.path());
        let is_on_board = |index: usize, (x, y): Xy| x.min(y) >= 0 && x.max(y) < few_cases[index].0;
        let lengths = route_lengths(&output, few_cases.iter().map(|case| case.1), is_on_board);
        checked((time, lengths), &few_moves)
    };
    let mut counts =
        || checked(numbers(run(&mut client(&server.address, &[]), many.path())), &many_moves);
    let [routes, counts] = race(7, [&mut routes, &mut counts]);
    time_row("100,000 judge cases with `--route`", routes, "2,000,000 without", counts);
}

fn client(address: &str, flags: &[&str]) -> Command {
    let mut client = command(binary("knight-client"));
    client.args(["--addr", address]).args(flags);
    client
}

fn numbers((time, output): (Duration, Vec<u8>)) -> (Duration, Vec<i32>) {
    (time, str::from_utf8(&output).unwrap().lines().map(|line| line.parse().unwrap()).collect())
}

/// The count of each line, once its route has been found to be legal and that long.
fn route_lengths(
    output: &[u8],
    ends: impl Iterator<Item = [Xy; 2]>,
    is_open: impl Fn(usize, Xy) -> bool,
) -> Vec<i32> {
    let square = |word: &str| {
        let (x, y) = word.split_once(',').unwrap();
        (x.parse().unwrap(), y.parse().unwrap())
    };
    let is_move = |&[from, to]: &[Xy; 2]| moves(KNIGHT).contains(&(to.0 - from.0, to.1 - from.1));
    let length = |(index, (line, ends)): (usize, (&str, [Xy; 2]))| {
        let mut words = line.split(' ');
        let count: i32 = words.next().unwrap().parse().unwrap();
        let route: Vec<Xy> = words.map(square).collect();
        assert_eq!(route.len() as i32, count + 1);
        assert!(route.is_empty() || [route[0], route[route.len() - 1]] == ends);
        assert!(route.array_windows().all(is_move) && route.iter().all(|&at| is_open(index, at)));
        count
    };
    str::from_utf8(output).unwrap().lines().zip(ends).enumerate().map(length).collect()
}
