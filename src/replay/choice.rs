//! Choices in the model's own terms, and how they answer the questions that one program asks.

use super::happening::{actor, turn_name};
use super::parting::{Parting, Trouble};
use crate::compiled::lock;
use crate::hooks::{Chooser, Occasion};
use crate::report::Exact;
use crate::{Program, input};
use horolog_vm::Decoder;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::sync::{Arc, Mutex};

/// How many ready processes a message names.
const MOST_NAMED: usize = 8;

/// One decision in a scripted run. A point at which only one thing is possible takes none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    /// A position from 0: among the candidates of a `choose` or the values of a `randint`, in order; among the options
    /// of a weighted choice that can happen; or 1 for a `bernoulli` that is true.
    Candidate(u64),
    /// The length of a bounded delay. `None` is for ever.
    Delay(#[serde(serialize_with = "write_delay", deserialize_with = "read_delay")] Option<Exact>),
    /// Which of several ready agents or transitions goes next, as in `P(2)`. A transition that can start a firing while
    /// another is under way has further turns, `T finish` and `T unblock`; a queue's timeout has `Q timeout`.
    Turn(String),
}

#[derive(Clone, Copy)]
pub(crate) enum Question<'a> {
    Candidate { count: u64 },
    Delay { least: i128, greatest: Option<i128> },
    Turn { ready: &'a [i64] },
}

/// A position, or a delay in the clock's units. `None` is for ever.
pub(crate) type Answer = Option<i128>;

/// An answer that has meaning without its question, for one program.
#[derive(Clone, Copy)]
pub(crate) enum Decision {
    Candidate(u64),
    Delay(Answer),
    Turn(i64),
}

/// A [`Chooser`] with one method for all questions.
pub(crate) trait Decider: Send {
    fn decide(&mut self, at: Occasion, question: Question<'_>, proposed: Answer) -> Answer;

    fn begin_turn(&mut self, _at: Occasion) {}
}

/// Lends a decider to a machine, while the caller keeps it too.
pub(crate) struct Asking<D> {
    decider: Arc<Mutex<D>>,
    orders: bool,
    at: Occasion,
}

impl<D: Decider + 'static> Asking<D> {
    pub fn chooser(decider: &Arc<Mutex<D>>, orders: bool) -> Box<dyn Chooser> {
        Box::new(Self { decider: decider.clone(), orders, at: Occasion::default() })
    }

    fn ask(&self, question: Question<'_>, proposed: Answer) -> Answer {
        lock(&self.decider).decide(self.at, question, proposed)
    }
}

impl<D: Decider + 'static> Chooser for Asking<D> {
    fn locate(&mut self, occasion: Occasion) {
        self.at = occasion;
    }

    fn orders(&self) -> bool {
        self.orders
    }

    fn begin_turn(&mut self) {
        lock(&self.decider).begin_turn(self.at);
    }

    fn candidate(&mut self, count: u64, proposed: u64) -> u64 {
        self.ask(Question::Candidate { count }, Some(proposed.into())).unwrap_or(0) as u64
    }

    fn delay(&mut self, least: i128, greatest: Option<i128>, proposed: Option<i128>) -> Option<i128> {
        self.ask(Question::Delay { least, greatest }, proposed)
    }

    fn order(&mut self, ready: &[i64], proposed: usize) -> usize {
        self.ask(Question::Turn { ready }, Some(proposed as i128)).unwrap_or(0) as usize
    }
}

