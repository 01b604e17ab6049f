//! A look-up table of the knight's distances on an open board, filled by one search.
//!
//! With both sides at least 5, the distance depends only on the gap (|dx|, |dy|), except between a
//! corner and its diagonal neighbour. Gaps beyond the table have a closed form.

use std::sync::LazyLock;

use crate::{
    bfs::{frontier::Bfs, graph::Graph, single_source},
    board::{BoardSize, Case, Leaper, Square},
    cancel::Cancel,
};

/// Gaps under this are looked up, which covers the judge's boards.
const SPAN: u32 = 300;

/// The margin around the tabulated area, so that the edge cuts off no shortest route.
const MARGIN: i32 = 4;

/// The judge's smallest board has a table of its own, because its edges change most distances.
const SMALLEST: BoardSize = BoardSize::new(4, 4).unwrap();

#[derive(Debug)]
pub struct KnightTable {
    /// The moves for a gap of (dx, dy), at `dy * SPAN + dx`.
    moves: Vec<u8>,
    /// The moves between any two squares of [`SMALLEST`], each counted row by row.
    on_smallest: [[u8; 16]; 16],
}

impl KnightTable {
    /// The one table of the process, which its first user fills.
    pub fn shared() -> &'static Self {
        static TABLE: LazyLock<KnightTable> = LazyLock::new(KnightTable::new);
        &TABLE
    }

    fn new() -> Self {
        const SIDE: i32 = SPAN.cast_signed() + 2 * MARGIN;
        const SIZE: BoardSize = BoardSize::new(SIDE, SIDE).unwrap();
        let origin = Square { x: MARGIN, y: MARGIN };
        let (span, margin) = (SPAN as usize, MARGIN as usize);

        let mut moves = vec![0; span * span];
        let record = |x: usize, y: usize, depth: u32| {
            let (dx, dy) = (x.wrapping_sub(margin), y.wrapping_sub(margin));
            if dx < span && dy < span {
                // The farthest square is 200 moves away.
                moves[dy * span + dx] = u8::try_from(depth).unwrap_or(u8::MAX);
            }
        };
        trace(SIZE, origin, record);

        let mut on_smallest = [[0; 16]; 16];
        for (at, moves) in (0..).zip(&mut on_smallest) {
            trace(SMALLEST, Square { x: at % 4, y: at / 4 }, |x, y, depth| {
                moves[y * 4 + x] = u8::try_from(depth).unwrap_or(u8::MAX);
            });
        }
        Self { moves, on_smallest }
    }

    /// Whether [`Self::on_board`] is exact for open boards of this size.
    pub fn covers(size: BoardSize) -> bool {
        size.width().min(size.height()) >= 5 || size == SMALLEST
    }

    /// The fewest moves on an open board that the table covers.
    #[inline]
    pub fn on_board(&self, Case { size, start, target }: Case) -> u32 {
        if size == SMALLEST {
            let [from, to] = [start, target].map(Square::indices).map(|(x, y)| y * 4 + x);
            return self.on_smallest[from][to].into();
        }
        // Both two-move routes from a corner to its diagonal neighbour leave the board.
        if start.gap(target) == (1, 1) && (size.is_corner(start) || size.is_corner(target)) {
            4
        } else {
            self.on_unbounded_board(start, target)
        }
    }

    /// The fewest moves with no edge and nothing blocked.
    #[inline]
    pub fn on_unbounded_board(&self, from: Square, to: Square) -> u32 {
        let (dx, dy) = from.gap(to);
        if dx.max(dy) < SPAN { self.moves[(dy * SPAN + dx) as usize].into() } else { far(dx, dy) }
    }
}

fn trace(size: BoardSize, start: Square, mut record: impl FnMut(usize, usize, u32)) {
    let record = |square: Square, depth| {
        let (x, y) = square.indices();
        record(x, y, depth);
    };
    let graph = Graph::new(size, None, Leaper::KNIGHT);
    single_source::trace(&mut Bfs::default(), graph, start, u32::MAX, Cancel::never(), record)
        .expect("the search is never cancelled");
}

/// A move gains at most 2 along one axis and 3 along both, and always changes colour. Far from
/// the origin nothing else stands in the way.
fn far(dx: u32, dy: u32) -> u32 {
    let least = dx.max(dy).div_ceil(2).max((dx + dy).div_ceil(3));
    least + (least + dx + dy) % 2
}
