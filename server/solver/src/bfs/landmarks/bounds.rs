//! Bounds on a distance, from landmarks and the triangle inequality.
//!
//! For a landmark L, |d(L, s) - d(L, t)| <= d(s, t) <= d(L, s) + d(L, t). The lower bound is tight
//! when L lies behind one endpoint, and the upper bound when L lies on the way. Unlike the
//! open-board distance, both take walls into account.

use std::array;

use wide::i16x16;

use super::{
    FAR, GROUP, Landmarks, MAX_GROUPS, MoveRanges,
    packed_landmarks::{PackedEndpoint, PackedLandmarks},
};
use crate::{
    bfs::{frontier::Bfs, graph::Graph, stored_map},
    board::Case,
};

/// The landmarks' bounds for one case.
#[derive(Debug)]
pub struct Bounds<'a> {
    /// Whether some landmark reaches just one endpoint, so that no route joins the two.
    pub is_unreachable: bool,
    /// Whether there are fewer than [`GROUP`] landmarks.
    pub has_few_landmarks: bool,
    /// No route is shorter than this.
    pub lower: u32,
    /// The length of the shortest route through a landmark, if there is one.
    pub upper: Option<u32>,
    filter: Filter<'a>,
}

/// The tables that a frontier is checked against, with the entries of the start and the target.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
enum Filter<'a> {
    Packed(&'a PackedLandmarks, [PackedEndpoint; 2]),
    /// The landmarks are compared [`GROUP`] at a time. If there are too few to fill every group,
    /// the missing ones count as reaching neither endpoint. They then prune nothing, whatever table
    /// stands in for them.
    Unpacked([&'a [MoveRanges]; MAX_GROUPS], [[MoveRanges; MAX_GROUPS]; 2]),
}

impl<'a> Bounds<'a> {
    pub fn new(landmarks: &'a Landmarks, graph: Graph, case: Case) -> Self {
        match landmarks {
            Landmarks::Packed(packed) => {
                let ends = case.ends().map(|end| packed.endpoint(graph, end));
                let ranges = [ends[0].ranges(), ends[1].ranges()];
                Self::between(&ranges, Filter::Packed(packed, ends))
            }
            Landmarks::Unpacked(unpacked) => {
                let ends = case.ends().map(|end| stored_map::entry_index(graph, end));
                // The loads have a loop of their own, so that their cache misses overlap.
                let mut entries = [[[0; GROUP]; MAX_GROUPS]; 2];
                let [start, target] = entries.each_mut().map(|end| end.as_flattened_mut());
                for (map, pair) in unpacked.maps.iter().zip(start.iter_mut().zip(target)) {
                    [*pair.0, *pair.1] = ends.map(|end| map.as_flattened()[end]);
                }
                let ranges = entries.map(|end| end.map(|it| MoveRanges::of(it.into())));
                let groups =
                    array::from_fn(
                        |at| &unpacked.ranges.get(at).unwrap_or(&unpacked.ranges[0])[..],
                    );
                let has_few_landmarks = unpacked.maps.len() < GROUP;
                Self {
                    has_few_landmarks,
                    ..Self::between(&ranges, Filter::Unpacked(groups, ranges))
                }
            }
        }
    }

    #[inline]
    fn between([start, target]: &[[MoveRanges; MAX_GROUPS]; 2], filter: Filter<'a>) -> Self {
        let [mut is_split, mut lower, mut upper] = [0, 0, FAR].map(i16x16::splat);
        for (start, target) in start.iter().zip(target) {
            is_split |= start.unreached() ^ target.unreached();
            lower = lower.max(start.gaps(target));
            upper = upper.min(start.lowest_moves.saturating_add(target.lowest_moves));
        }
        let upper = upper.reduce_min();
        Self {
            is_unreachable: is_split.any(),
            has_few_landmarks: false,
            lower: lower.reduce_max().cast_unsigned().into(),
            // A capped entry stands for more moves than it shows.
            upper: (upper < FAR - 1).then(|| upper.cast_unsigned().into()),
            filter,
        }
    }

    /// Whether pruning by the landmarks is likely to pay, given the best known lower bound.
    /// Checking a frontier costs more than expanding it.
    pub fn are_worth_checking(&self, lower: u32) -> bool {
        // A few landmarks prune little unless their bounds are within about a quarter of each
        // other. Landmarks that give no upper bound are in another component, and prune nothing.
        self.upper.is_some_and(|upper| !self.has_few_landmarks || upper <= lower + lower / 4 + 8)
    }

    /// Drops from one side's frontier whatever must be more than `left` moves from the other
    /// endpoint.
    #[inline]
    pub fn prune(&self, bfs: &mut Bfs, graph: Graph, side: usize, left: u32) {
        match &self.filter {
            Filter::Packed(packed, ends) => packed.prune(bfs, graph, side, &ends[1 - side], left),
            Filter::Unpacked(groups, ends) => {
                let (goal, left) = (&ends[1 - side], i16x16::splat(left.try_into().unwrap_or(FAR)));
                bfs.retain_tiles(side, |tile| {
                    let slot = graph.slot(tile);
                    let [a, b, c, d] = array::from_fn(|at| groups[at][slot].gaps(&goal[at]));
                    a.max(b).max(c.max(d)).simd_gt(left).none()
                });
            }
        }
    }
}
