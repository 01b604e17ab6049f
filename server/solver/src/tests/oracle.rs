//! The textbook breadth-first search that every answer is compared with. It shares no code with the
//! solver.

use std::collections::VecDeque;

use fastrand::Rng;

pub type Xy = (i32, i32);

pub const KNIGHT: Xy = (1, 2);

#[derive(Clone, Debug)]
pub struct Board {
    pub width: i32,
    pub height: i32,
    /// Row by row.
    pub blocked: Vec<bool>,
}

pub fn moves((a, b): Xy) -> [Xy; 8] {
    [(a, b), (a, -b), (-a, b), (-a, -b), (b, a), (b, -a), (-b, a), (-b, -a)]
}

impl Board {
    pub fn open(width: i32, height: i32) -> Self {
        Self { width, height, blocked: vec![false; (width * height) as usize] }
    }

    /// Each square is blocked with the probability `share`.
    pub fn scattered(width: i32, height: i32, share: f64, rng: &mut Rng) -> Self {
        Self { width, height, blocked: (0..width * height).map(|_| rng.f64() < share).collect() }
    }

    /// One corridor that winds through the whole board, between walls too thick for a knight.
    pub fn winding(side: i32) -> Self {
        let is_wall = |(x, y): Xy| y % 6 >= 4 && if y / 6 % 2 == 0 { x < side - 4 } else { x >= 4 };
        Self {
            blocked: Self::open(side, side).squares().map(is_wall).collect(),
            width: side,
            height: side,
        }
    }

    /// As a board file.
    pub fn to_text(&self) -> String {
        let mark = |&blocked: &bool| if blocked { '#' } else { '.' };
        let rows = self.blocked.chunks(self.width as usize);
        rows.flat_map(|row| row.iter().map(mark).chain(['\n'])).collect()
    }

    pub fn squares(&self) -> impl Iterator<Item = Xy> + use<> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    pub fn index(&self, (x, y): Xy) -> usize {
        (y * self.width + x) as usize
    }

    #[inline]
    pub fn is_open(&self, (x, y): Xy) -> bool {
        0 <= x && x < self.width && 0 <= y && y < self.height && !self.blocked[self.index((x, y))]
    }

    pub fn random_open_square(&self, rng: &mut Rng) -> Xy {
        std::iter::repeat_with(|| (rng.i32(0..self.width), rng.i32(0..self.height)))
            .find(|&square| self.is_open(square))
            .unwrap()
    }

    /// The moves to each square, or -1.
    pub fn distances(&self, leaper: Xy, start: Xy) -> Vec<i32> {
        self.search(leaper, start, None)
    }

    pub fn distance(&self, leaper: Xy, start: Xy, target: Xy) -> i32 {
        self.search(leaper, start, Some(target))[self.index(target)]
    }

    fn search(&self, leaper: Xy, start: Xy, stop_at: Option<Xy>) -> Vec<i32> {
        let mut distances = vec![-1; self.blocked.len()];
        distances[self.index(start)] = 0;
        let mut queue = VecDeque::from([start]);
        while let Some((x, y)) = queue.pop_front().filter(|&square| Some(square) != stop_at) {
            let distance = distances[self.index((x, y))];
            for (dx, dy) in moves(leaper) {
                let next = (x + dx, y + dy);
                if self.is_open(next) && distances[self.index(next)] < 0 {
                    distances[self.index(next)] = distance + 1;
                    queue.push_back(next);
                }
            }
        }
        distances
    }
}

/// The right output for clean judge input.
pub fn judge(input: &str) -> String {
    let numbers: Vec<i32> =
        input.split_whitespace().skip(1).map(|word| word.parse().unwrap()).collect();
    let answer = |case: &[i32]| {
        Board::open(case[0], case[0]).distance(KNIGHT, (case[1], case[2]), (case[3], case[4]))
    };
    numbers.chunks(5).map(|case| answer(case).to_string() + "\n").collect()
}
