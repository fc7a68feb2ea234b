//! How a machine starts, and what happens at the memory limit.

use crate::support::*;
use horolog_vm::Machine;
use horolog_vm::header::{KEYS, LEAST_READY, SEED};
use std::collections::BTreeSet;

#[test]
fn a_new_machine_holds_its_data_and_a_seed_of_its_own() {
    let mut program = program(10);
    program.data.push((STATE + 1, vec![4, 5]));
    let mut seeds = BTreeSet::new();
    for number in 0..400 {
        let machine = Machine::new(&program, number / 20, number % 20, GIGABYTE);
        assert_eq!((get(&machine, STATE, 4), word(&machine, LEAST_READY)), (vec![0, 4, 5, 0], i64::MAX));
        assert!(seeds.insert(word(&machine, SEED)));
    }
}

#[test]
fn a_machine_can_move_to_another_thread() {
    let mut machine = machine(&program(0));
    assert_eq!(std::thread::spawn(move || machine.allocate(1)).join().unwrap(), STATE.into());
}

#[test]
fn allocation_gives_zeros_up_to_the_limit() {
    let mut machine = Machine::new(&program(0), 0, 0, 8 * (STATE as usize + 100));
    assert_eq!((machine.allocate(60), machine.allocate(40)), (STATE.into(), i64::from(STATE) + 60));
    assert!(!machine.exhausted() && get(&machine, STATE, 100) == [0; 100]);
    for words in [1, i64::MAX, -1] {
        assert!(machine.allocate(words) == 0 && machine.exhausted());
    }
}

#[test]
fn a_state_beyond_the_limit_is_exhausted_at_once() {
    let mut program = with_processes(program(u32::MAX - STATE), &[(1 << 30, true)]);
    program.data.push((1 << 20, vec![1]));
    assert!(Machine::new(&program, 0, 0, GIGABYTE).exhausted());
}

#[test]
fn a_table_that_runs_out_of_memory_keeps_its_records() {
    for step in [1, 1 << 30] {
        let mut machine = Machine::new(&with_table(program(0), 1, &[0]), 0, 0, 100_000);
        let mut count = 0;
        loop {
            put(&mut machine, KEYS, &[count * step]);
            let record = machine.sparse_entry(0);
            if machine.exhausted() {
                break;
            }
            put(&mut machine, record, &[1]);
            count += 1;
        }
        assert!(count > 100 && machine.sparse_entries(0).len() == count as usize);
    }
}
