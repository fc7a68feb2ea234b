//! Gives each field an address. Fields of families over the same sorts lie side by side, so that what one step of a
//! large model touches is a cache line or two.

use super::Lowering;
use super::code::Address;
use super::watch::Channel;
use crate::model::{ObservationId, PlaceId, TableId, VarId};
use horolog_vm::op::Reg;
use horolog_vm::program::Field;
use horolog_vm::{Span, Type, header};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// Addresses stay below this, and so do the instances of a family.
pub const MOST_WORDS: u64 = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Place(PlaceId, PlacePart),
    Process(usize, ProcessPart),
    /// Of the actor at this position.
    Transition(usize, TransitionPart),
    Var(VarId),
    /// An attribute of the tokens that a firing is making: the actor, the output's slot and the name.
    NewToken(usize, usize, String),
    /// For a search: the updates of a variable that a process has yet to write.
    Shelf(usize, VarId),
    Subscribers(Channel),
    Line(Channel),
    Observation(ObservationId),
    Average(usize),
    Probe(usize),
    Table(TableId),
    /// The indices of each of a variable's recorded locations.
    Columns(VarId),
    /// The blank record of the sparse table whose root is at this key.
    Blank(Box<Key>),
    /// Records of this many words that can be used again.
    FreeList(u32),
    /// The rank that paused in the middle of a step, plus 1.
    Paused,
    /// The random stream of an initial value.
    SetupStream,
    CallDepth,
    /// For a search: the words of [`horolog_vm::exploring::turn`], and whether a firing has halted.
    Turn,
    Halting,
    /// 1 if a tentative call has just met a fault.
    CallFailed,
    /// The cost so far, while a function is called.
    Cost,
    /// How long it is since a rounded value was small: see `round`.
    Credit(Span),
    Knobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PlacePart {
    Tokens,
    Length,
    Unclaimed,
    Reserved,
    /// Starting tokens that have no record of their own yet.
    Stock,
    Deadlines,
    Stream,
    Gauge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ProcessPart {
    Point,
    Stream,
    Subscriptions,
    Tickets,
    /// For a search: when its delay ends, and whether it may last longer.
    Until,
    Lingers,
    /// For an observer: whether a fault has had a part in what it waits for.
    Doubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TransitionPart {
    /// The one firing in progress.
    Firing,
    /// The number in progress.
    Busy,
    /// A priority queue of firings or clocks by their end.
    Due,
    /// One of clocks, the latest started first.
    Newest,
    /// The firings that wait for room: a list, or for a `race` a priority queue.
    Blocked,
    StandingInputs,
    StandingOutputs,
    Gauge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    Constants,
    Scratch,
    Statistics,
    State,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub region: Region,
    pub indices: Vec<Type>,
    pub words: u32,
}

#[derive(Default)]
pub struct Layout {
    fields: HashMap<Key, Field>,
    pub state: Range<u64>,
}

impl Layout {
    pub fn new(shapes: &BTreeMap<Key, Shape>) -> Self {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, shape) in shapes {
            groups.entry((shape.region, &shape.indices)).or_default().push((key, shape.words));
        }
        let mut layout = Self::default();
        let mut end = u64::from(header::WORDS);
        for region in [Region::Constants, Region::Scratch, Region::Statistics, Region::State] {
            let start = end;
            for ((_, indices), members) in groups.iter().filter(|((of, _), _)| *of == region) {
                let stride = members.iter().fold(0u32, |stride, (_, words)| stride.saturating_add(*words));
                let mut base = end;
                for (key, words) in members {
                    layout.fields.insert((*key).clone(), Field { base: base.min(MOST_WORDS) as u32, stride });
                    base = base.saturating_add(u64::from(*words));
                }
                end = end.saturating_add(instances(indices).max(1).saturating_mul(stride.into()));
            }
            layout.state = start..end;
        }
        layout
    }
}

/// The number of instances over finite indices.
pub fn instances(indices: &[Type]) -> u64 {
    indices.iter().fold(1, |size, index| size.saturating_mul(index.size().unwrap_or(u64::MAX)))
}

impl Lowering<'_> {
    /// A field that the model needs. Its address is right from the pass after the first to ask.
    pub fn field(&mut self, key: Key, region: Region, indices: &[Type], words: u32) -> Field {
        if matches!(key, Key::Place(..) | Key::Transition(..)) {
            self.code.mark_visible();
            self.expose();
        }
        let field = self.layout.fields.get(&key).copied().unwrap_or_default();
        let shape = self.learnt.fields.entry(key).or_insert_with(|| Shape { region, indices: indices.to_vec(), words });
        shape.words = shape.words.max(words);
        field
    }

    /// A field that is kept up only if something else has asked for it.
    pub fn field_if_used(&self, key: &Key) -> Option<Field> {
        self.layout.fields.get(key).copied()
    }

    pub fn address(&mut self, field: Field, instance: Reg) -> Address {
        match self.code.known(instance) {
            Some(instance) => self
                .code
                .fixed(field.base.wrapping_add((instance as u32).wrapping_mul(field.stride)) % MOST_WORDS as u32),
            None => Address::new(self.code.mul(instance, i64::from(field.stride)), field.base),
        }
    }

    pub fn global(&mut self, key: Key, region: Region, words: u32) -> Address {
        let field = self.field(key, region, &[], words);
        self.code.fixed(field.base)
    }

    /// The number of the instance with these indices, which are in range.
    pub fn instance_of(&mut self, indices: &[Type], args: &[Reg]) -> Reg {
        if let Some(own) = &self.scope.own
            && own.types == indices
            && args.iter().zip(&own.indices).all(|(arg, index)| self.code.origin(*arg) == self.code.origin(*index))
        {
            return own.instance;
        }
        let mut instance = self.code.constant(0);
        for (index, &arg) in indices.iter().zip(args) {
            let (lo, _) = index.bounds().unwrap_or_default();
            let (outer, position) = (self.code.mul(instance, index.size().unwrap_or(0) as i64), self.code.sub(arg, lo));
            instance = self.code.add(outer, position);
        }
        instance
    }

    /// The indices of an instance.
    pub fn indices_of(&mut self, indices: &[Type], instance: Reg) -> Vec<Reg> {
        let mut rest = instance;
        let mut args = Vec::new();
        for (at, index) in indices.iter().enumerate().rev() {
            let (bounds, size) = (index.bounds().unwrap_or_default(), index.size().unwrap_or(0).max(1) as i64);
            let outer = if at == 0 { self.code.constant(0) } else { self.code.div(rest, size) };
            let whole = self.code.mul(outer, size);
            let position = self.code.sub(rest, whole);
            let arg = self.code.add(position, bounds.0);
            args.push(self.code.variable_within(arg, bounds));
            rest = outer;
        }
        args.reverse();
        args
    }
}
