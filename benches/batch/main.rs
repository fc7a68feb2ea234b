//! Times batches.

fn main() {}
