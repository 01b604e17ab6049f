//! One level of breadth-first search, a tile of squares at a time.
//!
//! A frontier holds the squares that were first reached at one depth, as a list of tile masks. Only
//! those tiles are touched, so a long narrow passage costs its length, not its length times the
//! area of the board.
//!
//! All *work* in this crate is counted in tile masks expanded.

use std::mem;

use super::{
    bitboard::{Bitboard, TileMask, Tiling},
    moves,
};
use crate::board::{Leaper, Square};

/// The graph to search: a piece on a board.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a> {
    pub bitboard: &'a Bitboard,
    pub leaper: Leaper,
}

impl Graph<'_> {
    pub fn tiling(self) -> Tiling {
        self.bitboard.tiling()
    }

    /// A square's tile and bit, in the grid of its parity.
    #[inline]
    pub fn mask(self, square: Square) -> TileMask {
        self.tiling().mask(square, self.leaper.parity(square))
    }
}

/// The state of a search with one or two frontiers. Side 0 grows from the start, and side 1 from
/// the target. The buffers only grow, so a warm search does not allocate.
#[derive(Debug, Default)]
pub struct Bfs {
    sides: [Side; 2],
    /// The tiles that either side has visited. The next search has to clear only these.
    visited_tiles: BranchlessVec<usize>,
    /// For each tile, the unvisited squares that the expanding frontier lands on. It is all zero
    /// between expansions.
    landed: Vec<u64>,
    /// Scratch space that lists the nonzero tiles of `landed`.
    landed_tiles: Vec<usize>,
    work: u64,
}

#[derive(Debug, Default)]
struct Side {
    frontier: BranchlessVec<TileMask>,
    /// The grid that the frontier is in.
    grid: usize,
    /// For each tile, the squares that this side has visited.
    visited: Vec<u64>,
}

/// A vector whose slots past `len` can be written to. Always writing an item, and only sometimes
/// counting it, avoids a branch that cannot be predicted.
#[derive(Debug, Default)]
struct BranchlessVec<T> {
    items: Vec<T>,
    len: usize,
}

impl Bfs {
    /// The most memory that a one-sided search takes for each tile: five tables and the frontier.
    pub const BYTES_PER_TILE: usize = 5 * size_of::<u64>() + size_of::<TileMask>();

    /// Starts a frontier at each of one or two open squares.
    pub fn begin(&mut self, graph: Graph, ends: &[Square]) {
        let tiles = graph.tiling().tiles();
        if self.landed.len() < tiles {
            // Fresh zeroed pages cost nothing until a search reaches them.
            self.sides = [(); 2].map(|()| Side { visited: vec![0; tiles], ..Side::default() });
            self.landed = vec![0; tiles];
            // Branchless appends write a few slots past the end of both lists.
            self.visited_tiles = BranchlessVec { items: vec![0; tiles + 2], len: 0 };
            self.landed_tiles = vec![0; tiles + 4];
        }
        for &tile in self.visited_tiles.as_slice() {
            self.sides.iter_mut().for_each(|side| side.visited[tile] = 0);
        }
        let visited_tiles = self.visited_tiles.refill(ends.len());
        for ((side, visited_tile), &end) in self.sides.iter_mut().zip(visited_tiles).zip(ends) {
            let mask = graph.mask(end);
            side.frontier.refill(1)[0] = mask;
            side.grid = graph.leaper.parity(end);
            side.visited[mask.tile] = mask.bits;
            *visited_tile = mask.tile;
        }
    }

    #[inline]
    pub fn frontier(&self, side: usize) -> &[TileMask] {
        self.sides[side].frontier.as_slice()
    }

    /// The squares of a mask that a side has visited.
    pub fn visited_part(&self, side: usize, TileMask { tile, bits }: TileMask) -> TileMask {
        TileMask { tile, bits: self.sides[side].visited[tile] & bits }
    }

    /// The tile masks expanded since these buffers were made.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Prunes a frontier to the tiles for which `keeps` is true.
    #[inline]
    pub fn retain_tiles(&mut self, side: usize, keeps: impl Fn(usize) -> bool) {
        self.sides[side].frontier.retain(|mask| (mask, keeps(mask.tile)));
    }

    /// Prunes each mask of a frontier to the squares that `kept_of` returns.
    #[inline]
    pub fn retain_squares(&mut self, side: usize, mut kept_of: impl FnMut(TileMask) -> u64) {
        self.sides[side].frontier.retain(|mask| {
            let bits = kept_of(mask);
            (TileMask { bits, ..mask }, bits != 0)
        });
    }

