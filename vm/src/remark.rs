//! What a narrated run tells beyond its effects: where its tokens are, and why its processes wait.

use crate::{Span, Type};

/// A family with more instances than this is shown as a whole.
pub const MOST_LISTED: u64 = 4096;

/// Each says what it has as [`Remark::numbers`] and as [`Remark::value`]. A place is a position in
/// [`crate::Program::places`], and its instance is the first number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// Before the run: an instance of the model's actor has an arc to an instance of that arc's place. Inputs are
    /// counted first.
    Arc { actor: u32, arc: u32 },
    /// Before the run: the second number is the place's capacity.
    Capacity(u32),

    /// The value is the next attribute of the coming `Token` or `Alike`.
    Attribute(Type),
    /// The second number is the address of a new token with attributes. The value is its key, if it is queued `by` one.
    Token(u32),
    /// So many new tokens with attributes have no address, or none until they are claimed.
    Alike(u32),
    /// The token at this address is taken out of the place's order.
    Claim(u32),
    /// The token at this address has left.
    Discard(u32),

    /// The value is when the coming firing is due.
    Due,
    /// An active phase begins. Here and in the next three, the first number is an address that stands for the firing.
    Begin,
    /// It ends.
    Ripe,
    /// The second number is 1 for an interruption. A firing that had no active phase may have any address.
    Fire,
    /// The clock of a `race` is forgotten.
    Forget,

    /// The obstacles told so far are none.
    Clear,
    /// Those told so far are the present ones. Any that follow are met in looking ahead.
    LookAhead,
    /// An obstacle: the place lacks so many ready tokens.
    LacksTokens(u32),
    /// An obstacle: the place lacks room for so many.
    LacksRoom(u32),
    /// An obstacle: `when` is false.
    When,
    /// An obstacle: `take` or `give` selects `none`.
    SelectsNone,
    /// An obstacle: all servers are busy.
    Servers,
    /// A transition waits to start, for the obstacles told.
    Waits,
    /// A late firing waits to end, for the obstacles told.
    Blocked,

    /// An agent sits out a delay, until the value.
    Delay,
    /// An agent waits for a guard or the obstacles told, at most until the value.
    Awaits,
    /// An agent's loop has nothing to do.
    Idles,
    /// An agent waits for ever.
    Sleeps,
    /// An agent has come to its end.
    Done,

    /// The candidates of the coming choice follow each other, from the first number on.
    Candidates(Type),
    /// The first number is the next candidate of the coming choice, or the first value of it.
    Candidate(Type),
    /// It is a further value of that candidate.
    Also(Type),
    /// The text is the next option of the coming `pick`, unless the first number is 0.
    Alternative,
    /// The condition that the run was lowered to look for has become true.
    Goal,
}

#[derive(Clone, Copy, Debug)]
pub struct Remark<'a> {
    pub time: i128,
    /// Of the process that is running, once the run has begun.
    pub rank: Option<i64>,
    pub topic: Topic,
    pub span: Span,
    pub numbers: [i64; 2],
    /// Two words, of which a narrow value is the first. A time that never comes is the greatest that they can hold.
    pub value: &'a [i64],
}
