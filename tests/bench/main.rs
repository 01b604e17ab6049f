//! `cargo bench`: each row beside its peers, in the same run. It needs Linux, a C compiler and, for
//! the load rows, ghz. Name groups after `--` to run only those; `soak` runs only when named.

mod echo;
mod judge;
mod load;
mod measure;
mod search;
mod singles;
mod stalled;

use std::env;

const GROUPS: [(&str, fn()); 9] = [
    ("judge", judge::throughput),
    ("sample", judge::sample),
    ("singles", singles::rate),
    ("ghz", load::beside_echo),
    ("search", search::beside_textbook),
    ("pathfinding", search::beside_pathfinding),
    ("workers", search::two_workers),
    ("memory", judge::memory),
    ("stalled", stalled::memory),
];

fn main() {
    let args: Vec<String> = env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    if args == [echo::ARGUMENT] {
        return echo::serve();
    }
    let names: Vec<&str> = if args.is_empty() {
        GROUPS.map(|group| group.0).into()
    } else {
        args.iter().map(|name| &**name).collect()
    };
    knight_tests::binary("knight-server");
    println!("| Work | knight | Beside | Peer | Ratio |\n|---|---|---|---|---|");
    for name in names {
        match GROUPS.iter().find(|group| group.0 == name) {
            Some((_, run)) => run(),
            None if name == "soak" => load::soak(),
            None => panic!("no group is called {name}"),
        }
    }
}
