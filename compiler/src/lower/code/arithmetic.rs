//! Operations on one word, with the bounds of their results. Bounds remove checks that cannot fail.

use super::{ANY, Bounds, Code, NOT_NEGATIVE, Operand};
use horolog_vm::evaluate::{Folded, fold};
use horolog_vm::op::{Condition, Label, Op, Reg};

/// The operations that can overflow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    Add,
    Sub,
    Mul,
}

macro_rules! plain_operations {
    ($($method:ident $op:ident($($operand:ident),*))*) => {
        $(pub fn $method(&mut self, $($operand: impl Operand),*) -> Reg {
            $(let $operand = $operand.register(self);)*
            self.compute(ANY, |dst| Op::$op { dst, $($operand),* })
        })*
    };
}

impl Code {
    plain_operations! {
        xor Xor(a, b)
        shift_left ShiftLeft(a, b)
        shift_right ShiftRight(a, b)
        float_add FloatAdd(a, b)
        float_sub FloatSub(a, b)
        float_div FloatDiv(a, b)
        float_min FloatMin(a, b)
        float_max FloatMax(a, b)
        float_sqrt FloatSqrt(src)
        float_floor FloatFloor(src)
        int_to_float IntToFloat(src)
        float_to_int FloatToInt(src)
    }

    fn compute(&mut self, bounds: Bounds, op: impl Fn(Reg) -> Op) -> Reg {
        if let Some(Folded::Value(value)) = fold(&op(Reg(0)), |operand| self.known(operand)) {
            return self.constant(value);
        }
        let dst = self.variable();
        self.emit(op(dst));
        self.bound(dst, bounds)
    }

    fn exact_bounds(&self, operation: Checked, a: Reg, b: Reg) -> (i128, i128) {
        let [(a0, a1), (b0, b1)] = [a, b].map(|r| self.bounds(r)).map(|(lo, hi)| (i128::from(lo), i128::from(hi)));
        match operation {
            Checked::Add => (a0 + b0, a1 + b1),
            Checked::Sub => (a0 - b1, a1 - b0),
            Checked::Mul => {
                let corners = [a0 * b0, a0 * b1, a1 * b0, a1 * b1];
                corners.iter().fold((i128::MAX, i128::MIN), |(lo, hi), &corner| (lo.min(corner), hi.max(corner)))
            }
        }
    }

    fn fitting_bounds(&self, operation: Checked, a: Reg, b: Reg) -> Option<Bounds> {
        let (lo, hi) = self.exact_bounds(operation, a, b);
        Some((lo.try_into().ok()?, hi.try_into().ok()?))
    }

    pub fn may_overflow(&self, operation: Checked, a: Reg, b: Reg) -> bool {
        self.fitting_bounds(operation, a, b).is_none()
    }

    /// Wraps if there is no `overflow` to go to.
    pub fn operate(&mut self, operation: Checked, a: Reg, b: Reg, overflow: Option<Label>) -> Reg {
        let fitting = self.fitting_bounds(operation, a, b);
        let result = match (operation, self.known(a), self.known(b), overflow.filter(|_| fitting.is_none())) {
            (Checked::Mul, Some(0), ..) | (Checked::Mul, _, Some(0), _) => return self.constant(0),
            (Checked::Add, Some(0), ..) | (Checked::Mul, Some(1), ..) => return self.settled(b),
            (Checked::Add | Checked::Sub, _, Some(0), _) | (Checked::Mul, _, Some(1), _) => return self.settled(a),
            (.., None) => self.compute(fitting.unwrap_or(ANY), |dst| match operation {
                Checked::Add => Op::Add { dst, a, b },
                Checked::Sub => Op::Sub { dst, a, b },
                Checked::Mul => Op::Mul { dst, a, b },
            }),
            (.., Some(overflow)) => {
                let (lo, hi) = self.exact_bounds(operation, a, b);
                let clamp = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
                self.compute((clamp(lo), clamp(hi)), |dst| match operation {
                    Checked::Add => Op::AddChecked { dst, a, b, overflow },
                    Checked::Sub => Op::SubChecked { dst, a, b, overflow },
                    Checked::Mul => Op::MulChecked { dst, a, b, overflow },
                })
            }
        };
        let shifted = match (operation, self.known(a), self.known(b)) {
            (Checked::Add, None, Some(by)) => Some((a, by)),
            (Checked::Add, Some(by), None) => Some((b, by)),
            (Checked::Sub, None, Some(by)) => Some((a, by.wrapping_neg())),
            _ => None,
        };
        if let Some((from, by)) = shifted {
            let (origin, offset) = self.origin(from);
            self.origins.insert(result, (origin, offset.wrapping_add(by)));
        }
        result
    }

    /// The register's present value, which stays as it is if the register is a variable that changes.
    pub fn settled(&mut self, register: Reg) -> Reg {
        if self.known(register).is_some() {
            return register;
        }
        let copy = self.variable_from(register);
        self.origins.insert(copy, self.origin(register));
        self.bound(copy, self.bounds(register))
    }

