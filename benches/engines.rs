//! Times compiling the workloads, and their steps on the VM and the JIT.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use horolog::{Engine, Model, RunOptions};

const WORKLOADS: [(&str, &str); 5] = [
    ("mm1", include_str!("workloads/mm1.hl")),
    ("tandem", include_str!("workloads/tandem.hl")),
    ("torus", include_str!("workloads/torus.hl")),
    ("timers", include_str!("workloads/timers.hl")),
    ("beaver", include_str!("workloads/beaver.hl")),
];
const ENGINES: &[(&str, Engine)] =
    if cfg!(feature = "jit") { &[("vm", Engine::Vm), ("jit", Engine::Jit)] } else { &[("vm", Engine::Vm)] };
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

criterion_group!(benches, compiling, stepping);
criterion_main!(benches);
