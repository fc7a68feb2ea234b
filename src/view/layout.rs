//! The file in which a page saves where its nodes are.

use crate::{Error, loader, stored};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const VERSION: u64 = 1;

/// The positions of a net's nodes, as a page has saved them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    #[serde(flatten)]
    heading: stored::Heading,
    positions: BTreeMap<String, [f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bends: Option<Vec<Bend>>,
}

/// The corners of the arcs between two nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bend {
    from: String,
    to: String,
    points: Vec<[f64; 2]>,
}

impl Layout {
    /// Reads a layout file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = loader::read(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
        stored::parse(&text, "layout", VERSION).map_err(|problem| stored::refusal(path, problem))
    }
}
