//! Finds an `await` or a loop in a parallel branch that waits for something that changes outside the branch,
//! which it would never see.

use crate::model::{Actor, Expr, ExprKind, Head, Model, Stmt, StmtKind, Target, Token, VarId};
use crate::syntax::with_stack;
use crate::uses::Usage;
use crate::walk;
use horolog_vm::{Diagnostic, Span};
use std::collections::{HashMap, HashSet};

/// Who runs a statement, or writes a variable.
#[derive(Clone, Copy, PartialEq)]
enum Who {
    Nobody,
    /// One actor, each of whose instances keeps to its own locations.
    Actor(usize),
    Several,
}

impl Who {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nobody, who) | (who, Self::Nobody) => who,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

/// The body of an actor or of a rule.
#[derive(Clone, Copy)]
struct Body<'m> {
    stmt: &'m Stmt,
    who: Who,
    is_rule: bool,
}

struct Search<'m> {
    model: &'m Model,
    usage: &'m Usage<'m>,
    writers: Vec<Who>,
    /// The rules that are called from a parallel branch.
    parallel_rules: HashSet<usize>,
    found: Vec<Diagnostic>,
}

/// The variables that the branches of a block update, and the branch at hand.
type Siblings<'s> = Option<(&'s HashMap<VarId, Who>, usize)>;

pub fn awaits(model: &Model, usage: &Usage) -> Vec<Diagnostic> {
    let writers = vec![Who::Nobody; model.vars.len()];
    let mut search = Search { model, usage, writers, parallel_rules: HashSet::new(), found: Vec::new() };
    let bodies = bodies(model, usage);
    for &(_, body) in &bodies {
        for (var, args) in updates(body.stmt) {
            search.writers[var] = search.writers[var].and(search.accessor(body, args));
        }
    }
    for (rule, body) in bodies {
        search.statement(body, body.stmt, rule.is_some_and(|rule| search.parallel_rules.contains(&rule)), None);
    }
    search.found
}

/// The bodies that can run, each before the rules that it calls, and with its rule if it is one's.
fn bodies<'m>(model: &'m Model, usage: &Usage) -> Vec<(Option<usize>, Body<'m>)> {
    let mut callers = vec![Who::Nobody; model.rules.len()];
    let mut bodies = Vec::new();
    let mut add = |rule: Option<usize>, stmt: &'m Stmt, actor: Who| {
        let who = rule.map_or(actor, |rule| callers[rule]);
        walk::rules_called(stmt).for_each(|callee| callers[callee] = callers[callee].and(who));
        bodies.extend((who != Who::Nobody).then_some((rule, Body { stmt, who, is_rule: rule.is_some() })));
    };
    for (position, actor) in model.actors.iter().enumerate() {
        walk::body_of(actor).into_iter().for_each(|stmt| add(None, stmt, Who::Actor(position)));
    }
    usage.rule_order.iter().rev().for_each(|&rule| add(Some(rule), &model.rules[rule].body, Who::Nobody));
    bodies
}

fn updates(root: &Stmt) -> impl Iterator<Item = (VarId, &[Expr])> {
    walk::statements(root).filter_map(|stmt| match &stmt.kind {
        StmtKind::Update(Target::Var(var, args), _) => Some((*var, args.as_slice())),
        _ => None,
    })
}

