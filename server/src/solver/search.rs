//! Breadth-first search, a tile of 64 squares at a time.
//!
//! A wave holds the squares first reached at one depth. Only its tiles are visited, so a narrow
//! corridor costs its length and not its length times the board.

use std::{mem, ops::ControlFlow};

use super::{
    Cancel, Cancelled, Leaper, Square, leap,
    scope::Scope,
    terrain::{Patch, Terrain},
};

/// The buffers of a search. They only grow, so a warm one searches without allocating.
#[derive(Debug, Default)]
pub struct Search {
    /// For each tile, the squares seen from the start and from the target.
    seen: Vec<[u64; 2]>,
    /// The lowest and highest tiles that `seen` may have marks in.
    marked: (usize, usize),
    /// The wave from the start and the wave from the target.
    waves: [Vec<Patch>; 2],
    /// For each tile, where the advancing wave lands. Empty between steps.
    landed: Vec<u64>,
    /// Room to list the tiles that have something in `landed`.
    landing_tiles: Vec<usize>,
}

impl Search {
    /// The fewest moves between two open squares, by a wave from each until they meet.
    pub fn distance(
        &mut self,
        terrain: &Terrain,
        leaper: Leaper,
        ends: [Square; 2],
        scope: Scope,
        cancel: &Cancel,
    ) -> Result<Option<u32>, Cancelled> {
        if ends[0] == ends[1] {
            return Ok(Some(0));
        }
        self.begin(terrain, &ends);
        let mut depths = [0; 2];
        for moves in 1..=scope.most_moves() {
            cancel.check_at_step(moves)?;
            let side = usize::from(self.waves[1].len() < self.waves[0].len());
            if self.waves[side].is_empty() {
                break;
            }
            if self.advance(terrain, leaper, side) {
                return Ok(Some(moves));
            }
            depths[side] += 1;
            // A wave crosses a tile in about four steps, so pruning more often gains nothing.
            if depths[side] % 4 == 0 && !matches!(scope, Scope::Board) {
                let (depth, goal) = (depths[side], ends[1 - side]);
                self.waves[side]
                    .retain(|patch| scope.keeps(terrain.corner(patch.tile), depth, goal, leaper));
            }
        }
        Ok(None)
    }

    /// Shows `visit` each wave from an open square, with its depth, until it breaks or none is left.
    pub fn flood(
        &mut self,
        terrain: &Terrain,
        leaper: Leaper,
        from: Square,
        cancel: &Cancel,
        mut visit: impl FnMut(u32, &[Patch]) -> ControlFlow<()>,
    ) -> Result<(), Cancelled> {
        self.begin(terrain, &[from]);
        let mut depth = 0;
        while !self.waves[0].is_empty() && visit(depth, &self.waves[0]).is_continue() {
            cancel.check_at_step(depth)?;
            depth += 1;
            self.advance(terrain, leaper, 0);
        }
        Ok(())
    }

    fn begin(&mut self, terrain: &Terrain, ends: &[Square]) {
        let tiles = terrain.open().len();
        if self.seen.len() < tiles {
            // Fresh zeroed pages cost nothing until a search reaches them.
            self.seen = vec![[0; 2]; tiles];
            self.landed = vec![0; tiles];
        } else {
            self.seen[self.marked.0..=self.marked.1].fill([0; 2]);
        }
        self.marked = (usize::MAX, 0);
        for (side, &end) in ends.iter().enumerate() {
            let patch = terrain.patch(end);
            self.seen[patch.tile][side] = patch.bits;
            self.marked = (self.marked.0.min(patch.tile), self.marked.1.max(patch.tile));
            self.waves[side].clear();
            self.waves[side].push(patch);
        }
    }

    /// Moves one side's wave a step on, and says whether it met the other side.
    fn advance(&mut self, terrain: &Terrain, leaper: Leaper, side: usize) -> bool {
        let landings = self.land(terrain, leaper, side);
        let open = terrain.open();
        let (seen, landed) = (&mut self.seen[..open.len()], &mut self.landed[..open.len()]);
        let wave = &mut self.waves[side];
        wave.resize(landings, Patch::default());

        let (mut kept, mut met, (mut low, mut high)) = (0, 0, self.marked);
        for &tile in &self.landing_tiles[..landings] {
            // Marking a square as it joins the wave keeps it from ever joining twice.
            let bits = mem::take(&mut landed[tile]) & open[tile] & !seen[tile][side];
            seen[tile][side] |= bits;
            met |= seen[tile][1 - side] & bits;
            (low, high) = (low.min(tile), high.max(tile));
            // Writing always and counting sometimes avoids a branch that cannot be predicted.
            wave[kept] = Patch { tile, bits };
            kept += usize::from(bits != 0);
        }
        wave.truncate(kept);
        self.marked = (low, high);
        met != 0
    }

    /// Fills `landed` and `landing_tiles` from one side's wave, and returns the number of tiles.
    fn land(&mut self, terrain: &Terrain, leaper: Leaper, side: usize) -> usize {
        let (stride, tiles, wave) = (terrain.stride(), terrain.open().len(), &self.waves[side]);
        // Eight moves, each into at most four tiles, and one place for the write past the end.
        let room = tiles.min(32 * wave.len()) + 1;
        if self.landing_tiles.len() < room {
            self.landing_tiles.resize(room, 0);
        }
        let (landed, list) = (&mut self.landed[..], &mut self.landing_tiles[..]);
        let mut listed = 0;
        let mut land = |Patch { tile, bits }: Patch| {
            let before = landed[tile];
            landed[tile] = before | bits;
            list[listed] = tile;
            listed += usize::from(before == 0) & usize::from(bits != 0);
        };
        if leaper == Leaper::KNIGHT {
            for from in wave {
                for (row, landings) in leap::knight(from.bits).into_iter().enumerate() {
                    for (column, bits) in landings.into_iter().enumerate() {
                        let tile = from.tile + row * stride + column - stride - 1;
                        land(Patch { tile, bits });
                    }
                }
            }
        } else {
            for &from in wave {
                leap::any(leaper, from, stride, tiles, &mut land);
            }
        }
        listed
    }
}
