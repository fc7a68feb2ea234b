//! Turns a formula into goals, in the order in which a search should meet them.
//!
//! Each variable, read and conditional term gets a *slot*. A read is done as early as its time and indices allow, so
//! that a quantifier's range is cut into the pieces of the run before the quantifiers within it are tried.

use crate::quantifiers::{
    chain_from, instants, is_negative_free, is_timed_read, mentioned, outermost_times, subformulas,
};
use horolog_vm::formula::{Comparison, Domain, Formula, Operation, Property, Quantified, Read, Term, VariableId};

pub type Slot = usize;

/// The variables of its terms are slots. Those that a goal fills can be read by all that follow it.
#[derive(Debug)]
pub enum Goal {
    Any(Vec<Vec<Goal>>),
    Never(Vec<Goal>),
    /// Is worked out whole, as if under two negations, so that what follows is not met again for each way to meet it.
    Exists(Vec<Goal>),
    Compare(Term, Comparison, Term),
    /// Makes the slot an unknown.
    Number {
        slot: Slot,
        from_zero: bool,
        outermost: bool,
    },
    Range(Slot, Term, Term),
    Set(Slot, Vec<Term>),
    Read {
        slot: Slot,
        read: Read,
    },
    /// Goes on with the unknown confined to one stretch at a time, in which the probes change but little. Their
    /// indices are given where they are known by then.
    Narrow(Slot, Vec<(usize, Option<Vec<Term>>)>),
    Select {
        slot: Slot,
        test: (Term, Comparison, Term),
        yes: Term,
        no: Term,
    },
    /// Joins truths, each 0 or 1: the slot is `decisive` if one of them is, even if another has no value.
    Join {
        slot: Slot,
        truths: Vec<Term>,
        decisive: bool,
    },
}

#[derive(Debug, Default)]
pub struct Plan {
    pub goals: Vec<Goal>,
    /// For each slot, the number of negations around it. The first slots are the indices of the property.
    pub negations: Vec<u32>,
    pub integers: Vec<bool>,
    /// For each slot, whether it is a variable over numbers.
    pub unknowns: Vec<bool>,
    /// The variables of the quantifiers that the formula starts with.
    pub leading: Vec<Leading>,
}

#[derive(Clone, Copy, Debug)]
pub struct Leading {
    pub variable: VariableId,
    pub slot: Slot,
    pub is_unknown: bool,
}

/// A list of goals that is being made.
#[derive(Default)]
struct Block {
    goals: Vec<Goal>,
    negations: u32,
}

struct Planner<'a> {
    property: &'a Property,
    outermost: Vec<bool>,
    plan: Plan,
    /// The innermost last.
    blocks: Vec<Block>,
    /// For each slot, the block that fills it.
    homes: Vec<usize>,
    slots: Vec<Option<Slot>>,
}

impl Plan {
    pub fn new(property: &Property, formula: &Formula) -> Self {
        let mut planner = Planner {
            property,
            outermost: outermost_times(property),
            plan: Self::default(),
            blocks: vec![Block::default()],
            homes: Vec::new(),
            slots: vec![None; property.variables.len()],
        };
        for index in 0..property.family.indices.len() {
            planner.slots[index] = Some(planner.slot(0, false));
        }
        match formula {
            Formula::Exists(first) => planner.plan.leading = planner.exists(first),
            _ => planner.formula(formula),
        }
        Self { goals: planner.blocks.remove(0).goals, ..planner.plan }
    }
}

