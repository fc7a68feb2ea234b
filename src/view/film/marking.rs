//! The lengths of places, and the moves that change them.

use super::frames::Frame;
use crate::view::cast::Node;
use crate::view::column::{column, deltas};
use serde_json::{Value as Json, json};

pub struct Marking {
    /// Those of a whole family can add up to more than a word holds.
    lengths: Vec<i128>,
    moves: Vec<Move>,
}

struct Move {
    frame: Frame,
    place: Node,
    count: f64,
    tokens: f64,
}

impl Marking {
    pub fn new(nodes: usize) -> Self {
        Self { lengths: vec![0; nodes], moves: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.moves.len()
    }

    pub fn open(&mut self) {
        let marked = (0..).zip(&self.lengths).filter(|(_, length)| **length != 0);
        self.moves.extend(marked.map(|(place, &length)| Move {
            frame: 0,
            place,
            count: length as f64,
            tokens: length as f64,
        }));
    }

    pub fn is_empty(&self, place: Node) -> bool {
        self.lengths[place as usize] == 0
    }

    pub fn shift(&mut self, frame: Option<Frame>, place: Node, count: i64) {
        let length = &mut self.lengths[place as usize];
        *length += i128::from(count);
        self.moves.extend(frame.map(|frame| Move { frame, place, count: count as f64, tokens: *length as f64 }));
    }

    pub fn json(&self) -> Json {
        let moves = || self.moves.iter();
        json!({
            "length": self.moves.len(),
            "frame": deltas(moves().map(|row| row.frame.into())),
            "place": column(moves().map(|row| row.place.into())),
            "count": column(moves().map(|row| row.count)),
            "tokens": column(moves().map(|row| row.tokens)),
        })
    }
}
