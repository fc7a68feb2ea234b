//! Packs the columns of a page's tables.

use crate::Program;
use crate::report::Exact;
use crate::trace::Numerals;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use horolog_vm::{Decoder, Type};
use serde_json::{Value as Json, json};
use std::io::Write;
use std::sync::Arc;

/// So many decimal digits always come back from the nearest float.
const SAFE_DIGITS: usize = 15;
/// JavaScript writes a smaller number with an exponent.
const LEAST_PLAIN: f64 = 1e-6;

pub fn column(numbers: impl Iterator<Item = f64> + Clone) -> Json {
    let fits = |least: i32, most: i32| {
        numbers.clone().all(|number| f64::from(number as i32) == number && (least..=most).contains(&(number as i32)))
    };
    let (name, bytes): (_, Vec<u8>) = if fits(i8::MIN.into(), i8::MAX.into()) {
        ("i8", numbers.map(|number| number as i8 as u8).collect())
    } else if fits(i16::MIN.into(), i16::MAX.into()) {
        ("i16", numbers.flat_map(|number| (number as i16).to_le_bytes()).collect())
    } else if fits(i32::MIN, i32::MAX) {
        ("i32", numbers.flat_map(|number| (number as i32).to_le_bytes()).collect())
    } else {
        ("f64", numbers.flat_map(f64::to_le_bytes).collect())
    };
    json!({ "type": name, "delta": false, "data": packed(&bytes) })
}

/// For whole numbers that mostly lie near the one before.
pub fn deltas(numbers: impl Iterator<Item = f64> + Clone) -> Json {
    let mut column = column(numbers.scan(0.0, |last, number| Some(number - std::mem::replace(last, number))));
    column["delta"] = true.into();
    column
}

fn packed(bytes: &[u8]) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    let deflated = encoder.write_all(bytes).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(deflated.expect("writing to memory does not fail"))
}

/// A column of the model's values: floats, and the texts of those that a float does not spell.
pub struct Values {
    program: Arc<Program>,
    numerals: Numerals,
    floats: Vec<f64>,
    rows: Vec<u32>,
    /// Each ends in a line end.
    texts: String,
}

impl Values {
    pub fn new(program: &Arc<Program>) -> Self {
        let numerals = Numerals::new(&program.scale);
        Self { program: program.clone(), numerals, floats: Vec::new(), rows: Vec::new(), texts: String::new() }
    }

    pub fn len(&self) -> usize {
        self.floats.len()
    }

    pub fn last(&self) -> Option<f64> {
        self.floats.last().copied()
    }

    /// `None` is `undef`.
    pub fn push(&mut self, ty: Type, held: Option<i128>) {
        let Some(held) = held else { return self.floats.push(f64::NAN) };
        let start = self.texts.len();
        match ty {
            Type::Float => return self.floats.push(f64::from_bits(held as u64)),
            Type::Real | Type::Time => self.numerals.spell(&mut self.texts, held),
            _ if held.unsigned_abs() < 10u128.pow(SAFE_DIGITS as u32) => return self.floats.push(held as i64 as f64),
            _ => self.texts.push_str(itoa::Buffer::new().format(held)),
        }
        self.push_spelt(nearest(&self.program, ty, held), start);
    }

    pub fn push_exact(&mut self, number: &Exact) {
        let start = self.texts.len();
        self.texts.push_str(&number.to_string());
        self.push_spelt(number.to_f64(), start);
    }

    /// Adds a number whose text is from `start` on, and keeps that only if it is needed.
    fn push_spelt(&mut self, float: f64, start: usize) {
        let text = &self.texts[start..];
        let is_short = text.bytes().filter(u8::is_ascii_digit).count() <= SAFE_DIGITS;
        if is_short && (float == 0.0 || float.abs() >= LEAST_PLAIN) && text.parse() == Ok(float) {
            self.texts.truncate(start);
        } else {
            self.texts.push('\n');
            self.rows.push(self.floats.len() as u32);
        }
        self.floats.push(float);
    }

    pub fn json(&self) -> Json {
        json!({
            "floats": column(self.floats.iter().copied()),
            "rows": deltas(self.rows.iter().map(|&row| row.into())),
            "texts": packed(self.texts.trim_end().as_bytes()),
        })
    }
}

fn nearest(program: &Program, ty: Type, held: i128) -> f64 {
    if ty.is_exact() { program.scale.split(held).0 as f64 / program.scale.ticks as f64 } else { held as f64 }
}

/// A reading of the clock. The greatest stands for never.
pub fn instant(program: &Program, held: i128) -> f64 {
    let clock = Decoder(program).clock();
    let never = if Decoder(program).width(clock) == 2 { i128::MAX } else { i64::MAX.into() };
    if held == never { f64::INFINITY } else { nearest(program, clock, held) }
}
