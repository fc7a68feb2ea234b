//! Batches through the library: their intervals cover the truth, and no way of sharing out the runs changes a bit.

use horolog::batch::{Advance, BatchHooks, Cluster, Shard, Worker};
use horolog::{Batch, BatchOptions, Engine, Model, RunOptions};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// An M/M/1/K queue at load 0.8, with room for 5. It starts in its steady state, so any horizon has the known means.
const QUEUE: &str = "
    param Rate = 0.8
    var jobs: Nat = pick(1: 0, 0.8: 1, 0.64: 2, 0.512: 3, 0.4096: 4, 0.32768: 5)
    agent Arrive loop { wait exponential(rate: Rate); if jobs < 5 then jobs := jobs + 1 }
    agent Serve loop { wait exponential(rate: 1); if jobs > 0 then jobs := jobs - 1 }
    average held: jobs";
const MEAN_JOBS: f64 = (0.8 + 2.0 * 0.64 + 3.0 * 0.512 + 4.0 * 0.4096 + 5.0 * 0.32768) / 3.68928;
const RARE: &str = "var failed: Bool = false  main failed := bernoulli(0.01)  invariant Works: not failed";
/// It faults, violates, observes sparse rows, and now and then needs finer ticks.
const UNRULY: &str = "
    param Rate = 0.8
    var part: Real = 1
    var dice: Int = 1
    main loop {
        dice := randint(0, 60) after exponential(rate: Rate)
        observe share(dice div 20 * 100) := 60 div dice
        if dice = 7 then part := part / 7
    }
    invariant Low: dice < 60
    property Soon: forall t in Time: dice@t > 50 implies exists u in Time: t <= u <= t + 4 and dice@u <= 50";
const SEEDS: u64 = 1000;

fn options(until: u64, runs: u64) -> BatchOptions {
    let run = RunOptions { until: Some(until.into()), ..RunOptions::default() };
    BatchOptions { run, runs: Some(runs), ..BatchOptions::default() }
}

fn sweep(runs: u64) -> BatchOptions {
    BatchOptions { vary: vec![("Rate".into(), horolog::batch::values("0.5..1.1:0.2").unwrap())], ..options(10, runs) }
}

fn coverage(text: &str, options: BatchOptions, truth: f64, interval: impl Fn(&Batch) -> [f64; 2]) -> f64 {
    let model = Model::from_text(text).unwrap();
    let covers = |&seed: &u64| {
        let [least, most] =
            interval(&model.batch(&BatchOptions { seed: Some(seed), jobs: Some(1), ..options.clone() }).unwrap());
        (least..=most).contains(&truth)
    };
    let share = (0..SEEDS).filter(covers).count() as f64 / SEEDS as f64;
    println!("covered: {share}");
    share
}

fn jobs_held(batch: &Batch) -> [f64; 2] {
    batch.points().next().unwrap().averages().get("held").unwrap().get("mean").unwrap().interval.unwrap()
}

fn chance_of_failure(batch: &Batch) -> [f64; 2] {
    batch.points().next().unwrap().requirements().get("Works").unwrap().interval
}

fn precise(precision: &str, options: BatchOptions) -> BatchOptions {
    BatchOptions { precision: vec![precision.parse().unwrap()], runs: None, ..options }
}

#[test]
fn intervals_of_fixed_runs_cover_the_mean() {
    assert!((0.93..=0.97).contains(&coverage(QUEUE, options(50, 30), MEAN_JOBS, jobs_held)));
}

#[test]
fn intervals_cover_the_mean_when_precision_ends_the_runs() {
    let tight = |batch: &Batch| {
        let [least, most] = jobs_held(batch);
        assert!(most - least <= 0.08 * (least + most));
        [least, most]
    };
    assert!((0.93..=0.97).contains(&coverage(QUEUE, precise("8%", options(50, 0)), MEAN_JOBS, tight)));
}

#[test]
fn intervals_cover_a_small_probability() {
    assert!(coverage(RARE, options(1, 500), 0.01, chance_of_failure) >= 0.93);
    assert!(coverage(RARE, precise("0.01", options(1, 0)), 0.01, chance_of_failure) >= 0.93);
}

