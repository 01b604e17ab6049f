//! Reads short numbers without a branch on their length, for the parsers' inner loops.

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
