//! `gen`: valid judge input.

use std::io::{self, BufWriter, Write};

use clap::{
    ValueEnum,
    builder::{RangedI64ValueParser, RangedU64ValueParser},
};
use knight_check::{
    Case,
    generate::{JUDGE_SIDES, edge, random, worst, write},
};
use knight_proto::MAX_SIDE;

use super::{
    error::{CommandError, Result},
    flags::setting::{self, Setting, SettingParser},
};

const DEFAULT_CASES: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// How many cases [default: 10, or each edge case once]
    #[arg(long, env = "KNIGHT_CASES", value_name = "N")]
    cases: Option<usize>,

    /// For random cases: the same seed gives the same bytes [default: 0]
    #[arg(long, env = "KNIGHT_SEED", value_name = "S")]
    #[arg(value_parser = SettingParser(RangedU64ValueParser::<u64>::new()))]
    seed: Option<Setting<u64>>,

    /// The smallest side [default: 4, or --max-size if that is less]
    #[arg(long, env = "KNIGHT_MIN_SIZE", value_name = "N", value_parser = side())]
    min_size: Option<Setting<i32>>,

    /// The largest side [default: 300, or --min-size if that is more]
    #[arg(long, env = "KNIGHT_MAX_SIZE", value_name = "N", value_parser = side())]
    max_size: Option<Setting<i32>>,

    /// Which cases
    #[arg(long, env = "KNIGHT_KIND", value_enum, default_value_t)]
    kind: Kind,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Kind {
    /// Uniform sides and squares
    #[default]
    Random,
    /// What solutions get wrong: single moves, corners, no move at all
    Edge,
    /// Corner to opposite corner on the largest board
    Worst,
}

fn side() -> SettingParser<RangedI64ValueParser<i32>> {
    SettingParser((1..=i64::from(MAX_SIDE)).into())
}

impl Args {
    fn sides(&self) -> Result<(i32, i32)> {
        let (min, max) = match (self.min_size.as_ref(), self.max_size.as_ref()) {
            (Some(min), Some(max)) if min.value > max.value => {
                setting::prefer_flag(Some(min), Some(max))
            }
            (min, max) => (min.map(|min| &min.value), max.map(|max| &max.value)),
        };
        let min = *min.unwrap_or(max.unwrap_or(&MAX_SIDE).min(JUDGE_SIDES.start()));
        let max = max.copied().unwrap_or(min.max(*JUDGE_SIDES.end()));
        if min > max {
            return Err(CommandError::Usage(format!(
                "--min-size {min} is more than --max-size {max}"
            )));
        }
        Ok((min, max))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let ((min, max), seed) = (args.sides()?, args.seed.as_ref());
    if !matches!(args.kind, Kind::Random) {
        setting::refuse_flag(seed, "--seed cannot apply: only --kind random uses it")?;
    }
    let (cases, usual_count): (Box<dyn Iterator<Item = Case>>, usize) = match args.kind {
        Kind::Random => {
            (Box::new(random(min..=max, seed.map_or(0, |seed| seed.value))), DEFAULT_CASES)
        }
        Kind::Worst => (Box::new(worst(max).into_iter().cycle()), DEFAULT_CASES),
        Kind::Edge => {
            let cases = edge(min..=max);
            let count = cases.len();
            (Box::new(cases.into_iter().cycle()), count)
        }
    };
    let mut out = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    write(&mut out, args.cases.unwrap_or(usual_count), cases)?;
    Ok(out.flush()?)
}
