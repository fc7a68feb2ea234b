//! Many runs of a model, at one or more points, and what they say together.

mod cluster;

pub use cluster::{Cluster, Connector};

/// The result of a batch.
pub struct Batch;

/// The settings of a batch.
pub struct BatchOptions;
