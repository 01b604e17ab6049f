//! Building the distance index: the board is cut, and is then labelled if that has been paid for
//! and fits.

use std::task::Poll;

use super::{
    admission,
    build::{Build, Product, Step},
};
use crate::{
    bfs::graph::Graph,
    index::{DistanceIndex, Plan, Steps},
    memory::{Lease, Leased, Memory},
};

pub enum IndexBuild {
    Cutting {
        steps: Leased<Steps<Option<Plan>>>,
        /// The most work that the build may cost.
        paid: u64,
    },
    Labelling {
        steps: Leased<Steps<DistanceIndex>>,
        /// The lease of `steps` covers only what is freed at the end.
        for_index: Lease,
    },
}

impl IndexBuild {
    /// Begins to cut the board.
    pub fn start(paid: u64, graph: Graph, memory: &dyn Memory) -> Step {
        let (size, leaper, open) = (graph.tiling.size(), graph.leaper, graph.open_squares());
        let bytes = Plan::bytes_to_make(size, open).saturating_add(graph.bitboard_bytes());
        if bytes > memory.limit() {
            return Step::IndexTooLarge;
        }
        let make = || Plan::make(size, leaper, open, graph.to_predicate(), memory.limit());
        Leased::new(memory, bytes, make)
            .map_or(Step::Abandoned, |steps| Self::Cutting { steps, paid }.pause())
    }

    pub fn step(self, memory: &dyn Memory) -> Step {
        match self {
            Self::Cutting { mut steps, paid } => match steps.step() {
                Poll::Pending => Self::Cutting { steps, paid }.pause(),
                Poll::Ready(None) => Step::IndexTooLarge,
                Poll::Ready(Some(plan)) => {
                    drop(steps);
                    Self::label(plan, paid, memory).unwrap_or(Step::Abandoned)
                }
            },
            Self::Labelling { mut steps, for_index } => match steps.step() {
                Poll::Pending => Self::Labelling { steps, for_index }.pause(),
                Poll::Ready(index) => Step::Finished(Product::Index(Leased::of(index, for_index))),
            },
        }
    }

    /// Returns `None` if there is no memory for the labels now.
    fn label(plan: Plan, paid: u64, memory: &dyn Memory) -> Option<Step> {
        let cost = admission::index_cost(plan.squares() as u64, plan.entries());
        if cost > paid {
            // Cutting again later takes a small part of the build, and spares the plan's memory.
            return Some(Step::IndexUnpaid { cost });
        }
        let for_index = memory.lease(plan.index_bytes())?;
        let steps = Leased::new(memory, plan.scratch_bytes(), || plan.build())?;
        Some(Self::Labelling { steps, for_index }.pause())
    }

    fn pause(self) -> Step {
        Step::Paused(Build::Index(self))
    }
}
