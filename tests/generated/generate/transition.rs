//! Declares transitions and segments, and joins them to places so that tokens keep moving.

use super::grammar::Scope;
use super::place::Place;
use super::{CHANGING, Generator, parenthesised};

/// One side of a transition.
#[derive(Default)]
struct Side<'p> {
    arcs: Vec<String>,
    /// The arcs that a clause can name, and their places.
    named: Vec<(String, &'p Place)>,
}

impl<'a> Generator<'a> {
    /// A line through all the places, which may close to a ring, and some transitions across it.
    pub(super) fn transitions(&mut self, places: &[Place]) {
        let ring = self.dice.percent(25);
        if !ring {
            self.transition(None, places.first(), places);
        }
        for (position, place) in places.iter().enumerate() {
            match places.get(position + 1).or(places.first().filter(|_| ring)) {
                Some(next) if self.dice.percent(12) => self.segment(place, next),
                next => self.transition(Some(place), next, places),
            }
        }
        if self.dice.percent(30) {
            let from = self.dice.percent(50).then(|| self.dice.pick(places));
            self.transition(from.as_ref(), Some(&self.dice.pick(places)), places);
        }
    }

    fn segment(&mut self, source: &Place, target: &Place) {
        let (outside, start) = ((self.scope.clone(), self.chargeable.clone()), self.case.declarations.len());
        let parameter = |name: &str, place: &Place| Place { name: name.to_owned(), is_family: false, ..place.clone() };
        self.scope.bind("pace", "Slot");
        self.some(0, 1, Self::variable);
        let bench = self.place(source.token.clone(), &[]);
        self.learn_place(&bench);
        self.transition(Some(&parameter("source", source)), Some(&bench), &[]);
        self.transition(Some(&bench), Some(&parameter("target", target)), &[]);
        self.perhaps(20, "agent Keeper <body>");
        let parts = self.case.declarations.split_off(start).join(";\n  ");
        (self.scope, self.chargeable) = outside;

        let name = self.scope.new_name("Segment");
        let [from, to] = [source, target].map(|place| place.token_suffix(" "));
        self.declare(&format!("segment {name}(source: queue{from}, target: queue{to}, pace: Slot) {{\n  {parts}\n}}"));
        let mut scope = self.scope.without(CHANGING).without("risky");
        let (indices, _) = self.parameters(&mut scope, &["Slot"][..self.dice.below(2)]);
        let (instance, from, to) = (scope.new_name("s"), source.instance(), target.instance());
        self.case.declarations.push(scope.write(&format!("use {instance}{indices} = {name}({from}, {to}, <Slot>)")));
    }

    /// Joins two places, and maybe some of the `others`.
    fn transition(&mut self, from: Option<&Place>, to: Option<&Place>, others: &[Place]) {
        let name = self.scope.new_name("t");
        let mut scope = self.scope.clone();
        let is_family = self.dice.percent(if from.or(to).is_some_and(|place| place.is_family) { 70 } else { 8 });
        let (parameters, _) = self.parameters(&mut scope, &["Slot"][..usize::from(is_family)]);
        let may_interrupt = from.is_some() && to.is_some() && others.len() > 1;
        let kind = match self.dice.pick(&["T", "T", "X", "Y", "G", "I"]) {
            "I" if !may_interrupt => "T",
            "Y" | "G" if from.is_none() => "X",
            "X" | "G" if to.is_none() => "Y",
            kind => kind,
        };
        let (takes, gives) = (matches!(kind, "Y" | "G"), matches!(kind, "X" | "G"));
        let inputs = self.side(&scope.without("samples"), kind, self.ends(from, others, kind, takes));
        let take = self.selection(&scope, "take", &inputs, takes);
        learn_side(&mut scope, &inputs, ["in", "took"], !takes && kind != "I");
        let outputs = self.side(&scope, kind, self.ends(to, others, kind, gives));

        let mut clauses = vec![take, self.selection(&scope, "give", &outputs, gives)];
        clauses.push(self.dice.percent(15).then(|| scope.write("when <guard>")));
        let timed = from.is_none() || self.dice.percent(75);
        clauses.push(timed.then(|| scope.write(if from.is_none() { "delay <pause>" } else { "delay <delay>" })));
        if kind == "I" {
            let remaining = if scope.has("discrete") { "Int" } else { "Real" };
            scope.learn(&format!("Bool 40 | interrupted\n{remaining} 40 | remaining"));
        } else {
            clauses.extend(self.manner(&scope, &name, from.is_some()));
        }
        learn_side(&mut scope, &outputs, ["out", "gave"], !gives && kind != "I");
        clauses.push(self.dice.percent(65).then(|| scope.write("do { <-suspends><statements> }")));

        let clauses = clauses.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let [inputs, outputs] = [inputs, outputs].map(|side| parenthesised(side.arcs));
        self.case
            .declarations
            .push(format!("transition {name}{parameters}: {kind} {inputs} -> {outputs} {{ {clauses} }}"));
    }

