//! Tables beside the same cases as judge input.

use std::{fmt::Write, fs, path::Path};

use knight_tests::{Server, binary, command, generated};
use tempfile::TempDir;

use crate::{
    judge::run,
    measure::{race, time_row},
};

const NOTES: [&str; 4] = ["north depot", "late", "", "\"fragile, keep dry\""];

/// Whole processes, file to file, with the server already running.
pub fn beside_judge_input() {
    let (folders, server) = ([(); 2].map(|()| TempDir::new().unwrap()), Server::start(&[]));
    let [as_judge, as_table] = folders.each_ref().map(TempDir::path);
    let input = generated(2_000_000, &[]);
    let numbers: Vec<&str> = input.split_whitespace().skip(1).collect();
    let mut table = String::from("id,size,start_x,start_y,target_x,target_y,note\n");
    let mut rng = fastrand::Rng::with_seed(7562);
    for (id, case) in numbers.chunks(5).enumerate() {
        writeln!(table, "{id},{},{}", case.join(","), NOTES[rng.usize(..NOTES.len())]).unwrap();
    }
    fs::write(as_judge.join("input"), &input).unwrap();
    fs::write(as_table.join("input"), &table).unwrap();

    let solve = |args: &[&str], folder: &Path| {
        run(command(binary("knight-client")).args(["--addr", &server.address]).args(args), folder)
    };
    let mut append = || {
        let (time, output) = solve(&["--append"], as_table);
        (time, answers_added(&table, &output))
    };
    let [plain, appended, judge] =
        race(9, [&mut || solve(&[], as_table), &mut append, &mut || solve(&[], as_judge)]);
    time_row("2,000,000 rows of seven columns", plain, "2,000,000 judge cases", judge);
    time_row("the same, with `--append`", appended, "2,000,000 judge cases", judge);
}

/// The `moves` column, a line each. All else must be the table as it was.
fn answers_added(table: &str, output: &[u8]) -> Vec<u8> {
    let rows = table.lines().zip(str::from_utf8(output).unwrap().lines()).skip(1);
    let added = rows.map(|(row, answered)| answered.strip_prefix(row).unwrap().trim_matches(','));
    added.flat_map(|moves| moves.bytes().chain(*b"\n")).collect()
}
