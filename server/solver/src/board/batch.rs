//! Cases that are asked together, so that the cache can see which maps they need.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use super::{Case, Moves};

/// Cases whose counts are wanted, all for one [`BoardCache`](crate::cache::BoardCache).
///
/// A map that is built for a batch answers all the cases that share its source at once, and the
/// batch keeps those answers until their turn comes. So the map can be evicted at any time, and
/// the batch never has to build it again.
#[derive(Debug)]
pub struct Batch {
    cases: Vec<Case>,
    /// For each case: 0 if its answer is unknown, 1 if it has no route, or its moves plus 2.
    answers: Vec<AtomicU32>,
}

/// A case to solve, and what is wanted of it.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub(crate) case: Case,
    pub(crate) with_route: bool,
    /// The batch that the case belongs to, and its index there.
    pub(crate) batch: Option<(&'a Arc<Batch>, usize)>,
}

impl Batch {
    /// Takes four bytes a case, beside the cases themselves.
    pub fn new(cases: Vec<Case>) -> Arc<Self> {
        Arc::new(Self { answers: cases.iter().map(|_| AtomicU32::new(0)).collect(), cases })
    }

    /// The query for one case. The index must be less than the number of cases.
    pub fn query(self: &Arc<Self>, index: usize) -> Query<'_> {
        Query { case: self.cases[index], with_route: false, batch: Some((self, index)) }
    }

    pub(crate) fn cases(&self) -> &[Case] {
        &self.cases
    }

    pub(crate) fn set_answer(&self, index: usize, moves: Moves) {
        self.answers[index].store(moves.map_or(1, |moves| moves + 2), Relaxed);
    }

    /// The answer that a map has given to a case, if any.
    pub(crate) fn answer(&self, index: usize) -> Option<Moves> {
        let encoded = self.answers[index].load(Relaxed);
        (encoded != 0).then(|| encoded.checked_sub(2))
    }
}

impl<'a> Query<'a> {
    /// A case that belongs to no batch.
    pub fn single(case: Case, with_route: bool) -> Self {
        Self { case, with_route, batch: None }
    }

    /// The cases that follow this one in its batch.
    pub(crate) fn upcoming(self) -> &'a [Case] {
        self.batch.map_or(&[], |(batch, index)| &batch.cases[index + 1..])
    }
}
