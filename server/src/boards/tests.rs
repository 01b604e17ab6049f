//! The cache alone, with a budget that holds about sixteen boards.

use knight_server_runtime::Metrics;
use knight_solver::Square;

use super::*;

/// The bitboard of such a board takes about 256 KiB.
const SIDE: i32 = 1000;
const BUDGET: usize = 9 << 20;

struct Fixture {
    budget: Arc<Budget>,
    boards: Arc<Boards>,
}

impl Fixture {
    fn new() -> Self {
        let budget = Budget::new(BUDGET);
        let metrics = BoardMetrics::register(&Metrics::new("test", "0"), &budget);
        let boards = Boards::new(&budget, Options::default(), Duration::from_mins(5), metrics);
        Self { budget, boards }
    }

    fn board(number: i32) -> (BoardId, Board) {
        let blocked = vec![Square { x: number, y: 9 }];
        identify(&Board::open(SIDE, SIDE).unwrap(), blocked, Vec::new()).unwrap()
    }

    /// Returns `None` if the cache has no room.
    fn send(&self, number: i32) -> Option<Arc<SharedSolver>> {
        let (id, board) = Self::board(number);
        self.boards.solver(Some(id), &board, Piece::KNIGHT, |_| Err(())).ok()
    }

    fn has(&self, number: i32) -> bool {
        self.boards.board(Some(Self::board(number).0)).is_some()
    }

    fn lease_for(&self, solver: &Arc<SharedSolver>, bytes: usize) -> Option<impl Sized + use<>> {
        MapMemory { boards: Arc::downgrade(&self.boards), owner: Arc::downgrade(solver) }
            .lease(bytes)
    }
}

#[tokio::test]
async fn a_flood_of_boards_that_come_once_leaves_those_that_came_twice() {
    let cache = Fixture::new();
    for number in (0..10).chain(0..10).chain(100..900) {
        cache.send(number).unwrap();
        assert!(cache.budget.cached() <= BUDGET / 2);
    }
    assert!((0..10).all(|number| cache.has(number)));
    assert!(cache.has(899) && !cache.has(100));
}

#[tokio::test]
async fn new_boards_that_take_turns_get_into_a_cache_that_is_full_of_old_ones() {
    let cache = Fixture::new();
    for number in (0..40).flat_map(|number| [number; 2]).chain(100..103) {
        cache.send(number).unwrap();
    }
    assert!((100..103).all(|number| cache.has(number)));
    assert!(cache.has(39) && !cache.has(0), "the least recently used went first");
}

#[tokio::test]
async fn a_board_that_a_call_holds_is_not_evicted() {
    let cache = Fixture::new();
    let held: Vec<_> = (0..100).map_while(|number| cache.send(number)).collect();
    assert!((10..20).contains(&held.len()), "{}", held.len());
    assert!(!cache.boards.evict_some() && cache.has(0));
    drop(held);
    while cache.boards.evict_some() {}
    assert_eq!(cache.budget.cached(), 0);
}

#[tokio::test]
async fn an_id_finds_its_board_for_any_piece() {
    let cache = Fixture::new();
    let (id, board) = Fixture::board(1);
    let [zebra, same] = [(3, 2), (2, 3)].map(|(a, b)| {
        cache.boards.solver(Some(id), &board, Piece::new(a, b).unwrap(), |_| Err(())).unwrap()
    });
    assert!(Arc::ptr_eq(&zebra, &same));
    assert!(cache.has(1) && !cache.has(0) && !cache.has(2));
}

#[tokio::test]
async fn a_map_evicts_a_flood_but_no_busy_board() {
    let cache = Fixture::new();
    for number in (0..4).chain(0..4).chain(100..200) {
        cache.send(number).unwrap();
    }
    let busy = cache.send(0).unwrap();
    let first = cache.lease_for(&busy, BUDGET / 5);
    assert!(first.is_some() && cache.lease_for(&busy, BUDGET / 5).is_none());
    assert!((0..4).all(|number| cache.has(number)) && cache.has(199));
}
