//! The fast way through judge input that a program wrote: short numbers, one space or line end
//! after each. Anything else is left untouched for the general parser.
//!
//! Reading a digit at a time mispredicts a branch for most numbers, since their lengths vary. This
//! reads each number as one word and takes no branch that depends on its length.

use crate::case::{Case, Notation};

/// Enough for five numbers of seven digits, each with a CRLF, and a word read at the last.
const WINDOW: usize = 64;

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Takes up to `most` whole cases from the start of `text`, and returns how many.
pub fn cases(
    text: &mut &str,
    most: u64,
    notation: Notation,
    line: &mut u64,
    cases: &mut Vec<Case>,
) -> u64 {
    let (mut bytes, mut taken, mut first) = (text.as_bytes(), 0, *line);
    cases.reserve(bytes.len() / 16);
    while taken < most
        && let Some(window) = bytes.first_chunk()
        && let Some((numbers, [start, target], length)) = five_numbers(window)
    {
        let [side, start_x, start_y, target_x, target_y] = numbers;
        cases.push(Case {
            side,
            start: notation.square(start_x, start_y),
            target: notation.square(target_x, target_y),
            notation,
            lines: [first, first + start, first + target],
        });
        (bytes, taken, first) = (&bytes[length..], taken + 1, first + target + 1);
    }
    (*text, *line) = (&text[text.len() - bytes.len()..], first);
    taken
}

/// The numbers, how many lines down the start and the target are, and the length in bytes.
#[inline]
fn five_numbers(window: &[u8; WINDOW]) -> Option<([i32; 5], [u64; 2], usize)> {
    let (mut numbers, mut ends_line, mut at) = ([0; 5], [false; 5], 0);
    for (number, ends_line) in numbers.iter_mut().zip(&mut ends_line) {
        let (value, digits) = leading_number(*window.get(at..)?.first_chunk()?)?;
        at += digits;
        if window[at] == b'\r' && window[at + 1] == b'\n' {
            at += 1;
        }
        *ends_line = window[at] == b'\n';
        if !*ends_line && window[at] != b' ' {
            return None;
        }
        (*number, at) = (value, at + 1);
    }
    let [after_side, false, after_start, false, true] = ends_line else { return None };
    let start = u64::from(after_side);
    Some((numbers, [start, start + u64::from(after_start)], at))
}

/// The number of one to seven digits that the bytes start with, and its length.
#[inline]
fn leading_number(bytes: [u8; 8]) -> Option<(i32, usize)> {
    let values = u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'));
    // Adding 0x76 sets the top bit of a byte over 9. Carries only reach bytes after the first such.
    let not_digits = (values.wrapping_add(EACH_BYTE * 0x76) | values) & (EACH_BYTE * 0x80);
    let digits = not_digits.trailing_zeros() as usize / 8;
    if !(1..8).contains(&digits) {
        return None;
    }
    // Pad to eight digits with leading zeros, then combine neighbours: in twos, fours and eights.
    let ones = values << (64 - 8 * digits);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let eight = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    Some((eight.cast_signed(), digits))
}
