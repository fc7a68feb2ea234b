//! Columns cross to and from Python as the bytes of arrays. `horolog/_frames.py` is the other side.

use crate::values;
use horolog::Cells;
use horolog::report::Value;
use horolog::trace::Column;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyList};

/// Stands for no value among integers, as it does among NumPy's dates. No `Int` has it.
const MISSING: i64 = i64::MIN;

/// Its name, its kind, its array, and the objects that an array of codes stands for.
pub type Outgoing<'py> = (String, &'static str, Bound<'py, PyByteArray>, Bound<'py, PyList>);

/// Its heading, its kind, its array, and the texts that an array of codes stands for.
pub type Incoming = (String, String, PyBackedBytes, Vec<String>);

pub fn outgoing(py: Python<'_>, (name, column): (String, Column)) -> PyResult<Outgoing<'_>> {
    let mut objects = PyList::empty(py);
    let (kind, array) = match column {
        Column::Bool(cells) => ("bool", array(py, &cells, |cell| cell.map_or(-1, i8::from).to_ne_bytes())),
        Column::Int(cells) => ("int", array(py, &cells, |cell| cell.unwrap_or(MISSING).to_ne_bytes())),
        Column::Float(cells) => ("float", array(py, &cells, |cell| cell.to_ne_bytes())),
        Column::Named { names, codes } => {
            objects = PyList::new(py, names)?;
            ("named", array(py, &codes, |code| code.map_or(-1, |code| code as i32).to_ne_bytes()))
        }
        Column::Values(cells) => {
            // A value that lasts for many rows is one object.
            let mut codes = Vec::with_capacity(cells.len());
            for same in cells.chunk_by(Value::eq) {
                py.check_signals()?;
                codes.resize(codes.len() + same.len(), objects.len() as i64);
                objects.append(values::value(py, &same[0])?)?;
            }
            ("objects", array(py, &codes, |code| code.to_ne_bytes()))
        }
    };
    Ok((name, kind, array?, objects))
}

fn array<'py, T, const N: usize>(
    py: Python<'py>,
    cells: &[T],
    bytes: impl Fn(&T) -> [u8; N],
) -> PyResult<Bound<'py, PyByteArray>> {
    PyByteArray::new_with(py, N * cells.len(), |array| {
        array.as_chunks_mut().0.iter_mut().zip(cells).for_each(|(slot, cell)| *slot = bytes(cell));
        Ok(())
    })
}

/// The kind of dates and durations ends in the decimal place of a second that they count.
pub fn incoming((heading, kind, array, texts): Incoming) -> PyResult<(String, Cells)> {
    let integers = || cells(&array, |bytes| Some(i64::from_ne_bytes(bytes)).filter(|&integer| integer != MISSING));
    let (kind, places) = kind.split_once(' ').map_or((&*kind, Ok(0)), |(kind, places)| (kind, places.parse()));
    let cells = match (kind, places?) {
        ("bool", _) => Cells::Bool(cells(&array, |[byte]| (byte <= 1).then_some(byte == 1))),
        ("int", _) => Cells::Int(integers()),
        ("float", _) => Cells::Float(cells(&array, f64::from_ne_bytes)),
        ("single", _) => Cells::Single(cells(&array, f32::from_ne_bytes)),
        ("text", _) => Cells::Text { texts, codes: cells(&array, |bytes| i64::from_ne_bytes(bytes).try_into().ok()) },
        ("local" | "zoned", places) => Cells::Dates { ticks: integers(), places, zoned: kind == "zoned" },
        ("duration", places) => Cells::Durations { ticks: integers(), places },
        _ => return Err(PyValueError::new_err(format!("no column is of the kind {kind}"))),
    };
    Ok((heading, cells))
}

fn cells<T, const N: usize>(array: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    array.as_chunks().0.iter().copied().map(read).collect()
}
