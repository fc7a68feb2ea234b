//! Checks transitions: their arcs and their clauses.

use super::Checker;
use super::firing::{Firing, Side};
use super::problems::{Res, error};
use super::signature::Signature;
use crate::model::{Arc, Head, Kind, Selection, Servers, Transition};
use crate::syntax::tree::{self, Clause, Name};
use crate::syntax::with_stack;
use horolog_vm::Span;
use std::rc::Rc;

impl<'a> Checker<'a> {
    pub(super) fn transition(&mut self, head: Head, written: &'a tree::Transition<'a>) -> Res<Transition> {
        let shape = self.check_shape(written, head.span);
        let inputs = Rc::new(self.arcs("input", written.inputs, None)?);
        let outputs = Rc::new(self.arcs("output", written.outputs, Some(&inputs))?);
        let arcs = |side: &Side| side.arcs.iter().map(|(arc, _)| arc.clone()).collect();
        let mut transition = Transition {
            head,
            kind: written.kind,
            inputs: arcs(&inputs),
            outputs: arcs(&outputs),
            when: None,
            take: None,
            give: None,
            delay: None,
            action: None,
            servers: Servers::One,
            late: false,
            race: false,
            reported: true,
        };
        self.distinct(written.clauses.iter().map(|(keyword, _)| *keyword))?;
        self.each(written.clauses, |this, (keyword, clause)| {
            this.check_allowed(*keyword, clause, written.kind)?;
            let is_action = matches!(clause, Clause::Do(_));
            this.frame.firing = Firing {
                inputs: (!matches!(clause, Clause::Take(_) | Clause::Servers(_))).then(|| inputs.clone()),
                outputs: is_action.then(|| outputs.clone()),
                interruptible: is_action && written.kind == Kind::I,
            };
            this.clause(clause, &mut transition, &inputs, &outputs)
        })?;
        transition.late |= matches!(written.kind, Kind::X | Kind::G) && written.inputs.is_empty() && !transition.race;
        shape.map(|()| transition)
    }

    fn check_shape(&mut self, written: &tree::Transition, span: Span) -> Res<()> {
        if written.inputs.is_empty() && written.outputs.is_empty() {
            return self.fail(error(span, "a transition needs at least one input or output"));
        }
        let plain_pair =
            |arcs: &[tree::Arc]| arcs.len() == 2 && arcs.iter().all(|arc| arc.weight.is_none() && arc.each.is_none());
        if written.kind == Kind::I && !(plain_pair(written.inputs) && plain_pair(written.outputs)) {
            let error = error(span, "an `I` transition has two inputs and two outputs, with no weight or `forall`");
            return self.fail(error.help("write `I (work, stop) -> (done, stopped)`"));
        }
        Ok(())
    }

    fn check_allowed(&mut self, keyword: Name, clause: &Clause, kind: Kind) -> Res<()> {
        let help = match (clause, kind) {
            (Clause::Take(_), Kind::T | Kind::X | Kind::I) => "only `Y` and `G` choose among their inputs",
            (Clause::Give(_), Kind::T | Kind::Y | Kind::I) => "only `X` and `G` choose among their outputs",
            (Clause::Servers(_) | Clause::Late | Clause::Race, Kind::I) => {
                "it is one server, and claims what it needs at the start"
            }
            _ => return Ok(()),
        };
        self.fail(error(keyword.span, format!("a transition of type `{kind:?}` has no `{}`", keyword.text)).help(help))
    }

