//! Reads the file of `--input`.

use std::path::Path;

use knight_check::{Case, TestInput, generate::JUDGE_SIDES};
use knight_input::{
    BadRow, InputError, Options, Reader, RowKind, Source,
    notation::{Shared, WrittenCase},
};

use super::oracle;
use crate::commands::{
    error::{CommandError, Result, warn},
    flags::{ColumnsFlag, USUAL_SIDE},
    session::Session,
};

/// The user's own input. The solution gets it as the judge would write it.
pub fn load(session: &Session, path: &Path, columns: &ColumnsFlag) -> Result<TestInput> {
    let (source, mut cases, mut bad_row) = (Source::open(path)?, Vec::new(), None);
    let label = source.label.clone();
    let for_check = |error: InputError| error.for_flags(&["--columns"]);
    let options = Options { columns: columns.columns.clone(), ..Options::default() };
    let input = Reader::open(source, &options).map_err(for_check)?;
    let has_no_size = !input.has_sizes();
    let shared = Shared { height: USUAL_SIDE, ..Shared::default() };
    let outcome = input.read(shared, |chunk| {
        chunk.notes.iter().for_each(|note| warn(format_args!("{label}{note}")));
        cases.extend(chunk.cases);
        bad_row = chunk.rows.unwrap_or_default().kinds_from(0).find_map(|kind| {
            let RowKind::Bad(row) = kind else { return None };
            let BadRow { line, number, problem, .. } = &**row;
            Some(format!("{label}line {line}, case {number}: {problem}"))
        });
        bad_row.is_none()
    });
    if let Some(problem) = bad_row {
        return Err(CommandError::Input(problem));
    }
    outcome.map_err(for_check)?;
    if has_no_size {
        for case in &mut cases {
            case.side = USUAL_SIDE;
        }
    }
    if let Some(WrittenCase { side, lines: [line, ..], .. }) =
        cases.iter().find(|case| !JUDGE_SIDES.contains(&case.side))
    {
        let (min, max) = JUDGE_SIDES.into_inner();
        warn(format_args!(
            "{label}line {line}: the side is {side}, and the judge only asks for {min} to {max}"
        ));
    }
    // A bad case is refused here, while its line is still known.
    oracle::answers(session, &cases)?;
    let plain = |&WrittenCase { side, start, target, .. }: &WrittenCase| {
        Case::new(side, (start.x, start.y), (target.x, target.y))
    };
    Ok(TestInput { name: "your input", cases: cases.iter().map(plain).collect(), is_long: false })
}
