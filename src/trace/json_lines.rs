//! Writes a trace as JSON Lines: an object for each event.
//!
//! Names and values are made of a model's tokens, none of which needs an escape in JSON.

use super::catalogue::{Catalogue, Cell, Location};
use super::{Row, Writer};
use horolog_compiler::Sources;
use horolog_vm::hooks::{Instance, Record};
use horolog_vm::report::{self, Exact};
use horolog_vm::service::Event;
use horolog_vm::types::Family;
use horolog_vm::{Span, Type};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

pub struct JsonLines {
    out: BufWriter<File>,
    catalogue: Arc<Catalogue>,
    sources: Arc<Sources>,
    /// The file and line of each statement, as a JSON string.
    statements: BTreeMap<Span, String>,
    /// That of the open row.
    time: i128,
    line: Line,
}

/// An object, still open.
struct Line {
    catalogue: Arc<Catalogue>,
    text: String,
}

impl JsonLines {
    pub fn new(out: BufWriter<File>, catalogue: Arc<Catalogue>, sources: Arc<Sources>) -> Self {
        let line = Line { catalogue: catalogue.clone(), text: String::new() };
        Self { out, catalogue, sources, statements: BTreeMap::new(), time: 0, line }
    }

    fn end_line(&mut self, cause: Option<&Record<'_>>) -> io::Result<()> {
        if let Some(record) = cause.filter(|record| record.event != Event::Fire) {
            if let Some((process, instance)) = record.rank.and_then(|rank| self.catalogue.program.process_of(rank)) {
                self.line.key("by").name(&process.family, Instance::Dense(instance as u64));
            }
            if matches!(record.event, Event::Write | Event::Observe) {
                let statement = self.statements.entry(record.span).or_insert_with(|| {
                    let (file, line, _) = self.sources.position(record.span);
                    serde_json::json!(report::Location { file, line }).to_string()
                });
                self.line.key("where").text.push_str(statement);
            }
        }
        self.line.text.push_str("}\n");
        self.out.write_all(self.line.text.as_bytes())
    }
}

impl Writer for JsonLines {
    fn blank(&mut self, series: usize, cell: &Cell) -> io::Result<()> {
        let series = &self.catalogue.series[series];
        self.line.start(self.time, "default").key("name").text.extend(["\"", &series.family.name(), "\""]);
        self.line.key("value").value(series.ty, cell);
        self.end_line(None)
    }

    fn row(&mut self, time: i128) -> io::Result<()> {
        self.time = time;
        Ok(())
    }

    fn cell(&mut self, location: Location<'_>, cell: &Cell, cause: Option<&Record<'_>>) -> io::Result<()> {
        let event = match cause.map(|record| record.event) {
            None => "initial",
            Some(Event::Arrive) => "arrive",
            Some(Event::Depart) => "depart",
            Some(_) => "write",
        };
        let series = &self.catalogue.series[location.series];
        self.line.start(self.time, event).key("name").name(&series.family, location.instance);
        self.line.key("value").value(series.ty, cell);
        self.end_line(cause)
    }

    fn event(&mut self, record: &Record<'_>) -> io::Result<()> {
        let (program, subject) = (&self.catalogue.program, record.subject as usize);
        if record.event == Event::Fire {
            self.line.start(record.time, "fire").key("name").name(&program.processes[subject].family, record.instance);
        } else {
            let family = &program.observations[subject].family;
            self.line.start(record.time, "observe").key("name").name(family, record.instance);
            self.line.key("value").value(Type::Float, &Cell::Held(record.value[0].into()));
        }
        self.end_line(Some(record))
    }

    fn declared(&mut self, row: &Row<'_>) -> io::Result<()> {
        self.line.start(self.time, "trace").key("name").name(&row.trace.family, Instance::Dense(row.instance));
        self.line.key("values");
        for (at, (label, cell)) in row.trace.labels.iter().zip(row.cells).enumerate() {
            self.line.text.extend([if at == 0 { "{\"" } else { ",\"" }, label, "\":"]);
            self.line.value(self.catalogue.series[row.first_series + at].ty, cell);
        }
        self.line.text.push('}');
        self.end_line(None)
    }

    fn finish(&mut self, _: &Exact) -> io::Result<()> {
        self.out.flush()
    }
}

impl Line {
    fn start(&mut self, time: i128, event: &str) -> &mut Self {
        self.text.clear();
        self.text.push_str("{\"time\":\"");
        self.catalogue.spell_time(&mut self.text, time);
        self.text.extend(["\",\"event\":\"", event, "\""]);
        self
    }

    fn key(&mut self, key: &str) -> &mut Self {
        self.text.extend([",\"", key, "\":"]);
        self
    }

    fn name(&mut self, family: &Family, instance: Instance<'_>) {
        self.text.push('"');
        self.catalogue.spell_name(&mut self.text, family, instance);
        self.text.push('"');
    }

    fn value(&mut self, ty: Type, cell: &Cell) {
        if *cell == Cell::Undef {
            return self.text.push_str("null");
        }
        let quote = matches!(ty, Type::Enum { .. } | Type::DiscreteTime | Type::Real | Type::Time).then_some('"');
        self.text.extend(quote);
        self.catalogue.spell(&mut self.text, ty, cell);
        self.text.extend(quote);
    }
}
