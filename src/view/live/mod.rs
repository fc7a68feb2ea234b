//! A run that the user steps by hand, from a page. `viewer/data.d.ts` has the protocol.

mod hand;
mod offer;
mod output;
mod server;
mod setup;
mod take;

pub(crate) use server::Server;

use super::Layout;
use crate::compiled::lock;
use crate::replay::{Choice, turn_name};
use crate::report::Exact;
use crate::{Error, Loader, Message, Model, Number, RunOptions, input};
use hand::About;
use horolog_vm::Decoder;
use num_traits::Zero;
use serde::Deserialize;
use setup::Setup;
use std::fs;
use std::sync::Arc;
use std::time::SystemTime;
use take::{Position, Reach, Take};

/// How far one action looks for a condition.
const MOST_FRAMES_AT_ONCE: u64 = 100_000;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Step,
    Choose { option: u64 },
    Delay { value: String },
    Run { condition: String },
    Input { name: String, value: String, at: Option<String> },
    Param { name: String, value: String },
    Undo,
    Restart,
}

pub(crate) struct Session {
    loader: Loader,
    options: RunOptions,
    layout: Option<Layout>,
    now: Scene,
    past: Vec<Past>,
    /// When each of the model's files was last changed, and its length.
    stamps: Vec<Option<(SystemTime, u64)>>,
    revision: u64,
    errors: Vec<Message>,
    notice: Option<String>,
}

struct Scene {
    setup: Arc<Setup>,
    model: Arc<Model>,
    take: Take,
}

/// The scene before an action. Its script is so many choices of the next one's, and then those in `position`.
struct Past {
    setup: Arc<Setup>,
    shared_choices: usize,
    position: Position,
}

impl Session {
    pub fn new(loader: Loader, options: RunOptions, layout: Option<Layout>) -> Result<Self, Error> {
        let model = Arc::new(Setup::default().load(&loader)?);
        let (stamps, take) = (stamps(&model), Take::first(&model, &options)?);
        let now = Scene { setup: Arc::default(), model, take };
        Ok(Self {
            loader,
            options,
            layout,
            now,
            past: Vec::new(),
            stamps,
            revision: 0,
            errors: Vec::new(),
            notice: None,
        })
    }

    /// If the model has been saved, takes the new one as far along the same run as it will go.
    fn refresh(&mut self) {
        let stamps = stamps(&self.now.model);
        if std::mem::replace(&mut self.stamps, stamps) == self.stamps {
            return;
        }
        let (setup, position) = (self.now.setup.clone(), self.now.take.position());
        let reloaded =
            setup.load(&self.loader).and_then(|model| self.scene(setup, model.into(), position, Reach::Asking(0)));
        self.revision += 1;
        (self.errors, self.notice) = (Vec::new(), None);
        match reloaded {
            Ok(scene) => {
                let rest = if scene.take.hand.has_parted { ", up to a choice that it no longer offers" } else { "" };
                self.notice = Some(format!("The model was reloaded, and has run again with the same choices{rest}."));
                self.now = scene;
            }
            Err(error) => self.errors = error.messages(),
        }
    }

    fn scene(&self, setup: Arc<Setup>, model: Arc<Model>, from: Position, reach: Reach) -> Result<Scene, Error> {
        let time = from.time.clone();
        let mut take = Take::new(&model, &self.options, from, reach)?;
        if take.hand.has_parted && take.time == time {
            take.time = lock(&take.hand.film).present();
        }
        Ok(Scene { setup, model, take })
    }

    fn restart(&self, model: Arc<Model>, setup: Arc<Setup>) -> Result<Scene, Error> {
        Ok(Scene { take: Take::first(&model, &self.options)?, setup, model })
    }

    fn go(&self, from: Position, reach: Reach) -> Result<Scene, Error> {
        self.scene(self.now.setup.clone(), self.now.model.clone(), from, reach)
    }

    fn go_with(&self, setup: Arc<Setup>, from: Position, reach: Reach) -> Result<Scene, Error> {
        let model = if setup == self.now.setup { self.now.model.clone() } else { setup.load(&self.loader)?.into() };
        self.scene(setup, model, from, reach)
    }

    /// Changes nothing if it fails.
    fn act(&mut self, action: Action) -> Result<(), Error> {
        let (mut before, mut notice) = (self.now.take.position(), None);
        let is_undo = matches!(action, Action::Undo);
        let scene = match action {
            Action::Step => self.step(&mut notice)?,
            Action::Choose { option } => self.answer(self.option(option)?)?,
            Action::Delay { value } => self.answer(self.delay(value.trim())?)?,
            Action::Run { condition } => self.run_to(&condition, &mut notice)?,
            Action::Input { name, value, at } => self.set_input(name, value, at, &mut notice)?,
            Action::Param { name, value } => {
                let mut setup = Setup::clone(&self.now.setup);
                setup.set_param(name, value);
                self.restart(setup.load(&self.loader)?.into(), setup.into())?
            }
            Action::Undo => self.undo()?,
            Action::Restart => self.restart(self.now.model.clone(), self.now.setup.clone())?,
        };
        if is_undo {
            self.past.pop();
        } else {
            let shared_choices = before.script.iter().zip(&scene.take.hand.script).take_while(|(a, b)| a == b).count();
            before.script = before.script.split_off(shared_choices);
            self.past.push(Past { setup: self.now.setup.clone(), shared_choices, position: before });
        }
        (self.now, self.notice, self.revision) = (scene, notice, self.revision + 1);
        Ok(())
    }

