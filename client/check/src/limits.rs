//! How much time and memory a solution may use.

use std::time::Duration;

use bytesize::ByteSize;

use super::language::{self, Language};

/// A long input gets this many times the usual time, so that a plain BFS fits it.
const LONG_INPUT_FACTOR: u32 = 4;

/// The wall clock is only there to stop a program that sleeps or blocks, so it leaves room for a
/// very busy machine.
const WALL_FACTOR: u32 = 10;
const MIN_WALL_TIME: Duration = Duration::from_secs(5);

/// Starting up may take eight times the time limit, within these bounds.
const START_UP_LIMITS: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(10)];

#[derive(Clone, Copy, Default)]
pub struct Allowance {
    /// Those that the user gave, which hold for any language and input.
    pub given_time: Option<Duration>,
    pub given_memory: Option<ByteSize>,
    /// A slower language, once the solution has been seen to run in it.
    pub language: Option<Language>,
    pub is_input_long: bool,
    /// The CPU time that it takes over no cases, once that has mattered and if it finishes.
    pub start_up: Option<Duration>,
}

/// What a run is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Verdict,
    /// To time an input of no cases.
    StartUp,
    /// To guess whether the program stalls, without waiting long enough to be sure.
    StallProbe,
}

impl Allowance {
    /// Not counting start-up.
    pub fn time_limit(&self) -> Duration {
        let factor = if self.is_input_long { LONG_INPUT_FACTOR } else { 1 };
        self.given_time.unwrap_or(self.language.unwrap_or(language::USUAL).time_limit * factor)
    }

    pub fn memory_limit(&self) -> ByteSize {
        self.given_memory.unwrap_or(self.language.unwrap_or(language::USUAL).memory_limit)
    }

    pub fn cpu_time(&self, purpose: Purpose) -> Duration {
        let limit = self.time_limit();
        match purpose {
            Purpose::StartUp => {
                limit.saturating_mul(8).clamp(START_UP_LIMITS[0], START_UP_LIMITS[1])
            }
            _ => limit.saturating_add(self.start_up.unwrap_or_default()),
        }
    }

    pub fn wall_time(&self, purpose: Purpose) -> Duration {
        let generous = self.cpu_time(Purpose::Verdict).saturating_mul(WALL_FACTOR);
        match purpose {
            Purpose::Verdict => generous.max(MIN_WALL_TIME),
            Purpose::StartUp => generous.max(MIN_WALL_TIME).max(self.cpu_time(purpose)),
            Purpose::StallProbe => self.cpu_time(purpose),
        }
    }
}
