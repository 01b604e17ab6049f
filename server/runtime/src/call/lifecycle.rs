//! Runs a call from its admission to its status.
//!
//! tonic's own timeouts and limits stop applying once a handler has returned its stream, and no
//! host polls a response that the caller is not reading. So one future, [`CallHandler::serve`],
//! owns all of a call's work, and drops it at a cancel, a deadline or an eviction.

use std::{convert::Infallible, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use http::{Request, Response};
use tokio::time;
use tonic::{Code, Status, body::Body};

use super::{
    Call, Peer, Rejection, Responder,
    method::Methods,
    rejection::RejectionReporter,
    request_body::{self, RequestLimits},
    response_sender::{self, ResponseSender},
};
use crate::{
    config::Config,
    error::Error,
    grpc::headers::{self, Encodings},
    limits::{Account, Budget, ConcurrencyLimit},
    metrics::Metrics,
    shutdown::Shutdown,
};

/// This many health checks are admitted past the limit on streams, since a busy server is healthy.
const EXTRA_HEALTH_CHECKS: usize = 64;

/// At most `max_streams / 8` aborted calls may wait to flush their trailers.
const FLUSHING_STREAMS_DIVISOR: usize = 8;

/// How long after its deadline a call waits for its caller to read the status.
const FLUSH_TIMEOUT_AFTER_DEADLINE: Duration = Duration::from_secs(1);

pub type ResponseFuture = BoxFuture<'static, Result<Response<Body>, Infallible>>;

/// The services that calls are passed to.
pub struct Routes {
    /// The service's encoded `FileDescriptorSet`.
    pub service_descriptors: &'static [u8],
    /// Those of health checking and reflection.
    pub built_in_descriptors: Vec<&'static [u8]>,
    /// The service's own reasons for rejecting a call.
    pub rejection_reasons: &'static [&'static str],
    pub call: Box<dyn Fn(Request<Body>) -> ResponseFuture + Send + Sync>,
}

/// What the host knows of a new call.
pub struct CallOrigin {
    pub peer: Peer,
    pub account: Arc<Account>,
    /// Set if the host cannot take the call, as when its connection is over the limit.
    pub rejection: Option<Rejection>,
}

/// Serves calls for any host, and holds the limits that they share.
pub struct CallHandler {
    pub budget: Arc<Budget>,
    pub rejections: Arc<RejectionReporter>,
    routes: Routes,
    methods: Methods,
    streams: Arc<ConcurrencyLimit>,
    extra_health_checks: Arc<ConcurrencyLimit>,
    flushing_streams: Arc<ConcurrencyLimit>,
    request_limits: Arc<RequestLimits>,
}

/// The state of [`CallHandler::serve`]. Dropping it ends the call, so the call is reported exactly
/// once, even if its host drops the future.
struct OpenCall<R: Responder> {
    call: Arc<Call>,
    sender: ResponseSender<R>,
    /// The status that the service or a rejection gave, once it has been queued for the caller.
    status: Option<Status>,
    /// Set if the deadline or an eviction came before the caller had taken everything.
    abort_status: Option<Status>,
}

impl CallHandler {
    pub fn new(
        routes: Routes,
        config: &Config,
        metrics: &Metrics,
        shutdown: &Shutdown,
    ) -> Result<Self, Error> {
        let methods = Methods::from_descriptors(
            routes.service_descriptors,
            &routes.built_in_descriptors,
            metrics,
        )
        .map_err(|error| Error::Descriptors(error.into()))?;
        let budget = Arc::clone(&config.budget);
        let max_streams = config.max_streams as usize;
        let streams = ConcurrencyLimit::new(max_streams);
        metrics.register_gauge_of(
            "work_reserved_bytes",
            "Work budget in use.",
            &budget,
            Budget::used,
        );
        metrics.register_gauge_of("work_budget_bytes", "The work budget.", &budget, Budget::total);
        metrics.register_gauge_of(
            "open_streams",
            "Open calls.",
            &streams,
            ConcurrencyLimit::in_use,
        );
        metrics.register_gauge_of(
            "max_streams",
            "The limit on calls.",
            &streams,
            ConcurrencyLimit::capacity,
        );
        Ok(Self {
            budget,
            rejections: RejectionReporter::new(metrics, routes.rejection_reasons),
            routes,
            methods,
            streams,
            extra_health_checks: ConcurrencyLimit::new(EXTRA_HEALTH_CHECKS),
            flushing_streams: ConcurrencyLimit::new(max_streams.div_ceil(FLUSHING_STREAMS_DIVISOR)),
            request_limits: Arc::new(RequestLimits {
                max_message_bytes: config.max_message_bytes,
                idle_timeout: config.idle_timeout,
                closing: shutdown.closing.clone(),
            }),
        })
    }

