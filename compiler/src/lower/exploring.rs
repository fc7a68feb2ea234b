//! Lowering for a search, where a process is asked whether it can step and is never woken. See
//! [`horolog_vm::exploring`].

use super::code::{Address, Words};
use super::facts::Mark;
use super::layout::{Key, MOST_WORDS, PlacePart, ProcessPart, Region};
use super::process::Role;
use super::scope::Routine;
use super::values::{Class, Val};
use super::watch::Spot;
use super::{Lowering, Options};
use crate::conduct;
use crate::ir::Body;
use crate::model::{Actor, Expr, ExprKind, Model, Ndr, ObservationId, Policy, Source, StmtKind};
use crate::walk;
use horolog_vm::conduct::Conduct;
use horolog_vm::exploring::{Content, Exploring, Part, Standing, turn};
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{Field, Group, Reason};
use horolog_vm::service::Service;
use horolog_vm::{Span, Type, header};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exploration {
    /// Whether times are unknowns of a zone. If not, `Stretch` gives the least length of a delay that has no upper
    /// bound, and the step that ends it lingers.
    pub symbolic: bool,
    /// Whether steps that no one else can see join the one before, and places that nothing reads are left out.
    pub reduced: bool,
    /// Whether interchangeable members are looked for.
    pub symmetric: bool,
}

/// The end of a step, until it is known whether the next can join it.
pub struct Seam {
    pub decision: Label,
    pub suspend: Label,
    pub go_on: Label,
}

/// A search tries every choice, so these only keep the lowering of each at its plainest.
pub const POLICIES: Ndr = Ndr { choose: Policy::Random, delay: Policy::Min, order: Policy::First };

/// In ticks.
const LONG_DELAYS: std::ops::Range<i64> = 21..1 << 48;

/// The model and the options, without what plays no part in a search, and with observers.
pub fn simplified(model: &Model, options: &Options) -> (Model, Options) {
    let mut model = Model { ndr: POLICIES, averages: Vec::new(), traces: Vec::new(), ..model.clone() };
    model.observers = crate::logic::observers(&model);
    model.places.iter_mut().for_each(|place| place.reported = false);
    for actor in &mut model.actors {
        if let Actor::Transition(transition) = actor {
            transition.reported = false;
        }
    }
    (model, Options { ndr: None, choosing: true, recording: false, tracing: false, ..options.clone() })
}

impl<'m> Lowering<'m> {
    pub fn is_exploring(&self) -> bool {
        self.options.exploring.is_some()
    }

    pub fn is_symbolic(&self) -> bool {
        self.options.exploring.is_some_and(|exploration| exploration.symbolic)
    }

    pub fn merges_steps(&self) -> bool {
        self.options.exploring.is_some_and(|exploration| exploration.reduced)
    }

    /// Notes that the state holds a heap record, or a time that is no process's `Until`.
    pub fn mark_irregular(&mut self) {
        if self.is_exploring() {
            self.mark(Mark::Irregular);
        }
    }

    pub fn mark_timed(&mut self) {
        if self.is_exploring() {
            self.mark(Mark::Timed);
        }
    }

    /// A length that nothing is known of is taken to be short.
    pub fn mark_if_long(&mut self, length: Words) {
        if self.is_exploring() && LONG_DELAYS.contains(&self.code.bounds(length.low).1) {
            self.mark(Mark::LongDelay);
        }
    }

    pub fn turn_word(&mut self, word: u32) -> Address {
        self.global(Key::Turn, Region::Scratch, turn::WORDS).plus(word)
    }

    pub fn single_turn(&mut self) -> Body {
        self.function("turn".into(), 0, |this| {
            let (number, done) = (this.code.load_fixed(header::CURRENT), this.code.label());
            this.dispatch(number, 0..this.program.processes.len(), done);
            this.code.place(done);
        })
    }

    /// Ends the search's way here, for a reason that the user is told.
    pub fn stop_uncovered(&mut self, span: Span, title: &str, help: &str) {
        self.stop(span, Reason::Uncovered { title: title.into(), help: help.into() }, &[]);
    }

    /// Ends a way that no run can take, with nothing to tell.
    pub fn stop_impossible(&mut self, span: Span) {
        let unanswered = self.code.constant(0);
        self.stop(span, Reason::Halt, &[unanswered]);
    }

