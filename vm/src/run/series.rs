//! Many runs of one program, on one machine that is reset for each.

use super::limits::Deadlines;
use super::{Abandoned, Driver, Run};
use crate::report::End;
use crate::report::sheet::Sheet;
use crate::report::statistics::Reckoner;
use crate::{Diagnostic, Machine};

pub struct Series<'a> {
    driver: Driver<'a>,
    deadlines: Deadlines,
}

/// How one of the runs ended.
pub struct Brief {
    pub end: End,
    /// As in a report, but rounded.
    pub time: f64,
    pub steps: u64,
    pub diagnostic: Option<Diagnostic>,
}

impl<'a> Series<'a> {
    /// The limits must have no `stop`.
    pub fn new(run: Run<'a>) -> Self {
        let driver = Driver::new(run, None);
        Self { deadlines: driver.deadlines, driver }
    }

    /// Prepares for a run, and gives the machine, which keeps its feed and its hooks.
    pub fn reset(&mut self, seed: u64, run: u64) -> &mut Machine {
        self.driver.rewind(self.deadlines);
        let Run { program, machine, limits, .. } = &mut self.driver.run;
        if machine.exhausted() {
            *machine = Machine::new(program, seed, run, limits.memory);
        } else {
            machine.reset(program, seed, run);
        }
        machine
    }

    /// Makes the run, and fills a sheet with all but the verdicts on properties.
    pub fn complete(&mut self, sheet: &mut Sheet) -> Result<Brief, Abandoned> {
        let (ending, start) = self.driver.complete(None)?;
        let Driver { run: Run { program, machine, .. }, reached, steps, .. } = &self.driver;
        sheet.read_machine(program, machine, start.map(|start| start..machine.now()));
        sheet.judge_invariants(program, ending.end, ending.violated);
        let time = Reckoner { program, covered: 0..0 }.in_units(*reached);
        Ok(Brief { end: ending.end, time, steps: *steps, diagnostic: ending.diagnostic })
    }
}
