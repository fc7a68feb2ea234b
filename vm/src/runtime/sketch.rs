//! Quantiles in bounded memory: counts of samples rounded to a few significant bits.

use serde::{Deserialize, Serialize};

/// Rounding to 7 significant bits errs by at most 1/128, and leaves the integers up to 128 as they are.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 7;
/// So many samples are kept as they are, which is exact, and smaller than their counts would be.
const MOST_KEPT: usize = 128;
/// Counts are added an octave at a time.
const OCTAVE: usize = 64;

/// A handle is a position here, plus 1.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sketches(Vec<Sketch>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Sketch {
    kept: Vec<f64>,
    counted: Option<Box<Histogram>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Histogram {
    negative: Magnitudes,
    zeros: u64,
    positive: Magnitudes,
}

/// The counts of consecutive bins.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Magnitudes {
    first: usize,
    counts: Vec<u64>,
}

impl Sketches {
    #[inline(always)]
    pub fn add(&mut self, handle: &mut i64, sample: f64) {
        match self.0.get_mut((*handle as usize).wrapping_sub(1)) {
            Some(Sketch { counted: Some(histogram), .. }) => histogram.add(sample),
            _ => self.keep(handle, sample),
        }
    }

    #[cold]
    fn keep(&mut self, handle: &mut i64, sample: f64) {
        if *handle == 0 {
            self.0.push(Sketch::default());
            *handle = self.0.len() as i64;
        }
        let sketch = &mut self.0[*handle as usize - 1];
        if sketch.kept.len() < MOST_KEPT {
            return sketch.kept.push(sample);
        }
        let histogram = sketch.counted.insert(Box::default());
        std::mem::take(&mut sketch.kept).into_iter().chain([sample]).for_each(|sample| histogram.add(sample));
    }

    pub fn quantile(&self, handle: i64, q: f64) -> Option<f64> {
        let sketch = self.0.get((handle as usize).wrapping_sub(1))?;
        let mut bins: Vec<(f64, u64)> = sketch.kept.iter().map(|&sample| (sample, 1)).collect();
        bins.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(histogram) = &sketch.counted {
            bins.extend(histogram.negative.bins().rev().map(|(magnitude, count)| (-magnitude, count)));
            bins.push((0.0, histogram.zeros));
            bins.extend(histogram.positive.bins());
        }
        let total: u64 = bins.iter().map(|bin| bin.1).sum();
        // A share such as 0.07 of 100 comes out a hair above the whole number that is meant.
        let wanted = (libm::ceil(q * total as f64 * (1.0 - 2.0 * f64::EPSILON)) as u64).min(total).max(1);
        let mut seen = 0;
        bins.into_iter().find_map(|(value, count)| {
            seen += count;
            (seen >= wanted).then_some(value)
        })
    }

    pub fn reset(&mut self) {
        self.0.fill_with(Sketch::default);
    }
}

impl Histogram {
    #[inline(always)]
    fn add(&mut self, sample: f64) {
        if sample == 0.0 {
            self.zeros += 1;
            return;
        }
        let side = if sample < 0.0 { &mut self.negative } else { &mut self.positive };
        let bin = ((sample.abs().to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS) as usize;
        match side.counts.get_mut(bin.wrapping_sub(side.first)) {
            Some(count) => *count += 1,
            None => side.add_outside(bin),
        }
    }
}

impl Magnitudes {
    #[cold]
    fn add_outside(&mut self, bin: usize) {
        let octave = bin - bin % OCTAVE;
        if self.counts.is_empty() {
            self.first = octave;
        }
        let (first, end) = (self.first.min(octave), (self.first + self.counts.len()).max(octave + OCTAVE));
        let mut counts = vec![0; end - first];
        counts[self.first - first..][..self.counts.len()].copy_from_slice(&self.counts);
        counts[bin - first] = 1;
        *self = Self { first, counts };
    }

    /// Each bin's middle and count.
    fn bins(&self) -> impl DoubleEndedIterator<Item = (f64, u64)> {
        let middle = |position: usize| f64::from_bits(((self.first + position) as u64) << DROPPED_BITS).min(f64::MAX);
        self.counts.iter().enumerate().map(move |(position, &count)| (middle(position), count))
    }
}
