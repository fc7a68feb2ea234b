//! Writes a trace as a value change dump. Its header needs all the signals and times, so the changes wait in a spool.

use super::Writer;
use super::catalogue::{Catalogue, Cell, Columns, Location};
use super::spool::Spool;
use crate::whole_file::WholeFile;
use horolog_vm::Type;
use horolog_vm::hooks::Record;
use horolog_vm::report::Exact;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use vcd::{IdCode, TimescaleUnit, VarType};

/// Each takes memory until the run ends.
const MOST_SPARSE_SIGNALS: usize = 1 << 20;
const UNITS: [TimescaleUnit; 6] =
    [TimescaleUnit::S, TimescaleUnit::MS, TimescaleUnit::US, TimescaleUnit::NS, TimescaleUnit::PS, TimescaleUnit::FS];
/// The decimal places of a second in the finest of them.
const MOST_PLACES: u32 = 15;

pub struct Vcd {
    out: vcd::Writer<BufWriter<File>>,
    catalogue: Arc<Catalogue>,
    columns: Columns,
    spool: Spool,
    /// The time of the last row, in ticks and without its ε.
    ticks: Option<i128>,
    /// The greatest number of ticks that divides all those times and the number 1.
    grain: i128,
    text: String,
}

impl Vcd {
    pub fn new(out: BufWriter<File>, file: &WholeFile, catalogue: Arc<Catalogue>) -> io::Result<Self> {
        let (columns, grain) = (Columns::new(catalogue.clone()), ticks_in_one(&catalogue));
        let (out, spool) = (vcd::Writer::new(out), Spool::beside(file)?);
        Ok(Self { out, catalogue, columns, spool, ticks: None, grain, text: String::new() })
    }

    /// The decimal places of a second in the unit: the fewest that hold every time, or else the most that fit.
    fn places(&self, end: &BigRational) -> io::Result<u32> {
        let seconds = |ticks: i128| BigRational::new(ticks.into(), ticks_in_one(&self.catalogue).into());
        let (grain, last) = (seconds(self.grain), seconds(self.ticks.unwrap_or(0)).max(end.clone()));
        let mut fitting = (0..=MOST_PLACES).filter(|&places| stamp(&last, &per_second(places)).is_some());
        let is_exact = |&places: &u32| [&grain, end].iter().all(|time| (*time * per_second(places)).is_integer());
        fitting.clone().find(is_exact).or(fitting.next_back()).ok_or_else(too_late)
    }

    fn header(&mut self, places: u32) -> io::Result<()> {
        let Self { out, catalogue, columns, text, .. } = self;
        let unit = places.div_ceil(3);
        out.timescale(10u32.pow(3 * unit - places), UNITS[unit as usize])?;
        for (sort, enumeration) in (0..).zip(&catalogue.program.enumerations) {
            if catalogue.series.iter().any(|series| matches!(series.ty, Type::Enum { sort: own, .. } if own == sort)) {
                let members = enumeration.members.iter().enumerate().map(|(at, name)| format!(" {at}={}", ascii(name)));
                out.comment(&format!("{}:{}", ascii(&enumeration.name), members.collect::<String>()))?;
            }
        }
        out.add_module("model")?;
        for column in 0..columns.count() {
            let location = columns.location(column);
            let (kind, bits) = shape(catalogue.series[location.series].ty);
            text.clear();
            catalogue.spell_location(text, location);
            out.var_def(kind, bits, code(column), &ascii(text), None)?;
        }
        out.upscope()?;
        out.enddefinitions()
    }
}

impl Writer for Vcd {
    fn blank(&mut self, series: usize, cell: &Cell) -> io::Result<()> {
        self.columns.set_blank(series, cell);
        Ok(())
    }

    fn row(&mut self, time: i128) -> io::Result<()> {
        let (ticks, _) = self.catalogue.split_time(time);
        if self.ticks.replace(ticks) == Some(ticks) {
            return Ok(());
        }
        if self.grain > 1 && ticks % self.grain != 0 {
            self.grain = self.grain.gcd(&ticks);
        }
        self.spool.push(None, &ticks.to_le_bytes())
    }

    fn cell(&mut self, location: Location<'_>, cell: &Cell, _: Option<&Record<'_>>) -> io::Result<()> {
        let column = self.columns.number(location);
        if column >= self.catalogue.dense_count() + MOST_SPARSE_SIGNALS {
            return Err(io::Error::other(format!(
                "a VCD file takes at most {MOST_SPARSE_SIGNALS} locations of sparse functions; choose some with a \
                 `trace` declaration, or write `.jsonl` or `.csv`"
            )));
        }
        let ty = self.catalogue.series[location.series].ty;
        self.spool.push(Some(column), spell(&mut self.text, &self.catalogue, ty, cell))
    }

