//! Computes constants, parameters and tables.

use super::convert::Class;
use super::expr::Want;
use super::frame::{Frame, Index};
use super::problems::{Res, counted, error};
use super::scope::ItemId;
use super::signature::Signature;
use super::{Checker, Reported};
use crate::model::{Expr, ExprKind, Table, TableId, Value};
use crate::syntax::tree::{self, Declared};
use crate::syntax::with_stack;
use horolog_vm::{Span, Type};

const MAX_TABLE_SIZE: u64 = 1 << 22;

/// Where the values of a constant are.
#[derive(Clone)]
pub enum Constant {
    /// It has no indices of its own, and is the same in every instance.
    Value(Value),
    Table(TableId),
}

impl<'a> Checker<'a> {
    pub(super) fn constant_signature(
        &mut self,
        item: ItemId,
        types: Vec<Type>,
        ty: Option<&'a tree::Domain<'a>>,
        default: &'a tree::Expr<'a>,
    ) -> Res<Signature> {
        let want = self.optional(ty, Self::ty)?.map_or(Want::Any, Want::Exactly);
        let indices = self.bind_indices(item, &types);
        let own = &types[self.frame.instance.len()..];
        let mut entries = self.entries(default, own, want)?;
        if let Some((scope, written)) = self.replacement(item) {
            // Even a default that is replaced tells which sort a member is of, and what kind of value will do.
            let usual = entries.1;
            let want = if ty.is_some() { want } else { Want::Like(usual) };
            entries = if scope == self.frame.scope {
                self.entries(written, own, want)?
            } else {
                self.in_scope(scope, |this| this.entries(written, own, want))?
            };
            let (found, usual_class) = (Class::of(entries.1), Class::of(usual));
            if found != usual_class && !(found.is_number() && usual_class.is_number()) {
                return self.mismatch(written.span, &self.type_name(usual), entries.1);
            }
        }
        let (entries, ty) = entries;
        let entries = self.each(entries, |this, entry| this.store(entry, ty))?;
        self.tabulate(item, &indices, &entries, ty)
    }

    /// A segment's value parameter is a constant of the instance.
    pub(super) fn argument_signature(&mut self, item: ItemId, ty: &'a tree::Domain<'a>) -> Res<Signature> {
        let ty = self.ty(ty)?;
        let (frame, written) = self.argument_of(item)?;
        let value = self.in_frame(frame, |this| this.typed(written, ty))?;
        self.tabulate(item, &self.frame.instance.clone(), &[value], ty)
    }

    /// The argument for a parameter of a segment in sight, and the frame of the `use` that gives it.
    pub(super) fn argument_of(&self, param: ItemId) -> Res<(Frame<'a>, &'a tree::Expr<'a>)> {
        let (instance, _) = self.scopes[self.items[param].scope].instance.ok_or(Reported)?;
        let (Declared::Use(call), Some(position)) = (self.declared(instance), self.items[param].slot) else {
            return Err(Reported);
        };
        let scope = self.items[instance].scope;
        let (outer, own) = self.frame.instance.split_at(self.scopes[scope].leading);
        let mut frame = Frame::new(scope, outer.to_vec());
        for (param, &index) in self.items[instance].declaration.parameters().iter().zip(own) {
            frame.bind_index(param.name, index);
        }
        Ok((frame, call.arguments()[position].value))
    }

    /// The initial value of a variable: an expression, a table, or the name of one.
    pub(super) fn initial_value(&mut self, item: ItemId, indices: &[Index], written: &'a tree::Expr<'a>) -> Res<Expr> {
        let signature = self.signature(item)?;
        let own = &indices[self.frame.instance.len()..];
        if let Some(table) = self.whole_table(written, own)? {
            return self.store(table, signature.ty);
        }
        if !matches!(written.kind, tree::ExprKind::Rows(_)) {
            return self.typed(written, signature.ty);
        }
        let types = &signature.indices[self.frame.instance.len()..];
        let (entries, ty) = self.entries(written, types, Want::Exactly(signature.ty))?;
        let table = self.tabulate(item, indices, &entries, ty)?;
        self.read_constant(&table, super::frame::read_indices(indices, written.span), written.span)
    }

    /// A table that is named without its indices, read at the given ones.
    fn whole_table(&mut self, written: &'a tree::Expr<'a>, own: &[Index]) -> Res<Option<Expr>> {
        let name = written.bare().filter(|name| !own.is_empty() && self.frame.binding(name.text).is_none());
        let item = name.and_then(|name| self.lookup(self.frame.scope, super::scope::Space::Value, name.text));
        let fits = |&item: &ItemId| self.items[item].declaration.parameters().len() == own.len();
        let Some(item) = item.filter(fits).filter(|&item| matches!(self.declared(item), Declared::Constant { .. }))
        else {
            return Ok(None);
        };
        let table = self.signature_for(item, written.span)?;
        let indices = [&self.frame.instance[..table.indices.len() - own.len()], own].concat();
        let args = super::frame::read_indices(&indices, written.span).into_iter().zip(&table.indices);
        let args = self.each(args, |this, (arg, &ty)| this.store(arg, ty))?;
        self.read_constant(&table, args, written.span).map(Some)
    }

