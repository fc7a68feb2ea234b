//! Monitors forget history at each review. That changes nothing in what they find.
//!
//! A model that spins between its changes is reviewed after every few of them. Without the spinning it is reviewed
//! only at its end, and without monitors it keeps all its history. `MONITOR_SEEDS` sets the number of models.

#[expect(dead_code, reason = "not all kinds of throw are needed here")]
#[path = "generated/dice.rs"]
mod dice;

use dice::Dice;
use horolog::report::{Requirement, Verdict};
use horolog::{Engine, Loader, Method, Model, Report, RunOptions};
use std::collections::BTreeMap;

/// More steps than lie between two reviews.
const SPIN: &str = "17000";
const CHANGES: usize = 30;

struct Writer {
    dice: Dice,
    discrete: bool,
    /// Whether formulas compare numbers across instants, and so need a window with two ends.
    numeric: bool,
}

impl Writer {
    fn model(&self) -> String {
        let dice = &self.dice;
        let odds = [(); 4].map(|()| dice.pick(&[3, 15, 50, 85, 97]));
        let [a, b, f1, f2] = odds.map(|odds| dice.percent(odds));
        let turn = |_| {
            let wait = match dice.below(8) {
                0 => format!("{{ let since = CT; await CT > since + {} }}", dice.below(3)),
                _ => format!("wait {}", dice.between(1, 3)),
            };
            let truths = ["a", "b", "f(1)", "f(2)"].iter().zip(odds);
            let mut steps: Vec<_> = truths.map(|(name, odds)| format!("{name} := {}", dice.percent(odds))).collect();
            steps.push(format!("{} := {}", dice.pick(&["x", "table(x)"]), dice.below(4)));
            if dice.percent(50) {
                steps.insert(dice.below(6), "for i in 1..Spin do spin := i".to_owned());
            }
            format!("{wait}; {}\n", steps.join("; "))
        };
        format!(
            "time {}; param Spin = 0; sort Proc = 1..2
             var a: Bool = {a}; var b: Bool = {b}; var f(Proc): Bool = ({f1}, {f2})
             var x: Int = 0; var table(Int): Int = 0; var spin: Int = 0
             main {{\n{}{} }}\n",
            if self.discrete { "discrete" } else { "continuous" },
            (0..CHANGES).map(turn).collect::<String>(),
            dice.pick(&["", "halt"]),
        )
    }

    /// It asks about a short stretch late in the run, so that its verdict rests on what was kept until then.
    fn properties(&self) -> [String; 2] {
        let (start, length) = (self.dice.between(10, 2 * CHANGES), self.dice.pick(&[0, 0, 1, 3, 20]));
        let demand = self.formula("t", self.dice.between(1, 3));
        ["", "not"].map(|sign| {
            format!("forall t in Time, p in Proc: {start} <= t <= {start} + {length} implies {sign} {demand}")
        })
    }

    fn less(&self) -> &str {
        self.dice.pick(&["<", "<="])
    }

    fn atom(&self, now: &str) -> String {
        let dice = &self.dice;
        let state = dice.pick(&["a", "b", "f(p)", "(not a)", "(not f(p))", "(a or b)", "(table(x) > 1)"]);
        match if self.numeric { dice.below(3) } else { dice.between(2, 30) } {
            0 => format!("(x@{now} <= x@({now} - {}))", dice.between(1, 6)),
            1 => format!("(table(x@{now})@({now} - {}) > 1)", dice.between(1, 6)),
            2..6 => format!("{state}@({now} {} {})", dice.pick(&["+", "-"]), dice.between(1, 6)),
            _ => format!("{state}@{now}"),
        }
    }

