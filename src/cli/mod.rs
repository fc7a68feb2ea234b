//! The commands: each is a call of the library, and then its output.

mod arguments;
mod attendant;
mod batch;
mod explore;
mod output;
mod stored;
mod view;

use crate::batch::Connector;
use crate::report::End;
use crate::{Error, Hooks, Loader, Message, Method, Model, Report, RunOptions};
use arguments::{Arguments, Command, Source};
use attendant::Attendant;
use clap::Parser;
use serde_json::{Value, json};
use std::ffi::OsString;
use std::io::{self, ErrorKind};

#[derive(Clone, Copy)]
enum Status {
    Fine = 0,
    Violated = 1,
    Wrong = 2,
    Fault = 3,
    Unknown = 4,
    /// What a shell reports for a process that Ctrl-C ended.
    Interrupted = 130,
}

/// What a command found, and whether it could print that.
type Outcome = (Status, io::Result<()>);

/// Gives the exit status. The first argument is the program's name, and `connect` serves `batch --scheduler`.
pub fn main(arguments: impl IntoIterator<Item = OsString>, connect: Option<Connector<'_>>) -> u8 {
    let Arguments { command, json } = Arguments::parse_from(arguments);
    let outcome = match &command {
        Command::Run(arguments) => arguments.setup().and_then(|(loader, options)| run(loader, &options, json)),
        Command::Explore(arguments) => arguments.execute(json),
        Command::Batch(arguments) => arguments.execute(json, connect),
        Command::Merge(arguments) => arguments.execute(json),
        Command::View(arguments) => arguments.execute(json),
        Command::Check(source) => check(source, json),
        Command::Disasm { source, compiling } => disassemble(source, &compiling.options(), json),
    };
    let (status, printed) = outcome.unwrap_or_else(|error| {
        let messages = error.messages();
        messages.iter().for_each(output::message);
        (Status::Wrong, if json { output::json(&diagnostics(&messages)) } else { Ok(()) })
    });
    match printed {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            output::message(&crate::Diagnostic::error(format!("cannot write the result: {error}")).into());
            Status::Wrong as u8
        }
        _ => status as u8,
    }
}

fn load(loader: Loader) -> Result<Model, Error> {
    loader.load().inspect(|model| model.warnings().iter().for_each(output::message))
}

fn run(loader: Loader, options: &RunOptions, json: bool) -> Result<Outcome, Error> {
    let model = load(loader)?;
    let mut attendant = Attendant::new(&model, options);
    let hooks = Hooks {
        progress: Some(&mut |at| attendant.attend(at)),
        notice: Some(&mut |message| output::message(&message)),
        ..Hooks::default()
    };
    let report = model.run_with(options, hooks);
    drop(attendant);
    let report = report?;
    let printed = if json { output::json(&report) } else { output::text(&report) };
    output::explanations(&model, report.diagnostics());
    Ok((status_of(&report), printed))
}

fn status_of(report: &Report) -> Status {
    match report.end() {
        End::Quiescent | End::Horizon | End::Steps | End::Halt if report.is_violated() => Status::Violated,
        End::Quiescent | End::Horizon | End::Steps | End::Halt => Status::Fine,
        End::Violation => Status::Violated,
        End::Fault(_) => Status::Fault,
        End::Interrupted => Status::Interrupted,
    }
}

fn check(source: &Source, json: bool) -> Result<Outcome, Error> {
    let model = load(source.loader())?;
    let missing = model.missing_sources();
    missing.iter().for_each(output::message);
    model.check()?;
    let warnings = [model.warnings(), &missing].concat();
    let (mut result, mut text) = (diagnostics(&warnings), "No errors.\n".to_owned());
    result["properties"] = json!({});
    for (name, method) in model.methods()? {
        let (word, meaning) = match method {
            Method::Monitor => ("monitor", "is monitored as the run goes"),
            Method::Window => ("window", "is decided as the run goes, from a window of the history"),
            Method::History => ("history", "is decided at the end, from the whole history of what it reads"),
        };
        text += &format!("The property `{name}` {meaning}.\n");
        result["properties"][name] = word.into();
    }
    Ok((Status::Fine, if json { output::json(&result) } else { output::text(&text) }))
}

fn disassemble(source: &Source, options: &RunOptions, json: bool) -> Result<Outcome, Error> {
    let listing = load(source.loader())?.disassemble(options)?;
    let lines = || json!({ "bytecode": listing.lines().collect::<Vec<_>>() });
    Ok((Status::Fine, if json { output::json(&lines()) } else { output::text(&listing) }))
}

fn diagnostics(messages: &[Message]) -> Value {
    let describe = |message: &Message| {
        let (diagnostic, position) = (message.diagnostic(), message.position());
        json!({
            "severity": if diagnostic.severity == crate::Severity::Error { "error" } else { "warning" },
            "message": diagnostic.title,
            "help": diagnostic.help,
            "file": position.map(|(file, _, _)| file),
            "line": position.map(|(_, line, _)| line),
            "column": position.map(|(_, _, column)| column),
        })
    };
    json!({ "diagnostics": messages.iter().map(describe).collect::<Vec<_>>() })
}
