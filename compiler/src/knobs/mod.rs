//! Lowers models that differ only in some numbers once, with those numbers as *knobs*: words of the program's data.
//!
//! A run must be the same as if its model had been lowered alone. Lowering chooses the scale of time from the
//! denominators of the numbers and the powers of ten of the delays, so models share a program only where those agree,
//! and only if lowering the first of them with knobs and without came to the same choice.

mod sites;

use crate::lower::{Options, Sizing, lower_and_size};
use crate::model::{ExprKind, Model, Value};
use horolog_vm::{Diagnostic, Program, Scale};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, ToPrimitive};
use sites::Site;

/// The oldest beyond these are forgotten.
const MOST_SHAPES: usize = 8;
const MOST_MOULDS: usize = 64;
/// An exact knob is held in no more bits than a constant of one word is.
const MOST_BITS: u64 = 62;

/// Remembers the models that it has lowered.
#[derive(Default)]
pub struct Foundry {
    shapes: Vec<Shape>,
}

/// The models that are the same but for their numbers.
struct Shape {
    options: Options,
    skeleton: Model,
    first: Vec<Value>,
    /// Which numbers have been seen to differ.
    loose: Vec<bool>,
    moulds: Vec<Mould>,
}

#[derive(Default)]
struct Numbers {
    values: Vec<Value>,
    /// Whatever lowering may take for the length of a delay.
    sizes: Vec<f64>,
}

/// For the models of a shape that get one scale.
struct Mould {
    numbers: Numbers,
    sizing: Sizing,
    /// Its last data are the knobs. `None` if knobs would change the scale.
    program: Option<Program>,
}

impl Foundry {
    /// Gives a program that runs as that of [`crate::lower`] does.
    pub fn lower(&mut self, model: &Model, options: &Options) -> Result<Program, Vec<Diagnostic>> {
        let (skeleton, numbers) = take_apart(model);
        let Some(shape) = self.shapes.iter_mut().find(|shape| shape.options == *options && shape.skeleton == skeleton)
        else {
            let (loose, moulds) = (vec![false; numbers.values.len()], Vec::new());
            self.shapes.truncate(MOST_SHAPES - 1);
            self.shapes.insert(0, Shape { options: options.clone(), skeleton, first: numbers.values, loose, moulds });
            return crate::lower(model, options);
        };
        shape.loosen(&numbers);
        let position = match shape.moulds.iter().position(|mould| mould.admits(&numbers)) {
            Some(position) => position,
            None => {
                shape.moulds.truncate(MOST_MOULDS - 1);
                shape.moulds.insert(0, shape.mould(model, &numbers)?);
                0
            }
        };
        let knobs = numbers.values.iter().zip(&shape.loose).filter(|(_, loose)| **loose).map(|(value, _)| value);
        match shape.moulds[position].cast(knobs) {
            Some(program) => Ok(Program { properties: model.properties.clone(), ..program }),
            None => crate::lower(model, options),
        }
    }
}

/// Only their signs stay in place of the numbers. Properties have no code, and the rest is not lowered.
fn take_apart(model: &Model) -> (Model, Numbers) {
    let (mut skeleton, mut numbers) = (model.clone(), Numbers::default());
    (skeleton.properties, skeleton.experiments, skeleton.params) = Default::default();
    sites::visit(&mut skeleton, &mut |site| match site {
        Site::Size(size) => numbers.sizes.push(size),
        Site::Number(kind, size) => {
            if let ExprKind::Const(value) = std::mem::replace(kind, ExprKind::Const(Value::Float(size.signum()))) {
                numbers.values.push(value);
                numbers.sizes.push(size.abs());
            }
        }
    });
    (skeleton, numbers)
}

impl Shape {
    fn loosen(&mut self, numbers: &Numbers) {
        for ((loose, first), value) in self.loose.iter_mut().zip(&self.first).zip(&numbers.values) {
            if !*loose && first != value {
                *loose = true;
                self.moulds.clear();
            }
        }
    }

    fn mould(&self, model: &Model, numbers: &Numbers) -> Result<Mould, Vec<Diagnostic>> {
        let (_, sizing) = lower_and_size(model, &self.options)?;
        let (mut pattern, mut loose, mut knobs) = (model.clone(), self.loose.iter(), 0);
        sites::visit(&mut pattern, &mut |site| {
            if let Site::Number(kind, _) = site
                && let (Some(true), ExprKind::Const(value)) = (loose.next(), &*kind)
            {
                *kind = ExprKind::Knob(knobs, value.clone());
                knobs += 1;
            }
        });
        let options = Options { knobs, ..self.options.clone() };
        let alike = lower_and_size(&pattern, &options).ok().filter(|(_, own)| *own == sizing && sizing.is_coarse());
        let numbers = Numbers { values: numbers.values.clone(), sizes: numbers.sizes.clone() };
        Ok(Mould { numbers, sizing, program: alike.map(|(program, _)| program) })
    }
}

impl Mould {
    fn admits(&self, numbers: &Numbers) -> bool {
        let is_alike = |(a, b): (&f64, &f64)| a == b || self.sizing.takes_alike(*a, *b);
        let scale = &self.sizing.scale;
        self.numbers.sizes.iter().zip(&numbers.sizes).all(is_alike)
            && self.numbers.denominator(scale) == numbers.denominator(scale)
    }

    fn cast<'a>(&self, knobs: impl Iterator<Item = &'a Value>) -> Option<Program> {
        let words: Vec<i64> = knobs.map(|value| word(value, &self.sizing.scale)).collect::<Option<_>>()?;
        let mut program = self.program.clone()?;
        if !words.is_empty() {
            program.data.last_mut()?.1 = words;
        }
        Some(program)
    }
}

impl Numbers {
    /// What they, with the resolution, ask of the ticks.
    fn denominator(&self, scale: &Scale) -> BigInt {
        let exact =
            self.values.iter().filter_map(|value| if let Value::Exact(exact) = value { Some(exact) } else { None });
        exact.chain(&scale.resolution).fold(BigInt::one(), |common, number| common.lcm(number.denom()))
    }
}

fn word(value: &Value, scale: &Scale) -> Option<i64> {
    match value {
        Value::Int(integer) => Some(*integer),
        Value::Float(float) => Some(float.to_bits() as i64),
        Value::Exact(number) => {
            let (held, rest) = (number.numer() * scale.unit()).div_rem(number.denom());
            held.to_i64().filter(|_| rest.bits() == 0 && held.bits() <= MOST_BITS)
        }
        Value::Undef => None,
    }
}