#[test]
fn a_figure_that_seldom_differs_is_not_taken_for_a_constant() {
    let model = Model::from_text("main observe lost := if bernoulli(0.01) then 1 else 0").unwrap();
    for seed in 0..20 {
        let batch = model.batch(&BatchOptions { seed: Some(seed), ..precise("0.004", options(1, 0)) }).unwrap();
        assert!(batch.points().next().unwrap().observations().get("lost").unwrap().get("mean").unwrap().mean > 0.0);
    }
}

/// All that a batch says, to the bit.
fn bits(batch: &Batch) -> String {
    format!("{} {:?}", serde_json::to_string(batch).unwrap(), batch.table_of_runs().ok())
}

fn shards(model: &Model, options: &BatchOptions, count: u32, folder: &Path) -> Vec<PathBuf> {
    let write = |number| {
        let out = folder.join(format!("{number}-of-{count}"));
        model
            .batch(&BatchOptions { shard: Some(Shard { number, count }), out: Some(out.clone()), ..options.clone() })
            .unwrap();
        out
    };
    (1..=count).rev().map(write).collect()
}

/// Performs each task twice, and gives the newest result first.
#[derive(Default)]
struct Backwards {
    worker: Option<Worker>,
    tasks: Vec<Vec<u8>>,
}

impl Cluster for Backwards {
    fn begin(&mut self, definition: Vec<u8>) -> Result<(), String> {
        Worker::new(&definition).map(|worker| self.worker = Some(worker)).map_err(|error| error.to_string())
    }

    fn width(&mut self) -> usize {
        3
    }

    fn submit(&mut self, task: Vec<u8>) -> Result<(), String> {
        self.tasks.push(task);
        Ok(())
    }

    fn collect(&mut self, _: Duration) -> Result<Option<Vec<u8>>, String> {
        let worker = self.worker.as_ref().unwrap();
        Ok(self.tasks.pop().map(|task| worker.perform(&task).and_then(|_| worker.perform(&task)).unwrap()))
    }
}

#[test]
fn no_split_changes_a_bit() {
    let (model, folder) = (Model::from_text(UNRULY).unwrap(), tempfile::tempdir().unwrap());
    let each_run = BatchOptions { each_run: true, ..sweep(211) };
    for options in [each_run, sweep(2), precise("Low=0.05", sweep(0))] {
        let batch = model.batch(&BatchOptions { jobs: Some(1), ..options.clone() }).unwrap();
        assert!(batch.runs() < 10 || batch.has_faults() && batch.is_violated());
        let expected = bits(&batch);
        for (jobs, engine) in [(2, Engine::Vm), (7, if cfg!(feature = "jit") { Engine::Jit } else { Engine::Auto })] {
            let run = RunOptions { engine, ..options.run.clone() };
            assert_eq!(
                bits(&model.batch(&BatchOptions { jobs: Some(jobs), run, ..options.clone() }).unwrap()),
                expected
            );
        }
        for count in [1, 3, 5] {
            assert_eq!(bits(&Batch::merge(&shards(&model, &options, count, folder.path())).unwrap()), expected);
        }
        let hooks = BatchHooks { cluster: Some(&mut Backwards::default()), ..BatchHooks::default() };
        assert_eq!(bits(&model.batch_with(&options, hooks).unwrap()), expected);
    }
}

#[test]
fn points_share_their_random_streams() {
    let model = Model::from_text("param Mean = 1  main observe x := exponential(mean: Mean)").unwrap();
    let options = BatchOptions { vary: vec![("Mean".into(), vec!["1".into(), "2".into()])], ..BatchOptions::default() };
    let batch = model.batch(&options).unwrap();
    let means: Vec<_> =
        batch.points().map(|point| point.observations().get("x").unwrap().get("mean").unwrap().mean).collect();
    assert_eq!(means[1], 2.0 * means[0]);
}

