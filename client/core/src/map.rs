//! The rows of a map, carried across as many calls as it takes.

use std::{
    mem,
    ops::ControlFlow,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, future, stream};
use knight_proto::v1::{MapDistancesRequest, MapDistancesResponse};
use tokio::sync::{Mutex, mpsc};
use tonic::{Response, Status};

use super::{
    answer::BadCase,
    board::{Board, Leaper, Square},
    error::Error,
    link::Link,
    links::Links,
    retry::{self, Job},
    transport::Channel,
};

/// Rows that may wait, so that the call need not wait for the caller's thread to wake.
const QUEUED_ROWS: usize = 32;

/// One row of a map.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MapRow(Vec<i32>);

impl MapRow {
    /// The fewest moves to each square from the left, or `None` if it is blocked or out of reach.
    #[must_use]
    pub fn moves(&self) -> impl ExactSizeIterator<Item = Option<u32>> {
        self.0.iter().map(|&moves| moves.try_into().ok())
    }

    /// The same as the API has them, with -1 for `None`.
    #[must_use]
    pub fn as_slice(&self) -> &[i32] {
        &self.0
    }
}

pub fn rows(
    links: Arc<Links>,
    board: &Board,
    start: Square,
    leaper: Leaper,
) -> impl Stream<Item = Result<MapRow, Error>> + use<> {
    let (to_caller, mut rows) = mpsc::channel(QUEUED_ROWS);
    let job = Mapping {
        board: board.clone(),
        start,
        leaper,
        next: Mutex::default(),
        pieces_taken: AtomicU64::new(0),
        to_caller,
    };
    let start = async move {
        let ending = retry::in_task(async move {
            retry::reach(&links).await?;
            retry::persist(&links, &job).await
        });
        let failure = ending.into_stream().filter_map(|ending| future::ready(ending.err()));
        stream::poll_fn(move |cx| rows.poll_recv(cx)).map(Ok).chain(failure.map(Err))
    };
    start.flatten_stream()
}

struct Mapping {
    board: Board,
    start: Square,
    leaper: Leaper,
    /// Whichever link holds it makes the call.
    next: Mutex<NextRow>,
    pieces_taken: AtomicU64,
    to_caller: mpsc::Sender<MapRow>,
}

#[derive(Default)]
struct NextRow {
    y: i32,
    /// What has come of it.
    moves: Vec<i32>,
}

impl Job for Mapping {
    async fn attempt(&self, link: &Link) -> Result<ControlFlow<()>, Error> {
        // A link that cannot connect keeps no other waiting.
        link.connect().await?;
        let mut next = self.next.lock().await;
        let channel = link.connect().await?;
        let ended = self.call(link, &channel, &mut next).await;
        if next.y > 0 && next.y == self.board.height() {
            return Ok(ControlFlow::Break(()));
        }
        let status = ended.err().unwrap_or_else(|| Status::unavailable("the map ended early"));
        Err(match BadCase::of_status(&status) {
            Some(bad) => Error::BadMap(bad),
            None => channel.failure(&link.replica.name, status),
        })
    }

    fn progress(&self) -> u64 {
        self.pieces_taken.load(Relaxed)
    }
}

impl Mapping {
    async fn call(&self, link: &Link, channel: &Channel, next: &mut NextRow) -> Result<(), Status> {
        let request = MapDistancesRequest {
            size: 0,
            start: Some(self.start.to_wire()),
            board: Some(self.board.to_wire()),
            leaper: self.leaper.to_wire(),
        };
        let mut stub = channel.stub(true);
        let pieces = stub.map_distances(request).map_ok(Response::into_inner).try_flatten_stream();
        let (mut pieces, mut silence) = (pin!(pieces), pin!(channel.silence(|| true)));
        loop {
            let piece = tokio::select! {
                biased;
                piece = pieces.next() => piece,
                status = &mut silence => return Err(status),
            };
            let Some(MapDistancesResponse { x, y, moves }) = piece.transpose()? else {
                return Ok(());
            };
            // A call that was made again repeats what came before the failure.
            if (y, x.try_into()) == (next.y, Ok(next.moves.len())) && y < self.board.height() {
                link.note_answer();
                self.pieces_taken.fetch_add(1, Relaxed);
                next.moves.extend(moves);
                if Ok(next.moves.len()) == self.board.width().try_into() {
                    next.y += 1;
                    _ = self.to_caller.send(MapRow(mem::take(&mut next.moves))).await;
                }
            }
        }
    }
}
