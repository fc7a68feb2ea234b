//! Drives a scripted engine, to test the rules for ending a run apart from any compiler.

use horolog_vm::program::{FaultKind, Field, Group, Piece, Place, Process, ProcessKind, Reason, Site, gauge};
use horolog_vm::report::{End, Location, ModelText, Report};
use horolog_vm::run::{Abandoned, Limits, Run};
use horolog_vm::scale::Remedy;
use horolog_vm::service::NO_STEP;
use horolog_vm::types::Family;
use horolog_vm::{Engine, Exit, Machine, Program, Scale, Span, Type, header};
use num_rational::BigRational;
use std::ops::ControlFlow;
use std::sync::Arc;

/// The one word of state, and the gauge of a place that always holds two tokens.
const GAUGE: usize = header::WORDS as usize;
const X: usize = GAUGE + gauge::WORDS as usize;
/// Of the agent `A(2)`.
const RANK: i64 = (Group::Ready as i64) << 1 | 1;
const UNIT: i64 = 1 << 24;

struct Text;

impl ModelText for Text {
    fn snippet(&self, _: Span) -> &str {
        "a /\n  b"
    }

    fn location(&self, _: Span) -> Location<'_> {
        Location { file: "test.hl", line: 1 }
    }
}

enum Then {
    Wait(i64),
    /// Waits, without counting as a step.
    Idle(i64),
    Finish,
    Stop,
}

/// An agent whose every turn is a closure of `X`.
struct Script<F>(F);

impl<F: FnMut(&mut i64) -> Then> Engine for Script<F> {
    fn call(&mut self, function: u32, machine: &mut Machine) -> Exit {
        if function == 0 {
            machine.memory[GAUGE + gauge::LEVEL as usize] = 2;
            machine.wake(RANK);
        }
        while function == 1 && machine.next() != NO_STEP {
            let then = self.0(&mut machine.memory[X]);
            if let Then::Stop = then {
                machine.memory[header::DETAILS as usize] = 3;
                return Exit::Stopped(0);
            }
            machine.memory[header::BUDGET as usize] -= 1;
            machine.memory[header::IDLE as usize] += i64::from(matches!(then, Then::Idle(_)));
            if let Then::Wait(delay) | Then::Idle(delay) = then {
                machine.schedule(RANK, machine.now() as i64 + delay, 0);
            }
        }
        Exit::Returned
    }
}

fn program(remedy: Option<Remedy>) -> Program {
    let agent = Process {
        family: Family { parts: vec![("A".into(), 1)], indices: vec![Type::Range { lo: 1, hi: 2 }] },
        kind: ProcessKind::Agent,
        duty: None,
        span: Span::default(),
        first: 0,
        count: 2,
        reversed: false,
        cancels: false,
        point: Field { base: X as u32 + 1, stride: 0 },
        points: vec![None],
    };
    let place = Family { parts: vec![("p".into(), 0)], indices: Vec::new() };
    let message = vec![Piece::Source(Span::default()), Piece::Text(" is ".into()), Piece::Value(Type::Int)];
    let reason = Reason::Fault { kind: FaultKind::Inexact, message, help: None, remedy };
    Program {
        initialise: 0,
        run: 1,
        settle: 2,
        survey: 2,
        state: X as u32..X as u32 + 2,
        scale: Scale { epsilon_bits: UNIT.ilog2(), ..Scale::default() },
        process_bits: 1,
        processes: vec![agent],
        places: vec![Place { family: place, gauge: Some(Field { base: GAUGE as u32, stride: 0 }) }],
        sites: vec![Site { span: Span::default(), reason }],
        ..Program::default()
    }
}

