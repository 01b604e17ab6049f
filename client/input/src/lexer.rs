//! Splits the bytes of a line into words, and drops its separators and comments.

use std::borrow::Cow;

/// The error values that Excel saves for a formula that failed, without their `#`.
const ERROR_VALUES: [&str; 10] =
    ["CALC!", "DIV/0!", "ERROR!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "SPILL!", "VALUE!"];

/// Decodes bytes as UTF-8, with full-width characters folded to ASCII.
///
/// Other encodings are only good for titles, comments and unused cells, with two exceptions. A lone
/// NUL is dropped, because UTF-16 with no byte order mark has one beside each letter. A stray A0 or
/// A1 byte is a space, as it is in Windows code pages.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && text.bytes().all(|byte| matches!(byte, 1..0x80))
    {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().chars().map(in_ascii));
        text.push_str(match chunk.invalid() {
            [] => "",
            [0xa0 | 0xa1] => " ",
            _ => "\u{fffd}",
        });
    }
    text.split("\0\0").map(|part| part.replace('\0', "")).collect::<Vec<_>>().join("\0").into()
}

/// The words before any comment.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let before_comment = &text[..comment_start(text).unwrap_or(text.len())];
    before_comment.split(is_separator).filter(|word| !word.is_empty())
}

pub fn comment_start(text: &str) -> Option<usize> {
    text.match_indices('#').map(|(at, _)| at).find(|at| !is_error_value(&text[at + 1..]))
}

/// Whether the text after a `#` is a spreadsheet's error value. Taking one for a comment would drop
/// its case unseen. A translated value is recognised by its capitals, its final `!` or `?`, and the
/// delimiter after it.
fn is_error_value(text: &str) -> bool {
    let end = text.find(|mark| is_separator(mark) || matches!(mark, '#' | '|'));
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    let is_translated = name.ends_with(['!', '?']) && !name.contains(char::is_lowercase);
    ERROR_VALUES.contains(&name) || (is_translated && rest.starts_with([',', ';', '\t', '|']))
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

/// Whether the text is blank or a horizontal rule, such as `---`. A lone dash is a missing value.
pub fn is_horizontal_rule(text: &str) -> bool {
    let is_drawn = |mark| matches!(mark, '-' | '=' | '+' | ':' | '|');
    text.chars().all(|mark| is_separator(mark) || is_drawn(mark)) && text != "-"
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
