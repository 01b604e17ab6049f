//! The reader on seeded files as people save and type them. Each file is made from known cases, so
//! the tests know the right reading.

use super::{corpus::AwkwardFile, cut, parse_source};
use crate::Options;

const FILES: u64 = 5000;

/// Reads each file that `options` gives options for, and returns the share that was not refused.
fn share_read(options: impl Fn(&AwkwardFile) -> Option<Options>) -> f64 {
    let (mut tried, mut read, mut misread) = (0, 0, Vec::new());
    for file in (0..FILES).map(AwkwardFile::new) {
        let Some(options) = options(&file) else { continue };
        let outcome = parse_source(cut(&file.bytes, vec![usize::MAX]), &options);
        tried += 1;
        // The service refuses a square that is off its board, such as the title `Q3`.
        let is_on_board = |case: &[i32; 5]| case[1].max(case[3]) < case[0].max(8);
        let are_all_good = outcome.bad_rows.is_empty() && outcome.numbers().iter().all(is_on_board);
        if outcome.error.is_empty() && are_all_good {
            read += 1;
            let on_its_board = |[side, a, b, c, d]: [i32; 5]| {
                [if side == 0 { 8 } else { side }, a, b, c, d].map(|it| usize::try_from(it).ok())
            };
            let expected = file.cases.iter().map(|case| case.map(Some));
            if !outcome.numbers().into_iter().map(on_its_board).eq(expected) {
                misread.push(format!("{:?}: {}", options.format, file.bytes.escape_ascii()));
            }
        }
    }
    assert!(misread.is_empty(), "{}", misread.join("\n"));
    f64::from(read) / f64::from(tried)
}

#[test]
fn a_file_is_read_correctly_or_refused() {
    let share = share_read(|file| Some(Options { format: file.format, ..Options::default() }));
    assert!(share > 0.6, "only {share} of the files were read");
}

#[test]
fn so_is_a_table_whose_columns_are_given() {
    let share = share_read(|file| {
        let columns = Some(file.columns_flag.as_ref()?.parse().ok()?);
        Some(Options { format: file.format, columns, ..Options::default() })
    });
    assert!(share > 0.6, "only {share} of the files were read");
}
