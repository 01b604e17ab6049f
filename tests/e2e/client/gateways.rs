//! The client behind a gateway that answers some calls itself, with a page of HTML.

use std::{
    convert::Infallible,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use http::{HeaderMap, HeaderValue, Request, Response, header::AUTHORIZATION};
use http_body::Frame;
use http_body_util::StreamBody;
use knight_client::{Answer, Case};
use knight_proto::v1::{
    self,
    knight_service_server::{KnightService, KnightServiceServer},
};
use knight_server::Settings;
use knight_tests::{Client, SAMPLE, SAMPLE_ANSWERS, binary, client, command, patiently};
use tempfile::NamedTempFile;
use tokio::time;
use tonic::{
    Code, Status, Streaming,
    body::Body,
    transport::{Identity, Server, ServerTlsConfig, server::TcpIncoming},
};
use tower::ServiceExt;

/// Passes on each call for which `screen` has no response of its own, and returns its address.
async fn gateway(
    screen: impl Fn(&HeaderMap) -> Option<Response<Body>> + Send + Sync + 'static,
) -> String {
    gateway_on(Server::builder(), move |request| screen(request.headers())).await
}

async fn gateway_on(
    host: Server,
    screen: impl Fn(&mut Request<Body>) -> Option<Response<Body>> + Send + Sync + 'static,
) -> String {
    let knight = knight_server::Server::new(&Settings::default()).await.unwrap().service();
    let screen = Arc::new(screen);
    let front = tower::service_fn(move |mut request: Request<Body>| {
        let (own, knight) = (screen(&mut request), knight.clone());
        async move {
            match own {
                Some(response) => Ok::<_, Infallible>(response),
                None => knight.oneshot(request).await,
            }
        }
    });
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = incoming.local_addr().unwrap().to_string();
    tokio::spawn(host.serve_with_incoming(front, incoming));
    address
}

fn refusal(code: Code, header: &'static str, value: &'static str) -> Response<Body> {
    let mut response = Status::new(code, "not now").into_http();
    response.headers_mut().insert(header, HeaderValue::from_static(value));
    response
}

fn page(status: u16) -> Response<Body> {
    let html = Body::new("<html><body><h1>No.</h1></body></html>".to_owned());
    Response::builder().status(status).header("content-type", "text/html").body(html).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outage_is_ridden_out_and_told_once() {
    for (args, expected) in [(&[][..], SAMPLE_ANSWERS), (&["map", "0,0", "--size", "1"], "0\n")] {
        let calls = AtomicUsize::new(0);
        let outage = move |_: &_| {
            [408, 421, 429, 502, 503, 504].get(calls.fetch_add(1, Relaxed)).copied().map(page)
        };
        let finished = client(&[args, &["--addr", &gateway(outage).await]].concat(), SAMPLE);
        assert_eq!(finished.stderr.lines().count(), 1, "{finished:?}");
        assert_eq!(finished.ok_after_losses(), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_is_explained_at_once() {
    for (status, words) in [
        (401, "HTTP 401 Unauthorized: the proxy wants credentials"),
        (403, "a token goes in --header"),
        (413, "the proxy limits the size of a whole stream"),
        (302, "HTTP 302 Found: the proxy redirects the call, as to a login page (Unknown)"),
        (200, "HTTP 200 OK: the reply is not gRPC (Unknown)"),
        (404, "HTTP 404 Not Found: there is no knight service"),
    ] {
        let address = gateway(move |_| Some(page(status))).await;
        client(&["--addr", &address, "--reconnect-timeout", "1h"], SAMPLE).fails(3, words);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn headers_reach_the_gateway_and_no_message() {
    let address = gateway(|headers| {
        let token = headers["authorization"].to_str().unwrap();
        let is_let_in = token == "Bearer right"
            && headers["x-team"] == "rooks"
            && headers["user-agent"].as_bytes().starts_with(b"knight-client/");
        (!is_let_in).then(|| Status::unauthenticated(format!("{token} is unknown")).into_http())
    })
    .await;
    let sending =
        |header| client(&["--addr", &address, "-H", "X-Team: rooks", "--header", header], SAMPLE);
    assert_eq!(sending("authorization: Bearer right").ok(), SAMPLE_ANSWERS);
    let mut by_variable = command(binary("knight-client"));
    by_variable.env("KNIGHT_HEADER", "authorization: Bearer right\nx-team: rooks");
    let by_variable = Client::spawn(by_variable.args(["--addr", &address]));
    assert_eq!(by_variable.feed(SAMPLE).finish().ok(), SAMPLE_ANSWERS);

    for (header, code, words) in
        [("authorization: Bearer s3cret", 3, "is unknown"), ("Bearer s3cret", 2, "NAME: VALUE")]
    {
        let refused = sending(header);
        assert!(!refused.stderr.contains("s3cret"), "{refused:?}");
        refused.fails(code, words);
    }
    let unquoted = client(&["--addr", &address, "-H", "x-key:", "s3cret"], "");
    assert!(!unquoted.stderr.contains("s3cret"), "{unquoted:?}");
    unquoted.fails(2, "in quotes");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_call_has_the_token_of_its_time() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&seen);
    let address = gateway(move |headers| {
        noted.lock().unwrap().push(headers[AUTHORIZATION].clone());
        None
    });
    let token = Arc::new(AtomicUsize::new(0));
    let current = Arc::clone(&token);
    let builder = knight_client::Client::builder()
        .header_with(AUTHORIZATION, move || current.load(Relaxed).into());
    let client = builder.connect(address.await).await.unwrap();
    for value in [1, 2] {
        token.store(value, Relaxed);
        patiently(client.solve_one(Case::new(8, (0, 0), (7, 0)))).await.unwrap();
    }
    assert_eq!(*seen.lock().unwrap(), ["1", "2"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn pushback_sets_the_pause_or_forbids_a_retry() {
    const PUSHBACK: &str = "grpc-retry-pushback-ms";
    for code in [Code::Unavailable, Code::ResourceExhausted] {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let noted = Arc::clone(&calls);
        let address = gateway(move |_| {
            let mut calls = noted.lock().unwrap();
            calls.push(Instant::now());
            (calls.len() == 1).then(|| refusal(code, PUSHBACK, "400"))
        });
        assert_eq!(client(&["--addr", &address.await], SAMPLE).ok_after_losses(), SAMPLE_ANSWERS);
        let calls = calls.lock().unwrap();
        assert!(calls[1] - calls[0] >= Duration::from_millis(400));
    }
    for (pushback, patience) in [("-1", "1h"), ("soon", "1h"), ("3600000", "100ms")] {
        let address = gateway(move |_| Some(refusal(Code::Unavailable, PUSHBACK, pushback))).await;
        let args = ["--addr", &address, "--reconnect-timeout", patience, "--timeout", "1m"];
        client(&args, SAMPLE).fails(3, "not now");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_status_internal_is_retried_a_few_times() {
    let failing = async |failures: usize| {
        let calls = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&calls);
        let fails = move || counted.fetch_add(1, Relaxed) < failures;
        let address =
            gateway(move |_| fails().then(|| Status::internal("no upstream").into_http()));
        (address.await, calls)
    };
    for (args, expected) in [(&[][..], SAMPLE_ANSWERS), (&["map", "0,0", "--size", "1"], "0\n")] {
        let run = |address: &str| {
            client(&[args, &["--addr", address, "--reconnect-timeout", "1h"]].concat(), SAMPLE)
        };
        assert_eq!(run(&failing(2).await.0).ok_after_losses(), expected);

        let (broken, calls) = failing(usize::MAX).await;
        let failed = run(&broken);
        assert!(!failed.stderr.contains("--reconnect-timeout"), "{failed:?}");
        failed.fails(3, "no upstream (Internal)");
        assert!((2..30).contains(&calls.load(Relaxed)), "{calls:?}");

        let (healthy, _) = failing(0).await;
        assert_eq!(run(&format!("{broken},{healthy}")).ok_after_losses(), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn details_that_are_not_base64_leave_the_rest_of_the_status() {
    let garbled = || refusal(Code::Aborted, "grpc-status-details-bin", "not base64!");
    let in_trailers = move || {
        let trailers = Ok::<Frame<_>, Status>(Frame::trailers(garbled().into_parts().0.headers));
        let body = Body::new(StreamBody::new(stream::iter([trailers])));
        Response::builder().header("content-type", "application/grpc").body(body).unwrap()
    };
    for address in
        [gateway(move |_| Some(garbled())).await, gateway(move |_| Some(in_trailers())).await]
    {
        for args in [&[][..], &["map", "0,0", "--size", "1"], &["health"]] {
            let failed = client(&[args, &["--addr", &address]].concat(), SAMPLE);
            assert_eq!(failed.stderr.lines().count(), 1, "{failed:?}");
            failed.fails(3, "not now (Aborted)");
        }
    }
}

/// Takes 100 ms over each case, whose answer is its side, and ends each call after 15 s.
struct SlowBehindATimeLimit;

#[tonic::async_trait]
impl KnightService for SlowBehindATimeLimit {
    type SolveStream = BoxStream<'static, Result<v1::SolveResponse, Status>>;
    type MapDistancesStream = stream::Empty<Result<v1::MapDistancesResponse, Status>>;

    async fn solve(
        &self,
        requests: tonic::Request<Streaming<v1::SolveRequest>>,
    ) -> Result<tonic::Response<Self::SolveStream>, Status> {
        let responses = requests.into_inner().and_then(|request| async move {
            let Some(v1::solve_request::Form::Batch(batch)) = request.form else { panic!() };
            time::sleep(Duration::from_millis(100 * batch.size.len() as u64)).await;
            let answer = v1::BatchAnswer { moves: batch.size, ..Default::default() };
            let form = Some(v1::solve_response::Form::Batch(answer));
            Ok(v1::SolveResponse { id: request.id, form, ..Default::default() })
        });
        let in_time = responses.take_until(time::sleep(Duration::from_secs(15)));
        let ending = stream::iter([Err(Status::deadline_exceeded("upstream request timeout"))]);
        Ok(tonic::Response::new(in_time.chain(ending).boxed()))
    }

    async fn solve_batch(
        &self,
        _: tonic::Request<v1::SolveBatchRequest>,
    ) -> Result<tonic::Response<v1::SolveBatchResponse>, Status> {
        Err(Status::unimplemented(""))
    }

    async fn solve_one(
        &self,
        _: tonic::Request<v1::SolveOneRequest>,
    ) -> Result<tonic::Response<v1::SolveOneResponse>, Status> {
        Err(Status::unimplemented(""))
    }

    async fn map_distances(
        &self,
        _: tonic::Request<v1::MapDistancesRequest>,
    ) -> Result<tonic::Response<Self::MapDistancesStream>, Status> {
        Err(Status::unimplemented(""))
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_that_outlasts_every_call_is_sent_in_parts() {
    let client =
        knight_client::Client::with_channel(KnightServiceServer::new(SlowBehindATimeLimit));
    let cases = stream::iter(1..=2500).map(|side| Case::new(side, (0, 0), (0, 0)));
    // The clock is simulated. The cases themselves take 250 s.
    let answers: Vec<_> =
        time::timeout(Duration::from_secs(350), client.solve(cases).try_collect())
            .await
            .unwrap()
            .unwrap();
    assert!(answers.iter().map(Answer::moves).eq((1..=2500).map(Some)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_tls_name_chooses_the_virtual_host() {
    let made = rcgen::generate_simple_self_signed(["knight.test".to_owned()]).unwrap();
    let (pem, file) = (made.cert.pem(), NamedTempFile::new().unwrap());
    std::fs::write(&file, &pem).unwrap();
    let identity = Identity::from_pem(pem, made.signing_key.serialize_pem());
    let host = Server::builder().tls_config(ServerTlsConfig::new().identity(identity)).unwrap();
    let by_name = |request: &mut Request<Body>| {
        (request.uri().authority().unwrap() != "knight.test").then(|| page(404))
    };
    let (address, ca) = (gateway_on(host, by_name).await, file.path().to_str().unwrap());
    let args = ["--addr", &address, "--cacert", ca, "--tls-name", "knight.test"];
    assert_eq!(client(&args, SAMPLE).ok(), SAMPLE_ANSWERS);
}