impl Question<'_> {
    /// The least answer and the greatest.
    fn bounds(self) -> (i128, Answer) {
        match self {
            // A count of 0 stands for 2^64.
            Self::Candidate { count } => (0, Some(count.wrapping_sub(1).into())),
            Self::Delay { least, greatest } => (least, greatest),
            Self::Turn { ready } => (0, Some(ready.len() as i128 - 1)),
        }
    }

    pub fn is_open(self) -> bool {
        let (least, greatest) = self.bounds();
        greatest != Some(least)
    }

    /// The possible answer that is nearest to this one.
    pub fn nearest(self, answer: Answer) -> Answer {
        let (least, greatest) = self.bounds();
        answer.map(|answer| answer.min(greatest.unwrap_or(answer)).max(least)).or(greatest)
    }

    /// The answer must be possible.
    pub fn decision(self, answer: Answer) -> Decision {
        match self {
            Self::Candidate { .. } => Decision::Candidate(answer.unwrap_or(0) as u64),
            Self::Delay { .. } => Decision::Delay(answer),
            Self::Turn { ready } => Decision::Turn(ready[answer.unwrap_or(0) as usize]),
        }
    }

    /// The answer that makes a choice. `recorded` describes that, for when there is none.
    pub fn answer(
        self,
        program: &Program,
        at: Occasion,
        choice: &Choice,
        recorded: impl Fn() -> String,
    ) -> Result<Answer, Box<Trouble>> {
        let parting = || self.parting(program, at, recorded());
        let answer = match (self, choice) {
            (Self::Candidate { .. }, &Choice::Candidate(position)) => Some(Some(position.into())),
            (Self::Delay { .. }, Choice::Delay(None)) => Some(None),
            (Self::Delay { least, greatest }, Choice::Delay(Some(length))) => {
                let time = |held| Decoder(program).time(held);
                let possible = time(least) <= *length && greatest.is_none_or(|greatest| *length <= time(greatest));
                match if program.discrete { whole(length).ok_or(None) } else { input::hold(length, &program.scale) } {
                    Err(Some(finer)) if possible => return Err(Box::new(Trouble::Unheld(parting(), finer))),
                    held => held.ok().map(Some),
                }
            }
            (Self::Turn { ready }, Choice::Turn(name)) => {
                ready.iter().position(|&rank| turn_name(program, rank) == *name).map(|at| Some(at as i128))
            }
            _ => None,
        };
        answer.filter(|&answer| self.nearest(answer) == answer).ok_or_else(|| Box::new(Trouble::Parted(parting())))
    }

    fn parting(self, program: &Program, at: Occasion, recorded: String) -> Parting {
        let (decoder, actor) = (Decoder(program), actor(program, at.rank));
        let mut span = at.site.map(|site| program.choices[site]);
        let now = match self {
            Self::Candidate { count } => format!("{actor} can take a candidate from 0 to {}", count.wrapping_sub(1)),
            Self::Delay { least, greatest } => {
                let greatest = greatest.map_or("inf".to_owned(), |greatest| decoder.time(greatest).to_string());
                format!("{actor} can take a delay in [{}, {greatest}]", decoder.time(least))
            }
            Self::Turn { ready } => {
                span = program.process_of(ready[0]).map(|(process, _)| process.span);
                let names: Vec<_> = ready.iter().take(MOST_NAMED).map(|&rank| turn_name(program, rank)).collect();
                let more = if ready.len() > MOST_NAMED { " and others" } else { "" };
                format!("the next turn is for one of `{}`{more}", names.join("`, `"))
            }
        };
        Parting::new(decoder.time(at.time), now, span, recorded)
    }
}

impl Decision {
    pub fn choice(self, program: &Program) -> Choice {
        match self {
            Self::Candidate(position) => Choice::Candidate(position),
            Self::Delay(length) => Choice::Delay(length.map(|length| Decoder(program).time(length))),
            Self::Turn(rank) => Choice::Turn(turn_name(program, rank)),
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Candidate(position) => write!(f, "candidate {position}"),
            Self::Delay(Some(length)) => write!(f, "a delay of {length}"),
            Self::Delay(None) => f.write_str("an endless delay"),
            Self::Turn(name) => write!(f, "a turn for `{name}`"),
        }
    }
}

/// As a discrete clock holds it.
fn whole(length: &Exact) -> Option<i128> {
    let whole = i64::try_from(length.rational.to_integer()).ok()?.into();
    (Exact::from(whole) == *length).then_some(whole)
}

fn write_delay<S: Serializer>(length: &Option<Exact>, serializer: S) -> Result<S::Ok, S::Error> {
    length.as_ref().map_or("inf".to_owned(), Exact::to_string).serialize(serializer)
}

fn read_delay<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Exact>, D::Error> {
    match String::deserialize(deserializer)?.as_str() {
        "inf" => Ok(None),
        text => input::read_exact(text).map(Some).ok_or_else(|| de::Error::custom(format!("`{text}` is no delay"))),
    }
}
