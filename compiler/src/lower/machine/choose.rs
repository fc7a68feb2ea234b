//! `choose`. One pass counts the candidates, the policy names a position among them, and another pass finds it.

use crate::lower::Lowering;
use crate::lower::faults::Escape;
use crate::lower::values::{Listed, Val};
use crate::model::{Binder, Census, Comparison, Domain, LocalId, Policy, Stmt};
use crate::walk;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::remark::Topic;
use horolog_vm::service::Service;
use horolog_vm::{Span, Type};

type Bindings = Vec<(LocalId, Val)>;

fn member_type(domain: &Domain) -> Type {
    match domain {
        Domain::Sort(ty) => *ty,
        Domain::Range(..) => Type::Int,
        Domain::Set(members) => members.first().map_or(Type::Int, |member| member.ty),
    }
}

impl<'m> Lowering<'m> {
    pub fn choose(&mut self, binder: &'m Binder, census: Option<usize>, body: &'m Stmt, ifnone: &'m Stmt, span: Span) {
        let (found, bindings) = self.paying(span, |this| {
            this.charge(this.model.costs.choose.as_ref());
            match (&binder.names[..], &binder.filter) {
                ([(name, _)], _) if let Some(census) = census.filter(|_| this.is_census_current()) => {
                    this.choose_by_census(*name, binder, census, span)
                }
                ([(name, domain @ (Domain::Sort(_) | Domain::Range(..)))], None) => {
                    this.choose_in_range(*name, domain, span)
                }
                _ => this.choose_by_scanning(binder, span),
            }
        });
        let none = self.code.label();
        self.code.branch(found, Condition::Eq, 0, none);
        self.alternatives(|this| this.with_locals(bindings, |this| this.statement(body)), none, ifnone);
    }

    /// The position that the policy takes among candidates in ascending order, of which there is at least one.
    fn position_among(&mut self, count: Reg, best: Option<Reg>, span: Span) -> Reg {
        let last = self.code.sub(count, 1);
        let proposed = match self.ndr.choose {
            Policy::First | Policy::Min => best.unwrap_or_else(|| self.code.constant(0)),
            Policy::Last | Policy::Max => best.unwrap_or(last),
            Policy::Random => self.draw(Service::UpTo, Some(last)),
        };
        self.offer(count, proposed, span)
    }

    fn choose_in_range(&mut self, name: LocalId, domain: &'m Domain, span: Span) -> (Reg, Bindings) {
        let Listed::Range(lo, hi) = self.members(domain) else { return (self.code.constant(0), Vec::new()) };
        let (found, chosen) = (self.code.compare(lo, Condition::Le, hi), self.code.variable_from(lo));
        self.when(found, |this| {
            let last = this.code.sub(hi, lo);
            let count = this.code.add(last, 1);
            this.remark(Topic::Candidates(member_type(domain)), span, &[lo], None);
            let position = this.position_among(count, None, span);
            this.code.advance(chosen, position);
        });
        let (least, most) = (self.code.bounds(lo), self.code.bounds(hi));
        (found, vec![(name, Val::word(self.code.variable_within(chosen, (least.0, most.1.max(least.1)))))])
    }

    fn choose_by_census(&mut self, name: LocalId, binder: &'m Binder, census: usize, span: Span) -> (Reg, Bindings) {
        let bounds = self.model.censuses[census].sort.bounds().unwrap_or_default();
        let (found, chosen) = (self.code.variable_from(0), self.code.variable_from(bounds.0));
        let (scan, done) = (self.code.cold_label(), self.code.label());
        self.require_no_strays(census, scan);
        let count = self.count_of(census, Census::WITH_TRAIT);
        self.code.branch(count, Condition::Eq, 0, done);
        let position = self.position_among(count, None, span);
        let member = self.member_at(census, position);
        self.code.assign(chosen, member);
        self.code.assign(found, 1);
        self.code.jump(done);

        self.code.place(scan);
        let (is_found, bindings) = self.choose_by_scanning(binder, span);
        bindings.iter().for_each(|(_, member)| self.code.assign(chosen, member.low()));
        self.code.assign(found, is_found);
        self.code.place(done);
        (found, vec![(name, Val::word(self.code.variable_within(chosen, bounds)))])
    }

