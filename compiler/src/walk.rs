//! Lists the parts of checked expressions and statements, without recursion.

use crate::model::*;

/// A node and all that is beneath it, in the order written.
pub fn preorder<'m, T: 'm>(root: &'m T, children: fn(&'m T) -> Vec<&'m T>) -> impl Iterator<Item = &'m T> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(children(node).into_iter().rev());
        Some(node)
    })
}

/// An expression and all those within it.
pub fn expressions(root: &Expr) -> impl Iterator<Item = &Expr> {
    preorder(root, operands)
}

/// A statement and all those within it.
pub fn statements(root: &Stmt) -> impl Iterator<Item = &Stmt> {
    preorder(root, parts)
}

pub fn operands(expr: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &expr.kind {
        Const(_) | Knob(..) | Local(_) | Now | Interrupted | Remaining => Vec::new(),
        Var(_, args) | Table(_, args) | Call(_, args) | Builtin(_, args) | Sample(_, args) => args.iter().collect(),
        Convert(a) | Not(a) | Negate(a) | Counted(_, _, a) => vec![a],
        At(a, b) | Logic(_, a, b) | Compare(_, a, b) | Arithmetic(_, a, b) | Let(_, a, b) => vec![a, b],
        If(a, b, c) => vec![a, b, c],
        Pick(choices) => choices.iter().flat_map(|(weight, value)| [weight, value]).collect(),
        Fold(_, binder, body) => of_binder(binder).chain([&**body]).collect(),
        Query(_, place) | Attribute(Token::Head(place), _) => place.args.iter().collect(),
        Attribute(Token::In(arc) | Token::Out(arc), _) => arc.iter().flat_map(of_arc_ref).collect(),
        Attribute(Token::Got(_) | Token::Arriving, _) => Vec::new(),
        Took(arc) | Gave(arc) => of_arc_ref(arc).iter().collect(),
    }
}

/// Those that are values, and no indices or domains.
pub fn operands_mut(expr: &mut Expr) -> Vec<&mut Expr> {
    use ExprKind::*;
    match &mut expr.kind {
        Call(_, args) | Builtin(_, args) | Sample(_, args) => args.iter_mut().collect(),
        Convert(a) | Not(a) | Negate(a) | At(a, _) | Fold(_, _, a) => vec![a],
        Logic(_, a, b) | Compare(_, a, b) | Arithmetic(_, a, b) | Let(_, a, b) => vec![a, b],
        If(a, b, c) => vec![a, b, c],
        _ => Vec::new(),
    }
}

/// Expands to the statements directly within a statement's kind, borrowed as that is.
macro_rules! parts_of {
    ($kind:expr, $($borrow:tt)+) => {{
        use StmtKind::*;
        match $kind {
            Sequence(parts) | Parallel(parts) => parts.into_iter().collect(),
            Forall(_, a) | For(_, a) | After(a, _) | Let(_, _, a) | While(_, a) | Repeat(a, _) | Loop(a) => vec![a],
            If(_, a, b) | Choose { body: a, ifnone: b, .. } => vec![a, b],
            Await(_, Some(within)) | Put(_, _, Some(within)) | Get(_, _, Some(within)) => {
                vec![$($borrow)+ within.otherwise]
            }
            Skip | Halt | Update(..) | Call(..) | Wait(_) | Observe(..) | Assert(_) => Vec::new(),
            Await(_, None) | Put(_, _, None) | Get(_, _, None) => Vec::new(),
        }
    }};
}

pub fn parts(stmt: &Stmt) -> Vec<&Stmt> {
    parts_of!(&stmt.kind, &)
}

pub fn parts_mut(stmt: &mut Stmt) -> Vec<&mut Stmt> {
    parts_of!(&mut stmt.kind, &mut)
}

/// The delay that a statement itself names.
pub fn delay_of(stmt: &Stmt) -> Option<&Delay> {
    match &stmt.kind {
        StmtKind::After(_, delay) | StmtKind::Wait(delay) => Some(delay),
        StmtKind::Await(_, within) | StmtKind::Put(_, _, within) | StmtKind::Get(_, _, within) => {
            within.as_ref().map(|within| &within.delay)
        }
        _ => None,
    }
}

/// The expressions of a statement itself, but for its delay.
pub fn of_statement(stmt: &Stmt) -> Vec<&Expr> {
    use StmtKind::*;
    match &stmt.kind {
        Skip | Halt | Sequence(_) | Parallel(_) | After(..) | Loop(_) | Wait(_) => Vec::new(),
        Update(Target::Var(_, args), value) | Observe(_, args, value) => args.iter().chain([value]).collect(),
        Update(Target::Out(arc, _), value) => arc.iter().flat_map(of_arc_ref).chain([value]).collect(),
        Forall(binder, _) | For(binder, _) | Choose { binder, .. } => of_binder(binder).collect(),
        If(a, ..) | Let(_, a, _) | While(a, _) | Repeat(_, a) | Await(a, _) | Assert(a) => vec![a],
        Call(_, args) => args.iter().collect(),
        Put(place, attributes, _) => place.args.iter().chain(attributes.iter().map(|(_, value)| value)).collect(),
        Get(place, ..) => place.args.iter().collect(),
    }
}

pub fn of_binder(binder: &Binder) -> impl Iterator<Item = &Expr> {
    let domains = binder.names.iter().flat_map(|(_, domain)| match domain {
        Domain::Sort(_) => Vec::new(),
        Domain::Range(lo, hi) => vec![lo, hi],
        Domain::Set(members) => members.iter().collect(),
    });
    domains.chain(&binder.filter)
}

