//! Assigns dense ids to the features of a site's examples.

use foldhash::HashMap;

use super::BuiltIn;

/// Past this, a new feature is ignored.
const MAX_FEATURES: usize = 1_000_000;

pub type FeatureId = u32;

#[derive(Default)]
pub struct Vocabulary {
    /// By a feature's key.
    ids: HashMap<u64, FeatureId>,
    rarities: Vec<f32>,
}

impl Vocabulary {
    /// Returns the id of each key, and adds the keys that are new.
    pub fn add(&mut self, keys: &[u64]) -> Vec<FeatureId> {
        let mut found = Vec::with_capacity(keys.len());
        for &key in keys {
            match self.find(key) {
                Some(feature) => found.push(feature),
                None if self.ids.len() < MAX_FEATURES => {
                    let feature = self.rarities.len() as FeatureId;
                    self.ids.insert(key, feature);
                    self.rarities.push(BuiltIn::get().rarity(key));
                    found.push(feature);
                }
                None => {}
            }
        }
        found
    }

    /// A table with an entry for each feature, which is much quicker than a map where there are many examples.
    pub fn table<T: Clone + Default>(&self) -> Vec<T> {
        vec![T::default(); self.rarities.len()]
    }

    pub fn find(&self, key: u64) -> Option<FeatureId> {
        self.ids.get(&key).copied()
    }

    /// The feature's inverse document frequency among the training examples.
    pub fn rarity(&self, feature: FeatureId) -> f32 {
        self.rarities[feature as usize]
    }
}
