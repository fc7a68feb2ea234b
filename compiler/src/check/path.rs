//! Checks a name or a dotted path that stands for a value.

use super::builtin::{self, Function};
use super::expr::Want;
use super::frame::Binding;
use super::names::{Resolved, suggest};
use super::problems::{Res, error};
use super::scope::{ItemId, Space};
use super::signature::Signature;
use super::{Checker, Reported};
use crate::model::{Expr, ExprKind, Token, Value};
use crate::syntax::tree::{Declared, Name, Part, Path};
use horolog_vm::{Span, Type};

impl<'a> Checker<'a> {
    pub(super) fn path(&mut self, path: &Path<'a>, want: Want) -> Res<Expr> {
        let (first, rest) = path.parts.split_first().ok_or(Reported)?;
        let name = first.name;
        let binding = self.frame.binding(name.text).cloned();
        let item = self.lookup(self.frame.scope, Space::Value, name.text).filter(|_| binding.is_none());
        // A name hides a built-in function only where it could be what is meant.
        let has_parts = item.is_some_and(|item| matches!(self.declared(item), Declared::Use(_) | Declared::Sort(_)));
        let takes_arguments = item.is_some_and(|item| self.items[item].declaration.params.is_some());
        match (binding, rest) {
            (Some(Binding::Failed), _) => Err(Reported),
            (Some(Binding::Token(local, place)), [attribute]) if first.args.is_none() => {
                self.attribute(Token::Got(local), &place, attribute, path.span)
            }
            (_, [attribute]) if !has_parts && matches!(name.text, "in" | "out") => {
                self.firing_attribute(first, attribute, path.span)
            }
            (_, [attribute]) if !has_parts && name.text == "head" => {
                let (place, signature) = self.place_argument(first)?;
                self.attribute(Token::Head(place), &signature, attribute, path.span)
            }
            (_, []) if first.args.is_some() && !takes_arguments && builtin::named(name.text).is_some() => {
                self.builtin(builtin::named(name.text).ok_or(Reported)?, first, want)
            }
            (Some(Binding::Value(value)), []) if first.args.is_none() => Ok(Expr { span: path.span, ..value }),
            (Some(Binding::Token(..)), _) => {
                let error = error(path.span, format!("`{}` is a token, not a value", name.text));
                self.fail(error.help(format!("read one of its attributes, as in `{}.a`", name.text)))
            }
            (Some(Binding::Value(_)), _) => {
                self.fail(error(path.span, format!("`{}` is a plain value, with no arguments or parts", name.text)))
            }
            (None, []) if first.args.is_none() => self.bare_name(path, name, item, want),
            (None, _) if item.is_none() => self.unknown(self.frame.scope, name, &builtin::names()),
            (None, _) => self.read(path),
        }
    }

    /// The expected type chooses between a member of a sort and anything else of that name.
    fn bare_name(&mut self, path: &Path<'a>, name: Name<'a>, item: Option<ItemId>, want: Want) -> Res<Expr> {
        let expected = want.hint().and_then(|ty| self.member(ty, name));
        match (expected, item) {
            (Some(member), Some(item)) if self.yields(item, member.ty) => {
                let sort = self.type_name(member.ty);
                let error = error(name.span, format!("`{}` could be a member of {sort} as well", name.text));
                self.fail(error.label(self.name_of(item).span, "declared here").help("rename one of the two"))
            }
            (Some(member), _) => Ok(member),
            (None, Some(item)) if self.is_value(item) || self.sorts_with(name.text).is_empty() => self.read(path),
            (None, _) => match *self.sorts_with(name.text) {
                [only] => self.member(only, name).ok_or(Reported),
                [first, second, ..] => {
                    let (first, second) = (self.type_name(first), self.type_name(second));
                    let error = error(name.span, format!("`{}` is a member of both {first} and {second}", name.text));
                    self.fail(error.help(format!("name its sort, as in `{}.{}`", first.trim_matches('`'), name.text)))
                }
                [] => self.built_in_name(name),
            },
        }
    }

    fn is_value(&self, item: ItemId) -> bool {
        use Declared::*;
        matches!(self.declared(item), Constant { .. } | Def { .. } | Var { .. } | External { .. } | ValueParameter(_))
    }

    /// Whether a name on its own would be a value of a type. A constant may be defined as a member of its own name.
    fn yields(&mut self, item: ItemId, ty: Type) -> bool {
        self.is_value(item)
            && self.items[item].declaration.parameters().is_empty()
            && !matches!(self.items[item].signature, super::signature::Lazy::Active)
            && self.signature(item).is_ok_and(|signature| signature.ty == ty)
    }