    pub(super) fn read_constant(&mut self, signature: &Signature, args: Vec<Expr>, span: Span) -> Res<Expr> {
        let kind = match signature.constant.as_ref().ok_or(Reported)? {
            Constant::Value(value) => ExprKind::Const(value.clone()),
            Constant::Table(table) => ExprKind::Table(*table, args),
        };
        Ok(self.node(kind, signature.ty, span))
    }

    /// One expression for all the indices, or one for each in turn, with their common type.
    fn entries(&mut self, written: &'a tree::Expr<'a>, own: &[Type], want: Want) -> Res<(Vec<Expr>, Type)> {
        let mut flat = Vec::new();
        match written.kind {
            tree::ExprKind::Rows(_) => self.flatten(written, own, &mut flat)?,
            _ => flat.push(written),
        }
        self.unify(&flat, want)
    }

    fn flatten(&mut self, written: &'a tree::Expr<'a>, own: &[Type], flat: &mut Vec<&'a tree::Expr<'a>>) -> Res<()> {
        let Some((index, inner)) = own.split_first() else {
            flat.push(written);
            return Ok(());
        };
        let Some(size) = index.size() else {
            return self.fail(error(written.span, "a table needs finite indices"));
        };
        // Parentheses around a single entry leave no trace in the tree.
        let row = match written.kind {
            tree::ExprKind::Rows([row]) if size != 1 || inner.is_empty() => *row,
            tree::ExprKind::Rows([_, _, ..]) => {
                let help = "separate entries with `,`, and put each row in parentheses of its own";
                return self.fail(error(written.span, "a table has no `;`").help(help));
            }
            _ => std::slice::from_ref(&written),
        };
        if row.len() as u64 != size {
            let (found, index) = (counted(row.len(), "entry", "entries"), self.type_name(*index));
            return self.fail(error(written.span, format!("this has {found}, but its index {index} needs {size}")));
        }
        self.each(row, |this, entry| with_stack(|| this.flatten(entry, inner, flat))).map(drop)
    }

    /// Evaluates the entries, over and over, for each value of the indices.
    fn tabulate(&mut self, item: ItemId, indices: &[Index], entries: &[Expr], ty: Type) -> Res<Signature> {
        let types: Vec<_> = indices.iter().map(|index| index.1).collect();
        let has_own = indices.len() > self.frame.instance.len();
        let constant = match entries {
            [only] if indices.is_empty() || !has_own && !mentions(only, indices) => {
                Constant::Value(self.require(only, &[])?)
            }
            _ => Constant::Table(self.table(item, indices, entries, ty)?),
        };
        Ok(Signature { constant: Some(constant), ..Signature::of(types, ty) })
    }

    fn table(&mut self, item: ItemId, indices: &[Index], entries: &[Expr], ty: Type) -> Res<TableId> {
        let family = self.family(item, indices.iter().map(|index| index.1).collect());
        let Some(size) = family.size().filter(|&size| size <= MAX_TABLE_SIZE) else {
            let error = error(self.name_of(item).span, format!("a table may have at most {MAX_TABLE_SIZE} entries"));
            return self.fail(error.help("a `def` computes its values when they are needed"));
        };
        let bounds: Vec<_> = indices.iter().filter_map(|index| index.1.bounds()).collect();
        let mut at: Vec<_> = bounds.iter().map(|bounds| bounds.0).collect();
        let mut values = Vec::new();
        for entry in entries.iter().cycle().take(size as usize) {
            let locals: Vec<_> = indices.iter().zip(&at).map(|(index, &at)| (index.0, Value::Int(at))).collect();
            values.push(self.require(entry, &locals)?);
            for (at, &(lo, hi)) in at.iter_mut().zip(&bounds).rev() {
                *at = if *at == hi { lo } else { *at + 1 };
                if *at != lo {
                    break;
                }
            }
        }
        self.model.tables.push(Table { family, ty, values });
        Ok(self.model.tables.len() - 1)
    }

    pub(super) fn static_value(&mut self, written: &'a tree::Expr<'a>, ty: Type) -> Res<Value> {
        let expr = self.typed(written, ty)?;
        self.require(&expr, &[])
    }
}

/// Whether an expression reads one of the indices.
pub fn mentions(expr: &Expr, indices: &[Index]) -> bool {
    let is_index = |local| indices.iter().any(|index| index.0 == local);
    crate::walk::expressions(expr).any(|part| matches!(part.kind, ExprKind::Local(local) if is_index(local)))
}
