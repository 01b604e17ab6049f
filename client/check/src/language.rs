//! All that depends on a solution's language: its limits, its runtime's options and messages, and its
//! source files.
//!
//! A language is recognised only by the name of its runtime's executable. A compiled program has no
//! such runtime, so it always gets the limits of [`C`].

use std::{env, ffi::OsString, path::Path, time::Duration};

use bytesize::ByteSize;

/// A language that the judge has limits for.
#[derive(Clone, Copy)]
pub struct Language {
    /// The name that reports use.
    pub name: &'static str,
    /// The names of its runtime's executable, without a version.
    executables: &'static [&'static str],
    /// What special builds of the runtime add after the version, such as the `t` of `python3.13t`.
    build_suffixes: &'static [&'static str],
    pub(crate) time_limit: Duration,
    pub(crate) memory_limit: ByteSize,
    /// The judge's argument for a runtime that ignores the system's limit on the stack.
    pub(crate) stack_option: Option<&'static str>,
    /// What the runtime prints when that stack overflows.
    stack_overflow_message: Option<&'static str>,
    /// What the runtime prints when its heap reaches the size that [`environment`] gives it.
    out_of_memory_message: Option<&'static str>,
}

/// The problem's own limits, which hold for any language that is not in [`WITH_EXTRA_LIMITS`].
pub const C: Language = Language {
    name: "C",
    executables: &[],
    build_suffixes: &[],
    time_limit: Duration::from_secs(1),
    memory_limit: ByteSize::mib(256),
    stack_option: None,
    stack_overflow_message: None,
    out_of_memory_message: None,
};

/// The languages that the judge is known to give more time and memory.
const WITH_EXTRA_LIMITS: &[Language] = &[
    Language {
        name: "Python",
        executables: &["python"],
        build_suffixes: &["d", "dm", "m", "mu", "t", "td", "-dbg", "-debug", "-intel64"],
        time_limit: Duration::from_secs(5),
        memory_limit: ByteSize::mib(544),
        ..C
    },
    Language {
        name: "PyPy",
        executables: &["pypy"],
        build_suffixes: &["-c"],
        time_limit: Duration::from_secs(5),
        memory_limit: ByteSize::mib(640),
        ..C
    },
    Language {
        name: "JavaScript",
        executables: &["node", "nodejs"],
        time_limit: Duration::from_secs(5),
        memory_limit: ByteSize::mib(512),
        stack_option: Some("--stack-size=65536"),
        stack_overflow_message: Some("Maximum call stack size exceeded"),
        ..C
    },
    JAVA,
];

const JAVA: Language = Language {
    name: "Java",
    executables: &["java"],
    build_suffixes: &[],
    time_limit: Duration::from_secs(3),
    memory_limit: ByteSize::mib(528),
    stack_option: Some("-Xss512m"),
    stack_overflow_message: Some("java.lang.StackOverflowError"),
    out_of_memory_message: Some("java.lang.OutOfMemoryError"),
};

/// The runtimes that have a `stack_option`, as reports name them.
pub const RUNTIMES_WITH_STACK_OPTION: &str = "Node and Java";

/// The languages that get C's limits here but may get more at the judge, as reports name them.
pub const LANGUAGES_WITH_UNCONFIRMED_LIMITS: &str = "Go, C#, Ruby or others";

/// How the system and the common runtimes say that a file is missing, in lower case.
const MISSING_FILE_MESSAGES: [&str; 3] = ["no such file", "nosuchfile", "could not find file"];

/// A longer number is not a version. In `node7562`, it is the number of the problem.
const MAX_VERSION_DIGITS: usize = 3;

/// The extensions of source files that must be compiled first.
const COMPILED: &[&str] = &["c", "cc", "cpp", "cxx", "cs", "go", "kt", "rs", "swift"];

/// The extensions of source files that a command can run, with that command.
const INTERPRETERS: &[(&str, &str)] =
    &[("java", "java"), ("js", "node"), ("py", "python3"), ("rb", "ruby"), ("sh", "sh")];

/// Every JVM reads options from this variable, however it is started.
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

