//! The distance from one square to every other.

use std::ops::ControlFlow;

use super::{Cancel, Cancelled, Leaper, Square, search::Search, terrain::Terrain};

/// Gives `record` the column, row and distance of every square that can be reached.
pub fn trace(
    search: &mut Search,
    terrain: &Terrain,
    leaper: Leaper,
    from: Square,
    cancel: &Cancel,
    mut record: impl FnMut(usize, usize, u32),
) -> Result<(), Cancelled> {
    search.flood(terrain, leaper, from, cancel, |depth, wave| {
        for &patch in wave {
            terrain.squares(patch).for_each(|(x, y)| record(x, y, depth));
        }
        ControlFlow::Continue(())
    })
}
