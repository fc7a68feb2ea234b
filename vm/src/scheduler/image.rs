//! The scheduler as plain lists, whichever queue holds its timers.

use super::clock::Timer;
use super::{AnyClock, Scheduler};
use crate::program::Group;
use crate::{Memory, Program};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct SchedulerImage {
    ready: Vec<i64>,
    timers: Vec<Timer>,
    order_stream: i64,
    last_to_spend: i64,
}

impl Scheduler {
    pub fn image(&self) -> SchedulerImage {
        let Self { order_stream, last_to_spend, .. } = *self;
        let timers = with_clock!(&self.clock, clock => clock.timers());
        SchedulerImage { ready: self.ready.ranks(), timers, order_stream, last_to_spend }
    }

    /// Fills a new scheduler, unless the image has a rank or a time that the program cannot have.
    pub fn restore(&mut self, program: &Program, memory: &Memory, image: SchedulerImage) -> Option<()> {
        let ranks = 0..(Group::Ready as i64 + 1) << program.process_bits;
        let process = |rank| Some(program.process_of(rank).filter(|_| ranks.contains(&rank))?.0);
        for rank in image.ready {
            process(rank)?;
            self.ready.insert(rank);
        }
        for timer in image.timers {
            process(timer.rank).filter(|process| process.cancels || !timer.armed)?;
            with_clock!(&mut self.clock, clock => clock.restore(memory, timer))?;
        }
        (self.order_stream, self.last_to_spend) = (image.order_stream, image.last_to_spend);
        Some(())
    }
}