    /// Serves one call. This completes once the caller has taken the whole response, or never will.
    pub async fn serve(
        &self,
        mut request: Request<Body>,
        origin: CallOrigin,
        mut responder: impl Responder,
    ) {
        if let Some(response) = headers::reject_non_grpc(&request) {
            return responder.send_headers(response, true);
        }
        let CallOrigin { peer, account, rejection } = origin;
        let method = self.methods.find(request.uri().path());
        let timeout = headers::timeout(&request);
        let valid_timeout = timeout.as_ref().ok().copied().flatten();
        let call =
            &Call::start(method, peer, account, request.headers(), valid_timeout, &self.rejections);
        let encodings = Encodings::negotiate(request.headers_mut());
        let sender =
            ResponseSender::new(responder, encodings.as_ref().copied().unwrap_or_default());
        let mut open =
            OpenCall { call: Arc::clone(call), sender, status: None, abort_status: None };

        let run_to_completion = async {
            let respond = async {
                // Headers are checked first, so that a call that is bound to fail evicts no other.
                timeout?;
                let is_gzip = encodings?.gzip_requests;
                self.admit(call, rejection).await?;
                let request = request_body::wrap(request, call, &self.request_limits, is_gzip);
                let response = (self.routes.call)(request).map(|Ok(response)| response);
                open.sender.send_response(response, call).await
            };
            // Calls may share their connection's task, which a panic must not take down.
            let status = match AssertUnwindSafe(respond).catch_unwind().await {
                Ok(Ok(status) | Err(status)) => status,
                Err(_) => Status::internal("the handler failed, which is a bug in the server"),
            };
            open.sender.send_status(open.status.insert(status));
            _ = open.sender.flushed(call).await;
        };
        let (abort_status, flush_timeout) = tokio::select! {
            biased;
            () = call.deadline_passed() => {
                let status = Status::deadline_exceeded("the call's deadline has passed");
                (status, FLUSH_TIMEOUT_AFTER_DEADLINE)
            }
            () = run_to_completion => return,
            () = call.account().evicted() => {
                (call.reject(Rejection::Evicted), self.request_limits.idle_timeout)
            }
        };
        open.sender.send_status(open.abort_status.insert(abort_status));
        self.flush_or_reset(call, &mut open.sender, flush_timeout).await;
    }

    /// Gives a call its permit, evicting a stalled call if need be. Otherwise the call is rejected, so
    /// that its caller can try another replica.
    async fn admit(&self, call: &Call, rejection_by_host: Option<Rejection>) -> Result<(), Status> {
        if let Some(rejection) = rejection_by_host {
            return Err(call.reject(rejection));
        }
        let permit = if call.method.is_health_check {
            self.streams.try_acquire().or_else(|| self.extra_health_checks.try_acquire())
        } else {
            self.streams.acquire_or_evict().await
        };
        let permit = permit
            .ok_or_else(|| call.reject(Rejection::TooManyStreams(self.streams.capacity())))?;
        call.set_permit(Some(permit));
        Ok(())
    }

    /// Closes the stream of an aborted call. Its status is queued behind the responses that the
    /// caller has not read. Those are kept while the server can spare their memory, so that the
    /// caller can still learn why the call ended. Otherwise the stream is reset.
    async fn flush_or_reset(
        &self,
        call: &Call,
        sender: &mut ResponseSender<impl Responder>,
        timeout: Duration,
    ) {
        call.set_permit(None);
        if sender.is_flushed() {
            return;
        }
        let can_spare_memory =
            call.send_buffer_bytes() <= Account::EXEMPT_BYTES || self.budget.is_below_soft_limit();
        if can_spare_memory && let Some(permit) = self.flushing_streams.acquire_or_evict().await {
            call.set_permit(Some(permit));
            tokio::select! {
                _ = sender.flushed(call) => return,
                () = call.account().evicted() => {}
                () = time::sleep(timeout) => {}
            }
        }
        sender.reset();
    }
}

impl<R: Responder> Drop for OpenCall<R> {
    fn drop(&mut self) {
        // A call has succeeded only if all its responses were written.
        let status =
            self.status.take().filter(|it| it.code() != Code::Ok || self.sender.is_flushed());
        let status = status.or(self.abort_status.take()).unwrap_or_else(response_sender::cancelled);
        self.call.record_end(&status);
        // The service's threads may keep the `Call` for a while longer, but not its permit.
        self.call.set_permit(None);
    }
}
