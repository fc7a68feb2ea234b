//! Times compiling the workloads, their steps on the VM and the JIT, and a step of each feature at two sizes.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use horolog::{Engine, Loader, Model, RunOptions};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const WORKLOADS: [(&str, &str); 5] = [
    ("mm1", include_str!("workloads/mm1.hl")),
    ("tandem", include_str!("workloads/tandem.hl")),
    ("torus", include_str!("workloads/torus.hl")),
    ("timers", include_str!("workloads/timers.hl")),
    ("beaver", include_str!("workloads/beaver.hl")),
];
const ENGINES: &[(&str, Engine)] =
    if cfg!(feature = "jit") { &[("vm", Engine::Vm), ("jit", Engine::Jit)] } else { &[("vm", Engine::Vm)] };
const SIZES: [&str; 2] = ["10", "1000"];
const STEPS: u64 = 200_000;

fn options(engine: Engine, steps: u64) -> RunOptions {
    RunOptions { engine, steps: Some(steps), ..RunOptions::default() }
}

/// From text to bytecode, and from text to a run that is ready for its first step.
fn compiling(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    for (name, text) in WORKLOADS {
        let load = || Model::from_text(text).unwrap();
        group.bench_function(BenchmarkId::new("bytecode", name), |bencher| bencher.iter(|| load().check().unwrap()));
        for &(label, engine) in ENGINES {
            group.bench_function(BenchmarkId::new(label, name), |bencher| {
                bencher.iter(|| load().run(&options(engine, 0)).unwrap())
            });
        }
    }
}

/// A model keeps its code, so all but the first of these runs only step.
fn stepping(criterion: &mut Criterion) {
    for &(label, engine) in ENGINES {
        let mut group = criterion.benchmark_group(label);
        group.throughput(Throughput::Elements(STEPS)).sample_size(20);
        for (name, text) in WORKLOADS {
            let model = Model::from_text(text).unwrap();
            group.bench_function(name, |bencher| bencher.iter(|| model.run(&options(engine, STEPS)).unwrap()));
        }
    }
}

/// Each model in `features/` has a size `N`. An iteration is one step.
fn features(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("features");
    group.sample_size(10).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/features")).unwrap();
    let paths: BTreeSet<_> = folder.map(|entry| entry.unwrap().path()).collect();
    for (path, size) in paths.iter().flat_map(|path| SIZES.map(|size| (path, size))) {
        let model = Loader::new().file(path).set("N", size).load().unwrap();
        let run = |steps| model.run(&options(ENGINES[ENGINES.len() - 1].1, steps)).unwrap();
        group.throughput(Throughput::Elements(1));
        group.bench_function(BenchmarkId::new(path.file_stem().unwrap().to_string_lossy(), size), |bencher| {
            bencher.iter_custom(|steps| {
                let [setting_up, in_all] = [0, steps].map(|steps| {
                    let start = Instant::now();
                    run(steps);
                    start.elapsed()
                });
                in_all.saturating_sub(setting_up).max(Duration::from_nanos(1))
            })
        });
    }
}

criterion_group!(benches, compiling, stepping, features);
criterion_main!(benches);
