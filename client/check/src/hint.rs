//! Diagnoses a failure that does not depend on the input, such as a crash at start-up. Shrinking the
//! input would show nothing about such a failure.

use crate::{
    case::Case,
    error::Result,
    judge::{Judge, Trial, Verdict},
    language,
    limits::Purpose,
};

/// The extensions that people give to a file of cases.
const INPUT_EXTENSIONS: [&str; 3] = [".txt", ".in", ".inp"];

/// A cause of failure, named after the evidence for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// A second run on the same input was right.
    Flaky,
    /// The output is the same for another input.
    SameOutput {
        /// Whether the program was seen to read its standard input.
        has_read_stdin: bool,
    },
    /// The program crashes on any input, and says that a file of cases is missing.
    MissingInputFile,
    /// The program crashes on any input, and its runtime says that the stack overflowed.
    StackOverflow,
    /// The program crashes on any input, even one with no cases.
    AlwaysCrashes,
    /// The program runs out of time even with no cases.
    NeverFinishes,
}

/// Returns a hint if the failure does not depend on the input. To find that out, it may run the
/// solution on other inputs.
pub fn find(judge: &mut Judge<'_>, failed: &Trial) -> Result<Option<Hint>> {
    if failed.is_flaky {
        return Ok(Some(Hint::Flaky));
    }
    let mut fails_alike = |cases: Vec<Case>| {
        let other = judge.try_once(cases, Purpose::Verdict);
        other
            .map(|other| other.run.exit == failed.run.exit && other.run.stdout == failed.run.stdout)
    };
    // This input has another number of cases than the failed one, so its right output differs too.
    let other_cases = vec![Case::new(9, (0, 0), (8, 8)); failed.cases.len() % 2 + 1];
    Ok(match failed.verdict {
        Verdict::WrongAnswer if fails_alike(other_cases.clone())? => {
            Some(Hint::SameOutput { has_read_stdin: failed.run.has_read_stdin })
        }
        Verdict::RuntimeError if fails_alike(other_cases)? && fails_alike(Vec::new())? => {
            Some(of_constant_crash(&failed.run.stderr))
        }
        Verdict::TimeLimit if judge.limits().start_up.is_none() => Some(Hint::NeverFinishes),
        _ => None,
    })
}

fn of_constant_crash(stderr: &str) -> Hint {
    if language::reports_stack_overflow(stderr) {
        Hint::StackOverflow
    } else if stderr.to_lowercase().lines().any(reports_missing_input_file) {
        Hint::MissingInputFile
    } else {
        Hint::AlwaysCrashes
    }
}

/// A missing file may also be the solution's own source or a library, so its name counts too.
fn reports_missing_input_file(line: &str) -> bool {
    let mut names = line.split(|letter: char| !letter.is_alphanumeric() && letter != '.');
    language::reports_missing_file(line)
        && names.any(|name| INPUT_EXTENSIONS.iter().any(|extension| name.ends_with(extension)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_file_of_cases_is_evidence_of_reading_one() {
        for stderr in [
            "FileNotFoundError: [Errno 2] No such file or directory: 'input.txt'",
            "Error: ENOENT: no such file or directory, open './7562.in'",
            "java.io.FileNotFoundException: src/input.txt (No such file or directory)",
            "java.nio.file.NoSuchFileException: input.txt",
        ] {
            assert_eq!(of_constant_crash(stderr), Hint::MissingInputFile, "{stderr}");
        }
        for stderr in [
            "  File \"a.py\", line 1\n    open('input.txt'\nSyntaxError: '(' was never closed",
            "python3: can't open file 'main.py': [Errno 2] No such file or directory",
            "",
        ] {
            assert_eq!(of_constant_crash(stderr), Hint::AlwaysCrashes, "{stderr}");
        }
    }
}
