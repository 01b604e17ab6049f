//! How much time and memory a run may use.

use std::time::Duration;

use bytesize::ByteSize;

use crate::language::{self, Language};

/// A long input gets this many times the usual time, so that a plain BFS fits it.
const LONG_INPUT_FACTOR: u32 = 4;

/// The wall clock is only there to stop a program that sleeps or blocks, so it leaves room for a
/// very busy machine.
const WALL_FACTOR: u32 = 10;
const MIN_WALL_TIME: Duration = Duration::from_secs(5);

/// Starting up may take this many times the time limit, within the two bounds below.
const START_UP_FACTOR: u32 = 8;
const MIN_START_UP: Duration = Duration::from_secs(3);
const MAX_START_UP: Duration = Duration::from_secs(10);

/// The limits of a run, and what they follow from.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// The user's time limit, which holds for any language and input.
    pub given_time: Option<Duration>,
    /// The user's memory limit, which holds for any language.
    pub given_memory: Option<ByteSize>,
    /// The language, once its runtime has been seen among the solution's processes. Until then,
    /// C's limits apply.
    pub language: Option<Language>,
    /// The CPU time that the solution takes on no cases. It is measured only after a run is too slow,
    /// and stays `None` if the solution does not finish even then.
    pub start_up: Option<Duration>,
    pub(crate) is_input_long: bool,
}

/// Why the solution is being run, which decides how long it gets.
#[derive(Clone, Copy)]
pub enum Purpose {
    Verdict,
    /// To time an input of no cases.
    StartUp,
    /// To guess whether the program stalls, without waiting long enough to be sure.
    StallProbe,
}

impl Limits {
    /// The CPU time for the present input, not counting start-up.
    #[must_use]
    pub fn time(&self) -> Duration {
        let factor = if self.is_input_long { LONG_INPUT_FACTOR } else { 1 };
        self.given_time.unwrap_or(self.time_for_short_input().saturating_mul(factor))
    }

    /// The CPU time for an input that is not [long](crate::TestInput::is_long).
    #[must_use]
    pub fn time_for_short_input(&self) -> Duration {
        self.given_time.unwrap_or(self.language.unwrap_or(language::C).time_limit)
    }

    /// The resident memory of the solution and its children.
    #[must_use]
    pub fn memory(&self) -> ByteSize {
        self.given_memory.unwrap_or(self.language.unwrap_or(language::C).memory_limit)
    }

    /// How long the solution may sleep or block before it counts as stalled.
    #[must_use]
    pub fn stall_time(&self) -> Duration {
        self.cpu_time(Purpose::Verdict).saturating_mul(WALL_FACTOR).max(MIN_WALL_TIME)
    }

    /// The CPU time after which a run is stopped.
    pub(crate) fn cpu_time(&self, purpose: Purpose) -> Duration {
        match purpose {
            Purpose::StartUp => {
                self.time().saturating_mul(START_UP_FACTOR).clamp(MIN_START_UP, MAX_START_UP)
            }
            _ => self.time().saturating_add(self.start_up.unwrap_or_default()),
        }
    }

    /// The wall-clock time after which a run is stopped.
    pub(crate) fn wall_time(&self, purpose: Purpose) -> Duration {
        match purpose {
            Purpose::Verdict => self.stall_time(),
            Purpose::StartUp => self.stall_time().max(self.cpu_time(purpose)),
            Purpose::StallProbe => self.cpu_time(purpose),
        }
    }
}
