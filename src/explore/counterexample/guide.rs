//! Steers a run along a plan.
//!
//! A run also gives turns to processes that were woken for nothing, which a search leaves out. They get theirs when the
//! plan has no step for any that is ready.

use super::plan::{Plan, Planned, Reply};
use super::story::Story;
use crate::Program;
use crate::hooks::{Chooser, Occasion};
use horolog_vm::program::Group;
use std::collections::VecDeque;

pub(super) struct Guide {
    /// The rest of the plan. Its `start` is emptied first.
    plan: Plan,
    /// The position of the step that the present turn is part of.
    current: Option<usize>,
    process_bits: u32,
    at: Occasion,
    story: Story,
}

impl Guide {
    pub fn new(plan: Plan, program: &Program, story: Story) -> Self {
        Self { plan, current: None, process_bits: program.process_bits, at: Occasion::default(), story }
    }

    fn end_turn(&mut self) {
        let steps = &mut self.plan.steps;
        if let Some(position) = self.current.take() {
            steps[position].has_begun = true;
            steps[position].turns = steps[position].turns.saturating_sub(1);
            if steps[position].turns == 0 {
                steps.remove(position);
            }
        }
    }

    /// Drops the forced steps for which the run had no turn, since they only kept the search's books.
    fn pass_forced_steps(&mut self) {
        while self.plan.steps.pop_front_if(|step| step.is_forced && step.time <= self.at.time).is_some() {}
    }

    fn is_for(&self, step: &Planned, rank: i64) -> bool {
        step.time == self.at.time && i64::from(step.process) == rank & ((1 << self.process_bits) - 1)
    }

    fn is_next(&self, rank: i64) -> bool {
        self.plan.steps.front().is_some_and(|step| self.is_for(step, rank))
    }

    fn reply(&mut self) -> Option<Reply> {
        let replies: &mut VecDeque<_> = match self.at.rank {
            None => &mut self.plan.start,
            Some(_) => &mut self.plan.steps[self.current?].replies,
        };
        replies.pop_front()
    }
}

impl Chooser for Guide {
    fn locate(&mut self, occasion: Occasion) {
        self.at = occasion;
    }

    fn begin_turn(&mut self) {
        self.end_turn();
        self.story.begin_turn();
        let rank = self.at.rank.unwrap_or_default();
        self.current = if rank >> self.process_bits < Group::Write as i64 {
            // In a run, forced steps come between turns that the search has merged.
            self.plan
                .steps
                .iter()
                .take_while(|step| step.is_forced || step.has_begun)
                .position(|step| self.is_for(step, rank))
        } else {
            self.pass_forced_steps();
            self.is_next(rank).then_some(0)
        };
    }

    fn candidate(&mut self, count: u64, proposed: u64) -> u64 {
        let position = if let Some(Reply::Candidate(position)) = self.reply() { position } else { proposed };
        self.story.choose(self.at, position, count);
        position
    }

    /// Past the plan, the longest delay lets the least happen.
    fn delay(&mut self, least: i128, greatest: Option<i128>, _: Option<i128>) -> Option<i128> {
        let length = if let Some(Reply::Delay(length)) = self.reply() { length } else { greatest };
        self.story.delay(self.at, length, (least, greatest));
        length
    }

    fn order(&mut self, ready: &[i64], proposed: usize) -> usize {
        self.end_turn();
        self.pass_forced_steps();
        ready.iter().position(|&rank| self.is_next(rank)).unwrap_or(proposed)
    }
}
