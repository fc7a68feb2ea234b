//! The library, as a program that embeds it uses it.

use horolog::hooks::{Chooser, Record, Recorder};
use horolog::report::{End, Value};
use horolog::{Error, Hooks, Model, RunOptions};
use std::ops::ControlFlow;
use std::sync::mpsc::{Sender, channel};

#[test]
fn errors_show_their_source_lines() {
    let error = Model::from_text("main missing := 1").unwrap_err();
    assert!(matches!(error, Error::Model(_)));
    assert!(error.to_string().contains("main missing := 1"), "{error}");
}

#[test]
fn one_model_serves_several_threads() {
    let model = Model::from_text("var x: Int\nmain x := randint(1, 1000000000)").unwrap();
    let draw = |run| model.run(&RunOptions { run, ..RunOptions::default() }).unwrap().state().get("x").unwrap();
    let draws = std::thread::scope(|scope| {
        [0, 1, 0].map(|run| scope.spawn(move || draw(run))).map(|draw| draw.join().unwrap())
    });
    assert_eq!(draws[0], draws[2]);
    assert_ne!(draws[0], draws[1]);
}

#[test]
fn a_caller_can_interrupt() {
    let model = Model::from_text("var n: Int = 0\nmain loop n := n + 1 after 1").unwrap();
    let hooks = Hooks { progress: Some(&mut |_| ControlFlow::Break(())), ..Hooks::default() };
    let report = model.run_with(&RunOptions::default(), hooks).unwrap();
    assert_eq!(report.end(), End::Interrupted);
    assert_eq!(report.state().get("n"), Some(Value::Int(report.steps() as i64)));
}

#[test]
fn a_chooser_steers_and_a_recorder_hears() {
    struct Third;
    impl Chooser for Third {
        fn candidate(&mut self, _: u64, _: u64) -> u64 {
            2
        }
    }
    struct Values(Sender<Vec<i64>>);
    impl Recorder for Values {
        fn record(&mut self, record: Record<'_>) {
            self.0.send(record.value.to_vec()).unwrap();
        }
    }
    let model = Model::from_text("var x: Int\nmain choose v in 10..20 do x := v").unwrap();
    let (sender, heard) = channel();
    let hooks = Hooks {
        chooser: Some(&mut |_| Box::new(Third)),
        recorder: Some(&mut |_| Box::new(Values(sender.clone()))),
        ..Hooks::default()
    };
    let report = model.run_with(&RunOptions::default(), hooks).unwrap();
    assert_eq!(report.state().get("x"), Some(Value::Int(12)));
    assert_eq!(heard.try_iter().last(), Some(vec![12]));
}
