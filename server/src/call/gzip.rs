//! Decompresses requests ahead of tonic, which would not tell how much memory one came to.

use std::io::Read;

use bytes::{Buf, Bytes, BytesMut};
use flate2::bufread::GzDecoder;
use tonic::Status;

use super::framing::{Framing, PREFIX_BYTES, Prefix};

#[derive(Default)]
pub struct Gunzip {
    /// From the start of a message.
    unread: BytesMut,
}

impl Gunzip {
    pub fn push(&mut self, piece: &[u8]) {
        self.unread.extend_from_slice(piece);
    }

    /// The length of the next message as it was sent, once its prefix has come.
    pub fn next_length(&self) -> Option<usize> {
        self.next_prefix().map(|prefix| prefix.length)
    }

    /// The next message with its prefix, uncompressed, once all of it has come. One that would be
    /// over `most` bytes is cut just past that.
    pub fn next_message(&mut self, most: usize) -> Result<Option<Bytes>, Status> {
        let has_come = |prefix: &Prefix| self.unread.len() - PREFIX_BYTES >= prefix.length;
        let Some(Prefix { compressed, length }) = self.next_prefix().filter(has_come) else {
            return Ok(None);
        };
        let sent = self.unread.split_to(PREFIX_BYTES + length).freeze();
        if !compressed {
            return Ok(Some(sent));
        }
        let mut message = vec![0; PREFIX_BYTES];
        let mut inflated =
            GzDecoder::new(&sent[PREFIX_BYTES..]).take((most as u64).saturating_add(1));
        let length = inflated
            .read_to_end(&mut message)
            .map_err(|error| Status::internal(format!("the request is not valid gzip: {error}")))?;
        message[1..PREFIX_BYTES]
            .copy_from_slice(&u32::try_from(length).unwrap_or(u32::MAX).to_be_bytes());
        Ok(Some(message.into()))
    }

    /// The start of a message that was cut short, if there is one, for tonic to report.
    pub fn leftover(&mut self) -> Option<Bytes> {
        self.unread.has_remaining().then(|| self.unread.split().freeze())
    }

    fn next_prefix(&self) -> Option<Prefix> {
        Framing::default().next_prefix(&mut &self.unread[..])
    }
}
