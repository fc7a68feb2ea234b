//! Finds the members of a large sort that matter at some instants, without trying each.
//!
//! So `exists p, q: cs(p) and cs(q) and p != q` looks only at the pairs that are in their sections together.

use super::Monitor;
use super::instants::{Cut, Instants, Span};
use super::shape::Sifted;
use crate::term::{Leaning, Value};
use std::collections::HashMap;
use std::rc::Rc;

/// By the address of a shape.
pub type Sieves = HashMap<(usize, Leaning), Rc<Sieve>>;

pub struct Sieve {
    /// Each with its instants.
    members: Vec<(Value, Instants)>,
    /// All their spans in order of starts, each with the position of its member. A span is the root of those around it.
    spans: Vec<(Span, usize)>,
    /// For each span, the latest end beneath it.
    ends: Vec<Cut>,
}

impl Monitor<'_> {
    pub(super) fn sift(&mut self, sifted: &Sifted, leaning: Leaning, wanted: &Instants) -> Option<Instants> {
        let (sieve, mut found, mut spans) = (self.sieve(sifted, leaning)?, Vec::new(), Vec::new());
        wanted.spans().iter().for_each(|&span| overlapping(&sieve.spans, &sieve.ends, span, &mut found));
        found.sort_unstable();
        found.dedup();
        for (value, own) in found.into_iter().map(|member| &sieve.members[member]) {
            self.values[sifted.variable] = value.clone();
            let shared = self.instants(&sifted.shared, leaning, wanted)?;
            if !shared.is_empty() {
                spans.extend_from_slice(shared.intersection(own.clone()).spans());
            }
        }
        Some(Instants::union(spans))
    }

    fn sieve(&mut self, sifted: &Sifted, leaning: Leaning) -> Option<Rc<Sieve>> {
        let key = (std::ptr::from_ref(sifted).addr(), leaning);
        if !self.sieves.contains_key(&key) {
            let members = self.members(&sifted.domain)?.map(|value| {
                self.values[sifted.variable] = value.clone();
                Some((value, self.all_instants(&sifted.own, leaning)?))
            });
            let sieve = Sieve::new(members.collect::<Option<_>>()?);
            self.sieves.insert(key, Rc::new(sieve));
        }
        self.sieves.get(&key).cloned()
    }
}

impl Sieve {
    fn new(members: Vec<(Value, Instants)>) -> Self {
        let each = members.iter().enumerate();
        let mut spans: Vec<_> =
            each.flat_map(|(at, (_, own))| own.spans().iter().map(move |&span| (span, at))).collect();
        spans.sort_unstable_by_key(|(span, _)| span[0]);
        let mut ends: Vec<_> = spans.iter().map(|(span, _)| span[1]).collect();
        raise_ends(&mut ends);
        Self { members, spans, ends }
    }
}

/// Gives the latest of all.
fn raise_ends(ends: &mut [Cut]) -> Option<Cut> {
    let (before, rest) = ends.split_at_mut(ends.len() / 2);
    let (root, after) = rest.split_first_mut()?;
    *root = Some(*root).max(raise_ends(before)).max(raise_ends(after))?;
    Some(*root)
}

fn overlapping(spans: &[(Span, usize)], ends: &[Cut], wanted: Span, found: &mut Vec<usize>) {
    let root = spans.len() / 2;
    if ends.get(root).is_none_or(|&latest| latest <= wanted[0]) {
        return;
    }
    overlapping(&spans[..root], &ends[..root], wanted, found);
    let ([start, end], member) = spans[root];
    if start < wanted[1] {
        found.extend((end > wanted[0]).then_some(member));
        overlapping(&spans[root + 1..], &ends[root + 1..], wanted, found);
    }
}
