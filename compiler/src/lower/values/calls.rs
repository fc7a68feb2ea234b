//! Calls of functions. Most are expanded in place; recursive and large ones become functions of the program.

use super::Val;
use crate::ir::Body;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::faults::{Escape, Fault};
use crate::lower::layout::{Key, Region};
use crate::lower::scope::{Routine, Stream};
use crate::lower::watch::{Lagging, Reader};
use crate::model::{DefId, Expr, LocalId};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::{Diagnostic, Span, Type, header};

const MOST_CALL_DEPTH: u32 = 100_000;

/// A function, in the version that its caller needs.
///
/// It takes the words of its arguments, then the address of the stream if it samples, then the clock if it reads
/// that, then the rank and subscriptions of a process that is waiting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    def: DefId,
    charged: bool,
    subscribes: bool,
    lagging: Option<Lagging>,
    /// Whether it sets `Key::CallFailed` and returns in place of a fault, for a caller that is looking ahead.
    tentative: bool,
}

impl<'m> Lowering<'m> {
    pub fn arguments(&mut self, params: &[(LocalId, Type)], args: &'m [Expr]) -> Vec<(LocalId, Val)> {
        params.iter().zip(args).map(|((name, _), arg)| (*name, self.value(arg))).collect()
    }

    pub fn call(&mut self, id: DefId, args: &'m [Expr], span: Span) -> Val {
        let def = &self.model.defs[id];
        let bound = self.arguments(&def.params, args);
        self.charge(def.cost.as_ref());
        let evaluate = |this: &mut Self| {
            // A guard is solved through a function only where that is expanded.
            let moves = bound.iter().any(|(_, value)| value.slope.is_some());
            if def.recursive && (moves || this.usage.defs[id].clock && this.scope.solving.is_some()) {
                this.cannot_solve(
                    Diagnostic::error("`CT` cannot be followed through a function that recurses")
                        .label(
                            span,
                            "this call depends on `CT`, in a guard that is waited on, a requirement, an average or a trace",
                        )
                        .help("write it with `forall`, `exists`, `sum`, `min` or `max`, or keep `CT` outside the call"),
                );
                this.zero(def.body.ty)
            } else if !this.usage.expands(id) && !moves {
                this.call_function(id, bound.into_iter().map(|(_, value)| value).collect(), span)
            } else if this.may_expand(span) {
                this.with_locals(bound, |this| this.value(&def.body))
            } else {
                this.zero(def.body.ty)
            }
        };
        if def.external { self.uncharged(evaluate) } else { evaluate(self) }
    }

    fn call_function(&mut self, id: DefId, values: Vec<Val>, span: Span) -> Val {
        let (def, uses) = (&self.model.defs[id], self.usage.defs[id]);
        let mut args = Vec::new();
        for (value, (_, ty)) in values.into_iter().zip(&def.params) {
            let value = self.fixed_now(value, *ty, span);
            args.extend(self.storable(value, span).words.registers());
        }
        if uses.samples {
            self.before_drawing();
            let stream = self.stream();
            args.push(self.code.pointer(stream));
        }
        if uses.clock {
            args.extend(self.clock().registers());
        }
        let mut callee = Callee {
            def: id,
            charged: self.scope.cost.is_some(),
            subscribes: false,
            lagging: None,
            tentative: self.scope.escape.is_some(),
        };
        let subscriber = match self.scope.reader.filter(|_| uses.state() && !self.is_exploring()) {
            Some(Reader::Process { process, .. }) => Some(self.subscriber(process)),
            Some(Reader::Callee { rank, subscriptions }) => Some((rank, subscriptions)),
            Some(Reader::Lagging(lagging)) => {
                callee.lagging = Some(lagging);
                None
            }
            None => None,
        };
        if let Some((rank, subscriptions)) = subscriber {
            callee.subscribes = true;
            args.extend([rank, subscriptions]);
        }
        if uses.state() {
            self.code.mark_visible();
            self.expose();
        }
        self.hand_over_cost();
        let low = self.call_routine(Routine::Def(callee.clone()), &args);
        let words = self.code.wide_result(low, self.is_wide(def.body.ty));
        if callee.tentative {
            self.escape_if_failed(callee, &args);
        }
        self.take_over_cost();
        self.stored(words, def.body.ty, true)
    }

    /// Goes after a tentative call. Where there is no way out, the ordinary version meets the fault again and raises it.
    fn escape_if_failed(&mut self, callee: Callee, args: &[Reg]) {
        let flag = self.global(Key::CallFailed, Region::Scratch, 1);
        let failed = self.code.load(flag);
        self.when(failed, |this| {
            this.code.store(flag, 0);
            this.escape();
            if !matches!(this.scope.escape, Some(Escape::Always(_))) {
                this.call_routine(Routine::Def(Callee { tentative: false, ..callee }), args);
            }
        });
    }

    pub fn def_function(&mut self, callee: Callee) -> Body {
        let (def, uses) = (&self.model.defs[callee.def], self.usage.defs[callee.def]);
        let params = def.params.iter().map(|(_, ty)| self.width(*ty)).sum::<u32>()
            + u32::from(uses.samples)
            + if uses.clock { self.width(self.model.clock()) } else { 0 }
            + 2 * u32::from(callee.subscribes);
        let body = self.function(def.name.clone(), params, |this| {
            let mut taken = 0;
            let mut param = |wide: bool| {
                taken += 1 + u32::from(wide);
                Words { low: Reg(taken - 1 - u32::from(wide)), high: wide.then_some(Reg(taken - 1)) }
            };
            for &(name, ty) in &def.params {
                let value = this.stored(param(this.is_wide(ty)), ty, true);
                this.scope.locals.insert(name, value);
            }
            this.scope.stream = uses.samples.then(|| Stream::At(Address::new(param(false).low, 0)));
            this.scope.clock = uses.clock.then(|| param(this.wide_clock()));
            let subscriber =
                callee.subscribes.then(|| Reader::Callee { rank: param(false).low, subscriptions: param(false).low });
            this.scope.reader = subscriber.or(callee.lagging.map(Reader::Lagging));
            this.scope.cost = callee.charged.then(|| this.no_cost());
            this.take_over_cost();

            let depth = def.recursive.then(|| this.global(Key::CallDepth, Region::Scratch, 1));
            let ascend = |this: &mut Self| depth.into_iter().for_each(|depth| _ = this.code.increase(depth, -1));
            if callee.tentative {
                let failed = this.cold(|this| {
                    let flag = this.global(Key::CallFailed, Region::Scratch, 1);
                    this.code.store(flag, 1);
                    ascend(this);
                    this.code.leave(0);
                });
                this.scope.escape = Some(Escape::Always(failed));
            }
            if let Some(depth) = depth {
                this.program.recursion = MOST_CALL_DEPTH;
                let reached = this.code.increase(depth, 1);
                let fault = Fault::new(FaultKind::Limit, def.body.span);
                let fault =
                    fault.text(format!("`{}` recurses deeper than the limit of {MOST_CALL_DEPTH} calls", def.name));
                this.fail_if(i64::from(MOST_CALL_DEPTH), Condition::Lt, reached, fault);
            }
            let result = this.value_to_store(&def.body).words;
            ascend(this);
            this.hand_over_cost();
            if let Some(high) = result.high {
                let to = this.code.fixed(header::HIGH);
                this.code.store(to, high);
            }
            this.code.leave(result.low);
        });
        Body { recursive: def.recursive, ..body }
    }
}
