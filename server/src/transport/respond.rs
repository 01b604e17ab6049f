//! Sends one stream's response, as fast as the caller takes it.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Poll, ready},
    time::{Duration, Instant},
};

use bytes::Bytes;
use h2::{Reason, SendStream, server::SendResponse};
use http::Response;
use http_body::{Body as _, Frame};
use tokio::time;
use tonic::body::Body;

/// How long after its deadline a caller has to take the status that says so.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// In a response's extensions: when to stop waiting for a caller that does not read.
#[derive(Clone, Copy)]
pub struct Deadline(pub Instant);

/// Ends early if the caller cancels or disconnects, which drops the work behind the response.
pub async fn respond(
    response: impl Future<Output = Response<Body>>,
    mut responder: SendResponse<Bytes>,
) -> Result<(), h2::Error> {
    let (head, body) = tokio::select! {
        biased;
        reason = poll_fn(|cx| responder.poll_reset(cx)) => return Err(reason?.into()),
        response = response => response.into_parts(),
    };
    let (is_empty, deadline) = (body.is_end_stream(), head.extensions.get().copied());
    let mut stream = responder.send_response(Response::from_parts(head, ()), is_empty)?;
    if is_empty {
        return Ok(());
    }
    let Some(Deadline(deadline)) = deadline else { return send(body, &mut stream).await };
    let patience = deadline.saturating_duration_since(Instant::now()) + LAST_CHANCE;
    time::timeout(patience, send(body, &mut stream)).await.unwrap_or_else(|_| {
        stream.send_reset(Reason::CANCEL);
        Ok(())
    })
}

async fn send(mut body: Body, stream: &mut SendStream<Bytes>) -> Result<(), h2::Error> {
    while let Some(frame) = next_frame(&mut body, stream).await? {
        match frame.into_data() {
            Ok(data) => {
                wait_for_room(stream).await?;
                stream.send_data(data, false)?;
            }
            Err(last) => return stream.send_trailers(last.into_trailers().unwrap_or_default()),
        }
    }
    stream.send_data(Bytes::new(), true)
}

async fn next_frame(
    body: &mut Body,
    stream: &mut SendStream<Bytes>,
) -> Result<Option<Frame<Bytes>>, h2::Error> {
    poll_fn(|cx| {
        if let Poll::Ready(reason) = stream.poll_reset(cx)? {
            return Poll::Ready(Err(reason.into()));
        }
        let frame = ready!(Pin::new(&mut *body).poll_frame(cx)).transpose();
        Poll::Ready(frame.map_err(|_| Reason::INTERNAL_ERROR.into()))
    })
    .await
}

async fn wait_for_room(stream: &mut SendStream<Bytes>) -> Result<(), h2::Error> {
    // Asking for more would hold part of the connection's window that other streams could use.
    stream.reserve_capacity(1);
    while stream.capacity() == 0 {
        poll_fn(|cx| stream.poll_capacity(cx)).await.ok_or(Reason::CANCEL)??;
    }
    Ok(())
}
