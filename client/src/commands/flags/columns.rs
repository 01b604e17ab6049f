//! The flag that says what the columns of a table mean.

use knight_input::{Cases, ChosenColumns, Flags, Source};

use super::setting::{self, Setting, SettingParser};
use crate::commands::error::{CommandError, Result};

const ROLES: [&str; 7] = ["size", "start", "start_x", "start_y", "target", "target_x", "target_y"];

#[derive(Clone, clap::Args)]
pub struct ColumnsFlag {
    /// What a table's columns mean, by name or by number from 1, as in `start=pickup,target=3`.
    /// The roles are size, start and target, or an end's two coordinates, such as `start_x`
    #[arg(long, env = "KNIGHT_COLUMNS", value_name = "ROLE=COLUMN,...")]
    #[arg(value_parser = SettingParser(columns))]
    columns: Option<Setting<ChosenColumns>>,
}

impl ColumnsFlag {
    /// Opens the input with this flag added to the others.
    pub fn open(&self, source: Source, flags: Flags) -> Result<Cases> {
        let columns = self.columns.as_ref().map(|setting| &setting.value);
        let columns_give_way = !setting::is_flag(self.columns.as_ref());
        Cases::open(source, &Flags { columns, columns_give_way, ..flags }).map_err(|error| {
            if error.is_usage { CommandError::Usage(error.to_string()) } else { error.into() }
        })
    }

    #[cfg(unix)]
    pub fn refuse_flag(&self, problem: &str) -> Result<()> {
        setting::refuse_flag(self.columns.as_ref(), problem)
    }
}

/// Whether the roles make up a case is seen with the header, since other flags may give an end.
fn columns(text: &str) -> Result<ChosenColumns, String> {
    let choice = |item| match str::split_once(item, '=').map(|(role, it)| (role.trim(), it.trim()))
    {
        None | Some((_, "" | "0")) => Err("expected ROLE=NAME, or a column's number from 1".into()),
        Some((role, column)) if ROLES.contains(&role) => Ok((role, column)),
        Some(_) => Err(format!("the roles are {}", ROLES.join(", "))),
    };
    Ok(ChosenColumns::new(&text.split(',').map(choice).collect::<Result<Vec<_>, String>>()?))
}
