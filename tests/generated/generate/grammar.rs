//! Expands a weighted grammar whose productions come and go with the names in scope.
//!
//! A production is a line `symbol weight conditions | text`. One that holds a `%` stands for a copy for each type.
//!
//! A condition is a flag that the scope must have. One that starts with `~` holds by chance instead, and less often
//! the more productions around it have used it: this keeps nesting finite.
//!
//! | in the text | meaning |
//! |---|---|
//! | `<symbol>` | one of that symbol's productions; if none can be completed, neither can this one |
//! | `<&symbol>` | the same, and what it does to the scope lasts for the rest of this text |
//! | `<-flag flag>` | takes flags away for the rest of this text |
//! | `<name>`, `<it>` | a new name, and that name again |
//! | `<is symbol>` | from here on, the name is a production of the symbol |

use crate::dice::Dice;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub const TYPES: [&str; 9] = ["Bool", "Int", "Nat", "Real", "Time", "Float", "Slot", "Hue", "Mode"];
/// The chance in percent that a `~` condition holds, by how many productions around have used it.
const FADING: [usize; 4] = [85, 45, 20, 8];
const BOUND_NAME_WEIGHT: usize = 40;

#[derive(Clone)]
struct Production {
    weight: usize,
    conditions: Vec<String>,
    text: String,
}

/// What may be written at some point of a model.
#[derive(Clone)]
pub struct Scope<'a> {
    pub dice: &'a Dice,
    names: Rc<Cell<usize>>,
    productions: Rc<BTreeMap<String, Rc<Vec<Production>>>>,
    flags: Vec<&'static str>,
    faded: Vec<String>,
}

impl<'a> Scope<'a> {
    pub fn new(dice: &'a Dice, flags: Vec<&'static str>) -> Self {
        Self { dice, names: Rc::default(), productions: Rc::default(), flags, faded: Vec::new() }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    pub fn without(&self, flags: &str) -> Self {
        let mut scope = self.clone();
        scope.flags.retain(|flag| !flags.split(' ').any(|gone| gone == *flag));
        scope
    }

    pub fn new_name(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.replace(self.names.get() + 1))
    }

    /// Adds the productions on these lines. Their weights are distorted, so that each model has its own favourites.
    pub fn learn(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if line.contains('%') {
                let types = TYPES.into_iter().filter(|&ty| ty != "Float" || self.has("floats"));
                self.learn(&types.map(|ty| line.replace('%', ty) + "\n").collect::<String>());
                continue;
            }
            let (head, text) = line.split_once('|').unwrap_or_else(|| panic!("no `|` in `{line}`"));
            let mut words = head.split_whitespace().map(str::to_owned);
            let symbol = words.next().expect("a symbol");
            let weight: usize = words.next().and_then(|weight| weight.parse().ok()).expect("a weight");
            let weight = weight * self.dice.pick(&[1, 3, 3, 9]);
            let production = Production { weight, conditions: words.collect(), text: text.trim().to_owned() };
            Rc::make_mut(Rc::make_mut(&mut self.productions).entry(symbol).or_default()).push(production);
        }
    }

    pub fn bind(&mut self, name: &str, symbol: &str) {
        self.learn(&format!("{symbol} {BOUND_NAME_WEIGHT} | {name}"));
    }

    /// Expands a text that can always be completed.
    pub fn write(&self, text: &str) -> String {
        self.clone().expand(text).unwrap_or_else(|| panic!("the grammar cannot complete `{text}`"))
    }

    fn expand(&mut self, mut text: &str) -> Option<String> {
        let (mut written, mut name) = (String::new(), String::new());
        while let Some((before, hole, after)) = first_hole(text) {
            written += before;
            text = after;
            if hole == "name" || hole == "it" {
                name = if hole == "name" { self.new_name("x") } else { name };
                written += &name;
            } else if let Some(symbol) = hole.strip_prefix("is ") {
                self.bind(&name, symbol);
            } else if let Some(flags) = hole.strip_prefix('-') {
                *self = self.without(flags);
            } else {
                let (part, scope) = self.produce(hole.trim_start_matches('&'))?;
                written += &part;
                if hole.starts_with('&') {
                    *self = scope;
                }
            }
        }
        Some(written + text)
    }

    fn produce(&self, symbol: &str) -> Option<(String, Self)> {
        let luck = self.dice.below(100);
        let holds = |condition: &String| match condition.starts_with('~') {
            true => FADING.get(self.faded.iter().filter(|used| *used == condition).count()) > Some(&luck),
            false => self.has(condition),
        };
        let allowed = self.productions.get(symbol)?.iter().filter(|one| one.conditions.iter().all(holds));
        let mut candidates = allowed.map(|production| (production.weight, production)).collect();
        loop {
            let production = self.dice.draw(&mut candidates)?;
            let mut scope = self.clone();
            scope.faded.extend(production.conditions.iter().filter(|condition| condition.starts_with('~')).cloned());
            if let Some(written) = scope.expand(&production.text) {
                return Some((written, scope));
            }
        }
    }
}

/// A `<` that a space or `=` follows is the language's own.
fn first_hole(text: &str) -> Option<(&str, &str, &str)> {
    let (start, _) = text.match_indices('<').find(|(at, _)| !text[at + 1..].starts_with([' ', '=']))?;
    let (hole, after) = text[start + 1..].split_once('>')?;
    Some((&text[..start], hole, after))
}
