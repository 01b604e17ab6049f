//! Seeded square boards that are shaped like real maps. Every wall is too thick for a knight.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::oracle::{Board, Xy};

/// Makes a board of a given side.
pub type Layout = fn(i32, &mut Rng) -> Board;

pub const STRUCTURED: [(&str, Layout); 5] = [
    ("shelves", shelves),
    ("streets", streets),
    ("caves", caves),
    ("a wide maze", wide_maze),
    ("rooms", rooms),
];

/// A warehouse: rows of shelves 20 long and 2 deep, with aisles of 3 between and around them. One
/// gap in five is filled.
pub fn shelves(side: i32, rng: &mut Rng) -> Board {
    let mut board = Board::open(side, side);
    for top in (3..side - 4).step_by(5) {
        for left in (3..side - 3).step_by(23) {
            let length = if rng.u8(..5) == 0 { 23 } else { 20 };
            paint(&mut board, (left, top), (length.min(side - 3 - left), 2), true);
        }
    }
    board
}

/// A town: blocks of uneven size between streets 3 to 7 wide. Some blocks are parks, and some are
/// built across a street.
pub fn streets(side: i32, rng: &mut Rng) -> Board {
    let mut board = Board::open(side, side);
    let [columns, rows] = [(); 2].map(|()| {
        let (mut blocks, mut at) = (Vec::new(), rng.i32(3..8));
        while at < side {
            let length = rng.i32(8..28);
            blocks.push((at, length));
            at += length + rng.i32(3..8);
        }
        blocks
    });
    for &(top, height) in &rows {
        for &(left, width) in &columns {
            let extent = match rng.u8(..10) {
                0 => continue,
                1 => (width + 7, height),
                2 => (width, height + 7),
                _ => (width, height),
            };
            paint(&mut board, (left, top), extent, true);
        }
    }
    board
}

/// Noise, smoothed by a majority vote into winding caverns.
pub fn caves(side: i32, rng: &mut Rng) -> Board {
    const GRAIN: i32 = 3;
    let cells = side / GRAIN + 1;
    let mut rock = Board::scattered(cells, cells, 0.45, rng);
    for _ in 0..4 {
        let is_rock = |(x, y): Xy| {
            (0..9).filter(|at| !rock.is_open((x + at % 3 - 1, y + at / 3 - 1))).count() >= 5
        };
        rock.blocked = rock.squares().map(is_rock).collect();
    }
    let mut board = Board::open(side, side);
    board.blocked = board.squares().map(|(x, y)| !rock.is_open((x / GRAIN, y / GRAIN))).collect();
    // The smallest boards would otherwise be solid rock.
    paint(&mut board, (side / 2, side / 2), (GRAIN, GRAIN), false);
    board
}

/// Rooms of 18x18. Four walls in five have a door, 3 wide.
pub fn rooms(side: i32, rng: &mut Rng) -> Board {
    let mut board = Board::open(side, side);
    for top in (0..side).step_by(20) {
        for left in (0..side).step_by(20) {
            paint(&mut board, (left + 18, top), (2, 20), true);
            paint(&mut board, (left, top + 18), (20, 2), true);
            if rng.u8(..5) > 0 {
                paint(&mut board, (left + 18, top + rng.i32(0..16)), (2, 3), false);
            }
            if rng.u8(..5) > 0 {
                paint(&mut board, (left + rng.i32(0..16), top + 18), (3, 2), false);
            }
        }
    }
    board
}

/// A mine: solid rock, with a few long tunnels 4 wide that wander and now and then cross. Nine
/// tenths of it are blocked.
pub fn tunnels(side: i32, rng: &mut Rng) -> Board {
    const WIDTH: i32 = 4;
    let mut board = Board::open(side, side);
    board.blocked.fill(true);
    let mut dug = vec![(side / 2, side / 2)];
    while dug.len() < (side * side / 40) as usize {
        let (x, y) = dug[rng.usize(..dug.len())];
        let (mut x, mut y, mut heading) = (f64::from(x), f64::from(y), rng.f64() * TAU);
        let inside = 0.0..f64::from(side - WIDTH);
        for _ in 0..side {
            heading += (rng.f64() - 0.5) / 2.0;
            (x, y) = (x + heading.cos(), y + heading.sin());
            if !inside.contains(&x) || !inside.contains(&y) {
                break;
            }
            dug.push((x as i32, y as i32));
            paint(&mut board, (x as i32, y as i32), (WIDTH, WIDTH), false);
        }
    }
    board
}

pub fn wide_maze(side: i32, rng: &mut Rng) -> Board {
    maze(side, 14, rng)
}

/// Corridors of this width between walls two thick, joined into a random tree.
pub fn maze(side: i32, corridor: i32, rng: &mut Rng) -> Board {
    let (mut board, pitch) = (Board::open(side, side), corridor + 2);
    board.blocked.fill(true);
    paint(&mut board, (0, 0), (corridor, corridor), false);
    let mut path = vec![(0, 0)];
    while let Some(&(x, y)) = path.last() {
        let is_new = |&(x, y): &Xy| {
            (0..side).contains(&x) && (0..side).contains(&y) && !board.is_open((x, y))
        };
        let around = [(x + pitch, y), (x - pitch, y), (x, y + pitch), (x, y - pitch)];
        let Some(next) = rng.choice(around.into_iter().filter(is_new).collect::<Vec<_>>()) else {
            path.pop();
            continue;
        };
        let extent = ((x - next.0).abs() + corridor, (y - next.1).abs() + corridor);
        paint(&mut board, (x.min(next.0), y.min(next.1)), extent, false);
        path.push(next);
    }
    board
}

/// Blocks or clears as much of a rectangle as is on the board.
pub fn paint(board: &mut Board, (left, top): Xy, (width, height): Xy, blocked: bool) {
    for y in top..board.height.min(top + height) {
        for x in left..board.width.min(left + width) {
            let index = board.index((x, y));
            board.blocked[index] = blocked;
        }
    }
}
