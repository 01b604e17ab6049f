//! Pairs: a case a line, `e2 e4` or `x y x y`. With a fixed endpoint, a line has just the other.

use crate::{
    collector::Collector,
    error::{COMMENT_ADVICE, Result},
    fast_path::{self, chess_pair, numeric_pair},
    lexer,
    lines::Lines,
    notation::Shared,
    squares,
    wording::quoted,
};

const ONE_SQUARE: &str = "one square: \"e4\" or \"x y\"";
const TWO_SQUARES: &str = "two squares: \"e2 e4\" or \"x y x y\"";

/// Reads the lines that have arrived.
pub fn read(lines: &mut Lines, collector: &mut Collector) -> Result<()> {
    let has_one_end = collector.shared.start.or(collector.shared.target).is_some();
    // With both endpoints known to be `None`, the fast loops are compiled without tests for them.
    let shared = Shared { start: None, target: None, ..collector.shared };
    let case = |(endpoints, length), line| (shared.case(None, endpoints, line), length);
    loop {
        if !has_one_end {
            fast_path::take(lines, collector, |text, line| Some(case(numeric_pair(text)?, line)));
            fast_path::take(lines, collector, |text, line| Some(case(chess_pair(text)?, line)));
        }
        let line = lines.position.line;
        let Some(text) = lines.line().map(lexer::text) else { return Ok(()) };
        // One word more than a case can have is enough to refuse the line.
        let words: Vec<&str> = lexer::words(&text).take(5).collect();
        let (endpoints, expected) = match words[..] {
            [] => continue,
            [first, ..] if collector.remaining() == 0 => {
                return Err(collector.left_over(line, first));
            }
            _ if has_one_end => (squares::one(&words).map(|it| [it; 2]), ONE_SQUARE),
            _ => (squares::two(&words), TWO_SQUARES),
        };
        let Some(endpoints) = endpoints else {
            let found = words.join(" ");
            let error =
                collector.error(line, &format!("found {}, expected {expected}", quoted(&found)));
            return Err(if found.contains('#') { error.advise(COMMENT_ADVICE) } else { error });
        };
        collector.push(collector.shared.case(None, endpoints, line));
    }
}
