//! Turns what a narrated run tells into the tables of a page.
//!
//! Each part keeps the present state of its things. It adds rows only while the window is open, and begins with a row
//! for each thing that is there by then. So memory does not grow with the part of a run that is not shown.

mod camera;
mod doings;
mod firings;
mod frames;
mod marking;
mod state;
mod tokens;

pub use camera::Camera;
pub use frames::{Frames, Window};

use super::cast::{Cast, Node, Player};
use super::column::instant;
use super::wiring::Wiring;
use crate::Program;
use crate::hooks::{Initial, Instance, Record};
use crate::report::Exact;
use doings::Doings;
use firings::Firings;
use frames::{Cue, Frame};
use horolog_compiler::model::Model;
use horolog_vm::program::ProcessKind;
use horolog_vm::remark::{Remark, Topic};
use horolog_vm::service::Event;
use horolog_vm::{Decoder, wide};
use marking::Marking;
use state::State;
use std::sync::Arc;
use tokens::Tokens;

/// A window closes once its tables have so many rows.
const MOST_ROWS: usize = 12_000_000;

pub struct Film {
    pub program: Arc<Program>,
    pub cast: Cast,
    pub wiring: Wiring,
    pub frames: Frames,
    pub state: State,
    pub marking: Marking,
    pub tokens: Tokens,
    pub firings: Firings,
    pub doings: Doings,
    /// The rank and the time of the last that was heard, and who that is.
    turn: Option<(i64, i128, Player)>,
    /// Counts all that a process has done, other than to find that it must go on waiting.
    pub deeds: u64,
    /// A rank whose turn spoils the film, unless it does nothing but go on waiting.
    pub on_trial: Option<i64>,
    pub is_spoilt: bool,
    /// The run's goal closes the window, if it is met after so many frames or after this time.
    pub goal_after: Option<(u64, Exact)>,
    pub goal_met: Option<i128>,
}

impl Film {
    pub fn new(model: &Model, program: &Arc<Program>, window: &Window) -> Self {
        let cast = Cast::new(model, program);
        Self {
            wiring: Wiring::default(),
            frames: Frames::new(program, window),
            state: State::new(program),
            marking: Marking::new(cast.nodes),
            tokens: Tokens::new(program),
            firings: Firings::new(cast.nodes),
            doings: Doings::new(cast.nodes),
            program: program.clone(),
            cast,
            turn: None,
            deeds: 0,
            on_trial: None,
            is_spoilt: false,
            goal_after: None,
            goal_met: None,
        }
    }

    fn begin(&mut self, initial: Initial<'_>) {
        self.state.begin(initial);
        self.doings.inputs = self.wiring.inputs(&self.cast);
    }

    /// Is called when the run is over.
    pub fn finish(&mut self) {
        self.open();
        self.state.settle();
    }

    /// Has the present state be frame 0, unless there is one.
    fn open(&mut self) {
        if self.frames.open() {
            self.state.open();
            self.marking.open();
            self.tokens.open(&self.cast);
            self.firings.open(&self.program);
            self.doings.open();
        }
    }

    pub fn spoil(&mut self) {
        self.is_spoilt = true;
        self.frames.close();
    }

    /// The time of the last frame, or of the goal.
    pub fn present(&self) -> Exact {
        Decoder(&self.program).time(self.goal_met.unwrap_or(self.frames.time))
    }

    fn meet_goal(&mut self, time: i128) {
        let is_after =
            |(frames, since): &(u64, Exact)| self.frames.passed > *frames || Decoder(&self.program).time(time) > *since;
        if self.goal_after.as_ref().is_some_and(is_after) {
            self.goal_met = Some(time);
            self.frames.close();
        }
    }

    fn player(&mut self, rank: Option<i64>, time: i128) -> Option<Player> {
        let rank = rank?;
        if self.turn.is_none_or(|turn| (turn.0, turn.1) != (rank, time)) {
            self.end_turn();
            self.turn = Some((rank, time, self.cast.player(&self.program, rank)?));
        }
        self.turn.map(|(.., player)| player)
    }

    fn end_turn(&mut self) {
        self.tokens.end_turn();
        self.firings.end_turn();
    }

    /// Moves on to the frame that an event belongs in. Gives `None` if the window has closed, and no frame before it
    /// opens.
    fn frame(&mut self, cue: Cue) -> Option<Option<Frame>> {
        let Some((rank, time, _)) = self.turn else { return Some(None) };
        self.deeds += 1;
        if self.on_trial == Some(rank) {
            self.spoil();
            return None;
        }
        if self.frames.needs_another(time, rank, cue) {
            if self.frames.is_due(time) {
                self.open();
            }
            let tables = [self.state.rows(), self.marking.rows(), self.tokens.rows(), self.firings.rows()];
            self.frames.add(time, rank, tables.iter().sum::<usize>() + self.doings.rows() >= MOST_ROWS);
        }
        self.frames.enter(rank, cue)
    }

