//! What a session gives its page: the data, and the replay.

use super::take::{Reach, Take};
use super::{Scene, Session, offer, setup};
use crate::compiled::lock;
use crate::view::data;
use crate::view::text::{self, Text};
use crate::{Error, Replay, RunOptions};
use serde_json::{Value as Json, json};

impl Session {
    /// The options that end the run after its last step so far.
    fn bounded(&self) -> RunOptions {
        let steps = if self.now.take.has_ended {
            self.now.take.most_steps
        } else {
            Some(lock(&self.now.take.hand.film).frames.steps)
        };
        RunOptions { steps, ..self.options.clone() }
    }

    /// The run so far, with the policies to finish its last step.
    fn settled(&self) -> Result<Take, Error> {
        Take::new(&self.now.model, &self.bounded(), self.now.take.position(), Reach::Free(1))
    }

    pub(super) fn replay(&self) -> Result<Replay, Error> {
        Replay::scripted(&self.now.model, &self.bounded(), self.settled()?.hand.all)
    }

    pub(super) fn data(&self) -> Result<Json, Error> {
        let (Scene { model, take, .. }, text) = (&self.now, Text::new(self.now.model.sources()));
        let settled = (!take.has_ended).then(|| self.settled()).transpose()?;
        let mut film = lock(&take.hand.film);
        film.frames.end_at(&take.time);
        let mut data = data::of(model, &self.options, &film, &settled.as_ref().unwrap_or(take).report);
        data["window"] = json!({ "whole": true, "text": null, "end": film.frames.end() });
        data["layout"] = json!(self.layout);
        let is_full = film.frames.is_full.then_some("The page is full, so this run can be taken no further.");
        data["live"] = json!({
            "revision": self.revision,
            "question": take.hand.asked.as_ref().map(|asked| offer::question(asked, &film, &text)),
            "ended": take.has_ended.then(|| take.report.end().name()),
            "canUndo": !self.past.is_empty(),
            "params": setup::describe_params(model),
            "inputs": setup::describe_inputs(model, take),
            "errors": self.errors.iter().map(text::unplaced).collect::<Json>(),
            "notice": is_full.or(self.notice.as_deref()),
        });
        Ok(data)
    }
}
