//! Decides what runs next: the ranks that are ready now, and the timers that will make others so.

macro_rules! with_clock {
    ($any:expr, $clock:ident => $body:expr) => {
        match $any {
            AnyClock::Handful($clock) => $body,
            AnyClock::Few($clock) => $body,
            AnyClock::Many($clock) => $body,
            AnyClock::Wide($clock) => $body,
        }
    };
}

mod calendar;
mod clock;
mod days;
mod image;
mod mixed;
mod prefetch;
mod ready;
mod slots;
mod tournament;

use crate::header::{BUDGET, CURRENT, LEAST_READY, SEED};
use crate::hooks::{Chooser, Occasion};
use crate::program::Group;
use crate::runtime::random::{Stream, mix};
use crate::service::NO_STEP;
use crate::{Memory, Program};
use clock::Clock;
pub(crate) use image::SchedulerImage;
use mixed::Mixed;
use ready::{NONE, ReadySet};
use serde::{Deserialize, Serialize};
use slots::{SLOTS, Slots};
use tournament::Tournament;

/// Up to this many processes, one tournament holds all timers faster than a calendar would.
const FEW_PROCESSES: u32 = 128;
/// Sets the stream of the random order apart from those of the model.
const ORDER_STREAM: i64 = i64::from_be_bytes(*b"ndrorder");

/// All of the scheduler that decides the future of a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SchedulerState {
    /// In ascending order, as are the timers.
    pub ready: Vec<i64>,
    /// Each a time and a rank.
    pub timers: Vec<(i128, i64)>,
    pub order_stream: i64,
}

pub(crate) struct Scheduler {
    ready: ReadySet,
    clock: AnyClock,
    /// The least rank of the `Write` group. Lesser ones run first, in order, and even when the budget is spent.
    first_step: i64,
    random_order: bool,
    order_stream: i64,
    /// The rank that spent the last of a budget. By the pause, `CURRENT` may be an invariant that watched its step.
    pub last_to_spend: i64,
}

#[repr(u8)]
enum AnyClock {
    Handful(Clock<Slots>),
    Few(Clock<Tournament<u64>>),
    Many(Clock<Mixed<u64>>),
    Wide(Clock<Mixed<u128>>),
}

#[inline(always)]
fn make_current(memory: &mut Memory, rank: i64) -> i64 {
    memory.header_mut()[CURRENT as usize] = rank;
    rank
}

/// The services of every step inline only the code for a handful of processes, which then saves no registers for the rest.
impl Scheduler {
    pub fn new(program: &Program, memory: &mut Memory) -> Self {
        let processes = program.processes.last().map_or(0, |last| last.first + last.count);
        let clock = if program.scale.wide && !program.discrete {
            AnyClock::Wide(Clock::new(Mixed::new(program)))
        } else if processes > FEW_PROCESSES {
            AnyClock::Many(Clock::new(Mixed::new(program)))
        } else if processes > SLOTS as u32 {
            AnyClock::Few(Clock::new(Tournament::new(0..processes, program.process_bits)))
        } else {
            AnyClock::Handful(Clock::new(Slots::new(program.process_bits)))
        };
        memory[LEAST_READY as usize] = NONE;
        Self {
            ready: ReadySet::new((Group::Ready as usize + 1) << program.process_bits, program.random_order),
            clock,
            first_step: (Group::Write as i64) << program.process_bits,
            random_order: program.random_order,
            order_stream: mix(memory[SEED as usize], ORDER_STREAM),
            last_to_spend: 0,
        }
    }

    pub fn reset(&mut self, memory: &mut Memory) {
        while self.has_ready() {
            self.ready.remove(self.ready.least());
        }
        with_clock!(&mut self.clock, clock => clock.clear());
        memory[LEAST_READY as usize] = NONE;
        (self.order_stream, self.last_to_spend) = (mix(memory[SEED as usize], ORDER_STREAM), 0);
    }

    #[inline(always)]
    pub fn next(&mut self, memory: &mut Memory, chooser: &mut Option<Box<dyn Chooser>>) -> i64 {
        if memory.header()[BUDGET as usize] > 0 {
            let only = if self.has_ready() {
                self.ready.take_only().inspect(|_| memory.header_mut()[LEAST_READY as usize] = NONE)
            } else {
                match &mut self.clock {
                    AnyClock::Handful(clock) => clock.advance_to_only(memory),
                    AnyClock::Few(_) => return self.next_of_few(memory, chooser),
                    _ => return self.next_of_many(memory, chooser),
                }
            };
            return self.only_or_next(only, memory, chooser);
        }
        self.next_in_general(memory, chooser)
    }

    #[inline(never)]
    fn next_of_few(&mut self, memory: &mut Memory, chooser: &mut Option<Box<dyn Chooser>>) -> i64 {
        let only = if let AnyClock::Few(clock) = &mut self.clock { clock.advance_to_only(memory) } else { None };
        self.only_or_next(only, memory, chooser)
    }