    /// The places on one side. A side that `selects` has more of them, since it does not wait for them all.
    fn ends<'p>(&self, first: Option<&'p Place>, others: &'p [Place], kind: &str, selects: bool) -> Vec<&'p Place> {
        let Some(first) = first else { return Vec::new() };
        // Two arcs to one family may or may not meet in one place.
        let may_join = |other: &&Place| other.name != first.name || other.is_family && kind != "I";
        let mut rest: Vec<_> = others.iter().filter(may_join).map(|other| (1, other)).collect();
        let more = match kind {
            "I" => 1,
            _ if selects => self.dice.below(3),
            _ => usize::from(self.dice.percent(20)),
        };
        [first].into_iter().chain((0..more).filter_map(|_| self.dice.draw(&mut rest))).collect()
    }

    fn side<'p>(&self, scope: &Scope<'a>, kind: &str, places: Vec<&'p Place>) -> Side<'p> {
        let mut side = Side::default();
        let scope = scope.without(if kind == "I" { CHANGING } else { "clock" });
        for place in places {
            let weight = match place.capacity {
                _ if kind == "I" || self.dice.percent(80) => "",
                Some(1) => "1 * ",
                _ => self.dice.pick(&["2 * ", "2 * ", "(<Nat> mod 3) * "]),
            };
            if place.is_family && kind != "I" && self.dice.percent(35) {
                let filter = self.dice.pick(&["", "", " with <it> != <Slot.literal>"]);
                let arc = format!("forall <-{CHANGING}><name> in Slot{filter}: {weight}{}(<it>)", place.name);
                side.arcs.push(scope.write(&arc));
                if filter.is_empty() {
                    side.named.push((scope.write(&place.instance()), place));
                }
            } else if place.is_family || self.dice.percent(20) {
                let label = scope.new_name("arc");
                side.arcs.push(scope.write(&format!("{label}: {weight}{}", place.instance())));
                side.named.push((label, place));
            } else {
                side.arcs.push(scope.write(&format!("{weight}{}", place.name)));
                side.named.push((place.name.clone(), place));
            }
        }
        side
    }

    fn selection(&self, scope: &Scope<'a>, keyword: &str, side: &Side, allowed: bool) -> Option<String> {
        if !allowed || side.named.is_empty() || self.dice.percent(40) {
            return None;
        }
        let mut scope = scope.without("clock");
        let names: Vec<_> = side.named.iter().map(|(name, _)| name.as_str()).collect();
        names.iter().for_each(|name| scope.learn(&format!("selection 4 | {name}")));
        scope.learn(&format!(
            "selection 2 | {{{}}}
             selection 12 ~parts | (if <Bool> then <selection> else <selection>)
             selection 2 ~parts | (if <guard> then <selection> else none)
             selection 1 ~parts | (let <&definition> in <selection>)
             selection 4 ~parts samples | pick(1: <selection>, <Slot>: <selection>)",
            names.join(", ")
        ));
        Some(scope.write(&format!("{keyword} <selection>")))
    }

    /// The clauses `servers`, `late` and `race`.
    fn manner(&mut self, scope: &Scope<'a>, name: &str, has_inputs: bool) -> [Option<String>; 2] {
        let servers = self.dice.percent(25).then(|| match self.dice.below(4) {
            0 if has_inputs => {
                self.case.unlimited.insert(name.to_owned());
                "servers inf".to_owned()
            }
            1 => {
                self.case.unlimited.insert(name.to_owned());
                scope.write("servers <-samples clock inputs><Slot>")
            }
            _ => scope.write("servers <Slot.literal>"),
        });
        [servers, self.dice.pick(&[None, None, None, Some("late"), Some("race")]).map(str::to_owned)]
    }
}

/// Teaches the clauses to speak of the tokens on one side, all of whose arcs may be `certain` to be selected.
fn learn_side(scope: &mut Scope, side: &Side, [token, selected]: [&str; 2], certain: bool) {
    let unless_certain = if certain { "" } else { "risky" };
    for (arc, place) in &side.named {
        scope.learn(&format!("Bool 10 inputs | {selected}({arc})"));
        for (name, ty) in place.attributes() {
            scope.learn(&format!(
                "{ty} 15 inputs ~operands | (if {selected}({arc}) then {token}({arc}).{name} else <{ty}>)
                 {ty} 25 inputs {unless_certain} | {token}.{name}"
            ));
            if token == "out" {
                scope.learn(&format!(
                    "update 20 first | out.{name} := <{ty}.stored>
                     update 10 first | out({arc}).{name} := <{ty}.stored>"
                ));
            }
        }
    }
}
