//! Models whose quantifiers are mostly kept by censuses, which unoptimised code evaluates afresh.

use crate::case::Case;
use crate::check::{Failure, Outcome, check};
use crate::dice::Dice;
use crate::sweep::{Sweep, chosen_seeds};
use horolog::RunOptions;

const DECLARATIONS: &[&str] = &[
    "sort Hue = {red, green, blue}",
    "var on(Slot): Bool = false",
    "var hue(i: Slot): Hue = if i = 1 then green else red",
    "var load(i: Slot): Int = i",
    "var slack(i: Slot): Int = if i = N then undef else 1",
    "var span(Slot): Time = 1",
    "var link(Slot, 1..2): Bool = false",
    "var turn: Slot = 1",
    "var score: Int = 0",
    "queue box(i: Slot) = i mod 2",
    "def heavy(j: Slot): Bool = load(j) > 3",
    "def anyOn: Bool = exists j in Slot: on(j)",
    "var began: Bool = not anyOn",
    "transition drain(i: Slot): T (box(i)) -> () { delay exponential(mean: 3) }",
];
/// Of the member `q`.
const TRAITS: &[&str] = &[
    "on(q)",
    "not on(q)",
    "hue(q) = red",
    "heavy(q)",
    "marked(box(q))",
    "ready(box(q))",
    "length(box(q)) > load(q) mod 3",
    "(slack(q) != undef and slack(q) > 1)",
    "span(q) * load(q) > 2",
    "(exists k in 1..2: link(q, k))",
    "q mod 2 = 0",
];
const RISKY_TRAITS: &[&str] = &["slack(q) > 1", "6 div load(q) > 1", "span(q) * 4000000000000000000 > 1"];
/// Of `q` and another member `p`, or of neither.
const OTHERS: &[&str] = &["q = p", "p != q", "q = turn", "on(p)", "score > 3", "q < p", "hue(q) = hue(p)", "anyOn"];
const WEIGHTS: &[&str] = &["load(q)", "length(box(q))", "q * load(q)", "slack(q)", "load(q) * 400000000000000000"];
const CHANGES: &[&str] = &[
    "on(p) := not on(p)",
    "hue(p) := pick(1: red, 1: green, 1: blue)",
    "load(p) := randint(0, 6)",
    "slack(p) := randint(0, 3)",
    "span(p) := randint(0, 3) / 2",
    "link(p, randint(1, 2)) := bernoulli(0.5)",
    "turn := p",
    "put box(p)",
    "[ forall j in Slot do on(j) := on(j mod N + 1) ]",
    "[ on(p) := true; load(p) := 2 ]",
];

#[test]
fn censuses_change_no_run() {
    let outcomes = Sweep { usual_seeds: 0..60, generate, check, show: Case::to_string }.run();
    assert!(outcomes.values().all(Result::is_ok), "some models failed");
    let lasts = |outcome: &&Result<Outcome, Failure>| matches!(outcome, Ok(Outcome::Ran { steps: 30.., .. }));
    let lasting = outcomes.values().filter(lasts).count();
    println!("{lasting} of {} runs lasted", outcomes.len());
    assert!(chosen_seeds().is_some() || lasting * 2 > outcomes.len(), "too few runs last");
}

fn generate(seed: u64) -> Case {
    let dice = Dice::new(seed);
    let (change, closed) = (|| dice.pick(CHANGES), |text: String| format!("(let p = turn in {text})"));
    let uses = [
        format!("agent Waits(p: Slot) loop {{ await {}; {}; wait 1 }}", truth(&dice), change()),
        format!("agent Idles(p: Slot) loop if {} then {} after 1", truth(&dice), change()),
        format!("agent Adds(p: Slot) loop score := {} mod 7 after 2", number(&dice)),
        format!(
            "agent Stages(p: Slot) loop [ {{ on(p) := not on(p); score := {} mod 7 }}; skip ] after 3",
            number(&dice)
        ),
        format!("agent Picks(p: Slot) loop choose q in Slot with {} do score := q mod 6 after 1", test(&dice, 1)),
        format!("agent Takes loop choose q in Slot with {} do on(q) := not on(q) after 1", dice.pick(TRAITS)),
        format!("ndr choose = {}", dice.pick(&["first", "last", "min", "max"])),
        format!("transition guarded(p: Slot): T () -> (box(p)) {{ when {}; delay 2 }}", truth(&dice)),
        format!("average level: {}", closed(number(&dice))),
        format!("average share(p: Slot): if {} then 1 else 0", truth(&dice)),
        format!("invariant Pairs: forall p, q in Slot: score < 6 or {}", test(&dice, 2)),
        format!("invariant Few: {} != 13", closed(number(&dice))),
    ];
    let mut declarations = vec![format!("const N = {}  sort Slot = 1..N", dice.pick(&[2, 3, 5, 17, 20]))];
    declarations.extend(DECLARATIONS.iter().map(ToString::to_string));
    declarations
        .extend((0..3).map(|at| format!("agent Changes{at}(p: Slot) loop {{ wait randint(1, 9); {} }}", change())));
    declarations.extend(uses.into_iter().filter(|_| dice.percent(45)));
    let options = RunOptions { until: Some(60.into()), steps: Some(3000), seed, ..RunOptions::default() };
    Case { declarations, options, ..Case::default() }
}

fn binder(dice: &Dice) -> String {
    if dice.percent(30) { format!("q in Slot with {}", test(dice, 1)) } else { "q in Slot".to_owned() }
}

fn truth(dice: &Dice) -> String {
    format!("({} {}: {})", dice.pick(&["forall", "exists"]), binder(dice), test(dice, 2))
}

fn number(dice: &Dice) -> String {
    match dice.percent(60) {
        true => format!("(count {}: {})", binder(dice), test(dice, 2)),
        false => format!("(sum {}: {})", binder(dice), dice.pick(&WEIGHTS[..if dice.percent(80) { 3 } else { 5 }])),
    }
}

fn test(dice: &Dice, depth: u32) -> String {
    match dice.below(100) {
        0..55 if depth > 0 => {
            let joint = dice.pick(&["and", "or", "implies"]);
            format!("({} {joint} {})", test(dice, depth - 1), test(dice, depth - 1))
        }
        _ if dice.percent(35) => dice.pick(OTHERS).to_owned(),
        _ => dice.pick(if dice.percent(6) { RISKY_TRAITS } else { TRAITS }).to_owned(),
    }
}
