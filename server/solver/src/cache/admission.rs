//! The admission policy: which distance maps are worth building. Its rule is that the cache never
//! costs much more than it could save.
//!
//! | A map from | Is admitted when |
//! |---|---|
//! | an endpoint | its past searches have cost as much as the map |
//! | one side of a wall | searches that found no route have cost as much as the map |
//! | a landmark | detours have cost two maps, and are a quarter of all searching |
//!
//! That is the break-even rule of the ski rental problem, which needs no knowledge of the future and
//! so works across requests. But the next cases may be unlike the last, so the maps also need
//! *credit*: together they may cost only what the cache has saved so far, plus a sixth of the
//! searching.
//!
//! All costs are in units of [work](crate::bfs::frontier).

use std::collections::VecDeque;

use super::endpoint_costs::EndpointCosts;
use crate::{
    bfs::{frontier::Graph, landmarks::MAX_LANDMARKS},
    board::{Case, Moves, Square},
};

/// The most items that may be waiting to be built.
const MAX_DUE: usize = 96;

/// A search is local if this many like it cost less than a map. Landmarks are too sparse to help
/// such a search.
const LOCAL_SEARCHES_PER_MAP: u64 = 128;

/// This much search work, done or upcoming, gives one unit of credit.
const SEARCH_WORK_PER_CREDIT: u64 = 6;

/// Allocating a map and filling it in take as long as this much work for each tile.
pub const STORING_PER_TILE: u64 = 8;

/// A few landmarks help little, so the first waits until detours have cost this many maps.
const DETOURS_BEFORE_LANDMARKS: u64 = 2;

/// A piece that leaps over whole tiles has near and far squares in each, so landmarks prune none.
const LONGEST_LEG_FOR_LANDMARKS: u32 = 7;

/// A landmark only shortens searches, so each needs as much searching as this many maps cost.
const MAPS_OF_SEARCHING_PER_LANDMARK: u64 = 2;

/// The number of latest cases that predict what the next ones will cost.
const RECENT_CASES: u64 = 32;

/// The size of the sample that is taken of the upcoming cases.
const SAMPLED_CASES: usize = 16;

/// Something that the cache can build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// The distance map of a square, which answers every case that has it as an endpoint.
    Map(Square),
    /// One more landmark, at this square.
    Landmark(Square),
}

/// What the search that built a map took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BuildCost {
    pub work: u64,
    pub depth: u32,
}

/// What one case cost, and what its search found.
#[derive(Clone, Copy, Debug)]
pub struct SearchReport<'a> {
    pub case: Case,
    /// The cases that follow it in its batch.
    pub upcoming: &'a [Case],
    pub work: u64,
    pub moves: Moves,
    /// A lower bound that knows nothing of blocked squares.
    pub heuristic: u32,
    /// Where the frontiers met, if they did.
    pub meeting_square: Option<Square>,
}

/// Tracks what the searches on one board have cost, and chooses the maps to build.
#[derive(Debug, Default)]
pub struct AdmissionPolicy {
    /// The estimated work of the search that builds a map.
    map_work: u64,
    storing_work: u64,
    largest_map: BuildCost,
    may_have_landmarks: bool,
    /// The items that have been admitted and are not built yet, oldest first.
    due: VecDeque<Item>,
    cases: u64,
    work: u64,
    /// For the searches before the first landmark: their work, and the sum of their squared
    /// distances.
    unaided: (u64, u64),
    /// A low estimate of what all the cases would have cost without the cache.
    uncached_work: u64,
    /// What the admitted maps have cost.
    spent: u64,
    recent_work: MovingSum,
    recent_gap: MovingSum,
    endpoint_costs: EndpointCosts,
    /// The work of searches that found no route, since they last led to a map.
    unreachable_work: u64,
    /// The work of searches whose route was well over the open-board distance.
    detour_work: u64,
    /// The work of searches since a landmark last fell due.
    since_landmark: u64,
    /// The landmarks that have been admitted, whether or not they were built.
    landmarks: u64,
}

/// An exponential moving sum over about the last [`RECENT_CASES`] values.
#[derive(Debug, Default)]
struct MovingSum {
    sum: u64,
    cases: u64,
}

