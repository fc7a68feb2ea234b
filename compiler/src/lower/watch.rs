//! Connects each write to what waits on it.
//!
//! Where the reader follows from the location, as when agent `i` reads `f(i + 1)`, the write works out who that is.
//! Other readers subscribe to each location as they read it, or join a line if they all want the same token or room.

use super::Lowering;
use super::facts::Mark;
use super::layout::{ProcessPart, instances};
use super::scope::Routine;
use crate::model::{PlaceId, Policy, VarId};
use horolog_vm::Type;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::service::Service;
use std::collections::{BTreeMap, BTreeSet};

/// A write looks at no more families of readers than this.
const MOST_DIRECT_READERS: usize = 8;

/// Something that can change, for each instance of a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Channel {
    Var(VarId),
    Place(PlaceId, Change),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Change {
    /// A token came.
    Arrival,
    /// A token left.
    Vacancy,
    /// A token came, left or was claimed, or room was.
    Any,
}

#[derive(Clone, Copy)]
pub enum Reader {
    /// Waits at this point, if what it reads does not let it go on.
    Process {
        process: usize,
        point: i64,
    },
    /// A function that such a process has called, with its rank and the address of its subscriptions.
    Callee {
        rank: Reg,
        subscriptions: Reg,
    },
    Lagging(Lagging),
}

/// What is worked out in arrears, and so must be brought up to date before a change; or a census, just after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lagging {
    Average(usize),
    Probe(usize),
    Census(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Party {
    Process(usize),
    Lagging(Lagging),
}

/// How an index of the location follows from the reader's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Pattern {
    Any,
    Constant(i64),
    Own { index: usize, offset: i64 },
}

#[derive(Clone, Default, PartialEq)]
pub struct Readers {
    /// With the points at which they wait.
    direct: BTreeMap<(Party, Vec<Pattern>), BTreeSet<i64>>,
    pub subscribers: bool,
    pub line: bool,
}

/// One instance of a channel.
#[derive(Clone)]
pub struct Spot {
    /// `None` for a sparse location.
    pub instance: Option<Reg>,
    /// The words of its indices, if they are at hand.
    pub args: Option<Vec<Reg>>,
}

