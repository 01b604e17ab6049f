//! Breadth-first search, a tile of squares at a time.
//!
//! A wave holds the squares first reached at one depth. Only its tiles are visited, so a narrow
//! corridor costs its length and not its length times the board.

use std::mem;

use super::{
    bitboard::{Patch, Terrain, Tiling},
    moves,
};
use crate::board::{Leaper, Square};

/// A piece on a board.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a> {
    pub terrain: &'a Terrain,
    pub leaper: Leaper,
}

impl Graph<'_> {
    pub fn tiling(self) -> Tiling {
        self.terrain.tiling()
    }

    /// Where a search keeps a square. A move changes both the parity and the grid.
    #[inline]
    pub fn patch(self, square: Square) -> Patch {
        self.tiling().patch(square, self.leaper.parity(square))
    }
}

/// One or two waves, called sides. The buffers only grow, so a warm search does not allocate.
#[derive(Debug, Default)]
pub struct Search {
    sides: [Side; 2],
    /// The tiles that either has seen, which are all that the next search has to wipe.
    seen_tiles: SpareList<usize>,
    /// For each tile, the new squares that the advancing wave lands on. None between steps.
    landed: Vec<u64>,
    /// Room to list the tiles that have some.
    landed_tiles: Vec<usize>,
    work: u64,
}

#[derive(Debug, Default)]
struct Side {
    wave: SpareList<Patch>,
    /// The grid that the wave is in.
    grid: usize,
    /// For each tile, the squares that the wave has been to.
    seen: Vec<u64>,
}

/// A list with spare room at its end. Writing always and counting sometimes avoids a branch that
/// cannot be predicted.
#[derive(Debug, Default)]
struct SpareList<T> {
    items: Vec<T>,
    len: usize,
}

impl Search {
    /// The most memory that a search with one wave takes for each tile: five tables, and the wave.
    pub const BYTES_PER_TILE: usize = 5 * size_of::<u64>() + size_of::<Patch>();

    /// Starts a wave from each of one or two open squares.
    pub fn begin(&mut self, graph: Graph, ends: &[Square]) {
        let tiles = graph.tiling().tiles();
        if self.landed.len() < tiles {
            // Fresh zeroed pages cost nothing until a search reaches them.
            self.sides = [(); 2].map(|()| Side { seen: vec![0; tiles], ..Side::default() });
            self.landed = vec![0; tiles];
            // Both lists are written to past their end.
            self.seen_tiles = SpareList { items: vec![0; tiles + 2], len: 0 };
            self.landed_tiles = vec![0; tiles + 4];
        }
        for &tile in self.seen_tiles.as_slice() {
            self.sides.iter_mut().for_each(|side| side.seen[tile] = 0);
        }
        let seen_tiles = self.seen_tiles.refill(ends.len());
        for ((side, seen_tile), &end) in self.sides.iter_mut().zip(seen_tiles).zip(ends) {
            let patch = graph.patch(end);
            side.wave.refill(1)[0] = patch;
            side.grid = graph.leaper.parity(end);
            side.seen[patch.tile] = patch.bits;
            *seen_tile = patch.tile;
        }
    }

    #[inline]
    pub fn wave(&self, side: usize) -> &[Patch] {
        self.sides[side].wave.as_slice()
    }

    /// The part of a patch that a side has seen.
    pub fn seen_of(&self, side: usize, Patch { tile, bits }: Patch) -> Patch {
        Patch { tile, bits: self.sides[side].seen[tile] & bits }
    }

    /// The patches moved since these buffers were made, which is how all work is measured.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Lets a wave go on only from some tiles.
    #[inline]
    pub fn keep_tiles(&mut self, side: usize, keeps: impl Fn(usize) -> bool) {
        self.sides[side].wave.retain(|patch| (patch, keeps(patch.tile)));
    }

    /// Lets a wave go on only from some squares of each patch.
    #[inline]
    pub fn keep_squares(&mut self, side: usize, mut kept_of: impl FnMut(Patch) -> u64) {
        self.sides[side].wave.retain(|patch| {
            let bits = kept_of(patch);
            (Patch { bits, ..patch }, bits != 0)
        });
    }

    /// Lets the first wave go on only from the squares that the second has seen.
    pub fn keep_met(&mut self) {
        let [first, second] = &mut self.sides;
        first.wave.retain(|Patch { tile, bits }| {
            let bits = bits & second.seen[tile];
            (Patch { tile, bits }, bits != 0)
        });
    }

