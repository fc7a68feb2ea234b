//! Quantiles in bounded memory: counts of samples rounded to a few significant bits.

use serde::{Deserialize, Serialize};

/// Rounding to 7 significant bits errs by at most 1/128, and leaves the integers up to 128 as they are.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 7;
/// So many samples are kept as they are, which is exact, and smaller than their counts would be.
const MOST_KEPT: usize = 128;
/// Counts are added an octave at a time.
const OCTAVE: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sketches {
    /// A handle is a position here, plus 1.
    all: Vec<Sketch>,
    /// Empty ones, whose room can be used again.
    #[serde(skip)]
    spare: Vec<Vec<f64>>,
    #[serde(skip)]
    #[expect(clippy::vec_box, reason = "the boxes are what is kept")]
    spare_histograms: Vec<Box<Histogram>>,
}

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
        match self.all.get_mut((*handle as usize).wrapping_sub(1)) {
            Some(Sketch { counted: Some(histogram), .. }) => histogram.add(sample),
            Some(Sketch { kept, .. }) if kept.len() < kept.capacity() && kept.len() < MOST_KEPT => kept.push(sample),
            _ => self.make_room(handle, sample),
        }
    }

    #[cold]
    fn make_room(&mut self, handle: &mut i64, sample: f64) {
        if *handle == 0 {
            self.all.push(Sketch { kept: self.spare.pop().unwrap_or_default(), counted: None });
            *handle = self.all.len() as i64;
        }
        let sketch = &mut self.all[*handle as usize - 1];
        if sketch.kept.len() < MOST_KEPT {
            return sketch.kept.push(sample);
        }
        let histogram = sketch.counted.insert(self.spare_histograms.pop().unwrap_or_default());
        sketch.kept.drain(..).chain([sample]).for_each(|sample| histogram.add(sample));
        self.spare.push(std::mem::take(&mut sketch.kept));
    }

    pub fn quantiles<const N: usize>(&self, handle: i64, shares: [f64; N]) -> Option<[f64; N]> {
        let sketch = self.all.get((handle as usize).wrapping_sub(1))?;
        if let Some(histogram) = &sketch.counted {
            return histogram.quantiles(shares);
        }
        // As integers that are ordered as the samples are, they sort several times as fast.
        let flip = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
        let mut room = [0; MOST_KEPT];
        let sorted = room.get_mut(..sketch.kept.len()).filter(|sorted| !sorted.is_empty())?;
        sorted.iter_mut().zip(&sketch.kept).for_each(|(key, sample)| *key = flip(sample.to_bits() as i64));
        sorted.sort_unstable();
        Some(shares.map(|share| f64::from_bits(flip(sorted[rank(share, sorted.len() as u64) as usize - 1]) as u64)))
    }

    /// Empties each sketch.
    pub fn reset(&mut self) {
        for sketch in &mut self.all {
            sketch.kept.clear();
            if let Some(mut histogram) = sketch.counted.take() {
                histogram.clear();
                self.spare_histograms.push(histogram);
            }
        }
    }

    /// Makes all handles invalid too.
    pub fn forget(&mut self) {
        self.reset();
        self.spare.extend(self.all.drain(..).map(|sketch| sketch.kept).filter(|kept| kept.capacity() > 0));
    }
}

/// Of the least sample that a share of them do not exceed, from 1.
fn rank(share: f64, total: u64) -> u64 {
    // A share such as 0.07 of 100 comes out a hair above the whole number that is meant.
    let wanted = share * total as f64 * (1.0 - 2.0 * f64::EPSILON);
    (wanted as u64 + u64::from((wanted as u64 as f64) < wanted)).min(total).max(1)
}

impl Histogram {
    fn clear(&mut self) {
        self.zeros = 0;
        [&mut self.negative, &mut self.positive].into_iter().for_each(|side| side.counts.fill(0));
    }

    fn quantiles<const N: usize>(&self, shares: [f64; N]) -> Option<[f64; N]> {
        let [below, above] = [&self.negative, &self.positive].map(|side| side.counts.iter().sum::<u64>());
        let total = below + self.zeros + above;
        (total > 0).then(|| {
            shares.map(|share| match rank(share, total) {
                rank if rank <= below => -self.negative.nth(below + 1 - rank),
                rank if rank <= below + self.zeros => 0.0,
                rank => self.positive.nth(rank - below - self.zeros),
            })
        })
    }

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

    /// The middle of the bin that holds the magnitude of this rank, from 1.
    fn nth(&self, mut rank: u64) -> f64 {
        let mut passes =
            |count: u64| rank.checked_sub(count).filter(|&rest| rest > 0).map(|rest| rank = rest).is_some();
        let octaves = self.counts.chunks(OCTAVE).take_while(|octave| passes(octave.iter().sum())).count();
        let bins = self.counts.iter().skip(octaves * OCTAVE).take_while(|&&count| passes(count)).count();
        f64::from_bits(((self.first + octaves * OCTAVE + bins) as u64) << DROPPED_BITS).min(f64::MAX)
    }
}
