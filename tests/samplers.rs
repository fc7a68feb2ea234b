//! Every distribution of the language, as a model calls it, fits its distribution function and not a near miss.

use horolog::hooks::{Record, Recorder};
use horolog::{Hooks, Model, RunOptions};
use horolog_vm::service::Event;
use statrs::distribution::{
    ContinuousCDF, DiscreteCDF, Exp, Gamma, LogNormal, Normal, Pareto, Poisson, Triangular, Uniform, Weibull,
};
use std::sync::mpsc::{Sender, channel};

const SAMPLES: usize = 100_000;
/// The chance that a true sampler fails one test.
const SIGNIFICANCE: f64 = 1e-4;
/// The factor by which a parameter is off in the distribution that must be rejected.
const NEAR_MISS: f64 = 1.05;

struct Observations(Sender<f64>);

impl Recorder for Observations {
    fn record(&mut self, record: Record<'_>) {
        if record.event == Event::Observe {
            self.0.send(f64::from_bits(record.value[0] as u64)).unwrap();
        }
    }
}

/// The sorted observations of a model, in which `N` is how many it should make.
fn observed(model: &str) -> Vec<f64> {
    let model = Model::from_text(format!("{model}\nconst N = {SAMPLES}")).unwrap_or_else(|error| panic!("{error}"));
    let (sender, heard) = channel();
    let hooks = Hooks { recorder: Some(&mut |_| Box::new(Observations(sender.clone()))), ..Hooks::default() };
    model.run_with(&RunOptions::default(), hooks).unwrap();
    let mut samples: Vec<f64> = heard.try_iter().collect();
    assert_eq!(samples.len(), SAMPLES);
    samples.sort_unstable_by(f64::total_cmp);
    samples
}

/// Kolmogorov's distance, taken at the values that occur.
fn distance(sorted: &[f64], cdf: impl Fn(f64) -> f64) -> f64 {
    let mut seen = 0;
    let gaps = sorted.chunk_by(f64::eq).map(|equal| {
        seen += equal.len();
        (seen as f64 / sorted.len() as f64 - cdf(equal[0])).abs()
    });
    gaps.fold(0.0, f64::max)
}

/// `cdf` takes a factor for one of its parameters, and then the value.
fn assert_model_fits(model: &str, cdf: impl Fn(f64, f64) -> f64) {
    // The bound of Dvoretzky, Kiefer and Wolfowitz, which holds for discrete distributions too.
    let bound = ((2.0 / SIGNIFICANCE).ln() / (2.0 * SAMPLES as f64)).sqrt();
    let samples = observed(model);
    let [right, wrong] = [1.0, NEAR_MISS].map(|factor| distance(&samples, |x| cdf(factor, x)));
    assert!(right < bound, "{model}\nis at {right} from its distribution, beyond {bound}");
    assert!(wrong > bound, "{model}\nis at {wrong} from a wrong distribution, within {bound}");
}

fn assert_fits(sample: &str, cdf: impl Fn(f64, f64) -> f64) {
    assert_model_fits(&format!("main for i in 1..N do observe x := {sample}"), cdf);
}

/// Tests the lengths of a transition's active phases.
fn assert_delay_fits(settings: &str, delay: &str, cdf: impl Fn(f64, f64) -> f64) {
    let transition =
        format!("transition t: T (q) -> () {{ delay {delay}; do {{ observe x := CT - last; last := CT }} }}");
    assert_model_fits(&format!("{settings}\nvar last: Time = 0\nqueue q = N\n{transition}"), cdf);
}

/// Of the whole numbers from `least` on, with these weights. The factor is for the first.
fn weighted(least: f64, weights: &[f64], factor: f64, x: f64) -> f64 {
    let up_to = |count: usize| weights[0] * factor + weights[1..count].iter().sum::<f64>();
    assert!(x >= least && x.fract() == 0.0, "{x} is not a possible value");
    up_to((x - least) as usize + 1) / up_to(weights.len())
}

#[test]
fn uniform() {
    assert_fits("uniform(-1, 3)", |off, x| Uniform::new(-1.0, 3.0 * off).unwrap().cdf(x));
}

