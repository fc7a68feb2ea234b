//! The values that a `param` is given in turn.

use crate::report::Exact;
use crate::{Error, Number};
use horolog_compiler::model::Sweep;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

pub const MOST_POINTS: usize = 1_000_000;

/// Reads the values of `--vary`: a list of expressions and ranges, such as `0.1..0.9:0.1,0.95,0.99`. A range without
/// a step goes up by 1.
pub fn values(text: &str) -> Result<Vec<String>, Error> {
    let mut values = Vec::new();
    for item in items(text) {
        let refuse = |problem: &str| Error::Options(format!("`{item}` in the values `{text}` {problem}"));
        match item.split_once("..").filter(|_| !item.contains('(')) {
            None if item.is_empty() => return Err(Error::Options(format!("a value is missing in `{text}`"))),
            None if item.contains(':') && !item.contains('(') => return Err(refuse("is no range: write lo..hi:step")),
            None => values.push(item.to_owned()),
            Some((lo, rest)) => {
                let (hi, step) = rest.split_once(':').unwrap_or((rest, "1"));
                let [Some(lo), Some(hi), Some(step)] = [lo, hi, step].map(number) else {
                    return Err(refuse("is no range of numbers, such as 1..8 or 0.5..0.9:0.1"));
                };
                values.extend(listed(&Sweep::Range { lo, hi, step }).map_err(|problem| refuse(&problem))?);
            }
        }
        if values.len() > MOST_POINTS {
            return Err(too_many_points());
        }
    }
    Ok(values)
}

pub fn too_many_points() -> Error {
    Error::Options(format!("a batch may have at most {MOST_POINTS} points"))
}

/// An error completes a sentence about the sweep.
pub fn listed(sweep: &Sweep) -> Result<Vec<String>, String> {
    let (lo, hi, step) = match sweep {
        Sweep::Values(values) if values.is_empty() => return Err("has no values that can be listed".to_owned()),
        Sweep::Values(values) => return Ok(values.clone()),
        Sweep::Range { lo, hi, step } => (lo, hi, step),
    };
    if step.is_zero() || ((hi - lo) / step).is_negative() {
        return Err("never comes to its end: give it a step in that direction".to_owned());
    }
    let count = (((hi - lo) / step).floor() + BigRational::one()).to_usize().filter(|&count| count <= MOST_POINTS);
    let count = count.ok_or_else(|| format!("has more than the {MOST_POINTS} points that a batch may have"))?;
    if count == 1 && lo != hi && step.is_one() {
        return Err("needs a step, since it is shorter than the usual one of 1".to_owned());
    }
    let values = std::iter::successors(Some(lo.clone()), |value| Some(value + step));
    Ok(values.take(count).map(|value| Exact::from(value).to_string()).collect())
}

pub fn number(text: &str) -> Option<BigRational> {
    match text.trim().strip_prefix(['-', '−']) {
        Some(magnitude) => magnitude.parse::<Number>().ok().map(|number| -number.0),
        None => text.parse::<Number>().ok().map(|number| number.0),
    }
}

/// Commas within brackets belong to a value, such as a table. Braces may stand around the whole list.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim();
    let text =
        ["{}", "[]"].iter().find_map(|pair| text.strip_prefix(&pair[..1])?.strip_suffix(&pair[1..])).unwrap_or(text);
    let mut depth = 0;
    let is_separator = move |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ',' && depth == 0
    };
    text.split_terminator(is_separator).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_values() {
        for (text, expected) in [
            ("1,2, 4,", "1 2 4"),
            ("{fast, slow}", "fast slow"),
            ("0.1..0.3:0.1,0.95", "0.1 0.2 0.3 0.95"),
            ("-1..1", "-1 0 1"),
            ("1..0:-1/3", "1 2/3 1/3 0"),
            ("(1,2),(3,4)", "(1,2) (3,4)"),
        ] {
            assert_eq!(values(text).unwrap().join(" "), expected);
        }
    }

    #[test]
    fn refuses_what_has_no_sensible_values() {
        for text in ["1,,2", "2..1", "1..2:0", "0.5..0.9", "a..b", "1:9:2", "0..1:1e-30"] {
            assert!(values(text).is_err(), "{text}");
        }
    }
}
