//! Lets a new program share the keywords and regexes that an earlier one compiled.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use aho_corasick::BuildError;
use foldhash::HashMap;
use xxhash_rust::xxh3::Xxh3;

use super::keywords::{Keyword, Keywords};
use super::patterns::{Pattern, PatternError};

/// A weak cache: an entry lasts only as long as some program uses it.
#[derive(Default)]
pub struct SearchCache {
    keywords: HashMap<u128, Weak<Keywords>>,
    patterns: HashMap<u128, Weak<Pattern>>,
}

impl SearchCache {
    pub(super) fn keywords(&mut self, all: Vec<Keyword>) -> Result<Arc<Keywords>, BuildError> {
        get_or_build(&mut self.keywords, key(&all), || Keywords::new(all))
    }

    pub(super) fn pattern(
        &mut self,
        typed: &str,
        cache_bytes: usize,
    ) -> Result<Arc<Pattern>, PatternError> {
        let key = key(&(typed, cache_bytes));
        get_or_build(&mut self.patterns, key, || Pattern::new(typed, cache_bytes))
    }

    pub(super) fn forget_unused(&mut self) {
        self.keywords.retain(|_, entry| entry.strong_count() > 0);
        self.patterns.retain(|_, entry| entry.strong_count() > 0);
    }
}

fn key(content: &impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    content.hash(&mut hasher);
    hasher.digest128()
}

fn get_or_build<T, E>(
    entries: &mut HashMap<u128, Weak<T>>,
    key: u128,
    build: impl FnOnce() -> Result<T, E>,
) -> Result<Arc<T>, E> {
    if let Some(known) = entries.get(&key).and_then(Weak::upgrade) {
        return Ok(known);
    }
    let built = Arc::new(build()?);
    entries.insert(key, Arc::downgrade(&built));
    Ok(built)
}
