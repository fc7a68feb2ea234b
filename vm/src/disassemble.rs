//! Bytecode as text.

use crate::Program;
use crate::op::{Label, Op, Operand, Reg};
use crate::program::{Function, Reason};
use std::collections::{BTreeSet, HashMap};

/// Lists every function, with one operation a line.
pub fn disassemble(program: &Program) -> String {
    let listings = program.functions.iter().enumerate().map(|(number, function)| {
        let mut targets = BTreeSet::new();
        for op in &function.code {
            op.for_each_target(|target| _ = targets.insert(target));
        }
        let labels = targets.into_iter().zip(0..).collect();
        Listing { program, function, constants: function.constants.iter().copied().collect(), labels }.text(number)
    });
    listings.collect::<Vec<_>>().join("\n")
}

struct Listing<'a> {
    program: &'a Program,
    function: &'a Function,
    constants: HashMap<Reg, i64>,
    labels: HashMap<Label, usize>,
}

impl Listing<'_> {
    fn text(&self, number: usize) -> String {
        let Function { name, params, code, cold, recursive, .. } = self.function;
        let params = list((0..*params).map(|param| self.register(Reg(param), false)));
        let mut text = format!("function {number} {name}({params}){}\n", if *recursive { " recursive" } else { "" });
        for (position, op) in (0..).zip(code) {
            if position == *cold {
                text += "  cold\n";
            }
            if let Some(label) = self.labels.get(&Label(position)) {
                text += &format!("  L{label}:\n");
            }
            text += &format!("    {}\n", self.operation(op));
        }
        text
    }

    fn operation(&self, op: &Op) -> String {
        let floats = op.reads_floats();
        let mut head = op.name().to_string();
        let mut operands = Vec::new();
        op.clone().visit(|operand| match operand {
            Operand::Write(register) => head = format!("r{} = {head}", register.0),
            Operand::Read(register) => operands.push(self.register(*register, floats)),
            Operand::Reads(registers) => {
                head += &format!("({})", list(registers.iter().map(|&register| self.register(register, false))));
            }
            Operand::Target(label) => operands.push(self.label(label)),
            Operand::Targets(labels) => operands.push(format!("[{}]", list(labels.iter().map(|to| self.label(to))))),
            Operand::Condition(condition) => head += &format!(" {condition:?}"),
            Operand::Service(service) => head += &format!(" {service:?}"),
            Operand::Number(&mut number) => match op {
                Op::Call { .. } => head += &format!(" {}", self.callee(number)),
                Op::Stop { .. } => head += &format!(" {number} ({})", self.reason(number)),
                _ => {
                    let base = operands.pop().unwrap_or_default();
                    operands.push(if base == "0" { format!("[{number}]") } else { format!("[{base} + {number}]") });
                }
            },
        });
        if operands.is_empty() { head } else { format!("{head} {}", operands.join(", ")) }
    }

    fn register(&self, register: Reg, float: bool) -> String {
        match self.constants.get(&register) {
            Some(&bits) if float => format!("{:?}", f64::from_bits(bits as u64)),
            Some(value) if value.unsigned_abs() >> 56 != 0 => format!("{value:#x}"),
            Some(value) => value.to_string(),
            None => format!("r{}", register.0),
        }
    }

    fn label(&self, label: &Label) -> String {
        format!("L{}", self.labels[label])
    }

    fn callee(&self, number: u32) -> &str {
        self.program.functions.get(number as usize).map_or("?", |function| &function.name)
    }

    fn reason(&self, site: u32) -> String {
        match self.program.sites.get(site as usize).map(|site| &site.reason) {
            Some(Reason::Fault { kind, .. }) => format!("{kind:?}"),
            Some(reason) => format!("{reason:?}"),
            None => "?".into(),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
