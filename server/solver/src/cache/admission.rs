//! The admission policy: which distance maps are worth building. Its rule is that the cache never
//! costs much more than it could save.
//!
//! | A map from | Is admitted when |
//! |---|---|
//! | a popular endpoint | the upcoming cases of the batch that share it would cost more than the map |
//! | a costly endpoint | its past searches have cost as much as the map |
//! | one side of a wall | searches that found no route have cost as much as the map |
//! | a landmark | detours have cost two maps, and are a quarter of all searching |
//!
//! The first kind is *needed*: it is sure to pay, so its batch will wait for the memory. The other
//! three follow the break-even rule of the ski rental problem, which needs no knowledge of the
//! future and so works across requests. But the next cases may be unlike the last, so these maps
//! are *speculative*, and also need *credit*: together they may cost only what the cache has saved
//! so far, plus a sixth of the searching.
//!
//! All costs are in units of [work](crate::bfs::frontier).

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use super::build::BatchNeed;
use crate::{
    bfs::frontier::Graph,
    board::{Case, Leaper, Moves, Query, Square},
};

/// The most endpoints whose costs are tracked. When the table is full, it is cleared.
const MAX_TRACKED_ENDPOINTS: usize = 3500;

/// The most popular endpoints that may wait for the build in progress to end.
const MAX_POPULAR_ENDPOINTS: usize = 32;

/// A search is costly if this many like it cost as much as a map.
const COSTLY_SEARCHES_PER_MAP: u64 = 16;

/// A search is local if this many like it cost less than a map. Landmarks are too sparse to help
/// such a search.
const LOCAL_SEARCHES_PER_MAP: u64 = 128;

/// This much search work, done or upcoming, gives one unit of credit.
const SEARCH_WORK_PER_SPECULATION: u64 = 6;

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

