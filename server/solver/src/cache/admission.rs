//! The admission policy: what is worth building. Its rule is that the cache never costs much more
//! than it could save.
//!
//! | Item | Is admitted when |
//! |---|---|
//! | an endpoint's map | that endpoint's searches have cost as much as the map |
//! | the index | the searches for counts have cost as much as the index, or the rest of a batch will |
//! | a landmark by a wall | the searches that found no route have cost as much as its map |
//! | any other landmark | a quarter of all searching is on detours |
//!
//! The first three are the break-even rule of the ski rental problem, which needs no knowledge of the
//! future and so works across requests. Landmarks also need [credit](super::credit).
//!
//! All costs are in units of [work](crate::bfs::frontier).

use std::collections::VecDeque;

use super::{credit::Credit, endpoint_costs::EndpointCosts, forecast::Forecast};
use crate::{
    bfs::{graph::Graph, landmarks::MAX_LANDMARKS},
    board::{Case, Moves, Square},
};

/// The most items that may be waiting to be built.
const MAX_DUE: usize = 96;

/// Allocating a map and filling it in take as long as this much work for each tile.
pub const STORING_PER_TILE: u64 = 8;

/// A search is local if this many like it cost less than a map. Landmarks are too sparse to help
/// such a search.
const LOCAL_SEARCHES_PER_MAP: u64 = 128;

/// A piece that leaps over whole tiles has near and far squares in each, so landmarks prune none.
const LONGEST_LEG_FOR_LANDMARKS: u32 = 7;

/// Something that the cache can build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// The distance map of a square, which answers every case that has it as an endpoint.
    Map(Square),
    /// One more landmark, at this square.
    Landmark(Square),
    /// The distance index, unless the cuts show that it costs more than this much work.
    Index { paid: u64 },
}

/// What one case cost, and what its search found.
#[derive(Clone, Copy, Debug)]
pub struct SearchReport<'a> {
    pub case: Case,
    pub with_route: bool,
    /// The cases that follow it in its batch.
    pub upcoming: &'a [Case],
    pub work: u64,
    pub moves: Moves,
    /// A lower bound that knows nothing of blocked squares.
    pub heuristic: u32,
    /// Where the frontiers met, if they did.
    pub meeting_square: Option<Square>,
}

/// Tracks what the searches on one board have cost, and chooses what to build.
#[derive(Debug, Default)]
pub struct AdmissionPolicy {
    /// The estimated work of the search that builds a map.
    map_work: u64,
    storing_work: u64,
    may_have_landmarks: bool,
    /// What the index would cost, which is a guess until the board has been cut. It is `None` once
    /// the index is built, and if it can never fit.
    index_cost: Option<u64>,
    /// The items that have been admitted and are not built yet, oldest first.
    due: VecDeque<Item>,
    /// The work of all the searches.
    work: u64,
    /// The work of those for counts.
    count_work: u64,
    /// The work of those that found no route, since they last led to a landmark.
    unreachable_work: u64,
    /// The work of those whose route was well over the open-board distance.
    detour_work: u64,
    /// The work of those since a landmark was last admitted.
    since_landmark: u64,
    has_routes: bool,
    endpoint_costs: EndpointCosts,
    credit: Credit,
    forecast: Forecast,
}

/// The work that takes as long as building an index of this many open squares and entries.
pub fn index_cost(squares: u64, entries: u64) -> u64 {
    12 * squares + entries / 6
}

impl AdmissionPolicy {
    pub fn new(graph: Graph) -> Self {
        let (slots, tiles) = (graph.slots() as u64, graph.tiling.tiles() as u64);
        // A slot is 32 squares, of which most are open. On a map of a town or a building, a label has
        // one to two entries for each square of the board's side.
        let squares = 24 * slots;
        Self {
            map_work: graph.map_work(),
            // The build's search buffers cover the blocked tiles too.
            storing_work: STORING_PER_TILE * slots + 2 * (tiles - slots),
            may_have_landmarks: graph.leaper.long_leg() <= LONGEST_LEG_FOR_LANDMARKS,
            index_cost: Some(index_cost(squares, squares * (2 * squares).isqrt())),
            ..Self::default()
        }
    }

    /// The item to build next. It stays first until the end of its build is recorded.
    pub fn first_due(&self) -> Option<Item> {
        self.due.front().copied()
    }

    /// Whether any route has been searched for. The index gives only counts, so routes still gain
    /// from maps and landmarks.
    pub fn has_routes(&self) -> bool {
        self.has_routes
    }

    /// Whether some cases would cost more than what is due, so that they gain by its being built
    /// before them.
    pub fn is_worth_building_before(&self, upcoming: &[Case]) -> bool {
        let cost = match self.first_due() {
            Some(Item::Landmark(_)) => Some(self.map_cost() * self.due.len() as u64),
            Some(Item::Index { .. }) => self.index_cost,
            Some(Item::Map(_)) | None => None,
        };
        cost.is_some_and(|cost| self.forecast.work_of(upcoming) >= cost)
    }

    /// Makes the index the only item that is due, whatever it costs.
    pub fn demand_index(&mut self) {
        self.due = [Item::Index { paid: u64::MAX }].into();
    }

