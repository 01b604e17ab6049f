//! Many numbers as text, quickly.

use std::{
    array,
    io::{self, Write},
    sync::LazyLock,
};

use knight_client_core::Square;
use knight_input::notation::Notation;

type Digits = [[u8; 4]; 1000];

/// Each number's digits, and in the last place how many there are.
static SMALL: LazyLock<Digits> = LazyLock::new(|| {
    array::from_fn(|number| {
        let mut entry = [0; 4];
        for digit in itoa::Buffer::new().format(number).bytes() {
            entry[usize::from(entry[3])] = digit;
            entry[3] += 1;
        }
        entry
    })
});

/// Appends each number with a separator after it.
#[inline]
pub fn write(text: &mut Vec<u8>, numbers: &[i32], separator: u8) {
    let small = &*SMALL;
    for &number in numbers {
        push(text, small, number, separator);
    }
}

/// Appends the name of each square of a board with a space after it.
pub fn write_squares(
    text: &mut Vec<u8>,
    squares: &[Square],
    notation: Notation,
    height: i32,
) -> io::Result<()> {
    let (small, origin) = (&*SMALL, notation.origin());
    for &square in squares {
        if notation == Notation::Chess {
            write!(text, "{} ", notation.name(square, height))?;
        } else {
            push(text, small, square.x.saturating_add(origin), b',');
            push(text, small, square.y.saturating_add(origin), b' ');
        }
    }
    Ok(())
}

#[inline]
fn push(text: &mut Vec<u8>, small: &Digits, number: i32, separator: u8) {
    let Some(&entry @ [.., digits]) = small.get(number.cast_unsigned() as usize) else {
        return push_any(text, number, separator);
    };
    // Copying a fixed four bytes and giving some back takes no branch on the length.
    let end = text.len() + usize::from(digits);
    text.extend_from_slice(&entry);
    text[end] = separator;
    text.truncate(end + 1);
}

/// This is kept out of line, so that [`push`] stays small enough to inline.
#[inline(never)]
fn push_any(text: &mut Vec<u8>, number: i32, separator: u8) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    text.push(separator);
}
