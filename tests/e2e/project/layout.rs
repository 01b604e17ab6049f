//! Imports point one way, as the architecture page says.

use std::{
    fs,
    path::{Path, PathBuf},
};

use knight_tests::repository;

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(folder) => folder.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// No module names one that comes before it, nor any of the crates that it must not know.
fn assert_layers(root: &str, modules: &[(&str, &[&str])]) {
    for (depth, (module, unknown_crates)) in modules.iter().enumerate() {
        for file in sources(&repository().join(root).join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let paths = text.split("crate::").skip(1).map(|rest| rest.split(';').next().unwrap());
            for (above, _) in &modules[..depth] {
                let is_named = |path: &str| {
                    path.split([' ', '{', '\n']).any(|name| name.starts_with(&format!("{above}::")))
                };
                assert!(!paths.clone().any(is_named), "{} imports {above}", file.display());
            }
            for name in *unknown_crates {
                assert!(!text.contains(name), "{} uses {name}", file.display());
            }
        }
    }
}

#[test]
fn in_the_server() {
    assert_layers(
        "server/src",
        &[("server", &["h2::"]), ("service", &["h2::"]), ("pool", &["tonic::", "prost::"])],
    );
    assert_layers(
        "server/runtime/src",
        &[
            ("server", &[]),
            ("host", &[]),
            ("services", &[]),
            ("call", &[]),
            ("grpc", &[]),
            ("metrics", &[]),
            ("limits", &["tonic::", "prost::", "prometheus"]),
        ],
    );
    assert_layers("server/runtime", &[("src", &["knight", "Knight"])]);
    assert_layers("server/solver", &[("src", &["tonic::", "prost::", "tokio::", "knight_proto"])]);
}

#[test]
fn in_the_client() {
    assert_layers("client/src", &[("commands", &["h2::"]), ("draw", &[])]);
    let of_a_program = ["clap::", "println!", "io::stdout", "io::stderr", "process::exit"];
    assert_layers("client/core", &[("src", &of_a_program)]);
    let core = [
        "builder",
        "client",
        "dispatch",
        "map",
        "health",
        "balance",
        "transport",
        "options",
        "address",
        "error",
        "types",
    ];
    assert_layers("client/core/src", &core.map(|module| (module, &[][..])));
    let check = [
        "check", "hint", "shrink", "judge", "process", "limits", "language", "suite", "generate",
        "case",
    ];
    assert_layers("client/check/src", &check.map(|module| (module, &[][..])));
    assert_layers("client/input", &[("src", &["clap::", "env::var", "tokio::"])]);
    assert_layers("client/check", &[("src", &["clap::", "tonic::", "knight_client_core"])]);
}
