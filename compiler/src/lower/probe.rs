//! Probes, which tell the history how an expression changes.
//!
//! Like an average, a probe is evaluated just before something that it reads changes, if time has passed since it last
//! was. So it sees each instant's last state alone, needs no process, and leaves the order of steps as it is.
//! Values of one word are handed over in batches, since a call for each would cost as much as a short step.

use super::Lowering;
use super::code::{Address, Words};
use super::faults::Escape;
use super::layout::{Key, Region, instances};
use super::scope::Routine;
use super::values::{Class, Location, Val};
use super::watch::{Channel, Lagging, Reader};
use crate::ir::Body;
use crate::model::{Expr, ExprKind, Probe};
use horolog_vm::history::{BEFORE, Change};
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{self, Storage, Variable};
use horolog_vm::service::{Noted, Service};
use horolog_vm::types::UNDEF;
use horolog_vm::{Diagnostic, Type, header};

const MOST_SIGNALS: u64 = 1 << 26;
/// What a `Bool` probe remembers of a value that is none of its own.
const NO_TRUTH: i64 = 2;
/// A batch holds no more changes than this, nor than leaves all those of a probe in the cache.
const LONGEST_BATCH: usize = 128;
const MOST_BATCHED: usize = 1 << 14;

/// What is kept for each instance of a probe.
#[derive(Clone, Copy)]
struct Record {
    /// The time up to which it has been followed.
    since: Address,
    /// The last value of a `Bool`.
    last: Address,
    /// How many words of the batch are in use.
    filled: Address,
    batch: Address,
    batch_words: u32,
    signal: Reg,
    is_truth: bool,
}

impl<'m> Lowering<'m> {
    pub fn declare_probes(&mut self) {
        let mut end = 0;
        self.probes = self.list_probes();
        for probe in self.probes.clone() {
            let indices = probe.head.family.indices.clone();
            let first = self.followed_variable(probe).is_none().then_some(end as u32);
            end += first.map_or(0, |_| instances(&indices).min(MOST_SIGNALS + 1));
            if end > MOST_SIGNALS {
                let title = format!("properties and traces follow more than the limit of {MOST_SIGNALS} values");
                return self.reject(Diagnostic::error(title).at(probe.value.span));
            }
            self.program.probes.push(program::Probe { indices, ty: probe.value.ty, first, end: end as u32 });
        }
    }

    /// The sparse variable that a probe is.
    fn followed_variable(&self, probe: &Probe) -> Option<usize> {
        let ExprKind::Var(var, _) = probe.value.kind else { return None };
        let whole = self.model.vars[var].head.indices == probe.head.indices;
        (whole && matches!(self.program.variables[var].storage, Storage::Sparse(_))).then_some(var)
    }

    fn probe_record(&mut self, id: usize, instance: Reg) -> Record {
        let (Probe { head, value }, signals) = (self.probes[id], self.program.probes[id].signals());
        let batch_words = 2 * (MOST_BATCHED / signals.len().max(1)).clamp(1, LONGEST_BATCH) as u32;
        let width = self.width(self.model.clock());
        let field = self.field(Key::Probe(id), Region::Statistics, &head.family.indices, width + 2 + batch_words);
        let (since, signal) = (self.address(field, instance), self.code.add(instance, signals.start as i64));
        let [last, filled, batch] = [0, 1, 2].map(|word| since.plus(width + word));
        Record { since, last, filled, batch, batch_words, signal, is_truth: value.ty == Type::Bool }
    }

    fn each_signal(&mut self, id: usize, body: impl FnOnce(&mut Self, Reg)) {
        self.count(0, self.program.probes[id].signals().len() as i64 - 1, body);
    }

    pub fn set_up_probe(&mut self, id: usize) {
        self.each_signal(id, |this, instance| {
            let record = this.probe_record(id, instance);
            let before = this.code.number(BEFORE, this.wide_clock());
            this.code.store_words(record.since, before);
            this.code.store(record.last, NO_TRUTH);
        });
    }

    /// What inputs bring at time 0 is part of the initial state, which a property finds before 0.
    fn starts_with_input(&self, id: usize, channel: Channel) -> bool {
        id < self.model.probes.len() && matches!(channel, Channel::Var(var) if self.model.vars[var].external)
    }

    /// Goes before a change.
    pub fn tell_probe(&mut self, id: usize, instance: Reg, channel: Channel) {
        let (now, done) = (self.now(), self.code.label());
        if self.starts_with_input(id, channel) {
            let start = self.code.number(0, self.wide_clock());
            self.code.branch_words(now, Condition::Eq, start, done);
        }
        self.follow_until(id, instance, now);
        self.code.place(done);
    }

    pub fn survey(&mut self) -> Body {
        self.function("survey".into(), 0, |this| {
            let details = this.code.fixed(header::DETAILS);
            let ends = [details, details.plus(2)].map(|end| this.code.load_words(end, this.wide_clock()));
            for id in 0..this.program.probes.len() {
                let end = ends[usize::from(id >= this.model.probes.len())];
                this.each_signal(id, |this, instance| {
                    this.follow_until(id, instance, end);
                    let record = this.probe_record(id, instance);
                    this.hand_over(record);
                });
            }
        })
    }

    fn follow_until(&mut self, id: usize, instance: Reg, end: Words) {
        let args: Vec<_> = [instance].into_iter().chain(end.registers()).collect();
        self.call_routine(Routine::Follow(id), &args);
    }

