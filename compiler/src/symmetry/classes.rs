//! Groups the places between which values can flow, and keeps what is known of each group.

use horolog_vm::Type;

/// Somewhere that a value can be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node(usize);

/// Is joined by all whose values are told apart.
pub const DISTINGUISHED: Node = Node(0);

/// A sort with more members than this would cost more to put in order than it could save.
const MOST_MEMBERS: u64 = 1 << 16;

/// What is done with a value, beside moving it about.
#[derive(Clone, Copy)]
pub enum Use {
    /// It is an index of this type, or takes each value of the type in turn.
    RangesOver(Type),
    /// It is checked to be within these bounds.
    Within(i64, i64),
    Constant(i64),
}

pub struct Classes {
    parents: Vec<usize>,
    uses: Vec<(Node, Use)>,
}

impl Classes {
    pub fn new() -> Self {
        Self { parents: vec![DISTINGUISHED.0], uses: Vec::new() }
    }

    pub fn node(&mut self) -> Node {
        self.parents.push(self.parents.len());
        Node(self.parents.len() - 1)
    }

    pub fn note(&mut self, node: Node, usage: Use) {
        self.uses.push((node, usage));
    }

    fn root(&mut self, Node(mut at): Node) -> usize {
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    pub fn join(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
        Node(a.min(b))
    }

    /// The type of each class whose values are interchangeable, and which of those a node is in.
    pub fn finish(mut self) -> (Vec<Type>, impl Fn(Node) -> Option<usize>) {
        let roots: Vec<_> = (0..self.parents.len()).map(|at| self.root(Node(at))).collect();
        let mut types = vec![None; roots.len()];
        for &(Node(at), usage) in &self.uses {
            if let Use::RangesOver(ty) = usage {
                types[roots[at]] = Some(ty).filter(|ty| *ty != Type::Bool);
            }
        }
        types[DISTINGUISHED.0] = None;
        for &(Node(at), usage) in &self.uses {
            types[roots[at]].take_if(|ty| !treats_alike(usage, *ty));
        }
        let mut kept = Vec::new();
        let mut number = |ty| {
            kept.push(ty);
            kept.len() - 1
        };
        let positions: Vec<_> = types.into_iter().map(|ty| ty.map(&mut number)).collect();
        (kept, move |Node(at)| positions[roots[at]])
    }
}

fn treats_alike(usage: Use, ty: Type) -> bool {
    let Some((lo, hi)) = ty.bounds() else { return false };
    match usage {
        Use::RangesOver(other) => other == ty && ty.size().is_some_and(|size| (2..=MOST_MEMBERS).contains(&size)),
        Use::Within(least, most) => least <= lo && hi <= most,
        Use::Constant(value) => !(lo..=hi).contains(&value),
    }
}
