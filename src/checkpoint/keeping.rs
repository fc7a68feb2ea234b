//! Resumes a run from a checkpoint, and saves checkpoints as it goes.

use super::fit::{Fit, OTHER_RELEASE, OTHER_SCALE};
use super::{Checkpoint, file};
use crate::course::{Attempt, Course};
use crate::options::Notice;
use crate::stored::Definition;
use crate::whole_file::{self, WholeFile};
use crate::{Diagnostic, Error, Hooks, Model, RunOptions};
use horolog_compiler::Options;
use horolog_vm::Scale;
use horolog_vm::run::{Abandoned, Image, Keeper, Run};
use std::io::{self, Write};
use std::time::Instant;

pub(crate) struct Keeping<'a> {
    options: &'a RunOptions,
    definition: Definition,
    notice: Option<Notice<'a>>,
    /// The image to go on from, while there is hope that it fits.
    stored: Option<(Fit, &'a [u8])>,
    first_scale: Option<Scale>,
    /// When this call last wrote its checkpoint, or tried to, or else began.
    saved_at: Instant,
    has_saved: bool,
    /// Whether an attempt has come to its report. Any further one only repeats it, to explain a violation.
    has_ended: bool,
}

/// The keeper of one attempt.
struct Saving<'a, 'b> {
    keeping: &'b mut Keeping<'a>,
    fit: Fit,
    last: Result<(), Error>,
}

impl<'a> Keeping<'a> {
    pub fn new<'h: 'a>(
        model: &Model,
        options: &'a RunOptions,
        hooks: &mut Hooks<'h>,
        is_viewed: bool,
    ) -> Result<Self, Error> {
        if let Some(path) = &options.checkpoint {
            if whole_file::is_stream(path) {
                return Err(Error::Write {
                    path: path.clone(),
                    cause: io::Error::other("a checkpoint needs a regular file"),
                });
            }
            WholeFile::create(path)?;
        }
        let (definition, notice) = (Definition::of(model, options)?, hooks.notice.take().map(|notice| notice as _));
        let saved_at = Instant::now();
        let mut keeping = Self {
            options,
            definition,
            notice,
            stored: None,
            first_scale: None,
            saved_at,
            has_saved: false,
            has_ended: false,
        };
        let Some(checkpoint) = &options.resume else { return Ok(keeping) };
        keeping.admit(checkpoint)?;
        match &checkpoint.contents.image[..] {
            _ if is_viewed || !options.traces.is_empty() || hooks.recorder.is_some() => {
                keeping.start_again("a trace covers the whole run")
            }
            [] => keeping.start_again("its run ended where none can go on"),
            image => match postcard::take_from_bytes(image) {
                Ok(stored) => keeping.stored = Some(stored),
                Err(_) => keeping.start_again(OTHER_RELEASE),
            },
        }
        Ok(keeping)
    }

    fn admit(&self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let (mut saved, name) = (checkpoint.contents.definition.clone(), checkpoint.path.display());
        if !saved.has_model_of(&self.definition) {
            let problem = "only comments and layout may change between saving and resuming";
            return Err(Error::Options(format!("the checkpoint `{name}` is of another model: {problem}")));
        }
        (saved.until, saved.steps) = (self.definition.until.clone(), self.definition.steps);
        saved.admit(&self.definition, &format!("the checkpoint `{name}`"))
    }

    fn tell(&mut self, warning: Diagnostic) {
        self.notice.iter_mut().for_each(|notice| notice(warning.clone().into()));
    }

    fn start_again(&mut self, reason: &str) {
        self.stored = None;
        let name = self.options.resume.as_ref().map(|checkpoint| checkpoint.path.display().to_string());
        let title =
            format!("the run starts again from its beginning, and not from `{}`: {reason}", name.unwrap_or_default());
        self.tell(Diagnostic::warning(title).help("the result is the same, but takes longer"));
    }

    /// The image for an attempt to go on from, if one fits it.
    fn image(&mut self, run: &Run<'_>) -> Option<Image<'static>> {
        let (fit, bytes) = self.stored.as_ref()?;
        let reason = match fit.is_of(run.program).then(|| postcard::from_bytes::<Image<'_>>(bytes)) {
            None => OTHER_SCALE,
            Some(Err(_)) => OTHER_RELEASE,
            Some(Ok(image)) if image.lies_within(run.limits, run.program) => return Some(image),
            Some(Ok(_)) => "a run with these bounds may not pass through its state",
        };
        self.start_again(reason);
        None
    }

    fn save(&mut self, image: impl FnOnce(&mut file::Sink<'_>) -> io::Result<()>) -> Result<(), Error> {
        let saved = self.options.checkpoint.as_ref().map_or(Ok(()), |path| file::write(path, &self.definition, image));
        (self.saved_at, self.has_saved) = (Instant::now(), self.has_saved || saved.is_ok());
        saved
    }
}

impl Course for Keeping<'_> {
    fn prepare(&mut self, model: &Model, lowering: &mut Options) -> Result<(), Error> {
        let Some((fit, _)) = &self.stored else { return Ok(()) };
        match fit.lowering(model, lowering)? {
            Ok(fitting) => (*lowering, self.first_scale) = (fitting, Some(fit.first_scale.clone())),
            Err(reason) => self.start_again(reason),
        }
        Ok(())
    }

    fn complete(&mut self, run: Run<'_>, lowering: &Options) -> Attempt {
        if self.has_ended {
            if self.stored.is_some() {
                self.start_again("a violation is explained from the whole run");
            }
            return Ok(run.complete());
        }
        let image = self.image(&run);
        let fit = Fit::new(run.program, lowering, self.first_scale.get_or_insert_with(|| run.program.scale.clone()));
        let saves = self.options.checkpoint.is_some();
        let mut saving = Saving { keeping: self, fit, last: Ok(()) };
        let outcome = run.shortened().complete_from(image, saves.then_some(&mut saving));
        saving.last?;
        self.has_ended = outcome.is_ok();
        match outcome {
            Err(Abandoned::Unfit) => self.start_again("its state is not one that this run can hold"),
            // After a halt, a fault or a violation, the file must still be of this run and not of an earlier one.
            Ok(_) if !self.has_saved => {
                let resumed = self.options.resume.as_ref().map_or(&[][..], |resumed| &resumed.contents.image);
                self.save(|out| out.write_all(resumed))?;
            }
            _ => {}
        }
        Ok(outcome)
    }
}

impl Keeper for Saving<'_, '_> {
    fn is_due(&self) -> bool {
        self.keeping.saved_at.elapsed() >= self.keeping.options.checkpoint_every
    }

    fn keep(&mut self, image: &Image<'_>, last: bool) {
        let saved = self.keeping.save(|out| match postcard::to_io(&(&self.fit, image), &mut *out) {
            Ok(_) => Ok(()),
            // Postcard does not say why a write failed, and another try does.
            Err(error) => out.flush().and(Err(io::Error::other(error))),
        });
        match saved {
            Err(error) if !last => {
                self.keeping.tell(error.as_warning().help("the run goes on, and will try again"));
            }
            saved => self.last = saved,
        }
    }
}
