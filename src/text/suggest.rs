//! "Did you mean" suggestions, by edit distance.

use super::fold;

const LONGEST_COMPARED: usize = 64;

/// The candidate that `typed` is most likely a typo of, if any is close.
pub fn closest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let length = typed.chars().take(LONGEST_COMPARED + 1).count();
    if length > LONGEST_COMPARED {
        return None;
    }
    let typed = fold(typed);
    let max_distance = (length / 3).clamp(1, 3);
    let mut best = None;
    let mut best_distance = max_distance + 1;
    for candidate in candidates {
        let distance = strsim::osa_distance(&typed, &fold(candidate.as_ref()));
        if distance < best_distance {
            best = Some(candidate);
            best_distance = distance;
        }
    }
    best
}
