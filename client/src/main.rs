//! `knight-client`.

use std::process::ExitCode;

fn main() -> ExitCode {
    knight_client::run()
}
