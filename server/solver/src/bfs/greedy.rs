//! A depth-first search for a route that is as short as on an open board.
//!
//! Where few squares are blocked there usually is one, and finding it takes a few table look-ups a
//! move. It is the first iteration of IDA*, with a limit on backtracking. Failure proves nothing.

use super::graph::Graph;
use crate::{
    board::{Case, Square},
    knight_table::KnightTable,
};

/// A longer route is left to the breadth-first search, which can be cancelled and keeps no path.
const MAX_MOVES: u32 = 1 << 14;

/// The fewest moves of a knight, if some route takes no more than on an unbounded open board.
/// `path` is scratch space for the squares so far, each with how many of its neighbours were tried.
pub fn distance(
    table: &KnightTable,
    graph: Graph,
    case: Case,
    path: &mut Vec<(Square, usize)>,
) -> Option<u32> {
    let total = table.on_unbounded_board(case.start, case.target);
    if total > MAX_MOVES {
        return None;
    }
    let mut backtracks_left = 8 + total / 16;
    let (mut here, mut left) = (case.start, total);
    let mut tried = 0;
    path.clear();
    while left > 0 {
        let mut next = neighbours(here, case.target).enumerate().skip(tried);
        let is_on_route = |&(_, square): &(usize, Square)| {
            table.on_unbounded_board(square, case.target) == left - 1
                && case.size.contains(square)
                && graph.is_open(square)
        };
        if let Some((index, square)) = next.find(is_on_route) {
            path.push((here, index + 1));
            (here, tried, left) = (square, 0, left - 1);
        } else {
            backtracks_left = backtracks_left.checked_sub(1)?;
            (here, tried) = path.pop()?;
            left += 1;
        }
    }
    Some(total)
}

/// A knight's neighbours, roughly the nearest to the target first. Heading straight for the target
/// leaves the most choice for later moves.
#[inline]
fn neighbours(from: Square, target: Square) -> impl Iterator<Item = Square> {
    const TOWARDS: [(i32, i32); 8] =
        [(2, 1), (1, 2), (2, -1), (-1, 2), (1, -2), (-2, 1), (-1, -2), (-2, -1)];
    let (dx, dy) = (target.x - from.x, target.y - from.y);
    let [sign_x, sign_y] = [dx, dy].map(|gap| if gap < 0 { -1 } else { 1 });
    TOWARDS.into_iter().map(move |(major, minor)| {
        let (x, y) = if dx.abs() >= dy.abs() { (major, minor) } else { (minor, major) };
        Square { x: from.x + sign_x * x, y: from.y + sign_y * y }
    })
}
