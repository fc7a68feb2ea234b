//! What a search knows before it starts.

use super::snapshot::Chart;
use crate::search::symmetry::Canoniser;
use horolog_vm::Program;
use horolog_vm::exploring::{Content, Exploring, Standing};
use horolog_vm::program::ProcessKind;

pub struct Setting<'a> {
    pub program: &'a Program,
    pub exploring: &'a Exploring,
    pub chart: Chart,
    pub horizon: Option<i64>,
    pub memory: usize,
    pub partial_order: bool,
    /// If states that differ by a renaming count as one.
    pub canoniser: Option<Canoniser<'a>>,
    pub first: Vec<u32>,
    /// In the order of their numbers.
    pub actors: Vec<Actor>,
    pub settled: Vec<u32>,
}

/// A process whose steps come in any order.
#[derive(Clone, Copy)]
pub struct Actor {
    pub process: u32,
    pub is_agent: bool,
    /// The addresses of the end of its delay and of whether that lingers, if it has delays.
    pub delay: Option<[usize; 2]>,
}

impl<'a> Setting<'a> {
    pub fn new(program: &'a Program, exploring: &'a Exploring, horizon: Option<i64>, memory: usize) -> Self {
        let (mut first, mut actors, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (process, standing)) in program.processes.iter().zip(&exploring.standings).enumerate() {
            let numbers = process.first..process.first + process.count;
            let [until, lingers] = [Content::Until(position), Content::Lingers(position)]
                .map(|content| exploring.parts.iter().find(|part| part.content == content));
            let address = |number: u32| {
                Some(
                    [until?, lingers?]
                        .map(|part| (part.field.base + (number - process.first) * part.field.stride) as usize),
                )
            };
            match standing {
                Standing::First => first.extend(numbers),
                Standing::Cycle | Standing::Step => {
                    let is_agent = process.kind == ProcessKind::Agent;
                    actors.extend(numbers.map(|number| Actor { process: number, is_agent, delay: address(number) }))
                }
                Standing::Settled => settled.extend(numbers),
            }
        }
        Self {
            program,
            partial_order: false,
            exploring,
            chart: Chart::new(program, exploring),
            horizon,
            memory,
            canoniser: None,
            first,
            actors,
            settled,
        }
    }

    /// The addresses that hold the ends of delays.
    pub fn untils(&self) -> impl Iterator<Item = usize> {
        self.actors.iter().filter_map(|actor| actor.delay.map(|[until, _]| until))
    }

    pub fn actor(&self, process: u32) -> Option<Actor> {
        self.actors.binary_search_by_key(&process, |actor| actor.process).ok().map(|at| self.actors[at])
    }
}
