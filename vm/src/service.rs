//! The table of services: what bytecode asks of the runtime. Both engines call the same Rust functions.
//!
//! Floats travel as their bits, and a wide number as a low and a high word. A `stream` is the address of one word of
//! generator state. A service that promises no result gives 0.

/// What a service may do, which tells the optimiser what it may drop or reuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result follows from the arguments alone.
    Pure,
    /// It may read and write memory.
    Memory,
    /// It may also move memory, by growing it. Past the memory limit it ends the run, as a `Stop` does.
    Grows,
}

/// What `Next` gives when no step is to be taken now.
pub const NO_STEP: i64 = -1;

/// Hands the table to another macro: each row is `Name method(arguments) Effect`.
#[macro_export]
macro_rules! for_each_service {
    ($then:ident) => {
        $then! {
            /// Takes the rank to run next, moving `NOW` to the earliest timer if none is ready, and leaves it in
            /// `CURRENT` too. Gives `NO_STEP` if there is none up to the horizon, or if `BUDGET` is spent and no rank
            /// of the `Input` or `Watch` groups is ready.
            Next next() Memory
            /// Makes a rank ready. It may be so already.
            Wake wake(rank) Memory
            /// Makes a rank ready at a time, or at once if that is now. Its process has no timer, and this one is
            /// never cancelled. `high` is ignored unless the clock is wide.
            Schedule schedule(rank, low, high) Memory
            /// Like `Schedule`, but replaces the timer that `Arm` last gave the process, and can be cancelled.
            Arm arm(rank, low, high) Memory
            /// Cancels the timer that `Arm` gave the rank's process, if it is still pending.
            Disarm disarm(rank) Memory

            /// Adds `rank` to the watchers whose list starts at the address `list`, where 0 is an empty list, and
            /// chains the entry to the word at `owner`. Does nothing if it is the rank most recently added.
            Subscribe subscribe(list, owner, rank) Grows
            /// Removes the entries chained to the word at `owner` from their lists, and zeroes that word.
            Unsubscribe unsubscribe(owner) Memory
            /// Wakes the ranks in a list of watchers, and empties it.
            Notify notify(list) Memory
            /// Adds `rank` to the line of `LINE_WORDS` at the address `line`, and chains its ticket to the word at
            /// `owner`. That says that there is nothing for any in the line, until it is next summoned.
            JoinLine join_line(line, owner, rank) Grows
            /// Gives up the tickets chained to the word at `owner`. For one that was summoned, wakes the next in line.
            LeaveLines leave_lines(owner) Memory
            /// Wakes the least rank in a line.
            Summon summon(line) Memory

            /// Gives the address of `words` new words of zeros. Bytecode keeps its own free lists.
            Allocate allocate(words) Grows

            /// Adds a node to the priority queue at `queue`, which is `HEAP_WORDS` zeros when empty. Its first word is
            /// the address of the least node. A node is `HEAP_NODE_WORDS` long, and starts with a signed key, the low
            /// word first. Of equal keys the earliest added is the least, or the latest if `newest_first` is 1.
            HeapPush heap_push(queue, node, newest_first) Memory
            /// Removes a node, which need not be the least. It keeps its key.
            HeapRemove heap_remove(queue, node) Memory
            /// The address of the node that has `position` lesser ones, or 0.
            HeapAt heap_at(queue, position) Memory

            /// The address of the record for `KEYS` in a sparse table, or of its blank record, for reading.
            SparseFind sparse_find(table) Memory
            /// The address of the record for `KEYS`, made blank if new. Other records of the table may move.
            SparseEntry sparse_entry(table) Grows

            /// Opens a parallel block, perhaps inside a branch of another, and its first branch.
            BlockBegin block_begin() Memory
            /// Adds an update to the open branch. That of a variable shows in memory until the branch ends. `write` is
            /// a position in `Program::writes`; `index` is the instance, or for a sparse target unused beside `KEYS`.
            Stage stage(write, index, low, high) Grows
            /// Undoes the open branch, keeps its last update of each location for the block, and opens the next branch.
            BranchEnd branch_end() Grows
            /// Closes the block, whose last branch has ended. If two branches disagree, gives -1 with `DETAILS` and
            /// `KEYS` as `Reason::Conflict` wants them. Else the updates of an inner block join the enclosing branch
            /// and it gives 0; those of an outermost one come as a list (see `update`), in order, each location once.
            BlockEnd block_end() Grows
            /// Frees the first record of a list of updates, and gives the rest.
            NextUpdate next_update(record) Memory

            /// Adds a sample to the quantile sketch whose handle is at the address `handle`, where 0 is none yet.
            Sketch sketch(handle, sample) Memory

            /// The kind of the recorded inputs' entry that follows `taken` others. Leaves its two words in `DETAILS`.
            NextEntry next_entry(taken) Memory

            /// Tells the history of a signal's values. So many words at `batch` are pairs: a time, and the value since
            /// then. If `is_truth` is 1, the values are `Bool`s, and each differs from the one before.
            Note note(signal, batch, words, is_truth) Memory
            /// The same for one value, of the `Noted` form given by its number. `DETAILS` holds three wide numbers:
            /// the value, and the slope and divisor of its `Line`.
            NoteLine note_line(signal, low, high, form) Memory
            /// Tells the history that the location with so many `KEYS` now has the wide value in `DETAILS`. What is an
            /// `input` at time 0 holds before it too.
            NoteKeyed note_keyed(probe, key_words, input) Memory

            /// In a search, gives the length of a delay that starts at the time `from`. `most` is -1 for `inf`.
            Stretch stretch(least, most, from) Memory
            /// Gives its argument, which a search by zones must then know exactly.
            Pin pin(word) Memory
            /// In a search, adds to the machine's samples. The indices are so many words of `KEYS`.
            Sample sample(observation, key_words, value) Memory

            /// Hashes a word into a stream's seed.
            Mix mix(seed, word) Pure
            /// In [0, 1).
            Uniform uniform(stream) Memory
            /// With mean 1.
            Exponential exponential(stream) Memory
            /// With mean 0 and deviation 1.
            Normal normal(stream) Memory
            /// With scale 1 and a positive, finite shape.
            Gamma gamma(stream, shape) Memory
            /// An integer, for a mean from 0 to 10^15.
            Poisson poisson(stream, mean) Memory
            /// An integer from 0 to `most`, taken as unsigned, without bias. Draws nothing if `most` is 0.
            UpTo up_to(stream, most) Memory

            Exp exp(x) Pure
            Ln ln(x) Pure
            Pow pow(x, y) Pure

            /// Wide results give their low word and leave the high one in `HIGH`. This one sets `OVERFLOW`.
            WideMul wide_mul(a_low, a_high, b_low, b_high) Memory
            /// As `DivFloor`.
            WideDiv wide_div(a_low, a_high, b_low, b_high) Memory
            /// As `ModFloor`.
            WideMod wide_mod(a_low, a_high, b_low, b_high) Memory
            /// The greatest common divisor of the magnitudes.
            WideGcd wide_gcd(a_low, a_high, b_low, b_high) Memory
            WideToFloat wide_to_float(low, high) Pure
            /// Rounds towards zero, and sets `OVERFLOW` if the magnitude is not below 2^127.
            FloatToWide float_to_wide(x) Memory

            /// Asks the chooser which of `count` candidates to take, from 0, given the policy's proposal. `site`
            /// is a position in `Program::choices`.
            ChooseCandidate choose_candidate(site, count, proposed) Memory
            /// Asks the chooser for a delay, and gives it as a wide result. `DETAILS` holds three wide numbers: the
            /// least, the greatest and the policy's proposal. Either of the last two, or the result, is -1 for `inf`.
            ChooseDelay choose_delay(site) Memory
            /// Tells the chooser that the rank in `CURRENT` is about to run.
            BeginTurn begin_turn() Memory
            /// Tells the recorders of an event, given as a position in `Program::recorded`, and of the instance, which
            /// for a sparse one is in `KEYS`. `DETAILS` holds the value, if there is one.
            Record record(site, index, changed) Memory
            /// Gives the recorders a remark, by its position in `Program::remarks`. `DETAILS` holds any value.
            Remark remark(site, first, second) Memory
        }
    };
}

