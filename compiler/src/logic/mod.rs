//! Splits each property into probes, which are compiled with the model, and a formula over their histories.

mod mentions;
mod observers;
mod present;
mod probes;
mod translate;

pub use observers::observers;

use crate::model::{Expr, Head, LocalId, Model, Probe};
use crate::uses::Usage;
use crate::walk;
use horolog_vm::formula::{Mention, Property, Term, Variable};
use horolog_vm::{Diagnostic, Span, Type};
use std::collections::HashMap;

/// With its functions, sums and `let`s written out, a formula has no more terms than this.
const MOST_TERMS: usize = 200_000;

/// The properties of a model, as the checker leaves them.
#[derive(Default)]
pub struct Stated {
    pub properties: Vec<(Head, Expr)>,
    /// The name and the type of what each quantifier binds.
    pub names: HashMap<LocalId, (String, Type)>,
}

type Translated<T> = Result<T, Diagnostic>;

/// The state of the work on one property.
struct Translation<'m> {
    model: &'m Model,
    usage: &'m Usage<'m>,
    stated: &'m Stated,
    head: &'m Head,
    /// The position in the model of the first of `probes`.
    first_probe: usize,
    probes: Vec<Probe>,
    /// Positions in `probes`, by their text with the bound names numbered.
    outlines: HashMap<String, usize>,
    variables: Vec<Variable>,
    /// For each variable, whether it can take infinitely many values.
    symbolic: Vec<bool>,
    mentions: Vec<Mention>,
    locals: HashMap<LocalId, Term>,
    /// The time of the innermost `@`.
    instant: Option<Term>,
    terms: usize,
    /// The combinations of values of the enclosing quantifiers over constant ranges.
    candidates: u64,
}

/// Gives the errors.
pub fn add_properties(model: &mut Model, stated: &Stated) -> Vec<Diagnostic> {
    let (mut probes, mut properties, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    let usage = Usage::of(model);
    for (head, formula) in &stated.properties {
        match translate(model, &usage, stated, head, formula, model.probes.len() + probes.len()) {
            Ok((property, own)) => {
                properties.push(property);
                probes.extend(own);
            }
            Err(error) => errors.push(error),
        }
    }
    let mentions = model.invariants.iter().map(|invariant| {
        let mut mentions = Vec::new();
        mentions::add_mentions(model, &invariant.condition, &HashMap::new(), &Term::Undef, &mut mentions);
        mentions
    });
    model.invariant_mentions = mentions.collect();
    model.probes.extend(probes);
    model.properties = properties;
    errors
}

fn translate(
    model: &Model,
    usage: &Usage,
    stated: &Stated,
    head: &Head,
    written: &Expr,
    first_probe: usize,
) -> Translated<(Property, Vec<Probe>)> {
    if let Some(sample) = walk::expressions(written).find(|part| usage.of_node(part).samples) {
        let help = "draw the sample in an agent, and keep it in a variable";
        return Err(Diagnostic::error("a property may not sample").at(sample.span).help(help));
    }
    let mut translation = Translation {
        model,
        usage,
        stated,
        head,
        first_probe,
        probes: Vec::new(),
        outlines: HashMap::new(),
        variables: head.family.indices.iter().map(|&ty| Variable { name: String::new(), ty }).collect(),
        symbolic: vec![false; head.indices.len()],
        mentions: Vec::new(),
        locals: head.indices.iter().copied().zip((0..).map(Term::Variable)).collect(),
        instant: None,
        terms: 0,
        candidates: 1,
    };
    let formula = translation.requirement(written)?;
    let Translation { probes, variables, mentions, .. } = translation;
    let (family, own) = (head.family.clone(), first_probe..first_probe + probes.len());
    Ok((Property { family, span: written.span, variables, formula, probes: own, mentions }, probes))
}

impl Translation<'_> {
    fn spend(&mut self, terms: usize, span: Span) -> Translated<()> {
        self.terms = self.terms.saturating_add(terms);
        if self.terms <= MOST_TERMS {
            return Ok(());
        }
        let title = format!("written out, this property has more than the limit of {MOST_TERMS} terms");
        Err(Diagnostic::error(title).at(span).help("put what is read at one instant under one `@`"))
    }

    fn with_locals<T>(&mut self, bound: Vec<(LocalId, Term)>, body: impl FnOnce(&mut Self) -> T) -> T {
        let hidden: Vec<_> = bound.into_iter().map(|(name, term)| (name, self.locals.insert(name, term))).collect();
        let result = body(self);
        self.locals.extend(hidden.into_iter().filter_map(|(name, term)| Some((name, term?))));
        result
    }

    fn at<T>(&mut self, instant: Option<Term>, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.instant, instant);
        let result = body(self);
        self.instant = outer;
        result
    }

    /// The time at which something that changes is read.
    fn instant(&self, span: Span) -> Translated<Term> {
        self.instant.clone().ok_or_else(|| needs_instant(span))
    }
}

pub fn needs_instant(span: Span) -> Diagnostic {
    let error = Diagnostic::error("this changes, so a property must say when it is read").at(span);
    error.help("write `e@t` for the value of `e` at time `t`")
}
