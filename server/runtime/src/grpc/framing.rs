//! gRPC's messages on the wire: each is a prefix, and then that many bytes.

use std::iter;

pub const PREFIX_BYTES: usize = 5;

#[derive(Clone, Copy)]
pub struct Prefix {
    /// 1 if the message is compressed, and 0 if not.
    pub flag: u8,
    pub length: usize,
}

impl Prefix {
    #[inline]
    pub fn of(message: &[u8]) -> Option<Self> {
        let &[flag, length @ ..] = message.first_chunk::<PREFIX_BYTES>()?;
        Some(Self { flag, length: u32::from_be_bytes(length) as usize })
    }

    /// Gives an uncompressed message, which has room for it, its prefix.
    pub fn write(message: &mut [u8]) {
        if let Some(([flag, length @ ..], rest)) = message.split_first_chunk_mut::<PREFIX_BYTES>() {
            (*flag, *length) = (0, u32::try_from(rest.len()).unwrap_or(u32::MAX).to_be_bytes());
        }
    }

    /// The length of the message with its prefix.
    pub fn end(self) -> usize {
        self.length.saturating_add(PREFIX_BYTES)
    }
}

/// The whole messages that some bytes begin with.
#[inline]
pub fn whole_messages(mut bytes: &[u8]) -> impl Iterator<Item = Prefix> {
    iter::from_fn(move || {
        let prefix = Prefix::of(bytes)?;
        bytes = bytes.get(prefix.end()..)?;
        Some(prefix)
    })
}
