//! Branch-free primitives for the parsers' inner loops: finding bytes, and reading short numbers.

use std::iter;

use wide::u8x32;

/// The offsets at which the text has any of four bytes, none of which may be NUL. The search
/// compares 32 bytes at a time.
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
    let number = digits_value(bytes, length)?;
    // A byte is a digit if its value is under 10, so that adding 0x76 leaves its top bit clear.
    let values = (u32::from_le_bytes(bytes) ^ 0x3030_3030) << (32 - 8 * length);
    ((values.wrapping_add(0x7676_7676) | values) & 0x8080_8080 == 0).then_some(number)
}

/// The number that the first `digits` bytes spell, if there are one to four of them. The caller
/// has checked that they are digits.
#[inline]
pub fn digits_value(bytes: [u8; 4], digits: usize) -> Option<i32> {
    (1..=4).contains(&digits).then(|| {
        // Pad with leading zeros, then combine neighbours: in twos, and then the two twos.
        let ones = (u32::from_le_bytes(bytes) & 0x0f0f_0f0f) << (32 - 8 * digits);
        let twos = (ones.wrapping_mul(0x0a01) >> 8) & 0x00ff_00ff;
        (twos.wrapping_mul(0x0064_0001) >> 16).cast_signed()
    })
}
