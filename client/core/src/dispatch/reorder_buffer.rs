//! The one place where batches wait, from the input until their answers are delivered.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use tokio::time::Instant;

use crate::{
    batch::{Answered, Batch, Outcomes},
    board::Board,
    link::LinkId,
};

/// What a request counts as in the window, however few its cases.
const CASES_PER_REQUEST: usize = 128;

/// Names a part by the position of its first case in the input.
pub type Position = u64;

/// A batch, or a piece of one. It goes in one request.
pub struct Part<T> {
    pub batch: Arc<Batch<T>>,
    /// The link that it was last given to, and when. `None` while it waits.
    pub holder: Option<(LinkId, Instant)>,
    /// How often it has been taken from a link for being late.
    pub overtakings: u32,
    outcomes: Option<Outcomes>,
    /// Those of its board, if it is the first of a run that shares one.
    board_bytes: usize,
}

/// What the parts add up to.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub cases: usize,
    /// What the cases count as in the window.
    pub weight: usize,
    /// The memory of cases, boards and answers.
    pub bytes: usize,
    pub unanswered: usize,
}

pub struct Backlog<T> {
    parts: BTreeMap<Position, Part<T>>,
    /// The parts that need a link.
    waiting: BTreeSet<Position>,
    totals: Totals,
    end: Position,
    last_board: Option<Board>,
}

impl<T: Copy> Backlog<T> {
    pub fn new() -> Self {
        let (parts, waiting, totals) = Default::default();
        Self { parts, waiting, totals, end: 0, last_board: None }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn first_waiting(&self) -> Option<Position> {
        self.waiting.first().copied()
    }

    /// The oldest part, if it has no answer.
    pub fn awaited(&self) -> Option<&Part<T>> {
        self.parts.values().next().filter(|part| part.outcomes.is_none())
    }

    pub fn is_next_answered(&self) -> bool {
        !self.parts.is_empty() && self.awaited().is_none()
    }

    pub fn unanswered(&mut self, position: Position) -> Option<&mut Part<T>> {
        self.parts.get_mut(&position).filter(|part| part.outcomes.is_none())
    }

    pub fn push(&mut self, batch: Batch<T>) {
        let board = batch.rules.board.as_ref();
        let is_held = |board: &Board| self.last_board.iter().any(|last| last.is_clone_of(board));
        let board_bytes = board.filter(|board| !is_held(board)).map_or(0, Board::bitmap_bytes);
        self.last_board = board.cloned();
        let position = self.end;
        self.end += batch.cases.len() as u64;
        self.add(position, batch, board_bytes);
    }

    /// Cuts a part into pieces of at most so many cases, which wait. Returns where they are.
    pub fn cut(&mut self, position: Position, most_cases: usize) -> Vec<Position> {
        let Some(Part { batch, mut board_bytes, .. }) = self.remove(position) else {
            return Vec::new();
        };
        let (mut pieces, mut next) = (Vec::new(), position);
        for piece in Arc::unwrap_or_clone(batch).into_parts(most_cases) {
            pieces.push(next);
            let cases = piece.cases.len();
            self.add(next, piece, std::mem::take(&mut board_bytes));
            next += cases as u64;
        }
        pieces
    }

    /// Notes that the part is the link's to answer.
    pub fn give(&mut self, position: Position, link: LinkId, now: Instant) {
        self.waiting.remove(&position);
        if let Some(part) = self.unanswered(position) {
            part.holder = Some((link, now));
        }
    }

    /// Has the part wait again, unless it has been answered or given to another link since.
    pub fn take_back(&mut self, position: Position, link: LinkId) -> Option<&mut Part<T>> {
        self.unanswered(position)?.holder.take_if(|(holder, _)| *holder == link)?;
        self.waiting.insert(position);
        self.unanswered(position)
    }

    /// Returns the part's weight, unless it has been answered or cut since these were asked for.
    pub fn answer(&mut self, position: Position, outcomes: Outcomes) -> Option<usize> {
        let part = self.unanswered(position)?;
        let (cases, bytes) = (part.batch.cases.len(), outcomes.bytes());
        if cases != outcomes.moves.len() {
            return None;
        }
        part.outcomes = Some(outcomes);
        self.waiting.remove(&position);
        self.totals.bytes += bytes;
        self.totals.unanswered -= 1;
        Some(cases.max(CASES_PER_REQUEST))
    }

    /// The oldest part, if it has been answered.
    pub fn pop(&mut self) -> Option<Answered<T>> {
        let (&position, _) = self.parts.first_key_value().filter(|_| self.is_next_answered())?;
        let Part { batch, outcomes, .. } = self.remove(position)?;
        Some(Answered { batch, outcomes: outcomes? })
    }

    /// Drops the parts from this one on. Returns whether there were any.
    pub fn truncate(&mut self, end: Position) -> bool {
        let before = self.parts.len();
        while let Some((&position, _)) = self.parts.range(end..).next() {
            self.remove(position);
        }
        self.parts.len() < before
    }

    fn add(&mut self, position: Position, batch: Batch<T>, board_bytes: usize) {
        let batch = Arc::new(batch);
        let part = Part { batch, holder: None, overtakings: 0, outcomes: None, board_bytes };
        self.totals.apply(&part, usize::saturating_add);
        self.parts.insert(position, part);
        self.waiting.insert(position);
    }

    fn remove(&mut self, position: Position) -> Option<Part<T>> {
        let part = self.parts.remove(&position)?;
        self.totals.apply(&part, usize::saturating_sub);
        self.waiting.remove(&position);
        Some(part)
    }
}

impl Totals {
    fn apply<T>(&mut self, part: &Part<T>, change: fn(usize, usize) -> usize) {
        let (cases, answers) = (&part.batch.cases, part.outcomes.as_ref());
        let bytes = size_of::<(Part<T>, Batch<T>)>()
            + cases.capacity() * size_of::<T>()
            + part.board_bytes
            + answers.map_or(0, Outcomes::bytes);
        *self = Self {
            cases: change(self.cases, cases.len()),
            weight: change(self.weight, cases.len().max(CASES_PER_REQUEST)),
            bytes: change(self.bytes, bytes),
            unanswered: change(self.unanswered, answers.is_none().into()),
        };
    }
}
