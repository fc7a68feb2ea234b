//! A place/transition net, with its pages and references resolved.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Net<'a> {
    pub places: Vec<Place<'a>>,
    pub transitions: Vec<Transition<'a>>,
}

/// What the file calls a node.
pub struct Identity<'a> {
    pub id: &'a str,
    pub label: Option<String>,
    pub position: Option<[f64; 2]>,
}

pub struct Place<'a> {
    pub identity: Identity<'a>,
    pub tokens: u64,
    pub capacity: Option<u64>,
}

pub struct Transition<'a> {
    pub identity: Identity<'a>,
    pub rank: Rank,
    /// By the position of the place.
    pub links: BTreeMap<usize, Link>,
}

/// Of the enabled transitions, only those of the highest rank may fire.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Timed,
    Immediate { priority: Option<u64> },
}

/// All the arcs between one place and one transition.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub takes: u64,
    pub gives: u64,
    /// The place must hold this many tokens.
    pub reads: u64,
    /// The place must hold fewer tokens than this.
    pub inhibits: Option<u64>,
    /// The place is emptied, before it is given its tokens.
    pub resets: bool,
}
