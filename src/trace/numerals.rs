//! Spells the exact numbers of one scale as [`Exact`] displays them, in machine integers where those suffice.

use horolog_vm::Scale;
use horolog_vm::report::Exact;
use num_integer::Integer;
use std::fmt::Write;

pub struct Numerals {
    scale: Scale,
    /// Of ticks and of parts of ε, unless one has too many decimal places.
    denominators: Option<(Denominator, Denominator)>,
}

/// The product of `decimal`, which divides 10 to the power `places`, and `rest`, which is prime to 10.
struct Denominator {
    decimal: u128,
    rest: u128,
    places: usize,
    /// What takes `decimal` to that power of ten.
    cofactor: u128,
}

impl Numerals {
    pub fn new(scale: &Scale) -> Self {
        let denominators = Denominator::new(scale.ticks as u128).zip(Denominator::new(scale.epsilon_parts as u128));
        Self { scale: scale.clone(), denominators }
    }

    #[inline]
    pub fn spell(&self, out: &mut String, held: i128) {
        let Some((of_ticks, of_parts)) = &self.denominators else {
            let (rational, epsilon) = self.scale.decode(held);
            let _ = write!(out, "{}", Exact { rational, epsilon });
            return;
        };
        let (ticks, parts) = self.scale.split(held);
        if ticks < 0 {
            out.push('-');
        }
        of_ticks.spell(out, ticks.unsigned_abs());
        if parts != 0 {
            out.push(if parts < 0 { '-' } else { '+' });
            if parts.abs() != self.scale.epsilon_parts.into() {
                of_parts.spell(out, parts.unsigned_abs());
            }
            out.push_str("eps");
        }
    }
}

impl Denominator {
    fn new(whole: u128) -> Option<Self> {
        let twos = whole.trailing_zeros();
        let fives =
            (1..).take_while(|&power| 5u128.checked_pow(power).is_some_and(|by| whole.is_multiple_of(by))).count();
        let (decimal, places) = (5u128.pow(fives as u32) << twos, fives.max(twos as usize));
        Some(Self { decimal, rest: whole / decimal, places, cofactor: 10u128.checked_pow(places as u32)? / decimal })
    }

    fn spell(&self, out: &mut String, numerator: u128) {
        let (decimals, remainder) = divide(numerator, self.rest);
        if remainder != 0 {
            let denominator = self.decimal * self.rest;
            let common = (numerator % denominator).gcd(&denominator);
            out.push_str(digits(&mut itoa::Buffer::new(), numerator / common));
            out.push('/');
            return out.push_str(digits(&mut itoa::Buffer::new(), denominator / common));
        }
        let (whole, fraction) = divide(decimals, self.decimal);
        out.push_str(digits(&mut itoa::Buffer::new(), whole));
        if fraction != 0 {
            let mut buffer = itoa::Buffer::new();
            let fraction = digits(&mut buffer, fraction * self.cofactor);
            out.push('.');
            (fraction.len()..self.places).for_each(|_| out.push('0'));
            let zeros = fraction.bytes().rev().take_while(|&digit| digit == b'0').count();
            out.push_str(&fraction[..fraction.len() - zeros]);
        }
    }
}

/// A division takes dozens of cycles, and more in 128 bits.
#[inline]
fn divide(dividend: u128, divisor: u128) -> (u128, u128) {
    match (u64::try_from(dividend), u64::try_from(divisor)) {
        (_, Ok(1)) => (dividend, 0),
        (Ok(dividend), Ok(divisor)) => ((dividend / divisor).into(), (dividend % divisor).into()),
        _ => dividend.div_rem(&divisor),
    }
}

fn digits(buffer: &mut itoa::Buffer, number: u128) -> &str {
    match u64::try_from(number) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agree_with_reports() {
        let mut state = 1u128;
        for ticks in [1, 2, 3, 10, 40, 75, 7_000_000_000, 1 << 38, 1 << 39, 3 * 10i128.pow(28), 5i128.pow(40)] {
            for (epsilon_bits, epsilon_parts) in [(0, 1), (8, 1), (8, 6)] {
                let scale = Scale { ticks, epsilon_bits, epsilon_parts, ..Scale::default() };
                let numerals = Numerals::new(&scale);
                let scattered = (0..128).map(|shift| {
                    state = state.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
                    state as i128 >> shift
                });
                for held in (-300..300).chain(scattered).chain([scale.unit(), i128::MAX, i128::MIN + 1]) {
                    let ((rational, epsilon), mut spelt) = (scale.decode(held), String::new());
                    numerals.spell(&mut spelt, held);
                    assert_eq!(spelt, Exact { rational, epsilon }.to_string(), "{held} in {scale:?}");
                }
            }
        }
    }
}
