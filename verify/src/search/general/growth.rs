//! Guesses what keeps a search from ending, from the last state that it found.

use super::edges::Stepper;
use super::times::{is_record, is_reserved};
use horolog_vm::exploring::{Content, Part};
use horolog_vm::program::Storage;
use horolog_vm::{Diagnostic, header};

/// A count or a length below this is no sign of growth.
const SUSPECT: u64 = 32;

pub fn growing(stepper: &mut Stepper<'_>, first: &[u8], last: &[u8]) -> Option<Diagnostic> {
    let [(before, _), (after, now)] = [first, last].map(|key| sizes(stepper, key));
    let parts = stepper.setting.exploring.parts.iter().zip(after.into_iter().zip(before));
    let growth = parts.map(|(part, (after, before))| (after.saturating_sub(before), part));
    match growth.max_by_key(|(growth, _)| *growth).filter(|(growth, _)| *growth >= SUSPECT) {
        Some((_, part)) => Some(
            Diagnostic::warning(format!("`{}` seems to grow without end", part.name))
                .at(part.span)
                .help("bound it, as by a capacity, a range or `mod`, or give a horizon with `--until T`"),
        ),
        None => (now >= SUSPECT).then(|| {
            Diagnostic::warning("the time is part of each state of this search, and grows without end")
                .help("give a horizon with `--until T`")
        }),
    }
}

/// How large each part is, and the time if that is a number.
fn sizes(stepper: &mut Stepper<'_>, key: &[u8]) -> (Vec<u64>, u64) {
    let (setting, executor) = (stepper.setting, &mut stepper.executor);
    let _ = executor.restore(key, &setting.chart);
    let size = |word: i64| match word {
        _ if is_record(word) => executor.records.len() as u64,
        _ if is_reserved(word) || word.unsigned_abs() >= i64::MAX as u64 => 0,
        _ => word.unsigned_abs(),
    };
    let memory = &executor.machine.memory;
    let of_part = |part: &Part| match part.content {
        Content::Variable(at) if let Storage::Sparse(table) = setting.program.variables[at].storage => {
            executor.machine.sparse_entries(table).len() as u64
        }
        Content::Until(_) => 0,
        _ => (0..part.words)
            .flat_map(|word| part.addresses(word))
            .map(|address| size(memory[address as usize]))
            .max()
            .unwrap_or(0),
    };
    (setting.exploring.parts.iter().map(of_part).collect(), size(memory[header::NOW as usize]))
}
