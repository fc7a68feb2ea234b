//! Turns the executor's memory into a state that is the same for the same contents, and back.
//!
//! A state is a *key* and a zone. The key lists the words of the state, then the sparse tables, then the heap records
//! in the order in which they are reached. Each time in it has a point of the zone, in the same order.

use super::executor::Executor;
use super::precision::{Cell, Class, Diagonal};
use super::symmetric::Symmetric;
use super::times::{self, Cut, Form, Point, Times, is_record, is_time};
use super::varint::{push_number, take_number};
use super::zone::{self, Bound, Ceiling, NONE, NOW, ZERO, Zone};
use horolog_vm::exploring::{Content, Exploring, NEVER, Part};
use horolog_vm::program::Storage;
use horolog_vm::types::UNDEF;
use horolog_vm::{Program, header};

/// The first byte of a word says what follows. From `SMALL` on it is itself a small number.
const NUMBER: u8 = 0;
const IS_UNDEF: u8 = 1;
const IS_NEVER: u8 = 2;
const RECORD: u8 = 3;
/// One point that is not before time 0, one that may be, and the difference of two.
const TIME: u8 = 4;
const POINT: u8 = 5;
const SPAN: u8 = 6;
const SMALL: u8 = 7;

/// Records of this length or more share their classes.
const LONGEST_RECORD: usize = 32;
/// Of time 0.
pub const ZERO_CLASS: Class = 0;
/// A time drifts by less than this share of what the bits for ε hold, or else without end.
const DRIFT_BITS: u32 = 2;
const DRIFTS: Cut = Cut::Uncovered(
    "two times drift apart by ε without end",
    "a strict bound such as `CT > t` is met ε late each time round: write `>=`, or give `--until`",
);

/// Which words are in a key, and their classes. Classes and cells are even, and the next is for what a span subtracts.
pub struct Chart {
    /// The address of each, in order, and its class.
    pub words: Vec<(usize, Class)>,
    /// The addresses of the variables that hold points in time.
    instants: Vec<usize>,
    heap_classes: Class,
    heap_cells: Cell,
}

/// Scratch space, and the last state that was made.
#[derive(Default)]
pub struct Snapshot {
    pub key: Vec<u8>,
    pub zone: Zone,
    /// For each point of `zone`, which it is of the executor's, plus a number.
    pub origins: Vec<(usize, i64)>,
    sources: Vec<(Class, Cell)>,
    ceilings: Vec<Ceiling>,
    /// The bounds on differences that the zone must not forget.
    sides: Vec<(usize, usize, Bound)>,
    /// Positions in the executor's records, in the order in which they are reached.
    reached: Vec<usize>,
    numbers: Vec<Option<usize>>,
}

impl Chart {
    pub fn new(program: &Program, exploring: &Exploring) -> Self {
        let (mut words, mut class) = (Vec::new(), ZERO_CLASS + 2);
        for part in &exploring.parts {
            if matches!(part.content, Content::Variable(at) if matches!(program.variables[at].storage, Storage::Sparse(_)))
            {
                continue;
            }
            let instances: u64 = part.indices.iter().map(|index| index.size().unwrap_or(0)).product();
            for instance in 0..instances as usize {
                let first = part.field.base as usize + instance * part.field.stride as usize;
                words.extend((first..).zip((class..).step_by(2)).take(part.words as usize));
            }
            class += 2 * part.words;
        }
        words.sort_unstable();
        let holds_instants = |part: &&Part| match part.content {
            Content::Variable(at) => {
                exploring.instants.contains(&at) && matches!(program.variables[at].storage, Storage::Dense(_))
            }
            _ => false,
        };
        let instants = exploring.parts.iter().filter(holds_instants).flat_map(|part| part.addresses(0));
        let instants = instants.map(|address| address as usize).collect();
        Self { words, instants, heap_classes: class, heap_cells: 2 * program.state.end }
    }

    fn on_heap(&self, position: usize) -> (Class, Cell) {
        (self.heap_classes + 2 * position as u32, self.heap_cells + 2 * position as u32)
    }

