//! Rewrites quantifiers over large sorts to read a *census*, which each write keeps up to date.
//!
//! The parts of a quantifier's test that speak only of one member put the members in a few classes. The census counts
//! those in each, so the test is tried once for each class and not for each member. A member that the test singles out,
//! as `p` is in `q = p or not busy(q)`, is tried on its own. A sum is a census of one class whose members have weights.

use crate::model::*;
use crate::uses::Usage;
use crate::walk;
use horolog_vm::types::Family;
use horolog_vm::{Span, Type};

/// Going through fewer members costs less than keeping count. Tests have small sorts, and must meet censuses too.
const LEAST_MEMBERS: u64 = if cfg!(debug_assertions) { 2 } else { 16 };
const MOST_MEMBERS: u64 = 1 << 22;
const MOST_TRAITS: usize = 3;

/// The model with censuses, if any quantifier gains by one.
pub fn with_censuses(model: &Model, usage: &Usage<'_>) -> Option<Model> {
    let folded = walk::all_expressions(model).flat_map(walk::expressions).filter_map(|expr| match &expr.kind {
        ExprKind::Fold(_, binder, _) => Some(&**binder),
        _ => None,
    });
    let chosen = walk::all_statements(model).filter_map(|stmt| match &stmt.kind {
        StmtKind::Choose { binder, .. } => binder.filter.as_ref().map(|_| binder),
        _ => None,
    });
    folded.chain(chosen).find_map(members)?;

    let (mut rewritten, mut clerk) = (model.clone(), Clerk { model, usage, vars: Vec::new(), censuses: Vec::new() });
    for invariant in &mut rewritten.invariants {
        match &mut invariant.condition.kind {
            // Each member is an instance of the invariant, which is looked at only when what it reads changes.
            ExprKind::Fold(Fold::Forall, binder, body) if binder.names.len() == 1 => clerk.rewrite(body),
            _ => clerk.rewrite(&mut invariant.condition),
        }
    }
    walk::for_each_statement(&mut rewritten, &mut |stmt| clerk.statement(stmt));
    let guards = rewritten.actors.iter_mut().filter_map(|actor| match actor {
        Actor::Transition(transition) => transition.when.as_mut(),
        Actor::Agent(_) => None,
    });
    (guards.chain(rewritten.defs.iter_mut().map(|def| &mut def.body)))
        .chain(rewritten.averages.iter_mut().map(|average| &mut average.value))
        .chain(rewritten.probes.iter_mut().map(|probe| &mut probe.value))
        .for_each(|expr| clerk.rewrite(expr));
    rewritten.initialisation_order.extend((model.vars.len()..).take(clerk.vars.len()));
    rewritten.vars.extend(clerk.vars);
    rewritten.censuses = clerk.censuses;
    (!rewritten.censuses.is_empty()).then_some(rewritten)
}

/// The last name of a binder, and its sort, if that is of a size to count.
fn members(binder: &Binder) -> Option<(LocalId, Type)> {
    let (name, Domain::Sort(sort)) = binder.names.last()? else { return None };
    (LEAST_MEMBERS..=MOST_MEMBERS).contains(&sort.size()?).then_some((*name, *sort))
}

struct Clerk<'m> {
    model: &'m Model,
    usage: &'m Usage<'m>,
    vars: Vec<Var>,
    censuses: Vec<Census>,
}

/// The parts of one test.
#[derive(Default)]
struct Parts {
    traits: Vec<Expr>,
    /// What the member is compared with.
    singled_out: Option<Expr>,
}

