//! The walkthroughs, which need Python and its gRPC tools.

use knight_tests::manual;

#[test]
fn every_command_of_the_guide_prints_what_the_guide_says() {
    let pages = manual::pages_in("docs/guide");
    assert_eq!(pages.len(), 4);
    for page in pages {
        assert!(manual::run_console_examples(&page) >= 3, "{}", page.display());
    }
}