macro_rules! define_services {
    ($($(#[$doc:meta])* $name:ident $method:ident($($argument:ident),*) $effect:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Service {
            $($(#[$doc])* $name,)*
        }

        impl Service {
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$name => <[&str]>::len(&[$(stringify!($argument)),*]),)*
                }
            }

            pub fn effect(self) -> Effect {
                match self {
                    $(Self::$name => Effect::$effect,)*
                }
            }
        }
    };
}

for_each_service!(define_services);

pub const HEAP_WORDS: u32 = 2;
pub const HEAP_NODE_WORDS: u32 = 6;
pub const LINE_WORDS: u32 = HEAP_WORDS + 1;

/// The words of a record in the list that `BlockEnd` gives.
pub mod update {
    pub const NEXT: u32 = 0;
    pub const WRITE: u32 = 1;
    pub const INDEX: u32 = 2;
    /// Two words.
    pub const VALUE: u32 = 3;
    /// As many words as the target has keys.
    pub const KEYS: u32 = 5;
}

/// The forms of a value for `NoteLine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noted {
    /// The integers hold it in the way of its type.
    Held,
    Float,
}

/// What `Record` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// A variable got a value, in one word or two.
    Write,
    /// An observation got a `Float`.
    Observe,
    /// An integer number of tokens came to a place.
    Arrive,
    /// An integer number of tokens left a place.
    Depart,
    /// A transition began an active phase. The subject is a position in `Program::processes`, as for `Fire`.
    Start,
    Fire,
}
