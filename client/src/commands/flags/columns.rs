//! The flag that says what the columns of a table mean.

use std::str::FromStr;

use knight_input::{ColumnChoice, ColumnMap};

use super::setting::{Setting, SettingParser};

#[derive(Clone, clap::Args)]
pub struct ColumnsFlag {
    /// What a table's columns mean, by name or by number from 1, as in `start=pickup,target=3`.
    /// The roles are size, start and target, or one coordinate, such as `start_x` (x is the column)
    #[arg(long, env = "KNIGHT_COLUMNS", value_name = "ROLE=COLUMN,...")]
    #[arg(value_parser = SettingParser(ColumnMap::from_str))]
    columns: Option<Setting<ColumnMap>>,
}

impl ColumnsFlag {
    pub fn choice(&self) -> ColumnChoice {
        match self.columns.clone() {
            None => ColumnChoice::ByName,
            Some(Setting { value, is_flag: true }) => ColumnChoice::Required(value),
            Some(Setting { value, is_flag: false }) => ColumnChoice::Preferred(value),
        }
    }

    #[cfg(unix)]
    pub fn refuse_flag(&self, problem: &str) -> crate::commands::error::Result<()> {
        super::setting::refuse_flag(self.columns.as_ref(), problem)
    }
}
