//! A simulator and checker for real-time systems: timed abstract state machines and E-nets.
//!
//! Load a [`Model`], [`run`](Model::run) it, and read the [`Report`].
//!
//! ```
//! use horolog::report::{End, Value};
//! use horolog::{Loader, RunOptions};
//!
//! let text = "
//!     param Period = 1
//!     var beats: Int = 0
//!     main loop beats := beats + 1 after Period";
//! let model = Loader::new().text("pulse.hl", text).set("Period", "1/3").load()?;
//! let report = model.run(&RunOptions { until: Some(10.into()), ..RunOptions::default() })?;
//!
//! assert_eq!(report.end(), End::Horizon);
//! assert_eq!(report.state().get("beats"), Some(Value::Int(30)));
//! println!("{report}");
//! # Ok::<(), horolog::Error>(())
//! ```
//!
//! The cargo feature `jit`, which is on by default, compiles long runs to machine code. The results are the same
//! without it.
#![warn(missing_docs)]

pub mod batch;
mod checkpoint;
#[doc(hidden)]
pub mod cli;
mod compiled;
mod course;
mod engines;
mod error;
pub mod explore;
mod input;
mod loader;
mod model;
mod number;
mod options;
mod replay;
mod requirements;
mod stack;
mod stored;
pub mod trace;
pub mod view;
mod whole_file;
mod words;

pub use batch::{Batch, BatchOptions};
pub use checkpoint::Checkpoint;
pub use error::{Error, Message};
pub use explore::{Exploration, ExploreOptions};
pub use horolog_compiler::model::Policy;
pub use horolog_verify::Method;
pub use horolog_vm::run::Progress;
pub use horolog_vm::{Diagnostic, Program, Severity, Span, hooks, report};
pub use input::{Cells, Frame};
pub use loader::Loader;
pub use model::Model;
pub use number::{Number, NumberError};
pub use options::{Engine, Hooks, RunOptions};
pub use replay::{Choice, Replay};
pub use report::Report;
pub use view::ViewOptions;

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/replays.md")]
struct Replays;
