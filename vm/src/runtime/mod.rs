//! The services that bytecode calls, and the structures behind them.

mod heap;
pub mod lines;
pub mod pool;
pub mod random;
pub mod recording;
mod services;
pub mod sketch;
pub mod sparse;
pub mod updates;
pub mod watchers;
pub mod wide;
mod ziggurat;
