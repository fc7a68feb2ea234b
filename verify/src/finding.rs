//! The verdict on a property, with its witness or its constraint.

use crate::arithmetic::{Amount, Constraint, Cube, Linear, Ratio, Sorts, Undecidable};
use crate::general::{Leading, Query};
use crate::part::Case;
use crate::term::{Evaluator, Leaning, Vague, Value};
use crate::timeline::Timeline;
use horolog_vm::Decoder;
use horolog_vm::formula::{Mention, Subject};
use horolog_vm::report::{self, Exact, Requirement, Verdict};
use horolog_vm::{Program, Type};

/// A constraint shows no more alternatives than this.
const MOST_ALTERNATIVES: usize = 16;

/// What a run says of one instance of a property.
#[derive(Clone, Debug)]
pub struct Finding {
    /// A position in [`Program::properties`].
    pub property: usize,
    pub instance: usize,
    pub requirement: Requirement,
    /// Why it is pending, if not for the future's sake.
    pub trouble: Option<Trouble>,
    /// What a violation or a fault rests on.
    pub readings: Vec<Reading>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The verdict depends on something that has no value. The witness says where.
    Fault,
    /// An integer cannot be eliminated, and has too many values to try.
    Undecidable,
}

/// Part of the state, at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub subject: Subject,
    /// `None` where any may be meant.
    pub indices: Vec<Option<Exact>>,
    /// `None` where the witness does not say.
    pub time: Option<Exact>,
}

impl Reading {
    fn new(mention: &Mention, evaluator: Evaluator<'_>) -> Self {
        let constant = |term| evaluator.constant(term).map(|amount| amount.exact());
        let indices = mention.indices.iter().map(|index| index.as_ref().and_then(constant)).collect();
        Self { subject: mention.subject, indices, time: constant(&mention.time) }
    }

    /// For what an invariant mentions.
    pub fn at_the_end(mention: &Mention) -> Self {
        Self::new(mention, Evaluator { values: &[], timeline: None })
    }
}

