//! The right answers, from the service.

use knight_check::Case;
use knight_client_core::batch::Rules;
use knight_input::notation::WrittenCase;

use crate::commands::{
    error::{CommandError, Result},
    explain,
    session::Session,
};

/// Fails on the first bad case, and names its line.
pub fn answers(session: &Session, cases: &[WrittenCase]) -> Result<Vec<i32>> {
    let outcomes = session.solve(Rules::default(), cases)?;
    if let Some((index, bad)) = outcomes.bad_cases.first() {
        let (case, number) = (&cases[*index], index + 1);
        let line = explain::line(case, bad);
        // `check` has no --one-based to suggest.
        let problem = explain::bad_case(case, None, bad, true);
        return Err(CommandError::Input(format!("line {line}, case {number}: {problem}")));
    }
    Ok(outcomes.moves)
}

/// The case as the rest of the command knows it.
pub fn written(&Case { side, start, target }: &Case) -> WrittenCase {
    WrittenCase::new(side, (start.x, start.y), (target.x, target.y))
}
