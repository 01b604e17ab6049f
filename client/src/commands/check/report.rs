//! What `check` prints. The first word is the verdict.

use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use knight_check::{
    judge::{self, Trial, Verdict},
    limits::{Allowance, Purpose},
    process::{meter::PeakMemory, runner::Ending},
    suite::TestInput,
};
use knight_client_core::{Board, batch::Rules};
use knight_input::wording::{count, printable};

use super::oracle;
use crate::{
    commands::{error::Result, session::Session},
    draw::{self, Screen},
};

/// A longer text is shown by this many lines at each end.
const END_LINES: usize = 15;
const MAX_LINE_CHARACTERS: usize = 200;

/// A longer report repeats its verdict at the end.
const SCREEN_LINES: usize = 40;

pub fn success(passed: &[Trial], allowance: &Allowance) -> String {
    let cases = count(passed.iter().map(|trial| trial.cases.len() as u64).sum(), "case");
    let slowest = passed.iter().map(|trial| trial.run.cpu_time).max().unwrap_or_default();
    let memory = passed.iter().map(|trial| trial.run.memory).max().unwrap_or_default();
    let inputs = count(passed.len() as u64, "input");
    format!("AC: {cases} in {inputs}\n{}{}", usage(slowest, memory), limits(allowance))
}

pub fn failure(
    session: &Session,
    allowance: &Allowance,
    original: &TestInput,
    trial: &Trial,
    hint: Option<&str>,
) -> Result<String> {
    let Trial { cases, expected, run, verdict, first_wrong, .. } = trial;
    let headline: String = match (run.ending, first_wrong) {
        (Ending::OutOfTime, _) => "TLE: over the time limit".into(),
        (Ending::Stalled, _) => {
            let waited = allowance.wall_time(Purpose::Verdict).as_secs();
            format!("TLE: asleep or blocked, and stopped after {waited} s")
        }
        (Ending::OutOfMemory, _) => "MLE: over the memory limit".into(),
        (Ending::Flooded, _) => "WA: stopped for writing far too much".into(),
        (Ending::Exited(status), _) if !status.success() => format!("RE: ended with {status}"),
        (_, Some(index)) if *index < cases.len() => format!("WA: case {} is wrong", index + 1),
        _ => "WA: there are more lines than cases".into(),
    };
    let is_over_a_limit = matches!(verdict, Verdict::TimeLimit | Verdict::MemoryLimit);
    let limits = if is_over_a_limit { limits(allowance) } else { String::new() };
    let mut sections = vec![format!("{headline}\n{}{limits}", usage(run.cpu_time, run.memory))];
    sections.extend(hint.map(|hint| format!("{hint}\n")));

    let original_cases = count(original.cases.len() as u64, "case");
    let origin = format!("Input (from {}, {original_cases})", original.name);
    sections.push(section(&origin, &String::from_utf8_lossy(&judge::as_text(cases))));
    let expected: Vec<String> = expected.iter().map(i32::to_string).collect();
    sections.push(section("Expected output", &expected.join("\n")));
    sections.push(section("Actual output", &run.stdout));
    if *verdict == Verdict::RuntimeError {
        sections.push(section("Standard error", &run.stderr));
    }

    let index = first_wrong.unwrap_or(0).min(cases.len().saturating_sub(1));
    if let (Verdict::WrongAnswer, Some(case), None) = (verdict, cases.get(index), hint) {
        let case = &oracle::written(case);
        let outcomes = session.solve(Rules { with_route: true, ..Rules::default() }, &[*case])?;
        let board = Board::open(case.side, case.side);
        let picture = draw::route(&board, case, &outcomes.routes[0], Screen::of_stdout());
        sections.push(format!("A shortest route for case {}:\n{picture}", index + 1));
    }
    let report = sections.join("\n");
    let has_scrolled_away = report.lines().count() > SCREEN_LINES;
    Ok(if has_scrolled_away { format!("{report}\n{headline}\n") } else { report })
}

fn usage(time: Duration, PeakMemory { bytes, is_upper_bound }: PeakMemory) -> String {
    let bound = if is_upper_bound { "at most " } else { "" };
    format!("Time {} ms of CPU, peak memory {bound}{}.\n", time.as_millis(), ByteSize(bytes))
}

/// The limits, and whatever was added to them.
fn limits(allowance: &Allowance) -> String {
    let usual_time = Allowance { is_input_long: false, ..*allowance }.time_limit();
    let long = (allowance.time_limit() != usual_time)
        .then(|| format!(" ({} for a long input)", format_duration(allowance.time_limit())));
    let added = match (allowance.given_time, allowance.given_memory) {
        (None, None) => Some("time and memory"),
        (None, Some(_)) => Some("time"),
        (Some(_), None) => Some("memory"),
        (Some(_), Some(_)) => None,
    };
    let extra = added.zip(allowance.language).map(|(added, language)| {
        format!(", with the extra {added} that the judge allows {}", language.name)
    });
    let of_c = added.filter(|_| allowance.language.is_none()).map(|added| {
        format!(
            "For {added}, C's figures were used. The judge may allow Go, C#, Ruby or others more.\n"
        )
    });
    let start_up = allowance.start_up.map(|time| {
        format!("Start-up took up to {} ms, which was not counted.\n", time.as_millis())
    });
    let [long, extra, of_c, start_up] =
        [long, extra, of_c, start_up].map(Option::unwrap_or_default);
    let (time, memory) = (format_duration(usual_time), allowance.memory_limit());
    format!("Limits {time}{long} and {memory}{extra}.\n{of_c}{start_up}")
}

fn section(title: &str, text: &str) -> String {
    let total = text.lines().count();
    let mut lines = vec![format!("{title}:")];
    for (index, line) in text.lines().enumerate() {
        if index < END_LINES || index + END_LINES >= total {
            let line: String = line.chars().take(MAX_LINE_CHARACTERS).collect();
            lines.push(printable(&line.replace('\t', "    ")).into_owned());
        } else if index == END_LINES {
            lines.push(format!("({} more)", count((total - 2 * END_LINES) as u64, "line")));
        }
    }
    if total == 0 {
        lines.push("(nothing)".into());
    }
    lines.join("\n") + "\n"
}
