//! Follows values through all that a model declares.

use super::flow::{Flow, Slot};
use crate::model::*;
use crate::walk;

impl Flow<'_> {
    pub fn declarations(&mut self) {
        // Every field is named, so that none can be added to a model and overlooked here.
        let Model {
            costs,
            vars,
            defs,
            rules,
            places,
            actors,
            inputs,
            recorded,
            invariants,
            observers,
            discrete: _,
            resolution: _,
            ndr: _,
            enumerations: _,
            sorts: _,
            initialisation_order: _,
            tables: _,
            externals: _,
            names: _,
            invariant_mentions: _,
            observations: _,
            // A search has observers in place of these.
            properties: _,
            probes: _,
            // It leaves these out.
            averages: _,
            traces: _,
            experiments: _,
            censuses: _,
            params: _,
        } = self.model;
        self.delays(costs.guard.iter().chain(&costs.choose).chain(costs.operators.iter().map(|(_, delay)| delay)));
        for (id, var) in vars.iter().enumerate() {
            self.head(&var.head);
            var.initial.iter().for_each(|initial| self.pass(initial, Slot::Variable(id)));
            self.delays(var.read_cost.iter().chain(&var.write_cost));
        }
        for (id, def) in defs.iter().enumerate() {
            self.pass(&def.body, Slot::Result(id));
            self.delays(&def.cost);
        }
        for rule in rules {
            self.statements(&rule.body);
            self.delays(&rule.cost);
        }
        places.iter().for_each(|place| self.declared_place(place));
        for actor in actors {
            walk::body_of(actor).into_iter().for_each(|body| self.statements(body));
            match actor {
                Actor::Agent(agent) => self.head(&agent.head),
                Actor::Transition(transition) => self.transition(transition),
            }
        }
        inputs.iter().for_each(|input| self.input(input));
        for Recorded { var, .. } in recorded {
            self.distinguish(indices(&vars[*var].head).chain([Slot::Variable(*var)]));
        }
        for Invariant { head, condition } in invariants {
            self.head(head);
            self.consume([condition]);
        }
        for Observer { head, trigger, response, .. } in &observers.all {
            self.head(head);
            self.consume([trigger]);
            if let Some(response) = response {
                self.consume([&response.answer, &response.possible, &response.length]);
            }
        }
    }

    fn head(&mut self, head: &Head) {
        head.indices.iter().zip(&head.family.indices).for_each(|(name, ty)| self.range_over(*name, *ty));
    }

    fn declared_place(&mut self, Place { head, capacity, order, timeout, initial, .. }: &Place) {
        self.head(head);
        self.consume(capacity.iter().chain(initial));
        if let Order::By(key) = order {
            self.consume([key]);
        }
        if let Some(Timeout { delay, target }) = timeout {
            self.delays([delay]);
            target.iter().for_each(|target| _ = self.place(target));
        }
    }

    fn input(&mut self, Input { head, var, args, filter, source }: &Input) {
        self.head(head);
        self.pass_all(args, self.model.vars[*var].head.indices.iter().copied());
        self.consume(filter);
        let (values, times): (Vec<_>, Vec<_>) = match source {
            Source::Schedule(changes) => changes.iter().map(|(time, value)| (value, vec![time])).unzip(),
            Source::Cycle(phases) => phases.iter().map(|(value, delay)| (value, walk::of_delay(delay))).unzip(),
        };
        let times = times.concat();
        // Inputs start in order, so one may see those of lesser index and not the rest.
        if self.usage.exprs(values.iter().chain(&times).copied()).driven {
            self.distinguish(indices(head));
        }
        values.into_iter().for_each(|value| self.pass(value, Slot::Variable(*var)));
        self.consume(times);
    }

    fn transition(&mut self, transition: &Transition) {
        let Transition { head, kind, inputs, outputs, when, take, give, delay, servers, .. } = transition;
        self.head(head);
        self.consume(when);
        self.delays(delay);
        if let Servers::Limited(count) = servers {
            self.consume([count]);
        }
        for (arcs, rule, choosing) in [(inputs, take, Kind::Y), (outputs, give, Kind::X)] {
            let first_ready = rule.is_none() && [choosing, Kind::G].contains(kind);
            arcs.iter().for_each(|arc| self.arc(arc, first_ready));
            rule.iter().flat_map(walk::selections).for_each(|selection| self.selection(selection));
        }
    }

    fn arc(&mut self, arc: &Arc, first_ready: bool) {
        if let Some(binder) = &arc.each {
            // Attributes are inherited from the first token, and the first place that lacks one hides later faults.
            let has_attributes = !self.model.places[arc.place.place].attributes.is_empty();
            self.bind(binder, first_ready || has_attributes || !walk::of_arc(arc).all(cannot_fault));
        }
        self.place(&arc.place);
        self.consume(&arc.weight);
    }

    fn selection(&mut self, selection: &Selection) {
        match selection {
            Selection::Arcs(arcs, _) => arcs.iter().for_each(|arc| _ = self.arc_named(arc)),
            Selection::If(test, ..) => _ = self.consume([test]),
            Selection::Let(name, value, _) => self.pass(value, Slot::Local(*name)),
            Selection::Pick(options, _) => _ = self.consume(options.iter().map(|(weight, _)| weight)),
        }
    }
}

fn indices(head: &Head) -> impl Iterator<Item = Slot> {
    head.indices.iter().copied().map(Slot::Local)
}

/// Of an expression whose bound names are indices, and so are never `undef`.
fn cannot_fault(expr: &Expr) -> bool {
    walk::expressions(expr).all(|part| match &part.kind {
        ExprKind::Const(value) => *value != Value::Undef,
        kind => matches!(kind, ExprKind::Local(_) | ExprKind::Compare(..) | ExprKind::Logic(..) | ExprKind::Not(_)),
    })
}