    /// With concrete time, a delay with no upper bound can only be one that a process sits out.
    pub fn refuse_lingering(&mut self, lingers: Reg, span: Span) {
        if self.is_exploring() {
            self.when(lingers, |this| {
                let title = "a grid cannot hold a delay with no upper bound here";
                this.stop_uncovered(span, title, "give it an upper bound, or use `--method zones`");
            });
        }
    }

    /// Tells a zone search what to blame for a use of time that it cannot follow.
    pub fn note_line(&mut self, span: Span) {
        if self.is_symbolic() {
            let (word, site) = (self.turn_word(turn::LINE), self.choice_site(span));
            let line = self.code.add(site, 1);
            self.code.store(word, line);
        }
    }

    /// Goes before an exact number is split into its whole part and the rest. That takes no code if the divisor is one
    /// tick, but the times in a zone lie between ticks too.
    pub fn pinned(&mut self, mut value: Val) -> Val {
        if self.is_symbolic() && !self.model.discrete && self.code.known(value.words.low).is_none() {
            value.words.low = self.code.service(Service::Pin, &[value.words.low]);
        }
        value
    }

    pub fn set_alarm(&mut self, time: Words) {
        let alarm = self.turn_word(turn::ALARM);
        self.code.store(alarm, time.low);
    }

    fn until_words(&mut self) -> [Address; 2] {
        let (process, instance) = (self.own_process(), self.own_instance());
        self.mark_timed();
        [ProcessPart::Until, ProcessPart::Lingers].map(|part| self.process_word(process, part, instance))
    }

    /// Notes the end of the delay that the process is about to sit out.
    pub fn set_until(&mut self, end: Words, lingers: Reg) {
        self.until_words().into_iter().zip([end.low, lingers]).for_each(|(word, value)| self.code.store(word, value));
    }

    /// Goes on if that delay has ended, and else stutters.
    pub fn await_until(&mut self) {
        let (words, now) = (self.until_words(), self.now());
        let [end, lingers] = words.map(|word| self.code.load(word));
        self.unless(end, Condition::Le, now.low, |this| {
            this.set_alarm(end.into());
            this.code.leave(0);
        });
        let flag = self.turn_word(turn::LINGERS);
        self.code.store(flag, lingers);
        words.into_iter().for_each(|word| self.code.store(word, 0));
        self.spend();
    }

    /// Zeroes words that are dead, so that they do not tell states apart.
    pub fn clear_dead(&mut self, area: Address, words: u32) {
        if self.is_exploring() {
            (0..words).for_each(|at| self.code.store(area.plus(at), 0));
        }
    }

    /// Goes at the end of an agent: a step is joined by the next if that can touch nothing that others can see.
    pub fn close_seams(&mut self) {
        for Seam { decision, suspend, go_on } in std::mem::take(&mut self.scope.seams) {
            let back = self.code.divert(Some(decision));
            // A turn must end, so one seam of any loop stays open.
            if self.code.reaches_visible(go_on, decision) {
                self.code.jump(suspend);
            } else {
                let merged = self.turn_word(turn::MERGED);
                self.code.increase(merged, 1);
                self.code.jump(go_on);
            }
            self.code.divert(back);
        }
    }

    /// The narrowest type that holds all the samples of an observation.
    fn sample_type(&self, id: ObservationId) -> Type {
        let types = walk::all_statements(self.model).filter_map(|stmt| match &stmt.kind {
            StmtKind::Observe(observed, _, value) if *observed == id => Some(unconverted(value).ty),
            _ => None,
        });
        let widest = types.map(Class::from).max_by_key(|class| *class as u8);
        widest.map_or(Type::Int, |class| match class {
            Class::Word => Type::Int,
            Class::Exact => Type::Real,
            Class::Float => Type::Float,
        })
    }

    /// A sample that is still exact.
    pub fn exact_sample(&mut self, id: ObservationId, value: &'m Expr) -> Reg {
        let (ty, source) = (self.sample_type(id), unconverted(value));
        let sample = self.operand(if ty == Type::Float { value } else { source });
        let sample = self.convert(sample, source, ty);
        self.storable(sample, value.span).low()
    }

