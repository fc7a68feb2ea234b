//! Wide arithmetic against big integers, and sketches against sorted samples.

use crate::support::*;
use horolog_vm::Machine;
use horolog_vm::header::OVERFLOW;
use num_bigint::BigInt;
use num_integer::Integer;

#[test]
fn wide_arithmetic_is_exact_or_says_so() {
    let magnitudes = [0, 1, 2, 6, 1 << 63, (1 << 64) - 1, 9 << 64, 1 << 126, i128::MAX];
    let numbers: Vec<i128> = magnitudes.iter().flat_map(|&number| [number, -number]).collect();
    let mut machine = machine(&program(0));
    for (&a, &b) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
        let mut apply = |service: fn(&mut Machine, i64, i64, i64, i64) -> i64| {
            let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
            let low = service(&mut machine, a_low, a_high, b_low, b_high);
            BigInt::from(wide_result(&machine, low))
        };
        let (a, b) = (BigInt::from(a), BigInt::from(b));
        let floored = if b == BigInt::ZERO { Default::default() } else { a.div_mod_floor(&b) };
        assert_eq!((apply(Machine::wide_div), apply(Machine::wide_mod)), floored);
        assert_eq!(apply(Machine::wide_gcd), a.gcd(&b));
        let (product, exact) = (apply(Machine::wide_mul), a * b);
        assert_eq!((word(&machine, OVERFLOW) == 0).then_some(product), (exact.bits() <= 127).then_some(exact));
    }
}

#[test]
fn floats_become_wide_numbers_if_they_fit() {
    let mut machine = machine(&program(0));
    let limit = i128::MAX as f64;
    for (x, expected) in [(-2.9, Some(-2)), (limit / 2.0, Some(1 << 126)), (-limit, None), (f64::NAN, None)] {
        let low = machine.float_to_wide(bits(x));
        assert_eq!((word(&machine, OVERFLOW) == 0).then(|| wide_result(&machine, low)), expected);
    }
    assert_eq!(float(machine.wide_to_float(0, -3)), (-3i128 << 64) as f64);
}

#[test]
fn quantiles_are_within_one_percent() {
    let distributions: [fn(&mut Dice) -> f64; 4] = [
        |dice| dice.below(1 << 30) as f64 * 1e-7,
        |dice| (dice.int(41) - 20) as f64,
        |dice| libm::pow(10.0, dice.below(6000) as f64 / 100.0 - 30.0) * [1.0, -1.0][dice.position(2)],
        |dice| [f64::MAX, f64::MIN_POSITIVE, f64::MIN][dice.position(3)],
    ];
    let (mut machine, mut dice) = (machine(&program(1)), Dice(6));
    for distribution in distributions {
        for count in [1, 100, 129, 20_000] {
            let mut samples: Vec<f64> = (0..count).map(|_| distribution(&mut dice)).collect();
            for &sample in &samples {
                machine.sketch(STATE.into(), bits(sample));
            }
            samples.sort_by(f64::total_cmp);
            let handle = word(&machine, STATE);
            for percent in 0..=100usize {
                let exact = samples[(percent * count).div_ceil(100).max(1) - 1];
                let estimate = machine.quantiles(handle, [percent as f64 / 100.0]).unwrap()[0];
                let is_small_integer = exact.fract() == 0.0 && exact.abs() <= 128.0;
                let tolerance = if count <= 100 || is_small_integer { 0.0 } else { 0.01 };
                assert!((estimate - exact).abs() <= tolerance * exact.abs(), "{estimate} for {exact}");
            }
            machine.reset_sketches();
            assert_eq!((machine.quantiles(handle, [0.5]), machine.quantiles(0, [0.5])), (None, None));
        }
    }
}