impl Planner<'_> {
    fn slot(&mut self, block: usize, is_unknown: bool) -> Slot {
        self.homes.push(block);
        self.plan.unknowns.push(is_unknown);
        self.plan.negations.push(self.blocks[block].negations);
        self.plan.integers.push(false);
        self.homes.len() - 1
    }

    fn local_slot(&mut self) -> Slot {
        self.slot(self.blocks.len() - 1, false)
    }

    fn add(&mut self, goals: impl IntoIterator<Item = Goal>) {
        self.blocks.last_mut().into_iter().zip([goals]).for_each(|(block, goals)| block.goals.extend(goals));
    }

    fn block(&mut self, negations: u32, fill: impl FnOnce(&mut Self)) -> Vec<Goal> {
        let negations = self.blocks.last().map_or(0, |outer| outer.negations) + negations;
        self.blocks.push(Block { goals: Vec::new(), negations });
        fill(self);
        self.blocks.pop().unwrap_or_default().goals
    }

    fn formula(&mut self, formula: &Formula) {
        match formula {
            Formula::All(parts) => {
                let mut parts: Vec<_> = parts.iter().collect();
                parts.sort_by_cached_key(|part| effort(part));
                let last_denial = parts.iter().rposition(|part| matches!(part, Formula::Never(_)));
                for (position, part) in parts.into_iter().enumerate() {
                    match part {
                        Formula::Exists(first) if Some(position) < last_denial && first.domain == Domain::Numbers => {
                            self.apart(part, first, 2, Goal::Exists);
                        }
                        _ => self.formula(part),
                    }
                }
            }
            Formula::Any(parts) => {
                let mut ways: Vec<_> = parts.iter().map(|part| self.block(0, |this| this.formula(part))).collect();
                ways.sort_by_key(|way| !matches!(way[..], [Goal::Compare(..)]));
                self.add([Goal::Any(ways)]);
            }
            Formula::Exists(first) => {
                let goals = self.block(0, |this| drop(this.exists(first)));
                self.add(goals);
            }
            Formula::Never(first) => self.apart(formula, first, 1, Goal::Never),
            Formula::Compare(a, comparison, b) => {
                let goal = Goal::Compare(self.term(a), *comparison, self.term(b));
                self.add([goal]);
            }
        }
    }

    /// Adds a quantifier that is a search of its own.
    fn apart(&mut self, formula: &Formula, first: &Quantified, negations: u32, goal: fn(Vec<Goal>) -> Goal) {
        let outer = self.homes.len();
        let goals = self.block(negations, |this| drop(this.exists(first)));
        self.narrow(formula, &goals, outer);
        self.add([goal(goals)]);
    }

    fn exists(&mut self, first: &Quantified) -> Vec<Leading> {
        let (quantifiers, matrix) = chain_from(first);
        let leading = quantifiers.into_iter().map(|quantified| self.bind(quantified)).collect();
        self.formula(matrix);
        leading
    }

    fn bind(&mut self, Quantified { variable, domain, .. }: &Quantified) -> Leading {
        let (is_unknown, ty) = (*domain == Domain::Numbers, self.property.variables[*variable].ty);
        let slot = self.slot(self.blocks.len() - 1, is_unknown);
        self.plan.integers[slot] = is_unknown && ty.is_integer();
        let goal = match domain {
            Domain::Numbers => {
                Goal::Number { slot, from_zero: is_negative_free(ty), outermost: self.outermost[*variable] }
            }
            Domain::Range(lo, hi) => Goal::Range(slot, self.term(lo), self.term(hi)),
            Domain::Set(members) => Goal::Set(slot, self.terms(members)),
        };
        self.add([goal]);
        self.slots[*variable] = Some(slot);
        Leading { variable: *variable, slot, is_unknown }
    }

    /// What a negation denies is worked out whole, so the instants that it is tied to should span little of the run.
    fn narrow(&mut self, denial: &Formula, goals: &[Goal], outer: Slot) {
        let is_outer = |slot: Slot| slot < outer || self.homes[slot] < self.blocks.len();
        let mut probes = Vec::new();
        each_read(goals, &mut |read| {
            let is_inner = |term: &Term| matches!(term, Term::Variable(slot) if !is_outer(*slot));
            let known = !read.indices.iter().any(|index| index.contains(is_inner));
            probes.extend(read.time.is_some().then(|| (read.probe, known.then(|| read.indices.clone()))));
        });
        let tied = instants(denial, self.property).into_iter().filter_map(|variable| self.slots[variable]);
        let tied: Vec<_> =
            tied.filter(|&slot| slot < outer && self.plan.unknowns[slot] && !probes.is_empty()).collect();
        self.add(tied.into_iter().map(|slot| Goal::Narrow(slot, probes.clone())));
    }

    fn terms(&mut self, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn term(&mut self, term: &Term) -> Term {
        match term {
            Term::Undef | Term::Number(_) => term.clone(),
            Term::Variable(variable) => self.slots[*variable].map_or(Term::Undef, Term::Variable),
            Term::Read(read) => self.read(read),
            Term::Apply(operation @ (Operation::Least | Operation::Greatest), operands) => {
                let keeps = if *operation == Operation::Least { Comparison::Le } else { Comparison::Ge };
                self.terms(operands)
                    .into_iter()
                    .reduce(|best, next| self.extreme(best, keeps, next))
                    .unwrap_or(Term::Undef)
            }
            Term::Apply(operation, operands) => Term::Apply(*operation, self.terms(operands)),
            Term::If(test, yes, no) => {
                let (yes, no) = (self.term(yes), self.term(no));
                if let Some(test) = (!quantifies(test)).then(|| self.test(test)).flatten() {
                    return self.select(test, yes, no);
                }
                let slot = self.local_slot();
                let ways = [((**test).clone(), yes), (!(**test).clone(), no)].map(|(test, value)| {
                    let mut goals = self.block(0, |this| this.formula(&test));
                    goals.push(Goal::Set(slot, vec![value]));
                    goals
                });
                self.add([Goal::Any(ways.into())]);
                Term::Variable(slot)
            }
        }
    }

    /// One comparison that is as true as the formula, unless that has a quantifier.
    fn test(&mut self, formula: &Formula) -> Option<(Term, Comparison, Term)> {
        let (parts, decisive) = match formula {
            Formula::Compare(a, comparison, b) => return Some((self.term(a), *comparison, self.term(b))),
            Formula::All(parts) => (parts, false),
            Formula::Any(parts) => (parts, true),
            Formula::Exists(_) | Formula::Never(_) => return None,
        };
        let truth = |part| self.test(part).map(|test| self.select(test, Term::integer(1), Term::integer(0)));
        let (truths, slot) = (parts.iter().map(truth).collect::<Option<_>>()?, self.local_slot());
        self.add([Goal::Join { slot, truths, decisive }]);
        Some((Term::Variable(slot), Comparison::Gt, Term::integer(0)))
    }

    fn select(&mut self, test: (Term, Comparison, Term), yes: Term, no: Term) -> Term {
        let slot = self.local_slot();
        self.add([Goal::Select { slot, test, yes, no }]);
        Term::Variable(slot)
    }

    /// The better of two, or the one that is not `undef`.
    fn extreme(&mut self, a: Term, keeps: Comparison, b: Term) -> Term {
        let better = self.select((a.clone(), keeps, b.clone()), a.clone(), b.clone());
        let unless_b = self.select((b.clone(), Comparison::Eq, Term::Undef), a.clone(), better);
        self.select((a, Comparison::Eq, Term::Undef), b, unless_b)
    }

    fn read(&mut self, Read { probe, indices, time, initial }: &Read) -> Term {
        let [time, initial] = [time, initial].map(|term| term.as_ref().map(|term| self.term(term)));
        let read = Read { probe: *probe, indices: self.terms(indices), time, initial };
        let mut block = 0;
        for term in read.indices.iter().chain(&read.time).chain(&read.initial) {
            term.visit(&mut |part| {
                if let Term::Variable(slot) = *part {
                    block = block.max(self.homes[slot]);
                }
            });
        }
        let same = |goal: &Goal| match goal {
            Goal::Read { slot, read: done } if *done == read => Some(*slot),
            _ => None,
        };
        let done = self.blocks[block].goals.iter().find_map(same);
        Term::Variable(done.unwrap_or_else(|| {
            let slot = self.slot(block, false);
            self.blocks[block].goals.push(Goal::Read { slot, read });
            slot
        }))
    }
}

/// Constraints come before reads, which they confine, and those before quantifiers.
fn effort(formula: &Formula) -> (bool, bool, usize) {
    let (quantifies, mut reads) = (quantifies(formula), false);
    formula.visit(&mut |term| reads |= is_timed_read(term));
    (quantifies, reads, if reads && !quantifies { mentioned(formula).last().map_or(0, |&last| last) } else { 0 })
}

fn quantifies(formula: &Formula) -> bool {
    let mut found = false;
    subformulas(formula, &mut |part| found |= matches!(part, Formula::Exists(_) | Formula::Never(_)));
    found
}

fn each_read<'a>(goals: &'a [Goal], visit: &mut impl FnMut(&'a Read)) {
    for goal in goals {
        match goal {
            Goal::Any(ways) => ways.iter().for_each(|way| each_read(way, visit)),
            Goal::Never(inner) | Goal::Exists(inner) => each_read(inner, visit),
            Goal::Read { read, .. } => visit(read),
            _ => {}
        }
    }
}
