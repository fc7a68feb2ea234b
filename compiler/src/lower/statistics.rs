//! Keeps observations, averages and gauges up to date, in constant memory.

use super::Lowering;
use super::code::{Address, Checked, Words};
use super::faults::Escape;
use super::layout::{Key, Region, instances};
use super::scope::Routine;
use super::values::Val;
use super::watch::{Lagging, Reader, Spot};
use crate::ir::Body;
use crate::model::{Expr, ObservationId};
use horolog_vm::Span;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::{Average, Field, Observation, Recorded, Storage, gauge, integral, samples};
use horolog_vm::service::{Event, Service};

/// An observation with more instances than this keeps records only for those that have samples.
const MOST_DENSE_OBSERVATIONS: u64 = 1 << 20;

impl<'m> Lowering<'m> {
    pub fn declare_statistics(&mut self) {
        for (id, observation) in self.model.observations.iter().enumerate() {
            let (key, family) = (Key::Observation(id), &observation.family);
            let storage = (observation.reported && !self.is_exploring()).then(|| match family.size() {
                Some(..=MOST_DENSE_OBSERVATIONS) => {
                    Storage::Dense(self.field(key, Region::Statistics, &family.indices, samples::WORDS))
                }
                _ => self.sparse_table(
                    key,
                    Region::Statistics,
                    family,
                    vec![0; samples::WORDS as usize],
                    Span::default(),
                ),
            });
            self.program.observations.push(Observation {
                family: family.clone(),
                storage,
                quantiles: observation.quantiles,
            });
        }
        for (id, average) in self.model.averages.iter().enumerate().filter(|(_, average)| average.reported) {
            let record = self.average_field(id);
            self.program.averages.push(Average { family: average.head.family.clone(), record });
        }
        self.declare_gauges();
    }

    fn average_field(&mut self, id: usize) -> Field {
        self.field(Key::Average(id), Region::Statistics, &self.model.averages[id].head.family.indices, integral::WORDS)
    }

    /// Evaluates the indices and the sample of an `observe`.
    pub fn read_sample(&mut self, id: ObservationId, args: &'m [Expr], value: &'m Expr) -> (Spot, Reg) {
        let storage = self.program.observations[id].storage.unwrap_or(Storage::Sparse(0));
        let spot = self.spot(&self.model.observations[id].family, storage, args);
        if self.is_exploring() {
            return (spot, self.exact_sample(id, value));
        }
        let sample = self.operand(value).low();
        self.check_finite(sample, value.span);
        (spot, sample)
    }

    pub fn observe(&mut self, id: ObservationId, spot: &Spot, sample: Reg, span: Span) {
        if self.is_exploring() {
            return self.give_sample(id, spot, sample);
        }
        let site = Recorded { event: Event::Observe, subject: id as u32, span };
        self.tell_recorder(site, spot, Some(sample.into()), None);
        let Observation { storage: Some(storage), quantiles, .. } = self.program.observations[id] else { return };
        let (record, begun) = (self.record(storage, spot, Service::SparseEntry), self.code.label());
        let first = self.cold(|this| {
            [samples::PIVOT, samples::MIN, samples::MAX]
                .into_iter()
                .for_each(|word| this.code.store(record.plus(word), sample));
            this.code.jump(begun);
        });
        let count = self.code.increase(record.plus(samples::COUNT), 1);
        self.code.branch(count, Condition::Eq, 1, first);
        self.code.place(begun);
        let pivot = self.code.load(record.plus(samples::PIVOT));
        let offset = self.code.float_sub(sample, pivot);
        let square = self.code.float_mul(offset, offset);
        self.code.increase_float(record.plus(samples::SUM), offset);
        self.code.increase_float(record.plus(samples::SQUARES), square);
        self.widen_extremes(record.plus(samples::MIN), record.plus(samples::MAX), sample);
        if quantiles {
            let handle = self.code.pointer(record.plus(samples::SKETCH));
            self.code.service(Service::Sketch, &[handle, sample]);
        }
    }

    fn widen_extremes(&mut self, min: Address, max: Address, value: Reg) {
        let (least, most) = (self.code.load(min), self.code.load(max));
        let (least, most) = (self.code.float_min(value, least), self.code.float_max(value, most));
        self.code.store(min, least);
        self.code.store(max, most);
    }