impl Finding {
    /// From the gravest of its parts.
    pub(crate) fn new(property: usize, instance: usize, cases: &[Case<'_>], timeline: &Timeline<'_>) -> Self {
        let blank = |verdict: Verdict, trouble| Self {
            property,
            instance,
            requirement: verdict.into(),
            trouble,
            readings: Vec::new(),
        };
        let findings = cases.iter().map(|&case| {
            let mut finding = blank(Verdict::Holds, None);
            finding
                .decide(case, timeline)
                .map_or_else(|_| blank(Verdict::Pending, Some(Trouble::Undecidable)), |()| finding)
        });
        let calm = |finding: &Self| {
            let Requirement { verdict, constraint, .. } = &finding.requirement;
            (*verdict != Verdict::Violated, finding.trouble.is_none(), *verdict == Verdict::Holds, constraint.is_none())
        };
        findings.min_by_key(calm).unwrap_or_else(|| blank(Verdict::Holds, None))
    }

    fn decide(&mut self, case: Case<'_>, timeline: &Timeline<'_>) -> Result<(), Undecidable> {
        let holds = match case.part.is_claim {
            true => self.constrain(case, case.query(timeline, Leaning::SURELY), true)?,
            false => !case.is_violated(timeline, Leaning::POSSIBLY)?,
        };
        if holds {
            return Ok(());
        }
        let leaning = if case.is_violated(timeline, Leaning::SURELY)? {
            self.requirement.verdict = Verdict::Violated;
            Leaning::SURELY
        } else if case.is_violated(timeline, Leaning::OR_FAULT)? {
            (self.requirement.verdict, self.trouble) = (Verdict::Pending, Some(Trouble::Fault));
            Leaning::OR_FAULT
        } else {
            self.requirement.verdict = Verdict::Pending;
            if case.part.is_claim {
                self.constrain(case, case.query(timeline, Leaning::POSSIBLY), false)?;
            }
            return Ok(());
        };
        let leading = if case.part.is_claim { &[][..] } else { &case.part.plan.leading };
        let witness = if leading.is_empty() { None } else { case.query(timeline, leaning).earliest(leading)? };
        self.cite(case, timeline, leading.iter().zip(witness.into_iter().flatten()));
        Ok(())
    }

    /// Names the witness, and lists what is read for it.
    fn cite<'l>(
        &mut self,
        case: Case<'_>,
        timeline: &Timeline<'_>,
        witness: impl Iterator<Item = (&'l Leading, Value)>,
    ) {
        let (property, mut values) = (case.part.property, case.values());
        values[case.indices.len()..].fill(Value::Vague(Vague::Future));
        for (leading, value) in witness {
            let variable = &property.variables[leading.variable];
            if let Value::Number(number) = &value {
                let shown = number.as_constant().map(|amount| shown(timeline.program, variable.ty, amount));
                self.requirement.witness.extend(shown.map(|shown| (variable.name.clone(), shown)));
            }
            values[leading.variable] = value;
        }
        for mention in &property.mentions {
            let reading = Reading::new(mention, Evaluator { values: &values, timeline: Some(timeline) });
            if !self.readings.contains(&reading) {
                self.readings.push(reading);
            }
        }
    }

    /// Describes the numbers for which a claim is true, and tells whether there are any.
    fn constrain(&mut self, case: Case<'_>, query: Query<'_>, with_least: bool) -> Result<bool, Undecidable> {
        let (plan, variables) = (&case.part.plan, &case.part.property.variables);
        let numbers: Vec<_> = plan.leading.iter().take_while(|leading| leading.is_unknown).collect();
        let slots: Vec<_> = numbers.iter().map(|leading| leading.slot).collect();
        let (mut cubes, more) = query.solutions(&slots, MOST_ALTERNATIVES)?;
        if cubes.is_empty() {
            return Ok(false);
        }
        let sorts = Sorts(&plan.integers);
        let lower = |cube: &Cube| sorts.bounds(cube, &Linear::unknown(slots[0])).and_then(|bounds| bounds.lower);
        cubes.sort_by_key(lower);
        let name = |slot| {
            numbers.iter().find(|leading| leading.slot == slot).map_or("", |leading| &variables[leading.variable].name)
        };
        let alternatives = cubes.iter().map(|cube| Ok(conjunction(&without_redundancy(sorts, cube)?, &name)));
        let alternatives: Vec<_> = alternatives.chain(more.then(|| Ok("...".to_owned()))).collect::<Result<_, _>>()?;
        self.requirement.constraint = Some(alternatives.join(" or "));

        if let ([only], true) = (&numbers[..], with_least) {
            let bound = if more { query.lowest(only.slot)?.and_then(|lowest| lowest.bound) } else { lower(&cubes[0]) };
            let least = bound.map(|bound| least_within(sorts, &cubes[0], only.slot, bound));
            let variable = &variables[only.variable];
            let shown = least.map(|least| shown(query.timeline.program, variable.ty, &least));
            self.requirement.witness.extend(shown.map(|shown| (variable.name.clone(), shown)));
        }
        Ok(true)
    }
}

/// At a lower bound, or just after one that is left out.
fn least_within(sorts: Sorts<'_>, cube: &Cube, slot: usize, (bound, open): (Amount, bool)) -> Amount {
    let after = bound.plus(&Amount { rational: Ratio::ZERO, epsilon: Ratio::integer(open.into()) });
    let upper = sorts.bounds(cube, &Linear::unknown(slot)).and_then(|bounds| bounds.upper);
    match upper.filter(|(upper, shut_out)| *upper > bound && (upper, !shut_out) < (&after, true)) {
        Some((upper, _)) => bound.plus(&upper).times(&Ratio::fraction(1, 2)),
        None => after,
    }
}

fn shown(program: &Program, ty: Type, amount: &Amount) -> report::Value {
    match amount.to_i64() {
        Some(word) if ty.size().is_some() || matches!(ty, Type::Int | Type::Nat) => {
            Decoder(program).take_value(ty, &mut &[word][..])
        }
        _ => report::Value::Exact(amount.exact()),
    }
}

fn without_redundancy(sorts: Sorts<'_>, cube: &Cube) -> Result<Cube, Undecidable> {
    let mut needed = cube.clone();
    for position in (0..cube.len()).rev() {
        let tested = needed.remove(position);
        if sorts.is_feasible(needed.iter().chain([&sorts.opposite(&tested)]))? {
            needed.insert(position, tested);
        }
    }
    needed.sort_by_key(|one| (one.form.terms.len(), one.form.terms[0].0, one.form.terms[0].1.sign()));
    Ok(needed)
}

/// In the language's own words.
fn conjunction<'n>(cube: &Cube, name: &impl Fn(usize) -> &'n str) -> String {
    let comparison = |Constraint { form, strict }: &Constraint| {
        let (form, sign) = if form.terms[0].1.sign().is_gt() { (form.clone(), '<') } else { (form.negated(), '>') };
        let mut text = String::new();
        for (slot, coefficient) in &form.terms {
            text += if text.is_empty() {
                ""
            } else if coefficient.sign().is_gt() {
                " + "
            } else {
                " - "
            };
            if !coefficient.is_unit() {
                text += &format!("{} * ", Exact::from(coefficient.abs().big()));
            }
            text += name(*slot);
        }
        format!("{text} {sign}{} {}", if *strict { "" } else { "=" }, form.constant.negated().exact())
    };
    if cube.is_empty() { "true".to_owned() } else { cube.iter().map(comparison).collect::<Vec<_>>().join(" and ") }
}
