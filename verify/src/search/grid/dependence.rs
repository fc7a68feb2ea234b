//! Which processes can get in each other's way, and which can let another step.

use super::cast::{Cast, Role};
use super::image::Subject;
use horolog_vm::conduct::{Conduct, Counter, Footprint, MOST_TOKENS};
use horolog_vm::exploring::{Content, Exploring, Standing};
use std::collections::HashMap;

/// The most that the words in all footprints, times the blocks of processes, may come to.
const MOST_WORK: usize = 1 << 26;

/// A set of processes: in ascending order, each block of 64 numbers that has any, and their bits.
#[derive(Clone, Default)]
pub struct Processes(pub Vec<(u32, u64)>);

impl Processes {
    /// The number is no less than any before.
    fn push(&mut self, number: u32) {
        match self.0.last_mut() {
            Some((block, bits)) if *block == number / 64 => *bits |= 1 << (number % 64),
            _ => self.0.push((number / 64, 1 << (number % 64))),
        }
    }

    fn union<'a>(blocks: usize, sets: impl Iterator<Item = &'a Self>) -> Self {
        let mut all = vec![0; blocks];
        sets.flat_map(|set| &set.0).for_each(|&(block, bits)| all[block as usize] |= bits);
        Self((0..).zip(all).filter(|&(_, bits)| bits != 0).collect())
    }
}

/// A reason for which a process may stutter.
pub struct Hindrance {
    /// A word of the image, and the values of it in which the reason applies. `None` is for any stutter.
    pub when: Option<(u32, std::ops::RangeInclusive<i64>)>,
    /// It goes on applying until one of these steps.
    pub helpers: Processes,
}

/// Of a process at one point.
#[derive(Default)]
pub struct Relations {
    /// Those that have a step, now or later, that may not commute with its next one.
    pub rivals: Processes,
    pub hindrances: Vec<Hindrance>,
}

pub struct Member {
    /// The word of the image that holds its point.
    pub point: u32,
    /// For each point, or one for all.
    pub relations: Vec<Relations>,
}

pub struct Dependence {
    /// By the number of a process. Invariants are among them, as processes that stutter until they stop the search.
    pub members: Vec<Member>,
    /// Whether any step can fault, observe, halt or break an invariant, and so must not be put off for ever.
    pub shows: bool,
}

/// The processes that do each thing to one word.
#[derive(Default)]
struct Users {
    raise: Processes,
    lower: Processes,
    need_tokens: Processes,
    need_room: Processes,
    /// Of those that do more than count.
    read: Processes,
    write: Processes,
}

struct Usage {
    users: HashMap<u32, Users>,
    blocks: usize,
}

impl Dependence {
    /// `None` if some process is not understood, or takes precedence over steps and so hinders them all.
    pub fn of(subject: Subject<'_>, cast: &Cast) -> Option<Self> {
        let Exploring { conducts, parts, .. } = subject.exploring;
        // A word that belongs to nothing says that a firing has halted the run.
        let overrules = parts.iter().any(|part| part.content == Content::Other)
            || cast.roles.iter().any(|role| role.standing == Standing::First && !role.is_invariant);
        (!overrules && conducts.len() == cast.roles.len()).then_some(())?;
        // Those that wait for the end of an instant see the same states in any order of its steps.
        let conducts = conducts.iter().zip(&cast.roles);
        let conducts = conducts.map(|(conduct, role)| (role.standing != Standing::Settled).then_some(conduct));
        let usage = Usage::of(conducts.clone())?;
        let member = |(conduct, role): (Option<&Conduct>, &Role)| {
            let relations = match conduct {
                Some(Conduct::Counts(counters)) => vec![usage.of_counting(subject, counters)],
                Some(Conduct::Touches(footprints)) => {
                    footprints.iter().map(|footprint| usage.of_touching(footprint)).collect()
                }
                _ => Vec::new(),
            };
            Member { point: role.point, relations }
        };
        let shows = conducts.clone().any(|conduct| matches!(conduct, Some(Conduct::Touches(_))));
        Some(Self { members: conducts.zip(&cast.roles).map(member).collect(), shows })
    }
}

impl Usage {
    fn of<'a>(conducts: impl ExactSizeIterator<Item = Option<&'a Conduct>>) -> Option<Self> {
        let (mut users, blocks, mut words) = (HashMap::<u32, Users>::new(), conducts.len().div_ceil(64), 0);
        for (number, conduct) in (0..).zip(conducts) {
            match conduct {
                None => {}
                Some(Conduct::Unknown) => return None,
                Some(Conduct::Counts(counters)) => {
                    words += counters.len();
                    for &Counter { address, least, greatest, change } in counters {
                        let Users { raise, lower, need_tokens, need_room, .. } = users.entry(address).or_default();
                        let roles = [
                            (raise, change > 0),
                            (lower, change < 0),
                            (need_tokens, least > 0),
                            (need_room, greatest < MOST_TOKENS),
                        ];
                        roles.into_iter().filter(|(_, has)| *has).for_each(|(set, _)| set.push(number));
                    }
                }
                Some(Conduct::Touches(footprints)) => {
                    for Footprint { reads, writes } in footprints {
                        words += reads.len() + writes.len();
                        reads.iter().for_each(|&address| users.entry(address).or_default().read.push(number));
                        writes.iter().for_each(|&address| users.entry(address).or_default().write.push(number));
                    }
                }
            }
            (words * blocks <= MOST_WORK).then_some(())?;
        }
        Some(Self { users, blocks })
    }

    /// Additions commute, so two such steps only clash if one can take away what the other needs.
    fn of_counting(&self, subject: Subject<'_>, counters: &[Counter]) -> Relations {
        let (mut rivals, mut hindrances) = (Vec::new(), Vec::new());
        for &Counter { address, least, greatest, change } in counters {
            let users = &self.users[&address];
            let mut hinder = |values, helpers| {
                let helpers = Processes::union(self.blocks, [helpers, &users.write].into_iter());
                hindrances.push(Hindrance { when: Some((subject.word_at(address), values)), helpers });
            };
            rivals.push(&users.write);
            if least > 0 {
                rivals.push(&users.lower);
                hinder(0..=least - 1, &users.raise);
            }
            if greatest < MOST_TOKENS {
                rivals.push(&users.raise);
                hinder(greatest + 1..=i64::MAX, &users.lower);
            }
            if change != 0 {
                rivals.extend([&users.read, if change < 0 { &users.need_tokens } else { &users.need_room }]);
            }
        }
        Relations { rivals: Processes::union(self.blocks, rivals.into_iter()), hindrances }
    }

    fn of_touching(&self, Footprint { reads, writes }: &Footprint) -> Relations {
        let changers = |address| {
            let users = &self.users[address];
            [&users.write, &users.raise, &users.lower]
        };
        let readers = |address| {
            let users = &self.users[address];
            [&users.read, &users.need_tokens, &users.need_room]
        };
        // A write of what a word holds already may be a stutter, so what is written counts as read.
        let helpers = Processes::union(self.blocks, reads.iter().chain(writes).flat_map(changers));
        let rivals = Processes::union(self.blocks, writes.iter().flat_map(readers).chain([&helpers]));
        Relations { rivals, hindrances: vec![Hindrance { when: None, helpers }] }
    }
}
