//! What a chooser is asked, and what a recorder hears.

use crate::support::*;
use horolog_vm::header::{DETAILS, KEYS};
use horolog_vm::hooks::{Chooser, Instance, Record, Recorder};
use horolog_vm::program::{Observation, Recorded, Storage, Variable};
use horolog_vm::service::Event;
use horolog_vm::types::Family;
use horolog_vm::{Machine, Span, Type};
use std::sync::mpsc::{Sender, channel};

struct Obedient;

impl Chooser for Obedient {}

/// Answers beyond the upper bounds, except that its delay is given.
struct Greedy(Option<i128>);

impl Chooser for Greedy {
    fn candidate(&mut self, _count: u64, _proposed: u64) -> u64 {
        u64::MAX
    }

    fn delay(&mut self, _least: i128, _greatest: Option<i128>, _proposed: Option<i128>) -> Option<i128> {
        self.0
    }

    fn order(&mut self, ready: &[i64], _proposed: usize) -> usize {
        assert!(ready.len() > 1 && ready.is_sorted());
        usize::MAX
    }
}

fn answers(mut machine: Machine, greatest: i128) -> (i64, i128, [i64; 5]) {
    put(&mut machine, DETAILS, [2, greatest, 3].map(halves).as_flattened());
    let low = machine.choose_delay(0);
    let delay = wide_result(&machine, low);
    let order = [13, 8, 15, 5, 1].map(|rank| machine.wake(rank)).map(|_| machine.next());
    (machine.choose_candidate(0, 5, 1), delay, order)
}

#[test]
fn a_chooser_decides_within_bounds() {
    let program = with_processes(program(0), &[(4, false)]);
    let with = |chooser: Box<dyn Chooser>| {
        let mut machine = machine(&program);
        machine.set_chooser(chooser);
        machine
    };
    assert_eq!(answers(machine(&program), 9), (1, 3, [1, 5, 8, 13, 15]));
    assert_eq!(answers(with(Box::new(Obedient)), 9), (1, 3, [1, 5, 8, 13, 15]));
    let delays = [(Some(-1), 9, 2), (Some(10), 9, 9), (None, 9, 9), (None, -1, -1), (Some(1 << 80), -1, 1 << 80)];
    for (answer, greatest, delay) in delays {
        assert_eq!(answers(with(Box::new(Greedy(answer))), greatest), (4, delay, [1, 5, 15, 13, 8]));
    }
}

struct Printer(Sender<String>);

impl Recorder for Printer {
    fn record(&mut self, record: Record<'_>) {
        self.0.send(format!("{record:?}")).unwrap();
    }
}

#[test]
fn a_recorder_hears_the_instance_and_the_value() {
    let mut program = with_table(program(0), 3, &[0, 0]);
    program.scale.wide = true;
    let family = |indices: &[Type]| Family { indices: indices.to_vec(), ..Family::default() };
    program.variables.push(Variable {
        family: family(&[Type::Int, Type::Time]),
        ty: Type::Real,
        storage: Storage::Sparse(0),
        flagged: false,
        reported: true,
    });
    program.observations.push(Observation { family: family(&[Type::Nat]), storage: None, quantiles: false });
    let events = [Event::Write, Event::Observe, Event::Arrive, Event::Depart, Event::Start, Event::Fire];
    let span = Span { file: 1, start: 2, end: 3 };
    program.recorded = events.map(|event| Recorded { event, subject: 0, span }).into();
    let (mut machine, (sender, heard)) = (machine(&program), channel());
    machine.add_recorder(Box::new(Printer(sender)));
    machine.set_now(1 << 70);
    put(&mut machine, KEYS, &[1, 2, 3]);
    put(&mut machine, DETAILS, &[8, 9]);
    for (event, instance, value) in [
        (Event::Write, Instance::Sparse(&[1, 2, 3]), &[8, 9][..]),
        (Event::Observe, Instance::Sparse(&[1]), &[8]),
        (Event::Arrive, Instance::Dense(6), &[8]),
        (Event::Depart, Instance::Dense(6), &[8]),
        (Event::Start, Instance::Dense(6), &[]),
        (Event::Fire, Instance::Dense(6), &[]),
    ] {
        machine.record(event as i64, 6, 1);
        let expected =
            Record { time: 1 << 70, steps: 0, rank: None, span, event, subject: 0, instance, value, changed: true };
        assert_eq!(heard.try_recv(), Ok(format!("{expected:?}")));
    }
}
