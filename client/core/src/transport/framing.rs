//! gRPC's length-prefixed messages, with optional gzip.
//!
//! `tonic::client::Grpc` works over our connection, but is slower. Its only level of gzip makes judge
//! input with `--compress` take 13 times as long, and routes cost the client a fifth more CPU time.

use std::{
    io::{self, Read, Write},
    mem,
    task::{Poll, ready},
};

use bytes::Bytes;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use futures_util::{Stream, StreamExt, stream};
use http_body::Frame;
use http_body_util::StreamBody;
use prost::Message;
use tonic::{Status, body::Body};

/// The prefix is one byte that says whether the message is compressed, and four for its length.
const PREFIX_BYTES: usize = 5;

/// gRPC's usual limit on a received message, before and after decompression.
const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// Messages that are ready together share an HTTP/2 frame until it has this many bytes.
const FULL_FRAME_BYTES: usize = 32 << 10;

/// Columns of small numbers gain little from a longer search for repeats.
const GZIP_LEVEL: Compression = Compression::new(1);

/// A shorter message would save fewer bytes than gzip adds.
const MIN_GZIP_BYTES: usize = 128;

/// A request's body, which takes a message from `messages` only when the body is polled.
pub fn encode(messages: impl Stream<Item: Message> + Send + 'static, gzip: bool) -> Body {
    let mut messages = Box::pin(messages.fuse());
    let frames = stream::poll_fn(move |cx| -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let Some(first) = ready!(messages.poll_next_unpin(cx)) else { return Poll::Ready(None) };
        let mut frame = Vec::new();
        append(&mut frame, &first, gzip)?;
        while frame.len() < FULL_FRAME_BYTES
            && let Poll::Ready(Some(next)) = messages.poll_next_unpin(cx)
        {
            append(&mut frame, &next, gzip)?;
        }
        Poll::Ready(Some(Ok(Frame::data(frame.into()))))
    });
    Body::new(StreamBody::new(frames))
}

fn append(frame: &mut Vec<u8>, message: &impl Message, gzip: bool) -> io::Result<()> {
    let prefix = frame.len();
    let start = prefix + PREFIX_BYTES;
    // prost writes a batch's columns much faster to a slice than to a vector.
    frame.resize(start + message.encoded_len(), 0);
    message.encode(&mut &mut frame[start..])?;
    if gzip && frame.len() - start >= MIN_GZIP_BYTES {
        let mut encoder = GzEncoder::new(Vec::new(), GZIP_LEVEL);
        encoder.write_all(&frame[start..])?;
        frame.truncate(start);
        frame.append(&mut encoder.finish()?);
        frame[prefix] = 1;
    }
    let length = u32::try_from(frame.len() - start).map_err(io::Error::other)?;
    frame[prefix + 1..start].copy_from_slice(&length.to_be_bytes());
    Ok(())
}

/// Turns a response's frames into messages. It holds no memory between messages.
#[derive(Default)]
pub struct Decoder {
    /// The rest of the last frame.
    unread: Bytes,
    /// The start of a message that spans frames.
    partial: Vec<u8>,
}

impl Decoder {
    /// Takes the next frame, once [`Self::next`] has returned `None`.
    pub fn push(&mut self, frame: Bytes) {
        self.unread = frame;
    }

    pub fn is_inside_message(&self) -> bool {
        !self.partial.is_empty()
    }

    /// The next message, or `None` if it needs another frame.
    pub fn next<M: Message + Default>(&mut self) -> Result<Option<M>, Status> {
        if self.partial.is_empty()
            && let Some(length) = framed_length(&self.unread)?
            && length <= self.unread.len()
        {
            return decode(&self.unread.split_to(length)).map(Some);
        }
        loop {
            let missing =
                framed_length(&self.partial)?.unwrap_or(PREFIX_BYTES) - self.partial.len();
            if missing == 0 {
                return decode(&mem::take(&mut self.partial)).map(Some);
            }
            if self.unread.is_empty() {
                return Ok(None);
            }
            self.partial.reserve_exact(missing);
            self.partial.extend_from_slice(&self.unread.split_to(missing.min(self.unread.len())));
        }
    }
}

