//! What an operator can tell from `/metrics` and the log.

use std::fs;

use knight_tests::{Server, api::*, repository};
use nix::sys::signal::Signal;

#[tokio::test(flavor = "multi_thread")]
async fn each_limit_stands_beside_its_use_and_the_workers_time_is_counted() {
    let limits = ["--workers=3", "--max-streams=5", "--max-connections=7", "--work-budget=9MiB"];
    let server = Server::start(&[&limits, ALWAYS_SEARCH].concat());
    let series = ["pool_workers", "max_streams", "max_connections", "work_budget_bytes"];
    assert_eq!(series.map(|it| server.metric(&format!("knight_{it}"))), [3, 5, 7, 9 << 20]);
    let seconds = |series: &str| -> f64 {
        let page = server.get("/metrics");
        page.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).unwrap()
    };
    assert!(seconds("knight_pool_busy_seconds_total") <= 0.0);

    solve(&mut server.connect().await, vec![single(EASY), batch(&[EASY; 50])]).await;
    assert_eq!(server.metric("knight_search_wait_seconds_count"), 2);
    assert!(seconds("knight_pool_busy_seconds_total") > 0.0);
    assert!(seconds("knight_search_wait_seconds_sum") > 0.0);
    let page = server.get("/metrics");
    for histogram in ["knight_search_wait_seconds", "grpc_server_handling_seconds"] {
        for bound in ["le=\"0.05\"", "le=\"0.25\""] {
            assert!(page.lines().any(|line| line.starts_with(histogram) && line.contains(bound)));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn refusals_are_counted_by_reason_and_not_logged_one_by_one() {
    let server = Server::start(&["--max-streams", "1", "--max-batch-cases", "1"]);
    let refused =
        |reason: &str| server.metric(&format!("knight_refusals_total{{reason=\"{reason}\""));
    let mut stub = server.connect().await;
    exchange(&mut stub, vec![batch(&[EASY; 2])]).await;
    server.wait_for_metric("knight_open_streams", |open| open == 0);
    let _occupant = OpenCall::start(&mut stub).await.unwrap();
    for _ in 0..200 {
        stub.solve_one(one(EASY)).await.unwrap_err();
    }
    assert_eq!(["max_streams", "max_batch_cases", "shutdown"].map(refused), [200, 1, 0]);

    server.signal(Signal::SIGTERM);
    let logs = server.logs_until("shutting down");
    let failed = logs.iter().filter(|line| line["message"] == "call failed");
    assert_eq!(failed.count(), 2, "one for each reason");
}

#[test]
fn every_series_of_the_alert_rules_exists_from_the_start() {
    let (page, rules) = (Server::start(&[]).get("/metrics"), "server/deploy/alerts.yaml");
    let rules = fs::read_to_string(repository().join(rules)).unwrap();
    let words = rules.split(|it: char| !it.is_alphanumeric() && it != '_');
    let series: Vec<&str> =
        words.filter(|it| it.starts_with("knight_") || it.starts_with("grpc_server_")).collect();
    let values = rules
        .split(['{', '}'])
        .filter(|it| it.ends_with('"') && !it.contains('\n'))
        .flat_map(|it| it.split('"').skip(1).step_by(2));
    let values: Vec<String> =
        values.flat_map(|it| it.split('|')).map(|it| format!("\"{it}\"")).collect();
    assert!(series.len() >= 5 && values.len() >= 5);
    for name in series.into_iter().chain(values.iter().map(String::as_str)) {
        assert!(page.lines().any(|line| !line.starts_with('#') && line.contains(name)), "{name}");
    }
}
