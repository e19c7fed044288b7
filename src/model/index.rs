//! Looks up a feature's row among the built-in model's keys, in place in the binary.
//!
//! A question has about a hundred features, and each lookup is likely a cache miss. Unlike a hash map's, this lookup is
//! branchless, so the misses overlap.

use anyhow::{Result, ensure};

/// `training/train_built_in.py` sorts the keys by their product with this, which spreads them evenly.
const SPREAD: u32 = 0x9e37_79b1;
const BUCKET_BITS: u32 = 16;
/// How many keys a lookup compares. A bucket has two on average.
const WINDOW: usize = 16;

pub struct Index {
    keys: &'static [[u8; 4]],
    /// For each bucket, the start of a window that contains all its keys.
    windows: Vec<u32>,
}

impl Index {
    pub fn new(keys: &'static [[u8; 4]]) -> Result<Self> {
        ensure!(keys.len() >= WINDOW, "the model has too few keys");
        let mut windows = Vec::with_capacity(1 << BUCKET_BITS);
        for (place, key) in keys.iter().enumerate() {
            let bucket = bucket(u32::from_le_bytes(*key));
            ensure!(bucket + 1 >= windows.len(), "the keys are out of order");
            windows.resize(bucket + 1, place.min(keys.len() - WINDOW) as u32);
            let start = windows[bucket] as usize;
            ensure!(place < start + WINDOW, "a bucket has too many keys");
        }
        windows.resize(1 << BUCKET_BITS, 0);
        Ok(Self { keys, windows })
    }

    #[inline]
    pub fn place(&self, key: u32) -> Option<usize> {
        let start = self.windows[bucket(key)] as usize;
        // `found` is the matching key's position counted from 1, or 0. At most one key matches.
        let mut found = 0;
        for (number, known) in (1..).zip(&self.keys[start..start + WINDOW]) {
            found += number * u32::from(u32::from_le_bytes(*known) == key);
        }
        (found > 0).then_some((start + found as usize).wrapping_sub(1))
    }
}

fn bucket(key: u32) -> usize {
    (key.wrapping_mul(SPREAD) >> (u32::BITS - BUCKET_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index_of(keys: &[u32]) -> Result<Index> {
        let bytes: Vec<_> = keys.iter().map(|key| key.to_le_bytes()).collect();
        Index::new(bytes.leak())
    }

    #[test]
    fn each_key_is_found_at_its_place_and_no_other_is_found() {
        for count in [16, 17, 150_000] {
            let mut keys: Vec<u32> = (0..count).map(|number| number * 2).collect();
            keys.sort_by_key(|key| key.wrapping_mul(SPREAD));
            let index = index_of(&keys).unwrap();
            for (place, key) in keys.iter().enumerate() {
                assert_eq!(index.place(*key), Some(place));
                assert_eq!(index.place(key + 1), None);
            }
        }
    }

    #[test]
    fn keys_that_it_could_not_find_are_refused() {
        let cause = |keys: Vec<u32>| index_of(&keys).err().unwrap().to_string();
        assert_eq!(cause((0..100).collect()), "the keys are out of order");
        let crowded = (0..).filter(|key| bucket(*key) == 7).take(WINDOW + 1);
        assert_eq!(cause(crowded.collect()), "a bucket has too many keys");
    }
}
