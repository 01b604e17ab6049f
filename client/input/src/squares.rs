//! Reads squares from words.

use crate::{lexer, notation::WrittenSquare};

/// Reads one square on its own: `e2`, `3,4` or `(3, 4)`.
#[must_use]
pub fn square(text: &str) -> Option<WrittenSquare> {
    one(&lexer::words(&lexer::text(text.as_bytes())).collect::<Vec<_>>())
}

/// Reads one square: `e2` or `x y`.
pub fn one(words: &[impl AsRef<str>]) -> Option<WrittenSquare> {
    match words {
        [name] => WrittenSquare::chess(name.as_ref().as_bytes()),
        [x, y] => Some(WrittenSquare::Numbers {
            x: x.as_ref().parse().ok()?,
            y: y.as_ref().parse().ok()?,
        }),
        _ => None,
    }
}

/// Reads two squares: `e2 e4`, `e2-e4`, `e2e4` or `x y x y`.
pub fn two(words: &[impl AsRef<str>]) -> Option<[WrittenSquare; 2]> {
    match words {
        [word] => two(&split_move(word.as_ref())?),
        [_, _] | [_, _, _, _] => {
            let (start, target) = words.split_at(words.len() / 2);
            Some([one(start)?, one(target)?])
        }
        _ => None,
    }
}

/// Whether a word is a square or a move in chess notation, from one of the first `width` files.
pub fn starts_within(word: &str, width: i32) -> bool {
    let start = split_move(word).map_or(word, |[start, _]| start);
    matches!(one(&[start]), Some(WrittenSquare::Chess { x, .. }) if x < width)
}

/// Splits `e2e4` or `e2-e4` into its two squares.
fn split_move(word: &str) -> Option<[&str; 2]> {
    let rank = word.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let to = rank.trim_start_matches(|digit: char| digit.is_ascii_digit());
    (!to.is_empty()).then(|| [&word[..word.len() - to.len()], to.strip_prefix('-').unwrap_or(to)])
}