    pub fn follow(&mut self, id: usize) -> Body {
        let Probe { head, value: expr } = self.probes[id];
        let (wide, width) = (self.wide_clock(), self.width(self.model.clock()));
        self.function(format!("probe {id} of {}", head.family.name()), 1 + width, |this| {
            this.enter_instance(&head.family.indices, &head.indices, Reg(0));
            let (instance, end) = (this.own_instance(), Words { low: Reg(1), high: wide.then_some(Reg(2)) });
            let (record, piece, done) = (this.probe_record(id, instance), this.code.label(), this.code.label());
            let since = this.code.load_words(record.since, wide);
            this.code.branch_words(end, Condition::Le, since, done);
            this.code.store_words(record.since, end);
            this.scope.reader = Some(Reader::Lagging(Lagging::Probe(id)));
            if this.usage.expr(expr).clock {
                let (from, zero) = (this.code.variables_from(since), this.code.number(0, wide));
                this.code.place(piece);
                let tried = this.code.max_words(from, zero);
                let (solving, ()) = this.solve_at(tried, None, |this| this.note_value(expr, record, from));
                let has_begun = this.code.compare_words(from, Condition::Eq, tried);
                let next = this.code.select_words(has_begun, solving.next, zero);
                this.code.assign_words(from, next);
                this.code.branch_words(from, Condition::Lt, end, piece);
            } else {
                this.note_value(expr, record, since);
            }
            this.code.place(done);
        })
    }

    fn note_value(&mut self, expr: &'m Expr, record: Record, since: Words) {
        let ([low, high], done) = (self.code.pair(since), self.code.label());
        let note_line = |this: &mut Self, line: [Words; 3], form: Noted| {
            this.give_details(&line);
            let form = this.code.constant(form as i64);
            this.code.service(Service::NoteLine, &[record.signal, low, high, form]);
        };
        let [flat, whole] = [0, 1].map(|number| self.code.number(number, false));
        let faulted = self.cold(|this| {
            this.code.store(record.last, NO_TRUTH);
            this.hand_over(record);
            let fault = this.code.number(Change::FAULT, true);
            note_line(this, [fault, flat, whole], Noted::Held);
            this.code.jump(done);
        });
        self.scope.escape = Some(Escape::Always(faulted));
        let mut value = self.value(expr);
        if value.class == Class::Float {
            value = self.storable(value, expr.span);
        }
        let form = if value.class == expr.ty.into() && value.slope.is_none() || value.class != Class::Float {
            Noted::Held
        } else {
            Noted::Float
        };
        let is_plain =
            form == Noted::Held && value.slope.is_none() && value.divisor.is_none() && !value.words.is_wide();
        if is_plain && record.is_truth {
            let before = self.code.load(record.last);
            self.code.branch(before, Condition::Eq, value.low(), done);
            self.code.store(record.last, value.low());
        }
        if is_plain && !since.is_wide() {
            self.add_to_batch(record, low, value.low(), done);
        } else {
            let held = self.history_value(value);
            note_line(self, [held, value.slope.unwrap_or(flat), value.divisor.unwrap_or(whole)], form);
        }
        self.code.place(done);
    }

    fn add_to_batch(&mut self, record: Record, time: Reg, value: Reg, done: Label) {
        let full = self.cold(|this| {
            this.hand_over(record);
            this.code.jump(done);
        });
        let filled = self.code.load(record.filled);
        let filled = self.code.bound(filled, (0, i64::from(record.batch_words) - 2));
        let pair = Address::new(self.code.add(record.batch.base, filled), record.batch.offset);
        self.code.store(pair, time);
        self.code.store(pair.plus(1), value);
        let filled = self.code.add(filled, 2);
        self.code.store(record.filled, filled);
        self.code.branch(filled, Condition::Eq, i64::from(record.batch_words), full);
    }

    fn hand_over(&mut self, record: Record) {
        let (batch, filled) = (self.code.pointer(record.batch), self.code.load(record.filled));
        let is_truth = self.code.constant(record.is_truth.into());
        self.code.service(Service::Note, &[record.signal, batch, filled, is_truth]);
        self.code.store(record.filled, 0);
    }

    /// The value as a [`Change`] holds it.
    fn history_value(&mut self, value: Val) -> Words {
        let [low, high] = self.code.pair(value.words);
        let (wide, undef) = (Words { low, high: Some(high) }, self.code.number(Change::UNDEF, true));
        let is_undef = self.code.compare(value.words.top(), Condition::Eq, UNDEF);
        self.code.select_words(is_undef, undef, wide)
    }

    fn give_details(&mut self, numbers: &[Words]) {
        let words: Vec<_> = numbers.iter().flat_map(|number| self.code.pair(*number)).collect();
        for (word, address) in words.into_iter().zip(header::DETAILS..) {
            let to = self.code.fixed(address);
            self.code.store(to, word);
        }
    }

    /// Goes after a write. A sparse variable has no list of locations to follow, so its probes hear of each write.
    pub fn tell_keyed_probes(&mut self, location: &Location, value: Words) {
        let Variable { storage: Storage::Sparse(table), ty, .. } = self.program.variables[location.variable] else {
            return;
        };
        for id in 0..self.program.probes.len() {
            if self.followed_variable(self.probes[id]) == Some(location.variable) {
                let initial = self.initial_value(location).words;
                let is_initial = self.code.compare_words(value, Condition::Eq, initial);
                let (held, mark) =
                    (self.history_value(Val::new(ty.into(), value)), self.code.number(Change::INITIAL, true));
                let noted = self.code.select_words(is_initial, mark, held);
                self.present(&location.spot);
                self.give_details(&[noted]);
                let input = self.starts_with_input(id, Channel::Var(location.variable));
                let args = [id as u32, self.program.tables[table as usize].key_words, input.into()]
                    .map(|arg| self.code.constant(arg.into()));
                self.code.service(Service::NoteKeyed, &args);
            }
        }
    }
}
