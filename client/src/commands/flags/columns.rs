//! The flag that says what the columns of a table mean.

use knight_input::ColumnMap;

#[derive(Clone, clap::Args)]
pub struct ColumnsFlag {
    /// What a table's columns mean, by name or by number from 1, as in `start=pickup,target=3`.
    /// The roles are size, start and target, or one coordinate, such as `start_x` (x is the column)
    #[arg(long, env = "KNIGHT_COLUMNS", value_name = "ROLE=COLUMN,...")]
    pub columns: Option<ColumnMap>,
}
