//! The cold paths that end a run with a message in the model's words.

use super::Lowering;
use super::code::{Operand, Words};
use super::watch::{Lagging, Reader};
use horolog_vm::op::{Condition, Label, Op, Reg};
use horolog_vm::program::{FaultKind, Piece, Reason, Site};
use horolog_vm::scale::Remedy;
use horolog_vm::types::Family;
use horolog_vm::{Span, Type, header};

pub struct Fault {
    span: Span,
    kind: FaultKind,
    message: Vec<Piece>,
    details: Vec<Reg>,
    help: Option<&'static str>,
    remedy: Option<Remedy>,
}

impl Fault {
    pub fn new(kind: FaultKind, span: Span) -> Self {
        Self { span, kind, message: Vec::new(), details: Vec::new(), help: None, remedy: None }
    }

    /// One whose message starts with the text at its place.
    pub fn quoting(kind: FaultKind, span: Span) -> Self {
        Self { message: vec![Piece::Source(span)], ..Self::new(kind, span) }
    }

    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.message.push(Piece::Text(text.into()));
        self
    }

    pub fn source(mut self, span: Span) -> Self {
        self.message.push(Piece::Source(span));
        self
    }

    pub fn value(mut self, ty: Type, value: impl Into<Words>) -> Self {
        if self.details.len() + 2 <= header::DETAIL_WORDS as usize {
            self.message.push(Piece::Value(ty));
            self.details.extend(value.into().registers());
        }
        self
    }

    /// The name of an instance, from the words of its indices.
    pub fn instance(mut self, family: &Family, indices: &[Reg]) -> Self {
        self.message.push(Piece::Instance(family.clone()));
        self.details.extend(indices);
        self
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }

    pub fn remedy(self, remedy: Remedy, details: &[Reg]) -> Self {
        Self { remedy: Some(remedy), details: details.to_vec(), ..self }
    }
}

/// Where control goes in place of a fault, in code that looks ahead to what may never happen.
#[derive(Clone, Copy)]
pub enum Escape {
    Always(Label),
    /// The same work will be done again there, so even a call for a better scale is left until then.
    Redo(Label),
    /// Only if the instant being tried is not the present.
    InFuture {
        tried: Words,
        present: Words,
        label: Label,
    },
}

pub const USE_FLOAT: &str = "if it need not be exact, make it a `Float`";

impl Lowering<'_> {
    pub fn stop(&mut self, span: Span, reason: Reason, details: &[Reg]) {
        for (&detail, address) in details.iter().zip(header::DETAILS..header::WORDS) {
            let to = self.code.fixed(address);
            self.code.store(to, detail);
        }
        self.code.emit(Op::Stop { site: self.program.sites.len() as u32 });
        self.program.sites.push(Site { span, reason });
    }

    /// Takes the scope's way out, if it has one.
    pub fn escape(&mut self) {
        match self.scope.escape {
            Some(Escape::Always(label) | Escape::Redo(label)) => self.code.jump(label),
            Some(Escape::InFuture { tried, present, label }) => {
                self.code.branch_words(tried, Condition::Ne, present, label)
            }
            None => {}
        }
    }

    /// An average is worked out in arrears, by whoever next changes what it reads, who is not to blame.
    fn naming_average(&self, fault: Fault) -> Fault {
        let Some(Reader::Lagging(Lagging::Average(id))) = self.scope.reader else { return fault };
        let fault = fault.text(format!(", in the average `{}`", self.model.averages[id].head.family.name()));
        match self.scope.solving.filter(|_| fault.remedy.is_none()) {
            Some(solving) => fault.text(" since time ").value(self.model.clock(), solving.tried),
            None => fault,
        }
    }

    pub fn raise(&mut self, fault: Fault) {
        // What a better scale would mend has no bearing on the model's own behaviour, so there is no way round it.
        if fault.remedy.is_none() || matches!(self.scope.escape, Some(Escape::Redo(_))) {
            self.escape();
        }
        let Fault { span, kind, message, details, help, remedy } = self.naming_average(fault);
        self.stop(span, Reason::Fault { kind, message, help: help.map(String::from), remedy }, &details);
    }

    /// A block off the hot path, which `fill` must end.
    pub fn cold(&mut self, fill: impl FnOnce(&mut Self)) -> Label {
        let label = self.code.cold_label();
        let back = self.code.divert(Some(label));
        fill(self);
        self.code.divert(back);
        label
    }

    pub fn failure(&mut self, fault: Fault) -> Label {
        self.cold(|this| this.raise(fault))
    }

    pub fn fail_if(&mut self, a: impl Operand, condition: Condition, b: impl Operand, fault: Fault) {
        let (a, b) = (a.register(&mut self.code), b.register(&mut self.code));
        if self.code.decided(a, condition, b) != Some(false) {
            let failure = self.failure(fault);
            self.code.branch(a, condition, b, failure);
        }
    }

    /// Where to go when an exact number outgrows its words.
    pub fn too_large(&mut self, span: Span) -> Label {
        let fault = Fault::quoting(FaultKind::Overflow, span).text(" is too large to hold exactly").help(USE_FLOAT);
        if self.known.scale.wide {
            return self.failure(fault);
        }
        // Widening cannot fail, so the place is never shown and one block serves the whole function.
        let label = self.scope.widen.unwrap_or_else(|| self.failure(fault.remedy(Remedy::Widen, &[])));
        *self.scope.widen.insert(label)
    }

    /// Where to go when a time outgrows the clock.
    pub fn too_late(&mut self, span: Span) -> Label {
        if self.model.discrete {
            self.failure(Fault::quoting(FaultKind::Overflow, span).text(" takes the clock past its 64 bits"))
        } else {
            self.too_large(span)
        }
    }
}
