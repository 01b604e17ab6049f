//! The flags of the default command.

use std::path::PathBuf;

use clap::{
    ValueEnum,
    builder::{BoolishValueParser, RangedU64ValueParser},
};
use knight_client_core::{Board, batch::Rules};
use knight_input::{Format, Options, Reader, Source, notation::Shared};
use knight_proto::MAX_BATCH_CASES;

use super::output::{OutputChoice, Prefix, Style};
use crate::commands::{
    error::{CommandError, Result, refuse_if},
    files::Files,
    flags::{BoardFlags, ColumnsFlag, EndpointFlags},
};

#[derive(Clone, clap::Args)]
pub struct Args {
    /// The cases; - is standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,

    /// How the cases are written, unless they are a table with a header
    #[arg(long, env = "KNIGHT_FORMAT", value_enum, default_value = "judge")]
    format: FormatName,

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
    #[arg(long, env = "KNIGHT_JSON", value_parser = BoolishValueParser::new())]
    json: bool,

    /// Print the input table with the answers in new columns. Input that is no table is printed as CSV
    #[arg(long, env = "KNIGHT_APPEND", value_parser = BoolishValueParser::new())]
    append: bool,

    /// Start the names of --append's new columns with this, as `camel_` gives `camel_moves`
    #[arg(long, env = "KNIGHT_APPEND_PREFIX", value_name = "TEXT")]
    append_prefix: Option<Prefix>,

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
    pub fn files(&self) -> Files {
        Files::default().reading([&self.file]).reading(self.board.board_file())
    }

    pub fn output(&self) -> OutputChoice {
        if self.json {
            OutputChoice::Json
        } else if self.append {
            OutputChoice::Append(self.append_prefix.clone().unwrap_or_default())
        } else {
            OutputChoice::Plain
        }
    }

    pub fn style(&self) -> Style {
        Style { with_route: self.route, numbers: self.board.numbers() }
    }

    /// Checks the flags that do not depend on the input. For pairs, it also loads the board.
    pub fn prepare(&self) -> Result<Option<Board>> {
        refuse_if(self.json && self.append, "--json cannot be used with --append")?;
        refuse_if(self.append_prefix.is_some() && !self.append, "--append-prefix needs --append")?;
        refuse_if(
            self.endpoints.from.and(self.endpoints.to).is_some(),
            "--from and --to together leave nothing to read; for one case, use `show`",
        )?;
        refuse_if(
            self.file == *"-" && self.board.board_file().is_some_and(|path| path == "-"),
            "the board and the cases cannot both be standard input",
        )?;
        (self.format == FormatName::Pairs).then(|| Ok(self.board.load_board()?.board)).transpose()
    }

    /// The prompt for someone who types the cases.
    pub fn what_to_type(&self) -> &'static str {
        match self.input_format() {
            Format::Starts | Format::Targets => "a square a line, as e4, then Ctrl-D",
            Format::Pairs => "a case a line, as e2 e4, then Ctrl-D",
            Format::Judge => "a count, then SIDE X Y X Y for each case",
        }
    }

    /// Waits for the first lines, since they decide which flags apply. `prepared` is the board that
    /// [`Self::prepare`] returned.
    pub fn open(&self, source: Source, prepared: Option<Board>) -> Result<Input> {
        let options = Options {
            format: self.input_format(),
            columns: self.columns.columns.clone(),
            has_board: self.board.board_flag().is_some(),
            has_leaper: self.board.has_leaper(),
            keep_text: self.append,
        };
        let reader = Reader::open(source, &options)?;
        self.output().check_columns(self.style(), reader.column_names().unwrap_or_default())?;
        let board = match prepared {
            _ if reader.has_sizes() => self.refuse_board_flags(&reader).map(|()| None)?,
            None => Some(self.board.load_board()?.board),
            prepared => prepared,
        };
        let height = board.as_ref().map_or(0, Board::height);
        let EndpointFlags { from: start, to: target } = self.endpoints;
        Ok(Input {
            reader,
            shared: Shared { numbers: self.board.numbers(), height, start, target },
            rules: Rules { board, leaper: self.board.leaper(), with_route: self.route },
        })
    }

    fn input_format(&self) -> Format {
        match (&self.endpoints, self.format) {
            (EndpointFlags { from: Some(_), .. }, _) => Format::Targets,
            (EndpointFlags { to: Some(_), .. }, _) => Format::Starts,
            (_, FormatName::Pairs) => Format::Pairs,
            (_, FormatName::Judge) => Format::Judge,
        }
    }

    /// Reports the flags that choose a board, for input whose cases each have their own.
    fn refuse_board_flags(&self, reader: &Reader) -> Result<()> {
        let Some(flag) = self.board.board_flag() else { return self.board.refuse_blocked_flag() };
        let problem = if reader.column_names().is_some() {
            "cannot apply: the table gives each case its own size; to ignore that column, name the \
             others with --columns"
        } else {
            "needs --format pairs or a table: judge input gives each case its own board"
        };
        Err(CommandError::Usage(format!("{flag} {problem}")))
    }
}
