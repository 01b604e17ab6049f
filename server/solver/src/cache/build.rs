//! Building one item for the cache, in steps of a fraction of a millisecond.

use super::admission::{BuildCost, Item};
use crate::{
    bfs::{
        frontier::Graph,
        landmarks::{LandmarkJoin, Landmarks},
        stored_map::{MapBuilder, StoredMap},
    },
    memory::Memory,
};

/// An unfinished item. It holds all its own buffers, so any thread can do the next step.
pub enum Build {
    /// Searching from an endpoint.
    Map(MapBuilder),
    /// Searching from a new landmark.
    LandmarkMap(MapBuilder, LandmarkJoin),
    /// Adding the new landmark's map to the others.
    LandmarkJoin(StoredMap, BuildCost, LandmarkJoin),
}

pub enum Product {
    Map(StoredMap),
    /// The new set, which replaces the old.
    Landmarks(Landmarks),
}

#[expect(clippy::large_enum_variant, reason = "a step costs far more than moving its result")]
pub enum Step {
    Paused(Build),
    Finished(Product, BuildCost),
    /// There was no memory for the item.
    Abandoned,
}

impl Build {
    /// Returns `None` if there is no memory for the item.
    pub fn start(
        item: Item,
        landmarks: Option<&Landmarks>,
        graph: Graph,
        memory: &dyn Memory,
    ) -> Option<Self> {
        Some(match item {
            Item::Map(source) => Self::Map(MapBuilder::new(source, graph, memory)?),
            Item::Landmark(source) => Self::LandmarkMap(
                MapBuilder::new(source, graph, memory)?,
                LandmarkJoin::new(landmarks, graph, memory)?,
            ),
        })
    }

    pub fn item(&self) -> Item {
        match self {
            Self::Map(builder) => Item::Map(builder.source()),
            Self::LandmarkMap(builder, _) => Item::Landmark(builder.source()),
            Self::LandmarkJoin(map, ..) => Item::Landmark(map.source()),
        }
    }

    pub fn step(mut self, graph: Graph, memory: &dyn Memory) -> Step {
        let is_stage_done = match &mut self {
            Self::Map(builder) | Self::LandmarkMap(builder, _) => builder.step(graph, memory),
            Self::LandmarkJoin(map, _, join) => Some(join.step(map, graph)),
        };
        match (is_stage_done, self) {
            (None, _) => Step::Abandoned,
            (Some(false), build) => Step::Paused(build),
            (Some(true), Self::Map(builder)) => {
                let cost = cost_of(&builder);
                Step::Finished(Product::Map(builder.finish()), cost)
            }
            (Some(true), Self::LandmarkMap(builder, join)) => {
                let cost = cost_of(&builder);
                Step::Paused(Self::LandmarkJoin(builder.finish(), cost, join))
            }
            (Some(true), Self::LandmarkJoin(map, cost, join)) => {
                Step::Finished(Product::Landmarks(join.finish(map, graph, memory)), cost)
            }
        }
    }
}

fn cost_of(builder: &MapBuilder) -> BuildCost {
    BuildCost { work: builder.work(), depth: builder.depth() }
}
