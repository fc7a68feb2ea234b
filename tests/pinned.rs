//! Pins a seeded run to the last bit, so that builds, engines and platforms cannot drift apart unnoticed.

use horolog::{Model, RunOptions};

const MODEL: &str = "
token Job { born: Time; size: Int }
queue line: Job
transition arrive: T () -> (line) {
  delay exponential(rate: 0.4)
  do { out.born := CT; out.size := randint(1, 3) }
}
transition serve: T (line) -> () { delay gamma(in.size, 0.9); do observe sojourn := CT - in.born }

var level: Int = 0
agent Sampler(i: 1..2) loop {
  wait [1, 3]
  choose by in {-1, 1} do level := level + by
  observe bell := normal(0, 1) + lognormal(0, 0.5)
  observe tails := weibull(2, 1) + pareto(1, 3) + triangular(0, 1, 4) + erlang(3, 1)
  observe counts := poisson(40) + pick(6: 1, 3: 2, 1: 3)
}
average height: level
";

#[test]
fn a_seed_fixes_the_report() {
    let options =
        RunOptions { until: Some(20_000.into()), warmup: Some(100.into()), seed: 7, run: 3, ..RunOptions::default() };
    let report = Model::from_text(MODEL).unwrap().run(&options).unwrap();
    insta::assert_snapshot!(serde_json::to_string_pretty(&report).unwrap());
}
