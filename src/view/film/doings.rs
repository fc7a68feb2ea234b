//! What each agent and transition is doing, and the engine's reasons why it waits.

use super::frames::Frame;
use crate::Span;
use crate::view::cast::Node;
use crate::view::column::{column, deltas};
use crate::view::nodes::Nodes;
use crate::view::text::Text;
use horolog_vm::remark::{Remark, Topic};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// One more than are named, to tell that there are others.
const MOST_OBSTACLES: usize = 7;

pub struct Doings {
    obstacles: Obstacles,
    is_looking_ahead: bool,
    numbers: FxHashMap<Status, u32>,
    statuses: Vec<Status>,
    /// For each node: what it does, and the last row that says so.
    present: Vec<Option<(Doing, Option<usize>)>>,
    /// For each transition, its input places.
    pub inputs: Vec<Vec<Node>>,
    /// Pairs of a place and a transition that takes from it, and has been found to lack only room.
    held_up: BTreeSet<(Node, Node)>,
    rows: Vec<(Frame, Node, Doing)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Doing {
    status: u32,
    until: Option<f64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Status {
    /// `None` for an agent's step.
    topic: Option<Topic>,
    span: Span,
    obstacles: Obstacles,
    /// Whether it is a transition that has all it needs but room.
    is_held_up: bool,
}

/// Any one of them, if it went, might let the process go on.
pub type Obstacles = SmallVec<[Obstacle; 1]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Obstacle {
    topic: Topic,
    span: Span,
    /// A place, and how much is needed of it.
    lack: Option<(Node, i64)>,
}

impl Doings {
    pub fn new(nodes: usize) -> Self {
        let (obstacles, numbers, statuses, inputs, held_up, rows) = Default::default();
        Self {
            obstacles,
            is_looking_ahead: false,
            numbers,
            statuses,
            present: vec![None; nodes],
            inputs,
            held_up,
            rows,
        }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn open(&mut self) {
        for node in 0..self.present.len() {
            self.present[node].into_iter().for_each(|(it, _)| self.set(Some(0), node as Node, it.status, it.until));
        }
    }

    pub fn meet(&mut self, remark: &Remark<'_>, lack: Option<(Node, i64)>) {
        let obstacle = Obstacle { topic: remark.topic, span: remark.span, lack };
        match remark.topic {
            _ if self.is_looking_ahead => {}
            Topic::LookAhead => self.is_looking_ahead = true,
            Topic::Clear => self.obstacles.clear(),
            _ if self.obstacles.len() == MOST_OBSTACLES || self.obstacles.contains(&obstacle) => {}
            _ => self.obstacles.push(obstacle),
        }
    }

    pub fn take_obstacles(&mut self) -> Obstacles {
        self.is_looking_ahead = false;
        std::mem::take(&mut self.obstacles)
    }

    pub fn status(&mut self, topic: impl Into<Option<Topic>>, span: Span, obstacles: Obstacles) -> u32 {
        // Room is looked for last.
        let (topic, lacks_room) =
            (topic.into(), obstacles.first().is_some_and(|it| matches!(it.topic, Topic::LacksRoom(_))));
        self.number(Status { topic, span, obstacles, is_held_up: lacks_room && topic == Some(Topic::Waits) })
    }

    /// The engine does not wake a transition that waits for room when its tokens go. It still lacks that room, but is
    /// no longer held up by it.
    pub fn starve(&mut self, frame: Option<Frame>, place: Node) {
        while let Some(&(_, taker)) = self.held_up.range((place, 0)..=(place, Node::MAX)).next() {
            self.held_up.remove(&(place, taker));
            let Some((doing, _)) = self.present[taker as usize] else { continue };
            let status = self.number(Status { is_held_up: false, ..self.statuses[doing.status as usize].clone() });
            self.set(frame, taker, status, doing.until);
        }
    }

    fn number(&mut self, status: Status) -> u32 {
        *self.numbers.entry(status).or_insert_with_key(|status| {
            self.statuses.push(status.clone());
            self.statuses.len() as u32 - 1
        })
    }

    pub fn step(&mut self, frame: Option<Frame>, agent: Node, span: Span) {
        let status = self.status(None, span, Obstacles::new());
        self.set(frame, agent, status, None);
    }

    pub fn start(&mut self, frame: Option<Frame>, transition: Node) {
        let status = self.status(Topic::Begin, Span::default(), Obstacles::new());
        self.set(frame, transition, status, None);
    }

    pub fn would_change(&self, node: Node, status: u32, until: Option<f64>) -> bool {
        self.present[node as usize].is_none_or(|(doing, _)| doing != Doing { status, until })
    }

    pub fn set(&mut self, frame: Option<Frame>, node: Node, status: u32, until: Option<f64>) {
        let (doing, last) = (Doing { status, until }, self.present[node as usize].and_then(|(_, row)| row));
        let row = frame.map(|frame| match last {
            Some(last) if self.rows[last].0 == frame || self.rows[last].2 == doing => {
                self.rows[last].2 = doing;
                last
            }
            _ => {
                self.rows.push((frame, node, doing));
                self.rows.len() - 1
            }
        });
        self.present[node as usize] = Some((doing, row));
        if self.statuses[status as usize].is_held_up {
            self.held_up.extend(self.inputs[node as usize].iter().map(|&place| (place, node)));
        }
    }

    pub fn describe(&self, nodes: &Nodes<'_>, text: &Text<'_>, data: &mut Json) {
        let rows = || self.rows.iter();
        data["statuses"] = self.statuses.iter().map(|status| status.json(nodes, text)).collect();
        data["doings"] = json!({
            "length": self.rows.len(),
            "frame": deltas(rows().map(|row| row.0.into())),
            "node": column(rows().map(|row| row.1.into())),
            "status": column(rows().map(|row| row.2.status.into())),
            "until": column(rows().map(|row| row.2.until.unwrap_or(f64::NAN))),
        });
    }
}

impl Status {
    fn json(&self, nodes: &Nodes<'_>, text: &Text<'_>) -> Json {
        let first = self.obstacles.first();
        let (kind, words) = match self.topic {
            None => ("step", format!("has done {}", text.quote(self.span))),
            Some(Topic::Begin) => ("busy", "has started a firing".to_owned()),
            Some(Topic::Delay) => ("delay", format!("takes time for {}", text.quote(self.span))),
            Some(Topic::Idles) => ("wait", "waits until its loop has something to do".to_owned()),
            Some(Topic::Sleeps) => ("wait", "waits for ever".to_owned()),
            Some(Topic::Done) => ("done", "has ended".to_owned()),
            Some(Topic::Awaits) if first.is_none() => ("wait", format!("waits until {}", text.quote(self.span))),
            Some(Topic::Blocked) => ("blocked", self.reasons(nodes, text)),
            _ if self.is_held_up => ("blocked", self.reasons(nodes, text)),
            _ if first.is_some_and(|it| it.topic == Topic::Servers) => ("busy", self.reasons(nodes, text)),
            _ => ("wait", self.reasons(nodes, text)),
        };
        let span = first.filter(|first| first.lack.is_none()).map_or(self.span, |first| first.span);
        let places: Json = self.obstacles.iter().filter_map(|obstacle| Some(obstacle.lack?.0)).collect();
        json!({ "kind": kind, "text": words, "span": text.span(span), "places": places })
    }

    fn reasons(&self, nodes: &Nodes<'_>, text: &Text<'_>) -> String {
        let need = |obstacle: &Obstacle| match (obstacle.topic, obstacle.lack) {
            (Topic::LacksTokens(_), Some((place, 1))) => format!("a ready token in {}", nodes.name(place)),
            (Topic::LacksTokens(_), Some((place, count))) => format!("{count} ready tokens in {}", nodes.name(place)),
            (_, Some((place, 1))) => format!("room in {}", nodes.name(place)),
            (_, Some((place, count))) => format!("room for {count} in {}", nodes.name(place)),
            (Topic::When, _) => format!("its condition to hold: {}", text.quote(obstacle.span)),
            (Topic::Servers, _) => "a free server".to_owned(),
            _ => "a selection other than none".to_owned(),
        };
        let mut needs: Vec<_> = self.obstacles.iter().take(MOST_OBSTACLES - 1).map(need).collect();
        needs.extend((self.obstacles.len() == MOST_OBSTACLES).then(|| "the same elsewhere".to_owned()));
        if needs.is_empty() {
            "can select no arc or server".to_owned()
        } else {
            format!("needs {}", needs.join(", or "))
        }
    }
}
