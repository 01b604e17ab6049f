//! What callers cost that send all they can and read nothing.

use std::future;

use bytes::Bytes;
use knight_tests::{Server, api, frames};
use tokio::runtime::Runtime;

use crate::measure::{mebibytes, row};

const CALLERS: usize = 50;

/// Peak resident memory. Each stalled caller has a connection of its own.
pub fn memory() {
    let runtime = Runtime::new().unwrap();
    let [bytewise, whole] = [1, 16 * 1024].map(|frame| runtime.block_on(peak(frame)));
    row(
        &format!("server's peak memory, {CALLERS} stalled callers, a byte a frame"),
        &format!("{bytewise:.1} MiB"),
        "itself with 16 KiB frames",
        &format!("{whole:.1} MiB"),
        &format!("{:.2} of it", bytewise / whole),
    );
}

async fn peak(frame_bytes: usize) -> f64 {
    let server = Server::start(&[]);
    let cases: Bytes = frames::encode(&api::single(api::EASY)).repeat(100_000).into();
    let mut calls = Vec::new();
    for _ in 0..CALLERS {
        let mut connection = frames::connect(&server.address).await;
        let (response, mut stream) = frames::start(&mut connection);
        let cases = cases.clone();
        tokio::spawn(async move {
            for frame in cases.chunks(frame_bytes) {
                stream.reserve_capacity(16 * 1024);
                while stream.capacity() < frame.len() {
                    future::poll_fn(|cx| stream.poll_capacity(cx)).await?.ok()?;
                }
                stream.send_data(cases.slice_ref(frame), false).ok()?;
            }
            Some(())
        });
        calls.push((connection, response.await.unwrap()));
        server.wait_for_stall().await;
    }
    assert_eq!(server.metric("knight_open_streams"), CALLERS as u64);
    mebibytes(server.pid(), "VmHWM")
}
