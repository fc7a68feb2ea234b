//! Serialises a report, row by row, in the shape that `--json` prints.

use super::statistics::Figures;
use super::{Average, End, Exact, Location, Observation, Place, Report, Requirement, Section, Transition, Value};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::collections::BTreeMap;

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("end", self.end.name())?;
        map.serialize_entry("time", &self.time)?;
        map.serialize_entry("steps", &self.steps)?;
        map.serialize_entry("state", &self.state())?;
        map.serialize_entry("observations", &self.observations())?;
        map.serialize_entry("averages", &self.averages())?;
        map.serialize_entry("places", &self.places())?;
        map.serialize_entry("transitions", &self.transitions())?;
        map.serialize_entry("requirements", &self.requirements())?;
        map.serialize_entry("waiting", &self.waiting())?;
        if let Some(fault) = self.fault_entries() {
            map.serialize_entry("fault", &fault)?;
        }
        map.end()
    }
}

impl Report {
    #[doc(hidden)]
    pub fn fault_entries(&self) -> Option<BTreeMap<&'static str, String>> {
        let (End::Fault(kind), Some(diagnostic)) = (self.end, self.diagnostic()) else { return None };
        let mut fault = BTreeMap::from([("kind", kind.name().to_owned()), ("message", diagnostic.title.clone())]);
        fault.extend(diagnostic.labels.first().map(|(span, _)| ("where", self.model.location(*span).to_string())));
        Some(fault)
    }
}

impl<T: Serialize> Serialize for Section<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Undef => serializer.serialize_none(),
            Self::Bool(truth) => truth.serialize(serializer),
            Self::Int(integer) => integer.serialize(serializer),
            Self::Float(float) => float.serialize(serializer),
            Self::Exact(exact) => exact.serialize(serializer),
            Self::Member(name) => name.serialize(serializer),
        }
    }
}

impl Serialize for Requirement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("verdict", self.verdict.name())?;
        if !self.witness.is_empty() {
            map.serialize_entry("witness", &Witness(&self.witness))?;
        }
        if let Some(constraint) = &self.constraint {
            map.serialize_entry("constraint", constraint)?;
        }
        map.end()
    }
}

struct Witness<'a>(&'a [(String, Value)]);

macro_rules! serialize_as {
    ($collect:ident($this:ident => $parts:expr) for $($ty:ty),*) => {
        $(impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                serializer.$collect($parts)
            }
        })*
    };
}

serialize_as!(collect_str(shown => shown) for Exact, Location<'_>);
serialize_as!(collect_map(row => row.values()) for Observation, Average, Place, Transition);
serialize_as!(collect_map(witness => witness.0.iter().map(|(name, value)| (name, value))) for Witness<'_>);
