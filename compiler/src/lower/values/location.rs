//! Where variables and tables are in memory, and how they are read and written.

use super::{Class, Val};
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::facts::Mark;
use crate::lower::layout::{Key, Region, instances};
use crate::lower::watch::{Channel, Spot};
use crate::model::{Expr, ExprKind, TableId, Value, VarId};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::{Field, Recorded, SparseTable, Storage, Variable};
use horolog_vm::service::{Event, Service};
use horolog_vm::types::Family;
use horolog_vm::{Diagnostic, Span, header, wide};

/// A function with more locations than this is sparse if its initial value allows.
pub const MOST_DENSE_LOCATIONS: u64 = 1 << 26;

#[derive(Clone)]
pub struct Location {
    /// A position in `Program::variables`. The model's own come first.
    pub variable: usize,
    pub spot: Spot,
}

impl<'m> Lowering<'m> {
    pub fn declare_tables(&mut self) {
        for (id, table) in self.model.tables.iter().enumerate() {
            let width = self.width(table.ty);
            if let Some(field) = self.field_if_used(&Key::Table(id)) {
                let encoded: Vec<_> =
                    table.values.iter().map(|value| self.encode(value, table.ty.into(), Span::default())).collect();
                let words = encoded.into_iter().flat_map(|held| words_of(held.unwrap_or(0), width)).collect();
                self.program.data.push((field.base, words));
            }
        }
    }

