//! What the text of a parallel block shows about its updates, and so how cheaply they can be kept until it writes.

use crate::lower::Lowering;
use crate::model::{Expr, LocalId, Stmt, StmtKind, Target, VarId};
use crate::walk;
use horolog_vm::program::Storage;
use std::collections::BTreeMap;

/// Up to this many updates wait in registers, and are compared in pairs.
const MOST_HELD_UPDATES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    Registers,
    /// No two are of one location, so they only need listing.
    List,
    /// The same, for a search, where they wait for a delay.
    Shelves,
    /// The runtime shows each branch its own, and looks for conflicts.
    Runtime,
}

/// For each variable that is written, which index each enclosing `forall` name is.
type Footprint = BTreeMap<VarId, Vec<usize>>;

impl Lowering<'_> {
    pub(super) fn keeping(&self, block: &Stmt, takes_time: bool) -> Keeping {
        if self.held_updates(block).is_some_and(|count| count <= MOST_HELD_UPDATES) {
            Keeping::Registers
        } else if let Some(footprint) = self.footprint(block, &[]).filter(|_| !self.options.unoptimised) {
            let fits = footprint.keys().all(|var| self.has_shelf_for(*var));
            if takes_time && fits { Keeping::Shelves } else { Keeping::List }
        } else {
            Keeping::Runtime
        }
    }

    /// The last part of a sequence, if none before it writes.
    fn only_writer<'s>(&self, parts: &'s [Stmt]) -> Option<&'s Stmt> {
        let (last, earlier) = parts.split_last()?;
        earlier.iter().all(|part| self.held_updates(part) == Some(0)).then_some(last)
    }

    /// How many updates the statement has, if each runs at most once and none can be read or replaced by another.
    fn held_updates(&self, stmt: &Stmt) -> Option<usize> {
        match &stmt.kind {
            StmtKind::Skip | StmtKind::Wait(_) | StmtKind::Assert(_) | StmtKind::Await(_, None) => Some(0),
            StmtKind::Update(Target::Out(..), _) => self.new_token_slots(),
            StmtKind::Update(..) | StmtKind::Observe(..) | StmtKind::Halt => Some(1),
            StmtKind::Sequence(parts) if !parts.is_empty() => self.held_updates(self.only_writer(parts)?),
            StmtKind::Sequence(_)
            | StmtKind::Parallel(_)
            | StmtKind::If(..)
            | StmtKind::Choose { .. }
            | StmtKind::Let(..)
            | StmtKind::After(..) => walk::parts(stmt).into_iter().map(|part| self.held_updates(part)).sum(),
            StmtKind::Call(rule, _) => self.held_updates(&self.model.rules[*rule].body),
            _ => None,
        }
    }

    /// What the statement writes, if it surely writes no location twice, nor one that it would for other values of
    /// the `names`.
    fn footprint(&self, stmt: &Stmt, names: &[LocalId]) -> Option<Footprint> {
        let position = |args: &[Expr], name: &LocalId| args.iter().position(|arg| walk::local(arg) == Some(*name));
        match &stmt.kind {
            StmtKind::Update(Target::Var(var, args), _)
                if matches!(self.program.variables[*var].storage, Storage::Dense(_)) =>
            {
                Some([(*var, names.iter().map(|name| position(args, name)).collect::<Option<_>>()?)].into())
            }
            StmtKind::Forall(binder, body) => {
                let names: Vec<_> = names.iter().copied().chain(binder.names.iter().map(|(name, _)| *name)).collect();
                self.footprint(body, &names)
            }
            StmtKind::Call(rule, args) => {
                let rule = &self.model.rules[*rule];
                let params: Option<Vec<_>> =
                    names.iter().map(|name| Some(rule.params[position(args, name)?].0)).collect();
                self.footprint(&rule.body, &params?)
            }
            StmtKind::Sequence(parts) if !parts.is_empty() => self.footprint(self.only_writer(parts)?, names),
            StmtKind::Parallel(_)
            | StmtKind::If(..)
            | StmtKind::Choose { .. }
            | StmtKind::Let(..)
            | StmtKind::After(..) => {
                let (mut all, together) = (Footprint::new(), matches!(stmt.kind, StmtKind::Parallel(_)));
                for part in walk::parts(stmt) {
                    for (var, positions) in self.footprint(part, names)? {
                        if all.insert(var, positions.clone()).is_some_and(|other| together || other != positions) {
                            return None;
                        }
                    }
                }
                Some(all)
            }
            _ => (self.held_updates(stmt) == Some(0)).then(Footprint::new),
        }
    }
}
