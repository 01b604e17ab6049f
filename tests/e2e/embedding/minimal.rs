//! The example that serves `Solve` on stock tonic.

use std::fs;

use knight_tests::{
    Client, SAMPLE, SAMPLE_ANSWERS, binary, client, command, generated, manual, oracle, repository,
};

#[test]
fn our_client_gets_from_it_what_it_gets_from_the_real_server() {
    let mut server = Client::spawn(command(binary("minimal")).arg("127.0.0.1:0"));
    let line = server.read_line();
    let address = ["--addr", line.trim().strip_prefix("listening on ").unwrap()];
    assert_eq!(client(&address, SAMPLE).ok(), SAMPLE_ANSWERS);

    let many = generated(2000, &["--min-size", "1", "--max-size", "20"]);
    let in_small_batches = [&address[..], &["--max-batch-cases", "7"]].concat();
    assert_eq!(client(&in_small_batches, &many).ok(), oracle::judge(&many));

    let bad_cases = "4\n0 0 0 0 0\n8 8 0 0 0\n8 0 0 0 8\n8 0 0 7 0\n";
    assert_eq!(client(&address, bad_cases), client(&[], bad_cases));
    client(&[&address[..], &["--leaper", "1,3"]].concat(), SAMPLE).fails(3, "Unimplemented");
}

#[test]
fn the_walkthrough_quotes_all_of_it() {
    let source = fs::read_to_string(repository().join("server/examples/minimal.rs")).unwrap();
    let quotes = manual::code_blocks(&repository().join("docs/guide/building.md"), "rust");
    let lines = |text: &str| {
        let code = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//!"));
        let mut lines: Vec<String> = code.map(String::from).collect();
        lines.sort();
        lines
    };
    assert_eq!(lines(&quotes.join("\n")), lines(&source));
}
