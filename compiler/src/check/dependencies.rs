//! Finds recursion, and the order in which variables get their initial values.

use super::Checker;
use super::problems::error;
use crate::graph::{Component, components};
use crate::model::{Expr, ExprKind, StmtKind};
use crate::syntax::MAX_DEPTH;
use crate::walk;
use horolog_vm::Span;

impl Checker<'_> {
    pub(super) fn order_dependencies(&mut self) {
        self.mark_recursive_defs();
        self.refuse_recursive_rules();
        self.order_initial_values();
    }

    fn mark_recursive_defs(&mut self) {
        let calls: Vec<_> = self.model.defs.iter().map(|def| walk::defs_called(&def.body).collect()).collect();
        let components = components(&calls);
        for component in &components {
            component.nodes.iter().for_each(|&def| self.model.defs[def].recursive = component.cyclic);
        }
        let span = too_deep(&calls, &components).map(|def| self.model.defs[def].body.span);
        self.refuse_depth(span);
    }

    fn refuse_recursive_rules(&mut self) {
        let rules = &self.model.rules;
        let calls: Vec<_> = rules.iter().map(|rule| walk::rules_called(&rule.body).collect()).collect();
        let components = components(&calls);
        for Component { nodes, .. } in components.iter().filter(|component| component.cyclic) {
            let rule = &rules[nodes[0]];
            let returns =
                |kind: &StmtKind| matches!(kind, StmtKind::Call(callee, _) if nodes.binary_search(callee).is_ok());
            let call = walk::statements(&rule.body).find(|stmt| returns(&stmt.kind)).unwrap_or(&rule.body);
            let error = error(call.span, format!("the rule `{}` calls itself", rule.name));
            self.problems.add(error.help("rules do not recurse: repeat with a loop such as `while` or `for`"));
        }
        let span = too_deep(&calls, &components).map(|rule| rules[rule].body.span);
        self.refuse_depth(span);
    }

    fn refuse_depth(&mut self, body: Option<Span>) {
        if let Some(span) = body {
            self.problems.add(error(span, format!("the calls that start here are nested more than {MAX_DEPTH} deep")));
        }
    }

    /// The graph's nodes are the variables and then the functions.
    fn order_initial_values(&mut self) {
        let vars = &self.model.vars;
        let reads = |expr: Option<&Expr>| {
            let read = |part: &Expr| match part.kind {
                ExprKind::Var(var, _) => Some(var),
                ExprKind::Call(def, _) => Some(vars.len() + def),
                _ => None,
            };
            expr.into_iter().flat_map(walk::expressions).filter_map(read).collect()
        };
        let bodies = self.model.defs.iter().map(|def| Some(&def.body));
        let edges: Vec<_> = vars.iter().map(|var| var.initial.as_ref()).chain(bodies).map(reads).collect();
        for Component { nodes, cyclic } in components(&edges) {
            let Some(var) = vars.get(nodes[0]) else { continue };
            self.model.initialisation_order.push(nodes[0]);
            if let (true, Some(initial)) = (cyclic, &var.initial) {
                let title = format!("the initial value of `{}` depends on itself", var.head.family.name());
                self.problems.add(error(initial.span, title).help("compute it with a `def`, or set it in an agent"));
            }
        }
    }
}

/// The first node from which too long a chain of calls starts.
fn too_deep(calls: &[Vec<usize>], components: &[Component]) -> Option<usize> {
    let mut depths = vec![0; calls.len()];
    components.iter().flat_map(|component| component.nodes.iter().copied()).find(|&node| {
        depths[node] = 1 + calls[node].iter().map(|&callee| depths[callee]).max().unwrap_or(0);
        depths[node] > MAX_DEPTH
    })
}
