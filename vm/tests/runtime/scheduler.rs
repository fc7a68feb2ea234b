//! The scheduler against sorted sets, on every kind of queue and load.

use crate::support::*;
use horolog_vm::header::{BUDGET, CURRENT, LEAST_READY};
use horolog_vm::service::NO_STEP;
use horolog_vm::{Machine, Program};
use std::collections::BTreeSet;

type Delay = fn(&mut Dice) -> i128;

const DELAYS: [Delay; 6] = [
    |dice| dice.below(4).into(),
    |_| 1000,
    |dice| dice.below(1 << 30).into(),
    |dice| (1 + dice.below(1 << 40) as i128) >> dice.below(40),
    |dice| if dice.below(50) == 0 { 1 << 40 } else { dice.below(3000).into() },
    |dice| ((dice.below(20) << 24) + dice.below(300)).into(),
];

/// A machine, and what it should hold.
struct Twin {
    machine: Machine,
    bits: u32,
    random_order: bool,
    now: i128,
    ready: BTreeSet<i64>,
    timers: BTreeSet<(i128, i64)>,
    /// For each process: its timer's time and rank, and whether it can be cancelled.
    pending: Vec<Option<(i128, i64, bool)>>,
    cancels: Vec<bool>,
}

impl Twin {
    fn new(program: &Program) -> Self {
        let cancels: Vec<bool> =
            program.processes.iter().flat_map(|process| vec![process.cancels; process.count as usize]).collect();
        Self {
            machine: machine(program),
            bits: program.process_bits,
            random_order: program.random_order,
            now: 0,
            ready: BTreeSet::new(),
            timers: BTreeSet::new(),
            pending: vec![None; cancels.len()],
            cancels,
        }
    }

    fn process(&self, rank: i64) -> usize {
        rank as usize % (1 << self.bits)
    }

    fn cancel(&mut self, process: usize) {
        if let Some((time, rank, _)) = self.pending[process].take_if(|timer| timer.2) {
            self.timers.remove(&(time, rank));
        }
    }

    fn set_timer(&mut self, rank: i64, time: i128, dice: &mut Dice) {
        let (process, [low, high]) = (self.process(rank), halves(time));
        let armed = self.cancels[process] && dice.below(8) != 0;
        match self.pending[process] {
            None if !armed => self.machine.schedule(rank, low, high),
            None | Some((_, _, true)) if armed => self.machine.arm(rank, low, high),
            _ => return,
        };
        self.cancel(process);
        self.pending[process] = Some((time, rank, armed));
        self.timers.insert((time, rank));
        self.move_to(self.now);
    }

    fn move_to(&mut self, now: i128) {
        self.now = now;
        while let Some(&(_, rank)) = self.timers.first().filter(|timer| timer.0 <= now) {
            let process = self.process(rank);
            self.timers.pop_first();
            self.pending[process] = None;
            self.ready.insert(rank);
        }
    }

    fn step(&mut self, horizon: i128) -> i64 {
        if let Some(&(time, _)) = self.timers.first().filter(|timer| self.ready.is_empty() && timer.0 <= horizon) {
            self.move_to(time);
        }
        self.machine.set_horizon(horizon);
        let rank = self.machine.next();
        let least = self.ready.first().copied().unwrap_or(NO_STEP);
        if !self.random_order || least < 2 << self.bits {
            assert_eq!(rank, least);
        }
        assert!(least == NO_STEP || self.ready.remove(&rank) && word(&self.machine, CURRENT) == rank);
        rank
    }

    fn check(&self) {
        let least = self.ready.first().map_or(i64::MAX, |&rank| if self.random_order { -1 } else { rank });
        assert_eq!(word(&self.machine, LEAST_READY), least);
        assert_eq!((self.machine.now(), self.machine.has_ready()), (self.now, !self.ready.is_empty()));
    }

    fn check_all(&mut self) {
        let state = self.machine.scheduler_state();
        assert!(state.ready.iter().eq(&self.ready) && state.timers.iter().eq(&self.timers));
        assert_eq!(self.machine.next_timer(), self.timers.first().map(|timer| timer.0));
    }
}

