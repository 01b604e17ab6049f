//! One level of breadth-first search, a tile of squares at a time.
//!
//! A frontier holds the squares that were first reached at one depth, as a list of tile masks. Only
//! those tiles are touched, so a long narrow passage costs its length, not its length times the
//! area of the board.
//!
//! All *work* in this crate is counted in tile masks expanded.

use std::mem;

use super::{bitboard::TileMask, graph::Graph, moves};
use crate::board::{Leaper, Square};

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
        let tiles = graph.tiling.tiles();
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

    /// Makes an open square a goal of a one-sided search, so that [`Self::expand`] reports reaching it.
    /// Returns false if it is one already.
    pub fn add_goal(&mut self, TileMask { tile, bits }: TileMask) -> bool {
        let [from_start, goals] = self.sides.each_mut().map(|side| &mut side.visited[tile]);
        if *from_start | *goals == 0 {
            let BranchlessVec { items, len } = &mut self.visited_tiles;
            items[*len] = tile;
            *len += 1;
        }
        let is_new = *goals & bits == 0;
        *goals |= bits;
        is_new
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

    /// Counts work that was done by other means.
    pub fn add_work(&mut self, work: u64) {
        self.work += work;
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
        let tiles = graph.tiling.tiles();
        let (landed, visited) = (&mut self.landed[..tiles], &mut own.visited[..tiles]);
        let visited_by_other = &other.visited[..tiles];

        self.work += own.frontier.len as u64;
        own.grid = usize::from(own.grid == 0);
        let expansion = Expansion { visited, landed, tiles: &mut self.landed_tiles, listed: 0 };
        let count = if let Some(bitboard) = graph.bitboard {
            let open = &bitboard.open()[..tiles];
            expansion.run(own.frontier.as_slice(), graph, own.grid, |tile| open[tile])
        } else {
            expansion.run_on_open_board(own.frontier.as_slice(), graph, own.grid)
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
    visited: &'a [u64],
    landed: &'a mut [u64],
    tiles: &'a mut [usize],
    listed: usize,
}

impl Expansion<'_> {
    /// Expands a frontier into `grid`, and returns the number of tiles listed. `open` gives the
    /// squares of a tile that can be landed on.
    #[inline]
    fn run(
        mut self,
        frontier: &[TileMask],
        graph: Graph,
        grid: usize,
        open: impl Fn(usize) -> u64,
    ) -> usize {
        if graph.leaper != Leaper::KNIGHT {
            return self.run_any_leaper(frontier, graph, open);
        }
        for from in frontier {
            self.add(graph.tiling.around(from.tile), moves::knight(from.bits, grid), &open);
        }
        self.listed
    }

    /// If inlined, this would take registers from the knight's loop.
    #[inline(never)]
    fn run_any_leaper(
        mut self,
        frontier: &[TileMask],
        graph: Graph,
        open: impl Fn(usize) -> u64,
    ) -> usize {
        for &from in frontier {
            moves::any(graph.leaper, from, graph.tiling, |tiles, bits| {
                self.add(tiles, bits, &open);
            });
        }
        self.listed
    }

    /// Lands on any square, and then clips each listed tile to the board, which is cheaper than
    /// clipping every landing.
    #[inline(never)]
    fn run_on_open_board(self, frontier: &[TileMask], graph: Graph, grid: usize) -> usize {
        let Self { visited, landed, tiles, listed } = self;
        let unclipped = Expansion { visited, landed, tiles, listed };
        let mut kept = 0;
        for index in 0..unclipped.run(frontier, graph, grid, |_| u64::MAX) {
            let tile = tiles[index];
            landed[tile] &= graph.tiling.on_board(tile);
            tiles[kept] = tile;
            kept += usize::from(landed[tile] != 0);
        }
        kept
    }

    #[expect(clippy::inline_always, reason = "a call costs a sixth of a search")]
    #[inline(always)]
    fn add(&mut self, tiles: [usize; 4], bits: [u64; 4], open: impl Fn(usize) -> u64) {
        // Reading all four tiles first keeps each load from waiting for the store before it.
        let before = tiles.map(|tile| self.landed[tile]);
        let free = tiles.map(|tile| open(tile) & !self.visited[tile]);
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
