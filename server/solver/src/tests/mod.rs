//! Tests of the solver alone, where its work can be counted and its memory limited.

mod admission;
mod batches;
mod cache;
mod index;
mod indexed_solver;
mod landmarks;
mod library;
mod nearby;
mod piece;
mod properties;

// The end-to-end tests share these two modules, and use more of them.
#[allow(dead_code, clippy::pedantic)]
mod layouts;
#[allow(dead_code, clippy::pedantic)]
mod oracle;

use std::sync::atomic::AtomicBool;

use self::oracle::{Board, KNIGHT, Xy};
use crate::{
    Error, Leaper, Solver, Square,
    bfs::bitboard::{Bitboard, Tiling},
    board::{BoardSize, Case, Solution},
    memory::FixedLimit,
    pooled::{Batch, Options, Search, Workspace},
};

/// What [`Fixture::batch`] gives for a case with a blocked endpoint.
const BLOCKED: i32 = -2;

/// A solver, with one worker that builds for the cache after each search.
struct Fixture {
    solver: Solver,
    memory: FixedLimit,
    limit: usize,
    workspace: Workspace,
    is_cancelled: AtomicBool,
    maps_built: u64,
}

impl Fixture {
    fn new(board: &Board, piece: Xy) -> Self {
        Self::with_memory(board, piece, 1 << 30)
    }

    fn with_memory(board: &Board, piece: Xy, limit: usize) -> Self {
        Self::with_options(board, piece, limit, Options::new(true, u32::MAX))
    }

    fn without_shortcuts(board: &Board, piece: Xy) -> Self {
        Self::with_options(board, piece, 1 << 30, Options::new(false, u32::MAX))
    }

    fn with_options(board: &Board, piece: Xy, limit: usize, options: Options) -> Self {
        let memory = FixedLimit::new(limit);
        let lent = Some(Box::new(memory.clone()) as _);
        Self {
            solver: Solver::with_options(&convert(board), leaper(piece), options, lent),
            memory,
            limit,
            workspace: Workspace::default(),
            is_cancelled: AtomicBool::new(false),
            maps_built: 0,
        }
    }

    fn case(&self, start: Xy, target: Xy) -> Case {
        Case::new(self.solver.board.size, square(start), square(target)).unwrap()
    }

    fn search(&mut self) -> Search<'_> {
        self.solver.search(&mut self.workspace, &self.is_cancelled)
    }

    fn build(&mut self) {
        self.maps_built += std::mem::take(&mut self.workspace.items_built);
        while let Some(is_complete) = self.solver.build_step() {
            self.maps_built += u64::from(is_complete);
        }
    }

    fn route(&mut self, start: Xy, target: Xy) -> Solution {
        let route = self.search().route(square(start), square(target)).unwrap();
        self.build();
        route.unwrap_or_default().into()
    }

    /// The fewest moves, or -1 as in the oracle.
    fn moves(&mut self, start: Xy, target: Xy) -> i32 {
        let moves = self.search().distance(square(start), square(target)).unwrap();
        self.build();
        moves.map_or(-1, u32::cast_signed)
    }

    fn batch(&mut self, cases: &[(Xy, Xy)]) -> Vec<i32> {
        let numbered = (0..).zip(cases).map(|(at, &(start, end))| (at, square(start), square(end)));
        let batch = Batch::new(&self.solver, &numbered.collect::<Vec<_>>());
        for part in 0..batch.parts() {
            self.search().solve_part(&batch, part);
            self.build();
        }
        let mut moves = vec![i32::MIN; cases.len()];
        for (at, outcome) in batch.outcomes() {
            moves[at as usize] = match outcome {
                Err(Error::Blocked(_)) => BLOCKED,
                outcome => outcome.unwrap().map_or(-1, u32::cast_signed),
            };
        }
        moves
    }

    fn work(&self) -> u64 {
        self.workspace.bfs.work()
    }

    fn hits(&self) -> u64 {
        self.workspace.cache_hits
    }

    fn cached_bytes(&self) -> usize {
        self.limit - self.memory.free()
    }
}

/// The work of a search of the whole board.
fn map_work(board: &Board, piece: Xy, start: Xy) -> u64 {
    let mut fixture = Fixture::new(board, piece);
    fixture.search().distance_map(square(start)).unwrap();
    fixture.work()
}

fn convert(board: &Board) -> crate::Board {
    crate::Board::from_fn(board.width, board.height, |at| !board.is_open((at.x, at.y))).unwrap()
}

fn leaper((a, b): Xy) -> Leaper {
    Leaper::new(a.unsigned_abs(), b.unsigned_abs()).unwrap()
}

fn square((x, y): Xy) -> Square {
    Square { x, y }
}

