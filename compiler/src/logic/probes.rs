//! Finds the parts of a property that speak of one instant, and makes probes of them.

use super::{Translated, Translation};
use crate::model::{Domain, Expr, ExprKind, Fold, Head, LocalId, PlaceRef, Probe, Token};
use crate::walk;
use horolog_vm::formula::{Read, Term};
use horolog_vm::types::Family;
use horolog_vm::{Diagnostic, Type};
use std::collections::HashSet;
use std::fmt::Write;

/// A part with more instances than this is taken apart further.
const MOST_INSTANCES: u64 = 1 << 20;
/// So is one of which a write would have more instances than this evaluated.
const MOST_READERS: u64 = 16;

type Indices = Vec<(LocalId, Type)>;

impl Translation<'_> {
    /// Reads the expression from one probe, if all in it that changes is read at one instant.
    pub(super) fn whole(&mut self, expr: &Expr) -> Translated<Option<Term>> {
        let inner: HashSet<_> = walk::expressions(expr).flat_map(bound_by).collect();
        let (mut time, mut indices) = (None, Indices::new());
        let mut pending = vec![(expr, self.instant.clone())];
        while let Some((part, instant)) = pending.pop() {
            match &part.kind {
                ExprKind::At(value, when) => {
                    let is_inner = |part: &Expr| matches!(&part.kind, ExprKind::Local(name) if inner.contains(name));
                    if walk::expressions(when).any(is_inner) {
                        return Ok(None);
                    }
                    pending.push((value, Some(self.at(instant, |this| this.term(when))?)));
                    continue;
                }
                ExprKind::Local(name) if inner.contains(name) || indices.iter().any(|(known, _)| known == name) => {}
                ExprKind::Local(name) => match self.locals.get(name) {
                    Some(Term::Number(_) | Term::Variable(_)) if part.ty.size().is_some() => {
                        indices.push((*name, part.ty));
                    }
                    _ => return Ok(None),
                },
                ExprKind::Fold(_, binder, _) if binder.names.iter().any(|(_, domain)| is_infinite(domain)) => {
                    return Ok(None);
                }
                _ if !self.usage.of_node(part).is_fixed() => {
                    let instant = self.at(instant.clone(), |this| this.instant(part.span))?;
                    if *time.get_or_insert_with(|| instant.clone()) != instant {
                        return Ok(None);
                    }
                }
                _ => {}
            }
            pending.extend(walk::operands(part).into_iter().rev().map(|operand| (operand, instant.clone())));
        }
        let family = family_over(self.head, &indices);
        let Some(time) = time.filter(|_| family.size().is_some_and(|size| size <= MOST_INSTANCES)) else {
            return Ok(None);
        };
        if self.is_cheaper_apart(expr, &indices) {
            return Ok(None);
        }
        self.mention(expr, &time);
        let terms = indices.iter().map(|(name, _)| self.locals[name].clone()).collect();
        let read = Read { probe: self.probe(expr.clone(), indices), indices: terms, time: Some(time), initial: None };
        Ok(Some(Term::Read(Box::new(read))))
    }

    /// Whether logic joins reads of which one is shared by many instances, as in `cs(p) and cs(q)`.
    fn is_cheaper_apart(&self, expr: &Expr, indices: &Indices) -> bool {
        let bound = walk::expressions(expr).flat_map(|part| match &part.kind {
            ExprKind::Fold(Fold::Forall | Fold::Exists, binder, _) => &binder.names[..],
            _ => &[],
        });
        let mut bound: Indices = bound
            .filter_map(|(name, domain)| if let Domain::Sort(ty) = domain { Some((*name, *ty)) } else { None })
            .collect();
        // Over a few values, a quantifier's own loop is quicker.
        bound.retain(|(_, ty)| ty.size() > Some(MOST_READERS * MOST_READERS));
        let indices = [&indices[..], if bound.len() > 1 { &bound } else { &[] }].concat();
        let instances_without = |part: &Expr| {
            let has = |name| walk::expressions(part).any(|part| matches!(part.kind, ExprKind::Local(is) if is == name));
            indices
                .iter()
                .filter(|(name, _)| !has(*name))
                .map(|(_, ty)| ty.size().unwrap_or(1))
                .fold(1, u64::saturating_mul)
        };
        let (mut pending, mut is_shared) = (vec![expr], false);
        while let Some(part) = pending.pop() {
            match &part.kind {
                ExprKind::Logic(..) | ExprKind::Not(_) | ExprKind::Fold(Fold::Forall | Fold::Exists, ..) => {
                    pending.extend(walk::operands(part));
                }
                ExprKind::At(value, _) => pending.push(value),
                _ if present_parts(part).all(|part| self.usage.of_node(part).is_fixed()) => {}
                _ if instances_without(part) > MOST_READERS => is_shared = true,
                // On its own, a sum would be worked out for instances that the logic around it now spares.
                _ if present_parts(part).any(|part| matches!(part.kind, ExprKind::Fold(..))) => return false,
                _ => {}
            }
        }
        is_shared
    }

    /// Reads a location, a place, a table or a function at arguments that no probe can work out, from a probe of all
    /// its instances.
    pub(super) fn member(&mut self, expr: &Expr) -> Translated<Term> {
        let model = self.model;
        let of_head = |head: &Head| head.indices.iter().copied().zip(head.family.indices.iter().copied()).collect();
        let mut value = expr.clone();
        let (indices, args): (Indices, _) = match &mut value.kind {
            ExprKind::Var(var, args) => (of_head(&model.vars[*var].head), args),
            ExprKind::Query(_, PlaceRef { place, args, .. })
            | ExprKind::Attribute(Token::Head(PlaceRef { place, args, .. }), _) => {
                (of_head(&model.places[*place].head), args)
            }
            ExprKind::Call(def, args) => (model.defs[*def].params.clone(), args),
            ExprKind::Table(table, args) => {
                ((0..LocalId::MAX).rev().zip(model.tables[*table].family.indices.iter().copied()).collect(), args)
            }
            _ => return Err(Diagnostic::error("this cannot stand in a property").at(expr.span)),
        };
        let terms = args.iter().map(|arg| self.fixed_term(arg, "an index")).collect::<Translated<Vec<_>>>()?;
        let local = |&(name, ty): &(LocalId, Type)| Expr { kind: ExprKind::Local(name), ty, span: expr.span };
        *args = indices.iter().map(local).collect();

        let initial = match expr.kind {
            ExprKind::Var(var, _) => {
                let initial = model.vars[var].initial.as_ref();
                let bound = indices.iter().map(|(name, _)| *name).zip(terms.iter().cloned()).collect();
                let large = model.vars[var].head.family.size().is_none_or(|size| size > MOST_INSTANCES);
                match initial.filter(|initial| large && self.usage.expr(initial).is_fixed()) {
                    Some(initial) => Some(self.with_locals(bound, |this| this.term(initial))?),
                    None => large.then_some(Term::Undef),
                }
            }
            _ if indices.iter().all(|(_, ty)| ty.size().is_some()) => None,
            _ => {
                let title = "a function that recurses cannot take a number that is read at another instant";
                return Err(Diagnostic::error(title).at(expr.span).help("give its parameters finite sorts"));
            }
        };
        let time = (!self.usage.of_node(expr).is_fixed()).then(|| self.instant(expr.span)).transpose()?;
        time.iter().for_each(|time| self.mention(expr, time));
        Ok(Term::Read(Box::new(Read { probe: self.probe(value, indices), indices: terms, time, initial })))
    }

    /// The position in the model of a probe, which is new unless the property has one like it.
    fn probe(&mut self, value: Expr, indices: Indices) -> usize {
        let position = *self.outlines.entry(outline(&value, &indices)).or_insert_with(|| {
            let (family, span) = (family_over(self.head, &indices), value.span);
            let head = Head { family, indices: indices.iter().map(|(name, _)| *name).collect(), span };
            self.probes.push(Probe { head, value });
            self.probes.len() - 1
        });
        self.first_probe + position
    }

    /// Whether a probe's value can change steadily with time.
    pub(super) fn moves(&self, probe: usize) -> bool {
        let value = &self.probes[probe - self.first_probe].value;
        value.ty.size().is_none() && present_parts(value).any(|part| self.usage.of_node(part).clock)
    }
}

