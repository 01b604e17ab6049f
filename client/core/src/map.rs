//! Reads a distance map a row at a time, and resumes it after a failure.

use std::{
    mem,
    ops::ControlFlow,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use futures_util::{FutureExt, Stream, StreamExt, future, stream};
use knight_proto::v1::{self, MapDistancesRequest, MapDistancesResponse};
use tokio::sync::{Mutex, mpsc};
use tonic::{Code, Status};

use crate::{
    balance::{
        ReplicaSet, Subchannel,
        retry::{self, Operation},
    },
    error::Error,
    task,
    transport::Channel,
    types::{BadCase, Board, Leaper, Square},
};

/// This many rows may be queued, so that the call need not wait for the user's thread to wake.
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

/// Nothing is sent until the stream is first polled.
pub fn rows(
    replicas: Arc<ReplicaSet>,
    board: &Board,
    start: Square,
    leaper: Leaper,
) -> impl Stream<Item = Result<MapRow, Error>> + use<> {
    let (to_user, mut rows) = mpsc::channel(QUEUED_ROWS);
    let download = MapDownload {
        board: board.clone(),
        start,
        leaper,
        next: Mutex::default(),
        pieces_received: AtomicU64::new(0),
        to_user,
    };
    let start = async move {
        let result = task::spawn(async move {
            retry::first_connection(&replicas).await?;
            retry::run(&replicas, &download).await
        });
        let failure = result.into_stream().filter_map(|result| future::ready(result.err()));
        stream::poll_fn(move |cx| rows.poll_recv(cx)).map(Ok).chain(failure.map(Err))
    };
    start.flatten_stream()
}

struct MapDownload {
    board: Board,
    start: Square,
    leaper: Leaper,
    /// The subchannel that holds this lock makes the call.
    next: Mutex<NextRow>,
    pieces_received: AtomicU64,
    to_user: mpsc::Sender<MapRow>,
}

#[derive(Default)]
struct NextRow {
    y: i32,
    /// The part of the row that has been received.
    moves: Vec<i32>,
}

impl Operation for MapDownload {
    async fn attempt(&self, subchannel: &Subchannel) -> Result<ControlFlow<()>, Error> {
        // Connect before taking the lock, so that a subchannel which cannot connect blocks no other.
        subchannel.connect().await?;
        let mut next = self.next.lock().await;
        let channel = subchannel.connect().await?;
        let board = self.board.to_wire(true);
        let is_by_id = !board.id.is_empty();
        let mut result = self.call(subchannel, &channel, board, &mut next).await;
        if is_by_id && result.as_ref().is_err_and(|status| status.code() == Code::NotFound) {
            self.board.learnt_id().record_miss(subchannel.id().replica);
            result = self.call(subchannel, &channel, self.board.to_wire(false), &mut next).await;
        }
        if next.y > 0 && next.y == self.board.height() {
            return Ok(ControlFlow::Break(()));
        }
        let status = result.err().unwrap_or_else(|| Status::unavailable("the map ended early"));
        Err(match BadCase::from_status(&status) {
            Some(bad) => Error::BadMap(bad),
            None => subchannel.fail_call(&channel, status),
        })
    }

    fn progress(&self) -> u64 {
        self.pieces_received.load(Relaxed)
    }
}

impl MapDownload {
    async fn call(
        &self,
        subchannel: &Subchannel,
        channel: &Channel,
        board: v1::Board,
        next: &mut NextRow,
    ) -> Result<(), Status> {
        let request = MapDistancesRequest {
            size: 0,
            start: Some(self.start.to_wire()),
            board: Some(board),
            leaper: self.leaper.to_wire(),
        };
        let mut pieces = pin!(channel.map_distances(request));
        let mut dead = pin!(channel.until_dead(|| true));
        loop {
            let piece = tokio::select! {
                biased;
                piece = pieces.next() => piece,
                status = &mut dead => return Err(status),
            };
            let Some(MapDistancesResponse { x, y, moves }) = piece.transpose()? else {
                return Ok(());
            };
            // A retry starts from the top, so the pieces from before the failure are skipped.
            if (y, x.try_into()) == (next.y, Ok(next.moves.len())) && y < self.board.height() {
                subchannel.record_success();
                self.pieces_received.fetch_add(1, Relaxed);
                next.moves.extend(moves);
                if Ok(next.moves.len()) == self.board.width().try_into() {
                    next.y += 1;
                    _ = self.to_user.send(MapRow(mem::take(&mut next.moves))).await;
                }
            }
        }
    }
}
