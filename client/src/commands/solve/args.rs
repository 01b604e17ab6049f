//! The flags of the default command.

use std::{path::PathBuf, str::FromStr};

use clap::{
    ArgAction, ValueEnum,
    builder::{BoolishValueParser, EnumValueParser, RangedU64ValueParser},
};
use knight_client_core::{Board, batch::Rules};
use knight_input::{
    Advice, FixedEndpoints, Format, Options, Parts, Reader, Source,
    notation::{Shared, WrittenSquare},
};
use knight_proto::MAX_BATCH_CASES;
use same_file::Handle;

use super::output::{OutputChoice, Prefix, Style};
use crate::commands::{
    error::{CommandError, Result},
    flags::{
        BoardFlags, ColumnsFlag, EndpointFlags,
        setting::{self, Setting, SettingParser},
    },
};

const BOTH_ENDPOINTS: &str =
    "--from and --to together leave nothing to read; for one case, use `show`";

#[derive(Clone, clap::Args)]
pub struct Args {
    /// The cases; - is standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,

    /// How the cases are written, unless they are a table with a header
    #[arg(long, env = "KNIGHT_FORMAT", default_value = "judge")]
    #[arg(value_parser = SettingParser(EnumValueParser::<FormatName>::new()))]
    format: Setting<FormatName>,

    #[command(flatten)]
    columns: ColumnsFlag,

    #[command(flatten)]
    endpoints: EndpointFlags,

    #[command(flatten)]
    pub board: BoardFlags,

    /// Print a shortest route after each count
    #[arg(long, env = "KNIGHT_ROUTE", value_parser = BoolishValueParser::new())]
    route: bool,

    /// Print JSON Lines
    #[arg(long, env = "KNIGHT_JSON", action = ArgAction::SetTrue)]
    #[arg(value_parser = SettingParser(BoolishValueParser::new()))]
    json: Setting<bool>,

    /// Print the input table with the answers in new columns. Input that is no table is printed as CSV
    #[arg(long, env = "KNIGHT_APPEND", action = ArgAction::SetTrue)]
    #[arg(value_parser = SettingParser(BoolishValueParser::new()))]
    append: Setting<bool>,

    /// Start the names of --append's new columns with this, as `camel_` gives `camel_moves`
    #[arg(long, env = "KNIGHT_APPEND_PREFIX", value_name = "TEXT")]
    #[arg(value_parser = SettingParser(Prefix::from_str))]
    append_prefix: Option<Setting<Prefix>>,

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
enum FormatName {
    /// A count, then for each case the side, the start and the target
    Judge,
    /// A case a line, `e2 e4` or `x y x y`, on the board of --size or --board
    Pairs,
}

/// Input whose layout is known, with everything that the flags add to its cases.
pub struct Input {
    pub reader: Reader,
    pub shared: Shared,
    pub rules: Rules,
}

impl Args {
    pub fn output(&self) -> Result<OutputChoice> {
        let [json, append] = [&self.json, &self.append].map(|it| it.value.then_some(it));
        let prefix = self.append_prefix.as_ref();
        let choice = match setting::prefer_flag(json, append) {
            (Some(_), Some(_)) => {
                return Err(CommandError::Usage("--json cannot be used with --append".into()));
            }
            (Some(_), None) => OutputChoice::Json,
            (None, Some(_)) => {
                OutputChoice::Append(prefix.map(|it| it.value.clone()).unwrap_or_default())
            }
            (None, None) => OutputChoice::Plain,
        };
        if !choice.writes_table_back() {
            setting::refuse_flag(prefix, "--append-prefix needs --append")?;
        }
        Ok(choice)
    }

    pub fn style(&self) -> Style {
        Style { with_route: self.route, numbers: self.board.numbers() }
    }

    /// Checks the flags that do not depend on the input. For pairs, it also loads the board.
    pub fn prepare(&self) -> Result<Option<Board>> {
        let EndpointFlags { from, to } = &self.endpoints;
        if setting::is_flag(from.as_ref()) {
            setting::refuse_flag(to.as_ref(), BOTH_ENDPOINTS)?;
        }
        // The run would read its own output, and never end.
        if self.output()?.writes_table_back() && self.is_file_the_output() {
            return Err(CommandError::Usage(
                "--append cannot write to the file that it reads".into(),
            ));
        }
        (self.format.value == FormatName::Pairs).then(|| self.load_board()).transpose()
    }

