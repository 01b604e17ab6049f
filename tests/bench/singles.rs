//! A stream of `single` cases, beside the echo server.
//!
//! The requests are encoded beforehand and the responses decoded afterwards, so that the server is
//! what is measured. A tonic caller on the same two cores would hide most of any difference.

use std::{iter, time::Duration};

use bytes::Bytes;
use fastrand::Rng;
use knight_tests::{
    Server,
    api::{self, Case},
    frames,
};
use tokio::runtime::Builder;

use crate::{
    echo::{self, Echo},
    measure::{race, row, timed},
};

const CASES: usize = 1_000_000;

pub fn random_cases(count: usize) -> Vec<Case> {
    let mut rng = Rng::with_seed(1);
    let case = || {
        let side = rng.i32(4..=300);
        (side, (rng.i32(0..side), rng.i32(0..side)), (rng.i32(0..side), rng.i32(0..side)))
    };
    iter::repeat_with(case).take(count).collect()
}

pub fn rate() {
    let (server, echo, runtime) = (
        Server::start(&[]),
        Echo::start(),
        Builder::new_current_thread().enable_all().build().unwrap(),
    );
    let cases = random_cases(CASES);
    let requests: Bytes =
        cases.iter().flat_map(|&case| frames::encode(&api::single(case))).collect();
    let batches = runtime.block_on(async {
        api::solve(&mut server.connect().await, cases.chunks(50_000).map(api::batch).collect())
            .await
    });
    let right: Vec<i32> =
        batches.into_iter().flat_map(|response| api::batch_answer(response).moves).collect();

    let call = |address: &str, expected: &[i32]| -> (Duration, ()) {
        let (time, body) = timed(|| {
            runtime.block_on(async {
                let (response, mut stream) = frames::start(&mut frames::connect(address).await);
                stream.send_data(requests.clone(), true).unwrap();
                frames::read_all(response.await.unwrap().into_body()).await
            })
        });
        assert!(
            frames::decode(&body)
                .map(|response| api::answer(response).moves.unwrap())
                .eq(expected.iter().copied())
        );
        (time, ())
    };
    let [ours, theirs] = race(
        9,
        [&mut || call(&server.address, &right), &mut || {
            call(&echo.address, &vec![echo::MOVES; CASES])
        }],
    );
    let rate =
        |time: Duration| format!("{:.2} million a second", CASES as f64 / time.as_secs_f64() / 1e6);
    let ratio = format!("{:.2} of its rate", theirs.div_duration_f64(ours));
    row("a stream of `single` cases", &rate(ours), "tonic echo", &rate(theirs), &ratio);
}
