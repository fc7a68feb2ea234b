//! Each sampler fits its distribution, tails included, and gives the same stream everywhere.

use crate::support::*;
use horolog_vm::Machine;
use libm::{erfc, exp, lgamma, log};

const STREAM: i64 = STATE as i64;
const DRAWS: usize = 200_000;

/// Pearson's test on cells of given probability. It fails a true sampler about once in 10^5 seeds.
fn assert_counts(name: &str, counts: &[u64], probabilities: &[f64]) {
    let total = counts.iter().sum::<u64>() as f64;
    let terms = counts.iter().zip(probabilities).map(|(&count, p)| (count as f64 - total * p).powi(2) / (total * p));
    let (statistic, freedom) = (terms.sum::<f64>(), (counts.len() - 1) as f64);
    let variance = 2.0 / (9.0 * freedom);
    let deviations = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    assert!(deviations < 4.3, "{name}: chi-square is {statistic} on {freedom} degrees of freedom");
}

/// Tests that `draw` is uniform on [0, 1], in cells that halve towards both ends while they still expect ten draws.
fn assert_uniform(name: &str, draws: usize, mut draw: impl FnMut(&mut Machine) -> f64) {
    let tail: Vec<f64> = (8..=(draws / 10).ilog2()).map(|halvings| 1.0 / f64::from(1 << halvings)).collect();
    let body = (0..=128).map(|cell| f64::from(cell) / 128.0);
    let mut edges: Vec<f64> = body.chain(tail.iter().flat_map(|&edge| [edge, 1.0 - edge])).collect();
    edges.sort_by(f64::total_cmp);
    let (mut machine, mut counts) = (machine(&program(1)), vec![0; edges.len() - 1]);
    for _ in 0..draws {
        let u = draw(&mut machine);
        assert!((0.0..=1.0).contains(&u), "{name}: {u}");
        counts[edges[1..].partition_point(|&edge| edge < u)] += 1;
    }
    let probabilities: Vec<f64> = edges.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_counts(name, &counts, &probabilities);
    let ends = [0..tail.len(), counts.len() - tail.len()..counts.len(), tail.len()..counts.len() - tail.len()];
    let counts = ends.clone().map(|cells| counts[cells].iter().sum());
    assert_counts(name, &counts, &ends.map(|cells| probabilities[cells].iter().sum()));
}

fn normal_cdf(x: f64) -> f64 {
    0.5 * erfc(-x / 2f64.sqrt())
}

fn gamma_cdf(shape: f64, x: f64) -> f64 {
    let (mut sum, mut term, mut n) = (0.0, exp(shape * log(x) - x - lgamma(shape + 1.0)), shape);
    while term > 1e-12 * sum {
        sum += term;
        n += 1.0;
        term *= x / n;
    }
    sum.min(1.0)
}

#[test]
fn continuous_samplers_fit() {
    assert_uniform("uniform", DRAWS, |machine| float(machine.uniform(STREAM)));
    assert_uniform("exponential", 10 * DRAWS, |machine| exp(-float(machine.exponential(STREAM))));
    assert_uniform("normal", 10 * DRAWS, |machine| normal_cdf(float(machine.normal(STREAM))));
    for shape in [0.05, 0.5, 1.0, 2.5, 40.0] {
        assert_uniform("gamma", DRAWS, |machine| gamma_cdf(shape, float(machine.gamma(STREAM, bits(shape)))));
    }
    assert_uniform("huge gamma", DRAWS, |machine| normal_cdf((float(machine.gamma(STREAM, bits(1e20))) - 1e20) / 1e10));
}

#[test]
fn poisson_fits() {
    for mean in [0.01, 1.0, 9.99, 10.0, 63.5, 2000.25] {
        let masses: Vec<f64> = (0..3000).map(f64::from).map(|k| exp(k * log(mean) - mean - lgamma(k + 1.0))).collect();
        let below: Vec<f64> = masses.iter().scan(0.0, |sum, mass| Some(std::mem::replace(sum, *sum + mass))).collect();
        // Spreading each count over its share of [0, 1] makes it uniform.
        assert_uniform("poisson", DRAWS, |machine| {
            let count = machine.poisson(STREAM, bits(mean)) as usize;
            (below[count] + masses[count] * float(machine.uniform(STREAM))).min(1.0)
        });
    }
    let standard = |count: i64| (count as f64 - 1e15) / 1e15f64.sqrt();
    assert_uniform("huge poisson", DRAWS, |machine| normal_cdf(standard(machine.poisson(STREAM, bits(1e15)))));
    assert_eq!(machine(&program(1)).poisson(STREAM, bits(0.0)), 0);
}

#[test]
fn up_to_has_no_bias() {
    let mut machine = machine(&program(1));
    assert_eq!((machine.up_to(STREAM, 0), word(&machine, STREAM)), (0, 0));
    // Without rejection, the multiples of 3 below 3 * 2^62 would be twice as likely as the rest.
    for most in [2, 5, (3 << 62) - 1, u64::MAX] {
        let mut counts = [0; 3];
        for _ in 0..DRAWS {
            counts[(machine.up_to(STREAM, most as i64) as u64 % 3) as usize] += 1;
        }
        assert_counts("up_to", &counts, &[1.0 / 3.0; 3]);
    }
    assert_uniform("up_to", DRAWS, |machine| machine.up_to(STREAM, 3 << 61) as f64 / (3u64 << 61) as f64);
}

#[test]
fn streams_of_neighbouring_numbers_are_unrelated() {
    let first_draw = |machine: &mut Machine, path: [i64; 3]| {
        let seed = path.into_iter().fold(0, |seed, word| machine.mix(seed, word));
        put(machine, STREAM, &[seed]);
        float(machine.uniform(STREAM))
    };
    for position in 0..3 {
        let mut path = [0; 3];
        assert_uniform("mix", DRAWS, |machine| {
            let before = first_draw(machine, path);
            path[position] += 1;
            (1.0 + first_draw(machine, path) - before).fract()
        });
    }
}

#[test]
fn streams_are_pinned() {
    let samplers: [fn(&mut Machine, i64) -> i64; 7] = [
        |machine, n| machine.mix(n / 100, n % 100),
        |machine, _| machine.uniform(STREAM),
        |machine, _| machine.exponential(STREAM),
        |machine, _| machine.normal(STREAM),
        |machine, n| machine.gamma(STREAM, bits(0.1 + (n % 50) as f64 / 8.0)),
        |machine, n| machine.poisson(STREAM, bits((n % 300) as f64 / 2.0)),
        |machine, n| machine.up_to(STREAM, n * n * n),
    ];
    let hashes = samplers.map(|sampler| {
        let mut machine = machine(&program(1));
        let step = |hash: u64, n| (hash.rotate_left(5) ^ sampler(&mut machine, n) as u64).wrapping_mul(0x100_0000_01b3);
        (0..DRAWS as i64).fold(0, step)
    });
    let pinned = [
        0x38cf_0b99_069c_836c,
        0x579b_37d0_5db9_bfdf,
        0xa377_6b6e_1881_918b,
        0x5e39_bfff_3a46_a02f,
        0x70a7_e111_d5b5_23ff,
        0x39e1_a4a2_2470_0891,
        0xbe63_639c_81d0_3505,
    ];
    assert_eq!(hashes, pinned, "{hashes:#x?}");
}
