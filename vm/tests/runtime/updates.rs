//! Parallel blocks against branches that each have a copy of the state.

use crate::support::*;
use horolog_vm::header::{DETAILS, KEYS};
use horolog_vm::program::{Field, Storage, Variable, Write};
use horolog_vm::service::update;
use horolog_vm::types::Family;
use horolog_vm::{Machine, Program, Span, Type};
use std::collections::BTreeMap;

const INSTANCES: i64 = 3000;
/// Two writes go to each variable, and the last to none.
const OBSERVE: i64 = 8;

/// A variable and an instance.
type Location = (i64, i64);
type State = BTreeMap<Location, [i64; 2]>;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Update {
    write: i64,
    index: i64,
    value: [i64; 2],
}

impl Update {
    fn location(&self) -> Option<Location> {
        (self.write != OBSERVE).then_some((self.write / 2, self.index))
    }
}

/// Dense and narrow, dense and wide, sparse and narrow, and sparse, wide and flagged with a key of two words.
fn variables() -> Program {
    let mut program = with_table(with_table(program(3 * INSTANCES as u32), 1, &[0]), 2, &[0, 0, 0]);
    program.scale.wide = true;
    let dense = |offset| Storage::Dense(Field { base: STATE + offset, stride: 3 });
    let shapes = [(dense(0), 0), (dense(1), 0), (Storage::Sparse(0), 1), (Storage::Sparse(1), 2)];
    for (variable, (storage, key_words)) in (0..).zip(shapes) {
        let (ty, flagged) = (if variable % 2 == 0 { Type::Int } else { Type::Real }, variable == 3);
        program.variables.push(Variable { family: Family::default(), ty, storage, flagged, reported: true });
        program.writes.extend(vec![Write { span: Span::default(), variable: Some(variable), key_words }; 2]);
    }
    program.writes.push(Write { span: Span::default(), variable: None, key_words: 2 });
    program
}

fn set_keys(machine: &mut Machine, index: i64) {
    put(machine, KEYS, &[index * index, index]);
}

fn stage(machine: &mut Machine, update: Update) {
    set_keys(machine, update.index);
    machine.stage(update.write, update.index, update.value[0], update.value[1]);
}

fn assert_holds(machine: &mut Machine, state: &State, location @ (variable, index): Location) {
    set_keys(machine, index);
    let dense = i64::from(STATE) + 3 * index + variable;
    let address = if variable < 2 { dense } else { machine.sparse_find(variable - 2) };
    let [low, high] = state.get(&location).copied().unwrap_or_default();
    let words = [1, 2, 1, 3][variable as usize];
    assert_eq!(get(machine, address, words), [low, high, state.contains_key(&location).into()][..words]);
}

struct Trial {
    machine: Machine,
    dice: Dice,
    instances: i64,
    longest_branch: u64,
    /// One value in this many is not the usual one for its location.
    rarity: u64,
}

impl Trial {
    fn update(&mut self) -> Update {
        let (write, index) = (self.dice.int(OBSERVE + 1), self.dice.int(self.instances));
        let odd = i64::from(self.dice.below(self.rarity) == 0);
        Update { write, index, value: if write / 2 % 2 == 0 { [index + odd, 0] } else { [index, odd] } }
    }

    /// The updates that a random block makes and what `BlockEnd` gave, unless there was a conflict.
    fn block(&mut self, before: &State, depth: u32) -> Option<(Vec<Update>, i64)> {
        self.machine.block_begin();
        let (mut merged, mut conflicts) = (Vec::<Update>::new(), Vec::new());
        for _ in 0..self.dice.below(4) {
            for update in self.branch(before.clone(), depth)? {
                match merged.iter().find(|other| update.location().is_some() && other.location() == update.location()) {
                    Some(other) if other.value != update.value => conflicts.push(update.location()),
                    Some(_) => {}
                    None => merged.push(update),
                }
            }
            self.machine.branch_end();
        }
        let result = self.machine.block_end();
        assert_eq!(result == -1, !conflicts.is_empty());
        if result == -1 {
            let details = get(&self.machine, DETAILS, 7);
            assert!(details[0] / 2 == details[1] / 2 && conflicts.contains(&Some((details[0] / 2, details[2]))));
            assert_ne!(details[3..5], details[5..]);
        }
        (result != -1).then_some((merged, result))
    }

