//! Answers a peer that does not speak HTTP/2. h2 would send it a binary frame and hang up, which
//! tells a browser or `curl` nothing.

use std::{io::Cursor, time::Duration};

use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, Chain},
    time,
};

const START_OF_PREFACE: [u8; 3] = *b"PRI";

const NOT_HTTP2: &[u8] = b"HTTP/1.1 505 HTTP Version Not Supported\r\n\
    content-type: text/plain\r\nconnection: close\r\n\r\n\
    this is a gRPC service, which needs HTTP/2\n";

/// How long the peer gets to read that response.
const LINGER_TIMEOUT: Duration = Duration::from_secs(1);

/// A reader with the bytes that were checked put back.
pub type Checked<R> = Chain<Cursor<[u8; 3]>, R>;

/// Fails unless the peer's first bytes are those of HTTP/2.
pub async fn check<R: AsyncRead + Unpin>(
    mut reader: R,
    writer: &mut (impl AsyncWrite + Unpin),
) -> io::Result<Checked<R>> {
    let mut start = [0; 3];
    reader.read_exact(&mut start).await?;
    if start == START_OF_PREFACE {
        return Ok(Cursor::new(start).chain(reader));
    }
    let refuse = async {
        writer.write_all(NOT_HTTP2).await?;
        writer.shutdown().await?;
        // Closing a socket with an unread request resets it, and the response may then be lost.
        io::copy(&mut reader, &mut io::sink()).await
    };
    _ = time::timeout(LINGER_TIMEOUT, refuse).await;
    Err(not_http2())
}

pub fn not_http2() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the peer does not speak HTTP/2, or expects TLS")
}
