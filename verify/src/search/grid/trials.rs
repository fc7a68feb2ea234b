//! Decides in which states partial-order reduction is tried, so that it costs little where it gains little. Only the
//! numbers of states and counts of edges go into that, which are the same for any number of threads.

/// How many states a trial takes: at first or after a pause, and else.
const SHORT_TRIAL: usize = 1 << 11;
const LONG_TRIAL: usize = 1 << 14;
const LONGEST_PAUSE: usize = 1 << 18;
/// A trial succeeds if it drops one edge in this many.
const WORTHWHILE: u64 = 8;
/// Where states have no end, a step could be put off for ever with no cycle. So one level in this many drops nothing.
const FAIR_LEVEL: u64 = 32;

pub struct Trials {
    /// The first state of the next trial or pause.
    pub end: usize,
    trying: bool,
    pause: usize,
    kept: u64,
    dropped: u64,
}

impl Trials {
    pub fn new(wanted: bool) -> Self {
        Self {
            end: if wanted { LONG_TRIAL } else { usize::MAX },
            trying: wanted,
            pause: LONG_TRIAL,
            kept: 0,
            dropped: 0,
        }
    }

    /// `fair` says that no step may be put off for ever.
    pub fn reduces(&self, depth: u64, fair: bool) -> bool {
        self.trying && !(fair && (depth + 1).is_multiple_of(FAIR_LEVEL))
    }

    /// Counts the edges of some states that were reduced.
    pub fn count(&mut self, kept: u64, dropped: u64) {
        self.kept += kept;
        self.dropped += dropped;
    }

    /// Comes before the state with this number is expanded.
    pub fn reach(&mut self, state: usize) {
        if state < self.end {
            return;
        }
        let length = if !self.trying {
            self.trying = true;
            SHORT_TRIAL
        } else if self.dropped * WORTHWHILE >= self.kept + self.dropped {
            self.pause = LONG_TRIAL;
            LONG_TRIAL
        } else {
            self.trying = false;
            self.pause = LONGEST_PAUSE.min(2 * self.pause);
            self.pause
        };
        (self.end, self.kept, self.dropped) = (state + length, 0, 0);
    }
}
