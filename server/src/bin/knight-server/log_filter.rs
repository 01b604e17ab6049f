//! The value of `--log-level`.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;

/// A log line's target is the path of its module, and a filter matches targets by prefix. So
/// `knight_server` also matches `knight_server_runtime`, but a longer filter does not. These are the
/// modules that were released under one path and now log under another.
const MOVED_TARGETS: [(&str, &str); 6] = [
    ("knight_server::call::log", "knight_server_runtime::call::log"),
    ("knight_server::call::refusal", "knight_server_runtime::call::rejection"),
    ("knight_server::listener", "knight_server_runtime::host::listener"),
    ("knight_server::server", "knight_server_runtime::server"),
    ("knight_server::transport::connection", "knight_server_runtime::host::connection"),
    ("knight_server::transport::tls", "knight_server_runtime::host::tls"),
];

pub fn parse(text: &str) -> anyhow::Result<Targets> {
    // A misspelt level would otherwise be taken for a module, and turn all logs off.
    for level in text.split(',').filter(|part| !part.contains('=')) {
        level.parse::<LevelFilter>()?;
    }
    let given: Targets = text.parse()?;
    let for_moved_modules = MOVED_TARGETS.into_iter().filter_map(|(old, new)| {
        let matching = given.iter().filter(|(it, _)| old.starts_with(it) && !new.starts_with(it));
        let (_, level) = matching.max_by_key(|(prefix, _)| prefix.len())?;
        Some((new, level))
    });
    Ok(given.clone().with_targets(for_moved_modules))
}
