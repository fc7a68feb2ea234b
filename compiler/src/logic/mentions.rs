//! Lists the variables and places that a property reads, so that a violation can show them.

use super::Translation;
use crate::model::{Arithmetic, DefId, Expr, ExprKind, LocalId, Model, Token, Value};
use crate::walk;
use horolog_vm::formula::{Mention, Operation, Subject, Term};
use std::collections::{HashMap, HashSet};

/// No explanation shows more than this.
const MOST_MENTIONS: usize = 256;

impl Translation<'_> {
    pub(super) fn mention(&mut self, root: &Expr, time: &Term) {
        add_mentions(self.model, root, &self.locals, time, &mut self.mentions);
    }
}

pub fn add_mentions(
    model: &Model,
    root: &Expr,
    locals: &HashMap<LocalId, Term>,
    time: &Term,
    mentions: &mut Vec<Mention>,
) {
    let inner: HashSet<_> = walk::expressions(root).flat_map(super::probes::bound_by).collect();
    let outer = locals.iter().filter(|(name, _)| !inner.contains(name));
    let mut pending = vec![(root, outer.map(|(name, term)| (*name, term.clone())).collect::<HashMap<_, _>>())];
    let mut entered: HashSet<(DefId, String)> = HashSet::new();
    while let Some((expr, locals)) = pending.pop().filter(|_| mentions.len() < MOST_MENTIONS) {
        let indices = |args: &[Expr]| args.iter().map(|arg| index(arg, &locals)).collect::<Vec<_>>();
        for part in super::probes::present_parts(expr) {
            let (subject, args) = match &part.kind {
                ExprKind::Var(var, args) => (Subject::Variable(*var), args),
                ExprKind::Query(_, place) | ExprKind::Attribute(Token::Head(place), _) => {
                    (Subject::Place(place.place), &place.args)
                }
                ExprKind::Call(id, args) => {
                    let def = &model.defs[*id];
                    let args = if def.recursive { Vec::new() } else { indices(args) };
                    if entered.len() < MOST_MENTIONS && entered.insert((*id, format!("{args:?}"))) {
                        let known = def.params.iter().zip(args).filter_map(|((name, _), arg)| Some((*name, arg?)));
                        pending.push((&def.body, known.collect()));
                    }
                    continue;
                }
                _ => continue,
            };
            let mention = Mention { subject, indices: indices(args), time: time.clone() };
            if !mentions.contains(&mention) {
                mentions.push(mention);
            }
        }
    }
}

/// An index, if it follows from the bound names in a simple way.
fn index(expr: &Expr, locals: &HashMap<LocalId, Term>) -> Option<Term> {
    match &expr.kind {
        ExprKind::Const(Value::Int(integer)) => Some(Term::integer(*integer)),
        ExprKind::Local(name) => locals.get(name).cloned(),
        ExprKind::Convert(inner) => index(inner, locals),
        ExprKind::Arithmetic(operator, a, b) => {
            let (a, b) = (index(a, locals)?, index(b, locals)?);
            Some(match operator {
                Arithmetic::Add => Term::Apply(Operation::Sum, vec![a, b]),
                Arithmetic::Sub => Term::Apply(Operation::Sum, vec![a, Term::Apply(Operation::Negate, vec![b])]),
                Arithmetic::Mod => Term::Apply(Operation::Mod, vec![a, b]),
                _ => return None,
            })
        }
        _ => None,
    }
}
