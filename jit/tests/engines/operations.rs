//! Every operation on values, on every pair of edge values.

use crate::build::Builder;
use crate::harness::{DATA, agreed_outcome};
use horolog_vm::Exit;
use horolog_vm::evaluate::{Folded, fold};
use horolog_vm::op::{Condition, Label, Op, Reg};

pub fn edge_values() -> Vec<i64> {
    let integers = [0, 1, -1, 2, -2, 3, 7, -7, 8, 63, 64, 1000, 1 << 32, i64::MAX, i64::MIN, i64::MIN + 1];
    let floats = [1.0, -2.5, 0.1, 9.223_372_036_854_776e18, -9.223_372_036_854_776e18, -1e300, f64::INFINITY, f64::NAN];
    integers.into_iter().chain(floats.map(|float| float.to_bits() as i64)).collect()
}

pub const CONDITIONS: [Condition; 10] = {
    use Condition::*;
    [Eq, Ne, Lt, Le, Below, BelowEq, FloatEq, FloatNe, FloatLt, FloatLe]
};

pub fn value_operations(dst: Reg, a: Reg, b: Reg, overflow: Label) -> Vec<Op> {
    macro_rules! each {
        ($($name:ident)* => $fields:tt) => { [$(Op::$name $fields),*].into_iter() };
    }
    each!(Add Sub Mul DivFloor ModFloor DivUnsigned ModUnsigned And Or Xor ShiftLeft ShiftRight => { dst, a, b })
        .chain(each!(AddChecked SubChecked MulChecked => { dst, a, b, overflow }))
        .chain(each!(FloatAdd FloatSub FloatMul FloatDiv FloatMin FloatMax => { dst, a, b }))
        .chain(each!(Move FloatSqrt FloatFloor IntToFloat FloatToInt => { dst, src: a }))
        .chain(CONDITIONS.map(|condition| Op::Compare { dst, condition, a, b }))
        .chain([Op::Select { dst, test: b, a, b }])
        .collect()
}

/// The first operand comes from memory, and the second both from memory and as a constant.
#[test]
fn operations_agree_on_edge_values() {
    let values = edge_values();
    let (digest, table) = (DATA, DATA + 1);
    for which in 0..value_operations(Reg(0), Reg(0), Reg(0), Label(0)).len() {
        let mut code = Builder::new(&format!("operation {which}"), 0);
        for (address, &value) in (table..).zip(&values) {
            let value = code.constant(value);
            code.store(value, address);
        }
        let apply = |code: &mut Builder, a: Reg, b: Reg| {
            let (result, next) = (code.value(|dst| Op::Move { dst, src: a }), code.block());
            let op = value_operations(result, a, b, next).swap_remove(which);
            let float = op.writes_float();
            code.push(op);
            code.jump(next, next);
            let result = if float { code.canonical_float(result) } else { result };
            code.observe(result, digest);
        };
        for_each_word(&mut code, table, values.len(), &|code, a| {
            for_each_word(code, table, values.len(), &|code, b| apply(code, a, b));
            for &value in &values {
                let b = code.constant(value);
                apply(code, a, b);
            }
        });
        assert_eq!(agreed_outcome(&[code.finish()]).exit, Exit::Returned);
    }
}

fn for_each_word(code: &mut Builder, offset: u32, count: usize, body: &dyn Fn(&mut Builder, Reg)) {
    let (src, top) = (code.constant(0), code.block());
    let base = code.value(|dst| Op::Move { dst, src });
    code.jump(top, top);
    let word = code.value(|dst| Op::Load { dst, base, offset });
    body(code, word);
    let src = code.add(base, 1);
    code.push(Op::Move { dst: base, src });
    code.branch(Condition::Lt, base, count as i64, top);
}

#[test]
fn partial_operations_are_total() {
    let (dst, a, b) = (Reg(0), Reg(1), Reg(2));
    let float = |float: f64| float.to_bits() as i64;
    for (op, operands, expected) in [
        (Op::DivFloor { dst, a, b }, [-7, 2], -4),
        (Op::DivFloor { dst, a, b }, [7, 0], 0),
        (Op::DivFloor { dst, a, b }, [i64::MIN, -1], i64::MIN),
        (Op::ModFloor { dst, a, b }, [-7, 2], 1),
        (Op::ModFloor { dst, a, b }, [7, -2], -1),
        (Op::ModFloor { dst, a, b }, [7, 0], 0),
        (Op::ModUnsigned { dst, a, b }, [7, 0], 0),
        (Op::ShiftRight { dst, a, b }, [-8, 65], -4),
        (Op::FloatToInt { dst, src: a }, [float(-2.9), 0], -2),
        (Op::FloatToInt { dst, src: a }, [float(1e19), 0], i64::MIN),
        (Op::FloatToInt { dst, src: a }, [float(f64::NAN), 0], i64::MIN),
        (Op::FloatMin { dst, a, b }, [float(f64::NAN), float(1.0)], float(1.0)),
    ] {
        let folded = fold(&op, |register| Some(operands[register.0 as usize - 1]));
        assert_eq!(folded, Some(Folded::Value(expected)), "{op:?} of {operands:?}");
    }
}