#[test]
fn merging_names_each_shard_that_is_wrong() {
    let (model, folder) = (Model::from_text(QUEUE).unwrap(), tempfile::tempdir().unwrap());
    let made = |name: &str, model: &Model, options: &BatchOptions| {
        std::fs::create_dir(folder.path().join(name)).unwrap();
        shards(model, options, 3, &folder.path().join(name))
    };
    let options = BatchOptions { each_run: true, ..options(5, 30) };
    let own = made("own", &model, &options);
    let other = made("other", &Model::from_text(QUEUE.replace("< 5", "< 6")).unwrap(), &options);
    let reseeded = made("reseeded", &model, &BatchOptions { seed: Some(1), ..options.clone() });
    let commented = made("commented", &Model::from_text(format!("// the same\n{QUEUE}")).unwrap(), &options);
    let problem = |last: &PathBuf| Batch::merge(&[&own[0], &own[1], last]).unwrap_err().to_string();

    assert!(Batch::merge(&[&own[0], &own[1], &commented[2]]).is_ok());
    assert!(Batch::merge(&own[1..]).unwrap_err().to_string().contains("missing: 3/3"));
    assert!(problem(&own[1]).contains("both shard 2/3"));
    assert!(problem(&other[2]).contains("1-of-3` does not go with") && problem(&other[2]).contains("another model"));
    assert!(problem(&reseeded[2]).contains("--seed 1"));

    let (bytes, damaged) = (std::fs::read(&own[2]).unwrap(), folder.path().join("damaged"));
    for at in (0..bytes.len()).step_by(37) {
        let flipped = [&bytes[..at], &[bytes[at] ^ 4], &bytes[at + 1..]].concat();
        for contents in [&bytes[..at], &flipped] {
            std::fs::write(&damaged, contents).unwrap();
            assert!(problem(&damaged).contains("damaged`"), "at {at}");
        }
    }
}

#[test]
fn shards_of_the_first_format_still_merge() {
    let shards = [1, 2].map(|number| format!("tests/shards/v1-{number}.shard"));
    let batch = Batch::merge(&shards).unwrap();
    assert_eq!(serde_json::to_string_pretty(&batch).unwrap() + "\n", include_str!("shards/v1.json"));
    assert_eq!(batch.table_of_runs().unwrap()[0].cells.len() as u64, batch.runs());
}

/// Slows the batch down, so that it is heard from before it is done.
struct Dawdling(Backwards);

impl Cluster for Dawdling {
    fn begin(&mut self, definition: Vec<u8>) -> Result<(), String> {
        self.0.begin(definition)
    }

    fn width(&mut self) -> usize {
        self.0.width()
    }

    fn submit(&mut self, task: Vec<u8>) -> Result<(), String> {
        self.0.submit(task)
    }

    fn collect(&mut self, patience: Duration) -> Result<Option<Vec<u8>>, String> {
        std::thread::sleep(patience);
        self.0.collect(patience)
    }
}

#[test]
fn an_interrupted_batch_goes_on_to_the_same_result() {
    let (model, folder) = (Model::from_text(UNRULY).unwrap(), tempfile::tempdir().unwrap());
    let (out, work) = (folder.path().join("out.csv"), folder.path().join("out.csv.progress"));
    let options = BatchOptions { each_run: true, out: Some(out.clone()), ..sweep(100) };
    let expected = (bits(&model.batch(&options).unwrap()), std::fs::read(&out).unwrap());
    std::fs::write(&out, "before").unwrap();

    let mut done = 0;
    for _ in 0..2 {
        let progress = &mut |at: Advance| {
            assert_eq!(at.resumed, done);
            if at.done > done + 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let cluster = &mut Dawdling(Backwards::default());
        let part = model
            .batch_with(&options, BatchHooks { progress: Some(progress), cluster: Some(cluster), notice: None })
            .unwrap();
        assert!(!part.is_complete() && part.runs() > done);
        assert_eq!(std::fs::read(&out).unwrap(), b"before");
        done = part.runs();
    }
    let other = model.batch(&BatchOptions { seed: Some(1), ..options.clone() });
    assert!(other.unwrap_err().to_string().contains("unfinished batch"));
    assert_eq!((bits(&model.batch(&options).unwrap()), std::fs::read(&out).unwrap()), expected);
    assert!(!work.exists());
}
