//! The fewest moves between two squares. Nothing here knows of gRPC or of threads.
//!
//! [`search`] is the general engine. [`field`] is one search, remembered, which answers for a
//! knight on an open board without searching again.

mod cancel;
mod case;
mod field;
mod geometry;
mod leap;
mod map;
mod route;
mod rules;
mod scope;
mod search;
mod terrain;
#[cfg(test)]
mod tests;

use knight_proto::UNREACHABLE;

pub use self::{
    cancel::{Cancel, Cancelled},
    case::{BadCase, Case, End},
    geometry::{Leaper, Size, Square},
    route::Route,
    rules::{Obstacles, Rules},
};
use self::{
    field::Field,
    route::Trail,
    scope::{Scope, Strip},
    search::Search,
    terrain::Terrain,
};

/// The fewest moves, or `None` if the target cannot be reached.
pub type Moves = Option<u32>;

/// The result of a search that ran to its end, or word that it did not.
pub type Searched<T> = Result<Result<T, BadCase>, Cancelled>;

/// The buffers that one worker reuses from search to search.
#[derive(Debug, Default)]
pub struct Buffers {
    search: Search,
    trail: Trail,
    open_board: Terrain,
}

/// What all searches share. It holds no state that changes.
#[derive(Debug)]
pub struct Solver {
    /// `None` when every case must get a fresh search.
    field: Option<Field>,
    max_area: u32,
}

impl Solver {
    pub fn new(shortcuts: bool, max_area: u32) -> Self {
        Self { field: shortcuts.then(Field::new), max_area }
    }

    /// The fewest moves in constant time, or `None` if the case needs [`Self::distance`].
    #[inline]
    pub fn look_up(&self, rules: &Rules, case: Case) -> Option<u32> {
        self.field_for(rules, case.size).map(|field| field.on_board(case))
    }

    /// Refuses a board that is too large to search.
    pub fn check_area(&self, size: Size) -> Result<(), BadCase> {
        if size.area() <= self.max_area.into() {
            Ok(())
        } else {
            Err(BadCase::AreaOverLimit { limit: self.max_area })
        }
    }

    /// Searches for the fewest moves.
    pub fn distance(
        &self,
        rules: &Rules,
        case: Case,
        buffers: &mut Buffers,
        cancel: &Cancel,
    ) -> Searched<Moves> {
        let Buffers { search, open_board, .. } = buffers;
        let terrain = match self.terrain(rules, case, open_board) {
            Ok(terrain) => terrain,
            Err(bad) => return Ok(Err(bad)),
        };
        let mut search_in = |scope: Scope| {
            search.distance(terrain, rules.leaper, [case.start, case.target], scope, cancel)
        };
        // Among scattered obstacles a nearly straight route is quick to find. Often it is as short
        // as on the open plane, and otherwise it bounds the search for a shorter one.
        if let (Some(field), Leaper::KNIGHT) = (&self.field, rules.leaper)
            && let Some(found) = search_in(Scope::Strip(Strip::between(case.start, case.target)))?
        {
            let is_shortest = found == field.on_plane(case.start, case.target);
            let shorter = if is_shortest { None } else { search_in(Scope::Within(found - 1))? };
            return Ok(Ok(shorter.or(Some(found))));
        }
        search_in(Scope::Board).map(Ok)
    }

    /// Finds a shortest route.
    pub fn route(
        &self,
        rules: &Rules,
        case: Case,
        buffers: &mut Buffers,
        cancel: &Cancel,
    ) -> Searched<Route> {
        if let Some(field) = self.field_for(rules, case.size) {
            return Ok(route::by_field(field, case));
        }
        let Buffers { search, trail, open_board } = buffers;
        match self.terrain(rules, case, open_board) {
            Ok(terrain) => trail.by_search(search, terrain, rules.leaper, case, cancel),
            Err(bad) => Ok(Err(bad)),
        }
    }

    /// The distance from the case's start to every square, row by row.
    pub fn map(
        &self,
        rules: &Rules,
        case: Case,
        buffers: &mut Buffers,
        cancel: &Cancel,
    ) -> Searched<Vec<i32>> {
        let Buffers { search, open_board, .. } = buffers;
        let terrain = match self.terrain(rules, case, open_board) {
            Ok(terrain) => terrain,
            Err(bad) => return Ok(Err(bad)),
        };
        let width = case.size.width();
        let mut distances = vec![UNREACHABLE; width * case.size.height()];
        map::trace(search, terrain, rules.leaper, case.start, cancel, |x, y, depth| {
            distances[y * width + x] = depth.cast_signed();
        })?;
        Ok(Ok(distances))
    }

    #[inline]
    fn field_for(&self, rules: &Rules, size: Size) -> Option<&Field> {
        let applies =
            rules.leaper == Leaper::KNIGHT && rules.obstacles.is_none() && Field::covers(size);
        self.field.as_ref().filter(|_| applies)
    }

    /// The board to search, once the case is known to be fit for it.
    fn terrain<'a>(
        &self,
        rules: &'a Rules,
        case: Case,
        spare: &'a mut Terrain,
    ) -> Result<&'a Terrain, BadCase> {
        #[cfg(test)]
        assert_ne!(case.size.width(), tests::PANICKING_WIDTH, "a test asked for a panic");

        self.check_area(case.size)?;
        let Some(obstacles) = &rules.obstacles else {
            return Ok(spare.open_up(case.size));
        };
        let terrain = obstacles.terrain();
        if !terrain.is_open(case.start) {
            Err(BadCase::Blocked(End::Start))
        } else if !terrain.is_open(case.target) {
            Err(BadCase::Blocked(End::Target))
        } else {
            Ok(terrain)
        }
    }
}

#[cfg(test)]
pub use tests::PANICKING_WIDTH;
