//! Keeps the body of a trace on disk until its header can be written.

use super::buffered;
use crate::whole_file::WholeFile;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

/// Stands in the place of a column.
const ROW: u32 = u32::MAX;

pub struct Spool(BufWriter<File>);

impl Spool {
    pub fn beside(file: &WholeFile) -> io::Result<Self> {
        Ok(Self(buffered(file.scratch()?)))
    }

    /// Adds the cell of a column, or with `None` the time of a new row.
    pub fn push(&mut self, column: Option<usize>, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(
            [column.map_or(ROW, |column| column as u32), bytes.len() as u32].map(u32::to_le_bytes).as_flattened(),
        )?;
        self.0.write_all(bytes)
    }

    /// Gives back what was pushed, in order.
    pub fn replay(&mut self, mut take: impl FnMut(Option<usize>, &[u8]) -> io::Result<()>) -> io::Result<()> {
        self.0.rewind()?;
        let (mut reader, mut head, mut bytes) =
            (BufReader::with_capacity(1 << 16, self.0.get_ref()), [[0; 4]; 2], Vec::new());
        while !reader.fill_buf()?.is_empty() {
            reader.read_exact(head.as_flattened_mut())?;
            let [column, length] = head.map(u32::from_le_bytes);
            bytes.resize(length as usize, 0);
            reader.read_exact(&mut bytes)?;
            take((column != ROW).then_some(column as usize), &bytes)?;
        }
        Ok(())
    }
}