    fn finish(&mut self, end: &Exact) -> io::Result<()> {
        let places = self.places(&end.rational)?;
        self.header(places)?;
        let Self { out, catalogue, columns, spool, text, .. } = self;
        let per_tick = BigRational::new(per_second(places), ticks_in_one(catalogue).into());
        let mut reached = None;
        let mut advance = |out: &mut vcd::Writer<_>, stamp: Option<u64>| match stamp {
            None => Err(too_late()),
            Some(stamp) if reached < Some(stamp) => out.timestamp(*reached.insert(stamp)),
            Some(_) => Ok(()),
        };
        let mut blanks = columns.blanks();
        spool.replay(|column, bytes| match column {
            Some(column) => change(out, column, bytes),
            None => {
                let ticks = i128::from_le_bytes(bytes.try_into().map_err(io::Error::other)?);
                advance(out, stamp(&per_tick, &ticks.into()))?;
                blanks.try_for_each(|(column, ty, cell)| change(out, column, spell(text, catalogue, ty, cell)))
            }
        })?;
        advance(out, stamp(&end.rational, &per_second(places)))?;
        out.flush()
    }
}

fn ticks_in_one(catalogue: &Catalogue) -> i128 {
    if catalogue.program.discrete { 1 } else { catalogue.program.scale.ticks }
}

fn per_second(places: u32) -> BigInt {
    BigInt::from(10).pow(places)
}

/// The integer nearest to a product, if it fits. Some viewers hold times in signed words.
fn stamp(ratio: &BigRational, factor: &BigInt) -> Option<u64> {
    let twice: BigInt = ratio.numer() * factor * 2 + ratio.denom();
    (twice / ratio.denom() / 2u8).to_i64().map(i64::unsigned_abs)
}

fn too_late() -> io::Error {
    io::Error::other("the run goes past time 2^63, which VCD cannot hold; write `.csv` or `.jsonl`")
}

/// Skips the codes that start with `$`, since one of them is `$end`.
fn code(column: usize) -> IdCode {
    const CHARACTERS: u64 = 94;
    let (round, first) = (column as u64).div_rem(&(CHARACTERS - 1));
    IdCode::from(round * CHARACTERS + first + u64::from(first >= u64::from(b'$' - b'!')))
}

fn change(out: &mut vcd::Writer<BufWriter<File>>, column: usize, value: &[u8]) -> io::Result<()> {
    out.writer().write_all(value)?;
    writeln!(out.writer(), "{}", code(column))
}

/// The kind of a signal, and its bits.
fn shape(ty: Type) -> (VarType, u32) {
    match ty.bounds() {
        Some((0.., most)) => (VarType::Wire, most.max(1).ilog2() + 1),
        _ if ty.is_integer() => (VarType::Integer, 64),
        _ => (VarType::Real, 64),
    }
}

/// A change, up to its signal's code.
fn spell<'a>(out: &'a mut String, catalogue: &Catalogue, ty: Type, cell: &Cell) -> &'a [u8] {
    out.clear();
    let mut real = |number: f64| write!(out, "r{} ", zmij::Buffer::new().format(number));
    let _ = match (shape(ty), cell) {
        (_, Cell::Exact(exact)) => real(exact.to_f64()),
        ((VarType::Real, _), Cell::Undef) => real(f64::NAN),
        ((VarType::Real, _), Cell::Held(bits)) if ty == Type::Float => real(f64::from_bits(*bits as u64)),
        ((VarType::Real, _), Cell::Held(held)) => real(catalogue.exact(*held).to_f64()),
        ((_, 1), Cell::Undef) => write!(out, "x"),
        ((_, 1), Cell::Held(bit)) => write!(out, "{bit}"),
        (_, Cell::Undef) => write!(out, "bx "),
        (_, Cell::Held(held)) => write!(out, "b{:b} ", *held as i64),
    };
    out.as_bytes()
}

/// A name in the characters that VCD allows. Readers take `[` to start a range of bits.
fn ascii(name: &str) -> String {
    name.bytes().fold(String::new(), |mut out, byte| {
        match byte {
            b' ' => out.push('_'),
            b'[' | b']' | 128.. => out += &format!("%{byte:02X}"),
            _ => out.push(byte.into()),
        }
        out
    })
}
