//! Shortest routes: always step to a square that is one move nearer the end.

use std::ops::Range;

use super::bitboard::Patch;
use crate::{
    board::{BadCase, BoardSize, Case, Leaper, MAX_ROUTE_MOVES, Route, Square},
    knight_table::KnightField,
};

/// A route on an open board that the field covers.
pub fn by_field(field: &KnightField, case: Case) -> Result<Route, BadCase> {
    let moves = field.on_board(case);
    let mut route = with_room(moves)?;
    route.push(case.start);
    walk(&mut route, case.size, Leaper::KNIGHT, moves, |start, left| {
        field.on_board(Case { start, ..case }) == left
    });
    Ok(route)
}

pub fn check_length(moves: u32) -> Result<(), BadCase> {
    if moves > MAX_ROUTE_MOVES { Err(BadCase::RouteOverLimit { moves }) } else { Ok(()) }
}

/// An empty route that can take this many moves, unless they are too many.
pub fn with_room(moves: u32) -> Result<Route, BadCase> {
    check_length(moves)?;
    Ok(Route::with_capacity(moves as usize + 1))
}

/// Extends a route whose last square is `moves` from its end. `is_at(square, left)` says whether
/// a square on the board, one move on, is `left` moves from that end.
pub fn walk(
    route: &mut Route,
    size: BoardSize,
    leaper: Leaper,
    moves: u32,
    is_at: impl Fn(Square, u32) -> bool,
) {
    let Some(mut here) = route.last().copied() else { return };
    for left in (0..moves).rev() {
        here = (leaper.moves().into_iter())
            .map(|(dx, dy)| Square { x: here.x + dx, y: here.y + dy })
            .find(|&next| size.contains(next) && is_at(next, left))
            .expect("every square but the end has a neighbour that is nearer");
        route.push(here);
    }
}

/// The squares that waves have moved on from, by their depth. A square's neighbours are one move
/// nearer or one move farther, so one bit of the depth is enough to tell them apart.
#[derive(Debug, Default)]
pub struct Trail {
    tiles: Vec<[u64; 2]>,
    marked: Range<usize>,
}

impl Trail {
    pub fn begin(&mut self, tiles: usize, first: usize) {
        if self.tiles.len() < tiles {
            self.tiles = vec![[0; 2]; tiles];
        } else {
            self.tiles[self.marked.clone()].fill([0; 2]);
        }
        self.marked = first..first;
    }

    pub fn mark(&mut self, wave: &[Patch], depth: u32) {
        // No route that long is given, so its trail would only take memory.
        if depth > MAX_ROUTE_MOVES {
            return;
        }
        for &Patch { tile, bits } in wave {
            self.tiles[tile][Self::plane(depth)] |= bits;
            self.marked = self.marked.start.min(tile)..self.marked.end.max(tile + 1);
        }
    }

    /// Wipes the marks of a patch, and returns its squares that had that of this depth.
    pub fn take(&mut self, Patch { tile, bits }: Patch, depth: u32) -> u64 {
        let marked = self.tiles[tile][Self::plane(depth)] & bits;
        self.tiles[tile] = self.tiles[tile].map(|plane| plane & !bits);
        marked
    }

    pub fn is_marked(&self, Patch { tile, bits }: Patch, depth: u32) -> bool {
        self.tiles[tile][Self::plane(depth)] & bits != 0
    }

    fn plane(depth: u32) -> usize {
        usize::from(depth & 2 != 0)
    }
}