    /// Prunes side 0's frontier to the squares that side 1 has visited.
    pub fn retain_intersection(&mut self) {
        let [first, second] = &mut self.sides;
        first.frontier.retain(|TileMask { tile, bits }| {
            let bits = bits & second.visited[tile];
            (TileMask { tile, bits }, bits != 0)
        });
    }

    /// Expands one side's frontier by a level, and returns whether it has met the other side.
    #[inline]
    pub fn expand(&mut self, graph: Graph, side: usize) -> bool {
        let [first, second] = &mut self.sides;
        let (own, other) = if side == 0 { (first, second) } else { (second, first) };
        // Slices of one length share their bounds checks.
        let open = graph.bitboard.open();
        let (landed, visited) = (&mut self.landed[..open.len()], &mut own.visited[..open.len()]);
        let visited_by_other = &other.visited[..open.len()];

        self.work += own.frontier.len as u64;
        own.grid = usize::from(own.grid == 0);
        let expansion =
            Expansion { open, visited, landed, tiles: &mut self.landed_tiles, listed: 0 };
        let count = if graph.leaper == Leaper::KNIGHT {
            expansion.by_knight(own.frontier.as_slice(), graph.tiling(), own.grid)
        } else {
            expansion.by_leaper(own.frontier.as_slice(), graph)
        };

        let BranchlessVec { items: visited_tiles, len } = &mut self.visited_tiles;
        let (visited_tiles, mut visited_count, mut met) = (&mut visited_tiles[..], *len, 0);
        for (mask, &tile) in own.frontier.refill(count).iter_mut().zip(&self.landed_tiles[..count])
        {
            let (bits, before) = (mem::take(&mut landed[tile]), visited[tile]);
            let by_other = visited_by_other[tile];
            met |= by_other & bits;
            // A square is marked as it joins the frontier, so it never joins twice.
            visited[tile] = before | bits;
            *mask = TileMask { tile, bits };
            visited_tiles[visited_count] = tile;
            visited_count += usize::from(before | by_other == 0);
        }
        *len = visited_count;
        met != 0
    }
}

impl<T: Copy + Default> BranchlessVec<T> {
    #[inline]
    fn as_slice(&self) -> &[T] {
        &self.items[..self.len]
    }

    /// Sets the length. The items are stale, and the caller must overwrite them.
    #[inline]
    fn refill(&mut self, len: usize) -> &mut [T] {
        if self.items.len() < len {
            self.items.resize(len, T::default());
        }
        self.len = len;
        &mut self.items[..len]
    }

    /// `review` returns the new value of an item, and whether to keep it.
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

/// One expansion: marks the unvisited squares that a frontier lands on, and lists their tiles.
struct Expansion<'a> {
    open: &'a [u64],
    visited: &'a [u64],
    landed: &'a mut [u64],
    tiles: &'a mut [usize],
    listed: usize,
}

impl Expansion<'_> {
    /// Expands a knight's frontier, and returns the number of tiles listed.
    #[inline]
    fn by_knight(mut self, frontier: &[TileMask], tiling: Tiling, grid: usize) -> usize {
        for from in frontier {
            self.add(tiling.around(from.tile), moves::knight(from.bits, grid));
        }
        self.listed
    }

    /// Expands any piece's frontier. If inlined, this would take registers from the knight's loop.
    #[inline(never)]
    fn by_leaper(mut self, frontier: &[TileMask], graph: Graph) -> usize {
        for &from in frontier {
            moves::any(graph.leaper, from, graph.tiling(), |tiles, bits| self.add(tiles, bits));
        }
        self.listed
    }

    #[expect(clippy::inline_always, reason = "a call costs a sixth of a search")]
    #[inline(always)]
    fn add(&mut self, tiles: [usize; 4], bits: [u64; 4]) {
        // Reading all four tiles first keeps each load from waiting for the store before it.
        let before = tiles.map(|tile| self.landed[tile]);
        let free = tiles.map(|tile| self.open[tile] & !self.visited[tile]);
        for at in 0..4 {
            self.landed[tiles[at]] = before[at] | bits[at] & free[at];
        }
        let (slots, mut added) = (&mut self.tiles[self.listed..self.listed + 4], 0);
        for at in 0..4 {
            slots[added] = tiles[at];
            added += usize::from(before[at] == 0) & usize::from(bits[at] & free[at] != 0);
        }
        self.listed += added;
    }
}
