//! What the clauses of a transition can say about a firing: its arcs, and the tokens on them.

use super::Checker;
use super::names::suggest;
use super::problems::{Res, error};
use super::scope::Space;
use super::signature::Signature;
use crate::model::{Arc, ArcRef, Expr, ExprKind, PlaceId, PlaceRef, Token};
use crate::syntax::tree::{self, Declared, Name, Part};
use crate::syntax::with_stack;
use crate::walk;
use horolog_vm::{Span, Type};
use std::collections::HashMap;
use std::rc::Rc;

/// What the clause at hand can see.
#[derive(Clone, Default)]
pub struct Firing<'a> {
    pub inputs: Option<Rc<Side<'a>>>,
    pub outputs: Option<Rc<Side<'a>>>,
    pub interruptible: bool,
}

/// The inputs or the outputs of a transition.
#[derive(Default)]
pub struct Side<'a> {
    /// "input" or "output".
    pub noun: &'static str,
    pub arcs: Vec<(Arc, Rc<Signature>)>,
    pub labels: HashMap<&'a str, usize>,
    pub by_place: HashMap<PlaceId, Vec<usize>>,
    /// The attributes that some arc has.
    pub attributes: HashMap<String, Type>,
}

impl<'a> Checker<'a> {
    /// The arcs that a word such as `in` or `gave` speaks of.
    fn side(&mut self, word: Name) -> Res<Rc<Side<'a>>> {
        let (side, clauses) = match word.text {
            "in" | "took" => (&self.frame.firing.inputs, "`when`, `give`, `delay`, `do` and plain output arcs"),
            _ => (&self.frame.firing.outputs, "`do`"),
        };
        match side {
            Some(side) => Ok(side.clone()),
            None => {
                let error = error(word.span, format!("`{}` can stand only in a transition's {clauses}", word.text));
                let help = "elsewhere, `head(q).a` reads the next ready token of a place";
                self.fail(if word.text == "in" { error.help(help) } else { error })
            }
        }
    }

    /// `in.a`, `in(p).a`, `out.a` or `out(p).a` as a value.
    pub(super) fn firing_attribute(&mut self, token: &Part<'a>, attribute: &Part<'a>, span: Span) -> Res<Expr> {
        let (arc, ty) = self.arc_attribute(token, attribute)?;
        let token = if token.name.text == "in" { Token::In(arc) } else { Token::Out(arc) };
        Ok(Expr { kind: ExprKind::Attribute(token, attribute.name.text.to_owned()), ty, span })
    }

    /// The arc that `in(p).a` or the like names, and the type of the attribute.
    pub(super) fn arc_attribute(&mut self, token: &Part<'a>, attribute: &Part<'a>) -> Res<(Option<ArcRef>, Type)> {
        let (side, name) = (self.side(token.name)?, attribute.name);
        self.expect_count(attribute, 0)?;
        if token.args.is_some() {
            let (arc, place) = self.arc_argument(&side, token)?;
            return Ok((Some(arc), self.attribute_type(&place, name)?));
        }
        if let Some(&ty) = side.attributes.get(name.text) {
            return Ok((None, ty));
        }
        let error = error(name.span, format!("no {} of this transition has an attribute `{}`", side.noun, name.text));
        let error = error.help("a place has attributes if it has a token type, as in `queue q: Job`");
        self.fail(suggest(error, name.text, side.attributes.keys().map(String::as_str)))
    }

    /// `took(p)` or `gave(p)`.
    pub(super) fn was_selected(&mut self, call: &Part<'a>) -> Res<Expr> {
        let side = self.side(call.name)?;
        let (arc, _) = self.arc_argument(&side, call)?;
        let kind = if call.name.text == "took" { ExprKind::Took(arc) } else { ExprKind::Gave(arc) };
        Ok(Expr { kind, ty: Type::Bool, span: call.span })
    }

    /// `interrupted` or `remaining`.
    pub(super) fn interruption(&mut self, word: Name) -> Res<Expr> {
        let (kind, ty) = match word.text {
            _ if !self.frame.firing.interruptible => {
                return self.fail(error(
                    word.span,
                    format!("`{}` can stand only in the `do` of an `I` transition", word.text),
                ));
            }
            "interrupted" => (ExprKind::Interrupted, Type::Bool),
            _ => (ExprKind::Remaining, if self.model.discrete { Type::Int } else { Type::Real }),
        };
        Ok(Expr { kind, ty, span: word.span })
    }

    fn arc_argument(&mut self, side: &Side<'a>, call: &Part<'a>) -> Res<(ArcRef, Rc<Signature>)> {
        self.expect_arguments(call, 1)?;
        self.arc_ref(side, call.arguments()[0].value)
    }

    /// An arc named by its label or its place, and the signature of that place.
    pub(super) fn arc_ref(&mut self, side: &Side<'a>, written: &'a tree::Expr<'a>) -> Res<(ArcRef, Rc<Signature>)> {
        let exactly = |arc: usize| Ok((ArcRef::Arc(arc), side.arcs[arc].1.clone()));
        if let Some(name) = written.bare() {
            if let Some(arc) = side.labels.get(name.text).copied().or_else(|| self.only_arc_of_family(side, name)) {
                return exactly(arc);
            }
            if self.lookup(self.frame.scope, Space::Value, name.text).is_none() {
                return self.unknown(self.frame.scope, name, &side.labels.keys().copied().collect::<Vec<_>>());
            }
        }
        let (place, signature) = self.place_expr(written)?;
        let arcs = side.by_place.get(&place.place).map_or(&[][..], Vec::as_slice);
        let same =
            |&&arc: &&usize| side.arcs[arc].0.each.is_none() && all_same(&side.arcs[arc].0.place.args, &place.args);
        if let [&arc] = arcs.iter().filter(same).take(2).collect::<Vec<_>>()[..] {
            return exactly(arc);
        }
        if arcs.iter().all(|&arc| surely_differ(&side.arcs[arc].0.place, &place)) {
            return self.fail(error(written.span, format!("this place is not an {} of the transition", side.noun)));
        }
        Ok((ArcRef::Place(place), signature))
    }

    /// The arc that the name of a family of places can only mean.
    fn only_arc_of_family(&self, side: &Side<'a>, name: Name<'a>) -> Option<usize> {
        let item = self.lookup(self.frame.scope, Space::Value, name.text)?;
        let is_family =
            matches!(self.declared(item), Declared::Place(_)) && self.items[item].declaration.params.is_some();
        match side.by_place.get(&self.items[item].slot.filter(|_| is_family)?)?[..] {
            [arc] if side.arcs[arc].0.each.is_none() => Some(arc),
            _ => None,
        }
    }
}