    pub fn look_up(&mut self, id: TableId, args: &'m [Expr]) -> Val {
        let table = &self.model.tables[id];
        let (instance, width) = (self.dense_spot(&table.family, args).0, self.width(table.ty));
        let words = (table.values.len() as u32).saturating_mul(width).max(1);
        let field = self.field(Key::Table(id), Region::Constants, &[], words);
        let from = self.address(Field { stride: width, ..field }, instance);
        let value = self.load_value(from, table.ty, table.values.contains(&Value::Undef));
        let integers =
            table.values.iter().map(|value| if let Value::Int(int) = value { Some((*int, *int)) } else { None });
        if let Some(bounds) = integers.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))).flatten() {
            self.code.bound(value.low(), bounds);
        }
        value
    }

    pub fn declare_variables(&mut self) {
        for (id, var) in self.model.vars.iter().enumerate() {
            let (family, width) = (&var.head.family, self.width(var.ty));
            let initial = match var.initial.as_ref().map(|initial| &initial.kind) {
                None => Some(&Value::Undef),
                Some(ExprKind::Const(value)) => Some(value),
                Some(_) => None,
            };
            if initial == Some(&Value::Undef) {
                self.mark(Mark::MayBeUndef(id));
            }
            let fixed = var.initial.as_ref().is_none_or(|initial| self.usage.expr(initial).is_fixed());
            let sparse = family.size().is_none_or(|size| size > MOST_DENSE_LOCATIONS && fixed);
            let storage = if sparse {
                let blank = match initial {
                    Some(value) => {
                        words_of(self.encode(value, var.ty.into(), var.head.span).unwrap_or(0), width).collect()
                    }
                    None => vec![0; width as usize + 1],
                };
                self.sparse_table(Key::Var(id), Region::State, family, blank, var.head.span)
            } else {
                Storage::Dense(self.field(Key::Var(id), Region::State, &family.indices, width))
            };
            let flagged = sparse && initial.is_none();
            self.program.variables.push(Variable {
                family: family.clone(),
                ty: var.ty,
                storage,
                flagged,
                reported: var.reported,
            });
        }
    }

    pub fn sparse_table(&mut self, key: Key, region: Region, family: &Family, blank: Vec<i64>, span: Span) -> Storage {
        let key_words = family.indices.iter().map(|index| self.width(*index)).sum();
        if key_words > header::KEY_WORDS {
            let title = format!("`{}` has more indices than the limit of {}", family.name(), header::KEY_WORDS / 2);
            self.reject(Diagnostic::error(title).at(span));
        }
        let record_words = blank.len() as u32;
        let blank_at = self.field(Key::Blank(Box::new(key.clone())), Region::Constants, &[], record_words).base;
        let root = self.field(key, region, &[], SparseTable::WORDS).base;
        self.program.data.push((blank_at, blank));
        self.program.tables.push(SparseTable { root, key_words, record_words, blank: blank_at });
        Storage::Sparse(self.program.tables.len() as u32 - 1)
    }

    /// The instance that these indices name, and the indices.
    pub fn dense_spot(&mut self, family: &Family, args: &'m [Expr]) -> (Reg, Vec<Reg>) {
        let mut words = Vec::new();
        for (arg, ty) in args.iter().zip(&family.indices) {
            let word = self.scalar(arg);
            // The checker has converted it, but the safety of memory should not rest on that.
            words.push(self.within(word, *ty, arg.span));
        }
        let instance = self.instance_of(&family.indices, &words);
        let instance = self.code.narrowed(instance, (0, instances(&family.indices) as i64 - 1));
        self.note_instance(&family.indices, args, instance);
        (instance, words)
    }

    pub fn spot(&mut self, family: &Family, storage: Storage, args: &'m [Expr]) -> Spot {
        if let Storage::Dense(_) = storage {
            let (instance, args) = self.dense_spot(family, args);
            return Spot { instance: Some(instance), args: Some(args) };
        }
        let mut words = Vec::new();
        for arg in args {
            let value = self.operand(arg);
            let value = self.fixed_now(value, arg.ty, arg.span);
            let value = self.storable(value, arg.span);
            self.note_member(arg, value.low());
            words.extend(value.words.registers());
        }
        Spot { instance: None, args: Some(words) }
    }

    pub fn locate(&mut self, var: VarId, args: &'m [Expr]) -> Location {
        let spot = self.spot(&self.model.vars[var].head.family, self.program.variables[var].storage, args);
        Location { variable: var, spot }
    }

    /// Puts the indices of a sparse spot where services look for them. Gives the instance, or 0.
    pub fn present(&mut self, spot: &Spot) -> Reg {
        spot.instance.unwrap_or_else(|| {
            for (&word, address) in spot.args.iter().flatten().zip(header::KEYS..header::DETAILS) {
                let to = self.code.fixed(address);
                self.code.store(to, word);
            }
            self.code.constant(0)
        })
    }

    /// Where a spot's words are. `find` is the service that looks for a sparse one outside the window.
    pub fn record(&mut self, storage: Storage, spot: &Spot, find: Service) -> Address {
        let id = match (storage, spot.instance) {
            (Storage::Dense(field), instance) => {
                let instance = instance.unwrap_or_else(|| self.code.constant(0));
                return self.address(field, instance);
            }
            (Storage::Sparse(id), _) => id,
        };
        let SparseTable { root, record_words, .. } = self.program.tables[id as usize];
        let (record, found) = (self.code.variable(), self.code.label());
        let search = self.cold(|this| {
            this.present(spot);
            let table = this.code.constant(id.into());
            let address = this.code.service(find, &[table]);
            this.code.assign(record, address);
            this.code.jump(found);
        });
        if let Some(&[key]) = spot.args.as_deref() {
            let [least, count, first] = [0, 1, 2].map(|word| self.code.load_fixed(root + word));
            let position = self.code.sub(key, least);
            self.code.branch(count, Condition::BelowEq, position, search);
            let offset = self.code.mul(position, i64::from(record_words));
            let address = self.code.add(first, offset);
            self.code.assign(record, address);
        } else {
            self.code.jump(search);
        }
        self.code.place(found);
        Address::new(record, 0)
    }

    pub fn read(&mut self, location: &Location) -> Val {
        let var = location.variable;
        let Variable { ty, storage, flagged, .. } = self.program.variables[var];
        self.watch(Channel::Var(var), &location.spot);
        self.note_touch(location);
        let record = self.record(storage, &location.spot, Service::SparseFind);
        self.expose_read(location, record);
        let may_be_undef = self.known.may_be_undef(Mark::MayBeUndef(var));
        if !flagged {
            return self.load_value(record, ty, may_be_undef);
        }
        let written = |this: &mut Self, unwritten| {
            let flag = this.code.load(record.plus(this.width(ty)));
            this.code.branch(flag, Condition::Eq, 0, unwritten);
            this.load_value(record, ty, may_be_undef)
        };
        self.either(self.model.vars[var].head.span, written, |this| this.initial_value(location))
    }

    /// Of a sparse location.
    pub fn initial_value(&mut self, location: &Location) -> Val {
        let var = &self.model.vars[location.variable];
        let mut words = location.spot.args.iter().flatten().copied();
        let mut bound = Vec::new();
        for (name, ty) in var.head.indices.iter().zip(&var.head.family.indices) {
            let Some(low) = words.next() else { break };
            let high = if self.is_wide(*ty) { words.next() } else { None };
            bound.push((*name, Val::new(Class::from(*ty), Words { low, high })));
        }
        self.with_locals(bound, |this| match &var.initial {
            Some(initial) => this.uncharged(|this| this.value_to_store(initial)),
            None => this.undef(var.ty),
        })
    }

    /// Notes that a variable, or an attribute of a new token, can get this value.
    pub fn learn_value(&mut self, variable: usize, value: Val) {
        if value.undef.is_some() {
            let name = || {
                self.program.variables[variable].family.parts.last().map(|(name, _)| name.clone()).unwrap_or_default()
            };
            self.mark(if variable < self.model.vars.len() {
                Mark::MayBeUndef(variable)
            } else {
                Mark::AttributeMayBeUndef(name())
            });
        }
    }

    /// Writes a stored form now, and wakes what waits on the location if that changes it.
    pub fn write(&mut self, location: &Location, value: Words, span: Span) {
        let Location { variable, spot } = location;
        let Variable { ty, storage, flagged, .. } = self.program.variables[*variable];
        let channel = Channel::Var(*variable);
        self.announce(channel, spot);
        let initial = flagged.then(|| self.initial_value(location).words);
        self.note_touch(location);
        let record = self.record(storage, spot, Service::SparseEntry);
        let recorded = self.options.recording && *variable < self.model.vars.len();
        let old = (self.is_watched(channel) && !flagged).then(|| self.code.load_words(record, value.is_wide()));
        let changed = recorded.then(|| {
            let mut held = self.code.load_words(record, value.is_wide());
            if let Some(initial) = initial {
                let written = self.code.load(record.plus(self.width(ty)));
                held = self.code.select_words(written, held, initial);
            }
            self.code.compare_words(held, Condition::Ne, value)
        });
        match initial {
            Some(initial) => {
                let (differs, blank) =
                    (self.code.compare_words(value, Condition::Ne, initial), self.code.number(0, value.is_wide()));
                let kept = self.code.select_words(differs, value, blank);
                self.code.store_words(record, kept);
                self.code.store(record.plus(self.width(ty)), differs);
            }
            None => self.code.store_words(record, value),
        }
        if recorded {
            let site = Recorded { event: Event::Write, subject: *variable as u32, span };
            self.tell_recorder(site, spot, Some(value), changed);
        }
        self.tell_keyed_probes(location, value);
        let unchanged = self.code.label();
        old.into_iter().for_each(|old| self.code.branch_words(old, Condition::Eq, value, unchanged));
        self.notify(channel, spot);
        self.code.place(unchanged);
    }

    /// `changed` is for a write, which may change nothing.
    pub fn tell_recorder(&mut self, site: Recorded, spot: &Spot, value: Option<Words>, changed: Option<Reg>) {
        if self.options.recording {
            let (instance, details) = (self.present(spot), self.code.fixed(header::DETAILS));
            value.into_iter().for_each(|value| self.code.store_words(details, value));
            let changed = changed.unwrap_or_else(|| self.code.constant(1));
            let position = self.code.constant(self.program.recorded.len() as i64);
            self.program.recorded.push(site);
            self.code.service(Service::Record, &[position, instance, changed]);
        }
    }
}

fn words_of(held: i128, width: u32) -> impl Iterator<Item = i64> {
    wide::split(held).into_iter().take(width as usize)
}
