//! Reads a cell as a value of a type, in the form that memory holds.

use super::header::folded;
use super::notation::{self, Mark};
use super::number::{Decimal, Exact, Fraction, POWERS_OF_TEN, no_number};
use super::problem::{Problem, Reading, quoted};
use super::rows::bare;
use horolog_compiler::model::{Model, Value};
use horolog_compiler::spelling;
use horolog_vm::types::{Enumeration, UNDEF};
use horolog_vm::{Scale, Type};
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Each pair is false and then true. The last are what spreadsheets write in other languages.
const TRUTHS: &[[&str; 2]] = &[
    ["false", "true"],
    ["no", "yes"],
    ["off", "on"],
    ["f", "t"],
    ["n", "y"],
    ["falsch", "wahr"],
    ["faux", "vrai"],
    ["falso", "verdadero"],
];
/// How many members a message lists.
const MOST_LISTED: usize = 8;

/// A type, with what it takes to read its values.
#[derive(Clone)]
pub struct Sort {
    pub ty: Type,
    /// The least and greatest value that is held as a plain integer.
    bounds: (i64, i64),
    members: Option<Arc<Members>>,
}

struct Members {
    sort: Enumeration,
    positions: FxHashMap<Box<[u8]>, i64>,
    /// By folded name, where that leaves no doubt.
    alike: FxHashMap<String, Option<i64>>,
}

impl Sort {
    pub fn new(ty: Type, model: &Model) -> Self {
        let members = match ty {
            Type::Enum { sort, .. } => Some(Arc::new(Members::new(&model.enumerations[sort as usize]))),
            _ => None,
        };
        Self { members, ..Self::numeric(ty) }
    }

    pub fn numeric(ty: Type) -> Self {
        let least = if matches!(ty, Type::Nat | Type::DiscreteTime) { 0 } else { UNDEF + 1 };
        Self { ty, bounds: ty.bounds().unwrap_or((least, i64::MAX)), members: None }
    }

    pub fn is_numeric(&self) -> bool {
        self.members.is_none() && self.ty != Type::Bool
    }

    /// `None` for an empty cell. `usual` gives the file's decimal mark.
    #[inline(always)]
    pub fn read(&self, cell: &[u8], scale: &Scale, usual: impl Fn() -> Option<Mark> + Copy) -> Reading<Option<i128>> {
        if cell.is_empty() {
            return Ok(None);
        }
        match self.read_quickly(cell, scale, usual) {
            Some(held) => Ok(Some(held)),
            None => self.read_any(cell, scale, &usual),
        }
    }

    /// Reads the forms that programs write, unless something is wrong.
    #[inline(always)]
    fn read_quickly(&self, cell: &[u8], scale: &Scale, usual: impl Fn() -> Option<Mark>) -> Option<i128> {
        if let Some(members) = &self.members {
            return members.positions.get(cell).map(|&position| position.into());
        }
        if self.ty == Type::Bool {
            return match cell {
                [digit @ (b'0' | b'1')] => Some((digit - b'0').into()),
                b"false" | b"False" | b"FALSE" => Some(0),
                b"true" | b"True" | b"TRUE" => Some(1),
                _ => None,
            };
        }
        let decimal = Decimal::read(cell, usual)?;
        let Decimal { digits, places } = decimal;
        match self.ty {
            Type::Time if digits < 0 => None,
            Type::Real | Type::Time => Exact::from(decimal.fraction()).fitted(scale),
            // The quotient of two floats that are exact is the nearest to the decimal.
            Type::Float => (digits.unsigned_abs() < 1 << f64::MANTISSA_DIGITS)
                .then(|| held_float(digits as f64 / POWERS_OF_TEN[places] as f64)),
            _ => (places == 0 && (self.bounds.0..=self.bounds.1).contains(&digits)).then_some(digits.into()),
        }
    }

    #[inline(never)]
    fn read_any(&self, cell: &[u8], scale: &Scale, usual: &dyn Fn() -> Option<Mark>) -> Reading<Option<i128>> {
        let cell = bare(cell);
        if cell.is_empty() {
            return Ok(None);
        }
        let member = self.members.as_ref().map(|members| members.read(cell));
        if cell == b"undef" || cell.eq_ignore_ascii_case(b"undef") && !matches!(member, Some(Ok(_))) {
            return Ok(Some(if self.ty.is_exact() && scale.wide { i128::MIN } else { UNDEF.into() }));
        }
        Ok(Some(match (member, self.ty) {
            (Some(member), _) => member?.into(),
            (_, Type::Float) => held_float(float(cell, usual)?),
            (_, Type::Bool) => {
                truth(cell).or_else(|| self.hold(&Exact::read(cell, usual).ok()?, scale).ok()).ok_or_else(|| {
                    Problem::new("is not a `Bool`").help("write `true` or `false`, `1` or `0`, `yes` or `no`")
                })?
            }
            _ => self.hold(&Exact::read(cell, usual)?, scale)?,
        }))
    }

