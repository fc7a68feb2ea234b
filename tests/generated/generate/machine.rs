//! Declares the parts of machines: constants, inputs, variables, functions, rules and agents.

use super::{CHANGING, Generator, LANES};

impl Generator<'_> {
    pub(super) fn constant(&mut self) {
        let (name, ty) = (self.scope.new_name("c"), self.any_type());
        let value = format!("<{ty}.literal>");
        let (declaration, arguments) = match self.dice.below(4) {
            0 => (format!("param {name}: {ty} = {value}"), ""),
            1 => (format!("const {name}: {ty} = {value}"), ""),
            2 => (format!("const {name}(Hue): {ty} = ({value}, {value}, {value})"), "(<Hue>)"),
            _ => (
                format!("const {name}(Mode, Bool): {ty} = (({value}, {value}), ({value}, {value}))"),
                "(<Mode>, <Bool>)",
            ),
        };
        self.declare(&declaration);
        self.scope.learn(&format!("{ty} 10 {} | {name}{arguments}", nesting(arguments)));
    }

    pub(super) fn external(&mut self) {
        let (name, mut ty) = (self.scope.new_name("e"), self.any_type());
        let mut scope = self.scope.without("state clock");
        let (parameters, arguments) = self.parameters(&mut scope, self.dice.pick::<&[_]>(&[&[], &[], &["Slot"]]));
        let (mut needs, value) = ("", format!("<{ty}.stored>"));
        let source = match self.dice.below(7) {
            0 | 1 => {
                let start = usize::from(scope.has("risky") && self.dice.percent(20));
                let middle = if scope.has("continuous") { "7 + <fraction>" } else { "9" };
                format!("<-{CHANGING}>({start}, {value}; 1 + <Slot>, {value}; {middle}, {value}; <digit>5, {value})")
            }
            2..5 => format!("<-inputs>cycle ({value} for <pause>; {value} for <delay>)"),
            5 => format!("<-samples>{value}"),
            _ => {
                (ty, needs) = ("Real", "clock");
                "<-samples><linear>".to_owned()
            }
        };
        let joint = if parameters.is_empty() && self.dice.percent(30) { format!("; {name} :=") } else { " =".into() };
        self.case.declarations.push(scope.write(&format!("external {name}{parameters}: {ty}{joint} {source}")));
        let nesting = nesting(&arguments);
        self.scope.learn(&format!("{ty} 20 inputs {needs} {nesting} | {name}{arguments}"));
        if !needs.is_empty() {
            self.scope.learn(&format!("linear 8 inputs {nesting} | {name}{arguments}"));
        }
        self.chargeable.push(format!("read {name}"));
    }

    pub(super) fn variable(&mut self) {
        let (name, ty) = (self.scope.new_name("v"), self.any_type());
        let dense: [&[_]; 7] = [&[], &[], &[], &["Slot"], &["Slot"], &["Slot", "Hue"], &["Bool"]];
        let sparse: [&[_]; 5] = [&["Int"], &["Int"], &["Slot", "Nat"], &["Real"], &["Int", "Time"]];
        let is_sparse = self.dice.percent(20);
        let indices = self.dice.pick(if is_sparse { &sparse[..] } else { &dense });
        let mut scope = self.scope.without(if is_sparse { CHANGING } else { "inputs" });
        let (parameters, arguments) = self.parameters(&mut scope, indices);
        let may_be_undef = self.dice.percent(15);
        let initial = match self.dice.below(3) {
            _ if may_be_undef && self.dice.percent(70) => String::new(),
            0 => format!(" = <{ty}.stored>"),
            _ if indices == ["Bool"] => format!(" = (<{ty}.literal>, <{ty}.literal>)"),
            _ => format!(" = <{ty}.literal>"),
        };
        let class = self.dice.pick(&["", "", "shared "]);
        self.case.declarations.push(scope.write(&format!("{class}var {name}{parameters}: {ty}{initial}")));

        let (lane, nesting, location) = (self.dice.pick(&LANES), nesting(&arguments), format!("{name}{arguments}"));
        self.scope.learn(&format!("update 10 {lane} | {location} := <{ty}.stored>"));
        if indices.first() == Some(&"Slot") {
            let own = location.replacen("<Slot>", "<own>", 1);
            self.scope.learn(&format!("own.update 1 {lane} | {own} := <{ty}.stored>"));
        }
        self.scope.learn(&match may_be_undef {
            true => format!(
                "{ty} 20 state ~operands | (let <name> = {location} in if <it> = undef then <{ty}> else <it>)
                 {ty} 8 state risky {nesting} | {location}
                 Bool 8 state {nesting} | ({location} <equality> undef)
                 update 3 {lane} | {location} := undef
                 update 2 {lane} | {location} := (if <Bool> then undef else <{ty}.stored>)"
            ),
            false => format!("{ty} 40 state {nesting} | {location}"),
        });
        if !may_be_undef && indices.is_empty() {
            self.scope.learn(&match ty {
                "Bool" => format!("update 10 {lane} | {name} := not {name}"),
                "Int" | "Nat" | "Real" | "Float" => format!("update 10 {lane} | {name} := {name} + <Slot>"),
                "Time" => format!("update 10 {lane} | {name} := CT\ndeadline 10 state | (CT <order> {name} + <span>)"),
                _ => String::new(),
            });
        }
        self.chargeable.push(format!("{} {name}", self.dice.pick(&["read", "write"])));
    }

    pub(super) fn function(&mut self) {
        let (name, ty) = (self.scope.new_name("f"), self.any_type());
        let (needs, lacks) = self.dice.pick(&[
            ("", CHANGING),
            ("state inputs", "clock samples"),
            ("state inputs", "clock samples"),
            ("state inputs clock", "samples"),
            (CHANGING, ""),
        ]);
        let mut scope = self.scope.without(lacks);
        let (parameters, arguments) =
            self.parameters(&mut scope, &[self.any_type(), self.any_type()][..self.dice.between(1, 2)]);
        let (declaration, usage) = match self.dice.below(6) {
            0 | 1 => {
                scope = self.scope.without(lacks);
                scope.bind("n", "Int");
                // Nothing stops the second kind at 0, so it may recurse until it meets the limit.
                let end = if scope.has("risky") && self.dice.percent(30) { "n = 1" } else { "n <= 0" };
                let body = format!("if {end} then <{ty}> else let <name> = {name}(n - 1)<is {ty}> in <{ty}.stored>");
                (format!("{name}(n: Int): {ty} = {body}"), format!("{ty} 15 {needs} ~operands | {name}(<Int> mod 4)"))
            }
            2 => (
                format!("{name}{parameters}: Bool = <guard>"),
                format!("guard 8 {} ~operands | <-samples clock>{name}{arguments}", needs.replace("samples", "")),
            ),
            _ => {
                (format!("{name}{parameters}: {ty} = <{ty}>"), format!("{ty} 20 {needs} ~operands | {name}{arguments}"))
            }
        };
        self.case.declarations.push(scope.write(&format!("def {declaration}")));
        self.scope.learn(&usage);
        self.chargeable.push(format!("call {name}"));
    }

    pub(super) fn rule(&mut self) {
        let name = self.scope.new_name("r");
        let (needs, lacks) = self.dice.pick(&[
            ("first", "suspends sequential second third"),
            ("second third suspends", "sequential first"),
            ("first second third suspends sequential", ""),
        ]);
        let mut scope = self.scope.without(lacks);
        let (parameters, arguments) = self.parameters(&mut scope, &[self.any_type()][..self.dice.below(2)]);
        self.case.declarations.push(scope.write(&format!("rule {name}{parameters} {{ <statements> }}")));
        self.scope.learn(&format!("call 3 {needs} | {name}{arguments}"));
        if lacks.contains("sequential") {
            self.scope.learn(&format!("call 1 {needs} suspends | {name}{arguments} after <delay>"));
        }
        self.chargeable.push(format!("call {name}"));
    }

    pub(super) fn agent(&mut self) {
        let mut scope = self.scope.clone();
        let indices = self.dice.pick::<&[_]>(&[&[], &[], &[], &["Slot"], &["Slot"], &["Mode", "Slot"]]);
        let (parameters, _) = self.parameters(&mut scope, indices);
        self.case.declarations.push(scope.write(&format!("agent {}{parameters} <body>", scope.new_name("A"))));
    }
}

/// The condition on a use with these arguments, which are operands like any other.
pub(super) fn nesting(arguments: &str) -> &'static str {
    if arguments.is_empty() { "" } else { "~operands" }
}