fn surely_differ(a: &PlaceRef, b: &PlaceRef) -> bool {
    a.args.iter().zip(&b.args).any(|(a, b)| walk::constant(a).zip(walk::constant(b)).is_some_and(|(a, b)| a != b))
}

fn all_same<'e>(a: impl IntoIterator<Item = &'e Expr>, b: impl IntoIterator<Item = &'e Expr>) -> bool {
    a.into_iter().zip(b).all(|(a, b)| with_stack(|| same(a, b)))
}

/// Whether two expressions are written alike.
fn same(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    let same_node = match (&a.kind, &b.kind) {
        (Const(a), Const(b)) => a == b,
        (Local(a), Local(b)) | (Var(a, _), Var(b, _)) | (Table(a, _), Table(b, _)) | (Call(a, _), Call(b, _)) => a == b,
        (Logic(a, ..), Logic(b, ..)) => a == b,
        (Compare(a, ..), Compare(b, ..)) => a == b,
        (Arithmetic(a, ..), Arithmetic(b, ..)) => a == b,
        (Builtin(a, _), Builtin(b, _)) => a == b,
        (Attribute(Token::In(None), a), Attribute(Token::In(None), b)) => a == b,
        (Convert(_), Convert(_)) | (Not(_), Not(_)) | (Negate(_), Negate(_)) | (If(..), If(..)) => true,
        _ => false,
    };
    same_node && all_same(walk::operands(a), walk::operands(b))
}
