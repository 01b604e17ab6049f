//! Reads the file of `--input`.

use std::path::Path;

use knight_check::{Case, TestInput, generate::JUDGE_SIDES};
use knight_input::{
    BadRow, Options, Reader, Source,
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
    let input = Reader::open(source, &Options { columns: columns.choice(), ..Options::default() })?;
    let has_no_size = !input.parts().size;
    input.read(Shared { height: USUAL_SIDE, ..Shared::default() }, |chunk| {
        chunk.notes.iter().for_each(|note| warn(format_args!("{label}{note}")));
        cases.extend(chunk.cases);
        bad_row = chunk.bad_rows.into_iter().next();
        bad_row.is_none()
    })?;
    if let Some(BadRow { line, number, problem, .. }) = bad_row {
        return Err(CommandError::Input(format!("{label}line {line}, case {number}: {problem}")));
    }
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
