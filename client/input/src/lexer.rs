//! Splits the bytes of a line into words, and drops its separators and its comment.

use std::borrow::Cow;

/// Decodes bytes as UTF-8, with full-width characters folded to ASCII. Bytes in any other encoding
/// become U+FFFD, which means nothing to a parser.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes);
    if text.is_ascii() { text } else { text.chars().map(in_ascii).collect() }
}

/// The words before any comment.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let before_comment = &text[..comment_start(text).unwrap_or(text.len())];
    before_comment.split(is_separator).filter(|word| !word.is_empty())
}

/// A comment starts with a single `#` before a space or the end of the line. Spreadsheets write
/// `#N/A`, `#NV` or `####` in place of a value, and to skip those would lose a case.
pub fn comment_start(text: &str) -> Option<usize> {
    text.match_indices('#').map(|(at, _)| at).find(|&at| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        !before.ends_with('#') && (after.is_empty() || after.starts_with(' '))
    })
}

pub fn is_separator(character: char) -> bool {
    // Spreadsheets put quotes round a cell that has a comma in it, and chats fence a block of text.
    let is_punctuation =
        matches!(character, ',' | ';' | '(' | ')' | '[' | ']' | '{' | '}' | '"' | '`');
    // Ctrl-Z, zero-width spaces and direction marks, and the byte order mark.
    let is_invisible = matches!(character, '\u{1a}' | '\u{2060}' | '\u{feff}')
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202c}');
    character.is_whitespace() || is_punctuation || is_invisible
}

/// East Asian keyboards type full-width digits and commas, and word processors a true minus.
fn in_ascii(character: char) -> char {
    match character {
        '\u{ff01}'..='\u{ff5e}' => {
            char::from_u32(u32::from(character) - 0xfee0).unwrap_or(character)
        }
        '\u{2212}' => '-',
        _ => character,
    }
}
