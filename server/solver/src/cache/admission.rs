//! When a flood is worth its cost. The rule: a shortcut never costs much more than it could save.
//!
//! A flood is *earned* once the searches that it would save have cost about as much. That needs no
//! knowledge of what is to come, so it works across requests. But what comes may not be like what
//! came, so a flood must also be *afforded*: all of them together may cost only what floods have
//! saved so far, and a small share of the searching. One whose cases are in the batch, to be seen,
//! is no gamble and needs no credit.

use foldhash::HashMap;

use crate::{
    bfs::bitboard::Tiling,
    board::{Case, Leaper, Moves, Query, Square},
};

/// How many squares' costs are kept. Past that, the count starts again.
const MOST_ENDS: usize = 3500;

/// A search is costly if no more than this many like it equal a flood.
const COSTLY_SEARCHES_PER_FLOOD: u64 = 16;

/// A search is local if this many like it are less than a flood. Landmarks are too few to be near it.
const LOCAL_SEARCHES_PER_FLOOD: u64 = 128;

/// For this much searching, done or in sight, a patch of a flood may be gambled.
const SEARCHING_PER_GAMBLE: u64 = 6;

/// Getting a flood's fresh memory and filling it take as long as moving this many patches a tile.
pub const STORING_PER_TILE: u64 = 8;

/// A few landmarks help little, so they begin only once detours have cost this many floods.
const FLOODS_OF_DETOURS: u64 = 2;

/// A piece that leaps over whole tiles has near and far squares in each, so landmarks prune none.
const LONGEST_LEG_FOR_LANDMARKS: u32 = 7;

/// A landmark only shortens searches, so each needs this many floods' worth of them.
const FLOODS_PER_LANDMARK: u64 = 2;

/// How many of the latest cases show what the next ones will cost.
const RECENT_CASES: u64 = 32;

/// How many of the upcoming cases stand for them all.
const SAMPLED_CASES: usize = 16;

/// What one case cost, and what its search found.
#[derive(Clone, Copy, Debug)]
pub struct SearchReport<'a> {
    pub question: Query<'a>,
    pub leaper: Leaper,
    pub work: u64,
    pub moves: Moves,
    /// A lower bound that knows nothing of blocked squares.
    pub on_plane: u32,
    /// Where its waves met, if they had to.
    pub crossing: Option<Square>,
}

/// What the searches on one board have cost, in patches moved.
#[derive(Debug, Default)]
pub struct Demand {
    flood_work: u64,
    storing_work: u64,
    /// The work and the depth of the costliest flood.
    largest_flood: (u64, u32),
    cases: u64,
    work: u64,
    /// Of the searches before the first landmark: their work, and the squares of their moves.
    unaided: (u64, u64),
    /// What all the cases would have cost with no flood, at the least.
    plain_work: u64,
    /// What the floods that were gambles have cost.
    gambled: u64,
    recent_work: Recent,
    recent_gap: Recent,
    by_end: HashMap<Square, u64>,
    /// No end has cost more.
    costliest_end: u64,
    /// An end that enough upcoming cases have.
    popular_end: Option<Square>,
    /// The work of finding that there is no route, since it last earned a flood.
    fruitless_work: u64,
    detour_work: u64,
    since_landmark: u64,
    landmarks: u64,
    earned_landmark: Option<Square>,
}

/// The sum over about the [`RECENT_CASES`].
#[derive(Debug, Default)]
struct Recent {
    sum: u64,
    cases: u64,
}

impl Recent {
    fn add(&mut self, value: u64) {
        let oldest = if self.cases < RECENT_CASES { 0 } else { self.sum.div_ceil(RECENT_CASES) };
        (self.sum, self.cases) = (self.sum - oldest + value, RECENT_CASES.min(self.cases + 1));
    }

    /// Low until there have been enough cases, since a few promise little.
    fn mean(&self) -> u64 {
        self.sum / RECENT_CASES
    }
}

