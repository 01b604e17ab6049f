//! Building one admitted map, a step at a time, and making it ready for its role.

use std::sync::Weak;

use super::{
    distance_map::{CachedMap, MapBuilder},
    landmarks::{Landmarks, UnpackedLandmarks},
    lru::BuildPermit,
};
use crate::{
    bfs::frontier::Graph,
    board::{Batch, Square},
    memory::Reserved,
};

/// A map that has been admitted. Any worker may take the job, do a step, and put it back.
pub struct BuildJob {
    pub builder: Reserved<MapBuilder>,
    pub role: MapRole,
    /// This comes after the builder, so that the memory is free before the next build is woken.
    pub permit: BuildPermit,
}

/// What a map is for.
pub enum MapRole {
    /// To answer cases that have its source as an endpoint. `Some` if a batch needs it.
    Endpoint(Option<BatchNeed>),
    /// To join these landmarks.
    Landmark(UnpackedLandmarks),
}

/// The cases of a batch among which a popular endpoint was found.
#[derive(Debug)]
pub struct BatchNeed {
    pub batch: Weak<Batch>,
    /// The case whose search led to the map.
    pub index: usize,
    /// How many cases on either side of it the map answers. The limit keeps the scan cheaper than
    /// the map.
    pub reach: usize,
}

/// A finished job, ready to be cached.
pub struct BuiltMap {
    pub product: Product,
    pub work: u64,
    pub depth: u32,
    pub permit: BuildPermit,
}

pub enum Product {
    Endpoint(Reserved<CachedMap>),
    Landmarks(Landmarks),
}

impl BuildJob {
    pub fn source(&self) -> Square {
        self.builder.source()
    }

    /// The most memory that the job can hold after its next step.
    pub fn bytes_needed(&self, graph: Graph) -> usize {
        let for_role = match &self.role {
            MapRole::Endpoint(_) => 0,
            MapRole::Landmark(landmarks) => landmarks.bytes_to_add(graph),
        };
        self.builder.bytes_needed(graph).saturating_add(for_role)
    }

    /// This takes a while on a large board, so it is done before the cache is locked.
    pub fn finish(self, graph: Graph) -> BuiltMap {
        let Reserved { value: builder, mut reservation } = self.builder;
        let (work, depth) = (builder.work(), builder.depth());
        let map = builder.finish();
        let product = match self.role {
            MapRole::Landmark(landmarks) => {
                Product::Landmarks(landmarks.with(map, graph, &mut reservation))
            }
            MapRole::Endpoint(need) => {
                if let Some(need) = need {
                    need.answer_from(&map, graph);
                }
                Product::Endpoint(reservation.split(map.bytes()).holding(map))
            }
        };
        BuiltMap { product, work, depth, permit: self.permit }
    }
}

impl BatchNeed {
    /// False once the batch has ended, or an earlier map has answered the case.
    pub fn is_unmet(&self) -> bool {
        self.batch.upgrade().is_some_and(|batch| batch.answer(self.index).is_none())
    }

    /// Earlier cases are answered too, since other workers may not have reached them yet.
    fn answer_from(&self, map: &CachedMap, graph: Graph) {
        let Some(batch) = self.batch.upgrade() else { return };
        let (cases, source) = (batch.cases(), map.source());
        let first = self.index.saturating_sub(self.reach);
        let end = self.index.saturating_add(self.reach).min(cases.len());
        for (index, &case) in (first..).zip(&cases[first..end]) {
            if (case.start == source || case.target == source)
                && case.size == graph.tiling.size()
                && case.ends().iter().all(|&end| graph.is_open(end))
            {
                batch.set_answer(index, map.moves_for(graph, case));
            }
        }
    }
}
