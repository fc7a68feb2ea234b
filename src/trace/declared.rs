//! The rows that `trace` declarations ask for, from the history of their probes.

use super::catalogue::{Catalogue, Cell, Series};
use super::piece::Piece;
use super::{Row, Writers};
use crate::Program;
use horolog_vm::history::{BEFORE, History, Signal};
use horolog_vm::program::Trace;
use horolog_vm::types::Family;
use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;

/// The columns of all declarations. One whose name is not its alone follows the name of its trace.
pub fn series(program: &Program) -> Vec<Series> {
    let family = |trace: &Trace, label: &str, qualified: bool| {
        let mut family = trace.family.clone();
        family.parts.truncate(family.parts.len().saturating_sub(usize::from(!qualified)));
        family.parts.push((label.to_owned(), 0));
        family
    };
    let columns = || {
        let columns = |trace| Trace::columns(trace).map(move |(label, probe)| (trace, label, probe));
        program.traces.iter().flat_map(columns)
    };
    let mut uses = HashMap::from([("time".to_owned(), 1)]);
    columns().for_each(|(trace, label, _)| *uses.entry(family(trace, label, false).name()).or_default() += 1);
    let is_shared = |family: Family| uses[&family.name()] > 1;
    let series = columns().map(|(trace, label, probe)| Series {
        family: family(trace, label, is_shared(family(trace, label, false))),
        ty: program.probes[probe].ty,
        sparse: false,
    });
    series.collect()
}

pub struct Declared {
    catalogue: Arc<Catalogue>,
    /// One for each instance of each declaration, in order.
    tracks: Vec<Track>,
    /// The time up to which rows are written.
    reviewed: i128,
}

struct Track {
    trace: usize,
    instance: usize,
    first_series: usize,
    /// The columns, and then any `when`.
    followed: Vec<Followed>,
    /// When the next row is due whatever changes: at the start, and then at each period.
    due: Option<i128>,
}

struct Followed {
    signal: usize,
    /// The position of the first change that has not been read.
    unread: usize,
    piece: Piece,
}

impl Declared {
    pub fn new(catalogue: Arc<Catalogue>) -> Self {
        let (program, mut tracks, mut first_series) = (&catalogue.program, Vec::new(), 0);
        for (position, trace) in program.traces.iter().enumerate() {
            for instance in 0..catalogue.columns_of(first_series).len() {
                let signals = program.probes[trace.probes.clone()].iter().map(|probe| probe.signals().start + instance);
                let followed = signals.map(|signal| Followed { signal, unread: 0, piece: Piece::NONE }).collect();
                tracks.push(Track { trace: position, instance, first_series, followed, due: Some(trace.from) });
            }
            first_series += trace.labels.len();
        }
        Self { catalogue, tracks, reviewed: BEFORE - 1 }
    }

    /// Writes the rows up to and at a time, and forgets what they were made from.
    pub fn review(&mut self, history: &mut History, through: i128, writers: &mut Writers) {
        let (catalogue, program) = (&*self.catalogue, &self.catalogue.program);
        let next = |track: &Track| track.next(&program.traces[track.trace], history).filter(|&time| time <= through);
        for followed in self.tracks.iter_mut().flat_map(|track| &mut track.followed) {
            followed.unread = history.signals[followed.signal].changes.partition_point(|old| old.time <= self.reviewed);
        }
        let waiting = self.tracks.iter().enumerate().filter_map(|(at, track)| Some(Reverse((next(track)?, at))));
        let (mut queue, mut cells, mut open) = (waiting.collect::<BinaryHeap<_>>(), Vec::new(), None);
        while let Some(mut first) = queue.peek_mut().filter(|_| writers.failure.is_none()) {
            let Reverse((time, at)) = *first;
            let track = &mut self.tracks[at];
            if track.advance(time, catalogue, history) {
                let row = track.row(time, catalogue, &mut cells);
                if open.replace(time) != Some(time) {
                    writers.each(|writer| writer.row(time));
                }
                writers.each(|writer| writer.declared(&row));
            }
            match next(track) {
                Some(time) => *first = Reverse((time, at)),
                None => drop(PeekMut::pop(first)),
            }
        }
        for track in &mut self.tracks {
            track.read(through, catalogue, history);
            track.followed.iter().for_each(|followed| history.forget(followed.signal, through));
        }
        self.reviewed = self.reviewed.max(through);
    }
}

impl Track {
    /// The next time at which it may have a row.
    fn next(&self, trace: &Trace, history: &History) -> Option<i128> {
        let change = |followed: &Followed| Some(followed.peek(&history.signals[followed.signal])?.change.time);
        let next = match trace.every {
            Some(_) => self.due,
            None => self.due.or_else(|| self.followed.iter().filter_map(change).min()),
        };
        next.filter(|&time| trace.to.is_none_or(|to| time <= to))
    }

    /// Moves on to the time that `next` gave, and tells whether it has a row.
    fn advance(&mut self, time: i128, catalogue: &Catalogue, history: &History) -> bool {
        let trace = &catalogue.program.traces[self.trace];
        let wanted = self.read(time, catalogue, history) || self.due.is_some();
        self.due = trace.every.and_then(|period| time.checked_add(period));
        wanted && self.followed.get(trace.labels.len()).is_none_or(|when| when.piece.is_true())
    }

    /// Takes in the changes up to and at a time, and tells whether there were any.
    fn read(&mut self, time: i128, catalogue: &Catalogue, history: &History) -> bool {
        let (program, mut changed) = (&catalogue.program, false);
        for (followed, probe) in
            self.followed.iter_mut().zip(&program.probes[program.traces[self.trace].probes.clone()])
        {
            let signal = &history.signals[followed.signal];
            while let Some(piece) = followed.peek(signal).filter(|piece| piece.change.time <= time) {
                followed.unread += 1;
                if !followed.piece.goes_on_as(&piece, probe.ty, catalogue) {
                    (followed.piece, changed) = (piece, true);
                }
            }
        }
        changed
    }

    fn row<'a>(&self, time: i128, catalogue: &'a Catalogue, cells: &'a mut Vec<Cell>) -> Row<'a> {
        let trace = &catalogue.program.traces[self.trace];
        let columns = self.followed.iter().zip(&catalogue.series[self.first_series..][..trace.labels.len()]);
        cells.clear();
        cells.extend(columns.map(|(followed, series)| followed.piece.at(time, series.ty, catalogue)));
        Row { trace, instance: self.instance as u64, first_series: self.first_series, cells }
    }
}

impl Followed {
    fn peek(&self, signal: &Signal) -> Option<Piece> {
        Some(Piece { change: *signal.changes.get(self.unread)?, line: signal.line(self.unread) })
    }
}