    /// The prompt for someone who types the cases.
    pub fn what_to_type(&self) -> &'static str {
        if self.endpoints.from.is_some() || self.endpoints.to.is_some() {
            "a square a line, as e4, then Ctrl-D"
        } else if self.format.value == FormatName::Pairs {
            "a case a line, as e2 e4, then Ctrl-D"
        } else {
            "a count, then SIDE X Y X Y for each case"
        }
    }

    /// Waits for the first lines, since they decide which flags apply. `prepared` is the board that
    /// [`Self::prepare`] returned.
    pub fn open(&self, source: Source, prepared: Option<Board>) -> Result<Input> {
        let label = source.label.clone();
        let reader = Reader::open(source, &self.reader_options()?)?;
        let (start, target) = self.fixed_endpoints(reader.parts())?;
        let board = if reader.parts().size {
            self.refuse_board_flags(&reader, &label)?;
            None
        } else {
            Some(prepared.map_or_else(|| self.load_board(), Ok)?)
        };
        let height = board.as_ref().map_or(0, Board::height);
        Ok(Input {
            reader,
            shared: Shared { numbers: self.board.numbers(), height, start, target },
            rules: Rules { board, leaper: self.board.leaper(), with_route: self.route },
        })
    }

    /// Turns flags and variables into the reader's options. The reader never learns which was which.
    fn reader_options(&self) -> Result<Options> {
        // Only one endpoint can be fixed, so a flag for one overrides a variable for the other.
        let (from, to) = (self.endpoints.from.as_ref(), self.endpoints.to.as_ref());
        let (start, target) = setting::prefer_flag(from, to);
        let fixed_endpoints = FixedEndpoints { start: start.is_some(), target: target.is_some() };

        let named = match self.format.value {
            FormatName::Judge => Format::Judge,
            FormatName::Pairs => Format::Pairs,
        };
        // --from and --to imply a list of squares, unless the command line asks for judge input.
        let is_judge_forced = named == Format::Judge && self.format.is_flag;
        let (format, other_format) = if is_judge_forced || (from.is_none() && to.is_none()) {
            (named, None)
        } else if setting::is_flag(from) || setting::is_flag(to) {
            (Format::Squares, Some(named))
        } else {
            (named, Some(Format::Squares))
        };
        Ok(Options {
            format,
            other_format,
            columns: self.columns.choice(),
            board: self.board.given(),
            fixed_endpoints,
            keep_text: self.output()?.writes_table_back(),
        })
    }

    /// Reports the flags that choose a board, for input whose cases each have their own.
    fn refuse_board_flags(&self, reader: &Reader, label: &str) -> Result<()> {
        let Some(flag) = self.board.board_flag() else { return self.board.refuse_blocked_flag() };
        let problem = if reader.column_names().is_some() {
            "cannot apply: the table gives each case its own size; see --columns"
        } else {
            "needs --format pairs or a table: judge input gives each case its own board"
        };
        Err(CommandError::Usage(match reader.advice() {
            None => format!("{flag} {problem}"),
            Some(Advice::Hint(hint)) => format!("{flag} {problem}; {hint}"),
            Some(Advice::Diagnosis(diagnosis)) => format!("{label}{diagnosis}"),
        }))
    }

    /// The start or the target that a flag supplies, if the input lacks it.
    fn fixed_endpoints(
        &self,
        parts: Parts,
    ) -> Result<(Option<WrittenSquare>, Option<WrittenSquare>)> {
        let (from, to) = (self.endpoints.from.as_ref(), self.endpoints.to.as_ref());
        let Parts { start: has_start, target: has_target, .. } = parts;
        if has_start {
            setting::refuse_flag(from, "--from cannot apply: each case has its own start")?;
        }
        if has_target {
            setting::refuse_flag(to, "--to cannot apply: each case has its own target")?;
        }
        match setting::prefer_flag(from.filter(|_| !has_start), to.filter(|_| !has_target)) {
            (Some(_), Some(_)) => Err(CommandError::Usage(BOTH_ENDPOINTS.into())),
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
