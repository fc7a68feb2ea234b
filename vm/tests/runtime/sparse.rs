//! Sparse tables against sorted maps, and the memory that they take.

use crate::support::*;
use horolog_vm::Machine;
use horolog_vm::header::{self, KEYS};
use horolog_vm::types::UNDEF;
use std::collections::BTreeMap;

/// A key, from the dice and the number of the round.
type Keys = fn(&mut Dice, i64) -> i64;

const PATTERNS: [Keys; 9] = [
    |_, round| round,
    |_, round| -3 * round,
    |dice, _| dice.int(3000) - 1500,
    |dice, round| round / 4 + dice.int(40),
    |dice, _| dice.int(2000).wrapping_mul(0x1234_5678_9abc_def1),
    |dice, round| (dice.int(3) << 40) + round / 3,
    |dice, _| i64::MAX.wrapping_add(dice.int(300) - 150),
    |dice, round| if dice.below(9) == 0 { dice.int(1 << 50) } else { round % 700 },
    |_, round| round * round,
];

/// The record's address if the window covers the key, found as bytecode would.
fn in_window(machine: &Machine, key: i64, record_words: usize) -> Option<i64> {
    let window = get(machine, header::WORDS, 3);
    let position = key.wrapping_sub(window[0]);
    (0..window[1]).contains(&position).then(|| window[2] + position * record_words as i64)
}

fn write(machine: &mut Machine, key: &[i64], record: &[i64]) {
    put(machine, KEYS, key);
    let address = in_window(machine, key[0], record.len()).unwrap_or_else(|| machine.sparse_entry(0));
    put(machine, address, record);
}

#[test]
fn a_table_holds_what_was_last_written() {
    let mut dice = Dice(4);
    for (key_words, blank) in [(1, &[0][..]), (1, &[UNDEF, 7, 0]), (3, &[5, 5])] {
        for pattern in PATTERNS {
            let mut machine = machine(&with_table(program(0), key_words, blank));
            let (mut model, mut used) = (BTreeMap::new(), Vec::new());
            for round in 0..8000 {
                let pattern = if round < 5000 { pattern } else { PATTERNS[round as usize / 1000] };
                used.push([pattern(&mut dice, round), dice.int(2), -1][..key_words as usize].to_vec());
                let (key, mut record) = (used.last().unwrap(), blank.to_vec());
                record[dice.position(blank.len())] = 100 + round;
                write(&mut machine, key, &record);
                model.insert(key.clone(), record);
                if dice.below(3) == 0 {
                    let key = &used[dice.position(used.len())];
                    write(&mut machine, key, blank);
                    model.remove(key);
                }
                let key = &used[dice.position(used.len())];
                put(&mut machine, KEYS, key);
                let found = machine.sparse_find(0);
                assert_eq!(get(&machine, found, blank.len()), model.get(key).map_or(blank, Vec::as_slice));
            }
            let entries = machine.sparse_entries(0).into_iter();
            assert!(entries.map(|(key, record)| (key, get(&machine, record, blank.len()))).eq(model));
        }
    }
}

#[test]
fn keys_that_come_and_go_take_bounded_memory() {
    for (step, alive) in [(1, 0), (1, 5), (-1, 1000), (3, 100), (1 << 20, 100)] {
        let mut machine = machine(&with_table(program(0), 1, &[UNDEF]));
        write(&mut machine, &[-7 * step], &[1]);
        for id in 0..200_000 {
            write(&mut machine, &[(id + alive) * step], &[id]);
            write(&mut machine, &[id * step], &[UNDEF]);
        }
        assert_eq!(machine.sparse_entries(0).len() as i64, alive + 1);
        assert!(machine.memory.words().len() < 20_000, "{step} {alive}: {}", machine.memory.words().len());
    }
}

#[test]
fn the_window_comes_to_cover_dense_keys() {
    let orders: [fn(i64) -> i64; 4] =
        [|n| n, |n| -n, |n| if n % 2 == 0 { n / 2 } else { -n / 2 - 1 }, |n| (1 << 40) + n * 7919 % 50_000];
    for order in orders {
        let mut machine = machine(&with_table(program(0), 1, &[0]));
        for n in 0..50_000 {
            write(&mut machine, &[order(n)], &[i64::from(n % 3 != 0)]);
        }
        let outside = (0..50_000).filter(|&n| in_window(&machine, order(n), 1).is_none()).count();
        assert!(outside < 50 && machine.memory.words().len() < 500_000, "{outside} {}", machine.memory.words().len());
    }
}
