//! The solver alone, where its work can be counted and its memory refused.

mod admission;
mod cache;
mod landmarks;
mod properties;

// The end-to-end tests use these two as well, and more of them.
#[allow(dead_code, clippy::pedantic)]
mod layouts;
#[allow(dead_code, clippy::pedantic)]
mod oracle;

use std::sync::{Arc, atomic::AtomicBool};

use parking_lot::Mutex;

use self::oracle::{Board, KNIGHT, Xy};
use crate::internal::*;

/// A memory pool of a fixed size.
struct FixedPool {
    limit: usize,
    reserved: Mutex<usize>,
}

impl MemoryPool for FixedPool {
    fn try_reserve(&self, bytes: usize) -> bool {
        let mut reserved = self.reserved.lock();
        let fits = *reserved + bytes <= self.limit;
        *reserved += if fits { bytes } else { 0 };
        fits
    }

    fn release(&self, bytes: usize) {
        *self.reserved.lock() -= bytes;
    }

    fn reserved(&self) -> usize {
        *self.reserved.lock()
    }
}

/// One worker on one stream's board.
struct Rig {
    solver: SearchEngine,
    size: BoardSize,
    atlas: BoardCache,
    floods: Arc<dyn MemoryPool>,
    buffers: SearchBuffers,
    stop: AtomicBool,
}

impl Rig {
    fn new(board: &Board, piece: Xy) -> Self {
        Self::with_memory(board, piece, 1 << 30)
    }

    fn with_memory(board: &Board, (a, b): Xy, most: usize) -> Self {
        let size = BoardSize::new(board.width, board.height).unwrap();
        let blocked = board.squares().filter(|&at| !board.is_open(at)).map(square).collect();
        let rules = BoardRules {
            leaper: Leaper::new(a.unsigned_abs(), b.unsigned_abs()).unwrap(),
            obstacles: Obstacles::new(size, blocked, bytes::Bytes::new()),
        };
        let floods: Arc<dyn MemoryPool> = Arc::new(FixedPool { limit: most, reserved: 0.into() });
        Self {
            solver: SearchEngine::new(true, u32::MAX),
            size,
            atlas: BoardCache::new(rules, &floods),
            floods,
            buffers: SearchBuffers::default(),
            stop: AtomicBool::new(false),
        }
    }

    fn without_shortcuts(self) -> Self {
        Self { solver: SearchEngine::new(false, u32::MAX), ..self }
    }

    /// As a stream does whose atlas has been given up.
    fn start_afresh(&mut self) {
        self.atlas = BoardCache::new(self.atlas.rules().clone(), &self.floods);
    }

    fn case(&self, start: Xy, target: Xy) -> Case {
        Case::new(self.size, square(start), square(target)).unwrap()
    }

    fn ask_once(&mut self, start: Xy, target: Xy, with_route: bool) -> SearchResult<Solution> {
        let question = Query { case: self.case(start, target), with_route, upcoming: &[] };
        self.solver.solve(&self.atlas, question, &mut self.buffers, &self.stop)
    }

    fn answer(&mut self, question: Query) -> Solution {
        loop {
            match self.solver.solve(&self.atlas, question, &mut self.buffers, &self.stop) {
                Err(Interrupted::Yielded) => {}
                outcome => return outcome.unwrap().unwrap(),
            }
        }
    }

    fn ask(&mut self, start: Xy, target: Xy, with_route: bool) -> Solution {
        self.answer(Query { case: self.case(start, target), with_route, upcoming: &[] })
    }

    /// As the oracle gives them.
    fn moves(&mut self, start: Xy, target: Xy) -> i32 {
        self.batch(&[(start, target)])[0]
    }

    /// The solver sees these cases coming.
    fn batch(&mut self, cases: &[(Xy, Xy)]) -> Vec<i32> {
        let cases: Vec<Case> =
            cases.iter().map(|&(start, target)| self.case(start, target)).collect();
        let moves = |(at, &case): (usize, &Case)| {
            let question = Query { case, with_route: false, upcoming: &cases[at + 1..] };
            self.answer(question).moves.map_or(-1, u32::cast_signed)
        };
        cases.iter().enumerate().map(moves).collect()
    }

    fn work(&self) -> u64 {
        self.buffers.search.work()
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
    let rigs = [(open(300), KNIGHT), (open(4), KNIGHT), (blocked, KNIGHT), (open(150), (2, 3))]
        .map(|(board, piece)| {
            let rig = Rig::new(&board, piece);
            let case = rig.case((0, 0), (board.width - 1, board.height - 1));
            rig.atlas.close();
            (case, rig)
        });
    let mut search_all = || {
        for (case, Rig { solver, atlas, stop, .. }) in &rigs {
            let question = Query { case: *case, with_route: false, upcoming: &[] };
            let outcome = solver.solve(atlas, question, &mut buffers, stop);
            assert!(matches!(outcome, Ok(Ok(Solution { moves: Some(_), .. }))));
        }
    };

    assert!(allocation_counter::measure(&mut search_all).count_total > 0);
    assert_eq!(allocation_counter::measure(&mut search_all).count_total, 0);
}

#[test]
fn a_cancelled_search_stops_and_leaves_its_buffers_usable() {
    let mut rig = Rig::new(&Board::open(300, 300), KNIGHT).without_shortcuts();
    let (start, target) = ((0, 0), (299, 299));
    rig.stop = true.into();

    assert_eq!(rig.ask_once(start, target, false), Err(Interrupted::Cancelled));
    assert_eq!(rig.ask_once(start, target, true), Err(Interrupted::Cancelled));
    let case = rig.case(start, start);
    let map = rig.solver.distance_map(&rig.atlas, case, &mut rig.buffers, &rig.stop);
    assert_eq!(map, Err(Interrupted::Cancelled));
    rig.stop = false.into();
    assert_eq!(rig.moves(start, target), 200);
}

#[test]
fn a_corridor_costs_its_length() {
    let mut rig = Rig::new(&Board::open(3, 100_000), KNIGHT);
    let case = rig.case((0, 0), (0, 0));
    rig.solver.distance_map(&rig.atlas, case, &mut rig.buffers, &rig.stop).unwrap().unwrap();
    assert!((50_000..150_000).contains(&rig.work()), "{}", rig.work());
}

#[test]
fn a_route_to_or_from_a_walled_in_square_costs_next_to_nothing() {
    let mut board = Board::open(1000, 1000);
    layouts::paint(&mut board, (498, 498), (5, 5), true);
    layouts::paint(&mut board, (500, 500), (1, 1), false);
    let mut rig = Rig::new(&board, KNIGHT);
    for (start, target) in [((0, 0), (500, 500)), ((500, 500), (0, 0))] {
        assert_eq!(rig.ask(start, target, true), None.into());
    }
    assert!(rig.work() < 100, "{}", rig.work());
}

#[test]
fn colour_and_lattice_rule_a_target_out_with_no_search() {
    for (piece, target) in [((1, 3), (200, 99)), ((2, 4), (200, 99)), ((3, 9), (30, 33))] {
        let board = Board::open(300, 300);
        let (mut auto, mut search) =
            (Rig::new(&board, piece), Rig::new(&board, piece).without_shortcuts());
        assert_eq!((auto.moves((0, 0), target), auto.work()), (-1, 0));
        assert_eq!(search.moves((0, 0), target), -1);
        assert!(search.work() > 0);
    }
}
