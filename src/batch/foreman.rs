//! Deals out the runs of a batch in tasks of a useful size, and enters what comes back.

use super::crew::Crew;
use super::hand::blame;
use super::keeper::Keeper;
use super::ledger::Ledger;
use super::worker::{Harvest, Piece, Task};
use super::{Advance, BatchHooks};
use crate::stack::on_big_stack;
use crate::{Error, Model};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);
/// So that no one waits for a task, each has another in hand.
const TASKS_EACH: usize = 2;
const MOST_GROWTH: u64 = 16;
/// A task hands back what is left after this many stints.
const PATIENCE: u32 = 3;
/// The last tasks are cut down to this part of a stint, so that all end together.
const LEAST_PART: u64 = 32;
/// A batch that lasts longer looks for errors at its later points, so that none is found after hours.
const WORTH_VETTING: Duration = Duration::from_secs(2);

pub struct Foreman<'a, 'h> {
    model: &'a Model,
    ledger: &'a mut Ledger,
    keeper: Option<&'a mut Keeper>,
    hooks: &'a mut BatchHooks<'h>,
    waiting: VecDeque<Piece>,
    /// The runs in those.
    unassigned: u64,
    advance: Advance,
    tasks_out: usize,
    /// About as many as take a stint.
    runs_a_task: u64,
    /// The points from this one on are known to be free of errors.
    vetted: usize,
}

impl<'a, 'h> Foreman<'a, 'h> {
    pub fn new(
        model: &'a Model,
        ledger: &'a mut Ledger,
        keeper: Option<&'a mut Keeper>,
        hooks: &'a mut BatchHooks<'h>,
    ) -> Self {
        let (waiting, done, vetted): (VecDeque<_>, _, _) =
            (ledger.missing().collect(), ledger.runs(), ledger.accounts.len());
        let unassigned = waiting.iter().map(length).sum();
        let advance = Advance { done, resumed: done, needed: done + unassigned };
        Self { model, ledger, keeper, hooks, waiting, unassigned, advance, tasks_out: 0, runs_a_task: 1, vetted }
    }

    /// Ends when all is done, or the caller interrupts it.
    pub fn direct(&mut self, crew: &mut dyn Crew) -> Result<(), Error> {
        let (start, mut told_at) = (Instant::now(), Instant::now());
        while self.advance.done < self.advance.needed {
            let width = crew.width().max(1);
            while self.tasks_out < TASKS_EACH * width && !self.waiting.is_empty() {
                let task = self.next_task(width, crew.stint());
                crew.submit(task)?;
                self.tasks_out += 1;
            }
            if let Some(harvest) = crew.collect(TICK.saturating_sub(told_at.elapsed()))? {
                self.enter(harvest, crew.stint())?;
            }
            if told_at.elapsed() < TICK {
                continue;
            }
            told_at = Instant::now();
            if self.hooks.progress.as_mut().is_some_and(|tell| tell(self.advance).is_break()) {
                return self.wind_up(crew);
            }
            if let Some(trouble) = self.keeper.as_mut().and_then(|keeper| keeper.save_if_due(self.ledger)) {
                self.hooks.notice.iter_mut().for_each(|notice| notice(trouble.clone()));
            }
            if start.elapsed() > WORTH_VETTING {
                self.vet(told_at + crew.stint() / 4)?;
            }
        }
        Ok(())
    }

    fn next_task(&mut self, width: usize, stint: Duration) -> Task {
        let fair = self.unassigned.div_ceil((TASKS_EACH * width) as u64);
        let (mut wanted, mut pieces) = (self.runs_a_task.min(fair.max(self.runs_a_task / LEAST_PART)), Vec::new());
        while wanted > 0
            && let Some(piece) = self.waiting.front_mut()
        {
            let runs = piece.runs.start..piece.runs.end.min(piece.runs.start + wanted);
            piece.runs.start = runs.end;
            (wanted, self.unassigned) = (wanted - (runs.end - runs.start), self.unassigned - (runs.end - runs.start));
            pieces.push(Piece { point: piece.point, runs });
            self.waiting.pop_front_if(|piece| piece.runs.is_empty());
        }
        Task { pieces, patience: stint * PATIENCE }
    }

    fn enter(&mut self, Harvest { done, left, spent }: Harvest, stint: Duration) -> Result<(), Error> {
        let runs: u64 = done.iter().map(|done| length(&done.piece)).sum();
        let fitting = (runs as f64 * stint.div_duration_f64(spent)) as u64;
        self.runs_a_task = fitting.min(self.runs_a_task.max(runs.saturating_mul(MOST_GROWTH))).max(1);
        (self.tasks_out, self.advance.done) = (self.tasks_out - 1, self.advance.done + runs);
        left.into_iter().rev().for_each(|piece| self.put_first(piece));
        for done in done {
            if let Some(further) = self.ledger.enter(done)? {
                self.advance.needed += length(&further);
                self.put_first(further);
            }
        }
        Ok(())
    }

    fn put_first(&mut self, piece: Piece) {
        self.unassigned += length(&piece);
        self.waiting.push_front(piece);
    }

    fn wind_up(&mut self, crew: &mut dyn Crew) -> Result<(), Error> {
        let will_return = crew.recall();
        while will_return && self.tasks_out > 0 {
            if let Some(harvest) = crew.collect(TICK)? {
                self.enter(harvest, crew.stint())?;
            }
        }
        Ok(())
    }

    /// Goes from the last point towards those that are under way.
    fn vet(&mut self, deadline: Instant) -> Result<(), Error> {
        let (plan, reached) = (&self.ledger.plan, self.waiting.front().map_or(usize::MAX, |piece| piece.point));
        on_big_stack(|| {
            while !plan.axes.is_empty() && self.vetted > reached && Instant::now() < deadline {
                self.vetted -= 1;
                let model = self.model.varied(plan.params(self.vetted), &Default::default());
                model.and_then(|model| plan.bounds(&model)).map_err(|error| blame(error, &plan.label(self.vetted)))?;
            }
            Ok(())
        })
    }
}

fn length(piece: &Piece) -> u64 {
    piece.runs.end - piece.runs.start
}
