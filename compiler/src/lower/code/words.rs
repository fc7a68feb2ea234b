//! Integers of one word or two, so that nothing else needs to know whether a run is wide.

use super::{Address, Checked, Code};
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::service::Service;
use horolog_vm::{header, wide};

/// The operands of an operation are all of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    pub low: Reg,
    pub high: Option<Reg>,
}

impl From<Reg> for Words {
    fn from(low: Reg) -> Self {
        Self { low, high: None }
    }
}

impl Words {
    pub fn is_wide(self) -> bool {
        self.high.is_some()
    }

    /// The word with the sign.
    pub fn top(self) -> Reg {
        self.high.unwrap_or(self.low)
    }

    pub fn registers(self) -> impl Iterator<Item = Reg> {
        std::iter::once(self.low).chain(self.high)
    }

    pub fn map(self, mut change: impl FnMut(Reg) -> Reg) -> Self {
        Self { low: change(self.low), high: self.high.map(change) }
    }
}

impl Code {
    pub fn number(&mut self, value: i128, wide: bool) -> Words {
        let [low, high] = wide::split(value);
        Words { low: self.constant(low), high: wide.then(|| self.constant(high)) }
    }

    /// The greatest integer of a width.
    pub fn greatest(&mut self, wide: bool) -> Words {
        self.number(if wide { i128::MAX } else { i64::MAX.into() }, wide)
    }

    pub fn known_number(&self, words: Words) -> Option<i128> {
        let low = self.known(words.low)?;
        Some(match words.high {
            Some(high) => wide::join(low, self.known(high)?),
            None => low.into(),
        })
    }

    pub fn extend(&mut self, low: Reg, wide: bool) -> Words {
        Words { low, high: wide.then(|| self.shift_right(low, 63)) }
    }

    /// The low and high word, as services take them.
    pub fn pair(&mut self, words: Words) -> [Reg; 2] {
        [words.low, words.high.unwrap_or_else(|| self.shift_right(words.low, 63))]
    }

    pub fn variables(&mut self, wide: bool) -> Words {
        Words { low: self.variable(), high: wide.then(|| self.variable()) }
    }

    pub fn variables_from(&mut self, value: Words) -> Words {
        value.map(|word| self.variable_from(word))
    }

    pub fn assign_words(&mut self, variables: Words, value: Words) {
        variables.registers().zip(value.registers()).for_each(|(variable, word)| self.assign(variable, word));
    }

    pub fn load_words(&mut self, from: Address, wide: bool) -> Words {
        Words { low: self.load(from), high: wide.then(|| self.load(from.plus(1))) }
    }

    pub fn store_words(&mut self, to: Address, value: Words) {
        value.registers().zip(0..).for_each(|(word, offset)| self.store(to.plus(offset), word));
    }

    pub fn select_words(&mut self, test: Reg, a: Words, b: Words) -> Words {
        Words { low: self.select(test, a.low, b.low), high: a.high.zip(b.high).map(|(a, b)| self.select(test, a, b)) }
    }

    pub fn compare_words(&mut self, a: Words, condition: Condition, b: Words) -> Reg {
        let Some((a_high, b_high)) = a.high.zip(b.high) else { return self.compare(a.low, condition, b.low) };
        let unsigned = match condition {
            Condition::Lt => Condition::Below,
            Condition::Le => Condition::BelowEq,
            same => same,
        };
        let (by_low, by_high) = (self.compare(a.low, unsigned, b.low), self.compare(a_high, condition, b_high));
        let tied = self.compare(a_high, Condition::Eq, b_high);
        self.select(tied, by_low, by_high)
    }

    pub fn branch_words(&mut self, a: Words, condition: Condition, b: Words, target: Label) {
        if a.is_wide() {
            let holds = self.compare_words(a, condition, b);
            self.branch(holds, Condition::Ne, 0, target);
        } else {
            self.branch(a.low, condition, b.low, target);
        }
    }

    pub fn min_words(&mut self, a: Words, b: Words) -> Words {
        let less = self.compare_words(a, Condition::Lt, b);
        self.select_words(less, a, b)
    }

    pub fn max_words(&mut self, a: Words, b: Words) -> Words {
        let less = self.compare_words(a, Condition::Lt, b);
        self.select_words(less, b, a)
    }

