//! Priority queues against sorted sets.

use crate::support::*;
use horolog_vm::service::{HEAP_NODE_WORDS, HEAP_WORDS};
use std::collections::BTreeSet;

const QUEUE: i64 = STATE as i64;

#[test]
fn the_least_key_comes_first_and_ties_go_by_age() {
    for (newest_first, keys) in [(0, 5), (1, 5), (0, 1000), (1, 1000)] {
        let mut machine = machine(&program(HEAP_WORDS));
        let mut free: Vec<i64> = (0..200).map(|_| machine.allocate(HEAP_NODE_WORDS.into())).collect();
        let (mut dice, mut model) = (Dice(3), BTreeSet::new());
        for age in 0..20_000 {
            let adding = dice.below(10) < if age / 1000 % 2 == 0 { 7 } else { 3 };
            if adding && let Some(node) = free.pop() {
                let key = i128::from(dice.int(keys) - keys / 2) << 62;
                put(&mut machine, node, &halves(key));
                machine.heap_push(QUEUE, node, newest_first);
                model.insert((key, if newest_first == 1 { -age } else { age }, node));
            } else if !model.is_empty() {
                let position = if dice.below(2) == 0 { 0 } else { dice.position(model.len()) };
                let entry @ (key, _, node) = *model.iter().nth(position).unwrap();
                model.remove(&entry);
                machine.heap_remove(QUEUE, node);
                assert_eq!(get(&machine, node, 2), halves(key));
                free.push(node);
            }
            if dice.below(4) == 0 {
                let position = dice.position(6);
                let expected = model.iter().nth(position).map_or(0, |entry| entry.2);
                assert_eq!(machine.heap_at(QUEUE, position as i64), expected);
            }
            match model.first() {
                Some(least) => assert_eq!(word(&machine, QUEUE), least.2),
                None => assert_eq!(get(&machine, QUEUE, HEAP_WORDS as usize), [0, 0]),
            }
        }
    }
}

#[test]
fn a_long_queue_needs_no_stack() {
    let mut machine = machine(&program(HEAP_WORDS));
    let nodes: Vec<i64> = (0..200_000).map(|_| machine.allocate(HEAP_NODE_WORDS.into())).collect();
    for &node in &nodes {
        machine.heap_push(QUEUE, node, 0);
    }
    for node in nodes {
        assert_eq!(word(&machine, QUEUE), node);
        machine.heap_remove(QUEUE, node);
    }
}
