//! All that defines a run, in the terms of the command line and so in none that a later release may change.

use super::{Digesting, digest};
use crate::input::Source;
use crate::{Error, Loader, Model, Number, Policy, RunOptions};
use horolog_compiler::{SET_BY_HAND, Sources};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub seed: u64,
    pub run: u64,
    #[serde(with = "policy")]
    pub ndr: Option<Policy>,
    pub until: Option<Number>,
    pub steps: Option<u64>,
    pub warmup: Option<Number>,
    monitors: bool,
    pub set: BTreeMap<String, String>,
    inputs: Vec<Input>,
    /// Of `model`.
    fingerprint: String,
    model: Vec<Text>,
}

/// One of a model's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Text {
    name: String,
    text: String,
}

/// A file of recorded inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Input {
    name: String,
    fingerprint: String,
}

impl Definition {
    pub fn of(model: &Model, options: &RunOptions) -> Result<Self, Error> {
        let RunOptions { seed, run, ndr, steps, monitors, .. } = *options;
        let (until, warmup, sources) = (options.until.clone(), options.warmup.clone(), model.sources());
        let texts =
            sources.names().zip(sources.texts()).map(|(name, text)| Text { name: name.into(), text: text.into() });
        let texts: Vec<_> = texts.collect();
        let inputs = model.inputs.files.iter().map(Input::of).collect::<Result<_, _>>()?;
        let set = model.overrides.iter().cloned().collect();
        Ok(Self {
            seed,
            run,
            ndr,
            until,
            steps,
            warmup,
            monitors,
            set,
            inputs,
            fingerprint: fingerprint(&texts),
            model: texts,
        })
    }

    pub fn check(&self) -> Result<(), &'static str> {
        if fingerprint(&self.model) == self.fingerprint { Ok(()) } else { Err("its model lacks its fingerprint") }
    }

    pub fn options(&self) -> RunOptions {
        let Self { seed, run, ndr, steps, monitors, .. } = *self;
        let (until, warmup) = (self.until.clone(), self.warmup.clone());
        RunOptions { seed, run, ndr, until, steps, warmup, monitors, ..RunOptions::default() }
    }

    /// Adds what the loader does not say itself.
    pub fn complete(&self, mut loader: Loader) -> Loader {
        loader.overrides.splice(..0, self.set.clone());
        if loader.inputs.is_empty() {
            let paths = self.inputs.iter().map(|input| PathBuf::from(&input.name));
            loader = paths.filter(|path| path.is_file()).fold(loader, Loader::input);
        }
        let by_hand = self.model.iter().filter(|file| file.name == SET_BY_HAND);
        by_hand.fold(loader, |loader, file| loader.text(&file.name, &file.text))
    }

    /// The model as it was, with the parameters and inputs of one that was admitted.
    pub fn original(&self, changed: &Model) -> Result<Model, Error> {
        self.load(&changed.overrides, changed.inputs.files.clone())
    }

    /// The model as it was, given what its files of inputs hold.
    pub fn model_with(&self, inputs: Vec<Source>) -> Result<Model, Error> {
        self.load(&Vec::from_iter(self.set.clone()), inputs)
    }

    fn load(&self, overrides: &[(String, String)], inputs: Vec<Source>) -> Result<Model, Error> {
        let mut sources = Sources::new();
        self.model.iter().for_each(|file| sources.add(&file.name, &file.text));
        Model::new(sources, Vec::new(), overrides, || Ok(inputs))
    }

    /// Whether the models differ at most in their comments, their layout and how they are split into files.
    pub fn has_model_of(&self, other: &Self) -> bool {
        let tokens = |this: &Self| horolog_compiler::tokens(this.model.iter().map(|file| file.text.as_str()));
        self.fingerprint == other.fingerprint || tokens(self) == tokens(other)
    }

    /// Refuses a call that asks for another run. `file` names where this definition is from.
    pub fn admit(&self, call: &Self, file: &str) -> Result<(), Error> {
        match self.difference(call) {
            Some(difference) => Err(Error::Options(format!("the call contradicts {file}: {difference}"))),
            None => Ok(()),
        }
    }

    /// How the options or the inputs of a call are not these.
    pub fn difference(&self, call: &Self) -> Option<String> {
        self.other_flag(call).or_else(|| self.other_input(call))
    }

    fn other_flag(&self, call: &Self) -> Option<String> {
        let (stored, called) = (self.flags(), call.flags());
        let flag = called.keys().chain(stored.keys()).find(|&flag| stored.get(flag) != called.get(flag))?;
        let [stored, called] = [&stored, &called].map(|flags| match flags.get(flag) {
            Some(value) => format!("with `{flag}{value}`"),
            None => format!("without `{}`", flag.trim_end_matches([' ', '='])),
        });
        Some(format!("it is {called}, but that run was made {stored}"))
    }

    /// A file may have moved.
    fn other_input(&self, call: &Self) -> Option<String> {
        let pairs = (0..self.inputs.len().max(call.inputs.len())).map(|at| (self.inputs.get(at), call.inputs.get(at)));
        let mut differences = pairs.filter_map(|pair| match pair {
            (Some(then), Some(now)) => (then.fingerprint != now.fingerprint)
                .then(|| format!("the input `{}` does not hold what that run read from `{}`", now.name, then.name)),
            (Some(then), None) => Some(format!("that run read the input `{}`; name it with `--input`", then.name)),
            (None, now) => Some(format!("that run did not read the input `{}`", now?.name)),
        });
        differences.next()
    }

    /// Each as the command line has it, split before its value.
    fn flags(&self) -> BTreeMap<String, String> {
        let flags = [
            ("seed", Some(self.seed.to_string())),
            ("run", Some(self.run.to_string())),
            ("ndr", self.ndr.map(policy::name)),
            ("until", self.until.as_ref().map(Number::to_string)),
            ("steps", self.steps.as_ref().map(u64::to_string)),
            ("warmup", self.warmup.as_ref().map(Number::to_string)),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some((format!("--{flag} "), value?)));
        let flags = flags.chain((!self.monitors).then(|| ("--no-monitors".to_owned(), String::new())));
        flags.chain(self.set.iter().map(|(param, value)| (format!("--set {param}="), value.clone()))).collect()
    }
}

impl Input {
    fn of(source: &Source) -> Result<Self, Error> {
        let (name, mut digesting) = (source.name.to_string(), Digesting::new(io::sink()));
        io::copy(&mut source.clone(), &mut digesting).map_err(|cause| Error::Read { path: (&name).into(), cause })?;
        Ok(Self { name, fingerprint: digesting.digest() })
    }
}

fn fingerprint(model: &[Text]) -> String {
    digest(model.iter().flat_map(|file| [&file.text, "\0"]))
}

/// A policy is stored as its word in the language.
mod policy {
    use crate::Policy::{self, First, Last, Max, Min, Random};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn name(policy: Policy) -> String {
        format!("{policy:?}").to_lowercase()
    }

    pub fn serialize<S: Serializer>(policy: &Option<Policy>, serializer: S) -> Result<S::Ok, S::Error> {
        policy.map(name).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Policy>, D::Error> {
        let policy = |word: String| {
            let found = [First, Last, Min, Max, Random].into_iter().find(|&policy| name(policy) == word);
            found.ok_or_else(|| de::Error::custom(format!("there is no policy `{word}`")))
        };
        Option::deserialize(deserializer)?.map(policy).transpose()
    }
}
