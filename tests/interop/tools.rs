//! grpcurl and ghz, by reflection and by the .proto file; promtool; and the Kubernetes manifest.

use std::{fs, os::unix::fs::symlink};

use knight_tests::{Client, SAMPLE, Server, binary, client, command, manual, repository};
use serde_json::{Deserializer, Value, json};
use tempfile::TempDir;

use crate::run;

const PROTO: &str = "proto/knight/v1/knight.proto";

/// The requests and the responses that take turns in the API's page.
fn documented_exchange() -> (String, Value) {
    let page = fs::read_to_string(repository().join("docs/api.md")).unwrap();
    let section = page.split_once("\n## Solve\n").unwrap().1;
    let block = section.split_once("```json").unwrap().1.split_once("```").unwrap().0;
    let messages: Vec<Value> =
        Deserializer::from_str(block).into_iter().map(Result::unwrap).collect();
    assert!(messages.len() >= 2);
    let requests = messages.iter().step_by(2).map(Value::to_string).collect();
    (requests, messages.into_iter().skip(1).step_by(2).collect())
}

#[test]
fn grpcurl_calls_every_method() {
    let server = Server::start(&[]);
    for source in [&[][..], &["-proto", PROTO]] {
        let grpcurl = |method: &str, data: &str| {
            let method = format!("knight.v1.KnightService/{method}");
            run(
                ".",
                "grpcurl",
                &[source, &["-plaintext", "-d", data, &server.address, &method]].concat(),
            )
        };
        let call = |method: &str, data: &str| -> Value {
            Deserializer::from_str(&grpcurl(method, data).ok())
                .into_iter::<Value>()
                .map(Result::unwrap)
                .collect()
        };

        assert_eq!(call("SolveOne", r#"{"size":8,"start":{},"target":{}}"#), json!([{"moves": 0}]));
        let batch =
            r#"{"batch":{"size":[8],"startX":[0],"startY":[0],"targetX":[7],"targetY":[0]}}"#;
        assert_eq!(call("SolveBatch", batch), json!([{"batch": {"moves": [5]}}]));
        let (requests, responses) = documented_exchange();
        assert_eq!(call("Solve", &requests), responses);
        let rows = json!([{"moves": [0, 3, 2]}, {"y": 1, "moves": [3, -1, 1]}, {"y": 2, "moves": [2, 1, 4]}]);
        assert_eq!(call("MapDistances", r#"{"size":3,"start":{}}"#), rows);
        grpcurl("Solve", "{}").fails(67, "form: a request needs");
    }
}

#[test]
fn each_grpcurl_command_of_the_api_page_prints_the_block_after_it() {
    let server = Server::start(&[]);
    let page = fs::read_to_string(repository().join("docs/api.md")).unwrap();
    let blocks: Vec<&str> = page.split("```").skip(1).step_by(2).collect();
    let examples: Vec<_> =
        blocks.windows(2).filter(|it| it[0].starts_with("sh\ngrpcurl")).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        let command = example[0]["sh".len()..].replace("127.0.0.1:50051", &server.address);
        let printed = run(".", "sh", &["-c", &command]).ok();
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        assert_eq!(parse(&printed), parse(&example[1]["json".len()..]), "{command}");
    }
}

#[test]
fn grpcurl_finds_health_and_error_details_by_reflection() {
    let server = Server::start(&[]);
    let grpcurl =
        |method: &str| run(".", "grpcurl", &["-plaintext", "-d", "{}", &server.address, method]);
    assert!(grpcurl("grpc.health.v1.Health/Check").ok().contains("\"SERVING\""));
    grpcurl("knight.v1.KnightService/Solve").fails(67, "fieldViolations");
}

#[test]
fn each_ghz_config_sends_good_random_cases() {
    for (config, cases_a_call) in
        [("unary", 1), ("board", 1), ("stream", 1000), ("batch", 1000), ("unary-batch", 1000)]
    {
        for (solver, flags) in
            [("auto", &[][..]), ("search", &["--proto", PROTO, "--enable-compression"])]
        {
            let (server, config) =
                (Server::start(&["--solver", solver]), format!("tests/ghz/{config}.toml"));
            let args = [
                &["--config", &config, "--duration", "0", "--total", "20", "--format", "json"],
                flags,
                &[&server.address],
            ]
            .concat();
            let report: Value = serde_json::from_str(&run(".", "ghz", &args).ok()).unwrap();
            let calls = report["count"].as_u64().unwrap();

            assert!(
                calls == 20 && report["statusCodeDistribution"]["OK"] == calls,
                "{}",
                report["errorDistribution"]
            );
            // ghz would count a bad case as OK.
            assert_eq!(
                server.metric("knight_cases_total{outcome=\"solved\""),
                calls * cases_a_call,
                "{config}"
            );
            let has_searched = server.metric("knight_pool_searches_total") > 0;
            assert!(has_searched || (solver == "auto" && config != "tests/ghz/board.toml"));
        }
    }
}

#[test]
fn no_call_of_ghz_fails_because_its_connection_gets_old() {
    for (config, calls) in [("tests/ghz/unary.toml", 10_000), ("tests/ghz/stream.toml", 50)] {
        let server = Server::start(&["--max-connection-age", "100ms"]);
        let total = format!("--total={calls}");
        let args = ["--config", config, "--duration=0", &total, "--format=json", &server.address];
        let report: Value = serde_json::from_str(&run(".", "ghz", &args).ok()).unwrap();
        // ghz also lists each attempt that gRPC repeats by itself, so only the successes are counted.
        let errors = &report["errorDistribution"];
        assert_eq!(report["statusCodeDistribution"]["OK"], calls, "{errors}");
    }
}

#[test]
fn the_documented_commands_load_a_server_with_good_cases_on_a_board_file() {
    let page = repository().join("docs/load-testing.md");
    let blocks = manual::code_blocks(&page, "sh");
    let commands = blocks.iter().find(|block| block.contains("knight-client requests")).unwrap();
    let (server, folder) = (Server::start(&[]), TempDir::new().unwrap());
    for shared in ["docs", "tests"] {
        symlink(repository().join(shared), folder.path().join(shared)).unwrap();
    }
    let script = (commands.replace("127.0.0.1:50051", &server.address))
        .replace("knight-client", binary("knight-client").to_str().unwrap())
        .replace("ghz --config", "ghz --duration 0 --total 500 --config");
    let mut shell = command("sh");
    Client::spawn(shell.args(["-ec", &script]).current_dir(&folder)).feed("").finish().ok();
    assert_eq!(server.metric("knight_cases_total{outcome=\"bad\""), 0);
    assert_eq!(server.metric("knight_cases_total"), 501);
    assert_eq!(server.metric("knight_board_cache_hits_total"), 500);
}

#[test]
fn promtool_finds_no_fault_with_the_metrics() {
    let server = Server::start(&[]);
    client(&["--addr", &server.address], SAMPLE).ok();
    let response = server.get("/metrics");
    let (_, page) = response.split_once("\r\n\r\n").unwrap();
    assert!(page.contains("grpc_server_handling_seconds_bucket"));
    Client::spawn(command("promtool").args(["check", "metrics"])).feed(page).finish().ok();
}

#[test]
fn the_pod_meets_the_restricted_standard_and_runs_the_image_that_the_docs_build() {
    const TO_JSON: &str = "import json, yaml
print(json.dumps(next(yaml.safe_load_all(open('kubernetes.yaml')))))";
    let deployment: Value =
        serde_json::from_str(&run("server/deploy", "python", &["-c", TO_JSON]).ok()).unwrap();
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    for (field, required) in [
        ("runAsNonRoot", json!(true)),
        ("allowPrivilegeEscalation", json!(false)),
        ("capabilities", json!({"drop": ["ALL"]})),
        ("seccompProfile", json!({"type": "RuntimeDefault"})),
    ] {
        assert_eq!(container["securityContext"][field], required, "{field}");
    }

    let image = container["image"].as_str().unwrap();
    let build = format!("docker build -f server/deploy/Dockerfile -t {image} .");
    for file in ["server/deploy/Dockerfile", "docs/deployment.md"] {
        assert!(fs::read_to_string(repository().join(file)).unwrap().contains(&build), "{file}");
    }
}