    fn formula(&self, now: &str, depth: usize) -> String {
        let dice = &self.dice;
        if depth == 0 {
            return self.atom(now);
        }
        let (then, midway) = (format!("{now}u"), format!("{now}v"));
        let (first, last) = if dice.percent(65) { (&*then, now) } else { (now, &*then) };
        let near = dice.pick(&[0, 0, 0, 1, 4]);
        let mut window = format!("{first} + {near} {} {last}", self.less());
        if self.numeric || dice.percent(50) {
            window += &format!(" and {last} {} {first} + {}", self.less(), near + dice.below(12));
        }
        let part = |time| self.formula(time, dice.below(depth));
        let path = format!("{first} {} {midway} {} {last}", self.less(), self.less());
        let (sign, sort) = (dice.pick(&["", "not"]), dice.pick(&["Time", "Time", "Time", "Real"]));
        let reach =
            format!("exists {then} in {}: {window} and {}", if self.discrete { "Time" } else { sort }, part(&then));
        match dice.below(8) {
            0..3 => format!("({sign} ({reach}))"),
            3..6 => format!("({sign} ({reach} and (forall {midway} in Time: {path} implies {})))", part(&midway)),
            6 => format!("({sign} ({reach} and (exists {midway} in Time: {path} and {})))", part(&midway)),
            _ => format!("({} {} {})", self.formula(now, depth - 1), dice.pick(&["and", "or"]), part(now)),
        }
    }
}

fn run(model: &Model, monitors: bool) -> Report {
    model.run(&RunOptions { monitors, explain: false, engine: Engine::Vm, ..RunOptions::default() }).unwrap()
}

fn finding(report: &Report) -> Requirement {
    report.requirements().get("P").unwrap().clone()
}

#[test]
fn reviews_change_no_finding() {
    let seeds = std::env::var("MONITOR_SEEDS").map_or(60, |count| count.parse().unwrap());
    let mut met = BTreeMap::<_, u64>::new();
    for seed in 0..seeds {
        let writer = Writer { dice: Dice::new(seed), discrete: seed % 4 == 0, numeric: seed % 3 == 0 };
        let model = writer.model();
        for property in writer.properties() {
            let text = format!("{model}property P: {property}");
            let [calm, spinning] =
                ["0", SPIN].map(|spin| Loader::new().text("model.hl", &text).set("Spin", spin).load().unwrap());
            let method = calm.methods().unwrap()[0].1;
            if method == Method::History {
                continue;
            }
            let [reviewed, whole] = [&spinning, &calm].map(|model| run(model, true));
            let outcome = |report: &Report| (report.end(), report.time().clone(), finding(report));
            assert_eq!(outcome(&reviewed), outcome(&whole), "seed {seed}:\n{text}");
            let verdict = finding(&reviewed).verdict;
            assert_eq!(verdict, finding(&run(&calm, false)).verdict, "seed {seed}:\n{text}");
            *met.entry((method, verdict == Verdict::Violated)).or_default() += 1;
        }
    }
    assert_eq!(met.len(), 4, "each method both finds and clears violations: {met:?}");
}

#[test]
fn a_property_that_holds_changes_nothing_else() {
    let model = "
        ndr = random
        token Job { born: Time }
        queue line: Job
        place done: Job
        external open: Bool = cycle (true for [1, 5]; false for [0, 1])
        var served: Int = 0
        transition arrive: T () -> (line) { when open; delay exponential(rate: 0.9); do out.born := CT }
        transition serve: T (line) -> (done) { delay [0, 2] }
        transition leave: T (done) -> () { do { served := served + 1; observe stay := CT - in.born } }
        agent Poller(i: 1..2) loop { await length(line) > i; observe seen := served; wait [1, 3] }
        average Waiting: length(line)";
    let properties = "
        property Opens: forall t in Time: t > 1 implies exists u in Time: t - 1 <= u <= t and open@u
        property Fresh: forall t in Time: ready(line)@t implies (CT - head(line).born)@t >= 0
        property Counts: forall t in Time: t < 50 implies served@(t - 1/7) <= served@t";
    let [plain, watched] = ["", properties].map(|added| {
        let options = RunOptions { until: Some(8000.into()), ..RunOptions::default() };
        serde_json::to_value(Model::from_text(format!("{model}{added}")).unwrap().run(&options).unwrap()).unwrap()
    });
    assert!(plain["steps"].as_u64() > SPIN.parse().ok(), "the run is reviewed");
    let mut rest = watched;
    let verdicts = std::mem::replace(&mut rest["requirements"], serde_json::json!({}));
    assert_eq!(verdicts.as_object().unwrap().values().filter(|one| one["verdict"] == "holds").count(), 3);
    assert_eq!(rest, plain);
}
