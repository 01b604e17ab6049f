//! Tests of the engine alone, where its work can be counted and its memory limited.

mod admission;
mod cache;
mod contention;
mod landmarks;
mod library;
mod piece;
mod properties;

// The end-to-end tests share these two modules, and use more of them.
#[allow(dead_code, clippy::pedantic)]
mod layouts;
#[allow(dead_code, clippy::pedantic)]
mod oracle;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Wake, Waker},
};

use self::oracle::{Board, KNIGHT, Xy};
use crate::{
    bfs::bitboard::{Bitboard, Tiling},
    internal::*,
    memory::FixedPool,
};

/// One worker, with one board and its cache.
struct Fixture {
    engine: SearchEngine,
    size: BoardSize,
    cache: BoardCache,
    memory: Arc<dyn MemoryPool>,
    buffers: SearchBuffers,
    is_cancelled: AtomicBool,
}

impl Fixture {
    fn new(board: &Board, piece: Xy) -> Self {
        Self::with_memory(board, piece, 1 << 30)
    }

    fn with_memory(board: &Board, (a, b): Xy, limit: usize) -> Self {
        let size = BoardSize::new(board.width, board.height).unwrap();
        let blocked = board.squares().filter(|&at| !board.is_open(at)).map(square).collect();
        let rules = BoardRules {
            leaper: Leaper::new(a.unsigned_abs(), b.unsigned_abs()).unwrap(),
            obstacles: Obstacles::new(size, blocked, bytes::Bytes::new()),
        };
        let memory: Arc<dyn MemoryPool> = Arc::new(FixedPool::new(limit));
        Self {
            engine: SearchEngine::new(true, u32::MAX),
            size,
            cache: BoardCache::new(rules, &memory),
            memory,
            buffers: SearchBuffers::default(),
            is_cancelled: AtomicBool::new(false),
        }
    }

    fn without_shortcuts(self) -> Self {
        Self { engine: SearchEngine::new(false, u32::MAX), ..self }
    }

    /// Starts a new cache, as the server does once it has reclaimed the old one.
    fn replace_cache(&mut self) {
        self.cache = BoardCache::new(self.cache.rules().clone(), &self.memory);
    }

    fn case(&self, start: Xy, target: Xy) -> Case {
        Case::new(self.size, square(start), square(target)).unwrap()
    }

    fn ask_once(&mut self, start: Xy, target: Xy, with_route: bool) -> SearchResult<Solution> {
        let query = Query::single(self.case(start, target), with_route);
        self.engine.solve(&self.cache, query, &mut self.buffers, &self.is_cancelled)
    }

    fn answer(&mut self, query: Query) -> Solution {
        loop {
            match self.engine.solve(&self.cache, query, &mut self.buffers, &self.is_cancelled) {
                Err(Interrupted::Yielded) => {}
                outcome => return outcome.unwrap().unwrap(),
            }
        }
    }

    fn ask(&mut self, start: Xy, target: Xy, with_route: bool) -> Solution {
        self.answer(Query::single(self.case(start, target), with_route))
    }

    /// The fewest moves, or -1 as in the oracle.
    fn moves(&mut self, start: Xy, target: Xy) -> i32 {
        self.batch(&[(start, target)])[0]
    }

    /// Solves the cases as one batch, so that the engine can see what is coming.
    fn batch(&mut self, cases: &[(Xy, Xy)]) -> Vec<i32> {
        let cases: Vec<Case> =
            cases.iter().map(|&(start, target)| self.case(start, target)).collect();
        let batch = Batch::new(cases);
        let moves = |index| self.answer(batch.query(index)).moves.map_or(-1, u32::cast_signed);
        (0..batch.cases().len()).map(moves).collect()
    }

    fn work(&self) -> u64 {
        self.buffers.bfs.work()
    }
}

