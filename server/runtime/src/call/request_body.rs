//! Reads a call's request messages before tonic does.
//!
//! tonic allocates a whole message as soon as it sees the length prefix, and does not report how
//! large a message became when it was decompressed. So tonic is given only whole, uncompressed
//! messages whose memory has been reserved.

use std::{error::Error, io::Read, sync::Arc, time::Duration};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use futures_util::stream;
use http::Request;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body};

use super::{Call, Rejection};
use crate::{
    grpc::framing::{self, PREFIX_BYTES, Prefix},
    limits::{BudgetError, Reservation, Reserved},
};

/// A long message is read in chunks. Each chunk shows that its caller is neither idle nor stalled.
const CHUNK_BYTES: usize = 16 * 1024;

/// Health checking and reflection need no longer requests, and reserve no memory for what they decode.
const MAX_BUILT_IN_MESSAGE_BYTES: usize = 16 * 1024;

pub struct RequestLimits {
    pub max_message_bytes: usize,
    pub idle_timeout: Duration,
    /// Ends streams of requests at shutdown. The requests that have been read are still answered.
    pub closing: CancellationToken,
}

/// Replaces a request's body with one that enforces the limits, and attaches the [`Call`].
pub fn wrap(
    mut request: Request<Body>,
    call: &Arc<Call>,
    limits: &Arc<RequestLimits>,
    is_gzip: bool,
) -> Request<Body> {
    request.extensions_mut().insert(Arc::clone(call));
    request.map(|body| {
        let reader = MessageReader {
            call: Arc::clone(call),
            limits: Arc::clone(limits),
            is_gzip,
            body: BufferedBody { frames: Some(body), buffered: Bytes::new() },
            idle_since: None,
            decode_buffer: Reservation::empty(call.account()),
        };
        let frames = stream::try_unfold(reader, async |mut reader: MessageReader| {
            let messages = reader.next().await?;
            Ok::<_, Status>(messages.map(|messages| (Frame::data(messages), reader)))
        });
        Body::new(StreamBody::new(frames))
    })
}

struct MessageReader {
    call: Arc<Call>,
    limits: Arc<RequestLimits>,
    is_gzip: bool,
    body: BufferedBody,
    idle_since: Option<Instant>,
    /// Pays for tonic's decode buffer, which doubles as it grows and never shrinks.
    decode_buffer: Reservation,
}

/// What a [`MessageReader`] waits for.
enum Awaiting<'a> {
    /// The start of a stream's next message. The caller may take until the idle timeout.
    NextMessage,
    /// The start or the end of a call's only request, which the caller should not delay.
    UnaryRequest,
    /// More of a message, until its buffer has this length.
    Chunk(&'a mut Vec<u8>, usize),
}

