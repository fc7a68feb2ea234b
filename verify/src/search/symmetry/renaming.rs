//! A permutation of the members of each symmetric sort.

use horolog_vm::symmetry::Sort;

/// Members are numbered through all the sorts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renaming {
    starts: Vec<usize>,
    /// What each becomes.
    members: Vec<u32>,
}

impl Renaming {
    pub(super) fn identity(sorts: &[Sort]) -> Self {
        let mut starts = vec![0];
        sorts.iter().for_each(|sort| starts.push(starts[starts.len() - 1] + sort.size as usize));
        Self { members: (0..starts[sorts.len()] as u32).collect(), starts }
    }

    /// Renamings of which every other is a product: for each sort, a swap and a rotation.
    pub(super) fn generators(sorts: &[Sort]) -> Vec<Self> {
        let identity = Self::identity(sorts);
        let spans = identity.starts.windows(2).flat_map(|sort| [sort[0]..sort[1].min(sort[0] + 2), sort[0]..sort[1]]);
        let rotation = |span| {
            let mut renaming = identity.clone();
            <[u32]>::rotate_left(&mut renaming.members[span], 1);
            renaming
        };
        spans.map(rotation).collect()
    }

    pub(super) fn starts(&self) -> &[usize] {
        &self.starts
    }

    pub(super) fn members(&self) -> &[u32] {
        &self.members
    }

    /// Becomes the renaming that takes each member to its position in the list.
    pub(super) fn put_in_order(&mut self, order: &[u32]) {
        order.iter().zip(0..).for_each(|(&member, at)| self.members[member as usize] = at);
    }

    pub fn inverse(&self) -> Self {
        let mut inverse = self.clone();
        inverse.put_in_order(&self.members);
        inverse
    }

    /// This one, and then another.
    pub fn then(&self, next: &Self) -> Self {
        Self { members: self.members.iter().map(|&member| next.members[member as usize]).collect(), ..self.clone() }
    }
}