impl Clerk<'_> {
    fn statement(&mut self, stmt: &mut Stmt) {
        use StmtKind::*;
        match &mut stmt.kind {
            Update(_, a) | Observe(_, _, a) | Let(_, a, _) => self.rewrite(a),
            If(a, ..) | While(a, _) | Repeat(_, a) | Await(a, _) | Assert(a) => self.rewrite(a),
            Choose { binder, census, .. } if binder.names.len() == 1 => *census = self.rank(binder, stmt.span),
            _ => {}
        }
    }

    /// Adds a census that finds the candidate at any position.
    fn rank(&mut self, binder: &Binder, span: Span) -> Option<usize> {
        let (member, sort) = members(binder)?;
        let filter = binder.filter.as_ref().filter(|filter| self.is_own(filter, &[member], &[member]))?;
        self.add(member, sort, vec![filter.clone()], None, None, span);
        let ranks = self.variable(member, Type::Range { lo: 0, hi: sort.size()? as i64 }, span);
        self.censuses.last_mut()?.ranks = Some(ranks);
        Some(self.censuses.len() - 1)
    }

    fn rewrite(&mut self, expr: &mut Expr) {
        let ExprKind::Fold(fold, binder, body) = &expr.kind else {
            return walk::operands_mut(expr).into_iter().for_each(|operand| self.rewrite(operand));
        };
        let (outer, last) = binder.names.split_at(binder.names.len().saturating_sub(1));
        let inner = Binder { names: last.to_vec(), filter: binder.filter.clone() };
        let may_split = outer.is_empty() || matches!(fold, Fold::Forall | Fold::Exists);
        let Some(counted) = may_split.then(|| self.count(*fold, &inner, body, expr.span)).flatten() else {
            return walk::operands_mut(expr).into_iter().for_each(|operand| self.rewrite(operand));
        };
        let afresh = Expr { kind: ExprKind::Fold(*fold, Box::new(inner), body.clone()), ..*expr };
        let kind = ExprKind::Counted(self.censuses.len() - 1, Box::new(counted), Box::new(afresh));
        expr.kind = match outer {
            [] => kind,
            _ => ExprKind::Fold(
                *fold,
                Box::new(Binder { names: outer.to_vec(), filter: None }),
                Box::new(Expr { kind, ..*expr }),
            ),
        };
    }

    /// Adds a census, and gives the fold's value in terms of it.
    fn count(&mut self, fold: Fold, binder: &Binder, body: &Expr, span: Span) -> Option<Expr> {
        let ((member, sort), node) = (members(binder)?, Nodes(span));
        if fold == Fold::Sum {
            let weight =
                binder.filter.clone().map_or(body.clone(), |filter| node.choice(filter, body.clone(), node.int(0)));
            (body.ty.is_integer() && self.is_own(&weight, &[member], &[member])).then_some(())?;
            let census = self.add(member, sort, Vec::new(), Some(weight), None, span);
            return Some(node.read(census.totals, node.int(Census::FIRST_CLASS)));
        }
        let hit = match fold {
            Fold::Forall => node.of(ExprKind::Not(Box::new(body.clone())), Type::Bool),
            Fold::Exists | Fold::Count => body.clone(),
            _ => return None,
        };
        let both = |filter: &Expr| {
            node.of(ExprKind::Logic(Logic::And, Box::new(filter.clone()), Box::new(hit.clone())), Type::Bool)
        };
        let (hit, mut parts) = (binder.filter.as_ref().map_or(hit.clone(), both), Parts::default());
        self.for_class(&hit, (member, sort), 0, &mut parts).filter(|_| !parts.traits.is_empty())?;

        // To know whether there is any, one need not hear of changes among many.
        let enough = (fold != Fold::Count).then_some(1 + i64::from(parts.singled_out.is_some()));
        let census = self.add(member, sort, parts.traits.clone(), None, enough, span);
        let mut hits = parts.singled_out.clone().map_or(node.int(0), |one| {
            let is_hit = node.of(ExprKind::Let(member, Box::new(one), Box::new(hit.clone())), Type::Bool);
            node.choice(is_hit, node.int(1), node.int(0))
        });
        for traits in 0..1 << parts.traits.len() {
            let class = node.int(Census::FIRST_CLASS + traits);
            let mut others = node.read(census.counts(), class.clone());
            if let Some(one) = &parts.singled_out {
                let is_among = node.compare(Comparison::Eq, node.read(census.classes, one.clone()), class);
                others = node.arithmetic(Arithmetic::Sub, others, node.choice(is_among, node.int(1), node.int(0)));
            }
            let is_hit = self.for_class(&hit, (member, sort), traits, &mut Parts::default())?;
            hits = node.arithmetic(Arithmetic::Add, hits, node.choice(is_hit, others, node.int(0)));
        }
        Some(match fold {
            Fold::Forall => node.compare(Comparison::Eq, hits, node.int(0)),
            Fold::Exists => node.compare(Comparison::Ne, hits, node.int(0)),
            _ => hits,
        })
    }

    /// The test for a member that is not singled out, and has the traits whose bits are set.
    fn for_class(&self, test: &Expr, (member, sort): (LocalId, Type), traits: i64, parts: &mut Parts) -> Option<Expr> {
        let truth = |holds: bool| ExprKind::Const(Value::Int(holds.into()));
        let mentions = |expr: &Expr| walk::expressions(expr).any(|part| part.kind == ExprKind::Local(member));
        let mut part = |expr: &Expr| self.for_class(expr, (member, sort), traits, parts).map(Box::new);
        let kind = match &test.kind {
            _ if !mentions(test) => return self.is_plain(test).then(|| test.clone()),
            _ if self.is_own(test, &[member], &[member]) => {
                parts.traits.push(test.clone());
                (parts.traits.len() <= MOST_TRAITS).then(|| truth(traits >> (parts.traits.len() - 1) & 1 == 1))?
            }
            ExprKind::Not(a) => ExprKind::Not(part(a)?),
            ExprKind::Logic(logic, a, b) => ExprKind::Logic(*logic, part(a)?, part(b)?),
            ExprKind::Compare(comparison @ (Comparison::Eq | Comparison::Ne), a, b) => {
                let (_, other) = [(a, b), (b, a)].into_iter().find(|(own, _)| own.kind == ExprKind::Local(member))?;
                let is_name = matches!(&other.kind, ExprKind::Local(_))
                    || matches!(&other.kind, ExprKind::Var(_, args) if args.is_empty());
                let is_first = parts.singled_out.get_or_insert_with(|| Expr::clone(other)).kind == other.kind;
                (is_name && is_first && other.ty == sort && !mentions(other))
                    .then(|| truth(*comparison == Comparison::Ne))?
            }
            _ => return None,
        };
        Some(Expr { kind, ..*test })
    }

    /// Whether evaluating it more or less often than the model says cannot show.
    fn is_plain(&self, expr: &Expr) -> bool {
        walk::expressions(expr).all(|part| match &part.kind {
            ExprKind::Now | ExprKind::Sample(..) | ExprKind::Pick(_) | ExprKind::At(..) => false,
            // Rounding keeps count of the values that it meets.
            ExprKind::Convert(from) => from.ty != Type::Float,
            ExprKind::Call(def, _) => {
                self.usage.expands(*def) && !self.usage.defs[*def].clock && self.is_plain(&self.model.defs[*def].body)
            }
            _ => true,
        })
    }

    /// Whether it is plain, has no names but those that are `bound`, and reads only locations of the member, which
    /// each of the `aliases` is. A write then changes it for just one member.
    fn is_own(&self, expr: &Expr, aliases: &[LocalId], bound: &[LocalId]) -> bool {
        let is_member = |arg: &Expr| walk::local(arg).is_some_and(|name| aliases.contains(&name));
        let mut bound = bound.to_vec();
        self.is_plain(expr)
            && walk::expressions(expr).all(|part| match &part.kind {
                ExprKind::Local(name) => bound.contains(name),
                ExprKind::Let(name, ..) => (bound.push(*name), true).1,
                ExprKind::Fold(_, binder, _) => (bound.extend(binder.names.iter().map(|(name, _)| *name)), true).1,
                ExprKind::Var(_, args) | ExprKind::Query(_, PlaceRef { args, .. }) => args.iter().any(is_member),
                ExprKind::Call(def, args) => {
                    let Def { params, body, .. } = &self.model.defs[*def];
                    let names: Vec<_> = params.iter().map(|(name, _)| *name).collect();
                    let aliases: Vec<_> =
                        names.iter().zip(args).filter(|(_, arg)| is_member(arg)).map(|(name, _)| *name).collect();
                    self.is_own(body, &aliases, &names)
                }
                ExprKind::Attribute(..) | ExprKind::Took(_) | ExprKind::Gave(_) => false,
                ExprKind::Interrupted | ExprKind::Remaining => false,
                _ => true,
            })
    }

    fn add(
        &mut self,
        member: LocalId,
        sort: Type,
        traits: Vec<Expr>,
        weight: Option<Expr>,
        enough: Option<i64>,
        span: Span,
    ) -> Census {
        let mut var = |index: Type| self.variable(member, index, span);
        let class = Type::Range { lo: 0, hi: Census::FIRST_CLASS + (1 << traits.len()) - 1 };
        let (classes, totals) = (var(sort), var(class));
        let (weight, capped) = (weight.map(|weight| (var(sort), weight)), enough.map(|enough| (var(class), enough)));
        let census = Census { member, sort, traits, weight, classes, totals, capped, ranks: None };
        self.censuses.push(census.clone());
        census
    }

    fn variable(&mut self, name: LocalId, index: Type, span: Span) -> VarId {
        let family = Family { parts: vec![("census".into(), 1)], indices: vec![index] };
        let (head, initial) = (Head { family, indices: vec![name], span }, Some(Nodes(span).int(0)));
        self.vars.push(Var {
            head,
            ty: Type::Int,
            initial,
            external: false,
            read_cost: None,
            write_cost: None,
            reported: false,
        });
        self.model.vars.len() + self.vars.len() - 1
    }
}

/// Makes expressions at one place in the text.
#[derive(Clone, Copy)]
struct Nodes(Span);

impl Nodes {
    fn of(self, kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, ty, span: self.0 }
    }

    fn int(self, value: i64) -> Expr {
        self.of(ExprKind::Const(Value::Int(value)), Type::Int)
    }

    fn read(self, var: VarId, index: Expr) -> Expr {
        self.of(ExprKind::Var(var, vec![index]), Type::Int)
    }

    fn choice(self, test: Expr, yes: Expr, no: Expr) -> Expr {
        self.of(ExprKind::If(Box::new(test), Box::new(yes), Box::new(no)), Type::Int)
    }

    fn compare(self, comparison: Comparison, a: Expr, b: Expr) -> Expr {
        self.of(ExprKind::Compare(comparison, Box::new(a), Box::new(b)), Type::Bool)
    }

    fn arithmetic(self, operator: Arithmetic, a: Expr, b: Expr) -> Expr {
        self.of(ExprKind::Arithmetic(operator, Box::new(a), Box::new(b)), Type::Int)
    }
}
