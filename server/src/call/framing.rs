//! Finds where gRPC messages begin in a body, without copying or decoding them.

pub const PREFIX_BYTES: usize = 5;

/// What the bytes before a message say of it.
#[derive(Debug, PartialEq, Eq)]
pub struct Prefix {
    pub compressed: bool,
    pub length: usize,
}

#[derive(Default)]
pub struct Framing {
    prefix: [u8; PREFIX_BYTES],
    filled: usize,
    /// Bytes of the current message that are still to pass.
    remaining: usize,
}

impl Framing {
    /// Advances `bytes` to just past the next prefix, or to its end if that is not in it.
    #[inline]
    pub fn next_prefix(&mut self, bytes: &mut &[u8]) -> Option<Prefix> {
        let skipped = self.remaining.min(bytes.len());
        self.remaining -= skipped;
        *bytes = &bytes[skipped..];
        for byte in &mut self.prefix[self.filled..] {
            *byte = *bytes.split_off_first()?;
            self.filled += 1;
        }
        let [flag, length @ ..] = self.prefix;
        (self.filled, self.remaining) = (0, u32::from_be_bytes(length) as usize);
        Some(Prefix { compressed: flag != 0, length: self.remaining })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_found_however_the_body_is_cut() {
        let body = [0, 0, 0, 0, 2, 9, 9, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 9];
        for cut in 1..=body.len() {
            let (mut framing, mut found) = (Framing::default(), Vec::new());
            for mut frame in body.chunks(cut) {
                while let Some(Prefix { compressed, length }) = framing.next_prefix(&mut frame) {
                    found.push((compressed, length));
                }
            }
            assert_eq!(found, [(false, 2), (false, 0), (true, 256)]);
        }
    }
}
