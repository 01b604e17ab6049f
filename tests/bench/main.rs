//! `cargo bench`: each row beside its peers, in the same run. It needs Linux, a C compiler and, for
//! some rows, the tools that `.ci/run` installs. Name groups after `--` to run only those.

mod boards;
mod caching;
mod calling;
mod cliffs;
mod contention;
mod distance;
mod echo;
mod games;
mod index;
mod judge;
mod load;
mod measure;
mod minimal;
mod routes;
mod search;
mod sharing;
mod singles;
mod stalled;
mod tables;
mod unary;

use std::env;

const GROUPS: &[(&str, fn())] = &[
    ("judge", judge::throughput),
    ("pairs", judge::pairs),
    ("tables", tables::beside_judge_input),
    ("bad", judge::bad_cases),
    ("sample", judge::sample),
    ("singles", singles::rate),
    ("unary", unary::cpu),
    ("minimal", minimal::beside_the_real_server),
    ("plain-batch", calling::plain_batch),
    ("flags", calling::flags),
    ("troubled", calling::troubled_replicas),
    ("distance", distance::round_trips),
    ("ghz", load::beside_echo),
    ("search", search::beside_textbook),
    ("pathfinding", search::beside_pathfinding),
    ("sharing", sharing::beside_one_map),
    ("ids", boards::by_id),
    ("warming", boards::while_the_cache_warms),
    ("orders", boards::in_any_order),
    ("small-budget", boards::on_a_small_budget),
    ("caching", caching::beside_other_calls),
    ("structured", || measure::on_one_core(sharing::beside_a_queue_in_c)),
    ("warm", || measure::on_one_core(index::beside_a_queue_in_c)),
    ("index-sizes", index::sizes),
    ("fast-paths", index::beside_contraction_hierarchies),
    ("games", games::beside_pathfinding),
    ("changing", sharing::changing_boards),
    ("leapers", || measure::on_one_core(sharing::leapers)),
    ("routes", routes::among_blocked_squares),
    ("judge-routes", routes::of_judge_cases),
    ("large-board", cliffs::of_a_large_board),
    ("shortcuts", || measure::on_one_core(cliffs::of_shortcuts)),
    ("refusals", cliffs::of_refusals),
    ("workers", search::two_workers),
    ("contention", contention::beside_busy_neighbours),
    ("bursts", contention::memory_of_bursts),
    ("memory", judge::memory),
    ("stalled", stalled::memory),
];

/// These have no peer, and print in a form of their own.
const ON_REQUEST: [(&str, fn()); 2] = [("configs", load::configs), ("soak", load::soak)];

fn main() {
    let names: Vec<String> = env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    if names == [echo::ARGUMENT] {
        return echo::serve();
    }
    for name in &names {
        assert!(
            GROUPS.iter().chain(&ON_REQUEST).any(|group| group.0 == name),
            "no group is called {name}"
        );
    }
    // Builds the binaries before anything is timed.
    knight_tests::binary("knight-server");

    let is_named = |group: &(&str, fn())| names.iter().any(|name| name == group.0);
    let rows: Vec<_> =
        GROUPS.iter().copied().filter(|group| names.is_empty() || is_named(group)).collect();
    if !rows.is_empty() {
        println!("| Work | knight | Beside | Peer | Ratio |\n|---|---|---|---|---|");
    }
    for (_, run) in rows.into_iter().chain(ON_REQUEST.into_iter().filter(is_named)) {
        run();
    }
}
