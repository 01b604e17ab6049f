//! Ordinary right solutions pass `check` with its default limits.

use knight_tests::binary;

use crate::run;

/// One test, so that the solutions do not compete for cores.
#[test]
fn in_four_languages() {
    let folder = tempfile::TempDir::new().unwrap();
    let compiled = folder.path().join("solution");
    let compiled = compiled.to_str().unwrap();
    run("tests/solutions", "c++", &["-O2", "-std=c++17", "-o", compiled, "solution.cpp"]).ok();

    for command in [
        &[compiled][..],
        &["java", "Main.java"],
        &["node", "solution.js"],
        &["python", "solution.py"],
    ] {
        let report = run(
            "tests/solutions",
            binary("knight-client").to_str().unwrap(),
            &[&["check", "--"], command].concat(),
        )
        .ok();
        assert!(report.starts_with("AC: "), "{command:?}: {report}");
    }
}
