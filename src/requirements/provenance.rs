//! Follows a run to learn what some locations held at some times, and who had last changed them.

use crate::{Program, Span};
use horolog_verify::Reading;
use horolog_vm::Decoder;
use horolog_vm::Machine;
use horolog_vm::formula::Subject;
use horolog_vm::hooks::{Initial, Instance, Record, Recorder};
use horolog_vm::report::{Exact, Value};
use horolog_vm::service::Event;
use horolog_vm::types::Family;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, mpsc};

/// For a reading that could mean many locations, the latest to change are kept: at least this many.
const MOST_LOCATIONS: usize = 64;

/// What a location held.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub name: String,
    pub value: Value,
    /// `None` for an initial value.
    pub change: Option<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub time: i128,
    pub steps: u64,
    pub rank: i64,
    pub span: Span,
}

/// For each reading, with the latest change first.
pub type Facts = Vec<(Reading, Vec<Fact>)>;

pub struct Provenance {
    readings: Vec<Reading>,
    found: Option<mpsc::Receiver<Facts>>,
}

/// The words of a location's indices.
type Keys = Vec<i64>;

struct Followed {
    reading: Reading,
    /// The words that the indices must have, where that is known.
    keys: Vec<Option<i64>>,
    /// The last reading of the clock that counts.
    until: i128,
    latest: BTreeMap<Keys, (Vec<i64>, Option<Change>)>,
}

struct Follower {
    program: Arc<Program>,
    followed: Vec<Followed>,
    tokens: HashMap<(u32, u64), i64>,
    keys: Keys,
    found: mpsc::Sender<Facts>,
}

impl Provenance {
    pub fn new(readings: Vec<Reading>) -> Self {
        Self { readings, found: None }
    }

    pub fn attach(&mut self, program: &Arc<Program>, machine: &mut Machine) {
        if !self.readings.is_empty() {
            let (found, receiver) = mpsc::channel();
            let followed = self.readings.iter().map(|reading| Followed::new(program, reading)).collect();
            let (program, tokens) = (program.clone(), HashMap::new());
            machine.add_recorder(Box::new(Follower { program, followed, tokens, keys: Vec::new(), found }));
            self.found = Some(receiver);
        }
    }

    /// Once the machine is gone.
    pub fn facts(&self) -> Facts {
        self.found.as_ref().and_then(|found| found.try_recv().ok()).unwrap_or_default()
    }
}

fn family(program: &Program, subject: Subject) -> &Family {
    match subject {
        Subject::Variable(variable) => &program.variables[variable].family,
        Subject::Place(place) => &program.places[place].family,
    }
}

impl Followed {
    fn new(program: &Program, reading: &Reading) -> Self {
        let decoder = Decoder(program);
        let words = |(&ty, index): (_, &Option<Exact>)| {
            let held = index.as_ref().map(|index| horolog_vm::wide::split(decoder.held(ty, index).0));
            (0..decoder.width(ty)).map(move |word| held.map(|held| held[word]))
        };
        let keys = family(program, reading.subject).indices.iter().zip(&reading.indices).flat_map(words).collect();
        let until = reading.time.as_ref().map_or(i128::MAX, |time| decoder.held(decoder.clock(), time).0);
        Self { reading: reading.clone(), keys, until, latest: BTreeMap::new() }
    }

    fn matches(&self, keys: &[i64]) -> bool {
        self.keys.iter().zip(keys).all(|(wanted, key)| wanted.is_none_or(|wanted| wanted == *key))
    }

    fn note(&mut self, keys: &[i64], value: &[i64], change: Option<Change>) {
        if let Some((words, last)) = self.latest.get_mut(keys) {
            words.copy_from_slice(value);
            *last = change;
            return;
        }
        if self.latest.len() >= 2 * MOST_LOCATIONS {
            let age = |change: &Option<Change>| change.map(|change| (change.time, change.steps));
            let mut kept: Vec<_> = std::mem::take(&mut self.latest).into_iter().collect();
            kept.sort_by_key(|(_, (_, change))| std::cmp::Reverse(age(change)));
            self.latest = kept.into_iter().take(MOST_LOCATIONS).collect();
        }
        self.latest.insert(keys.to_vec(), (value.to_vec(), change));
    }
}

impl Recorder for Follower {
    fn begin(&mut self, initial: Initial<'_>) {
        for followed in &mut self.followed {
            let family = family(&self.program, followed.reading.subject);
            let values: Box<dyn Iterator<Item = &[i64]>> = match followed.reading.subject {
                Subject::Variable(variable) => Box::new(initial.values(variable)),
                Subject::Place(_) => Box::new(std::iter::repeat_n(&[0][..], family.size().unwrap_or(0) as usize)),
            };
            for (instance, value) in values.enumerate() {
                let keys: Keys = family.indices_of(instance).map(|(_, index)| index as i64).collect();
                if followed.latest.len() < MOST_LOCATIONS && followed.matches(&keys) {
                    followed.latest.entry(keys).or_insert((value.to_vec(), None));
                }
            }
        }
    }

    fn record(&mut self, record: Record<'_>) {
        let subject = match record.event {
            Event::Write if record.changed => Subject::Variable(record.subject as usize),
            Event::Arrive | Event::Depart => Subject::Place(record.subject as usize),
            _ => return,
        };
        if self.followed.iter().all(|followed| followed.reading.subject != subject) {
            return;
        }
        self.keys.clear();
        let mut value = record.value;
        match record.instance {
            Instance::Sparse(keys) => self.keys.extend(keys),
            Instance::Dense(instance) => {
                self.keys.extend(
                    family(&self.program, subject).indices_of(instance as usize).map(|(_, index)| index as i64),
                );
                if record.event != Event::Write {
                    let tokens = self.tokens.entry((record.subject, instance)).or_default();
                    *tokens += if record.event == Event::Arrive { value[0] } else { -value[0] };
                    value = std::slice::from_ref(tokens);
                }
            }
        }
        let Record { time, steps, span, .. } = record;
        let change = record.rank.map(|rank| Change { time, steps, rank, span });
        for followed in &mut self.followed {
            if followed.reading.subject == subject
                && (time <= followed.until || change.is_none())
                && followed.matches(&self.keys)
            {
                followed.note(&self.keys, value, change);
            }
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let (program, decoder) = (&*self.program, Decoder(&self.program));
        let facts = self.followed.drain(..).map(|Followed { reading, latest, .. }| {
            let fact = |(keys, (words, change)): (Keys, (Vec<i64>, _))| {
                let name = decoder.take_name(family(program, reading.subject), &mut &keys[..]);
                match reading.subject {
                    Subject::Variable(at) => {
                        Fact { name, value: decoder.take_value(program.variables[at].ty, &mut &words[..]), change }
                    }
                    Subject::Place(_) => Fact { name: format!("length({name})"), value: Value::Int(words[0]), change },
                }
            };
            let mut facts: Vec<_> = latest.into_iter().map(fact).collect();
            facts.sort_by_key(|fact| std::cmp::Reverse(fact.change.map(|change| (change.time, change.steps))));
            (reading, facts)
        });
        // No one listens if the attempt was abandoned.
        let _ = self.found.send(facts.collect());
    }
}
