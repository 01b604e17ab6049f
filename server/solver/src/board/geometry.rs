//! Squares, board sizes and pieces.

use super::MAX_SIDE;

/// A column and a row, counted from the top left. It need not be on any board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Square {
    pub x: i32,
    pub y: i32,
}

impl Square {
    /// The column and row of a square that is on a board, as indices.
    pub(crate) fn indices(self) -> (usize, usize) {
        (self.x.cast_unsigned() as usize, self.y.cast_unsigned() as usize)
    }

    /// How far apart two squares are, along each axis.
    pub(crate) fn gap(self, other: Self) -> (u32, u32) {
        (self.x.abs_diff(other.x), self.y.abs_diff(other.y))
    }
}

/// A board's width and height, each from 1 to [`MAX_SIDE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoardSize {
    width: u32,
    height: u32,
}

impl BoardSize {
    pub const fn new(width: i32, height: i32) -> Option<Self> {
        if 1 <= width && width <= MAX_SIDE && 1 <= height && height <= MAX_SIDE {
            Some(Self { width: width.cast_unsigned(), height: height.cast_unsigned() })
        } else {
            None
        }
    }

    pub fn width(self) -> usize {
        self.width as usize
    }

    pub fn height(self) -> usize {
        self.height as usize
    }

    pub fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn contains(self, square: Square) -> bool {
        // A negative coordinate wraps to more than any side.
        square.x.cast_unsigned() < self.width && square.y.cast_unsigned() < self.height
    }

    pub(crate) fn is_corner(self, square: Square) -> bool {
        let at_end = |at: i32, side: u32| at == 0 || at.cast_unsigned() == side - 1;
        at_end(square.x, self.width) && at_end(square.y, self.height)
    }
}

/// A piece that moves `short` squares along either axis and `long` along the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaper {
    short: i32,
    long: i32,
}

impl Leaper {
    pub const KNIGHT: Self = Self { short: 1, long: 2 };

    /// `None` for (0, 0), which does not move.
    pub fn new(a: u32, b: u32) -> Option<Self> {
        // Legs this long leave every board alike, and adding one to a square cannot overflow.
        let [a, b] = [a, b].map(|leg| leg.min(MAX_SIDE.cast_unsigned()).cast_signed());
        ((a, b) != (0, 0)).then_some(Self { short: a.min(b), long: a.max(b) })
    }

    /// The moves as (dx, dy). Those of (0, b) and (a, a) each appear twice.
    pub(crate) const fn moves(self) -> [(i32, i32); 8] {
        let Self { short: s, long: l } = self;
        [(l, s), (s, l), (-s, l), (-l, s), (-l, -s), (-s, -l), (s, -l), (l, -s)]
    }

    pub(crate) fn long_leg(self) -> u32 {
        self.long.cast_unsigned()
    }

    /// A lower bound on the moves that cover a gap. `None` if no number does, even on the open plane.
    pub(crate) fn least_moves(self, (dx, dy): (u32, u32)) -> Option<u32> {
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

    /// 0 or 1, such that every move changes it. For a knight, it is the square's colour. It also
    /// differs between an even column and the next.
    #[inline]
    pub(crate) fn parity(self, Square { x, y }: Square) -> usize {
        let changing = if self.is_colour_bound() { x } else { x ^ y };
        let scale = (self.short | self.long).trailing_zeros();
        // With two even legs, no move changes whether the column is odd.
        let column = if scale > 0 { x } else { 0 };
        usize::from((changing >> scale ^ column) & 1 == 1)
    }

    /// Whether both legs are odd, once their common factor is taken out.
    fn is_colour_bound(self) -> bool {
        self.short.trailing_zeros() == self.long.trailing_zeros()
    }

    /// False if a gap is surely too long for this many moves.
    pub(crate) fn may_cover(self, (dx, dy): (u32, u32), moves: u32) -> bool {
        let [short, long] = [self.short, self.long].map(|leg| u64::from(leg.cast_unsigned()));
        let (dx, dy, moves) = (u64::from(dx), u64::from(dy), u64::from(moves));
        dx.max(dy) <= long * moves && dx + dy <= (long + short) * moves
    }
}
