//! The languages that the judge is known to give more time and memory.

use std::{path::Path, time::Duration};

use bytesize::ByteSize;

/// The problem's own limits, which are those of C.
pub const USUAL: Language = language("C", &[], 1, 256);

pub const JAVA: Language = language("Java", &["java"], 3, 528);

const SLOWER: [Language; 4] = [
    language("Python", &["python"], 5, 544),
    language("PyPy", &["pypy"], 5, 640),
    language("JavaScript", &["node", "nodejs"], 5, 512),
    JAVA,
];

#[derive(Clone, Copy)]
pub struct Language {
    pub name: &'static str,
    /// What runs it, without a version.
    executables: &'static [&'static str],
    pub time_limit: Duration,
    pub memory_limit: ByteSize,
}

impl Language {
    /// The slower language that this executable runs, if it is one's.
    pub fn run_by(executable: &Path) -> Option<Self> {
        let name = executable.file_name()?.to_str()?.to_ascii_lowercase();
        let name = name.split(|letter: char| !letter.is_ascii_alphabetic()).next()?;
        SLOWER.into_iter().find(|language| language.executables.contains(&name))
    }
}

pub fn most_memory() -> ByteSize {
    SLOWER.iter().map(|language| language.memory_limit).fold(USUAL.memory_limit, Ord::max)
}

const fn language(
    name: &'static str,
    executables: &'static [&'static str],
    seconds: u64,
    mebibytes: u64,
) -> Language {
    let (time_limit, memory_limit) = (Duration::from_secs(seconds), ByteSize::mib(mebibytes));
    Language { name, executables, time_limit, memory_limit }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_is_known_by_its_executable_of_any_version() {
        for (executable, name) in [
            ("/usr/bin/python3.11", Some("Python")),
            ("/Library/Python.app/Contents/MacOS/Python", Some("Python")),
            ("/opt/pypy3-c", Some("PyPy")),
            ("/usr/bin/nodejs", Some("JavaScript")),
            ("/usr/lib/jvm/bin/java", Some("Java")),
            ("/home/python/nodes", None),
        ] {
            assert_eq!(Language::run_by(executable.as_ref()).map(|it| it.name), name);
        }
    }
}
