//! A machine between two slices, as plain values that can be stored.

use crate::history::History;
use crate::runtime::lines::Lines;
use crate::runtime::pool::Pool;
use crate::runtime::sketch::Sketches;
use crate::runtime::sparse::Areas;
use crate::runtime::watchers::Watchers;
use crate::scheduler::SchedulerImage;
use crate::{Machine, Program};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// What is large is borrowed, so that storing it takes no second copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct MachineImage<'a> {
    memory: Cow<'a, [i64]>,
    scheduler: SchedulerImage,
    watchers: Watchers,
    lines: Lines,
    areas: Areas,
    update_records: Pool,
    sketches: Cow<'a, Sketches>,
    history: Cow<'a, History>,
}

impl Machine {
    pub(crate) fn image(&self) -> MachineImage<'_> {
        MachineImage {
            memory: Cow::Borrowed(self.memory.words()),
            scheduler: self.scheduler.image(),
            watchers: self.watchers.clone(),
            lines: self.lines.clone(),
            areas: self.tables.areas.clone(),
            update_records: self.updates.records,
            sketches: Cow::Borrowed(&self.sketches),
            history: Cow::Borrowed(&self.history),
        }
    }

    /// Gives a new machine the state in an image. If that fails, the machine is of no more use.
    pub(crate) fn restore(&mut self, program: &Program, image: MachineImage<'_>) -> Option<()> {
        let MachineImage { memory, scheduler, watchers, lines, areas, update_records, sketches, history } = image;
        self.memory.restore(memory.into_owned())?;
        self.scheduler.restore(program, &self.memory, scheduler)?;
        (self.watchers, self.lines, self.tables.areas) = (watchers, lines, areas);
        (self.updates.records, self.sketches) = (update_records, sketches.into_owned());
        (history.signals.len() == self.history.signals.len()).then(|| self.history = history.into_owned())
    }
}
