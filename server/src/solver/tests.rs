//! What cannot be seen from outside. The end-to-end tests compare the answers with an oracle.

use bytes::Bytes;

use super::*;

/// In this crate's own tests, a search on a board this wide panics.
pub const PANICKING_WIDTH: usize = 13;

fn corner_to_corner(side: i32) -> Case {
    let far = Square { x: side - 1, y: side - 1 };
    Case::new(Size::new(side, side).unwrap(), Square::default(), far).unwrap()
}

fn open(leaper: Leaper) -> Rules {
    Rules { leaper, obstacles: None }
}

#[test]
fn warm_buffers_search_without_allocating() {
    let solver = Solver::new(true, u32::MAX);
    let (mut buffers, cancel) = (Buffers::default(), Cancel::default());
    let blocked = Rules {
        leaper: Leaper::KNIGHT,
        obstacles: Obstacles::new(
            Size::new(200, 200).unwrap(),
            vec![Square { x: 1, y: 2 }],
            Bytes::new(),
        ),
    };
    let (knight, zebra) = (open(Leaper::KNIGHT), open(Leaper::new(2, 3).unwrap()));
    let mut search_all = || {
        for (rules, side) in [(&knight, 300), (&knight, 4), (&blocked, 200), (&zebra, 150)] {
            let moves = solver.distance(rules, corner_to_corner(side), &mut buffers, &cancel);
            assert!(matches!(moves, Ok(Ok(Some(_)))));
        }
    };

    assert!(allocation_counter::measure(&mut search_all).count_total > 0);
    assert_eq!(allocation_counter::measure(&mut search_all).count_total, 0);
}

#[test]
fn a_cancelled_search_stops_and_leaves_its_buffers_usable() {
    let solver = Solver::new(false, u32::MAX);
    let (rules, case) = (open(Leaper::KNIGHT), corner_to_corner(300));
    let (mut buffers, cancel) = (Buffers::default(), Cancel::default());
    cancel.request();

    assert_eq!(solver.distance(&rules, case, &mut buffers, &cancel), Err(Cancelled));
    assert_eq!(solver.route(&rules, case, &mut buffers, &cancel), Err(Cancelled));
    assert_eq!(solver.map(&rules, case, &mut buffers, &cancel), Err(Cancelled));
    assert_eq!(solver.distance(&rules, case, &mut buffers, &Cancel::default()), Ok(Ok(Some(200))));
}

#[test]
fn a_corridor_costs_its_length() {
    let size = Size::new(3, 100_000).unwrap();
    let mut tiles_visited = 0;
    let count = |_, wave: &[_]| {
        tiles_visited += wave.len();
        std::ops::ControlFlow::Continue(())
    };
    let (mut terrain, never) = (Terrain::default(), Cancel::default());
    let flooded = Search::default().flood(
        terrain.open_up(size),
        Leaper::KNIGHT,
        Square::default(),
        &never,
        count,
    );

    assert_eq!(flooded, Ok(()));
    assert!((50_000..150_000).contains(&tiles_visited), "{tiles_visited}");
}
