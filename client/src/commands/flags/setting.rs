//! A value together with its source: a flag or an environment variable.
//!
//! A variable is exported for many runs, so one that does not apply is ignored. A flag is given for
//! this run, so one that does not apply is a usage error.

use std::ffi::OsStr;

use clap::{Arg, Command, builder::TypedValueParser, parser::ValueSource};

use crate::commands::error::{CommandError, Result};

#[derive(Clone, Copy)]
pub struct Setting<T> {
    pub value: T,
    /// Whether the value came from a flag rather than from a variable.
    pub is_flag: bool,
}

pub fn is_flag<T>(setting: Option<&Setting<T>>) -> bool {
    setting.is_some_and(|setting| setting.is_flag)
}

/// Reports a setting that does not apply as a usage error, if it came from a flag.
pub fn refuse_flag<T>(setting: Option<&Setting<T>>, problem: &str) -> Result<()> {
    if is_flag(setting) { Err(CommandError::Usage(problem.into())) } else { Ok(()) }
}

/// Of two settings that cannot both apply, drops one from a variable if the other is from a flag.
pub fn prefer_flag<'a, A, B>(
    first: Option<&'a Setting<A>>,
    second: Option<&'a Setting<B>>,
) -> (Option<&'a A>, Option<&'a B>) {
    (
        first.filter(|it| it.is_flag || !is_flag(second)).map(|it| &it.value),
        second.filter(|it| it.is_flag || !is_flag(first)).map(|it| &it.value),
    )
}

/// Wraps the value of another parser in a [`Setting`].
#[derive(Clone)]
pub struct SettingParser<P>(pub P);

impl<P: TypedValueParser> TypedValueParser for SettingParser<P> {
    type Value = Setting<P::Value>;

    fn parse_ref(
        &self,
        command: &Command,
        flag: Option<&Arg>,
        text: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        self.parse_ref_(command, flag, text, ValueSource::CommandLine)
    }

    fn parse_ref_(
        &self,
        command: &Command,
        flag: Option<&Arg>,
        text: &OsStr,
        source: ValueSource,
    ) -> Result<Self::Value, clap::Error> {
        let value = self.0.parse_ref(command, flag, text)?;
        Ok(Setting { value, is_flag: source == ValueSource::CommandLine })
    }

    fn possible_values(
        &self,
    ) -> Option<Box<dyn Iterator<Item = clap::builder::PossibleValue> + '_>> {
        self.0.possible_values()
    }
}