    pub fn give_sample(&mut self, id: ObservationId, spot: &Spot, sample: Reg) {
        if self.model.observations[id].reported {
            self.present(spot);
            let [id, keys] = [id, spot.args.as_ref().map_or(0, Vec::len)].map(|arg| self.code.constant(arg as i64));
            self.code.service(Service::Sample, &[id, keys, sample]);
        }
    }

    /// Goes after all else has been lowered. The frames and the symmetry are added when they have been laid out.
    pub fn describe_for_search(&mut self) {
        if !self.merges_steps() {
            for place in 0..self.model.places.len() {
                let indices = &self.model.places[place].head.family.indices;
                self.field(Key::Place(place, PlacePart::Unclaimed), Region::State, indices, 1);
            }
        }
        if !self.program.tables.is_empty() {
            self.mark_irregular();
        }
        let state = self.known.fields.iter().filter(|(_, shape)| shape.region == Region::State);
        let parts = state.filter_map(|(key, shape)| {
            Some(self.part(self.content(key), shape.indices.clone(), self.field_if_used(key)?, shape.words))
        });
        let parts = parts.collect();
        self.program.exploring = Some(Exploring {
            turn: self.field(Key::Turn, Region::Scratch, &[], turn::WORDS).base,
            standings: self
                .plan
                .processes
                .iter()
                .map(|planned| self.standing_of(planned.role, planned.group))
                .collect(),
            parts,
            samples: (0..self.model.observations.len()).map(|id| self.sample_type(id)).collect(),
            symbolic: self.is_symbolic(),
            instants: if self.is_symbolic() { super::instants::instant_variables(self.model) } else { Vec::new() },
            timed: self.known.has(Mark::Timed),
            has_long_delays: self.known.has(Mark::LongDelay),
            flat: !self.known.has(Mark::Irregular),
            uncovered: self.uncovered_properties(),
            symmetry: Default::default(),
            conducts: Vec::new(),
        });
    }

    /// Goes before the bodies are optimised.
    pub fn describe_conducts(&self) -> Vec<Conduct> {
        let wanted = !self.is_symbolic() && !self.options.unoptimised && self.layout.state.end < MOST_WORDS;
        let Some(exploring) = self.program.exploring.as_ref().filter(|exploring| wanted && exploring.flat) else {
            return Vec::new();
        };
        let function = |process| self.routines.get(&Routine::Process(process)).copied();
        let functions: Vec<_> = (0..self.program.processes.len()).map(function).collect();
        let state = self.layout.state.start as u32..self.layout.state.end as u32;
        conduct::of_all(&self.program, exploring, &self.bodies, &functions, state)
    }

    fn standing_of(&self, role: Role, group: Group) -> Standing {
        match role {
            Role::Input(input) if matches!(self.model.inputs[input].source, Source::Cycle(_)) => Standing::Cycle,
            Role::Observer(_) => Standing::Settled,
            _ if group <= Group::Watch => Standing::First,
            _ => Standing::Step,
        }
    }

    fn content(&self, key: &Key) -> Content {
        match *key {
            Key::Var(variable) => Content::Variable(variable),
            Key::Place(place, _) => Content::Place(place),
            Key::Process(process, ProcessPart::Until) => Content::Until(process),
            Key::Process(process, ProcessPart::Lingers) => Content::Lingers(process),
            Key::Process(process, _) => Content::Process(process),
            Key::Transition(actor, _) => Content::Process(self.first_process(actor)),
            _ => Content::Other,
        }
    }

    fn part(&self, content: Content, indices: Vec<Type>, field: Field, words: u32) -> Part {
        let (family, span) = match content {
            Content::Variable(at) => (Some(&self.model.vars[at].head.family), self.model.vars[at].head.span),
            Content::Place(at) => (Some(&self.model.places[at].head.family), self.model.places[at].head.span),
            Content::Until(at) | Content::Lingers(at) | Content::Frame(at) | Content::Process(at) => {
                (Some(&self.program.processes[at].family), self.program.processes[at].span)
            }
            Content::Other => (None, Span::default()),
        };
        Part { content, name: family.map(|family| family.name()).unwrap_or_default(), span, indices, field, words }
    }
}

fn unconverted(sample: &Expr) -> &Expr {
    if let ExprKind::Convert(source) = &sample.kind { source } else { sample }
}
