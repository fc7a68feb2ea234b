//! The states that have been found, in the order in which they were, which is breadth first.

use super::edges::Label;
use super::zone::Packed;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// What the allocator and the table add to a key or a zone.
const OVERHEAD_BYTES: usize = 48;

pub struct Node {
    pub parent: Option<u32>,
    pub label: Label,
    pub depth: u32,
    pub key: Arc<[u8]>,
    /// `None` once a larger zone has taken its place.
    pub zone: Option<Packed>,
}

#[derive(Default)]
pub struct Store {
    pub nodes: Vec<Node>,
    /// For each key, the nodes of which none covers another.
    buckets: FxHashMap<Arc<[u8]>, SmallVec<[u32; 4]>>,
    pub states: u64,
    loose_bytes: usize,
}

impl Store {
    pub fn covers(&self, key: &[u8], zone: &Packed) -> bool {
        let mut known = self.buckets.get(key).into_iter().flatten().rev();
        known.any(|&node| self.nodes[node as usize].zone.as_ref().is_some_and(|known| zone.is_within(known)))
    }

    pub fn add(&mut self, parent: Option<u32>, label: Label, key: &[u8], zone: Packed) {
        if self.covers(key, &zone) {
            return;
        }
        let key = self.buckets.get_key_value(key).map(|(known, _)| known.clone()).unwrap_or_else(|| {
            self.loose_bytes += key.len() + 2 * OVERHEAD_BYTES;
            key.into()
        });
        let bucket = self.buckets.entry(key.clone()).or_default();
        bucket.retain(|node| {
            let covered = self.nodes[*node as usize].zone.take_if(|known| known.is_within(&zone));
            covered
                .inspect(|covered| {
                    (self.states, self.loose_bytes) = (self.states - 1, self.loose_bytes - covered.bytes())
                })
                .is_none()
        });
        bucket.push(self.nodes.len() as u32);
        (self.states, self.loose_bytes) = (self.states + 1, self.loose_bytes + zone.bytes());
        let depth = parent.map_or(0, |parent| self.nodes[parent as usize].depth + 1);
        self.nodes.push(Node { parent, label, depth, key, zone: Some(zone) });
    }

    /// With room for the lists to grow once more.
    pub fn bytes(&self) -> usize {
        self.loose_bytes + self.nodes.len() * (size_of::<Node>() + OVERHEAD_BYTES)
    }

    /// The edges from the start to a node, and then another.
    pub fn way(&self, node: Option<u32>, last: &Label) -> Vec<Label> {
        let back = std::iter::successors(node, |&node| self.nodes[node as usize].parent);
        let mut labels: Vec<_> =
            [last].into_iter().chain(back.map(|node| &self.nodes[node as usize].label)).cloned().collect();
        labels.reverse();
        labels
    }
}
