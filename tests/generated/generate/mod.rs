//! Writes a well-typed model, and the options of its run, from a seed.
//!
//! Each declaration teaches the grammar how to use what it declares. The flags say what may be written:
//!
//! | flags | allow |
//! |---|---|
//! | `discrete`, `continuous`, `floats` | the model's kinds of number |
//! | `fine`, `risky` | numbers that need finer ticks or two words; whatever is likely to fault |
//! | `state`, `inputs`, `clock`, `samples` | reading variables; inputs and places; `CT` in any way; sampling |
//! | `suspends`, `sequential` | waiting; what a parallel branch may not do |
//! | `first`, `second`, `third` | writing the variables of that lane |

pub mod grammar;
mod machine;
mod place;
mod transition;

use crate::case::Case;
use crate::dice::Dice;
use grammar::{Scope, TYPES};
use horolog::{Policy, RunOptions};

const LANES: [&str; 3] = ["first", "second", "third"];
/// The flags that a static expression lacks.
const CHANGING: &str = "state inputs clock samples";
const MEMORY_LIMIT: usize = 4 << 20;

struct Generator<'a> {
    dice: &'a Dice,
    scope: Scope<'a>,
    case: Case,
    /// What a line of `delay { }` may name.
    chargeable: Vec<String>,
}

pub fn case(seed: u64) -> Case {
    let dice = &Dice::new(seed);
    let mut flags = vec!["state", "inputs", "clock", "suspends", "sequential"];
    flags.extend(LANES);
    flags.push(if dice.percent(20) { "discrete" } else { "continuous" });
    let optional = [("floats", 45), ("samples", 60), ("fine", 20), ("risky", 25)];
    flags.extend(optional.into_iter().filter(|&(_, chance)| dice.percent(chance)).map(|(flag, _)| flag));
    let mut scope = Scope::new(dice, flags);
    scope.learn(include_str!("expressions.txt"));
    scope.learn(include_str!("statements.txt"));
    let case = Case { options: options(dice, seed), ..Case::default() };
    let mut generator = Generator { dice, scope, case, chargeable: Vec::new() };
    generator.model();
    generator.case
}

fn options(dice: &Dice, seed: u64) -> RunOptions {
    let time = |times: &[&str]| dice.pick(times).parse().expect("a number");
    let policies = [Policy::First, Policy::Last, Policy::Min, Policy::Max, Policy::Random];
    RunOptions {
        until: Some(time(&["20", "60", "77.5", "100", "400/3", "300"])),
        steps: Some(dice.pick(&[150, 1000, 3000, 3000])),
        warmup: dice.percent(20).then(|| time(&["1", "2.5", "10"])),
        seed,
        run: dice.below(3) as u64,
        ndr: dice.percent(10).then(|| dice.pick(&policies)),
        max_memory: Some(MEMORY_LIMIT),
        ..RunOptions::default()
    }
}

impl<'a> Generator<'a> {
    fn model(&mut self) {
        let has_net = self.dice.percent(60);
        self.declare(&format!("param N = {}", self.dice.between(2, 4)));
        for fixed in ["sort Slot = 1..N", "sort Hue = {red, green, idle}", "sort Mode = {idle, busy}"] {
            self.declare(fixed);
        }
        self.declare("var turns: Int = 0");
        self.some(0, 2, Self::constant);
        self.some(0, 2, Self::external);
        self.some(2, 7, Self::variable);
        let places = if has_net { self.places() } else { Vec::new() };
        self.some(0, 2, Self::function);
        self.some(0, 2, Self::rule);
        self.some(usize::from(!has_net), if has_net { 1 } else { 2 }, Self::agent);
        if has_net {
            self.transitions(&places);
        }
        for (chance, text) in [(30, "main <body>"), (25, "invariant <name>: <invariant>")] {
            self.perhaps(chance, text);
        }
        self.perhaps(30, "average <name>: <averaged>");
        self.perhaps(10, "average <name>(i: Slot): i * <-samples clock><Int>");
        self.perhaps(10, "var doomed: Real = 1 agent Doom { wait <digit> + 9; <doom> }");
        self.settings();
    }

    fn settings(&mut self) {
        if self.scope.has("discrete") {
            self.declare("time discrete");
        } else {
            self.perhaps(8, "time continuous resolution 1e-<digit>");
        }
        if self.dice.percent(15) {
            self.declare("ndr = <policy>");
        } else {
            for topic in ["choose", "delay", "order"] {
                self.perhaps(25, &format!("ndr {topic} = <policy>"));
            }
        }
        if self.dice.percent(25) {
            let classes = ["read internal", "write internal", "read shared", "write shared", "read external"];
            let others = ["guard", "choose", "op <operator>"];
            let charged = classes.into_iter().chain(others).chain(self.chargeable.iter().map(String::as_str));
            let lines = charged.filter(|_| self.dice.percent(25)).map(|charged| format!("{charged} = <cost>"));
            self.declare(&format!("delay {{ {} }}", lines.collect::<Vec<_>>().join("; ")));
        }
    }

    fn declare(&mut self, text: &str) {
        self.case.declarations.push(self.scope.write(text));
    }

    fn perhaps(&mut self, chance: usize, text: &str) {
        if self.dice.percent(chance) {
            self.declare(text);
        }
    }

    fn some(&mut self, least: usize, most: usize, declare: fn(&mut Self)) {
        (0..self.dice.between(least, most)).for_each(|_| declare(self));
    }

    fn any_type(&self) -> &'static str {
        match self.dice.pick(&TYPES) {
            "Float" if !self.scope.has("floats") => "Int",
            "Mode" if self.dice.percent(50) => "Int",
            ty => ty,
        }
    }

    /// Binds a parameter of each type in a scope, and gives their list and a text for the arguments of a use.
    fn parameters(&self, scope: &mut Scope<'a>, types: &[&str]) -> (String, String) {
        if types.is_empty() {
            return Default::default();
        }
        let declared = types.iter().map(|ty| {
            let name = scope.new_name("i");
            scope.bind(&name, ty);
            format!("{name}: {ty}")
        });
        (parenthesised(declared), parenthesised(types.iter().map(|ty| format!("<{ty}>"))))
    }
}

fn parenthesised(items: impl IntoIterator<Item = String>) -> String {
    format!("({})", items.into_iter().collect::<Vec<_>>().join(", "))
}
