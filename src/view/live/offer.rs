//! Puts the engine's question into words, with a name for each candidate.

use super::hand::{About, Asked};
use crate::replay::turn_name;
use crate::view::film::Film;
use crate::view::text::Text;
use crate::{Program, Span};
use horolog_vm::remark::{Remark, Topic};
use horolog_vm::{Decoder, Type};
use serde_json::{Value as Json, json};

const MOST_OPTIONS: u64 = 1000;

/// What has been told of the candidates of the coming question.
#[derive(Default)]
pub struct Offer {
    /// The least, if they follow each other.
    first: Option<(Type, i64)>,
    listed: Vec<Candidate>,
    count: u64,
}

enum Candidate {
    Values(Vec<(Type, i64)>),
    Written(Span),
}

impl Offer {
    pub fn hear(&mut self, remark: &Remark<'_>) {
        let number = remark.numbers[0];
        let candidate = match remark.topic {
            Topic::Candidates(ty) => return self.first = Some((ty, number)),
            Topic::Candidate(ty) => Candidate::Values(vec![(ty, number)]),
            Topic::Alternative if number != 0 => Candidate::Written(remark.span),
            Topic::Also(ty) if self.count <= MOST_OPTIONS => {
                if let Some(Candidate::Values(values)) = self.listed.last_mut() {
                    values.push((ty, number));
                }
                return;
            }
            _ => return,
        };
        self.count += 1;
        self.listed.extend((self.count <= MOST_OPTIONS).then_some(candidate));
    }

    fn name(&self, position: u64, count: u64, program: &Program, text: &Text<'_>) -> String {
        let spell = |&(ty, word): &(Type, i64)| Decoder(program).take_value(ty, &mut &[word][..]).to_string();
        match (self.first, self.listed.get(position as usize).filter(|_| self.count == count)) {
            (Some((ty, first)), _) => spell(&(ty, first.wrapping_add(position as i64))),
            (_, Some(Candidate::Values(values))) => values.iter().map(spell).collect::<Vec<_>>().join(", "),
            (_, Some(Candidate::Written(span))) => text.quote(*span).trim_end_matches([',', ' ']).to_owned(),
            _ => format!("candidate {}", position + 1),
        }
    }
}

pub fn question(Asked { at, about }: &Asked, film: &Film, text: &Text<'_>) -> Json {
    let (program, time) = (&*film.program, |held| Decoder(&film.program).time(held).to_string());
    let node = |rank| film.cast.player(program, rank).and_then(|player| player.node);
    let asker = at.rank.and_then(|rank| program.process_of(rank));
    let asker = asker.map(|(process, instance)| Decoder(program).instance_name(&process.family, instance));
    let (asker, length) = (asker.unwrap_or_default(), |held: Option<i128>| held.map_or("inf".to_owned(), time));
    let mut question = match about {
        About::Turn { ranks, proposed } => {
            let option = |&rank| json!({ "text": turn_name(program, rank), "node": node(rank) });
            let options: Json = ranks.iter().take(MOST_OPTIONS as usize).map(option).collect();
            let words = format!("Which goes next, at time {}?", time(at.time));
            json!({ "kind": "turn", "text": words, "options": options, "count": ranks.len(), "proposed": proposed })
        }
        About::Candidate { count, proposed, offer } => {
            let option = |position| json!({ "text": offer.name(position, *count, program, text), "node": null });
            let options: Json = (0..MOST_OPTIONS.min(*count)).map(option).collect();
            let words = format!("What does {asker} choose?");
            json!({ "kind": "candidate", "text": words, "options": options, "count": count, "proposed": proposed })
        }
        About::Delay { least, greatest, proposed } => json!({
            "kind": "delay",
            "text": format!("How long does {asker} take?"),
            "least": time(*least),
            "greatest": length(*greatest),
            "proposed": length(*proposed),
        }),
    };
    question["node"] = at.rank.and_then(node).into();
    question["span"] = at.site.map_or(Json::Null, |site| text.span(program.choices[site]));
    question
}