    #[inline(never)]
    fn next_of_many(&mut self, memory: &mut Memory, chooser: &mut Option<Box<dyn Chooser>>) -> i64 {
        let only = with_clock!(&mut self.clock, clock => clock.advance_to_only(memory));
        self.only_or_next(only, memory, chooser)
    }

    #[inline(always)]
    fn only_or_next(&mut self, only: Option<i64>, memory: &mut Memory, chooser: &mut Option<Box<dyn Chooser>>) -> i64 {
        match only {
            Some(rank) => make_current(memory, rank),
            None => self.next_in_general(memory, chooser),
        }
    }

    #[inline(never)]
    fn next_in_general(&mut self, memory: &mut Memory, chooser: &mut Option<Box<dyn Chooser>>) -> i64 {
        let spent = memory[BUDGET as usize] <= 0;
        if spent && memory[CURRENT as usize] >= self.first_step {
            self.last_to_spend = memory[CURRENT as usize];
        }
        let paused = spent && self.ready.least() >= self.first_step;
        if paused || !(self.has_ready() || self.advance(memory)) {
            return NO_STEP;
        }
        let mut rank = self.ready.least();
        if (self.random_order || chooser.is_some()) && rank >= self.first_step && self.ready.len() > 1 {
            rank = self.choose(memory, chooser);
        }
        self.unwake(memory, rank);
        make_current(memory, rank)
    }

    #[inline(never)]
    fn advance(&mut self, memory: &mut Memory) -> bool {
        with_clock!(&mut self.clock, clock => clock.advance(memory, &mut self.ready))
    }

    #[inline(never)]
    fn choose(&mut self, memory: &Memory, chooser: &mut Option<Box<dyn Chooser>>) -> i64 {
        let last = self.ready.len() - 1;
        let proposed = if self.random_order { Stream(&mut self.order_stream).up_to(last as u64) as usize } else { 0 };
        let Some(chooser) = chooser.as_mut().filter(|chooser| chooser.orders()) else {
            return self.ready.nth(proposed);
        };
        chooser.locate(Occasion { time: self.now(memory), ..Occasion::default() });
        let ranks = self.ready.ranks();
        ranks[chooser.order(&ranks, proposed).min(last)]
    }

    #[inline(always)]
    pub fn wake(&mut self, memory: &mut Memory, rank: i64) {
        if rank < self.ready.least() {
            memory[LEAST_READY as usize] = self.shown(rank);
        }
        self.ready.insert(rank);
    }

    #[inline(always)]
    fn unwake(&mut self, memory: &mut Memory, rank: i64) {
        self.ready.remove(rank);
        self.show_least(memory);
    }

    /// What `LEAST_READY` holds when this is the least ready rank.
    #[inline(always)]
    fn shown(&self, rank: i64) -> i64 {
        if self.random_order { -1 } else { rank }
    }

    #[inline(always)]
    fn show_least(&self, memory: &mut Memory) {
        memory[LEAST_READY as usize] = if self.has_ready() { self.shown(self.ready.least()) } else { NONE };
    }

    #[inline(always)]
    pub fn schedule(&mut self, memory: &mut Memory, rank: i64, low: i64, high: i64) {
        let set = match &mut self.clock {
            AnyClock::Handful(clock) => clock.schedule(memory, rank, low, high),
            AnyClock::Few(clock) => clock.schedule(memory, rank, low, high),
            _ => false,
        };
        if !set {
            self.schedule_in_general(memory, rank, low, high);
        }
    }

    #[inline(never)]
    fn schedule_in_general(&mut self, memory: &mut Memory, rank: i64, low: i64, high: i64) {
        if !with_clock!(&mut self.clock, clock => clock.schedule(memory, rank, low, high)) {
            self.wake(memory, rank);
        }
    }

    #[inline(always)]
    pub fn arm(&mut self, memory: &mut Memory, rank: i64, low: i64, high: i64) {
        if !with_clock!(&mut self.clock, clock => clock.arm(memory, rank, low, high)) {
            self.wake(memory, rank);
        }
    }

    #[inline(always)]
    pub fn disarm(&mut self, rank: i64) {
        with_clock!(&mut self.clock, clock => clock.disarm(rank));
    }

    #[inline(always)]
    pub fn has_ready(&self) -> bool {
        self.ready.least() != NONE
    }

    pub fn now(&self, memory: &Memory) -> i128 {
        with_clock!(&self.clock, clock => clock.now(memory))
    }

    pub fn set_now(&mut self, memory: &mut Memory, time: i128) {
        with_clock!(&mut self.clock, clock => clock.set_now(memory, &mut self.ready, time));
        self.show_least(memory);
    }

    pub fn set_horizon(&mut self, time: i128) {
        with_clock!(&mut self.clock, clock => clock.set_horizon(time));
    }

    pub fn next_timer(&mut self) -> Option<i128> {
        with_clock!(&mut self.clock, clock => clock.next_timer())
    }

    pub fn state(&self) -> SchedulerState {
        let timers = with_clock!(&self.clock, clock => clock.timers());
        let timers = timers.iter().map(|timer| (timer.time, timer.rank)).collect();
        SchedulerState { ready: self.ready.ranks(), timers, order_stream: self.order_stream }
    }
}
