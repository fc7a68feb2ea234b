//! Numbers that are read from the program's data, so that they can be set without lowering it again.

use super::{Class, Val, constant_float};
use crate::lower::Lowering;
use crate::lower::layout::{Key, Region};
use crate::model::{Expr, ExprKind, Value};
use horolog_vm::types::UNDEF;
use num_rational::BigRational;
use num_traits::ToPrimitive;

/// How far apart two exact constants or knobs are.
pub fn constant_width(lo: &Expr, hi: &Expr) -> Option<f64> {
    let exact = |expr: &Expr| match &expr.kind {
        ExprKind::Const(Value::Int(int)) | ExprKind::Knob(_, Value::Int(int)) => {
            Some(BigRational::from_integer((*int).into()))
        }
        ExprKind::Const(Value::Exact(exact)) | ExprKind::Knob(_, Value::Exact(exact)) => Some(exact.clone()),
        _ => None,
    };
    (exact(hi)? - exact(lo)?).to_f64()
}

impl Lowering<'_> {
    pub fn declare_knobs(&mut self) {
        if self.options.knobs > 0 {
            let field = self.field(Key::Knobs, Region::Constants, &[], self.options.knobs);
            self.program.data.push((field.base, vec![0; self.options.knobs as usize]));
        }
    }

    pub fn knob(&mut self, position: u32, value: &Value, expr: &Expr) -> Val {
        let class = Class::from(expr.ty);
        // The scale must hold it, as it would the constant.
        self.encode(value, class, expr.span);
        let knobs = self.global(Key::Knobs, Region::Constants, self.options.knobs);
        let (word, (least, most)) =
            (self.code.load(knobs.plus(position)), expr.ty.bounds().unwrap_or((UNDEF + 1, i64::MAX)));
        let is_positive = constant_float(expr).is_some_and(|size| size > 0.0);
        let word = self.code.bound(word, if is_positive { (least.max(1), most) } else { (least, most.min(-1)) });
        Val::new(class, self.code.extend(word, self.is_wide(class)))
    }
}
