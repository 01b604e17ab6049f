//! Pieces, and all that the engine assumes of them.
//!
//! A new kind of piece must have these four properties, or the code that relies on them must
//! change.
//!
//! 1. **Only the landing square matters.** A move is a fixed offset that jumps over whatever is
//!    between, and every move counts as one. So `bfs/moves.rs` moves a whole tile with shifts, and
//!    breadth-first order is shortest-route order.
//! 2. **Moves are symmetric.** The reverse of a move is a move, so d(s, t) = d(t, s).
//!    `bfs/bidirectional.rs` expands the target's frontier with the same moves as the start's,
//!    `bfs/route.rs` walks routes backwards, `cache/mod.rs` answers from a map of either
//!    endpoint, and `bfs/landmarks/` and `index/` keep distances in only one direction.
//! 3. **Every move flips [`Leaper::parity`]**, so the graph is bipartite. A frontier has one parity
//!    and so lies in one grid of `bfs/bitboard.rs`. All routes between two squares have lengths of
//!    one parity, so `bfs/bidirectional.rs` moves its bounds in steps of two. Neighbours differ in
//!    depth by exactly one, so `bfs/route.rs` keeps one bit of each depth. Parity also differs
//!    between an even column and the next, so `bfs/stored_map.rs` keeps 32 entries for a tile's
//!    64 squares. `index/labelling.rs` gives its frontiers one parity too, but only to save time.
//! 4. **The moves are (±a, ±b) and (±b, ±a).** The lower bounds [`Leaper::min_moves`] and
//!    [`Leaper::may_reach`] follow from that, and `search.rs`, `bfs/graph.rs` and
//!    `bfs/pruning.rs` use them. No move crosses a strip as wide as the long leg, which is how
//!    `index/strip.rs` cuts a board.
//!
//! `knight_table.rs`, `bfs/greedy.rs` and `moves::knight` are faster paths for [`Leaper::KNIGHT`]
//! alone. `tests/piece.rs` checks the last three properties.

use super::{MAX_SIDE, Square};
use crate::Error;

/// A piece that jumps a fixed number of squares along either axis, and another fixed number along
/// the other. The knight is the (1, 2) leaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaper {
    short: i32,
    long: i32,
}

impl Leaper {
    /// The (1, 2) leaper.
    pub const KNIGHT: Self = Self { short: 1, long: 2 };

    /// The (`a`, `b`) leaper, such as (1, 3) for the camel or (0, 1) for a step to a side. The
    /// order of the two legs does not matter.
    ///
    /// # Errors
    ///
    /// [`Error::ZeroLeaper`] for (0, 0).
    pub fn new(a: u32, b: u32) -> Result<Self, Error> {
        // A leg of `MAX_SIDE` already leaves every board, and adding it to a square cannot
        // overflow.
        let [a, b] = [a, b].map(|leg| leg.min(MAX_SIDE.cast_unsigned()).cast_signed());
        if (a, b) == (0, 0) {
            Err(Error::ZeroLeaper)
        } else {
            Ok(Self { short: a.min(b), long: a.max(b) })
        }
    }

    /// The moves as (dx, dy). Those of (0, b) and (a, a) each appear twice.
    pub(crate) const fn moves(self) -> [(i32, i32); 8] {
        let Self { short: s, long: l } = self;
        [(l, s), (s, l), (-s, l), (-l, s), (-l, -s), (-s, -l), (s, -l), (l, -s)]
    }

    /// The moves as (dx, dy), each once.
    pub(crate) fn distinct_moves(self) -> impl Iterator<Item = (i32, i32)> {
        let has_pairs = self.short == 0 || self.short == self.long;
        self.moves().into_iter().step_by(if has_pairs { 2 } else { 1 })
    }

    pub(crate) fn long_leg(self) -> u32 {
        self.long.cast_unsigned()
    }

    /// A lower bound on the moves that cover a gap, or `None` if no number of moves covers it even
    /// on an unbounded board.
    pub(crate) fn min_moves(self, (dx, dy): (u32, u32)) -> Option<u32> {
        let (short, long) = (self.short.cast_unsigned(), self.long_leg());
        let (mut unit, mut rest) = (long, short);
        while rest != 0 {
            (unit, rest) = (rest, unit % rest);
        }
        let on_lattice = dx % unit == 0 && dy % unit == 0;
        let on_colour = !self.is_colour_bound() || (dx / unit + dy / unit) % 2 == 0;
        (on_lattice && on_colour)
            .then(|| dx.max(dy).div_ceil(long).max((dx + dy).div_ceil(long + short)))
    }

    /// A square's class, 0 or 1, which every move flips. For a knight it is the square's colour.
    #[inline]
    pub(crate) fn parity(self, Square { x, y }: Square) -> usize {
        let changing = if self.is_colour_bound() { x } else { x ^ y };
        let scale = (self.short | self.long).trailing_zeros();
        // With two even legs a move never changes whether the column is odd, so mixing that bit in
        // is harmless, and makes adjacent columns differ.
        let column = if scale > 0 { x } else { 0 };
        usize::from((changing >> scale ^ column) & 1 == 1)
    }

    /// Whether both legs are odd, once their common factor is taken out.
    fn is_colour_bound(self) -> bool {
        self.short.trailing_zeros() == self.long.trailing_zeros()
    }

    /// Returns false only if a gap is too long for this many moves.
    pub(crate) fn may_reach(self, (dx, dy): (u32, u32), moves: u32) -> bool {
        let [short, long] = [self.short, self.long].map(|leg| u64::from(leg.cast_unsigned()));
        let (dx, dy, moves) = (u64::from(dx), u64::from(dy), u64::from(moves));
        dx.max(dy) <= long * moves && dx + dy <= (long + short) * moves
    }
}
