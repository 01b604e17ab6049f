//! The fast path for cases that a program wrote: short numbers, each followed by one separator or
//! line end. Anything else is left untouched for the general parser.
//!
//! Reading a digit at a time mispredicts a branch for most numbers, since their lengths vary. This
//! module finds all the separators of a case at once, and takes no branch that depends on a length.

use std::hint;

use wide::u8x32;

use crate::{
    collector::Collector,
    digits,
    lines::Lines,
    notation::{Notation, WrittenCase, WrittenSquare},
};

/// A case must fit in the first 32 bytes. The other bytes let a four-byte load start at any of those.
pub type Excerpt = [u8; 40];

// The byte after a number is classed as one hexadecimal digit. The digits for a whole case make up
// its shape: `0x1113` is four numbers on one line.
const GAP: u8 = 1;
const LINE_END: u8 = 3;
const FOLLOWERS: [u8; 256] = {
    let mut kinds = [0; 256];
    [kinds[b' ' as usize], kinds[b'\t' as usize], kinds[b',' as usize], kinds[b';' as usize]] =
        [GAP; 4];
    kinds[b'\n' as usize] = LINE_END;
    kinds
};

/// Takes whole cases from the start of a line, while the count allows. `case_at` is given an
/// excerpt and its line number, and returns the case that starts there with its length in bytes.
#[inline]
pub fn take(
    lines: &mut Lines,
    collector: &mut Collector,
    case_at: impl Fn(&Excerpt, u64) -> Option<(WrittenCase, usize)>,
) {
    let (most, cases) = (collector.remaining(), &mut collector.chunk.cases);
    let (mut rest, mut taken, mut line) = (lines.unread(), 0, lines.position.line);
    cases.reserve(rest.len() / 12);
    while taken < most
        && let Some(excerpt) = rest.first_chunk()
        && let Some((case, length)) = case_at(excerpt, line)
    {
        cases.push(case);
        (rest, taken, line) = (&rest[length..], taken + 1, case.lines[2] + 1);
    }
    collector.cases_read += taken;
    lines.advance(lines.unread().len() - rest.len(), line - lines.position.line);
}

/// A case of judge input: five numbers, where a line may end after the side and after the start.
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
        *number = digits::digits_value(*excerpt.get(at..)?.first_chunk()?, end.wrapping_sub(at))?;
        if excerpt[end] == b'\r' {
            // CRLF is common in a file that has any, but without this hint the compiler emits
            // conditional moves, which are slower than the branch.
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