impl MessageReader {
    /// The next message or messages, with their prefixes.
    async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        let is_stream = self.call.method.streams_requests;
        let start = if is_stream { Awaiting::NextMessage } else { Awaiting::UnaryRequest };
        if !self.receive(start).await? {
            return Ok(None);
        }
        // Small messages that have arrived whole are passed on together, with no copy.
        let small = CHUNK_BYTES.min(self.max_message_bytes());
        let (count, length) = framing::whole_messages(&self.body.buffered)
            .take_while(|prefix| prefix.compressed_flag == 0 && prefix.length <= small)
            .fold((0, 0), |(count, length), prefix| (count + 1, length + prefix.framed_length()));
        let messages = match count {
            0 => Bytes::from_owner(Box::pin(self.read_in_chunks()).await?),
            _ => self.body.buffered.split_to(length),
        };
        self.call.method.metrics.received.inc_by(count.max(1));
        self.idle_since = None;
        // The end of a unary call's body is awaited here. tonic would wait for it while holding the
        // decoded request, for which no memory has been reserved yet.
        if !is_stream && self.receive(Awaiting::UnaryRequest).await? {
            return Err(Status::internal("this method takes only one request"));
        }
        Ok(Some(messages))
    }

    /// Reads a message that is long, compressed or still arriving. Memory is reserved for the bytes
    /// that have come, and not for the length that the prefix announces.
    async fn read_in_chunks(&mut self) -> Result<Reserved<Vec<u8>>, Status> {
        let mut message = self.new_buffer();
        self.receive(Awaiting::Chunk(&mut message, PREFIX_BYTES)).await?;
        let prefix = Prefix::parse(&message).ok_or_else(truncated_message)?;
        let flag = prefix.compressed_flag;
        if flag > self.is_gzip.into() {
            let expected = if self.is_gzip { "0 or 1" } else { "0, as it has no grpc-encoding" };
            let problem = format!("a request's compressed flag is {flag}, not {expected}");
            return Err(Status::internal(problem));
        }
        self.check_length(prefix.length)?;
        while message.len() < prefix.framed_length() {
            let chunk_end = self.grow_for_chunk(&mut message, prefix.framed_length()).await?;
            self.receive(Awaiting::Chunk(&mut message, chunk_end)).await?;
            self.idle_since = None;
        }
        if flag == 1 {
            message = self.decompress(&message[PREFIX_BYTES..]).await?;
        }
        if message.len() > CHUNK_BYTES.max(self.largest_message()) {
            self.call.resize(&mut self.decode_buffer, message.len().saturating_mul(2)).await?;
        }
        Ok(message)
    }

    async fn decompress(&mut self, compressed: &[u8]) -> Result<Reserved<Vec<u8>>, Status> {
        let mut decoder = MultiGzDecoder::new(compressed);
        let mut message = self.new_buffer();
        message.resize(PREFIX_BYTES, 0);
        let one_past_limit = self.max_message_bytes().saturating_add(PREFIX_BYTES + 1);
        loop {
            let chunk_end = self.grow_for_chunk(&mut message, one_past_limit).await?;
            let mut chunk = decoder.by_ref().take((chunk_end - message.len()) as u64);
            let read = chunk.read_to_end(&mut message);
            read.map_err(|it| Status::internal(format!("the request is not valid gzip: {it}")))?;
            self.check_length(message.len() - PREFIX_BYTES)?;
            if message.len() < chunk_end {
                Prefix::write(&mut message, false);
                return Ok(message);
            }
        }
    }

    fn new_buffer(&self) -> Reserved<Vec<u8>> {
        Reservation::empty(self.call.account()).attach(Vec::new())
    }

    /// The length of the largest message that has been read in chunks on this stream.
    fn largest_message(&self) -> usize {
        self.decode_buffer.bytes() / 2
    }

    /// Gives a buffer the capacity for its next chunk, and returns the length at which that ends.
    async fn grow_for_chunk(
        &mut self,
        message: &mut Reserved<Vec<u8>>,
        max_length: usize,
    ) -> Result<usize, Status> {
        let length = message.len();
        let chunk_end = max_length.min(length + CHUNK_BYTES);
        if chunk_end > message.capacity() {
            // Preallocate up to the largest message seen on this stream, to save copying.
            let capacity = (2 * length).max(self.largest_message()).clamp(chunk_end, max_length);
            self.call.resize(&mut message.reservation, capacity).await?;
            message.reserve_exact(capacity - length);
        }
        Ok(chunk_end)
    }

    fn max_message_bytes(&self) -> usize {
        let limit = self.limits.max_message_bytes;
        if self.call.method.is_built_in { limit.min(MAX_BUILT_IN_MESSAGE_BYTES) } else { limit }
    }

    fn check_length(&self, length: usize) -> Result<(), Status> {
        let limit = self.max_message_bytes();
        if length <= limit {
            Ok(())
        } else if limit == self.limits.max_message_bytes {
            Err(self.call.reject(Rejection::MessageTooLarge(limit)))
        } else {
            Err(self.call.reject(Rejection::BuiltInMessageTooLarge(limit)))
        }
    }

    /// Waits for bytes from the caller, until the idle timeout or shutdown. Returns false if the
    /// body has ended instead.
    async fn receive(&mut self, awaiting: Awaiting<'_>) -> Result<bool, Status> {
        let Self { call, limits, body, idle_since, .. } = self;
        let arrival = async {
            match awaiting {
                Awaiting::NextMessage => body.has_more().await,
                Awaiting::UnaryRequest => call.wait_for_caller(body.has_more()).await,
                Awaiting::Chunk(message, length) => {
                    call.wait_for_caller(body.fill(message, length)).await.map(|()| true)
                }
            }
        };
        let idle = async {
            call.all_answered().await;
            let since = idle_since.get_or_insert_with(Instant::now);
            time::sleep(limits.idle_timeout.saturating_sub(since.elapsed())).await;
        };
        let rejection = tokio::select! {
            biased;
            () = limits.closing.cancelled(), if call.method.streams_requests => Rejection::ShuttingDown,
            arrival = arrival => match arrival.as_ref().err().and_then(budget_error_in) {
                Some(error) => Rejection::Memory(error),
                None => return arrival,
            },
            () = idle => Rejection::Idle(limits.idle_timeout),
        };
        Err(call.reject(rejection))
    }
}

/// Our own host fails a body with a [`BudgetError`] if it has no memory to buffer it.
fn budget_error_in(status: &Status) -> Option<BudgetError> {
    status.source()?.downcast_ref().copied()
}

/// A request's body, with the unread part of its latest frame.
struct BufferedBody {
    /// `None` once the body has ended.
    frames: Option<Body>,
    buffered: Bytes,
}

impl BufferedBody {
    async fn has_more(&mut self) -> Result<bool, Status> {
        while self.buffered.is_empty()
            && let Some(frames) = &mut self.frames
        {
            match frames.frame().await.transpose()? {
                Some(frame) => self.buffered = frame.into_data().unwrap_or_default(),
                None => self.frames = None,
            }
        }
        Ok(!self.buffered.is_empty())
    }

    async fn fill(&mut self, message: &mut Vec<u8>, length: usize) -> Result<(), Status> {
        while message.len() < length {
            if !self.has_more().await? {
                return Err(truncated_message());
            }
            let wanted = self.buffered.len().min(length - message.len());
            message.extend_from_slice(&self.buffered.split_to(wanted));
        }
        Ok(())
    }
}

fn truncated_message() -> Status {
    Status::internal("the requests ended in the middle of a message")
}
