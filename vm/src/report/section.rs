//! The parts of a report: named rows, each made only when it is asked for.

/// The rows of one kind in a [`super::Report`], family by family in order of declaration.
pub struct Section<'a, T> {
    families: Vec<Rows<'a, T>>,
}

/// The rows of one family's instances, in order of their indices.
pub struct Rows<'a, T> {
    family: String,
    len: usize,
    row: Box<dyn Fn(usize) -> (String, T) + 'a>,
}

impl<'a, T> Section<'a, T> {
    /// The families that have rows.
    pub fn families(&self) -> &[Rows<'a, T>] {
        &self.families
    }

    /// Every row, with its name, such as `line(1,2)`.
    pub fn iter(&self) -> impl Iterator<Item = (String, T)> {
        self.families.iter().flat_map(Rows::iter)
    }

    /// The row with this name. It looks through the name's family, so use [`Self::iter`] to visit many.
    pub fn get(&self, name: &str) -> Option<T> {
        let stem = |name: &str| name.find(['(', '.']).unwrap_or(name.len());
        let related = self.families.iter().filter(|rows| rows.family[..stem(&rows.family)] == name[..stem(name)]);
        related.flat_map(Rows::iter).find_map(|(known, row)| (known == name).then_some(row))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.families.iter().map(|rows| rows.len).sum()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }
}

impl<'a, T> FromIterator<Rows<'a, T>> for Section<'a, T> {
    fn from_iter<I: IntoIterator<Item = Rows<'a, T>>>(families: I) -> Self {
        Self { families: families.into_iter().filter(|rows| rows.len > 0).collect() }
    }
}

impl<'a, T> Rows<'a, T> {
    #[doc(hidden)]
    pub fn new(family: String, len: usize, row: impl Fn(usize) -> (String, T) + 'a) -> Self {
        Self { family, len, row: Box::new(row) }
    }

    /// The family's name, without indices.
    pub fn family(&self) -> &str {
        &self.family
    }

    /// The rows, with their names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (String, T)> {
        (0..self.len).map(&self.row)
    }
}
