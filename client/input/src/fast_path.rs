//! The fast way through cases that a program wrote: short numbers, one separator or line end after
//! each. Anything else is left untouched for the general parser.
//!
//! Reading a digit at a time mispredicts a branch for most numbers, since their lengths vary. This
//! finds all the separators of a case at once, and takes no branch that depends on a length.

use std::{hint, iter};

use wide::u8x32;

use super::{collector::Reading, lines::Lines};
use crate::notation::{Notation, WrittenCase, WrittenSquare};

/// A case is looked for in 32 bytes. The rest is room for reading a word at the end of them.
pub type Excerpt = [u8; 40];

// What follows a number, as a hexadecimal digit. Those of a case make up its shape.
const GAP: u8 = 1;
const LINE_END: u8 = 3;
const FOLLOWERS: [u8; 256] = {
    let mut kinds = [0; 256];
    [kinds[b' ' as usize], kinds[b'\t' as usize], kinds[b',' as usize], kinds[b';' as usize]] =
        [GAP; 4];
    kinds[b'\n' as usize] = LINE_END;
    kinds
};

/// Takes whole cases from the start of a line, while the count leaves room. `case_at` is given the
/// number of a line, and finds the case that starts there, and its length in bytes.
#[inline]
pub fn take(
    lines: &mut Lines,
    reading: &mut Reading,
    case_at: impl Fn(&Excerpt, u64) -> Option<(WrittenCase, usize)>,
) {
    let (most, cases) = (reading.room(), &mut reading.parsed.cases);
    let (mut rest, mut taken, mut line) = (lines.unread(), 0, lines.place.line);
    cases.reserve(rest.len() / 12);
    while taken < most
        && let Some(excerpt) = rest.first_chunk()
        && let Some((case, length)) = case_at(excerpt, line)
    {
        cases.push(case);
        (rest, taken, line) = (&rest[length..], taken + 1, case.lines[2] + 1);
    }
    reading.read += taken;
    lines.advance(lines.unread().len() - rest.len(), line - lines.place.line);
}

/// Where the text has any of four bytes, none of them NUL. It looks at 32 at a time.
#[inline]
pub fn positions(text: &[u8], wanted: [u8; 4]) -> impl Iterator<Item = usize> {
    let (mut blocks, mut start, mut found) = (text.chunks(32).enumerate(), 0, 0_u32);
    iter::from_fn(move || {
        while found == 0 {
            let (index, block) = blocks.next()?;
            let block = block.try_into().map_or_else(|_| block.into(), u8x32::from_array);
            let [a, b, c, d] = wanted.map(|byte| block.simd_eq(u8x32::splat(byte)));
            (start, found) = (32 * index, (a | b | c | d).to_bitmask());
        }
        let at = start + found.trailing_zeros() as usize;
        found &= found - 1;
        Some(at)
    })
}

/// The number in the first `length` bytes, if they are one to four digits.
#[inline]
pub fn short_number(text: &[u8], length: usize) -> Option<i32> {
    let bytes = *text.first_chunk()?;
    let number = value(bytes, length)?;
    let values = (u32::from_le_bytes(bytes) ^ 0x3030_3030) << (32 - 8 * length);
    ((values.wrapping_add(0x7676_7676) | values) & 0x8080_8080 == 0).then_some(number)
}

/// Five numbers, where a line may end after the side and after the start.
#[inline]
pub fn judge_case(
    excerpt: &Excerpt,
    line: u64,
    notation: Notation,
) -> Option<(WrittenCase, usize)> {
    let ([side, start_x, start_y, target_x, target_y], shape, length) = numbers(excerpt)?;
    let start_line = line + u64::from(shape >> 17 & 1);
    let case = WrittenCase {
        side,
        start: notation.square(start_x, start_y),
        target: notation.square(target_x, target_y),
        notation,
        lines: [line, start_line, start_line + u64::from(shape >> 9 & 1)],
    };
    (shape | 0x20200 == 0x31313).then_some((case, length))
}

/// A line `x y x y`.
#[inline]
pub fn numeric_pair(excerpt: &Excerpt) -> Option<([WrittenSquare; 2], usize)> {
    let ([a, b, c, d], 0x1113, length) = numbers(excerpt)? else { return None };
    Some(([(a, b), (c, d)].map(|(x, y)| WrittenSquare::Numbers { x, y }), length))
}

/// A line `e2 e4`, on a board of the usual size.
#[inline]
pub fn chess_pair(excerpt: &Excerpt) -> Option<([WrittenSquare; 2], usize)> {
    let square = |file: u8, rank: u8| {
        (file.is_ascii_alphabetic() && rank.is_ascii_digit()).then(|| WrittenSquare::Chess {
            x: i32::from(file.to_ascii_lowercase() - b'a'),
            rank: i32::from(rank - b'0'),
        })
    };
    let squares = [square(excerpt[0], excerpt[1])?, square(excerpt[3], excerpt[4])?];
    let end = 5 + usize::from(excerpt[5] == b'\r');
    (FOLLOWERS[usize::from(excerpt[2])] == GAP && excerpt[end] == b'\n')
        .then_some((squares, end + 1))
}

/// The numbers that the excerpt starts with, their shape, and their length in bytes.
#[inline]
fn numbers<const N: usize>(excerpt: &Excerpt) -> Option<([i32; N], u32, usize)> {
    let (mut numbers, mut shape) = ([0; N], 0);
    let values = u8x32::from(&excerpt[..32]) - u8x32::splat(b'0');
    // A bit for each byte that is not a digit.
    let (mut separators, mut at) = (values.simd_gt(u8x32::splat(9)).to_bitmask(), 0);
    for number in &mut numbers {
        let mut end = separators.trailing_zeros() as usize;
        *number = value(*excerpt.get(at..)?.first_chunk()?, end.wrapping_sub(at))?;
        if excerpt[end] == b'\r' {
            // Not rare in a file that has any, but a branch is faster than what this would be
            // compiled to otherwise.
            hint::cold_path();
            (separators, end) = (separators & separators.wrapping_sub(1), end + 1);
            if excerpt[end] != b'\n' {
                return None;
            }
        }
        shape = shape << 4 | u32::from(FOLLOWERS[usize::from(excerpt[end])]);
        (separators, at) = (separators & separators.wrapping_sub(1), end + 1);
    }
    Some((numbers, shape, at))
}

/// The number that the first `digits` bytes spell, if they are one to four.
#[inline]
fn value(bytes: [u8; 4], digits: usize) -> Option<i32> {
    (1..=4).contains(&digits).then(|| {
        // Pad with leading zeros, then combine neighbours: in twos, and then the two twos.
        let ones = (u32::from_le_bytes(bytes) & 0x0f0f_0f0f) << (32 - 8 * digits);
        let twos = (ones.wrapping_mul(0x0a01) >> 8) & 0x00ff_00ff;
        (twos.wrapping_mul(0x0064_0001) >> 16).cast_signed()
    })
}
