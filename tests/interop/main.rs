//! The service with other people's programs. `.ci/run` installs them and runs these tests.

mod callers;
mod certificates;
mod guide;
mod names;
mod proxies;
mod release;
mod solutions;
mod tools;

use knight_tests::{Client, Finished, command, repository};

/// Runs a program in a folder of the repository.
fn run(folder: &str, program: &str, args: &[&str]) -> Finished {
    Client::spawn(command(program).args(args).current_dir(repository().join(folder)))
        .feed("")
        .finish()
}
