//! A call's requests, on their way to tonic.
//!
//! tonic makes room for a message as soon as it sees the prefix, and does not tell how much one
//! came to when it was decompressed. So it gets only whole, plain messages that have been paid for.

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

use super::{
    framing::{self, PREFIX_BYTES, Prefix},
    headers,
};
use crate::{
    budget::{Held, Reservation},
    call::{Call, Refusal},
};

/// A caller that has sent this much more of a long message is neither idle nor stuck.
const PIECE: usize = 16 * 1024;

pub struct RequestLimits {
    pub max_message_bytes: usize,
    pub idle_timeout: Duration,
    /// Ends streams of requests. Those that have been taken are answered.
    pub closing: CancellationToken,
}

/// The request as the services get it.
pub fn prepare(
    mut request: Request<Body>,
    call: &Arc<Call>,
    limits: &Arc<RequestLimits>,
) -> Result<Request<Body>, Status> {
    let is_gzip = headers::agree_on_gzip(request.headers_mut())?;
    request.extensions_mut().insert(Arc::clone(call));
    Ok(request.map(|body| {
        let requests = Requests {
            call: Arc::clone(call),
            limits: Arc::clone(limits),
            is_gzip,
            incoming: Incoming { body: Some(body), arrived: Bytes::new() },
            idle_since: None,
            tonics_buffer: Reservation::empty(&call.account),
        };
        let frames = stream::try_unfold(requests, async |mut requests: Requests| {
            let messages = requests.next().await?;
            Ok::<_, Status>(messages.map(|messages| (Frame::data(messages), requests)))
        });
        Body::new(StreamBody::new(frames))
    }))
}

struct Requests {
    call: Arc<Call>,
    limits: Arc<RequestLimits>,
    is_gzip: bool,
    incoming: Incoming,
    idle_since: Option<Instant>,
    /// That doubles as it grows, and is kept to the end of the requests.
    tonics_buffer: Reservation,
}