impl Language {
    /// Whether the name is one of `executables`, then perhaps a version, then perhaps a build suffix.
    fn is_runtime(&self, name: &str) -> bool {
        let endings =
            self.executables.iter().filter_map(|executable| name.strip_prefix(executable));
        let suffixes = || self.build_suffixes.iter().chain(&[""]);
        endings
            .flat_map(|ending| suffixes().filter_map(move |suffix| ending.strip_suffix(suffix)))
            .any(|version| version.is_empty() || is_version(version))
    }
}

/// Whether the text is like `3`, `3.11` or `-22`.
fn is_version(text: &str) -> bool {
    text.strip_prefix('-').unwrap_or(text).split('.').all(|number| {
        (1..=MAX_VERSION_DIGITS).contains(&number.len())
            && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// The language whose runtime has this executable's name. Both the limits and the stack option follow
/// from this one test.
pub fn of_runtime(executable: &Path) -> Option<Language> {
    let name = executable.file_name()?.to_str()?.to_ascii_lowercase();
    WITH_EXTRA_LIMITS.iter().find(|language| language.is_runtime(&name)).copied()
}

pub fn largest_memory_limit() -> ByteSize {
    WITH_EXTRA_LIMITS.iter().map(|language| language.memory_limit).fold(C.memory_limit, Ord::max)
}

/// The variables that every solution gets, since its language is not known until it runs.
pub fn environment(given_memory: Option<ByteSize>) -> [(&'static str, OsString); 1] {
    [(JAVA_OPTIONS, java_options(given_memory.unwrap_or(JAVA.memory_limit)))]
}

fn java_options(memory_limit: ByteSize) -> OsString {
    // Solutions test the judge's properties to choose between a file and standard input.
    let mut options = OsString::from("-DONLINE_JUDGE=1 -DBOJ=1 ");
    // Left alone, a JVM sizes its heap and threads by the machine, and lets garbage pile up far past
    // the limit. This heap starts small and keeps little room for young objects, so it grows only
    // with live data. With one processor, the collector is the serial one unless another is chosen.
    let heap = (memory_limit.as_u64() / bytesize::MIB).clamp(16, 1 << 20);
    options.push(format!("-Xms8m -Xmx{heap}m -XX:NewRatio=15 -XX:ActiveProcessorCount=1 "));
    // The user's own options come last, so they win.
    options.extend(env::var_os(JAVA_OPTIONS));
    options
}

/// Removes the line in which a JVM announces our options, which the user never asked for.
pub fn without_runtime_notices(stderr: &str) -> String {
    let notice = format!("Picked up {JAVA_OPTIONS}:");
    stderr.split_inclusive('\n').filter(|line| !line.starts_with(&notice)).collect()
}

pub fn reports_stack_overflow(stderr: &str) -> bool {
    WITH_EXTRA_LIMITS
        .iter()
        .filter_map(|it| it.stack_overflow_message)
        .any(|message| stderr.contains(message))
}

pub fn reports_out_of_memory(stderr: &str) -> bool {
    WITH_EXTRA_LIMITS
        .iter()
        .filter_map(|it| it.out_of_memory_message)
        .any(|message| stderr.contains(message))
}

pub fn reports_missing_file(lowercase_line: &str) -> bool {
    MISSING_FILE_MESSAGES.iter().any(|message| lowercase_line.contains(message))
}

/// How to run a file that was given as the command, if its name says that it is source code.
pub fn advice_for_source(file: &Path) -> Option<String> {
    let extension = file.extension()?.to_str()?;
    if COMPILED.contains(&extension) {
        return Some(
            "it is source code; compile it first, and give the program that this makes".into(),
        );
    }
    let (_, interpreter) = INTERPRETERS.iter().find(|(known, _)| *known == extension)?;
    Some(format!("it is source code; try `check {interpreter} {}`", file.display()))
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
            ("python3.13t", Some("Python")),
            ("python3.11-dbg", Some("Python")),
            ("pypy-c", Some("PyPy")),
            ("pypy3.10-c", Some("PyPy")),
            ("node22", Some("JavaScript")),
            ("node-22", Some("JavaScript")),
        ] {
            assert_eq!(of_runtime(executable.as_ref()).map(|it| it.name), name, "{executable}");
        }
    }

    #[test]
    fn a_name_that_only_starts_like_a_runtime_is_not_one() {
        let names =
            "node_bfs python_port python3_port node-bfs node.out node2d node7562 java- javac";
        for name in names.split(' ') {
            assert!(of_runtime(name.as_ref()).is_none(), "{name}");
        }
    }
}
