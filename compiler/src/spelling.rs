//! Finds the name that a misspelt one was meant to be.

/// Comparing names takes quadratic time, and nobody types one this long.
const MAX_LENGTH: usize = 200;

/// The candidate nearest to a name, if one is near enough. A difference in letter case alone is the nearest of all.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let length = lower.chars().count();
    let tolerance = ((length + 1) / 3).min(length.saturating_sub(1));
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && name.len().max(candidate.len()) <= MAX_LENGTH)
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}
