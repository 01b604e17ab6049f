//! The parts of gRPC's protocol over HTTP/2 that the runtime handles before tonic sees a request.

pub mod framing;
pub mod gzip;
pub mod headers;

/// The start of a caller's text, short enough for a log line or a status message.
pub fn truncate(text: &[u8]) -> String {
    const MAX_BYTES: usize = 128;
    let start = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]).into_owned();
    if text.len() > MAX_BYTES { start + "..." } else { start }
}
