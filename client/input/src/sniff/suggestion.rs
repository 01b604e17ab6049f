//! Chooses the columns for the `--columns` that an error suggests. Users paste that flag, so the
//! choice follows whatever the names say, and goes by position only where they say nothing.

use super::names::{Coordinate, Name, Part, Subject};
use crate::{
    options::Options,
    squares,
    table::{Columns, Row},
};

/// Pairing takes quadratic time, so no more columns than this are tried.
const MAX_COORDINATES: usize = 100;

/// The column that holds a square, or the columns of its x and its y.
type SquareColumns = Vec<usize>;

/// Columns that would make a case of the row: numbers whose names say x and y, or else the row's
/// first squares, or else its last numbers.
pub fn columns(names: &[String], row: &Row, options: &Options) -> Option<Columns> {
    let fixed = options.fixed_endpoints;
    let wanted = if fixed.start || fixed.target { 1 } else { 2 };
    let cells = || row.cell_texts().into_iter().take(names.len()).enumerate();
    let squares: Vec<usize> =
        cells().filter(|(_, cell)| squares::square(cell).is_some()).map(|(at, _)| at).collect();
    let numbers: Vec<(usize, f64)> =
        cells().filter_map(|(at, cell)| Some((at, cell.parse().ok()?))).collect();
    let meaning = |at: usize| Name::read(&names[at]);
    let is_size = |&at: &usize| {
        meaning(at).is_some_and(|it| it.subject == Subject::Board && it.part == Part::Whole)
    };

    let mut size = numbers.iter().map(|&(at, _)| at).find(is_size);
    let mut found = if let Some(named) = by_axis_names(names, &numbers, wanted) {
        named
    } else if squares.len() >= wanted {
        squares[..wanted].iter().map(|&at| vec![at]).collect()
    } else {
        let (others, coordinates) = numbers.split_at(numbers.len().checked_sub(2 * wanted)?);
        let exceeds_all =
            |&&(_, side): &&(usize, f64)| coordinates.iter().all(|&(_, it)| it < side);
        size = size.or(others.last().filter(exceeds_all).map(|&(at, _)| at));
        coordinates.chunks(2).map(|pair| x_then_y(names, pair[0].0, pair[1].0)).collect()
    };
    let size = size.filter(|at| !found.concat().contains(at)).into_iter().collect();

    let is_target = |&at: &usize| meaning(at).is_some_and(|it| it.subject == Subject::Target);
    let first = found.remove(0);
    let second = found.pop().unwrap_or_default();
    Some(if fixed.start || (wanted == 2 && first.iter().any(is_target)) {
        Columns { size, start: second, target: first }
    } else {
        Columns { size, start: first, target: second }
    })
}

/// Pairs each x with the y whose name is otherwise the same, as `Pick Col` with `Pick Row`.
fn by_axis_names(
    names: &[String],
    numbers: &[(usize, f64)],
    wanted: usize,
) -> Option<Vec<SquareColumns>> {
    let coordinates =
        numbers.iter().filter_map(|&(at, _)| Some((at, Coordinate::read(&names[at])?)));
    let (xs, mut ys): (Vec<_>, Vec<_>) =
        coordinates.take(MAX_COORDINATES).partition(|(_, name)| name.axis == Part::X);
    let with_its_y = |(x, name): (usize, Coordinate)| {
        let (y, _) = ys.remove(ys.iter().position(|(_, other)| other.stem == name.stem)?);
        Some(vec![x, y])
    };
    let mut pairs: Vec<SquareColumns> = xs.into_iter().filter_map(with_its_y).collect();
    pairs.sort_by_key(|pair| pair.iter().copied().min());
    Some(pairs.get(..wanted)?.to_vec())
}

/// Two columns in their own order, unless either name says that the row comes first.
fn x_then_y(names: &[String], first: usize, second: usize) -> SquareColumns {
    // A single letter says nothing here, since it may be one of a series such as `p,q,r,s`.
    let is = |at: usize, axis| {
        names[at].len() > 1 && Coordinate::read(&names[at]).is_some_and(|it| it.axis == axis)
    };
    if is(first, Part::Y) || is(second, Part::X) {
        vec![second, first]
    } else {
        vec![first, second]
    }
}
