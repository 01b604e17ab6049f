//! Cases that are asked together, so that those with an endpoint in common can share one search.
//!
//! A batch is cut into *parts*, which any threads may solve in any order. A part is one case, or a
//! *group* of cases that share an endpoint. A group's cases are searched one by one until the rest
//! look dearer than a *sweep*: one breadth-first search from the shared endpoint, which notes the
//! depth of each wanted square and stops at the last. So a part costs a few sweeps at most. A sweep
//! uses the thread's own buffers, and stores nothing.
//!
//! If the board has a distance index, there are no groups, and a part is a run of cases.

use std::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use foldhash::{HashMap, HashMapExt};

use crate::{
    Error, Solver, Square,
    bfs::{
        graph::Graph,
        single_source::{self, Until},
    },
    board::{Case, Moves},
    cache::Cache,
    search::{self, Search, Workspace},
};

/// Fewer cases than this seldom pay for a sweep, and random pairs often share an endpoint by chance.
const MIN_GROUP: u32 = 8;

/// The cases in a part when the index answers them, which take some tens of microseconds.
const INDEXED_CASES_PER_PART: usize = 256;

// A result is its count, or one of these. No count comes near them.
const UNANSWERED: u32 = u32::MAX;
const UNREACHABLE: u32 = u32::MAX - 1;
const START_BLOCKED: u32 = u32::MAX - 2;
const TARGET_BLOCKED: u32 = u32::MAX - 3;

/// Cases for one solver, none of them a look-up, and their results so far.
#[derive(Debug)]
pub struct Batch {
    /// The cases that are in no group come first, in their given order, and then each group's.
    cases: Vec<Case>,
    /// For each of `cases`, the caller's number for it.
    numbers: Vec<u32>,
    results: Vec<AtomicU32>,
    ungrouped: usize,
    /// How many of the cases that are in no group make a part.
    run: usize,
    groups: Vec<Group>,
}

#[derive(Debug)]
struct Group {
    shared_end: Square,
    cases: Range<usize>,
}

impl Batch {
    /// The most memory that a batch keeps for each case.
    pub const BYTES_PER_CASE: usize = size_of::<Case>() + 2 * size_of::<u32>() + size_of::<Group>();

    /// Each case is a number of the caller's choice, a start and a target. It must be one for which
    /// [`Options::look_up`](crate::pooled::Options::look_up) gave `None`.
    #[must_use]
    pub fn new(solver: &Solver, cases: &[(u32, Square, Square)]) -> Self {
        if solver.has_complete_index() {
            return Self::of(solver, cases, Vec::new(), INDEXED_CASES_PER_PART);
        }
        let may_group = solver.options.table.is_some() && cases.len() >= MIN_GROUP as usize;
        let uses = if may_group { count_endpoints(cases) } else { HashMap::new() };
        let uses_of = |end| uses.get(&end).copied().unwrap_or(0);
        let (mut ordered, mut grouped) = (Vec::with_capacity(cases.len()), Vec::new());
        for &case @ (_, start, target) in cases {
            let (by_start, by_target) = (uses_of(start), uses_of(target));
            if by_start.max(by_target) < MIN_GROUP {
                ordered.push(case);
            } else {
                grouped.push((if by_target > by_start { target } else { start }, case));
            }
        }
        grouped.sort_by_key(|(end, _)| (end.y, end.x));

        let groups = (grouped.chunk_by(|a, b| a.0 == b.0))
            .map(|group| {
                let first = ordered.len();
                ordered.extend(group.iter().map(|&(_, case)| case));
                Group { shared_end: group[0].0, cases: first..ordered.len() }
            })
            .collect();
        Self::of(solver, &ordered, groups, 1)
    }

    fn of(
        solver: &Solver,
        ordered: &[(u32, Square, Square)],
        groups: Vec<Group>,
        run: usize,
    ) -> Self {
        let size = solver.board.size;
        Self {
            cases: ordered.iter().map(|&(_, start, target)| Case { size, start, target }).collect(),
            numbers: ordered.iter().map(|&(number, ..)| number).collect(),
            results: ordered.iter().map(|_| AtomicU32::new(UNANSWERED)).collect(),
            ungrouped: groups.first().map_or(ordered.len(), |group| group.cases.start),
            run,
            groups,
        }
    }

    /// The number of parts, each of which must be given to [`Search::solve_part`].
    #[must_use]
    pub fn parts(&self) -> usize {
        self.runs() + self.groups.len()
    }

    fn runs(&self) -> usize {
        self.ungrouped.div_ceil(self.run)
    }

    /// Each case's number and outcome, in no particular order.
    pub fn outcomes(&self) -> impl Iterator<Item = (u32, Result<Moves, Error>)> {
        let outcome = |(case, result): (&Case, &AtomicU32)| match result.load(Relaxed) {
            UNANSWERED => Err(Error::Cancelled),
            UNREACHABLE => Ok(None),
            START_BLOCKED => Err(Error::Blocked(case.start)),
            TARGET_BLOCKED => Err(Error::Blocked(case.target)),
            moves => Ok(Some(moves)),
        };
        self.numbers.iter().copied().zip(self.cases.iter().zip(&self.results).map(outcome))
    }

    fn set_outcome(&self, index: usize, outcome: Result<Moves, Error>) {
        let result = match outcome {
            Ok(moves) => moves.unwrap_or(UNREACHABLE),
            Err(Error::Blocked(square)) if square == self.cases[index].start => START_BLOCKED,
            Err(Error::Blocked(_)) => TARGET_BLOCKED,
            Err(_) => UNANSWERED,
        };
        self.results[index].store(result, Relaxed);
    }