#[test]
fn exponential() {
    assert_fits("exponential(mean: 4)", |off, x| Exp::new(0.25 / off).unwrap().cdf(x));
    assert_fits("exponential(rate: 4)", |off, x| Exp::new(4.0 * off).unwrap().cdf(x));
}

#[test]
fn normal() {
    assert_fits("normal(5, 2)", |off, x| Normal::new(5.0, 2.0 * off).unwrap().cdf(x));
}

#[test]
fn lognormal() {
    assert_fits("lognormal(1, 0.5)", |off, x| LogNormal::new(off, 0.5).unwrap().cdf(x));
}

#[test]
fn erlang() {
    assert_fits("erlang(3, 6)", |off, x| Gamma::new(3.0, 0.5 / off).unwrap().cdf(x));
}

#[test]
fn gamma() {
    assert_fits("gamma(0.4, 3)", |off, x| Gamma::new(0.4 * off, 1.0 / 3.0).unwrap().cdf(x));
    assert_fits("gamma(2.5, 4)", |off, x| Gamma::new(2.5, 0.25 / off).unwrap().cdf(x));
}

#[test]
fn weibull() {
    assert_fits("weibull(1.5, 4)", |off, x| Weibull::new(1.5, 4.0 * off).unwrap().cdf(x));
}

#[test]
fn triangular() {
    assert_fits("triangular(1, 5, 7)", |off, x| Triangular::new(1.0, 7.0, 5.0 * off).unwrap().cdf(x));
    assert_fits("triangular(2, 2, 3)", |off, x| Triangular::new(2.0, 3.0 * off, 2.0).unwrap().cdf(x));
}

#[test]
fn pareto() {
    assert_fits("pareto(2, 3)", |off, x| Pareto::new(2.0, 3.0 * off).unwrap().cdf(x));
}

#[test]
fn bernoulli() {
    assert_fits("bernoulli(0.3)", |off, x| weighted(0.0, &[1.0 - 0.3 * off, 0.3 * off], 1.0, x));
}

#[test]
fn randint() {
    assert_fits("randint(-1, 1)", |off, x| weighted(-1.0, &[1.0; 3], off, x));
    assert_fits("randint(1, 1000000000000)", |off, x| x / (1e12 * off));
}

#[test]
fn poisson() {
    for mean in [0.8, 6.0, 250.0] {
        assert_fits(&format!("poisson({mean})"), |off, x| Poisson::new(mean * off).unwrap().cdf(x as u64));
    }
}

#[test]
fn pick() {
    let cdf = |off, x| weighted(1.0, &[6.0, 0.0, 3.0, 1.0], off, x);
    assert_fits("pick(6: 1, 0: 2, 3: 3, 1: 4)", cdf);
    let routing = "queue source = N
        queue q(1..4)
        transition t: X (source) -> (forall i in 1..4: q(i)) {
          give pick(6: q(1), 0: q(2), 3: q(3), 1: q(4))
          do observe x := sum i in 1..4 with gave(q(i)): i
        }";
    assert_model_fits(routing, cdf);
}

#[test]
fn parameters_from_variables() {
    let model = "var shape: Real = 2.5\nvar scale: Int = 4\nmain for i in 1..N do observe x := weibull(shape, scale)";
    assert_model_fits(model, |off, x| Weibull::new(2.5, 4.0 * off).unwrap().cdf(x));
}

#[test]
fn a_sample_as_a_delay() {
    assert_delay_fits("", "exponential(mean: 1e-9)", |off, x| Exp::new(1e9 / off).unwrap().cdf(x));
}

#[test]
fn bounded_delays() {
    assert_delay_fits("", "[1, 3]", |off, x| Uniform::new(1.0, 3.0 * off).unwrap().cdf(x));
    assert_delay_fits("time discrete", "[1, 3]", |off, x| weighted(1.0, &[1.0; 3], off, x));
    assert_delay_fits("", "[2, inf]", |off, x| Exp::new(0.5 / off).unwrap().cdf(x - 2.0));
}
