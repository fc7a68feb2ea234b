//! The commands `batch` and `merge`.

use super::Outcome;
use crate::Error;
use crate::batch::Connector;
use clap::Args;

#[derive(Args)]
pub struct Batch {}

#[derive(Args)]
pub struct Merge {}

impl Batch {
    pub(super) fn execute(&self, _: bool, _: Option<Connector<'_>>) -> Result<Outcome, Error> {
        Err(Error::Options("batches are not built yet".to_owned()))
    }
}

impl Merge {
    pub(super) fn execute(&self, _: bool) -> Result<Outcome, Error> {
        Err(Error::Options("batches are not built yet".to_owned()))
    }
}
