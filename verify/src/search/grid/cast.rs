//! The processes of a program, by when they take their turns.

use super::image::Subject;
use horolog_vm::exploring::Standing;
use horolog_vm::program::ProcessKind;

pub struct Role {
    /// The word of an image that holds the process's point.
    pub point: u32,
    pub standing: Standing,
    /// An invariant only stops or stutters, so where it waits is not kept.
    pub is_invariant: bool,
}

pub struct Cast {
    /// By the number of a process.
    pub roles: Vec<Role>,
    /// Each with its point, if it comes first only while that is 0.
    first: Vec<(u32, Option<u32>)>,
    /// Those that step in any order.
    pub steppers: Vec<u32>,
    pub settled: Vec<u32>,
}

impl Cast {
    pub fn of(subject: Subject<'_>) -> Self {
        let mut cast = Self { roles: Vec::new(), first: Vec::new(), steppers: Vec::new(), settled: Vec::new() };
        for (process, &standing) in subject.program.processes.iter().zip(&subject.exploring.standings) {
            let is_invariant = standing == Standing::First && process.kind == ProcessKind::Invariant;
            for instance in 0..process.count {
                let number = process.first + instance;
                let point = subject.word_at(process.point.base + instance * process.point.stride);
                cast.roles.push(Role { point, standing, is_invariant });
                match standing {
                    Standing::First => cast.first.push((number, None)),
                    Standing::Cycle => {
                        cast.first.push((number, Some(point)));
                        cast.steppers.push(number);
                    }
                    Standing::Step => cast.steppers.push(number),
                    Standing::Settled => cast.settled.push(number),
                }
            }
        }
        cast
    }

    /// In the state whose words `value` gives, the first of these that does not stutter takes the only step.
    #[inline]
    pub fn first(&self, value: impl Fn(u32) -> i64) -> impl Iterator<Item = u32> {
        self.first
            .iter()
            .filter(move |(_, point)| point.is_none_or(|point| value(point) == 0))
            .map(|(number, _)| *number)
    }
}
