//! What `trace` declarations add to a program that is to write them.

use super::Lowering;
use super::watch::{Lagging, Reader};
use crate::model::{Probe, Trace};
use horolog_vm::{Span, program};
use num_rational::BigRational;
use num_traits::ToPrimitive;

impl<'m> Lowering<'m> {
    fn traces(&self) -> &'m [Trace] {
        if self.options.tracing { &self.model.traces } else { &[] }
    }

    /// The model's own, and then those of its traces.
    pub fn list_probes(&self) -> Vec<&'m Probe> {
        let own = self.model.probes.iter().filter(|_| !self.is_exploring());
        own.chain(self.traces().iter().flat_map(|trace| &trace.probes)).collect()
    }

    pub fn declare_traces(&mut self) {
        let mut first = self.model.probes.len();
        for Trace { head, labels, probes, from, to, every } in self.traces() {
            let [from, to, every] =
                [Some(from), to.as_ref(), every.as_ref()].map(|time| self.clock_reading(time?, head.span));
            let (family, labels, probes) = (head.family.clone(), labels.clone(), first..first + probes.len());
            first = probes.end;
            self.program.traces.push(program::Trace { family, labels, probes, from: from.unwrap_or(0), to, every });
        }
    }

    fn clock_reading(&mut self, time: &BigRational, span: Span) -> Option<i128> {
        if self.model.discrete { time.to_integer().to_i128() } else { self.held(time, span) }
    }

    /// Whether this code only watches for a trace. It may then not refine the resolution, which would change the run.
    pub fn is_tracing(&self) -> bool {
        matches!(self.scope.reader, Some(Reader::Lagging(Lagging::Probe(id))) if id >= self.model.probes.len())
    }
}
