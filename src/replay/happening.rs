//! One event or choice of a run, kept as its program holds it, and put into words only when that is needed.

use super::choice::Decision;
use crate::hooks::{Instance, Occasion, Record};
use crate::report::Value;
use crate::{Program, Span};
use horolog_vm::service::Event;
use horolog_vm::types::Family;
use horolog_vm::{Decoder, Type};
use smallvec::SmallVec;

/// How much a `Float` may differ, as a share of itself, for having been worked out from ticks of another size.
const ROUNDING: f64 = 1e-10;

pub(super) struct Happening {
    pub time: i128,
    pub rank: Option<i64>,
    pub span: Option<Span>,
    pub what: What,
}

pub(super) enum What {
    Effect(Effect),
    Decision(Decision),
}

pub(crate) struct Effect {
    /// How many steps came before.
    pub steps: u64,
    pub event: Event,
    subject: usize,
    /// `None` if it is sparse.
    instance: Option<u64>,
    /// A sparse instance's indices, and then the value.
    words: SmallVec<[i64; 2]>,
}

impl Effect {
    pub fn new(Record { steps, event, subject, instance, value, .. }: Record<'_>) -> Self {
        let (instance, keys) = match instance {
            Instance::Dense(number) => (Some(number), &[][..]),
            Instance::Sparse(keys) => (None, keys),
        };
        Self { steps, event, subject: subject as usize, instance, words: keys.iter().chain(value).copied().collect() }
    }

    /// A quick test for programs that hold values alike. If it fails, the two may still mean the same.
    pub fn is_surely(&self, program: &Program, other: &Self, other_program: &Program) -> bool {
        (self.event, self.instance, &self.words) == (other.event, other.instance, &other.words)
            && self.subject(program) == other.subject(other_program)
    }

    pub fn meaning(&self, program: &Program) -> (Event, String, Value) {
        let (decoder, (family, ty), mut words) = (Decoder(program), self.subject(program), &self.words[..]);
        let name = match self.instance {
            Some(number) => decoder.instance_name(family, number as usize),
            None => decoder.take_name(family, &mut words),
        };
        (self.event, name, decoder.take_value(ty, &mut words))
    }

    pub fn describe(&self, program: &Program) -> String {
        let (event, name, value) = self.meaning(program);
        match event {
            Event::Write => format!("sets `{name}` to {value}"),
            Event::Observe => format!("observes {value} for `{name}`"),
            Event::Arrive => format!("puts {value} into `{name}`"),
            Event::Depart => format!("takes {value} from `{name}`"),
            Event::Start => "starts a firing".to_owned(),
            Event::Fire => "completes a firing".to_owned(),
        }
    }

    fn subject<'a>(&self, program: &'a Program) -> (&'a Family, Type) {
        match self.event {
            Event::Write => (&program.variables[self.subject].family, program.variables[self.subject].ty),
            Event::Observe => (&program.observations[self.subject].family, Type::Float),
            Event::Arrive | Event::Depart => (&program.places[self.subject].family, Type::Int),
            Event::Start | Event::Fire => (&program.processes[self.subject].family, Type::Int),
        }
    }
}

impl Happening {
    pub fn of_record(record: Record<'_>) -> Self {
        Self { time: record.time, rank: record.rank, span: Some(record.span), what: What::Effect(Effect::new(record)) }
    }

    pub fn of_decision(program: &Program, Occasion { time, rank, site }: Occasion, decision: Decision) -> Self {
        Self { time, rank, span: site.map(|site| program.choices[site]), what: What::Decision(decision) }
    }

    pub fn effect(&self) -> Option<&Effect> {
        if let What::Effect(effect) = &self.what { Some(effect) } else { None }
    }

    pub fn describe(&self, program: &Program) -> String {
        let action = match &self.what {
            What::Effect(effect) => effect.describe(program),
            What::Decision(decision) => format!("takes {}", decision.choice(program)),
        };
        format!("{} {action} at time {}", actor(program, self.rank), Decoder(program).time(self.time))
    }
}

/// Whether two programs have one value, perhaps in different types and, unless `alike`, on different scales.
pub(super) fn is_same_value(a: &Value, b: &Value, alike: bool) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) if !alike => (a - b).abs() <= ROUNDING * a.abs().max(b.abs()),
        _ => a == b || a.to_string() == b.to_string(),
    }
}

/// Who has a rank, for a message.
pub(super) fn actor(program: &Program, rank: Option<i64>) -> String {
    let process = rank.and_then(|rank| program.process_of(rank));
    process.map_or("the model".to_owned(), |(process, instance)| Decoder(program).process_name(process, instance))
}

/// Who has a rank, as a script says it.
pub(crate) fn turn_name(program: &Program, rank: i64) -> String {
    let Some((process, instance)) = program.process_of(rank) else { return String::new() };
    let name = Decoder(program).instance_name(&process.family, instance);
    process.duty.map_or(name.clone(), |duty| format!("{name} {duty}"))
}

/// Whether two ranks, each of its own program, are of one process.
pub(super) fn is_same_process((a, rank_a): (&Program, i64), (b, rank_b): (&Program, i64)) -> bool {
    let (Some((first, of_first)), Some((second, of_second))) = (a.process_of(rank_a), b.process_of(rank_b)) else {
        return false;
    };
    if first.family == second.family {
        (first.duty, of_first) == (second.duty, of_second)
    } else {
        first.family.parts == second.family.parts && turn_name(a, rank_a) == turn_name(b, rank_b)
    }
}
