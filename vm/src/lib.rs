//! The Horolog virtual machine: what a [`Program`] is, and what running one means.

pub mod diagnostic;
pub mod evaluate;
pub mod header;
pub mod hooks;
pub mod machine;
pub mod memory;
pub mod op;
pub mod program;
pub mod scale;
pub mod service;
pub mod types;

pub use diagnostic::{Diagnostic, Severity, Span};
pub use machine::{Machine, SchedulerState};
pub use memory::Memory;
pub use program::Program;
pub use scale::Scale;
pub use types::Type;
