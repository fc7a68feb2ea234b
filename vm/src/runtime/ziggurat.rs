//! The ziggurat method: sampling under a falling curve from layers of equal area (Marsaglia and Tsang, 2000).

use super::random::Stream;

const LAYERS: usize = 256;
/// The bits of a draw that give the place in a layer. The lowest eight pick the layer.
const PLACE_BITS: u32 = 53;
const PLACES: f64 = (1u64 << PLACE_BITS) as f64;

/// A density on the positive numbers, scaled to 1 at 0.
pub struct Curve {
    pub density: fn(f64) -> f64,
    pub inverse: fn(f64) -> f64,
    /// Where the tail starts, and the area of each layer. Together they make the layers end at the top of the curve.
    pub edge: f64,
    pub area: f64,
    /// Samples beyond the edge, given that.
    pub tail: fn(&mut Stream, f64) -> f64,
}

#[derive(Clone, Copy, Default)]
struct Layer {
    /// Places below this one are under the curve at every height of the layer.
    inner: i64,
    /// From one place to the next.
    step: f64,
}

pub struct Ziggurat {
    layers: [Layer; LAYERS],
    heights: [f64; LAYERS + 1],
    curve: Curve,
}

impl Ziggurat {
    pub fn new(curve: Curve) -> Self {
        let (mut layers, mut heights) = ([Layer::default(); LAYERS], [0.0; LAYERS + 1]);
        // The lowest layer is wider than the edge by as much as stands for the tail.
        let mut width = curve.area / (curve.density)(curve.edge);
        for (index, layer) in layers.iter_mut().enumerate() {
            let is_top = index + 1 == LAYERS;
            heights[index + 1] = if is_top { 1.0 } else { heights[index] + curve.area / width };
            let inner = if is_top { 0.0 } else { (curve.inverse)(heights[index + 1]) };
            *layer = Layer { inner: (inner / width * PLACES) as i64, step: width / PLACES };
            width = inner;
        }
        Self { layers, heights, curve }
    }

    /// A positive sample, from a first draw whose ninth to eleventh bits are left for the caller.
    #[inline(always)]
    pub fn sample(&self, stream: &mut Stream, bits: u64) -> f64 {
        let layer = self.layers[bits as usize % LAYERS];
        let place = (bits >> (u64::BITS - PLACE_BITS) | 1) as i64;
        let x = place as f64 * layer.step;
        if place < layer.inner { x } else { self.sample_rim(Stream(stream.0), bits as usize % LAYERS, x) }
    }

    #[cold]
    fn sample_rim(&self, mut stream: Stream, layer: usize, x: f64) -> f64 {
        if layer == 0 {
            return (self.curve.tail)(&mut stream, self.curve.edge);
        }
        let (low, high) = (self.heights[layer], self.heights[layer + 1]);
        if low + stream.uniform() * (high - low) < (self.curve.density)(x) {
            return x;
        }
        let bits = stream.bits();
        self.sample(&mut stream, bits)
    }
}

#[cfg(test)]
impl Ziggurat {
    /// By what share the top layer's area differs from that of the others.
    pub fn misfit(&self) -> f64 {
        let top = self.layers[LAYERS - 1].step * PLACES * (1.0 - self.heights[LAYERS - 1]);
        (top / self.curve.area - 1.0).abs()
    }
}
