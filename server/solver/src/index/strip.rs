//! Choosing where to cut a region.
//!
//! No move crosses a *strip*: as many adjacent columns or rows as the piece's long leg, or one level
//! of a breadth-first search. Straight strips find the walls between rooms, and levels find the
//! passages of a maze.

use std::iter;

use super::{
    flood::Levels,
    graph::{MoveGraph, Vertex},
    steps::Pace,
};

/// Each side of a strip has more than one in this many of the squares that are left.
const SMALLEST_SHARE: usize = 5;

/// What a region is sliced into.
#[derive(Clone, Copy)]
enum Lines {
    /// Columns for axis 0, and rows for axis 1.
    Straight {
        axis: usize,
    },
    Levels,
}

#[derive(Clone, Copy)]
struct Strip {
    lines: Lines,
    first_line: usize,
    /// The squares in the lines before it.
    before: usize,
    squares: usize,
    /// Its squares, over the product of those on its two sides.
    cost: f64,
}

/// The squares of the cheapest strip, or `None` if no strip leaves enough on both sides. They are in
/// the board's order, which keeps near ones together for the search that starts from many at once.
pub async fn best(graph: &MoveGraph, region: &Levels, pace: &mut Pace) -> Option<Vec<Vertex>> {
    let coordinates = |vertex: Vertex| <[usize; 2]>::from(graph.squares[vertex as usize].indices());
    let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
    let bound = |&vertex| {
        for (axis, at) in coordinates(vertex).into_iter().enumerate() {
            (low[axis], high[axis]) = (low[axis].min(at), high[axis].max(at));
        }
    };
    pace.for_each(&region.vertices, bound).await;
    let mut sizes = [0, 1].map(|axis| vec![0; high[axis] - low[axis] + 1]);
    let count = |&vertex| {
        for (axis, at) in coordinates(vertex).into_iter().enumerate() {
            sizes[axis][at - low[axis]] += 1;
        }
    };
    pace.for_each(&region.vertices, count).await;

    let width = graph.leaper.long_leg() as usize;
    let strip = strips(Lines::Straight { axis: 0 }, &sizes[0], width)
        .chain(strips(Lines::Straight { axis: 1 }, &sizes[1], width))
        .chain(strips(Lines::Levels, &region.sizes, 1))
        .min_by(|a, b| a.cost.total_cmp(&b.cost))?;

    let mut hubs = Vec::with_capacity(strip.squares);
    match strip.lines {
        Lines::Straight { axis } => {
            let first = low[axis] + strip.first_line;
            let add_if_inside = |&vertex| {
                if (first..first + width).contains(&coordinates(vertex)[axis]) {
                    hubs.push(vertex);
                }
            };
            pace.for_each(&region.vertices, add_if_inside).await;
        }
        Lines::Levels => hubs.extend(&region.vertices[strip.before..][..strip.squares]),
    }
    hubs.sort_unstable();
    Some(hubs)
}

/// The strips of `width` lines that leave enough on both sides, given the size of each line.
#[expect(clippy::cast_precision_loss, reason = "a cost need not be exact")]
fn strips(lines: Lines, sizes: &[usize], width: usize) -> impl Iterator<Item = Strip> {
    let all: usize = sizes.iter().sum();
    let totals = iter::once(&0).chain(sizes).scan(0, |total, size| {
        *total += size;
        Some(*total)
    });
    let edges = totals.clone().zip(totals.skip(width)).enumerate();
    edges.filter_map(move |(first_line, (before, through))| {
        let (squares, after) = (through - before, all - through);
        let cost = squares as f64 / (before as f64 * after as f64);
        let is_balanced = before.min(after) > (before + after) / SMALLEST_SHARE;
        is_balanced.then_some(Strip { lines, first_line, before, squares, cost })
    })
}
