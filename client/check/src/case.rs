//! One case of judge input.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Square {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub side: i32,
    pub start: Square,
    pub target: Square,
}

impl Case {
    pub fn new(side: i32, start: (i32, i32), target: (i32, i32)) -> Self {
        let [start, target] = [start, target].map(|(x, y)| Square { x, y });
        Self { side, start, target }
    }
}