impl Demand {
    pub fn new(tiling: Tiling, leaper: Leaper) -> Self {
        // A knight's wave comes to each tile two or three times. Longer legs scatter it more.
        let visits = leaper.long_leg().clamp(2, 16);
        let [flood_work, storing_work] =
            [visits.into(), STORING_PER_TILE].map(|each: u64| each * tiling.tiles() as u64);
        Self { flood_work, storing_work, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        2 * self.by_end.capacity() * size_of::<(Square, u64)>()
    }

    pub fn forget_ends(&mut self) {
        (self.by_end, self.costliest_end) = (HashMap::default(), 0);
    }

    /// For every case, whether it was searched for or looked up in a flood. Returns what it would
    /// have cost with no flood, at the least.
    pub fn note_case(&mut self, work: u64, moves: Moves) -> u64 {
        (self.cases, self.work) = (self.cases + 1, self.work + work);
        self.recent_work.add(work);
        let plain_work = moves.map_or(work, |moves| self.with_no_flood(work, moves));
        self.plain_work += plain_work;
        plain_work.max(work)
    }

    pub fn note_search(&mut self, report: SearchReport) {
        let SearchReport { question, leaper, work, moves, on_plane, crossing } = report;
        let plain_work = self.note_case(work, moves);
        self.recent_gap.add(gap(&question.case));
        if work == 0 {
            return;
        }
        let has_new_ends = self.charge_ends(report);
        let Some(moves) = moves else {
            // A flood from either end rules out all such pairs.
            self.fruitless_work += work;
            if self.fruitless_work >= self.flood_work && self.credit(0).is_some() {
                (self.fruitless_work, self.earned_landmark) = (0, Some(question.case.start));
            }
            return;
        };
        if self.landmarks == 0 {
            let (unaided_work, squares) = &mut self.unaided;
            (*unaided_work, *squares) =
                (*unaided_work + work, squares.saturating_add(u64::from(moves).pow(2)));
        }
        // The open plane bounds a nearly straight route as well as any landmark, and an end that
        // comes again is better served by a flood of its own.
        let is_local = plain_work < self.flood_work / LOCAL_SEARCHES_PER_FLOOD;
        let is_detour = moves > on_plane + 2 + on_plane / 32;
        if is_detour && has_new_ends && !is_local && leaper.long_leg() <= LONGEST_LEG_FOR_LANDMARKS
        {
            self.detour_work += work;
        }
        self.since_landmark += work;
        if self.is_landmark_due(question.upcoming) {
            // Where one costly route passes, so do many.
            self.earned_landmark = crossing.or(Some(question.case.start));
            self.since_landmark = 0;
        }
    }

    /// An end that is to have a flood of its own: a popular one, or one of these.
    pub fn take_shared_end(&mut self, ends: [Square; 2]) -> Option<Square> {
        let end = self.popular_end.take().or_else(|| {
            let end = self.costly_end(ends)?;
            self.gambled += self.flood_price();
            Some(end)
        })?;
        self.by_end.remove(&end);
        // The same work does not pay for a landmark too.
        self.earned_landmark = None;
        Some(end)
    }

    /// Where to put another landmark, if one has been earned.
    pub fn take_landmark(&mut self) -> Option<Square> {
        // Other workers may earn it several times over while one floods, so it counts only now.
        let source = self.earned_landmark.take()?;
        self.landmarks += 1;
        self.gambled += self.flood_price();
        Some(source)
    }

    /// Corrects the estimate of a flood's work.
    pub fn note_flood(&mut self, work: u64, depth: u32) {
        self.flood_work = self.flood_work.max(work);
        self.largest_flood = self.largest_flood.max((work, depth));
    }

    fn flood_price(&self) -> u64 {
        self.flood_work + self.storing_work
    }

    /// A low estimate, by a flood's work and by the searches before any landmark. It may be less than
    /// the case did cost: if only the lucky cases counted, chance would pass for a saving.
    fn with_no_flood(&self, work: u64, moves: u32) -> u64 {
        let (flood_work, depth) = self.largest_flood;
        let (unaided_work, squares) = self.unaided;
        let as_before = u64::from(moves).pow(2).saturating_mul(unaided_work) / squares.max(1);
        scaled(flood_work / 2, moves.into(), depth.into()).max(work).min(as_before)
    }

    /// What may still be gambled, if this much more searching is in sight and saves as the past has.
    /// `None` while in debt.
    fn credit(&self, in_sight: u64) -> Option<u64> {
        let earned = self.plain_work.saturating_sub(self.work) + self.work / SEARCHING_PER_GAMBLE;
        let to_come = earned.saturating_mul(in_sight) / self.work.max(1);
        earned.saturating_add(to_come).checked_sub(self.gambled)
    }

    /// Its own searches have cost a flood, so this one may be paid for afterwards.
    fn costly_end(&self, ends: [Square; 2]) -> Option<Square> {
        if self.costliest_end < self.flood_work || self.credit(0).is_none() {
            return None;
        }
        let costs = ends.into_iter().filter_map(|end| Some((end, *self.by_end.get(&end)?)));
        costs.max_by_key(|it| it.1).filter(|it| it.1 >= self.flood_work).map(|(end, _)| end)
    }

    /// Says whether both ends are new.
    fn charge_ends(&mut self, report: SearchReport) -> bool {
        let SearchReport { question, work, .. } = report;
        if self.by_end.len() >= MOST_ENDS {
            self.by_end.clear();
            self.costliest_end = 0;
        }
        if let Some(end) = self.find_popular_end(report) {
            self.popular_end = Some(end);
            return false;
        }
        // A request with a few easy cases is not worth a table.
        self.work >= self.flood_work / 2
            && question.case.ends().map(|end| self.add_cost(end, work)) == [work; 2]
    }

    fn add_cost(&mut self, end: Square, work: u64) -> u64 {
        let cost = self.by_end.entry(end).or_default();
        *cost += work;
        self.costliest_end = self.costliest_end.max(*cost);
        *cost
    }

    /// After a costly search: the end whose upcoming cases would cost most, if that is more than a
    /// flood.
    fn find_popular_end(&self, report: SearchReport) -> Option<Square> {
        let SearchReport { question, leaper, work, on_plane, .. } = report;
        if work < self.flood_work / COSTLY_SEARCHES_PER_FLOOD {
            return None;
        }
        let cost = |case: &Case| {
            let least = leaper.least_moves(case.start.gap(case.target)).unwrap_or(0);
            scaled(work, least.into(), on_plane.into())
        };
        // Looking no further than this takes a small part of the time that the search did.
        let upcoming = question.upcoming.iter().take(work.try_into().unwrap_or(usize::MAX));
        let is_popular = |&end: &Square| {
            let sharing = upcoming.clone().filter(|case| case.start == end || case.target == end);
            let mut sum = 0;
            sharing.map(cost).position(|cost| {
                sum += cost;
                sum >= self.flood_price()
            })
        };
        let popular = question.case.ends().map(|end| is_popular(&end).map(|cases| (cases, end)));
        popular.into_iter().flatten().min_by_key(|it| it.0).map(|(_, end)| end)
    }

    /// The cases that are known to follow count too, since an early landmark saves the most.
    fn is_landmark_due(&self, upcoming: &[Case]) -> bool {
        let is_wanted = self.detour_work >= FLOODS_OF_DETOURS * self.flood_work
            // Where detours are rare, as on an open board, landmarks would seldom be of use.
            && self.detour_work >= self.work / 4
            // Spacing them out makes a costly search the likeliest to place the next.
            && self.since_landmark >= self.recent_work.mean();
        is_wanted && {
            // A few costly cases in a row promise no more than the average.
            let each = self.recent_work.mean().min(self.work / self.cases.max(1));
            let in_sight = self.like_recent_cases(upcoming) * each;
            let needed = (self.landmarks + 1) * FLOODS_PER_LANDMARK * self.flood_work;
            self.work + in_sight >= needed && self.credit(in_sight) >= Some(self.flood_price())
        }
    }

    /// How many of the recent cases would cost as much as these, to judge by their gaps.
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

/// The work of going part of a distance, given that of going all of it. A wave covers about the
/// square of its depth, and in a maze a part covers more than that says.
fn scaled(work: u64, part: u64, whole: u64) -> u64 {
    if part < whole { work * part / whole * part / whole } else { work }
}
