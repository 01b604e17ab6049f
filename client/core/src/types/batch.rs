//! Cases in bulk, for [`Client::solve_batches`](crate::Client::solve_batches).
//!
//! A batch states its rules once, and its answers come in columns, so nothing is done for each case
//! but to send it. A case may be of your own type, and comes back beside its answer.

use std::{mem, sync::Arc};

use super::{
    answer::{Answer, BadCase},
    board::{Board, Leaper, Square},
};

/// What the cases of a batch share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    /// `None` if each case has an open square board of its own.
    pub board: Option<Board>,
    /// The piece.
    pub leaper: Leaper,
    /// Asks for a shortest route for each case as well.
    pub with_route: bool,
}

impl Rules {
    pub(crate) fn has_same_board_and_piece(&self, other: &Self) -> bool {
        self.leaper == other.leaper
            && match (&self.board, &other.board) {
                (Some(ours), Some(theirs)) => ours.is_clone_of(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

/// A case without its [`Rules`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BareCase {
    /// The side of its open square board. It is not used if the rules have a board.
    pub side: i32,
    /// Where the piece starts.
    pub start: Square,
    /// Where the piece is to go.
    pub target: Square,
}

/// Any number of cases that share their rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch<T = BareCase> {
    /// The board, piece and options of every case.
    pub rules: Rules,
    /// Anything that converts into a [`BareCase`].
    pub cases: Vec<T>,
}

impl<T: Copy> Batch<T> {
    /// Splits the batch into as few parts of at most `max_cases` as it takes, of about equal length.
    pub(crate) fn split(self, max_cases: usize) -> impl Iterator<Item = Self> {
        let Self { rules, mut cases } = self;
        let parts = cases.len().div_ceil(max_cases.max(1));
        let length = cases.len().div_ceil(parts.max(1)).max(1);
        (0..cases.len()).step_by(length).map(move |start| {
            let part = match cases.len() {
                all if all <= length => mem::take(&mut cases),
                all => cases[start..all.min(start + length)].to_vec(),
            };
            Self { rules: rules.clone(), cases: part }
        })
    }
}

impl<T: Copy + Into<BareCase>> Batch<T> {
    /// Like [`Self::split`], but on a board it never cuts a run of cases that share a start or a
    /// target. A server answers such a run with one search, and would repeat that search for each
    /// part of it.
    pub(crate) fn split_between_runs(self, max_cases: usize) -> Vec<Self> {
        if self.rules.board.is_none() {
            return self.split(max_cases).collect();
        }
        let mut parts: Vec<Self> = Vec::new();
        let share_an_endpoint = |&a: &T, &b: &T| {
            let [a, b]: [BareCase; 2] = [a.into(), b.into()];
            a.start == b.start || a.target == b.target
        };
        for run in self.cases.chunk_by(share_an_endpoint) {
            match parts.last_mut() {
                Some(part) if part.cases.len() + run.len() <= max_cases => part.cases.extend(run),
                _ => parts.push(Self { rules: self.rules.clone(), cases: run.to_vec() }),
            }
        }
        parts
    }
}

/// The answers to a batch, in columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcomes {
    /// For each case: the fewest moves, -1 if the target cannot be reached, or -2 for a bad case.
    pub moves: Vec<i32>,
    /// Each bad case with its index, in order.
    pub bad_cases: Vec<(usize, BadCase)>,
    /// One for each case, if routes were asked for.
    pub routes: Vec<Vec<Square>>,
}

/// A batch, or the next part of one, with its outcomes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answered<T = BareCase> {
    /// The cases, as they were given.
    pub batch: Arc<Batch<T>>,
    /// The answers to those cases.
    pub outcomes: Outcomes,
}

impl<T> Answered<T> {
    /// The outcomes a case at a time, as [`Client::solve`](crate::Client::solve) gives them.
    pub fn into_answers(self) -> impl Iterator<Item = Answer> {
        let Outcomes { moves, bad_cases, routes } = self.outcomes;
        let (mut bad_cases, mut routes) = (bad_cases.into_iter().peekable(), routes.into_iter());
        moves.into_iter().enumerate().map(move |(index, moves)| {
            let route = routes.next().unwrap_or_default();
            match (bad_cases.next_if(|bad| bad.0 == index), u32::try_from(moves)) {
                (Some((_, bad)), _) => Answer::Bad(bad),
                (None, Ok(moves)) => Answer::Solved { moves, route },
                (None, Err(_)) => Answer::Unreachable,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_from_one_start_on_a_board_is_not_cut() {
        let case = |(start, target): (i32, i32)| BareCase {
            side: 8,
            start: (start, 0).into(),
            target: (target, 1).into(),
        };
        let cases: Vec<_> = [0, 0, 0, 0, 1, 2, 3, 4].into_iter().zip(0..).map(case).collect();
        let lengths = [Some(Board::open(8, 8)), None].map(|board| {
            let batch = Batch { rules: Rules { board, ..Rules::default() }, cases: cases.clone() };
            batch.split_between_runs(2).iter().map(|part| part.cases.len()).collect::<Vec<_>>()
        });
        assert_eq!(lengths, [vec![4, 2, 2], vec![2, 2, 2, 2]]);
    }
}
