//! What `check` prints. The first word is the verdict.

use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use knight_check::{
    Exit, Failure, Hint, LANGUAGES_WITH_UNCONFIRMED_LIMITS, Limits, Outcome, PeakMemory,
    RUNTIMES_WITH_STACK_OPTION, Trial, Verdict, generate,
};
use knight_client_core::{Board, batch::Rules};
use knight_input::wording::{count, printable};

use super::oracle;
use crate::{
    commands::{error::Result, session::Session},
    draw::{self, Screen},
};

/// A long text is shown by this many lines at each end.
const END_LINES: usize = 15;
const MAX_LINE_CHARACTERS: usize = 200;

/// A report of more lines than this repeats its verdict at the end.
const SCREEN_LINES: usize = 40;

pub fn success(Outcome { passed, limits, .. }: &Outcome<'_>) -> String {
    let cases = count(passed.iter().map(|trial| trial.cases.len() as u64).sum(), "case");
    let slowest = passed.iter().map(|trial| trial.run.cpu_time).max().unwrap_or_default();
    let memory = passed.iter().map(|trial| trial.run.memory).max().unwrap_or_default();
    let inputs = count(passed.len() as u64, "input");
    format!("AC: {cases} in {inputs}\n{}{}", usage(slowest, memory), describe_limits(limits))
}

/// The verdict, then what the program said, then any hint, and last the input and the outputs.
pub fn failure(session: &Session, failure: &Failure<'_>, limits: &Limits) -> Result<String> {
    let Trial { cases, expected, run, verdict, first_wrong, .. } = &failure.trial;
    let headline = headline(&failure.trial, limits);
    let is_over_a_limit = matches!(verdict, Verdict::TimeLimit | Verdict::MemoryLimit);
    let limits = if is_over_a_limit { describe_limits(limits) } else { String::new() };
    let mut sections = vec![format!("{headline}\n{}{limits}", usage(run.cpu_time, run.memory))];

    // A wrapper script may hide a crash's exit code, which then shows as output that never changes.
    let may_have_crashed =
        *verdict == Verdict::RuntimeError || matches!(failure.hint, Some(Hint::SameOutput { .. }));
    if may_have_crashed && !run.stderr.is_empty() {
        sections.push(section("Standard error", &run.stderr));
    }
    sections.extend(failure.hint.map(|hint| explain(hint, &run.stdout) + "\n"));

    let input = generate::to_text(cases);
    sections.push(section(&input_title(failure), &String::from_utf8_lossy(&input)));
    let expected: Vec<String> = expected.iter().map(i32::to_string).collect();
    sections.push(section("Expected output", &expected.join("\n")));
    sections.push(section("Actual output", &run.stdout));

    let index = first_wrong.unwrap_or(0).min(cases.len().saturating_sub(1));
    if let (Verdict::WrongAnswer, Some(case), None) = (verdict, cases.get(index), failure.hint) {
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

fn headline(trial: &Trial, limits: &Limits) -> String {
    match (trial.run.exit, trial.first_wrong) {
        (Exit::TimeLimit, _) => "TLE: over the time limit".into(),
        (Exit::Stalled, _) => {
            format!("TLE: asleep or blocked, and stopped after {} s", limits.stall_time().as_secs())
        }
        (Exit::MemoryLimit, _) => "MLE: over the memory limit".into(),
        (Exit::OutputLimit, _) => "WA: stopped for writing far too much".into(),
        (Exit::Status(status), _) if !status.success() => format!("RE: ended with {status}"),
        (_, Some(index)) if index < trial.cases.len() => format!("WA: case {} is wrong", index + 1),
        _ => "WA: there are more lines than cases".into(),
    }
}

fn explain(hint: Hint, stdout: &str) -> String {
    match hint {
        Hint::Flaky => "The failure did not repeat: a second run on this input was right.\n\
            Look for uninitialised memory, chance, or anything that is kept between runs."
            .into(),
        Hint::SameOutput { has_read_stdin } => {
            let symptom = if stdout.is_empty() {
                "the program prints nothing for another one either"
            } else {
                "it is the same for another one"
            };
            let advice = "\nIf it reads a file such as input.txt, make it read standard input.";
            let advice = if has_read_stdin { "" } else { advice };
            format!("The output ignores the input: {symptom}.{advice}")
        }
        Hint::MissingInputFile => {
            "The output ignores the input: the program looks for a file that \
            is not there.\nMake it read standard input."
                .into()
        }
        Hint::StackOverflow => format!(
            "The stack ran out. {RUNTIMES_WITH_STACK_OPTION} get the judge's only if they are \
            the command, or are found on the PATH, as by `#!/usr/bin/env node`."
        ),
        Hint::AlwaysCrashes => "The program fails like this even when it is given no cases.".into(),
        Hint::NeverFinishes => "The program does not finish even when it is given no cases.".into(),
    }
}

/// Says where the input came from, and how it was shrunk.
fn input_title(Failure { input, trial, .. }: &Failure<'_>) -> String {
    let original = count(input.cases.len() as u64, "case");
    let size = if trial.cases == input.cases {
        original
    } else if trial.cases.len() == input.cases.len() {
        "shrunk to smaller boards".into()
    } else {
        format!("shrunk from {original} to {}", trial.cases.len())
    };
    format!("Input (from {}, {size})", input.name)
}

fn usage(time: Duration, PeakMemory { bytes, is_upper_bound }: PeakMemory) -> String {
    let bound = if is_upper_bound { "at most " } else { "" };
    format!("Time {} ms of CPU, peak memory {bound}{}.\n", time.as_millis(), ByteSize(bytes))
}

/// The limits, and whatever was added to them.
fn describe_limits(limits: &Limits) -> String {
    let long = (limits.time() != limits.time_for_short_input())
        .then(|| format!(" ({} for a long input)", format_duration(limits.time())));
    let by_language = match (limits.given_time, limits.given_memory) {
        (None, None) => Some("time and memory"),
        (None, Some(_)) => Some("time"),
        (Some(_), None) => Some("memory"),
        (Some(_), Some(_)) => None,
    };
    let extra = by_language.zip(limits.language).map(|(which, language)| {
        format!(", with the extra {which} that the judge allows {}", language.name)
    });
    let of_c = by_language.filter(|_| limits.language.is_none()).map(|which| {
        format!(
            "For {which}, C's figures were used. \
            The judge may allow {LANGUAGES_WITH_UNCONFIRMED_LIMITS} more.\n"
        )
    });
    let start_up = limits.start_up.map(|time| {
        format!("Start-up took up to {} ms, which was not counted.\n", time.as_millis())
    });
    let [long, extra, of_c, start_up] =
        [long, extra, of_c, start_up].map(Option::unwrap_or_default);
    let time = format_duration(limits.time_for_short_input());
    format!("Limits {time}{long} and {}{extra}.\n{of_c}{start_up}", limits.memory())
}

/// A title and the text under it, shortened and made safe for a terminal.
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
