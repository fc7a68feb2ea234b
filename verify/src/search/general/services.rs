//! The services that the executor answers in its own way, and the call of the runtime for the rest.

use super::executor::Executor;
use super::times::{Cut, Form};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::service::{Effect, Service, update};
use horolog_vm::{Machine, header};

/// No turn is followed through more answers to one question than this.
pub const MOST_WAYS: u32 = 1 << 20;
pub const TOO_MANY_WAYS: Cut =
    Cut::Uncovered("one step has too many outcomes to try them all", "choose among fewer, or write in between");

/// In a node of a priority queue, which here is a sorted list, so that equal queues are equal words.
const NEXT_NODE: i64 = 2;

macro_rules! define_call {
    ($($(#[$doc:meta])* $name:ident $method:ident($($argument:ident),*) $effect:ident)*) => {
        fn call_runtime(machine: &mut Machine, service: Service, args: &[i64]) -> i64 {
            match (service, args) {
                $((Service::$name, &[$($argument),*]) => machine.$method($($argument),*),)*
                _ => 0,
            }
        }
    };
}
horolog_vm::for_each_service!(define_call);

impl Executor<'_> {
    #[inline(never)]
    pub(super) fn call_service(&mut self, service: Service, args: &[Reg], registers: &[i64]) -> Result<i64, Cut> {
        self.is_plain = false;
        let mut words = smallvec::SmallVec::<[_; 4]>::from_elem(0, args.len());
        words.iter_mut().zip(args).for_each(|(word, arg)| *word = registers[arg.0 as usize]);
        self.serve(service, &mut words)
    }

    fn serve(&mut self, service: Service, args: &mut [i64]) -> Result<i64, Cut> {
        match (service, &*args) {
            (Service::Allocate, &[words]) => return self.allocate(words as usize),
            (Service::HeapPush, &[queue, node, newest_first]) => return self.enqueue(queue, node, newest_first != 0),
            (Service::HeapRemove, &[queue, node]) => return Ok(self.dequeue(queue, node)),
            (Service::HeapAt, &[queue, position]) => return Ok(self.nodes(queue).nth(position as usize).unwrap_or(0)),
            (Service::NextUpdate, &[record]) => return Ok(self.load(record, update::NEXT.into())),
            (Service::ChooseCandidate, &[_, count, _]) => {
                let candidate = self.choose(count.wrapping_sub(1))?;
                self.times.trail.iter_mut().for_each(|trail| trail.candidate(candidate as u64));
                return Ok(candidate);
            }
            (Service::Stretch, &[least, most, from]) => return self.stretch(least, most, from),
            (Service::Stage | Service::Sample, _) => {}
            _ => args.iter_mut().try_for_each(|arg| self.times.fixed(*arg).map(|word| *arg = word))?,
        }
        if matches!(service, Service::SparseFind | Service::SparseEntry | Service::Stage | Service::Sample) {
            for key in header::KEYS as usize..header::DETAILS as usize {
                self.machine.memory[key] = self.times.fixed(self.machine.memory[key])?;
            }
        }
        self.heap_moved |= service.effect() == Effect::Grows;
        match call_runtime(&mut self.machine, service, args) {
            _ if self.machine.exhausted() => Err(Cut::OutOfMemory),
            list if service == Service::BlockEnd && list > 0 => self.adopt_updates(list),
            result => Ok(result),
        }
    }

    /// From 0 to `last`.
    fn choose(&mut self, last: i64) -> Result<i64, Cut> {
        let last = u32::try_from(last).ok().filter(|&last| last < MOST_WAYS).ok_or(TOO_MANY_WAYS)?;
        Ok(self.times.script.choose(last).into())
    }

    fn stretch(&mut self, least: i64, most: i64, from: i64) -> Result<i64, Cut> {
        let length = match (self.symbolic, most) {
            (true, _) => self.times.stretch(least, most, from)?,
            (false, ..0) => least,
            (false, _) => least + self.choose(most - least)?,
        };
        let form: Option<Form> = (self.symbolic || most >= 0).then(|| self.times.form(length)).transpose()?;
        self.times.trail.iter_mut().for_each(|trail| trail.delay(form));
        Ok(length)
    }

    /// Copies the runtime's list of updates to records that can be kept in a state.
    fn adopt_updates(&mut self, mut list: i64) -> Result<i64, Cut> {
        let (mut first, mut last) = (0, 0);
        while list != 0 {
            let words = update::KEYS + self.program.writes[self.load(list, update::WRITE.into()) as usize].key_words;
            let copy = self.allocate(words as usize)?;
            (update::WRITE.into()..words.into()).for_each(|at| self.store(copy, at, self.load(list, at)));
            if last == 0 {
                first = copy
            } else {
                self.store(last, update::NEXT.into(), copy)
            }
            (last, list) = (copy, self.machine.next_update(list));
        }
        Ok(first)
    }

    fn nodes(&self, queue: i64) -> impl Iterator<Item = i64> {
        std::iter::successors(Some(self.load(queue, 0)), |&node| Some(self.load(node, NEXT_NODE)))
            .take_while(|&node| node != 0)
    }

    fn enqueue(&mut self, queue: i64, node: i64, newest_first: bool) -> Result<i64, Cut> {
        let (key, mut link) = (self.load(node, 0), (queue, 0));
        for other in self.nodes(queue).collect::<Vec<_>>() {
            let (condition, other_key) =
                (if newest_first { Condition::Le } else { Condition::Lt }, self.load(other, 0));
            if self.holds(condition, key, other_key)? {
                break;
            }
            link = (other, NEXT_NODE);
        }
        self.store(node, NEXT_NODE, self.load(link.0, link.1));
        self.store(link.0, link.1, node);
        Ok(0)
    }

    fn dequeue(&mut self, queue: i64, node: i64) -> i64 {
        let before = self.nodes(queue).take_while(|&other| other != node).last();
        let link = before.map_or((queue, 0), |before| (before, NEXT_NODE));
        self.store(link.0, link.1, self.load(node, NEXT_NODE));
        (0..=NEXT_NODE).for_each(|at| self.store(node, at, 0));
        0
    }
}