    fn is_answered(&self, index: usize) -> bool {
        self.results[index].load(Relaxed) != UNANSWERED
    }
}

/// How many cases have each square as an endpoint.
fn count_endpoints(cases: &[(u32, Square, Square)]) -> HashMap<Square, u32> {
    let mut uses = HashMap::with_capacity(cases.len());
    for &(_, start, target) in cases {
        *uses.entry(start).or_default() += 1;
        *uses.entry(target).or_default() += 1;
    }
    uses.retain(|_, &mut count| count >= MIN_GROUP);
    uses.shrink_to_fit();
    uses
}

impl Search<'_> {
    /// Solves one part of a batch that was made for this solver. A cancel leaves cases unanswered.
    pub fn solve_part(&mut self, batch: &Batch, part: usize) {
        match part.checked_sub(batch.runs()) {
            None => {
                let first = part * batch.run;
                self.solve_run(batch, first..batch.ungrouped.min(first + batch.run));
            }
            Some(group) => _ = self.solve_group(batch, &batch.groups[group]),
        }
    }

    /// Answers what the index can, and then searches for the rest.
    fn solve_run(&mut self, batch: &Batch, run: Range<usize>) {
        if let Some(index) =
            self.solver.cache.as_ref().map(Cache::index).as_deref().and_then(Option::as_ref)
        {
            index.look_up_all(&batch.cases[run.clone()], |at, found| {
                if let Some(moves) = found {
                    batch.set_outcome(run.start + at, Ok(moves));
                    self.workspace.cases += 1;
                    self.workspace.cache_hits += 1;
                }
            });
        }
        for at in run.filter(|&at| !batch.is_answered(at)) {
            let upcoming = batch.cases.get(at + 1..batch.ungrouped).unwrap_or(&[]);
            self.solve_case(batch, at, upcoming);
            self.help_to_build(upcoming);
        }
    }

    /// A long batch ends sooner if it does a step of the cache's build after each search. It would
    /// otherwise search without the cache for as long as the build shares a thread with it.
    fn help_to_build(&mut self, upcoming: &[Case]) {
        if let Some(cache) = self.solver.cache.as_ref().filter(|cache| cache.has_build_due()) {
            let step = cache.build_step_for(self.solver.graph(), upcoming);
            self.workspace.items_built += u64::from(step == Some(true));
        }
    }

    fn solve_case(&mut self, batch: &Batch, index: usize, upcoming: &[Case]) {
        let solution = self.solve(batch.cases[index], false, upcoming);
        batch.set_outcome(index, solution.map(|solution| solution.moves));
    }

    fn solve_group(&mut self, batch: &Batch, group: &Group) -> Result<(), Error> {
        // The index may have been built since the batch was planned.
        if self.solver.has_complete_index() {
            self.solve_run(batch, group.cases.clone());
            return Ok(());
        }
        let farthest = batch.cases[group.cases.clone()].iter().map(|case| case.span()).max();
        let mut sweep_work = estimate_sweep(self.solver.graph(), farthest.unwrap_or(0));
        let (mut searched, mut search_work) = (0, 0);
        let mut unanswered = group.cases.len() as u64;
        for index in group.cases.clone().filter(|&index| !batch.is_answered(index)) {
            self.cancel.check()?;
            let work_before = self.workspace.bfs.work();
            self.solve_case(batch, index, &[]);
            search_work += self.workspace.bfs.work() - work_before;
            (searched, unanswered) = (searched + 1, unanswered.saturating_sub(1));

            let remaining_work = search_work * unanswered / searched;
            if remaining_work > sweep_work {
                // A wall can make the sweep far longer than the gaps suggest, and one square that
                // cannot be reached makes it cover the board. So it has a limit, and the next
                // sweep must promise more than this one was allowed.
                sweep_work = 2 * remaining_work;
                let rest = index + 1..group.cases.end;
                unanswered -= self.sweep(batch, group.shared_end, rest, sweep_work)?;
            }
        }
        Ok(())
    }

    /// Answers those of `cases` that a sweep reaches within `max_work`, and returns their number.
    fn sweep(
        &mut self,
        batch: &Batch,
        source: Square,
        cases: Range<usize>,
        max_work: u64,
    ) -> Result<u64, Error> {
        let Workspace { bfs, open_board, cases: answered, .. } = self.workspace;
        let graph = search::graph_from(self.solver, source, open_board)?;
        let other_end = |index: usize| batch.cases[index].other_end(source);
        let may_be_found =
            |&index: &usize| !batch.is_answered(index) && graph.may_join(source, other_end(index));
        let wanted: Vec<usize> = cases.filter(may_be_found).collect();

        let work_before = bfs.work();
        let targets = wanted.iter().map(|&index| other_end(index));
        let until = Until::Last { max_work };
        let found = single_source::find(bfs, graph, source, targets, until, self.cancel)?;
        if let Some(cache) = &self.solver.cache {
            cache.record_sweep(graph, source, bfs.work() - work_before);
        }
        let mut count = 0;
        for index in wanted {
            if let Some(moves) = found.moves_to(graph, other_end(index)) {
                batch.set_outcome(index, Ok(moves));
                count += 1;
            }
        }
        *answered += count;
        Ok(count)
    }
}

/// The work of a sweep that must reach this many squares in each direction.
fn estimate_sweep(graph: Graph, reach: u64) -> u64 {
    let size = graph.tiling.size();
    let covered = |side: usize| (2 * reach + 8).min(side as u64);
    graph.map_work() * covered(size.width()) / size.width() as u64 * covered(size.height())
        / size.height() as u64
}