fn attempt(program: Program, limits: Limits, turn: impl FnMut(&mut i64) -> Then) -> Result<Report, Abandoned> {
    let machine = Machine::new(&program, 0, 0, limits.memory);
    let (engine, progress) = (&mut Script(turn), &mut |_: horolog_vm::run::Progress<'_>| ControlFlow::Continue(()));
    Run {
        program: &Arc::new(program),
        model: Arc::new(Text),
        machine,
        engine,
        limits: &limits,
        may_refine: true,
        progress,
        review: &mut |_| ControlFlow::Continue(()),
    }
    .complete()
}

fn run(limits: Limits, turn: impl FnMut(&mut i64) -> Then) -> Report {
    attempt(program(None), limits, turn).unwrap()
}

fn limits(warmup: Option<i64>, until: Option<i64>, steps: Option<u64>) -> Limits {
    let [warmup, until] = [warmup, until].map(|time| time.map(|time| BigRational::from_integer(time.into())));
    Limits { until, warmup, steps, stop: None, memory: 1 << 20 }
}

fn unbounded() -> Limits {
    limits(None, None, None)
}

/// Steps at 0, 2, 4 and 6.
fn four_steps(x: &mut i64) -> Then {
    *x += 1;
    if *x < 4 { Then::Wait(2 * UNIT) } else { Then::Finish }
}

fn title(report: &Report) -> &str {
    &report.diagnostic().unwrap().title
}

#[test]
fn ends_and_covers_time_as_its_limits_say() {
    for (limits, end, time, steps, mean_length) in [
        (unbounded(), End::Quiescent, "6", 4, Some(2.0)),
        (limits(None, Some(5), None), End::Horizon, "5", 3, Some(2.0)),
        (limits(None, Some(0), None), End::Horizon, "0", 1, None),
        (limits(Some(4), Some(5), None), End::Horizon, "5", 3, Some(2.0)),
        (limits(Some(8), Some(9), None), End::Quiescent, "6", 4, Some(2.0)),
        (limits(Some(8), None, None), End::Quiescent, "6", 4, None),
        (limits(Some(3), Some(9), Some(2)), End::Steps, "2", 2, None),
        (limits(None, None, Some(0)), End::Steps, "0", 0, None),
    ] {
        let report = run(limits.clone(), four_steps);
        let found = (report.end(), report.time().to_string(), report.steps());
        assert_eq!(found, (end, time.to_owned(), steps), "{limits:?}");
        assert_eq!(report.places().get("p").unwrap().mean_length, mean_length, "{limits:?}");
    }
}

#[test]
fn a_fault_is_told_in_the_models_words() {
    let report = run(unbounded(), |x| if std::mem::replace(x, 1) == 0 { Then::Wait(UNIT + 1) } else { Then::Stop });
    assert_eq!(report.end(), End::Fault(FaultKind::Inexact));
    assert_eq!(title(&report), "`a / b` is 3 (at time 1+eps, in agent `A(2)`)");
}

#[test]
fn a_remedy_asks_for_another_scale() {
    let finer = Scale { ticks: 3, ..program(None).scale };
    let outcome = attempt(program(Some(Remedy::FinerTicks)), unbounded(), |_| Then::Stop);
    assert_eq!(outcome.unwrap_err(), Abandoned::Refine(finer));
    let outcome = attempt(program(None), limits(None, Some(i64::MAX), None), four_steps);
    assert_eq!(outcome.unwrap_err(), Abandoned::Refine(Scale { wide: true, ..program(None).scale }));
}

#[test]
fn a_cycle_is_zeno_unless_steps_bound_it() {
    let cycle = |x: &mut i64| {
        *x = (*x + 1) % 7;
        Then::Wait(0)
    };
    let report = run(unbounded(), cycle);
    assert!(
        title(&report).ends_with("repeat for ever without time passing (at time 0, in agent `A(2)`)"),
        "{report:?}"
    );
    assert_eq!(run(limits(None, None, Some(500_000)), cycle).end(), End::Steps);
    assert_eq!(run(limits(None, None, Some(5)), |_| Then::Idle(0)).end(), End::Fault(FaultKind::Zeno));
}

#[test]
fn creeping_by_epsilons_is_zeno() {
    assert!(title(&run(unbounded(), |_| Then::Wait(1))).contains("an ε at a time"));
}

#[test]
fn a_long_computation_is_not_zeno() {
    let count = |x: &mut i64| {
        *x += 1;
        if *x < 500_000 { Then::Wait(0) } else { Then::Finish }
    };
    assert_eq!(run(limits(None, Some(1), None), count).end(), End::Quiescent);
}

#[test]
fn a_state_that_does_not_fit_is_a_fault() {
    let report = run(Limits { memory: 100, ..unbounded() }, four_steps);
    assert!(title(&report).contains("limit of 100 bytes") && report.places().is_empty());
}
