//! Orders the nodes of a graph so that each comes after those that it leads to, and finds the cycles.

use crate::syntax::with_stack;

/// Nodes that all lead to one another.
pub struct Component {
    /// In increasing order.
    pub nodes: Vec<usize>,
    pub cyclic: bool,
}

/// The strongly connected components, each after those that it has edges to, by Tarjan's algorithm.
pub fn components(edges: &[Vec<usize>]) -> Vec<Component> {
    let mut search = Search { edges, lowest: vec![None; edges.len()], open: Vec::new(), found: Vec::new() };
    for node in 0..edges.len() {
        search.visit(node);
    }
    search.found
}

struct Search<'g> {
    edges: &'g [Vec<usize>],
    /// For a visited node, the lowest position in `open` that it reaches, or `CLOSED`.
    lowest: Vec<Option<usize>>,
    open: Vec<usize>,
    found: Vec<Component>,
}

const CLOSED: usize = usize::MAX;

impl Search<'_> {
    fn visit(&mut self, node: usize) -> usize {
        if let Some(lowest) = self.lowest[node] {
            return lowest;
        }
        let position = self.open.len();
        self.open.push(node);
        self.lowest[node] = Some(position);
        let edges = &self.edges[node];
        let lowest = edges.iter().map(|&next| with_stack(|| self.visit(next))).fold(position, usize::min);
        if lowest < position {
            self.lowest[node] = Some(lowest);
            return lowest;
        }
        let mut nodes = self.open.split_off(position);
        nodes.sort_unstable();
        for &member in &nodes {
            self.lowest[member] = Some(CLOSED);
        }
        self.found.push(Component { cyclic: nodes.len() > 1 || edges.contains(&node), nodes });
        CLOSED
    }
}
