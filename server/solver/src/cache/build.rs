//! Building one item for the cache, in steps of a fraction of a millisecond.

use super::{admission::Item, index_build::IndexBuild};
use crate::{
    bfs::{
        graph::Graph,
        landmarks::{LandmarkJoin, Landmarks},
        stored_map::{MapBuilder, StoredMap},
    },
    index::DistanceIndex,
    memory::{Leased, Memory},
};

/// The work of the search that built a map.
type Work = u64;

/// An unfinished item. It holds all its own buffers, so any thread can do the next step.
pub enum Build {
    /// Searching from an endpoint.
    Map(MapBuilder),
    /// Searching from a new landmark.
    LandmarkMap(MapBuilder, LandmarkJoin),
    /// Adding the new landmark's map to the others.
    LandmarkJoin(StoredMap, Work, LandmarkJoin),
    Index(IndexBuild),
}

pub enum Product {
    Map(StoredMap, Work),
    /// The new set, which replaces the old.
    Landmarks(Landmarks, Work),
    Index(Leased<DistanceIndex>),
}

#[expect(clippy::large_enum_variant, reason = "a step costs far more than moving its result")]
pub enum Step {
    Paused(Build),
    Finished(Product),
    /// There was no memory for the item.
    Abandoned,
    /// The cuts show that the index would cost more than has been paid.
    IndexUnpaid {
        cost: u64,
    },
    /// The index would not fit even in an empty cache.
    IndexTooLarge,
}

impl Build {
    /// Does an item's first step.
    pub fn start(
        item: Item,
        landmarks: Option<&Landmarks>,
        graph: Graph,
        memory: &dyn Memory,
    ) -> Step {
        let build = match item {
            Item::Map(source) => MapBuilder::new(source, graph, memory).map(Self::Map),
            Item::Landmark(source) => MapBuilder::new(source, graph, memory).and_then(|builder| {
                Some(Self::LandmarkMap(builder, LandmarkJoin::new(landmarks, graph, memory)?))
            }),
            Item::Index { paid } => return IndexBuild::start(paid, graph, memory),
        };
        build.map_or(Step::Abandoned, |build| build.step(graph, memory))
    }

    pub fn step(self, graph: Graph, memory: &dyn Memory) -> Step {
        match self {
            Self::Map(mut builder) => match builder.step(graph, memory) {
                None => Step::Abandoned,
                Some(false) => Step::Paused(Self::Map(builder)),
                Some(true) => {
                    let work = builder.work();
                    Step::Finished(Product::Map(builder.finish(), work))
                }
            },
            Self::LandmarkMap(mut builder, join) => match builder.step(graph, memory) {
                None => Step::Abandoned,
                Some(false) => Step::Paused(Self::LandmarkMap(builder, join)),
                Some(true) => {
                    let work = builder.work();
                    Step::Paused(Self::LandmarkJoin(builder.finish(), work, join))
                }
            },
            Self::LandmarkJoin(mut map, work, mut join) => {
                if join.step(&mut map, graph) {
                    Step::Finished(Product::Landmarks(join.finish(map, graph, memory), work))
                } else {
                    Step::Paused(Self::LandmarkJoin(map, work, join))
                }
            }
            Self::Index(build) => build.step(memory),
        }
    }
}