    fn in_record(&self, length: usize, offset: usize) -> (Class, Cell) {
        self.on_heap(length.min(LONGEST_RECORD) * LONGEST_RECORD + offset.min(LONGEST_RECORD - 1))
    }

    fn in_table(&self, table: usize) -> (Class, Cell) {
        self.on_heap((LONGEST_RECORD + 1) * LONGEST_RECORD + table)
    }
}

impl Snapshot {
    /// Takes the state that an edge has come to, with its zone as it is. [`Self::widen`] must follow, if it is kept.
    pub fn take(
        &mut self,
        executor: &mut Executor<'_>,
        chart: &Chart,
        symmetric: Option<&mut Symmetric<'_>>,
    ) -> Result<(), Cut> {
        self.take_key(executor, chart, None)?;
        if let Some(renamed) = symmetric.and_then(|symmetric| symmetric.canonise(executor, self)) {
            self.take_key(executor, chart, Some(renamed))?;
        }
        self.take_zone(executor)
    }

    pub fn has_records(&self) -> bool {
        !self.reached.is_empty()
    }

    /// The point of the time in a word of the state.
    pub fn point_of(&self, cell: Cell) -> Option<usize> {
        self.sources.iter().position(|&(_, other)| other == cell)
    }

    /// The zone that goes with the key, but for what is kept of the differences of clocks.
    pub fn rough_zone(&mut self, times: &Times<'_>) -> &Zone {
        self.find_ceilings(times);
        self.zone.select(&times.zone, &self.origins);
        self.zone.extrapolate(&self.ceilings, times.whole);
        &self.zone
    }

    fn find_ceilings(&mut self, times: &Times<'_>) {
        self.ceilings.clear();
        self.ceilings.extend(self.sources.iter().map(|&(class, _)| times.precision.ceiling(class)));
    }

