//! Turns the sources of an external function into inputs and a `def`.
//!
//! Schedules, cycles and the columns of files drive a variable, and expressions make a function. With both, the
//! function reads a hidden variable at the locations that no expression gives. A column beats every other source.

use super::expr::conditional;
use super::frame::{Frame, Index, read_index, read_indices};
use super::problems::{Res, error, repeated};
use super::scope::{ItemId, ScopeId};
use super::settings::Assignment;
use super::{Checker, Reported, value};
use crate::model::{Comparison, Expr, ExprKind, External, Head, Input, Logic, Recorded, Source, Value, Var};
use crate::syntax::tree::{self, Declared, Name};
use crate::walk;
use horolog_vm::{Span, Type};
use std::collections::HashMap;

/// The locations of one external function that files give.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub locations: Vec<Vec<Value>>,
    /// Whether it has no others.
    pub complete: bool,
}

/// A source, with the locations that it is for.
struct Feed<'a> {
    scope: ScopeId,
    span: Span,
    pattern: Vec<Slot<'a>>,
    source: &'a tree::Source<'a>,
}

#[derive(Clone)]
enum Slot<'a> {
    Fixed(Value),
    Any(Option<Name<'a>>),
}

impl Feed<'_> {
    fn fixed(&self) -> usize {
        self.pattern.iter().filter(|slot| matches!(slot, Slot::Fixed(_))).count()
    }

    fn is_single(&self) -> bool {
        self.fixed() == self.pattern.len()
    }

    fn overlaps(&self, other: &[Slot]) -> bool {
        !self.pattern.iter().zip(other).any(|pair| matches!(pair, (Slot::Fixed(a), Slot::Fixed(b)) if a != b))
    }

    fn expression(&self) -> bool {
        is_expression(self.source)
    }
}

fn is_expression(source: &tree::Source) -> bool {
    matches!(source, tree::Source::Expression(value) if !matches!(value.kind, tree::ExprKind::Rows(_)))
}

impl<'a> Checker<'a> {
    fn declared_source(&self, item: ItemId) -> Option<&'a tree::Source<'a>> {
        if let Declared::External { source, .. } = self.declared(item) { source.as_ref() } else { None }
    }

    fn assignments_to(&self, item: ItemId) -> &[Assignment<'a>] {
        self.assignments.get(&item).map_or(&[], Vec::as_slice)
    }