    /// Records that the first item, a map or a landmark, has been built with this much work.
    pub fn record_map(&mut self, work: u64) {
        if let Some(Item::Map(source)) = self.due.pop_front() {
            // The searches that ran during the build must not pay for the same map again.
            self.endpoint_costs.remove(source);
        }
        self.map_work = self.map_work.max(work);
    }

    /// Records that the index has been built. What fell due meanwhile is no longer needed.
    pub fn record_index(&mut self) {
        self.due.clear();
        self.index_cost = None;
    }

    /// Records that the index was not built, since it has this higher cost or, with `None`, can never
    /// fit.
    pub fn record_index_cost(&mut self, cost: Option<u64>) {
        self.due.pop_front();
        self.index_cost = cost;
    }

    /// Records that there was no memory for the first item, which has to be paid for again.
    pub fn record_refusal(&mut self) {
        match self.due.pop_front() {
            // The price doubles, or each case of a long batch would cut the board again.
            Some(Item::Index { .. }) => {
                self.index_cost =
                    self.index_cost.map(|it| it.max(self.count_work).saturating_mul(2));
            }
            Some(Item::Landmark(_)) => self.credit.refund(self.map_cost()),
            Some(Item::Map(_)) | None => {}
        }
    }

    /// `landmarks` is the number that the cache has now.
    pub fn record_search(&mut self, report: SearchReport, landmarks: usize) {
        let SearchReport { case, with_route, upcoming, work, moves, heuristic, meeting_square } =
            report;
        let unaided_work = self.credit.record_search(work, moves, self.map_work);
        self.forecast.record(case, work);
        self.work += work;
        self.has_routes |= with_route;
        if work == 0 {
            return;
        }
        let has_new_endpoints = case.ends().map(|end| self.charge(end, work)) == [true; 2];
        if !with_route {
            self.charge_index(work, upcoming);
        }
        let Some(moves) = moves else {
            // A landmark at either endpoint rules out all pairs across the same wall, so the
            // searches that run while one is due do not pay for another.
            self.unreachable_work += if self.due.is_empty() { work } else { 0 };
            if self.unreachable_work >= self.map_work && self.credit.balance(0).is_some() {
                self.unreachable_work = 0;
                self.admit_landmark(case.start, landmarks);
            }
            return;
        };
        // The open-board distance bounds a nearly straight route as well as any landmark, and an
        // endpoint that recurs is better served by a map of its own.
        let is_detour = moves > heuristic + 2 + heuristic / 32;
        let is_local = unaided_work.max(work) < self.map_work / LOCAL_SEARCHES_PER_MAP;
        if is_detour && has_new_endpoints && !is_local && self.may_have_landmarks {
            self.detour_work += work;
        }
        self.since_landmark += work;
        if landmarks < MAX_LANDMARKS && self.is_landmark_due(upcoming) {
            // A square on one costly route is likely to be on many.
            self.admit_landmark(meeting_square.unwrap_or(case.start), landmarks);
        }
    }

    /// Records one search that answered many cases from `source`.
    pub fn record_sweep(&mut self, source: Square, work: u64) {
        self.work += work;
        self.charge(source, work);
        self.charge_index(work, &[]);
    }

    /// Charges a search to an endpoint, and admits the endpoint's map if that is now paid for.
    /// Returns whether the endpoint is known to be new.
    fn charge(&mut self, end: Square, work: u64) -> bool {
        // A board with a few easy cases is not worth a table.
        if self.work < self.map_work / 2 {
            return false;
        }
        let total = self.endpoint_costs.add(end, work);
        // One search shows nothing of the next, however much it costs.
        if total > work && total >= self.map_cost() {
            self.endpoint_costs.remove(end);
            self.admit(Item::Map(end));
        }
        total == work
    }

    /// Charges a search to the index, and admits the index if that is now paid for.
    fn charge_index(&mut self, work: u64, upcoming: &[Case]) {
        self.count_work += work;
        let Some(cost) = self.index_cost else { return };
        let past = Some(self.count_work).filter(|&work| work >= cost);
        if let Some(paid) = past.max(self.forecast.least_work_if_over(upcoming, cost))
            && !self.due.iter().any(|item| matches!(item, Item::Index { .. }))
        {
            self.admit(Item::Index { paid });
        }
    }

    /// Upcoming cases count too, since an early landmark saves the most.
    fn is_landmark_due(&self, upcoming: &[Case]) -> bool {
        // Where detours are rare, as on an open board, landmarks would seldom be of use.
        self.detour_work >= self.map_work.max(self.work / 4)
            // Spacing landmarks out makes a costly search the likeliest to place the next one.
            && self.since_landmark >= self.forecast.recent_work()
            && self.credit.balance(self.forecast.work_of(upcoming)) >= Some(self.map_cost())
    }

    fn admit_landmark(&mut self, source: Square, built: usize) {
        let due = self.due.iter().filter(|item| matches!(item, Item::Landmark(_))).count();
        if built + due < MAX_LANDMARKS && self.admit(Item::Landmark(source)) {
            self.credit.spend(self.map_cost());
        }
        self.since_landmark = 0;
    }

    fn admit(&mut self, item: Item) -> bool {
        let is_admitted = self.due.len() < MAX_DUE && !self.due.contains(&item);
        if is_admitted {
            self.due.push_back(item);
        }
        is_admitted
    }

    fn map_cost(&self) -> u64 {
        self.map_work + self.storing_work
    }
}