impl MovingSum {
    fn add(&mut self, value: u64) {
        let oldest = if self.cases < RECENT_CASES { 0 } else { self.sum.div_ceil(RECENT_CASES) };
        (self.sum, self.cases) = (self.sum - oldest + value, RECENT_CASES.min(self.cases + 1));
    }

    /// The mean is biased low until there are enough cases, since a few cases predict little.
    fn mean(&self) -> u64 {
        self.sum / RECENT_CASES
    }
}

impl AdmissionPolicy {
    pub fn new(graph: Graph) -> Self {
        let (slots, tiles) = (graph.slots() as u64, graph.tiling.tiles() as u64);
        Self {
            map_work: graph.map_work(),
            // The build's search buffers cover the blocked tiles too.
            storing_work: STORING_PER_TILE * slots + 2 * (tiles - slots),
            may_have_landmarks: graph.leaper.long_leg() <= LONGEST_LEG_FOR_LANDMARKS,
            ..Self::default()
        }
    }

    /// The item to build next. It stays first until its build or its refusal is recorded.
    pub fn first_due(&self) -> Option<Item> {
        self.due.front().copied()
    }

    /// Records that the first item has been built, which corrects the estimate of a map's work.
    pub fn record_build(&mut self, cost: BuildCost) {
        if let Some(Item::Map(source)) = self.due.pop_front() {
            // The searches that ran during the build must not pay for the same map again.
            self.endpoint_costs.remove(source);
        }
        self.map_work = self.map_work.max(cost.work);
        self.largest_map = self.largest_map.max(cost);
    }

    /// Records that there was no memory for the first item. It has to be paid for again, but its
    /// credit is given back.
    pub fn record_refusal(&mut self) {
        self.due.pop_front();
        self.spent = self.spent.saturating_sub(self.map_cost());
    }

    /// Records a case, whether it was a search or a cache hit. Returns a low estimate of what it
    /// would have cost without the cache.
    pub fn record_case(&mut self, work: u64, moves: Moves) -> u64 {
        (self.cases, self.work) = (self.cases + 1, self.work + work);
        self.recent_work.add(work);
        let uncached_work = moves.map_or(work, |moves| self.uncached_work(work, moves));
        self.uncached_work += uncached_work;
        uncached_work.max(work)
    }

    /// `landmarks` is the number that the cache has now.
    pub fn record_search(&mut self, report: SearchReport, landmarks: usize) {
        let SearchReport { case, upcoming, work, moves, heuristic, meeting_square } = report;
        let uncached_work = self.record_case(work, moves);
        self.recent_gap.add(case.span());
        if work == 0 {
            return;
        }
        let has_new_endpoints = case.ends().map(|end| self.charge(end, work)) == [true; 2];
        let Some(moves) = moves else {
            // A landmark at either endpoint rules out all pairs across the same wall, so the
            // searches that run while one is due do not pay for another.
            self.unreachable_work += if self.due.is_empty() { work } else { 0 };
            if self.unreachable_work >= self.map_work && self.credit(0).is_some() {
                self.unreachable_work = 0;
                self.admit_landmark(case.start, landmarks);
            }
            return;
        };
        if self.landmarks == 0 {
            let (unaided_work, squares) = &mut self.unaided;
            (*unaided_work, *squares) =
                (*unaided_work + work, squares.saturating_add(u64::from(moves).pow(2)));
        }
        // The open-board distance bounds a nearly straight route as well as any landmark, and an
        // endpoint that recurs is better served by a map of its own.
        let is_local = uncached_work < self.map_work / LOCAL_SEARCHES_PER_MAP;
        let is_detour = moves > heuristic + 2 + heuristic / 32;
        if is_detour && has_new_endpoints && !is_local && self.may_have_landmarks {
            self.detour_work += work;
        }
        self.since_landmark += work;
        if landmarks < MAX_LANDMARKS && self.is_landmark_due(upcoming) {
            // A square on one costly route is likely to be on many.
            self.admit_landmark(meeting_square.unwrap_or(case.start), landmarks);
            self.since_landmark = 0;
        }
    }

    /// Records one search that answered many cases from `source`.
    pub fn record_sweep(&mut self, source: Square, work: u64) {
        (self.work, self.uncached_work) = (self.work + work, self.uncached_work + work);
        self.charge(source, work);
    }

