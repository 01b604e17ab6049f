//! A question for the service.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{
    Stream, StreamExt,
    stream::{self, Peekable},
};

use super::{
    batch::{BareCase, Batch, Rules},
    board::{Board, Leaper, Square},
};

/// The most cases that are taken from the user's stream at a time.
const MAX_RUN_CASES: usize = 4096;

/// "How few moves from this square to that one?" A case that makes no sense, such as with a square off
/// its board, is answered with [`Answer::Bad`](super::Answer::Bad).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Case {
    bare: BareCase,
    rules: Rules,
}

impl Case {
    /// A knight on an open square board with this side.
    pub fn new(side: i32, start: impl Into<Square>, target: impl Into<Square>) -> Self {
        let bare = BareCase { side, start: start.into(), target: target.into() };
        Self { bare, rules: Rules::default() }
    }

    /// A knight on any board. Cases that follow each other on one board, or on clones of it, share
    /// their searches and send it once.
    pub fn on(board: &Board, start: impl Into<Square>, target: impl Into<Square>) -> Self {
        let mut case = Self::new(0, start, target);
        case.rules.board = Some(board.clone());
        case
    }

    /// With another piece than the knight.
    pub fn with_leaper(mut self, leaper: Leaper) -> Self {
        self.rules.leaper = leaper;
        self
    }

    /// Asks for a shortest route as well.
    pub fn with_route(mut self) -> Self {
        self.rules.with_route = true;
        self
    }

    /// Where the piece starts.
    #[must_use]
    pub fn start(&self) -> Square {
        self.bare.start
    }

    /// Where the piece is to go.
    #[must_use]
    pub fn target(&self) -> Square {
        self.bare.target
    }

    /// The side of its open square board, if it was made by [`Self::new`].
    #[must_use]
    pub fn side(&self) -> Option<i32> {
        self.rules.board.is_none().then_some(self.bare.side)
    }

    /// Its board, if it was made by [`Self::on`].
    #[must_use]
    pub fn board(&self) -> Option<&Board> {
        self.rules.board.as_ref()
    }

    /// The piece.
    #[must_use]
    pub fn leaper(&self) -> Leaper {
        self.rules.leaper
    }

    /// Whether it asks for a route.
    #[must_use]
    pub fn wants_route(&self) -> bool {
        self.rules.with_route
    }
}

/// Makes a batch of each run of cases that are ready together and share their rules. It looks only
/// one case past a run, since each case may hold a large board.
pub fn into_batches(cases: impl Stream<Item = Case>) -> impl Stream<Item = Batch<BareCase>> {
    let mut cases = Box::pin(cases.peekable());
    stream::poll_fn(move |cx| poll_run(cases.as_mut(), cx))
}

fn poll_run(
    mut cases: Pin<&mut Peekable<impl Stream<Item = Case>>>,
    cx: &mut Context<'_>,
) -> Poll<Option<Batch<BareCase>>> {
    let Some(Case { bare, rules }) = ready!(cases.as_mut().poll_next(cx)) else {
        return Poll::Ready(None);
    };
    let mut run = vec![bare];
    while run.len() < MAX_RUN_CASES
        && let Poll::Ready(Some(next)) = cases.as_mut().poll_peek(cx)
        && next.rules.with_route == rules.with_route
        && next.rules.has_same_board_and_piece(&rules)
    {
        run.push(next.bare);
        _ = cases.as_mut().poll_next(cx);
    }
    Poll::Ready(Some(Batch { rules, cases: run }))
}
