//! Pages that play a run in a browser. `viewer/data.d.ts` declares what they are given.
//!
//! The model is lowered to narrate its run, and a `film` turns that into tables. The `cast` numbers the net's nodes.

mod cast;
mod column;
mod data;
mod film;
mod filming;
mod html;
mod layout;
pub(crate) mod live;
mod nodes;
mod text;
mod wiring;

pub use layout::Layout;

use crate::compiled::lock;
use crate::report::End;
use crate::whole_file::WholeFile;
use crate::{Error, Hooks, Model, Number, Report, RunOptions, stored};
use film::Window;
use filming::Filming;
use serde::Serialize;
use serde_json::{Value as Json, json};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// Where a run that has no bound is ended.
const DEFAULT_STEPS: u64 = 10_000;

/// What a page shows of its run. By default, all that it can hold: from the start, or up to a violation or a fault.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewOptions {
    /// The page leaves out what happens before this time.
    pub from: Option<Number>,
    /// It leaves out the steps before this one, counted from 1.
    pub from_step: Option<u64>,
    /// It leaves out what happens after this time.
    pub to: Option<Number>,
    /// Where the nodes of the net are.
    pub layout: Option<Layout>,
    /// A file to write the page to. It also goes to each `.html` among the run's traces.
    pub out: Option<PathBuf>,
}

/// A run, and the page that plays it.
#[derive(Debug)]
pub struct Page {
    report: Report,
    data: Json,
}

impl Page {
    /// The report of the whole run.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The text of an HTML file that needs nothing else.
    pub fn html(&self) -> String {
        html::of(&self.data)
    }

    /// Sentences on what the page leaves out.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        let notes = self.data["notes"].as_array().into_iter().flatten();
        notes.chain([&self.data["window"]["text"]]).filter_map(Json::as_str)
    }
}

impl ViewOptions {
    /// The options with the bound that a page gives a run which has none.
    pub(crate) fn bound(&self, model: &Model, options: &RunOptions) -> Result<RunOptions, Error> {
        let is_stored = options.replay.is_some() || options.resume.is_some();
        let mut options = options.clone();
        match (&self.from, &self.to) {
            (Some(from), Some(to)) if from > to => {
                return Err(Error::Options(format!("`--from {from}` must not be after `--to {to}`")));
            }
            _ if options.until.is_some() || options.steps.is_some() || is_stored || model.is_passive() => {}
            (_, Some(to)) => options.until = Some(to.clone()),
            (Some(_), None) => return Err(Error::Options("`--from` needs `--to`, `--until` or `--steps`".to_owned())),
            (None, None) => options.steps = Some(self.skipped_steps().saturating_add(DEFAULT_STEPS)),
        }
        Ok(options)
    }

    fn skipped_steps(&self) -> u64 {
        self.from_step.unwrap_or(0).saturating_sub(1)
    }
}

impl Model {
    /// Simulates the model once, for a page. A run with no bound ends after 10,000 steps.
    pub fn view(&self, options: &RunOptions, view: &ViewOptions) -> Result<Page, Error> {
        self.view_with(options, view, Hooks::default())
    }

    /// Like [`Self::view`], with ways to watch and steer.
    pub fn view_with(&self, options: &RunOptions, view: &ViewOptions, hooks: Hooks<'_>) -> Result<Page, Error> {
        let bounded = view.bound(self, options)?;
        self.refuse_clashes(&RunOptions {
            traces: [&options.traces, view.out.as_slice()].concat(),
            ..options.clone()
        })?;
        make(self, &bounded, view, hooks, bounded.steps != options.steps)
    }
}

/// Runs a model whose traces include pages.
pub(crate) fn trace(model: &Model, options: &RunOptions, hooks: Hooks<'_>) -> Result<Report, Error> {
    make(model, options, &ViewOptions::default(), hooks, false).map(|page| page.report)
}

fn make(
    model: &Model,
    options: &RunOptions,
    view: &ViewOptions,
    mut hooks: Hooks<'_>,
    is_endless: bool,
) -> Result<Page, Error> {
    let (pages, traces): (Vec<_>, _) = options.traces.iter().cloned().partition(|path| is_html(path));
    let files: Vec<_> = pages.iter().chain(&view.out).map(|path| WholeFile::create(path)).collect::<Result<_, _>>()?;
    let options = &RunOptions { traces, ..options.clone() };

    let [from, to] = [&view.from, &view.to].map(|time| time.clone().map(|time| time.0.into()));
    let window = Window { from, to, skipped_steps: view.skipped_steps(), most_frames: None };
    let mut course = stored::course(model, options, &mut hooks, true)?;
    let mut filming = Filming::new(model, &mut *course, window);
    if is_endless && options.record.is_none() && options.checkpoint.is_none() && hooks.chooser.is_none() {
        // Inputs and delays can go on for ever without a step.
        filming.end_after(4 * DEFAULT_STEPS);
    }
    let report = stored::follow(model, &mut filming, options, hooks)?;
    let mut data = data::of(model, options, &lock(&*filming.finish(&report)?), &report);
    data["layout"] = json!(view.layout);
    if let Some(notes) = data["notes"].as_array_mut().filter(|_| is_endless) {
        let note = "The run had no bound, and was cut short. Give it one with `--until T` or `--steps N`.";
        notes.extend(matches!(report.end(), End::Steps | End::Interrupted).then(|| note.into()));
    }

    let page = Page { report, data };
    for mut file in files {
        file.write_all(page.html().as_bytes()).map_err(|cause| file.error(cause))?;
        file.finish()?;
    }
    Ok(page)
}

/// The text of an HTML file that plots the figures of a [`crate::Batch`], given as that or as its JSON.
pub fn batch_page(batch: &impl Serialize) -> String {
    html::of(&json!({ "batch": batch }))
}

pub(crate) fn is_html(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html"))
}

/// Whether a file is a page that Horolog wrote.
pub(crate) fn is_page(path: &Path) -> bool {
    const HEAD_BYTES: u64 = 1024;
    let mut head = Vec::new();
    let is_read =
        path.is_file() && File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok();
    is_read && String::from_utf8_lossy(&head).contains(html::SIGNATURE)
}
