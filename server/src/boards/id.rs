//! A board's id, which depends on its size and its blocked squares, and not on how they were sent.

use std::fmt;

use knight_solver::{Board, Square};

/// Sets these hashes apart from any other use of BLAKE3. Changing it changes every id.
const HASH_CONTEXT: &str = "knight.v1 board id";

/// A listed square takes as much memory as this many squares of a bitmap.
const BITS_PER_LISTED_SQUARE: u64 = 64;

/// A cryptographic hash, so that nobody can guess a board's id, or make another board that has it.
/// Whoever has an id can read its board, so there is no `Debug` for it to reach a log through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BoardId([u8; blake3::OUT_LEN]);

impl BoardId {
    /// Returns `None` for text that no board has as its id.
    pub fn parse(text: &str) -> Option<Self> {
        blake3::Hash::from_hex(text).ok().map(|hash| Self(hash.into()))
    }
}

impl fmt::Display for BoardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(f)
    }
}

/// Blocks squares of an open board, and returns the result with its id, or `None` if nothing is
/// blocked. The listed squares must be on the board, and the bitmap empty or of the board's length.
///
/// Equal boards are brought to one form: a sorted list if that is smaller than a bitmap, and
/// otherwise a bitmap. So the time and the memory follow the length of the request, not the area.
pub fn identify(
    open: &Board,
    mut list: Vec<Square>,
    mut bitmap: Vec<u8>,
) -> Option<(BoardId, Board)> {
    let [width, height] = [open.width(), open.height()].map(|side| u64::from(side.unsigned_abs()));
    let most_listed =
        usize::try_from(width * height / BITS_PER_LISTED_SQUARE).unwrap_or(usize::MAX);
    if list.len() > most_listed || !bitmap.is_empty() {
        add_to_bitmap(&mut bitmap, &list, width, height);
        list = list_of(&bitmap, width, most_listed).unwrap_or_default();
        if !list.is_empty() {
            bitmap = Vec::new();
        } else if bitmap.iter().all(|&byte| byte == 0) {
            return None;
        }
    } else if list.is_empty() {
        return None;
    }
    list.sort_unstable_by_key(|square| (square.y, square.x));
    list.dedup();
    list.shrink_to_fit();

    let mut hasher = blake3::Hasher::new_derive_key(HASH_CONTEXT);
    let mut head = [width, height, list.len() as u64].map(u64::to_le_bytes).concat();
    head.extend(list.iter().flat_map(|square| [square.x, square.y]).flat_map(i32::to_le_bytes));
    // The bitmap goes first, because BLAKE3 is fastest on input that starts at a multiple of 16 KiB.
    hasher.update(&bitmap).update(&head).update(&(head.len() as u64).to_le_bytes());
    Some((BoardId(hasher.finalize().into()), open.with_obstacles(list, bitmap)))
}

/// Sets the bits of the listed squares, and clears those past the end of the board.
#[expect(clippy::cast_possible_truncation, reason = "the bitmap or a longer list is in memory")]
fn add_to_bitmap(bitmap: &mut Vec<u8>, list: &[Square], width: u64, height: u64) {
    let area = width * height;
    bitmap.resize(area.div_ceil(8) as usize, 0);
    for square in list {
        let bit = u64::from(square.y.unsigned_abs()) * width + u64::from(square.x.unsigned_abs());
        bitmap[(bit / 8) as usize] |= 1 << (bit % 8);
    }
    if let Some(last) = bitmap.last_mut() {
        *last &= u8::MAX >> (area.wrapping_neg() % 8);
    }
}

/// The blocked squares of a bitmap, unless there are more than `most`.
#[expect(clippy::cast_possible_truncation, reason = "a side fits in 32 bits")]
fn list_of(bitmap: &[u8], width: u64, most: usize) -> Option<Vec<Square>> {
    let (whole_words, rest) = bitmap.as_chunks();
    let last_word = rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let words = || whole_words.iter().map(|&bytes| u64::from_le_bytes(bytes)).chain([last_word]);
    let add =
        |count: usize, word: u64| Some(count + word.count_ones() as usize).filter(|&n| n <= most);
    let mut list = Vec::with_capacity(words().try_fold(0, add)?);
    for (mut word, first_bit) in words().zip((0..).step_by(64)) {
        while word != 0 {
            let bit = first_bit + u64::from(word.trailing_zeros());
            list.push(Square { x: (bit % width) as i32, y: (bit / width) as i32 });
            word &= word - 1;
        }
    }
    Some(list)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;

    use super::*;

    fn id_of((width, height): (i32, i32), list: &[Square], bitmap: &[u8]) -> Option<String> {
        let open = Board::open(width, height).unwrap();
        identify(&open, list.to_vec(), bitmap.to_vec()).map(|(id, _)| id.to_string())
    }

    #[test]
    fn boards_have_one_id_exactly_if_they_are_equal_however_they_are_sent() {
        let (mut rng, mut boards_by_id) = (Rng::with_seed(1), BTreeMap::new());
        for _ in 0..3000 {
            let size @ (width, height) = (rng.i32(1..30), rng.i32(1..30));
            let mut blocked: Vec<_> =
                (0..rng.u8(..16)).map(|_| (rng.i32(0..width), rng.i32(0..height))).collect();
            let all: Vec<Square> = blocked.iter().map(|&at| at.into()).collect();
            let id = id_of(size, &all, &[]);
            assert_eq!(id.is_none(), all.is_empty());

            let (listed, mapped) = all.split_at(rng.usize(..=all.len()));
            let mut bitmap = vec![0; (width * height).unsigned_abs().div_ceil(8) as usize];
            let padding = width * height..(width * height + 7) / 8 * 8;
            for bit in mapped.iter().map(|at| at.y * width + at.x).chain(padding) {
                bitmap[bit.unsigned_abs() as usize / 8] |= 1 << (bit % 8);
            }
            assert_eq!(id_of(size, listed, &bitmap), id);
            assert_eq!(id_of(size, &all.repeat(9), &[]), id);

            blocked.sort_unstable();
            blocked.dedup();
            if let Some(id) = id {
                assert_eq!(BoardId::parse(&id).unwrap().to_string(), id);
                let board = (size, blocked);
                assert_eq!(*boards_by_id.entry(id).or_insert(board.clone()), board);
            }
        }
    }

    /// Replicas of different releases must agree, or callers would send boards again and again.
    #[test]
    fn ids_stay_the_same_from_release_to_release() {
        let ids = [(8, 8), (1_000_000_000, 1_000_000_000)]
            .map(|size| id_of(size, &[(3, 3).into(), (2, 1).into()], &[]).unwrap());
        assert_eq!(
            ids,
            [
                "f2f0a641c08dc4c7693179e0ad41be94e795a6996fe84afe7fdd6f3ccc462cfa",
                "1a03f6ec99fd5a9f37032622a81e97c72738d934533ded6ba1a9649c6a445d19"
            ]
        );
    }
}
