//! Notes what happens in a run, and tells it in the model's words.

use super::Step;
use crate::compiled::lock;
use crate::hooks::{Occasion, Record, Recorder};
use crate::replay::{Effect, turn_name};
use crate::{Model, Program, Span};
use horolog_vm::Decoder;
use horolog_vm::program::ProcessKind;
use horolog_vm::service::Event;
use std::sync::{Arc, Mutex};

/// Is shared by the chooser and the recorder of a run.
#[derive(Clone, Default)]
pub(super) struct Story(Arc<Mutex<Notes>>);

#[derive(Default)]
struct Notes {
    turns: u64,
    entries: Vec<Entry>,
}

struct Entry {
    turn: u64,
    time: i128,
    rank: Option<i64>,
    deed: Deed,
}

enum Deed {
    Effect(Effect, Span),
    Candidate { site: usize, position: u64, count: u64 },
    Delay { site: usize, length: Option<i128>, bounds: (i128, Option<i128>) },
}

impl Story {
    /// Forgets an earlier attempt at the run.
    pub fn afresh(&self) -> Self {
        *lock(&self.0) = Notes::default();
        self.clone()
    }

    pub fn begin_turn(&self) {
        lock(&self.0).turns += 1;
    }

    pub fn choose(&self, at: Occasion, position: u64, count: u64) {
        if let Some(site) = at.site.filter(|_| count != 1) {
            self.note(at.time, at.rank, Deed::Candidate { site, position, count });
        }
    }

    pub fn delay(&self, at: Occasion, length: Option<i128>, bounds: (i128, Option<i128>)) {
        if let Some(site) = at.site.filter(|_| bounds.1 != Some(bounds.0)) {
            self.note(at.time, at.rank, Deed::Delay { site, length, bounds });
        }
    }

    fn note(&self, time: i128, rank: Option<i64>, deed: Deed) {
        let mut notes = lock(&self.0);
        let turn = notes.turns;
        notes.entries.push(Entry { turn, time, rank, deed });
    }

    /// A step for each line of the model that a turn went through.
    pub fn tell(&self, model: &Model, program: &Program) -> Vec<Step> {
        let location = |entry: &Entry| model.location(entry.span(program));
        let notes = lock(&self.0);
        let steps = notes.entries.chunk_by(|a, b| a.turn == b.turn && location(a) == location(b)).map(|entries| {
            // A firing that takes no time is told once.
            let fires = entries.iter().any(|entry| entry.is(Event::Fire));
            let told = entries.iter().filter(|entry| !(fires && entry.is(Event::Start)));
            Step {
                time: Decoder(program).time(entries[0].time),
                actor: entries[0].rank.map(|rank| turn_name(program, rank)),
                location: location(&entries[0]).to_string(),
                actions: told.map(|entry| entry.action(program)).collect(),
            }
        });
        steps.collect()
    }
}

/// Starting tokens are part of the model's text, and no news.
impl Recorder for Story {
    fn record(&mut self, record: Record<'_>) {
        if record.rank.is_some() {
            self.note(record.time, record.rank, Deed::Effect(Effect::new(record), record.span));
        }
    }
}

impl Entry {
    fn is(&self, event: Event) -> bool {
        matches!(&self.deed, Deed::Effect(effect, _) if effect.event == event)
    }

    /// All that a transition does in one turn is at its name.
    fn span(&self, program: &Program) -> Span {
        match (self.rank.and_then(|rank| program.process_of(rank)), &self.deed) {
            (Some((process, _)), _) if matches!(process.kind, ProcessKind::Transition | ProcessKind::Timeout) => {
                process.span
            }
            (_, Deed::Effect(_, span)) => *span,
            (_, Deed::Candidate { site, .. } | Deed::Delay { site, .. }) => program.choices[*site],
        }
    }

    fn action(&self, program: &Program) -> String {
        let time = |held: Option<i128>| held.map_or("inf".to_owned(), |held| Decoder(program).time(held).to_string());
        match self.deed {
            Deed::Effect(..) if self.is(Event::Fire) => "fires".to_owned(),
            Deed::Effect(ref effect, _) => effect.describe(program),
            Deed::Candidate { position, count, .. } => {
                // A count of 0 stands for 2^64.
                format!("chooses candidate {} of {}", u128::from(position) + 1, u128::from(count.wrapping_sub(1)) + 1)
            }
            Deed::Delay { length: None, bounds: (least, _), .. } => {
                format!("chooses a delay in [{}, inf] that outlasts the run", time(Some(least)))
            }
            Deed::Delay { length, bounds: (least, greatest), .. } => {
                format!("chooses a delay of {} in [{}, {}]", time(length), time(Some(least)), time(greatest))
            }
        }
    }
}
