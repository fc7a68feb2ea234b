//! The first words of memory, through which bytecode and the runtime talk. Address 0 is null.

/// The clock: a low word and, if it is wide, a high one.
pub const NOW: u32 = 1;
/// Counts down at each step and idle pass. At 0 or below, the run pauses at the next chance.
pub const BUDGET: u32 = 3;
/// Counts up at each pass that spends budget without being a step, such as a loop that only waits.
pub const IDLE: u32 = 4;
/// No more than the least ready rank, or `i64::MAX` if none is ready. Under a random order it is -1 if any is.
pub const LEAST_READY: u32 = 5;
/// The rank that `Next` last gave.
pub const CURRENT: u32 = 6;
/// The root of all random streams, made from the seed and the run's number.
pub const SEED: u32 = 7;
/// The high word of a wide result.
pub const HIGH: u32 = 8;
/// Whether the last wide operation overflowed, as 1 or 0.
pub const OVERFLOW: u32 = 9;
/// The words of the indices of a sparse location, in order, the low word of a wide one first.
pub const KEYS: u32 = 10;
pub const KEY_WORDS: u32 = 22;
/// The values that a `Stop` leaves for its message, and those that services with many arguments take.
pub const DETAILS: u32 = KEYS + KEY_WORDS;
pub const DETAIL_WORDS: u32 = 32;
pub const WORDS: u32 = DETAILS + DETAIL_WORDS;
