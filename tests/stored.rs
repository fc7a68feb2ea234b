//! Scripts, replays and checkpoints through the library.

use horolog::report::{End, Exact, Value};
use horolog::{Checkpoint, Choice, Engine, Error, Hooks, Model, Replay, Report, RunOptions};
use num_rational::BigRational;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

const RACE: &str = "
    shared var last: Int = 0
    agent P(p: 1..2) { wait [0, 2]; choose n in 1..3 do last := 10 * p + n }
    invariant NeverLate: last != 23";

fn turn(name: &str) -> Choice {
    Choice::Turn(name.to_owned())
}

fn delay(rational: &str, epsilon: i64) -> Choice {
    let epsilon = BigRational::from_integer(epsilon.into());
    Choice::Delay(Some(Exact { rational: rational.parse().unwrap(), epsilon }))
}

fn json(report: &Report) -> serde_json::Value {
    serde_json::to_value(report).unwrap()
}

#[test]
fn a_script_is_repeated_from_its_file_with_exact_times() {
    let (model, folder) = (Model::from_text(RACE).unwrap(), tempfile::tempdir().unwrap());
    let script = vec![turn("P(2)"), delay("1/3", 1), delay("1/7", 0), Choice::Candidate(0), Choice::Candidate(2)];
    let path = folder.path().join("counterexample");
    Replay::scripted(&model, &RunOptions::default(), script).unwrap().write(&path).unwrap();

    let options = Replay::read(&path).unwrap().options();
    let widened = Model::from_text(RACE.replace("[0, 2]", "[0, 5]") + " ndr = last").unwrap();
    for model in [&model, &widened] {
        let report = model.run(&options).unwrap();
        assert_eq!((report.end(), report.time().to_string()), (End::Violation, "1/3+eps".to_owned()));
    }
    let error = Model::from_text(RACE.replace("[0, 2]", "[0, 1/3]")).unwrap().run(&options).unwrap_err();
    assert!(matches!(error, Error::Parted(_)));
    assert!(error.to_string().contains("agent `P(2)` takes a delay of 1/3+eps"), "{error}");
}

#[test]
fn a_script_ends_at_its_stated_point() {
    let model = Model::from_text(RACE).unwrap();
    let script = vec![turn("P(1)"), delay("1", 0), delay("1", 0), turn("P(2)"), Choice::Candidate(1)];
    let replay = Replay::scripted(&model, &RunOptions { steps: Some(1), ..RunOptions::default() }, script).unwrap();
    let report = model.run(&replay.options()).unwrap();
    assert_eq!((report.end(), report.state().get("last")), (End::Steps, Some(Value::Int(22))));
}

#[test]
fn an_impossible_script_is_refused() {
    let model = Model::from_text(RACE).unwrap();
    let begun = [turn("P(1)"), delay("1", 0), delay("2", 0)];
    for (script, reason) in [
        (vec![turn("P(3)")], "the next turn is for one of `P(1)`, `P(2)`"),
        (vec![turn("P(1)"), delay("2", 1)], "choice 2 is a delay of 2+eps"),
        (vec![turn("P(1)"), Choice::Delay(None)], "can take a delay in [0, 2]"),
        ([&begun[..], &[Choice::Candidate(3)]].concat(), "can take a candidate from 0 to 2"),
        ([&begun[..], &[0, 0, 0].map(Choice::Candidate)].concat(), "choice 6 is candidate 0"),
    ] {
        let error = Replay::scripted(&model, &RunOptions::default(), script).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

/// Interrupts a run after some slices, and leaves its checkpoint and its replay in a folder.
fn interrupt(model: &Model, options: &RunOptions, folder: &Path, slices: u64) -> Report {
    let [checkpoint, record] = ["checkpoint", "replay"].map(|name| Some(folder.join(name)));
    let options = RunOptions { checkpoint, record, checkpoint_every: Duration::ZERO, ..options.clone() };
    let progress = &mut |at: horolog::Progress<'_>| {
        if at.slices() < slices { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let report = model.run_with(&options, Hooks { progress: Some(progress), ..Hooks::default() }).unwrap();
    assert_eq!(report.end(), End::Interrupted);
    report
}

/// The report, and whether the run started again.
fn resume(model: &Model, options: &RunOptions) -> (serde_json::Value, bool) {
    let mut started_again = false;
    let report = model.run_with(options, Hooks { notice: Some(&mut |_| started_again = true), ..Hooks::default() });
    (json(&report.unwrap()), started_again)
}

#[test]
fn long_runs_of_every_kind_of_queue_resume_from_their_images() {
    for servers in [1, 30, 300] {
        let text = format!(
            "var visits(i: Int): Int = 0
             queue line(1..{servers}) capacity 3 timeout 2
             transition come(i: 1..{servers}): T () -> (line(i)) {{ delay exponential(mean: 1) }}
             transition go(i: 1..{servers}): T (line(i)) -> () {{
               delay [0.5, 2]; do {{ observe at := CT; visits(randint(1, 999) * 1000003) := i }}
             }}
             ndr = random"
        );
        let (model, folder) = (Model::from_text(text).unwrap(), tempfile::tempdir().unwrap());
        let options = RunOptions { steps: Some(60_000), warmup: Some(50.into()), ..RunOptions::default() };
        let stopped = interrupt(&model, &options, folder.path(), 2);
        let saved = Checkpoint::read(folder.path().join("checkpoint")).unwrap();
        assert_eq!(resume(&model, &saved.options()), (json(&model.run(&options).unwrap()), false));

        let replayed = model.run(&Replay::read(folder.path().join("replay")).unwrap().options()).unwrap();
        assert_eq!((replayed.end(), replayed.steps()), (End::Steps, stopped.steps()));
    }
}

#[test]
fn a_zeno_run_is_noticed_at_the_same_step_whatever_its_bounds_were() {
    let model = Model::from_text("var n: Int = 0\nmain loop n := (n + 1) mod 7").unwrap();
    let (whole, folder) = (json(&model.run(&RunOptions::default()).unwrap()), tempfile::tempdir().unwrap());
    assert_eq!(whole["fault"]["kind"], "zeno");
    for (steps, slices, starts_again) in [(None, 3, false), (Some(1_000_000), 3, true)] {
        interrupt(&model, &RunOptions { steps, ..RunOptions::default() }, folder.path(), slices);
        let options = Checkpoint::read(folder.path().join("checkpoint")).unwrap().options();
        assert_eq!(resume(&model, &RunOptions { steps: None, ..options }), (whole.clone(), starts_again));
    }
}

#[test]
fn a_run_that_needs_finer_ticks_after_its_checkpoint_starts_again() {
    let model = Model::from_text("var n: Int = 1\nmain loop { n := n + 1 after 1; if n > 5 then wait 1 / n }").unwrap();
    let (folder, bounded) =
        (tempfile::tempdir().unwrap(), |steps| RunOptions { steps: Some(steps), ..Default::default() });
    let path = folder.path().join("checkpoint");
    for (first, then, starts_again) in [(2, 4, false), (2, 9, true), (9, 9, false)] {
        model.run(&RunOptions { checkpoint: Some(path.clone()), engine: Engine::Vm, ..bounded(first) }).unwrap();
        let options = RunOptions { steps: Some(then), ..Checkpoint::read(&path).unwrap().options() };
        assert_eq!(resume(&model, &options), (json(&model.run(&bounded(then)).unwrap()), starts_again));
    }
}