/// What one case cost, and what its search found.
#[derive(Clone, Copy, Debug)]
pub struct SearchReport<'a> {
    pub query: Query<'a>,
    pub leaper: Leaper,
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
    /// The work and the depth of the costliest map.
    largest_map: (u64, u32),
    cases: u64,
    work: u64,
    /// For the searches before the first landmark: their work, and the sum of their squared
    /// distances.
    unaided: (u64, u64),
    /// A low estimate of what all the cases would have cost without the cache.
    uncached_work: u64,
    /// What speculative maps have cost.
    speculated: u64,
    recent_work: MovingSum,
    recent_gap: MovingSum,
    work_by_endpoint: HashMap<Square, u64>,
    /// The largest value in `work_by_endpoint`.
    max_endpoint_work: u64,
    /// The endpoints that enough upcoming cases share, in the order that they were found.
    popular_endpoints: VecDeque<(Square, BatchNeed)>,
    /// The work of searches that found no route, since they last led to a map.
    unreachable_work: u64,
    /// The work of searches whose route was well over the open-board distance.
    detour_work: u64,
    /// The work of searches since a landmark last fell due.
    since_landmark: u64,
    /// The work of searches since a batch was last scanned for a popular endpoint.
    since_scan: u64,
    landmarks: u64,
    are_landmarks_full: bool,
    next_landmark: Option<Square>,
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
        // A knight's frontier passes each tile two or three times. Longer legs scatter it more.
        let visits = graph.leaper.long_leg().clamp(2, 16);
        let (slots, tiles) = (graph.slots() as u64, graph.tiling.tiles() as u64);
        let map_work = u64::from(visits) * slots;
        // The build's search buffers cover the blocked tiles too.
        let storing_work = STORING_PER_TILE * slots + 2 * (tiles - slots);
        Self { map_work, storing_work, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        2 * self.work_by_endpoint.capacity() * size_of::<(Square, u64)>()
    }

    pub fn clear_endpoints(&mut self) {
        (self.work_by_endpoint, self.max_endpoint_work) = (HashMap::default(), 0);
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

    pub fn record_search(&mut self, report: SearchReport) {
        let SearchReport { query, leaper, work, moves, heuristic, meeting_square } = report;
        let uncached_work = self.record_case(work, moves);
        self.recent_gap.add(gap(&query.case));
        if work == 0 {
            return;
        }
        let has_new_endpoints = self.charge_endpoints(report);
        let Some(moves) = moves else {
            // A map from either endpoint rules out all pairs across the same wall.
            self.unreachable_work += work;
            if self.unreachable_work >= self.map_work && self.credit(0).is_some() {
                (self.unreachable_work, self.next_landmark) = (0, Some(query.case.start));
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
        if is_detour
            && has_new_endpoints
            && !is_local
            && leaper.long_leg() <= LONGEST_LEG_FOR_LANDMARKS
        {
            self.detour_work += work;
        }
        self.since_landmark += work;
        if !self.are_landmarks_full && self.is_landmark_due(query.upcoming()) {
            // A square on one costly route is likely to be on many.
            self.next_landmark = meeting_square.or(Some(query.case.start));
            self.since_landmark = 0;
        }
    }

    /// Whether this endpoint will be admitted soon, because a batch needs it.
    pub fn is_popular(&self, end: Square) -> bool {
        self.popular_endpoints.iter().any(|&(popular, _)| popular == end)
    }

    /// Admits a map for an endpoint: a popular one, or one of `ends` that has been costly.
    pub fn take_endpoint(&mut self, ends: [Square; 2]) -> Option<(Square, Option<BatchNeed>)> {
        self.popular_endpoints.retain(|(_, need)| need.is_unmet());
        let (end, need) = if let Some((end, need)) = self.popular_endpoints.pop_front() {
            (end, Some(need))
        } else {
            let end = self.costly_endpoint(ends)?;
            self.speculated += self.map_cost();
            (end, None)
        };
        self.work_by_endpoint.remove(&end);
        // The same work does not pay for a landmark too.
        self.next_landmark = None;
        Some((end, need))
    }

    /// Admits a landmark if one is due, and returns its square.
    pub fn take_landmark(&mut self) -> Option<Square> {
        // A landmark can fall due several times while a map is being built, so it is charged only
        // here.
        let source = self.next_landmark.take()?;
        self.landmarks += 1;
        self.speculated += self.map_cost();
        Some(source)
    }

    /// A full set needs no more landmarks, until it is evicted.
    pub fn set_landmarks_full(&mut self, is_full: bool) {
        self.are_landmarks_full = is_full;
    }

    /// Corrects the estimate of a map's work, once one has been built.
    pub fn record_map(&mut self, work: u64, depth: u32) {
        self.map_work = self.map_work.max(work);
        self.largest_map = self.largest_map.max((work, depth));
    }

    fn map_cost(&self) -> u64 {
        self.map_work + self.storing_work
    }

    /// A low estimate of a case's work without the cache, from a map's work and from the searches
    /// before any landmark. It may be less than the real `work`: if only the lucky cases counted,
    /// chance would pass for a saving.
    fn uncached_work(&self, work: u64, moves: u32) -> u64 {
        let (map_work, depth) = self.largest_map;
        let (unaided_work, squares) = self.unaided;
        let as_before = u64::from(moves).pow(2).saturating_mul(unaided_work) / squares.max(1);
        scaled(map_work / 2, moves.into(), depth.into()).max(work).min(as_before)
    }

    /// The work that may still go to speculative maps, assuming that `upcoming_work` saves at the
    /// same rate as past work. Returns `None` while the policy is in debt.
    fn credit(&self, upcoming_work: u64) -> Option<u64> {
        let earned =
            self.uncached_work.saturating_sub(self.work) + self.work / SEARCH_WORK_PER_SPECULATION;
        let to_come = earned.saturating_mul(upcoming_work) / self.work.max(1);
        earned.saturating_add(to_come).checked_sub(self.speculated)
    }

    /// The endpoint whose searches have cost as much as a map. Its map may overdraw the credit.
    fn costly_endpoint(&self, ends: [Square; 2]) -> Option<Square> {
        if self.max_endpoint_work < self.map_work || self.credit(0).is_none() {
            return None;
        }
        let costs =
            ends.into_iter().filter_map(|end| Some((end, *self.work_by_endpoint.get(&end)?)));
        costs.max_by_key(|it| it.1).filter(|it| it.1 >= self.map_work).map(|(end, _)| end)
    }

    /// Charges a search to its endpoints, and returns whether both are new.
    fn charge_endpoints(&mut self, report: SearchReport) -> bool {
        let SearchReport { query, work, .. } = report;
        if self.work_by_endpoint.len() >= MAX_TRACKED_ENDPOINTS {
            self.work_by_endpoint.clear();
            self.max_endpoint_work = 0;
        }
        // A request with a few easy cases is not worth a table.
        let is_tracking = self.work >= self.map_work / 2;
        let totals = is_tracking.then(|| query.case.ends().map(|end| self.add_cost(end, work)));
        self.since_scan += work;
        // Consecutive cases with one endpoint suggest a long run, whose cheap searches add up.
        let is_in_run = query
            .upcoming()
            .first()
            .is_some_and(|next| next.start == query.case.start || next.target == query.case.target);
        let unscanned_work = if is_in_run { self.since_scan } else { work };
        let is_scan_due = unscanned_work >= self.map_work / COSTLY_SEARCHES_PER_MAP
            || totals.iter().flatten().any(|&total| total >= self.map_work);
        if is_scan_due {
            self.since_scan = 0;
        }
        if is_scan_due && let Some(popular) = self.find_popular_endpoint(report) {
            if !self.is_popular(popular.0) && self.popular_endpoints.len() < MAX_POPULAR_ENDPOINTS {
                self.popular_endpoints.push_back(popular);
            }
            return false;
        }
        totals == Some([work; 2])
    }

    fn add_cost(&mut self, end: Square, work: u64) -> u64 {
        let cost = self.work_by_endpoint.entry(end).or_default();
        *cost += work;
        self.max_endpoint_work = self.max_endpoint_work.max(*cost);
        *cost
    }

    /// The endpoint of a search whose upcoming cases would soonest cost more than a map.
    fn find_popular_endpoint(&self, report: SearchReport) -> Option<(Square, BatchNeed)> {
        let SearchReport { query, leaper, work, heuristic, .. } = report;
        let (batch, index) = query.batch?;
        let cost = |case: &Case| {
            let least = leaper.min_moves(case.start.gap(case.target)).unwrap_or(0);
            scaled(work, least.into(), heuristic.into())
        };
        // This limit keeps the scan to a small part of the time that the search took.
        let upcoming = query.upcoming().iter().take(work.try_into().unwrap_or(usize::MAX));
        let is_popular = |&end: &Square| {
            let sharing = upcoming
                .clone()
                .filter(|case| case.ends().contains(&end) && case.size == query.case.size);
            let mut sum = 0;
            sharing.map(cost).position(|cost| {
                sum += cost;
                sum >= self.map_cost()
            })
        };
        let popular = query.case.ends().map(|end| is_popular(&end).map(|cases| (cases, end)));
        let (_, end) = popular.into_iter().flatten().min_by_key(|&(cases, _)| cases)?;
        let reach = self.map_cost().max(work).try_into().unwrap_or(usize::MAX);
        Some((end, BatchNeed { batch: Arc::downgrade(batch), index, reach }))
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
            let upcoming_work = self.like_recent_cases(upcoming) * each;
            let needed = (self.landmarks + 1) * MAPS_OF_SEARCHING_PER_LANDMARK * self.map_work;
            self.work + upcoming_work >= needed
                && self.credit(upcoming_work) >= Some(self.map_cost())
        }
    }

    /// The number of recent cases that would cost as much as the upcoming ones, judged by their
    /// gaps.
    fn like_recent_cases(&self, upcoming: &[Case]) -> u64 {
        let usual = (self.recent_gap.sum / self.recent_gap.cases.max(1)).max(1);
        let step = upcoming.len().div_ceil(SAMPLED_CASES).max(1);
        let sample = upcoming.iter().skip(step / 2).step_by(step);
        let areas = sample.map(|case| gap(case).min(2 * usual).pow(2));
        areas.fold(0, u64::saturating_add) / usual.pow(2) * step as u64
    }
}

fn gap(case: &Case) -> u64 {
    let (dx, dy) = case.start.gap(case.target);
    dx.max(dy).into()
}

/// The work of searching to depth `part`, given that of searching to depth `whole`. A search covers
/// about the square of its depth. In a maze it covers more, so the estimate is low.
fn scaled(work: u64, part: u64, whole: u64) -> u64 {
    if part < whole { work * part / whole * part / whole } else { work }
}
