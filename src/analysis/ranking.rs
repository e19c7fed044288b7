//! Ranks questions for labelling, as in active learning: by uncertainty, frequency and diversity.

use foldhash::HashSet;

use crate::text::{clip, fold};

/// Only this many of the top questions are reordered for diversity.
const CANDIDATES: usize = 1000;
const MAX_PICKED: usize = 200;
const MAX_COMPARED_BYTES: usize = 600;
/// A floor on the uncertainty, so that frequency and diversity still rank near-certain questions.
const LEAST_DOUBT: f64 = 0.005;

/// How much a mark on a question would teach. A user who asked again outweighs any uncertainty of the model's.
pub fn worth(count: usize, asked_again: usize, confidence: Option<f64>) -> f64 {
    let doubt = (1.0 - confidence.unwrap_or(1.0)).max(LEAST_DOUBT);
    let complaints = if asked_again > 0 {
        2.0 + (asked_again as f64).ln()
    } else {
        0.0
    };
    (doubt + complaints) * (1.0 + (count as f64).ln())
}

/// Reorders for diversity: takes items by descending worth, and demotes each that is similar to an earlier one.
pub fn spread<T>(mut ranked: Vec<(f64, T)>, text_of: impl Fn(&T) -> &str) -> Vec<T> {
    let rest = ranked.split_off(ranked.len().min(CANDIDATES));
    let mut waiting = Vec::new();
    for (worth, item) in ranked {
        waiting.push(Candidate {
            pairs: pairs_in(text_of(&item)),
            worth,
            likeness: 0.0,
            item,
        });
    }
    let mut picked = Vec::new();
    while picked.len() < MAX_PICKED && !waiting.is_empty() {
        let mut best = 0;
        for (index, candidate) in waiting.iter().enumerate() {
            if candidate.worth_now() > waiting[best].worth_now() {
                best = index;
            }
        }
        let best = waiting.remove(best);
        for other in &mut waiting {
            other.likeness = other.likeness.max(likeness(&best.pairs, &other.pairs));
        }
        picked.push(best.item);
    }
    picked.extend(waiting.into_iter().map(|candidate| candidate.item));
    picked.extend(rest.into_iter().map(|(_, item)| item));
    picked
}

struct Candidate<T> {
    item: T,
    worth: f64,
    pairs: Pairs,
    /// The highest Jaccard similarity to any item picked so far.
    likeness: f64,
}

impl<T> Candidate<T> {
    fn worth_now(&self) -> f64 {
        self.worth * (1.0 - self.likeness).powi(2)
    }
}

/// A set of character bigrams.
type Pairs = HashSet<(char, char)>;

fn pairs_in(text: &str) -> Pairs {
    let folded = fold(clip(text, MAX_COMPARED_BYTES));
    folded.chars().zip(folded.chars().skip(1)).collect()
}

fn likeness(one: &Pairs, other: &Pairs) -> f64 {
    let shared = one.intersection(other).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}