impl<'m> Search<'m> {
    fn head(&self, actor: usize) -> &'m Head {
        match &self.model.actors[actor] {
            Actor::Agent(agent) => &agent.head,
            Actor::Transition(transition) => &transition.head,
        }
    }

    /// Who reaches a location. The instances of a family share it unless their indices tell it apart; in a rule or a
    /// `def`, an argument that reads any bound name gets the benefit of the doubt.
    fn accessor(&self, body: Body, args: &[Expr]) -> Who {
        let Who::Actor(actor) = body.who else { return body.who };
        let head = self.head(actor);
        let own = match body.is_rule {
            _ if head.family.size() <= Some(1) => true,
            true => args.iter().flat_map(walk::expressions).any(|part| matches!(part.kind, ExprKind::Local(_))),
            false => head.indices.iter().all(|&index| args.iter().any(|arg| walk::local(arg) == Some(index))),
        };
        if own { body.who } else { Who::Several }
    }

    fn statement(&mut self, body: Body<'m>, stmt: &'m Stmt, parallel: bool, siblings: Siblings) {
        match &stmt.kind {
            StmtKind::Call(rule, _) if parallel => self.parallel_rules.extend([*rule]),
            StmtKind::Await(guard, _) if parallel => {
                self.found
                    .extend(self.outside_read(body, guard, siblings).map(|read| blind("`await`", stmt.span, read)));
            }
            StmtKind::While(guard, inner) | StmtKind::Repeat(inner, guard)
                if parallel && !self.may_end(guard, inner) =>
            {
                self.found.extend(self.outside_read(body, guard, siblings).map(|read| blind("loop", stmt.span, read)));
            }
            _ => {}
        }
        let (parts, parallel) = (walk::parts(stmt), parallel || walk::is_parallel(stmt));
        let written = matches!(stmt.kind, StmtKind::Parallel(_)).then(|| branch_writers(&parts));
        for (branch, part) in parts.into_iter().enumerate() {
            let siblings = written.as_ref().map(|written| (written, branch)).or(siblings);
            with_stack(|| self.statement(body, part, parallel, siblings));
        }
    }

    /// Whether a loop may change its own condition.
    fn may_end(&self, guard: &Expr, body: &Stmt) -> bool {
        let (uses, written): (_, HashSet<_>) = (self.usage.expr(guard), updates(body).map(|(var, _)| var).collect());
        let reads_written = |part: &Expr| match part.kind {
            ExprKind::Var(var, _) => written.contains(&var),
            ExprKind::Call(def, _) => self.usage.defs[def].variables,
            _ => false,
        };
        uses.clock
            || uses.samples
            || walk::rules_called(body).next().is_some()
            || walk::expressions(guard).any(reads_written)
    }

    /// The first thing in a guard, or in the functions that it calls, that changes outside the branch.
    fn outside_read(&self, body: Body<'m>, guard: &'m Expr, siblings: Siblings) -> Option<Span> {
        let (mut pending, mut seen) = (vec![(guard, body)], HashSet::new());
        while let Some((root, body)) = pending.pop() {
            for expr in walk::expressions(root) {
                let outside = match &expr.kind {
                    ExprKind::Query(..) | ExprKind::Attribute(Token::Head(_), _) => true,
                    ExprKind::Call(def, _) => {
                        let def_body = (&self.model.defs[*def].body, Body { is_rule: true, ..body });
                        pending.extend(seen.insert(*def).then_some(def_body));
                        self.model.defs[*def].external
                    }
                    ExprKind::Var(var, args) => {
                        let writer = self.writers[*var];
                        let branches = siblings.and_then(|(written, own)| Some((*written.get(var)?, Who::Actor(own))));
                        self.model.vars[*var].external
                            || writer != Who::Nobody && writer.and(self.accessor(body, args)) == Who::Several
                            || branches.is_some_and(|(writer, own)| writer != Who::Several && writer != own)
                    }
                    _ => false,
                };
                if outside {
                    return Some(expr.span);
                }
            }
        }
        None
    }
}

/// For each variable that a block updates, which branch does, counted as if it were an actor. A rule could update any.
fn branch_writers(branches: &[&Stmt]) -> HashMap<VarId, Who> {
    let mut written = HashMap::new();
    if branches.iter().all(|branch| walk::rules_called(branch).next().is_none()) {
        for (position, branch) in branches.iter().enumerate() {
            for (var, _) in updates(branch) {
                let who = written.entry(var).or_insert(Who::Nobody);
                *who = who.and(Who::Actor(position));
            }
        }
    }
    written
}

fn blind(what: &str, wait: Span, read: Span) -> Diagnostic {
    let inside = wait.file == read.file && (wait.start..wait.end).contains(&read.start);
    let error =
        Diagnostic::error(format!("this {what} is in a parallel branch, which sees nothing that changes outside it"));
    let error = if inside { error } else { error.at(wait) };
    error
        .label(read, "this changes outside the branch")
        .help("wait in a sequence `{ }` instead; to give up after a time, write `await g within d else …`")
}
