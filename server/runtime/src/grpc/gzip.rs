//! Compresses response messages.

use std::io::Write;

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};

use super::framing::{self, PREFIX_BYTES, Prefix};

/// A shorter message is sent as it is, since gzip's own header and trailer would outweigh any saving.
const MIN_COMPRESSED_BYTES: usize = 128;

/// Compresses each of a run of whole, uncompressed messages.
pub fn compress_messages(messages: &[u8]) -> Bytes {
    let mut output = Vec::new();
    let mut rest = messages;
    for prefix in framing::whole_messages(messages) {
        let message;
        (message, rest) = rest.split_at(prefix.framed_length());
        if prefix.length < MIN_COMPRESSED_BYTES {
            output.extend_from_slice(message);
            continue;
        }
        let start = output.len();
        output.resize(start + PREFIX_BYTES, 0);
        let mut encoder = GzEncoder::new(&mut output, Compression::default());
        // Writing to a `Vec` cannot fail.
        _ = encoder.write_all(&message[PREFIX_BYTES..]).and_then(|()| encoder.finish());
        Prefix::write(&mut output[start..], true);
    }
    output.into()
}
