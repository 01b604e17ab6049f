//! The value of `--log-level`.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;

pub fn parse(text: &str) -> anyhow::Result<Targets> {
    // A misspelt level would otherwise be taken for a module, and turn all logs off.
    for level in text.split(',').filter(|part| !part.contains('=')) {
        level.parse::<LevelFilter>()?;
    }
    Ok(text.parse()?)
}
