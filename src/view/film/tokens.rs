//! Follows each token that has attributes, by the address of its record.

use super::frames::Frame;
use super::{or_none, value};
use crate::Program;
use crate::view::cast::{Cast, Node, PlaceTroupe};
use crate::view::column::{Values, column, deltas};
use horolog_vm::Type;
use horolog_vm::remark::{Remark, Topic};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;

/// How many of the tokens in one place are listed, of those that come together or before the window.
const MOST_AT_ONCE: usize = 1000;

pub struct Tokens {
    addressed: FxHashMap<i64, Token>,
    /// For each place, the oldest first.
    alike: FxHashMap<Node, VecDeque<Token>>,
    /// Those of the coming token.
    attributes: SmallVec<[Option<i128>; 2]>,
    /// By type of token, the identities that have left in the present step, whose count this is too.
    handed: FxHashMap<usize, VecDeque<u64>>,
    step: u64,
    identities: u64,
    arrivals: i64,
    /// The rows claimed in this turn, which belong to its step if one follows.
    just_claimed: Vec<usize>,
    rows: Vec<Row>,
    values: Values,
}

#[derive(Clone)]
struct Token {
    place: Node,
    identity: u64,
    /// The least goes first.
    order: (i128, i64),
    attributes: SmallVec<[Option<i128>; 2]>,
    is_claimed: bool,
    row: Option<usize>,
}

struct Row {
    frame: Frame,
    place: Node,
    identity: u64,
    order: (i128, i64),
    claimed: Option<Frame>,
    left: Option<Frame>,
}

impl Tokens {
    pub fn new(program: &Arc<Program>) -> Self {
        Self {
            addressed: FxHashMap::default(),
            alike: FxHashMap::default(),
            attributes: SmallVec::new(),
            handed: FxHashMap::default(),
            step: 0,
            identities: 0,
            arrivals: 0,
            just_claimed: Vec::new(),
            rows: Vec::new(),
            values: Values::new(program),
        }
    }

    pub fn rows(&self) -> usize {
        self.rows.len() + self.values.len()
    }

    pub fn open(&mut self, cast: &Cast) {
        let mut tokens: Vec<_> = self.addressed.values_mut().chain(self.alike.values_mut().flatten()).collect();
        tokens.sort_unstable_by_key(|token| (token.place, !token.is_claimed, token.order));
        for tokens in tokens.chunk_by_mut(|a, b| a.place == b.place) {
            let place = cast.place_of(tokens[0].place);
            for token in tokens.iter_mut().take(MOST_AT_ONCE) {
                token.list(0, &place.attributes, &mut self.rows, &mut self.values);
            }
        }
    }

    pub fn add_attribute(&mut self, held: Option<i128>) {
        self.attributes.push(held);
    }

    pub fn end_turn(&mut self) {
        self.just_claimed.clear();
    }

    pub fn join_step(&mut self, frame: Option<Frame>, step: u64) {
        self.just_claimed.drain(..).for_each(|row| self.rows[row].claimed = frame);
        if std::mem::replace(&mut self.step, step) != step {
            self.handed.values_mut().for_each(VecDeque::clear);
        }
    }

    pub fn hear(&mut self, frame: Option<Frame>, place: &PlaceTroupe, node: Node, remark: &Remark<'_>) {
        let number = remark.numbers[1];
        match remark.topic {
            Topic::Token(_) => {
                let token = self.make(frame, place, node, if place.has_key { value(remark) } else { 0 });
                self.addressed.insert(number, token);
            }
            Topic::Alike(_) => {
                for _ in 0..number.min(MOST_AT_ONCE as i64) {
                    let token = self.make(frame, place, node, 0);
                    let alike = self.alike.entry(node).or_default();
                    alike.extend((alike.len() < MOST_AT_ONCE).then_some(token));
                }
            }
            Topic::Claim(_) => self.claim(frame, node, number, place.is_lifo),
            _ => {
                let Some(token) = self.addressed.remove(&number) else { return };
                self.handed.entry(place.token_type).or_default().push_back(token.identity);
                token.row.into_iter().for_each(|row| self.rows[row].left = frame);
            }
        }
        self.attributes.clear();
    }

    fn make(&mut self, frame: Option<Frame>, place: &PlaceTroupe, node: Node, key: i128) -> Token {
        let identity = self.handed.get_mut(&place.token_type).and_then(VecDeque::pop_front).unwrap_or_else(|| {
            self.identities += 1;
            self.identities
        });
        self.arrivals += 1;
        let (order, attributes) =
            ((key, if place.is_lifo { -self.arrivals } else { self.arrivals }), self.attributes.clone());
        let mut token = Token { place: node, identity, order, attributes, is_claimed: false, row: None };
        frame.into_iter().for_each(|frame| token.list(frame, &place.attributes, &mut self.rows, &mut self.values));
        token
    }

    /// A starting token may get its address only now.
    fn claim(&mut self, frame: Option<Frame>, place: Node, address: i64, is_lifo: bool) {
        if !self.addressed.contains_key(&address) {
            let alike = self.alike.entry(place).or_default();
            self.addressed
                .extend(if is_lifo { alike.pop_back() } else { alike.pop_front() }.map(|token| (address, token)));
        }
        let Some(token) = self.addressed.get_mut(&address) else { return };
        token.is_claimed = true;
        if let Some(row) = token.row {
            self.rows[row].claimed = frame;
            self.just_claimed.push(row);
        }
    }

    pub fn json(&self) -> Json {
        let mut by_order: Vec<_> = (0..self.rows.len()).collect();
        by_order.sort_by_key(|&row| self.rows[row].order);
        let mut ranks = vec![0.0; self.rows.len()];
        by_order.into_iter().zip(0..).for_each(|(row, rank)| ranks[row] = f64::from(rank));
        let rows = || self.rows.iter();
        json!({
            "length": self.rows.len(),
            "frame": deltas(rows().map(|row| row.frame.into())),
            "place": column(rows().map(|row| row.place.into())),
            "identity": deltas(rows().map(|row| row.identity as f64)),
            "claimed": deltas(rows().map(|row| or_none(row.claimed))),
            "left": deltas(rows().map(|row| or_none(row.left))),
            "order": deltas(ranks.iter().copied()),
            "attributes": self.values.json(),
        })
    }
}

impl Token {
    fn list(&mut self, frame: Frame, types: &[Type], rows: &mut Vec<Row>, values: &mut Values) {
        let Self { place, identity, order, .. } = *self;
        self.row = Some(rows.len());
        rows.push(Row { frame, place, identity, order, claimed: self.is_claimed.then_some(frame), left: None });
        types.iter().zip(&self.attributes).for_each(|(ty, held)| values.push(*ty, *held));
    }
}