    fn average_function(&mut self, id: usize, body: impl FnOnce(&mut Self, Address, &'m Expr)) -> Body {
        let average = &self.model.averages[id];
        self.function(format!("average {}", average.head.family.name()), 1, |this| {
            this.enter_instance(&average.head.family.indices, &average.head.indices, Reg(0));
            let (field, instance) = (this.average_field(id), this.own_instance());
            let record = this.address(field, instance);
            body(this, record, &average.value);
        })
    }

    /// The state has not changed since the average was last brought up to date, so its value is linear in pieces.
    pub fn integrate(&mut self, id: usize) -> Body {
        self.average_function(id, |this, record, expr| {
            let (since, now) = (this.code.load_words(record.plus(integral::SINCE), this.wide_clock()), this.now());
            let (from, piece, done) = (this.code.variables_from(since), this.code.label(), this.code.label());
            this.code.store_words(record.plus(integral::SINCE), now);
            this.code.place(piece);
            this.code.branch_words(now, Condition::Le, from, done);
            this.scope.reader = Some(Reader::Lagging(Lagging::Average(id)));
            let (solving, value) = this.solve_at(from, None, |this| this.operand(expr));
            let to = this.code.min_words(solving.next, now);
            let length = this.code.operate_words(Checked::Sub, to, from, None);
            let length = this.lasting(length);
            this.code.assign_words(from, to);
            let lasts = this.code.nonzero(length);
            this.code.branch(lasts, Condition::Eq, 0, piece);

            let last = value.slope.map_or(value.low(), |slope| {
                // A discrete clock stays at each whole number until the next.
                let span = this.code.words_to_float(length);
                let span = this.code.float_sub(span, f64::from(u8::from(this.model.discrete)));
                let rise = this.code.float_mul(slope.low, span);
                this.code.float_add(value.low(), rise)
            });
            let length = this.time(length);
            let (length, both) = (this.in_float(length).low(), this.code.float_add(value.low(), last));
            let height = this.code.float_mul(both, 0.5);
            let area = this.code.float_mul(height, length);
            this.code.increase_float(record.plus(integral::AREA), area);
            this.include(record, value, expr.span);
            this.include(record, Val::float(last), expr.span);
            this.code.jump(piece);
            this.code.place(done);
        })
    }

    fn include(&mut self, record: Address, value: Val, span: Span) {
        let value = self.storable(value, span).low();
        let seen = self.code.load(record.plus(integral::SEEN));
        self.unless(seen, Condition::Ne, 0, |this| {
            this.code.store(record.plus(integral::SEEN), 1);
            [integral::MIN, integral::MAX].into_iter().for_each(|word| this.code.store(record.plus(word), value));
        });
        self.widen_extremes(record.plus(integral::MIN), record.plus(integral::MAX), value);
    }

    pub fn settle(&mut self) -> Body {
        self.function("settle".into(), 0, |this| {
            for (id, average) in this.model.averages.iter().enumerate().filter(|(_, average)| average.reported) {
                this.count(0, instances(&average.head.family.indices) as i64 - 1, |this, instance| {
                    this.call_routine(Routine::Integrate(id), &[instance]);
                    let (field, done) = (this.average_field(id), this.code.label());
                    let record = this.address(field, instance);
                    // The last state lasts no time, so it need have no value.
                    this.scope.escape = Some(Escape::Always(done));
                    let value = this.with_indices(&average.head, instance, |this| this.operand(&average.value));
                    this.include(record, value, average.value.span);
                    this.code.place(done);
                });
            }
        })
    }

    /// A time without its ε, which lasts no time.
    fn lasting(&mut self, time: Words) -> Words {
        if self.model.discrete { time } else { self.without_epsilon(time) }
    }

    /// The time since an instant, as a gauge counts it.
    pub fn elapsed(&mut self, since: Words) -> Reg {
        let now = self.now();
        let length = self.code.operate_words(Checked::Sub, now, since, None);
        let length = self.lasting(length);
        self.code.words_to_float(length)
    }

    /// Changes the level of a gauge. That of a place also has a greatest level and a time marked.
    pub fn shift_gauge(&mut self, record: Address, by: Reg, of_place: bool) {
        let since = self.code.load_words(record.plus(gauge::SINCE), self.wide_clock());
        let (length, level, now) = (self.elapsed(since), self.code.load(record.plus(gauge::LEVEL)), self.now());
        let height = self.code.int_to_float(level);
        let area = self.code.float_mul(height, length);
        self.code.increase_float(record.plus(gauge::AREA), area);
        self.code.store_words(record.plus(gauge::SINCE), now);
        let new = self.code.add(level, by);
        self.code.store(record.plus(gauge::LEVEL), new);
        if of_place {
            let marked = self.code.float_min(area, length);
            self.code.increase_float(record.plus(gauge::MARKED), marked);
            if self.code.bounds(by).1 > 0 {
                let most = self.code.load(record.plus(gauge::MOST));
                let most = self.code.max(most, new);
                self.code.store(record.plus(gauge::MOST), most);
            }
        }
    }
}