    fn record(&mut self, record: Record<'_>) -> Option<()> {
        if record.event == Event::Start {
            return None;
        }
        let player = self.player(record.rank, record.time);
        let mover = player.and_then(|player| player.node);
        let frame = match mover {
            Some(node) => self.frame(Cue::Step(record.steps + 1, node))?,
            None if record.changed => self.frame(Cue::Input)?,
            None => return None,
        };
        self.tokens.join_step(frame, record.steps);
        self.firings.join_step(frame);
        if let Some(Player { kind: ProcessKind::Agent, node: Some(node), is_listed: true, .. }) = player {
            self.doings.step(frame, node, record.span);
        }
        match (record.event, record.instance, record.value) {
            (Event::Write, ..) if record.changed => self.state.write(frame, &record),
            (Event::Observe, ..) => self.state.observe(frame, &record),
            (Event::Arrive | Event::Depart, Instance::Dense(instance), &[count]) if count != 0 => {
                let (place, arrives) = (self.place(record.subject, instance as i64), record.event == Event::Arrive);
                self.marking.shift(frame, place, if arrives { count } else { -count });
                if self.marking.is_empty(place) {
                    self.doings.starve(frame, place);
                }
                let mover = mover.filter(|&mover| mover != place && frame.is_some())?;
                if arrives { self.wiring.note_use(mover, place) } else { self.wiring.note_use(place, mover) }
            }
            _ => {}
        }
        None
    }

    fn place(&self, place: u32, instance: i64) -> Node {
        self.cast.places[place as usize].troupe.node(instance as u64)
    }

    fn remark(&mut self, remark: Remark<'_>) -> Option<()> {
        let (player, [first, second]) = (self.player(remark.rank, remark.time), remark.numbers);
        match remark.topic {
            Topic::Arc { actor, arc } => self.wiring.fix(actor, arc, remark.numbers),
            Topic::Capacity(place) => {
                let node = self.place(place, first);
                self.wiring
                    .capacities
                    .extend(self.cast.places[place as usize].troupe.is_listed().then_some((node, second)));
            }
            Topic::Attribute(ty) => {
                self.tokens.add_attribute(Decoder(&self.program).take_held(ty, &mut &*remark.value))
            }
            Topic::Token(place) | Topic::Alike(place) | Topic::Claim(place) | Topic::Discard(place) => {
                let (node, frame) = (self.place(place, first), self.frame(Cue::Aside)?);
                self.tokens.hear(frame, &self.cast.places[place as usize], node, &remark);
            }
            Topic::Due => self.firings.due = value(&remark),
            Topic::Begin | Topic::Ripe | Topic::Fire | Topic::Forget => self.hear_of_firing(player?, &remark)?,
            Topic::Goal => self.meet_goal(remark.time),
            Topic::Candidates(_) | Topic::Candidate(_) | Topic::Also(_) | Topic::Alternative => {}
            Topic::LacksTokens(place) | Topic::LacksRoom(place) => {
                self.doings.meet(&remark, Some((self.place(place, first), second)));
            }
            Topic::Clear | Topic::LookAhead | Topic::When | Topic::SelectsNone | Topic::Servers => {
                self.doings.meet(&remark, None);
            }
            Topic::Waits
            | Topic::Blocked
            | Topic::Delay
            | Topic::Awaits
            | Topic::Idles
            | Topic::Sleeps
            | Topic::Done => {
                self.hear_of_wait(player?, &remark)?;
            }
        }
        None
    }

    fn hear_of_firing(&mut self, player: Player, remark: &Remark<'_>) -> Option<()> {
        let (node, frame) = (player.node?, self.frame(Cue::Aside)?);
        self.firings.hear(frame, node, remark, &self.program);
        if remark.topic == Topic::Begin && player.is_listed {
            self.doings.start(frame, node);
        }
        Some(())
    }

    fn hear_of_wait(&mut self, player: Player, remark: &Remark<'_>) -> Option<()> {
        self.end_turn();
        let obstacles = self.doings.take_obstacles();
        self.on_trial.take_if(|rank| remark.rank == Some(*rank) && player.kind == ProcessKind::Transition);
        let node = player.node.filter(|_| player.is_listed)?;
        let is_busy = player.has_one_server && self.firings.is_under_way(node);
        if remark.topic == Topic::Waits && is_busy || remark.topic == Topic::Blocked && obstacles.is_empty() {
            return None;
        }
        let status = self.doings.status(remark.topic, remark.span, obstacles);
        if remark.topic == Topic::Blocked {
            self.firings.block(node, status);
            return None;
        }
        let is_timed = matches!(remark.topic, Topic::Delay | Topic::Awaits);
        let until = is_timed.then(|| instant(&self.program, value(remark))).filter(|until| until.is_finite());
        let is_news = self.doings.would_change(node, status, until) || remark.topic == Topic::Delay;
        if !is_news {
            self.on_trial.take_if(|rank| remark.rank == Some(*rank));
        } else {
            let (deeds, frame) = (self.deeds, self.frame(Cue::Aside)?);
            self.doings.set(frame, node, status, until);
            if player.kind == ProcessKind::Transition {
                self.deeds = deeds;
            }
        }
        Some(())
    }
}

fn value(remark: &Remark<'_>) -> i128 {
    wide::join(remark.value[0], remark.value[1])
}

/// A column's number for a position, or for none.
fn or_none(position: Option<u32>) -> f64 {
    position.map_or(-1.0, f64::from)
}
