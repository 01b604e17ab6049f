//! Holds every batch from the time it is read until its answer is delivered, within a memory limit.
//!
//! A batch reserves memory for the largest reply that it can have as it enters the buffer. So a call
//! never has to stop reading, and replies cannot pile up unseen in the connections. Batches enter in
//! input order, so the one that the output is waiting for always has its reservation.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use tokio::time::Instant;

use super::{
    window::MIN_WEIGHT,
    wire::{Reply, UserCase},
};
use crate::{
    balance::SubchannelId,
    types::{Board, batch::Batch},
};

/// Identifies an entry by the index of its first case in the input.
pub type Position = u64;

/// A batch, or a piece of one, that is sent as one request.
pub struct Entry<T> {
    pub batch: Arc<Batch<T>>,
    /// The subchannel that the entry was last assigned to, and when. It is `None` while queued.
    pub assigned: Option<(SubchannelId, Instant)>,
    /// How many times the entry has been hedged.
    pub hedges: u32,
    reply: Option<Reply>,
    /// The size of the reply, or until that comes the most that it can be.
    reply_bytes: usize,
    /// The size of the board, if this is the first of several entries that share it.
    board_bytes: usize,
}

impl<T> Entry<T> {
    fn weight(&self) -> usize {
        self.batch.cases.len().max(MIN_WEIGHT)
    }

    fn bytes(&self) -> usize {
        let cases = self.batch.cases.capacity() * size_of::<T>();
        size_of::<(Self, Batch<T>)>() + cases + self.board_bytes + self.reply_bytes
    }
}

/// Sums over all the entries.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub cases: usize,
    /// What the entries count as in the window.
    pub weight: usize,
    /// The memory of cases, boards and replies, used or reserved.
    pub bytes: usize,
    pub unanswered: usize,
}

impl Totals {
    fn apply<T>(&mut self, entry: &Entry<T>, change: fn(usize, usize) -> usize) {
        self.cases = change(self.cases, entry.batch.cases.len());
        self.weight = change(self.weight, entry.weight());
        self.bytes = change(self.bytes, entry.bytes());
        self.unanswered = change(self.unanswered, entry.reply.is_none().into());
    }
}

pub struct ReorderBuffer<T> {
    entries: BTreeMap<Position, Entry<T>>,
    /// The entries that are neither assigned nor answered.
    queued: BTreeSet<Position>,
    totals: Totals,
    max_bytes: usize,
    /// Where the last batch that was pushed begins.
    newest: Position,
    /// Where the next batch will begin.
    end: Position,
    last_board: Option<Board>,
}

