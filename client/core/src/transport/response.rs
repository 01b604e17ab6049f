//! Reads an HTTP response as gRPC: messages, and then a status.

use futures_util::{Stream, stream};
use http::{HeaderMap, HeaderValue, Response};
use http_body_util::BodyExt;
use percent_encoding::percent_decode;
use prost::Message;
use tonic::{Code, Status, body::Body, metadata::MetadataMap};

use super::{framing::Decoder, gateway};

const MESSAGE: &str = "grpc-message";
const DETAILS: &str = "grpc-status-details-bin";

/// The response's messages. The stream ends without an error only if the status is `OK`.
pub fn messages<M: Message + Default>(
    response: Response<Body>,
) -> Result<impl Stream<Item = Result<M, Status>>, Status> {
    let (mut head, body) = response.into_parts();
    let body = match status_in(&mut head.headers) {
        Some(status) if status.code() != Code::Ok => return Err(status),
        // A "trailers-only" response has its status among its headers, and no body.
        Some(_) => None,
        None => {
            gateway::expect_grpc(&head)?;
            Some(body)
        }
    };
    let reader = Reader { body, decoder: Decoder::default() };
    Ok(stream::try_unfold(reader, |mut reader| async {
        Ok(reader.next().await?.map(|message| (message, reader)))
    }))
}

struct Reader {
    body: Option<Body>,
    decoder: Decoder,
}

impl Reader {
    async fn next<M: Message + Default>(&mut self) -> Result<Option<M>, Status> {
        let Some(body) = &mut self.body else { return Ok(None) };
        let last_frame = loop {
            if let Some(message) = self.decoder.next()? {
                return Ok(Some(message));
            }
            match body.frame().await.transpose()?.map(http_body::Frame::into_data) {
                Some(Ok(data)) => self.decoder.push(data),
                other => break other.and_then(Result::err),
            }
        };
        let trailers = last_frame.and_then(|frame| frame.into_trailers().ok());
        match trailers.and_then(|mut trailers| status_in(&mut trailers)) {
            Some(status) if status.code() != Code::Ok => Err(status),
            Some(_) if !self.decoder.is_inside_message() => Ok(None),
            // A proxy that loses its replica may end the stream anywhere, even inside a message.
            _ => Err(gateway::connection_lost("the response was cut short".into())),
        }
    }
}

fn status_in(headers: &mut HeaderMap) -> Option<Status> {
    // tonic panics on details that are not base64.
    if headers.contains_key(DETAILS) {
        let metadata = MetadataMap::from_headers(headers.clone());
        if metadata.get_bin(DETAILS).is_some_and(|details| details.to_bytes().is_err()) {
            headers.remove(DETAILS);
        }
    }
    // tonic turns any status into `UNKNOWN` if its message is not UTF-8.
    let message = headers.remove(MESSAGE);
    let message = percent_decode(message.as_ref().map_or(&[], HeaderValue::as_bytes));
    let status = Status::from_header_map(headers)?;
    let (details, metadata) = (status.details().to_vec().into(), status.metadata().clone());
    Some(Status::with_details_and_metadata(
        status.code(),
        message.decode_utf8_lossy(),
        details,
        metadata,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_is_not_utf8_keeps_its_status() {
        let mut headers = HeaderMap::new();
        headers.insert("grpc-status", HeaderValue::from_static("7"));
        headers.insert(MESSAGE, HeaderValue::from_static("acc%E8s refus%C3%A9"));
        let status = status_in(&mut headers).unwrap();
        assert_eq!(
            (status.code(), status.message()),
            (Code::PermissionDenied, "acc\u{fffd}s refusé")
        );
    }
}