    fn wrapping(&mut self, operation: Checked, a: impl Operand, b: impl Operand) -> Reg {
        let (a, b) = (a.register(self), b.register(self));
        self.operate(operation, a, b, None)
    }

    pub fn add(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        self.wrapping(Checked::Add, a, b)
    }

    pub fn sub(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        self.wrapping(Checked::Sub, a, b)
    }

    pub fn mul(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        self.wrapping(Checked::Mul, a, b)
    }

    /// Adds to a variable.
    pub fn advance(&mut self, variable: Reg, by: impl Operand) {
        let sum = self.add(variable, by);
        self.assign(variable, sum);
    }

    pub fn div(&mut self, a: Reg, b: impl Operand) -> Reg {
        let b = b.register(self);
        let (x, y) = (self.bounds(a), self.bounds(b));
        if y == (1, 1) {
            self.settled(a)
        } else if x.0 >= 0 && y.0 > 0 {
            self.compute((x.0 / y.1, x.1 / y.0), |dst| Op::DivUnsigned { dst, a, b })
        } else {
            let bounds = if y.0 > 0 { (x.0.min(0), x.1.max(0)) } else { ANY };
            self.compute(bounds, |dst| Op::DivFloor { dst, a, b })
        }
    }

    pub fn modulo(&mut self, a: Reg, b: impl Operand) -> Reg {
        let b = b.register(self);
        let (x, y) = (self.bounds(a), self.bounds(b));
        if y.0 <= 0 {
            self.compute(ANY, |dst| Op::ModFloor { dst, a, b })
        } else if y == (1, 1) {
            self.constant(0)
        } else if x.0 < 0 {
            self.compute((0, y.1 - 1), |dst| Op::ModFloor { dst, a, b })
        } else if x.1 < y.0 {
            self.variable_within(a, x)
        } else if x.1 / 2 < y.0 {
            // The next index round a ring.
            let (fits, less) = (self.compare(a, Condition::Lt, b), self.sub(a, b));
            let wrapped = self.select(fits, a, less);
            self.variable_within(wrapped, (0, y.1 - 1))
        } else {
            self.compute((0, y.1 - 1), |dst| Op::ModUnsigned { dst, a, b })
        }
    }

    /// A copy within these bounds, whose origin is not tracked.
    pub fn variable_within(&mut self, value: Reg, bounds: Bounds) -> Reg {
        if self.known(value).is_some() {
            return value;
        }
        let copy = self.variable_from(value);
        self.bound(copy, bounds)
    }

    pub fn and(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        let (a, b) = (a.register(self), b.register(self));
        let most = [a, b].map(|r| self.bounds(r)).iter().filter(|(lo, _)| *lo >= 0).map(|(_, hi)| *hi).min();
        if most == Some(0) {
            return self.constant(0);
        }
        self.compute(most.map_or(ANY, |most| (0, most)), |dst| Op::And { dst, a, b })
    }

    pub fn or(&mut self, a: Reg, b: Reg) -> Reg {
        match (self.known(a), self.known(b)) {
            (Some(0), _) => self.settled(b),
            (_, Some(0)) => self.settled(a),
            _ => self.compute(ANY, |dst| Op::Or { dst, a, b }),
        }
    }

    pub fn compare(&mut self, a: impl Operand, condition: Condition, b: impl Operand) -> Reg {
        let (a, b) = (a.register(self), b.register(self));
        match self.decided(a, condition, b) {
            Some(holds) => self.constant(holds.into()),
            None => self.compute((0, 1), |dst| Op::Compare { dst, condition, a, b }),
        }
    }

    pub fn select(&mut self, test: Reg, a: impl Operand, b: impl Operand) -> Reg {
        let (a, b) = (a.register(self), b.register(self));
        let (x, y) = (self.bounds(a), self.bounds(b));
        match self.known(test) {
            Some(0) => self.settled(b),
            Some(_) => self.settled(a),
            None if a == b => self.settled(a),
            None => self.compute((x.0.min(y.0), x.1.max(y.1)), |dst| Op::Select { dst, test, a, b }),
        }
    }

    pub fn min(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        let less = self.compare(a, Condition::Lt, b);
        self.select(less, a, b)
    }

    pub fn max(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        let less = self.compare(a, Condition::Lt, b);
        self.select(less, b, a)
    }

    pub fn float_mul(&mut self, a: impl Operand, b: impl Operand) -> Reg {
        let (a, b) = (a.register(self), b.register(self));
        if self.known(b) == Some(1f64.to_bits() as i64) {
            return self.settled(a);
        }
        // A positive constant cannot make a NaN, whose sign differs between processors.
        let keeps_sign = self.bounds(a).0 >= 0 && self.known_float(b).is_some_and(|b| b.is_normal() && b > 0.0);
        self.compute(if keeps_sign { NOT_NEGATIVE } else { ANY }, |dst| Op::FloatMul { dst, a, b })
    }

    pub fn float_abs(&mut self, a: Reg) -> Reg {
        self.and(a, i64::MAX)
    }

    pub fn known_float(&self, register: Reg) -> Option<f64> {
        self.known(register).map(|bits| f64::from_bits(bits as u64))
    }
}