    /// Moves one side's wave a step on, and says whether it met the other side.
    #[inline]
    pub fn advance(&mut self, graph: Graph, side: usize) -> bool {
        let [first, second] = &mut self.sides;
        let (own, other) = if side == 0 { (first, second) } else { (second, first) };
        // Slices of one length share their bounds checks.
        let open = graph.terrain.open();
        let (landed, seen) = (&mut self.landed[..open.len()], &mut own.seen[..open.len()]);
        let seen_by_other = &other.seen[..open.len()];

        self.work += own.wave.len as u64;
        own.grid = usize::from(own.grid == 0);
        let landing = Landing { open, seen, landed, tiles: &mut self.landed_tiles, listed: 0 };
        let count = if graph.leaper == Leaper::KNIGHT {
            landing.of_knight(own.wave.as_slice(), graph.tiling(), own.grid)
        } else {
            landing.of_leaper(own.wave.as_slice(), graph)
        };

        let SpareList { items: seen_tiles, len } = &mut self.seen_tiles;
        let (seen_tiles, mut seen_count, mut met) = (&mut seen_tiles[..], *len, 0);
        for (patch, &tile) in own.wave.refill(count).iter_mut().zip(&self.landed_tiles[..count]) {
            let (bits, before) = (mem::take(&mut landed[tile]), seen[tile]);
            let by_other = seen_by_other[tile];
            met |= by_other & bits;
            // Marking a square as it joins the wave keeps it from ever joining twice.
            seen[tile] = before | bits;
            *patch = Patch { tile, bits };
            seen_tiles[seen_count] = tile;
            seen_count += usize::from(before | by_other == 0);
        }
        *len = seen_count;
        met != 0
    }
}

impl<T: Copy + Default> SpareList<T> {
    #[inline]
    fn as_slice(&self) -> &[T] {
        &self.items[..self.len]
    }

    /// Gives it this length, with stale items for the caller to write over.
    #[inline]
    fn refill(&mut self, len: usize) -> &mut [T] {
        if self.items.len() < len {
            self.items.resize(len, T::default());
        }
        self.len = len;
        &mut self.items[..len]
    }

    /// `review` gives what an item becomes, and whether it stays.
    #[inline]
    fn retain(&mut self, mut review: impl FnMut(T) -> (T, bool)) {
        let (items, mut kept) = (&mut self.items[..self.len], 0);
        for at in 0..items.len() {
            let (item, stays) = review(items[at]);
            items[kept] = item;
            kept += usize::from(stays);
        }
        self.len = kept;
    }
}

/// Marks the squares that a wave lands on for the first time, and lists their tiles.
struct Landing<'a> {
    open: &'a [u64],
    seen: &'a [u64],
    landed: &'a mut [u64],
    tiles: &'a mut [usize],
    listed: usize,
}

impl Landing<'_> {
    /// Returns the number of tiles.
    #[inline]
    fn of_knight(mut self, wave: &[Patch], tiling: Tiling, grid: usize) -> usize {
        for from in wave {
            self.add(tiling.around(from.tile), moves::knight(from.bits, grid));
        }
        self.listed
    }

    /// The same for any piece. Inlined, it would take registers from the knight's loop.
    #[inline(never)]
    fn of_leaper(mut self, wave: &[Patch], graph: Graph) -> usize {
        for &from in wave {
            moves::any(graph.leaper, from, graph.tiling(), |tiles, bits| self.add(tiles, bits));
        }
        self.listed
    }

    #[expect(clippy::inline_always, reason = "a call costs a sixth of a search")]
    #[inline(always)]
    fn add(&mut self, tiles: [usize; 4], bits: [u64; 4]) {
        // Reading all four first keeps each from waiting for the write before it.
        let before = tiles.map(|tile| self.landed[tile]);
        let free = tiles.map(|tile| self.open[tile] & !self.seen[tile]);
        for at in 0..4 {
            self.landed[tiles[at]] = before[at] | bits[at] & free[at];
        }
        let (room, mut added) = (&mut self.tiles[self.listed..self.listed + 4], 0);
        for at in 0..4 {
            room[added] = tiles[at];
            added += usize::from(before[at] == 0) & usize::from(bits[at] & free[at] != 0);
        }
        self.listed += added;
    }
}