pub fn of_delay(delay: &Delay) -> Vec<&Expr> {
    match delay {
        Delay::Exactly(length) => vec![length],
        Delay::Between(lo, hi) => std::iter::once(lo).chain(hi).collect(),
    }
}

pub fn of_arc(arc: &Arc) -> impl Iterator<Item = &Expr> {
    arc.each.iter().flat_map(of_binder).chain(&arc.weight).chain(&arc.place.args)
}

/// A `take` or a `give`, and all the choices within it.
pub fn selections(root: &Selection) -> impl Iterator<Item = &Selection> {
    preorder(root, |selection| match selection {
        Selection::Arcs(..) => Vec::new(),
        Selection::If(_, yes, no) => vec![yes, no],
        Selection::Let(_, _, body) => vec![body],
        Selection::Pick(choices, _) => choices.iter().map(|(_, choice)| choice).collect(),
    })
}

pub fn of_selection(root: &Selection) -> impl Iterator<Item = &Expr> {
    selections(root).flat_map(|selection| match selection {
        Selection::Arcs(arcs, _) => arcs.iter().flat_map(of_arc_ref).collect(),
        Selection::If(value, ..) | Selection::Let(_, value, _) => vec![value],
        Selection::Pick(choices, _) => choices.iter().map(|(weight, _)| weight).collect(),
    })
}

fn of_arc_ref(arc: &ArcRef) -> &[Expr] {
    match arc {
        ArcRef::Arc(_) => &[],
        ArcRef::Place(place) => &place.args,
    }
}

pub fn transitions(model: &Model) -> impl DoubleEndedIterator<Item = &Transition> {
    model
        .actors
        .iter()
        .filter_map(|actor| if let Actor::Transition(transition) = actor { Some(&**transition) } else { None })
}

pub fn agents(model: &Model) -> impl Iterator<Item = &Agent> {
    model.actors.iter().filter_map(|actor| if let Actor::Agent(agent) = actor { Some(agent) } else { None })
}

/// The body of an agent, or the FI of a transition.
pub fn body_of(actor: &Actor) -> Option<&Stmt> {
    match actor {
        Actor::Agent(agent) => Some(&agent.body),
        Actor::Transition(transition) => transition.action.as_ref(),
    }
}

/// Every statement of a model.
pub fn all_statements(model: &Model) -> impl Iterator<Item = &Stmt> {
    model.actors.iter().filter_map(body_of).chain(model.rules.iter().map(|rule| &rule.body)).flat_map(statements)
}

/// The conditions and values that a run evaluates again and again.
pub fn all_expressions(model: &Model) -> impl Iterator<Item = &Expr> {
    (all_statements(model).flat_map(of_statement))
        .chain(transitions(model).flat_map(|transition| &transition.when))
        .chain(model.defs.iter().map(|def| &def.body))
        .chain(model.invariants.iter().map(|invariant| &invariant.condition))
        .chain(model.averages.iter().map(|average| &average.value))
        .chain(model.probes.iter().map(|probe| &probe.value))
}

/// Visits every statement of a model.
pub fn for_each_statement(model: &mut Model, visit: &mut dyn FnMut(&mut Stmt)) {
    let mut pending: Vec<_> = model.rules.iter_mut().map(|rule| &mut rule.body).collect();
    for actor in &mut model.actors {
        match actor {
            Actor::Agent(agent) => pending.push(&mut agent.body),
            Actor::Transition(transition) => pending.extend(&mut transition.action),
        }
    }
    while let Some(stmt) = pending.pop() {
        visit(stmt);
        pending.extend(parts_mut(stmt));
    }
}

/// The value of a constant expression.
pub fn constant(expr: &Expr) -> Option<&Value> {
    if let ExprKind::Const(value) = &expr.kind { Some(value) } else { None }
}

/// The value of a constant of an integer type.
pub fn integer(expr: &Expr) -> Option<i64> {
    if let Some(&Value::Int(value)) = constant(expr) { Some(value) } else { None }
}

/// The bound name that an expression is, converted or not.
pub fn local(expr: &Expr) -> Option<LocalId> {
    match &expr.kind {
        ExprKind::Local(local) => Some(*local),
        ExprKind::Convert(inner) => local(inner),
        _ => None,
    }
}

/// Whether a delay is surely no delay at all.
pub fn is_zero(delay: &Delay) -> bool {
    let (Delay::Exactly(longest) | Delay::Between(_, Some(longest))) = delay else { return false };
    match constant(longest) {
        Some(Value::Int(length)) => *length == 0,
        Some(Value::Exact(length)) => num_traits::Zero::is_zero(length),
        Some(Value::Float(length)) => *length == 0.0,
        _ => false,
    }
}

pub fn defs_called(root: &Expr) -> impl Iterator<Item = DefId> {
    expressions(root).filter_map(|expr| if let ExprKind::Call(def, _) = expr.kind { Some(def) } else { None })
}

pub fn rules_called(root: &Stmt) -> impl Iterator<Item = RuleId> {
    statements(root).filter_map(|stmt| if let StmtKind::Call(rule, _) = stmt.kind { Some(rule) } else { None })
}

/// Whether the parts of a statement run as parallel branches.
pub fn is_parallel(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Parallel(_) | StmtKind::Forall(..) => true,
        StmtKind::After(body, _) => matches!(body.kind, StmtKind::Call(..)),
        _ => false,
    }
}