pub fn is_infinite(domain: &Domain) -> bool {
    matches!(domain, Domain::Sort(ty) if ty.size().is_none())
}

fn family_over(property: &Head, indices: &Indices) -> Family {
    Family {
        parts: vec![(property.family.name(), indices.len())],
        indices: indices.iter().map(|index| index.1).collect(),
    }
}

pub fn bound_by(expr: &Expr) -> Vec<LocalId> {
    match &expr.kind {
        ExprKind::Let(name, ..) => vec![*name],
        ExprKind::Fold(_, binder, _) => binder.names.iter().map(|(name, _)| *name).collect(),
        _ => Vec::new(),
    }
}

/// The parts of a probe's expression, without any `@` and its time.
pub fn present_parts(root: &Expr) -> impl Iterator<Item = &Expr> {
    fn operands(expr: &Expr) -> Vec<&Expr> {
        if let ExprKind::At(value, _) = &expr.kind { vec![value] } else { walk::operands(expr) }
    }
    walk::preorder(root, operands).filter(|part| !matches!(part.kind, ExprKind::At(..)))
}

/// A text that two probes share only if they have the same values.
fn outline(value: &Expr, indices: &Indices) -> String {
    let mut names: Vec<_> = indices.iter().map(|(name, _)| *name).collect();
    let mut text = String::new();
    for part in present_parts(value) {
        names.extend(bound_by(part));
        let _ = write!(text, " {:?}/{}", part.ty, walk::operands(part).len());
        let _ = match &part.kind {
            ExprKind::Local(name) => write!(text, "#{:?}", names.iter().position(|known| known == name)),
            ExprKind::Var(var, _) => write!(text, "var {var}"),
            ExprKind::Table(table, _) => write!(text, "table {table}"),
            ExprKind::Call(def, _) => write!(text, "def {def}"),
            ExprKind::Logic(logic, ..) => write!(text, "{logic:?}"),
            ExprKind::Compare(comparison, ..) => write!(text, "{comparison:?}"),
            ExprKind::Arithmetic(operator, ..) => write!(text, "{operator:?}"),
            ExprKind::Builtin(builtin, _) => write!(text, "{builtin:?}"),
            ExprKind::Query(query, place) => write!(text, "{query:?} {}", place.place),
            kind @ (ExprKind::Convert(_) | ExprKind::Not(_) | ExprKind::Negate(_) | ExprKind::If(..)) => {
                write!(text, "{:?}", std::mem::discriminant(kind))
            }
            // These show their spans, and so are like nothing else in the text.
            kind => write!(text, "{kind:?}"),
        };
    }
    text
}
