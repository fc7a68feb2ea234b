//! The `view` command.

use super::arguments::{Run, whole};
use super::attendant::{self, Attendant};
use super::{Outcome, Status, load, output, status_of};
use crate::report::End;
use crate::view::live::{Server, Session};
use crate::view::{self, Layout};
use crate::{Diagnostic, Error, Hooks, Number, ViewOptions, whole_file};
use clap::Args;
use serde_json::json;
use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct View {
    #[command(flatten)]
    run: Run,
    /// Write the page to this file, and do not open it [default: the model's name with .html, in this folder]
    #[arg(long, value_name = "F.html")]
    out: Option<PathBuf>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Place the net's nodes as in this file, which a page has saved
    #[arg(long, value_name = "F")]
    layout: Option<PathBuf>,
    /// Show the run from this time on
    #[arg(long, value_name = "T")]
    from: Option<Number>,
    /// Show the run from this step on
    #[arg(long, value_name = "N", value_parser = whole)]
    from_step: Option<u64>,
    /// Show the run up to this time
    #[arg(long, value_name = "T")]
    to: Option<Number>,
    /// Serve the page from the engine, to step the model by hand
    #[arg(long, conflicts_with_all = ["out", "from", "from_step", "to", "trace", "record", "replay", "checkpoint", "resume"])]
    live: bool,
    /// Serve it on this port of 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N", requires = "live")]
    port: Option<u16>,
}

impl View {
    pub fn execute(&self, json: bool) -> Result<Outcome, Error> {
        let (loader, options) = self.run.setup()?;
        let layout = self.layout.as_ref().map(Layout::read).transpose()?;
        if self.live {
            return self.serve(Session::new(loader, options, layout)?, json);
        }
        let (model, path) = (load(loader)?, self.path()?);
        whole_file::refuse_clashes(&[&path], self.layout.as_deref().as_slice())?;
        let (from, to) = (self.from.clone(), self.to.clone());
        let view = ViewOptions { from, from_step: self.from_step, to, layout, out: Some(path.clone()) };

        let bounded = view.bound(&model, &options)?;
        let mut attendant = Attendant::new(&model, &bounded);
        let hooks = Hooks {
            progress: Some(&mut |at| attendant.attend(at)),
            notice: Some(&mut |message| output::message(&message)),
            ..Hooks::default()
        };
        let page = model.view_with(&options, &view, hooks);
        drop(attendant);
        let page = page?;

        let (report, notes) = (page.report(), page.notes().collect::<Vec<_>>());
        let printed = match json {
            _ if whole_file::is_stream(&path) => Ok(()),
            true => {
                output::json(&json!({ "page": path.to_string_lossy(), "end": report.end().name(), "notes": notes }))
            }
            false => output::text(
                &[&format!("Wrote {}.", path.display())[..]]
                    .iter()
                    .chain(&notes)
                    .fold(String::new(), |text, line| text + line + "\n"),
            ),
        };
        output::explanations(&model, report.diagnostics());
        if self.out.is_none() && self.has_browser() {
            open(std::path::absolute(&path).unwrap_or(path));
        }
        let is_cut_short = report.end() == End::Interrupted && attendant::unless_interrupted().is_continue();
        Ok((if is_cut_short { Status::Fine } else { status_of(report) }, printed))
    }

    /// A file that the user did not name is replaced only if it is a page.
    fn path(&self) -> Result<PathBuf, Error> {
        if let Some(out) = &self.out {
            return Ok(out.clone());
        }
        let path = Path::new(self.run.first_file().file_name().unwrap_or_default()).with_extension("html");
        if path.exists() && !view::is_page(&path) {
            let cause = io::Error::other("it is no page of Horolog's; name a file with `--out`");
            return Err(Error::Write { path, cause });
        }
        Ok(path)
    }

    fn serve(&self, session: Session, json: bool) -> Result<Outcome, Error> {
        let failure = |cause| Error::Options(format!("cannot serve the page: {cause}"));
        let server = Server::bind(session, self.port.unwrap_or(0)).map_err(failure)?;
        let address = server.address();
        let line =
            if json { json!({ "address": address }).to_string() } else { format!("Open {address}\nCtrl-C ends it.") };
        output::text(&(line + "\n")).map_err(failure)?;
        let door = self.has_browser().then(|| door(&address)).transpose().map_err(failure)?;
        door.iter().for_each(|door| open(door.path()));
        let Err(cause) = server.serve();
        Err(failure(cause))
    }

    fn has_browser(&self) -> bool {
        let has_desktop = cfg!(any(windows, target_os = "macos"))
            || ["DISPLAY", "WAYLAND_DISPLAY"].map(std::env::var_os).iter().flatten().any(|name| !name.is_empty());
        has_desktop && !self.no_open && io::stdout().is_terminal()
    }
}

/// Tells the command that shows a replay.
pub fn advice(files: &[PathBuf], replay: &Path) -> String {
    let word = |path: &Path| {
        let path = path.to_string_lossy();
        let path = if path.starts_with('-') { format!("./{path}") } else { path.into() };
        // It fails only on a NUL, which no argument holds.
        shlex::try_quote(&path).unwrap_or_default().into_owned()
    };
    let files: Vec<_> = files.iter().map(|file| word(file)).collect();
    format!("\nTo watch this run:\n  horolog view {} --replay {}\n", files.join(" "), word(replay))
}

/// A private file that leads to the address. Other users could read the secret in a browser's command line.
fn door(address: &str) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("horolog-").suffix(".html").tempfile()?;
    writeln!(file, r#"<!doctype html><meta http-equiv="refresh" content="0;url={address}">"#).map(|()| file)
}

fn open(page: impl AsRef<OsStr>) {
    if let Err(cause) = open::that_detached(page) {
        output::message(&Diagnostic::warning(format!("cannot open a browser: {cause}")).into());
    }
}
