//! Says why a run stopped, in the model's own words.

use super::zeno::Zeno;
use crate::program::{FaultKind, Piece, Process, ProcessKind, Reason, Site, Storage};
use crate::report::value::{Decoder, address};
use crate::report::{End, ModelText};
use crate::{Diagnostic, Machine, Program, Span, header};
use std::collections::BTreeSet;

/// How many of the processes in a Zeno run are named.
const MOST_NAMED: usize = 5;
/// How many characters of the model's text a message quotes.
const MOST_QUOTED: usize = 80;

/// How a run ended.
pub(super) struct Ending {
    pub end: End,
    pub diagnostic: Option<Diagnostic>,
    /// The position of the violated invariant, and its instance.
    pub violated: Option<(usize, usize)>,
}

impl From<End> for Ending {
    fn from(end: End) -> Self {
        Self { end, diagnostic: None, violated: None }
    }
}

/// A machine that has just stopped.
pub(super) struct Scene<'a> {
    pub program: &'a Program,
    pub machine: &'a Machine,
    pub model: &'a dyn ModelText,
    /// The rank that was running, if it was the stepping loop that stopped.
    pub rank: Option<i64>,
}

impl Scene<'_> {
    pub fn details(&self) -> &[i64] {
        &self.machine.memory.words()[header::DETAILS as usize..][..header::DETAIL_WORDS as usize]
    }

    pub fn stop(&self, site: &Site) -> Ending {
        match &site.reason {
            Reason::Halt | Reason::Feed | Reason::Uncovered { .. } | Reason::Refutation(_) => End::Halt.into(),
            Reason::Violation(invariant) => self.violation(*invariant as usize, site.span),
            Reason::Conflict => self.conflict(site.span),
            Reason::Fault { kind, message, help, .. } => {
                let diagnostic = Diagnostic::error(self.message(message)).at(site.span);
                self.fault(*kind, Diagnostic { help: help.clone(), ..diagnostic })
            }
        }
    }

    pub fn exhausted(&self, limit: usize) -> Ending {
        let mut diagnostic = Diagnostic::error(format!("the run needs more memory than its limit of {}", size(limit)))
            .help("raise the limit with `--max-memory`, or look for a queue or a function that grows without end");
        diagnostic.labels.extend(self.running().map(|(process, _)| (process.span, String::new())));
        self.fault(FaultKind::Limit, diagnostic)
    }

    /// The rule in which a rank's agent is suspended.
    pub fn rule_of(&self, rank: i64) -> Option<String> {
        let (process, instance) = self.program.process_of(rank)?;
        let position = self.program.processes.iter().position(|other| std::ptr::eq(other, process))?;
        self.program.rules.get(&(position, self.machine.memory[address(process.point, instance)])).cloned()
    }

    pub fn zeno(&self, zeno: Zeno, ranks: &[i64], rules: &BTreeSet<String>) -> Ending {
        let numbers: BTreeSet<u32> = ranks.iter().map(|&rank| self.number(rank)).collect();
        let mut involved: Vec<_> =
            numbers.into_iter().filter_map(|number| self.program.process_of(number.into())).collect();
        involved.retain(|(process, _)| process.kind != ProcessKind::Invariant);
        let mut diagnostic = Diagnostic::error(format!("a Zeno run: {}", zeno.description()))
            .help("make the loop wait or give it a delay; to see what it does, bound the run with `--steps`");
        let mut names = Vec::new();
        for &(process, instance) in involved.iter().take(MOST_NAMED) {
            names.push(self.decoder().process_name(process, instance));
            if diagnostic.labels.iter().all(|(span, _)| *span != process.span) {
                diagnostic = diagnostic.label(process.span, "this keeps taking steps");
            }
        }
        names.extend(rules.iter().take(MOST_NAMED).map(|rule| format!("rule `{rule}`")));
        if involved.len().max(rules.len()) > MOST_NAMED {
            names.push("others".to_owned());
        }
        self.fault_in(&names, FaultKind::Zeno, diagnostic)
    }

    fn violation(&self, invariant: usize, span: Span) -> Ending {
        let instance = self.details()[0] as usize;
        let name = self.decoder().instance_name(&self.program.invariants[invariant], instance);
        let title = format!("invariant `{name}` is violated at time {}", self.decoder().time(self.machine.now()));
        let diagnostic = Some(Diagnostic::error(title).at(span));
        Ending { end: End::Violation, diagnostic, violated: Some((invariant, instance)) }
    }

    fn conflict(&self, block: Span) -> Ending {
        let details = self.details();
        let writes = [details[0], details[1]].map(|write| &self.program.writes[write as usize]);
        let Some(variable) = writes[0].variable.map(|variable| &self.program.variables[variable as usize]) else {
            return self.fault(FaultKind::Conflict, Diagnostic::error("parallel updates conflict").at(block));
        };
        let decoder = self.decoder();
        let mut keys = &self.machine.memory.words()[header::KEYS as usize..];
        let location = match variable.storage {
            Storage::Dense(_) => decoder.instance_name(&variable.family, details[2] as usize),
            Storage::Sparse(_) => decoder.take_name(&variable.family, &mut keys),
        };
        let [first, second] = [3, 5].map(|at| decoder.take_value(variable.ty, &mut &details[at..]));
        let diagnostic =
            Diagnostic::error(format!("parallel updates conflict: `{location}` gets both {first} and {second}"));
        let diagnostic = if writes[0].span == writes[1].span {
            diagnostic.label(writes[0].span, format!("this writes {first} in one branch and {second} in another"))
        } else {
            diagnostic
                .label(writes[1].span, format!("this writes {second}"))
                .label(writes[0].span, format!("this writes {first}"))
        };
        self.fault(FaultKind::Conflict, diagnostic)
    }

    fn fault(&self, kind: FaultKind, diagnostic: Diagnostic) -> Ending {
        let running = self.running().map(|(process, instance)| self.decoder().process_name(process, instance));
        self.fault_in(running.as_slice(), kind, diagnostic)
    }

    fn fault_in(&self, names: &[String], kind: FaultKind, mut diagnostic: Diagnostic) -> Ending {
        let time = self.decoder().time(self.machine.now());
        let culprits = match names {
            [] => String::new(),
            [only] => format!(", in {only}"),
            [others @ .., last] => format!(", in {} and {last}", others.join(", ")),
        };
        diagnostic.title = format!("{} (at time {time}{culprits})", diagnostic.title);
        Ending { end: End::Fault(kind), diagnostic: Some(diagnostic), violated: None }
    }

    fn message(&self, pieces: &[Piece]) -> String {
        let mut details = self.details();
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(ty) => self.decoder().take_value(*ty, &mut details).to_string(),
            Piece::Source(span) => quoted(self.model.snippet(*span)),
            Piece::Instance(family) => self.decoder().take_name(family, &mut details),
        };
        pieces.iter().map(text).collect()
    }

    fn running(&self) -> Option<(&Process, usize)> {
        self.program.process_of(self.rank.filter(|&rank| rank >= 0)?)
    }

    fn number(&self, rank: i64) -> u32 {
        (rank & ((1 << self.program.process_bits) - 1)) as u32
    }

    fn decoder(&self) -> Decoder<'_> {
        Decoder(self.program)
    }
}

fn quoted(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_QUOTED) {
        Some((cut, _)) => format!("`{}...`", &line[..cut]),
        None => format!("`{line}`"),
    }
}

/// As in `1.5 GiB`.
pub fn size(bytes: usize) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
    let unit = (bytes.max(1).ilog2() as usize / 10).min(units.len() - 1);
    let tenths = (bytes as f64 / (1u64 << (10 * unit)) as f64 * 10.0).round();
    format!("{} {}", tenths / 10.0, units[unit])
}
