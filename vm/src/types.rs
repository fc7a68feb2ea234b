//! The types of a model's values, and the names of things that come in families.

/// The word that stands for `undef` in every type. In a two-word number it is the high word, and the low one is 0.
pub const UNDEF: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// 0 or 1.
    Bool,
    Int,
    Nat,
    /// The integers `lo..=hi`; empty if `hi < lo`.
    Range {
        lo: i64,
        hi: i64,
    },
    /// A member of the enumeration numbered `sort`, held as its position.
    Enum {
        sort: u32,
        members: u32,
    },
    /// A `Time` under `time discrete`: a `Nat` that is shown as an exact number.
    DiscreteTime,
    /// A count of ticks: see [`crate::Scale`].
    Real,
    /// A `Real` that is not negative.
    Time,
    /// The bits of a finite `f64`. A stored zero is never negative, since that pattern is [`UNDEF`].
    Float,
}

impl Type {
    /// The least and greatest word of a finite type.
    pub fn bounds(self) -> Option<(i64, i64)> {
        match self {
            Self::Bool => Some((0, 1)),
            Self::Range { lo, hi } => Some((lo, hi)),
            Self::Enum { members, .. } => Some((0, i64::from(members) - 1)),
            _ => None,
        }
    }

    /// How many values a finite type has.
    pub fn size(self) -> Option<u64> {
        self.bounds().map(|(lo, hi)| if hi < lo { 0 } else { hi.abs_diff(lo).saturating_add(1) })
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Nat | Self::Range { .. } | Self::DiscreteTime)
    }

    pub fn is_exact(self) -> bool {
        matches!(self, Self::Real | Self::Time)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enumeration {
    pub name: String,
    pub members: Vec<String>,
}

/// The name and indices of a variable, place, agent or the like.
///
/// Instances of a finite family are numbered from 0, the last index running fastest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Family {
    /// The dotted parts of the name, each with how many indices it takes: `s(1).serve` is `[("s", 1), ("serve", 0)]`.
    pub parts: Vec<(String, usize)>,
    pub indices: Vec<Type>,
}

impl Family {
    /// The name without indices, such as `s.serve`.
    pub fn name(&self) -> String {
        self.parts.iter().map(|(part, _)| part.as_str()).collect::<Vec<_>>().join(".")
    }

    /// The number of instances, saturating, or `None` if an index is not of a finite type.
    pub fn size(&self) -> Option<u64> {
        self.indices.iter().try_fold(1u64, |size, index| Some(size.saturating_mul(index.size()?)))
    }

    /// The type and the word of each index of a finite family's instance.
    pub fn indices_of(&self, instance: usize) -> impl Iterator<Item = (Type, i128)> {
        let mut stride = self.size().unwrap_or(0) as usize;
        self.indices.iter().map(move |&ty| {
            let size = ty.size().unwrap_or(1).max(1) as usize;
            stride = (stride / size).max(1);
            let least = ty.bounds().map_or(0, |(least, _)| least);
            (ty, i128::from(least) + (instance / stride % size) as i128)
        })
    }

    /// Appends an instance's name, such as `s(1).f(2,3)`, given its indices and a way to append one.
    pub fn spell<T>(&self, out: &mut String, mut indices: impl Iterator<Item = T>, spell: impl Fn(&mut String, T)) {
        for (at, (part, count)) in self.parts.iter().enumerate() {
            out.extend((at > 0).then_some('.'));
            out.push_str(part);
            for (position, index) in indices.by_ref().take(*count).enumerate() {
                out.push(if position == 0 { '(' } else { ',' });
                spell(out, index);
            }
            out.extend((*count > 0).then_some(')'));
        }
    }
}

/// The `Float` whose bits a word holds.
#[inline(always)]
pub(crate) fn float(word: i64) -> f64 {
    f64::from_bits(word as u64)
}

#[inline(always)]
pub(crate) fn word(float: f64) -> i64 {
    float.to_bits() as i64
}