    /// For a type of integers or of exact numbers.
    #[inline(always)]
    pub fn hold(&self, number: &Exact, scale: &Scale) -> Reading<i128> {
        match self.ty {
            Type::Time if number.is_negative() => Err(negative_time()),
            Type::Real | Type::Time => number.held(scale),
            _ => {
                let bounds = self.bounds.0.into()..=self.bounds.1.into();
                number.whole().filter(|whole| bounds.contains(whole)).ok_or_else(|| self.outside(*number))
            }
        }
    }

    #[cold]
    fn outside(&self, number: Exact) -> Box<Problem> {
        match (number.whole(), self.ty) {
            (None, Type::DiscreteTime) => Problem::new("is not a whole time, as `time discrete` needs"),
            (None, _) => Problem::new("is not a whole number").help("to take fractions, make the function a `Real`"),
            (_, Type::Range { lo, hi }) => Problem::new(format!("is outside the sort {lo}..{hi}")),
            (Some(..0), Type::DiscreteTime) => negative_time(),
            (Some(..0), Type::Nat) => Problem::new("is negative, which a `Nat` cannot be"),
            _ => Problem::new("does not fit in 64 bits"),
        }
    }

    /// Reads an argument in a heading.
    pub fn index(&self, arg: &str) -> Reading<Value> {
        let (point, cell) = (|| Some(Mark::Point), arg.as_bytes());
        let value = if self.ty.is_exact() {
            let number =
                Fraction::read(cell, point).ok().filter(|number| self.ty == Type::Real || number.numerator >= 0);
            number.map(|number| Value::Exact(number.rational()))
        } else {
            let word = self.read(cell, &Scale::default(), point).ok().flatten().map(|held| held as i64);
            word.filter(|&word| word != UNDEF).map(Value::Int)
        };
        value.ok_or_else(|| {
            let sort = match (&self.members, self.ty) {
                (Some(members), _) => members.sort.name.clone(),
                (_, Type::Range { lo, hi }) => format!("{lo}..{hi}"),
                (_, Type::DiscreteTime) => "Time".to_owned(),
                (_, ty) => format!("{ty:?}"),
            };
            Problem::new(format!("has the argument {}, which is outside the sort {sort}", quoted(cell)))
        })
    }
}

impl Members {
    fn new(sort: &Enumeration) -> Self {
        let (mut positions, mut alike) = (FxHashMap::default(), FxHashMap::default());
        for (name, position) in sort.members.iter().zip(0..) {
            alike.entry(folded(name)).and_modify(|only| *only = None).or_insert(Some(position));
            positions.insert(name.as_bytes().into(), position);
        }
        // Whole files are written in capitals, and those then need no folding for each cell.
        for name in &sort.members {
            let capitals = name.to_uppercase();
            if let Some(&Some(position)) = alike.get(&folded(&capitals)) {
                positions.entry(capitals.as_bytes().into()).or_insert(position);
            }
        }
        Self { sort: sort.clone(), positions, alike }
    }

    fn read(&self, cell: &[u8]) -> Reading<i64> {
        let Enumeration { name, members } = &self.sort;
        let text =
            str::from_utf8(cell).map_err(|_| Problem::new("is not UTF-8").help("save the file in that encoding"))?;
        let text = text.strip_prefix(name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(text);
        let position = self.positions.get(text.as_bytes()).copied().or_else(|| *self.alike.get(&folded(text))?);
        position.ok_or_else(|| {
            let help = match spelling::nearest(text, members.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if members.len() > MOST_LISTED => format!("it has {}, ...", members[..MOST_LISTED].join(", ")),
                None => format!("it has {}", members.join(", ")),
            };
            Problem::new(format!("is not a member of the sort `{name}`")).help(help)
        })
    }
}

fn truth(cell: &[u8]) -> Option<i128> {
    let position = |pair: &[&str; 2]| pair.iter().position(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
    TRUTHS.iter().find_map(position).map(|truth| truth as i128)
}

fn float(cell: &[u8], usual: &dyn Fn() -> Option<Mark>) -> Reading<f64> {
    let parse = |text: &[u8]| str::from_utf8(text).ok()?.parse::<f64>().ok();
    let float = match parse(cell).filter(|_| !notation::is_ambiguous(cell)) {
        Some(float) => Some(float),
        None if cell.contains(&b'/') => Fraction::read(cell, usual)?.rational().to_f64(),
        None => notation::normalised(cell, usual)?.and_then(|plain| parse(&plain)),
    };
    match float.ok_or_else(no_number)? {
        float if float.is_nan() => Err(no_number()),
        float if float.is_infinite() => Err(Problem::new("is too large for a `Float`")),
        float => Ok(float),
    }
}

/// The bits of a negative zero would be `undef`.
fn held_float(float: f64) -> i128 {
    ((float + 0.0).to_bits() as i64).into()
}

#[cold]
fn negative_time() -> Box<Problem> {
    Problem::new("is negative, but time starts at 0")
}
