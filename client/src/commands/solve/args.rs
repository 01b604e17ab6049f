//! The flags of the main job.

use std::path::PathBuf;

use clap::{
    ArgAction, ValueEnum,
    builder::{BoolishValueParser, EnumValueParser, RangedU64ValueParser},
};
use knight_client_core::{Board, batch::Rules};
use knight_input::{
    Cases, Flags, Given, Parts, Source,
    notation::{Shared, WrittenSquare},
};
use knight_proto::MAX_BATCH_CASES;
use same_file::Handle;

use crate::commands::{
    error::{CommandError, Result},
    flags::{
        BoardFlags, ColumnsFlag, EndFlags,
        setting::{self, Setting, SettingParser},
    },
};

const BOTH_ENDS: &str = "--from and --to together leave nothing to read; for one case, use `show`";

#[derive(Clone, clap::Args)]
pub struct Args {
    /// The cases; - is standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,

    /// How the cases are written, unless they are a table with a header
    #[arg(long, env = "KNIGHT_FORMAT", default_value = "judge")]
    #[arg(value_parser = SettingParser(EnumValueParser::<Format>::new()))]
    format: Setting<Format>,

    #[command(flatten)]
    columns: ColumnsFlag,

    #[command(flatten)]
    ends: EndFlags,

    #[command(flatten)]
    pub board: BoardFlags,

    /// Print a shortest route after each count
    #[arg(long, env = "KNIGHT_ROUTE", value_parser = BoolishValueParser::new())]
    pub route: bool,

    /// Print JSON Lines
    #[arg(long, env = "KNIGHT_JSON", action = ArgAction::SetTrue)]
    #[arg(value_parser = SettingParser(BoolishValueParser::new()))]
    json: Setting<bool>,

    /// Print the table back with the answers in new columns, or else a CSV of cases and answers
    #[arg(long, env = "KNIGHT_APPEND", action = ArgAction::SetTrue)]
    #[arg(value_parser = SettingParser(BoolishValueParser::new()))]
    append: Setting<bool>,

    /// Spread the cases over this many streams to each address, each on its own connection
    #[arg(long, env = "KNIGHT_STREAMS", value_name = "N", default_value_t = 1)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::from(1..=256))]
    pub streams: usize,

    /// The most cases in one request, for a server that takes fewer
    #[arg(long, env = "KNIGHT_MAX_BATCH_CASES", value_name = "N", default_value_t = MAX_BATCH_CASES)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::from(1..=MAX_BATCH_CASES as u64))]
    pub max_batch_cases: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A count, then for each case the side, the start and the target
    Judge,
    /// A case a line, `e2 e4` or `x y x y`, on the board of --size or --board
    Pairs,
}

/// How the answers are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Lines,
    Json,
    Appended,
}

impl Args {
    pub fn output(&self) -> Result<Output> {
        let [json, append] = [&self.json, &self.append].map(|it| it.value.then_some(it));
        match setting::prefer_flag(json, append) {
            (Some(_), Some(_)) => {
                Err(CommandError::Usage("--json cannot be used with --append".into()))
            }
            (Some(_), None) => Ok(Output::Json),
            (None, Some(_)) => Ok(Output::Appended),
            (None, None) => Ok(Output::Lines),
        }
    }

    /// Checks what can be checked before any input has come. Pairs have their board by then.
    pub fn prepare(&self) -> Result<Option<Board>> {
        let EndFlags { from, to } = &self.ends;
        if setting::is_flag(from.as_ref()) {
            setting::refuse_flag(to.as_ref(), BOTH_ENDS)?;
        }
        // The run would read its own output, and never end.
        if self.output()? == Output::Appended && self.is_file_the_output() {
            return Err(CommandError::Usage(
                "--append cannot write to the file that it reads".into(),
            ));
        }
        (self.format.value == Format::Pairs).then(|| self.load_board()).transpose()
    }

    pub fn what_to_type(&self) -> &'static str {
        if self.ends.from.is_some() || self.ends.to.is_some() {
            "a square a line, as e4, then Ctrl-D"
        } else if self.format.value == Format::Pairs {
            "a case a line, as e2 e4, then Ctrl-D"
        } else {
            "a count, then SIDE X Y X Y for each case"
        }
    }

    /// Waits for the first lines, since they decide which flags apply.
    pub fn open(&self, source: Source, prepared: Option<Board>) -> Result<(Cases, Shared, Rules)> {
        let cases = self.columns.open(source, self.input_flags()?)?;
        let (start, target) = self.fixed_ends(cases.parts())?;
        let board = match (cases.parts().size, self.board.board_flag()) {
            (true, Some(flag)) => {
                let problem = if cases.is_table() {
                    "cannot apply: the table gives each case its own size; see --columns"
                } else {
                    "needs --format pairs or a table: judge input gives each case its own board"
                };
                return Err(CommandError::Usage(format!("{flag} {problem}{}", cases.hint())));
            }
            (true, None) => None,
            (false, _) => Some(prepared.map_or_else(|| self.load_board(), Ok)?),
        };
        let height = board.as_ref().map_or(0, Board::height);
        let shared = Shared { numbers: self.board.numbers(), height, start, target };
        Ok((cases, shared, Rules { board, leaper: self.board.leaper(), with_route: self.route }))
    }

    fn input_flags(&self) -> Result<Flags<'static>> {
        let is_pairs = self.format.value == Format::Pairs;
        let ends = [&self.ends.from, &self.ends.to].map(|end| setting::given(end.as_ref()));
        // Only one end can be fixed, so a variable gives way to a flag for the other.
        let [start, target] =
            ends.map(|end| if end < ends[0].max(ends[1]) { Given::No } else { end });
        let is_judge_by_flag = !is_pairs && self.format.is_flag;
        Ok(Flags {
            is_pairs,
            lone_squares: if is_judge_by_flag { Given::No } else { start.max(target) },
            board: self.board.given(),
            start,
            target,
            keeps_text: self.output()? == Output::Appended,
            ..Flags::default()
        })
    }

    /// The start or the target, if the input leaves it to a flag.
    fn fixed_ends(&self, parts: Parts) -> Result<(Option<WrittenSquare>, Option<WrittenSquare>)> {
        let (from, to) = (self.ends.from.as_ref(), self.ends.to.as_ref());
        let Parts { start: has_start, target: has_target, .. } = parts;
        if has_start {
            setting::refuse_flag(from, "--from cannot apply: each case has its own start")?;
        }
        if has_target {
            setting::refuse_flag(to, "--to cannot apply: each case has its own target")?;
        }
        match setting::prefer_flag(from.filter(|_| !has_start), to.filter(|_| !has_target)) {
            (Some(_), Some(_)) => Err(CommandError::Usage(BOTH_ENDS.into())),
            (start, target) => Ok((start.copied(), target.copied())),
        }
    }

    fn is_file_the_output(&self) -> bool {
        let is_file = |it: &Handle| it.as_file().metadata().is_ok_and(|data| data.is_file());
        let input =
            || if self.file == *"-" { Handle::stdin() } else { Handle::from_path(&self.file) };
        let output = Handle::stdout().ok().filter(is_file);
        // Opening a named pipe a second time would take its text.
        output.is_some() && (self.file == *"-" || self.file.is_file()) && output == input().ok()
    }

    fn load_board(&self) -> Result<Board> {
        if self.file == *"-" && self.board.is_board_on_stdin() {
            let problem = "the board and the cases cannot both be standard input";
            return Err(CommandError::Usage(problem.into()));
        }
        Ok(self.board.load_board()?.board)
    }
}
