//! grpcurl and ghz, by reflection and by the .proto file.

use knight_tests::Server;
use serde_json::{Deserializer, Value, json};

use crate::run;

const PROTO: &str = "proto/knight/v1/knight.proto";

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
        let requests = r#"
            {"id":7,"single":{"size":8,"start":{"x":0,"y":0},"target":{"x":7,"y":0}}}
            {"batch":{"size":[8,100],"startX":[0,0],"startY":[0,0],"targetX":[7,30],"targetY":[0,50]}}
            {"board":{"width":8,"height":3,"blocked":[{"x":2,"y":1}]},"leaper":{"a":1,"b":2},
             "single":{"start":{},"target":{"x":1,"y":2},"withRoute":true}}"#;
        let responses = json!([
            {"id": "7", "single": {"moves": 5}},
            {"batch": {"moves": [5, 28]}},
            {"single": {"moves": 1, "route": [{}, {"x": 1, "y": 2}]}},
        ]);
        assert_eq!(call("Solve", requests), responses);
        let rows = json!([{"moves": [0, 3, 2]}, {"y": 1, "moves": [3, -1, 1]}, {"y": 2, "moves": [2, 1, 4]}]);
        assert_eq!(call("MapDistances", r#"{"size":3,"start":{}}"#), rows);
        grpcurl("Solve", "{}").fails(67, "form: a request needs");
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
    for (config, cases_a_call) in [("unary", 1), ("stream", 1000), ("batch", 1000)] {
        for (solver, flags) in
            [("auto", &[][..]), ("search", &["--proto", PROTO, "--enable-compression"])]
        {
            let (server, config) =
                (Server::start(&["--solver", solver]), format!("tests/ghz/{config}.toml"));
            let args = [
                &["--config", &config, "--duration", "1s", "--format", "json"],
                flags,
                &[&server.address],
            ]
            .concat();
            let report: Value = serde_json::from_str(&run(".", "ghz", &args).ok()).unwrap();
            let calls = report["count"].as_u64().unwrap();

            assert!(
                calls > 0 && report["statusCodeDistribution"]["OK"] == calls,
                "{}",
                report["errorDistribution"]
            );
            // ghz would count a bad case as OK.
            assert_eq!(
                server.metric("knight_cases_total{outcome=\"solved\""),
                calls * cases_a_call,
                "{config}"
            );
        }
    }
}
