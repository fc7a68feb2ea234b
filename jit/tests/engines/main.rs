//! Bytecode must do the same in the interpreter and as machine code, optimised or not.

mod build;
mod generate;
mod harness;
mod limits;
mod operations;
mod optimiser;

use generate::generate;
use harness::{FRAMES, agreed_outcome};
use horolog_vm::Exit;

/// `HOROLOG_SEEDS` asks for a longer search.
#[test]
fn random_programs_run_alike() {
    let seeds = std::env::var("HOROLOG_SEEDS").map_or(120, |count| count.parse().expect("a number of seeds"));
    let mut returned = 0;
    for seed in 0..seeds {
        let outcome = agreed_outcome(&generate(seed, true));
        assert!(!matches!(outcome.exit, Exit::Invalid | Exit::Overran), "seed {seed}: {:?}", outcome.exit);
        returned += u64::from(outcome.exit == Exit::Returned);

        let unsuspended = harness::interpret(&harness::program(&generate(seed, false), false));
        assert_eq!(outcome.exit, unsuspended.exit, "seed {seed}");
        assert_eq!(outcome.memory[..FRAMES as usize], unsuspended.memory[..FRAMES as usize], "seed {seed}");
    }
    assert!(returned > seeds / 3, "only {returned} of {seeds} programs ran to their end");
}
