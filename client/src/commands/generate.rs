//! `gen`: valid judge input.

use std::io::{self, BufWriter, Write};

use clap::{ValueEnum, builder::RangedI64ValueParser};
use knight_check::{
    Case,
    generate::{JUDGE_SIDES, edge, random, worst, write},
};
use knight_proto::MAX_SIDE;

use super::error::{Result, refuse_if};

const DEFAULT_CASES: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// How many cases [default: 10, or each edge case once]
    #[arg(long, env = "KNIGHT_CASES", value_name = "N")]
    cases: Option<usize>,

    /// For random cases: the same seed gives the same bytes [default: 0]
    #[arg(long, env = "KNIGHT_SEED", value_name = "S")]
    seed: Option<u64>,

    /// The smallest side [default: 4, or --max-size if that is less]
    #[arg(long, env = "KNIGHT_MIN_SIZE", value_name = "N", value_parser = side())]
    min_size: Option<i32>,

    /// The largest side [default: 300, or --min-size if that is more]
    #[arg(long, env = "KNIGHT_MAX_SIZE", value_name = "N", value_parser = side())]
    max_size: Option<i32>,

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

fn side() -> RangedI64ValueParser<i32> {
    (1..=i64::from(MAX_SIDE)).into()
}

impl Args {
    fn sides(&self) -> Result<(i32, i32)> {
        let min =
            self.min_size.unwrap_or(self.max_size.unwrap_or(MAX_SIDE).min(*JUDGE_SIDES.start()));
        let max = self.max_size.unwrap_or(min.max(*JUDGE_SIDES.end()));
        refuse_if(min > max, &format!("--min-size {min} is more than --max-size {max}"))?;
        Ok((min, max))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (min, max) = args.sides()?;
    let is_seed_unused = args.seed.is_some() && !matches!(args.kind, Kind::Random);
    refuse_if(is_seed_unused, "--seed cannot apply: only --kind random uses it")?;
    let (cases, usual_count): (Box<dyn Iterator<Item = Case>>, usize) = match args.kind {
        Kind::Random => (Box::new(random(min..=max, args.seed.unwrap_or(0))), DEFAULT_CASES),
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
