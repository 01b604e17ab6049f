//! Compresses requests after tonic has framed them, since tonic's only level is many times slower.

use std::io::{self, Write};

use bytes::{Buf, Bytes};
use flate2::{Compression, write::GzEncoder};
use futures_util::StreamExt;
use http::{HeaderValue, Request};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tonic::{Status, body::Body};

/// Columns of small numbers gain little from a longer search for repeats.
const LEVEL: Compression = Compression::new(1);

/// A shorter message would save fewer bytes than gzip adds.
const SHORTEST: usize = 128;

/// A flag for whether the message is compressed, and then its length.
const PREFIX_BYTES: usize = 5;

pub fn compress(mut request: Request<Body>) -> Request<Body> {
    request.headers_mut().insert("grpc-encoding", HeaderValue::from_static("gzip"));
    request.map(|body| {
        let frames = body
            .into_data_stream()
            .map(|messages| Ok::<_, Status>(Frame::data(compress_each(&messages?)?)));
        Body::new(StreamBody::new(frames))
    })
}

/// tonic puts only whole messages in a frame.
fn compress_each(mut messages: &[u8]) -> io::Result<Bytes> {
    let mut out = Vec::new();
    while let Some(mut length) = messages.get(1..PREFIX_BYTES) {
        let whole = messages.split_off(..PREFIX_BYTES + length.get_u32() as usize);
        let whole = whole.ok_or(io::ErrorKind::UnexpectedEof)?;
        if whole.len() < SHORTEST {
            out.extend_from_slice(whole);
            continue;
        }
        let mut encoder = GzEncoder::new(Vec::new(), LEVEL);
        encoder.write_all(&whole[PREFIX_BYTES..])?;
        let compressed = encoder.finish()?;
        out.push(1);
        out.extend(u32::try_from(compressed.len()).map_err(io::Error::other)?.to_be_bytes());
        out.extend_from_slice(&compressed);
    }
    Ok(out.into())
}
