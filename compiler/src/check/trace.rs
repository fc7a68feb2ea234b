//! Checks `trace` declarations, and makes a probe of each column and each `when`.

use super::Checker;
use super::expr::Want;
use super::problems::{Res, error};
use crate::model::{Head, Probe, Trace, Value};
use crate::syntax::tree::{self, Name};
use num_rational::BigRational;
use num_traits::Zero;

impl<'a> Checker<'a> {
    pub(super) fn trace(&mut self, head: Head, written: &tree::Trace<'a>) -> Res<()> {
        let columns = self.each(written.columns, |this, (value, _)| this.expr(value, Want::Any));
        self.distinct(written.columns.iter().map(|column| column.1))?;
        self.distinct(written.options.iter().map(|option| option.0))?;
        let option = |keyword| written.options.iter().find(|option| option.0.text == keyword).map(|option| option.1);
        let when = self.optional(option("when"), Self::condition);
        let [from, to, every] = ["from", "to", "every"].map(|keyword| self.optional(option(keyword), Self::trace_time));
        let (columns, when, from, to, every) = (columns?, when?, from?.unwrap_or_default(), to?, every?);
        if let Some(period) = option("every").filter(|_| every.as_ref().is_some_and(Zero::is_zero)) {
            let error = error(period.span, "the period of a trace must be positive");
            return self.fail(error.help("leave out `every` to have a row for each change"));
        }
        if let Some(end) = option("to").filter(|_| to.as_ref().is_some_and(|to| *to < from)) {
            return self.fail(error(end.span, "this trace ends before it starts"));
        }
        let labels = written.columns.iter().map(|(_, Name { text, .. })| (*text).to_owned()).collect();
        let probes = columns.into_iter().chain(when).map(|value| Probe { head: head.clone(), value }).collect();
        self.model.traces.push(Trace { head, labels, probes, from, to, every });
        Ok(())
    }

    fn trace_time(&mut self, written: &'a tree::Expr<'a>) -> Res<BigRational> {
        match self.static_value(written, self.model.clock())? {
            Value::Exact(time) => Ok(time),
            Value::Int(time) => Ok(BigRational::from_integer(time.into())),
            Value::Undef | Value::Float(_) => self.fail(error(written.span, "expected an exact time")),
        }
    }
}
