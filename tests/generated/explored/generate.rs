//! Writes a model with few states from a seed. The flags of `models.txt` say what it may have:
//!
//! | flags | allow |
//! |---|---|
//! | `timed`, `discrete`, `continuous` | delays; the kind of time, which an untimed model has too |
//! | `clock`, `absolute` | reading and storing `CT`; comparing it with a constant |
//! | `loose`, `open`, `samples` | choices and bounded delays; those with no upper bound; samples |
//! | `family`, `crooked` | the sort `Proc`; what tells its members apart |
//! | `net`, `attributes`, `inputs` | places; tokens that differ; external functions |
//! | `risky` | what may fault or halt |
//! | `suspends`, `sequential`, `draws`, `outputs` | here: waiting; what a parallel branch may not do; sampling; `out` |

use crate::case::Case;
use crate::dice::Dice;
use crate::generate::grammar::Scope;
use horolog::RunOptions;

/// The one statement that observes `noted`.
pub const NOTE: &str = "observe noted := sample";
const PLACES: [&str; 4] = ["pa", "pb", "pc", "pd"];

struct Generator<'a> {
    dice: &'a Dice,
    scope: Scope<'a>,
    declarations: Vec<String>,
}

pub fn case(seed: u64) -> Case {
    let dice = &Dice::new(seed);
    let mut scope = Scope::new(dice, flags(dice));
    scope.learn(include_str!("models.txt"));
    let until = (scope.has("timed") && dice.percent(20)).then(|| scope.write("<horizon>").parse().expect("a number"));
    let mut generator = Generator { dice, scope, declarations: Vec::new() };
    generator.model();
    let options = RunOptions { until, ..RunOptions::default() };
    Case { declarations: generator.declarations, options, ..Case::default() }
}

fn flags(dice: &Dice) -> Vec<&'static str> {
    let mut flags =
        vec!["suspends", "sequential", "draws", "outputs", if dice.percent(45) { "discrete" } else { "continuous" }];
    let optional = [
        ("timed", 85, None),
        ("clock", 50, Some("timed")),
        ("absolute", 35, Some("clock")),
        ("loose", 80, None),
        ("open", 40, Some("loose")),
        ("samples", 30, Some("loose")),
        ("family", 45, None),
        ("crooked", 35, Some("family")),
        ("net", 40, None),
        ("attributes", 55, Some("net")),
        ("inputs", 25, Some("timed")),
        ("risky", 15, None),
    ];
    for (flag, chance, needed) in optional {
        flags.extend((needed.is_none_or(|needed| flags.contains(&needed)) && dice.percent(chance)).then_some(flag));
    }
    flags
}

impl Generator<'_> {
    fn model(&mut self) {
        self.given("discrete", &["time discrete"]);
        self.declare(&["sort Val = 0..2", "const Limit(Val) = (<length>, <length>, <length>)"]);
        self.declare(&[
            "var a: Bool = false",
            "shared var b: Bool = <truth>",
            "var x: Val = 0",
            "shared var y: Val = 1",
        ]);
        self.declare(&[&format!("rule note(sample: <Number>) {NOTE}")]);
        self.given("risky", &["var unset: Val"]);
        self.given("clock", &["var since: Time = 0", "var due: Time = <length>"]);
        self.given("inputs", &["external signal: Bool = <source>"]);
        self.given("family", &["sort Proc = <members>", "shared var owner: Proc = undef"]);
        self.given("family", &["var flag(Proc): Bool = false", "var level(p: Proc): Val = <level>", "<family>"]);
        self.given("family clock", &["var began(Proc): Time = 0"]);
        self.given("family inputs", &["external request(Proc): Bool = <source>"]);
        let (least, most) = if self.scope.has("family") || self.scope.has("net") { (0, 1) } else { (1, 3) };
        self.some(least, most, "agent <name> <body>");
        if self.scope.has("net") {
            self.net();
        }
        if self.scope.has("timed") && self.dice.percent(15) {
            self.declare(&["delay { <cost> }"]);
        }
        self.some(1, 1 + usize::from(self.dice.percent(20)), "<-draws><requirement>");
    }

    fn net(&mut self) {
        let (token, holds) =
            if self.scope.has("attributes") { ("token Job { kind: Val<born> }", ": Job") } else { ("", "") };
        self.scope.learn(&format!(
            "holds 1 | {holds}\nborn 1 | {}",
            if self.scope.has("clock") { "; born: Time" } else { "" }
        ));
        self.declare(&[
            token,
            "<place.first>",
            "<place.second>",
            "queue pc<holds> capacity 2 <order>",
            "place pd<holds>",
        ]);
        self.given("family", &["<seats>"]);
        // The first ones make a way through the places, so that tokens keep moving.
        for way in [[0, 1, 2, 3], [1, 2, 3, 0], [2, 0, 3, 1]].into_iter().take(self.dice.between(2, 3)) {
            self.transition(way.map(|place| PLACES[place]));
        }
        for _ in 0..self.dice.below(2) {
            let mut left = PLACES.map(|place| (1, place)).to_vec();
            self.transition([(); 4].map(|()| self.dice.draw(&mut left).expect("four places")));
        }
    }

    fn transition(&mut self, places: [&str; 4]) {
        let text = self.scope.write("transition <name>: <transition>");
        let marks = ["$from", "$to", "$other", "$last"].into_iter().zip(places);
        self.declarations.push(marks.fold(text, |text, (mark, place)| text.replace(mark, place)));
    }

    fn declare(&mut self, texts: &[&str]) {
        self.declarations.extend(texts.iter().map(|text| self.scope.write(text)));
    }

    fn given(&mut self, flags: &str, texts: &[&str]) {
        if flags.split(' ').all(|flag| self.scope.has(flag)) {
            self.declare(texts);
        }
    }

    fn some(&mut self, least: usize, most: usize, text: &str) {
        (0..self.dice.between(least, most)).for_each(|_| self.declare(&[text]));
    }
}
