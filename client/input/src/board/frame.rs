//! Finds the parts of a grid that hold no squares: a size line, or pandas' header and index.

use super::{
    bitmap::Size,
    cell::{Cell, filled},
};

#[derive(Clone, Copy)]
pub struct Frame {
    pub size: Option<Size>,
    pub has_header: bool,
    pub has_index: bool,
    /// The number of columns of squares that the header names, or 0 if there is no header.
    pub header_width: usize,
}

/// What a grid's first two lines and its first column look like.
pub struct Edges<'a> {
    pub first_line: &'a [Cell],
    pub second_line: &'a [Cell],
    pub lines: usize,
    /// The first line as a size, if it can be read as one.
    pub size: Option<Size>,
    /// The numbers with which the first line ends.
    pub column_numbers: Sequence,
    /// The numbers with which the first column ends.
    pub row_numbers: Sequence,
}

/// The numbers that count up at the end of a series of cells.
#[derive(Clone, Copy, Default)]
pub struct Sequence {
    last: usize,
    length: usize,
}

impl Frame {
    pub fn of(edges: &Edges) -> Self {
        let size = edges.size.filter(|&size| edges.is_size_line(size));
        let has_header = size.is_none() && edges.has_header();
        let rows = edges.lines - usize::from(size.is_some() || has_header);
        // A first column of only 0 and 1 is taken for squares.
        let is_numbered = edges.row_numbers.numbers(rows) && edges.row_numbers.last > 1;
        let has_index = is_numbered || (has_header && edges.has_corner());
        let names = filled(edges.first_line).len();
        let names_index = has_index && names == edges.second_line.len();
        let header_width = if has_header { names - usize::from(names_index) } else { 0 };
        Self { size, has_header, has_index, header_width }
    }

    /// The number of lines above the first row of squares.
    pub fn lines_above(self) -> usize {
        usize::from(self.size.is_some() || self.has_header)
    }
}

impl Edges<'_> {
    fn is_size_line(&self, size: Size) -> bool {
        let width = size.width.unsigned_abs() as usize;
        let fits_rows = [self.second_line.len(), filled(self.second_line).len()].contains(&width);
        if self.first_line.contains(&Cell::Label) {
            // `1,2` may also number two columns.
            fits_rows || !self.numbers_columns()
        } else {
            // `10` and `1 1` are rows of squares if the next row is as wide.
            fits_rows && filled(self.first_line).len() != width && self.first_line.len() != width
        }
    }

    fn has_header(&self) -> bool {
        let names = filled(self.first_line);
        let labels = names.iter().filter(|&&cell| cell == Cell::Label).count();
        // `,0,1` has no label, but its empty corner and the index under it give it away.
        let is_numbered = self.numbers_columns()
            && (labels > 0 || (self.has_corner() && self.has_index_from_zero()));
        // Some letters, such as H and K, are marks too.
        let is_named = names.iter().all(|cell| matches!(cell, Cell::Label | Cell::Mark(_)))
            && labels > 1
            && 2 * labels > names.len();
        let row = self.second_line;
        let is_as_wide = (filled(row).len()..=row.len() + 1).contains(&(names.len() + 1))
            || names.len() == row.len();
        (is_numbered || is_named) && is_as_wide && !row.is_empty()
    }

    /// Whether the first line numbers its cells, apart from a name in the corner.
    fn numbers_columns(&self) -> bool {
        let cells = filled(self.first_line).len();
        self.column_numbers.numbers(cells) || self.has_named_corner()
    }

    /// Whether a header leaves its first column to an index. pandas leaves the corner cell empty in
    /// a CSV file, and leaves it out when it prints.
    fn has_corner(&self) -> bool {
        self.first_line.first() == Some(&Cell::Empty)
            || self.has_named_corner()
            || self.first_line.len() + 1 == filled(self.second_line).len()
    }

    fn has_named_corner(&self) -> bool {
        matches!(filled(self.first_line), [Cell::Label, others @ ..]
            if others.len() > 1 && others.len() == self.column_numbers.length
                && self.column_numbers.numbers(others.len()))
    }

    fn has_index_from_zero(&self) -> bool {
        let rows = self.lines - 1;
        self.row_numbers.numbers(rows) && self.row_numbers.last + 1 == rows
    }
}

impl Sequence {
    pub fn push(&mut self, cell: &str) {
        // Among floats, the numbers of the rows and columns may be floats too.
        let number = cell.parse::<f64>().ok().and_then(|it| it.to_string().parse::<usize>().ok());
        *self = match number {
            Some(last) if self.last.checked_add(1) == Some(last) => {
                Self { last, length: self.length + 1 }
            }
            Some(last) => Self { last, length: 1 },
            None => Self::default(),
        };
    }

    /// Whether the last `cells` cells count up from 0 or from 1.
    fn numbers(self, cells: usize) -> bool {
        cells > 0 && self.length >= cells && self.last <= cells
    }
}