    fn choose_by_scanning(&mut self, binder: &'m Binder, span: Span) -> (Reg, Bindings) {
        let unordered = binder.names.iter().any(|(_, domain)| matches!(domain, Domain::Set(_)));
        let extreme = match self.ndr.choose {
            Policy::Min if unordered => Some(Comparison::Lt),
            Policy::Max if unordered => Some(Comparison::Gt),
            _ => None,
        };
        let takes_first =
            extreme.is_none() && matches!(self.ndr.choose, Policy::First | Policy::Min) && self.scope.cost.is_none();
        let position = self.code.variable_from(0);
        if takes_first && !self.options.choosing {
            return self.find_candidate(binder, position);
        }

        // Both passes must draw the same samples.
        let stream = self.usage.exprs(walk::of_binder(binder)).samples.then(|| self.stream());
        let before = stream.map(|stream| self.code.load(stream));
        let (count, counted) = (self.code.variable_from(0), self.code.label());
        // A fault past the first candidate is one that the policy alone would not meet.
        let escape = if takes_first { Some(Escape::Always(counted)) } else { self.scope.escape };
        let best =
            self.with(|scope| &mut scope.escape, escape, |this| this.count_candidates(binder, count, extreme, span));
        self.code.place(counted);
        self.when(count, |this| {
            let chosen = this.position_among(count, best, span);
            this.code.assign(position, chosen);
        });
        let after = stream.filter(|_| !takes_first).map(|stream| (stream, self.code.load(stream)));
        stream.zip(before).into_iter().for_each(|(stream, state)| self.code.store(stream, state));
        let found = self.uncharged(|this| this.find_candidate(binder, position));
        after.into_iter().for_each(|(stream, state)| self.code.store(stream, state));
        if self.is_exploring() && stream.is_some() {
            // A search answers the samples of each pass anew. The second is one that a run can draw, unless it has
            // candidates, but too few.
            self.unless(found.0, Condition::Ne, 0, |this| this.when(position, |this| this.stop_impossible(span)));
        }
        found
    }

    /// Counts into a variable. Gives the position of the least or greatest candidate, if that is asked for.
    fn count_candidates(
        &mut self,
        binder: &'m Binder,
        count: Reg,
        extreme: Option<Comparison>,
        span: Span,
    ) -> Option<Reg> {
        let (best, mut kept, start) = (self.code.variable_from(0), Vec::new(), self.code.gap());
        self.each_candidate(binder, |this| {
            if let Some(comparison) = extreme {
                let (candidate, better, worse) = (this.bindings(binder), this.code.label(), this.code.label());
                kept = this.variables_like(&candidate);
                this.code.branch(count, Condition::Eq, 0, better);
                for ((_, new), (_, old)) in candidate.iter().zip(&kept) {
                    let (new, old) = (this.defined(*new, span), this.defined(*old, span));
                    this.branch_on_values(new, comparison, old, true, better, span);
                    this.branch_on_values(old, comparison, new, true, worse, span);
                }
                this.code.place(better);
                kept.iter().zip(candidate).for_each(|((_, old), (_, new))| this.assign_value(*old, new));
                this.code.assign(best, count);
                this.code.place(worse);
            }
            this.tell_of_candidate(binder, span);
            this.code.advance(count, 1);
        });
        self.fill(start, |this| this.clear(&kept));
        extreme.map(|_| best)
    }

    /// An exact number may not be in the form that it is stored in, so such candidates go unnamed.
    fn tell_of_candidate(&mut self, binder: &Binder, span: Span) {
        let types: Vec<_> = binder.names.iter().map(|(_, domain)| member_type(domain)).collect();
        if !types.iter().any(|ty| ty.is_exact()) {
            for (at, ((_, value), ty)) in self.bindings(binder).into_iter().zip(types).enumerate() {
                self.remark(if at == 0 { Topic::Candidate(ty) } else { Topic::Also(ty) }, span, &[value.low()], None);
            }
        }
    }

    /// Whether there is a candidate at this position, and its values.
    fn find_candidate(&mut self, binder: &'m Binder, position: Reg) -> (Reg, Bindings) {
        let (found, ahead, done) = (self.code.variable_from(0), self.code.variable_from(position), self.code.label());
        let (mut chosen, start) = (Vec::new(), self.code.gap());
        self.each_candidate(binder, |this| {
            this.unless(ahead, Condition::Ne, 0, |this| {
                let candidate = this.bindings(binder);
                chosen = this.variables_like(&candidate);
                chosen
                    .iter()
                    .zip(candidate)
                    .for_each(|((_, variables), (_, value))| this.assign_value(*variables, value));
                this.code.assign(found, 1);
                this.code.jump(done);
            });
            this.code.advance(ahead, -1);
        });
        self.code.place(done);
        self.fill(start, |this| this.clear(&chosen));
        (found, chosen)
    }

    fn bindings(&self, binder: &Binder) -> Bindings {
        binder.names.iter().filter_map(|(name, _)| Some((*name, *self.scope.locals.get(name)?))).collect()
    }

    /// Variables for these values, which are read only once they hold one of them.
    fn variables_like(&mut self, values: &Bindings) -> Bindings {
        let mut like = |word| {
            let (variable, bounds) = (self.code.variable(), self.code.bounds(word));
            self.code.bound(variable, bounds)
        };
        values.iter().map(|(name, value)| (*name, Val { words: value.words.map(&mut like), ..*value })).collect()
    }

    /// Gives variables a value on every path, so that they are not saved across earlier suspensions.
    fn clear(&mut self, variables: &Bindings) {
        for (name, value) in variables {
            self.note_local(*name, value.low());
            value.words.registers().for_each(|word| self.blank_out(word));
        }
    }
}