    fn built_in_name(&mut self, name: Name<'a>) -> Res<Expr> {
        let title = match (name.text, builtin::named(name.text)) {
            ("interrupted" | "remaining", _) => return self.interruption(name),
            ("inf", _) => {
                "`inf` can only be the upper bound of a delay, as in `[1, inf]`, or follow `servers`".to_owned()
            }
            ("none", _) => "`none` can stand only in `take` and `give`".to_owned(),
            (_, Some(Function::Head)) | (_, None) => {
                return self.unknown(self.frame.scope, name, &["CT", "true", "false", "undef"]);
            }
            (_, Some(_)) => format!("`{}` is a function, and needs its arguments", name.text),
        };
        self.fail(error(name.span, title))
    }

    pub(super) fn member(&self, ty: Type, name: Name<'a>) -> Option<Expr> {
        let Type::Enum { sort, .. } = ty else { return None };
        let position = *self.members.get(&(sort, name.text))?;
        Some(Expr { kind: ExprKind::Const(Value::Int(position)), ty, span: name.span })
    }

    /// Reads what a declaration names.
    fn read(&mut self, path: &Path<'a>) -> Res<Expr> {
        let resolved = self.resolve(path)?;
        let (item, part, span) = (resolved.item, resolved.part, path.span);
        match self.declared(item) {
            Declared::Sort(_) if !resolved.rest.is_empty() => return self.qualified_member(&resolved, span),
            Declared::Place(_) | Declared::PlaceParameter(_) => {
                let help = "read a place with `length`, `marked`, `ready`, `room` or `head`";
                return self.fail(self.kind_error(item, span, "a value").help(help));
            }
            _ if !self.is_value(item) => return self.wrong_kind(item, span, "a value"),
            _ => {}
        }
        let (args, signature) = self.apply(resolved)?;
        match (self.declared(item), self.items[item].def, self.items[item].slot) {
            (Declared::Def { .. }, Some(def), _) => {
                self.bare_defs.extend(part.args.is_none().then_some((def, span)));
                let constant = args.is_empty();
                let call = Expr { kind: ExprKind::Call(def, args), ty: signature.ty, span };
                Ok(if constant { self.try_static(call) } else { call })
            }
            (Declared::External { .. }, Some(def), _) => self.changing(ExprKind::Call(def, args), signature.ty, span),
            (Declared::External { .. } | Declared::Var { .. }, _, Some(var)) => {
                self.changing(ExprKind::Var(var, args), signature.ty, span)
            }
            _ => self.read_constant(&signature, args, span),
        }
    }

    /// `S.a`.
    fn qualified_member(&mut self, resolved: &Resolved<'a>, span: Span) -> Res<Expr> {
        let ty = self.signature_for(resolved.item, span)?.ty;
        let ([Part { name, args: None, .. }], None) = (resolved.rest, resolved.part.args) else {
            return self.fail(error(span, "a member of a sort is written `S.a`"));
        };
        if let Some(member) = self.member(ty, *name) {
            return Ok(Expr { span, ..member });
        }
        let members = match ty {
            Type::Enum { sort, .. } => self.model.enumerations[sort as usize].members.as_slice(),
            _ => &[],
        };
        let error = error(name.span, format!("`{}` has no member `{}`", resolved.part.name.text, name.text));
        let error = suggest(error, name.text, members.iter().map(String::as_str));
        self.fail(error)
    }

    fn attribute(&mut self, token: Token, place: &Signature, attribute: &Part<'a>, span: Span) -> Res<Expr> {
        self.expect_count(attribute, 0)?;
        let ty = self.attribute_type(place, attribute.name)?;
        self.changing(ExprKind::Attribute(token, attribute.name.text.to_owned()), ty, span)
    }

    pub(super) fn attribute_type(&mut self, place: &Signature, name: Name) -> Res<Type> {
        if let Some(ty) = place.attribute(name.text) {
            return Ok(ty);
        }
        let error = error(name.span, format!("these tokens have no attribute `{}`", name.text));
        self.fail(match place.attributes.as_slice() {
            [] => error.help("give the place a token type, as in `queue q: Job`"),
            attributes => suggest(error, name.text, attributes.iter().map(|attribute| attribute.0.as_str())),
        })
    }
}