impl Requests {
    /// One or more messages, with their prefixes.
    async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        let is_stream = self.call.method.streams_requests;
        if !self.receive(None, !is_stream).await? {
            return Ok(None);
        }
        let small = PIECE.min(self.limits.max_message_bytes);
        let (count, length) = framing::whole_messages(&self.incoming.arrived)
            .take_while(|prefix| prefix.flag == 0 && prefix.length <= small)
            .fold((0, 0), |(count, length), prefix| (count + 1, length + prefix.end()));
        let messages = match count {
            0 => Bytes::from_owner(Box::pin(self.gather()).await?),
            _ => self.incoming.arrived.split_to(length),
        };
        self.call.method.series.received.inc_by(count.max(1));
        self.idle_since = None;
        // tonic would hold the decoded request, which is not yet paid for, until the body ends.
        if !is_stream && self.receive(None, true).await? {
            return Err(Status::internal("this method takes only one request"));
        }
        Ok(Some(messages))
    }

    /// A message that is long, compressed or not all here. It is paid for as it arrives.
    async fn gather(&mut self) -> Result<Held<Vec<u8>>, Status> {
        let mut message = self.buffer();
        self.receive(Some((&mut message, PREFIX_BYTES)), true).await?;
        let prefix = Prefix::of(&message).ok_or_else(cut_short)?;
        if prefix.flag > self.is_gzip.into() {
            let expected = if self.is_gzip { "0 or 1" } else { "0, as it has no grpc-encoding" };
            let problem = format!("a request's compressed flag is {}, not {expected}", prefix.flag);
            return Err(Status::internal(problem));
        }
        self.check_length(prefix.length)?;
        while message.len() < prefix.end() {
            let piece_end = self.make_room_for_piece(&mut message, prefix.end()).await?;
            self.receive(Some((&mut message, piece_end)), true).await?;
            self.idle_since = None;
        }
        if prefix.flag == 1 {
            message = self.inflate(&message[PREFIX_BYTES..]).await?;
        }
        if message.len() > PIECE.max(self.tonics_buffer.bytes() / 2) {
            self.call.resize(&mut self.tonics_buffer, message.len().saturating_mul(2)).await?;
        }
        Ok(message)
    }

    async fn inflate(&mut self, compressed: &[u8]) -> Result<Held<Vec<u8>>, Status> {
        let (mut message, mut decoder) = (self.buffer(), MultiGzDecoder::new(compressed));
        message.resize(PREFIX_BYTES, 0);
        let just_too_long = self.limits.max_message_bytes.saturating_add(PREFIX_BYTES + 1);
        loop {
            let piece_end = self.make_room_for_piece(&mut message, just_too_long).await?;
            let mut piece = decoder.by_ref().take((piece_end - message.len()) as u64);
            let read = piece.read_to_end(&mut message);
            read.map_err(|it| Status::internal(format!("the request is not valid gzip: {it}")))?;
            self.check_length(message.len() - PREFIX_BYTES)?;
            if message.len() < piece_end {
                Prefix::write(&mut message);
                return Ok(message);
            }
        }
    }

    fn buffer(&self) -> Held<Vec<u8>> {
        Reservation::empty(&self.call.account).holding(Vec::new())
    }

    /// Returns where the piece ends.
    async fn make_room_for_piece(
        &mut self,
        message: &mut Held<Vec<u8>>,
        most: usize,
    ) -> Result<usize, Status> {
        let (length, piece_end) = (message.len(), most.min(message.len() + PIECE));
        if piece_end > message.capacity() {
            // A caller that has sent long messages before has shown that it will.
            let room = (2 * length).max(self.tonics_buffer.bytes() / 2).clamp(piece_end, most);
            self.call.resize(&mut message.room, room).await?;
            message.reserve_exact(room - length);
        }
        Ok(piece_end)
    }

    fn check_length(&self, length: usize) -> Result<(), Status> {
        let most = self.limits.max_message_bytes;
        if length > most { Err(self.call.refuse(Refusal::MessageSize(most))) } else { Ok(()) }
    }

    /// Waits until a message has been filled to a length or, given none, for any more bytes. False
    /// if the requests have ended instead.
    async fn receive(
        &mut self,
        filling: Option<(&mut Vec<u8>, usize)>,
        is_mid_request: bool,
    ) -> Result<bool, Status> {
        let Self { call, limits, incoming, idle_since, .. } = self;
        let arrival = async {
            let Some((message, length)) = filling else { return incoming.has_more().await };
            incoming.fill(message, length).await.map(|()| true)
        };
        let arrival = async {
            if is_mid_request { call.waiting_for_caller(arrival).await } else { arrival.await }
        };
        let idle = async {
            call.answered().await;
            let since = idle_since.get_or_insert_with(Instant::now);
            time::sleep(limits.idle_timeout.saturating_sub(since.elapsed())).await;
        };
        let refusal = tokio::select! {
            biased;
            () = limits.closing.cancelled(), if call.method.streams_requests => Refusal::ShuttingDown,
            arrival = arrival => match arrival.as_ref().err().and_then(Error::source).and_then(|it| it.downcast_ref()) {
                // The host had no room for what was unread.
                Some(&shortage) => Refusal::Memory(shortage),
                None => return arrival,
            },
            () = idle => Refusal::Idle(limits.idle_timeout),
        };
        Err(call.refuse(refusal))
    }
}

/// The bytes of a request's body.
struct Incoming {
    /// `None` once it has ended.
    body: Option<Body>,
    arrived: Bytes,
}

impl Incoming {
    async fn has_more(&mut self) -> Result<bool, Status> {
        while self.arrived.is_empty()
            && let Some(body) = &mut self.body
        {
            match body.frame().await.transpose()? {
                Some(frame) => self.arrived = frame.into_data().unwrap_or_default(),
                None => self.body = None,
            }
        }
        Ok(!self.arrived.is_empty())
    }

    async fn fill(&mut self, message: &mut Vec<u8>, length: usize) -> Result<(), Status> {
        while message.len() < length {
            if !self.has_more().await? {
                return Err(cut_short());
            }
            let wanted = self.arrived.len().min(length - message.len());
            message.extend_from_slice(&self.arrived.split_to(wanted));
        }
        Ok(())
    }
}

fn cut_short() -> Status {
    Status::internal("the requests ended in the middle of a message")
}