    /// Any `renamed` words stand in for those of the state.
    pub fn take_key(&mut self, executor: &mut Executor<'_>, chart: &Chart, renamed: Option<&[i64]>) -> Result<(), Cut> {
        self.key.clear();
        [(NOW, 0), (ZERO, 0)][..].clone_into(&mut self.origins);
        [(ZERO_CLASS, 0); 2][..].clone_into(&mut self.sources);
        self.reached.clear();
        self.numbers.clear();
        self.numbers.resize(executor.records.len(), None);
        if !executor.symbolic {
            push_number(&mut self.key, executor.machine.memory[header::NOW as usize]);
        }
        for &address in &chart.instants {
            let word = executor.machine.memory[address];
            if word.unsigned_abs() < times::LARGEST as u64 {
                let point = executor.times.handle(Form { plus: ZERO, minus: ZERO, offset: word });
                executor.store(address as i64, 0, point);
            }
        }
        let start = executor.program.state.start as usize;
        for &(address, class) in &chart.words {
            let word = renamed.map_or_else(|| executor.machine.memory[address], |words| words[address - start]);
            self.put(executor, word, (class, 2 * address as Cell))?;
        }
        for (position, table) in executor.program.tables.iter().enumerate() {
            let entries = executor.machine.sparse_entries(position as u32);
            push_number(&mut self.key, entries.len() as i64);
            for (keys, record) in entries {
                keys.into_iter().for_each(|word| push_number(&mut self.key, word));
                for address in record..record + table.record_words {
                    self.put(executor, executor.machine.memory[address as usize], chart.in_table(position))?;
                }
            }
        }
        let mut done = 0;
        while let Some(&record) = self.reached.get(done) {
            let (address, length) = executor.records[record];
            for offset in 0..length {
                self.put(executor, executor.machine.memory[address + offset], chart.in_record(length, offset))?;
            }
            done += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, executor: &mut Executor<'_>, word: i64, source: (Class, Cell)) -> Result<(), Cut> {
        match word {
            _ if (0..=i64::from(u8::MAX - SMALL)).contains(&word) => self.key.push(word as u8 + SMALL),
            UNDEF => self.key.push(IS_UNDEF),
            _ => self.put_rare(executor, word, source)?,
        }
        Ok(())
    }

    fn put_rare(&mut self, executor: &mut Executor<'_>, word: i64, (class, cell): (Class, Cell)) -> Result<(), Cut> {
        match word {
            NEVER => self.key.push(IS_NEVER),
            _ if is_time(word) => {
                let form @ Form { plus, minus, offset } = executor.times.form(word)?;
                executor.times.longest = executor.times.longest.max(offset);
                self.origins.push((plus, offset));
                self.sources.push((class, cell));
                self.key.push(executor.kind(form));
                if minus != ZERO {
                    self.origins.push((minus, 0));
                    self.sources.push((class + 1, cell + 1));
                }
            }
            _ if is_record(word) => {
                let address = times::address(word) as usize;
                let record = executor.record_at(address).ok_or(times::TOO_LARGE)?;
                let ((start, length), next) = (executor.records[record], self.reached.len());
                let number = *self.numbers[record].get_or_insert(next);
                self.key.push(RECORD);
                [number, address - start].into_iter().for_each(|part| push_number(&mut self.key, part as i64));
                if number == next {
                    self.reached.push(record);
                    push_number(&mut self.key, length as i64);
                }
            }
            _ => {
                self.key.push(NUMBER);
                push_number(&mut self.key, word);
            }
        }
        Ok(())
    }

    fn take_zone(&mut self, executor: &mut Executor<'_>) -> Result<(), Cut> {
        let times = &mut executor.times;
        if !executor.symbolic {
            self.zone.clone_from(&times.zone);
            return Ok(());
        }
        self.find_ceilings(times);
        // What must be kept of a time must have been kept of the one that it was made from, as far as that goes.
        for (&(origin, offset), ceiling) in self.origins.iter().zip(&self.ceilings).skip(2) {
            let age = times.zone.most(NOW, origin);
            let moved = |limit: i64| match limit {
                Ceiling::UNUSED => limit,
                _ if age == NONE || offset == 0 => limit + offset,
                _ => (limit + offset).min(age >> 1),
            };
            times.need(origin, Ceiling { lower: moved(ceiling.lower), upper: moved(ceiling.upper) });
        }

        let (sides, trail) = (&mut self.sides, times.trail.take());
        sides.clear();
        let holding = |cell: Cell| {
            self.sources.iter().enumerate().skip(1).filter(move |(_, source)| source.1 == cell).map(|(at, _)| at)
        };
        for &Diagonal(first, second, bound) in &times.precision.diagonals {
            for (a, b) in holding(first).flat_map(|a| holding(second).filter(move |&b| b != a).map(move |b| (a, b))) {
                let ((from, by), (to, less)) = (self.origins[a], self.origins[b]);
                let is_within = times.decide(from, to, bound - 2 * (by - less))?;
                sides.push(if is_within { (a, b, bound) } else { (b, a, zone::opposite(bound, times.whole)) });
            }
        }
        times.trail = trail;
        // Where clocks are measured, so may be the distance between two of them, long after both.
        let measured = || (1..self.sources.len()).filter(|&point| times.precision.is_widened(self.sources[point].0));
        for (a, b) in measured().flat_map(|a| measured().map(move |b| (a, b))) {
            let ((from, by), (to, less)) = (self.origins[a], self.origins[b]);
            let bound = zone::sum(times.zone.most(from, to), zone::at_most(by - less));
            sides.extend(((bound >> 1).abs() <= self.ceilings[a].lower).then_some((a, b, bound)));
        }
        self.zone.select(&times.zone, &self.origins);
        Ok(())
    }

    /// Makes the zone forget what can no longer matter.
    pub fn widen(&mut self, executor: &Executor<'_>) -> Result<(), Cut> {
        if !executor.symbolic {
            return Ok(());
        }
        let times = &executor.times;
        self.zone.extrapolate(&self.ceilings, times.whole);
        self.sides.iter().for_each(|&(a, b, bound)| self.zone.constrain(a, b, bound));

        let bits = if times.whole { 0 } else { executor.program.scale.epsilon_bits };
        let drifts = |number: i64| (number << (64 - bits) >> (64 - bits)).abs() >> (bits - DRIFT_BITS) > 0;
        if bits > DRIFT_BITS && self.zone.numbers().any(drifts) { Err(DRIFTS) } else { Ok(()) }
    }
}

impl Executor<'_> {
    #[inline]
    pub fn state_words(&self) -> &[i64] {
        self.machine.memory.slice(self.program.state.start as usize, self.program.state.len())
    }

