//! Finds the examples that share a question's rare words.

use foldhash::HashMap;

use super::{BuiltIn, ExampleFeatures};

/// A feature in more examples than this is dropped like a stop word: it says little, and is slow to scan.
const MAX_POSTINGS: usize = 2000;

/// An inverted index, for cosine similarity with features weighted by their rarity.
pub struct SimilarityIndex {
    /// By a feature's key, the positions of the examples that have it.
    postings: HashMap<u64, Vec<u32>>,
    lengths: Vec<f32>,
}

impl SimilarityIndex {
    pub fn new<'t>(texts: impl Iterator<Item = &'t ExampleFeatures>) -> Self {
        let mut postings = HashMap::<u64, Vec<u32>>::default();
        let mut lengths = Vec::new();
        for (position, text) in (0..).zip(texts) {
            for feature in &text.features {
                postings.entry(*feature).or_default().push(position);
            }
            lengths.push(length(text));
        }
        postings.retain(|_, positions| positions.len() <= MAX_POSTINGS);
        Self { postings, lengths }
    }

    /// The positions of the examples with at least this cosine similarity, the most similar first.
    pub fn find(&self, text: &ExampleFeatures, least: f32) -> Vec<usize> {
        let mut products = HashMap::<usize, f32>::default();
        for feature in &text.features {
            let weight = weight(feature);
            for position in self.postings.get(feature).into_iter().flatten() {
                *products.entry(*position as usize).or_default() += weight;
            }
        }
        let own_length = length(text);
        let mut found = Vec::new();
        for (position, product) in products {
            let cosine = product / (own_length * self.lengths[position]);
            if cosine >= least {
                found.push((cosine, position));
            }
        }
        found.sort_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));
        found.into_iter().map(|(_, position)| position).collect()
    }
}

fn weight(feature: &u64) -> f32 {
    BuiltIn::get().rarity(*feature).powi(2)
}

fn length(text: &ExampleFeatures) -> f32 {
    text.features.iter().map(weight).sum::<f32>().sqrt()
}
