//! Numbers only the tiles that have an open square, so that on a mostly blocked board a distance
//! map is only as large as the open part. A tile's number is its *slot*.

/// Tiles in a block, which is one for each bit of [`Block::is_open`].
const BLOCK: usize = 32;

/// A bit vector with ranks: a tile's slot is the number of open tiles before it.
#[derive(Clone, Debug)]
pub struct SparseSlots {
    blocks: Vec<Block>,
    count: usize,
}

#[derive(Clone, Copy, Debug)]
struct Block {
    first_slot: usize,
    is_open: u32,
}

impl SparseSlots {
    /// Returns `None` if half of the tiles are open, since finding a slot then costs more than it
    /// saves.
    pub fn of(tiles: &[u64]) -> Option<Self> {
        let count = tiles.iter().filter(|&&tile| tile != 0).count();
        if count >= tiles.len() / 2 {
            return None;
        }
        let mut next_slot = 0;
        let block = |tiles: &[u64]| {
            let is_open = tiles.iter().rfold(0, |bits, &tile| bits << 1 | u32::from(tile != 0));
            let first_slot = next_slot;
            next_slot += is_open.count_ones() as usize;
            Block { first_slot, is_open }
        };
        Some(Self { blocks: tiles.chunks(BLOCK).map(block).collect(), count })
    }

    /// The memory that the slots of this many tiles take.
    pub fn bytes(tiles: usize) -> usize {
        tiles.div_ceil(BLOCK) * size_of::<Block>()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn has_slot(&self, tile: usize) -> bool {
        self.blocks[tile / BLOCK].is_open >> (tile % BLOCK) & 1 == 1
    }

    /// The tile must have an open square.
    #[inline]
    pub fn slot(&self, tile: usize) -> usize {
        let Block { first_slot, is_open } = self.blocks[tile / BLOCK];
        first_slot + (is_open & ((1 << (tile % BLOCK)) - 1)).count_ones() as usize
    }
}