    fn step(&self, notice: &mut Option<String>) -> Result<Scene, Error> {
        let from = self.now.take.position();
        let (frames, scene) = (from.frames, self.go(from, Reach::Free(1))?);
        if !scene.take.has_ended && lock(&scene.take.hand.film).frames.passed == frames {
            *notice = Some("The run goes on, but changed nothing for as long as it was followed.".to_owned());
        }
        Ok(scene)
    }

    fn option(&self, option: u64) -> Result<Choice, Error> {
        let hand = &self.now.take.hand;
        let choice = match hand.asked.as_ref().map(|asked| &asked.about) {
            Some(About::Turn { ranks, .. }) => {
                ranks.get(option as usize).map(|&rank| Choice::Turn(turn_name(&hand.program, rank)))
            }
            Some(About::Candidate { count, .. }) => {
                (option <= count.wrapping_sub(1)).then_some(Choice::Candidate(option))
            }
            _ => None,
        };
        choice.ok_or_else(|| refusal(format!("there is no option {option} to choose")))
    }

    fn delay(&self, text: &str) -> Result<Choice, Error> {
        let hand = &self.now.take.hand;
        let Some(&About::Delay { least, greatest, .. }) = hand.asked.as_ref().map(|asked| &asked.about) else {
            return Err(refusal("there is no delay to choose"));
        };
        let time = |held| Decoder(&hand.program).time(held);
        let (least, greatest) = (time(least), greatest.map(time));
        match input::read_exact(text) {
            None if text == "inf" && greatest.is_none() => Ok(Choice::Delay(None)),
            Some(length) if least <= length && greatest.as_ref().is_none_or(|most| length <= *most) => {
                Ok(Choice::Delay(Some(length)))
            }
            _ => {
                let greatest = greatest.map_or("inf".to_owned(), |most| most.to_string());
                Err(refusal(format!("expected a delay from {least} to {greatest}, such as 2.5 or 1/3")))
            }
        }
    }

    fn answer(&self, choice: Choice) -> Result<Scene, Error> {
        let mut position = self.now.take.position();
        let problem = format!("the clock cannot count {choice}");
        position.script.push(choice);
        Some(self.go(position, Reach::Asking(1))?)
            .filter(|scene| !scene.take.hand.has_parted)
            .ok_or_else(|| refusal(problem))
    }

    fn run_to(&self, condition: &str, notice: &mut Option<String>) -> Result<Scene, Error> {
        let (model, goal) = self.now.setup.load_for(&self.loader, condition)?;
        let search =
            Take::new(&model, &self.options, self.now.take.position(), Reach::Goal(MOST_FRAMES_AT_ONCE, goal))?;
        if lock(&search.hand.film).goal_met.is_none() {
            let limit = if search.has_ended { "before the run ended" } else { "so far; run on to look further" };
            *notice = Some(format!("The condition did not become true {limit}."));
        }
        self.go(search.position(), Reach::Asking(0))
    }

    fn set_input(
        &self,
        name: String,
        value: String,
        at: Option<String>,
        notice: &mut Option<String>,
    ) -> Result<Scene, Error> {
        let Scene { setup, model, take } = &self.now;
        let at = match at.filter(|at| !at.trim().is_empty()) {
            Some(at) => at.parse().map_err(|cause| refusal(format!("`{at}` is no time: {cause}")))?,
            None if take.time.epsilon.is_zero() => Number(take.time.rational.clone()),
            None => return Err(refusal(format!("an input cannot change at {}; name a time for it", take.time))),
        };
        let (mut setup, mut position) = (Setup::clone(setup), take.position());
        let from = setup.set_input(model, take, name.clone(), value, at.clone())?;
        let instant = Exact::from(from.0.clone());
        if from != at {
            *notice = Some(format!("An expression gave {name} its values, so the run has started again."));
        }
        if instant > take.time {
            *notice = Some(format!("{name} will change at time {instant}."));
            return self.go_with(setup.into(), position, Reach::Asking(0));
        }
        let earlier = take.hand.times.partition_point(|&time| Decoder(&take.hand.program).time(time) < instant);
        position.script.truncate(earlier);
        (position.frames, position.time) = (lock(&take.hand.film).frames.before(&instant), instant);
        self.go_with(setup.into(), position, Reach::Asking(1))
    }

    fn undo(&self) -> Result<Scene, Error> {
        let Past { setup, shared_choices, position } =
            self.past.last().ok_or_else(|| refusal("there is nothing to undo"))?;
        let script = self.now.take.hand.script.iter().take(*shared_choices).chain(&position.script).cloned().collect();
        self.go_with(setup.clone(), Position { script, ..position.clone() }, Reach::Asking(0))
    }
}

fn refusal(problem: impl Into<String>) -> Error {
    Error::Options(problem.into())
}

fn stamps(model: &Model) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).and_then(|it| Some((it.modified().ok()?, it.len())))
    };
    model.files.iter().map(stamp).collect()
}