/// Runs under one load and then another, so that a calendar must adapt.
fn exercise(program: &Program, unit: i128, loads: [Delay; 2], dice: &mut Dice) {
    let mut twin = Twin::new(program);
    let (count, bits) = (twin.cancels.len() as i64, twin.bits);
    for process in 0..count {
        twin.set_timer(3 << bits | process, loads[0](dice) * unit, dice);
    }
    for load in loads {
        for round in 0..3000 + 2 * count {
            let horizon = if dice.below(20) == 0 { twin.now + load(dice) * unit / 100 } else { i128::MAX };
            let rank = twin.step(horizon);
            twin.check();
            if rank != NO_STEP && dice.below(10) != 0 {
                twin.set_timer(dice.int(4) << bits | twin.process(rank) as i64, twin.now + load(dice) * unit, dice);
            }
            let other = dice.int(4) << bits | dice.int(count);
            match dice.below(200) {
                0..20 => drop((twin.machine.wake(other), twin.ready.insert(other))),
                20..30 => {
                    twin.machine.disarm(other);
                    twin.cancel(twin.process(other));
                }
                40 => {
                    twin.move_to(twin.now + load(dice) * unit / 100);
                    twin.machine.set_now(twin.now);
                }
                _ => twin.set_timer(other, twin.now + load(dice) * unit, dice),
            }
            twin.check();
            if round % (7 + count) == 0 {
                twin.check_all();
            }
        }
    }
}

#[test]
fn every_queue_gives_the_order_of_sorted_sets() {
    let shapes: [&[(u32, bool)]; 7] = [
        &[(1, true)],
        &[(2, false), (2, true)],
        &[(2, false), (3, true)],
        &[(100, false)],
        &[(300, true)],
        &[(5, true), (700, false), (9, true), (4, false)],
        &[(6000, false)],
    ];
    let mut dice = Dice(1);
    for families in shapes {
        for (position, &load) in DELAYS.iter().enumerate() {
            for wide in [false, true] {
                let mut program = with_processes(program(1 << 16), families);
                (program.scale.wide, program.random_order) = (wide, dice.below(3) == 0);
                let loads = [load, DELAYS[(position + 1 + dice.position(5)) % 6]];
                exercise(&program, if wide { 3 << 50 } else { 1 }, loads, &mut dice);
            }
        }
    }
}

#[test]
fn a_crowd_at_one_instant_runs_in_order() {
    const CROWD: i64 = 300_000;
    for cancels in [false, true] {
        let mut machine = machine(&with_processes(program(0), &[(CROWD as u32, cancels)]));
        let set = if cancels { Machine::arm } else { Machine::schedule };
        for rank in (0..CROWD).rev() {
            set(&mut machine, rank, i64::MAX, 0);
        }
        assert!((0..CROWD).chain([NO_STEP]).all(|rank| machine.next() == rank));
        assert_eq!(machine.now(), i64::MAX.into());
    }
}

#[test]
fn a_spent_budget_lets_only_inputs_and_watches_run() {
    let mut machine = machine(&with_processes(program(0), &[(4, false)]));
    machine.schedule(0, 5, 0);
    for rank in [9, 5, 1] {
        machine.wake(rank);
    }
    for (budget, ranks) in [(0, &[1, 5, NO_STEP][..]), (1, &[9]), (-1, &[NO_STEP])] {
        put(&mut machine, BUDGET, &[budget]);
        assert!(ranks.iter().all(|&rank| machine.next() == rank));
    }
    assert_eq!((machine.now(), machine.next_timer()), (0, Some(5)));
}

#[test]
fn a_random_order_is_fair_and_ignores_the_order_of_waking() {
    let program = Program { random_order: true, ..with_processes(program(0), &[(1024, false)]) };
    let ranks = [2048, 2049, 2111, 2112, 3000, 3072, 4094, 4095];
    let (mut forwards, mut backwards, mut counts) = (machine(&program), machine(&program), [0; 8]);
    for _ in 0..16_000 {
        for (&up, &down) in ranks.iter().zip(ranks.iter().rev()) {
            forwards.wake(up);
            backwards.wake(down);
        }
        let order = ranks.map(|_| forwards.next());
        assert_eq!(order, ranks.map(|_| backwards.next()));
        counts[ranks.binary_search(&order[0]).unwrap()] += 1;
    }
    assert!(counts.iter().all(|count| (1830..2170).contains(count)), "{counts:?}");

    let before = forwards.scheduler_state();
    forwards.wake(3000);
    assert_eq!((forwards.next(), forwards.scheduler_state()), (3000, before));
}
