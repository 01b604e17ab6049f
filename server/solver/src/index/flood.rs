//! Breadth-first search with a queue, in a graph that is losing its vertices as it is cut.

use std::ops::Range;

use super::{
    graph::{MoveGraph, Vertex},
    steps::Pace,
};

/// In [`Flood::reached_by`], a vertex that has been removed. No search has a higher number.
const REMOVED: u32 = u32::MAX;

/// The vertices that a search reached.
#[derive(Debug)]
pub struct Levels {
    /// Nearest first.
    pub vertices: Vec<Vertex>,
    /// The number of vertices at each distance.
    pub sizes: Vec<usize>,
}

pub struct Flood<'a> {
    graph: &'a MoveGraph,
    /// For each vertex, the number of the latest search that reached it.
    reached_by: Vec<u32>,
    searches: u32,
    queue: Vec<Vertex>,
}

impl<'a> Flood<'a> {
    pub fn new(graph: &'a MoveGraph) -> Self {
        let count = graph.squares.len();
        Self { graph, reached_by: vec![0; count], searches: 0, queue: vec![0; count + 1] }
    }

    pub fn remove(&mut self, vertex: Vertex) {
        self.reached_by[vertex as usize] = REMOVED;
    }

    pub fn is_removed(&self, vertex: Vertex) -> bool {
        self.reached_by[vertex as usize] == REMOVED
    }

    /// The vertices within `max_moves` of one that has not been removed.
    pub async fn search(&mut self, start: Vertex, max_moves: usize, pace: &mut Pace) -> Levels {
        self.searches += 1;
        self.reached_by[start as usize] = self.searches;
        self.queue[0] = start;
        let (mut level, mut sizes) = (0..1, vec![1]);
        while sizes.len() <= max_moves {
            pace.visited(level.len()).await;
            level = self.expand(level);
            if level.is_empty() {
                break;
            }
            sizes.push(level.len());
        }
        Levels { vertices: self.queue[..level.end].to_vec(), sizes }
    }

    /// Appends the next level to the queue, and returns its place there.
    fn expand(&mut self, level: Range<usize>) -> Range<usize> {
        let (queue, reached_by) = (&mut self.queue[..], &mut self.reached_by[..]);
        let mut end = level.end;
        for at in level.clone() {
            for to in self.graph.neighbours[queue[at] as usize] {
                // Always writing, and only sometimes counting, avoids an unpredictable branch.
                let before = reached_by[to as usize];
                reached_by[to as usize] = before.max(self.searches);
                queue[end] = to;
                end += usize::from(before < self.searches);
            }
        }
        level.end..end
    }
}