    /// Charges a search to an endpoint, and admits the endpoint's map if that is now paid for. The
    /// map may overdraw the credit. Returns whether the endpoint is known to be new.
    fn charge(&mut self, end: Square, work: u64) -> bool {
        // A board with a few easy cases is not worth a table.
        if self.work < self.map_work / 2 {
            return false;
        }
        let total = self.endpoint_costs.add(end, work);
        // One search shows nothing of the next, however much it costs.
        let is_new = total == work;
        if !is_new && total >= self.map_cost() && self.credit(0).is_some() {
            self.endpoint_costs.remove(end);
            self.admit(Item::Map(end));
        }
        is_new
    }

    fn admit_landmark(&mut self, source: Square, built: usize) {
        let due = self.due.iter().filter(|item| matches!(item, Item::Landmark(_))).count();
        if built + due < MAX_LANDMARKS && self.admit(Item::Landmark(source)) {
            self.landmarks += 1;
        }
    }

    fn admit(&mut self, item: Item) -> bool {
        let is_admitted = self.due.len() < MAX_DUE && !self.due.contains(&item);
        if is_admitted {
            self.due.push_back(item);
            self.spent += self.map_cost();
        }
        is_admitted
    }

    fn map_cost(&self) -> u64 {
        self.map_work + self.storing_work
    }

    /// A low estimate of a case's work without the cache, from a map's work and from the searches
    /// before any landmark. It may be less than the real `work`: if only the lucky cases counted,
    /// chance would pass for a saving.
    fn uncached_work(&self, work: u64, moves: u32) -> u64 {
        let BuildCost { work: map_work, depth } = self.largest_map;
        let (unaided_work, squares) = self.unaided;
        let as_before = u64::from(moves).pow(2).saturating_mul(unaided_work) / squares.max(1);
        scaled(map_work / 2, moves.into(), depth.into()).max(work).min(as_before)
    }

    /// The work that may still go to maps, assuming that `upcoming_work` saves at the
    /// same rate as past work. Returns `None` while the policy is in debt.
    fn credit(&self, upcoming_work: u64) -> Option<u64> {
        let earned =
            self.uncached_work.saturating_sub(self.work) + self.work / SEARCH_WORK_PER_CREDIT;
        let to_come = earned.saturating_mul(upcoming_work) / self.work.max(1);
        earned.saturating_add(to_come).checked_sub(self.spent)
    }

    /// Whether to add a landmark. Upcoming cases count too, since an early landmark saves the most.
    fn is_landmark_due(&self, upcoming: &[Case]) -> bool {
        let is_wanted = self.detour_work >= DETOURS_BEFORE_LANDMARKS * self.map_work
            // Where detours are rare, as on an open board, landmarks would seldom be of use.
            && self.detour_work >= self.work / 4
            // Spacing landmarks out makes a costly search the likeliest to place the next one.
            && self.since_landmark >= self.recent_work.mean();
        is_wanted && {
            // A few costly cases in a row promise no more than the average.
            let each = self.recent_work.mean().min(self.work / self.cases.max(1));
            let upcoming_work = self.equivalent_recent_cases(upcoming) * each;
            let needed = (self.landmarks + 1) * MAPS_OF_SEARCHING_PER_LANDMARK * self.map_work;
            self.work + upcoming_work >= needed
                && self.credit(upcoming_work) >= Some(self.map_cost())
        }
    }

    /// The number of recent cases that would cost as much as the upcoming ones, judged by their
    /// gaps.
    fn equivalent_recent_cases(&self, upcoming: &[Case]) -> u64 {
        let usual = (self.recent_gap.sum / self.recent_gap.cases.max(1)).max(1);
        let step = upcoming.len().div_ceil(SAMPLED_CASES).max(1);
        let sample = upcoming.iter().skip(step / 2).step_by(step);
        let areas = sample.map(|case| case.span().min(2 * usual).pow(2));
        areas.fold(0, u64::saturating_add) / usual.pow(2) * step as u64
    }
}

/// The work of searching to depth `part`, given that of searching to depth `whole`. A search covers
/// about the square of its depth. In a maze it covers more, so the estimate is low.
fn scaled(work: u64, part: u64, whole: u64) -> u64 {
    if part < whole { work * part / whole * part / whole } else { work }
}
