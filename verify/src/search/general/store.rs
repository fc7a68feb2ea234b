//! The states that have been found, in the order in which they were, which is breadth first.

use super::label::{Label, labels};
use super::packed::Packed;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// What the allocator and the table add to a key or a zone.
const OVERHEAD_BYTES: usize = 48;

pub struct Node {
    parent: Option<u32>,
    /// Where the edges from its parent start in [`Store::legs`].
    leg: usize,
    pub key: Arc<[u8]>,
    /// `None` once a larger zone has taken its place.
    pub zone: Option<Packed>,
}

#[derive(Default)]
pub struct Store {
    pub nodes: Vec<Node>,
    legs: Vec<u8>,
    /// For each key, the nodes of which none covers another.
    buckets: FxHashMap<Arc<[u8]>, SmallVec<[u32; 4]>>,
    pub states: u64,
    loose_bytes: usize,
}

impl Store {
    /// Those that go with a key, the newest first.
    pub fn zones(&self, key: &[u8]) -> impl Iterator<Item = &Packed> {
        let bucket = self.buckets.get(key).map_or(&[][..], |bucket| bucket);
        bucket.iter().rev().filter_map(|&node| self.nodes[node as usize].zone.as_ref())
    }

    /// Unless it is covered, which it is known not to be by the first `tried` nodes.
    pub fn add(&mut self, parent: Option<u32>, leg: &[u8], (key, zone): (Arc<[u8]>, Packed), tried: usize) {
        let mut entry = match self.buckets.entry(key) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                self.loose_bytes += entry.key().len() + 2 * OVERHEAD_BYTES;
                entry.insert_entry(SmallVec::new())
            }
        };
        let mut untried = entry.get().iter().rev().take_while(|&&node| node as usize >= tried);
        if untried.any(|&node| self.nodes[node as usize].zone.as_ref().is_some_and(|known| zone.is_within(known))) {
            return;
        }
        entry.get_mut().retain(|node| {
            let covered = self.nodes[*node as usize].zone.take_if(|known| known.is_within(&zone));
            covered
                .inspect(|covered| {
                    (self.states, self.loose_bytes) = (self.states - 1, self.loose_bytes - covered.bytes())
                })
                .is_none()
        });
        entry.get_mut().push(self.nodes.len() as u32);
        (self.states, self.loose_bytes) = (self.states + 1, self.loose_bytes + zone.bytes());
        self.nodes.push(Node { parent, leg: self.legs.len(), key: entry.key().clone(), zone: Some(zone) });
        self.legs.extend_from_slice(leg);
    }

    /// With room for the lists to grow once more.
    pub fn bytes(&self) -> usize {
        self.loose_bytes + 2 * self.legs.len() + self.nodes.len() * (size_of::<Node>() + OVERHEAD_BYTES)
    }

    /// The edges from the start to a node, and then some more.
    pub fn way(&self, node: Option<u32>, last: &[u8]) -> Vec<Label> {
        let leg_to = |node: u32| {
            let end = self.nodes.get(node as usize + 1).map_or(self.legs.len(), |next| next.leg);
            &self.legs[self.nodes[node as usize].leg..end]
        };
        let back: Vec<_> = std::iter::successors(node, |&node| self.nodes[node as usize].parent).map(leg_to).collect();
        back.into_iter().rev().chain([last]).flat_map(labels).collect()
    }
}
