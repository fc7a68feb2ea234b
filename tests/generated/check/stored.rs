//! A run that is replayed, or stopped and resumed, is the unbroken run.

use super::Failure;
use super::compare::{Floats, same};
use super::engines::FASTEST;
use crate::case::Case;
use crate::dice::Dice;
use crate::run::{self, Run, Wilful};
use horolog::report::End;
use horolog::{Checkpoint, Engine, Hooks, Model, Replay, RunOptions};
use horolog_vm::program::FaultKind;
use std::path::Path;

pub fn replays_repeat(model: &Model, case: &Case, reference: &Run) -> Result<(), Failure> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("replay");
    let options = RunOptions { engine: Engine::Vm, record: Some(path.clone()), ..case.options.clone() };
    let recorded = run::plain(model, &options)?;
    same("recording changes the run", &reference.json, &recorded.json, Floats::Identical)?;
    replay(model, case, &path, &recorded)?;
    if !depends_on_patience(reference) {
        let chooser = &mut |_: &_| Box::new(Wilful(Dice::new(case.options.seed))) as _;
        replay(model, case, &path, &run::run(model, &options, Hooks { chooser: Some(chooser), ..Hooks::default() })?)?;
    }
    Ok(())
}

/// With the model itself, and with one that has changed in a way that no run shows.
fn replay(model: &Model, case: &Case, path: &Path, recorded: &Run) -> Result<(), Failure> {
    if depends_on_patience(recorded) {
        return Ok(());
    }
    let options = Replay::read(path).map_err(|error| Failure::new("a replay is refused", error))?.options();
    let replayed = run::plain(model, &RunOptions { engine: FASTEST, ..options.clone() })?;
    same("a replay is another run", &recorded.json, &replayed.json, Floats::Identical)?;

    let changed = Model::from_text(case.with("invariant Spare: true").text());
    let changed = changed.map_err(|error| Failure::new("a variant is refused", error))?;
    let mut followed = run::plain(&changed, &RunOptions { engine: Engine::Vm, ..options })?;
    followed.json["requirements"].as_object_mut().expect("an object").remove("Spare");
    same("a changed model replays otherwise", &recorded.json, &followed.json, Floats::Identical)
}

fn depends_on_patience(run: &Run) -> bool {
    matches!(run.report.end(), End::Interrupted | End::Fault(FaultKind::Zeno | FaultKind::Limit))
}

/// Stops twice, each time after some of the steps or at some time, and on either engine.
pub fn resuming_is_invisible(model: &Model, case: &Case, reference: &Run) -> Result<(), Failure> {
    let (folder, dice) = (tempfile::tempdir().expect("a temporary folder"), Dice::new(case.options.seed));
    let (path, whole) = (folder.path().join("checkpoint"), &case.options);
    let mut options = whole.clone();
    let mut shares = [dice.below(101) as u64, dice.below(101) as u64];
    shares.sort_unstable();
    for share in shares {
        let (mut until, mut steps) = (whole.until.clone(), whole.steps);
        let time = ((reference.report.time().to_f64().min(1e15) as u64) * share / 100).into();
        if dice.percent(50) && whole.warmup.as_ref().is_none_or(|warmup| *warmup < time) {
            until = Some(time);
        } else {
            steps = Some(reference.report.steps() * share / 100);
        }
        let (engine, checkpoint) = (dice.pick(&[Engine::Vm, FASTEST]), Some(path.clone()));
        // Beyond the slices that the reference had, there is nothing to compare with.
        if run::plain(model, &RunOptions { until, steps, engine, checkpoint, ..options })?.report.end()
            == End::Interrupted
        {
            return Ok(());
        }
        options = Checkpoint::read(&path).map_err(|error| Failure::new("a checkpoint is refused", error))?.options();
    }
    let mut notices = String::new();
    let options = RunOptions { until: whole.until.clone(), steps: whole.steps, engine: FASTEST, ..options };
    let notice = &mut |message| notices += &format!("{message}");
    let resumed = run::run(model, &options, Hooks { notice: Some(notice), ..Hooks::default() })?;
    if notices.contains("another release") || notices.contains("can hold") {
        return Err(Failure::new("an image does not fit its own program", notices));
    }
    same("a resumed run is another run", &reference.json, &resumed.json, Floats::Identical)
}
