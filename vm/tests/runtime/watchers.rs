//! Lists of watchers against vectors.

use crate::support::*;
use std::collections::BTreeSet;

#[test]
fn notifying_wakes_exactly_those_who_still_watch() {
    const LISTS: usize = 7;
    const OWNERS: i64 = 20;
    let mut machine = machine(&with_processes(program(100), &[(OWNERS as u32, false)]));
    let start = machine.memory.words().len();
    let (mut dice, mut lists) = (Dice(2), vec![Vec::new(); LISTS]);
    for _ in 0..50_000 {
        let (list, rank) = (dice.position(LISTS), dice.int(OWNERS));
        let (address, owner) = (i64::from(STATE) + list as i64, i64::from(STATE) + 50 + rank);
        match dice.below(8) {
            0 => {
                machine.notify(address);
                let woken: BTreeSet<i64> = lists[list].drain(..).collect();
                assert!(woken.into_iter().chain([-1]).all(|rank| machine.next() == rank));
            }
            1..4 => {
                machine.unsubscribe(owner);
                lists.iter_mut().for_each(|list| list.retain(|&other| other != rank));
                assert_eq!(word(&machine, owner), 0);
            }
            _ => {
                machine.subscribe(address, owner, rank);
                lists[list].push(rank);
            }
        }
        assert_eq!(word(&machine, address) == 0, lists[list].is_empty());
    }
    assert!(machine.memory.words().len() - start < 400);
}

#[test]
fn subscribing_twice_in_a_row_adds_one_entry() {
    let mut machine = machine(&with_processes(program(2), &[(1, false)]));
    machine.subscribe(STATE.into(), i64::from(STATE) + 1, 0);
    let once = machine.memory.words().to_vec();
    machine.subscribe(STATE.into(), i64::from(STATE) + 1, 0);
    assert_eq!(machine.memory.words(), once);
}