impl<T: UserCase> ReorderBuffer<T> {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            entries: BTreeMap::new(),
            queued: BTreeSet::new(),
            totals: Totals::default(),
            max_bytes,
            newest: 0,
            end: 0,
            last_board: None,
        }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn is_full(&self) -> bool {
        self.totals.bytes >= self.max_bytes
    }

    pub fn has_queued(&self) -> bool {
        !self.queued.is_empty()
    }

    /// The oldest queued entry, if there is memory for its reply.
    ///
    /// A batch's size is not known until it has been read, so the newest may overfill the buffer. It
    /// is then held back until it fits, or until the output is waiting for it.
    pub fn next_to_assign(&self) -> Option<Position> {
        let position = *self.queued.first()?;
        let fits = position < self.newest || self.totals.bytes <= self.max_bytes;
        (fits || self.entries.range(..self.newest).next().is_none()).then_some(position)
    }

    /// The oldest entry, if the output is waiting for its reply.
    pub fn unanswered_head(&self) -> Option<&Entry<T>> {
        self.entries.values().next().filter(|entry| entry.reply.is_none())
    }

    pub fn can_pop(&self) -> bool {
        self.entries.values().next().is_some_and(|entry| entry.reply.is_some())
    }

    pub fn unanswered(&mut self, position: Position) -> Option<&mut Entry<T>> {
        self.entries.get_mut(&position).filter(|entry| entry.reply.is_none())
    }

    pub fn push(&mut self, batch: Batch<T>) {
        let board = batch.rules.board.as_ref();
        let is_counted = |board: &Board| self.last_board.iter().any(|last| last.is_clone_of(board));
        let board_bytes = board.filter(|board| !is_counted(board)).map_or(0, Board::bitmap_bytes);
        self.last_board = board.cloned();
        self.newest = self.end;
        self.end += batch.cases.len() as u64;
        self.insert(self.newest, batch, board_bytes);
    }

    /// Splits an entry into queued entries of at most `max_cases`, and returns their positions.
    pub fn split(&mut self, position: Position, max_cases: usize) -> Vec<Position> {
        self.split_by(position, |batch| batch.split(max_cases))
    }

    /// Replaces an entry with the queued pieces that `split` makes, and returns their positions.
    pub fn split_by<I: IntoIterator<Item = Batch<T>>>(
        &mut self,
        mut position: Position,
        split: impl FnOnce(Batch<T>) -> I,
    ) -> Vec<Position> {
        let Some(Entry { batch, mut board_bytes, .. }) = self.remove(position) else {
            return Vec::new();
        };
        let mut positions = Vec::new();
        for piece in split(Arc::unwrap_or_clone(batch)) {
            positions.push(position);
            let cases = piece.cases.len();
            self.insert(position, piece, mem::take(&mut board_bytes));
            position += cases as u64;
        }
        positions
    }

    pub fn assign(&mut self, position: Position, subchannel: SubchannelId, now: Instant) {
        self.queued.remove(&position);
        if let Some(entry) = self.unanswered(position) {
            entry.assigned = Some((subchannel, now));
        }
    }

    /// Queues the entry again, unless it has since been answered or assigned to another subchannel.
    pub fn requeue(&mut self, position: Position, from: SubchannelId) -> Option<&mut Entry<T>> {
        self.unanswered(position)?.assigned.take_if(|(subchannel, _)| *subchannel == from)?;
        self.queued.insert(position);
        self.unanswered(position)
    }

    /// Stores a reply, and returns its entry's weight. The reply is dropped if the entry has been
    /// answered or split since it was sent.
    pub fn answer(&mut self, position: Position, reply: Reply) -> Option<usize> {
        let entry = self.entries.get_mut(&position)?;
        if entry.reply.is_some() || entry.batch.cases.len() != reply.cases() {
            return None;
        }
        self.totals.apply(entry, usize::saturating_sub);
        entry.reply_bytes = reply.bytes();
        entry.reply = Some(reply);
        self.totals.apply(entry, usize::saturating_add);
        self.queued.remove(&position);
        Some(entry.weight())
    }

    /// Removes the oldest entry, if it has been answered.
    pub fn pop(&mut self) -> Option<(Arc<Batch<T>>, Reply)> {
        let (&position, _) = self.entries.first_key_value().filter(|_| self.can_pop())?;
        let Entry { batch, reply, .. } = self.remove(position)?;
        Some((batch, reply?))
    }

    /// Drops the entries from `end` on. Returns whether there were any.
    pub fn truncate(&mut self, end: Position) -> bool {
        let before = self.entries.len();
        while let Some((&position, _)) = self.entries.range(end..).next() {
            self.remove(position);
        }
        self.entries.len() < before
    }

    fn insert(&mut self, position: Position, batch: Batch<T>, board_bytes: usize) {
        let entry = Entry {
            reply_bytes: Reply::max_bytes(&batch),
            batch: Arc::new(batch),
            assigned: None,
            hedges: 0,
            reply: None,
            board_bytes,
        };
        self.totals.apply(&entry, usize::saturating_add);
        self.entries.insert(position, entry);
        self.queued.insert(position);
    }

    fn remove(&mut self, position: Position) -> Option<Entry<T>> {
        let entry = self.entries.remove(&position)?;
        self.totals.apply(&entry, usize::saturating_sub);
        self.queued.remove(&position);
        Some(entry)
    }
}
