//! The ways of writing one square of a board.

/// What every message about an unknown mark shows.
pub const ACCEPTED: &str = ". (open), # or * or X (blocked), K or S (start), H or T (target), \
                            or a grid of 0 and 1, or of X and empty cells";

/// A value in a grid of 0s and 1s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digit {
    /// `0`, `0.0` or `False`.
    Zero,
    /// `1`, `1.0` or `True`.
    One,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    Blocked,
    Start,
    Target,
}

impl Mark {
    pub fn of(character: char) -> Option<Self> {
        match character.to_ascii_uppercase() {
            '.' => Some(Self::Open),
            '#' | '*' | 'X' => Some(Self::Blocked),
            'K' | 'S' => Some(Self::Start),
            'H' | 'T' => Some(Self::Target),
            _ => None,
        }
    }
}