/// The length of the first message, prefix included, or `None` if its prefix is incomplete.
fn framed_length(bytes: &[u8]) -> Result<Option<usize>, Status> {
    let Some(&[_, length @ ..]) = bytes.first_chunk::<PREFIX_BYTES>() else { return Ok(None) };
    let length = u32::from_be_bytes(length) as usize;
    if length > MAX_MESSAGE_BYTES { Err(too_large()) } else { Ok(Some(PREFIX_BYTES + length)) }
}

fn decode<M: Message + Default>(framed: &[u8]) -> Result<M, Status> {
    let payload = &framed[PREFIX_BYTES..];
    let decoded = match framed[0] {
        0 => M::decode(payload),
        1 => M::decode(&gunzip(payload)?[..]),
        flag => {
            return Err(Status::internal(format!("a response has the compression flag {flag}")));
        }
    };
    decoded.map_err(|error| Status::internal(error.to_string()))
}

fn gunzip(compressed: &[u8]) -> Result<Vec<u8>, Status> {
    let mut bytes = Vec::new();
    let read =
        GzDecoder::new(compressed).take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes);
    match read {
        Ok(..=MAX_MESSAGE_BYTES) => Ok(bytes),
        Ok(_) => Err(too_large()),
        Err(error) => Err(Status::internal(format!("a response is not valid gzip: {error}"))),
    }
}

fn too_large() -> Status {
    Status::out_of_range(format!("a response is over the limit of {MAX_MESSAGE_BYTES} bytes"))
}

#[cfg(test)]
mod tests {
    use knight_proto::v1::{BatchAnswer, Board, SolveRequest};
    use tonic::Code;

    use super::*;

    fn message(cases: usize) -> BatchAnswer {
        BatchAnswer { moves: vec![7; cases], ..BatchAnswer::default() }
    }

    fn framed(messages: &[impl Message], gzip: bool) -> Vec<u8> {
        let mut bytes = Vec::new();
        for message in messages {
            append(&mut bytes, message, gzip).unwrap();
        }
        bytes
    }

    fn decode_all(bytes: &[u8], frame_bytes: usize) -> Result<Vec<BatchAnswer>, Status> {
        let (mut decoder, mut messages) = (Decoder::default(), Vec::new());
        for frame in bytes.chunks(frame_bytes) {
            decoder.push(Bytes::copy_from_slice(frame));
            while let Some(message) = decoder.next()? {
                messages.push(message);
            }
        }
        assert_eq!(decoder.partial.capacity(), 0, "no buffer is kept between messages");
        Ok(messages)
    }

    #[test]
    fn messages_do_not_depend_on_where_frames_end() {
        let messages = [0, 1, 300, 0, 0, 20, 200, 0].map(message);
        for gzip in [false, true] {
            let bytes = framed(&messages, gzip);
            for frame_bytes in 1..=bytes.len() {
                assert_eq!(decode_all(&bytes, frame_bytes).unwrap(), messages);
            }
        }
    }

    #[test]
    fn a_malformed_or_oversized_message_is_an_error() {
        let expands_too_far = SolveRequest {
            board: Some(Board {
                blocked_bitmap: vec![0; MAX_MESSAGE_BYTES].into(),
                ..Board::default()
            }),
            ..SolveRequest::default()
        };
        for (bytes, code) in [
            (&[0, 0, 0x40, 0, 1][..], Code::OutOfRange),
            (&framed(&[expands_too_far], true), Code::OutOfRange),
            (&[2, 0, 0, 0, 0], Code::Internal),
            (&[1, 0, 0, 0, 1, 9], Code::Internal),
            (&[0, 0, 0, 0, 1, 0xff], Code::Internal),
        ] {
            assert_eq!(decode_all(bytes, 3).unwrap_err().code(), code);
        }
    }
}