    /// Wraps if there is no `overflow` to go to.
    pub fn operate_words(&mut self, operation: Checked, a: Words, b: Words, overflow: Option<Label>) -> Words {
        let Some((a_high, b_high)) = a.high.zip(b.high) else {
            return self.operate(operation, a.low, b.low, overflow).into();
        };
        if operation == Checked::Mul {
            return self.multiply_wide(a, b, overflow);
        }
        let low = self.operate(operation, a.low, b.low, None);
        let carry = match operation {
            Checked::Add => self.compare(low, Condition::Below, a.low),
            _ => self.compare(a.low, Condition::Below, b.low),
        };
        let high = self.operate(operation, a_high, b_high, overflow);
        Words { low, high: Some(self.operate(operation, high, carry, overflow)) }
    }

    fn multiply_wide(&mut self, a: Words, b: Words, overflow: Option<Label>) -> Words {
        if let Some(product) = self.known_number(a).zip(self.known_number(b)).and_then(|(a, b)| a.checked_mul(b)) {
            return self.number(product, true);
        }
        let product = self.wide_service(Service::WideMul, a, b);
        if let Some(overflow) = overflow {
            self.on_wide_overflow(overflow);
        }
        product
    }

    fn on_wide_overflow(&mut self, overflow: Label) {
        let overflowed = self.load_fixed(header::OVERFLOW);
        self.branch(overflowed, Condition::Ne, 0, overflow);
    }

    /// The result of a service that leaves a high word in the header.
    pub fn wide_result(&mut self, low: Reg, wide: bool) -> Words {
        Words { low, high: wide.then(|| self.load_fixed(header::HIGH)) }
    }

    pub fn wide_service(&mut self, service: Service, a: Words, b: Words) -> Words {
        let args = [self.pair(a), self.pair(b)].concat();
        let low = self.service(service, &args);
        self.wide_result(low, a.is_wide())
    }

    pub fn div_words(&mut self, a: Words, b: Words) -> Words {
        if a.is_wide() { self.wide_service(Service::WideDiv, a, b) } else { self.div(a.low, b.low).into() }
    }

    pub fn modulo_words(&mut self, a: Words, b: Words) -> Words {
        if a.is_wide() { self.wide_service(Service::WideMod, a, b) } else { self.modulo(a.low, b.low).into() }
    }

    pub fn negate_words(&mut self, a: Words, overflow: Label) -> Words {
        let zero = self.number(0, a.is_wide());
        self.operate_words(Checked::Sub, zero, a, Some(overflow))
    }

    /// `a` if `test` is 0, else its negative.
    pub fn negate_words_if(&mut self, test: Reg, a: Words, overflow: Label) -> Words {
        if self.known(test) == Some(0) {
            return a;
        }
        let negative = self.negate_words(a, overflow);
        self.select_words(test, negative, a)
    }

    pub fn is_negative(&mut self, a: Words) -> Reg {
        self.compare(a.top(), Condition::Lt, 0)
    }

    /// A word that is 0 only if the number is.
    pub fn nonzero(&mut self, a: Words) -> Reg {
        a.high.map_or(a.low, |high| self.or(a.low, high))
    }

    pub fn words_to_float(&mut self, a: Words) -> Reg {
        match (a.high, self.known_number(a)) {
            (None, _) => self.int_to_float(a.low),
            (_, Some(known)) => self.constant((known as f64).to_bits() as i64),
            (Some(high), None) => self.service(Service::WideToFloat, &[a.low, high]),
        }
    }

    /// Rounds towards zero.
    pub fn float_to_words(&mut self, float: Reg, wide: bool, overflow: Label) -> Words {
        if wide {
            let low = self.service(Service::FloatToWide, &[float]);
            let words = self.wide_result(low, true);
            self.on_wide_overflow(overflow);
            return words;
        }
        let word = self.float_to_int(float);
        self.branch(word, Condition::Eq, i64::MIN, overflow);
        word.into()
    }

    pub fn one_word(&mut self, a: Words, overflow: Label) -> Reg {
        if let Some(high) = a.high {
            let sign = self.shift_right(a.low, 63);
            self.branch(high, Condition::Ne, sign, overflow);
        }
        a.low
    }
}
