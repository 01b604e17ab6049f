//! gRPC's length-prefixed messages: a compressed flag, a length, and then that many bytes.

use std::iter;

pub const PREFIX_BYTES: usize = 5;

#[derive(Clone, Copy)]
pub struct Prefix {
    /// 1 if the message is compressed, and 0 if not.
    pub compressed_flag: u8,
    pub length: usize,
}

impl Prefix {
    #[inline]
    pub fn parse(message: &[u8]) -> Option<Self> {
        let &[compressed_flag, length @ ..] = message.first_chunk::<PREFIX_BYTES>()?;
        Some(Self { compressed_flag, length: u32::from_be_bytes(length) as usize })
    }

    /// Fills in the prefix of a message, whose first bytes were left free for it.
    pub fn write(message: &mut [u8], is_compressed: bool) {
        if let Some(([flag, length @ ..], rest)) = message.split_first_chunk_mut::<PREFIX_BYTES>() {
            *flag = is_compressed.into();
            *length = u32::try_from(rest.len()).unwrap_or(u32::MAX).to_be_bytes();
        }
    }

    /// The length of the message with its prefix.
    pub fn framed_length(self) -> usize {
        self.length.saturating_add(PREFIX_BYTES)
    }
}

/// The prefixes of the whole messages at the start of `bytes`.
#[inline]
pub fn whole_messages(mut bytes: &[u8]) -> impl Iterator<Item = Prefix> {
    iter::from_fn(move || {
        let prefix = Prefix::parse(bytes)?;
        bytes = bytes.get(prefix.framed_length()..)?;
        Some(prefix)
    })
}
