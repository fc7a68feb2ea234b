//! Priority queues of nodes that bytecode owns: pairing heaps.

use super::wide;
use crate::Memory;

/// The words of a queue.
const LEAST: usize = 0;
const ADDED: usize = 1;

/// The words of a node, after its key.
const TIE_BREAK: usize = 2;
const CHILD: usize = 3;
const SIBLING: usize = 4;
/// The address of the `CHILD` or `SIBLING` word that points to this node. Like `SIBLING`, it means nothing in a root.
const REFERRER: usize = 5;

pub fn push(memory: &mut Memory, queue: usize, node: usize, newest_first: bool) {
    let added = memory[queue + ADDED];
    memory[queue + ADDED] = added + 1;
    insert(memory, queue, node, if newest_first { -added } else { added });
}

/// Where ties do not matter. Counting the nodes would make states differ that are really the same.
pub fn push_unordered(memory: &mut Memory, queue: usize, node: usize) {
    insert(memory, queue, node, 0);
}

fn insert(memory: &mut Memory, queue: usize, node: usize, tie_break: i64) {
    memory[node + TIE_BREAK] = tie_break;
    memory.words_mut()[node + CHILD..=node + REFERRER].fill(0);
    let least = meld(memory, memory.link(queue + LEAST), node);
    memory.set_link(queue + LEAST, least);
}

pub fn remove(memory: &mut Memory, queue: usize, node: usize) {
    let mut rest = memory.link(queue + LEAST);
    if rest == node {
        rest = 0;
    } else {
        attach(memory, memory.link(node + REFERRER), memory.link(node + SIBLING));
    }
    let children = meld_siblings(memory, memory.link(node + CHILD));
    let least = meld(memory, rest, children);
    memory.set_link(queue + LEAST, least);
    memory.words_mut()[node + TIE_BREAK..=node + REFERRER].fill(0);
    if least == 0 {
        memory[queue + ADDED] = 0;
    }
}

/// Leaves the lesser nodes in a chain, so that asking again is cheap.
pub fn at(memory: &mut Memory, queue: usize, position: i64) -> usize {
    let mut node = memory.link(queue + LEAST);
    for _ in 0..position {
        if node == 0 {
            break;
        }
        let next = meld_siblings(memory, memory.link(node + CHILD));
        attach(memory, node + CHILD, next);
        if next != 0 {
            memory.set_link(next + SIBLING, 0);
        }
        node = next;
    }
    node
}

#[inline(always)]
fn attach(memory: &mut Memory, referrer: usize, node: usize) {
    memory.set_link(referrer, node);
    if node != 0 {
        memory.set_link(node + REFERRER, referrer);
    }
}

/// Joins two trees, either of which may be 0.
#[inline(always)]
fn meld(memory: &mut Memory, a: usize, b: usize) -> usize {
    if a == 0 || b == 0 {
        return a | b;
    }
    let order = |node: usize| {
        let words = memory.slice(node, CHILD);
        (wide::join(words[0], words[1]), words[TIE_BREAK])
    };
    let (parent, child) = if order(a) < order(b) { (a, b) } else { (b, a) };
    attach(memory, child + SIBLING, memory.link(parent + CHILD));
    attach(memory, parent + CHILD, child);
    parent
}

/// Joins siblings in pairs from the left, and then the pairs from the right.
fn meld_siblings(memory: &mut Memory, mut first: usize) -> usize {
    let mut pairs = 0;
    while first != 0 {
        let second = memory.link(first + SIBLING);
        let third = if second == 0 { 0 } else { memory.link(second + SIBLING) };
        let pair = meld(memory, first, second);
        memory.set_link(pair + SIBLING, pairs);
        (pairs, first) = (pair, third);
    }
    let mut root = 0;
    while pairs != 0 {
        let next = memory.link(pairs + SIBLING);
        root = meld(memory, root, pairs);
        pairs = next;
    }
    root
}
