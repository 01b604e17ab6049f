//! Bit-parallel breadth-first search, from up to 64 sources at a time.
//!
//! Each source has one bit of a `u64`, its *lane*. A vertex is expanded once for all the sources that
//! reach it at the same depth.

use std::{mem, ops::Range};

use super::{
    graph::{Vertex, narrow},
    steps::Pace,
};

/// The most sources of one search.
pub const LANES: usize = u64::BITS as usize;

/// Some sources, at a vertex that they have just reached.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub vertex: usize,
    pub lanes: u64,
}

pub struct MultiSourceBfs {
    neighbours: Vec<[Vertex; 8]>,
    states: Vec<State>,
    /// The frontier is the first `frontier_len` of these.
    arrivals: Vec<(Vertex, u64)>,
    frontier_len: usize,
    /// Scratch space that lists the vertices on which a frontier lands.
    landed_on: Vec<Vertex>,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// The lanes that have yet to reach the vertex. A finished search leaves none, which keeps the
    /// next one from entering a vertex that is outside its region.
    unreached: u64,
    /// The lanes that the expanding frontier brings here. There are none between expansions.
    landed: u64,
}

impl MultiSourceBfs {
    pub const BYTES_PER_VERTEX: usize = size_of::<([Vertex; 8], State, (Vertex, u64), Vertex)>();

    pub async fn new(neighbours: Vec<[Vertex; 8]>, pace: &mut Pace) -> Self {
        let count = neighbours.len();
        let mut states = Vec::with_capacity(count);
        pace.for_each(0..count, |_| states.push(State::default())).await;
        // A source may be in the frontier twice, and branchless appends write past a list's end.
        let (arrivals, landed_on) = (vec![(0, 0); count + LANES], vec![0; count + 8]);
        Self { neighbours, states, arrivals, frontier_len: 0, landed_on }
    }

    /// Begins a search of a connected region. The last search must have finished, and each of the
    /// `lanes` must be given a source.
    pub async fn begin(&mut self, region: Range<usize>, lanes: u64, pace: &mut Pace) {
        pace.for_each(&mut self.states[region], |state| state.unreached = lanes).await;
    }

    /// Adds a source to the frontier.
    pub fn add_source(&mut self, vertex: usize, lane: usize) {
        self.states[vertex].unreached &= !(1 << lane);
        self.arrivals[self.frontier_len] = (narrow(vertex), 1 << lane);
        self.frontier_len += 1;
    }

    pub fn frontier(&self) -> impl ExactSizeIterator<Item = Arrival> {
        let arrivals = self.arrivals[..self.frontier_len].iter();
        arrivals.map(|&(vertex, lanes)| Arrival { vertex: vertex as usize, lanes })
    }

    /// Replaces the frontier with the next level. Both loops always write an item and only sometimes
    /// count it, which avoids a branch that cannot be predicted.
    pub fn expand(&mut self) {
        let (states, arrivals) = (&mut self.states[..], &mut self.arrivals[..]);
        let (landed_on, mut landings) = (&mut self.landed_on[..], 0);
        for &(from, lanes) in &arrivals[..self.frontier_len] {
            let (slots, mut added) = (&mut landed_on[landings..landings + 8], 0);
            for to in self.neighbours[from as usize] {
                let landed = &mut states[to as usize].landed;
                slots[added] = to;
                added += usize::from(*landed == 0);
                *landed |= lanes;
            }
            landings += added;
        }

        let mut len = 0;
        for &vertex in &landed_on[..landings] {
            let State { unreached, landed } = &mut states[vertex as usize];
            let lanes = mem::take(landed) & *unreached;
            *unreached ^= lanes;
            arrivals[len] = (vertex, lanes);
            len += usize::from(lanes != 0);
        }
        self.frontier_len = len;
    }
}
