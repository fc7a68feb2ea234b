//! Finds how little of a run shows something that stays in sight once it shows.

use crate::arithmetic::{Amount, Ratio};
use crate::monitor::{Cut, Grid};
use horolog_vm::history::Known;

/// More ε than a formula can add to a time.
const MANY_EPSILONS: i64 = 100;
/// Each two guesses at least halve the span in which a time is looked for.
const MOST_GUESSES: usize = 256;

type Shows<'a> = &'a dyn Fn(Known<Amount>) -> bool;

/// `None` if all that is `known` does not show it. It does not show before the reading of the clock `unseen`.
pub fn least_showing(grid: Grid, unseen: i128, known: &Known<Amount>, shows: Shows<'_>) -> Option<Known<Amount>> {
    let on = |grid: Grid| {
        let last = grid.end(known)?.min(grid.horizon());
        first_cut(grid.before(unseen), last, |cut| shows(grid.known(cut)))
    };
    let seen = on(grid)?;
    let [earlier, later] = [seen - 1, seen].map(|cut| grid.known(cut).time().map(|time| time.rational.clone()));
    // A formula that multiplies a time can single out one between two ticks.
    let between = earlier.zip(later).filter(|(earlier, later)| !grid.discrete && earlier < later);
    let finer = between.and_then(|(earlier, later)| grid.holding(&threshold(earlier, later, shows)?));
    Some(finer.and_then(|finer| Some(finer.known(on(finer)?))).unwrap_or_else(|| grid.known(seen)))
}

fn first_cut(mut unseen: Cut, last: Cut, shows: impl Fn(Cut) -> bool) -> Option<Cut> {
    shows(last).then_some(())?;
    let mut step = 1;
    while unseen + step < last && !shows(unseen + step) {
        (unseen, step) = (unseen + step, 2 * step);
    }
    let mut seen = last.min(unseen + step);
    while seen - unseen > 1 {
        let middle = unseen + (seen - unseen) / 2;
        *(if shows(middle) { &mut seen } else { &mut unseen }) = middle;
    }
    Some(seen)
}

/// The rational between two others at which it begins to show, but for some ε.
fn threshold(mut unseen: Ratio, mut seen: Ratio, shows: Shows<'_>) -> Option<Ratio> {
    for turn in 0..MOST_GUESSES {
        let guess = if turn % 2 == 0 { simplest(&unseen, &seen) } else { &(&unseen + &seen) / &Ratio::integer(2) };
        let shows_by =
            |count| shows(Known::Through(Amount { rational: guess.clone(), epsilon: Ratio::integer(count) }));
        if !shows_by(MANY_EPSILONS) {
            unseen = guess;
        } else if shows_by(-MANY_EPSILONS) {
            seen = guess;
        } else {
            return Some(guess);
        }
    }
    None
}

/// Of the rationals strictly between two, the one with the least denominator.
fn simplest(low: &Ratio, high: &Ratio) -> Ratio {
    let whole = low.floor();
    let (next, inverse) = (&whole + &Ratio::ONE, |number: &Ratio| &Ratio::ONE / &(number - &whole));
    if next < *high {
        return next;
    }
    let rest =
        if *low == whole { &inverse(high).floor() + &Ratio::ONE } else { simplest(&inverse(high), &inverse(low)) };
    &whole + &(&Ratio::ONE / &rest)
}
