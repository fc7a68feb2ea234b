//! Gives nodes names that the language accepts.

use super::net::Identity;
use crate::check::TYPE_NAMES;
use crate::syntax::is_reserved;
use std::collections::{HashMap, HashSet};
use unicode_ident::{is_xid_continue, is_xid_start};
use unicode_normalization::UnicodeNormalization;

/// The names in use among places, or among transitions.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// For each name that was wanted again, the last number put after it.
    suffixes: HashMap<String, usize>,
}

impl Names {
    /// Labels have the first pick, and then the ids that need no change.
    pub fn assign(&mut self, nodes: &[&Identity]) -> Vec<String> {
        let mut uses = HashMap::<&str, usize>::new();
        nodes.iter().filter_map(|node| node.label.as_deref()).for_each(|label| *uses.entry(label).or_default() += 1);
        let labels = nodes.iter().map(|node| node.label.as_deref().filter(|label| uses[label] == 1));
        let by_label: Vec<_> = labels.map(|label| self.claim(label?)).collect();
        let by_id: Vec<_> =
            by_label.into_iter().zip(nodes).map(|(name, node)| name.or_else(|| self.claim(node.id))).collect();
        by_id.into_iter().zip(nodes).map(|(name, node)| name.unwrap_or_else(|| self.fresh(node.id))).collect()
    }

    /// A free name that is like the one wanted.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem = identifier(wanted);
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            let suffix = self.suffixes.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }

    fn claim(&mut self, wanted: &str) -> Option<String> {
        (identifier(wanted) == wanted && self.taken.insert(wanted.to_owned())).then(|| wanted.to_owned())
    }
}

fn identifier(text: &str) -> String {
    let mut name: String = text.nfc().map(|c| if is_xid_continue(c) { c } else { '_' }).collect();
    if !name.starts_with(|c| c == '_' || is_xid_start(c)) {
        name.insert(0, '_');
    }
    if is_reserved(&name) || TYPE_NAMES.contains(&name.as_str()) {
        name.push('_');
    }
    name
}