    /// The position of the record that an address is in.
    pub fn record_at(&self, address: usize) -> Option<usize> {
        self.records.partition_point(|&(start, _)| start <= address).checked_sub(1)
    }

    /// What stands for a time in a key.
    pub fn kind(&self, Form { plus, minus, offset }: Form) -> u8 {
        match minus {
            ZERO if self.times.points[plus].is_time && offset >= 0 => TIME,
            ZERO => POINT,
            _ => SPAN,
        }
    }

    /// Loads the memory and the points of a state.
    pub fn restore(&mut self, mut key: &[u8], chart: &Chart) -> Result<(), Cut> {
        let key = &mut key;
        self.machine.roll_back();
        self.machine.clear_heap(self.program);
        self.records.clear();
        self.start_points();
        if !self.symbolic {
            self.machine.memory[header::NOW as usize] = take_number(key);
        }
        for &(address, class) in &chart.words {
            self.machine.memory[address] = self.take_word(key, (class, 2 * address as Cell))?;
        }
        for (position, table) in self.program.tables.iter().enumerate() {
            for _ in 0..take_number(key) {
                (header::KEYS..header::KEYS + table.key_words)
                    .for_each(|at| self.machine.memory[at as usize] = take_number(key));
                let record = self.machine.sparse_entry(position as i64) as usize;
                for address in record..record + table.record_words as usize {
                    self.machine.memory[address] = self.take_word(key, chart.in_table(position))?;
                }
            }
        }
        let mut done = 0;
        while let Some(&(address, length)) = self.records.get(done) {
            for offset in 0..length {
                self.machine.memory[address + offset] = self.take_word(key, chart.in_record(length, offset))?;
            }
            done += 1;
        }
        self.undo.clear();
        self.heap_moved = false;
        if self.machine.exhausted() { Err(Cut::OutOfMemory) } else { Ok(()) }
    }

    /// Leaves only `NOW` and time 0.
    pub fn start_points(&mut self) {
        self.times.forget_forms();
        [Point::FRESH][..].clone_into(&mut self.times.points);
        self.add_point((ZERO_CLASS, 0), true);
        self.machine.memory[header::NOW as usize] = if self.symbolic { self.times.word(Form::at(NOW)) } else { 0 };
        self.machine.memory.words_mut()[header::KEYS as usize..header::DETAILS as usize].fill(0);
    }

    fn add_point(&mut self, source: (Class, Cell), is_time: bool) -> usize {
        self.times.points.push(Point {
            source: Some(source),
            ceiling: self.times.precision.ceiling(source.0),
            is_time,
        });
        self.times.points.len() - 1
    }

    #[inline(always)]
    fn take_word(&mut self, key: &mut &[u8], source: (Class, Cell)) -> Result<i64, Cut> {
        match key.split_off_first().copied().unwrap_or(SMALL) {
            small @ SMALL.. => Ok((small - SMALL).into()),
            kind => self.take_rare(kind, key, source),
        }
    }

    fn take_rare(&mut self, kind: u8, key: &mut &[u8], source: (Class, Cell)) -> Result<i64, Cut> {
        Ok(match kind {
            NUMBER => take_number(key),
            IS_UNDEF => UNDEF,
            IS_NEVER => NEVER,
            RECORD => {
                let (number, offset) = (take_number(key) as usize, take_number(key));
                if number == self.records.len() {
                    self.allocate(take_number(key) as usize)?;
                }
                times::record(self.records[number].0) + offset
            }
            _ => {
                let plus = self.add_point(source, kind == TIME);
                let minus = if kind == SPAN { self.add_point((source.0 + 1, source.1 + 1), false) } else { ZERO };
                self.times.word(Form { plus, minus, offset: 0 })
            }
        })
    }
}
