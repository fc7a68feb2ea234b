//! The Horolog virtual machine: what a [`Program`] is, and what running one means.

pub mod diagnostic;
mod disassemble;
pub mod engine;
pub mod evaluate;
pub mod formula;
pub mod header;
pub mod history;
pub mod hooks;
mod image;
mod interpreter;
pub mod machine;
pub mod memory;
pub mod op;
mod pages;
pub mod program;
pub mod report;
pub mod run;
mod runtime;
pub mod scale;
mod scheduler;
pub mod service;
pub mod types;
mod verify;

pub use diagnostic::{Diagnostic, Severity, Span};
pub use disassemble::disassemble;
pub use engine::{Engine, Exit};
pub use interpreter::Interpreter;
pub use machine::Machine;
pub use memory::Memory;
pub use program::Program;
pub use report::value::Decoder;
pub use runtime::wide;
pub use scale::Scale;
pub use scheduler::SchedulerState;
pub use types::Type;
pub use verify::verify;
