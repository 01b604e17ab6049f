//! The life of a call, whatever its method and whoever hosts the service.
//!
//! tonic's own timeouts and limits stop applying once a handler has returned its stream, and no
//! host polls a response that is not being read. So one future, [`Calls::serve`], owns a call's
//! work from start to end, and drops it as soon as there is a reason to.

mod framing;
mod headers;
mod mounted;
mod requests;
mod responses;

use std::{sync::Arc, time::Duration};

use http::Request;
use tokio::time;
use tonic::{Status, body::Body};

pub use self::{mounted::MountableService, responses::Responder};
use self::{requests::RequestLimits, responses::Responses};
use crate::{
    Error, Settings,
    budget::{Account, Budget, Places},
    call::{Call, Methods, Peer, Refusal, Refusals},
    metrics::Metrics,
    service::Router,
    shutdown::Shutdown,
};

/// Health checks that get in past the limit on streams: a busy server is still healthy.
const SPARE_PROBES: usize = 64;

/// For this many places, one call that has been cut short may wait for its caller to learn why.
const PLACES_PER_LEAVER: usize = 8;

/// How long after its deadline a caller has to take the status that says so.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// What a host knows of a new call.
pub struct Origin {
    pub peer: Peer,
    pub account: Arc<Account>,
    /// Set if the host cannot take it.
    pub refusal: Option<Refusal>,
}

/// What all calls share.
pub struct Calls {
    pub budget: Arc<Budget>,
    pub refusals: Arc<Refusals>,
    router: Router,
    methods: Methods,
    streams: Arc<Places>,
    probes: Arc<Places>,
    leavers: Arc<Places>,
    limits: Arc<RequestLimits>,
}

/// Ends a call whose future is dropped, and frees its place though a worker may still hold it.
struct Served(Arc<Call>);

impl Calls {
    pub fn start(
        settings: &Settings,
        metrics: &Metrics,
        shutdown: &Shutdown,
    ) -> Result<Self, Error> {
        let router = Router::start(settings, metrics, shutdown)?;
        let methods = Methods::from_descriptors(&router.descriptors(), metrics)
            .map_err(|error| Error::Reflection(error.into()))?;
        let (budget, streams) =
            (Budget::new(settings.work_budget), Places::new(settings.max_streams as usize));
        metrics.watch_budget(&budget);
        metrics.watch_streams(&streams);
        Ok(Self {
            budget,
            refusals: Refusals::new(metrics),
            router,
            methods,
            leavers: Places::new(streams.most().div_ceil(PLACES_PER_LEAVER)),
            streams,
            probes: Places::new(SPARE_PROBES),
            limits: Arc::new(RequestLimits {
                max_message_bytes: settings.max_message_bytes(),
                idle_timeout: settings.idle_timeout,
                closing: shutdown.closing.clone(),
            }),
        })
    }

    /// Completes once the caller has taken the whole response, or never will.
    pub async fn serve(
        &self,
        request: Request<Body>,
        origin: Origin,
        mut responder: impl Responder,
    ) {
        if let Some(response) = headers::refuse_unless_grpc(&request) {
            return responder.send_headers(response, true);
        }
        let (Origin { peer, account, refusal }, timeout) = (origin, headers::timeout(&request));
        let method = self.methods.at(request.uri().path());
        let known_timeout = timeout.as_ref().ok().copied().flatten();
        let call =
            Call::begin(method, peer, account, request.headers(), known_timeout, &self.refusals);
        let Served(call) = &Served(call);
        let mut responses = Responses::new(responder);

        let whole_call = async {
            let answered = async {
                self.admit(call, refusal).await?;
                timeout?;
                let request = requests::prepare(request, call, &self.limits)?;
                responses.send(self.router.call(request), call).await
            };
            let status = answered.await.unwrap_or_else(|status| status);
            responses.finish(call.end(|| status));
            _ = responses.taken(call).await;
        };
        let (status, patience) = tokio::select! {
            biased;
            () = call.deadline_passed() => {
                (Status::deadline_exceeded("the call's deadline has passed"), LAST_CHANCE)
            }
            () = whole_call => return,
            () = call.account.asked_to_give_way() => {
                (call.refuse(Refusal::Stuck), self.limits.idle_timeout)
            }
        };
        responses.finish(call.end(|| status));
        self.see_off(call, responses, patience).await;
    }

    /// Gives a call its place, or refuses it at once so that it can go elsewhere.
    async fn admit(&self, call: &Call, refusal: Option<Refusal>) -> Result<(), Status> {
        if let Some(refusal) = refusal {
            return Err(call.refuse(refusal));
        }
        let place = if call.method.is_probe {
            self.streams.take_free().or_else(|| self.probes.take_free())
        } else {
            self.streams.take().await
        };
        let place = place.ok_or_else(|| call.refuse(Refusal::Streams(self.streams.most())))?;
        call.move_to(Some(place));
        Ok(())
    }

    /// The status of a call that was cut short waits behind what its caller has not read. That is
    /// kept for as long as it can be spared, and then the stream is reset.
    async fn see_off(
        &self,
        call: &Call,
        mut responses: Responses<impl Responder>,
        patience: Duration,
    ) {
        call.move_to(None);
        if responses.are_taken() {
            return;
        }
        let can_be_spared =
            call.sending.lock().bytes() <= Account::ALLOWANCE || self.budget.is_roomy();
        if can_be_spared && let Some(place) = self.leavers.take().await {
            call.move_to(Some(place));
            tokio::select! {
                _ = responses.taken(call) => return,
                () = call.account.asked_to_give_way() => {}
                () = time::sleep(patience) => {}
            }
        }
        responses.reset();
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.0.end(responses::caller_has_gone);
        self.0.move_to(None);
    }
}
