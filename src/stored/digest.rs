//! The one hash of fingerprints and checksums: XXH3, in 128 bits. It finds accidents, and is no signature.

use std::io::{self, Write};
use xxhash_rust::xxh3::Xxh3;

/// Hashes what is written through it.
pub(crate) struct Digesting<W> {
    pub sink: W,
    hasher: Xxh3,
}

impl<W> Digesting<W> {
    pub fn new(sink: W) -> Self {
        Self { sink, hasher: Xxh3::new() }
    }

    /// In 32 hexadecimal digits.
    pub fn digest(&self) -> String {
        format!("{:032x}", self.hasher.digest128())
    }
}

impl<W: Write> Write for Digesting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).inspect(|&count| self.hasher.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// Of some parts, one after the other.
pub(crate) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut digesting = Digesting::new(());
    parts.into_iter().for_each(|part| digesting.hasher.update(part.as_ref()));
    digesting.digest()
}