    fn columns_of(&self, item: ItemId) -> Option<&'a Columns> {
        self.columns?.get(&self.full_name(item))
    }

    /// Whether an external function needs a variable, and whether it needs a `def`.
    pub(super) fn kinds_of_source(&self, item: ItemId) -> (bool, bool) {
        let columns = self.columns_of(item);
        if columns.is_some_and(|columns| columns.complete) {
            return (true, false);
        }
        let assignments = self.assignments_to(item);
        let replaced =
            assignments.iter().any(|assignment| assignment.target.parts.iter().all(|part| part.args.is_none()));
        let declared = self.declared_source(item).filter(|_| !replaced);
        let sources = || assignments.iter().map(|assignment| assignment.source).chain(declared);
        let computed = sources().any(is_expression);
        (columns.is_some() || !computed || !sources().all(is_expression), computed)
    }

    /// The sources of a function, each before those that it beats.
    fn feeds(&mut self, item: ItemId, types: &[Type]) -> Res<Vec<Feed<'a>>> {
        if self.columns_of(item).is_some_and(|columns| columns.complete) {
            return Ok(Vec::new());
        }
        let mut feeds = self.each(self.assignments_to(item).to_vec(), |this, assignment| {
            let Assignment { scope, target, source } = assignment;
            let pattern = this.in_scope(scope, |this| this.pattern(target, types))?;
            Ok(Feed { scope, span: target.span, pattern, source })
        })?;
        let is_by_hand = |feed: &Feed| Some(feed.span.file) == self.by_hand;
        let replaced: Vec<_> =
            feeds.iter().filter(|feed| is_by_hand(feed)).map(|feed| self.pattern_text(feed, types)).collect();
        feeds.retain(|feed| {
            replaced.is_empty() || is_by_hand(feed) || !replaced.contains(&self.pattern_text(feed, types))
        });
        feeds.sort_by_cached_key(|feed| std::cmp::Reverse(feed.fixed()));
        let mut singles = HashMap::new();
        for (position, feed) in feeds.iter().enumerate() {
            let rival = if feed.is_single() {
                singles.insert(self.pattern_text(feed, types), feed)
            } else {
                feeds[..position].iter().find(|other| other.fixed() == feed.fixed() && other.overlaps(&feed.pattern))
            };
            if let Some(rival) = rival {
                return self.fail(repeated("two sources drive the same location", rival.span, feed.span));
            }
        }
        let (name, scope) = (self.name_of(item), self.items[item].scope);
        if let Some(source) = self.declared_source(item).filter(|_| feeds.last().is_none_or(|last| last.fixed() > 0)) {
            let own = self.items[item].declaration.parameters().iter().map(|param| Slot::Any(param.name));
            let pattern = std::iter::repeat_n(Slot::Any(None), self.scopes[scope].leading).chain(own).collect();
            feeds.push(Feed { scope, span: name.span, pattern, source });
        }
        Ok(feeds)
    }

    /// The arguments on the left of `:=`. A new name stands for any value, and so do missing arguments.
    fn pattern(&mut self, target: &tree::Path<'a>, types: &[Type]) -> Res<Vec<Slot<'a>>> {
        let items = self.items_along(self.frame.scope, target.parts)?;
        let leading = self.scopes[self.items[*items.first().ok_or(Reported)?].scope].leading;
        if leading != self.frame.instance.len() {
            return self
                .fail(error(target.span, "a family of segments cannot drive an input that is declared outside it"));
        }
        let mut pattern = vec![Slot::Any(None); leading];
        for (part, item) in target.parts.iter().zip(items) {
            let count = self.items[item].declaration.parameters().len();
            if part.args.is_none() {
                pattern.resize(pattern.len() + count, Slot::Any(None));
                continue;
            }
            self.expect_count(part, count)?;
            let slots =
                self.each(part.arguments().iter().zip(&types[pattern.len()..]), |this, (arg, &ty)| this.slot(arg, ty))?;
            pattern.extend(slots);
        }
        Ok(pattern)
    }

    fn slot(&mut self, arg: &tree::Argument<'a>, ty: Type) -> Res<Slot<'a>> {
        let name = arg.label.unwrap_or(arg.value).bare();
        let is_member = |name: Name<'a>| self.member(ty, name).is_some() || !self.sorts_with(name.text).is_empty();
        if name.is_some_and(|name| arg.label.is_some() || !self.is_named(name.text) && !is_member(name)) {
            return Ok(Slot::Any(name));
        }
        match self.static_value(arg.value, ty)? {
            Value::Undef => self.fail(error(arg.value.span, "an index cannot be `undef`")),
            value => Ok(Slot::Fixed(value)),
        }
    }

    /// The arguments of a source's locations, such as `1,_`.
    fn pattern_text(&self, feed: &Feed, types: &[Type]) -> String {
        let text = |(slot, ty): (&Slot, &Type)| match (slot, ty) {
            (Slot::Fixed(Value::Int(member)), Type::Enum { sort, .. }) => {
                self.model.enumerations[*sort as usize].members[*member as usize].clone()
            }
            (Slot::Fixed(Value::Int(truth)), Type::Bool) => (*truth != 0).to_string(),
            (Slot::Fixed(Value::Int(number)), _) => number.to_string(),
            (Slot::Fixed(Value::Exact(number)), _) => number.to_string(),
            _ => "_".to_owned(),
        };
        feed.pattern.iter().zip(types).map(text).collect::<Vec<_>>().join(",")
    }

    /// Checks a source in sight of the names in its pattern, given an index for each slot that is not fixed.
    fn in_feed<T>(&mut self, feed: &Feed<'a>, free: &[Index], check: impl FnOnce(&mut Self) -> T) -> T {
        let mut frame = Frame::new(feed.scope, free[..self.scopes[feed.scope].leading].to_vec());
        let names = feed.pattern.iter().filter_map(|slot| if let Slot::Any(name) = slot { Some(*name) } else { None });
        names.zip(free).for_each(|(name, &index)| frame.bind_index(name, index));
        self.in_frame(frame, check)
    }

    /// The pattern of each column of a function.
    fn column_patterns(&self, item: ItemId) -> Vec<Vec<Slot<'a>>> {
        let locations = self.columns_of(item).into_iter().flat_map(|columns| &columns.locations);
        locations.map(|args| args.iter().cloned().map(Slot::Fixed).collect()).collect()
    }

    /// Whether one of some patterns is for a location.
    fn covers<'f>(
        &mut self,
        patterns: impl IntoIterator<Item = &'f Vec<Slot<'a>>>,
        args: &[Expr],
        span: Span,
    ) -> Res<Option<Expr>>
    where
        'a: 'f,
    {
        let each_covers = self.each(patterns, |this, pattern| {
            let fixed = pattern.iter().zip(args).filter_map(|(slot, arg)| match slot {
                Slot::Fixed(value) => {
                    Some((arg.clone(), Expr { kind: ExprKind::Const(value.clone()), ty: arg.ty, span }))
                }
                Slot::Any(_) => None,
            });
            let equalities = this.each(fixed, |this, (arg, value)| this.compare(Comparison::Eq, arg, value))?;
            this.balanced(equalities, &|this, a, b| this.logic(Logic::And, a, b, span)).ok_or(Reported)
        })?;
        Ok(self.balanced(each_covers, &|this, a, b| this.logic(Logic::Or, a, b, span)))
    }

    /// The body of the `def` of an external function.
    pub(super) fn computed_input(&mut self, item: ItemId, params: &[Index]) -> Res<Expr> {
        let signature = self.signature(item)?;
        let feeds = self.feeds(item, &signature.indices)?;
        let mut values = self.each(&feeds, |this, feed| match (feed.source, this.items[item].slot) {
            (tree::Source::Expression(value), _) if feed.expression() => {
                let free = params.iter().zip(&feed.pattern).filter(|(_, slot)| matches!(slot, Slot::Any(_)));
                this.in_feed(feed, &free.map(|(&param, _)| param).collect::<Vec<_>>(), |this| {
                    this.typed(value, signature.ty)
                })
            }
            (_, var) => {
                let kind = ExprKind::Var(var.ok_or(Reported)?, read_indices(params, feed.span));
                Ok(Expr { kind, ty: signature.ty, span: feed.span })
            }
        })?;
        let undef = Expr { kind: ExprKind::Const(Value::Undef), ty: signature.ty, span: self.name_of(item).span };
        let args = read_indices(params, undef.span);
        if feeds.last().is_some_and(|last| last.fixed() > 0) {
            values.push(undef);
        }
        let (own, span) = (self.dispatch(&feeds, values, &args)?, self.name_of(item).span);
        let Some(recorded) = self.covers(&self.column_patterns(item), &args, span)? else { return Ok(own) };
        let kind = ExprKind::Var(self.items[item].slot.ok_or(Reported)?, args);
        Ok(conditional(recorded, Expr { kind, ty: signature.ty, span }, own, span))
    }

    /// Chooses the value of the first source that covers the location, or else the last value.
    fn dispatch(&mut self, feeds: &[Feed<'a>], mut values: Vec<Expr>, args: &[Expr]) -> Res<Expr> {
        if values.len() < 2 {
            return values.pop().ok_or(Reported);
        }
        let (early, late) = feeds.split_at(values.len() / 2);
        let late_values = values.split_off(early.len());
        let span = early[0].span;
        let covered = self.covers(early.iter().map(|feed| &feed.pattern), args, span)?.ok_or(Reported)?;
        Ok(conditional(covered, self.dispatch(early, values, args)?, self.dispatch(late, late_values, args)?, span))
    }

    /// Adds the variable of an external function, and the inputs that drive it.
    pub(super) fn define_inputs(&mut self, item: ItemId, indices: &[Index]) -> Res<()> {
        let (signature, hidden) = (self.signature(item)?, self.items[item].def.is_some());
        let (head, ty, columns) = (self.head(item, indices), signature.ty, self.columns_of(item));
        let has_source =
            columns.is_some() || self.declared_source(item).is_some() || !self.assignments_to(item).is_empty();
        self.model.externals.push(External { family: head.family.clone(), ty, span: head.span, has_source });
        let Some(var) = self.items[item].slot else { return Ok(()) };
        self.model.recorded.extend(columns.map(|columns| Recorded { var, locations: columns.locations.clone() }));
        let read_cost = if hidden { None } else { self.read_cost(item, "external")? };
        self.model.vars.push(Var {
            head,
            ty,
            initial: None,
            external: true,
            read_cost,
            write_cost: None,
            reported: !hidden,
        });
        let feeds = self.feeds(item, &signature.indices)?;
        let recorded = self.column_patterns(item);
        let stored = feeds.iter().enumerate().filter(|(_, feed)| !feed.expression());
        let inputs = self.each(stored, |this, (position, feed)| {
            let (head, free, args) = this.input_head(item, feed, &signature.indices)?;
            let better = if feed.is_single() { &[] } else { &feeds[..position] };
            let better = better.iter().map(|other| &other.pattern).chain(&recorded);
            let covered = this.covers(better.filter(|other| feed.overlaps(other)), &args, feed.span)?;
            let filter = covered.map(|covered| this.node(ExprKind::Not(Box::new(covered)), Type::Bool, feed.span));
            Ok(Input { head, var, args, filter, source: this.in_feed(feed, &free, |this| this.source(feed, ty))? })
        })?;
        self.model.inputs.extend(inputs);
        Ok(())
    }

    /// The family of a source's locations, its indices, and the location that they give.
    fn input_head(&mut self, item: ItemId, feed: &Feed, types: &[Type]) -> Res<(Head, Vec<Index>, Vec<Expr>)> {
        let mut free = Vec::new();
        let args = feed.pattern.iter().zip(types).map(|(slot, &ty)| match slot {
            Slot::Fixed(value) => Expr { kind: ExprKind::Const(value.clone()), ty, span: feed.span },
            Slot::Any(_) => read_index(*free.push_mut(self.new_instance_index(ty)), feed.span),
        });
        let args = args.collect();
        let mut head = Head { span: feed.span, ..self.head(item, &free) };
        if feed.fixed() > 0 {
            head.family.parts =
                vec![(format!("{}({})", self.full_name(item), self.pattern_text(feed, types)), free.len())];
        }
        if head.family.size().is_none() {
            let error = error(feed.span, "a schedule or a cycle can drive only finitely many locations");
            return self.fail(error.help("give one for each location, as in `f(1) := …`, or use an expression"));
        }
        self.limit_instances(&head.family, "an input", feed.span)?;
        Ok((head, free, args))
    }

    fn source(&mut self, feed: &Feed<'a>, ty: Type) -> Res<Source> {
        match feed.source {
            tree::Source::Expression(tree::Expr { kind: tree::ExprKind::Rows(rows), .. }) => self.schedule(rows, ty),
            tree::Source::Expression(_) => Err(Reported),
            tree::Source::Cycle(phases) => {
                let phases = self.each(*phases, |this, (value, delay)| {
                    let (value, delay) = (this.typed(value, ty), this.delay(delay));
                    Ok((value?, delay?))
                })?;
                if phases.iter().all(|(_, delay)| walk::is_zero(delay)) {
                    return self.fail(error(feed.span, "this cycle takes no time, so it would repeat without end"));
                }
                Ok(Source::Cycle(phases))
            }
        }
    }

    fn schedule(&mut self, rows: &[&[&'a tree::Expr<'a>]], ty: Type) -> Res<Source> {
        let changes = self.each(rows, |this, row| {
            let &[time, value] = *row else {
                let error = error(row[0].span, "each entry of a schedule is a time and a value");
                return this.fail(error.help("write `(0, a; 2.5, b; 7, c)`"));
            };
            let (time, value) = (this.typed(time, this.model.clock()), this.typed(value, ty));
            let time = time?;
            if matches!(&time.kind, ExprKind::Convert(from) if from.ty != Type::Float && walk::constant(from).is_some())
            {
                this.require(&time, &[])?;
            }
            Ok((time, value?))
        })?;
        let known: Vec<_> = changes.iter().filter_map(|(time, _)| Some((walk::constant(time)?, time.span))).collect();
        match known.windows(2).find(|pair| !value::order(pair[0].0, pair[1].0).is_ok_and(|order| order.is_lt())) {
            Some(pair) => self.fail(
                error(pair[1].1, "the times of a schedule must increase").label(pair[0].1, "this comes before it"),
            ),
            None => Ok(Source::Schedule(changes)),
        }
    }

    /// Notes the names that a file's column may have without being meant for an external function.
    pub(super) fn list_names(&mut self) {
        let declared = (0..self.items.len()).map(|item| self.full_name(item));
        let observed = self.model.observations.iter().map(|observation| observation.family.name());
        let traced = self.items.iter().flat_map(|item| {
            let columns = if let Declared::Trace(trace) = &item.declaration.kind { trace.columns } else { &[] };
            columns.iter().map(|column| self.family_in(item.scope, column.1.text, Vec::new()).name())
        });
        self.model.names = declared.chain(observed).chain(traced).collect();
    }
}
