//! Refuses samples, reads and statements where the language forbids them.

use crate::model::{DefId, Expr, Model, Servers, Source, Stmt, StmtKind, Transition};
use crate::uses::{Usage, Uses};
use crate::walk;
use horolog_vm::{Diagnostic, Span};

struct Restrictions<'m> {
    model: &'m Model,
    usage: &'m Usage<'m>,
    found: Vec<Diagnostic>,
}

pub fn check(model: &Model, usage: &Usage, bare_defs: &[(DefId, Span)]) -> Vec<Diagnostic> {
    let mut restrictions = Restrictions { model, usage, found: Vec::new() };
    restrictions.declarations();
    walk::all_statements(model).for_each(|stmt| restrictions.statement(stmt));
    walk::transitions(model).for_each(|transition| restrictions.transition(transition));
    for &(def, span) in bare_defs.iter().filter(|(def, _)| usage.defs[*def].samples) {
        let name = &model.defs[def].name;
        let error = Diagnostic::error(format!("`{name}` samples, so it is declared and called with parentheses"));
        restrictions.found.push(error.at(span).help(format!("write `{name}()`, since each call draws anew")));
    }
    restrictions.found
}

impl Restrictions<'_> {
    fn forbid<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        offends: fn(Uses) -> bool,
        title: &str,
        help: &str,
    ) {
        let offenders =
            exprs.into_iter().filter_map(|expr| walk::expressions(expr).find(|part| offends(self.usage.of_node(part))));
        self.found.extend(offenders.map(|offender| Diagnostic::error(title).at(offender.span).help(help)));
    }

    fn watched<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, what: &str) {
        let help = "it is looked at whenever something changes: draw the sample beforehand, and keep it in a name";
        self.forbid(exprs, |uses| uses.samples, &format!("{what} may not sample"), help);
    }

    fn fixed<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, what: &str) {
        let title = format!("{what} may not sample, or read anything that changes");
        self.forbid(
            exprs,
            |uses| uses.samples || uses.state() || uses.clock,
            &title,
            "use constants, parameters and indices",
        );
    }

    fn declarations(&mut self) {
        let model = self.model;
        self.watched(model.invariants.iter().map(|invariant| &invariant.condition), "an invariant");
        self.watched(model.averages.iter().map(|average| &average.value), "an average");
        self.watched(model.traces.iter().flat_map(|trace| &trace.probes).map(|probe| &probe.value), "a trace");
        self.fixed(model.places.iter().flat_map(|place| &place.capacity), "a capacity");
        for var in &model.vars {
            if var.head.family.size().is_none() {
                self.fixed(&var.initial, "the initial value of a function with infinitely many locations");
            }
        }
        let initial = model.vars.iter().flat_map(|var| &var.initial);
        self.forbid(
            initial.chain(model.places.iter().flat_map(|place| &place.initial)),
            |uses| uses.places || uses.driven,
            "an initial value may not read a place, a schedule or a cycle",
            "they have no value yet: read it in an agent",
        );
        self.forbid(
            model.defs.iter().filter(|def| def.external).map(|def| &def.body),
            |uses| uses.samples || uses.variables || uses.places,
            "an input may read only its arguments, other inputs and `CT`",
            "a `def` may read the state, and a `cycle` may sample",
        );
        for input in &model.inputs {
            if let Source::Schedule(changes) = &input.source {
                self.fixed(changes.iter().flat_map(|(time, value)| [time, value]), "a schedule");
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        if let StmtKind::Await(guard, _) = &stmt.kind {
            self.watched([guard], "a guard that is waited on");
        }
        if walk::is_parallel(stmt) {
            let help =
                "a parallel branch sees nothing that changes outside it: use `{ }` or `for`, and `within` to give up";
            self.forbid_statement(stmt, |uses| uses.moves_tokens, "a parallel block may not `put` or `get`", help);
            let help =
                "it writes nothing until all its branches have ended: to run things side by side, make each an `agent`";
            self.forbid_statement(stmt, |uses| uses.loops_for_ever, "a parallel block may not `loop` for ever", help);
        }
    }

    fn transition(&mut self, transition: &Transition) {
        self.watched(&transition.when, "a guard that is waited on");
        self.watched(transition.inputs.iter().filter(|arc| arc.each.is_none()).flat_map(walk::of_arc), "an input arc");
        if let Servers::Limited(count) = &transition.servers {
            self.watched([count], "the number of servers");
        }
        let arcs = transition.inputs.iter().chain(&transition.outputs);
        self.fixed(arcs.filter(|arc| arc.each.is_some()).flat_map(walk::of_arc), "an arc with `forall`");
        if let Some(action) = &transition.action {
            let help = "it takes no time: give the transition a `delay`, and move tokens by its arcs";
            self.forbid_statement(action, |uses| uses.suspends, "the `do` of a transition may not suspend", help);
        }
    }

    /// Points to the statement itself, and to the call that leads there if it is in a rule.
    fn forbid_statement(&mut self, root: &Stmt, offends: fn(Uses) -> bool, title: &str, help: &str) {
        let offender = |root| walk::statements(root).find(|stmt| offends(self.usage.of_action(stmt)));
        let Some(first) = offender(root) else { return };
        let inside = |stmt: &&Stmt| match stmt.kind {
            StmtKind::Call(rule, _) => offender(&self.model.rules[rule].body),
            _ => None,
        };
        let error = match std::iter::successors(inside(&first), inside).last() {
            Some(offender) => Diagnostic::error(title).at(offender.span).label(first.span, "reached through this call"),
            None => Diagnostic::error(title).at(first.span),
        };
        self.found.push(error.help(help));
    }
}