    /// The inputs, or, given those, the outputs.
    fn arcs(
        &mut self,
        noun: &'static str,
        written: &'a [tree::Arc<'a>],
        inputs: Option<&Rc<Side<'a>>>,
    ) -> Res<Side<'a>> {
        self.distinct(written.iter().filter_map(|arc| arc.label))?;
        let mut side = Side { noun, ..Side::default() };
        self.each(written, |this, written| {
            this.frame.firing.inputs = inputs.filter(|_| written.each.is_none()).cloned();
            let (arc, place) = this.arc(written)?;
            for (name, ty) in &place.attributes {
                let elsewhere = inputs.and_then(|inputs| inputs.attributes.get(name));
                let known = *side.attributes.entry(name.clone()).or_insert(*elsewhere.unwrap_or(ty));
                this.same_attribute_type(name, known, *ty, arc.place.span)?;
            }
            side.labels.extend(written.label.map(|label| (label.text, side.arcs.len())));
            side.by_place.entry(arc.place.place).or_default().push(side.arcs.len());
            side.arcs.push((arc, place));
            Ok(())
        })?;
        Ok(side)
    }

    fn arc(&mut self, written: &'a tree::Arc<'a>) -> Res<(Arc, Rc<Signature>)> {
        let plain = |this: &mut Self| {
            let (weight, place) = (this.optional(written.weight, Self::count), this.place(&written.place));
            let (place, signature) = place?;
            let label = written.label.map(|label| label.text.to_owned());
            Ok((Arc { label, each: None, place, weight: weight? }, signature))
        };
        match (&written.each, written.label) {
            (None, _) => plain(self),
            (Some(_), Some(label)) => self.fail(error(label.span, "a label names one arc, but `forall` makes many")),
            (Some(binder), None) => {
                let (each, (arc, signature)) = self.with_binder(binder, plain)?;
                Ok((Arc { each: Some(each), ..arc }, signature))
            }
        }
    }

    fn clause(
        &mut self,
        clause: &'a Clause<'a>,
        transition: &mut Transition,
        inputs: &Side<'a>,
        outputs: &Side<'a>,
    ) -> Res<()> {
        match clause {
            Clause::When(guard) => transition.when = Some(self.condition(guard)?),
            Clause::Take(selection) => transition.take = Some(self.selection(inputs, selection)?),
            Clause::Give(selection) => transition.give = Some(self.selection(outputs, selection)?),
            Clause::Delay(delay) => transition.delay = Some(self.delay(delay)?),
            Clause::Do(action) => transition.action = Some(self.statement(action)?),
            Clause::Servers(count) if !self.is_word(count, "inf") => {
                transition.servers = Servers::Limited(self.count(count)?)
            }
            Clause::Servers(count) if inputs.arcs.is_empty() => {
                let error = error(count.span, "with no inputs, `servers inf` would start firings without end");
                return self.fail(error.help("give a number of servers, or an input"));
            }
            Clause::Servers(_) => transition.servers = Servers::Unlimited,
            Clause::Late => transition.late = true,
            Clause::Race => transition.race = true,
        }
        Ok(())
    }

    fn selection(&mut self, side: &Side<'a>, written: &'a tree::Expr<'a>) -> Res<Selection> {
        let span = written.span;
        let inner = |this: &mut Self, written| with_stack(|| this.selection(side, written));
        let arcs = match &written.kind {
            tree::ExprKind::If(condition, yes, no) => {
                let (condition, yes, no) = (self.condition(condition), inner(self, yes), inner(self, no));
                return Ok(Selection::If(condition?, Box::new(yes?), Box::new(no?)));
            }
            tree::ExprKind::Let(name, value, body) => {
                let ((local, value), body) = self.with_let(*name, value, |this| inner(this, body))?;
                return Ok(Selection::Let(local, value, Box::new(body)));
            }
            tree::ExprKind::Path(tree::Path { parts: [call], .. }) if self.is_pick(call) => {
                let (weights, choices) =
                    (self.weights(call), self.each(call.arguments(), |this, arg| inner(this, arg.value)));
                return Ok(Selection::Pick(weights?.into_iter().zip(choices?).collect(), span));
            }
            tree::ExprKind::Set(members) => *members,
            _ if self.is_word(written, "none") && !side.labels.contains_key("none") => &[],
            _ => std::slice::from_ref(&written),
        };
        Ok(Selection::Arcs(self.each(arcs, |this, arc| Ok(this.arc_ref(side, arc)?.0))?, span))
    }

    /// Weights tell the built-in `pick` from a place of that name.
    fn is_pick(&self, call: &tree::Part<'a>) -> bool {
        let weighted = call.arguments().iter().any(|arg| arg.label.is_some());
        call.name.text == "pick" && call.args.is_some() && (weighted || !self.is_named("pick"))
    }
}
