//! Looks up features' rows among the built-in model's keys, in place in the binary.

use anyhow::{Result, ensure};

/// `training/train_built_in.py` sorts the keys by their product with this, which spreads them evenly.
const SPREAD: u32 = 0x9e37_79b1;
/// A bucket has two keys on average.
const BUCKET_BITS: u32 = 16;

pub struct Index {
    keys: &'static [[u8; 4]],
    /// Where each bucket starts among the keys, and last where they all end.
    starts: Vec<u32>,
}

impl Index {
    pub fn new(keys: &'static [[u8; 4]]) -> Result<Self> {
        let mut starts = Vec::with_capacity((1 << BUCKET_BITS) + 1);
        for (place, key) in keys.iter().enumerate() {
            let bucket = bucket(u32::from_le_bytes(*key));
            ensure!(bucket + 1 >= starts.len(), "the keys are out of order");
            starts.resize(bucket + 1, place as u32);
        }
        starts.resize((1 << BUCKET_BITS) + 1, keys.len() as u32);
        Ok(Self { keys, starts })
    }

    pub fn place(&self, key: u32) -> Option<usize> {
        let bucket = bucket(key);
        let mut places = self.starts[bucket] as usize..self.starts[bucket + 1] as usize;
        places.find(|place| self.keys[*place] == key.to_le_bytes())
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
        for count in [1, 17, 150_000] {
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
    fn keys_that_are_out_of_order_are_refused() {
        let cause = index_of(&Vec::from_iter(0..100)).err().unwrap();
        assert_eq!(cause.to_string(), "the keys are out of order");
    }
}