#[test]
fn warm_buffers_search_without_allocating() {
    let mut blocked = Board::open(200, 200);
    layouts::paint(&mut blocked, (1, 2), (1, 1), true);
    let open = |side| Board::open(side, side);
    let (mut workspace, is_cancelled) = (Workspace::default(), AtomicBool::new(false));
    let solvers = [(open(300), (0, 1)), (open(3), (0, 1)), (blocked, KNIGHT), (open(150), (2, 3))]
        .map(|(board, piece)| {
            (Fixture::new(&board, piece).solver, square((board.width - 1, board.height - 1)))
        });
    let mut search_all = || {
        for (solver, corner) in &solvers {
            let moves =
                solver.search(&mut workspace, &is_cancelled).distance(square((0, 0)), *corner);
            assert!(moves.unwrap().is_some());
        }
    };

    assert!(allocation_counter::measure(&mut search_all).count_total > 0);
    // The admission policy makes its table only once the searches have cost something.
    search_all();
    assert_eq!(allocation_counter::measure(&mut search_all).count_total, 0);
}

#[test]
fn a_cancelled_search_stops_and_leaves_its_buffers_usable() {
    let mut fixture = Fixture::without_shortcuts(&Board::open(300, 300), KNIGHT);
    let (start, target) = ((0, 0), (299, 299));
    fixture.is_cancelled = true.into();

    assert_eq!(fixture.search().distance(square(start), square(target)), Err(Error::Cancelled));
    assert_eq!(fixture.search().route(square(start), square(target)), Err(Error::Cancelled));
    assert_eq!(fixture.search().distance_map(square(start)), Err(Error::Cancelled));
    fixture.is_cancelled = false.into();
    assert_eq!(fixture.moves(start, target), 200);
}

#[test]
fn a_corridor_costs_its_length() {
    let work = map_work(&Board::open(3, 100_000), KNIGHT, (0, 0));
    assert!((50_000..150_000).contains(&work), "{work}");
}

#[test]
fn a_route_to_or_from_a_walled_in_square_costs_next_to_nothing() {
    let mut board = Board::open(1000, 1000);
    layouts::paint(&mut board, (498, 498), (5, 5), true);
    layouts::paint(&mut board, (500, 500), (1, 1), false);
    let mut fixture = Fixture::new(&board, KNIGHT);
    for (start, target) in [((0, 0), (500, 500)), ((500, 500), (0, 0))] {
        assert_eq!(fixture.route(start, target), None.into());
    }
    assert!(fixture.work() < 100, "{}", fixture.work());
}

#[test]
fn colour_and_lattice_rule_a_target_out_with_no_search() {
    for (piece, target) in [((1, 3), (200, 99)), ((2, 4), (200, 99)), ((3, 9), (30, 33))] {
        let board = Board::open(300, 300);
        let (mut auto, mut search) =
            (Fixture::new(&board, piece), Fixture::without_shortcuts(&board, piece));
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
    let (mut workspace, is_cancelled) = (Workspace::default(), AtomicBool::new(false));
    let mut alternate_sizes = || {
        for side in [4001, 4000].repeat(2500) {
            let solver = Solver::new(&crate::Board::open(side, side).unwrap(), leaper((2, 3)));
            let [start, target] = [(side - 1, side - 1), (side - 3, side - 4)].map(square);
            let moves = solver.search(&mut workspace, &is_cancelled).distance(start, target);
            assert_eq!(moves, Ok(Some(1)));
        }
    };
    // The search's own five tables are lazily zeroed pages. Nothing else is as large as the board.
    let table = 8 * Tiling::of(BoardSize::new(4001, 4001).unwrap()).tiles() as u64;
    let allocated = allocation_counter::measure(&mut alternate_sizes).bytes_total;
    assert_eq!(allocated / table, 5);
    assert_eq!(workspace.bfs.work(), 5000);
}

#[test]
fn among_few_obstacles_most_counts_need_no_breadth_first_search() {
    let mut rng = fastrand::Rng::with_seed(1);
    let board = Board::scattered(300, 300, 0.05, &mut rng);
    let mut fixture = Fixture::with_memory(&board, KNIGHT, 0);
    let is_searched = |_: &u32| {
        let [start, target] = [(); 2].map(|()| board.random_open_square(&mut rng));
        let work_before = fixture.work();
        let moves = fixture.moves(start, target);
        assert_eq!(moves, board.distance(KNIGHT, start, target));
        // A greedy route counts as half a unit of work a move, and any other search as more.
        fixture.work() - work_before > u64::from(moves.unsigned_abs().div_ceil(2))
    };
    let searched = (0..300).filter(is_searched).count();
    assert!(searched < 45, "{searched}");
}