    fn branch(&mut self, mut state: State, depth: u32) -> Option<Vec<Update>> {
        let mut updates = Vec::<Update>::new();
        for _ in 0..self.dice.below(self.longest_branch) {
            let new = if depth > 0 && self.dice.below(self.longest_branch) == 0 {
                let (new, result) = self.block(&state, depth - 1)?;
                assert_eq!(result, 0);
                new
            } else {
                let update = self.update();
                stage(&mut self.machine, update);
                vec![update]
            };
            for update in new {
                if let Some(location) = update.location() {
                    updates.retain(|earlier| earlier.location() != Some(location));
                    state.insert(location, update.value);
                }
                updates.push(update);
            }
            let location = (self.dice.int(4), self.dice.int(self.instances));
            assert_holds(&mut self.machine, &state, location);
        }
        Some(updates)
    }

    fn check_list(&mut self, updates: Vec<Update>, mut record: i64) {
        for Update { write, index, value } in updates {
            let key_words = [0, 0, 1, 2, 2][write as usize / 2];
            let expected = [write, index, value[0], value[1], index * index, index];
            let words = get(&self.machine, record + i64::from(update::WRITE), 4 + key_words);
            assert_eq!(words, expected[..words.len()]);
            record = self.machine.next_update(record);
        }
        assert_eq!(record, 0);
    }
}

#[test]
fn branches_see_only_their_own_updates_and_blocks_merge_them() {
    let loads = [(2, 4, 6, 2000), (6, 30, 100, 200), (INSTANCES, 100, 2, 20), (20, 2500, u64::MAX, 4)];
    for (instances, longest_branch, rarity, rounds) in loads {
        let mut trial = Trial { machine: machine(&variables()), dice: Dice(5), instances, longest_branch, rarity };
        for _ in 0..rounds {
            match trial.block(&State::new(), 2) {
                Some((updates, list)) => trial.check_list(updates, list),
                None => trial.machine.roll_back(),
            }
            assert!(get(&trial.machine, STATE, 3 * instances as usize).iter().all(|&word| word == 0));
            assert!(trial.machine.sparse_entries(0).is_empty() && trial.machine.sparse_entries(1).is_empty());
        }
    }
}

#[test]
fn a_long_loop_in_a_branch_takes_bounded_memory() {
    let mut machine = machine(&variables());
    put(&mut machine, STATE, &[-1]);
    machine.block_begin();
    for value in 0..100_000 {
        machine.stage(0, 0, value, 0);
    }
    machine.branch_end();
    let record = machine.block_end();
    assert_eq!(word(&machine, record + i64::from(update::VALUE)), 99_999);
    assert_eq!((word(&machine, STATE), machine.next_update(record)), (-1, 0));
    assert!(machine.memory.words().len() < 20_000);
}

#[test]
fn a_conflict_names_both_writes_the_location_and_the_values() {
    let mut machine = machine(&variables());
    machine.block_begin();
    for (write, index, value) in [(6, 5, [1, 2]), (0, 1, [1, 8]), (0, 1, [1, 9]), (7, 5, [3, 4]), (6, 9, [0, 0])] {
        stage(&mut machine, Update { write, index, value });
        machine.branch_end();
    }
    assert_eq!(machine.block_end(), -1);
    assert_eq!((get(&machine, DETAILS, 7), get(&machine, KEYS, 2)), (vec![6, 7, 5, 1, 2, 3, 4], vec![25, 5]));
}
