//! The open squares of a board and the moves between them, as adjacency lists.

use super::steps::Pace;
use crate::board::{BoardSize, Leaper, Square};

/// The number of an open square.
pub type Vertex = u32;

/// In a table with an item for each square of the board, a square that is blocked.
pub const BLOCKED: u32 = u32::MAX;

#[derive(Debug)]
pub struct MoveGraph {
    pub size: BoardSize,
    pub leaper: Leaper,
    /// The vertex of each square of the board, row by row.
    pub vertices: Vec<Vertex>,
    /// The square of each vertex.
    pub squares: Vec<Square>,
    /// Where each move from a vertex lands. An illegal move stays on the vertex, which a search has
    /// already visited, so searches need no test for it.
    pub neighbours: Vec<[Vertex; 8]>,
}

impl MoveGraph {
    /// The memory for each open square, apart from [`Self::vertices`].
    pub const BYTES_PER_VERTEX: usize = size_of::<Square>() + size_of::<[Vertex; 8]>();

    /// `open` is the number of squares for which `is_open` is true.
    pub async fn new(
        size: BoardSize,
        leaper: Leaper,
        open: usize,
        is_open: impl Fn(Square) -> bool,
        pace: &mut Pace,
    ) -> Self {
        let mut vertices = Vec::with_capacity(size.width() * size.height());
        let mut squares = Vec::with_capacity(open);
        let (width, height) = size.sides();
        for y in 0..height {
            let add = |x| {
                if is_open(Square { x, y }) {
                    vertices.push(narrow(squares.len()));
                    squares.push(Square { x, y });
                } else {
                    vertices.push(BLOCKED);
                }
            };
            pace.for_each(0..width, add).await;
        }

        let mut neighbours = Vec::with_capacity(open);
        let add = |(from, &Square { x, y })| {
            neighbours.push(leaper.moves().map(|(dx, dy)| {
                let index = size.index_of(Square { x: x + dx, y: y + dy });
                let to = index.map_or(BLOCKED, |index| vertices[index]);
                if to == BLOCKED { narrow(from) } else { to }
            }));
        };
        pace.for_each(squares.iter().enumerate(), add).await;
        Self { size, leaper, vertices, squares, neighbours }
    }
}

/// A number that is at most the number of squares, in the 32 bits that the tables give it.
#[expect(clippy::cast_possible_truncation, reason = "a searched board has under 2^32 squares")]
#[inline]
pub fn narrow(number: usize) -> u32 {
    number as u32
}