impl<'m> Lowering<'m> {
    pub fn channel_indices(&self, channel: Channel) -> &'m [Type] {
        match channel {
            Channel::Var(var) => &self.model.vars[var].head.family.indices,
            Channel::Place(place, _) => &self.model.places[place].head.family.indices,
        }
    }

    /// Notes that the scope's reader, if there is one, depends on this spot.
    pub fn watch(&mut self, channel: Channel, spot: &Spot) {
        self.wait_on(channel, spot, false);
    }

    /// `alike` says that the reader lacks just what any other that says so does.
    pub fn wait_on(&mut self, channel: Channel, spot: &Spot, alike: bool) {
        let Some(reader) = self.scope.reader.filter(|_| !self.is_exploring()) else { return };
        let count = spot.args.as_ref().map_or(self.channel_indices(channel).len(), Vec::len);
        let patterns: Vec<_> = (0..count).map(|at| self.pattern(spot.args.as_ref().map(|args| args[at]))).collect();
        let (party, point) = match reader {
            Reader::Lagging(lagging) => (Party::Lagging(lagging), 0),
            Reader::Process { process, point } if self.is_direct(channel, &patterns) => {
                (Party::Process(process), point)
            }
            Reader::Process { process, .. } if alike && self.may_skip_turns() => {
                return self.join_line(channel, spot, process);
            }
            Reader::Process { process, .. } => {
                let (rank, subscriptions) = self.subscriber(process);
                return self.subscribe(channel, spot, rank, subscriptions);
            }
            Reader::Callee { rank, subscriptions } => return self.subscribe(channel, spot, rank, subscriptions),
        };
        let direct = &mut self.learnt.readers.entry(channel).or_default().direct;
        direct.entry((party, patterns)).or_default().insert(point);
        if direct.keys().filter(|key| !matches!(key.0, Party::Lagging(Lagging::Probe(_)))).count() > MOST_DIRECT_READERS
        {
            self.mark(Mark::Crowded(channel));
        }
    }

    fn pattern(&self, arg: Option<Reg>) -> Pattern {
        let Some(arg) = arg else { return Pattern::Any };
        let (origin, offset) = self.code.origin(arg);
        let own = self.scope.own.iter().flat_map(|own| &own.indices).position(|index| *index == origin);
        match (self.code.known(arg), own) {
            (Some(constant), _) => Pattern::Constant(constant),
            (_, Some(index)) => Pattern::Own { index, offset },
            _ => Pattern::Any,
        }
    }

    fn is_direct(&self, channel: Channel, patterns: &[Pattern]) -> bool {
        let types = self.scope.own.as_ref().map_or(&[][..], |own| &own.types);
        // Under a quantifier an index takes all its values, so reading any is no loss of precision.
        let precise = self.scope.quantifiers > 0 || !patterns.contains(&Pattern::Any);
        // A direct wake-up may be for a read that was not reached, and would change what a random order draws among,
        // and what a script must give turns to.
        let harmless = self.ndr.order != Policy::Random && !self.options.choosing;
        precise && harmless && determines(patterns, types) && !self.known.has(Mark::Crowded(channel))
    }

    /// Whether a change must wake anything.
    pub fn is_watched(&self, channel: Channel) -> bool {
        let wakes = |readers: &Readers| {
            readers.subscribers
                || readers
                    .direct
                    .keys()
                    .any(|key| matches!(key.0, Party::Process(_) | Party::Lagging(Lagging::Census(_))))
        };
        self.known.readers.get(&channel).is_some_and(wakes)
    }

    /// Goes before a change: averages and probes take in the value that is ending.
    pub fn announce(&mut self, channel: Channel, spot: &Spot) {
        let known = self.known;
        for (party, patterns) in known.readers.get(&channel).into_iter().flat_map(|readers| readers.direct.keys()) {
            match *party {
                Party::Process(_) | Party::Lagging(Lagging::Census(_)) => {}
                Party::Lagging(Lagging::Average(average)) => {
                    let types = &self.model.averages[average].head.family.indices;
                    self.each_reader(channel, spot, patterns, types, |this, instance| {
                        this.call_routine(Routine::Integrate(average), &[instance]);
                    });
                }
                Party::Lagging(Lagging::Probe(probe)) => {
                    let types = &self.probes[probe].head.family.indices;
                    self.each_reader(channel, spot, patterns, types, |this, instance| {
                        this.tell_probe(probe, instance, channel);
                    });
                }
            }
        }
    }

    /// Goes after a change: wakes the processes that wait on it.
    pub fn notify(&mut self, channel: Channel, spot: &Spot) {
        let Some(readers) = self.known.readers.get(&channel) else { return };
        for (party, patterns) in readers.direct.keys() {
            if let Party::Lagging(Lagging::Census(census)) = *party {
                self.each_reader(channel, spot, patterns, &[self.model.censuses[census].sort], |this, instance| {
                    this.call_routine(Routine::Recount(census), &[instance]);
                });
            }
        }
        for ((party, patterns), points) in &readers.direct {
            let Party::Process(process) = *party else { continue };
            let types = self.plan.processes[process].indices.clone();
            self.each_reader(channel, spot, patterns, &types, |this, instance| {
                // What is running is not waiting.
                if this.scope.process == Some(process) && instance == this.own_instance() {
                    return;
                }
                let (waiting, done) = (this.code.label(), this.code.label());
                let point = this.process_word(process, ProcessPart::Point, instance);
                let point = this.code.load(point);
                points.iter().for_each(|&awaits| this.code.branch(point, Condition::Eq, awaits, waiting));
                this.code.jump(done);
                this.code.place(waiting);
                if matches!(channel, Channel::Place(_, Change::Arrival)) {
                    this.rouse(process, instance);
                } else {
                    this.wake(process, instance);
                }
                this.code.place(done);
            });
        }
        if readers.line {
            self.serve_list(Service::Summon, |this| this.line(channel, spot));
        }
        if readers.subscribers {
            self.serve_list(Service::Notify, |this| this.subscribers(channel, spot));
        }
    }

    /// Runs `body` for each instance over `types` that reads the spot by these patterns.
    fn each_reader(
        &mut self,
        channel: Channel,
        spot: &Spot,
        patterns: &[Pattern],
        types: &[Type],
        body: impl FnOnce(&mut Self, Reg),
    ) {
        let indices = self.channel_indices(channel);
        let same = |(at, pattern): (usize, &Pattern)| *pattern == Pattern::Own { index: at, offset: 0 };
        if let Some(instance) = spot.instance.filter(|_| indices == types && patterns.iter().enumerate().all(same)) {
            return body(self, instance);
        }
        let args = spot.args.clone().or_else(|| Some(self.indices_of(indices, spot.instance?))).unwrap_or_default();
        let done = self.code.label();
        let mut own: Vec<Option<Reg>> = vec![None; types.len()];
        for (pattern, &arg) in patterns.iter().zip(&args) {
            match *pattern {
                Pattern::Any => {}
                Pattern::Constant(constant) => self.code.branch(arg, Condition::Ne, constant, done),
                Pattern::Own { index, offset } => {
                    let (lo, hi) = types[index].bounds().unwrap_or_default();
                    let value = self.code.sub(arg, offset);
                    self.code.branch(value, Condition::Lt, lo, done);
                    self.code.branch(hi, Condition::Lt, value, done);
                    if let Some(earlier) = own[index].replace(self.code.variable_within(value, (lo, hi))) {
                        self.code.branch(value, Condition::Ne, earlier, done);
                    }
                }
            }
        }
        let open: Vec<_> = types.iter().zip(&own).filter(|(_, known)| known.is_none()).map(|(ty, _)| *ty).collect();
        self.count(0, instances(&open) as i64 - 1, |this, rest| {
            let mut rest = this.indices_of(&open, rest).into_iter();
            let own: Vec<_> = own.iter().filter_map(|known| known.or_else(|| rest.next())).collect();
            let instance = this.instance_of(types, &own);
            body(this, instance);
        });
        self.code.place(done);
    }
}

/// Whether at most one instance over `types` reads each location.
fn determines(patterns: &[Pattern], types: &[Type]) -> bool {
    let names =
        |at: usize| patterns.iter().any(|pattern| matches!(pattern, Pattern::Own { index, .. } if *index == at));
    types.iter().enumerate().all(|(at, ty)| ty.size() == Some(1) || names(at))
}
