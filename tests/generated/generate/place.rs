//! Declares token types, places and queues.

use super::machine::nesting;
use super::{CHANGING, Generator};

#[derive(Clone)]
pub struct Place {
    pub name: String,
    /// Whether it has a `Slot` for an index.
    pub is_family: bool,
    pub token: Option<Token>,
    pub capacity: Option<u64>,
}

#[derive(Clone)]
pub struct Token {
    pub name: String,
    /// An attribute is named for its type, so that those of one name agree in all tokens.
    pub types: Vec<&'static str>,
}

impl Place {
    /// The name and the type of each attribute.
    pub fn attributes(&self) -> impl Iterator<Item = (String, &'static str)> {
        self.token.iter().flat_map(|token| &token.types).map(|&ty| (attribute(ty), ty))
    }

    /// A text for one of its instances.
    pub fn instance(&self) -> String {
        format!("{}{}", self.name, self.arguments())
    }

    /// What follows a name that is declared to hold its tokens.
    pub fn token_suffix(&self, separator: &str) -> String {
        self.token.as_ref().map_or(String::new(), |token| format!("{separator}{}", token.name))
    }

    fn arguments(&self) -> &'static str {
        if self.is_family { "(<Slot>)" } else { "" }
    }
}

fn attribute(ty: &str) -> String {
    format!("a{}", ty.to_lowercase())
}

impl Generator<'_> {
    pub(super) fn places(&mut self) -> Vec<Place> {
        let tokens = [None, Some(self.token()), Some(self.token())];
        let mut places = Vec::new();
        for _ in 0..self.dice.between(1, 5) {
            let place = self.place(self.dice.pick(&tokens), &places);
            self.learn_place(&place);
            places.push(place);
        }
        places
    }

    fn token(&mut self) -> Token {
        let mut types: Vec<_> = (0..self.dice.between(1, 3)).map(|_| self.any_type()).collect();
        types.sort_unstable();
        types.dedup();
        let name = self.scope.new_name("Token");
        let attributes: Vec<_> = types.iter().map(|ty| format!("{}: {ty}", attribute(ty))).collect();
        self.declare(&format!("token {name} {{ {} }}", attributes.join("; ")));
        Token { name, types }
    }

    /// Its tokens may time out to one of the `earlier` places.
    pub(super) fn place(&mut self, token: Option<Token>, earlier: &[Place]) -> Place {
        let capacity = self.dice.pick(&[None, None, None, Some(1), Some(1), Some(2), Some(5)]);
        let place = Place { name: self.scope.new_name("q"), is_family: self.dice.percent(25), token, capacity };
        let mut scope = self.scope.clone();
        let (parameters, _) = self.parameters(&mut scope, &["Slot"][..usize::from(place.is_family)]);
        let is_queue = capacity != Some(1) || self.dice.percent(20);
        let keyword = if is_queue { "queue" } else { "place" };
        let mut text = format!("{keyword} {}{parameters}{}", place.name, place.token_suffix(": "));
        let initial = match capacity {
            _ if self.dice.percent(50) => String::new(),
            Some(capacity) => format!(" = {}", self.dice.between(1, capacity as usize)),
            None => scope.write(&format!(" = (<-{CHANGING}><Nat> mod 9)")),
        };
        let target = earlier.iter().find(|other| other.capacity.is_none() && self.dice.percent(70));
        let target = target.map(|target| scope.write(&format!(" -> {}", target.instance())));
        place.attributes().for_each(|(name, ty)| scope.bind(&name, ty));
        if is_queue {
            text.extend(capacity.map(|capacity| format!(" capacity {capacity}")));
            let keyed = if place.token.is_some() {
                self.dice.pick(&[" by (<Int>)", " by (<Real>)", " by (<Time>)"])
            } else {
                ""
            };
            text += self.dice.pick(&["", " fifo", " lifo", keyed, keyed]);
        }
        if self.dice.percent(25) {
            text += " timeout <delay>";
            text.extend(target);
        }
        self.case.declarations.push(scope.write(&(text + &initial)));
        self.case.capacities.extend(capacity.map(|capacity| (place.name.clone(), capacity)));
        place
    }

    pub(super) fn learn_place(&mut self, place: &Place) {
        let (one, nesting) = (place.instance(), nesting(place.arguments()));
        self.scope.learn(&format!(
            "Nat 12 inputs {nesting} | length({one})
             Int 6 inputs {nesting} | length({one})
             Bool 3 inputs {nesting} | marked({one})
             Bool 3 inputs {nesting} | ready({one})
             Bool 3 inputs {nesting} | room({one})
             transfer 3 | {{ put {one} }}
             transfer 2 ~parts | put {one} within <delay> else {{ <statements> }}
             transfer 1 | get {one}
             transfer 2 | {{ get {one} within <delay> }}"
        ));
        for (name, ty) in place.attributes() {
            self.scope.learn(&format!(
                "{ty} 5 inputs ~operands | (let <name> = head({one}).{name} in if <it> = undef then <{ty}> else <it>)
                 {ty} 1 inputs risky {nesting} | head({one}).{name}
                 transfer 3 | put {one} {{ {name} := <{ty}.stored> }}
                 transfer 1 | {{ put {one} {{ {name} := <{ty}.stored> }} within <delay> }}
                 transfer 2 ~parts | {{ get <name> from {one}; let <&{name}.of> = <it>.{name}; <statements> }}
                 transfer 1 risky | {{ get <name> from {one} within <delay>; observe got := <it>.{name} = <{ty}> }}
                 {name}.of 1 | <name><is {ty}>"
            ));
        }
    }
}
