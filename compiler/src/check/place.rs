//! Checks places, and the paths that name one.

use super::expr::Want;
use super::frame::{Binding, Setting};
use super::problems::{Res, error};
use super::scope::ItemId;
use super::signature::Signature;
use super::{Checker, Reported};
use crate::model::{Expr, ExprKind, Head, Order, Place, PlaceRef, Timeout, Token, Value};
use crate::syntax::tree::{self, Declared, Part, Path};
use crate::walk;
use horolog_vm::{Span, Type};
use std::rc::Rc;

/// A place as a path names it, with the signature of its declaration.
pub type Named = (PlaceRef, Rc<Signature>);

impl<'a> Checker<'a> {
    pub(super) fn place(&mut self, path: &Path<'a>) -> Res<Named> {
        self.declared_place(path).map(|(_, named)| named)
    }

    pub(super) fn place_expr(&mut self, written: &'a tree::Expr<'a>) -> Res<Named> {
        let path = self.place_path(written)?;
        self.place(path)
    }

    pub(super) fn place_path(&mut self, written: &'a tree::Expr<'a>) -> Res<&'a Path<'a>> {
        match &written.kind {
            tree::ExprKind::Path(path) => Ok(path),
            _ => self.fail(error(written.span, "expected a place")),
        }
    }

    /// The place in `length(q)` and the like.
    pub(super) fn place_argument(&mut self, call: &Part<'a>) -> Res<Named> {
        self.expect_arguments(call, 1)?;
        self.place_expr(call.arguments()[0].value)
    }

    /// Looks through the parameters of segments.
    fn declared_place(&mut self, path: &Path<'a>) -> Res<(&'a tree::Place<'a>, Named)> {
        let resolved = self.resolve(path)?;
        let item = resolved.item;
        match (self.declared(item), self.items[item].slot) {
            (Declared::Place(written), Some(place)) => {
                let (args, signature) = self.apply(resolved)?;
                Ok((written, (PlaceRef { place, args, span: path.span }, signature)))
            }
            (Declared::PlaceParameter(_), _) if path.parts.len() == 1 => {
                self.apply(resolved)?;
                let (written, (place, signature)) = self.given_place(item)?;
                Ok((written, (PlaceRef { span: path.span, ..place }, signature)))
            }
            (Declared::PlaceParameter(_), _) => {
                let error = error(path.span, "a place that a segment is given is not one of its parts");
                self.fail(error.help("name the place itself"))
            }
            _ => self.wrong_kind(item, path.span, "a place"),
        }
    }

    fn given_place(&mut self, param: ItemId) -> Res<(&'a tree::Place<'a>, Named)> {
        let (mut frame, written) = self.argument_of(param)?;
        frame.setting = Setting::PlaceArgument;
        self.in_frame(frame, |this| {
            let path = this.place_path(written)?;
            this.declared_place(path)
        })
    }

    /// Fails unless the place that a `use` gives has the attributes that its parameter promises.
    pub(super) fn check_place_argument(&mut self, param: ItemId, wanted: &Signature) -> Res<()> {
        let (_, (place, signature)) = self.given_place(param)?;
        let Some((name, ty)) = wanted.attributes.iter().find(|(name, ty)| signature.attribute(name) != Some(*ty))
        else {
            return Ok(());
        };
        let title = format!("the tokens of this place need an attribute `{name}` of type {}", self.type_name(*ty));
        self.fail(error(place.span, title).label(self.name_of(param).span, "for this parameter"))
    }

    pub(super) fn define_place(
        &mut self,
        head: Head,
        signature: &Signature,
        written: &'a tree::Place<'a>,
    ) -> Res<Place> {
        let one = Expr { kind: ExprKind::Const(Value::Int(1)), ty: Type::Nat, span: head.span };
        let capacity = if written.queue { self.optional(written.capacity, Self::count) } else { Ok(Some(one)) };
        let initial = self.optional(written.initial, Self::count);
        let order = match written.order {
            None | Some(tree::Order::Fifo) => Ok(Order::Fifo),
            Some(tree::Order::Lifo) => Ok(Order::Lifo),
            Some(tree::Order::By(key)) => {
                self.for_arriving(signature, head.span, |this| this.expr(key, Want::Any)).map(Order::By)
            }
        };
        let timeout = self.optional(written.timeout.as_ref(), |this, (delay, target)| {
            this.for_arriving(signature, head.span, |this| {
                let delay = this.delay(delay);
                let target = this.optional(target.as_ref(), |this, target| this.timeout_target(signature, target));
                Ok(Timeout { delay: delay?, target: target? })
            })
        });
        let (capacity, initial) = (capacity?, initial?);
        if let (Some(room), Some(tokens)) = (&capacity, &initial)
            && let Some((room, count)) = walk::integer(room).zip(walk::integer(tokens))
            && count > room
        {
            let error = error(tokens.span, format!("this place starts with {count} tokens, but has room for {room}"));
            return self.fail(if written.queue { error } else { error.help("a `queue` holds any number") });
        }
        let attributes = signature.attributes.clone();
        Ok(Place { head, attributes, capacity, order: order?, timeout: timeout?, initial, reported: true })
    }

    /// A number of tokens or of servers.
    pub(super) fn count(&mut self, written: &'a tree::Expr<'a>) -> Res<Expr> {
        let count = self.typed(written, Type::Nat)?;
        match &count.kind {
            ExprKind::Convert(from) if walk::constant(from).is_some() => {
                self.fail(error(count.span, "this cannot be negative"))
            }
            ExprKind::Const(Value::Undef) => self.fail(error(count.span, "this cannot be `undef`")),
            _ => Ok(count),
        }
    }

    /// Checks something in which the attributes of an arriving token are plain names.
    fn for_arriving<T>(&mut self, place: &Signature, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        self.enclosed(|this| {
            for (name, ty) in &place.attributes {
                let read = Expr { kind: ExprKind::Attribute(Token::Arriving, name.clone()), ty: *ty, span };
                this.frame.bind(name, Binding::Value(read));
            }
            check(this)
        })
    }

    fn timeout_target(&mut self, source: &Signature, path: &Path<'a>) -> Res<PlaceRef> {
        let (written, (place, signature)) = self.declared_place(path)?;
        if !written.queue || written.capacity.is_some() {
            return self.fail(error(path.span, "tokens that time out must go to a `queue` with no capacity"));
        }
        for (name, ty) in &source.attributes {
            self.same_attribute_type(name, *ty, signature.attribute(name).unwrap_or(*ty), path.span)?;
        }
        Ok(place)
    }

    /// Attributes are copied by name, so two of one name must agree.
    pub(super) fn same_attribute_type(&mut self, name: &str, known: Type, found: Type, span: Span) -> Res<()> {
        if known == found {
            return Ok(());
        }
        let (known, found) = (self.type_name(known), self.type_name(found));
        let error = error(span, format!("the attribute `{name}` is {found} here, but {known} in another place"));
        self.problems.add(error.help("tokens copy their attributes by name, so the types must agree"));
        Err(Reported)
    }
}