/// A task that records its wake-ups.
#[derive(Default)]
pub struct Woken(pub AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Task for Arc<Woken> {
    fn is_cancelled(&self) -> bool {
        false
    }

    fn waker(&self) -> Waker {
        Arc::clone(self).into()
    }
}

fn square((x, y): Xy) -> Square {
    Square { x, y }
}

#[test]
fn warm_buffers_search_without_allocating() {
    let mut blocked = Board::open(200, 200);
    layouts::paint(&mut blocked, (1, 2), (1, 1), true);
    let open = |side| Board::open(side, side);
    let mut buffers = SearchBuffers::default();
    let fixtures = [(open(300), KNIGHT), (open(4), KNIGHT), (blocked, KNIGHT), (open(150), (2, 3))]
        .map(|(board, piece)| {
            let fixture = Fixture::new(&board, piece);
            let case = fixture.case((0, 0), (board.width - 1, board.height - 1));
            (case, fixture)
        });
    let mut search_all = || {
        for (case, Fixture { engine, cache, is_cancelled, .. }) in &fixtures {
            let query = Query::single(*case, false);
            let outcome = engine.solve(cache, query, &mut buffers, is_cancelled);
            assert!(matches!(outcome, Ok(Ok(Solution { moves: Some(_), .. }))));
        }
    };

    assert!(allocation_counter::measure(&mut search_all).count_total > 0);
    // The admission policy makes its table only once the searches have cost something.
    search_all();
    assert_eq!(allocation_counter::measure(&mut search_all).count_total, 0);
}

#[test]
fn a_cancelled_search_stops_and_leaves_its_buffers_usable() {
    let mut fixture = Fixture::new(&Board::open(300, 300), KNIGHT).without_shortcuts();
    let (start, target) = ((0, 0), (299, 299));
    fixture.is_cancelled = true.into();

    assert_eq!(fixture.ask_once(start, target, false), Err(Interrupted::Cancelled));
    assert_eq!(fixture.ask_once(start, target, true), Err(Interrupted::Cancelled));
    let case = fixture.case(start, start);
    let map = fixture.engine.distance_map(
        &fixture.cache,
        case,
        &mut fixture.buffers,
        &fixture.is_cancelled,
    );
    assert_eq!(map, Err(Interrupted::Cancelled));
    fixture.is_cancelled = false.into();
    assert_eq!(fixture.moves(start, target), 200);
}

#[test]
fn a_corridor_costs_its_length() {
    let mut fixture = Fixture::new(&Board::open(3, 100_000), KNIGHT);
    let case = fixture.case((0, 0), (0, 0));
    fixture
        .engine
        .distance_map(&fixture.cache, case, &mut fixture.buffers, &fixture.is_cancelled)
        .unwrap()
        .unwrap();
    assert!((50_000..150_000).contains(&fixture.work()), "{}", fixture.work());
}

#[test]
fn a_route_to_or_from_a_walled_in_square_costs_next_to_nothing() {
    let mut board = Board::open(1000, 1000);
    layouts::paint(&mut board, (498, 498), (5, 5), true);
    layouts::paint(&mut board, (500, 500), (1, 1), false);
    let mut fixture = Fixture::new(&board, KNIGHT);
    for (start, target) in [((0, 0), (500, 500)), ((500, 500), (0, 0))] {
        assert_eq!(fixture.ask(start, target, true), None.into());
    }
    assert!(fixture.work() < 100, "{}", fixture.work());
}

#[test]
fn colour_and_lattice_rule_a_target_out_with_no_search() {
    for (piece, target) in [((1, 3), (200, 99)), ((2, 4), (200, 99)), ((3, 9), (30, 33))] {
        let board = Board::open(300, 300);
        let (mut auto, mut search) =
            (Fixture::new(&board, piece), Fixture::new(&board, piece).without_shortcuts());
        assert_eq!((auto.moves((0, 0), target), auto.work()), (-1, 0));
        assert_eq!(search.moves((0, 0), target), -1);
        assert!(search.work() > 0);
    }
}

#[test]
fn clipping_a_tile_to_the_board_agrees_with_the_bitboard() {
    for (width, height) in Board::open(26, 26).squares() {
        let size = BoardSize::new(width + 1, height + 1).unwrap();
        let (tiling, bitboard) = (Tiling::of(size), Bitboard::with_blocked(size, &[], &[]));
        let clipped: Vec<u64> = (0..tiling.tiles()).map(|tile| tiling.on_board(tile)).collect();
        assert_eq!(clipped, bitboard.open(), "{size:?}");
    }
}

#[test]
fn a_new_size_of_open_board_needs_no_setting_up() {
    let mut fixture = Fixture::new(&Board::open(8, 8), (2, 3));
    let mut alternate_sizes = || {
        for side in [4001, 4000].repeat(2500) {
            fixture.size = BoardSize::new(side, side).unwrap();
            let moves = fixture.ask((side - 1, side - 1), (side - 3, side - 4), false).moves;
            assert_eq!(moves, Some(1));
        }
    };
    // The search's own five tables are lazily zeroed pages. Nothing else is as large as the board.
    let table = 8 * Tiling::of(BoardSize::new(4001, 4001).unwrap()).tiles() as u64;
    let allocated = allocation_counter::measure(&mut alternate_sizes).bytes_total;
    assert_eq!(allocated / table, 5);
    assert_eq!(fixture.work(), 5000);
}

#[test]
fn among_few_obstacles_most_counts_need_no_breadth_first_search() {
    let mut rng = fastrand::Rng::with_seed(1);
    let board = Board::scattered(300, 300, 0.05, &mut rng);
    let mut fixture = Fixture::with_memory(&board, KNIGHT, 0);
    let is_searched = |_: &u32| {
        let [start, target] = [(); 2].map(|()| board.random_open_square(&mut rng));
        let work_before = fixture.work();
        assert_eq!(fixture.moves(start, target), board.distance(KNIGHT, start, target));
        fixture.work() > work_before
    };
    let searched = (0..300).filter(is_searched).count();
    assert!(searched < 45, "{searched}");
}
