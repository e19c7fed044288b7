//! Byte strings by key, in the order that they were last put.
//!
//! They lie end to end in large blocks. With an allocation each, conversations would take twice their
//! own size, since every turn moves one to another size class and leaves a hole behind.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use bytes::{Buf, BufMut};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Key;

/// Small enough to pack on a traffic thread. A larger entry gets a block to itself.
const BLOCK_BYTES: usize = 32 << 10;
/// A block is packed again once one part in this many is unused.
const MAX_UNUSED_PART: usize = 4;
/// Nothing is packed until this much is unused in all, since a block often empties by itself.
const SLACK_BYTES: usize = 1 << 20;
/// A flag that says whether the entry is in use, its key, and the length of its value.
const HEAD_BYTES: usize = 1 + size_of::<Key>() + size_of::<u32>();

#[derive(Default)]
pub struct Blocks {
    /// By number. New entries go into the last, and each has at least one in use.
    blocks: BTreeMap<u64, Block>,
    places: HashTable<Place>,
    hasher: RandomState,
    unused_bytes: usize,
}

#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    unused_bytes: usize,
}

/// Where an entry starts, counted as if all blocks were full and none had been dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place(u64);

impl Place {
    fn new(block: u64, offset: usize) -> Self {
        Self(block * BLOCK_BYTES as u64 + offset as u64)
    }

    fn block(self) -> u64 {
        self.0 / BLOCK_BYTES as u64
    }

    fn offset(self) -> usize {
        (self.0 % BLOCK_BYTES as u64) as usize
    }
}

struct Entry<'b> {
    is_used: bool,
    key: Key,
    value: &'b [u8],
}

impl<'b> Entry<'b> {
    fn at(blocks: &'b BTreeMap<u64, Block>, place: Place) -> Self {
        Self::read(&blocks[&place.block()].bytes[place.offset()..])
    }

    fn read(mut bytes: &'b [u8]) -> Self {
        let is_used = bytes.get_u8() != 0;
        let key = bytes.get_u128();
        let length = bytes.get_u32() as usize;
        Self {
            is_used,
            key,
            value: &bytes[..length],
        }
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.put_u8(self.is_used.into());
        bytes.put_u128(self.key);
        bytes.put_u32(self.value.len() as u32);
        bytes.put_slice(self.value);
    }

    fn size(&self) -> usize {
        HEAD_BYTES + self.value.len()
    }
}

impl Block {
    /// With their offsets.
    fn used_entries(&self) -> impl Iterator<Item = (usize, Entry<'_>)> {
        let mut next = 0;
        let all = std::iter::from_fn(move || {
            let offset = next;
            let entry = (offset < self.bytes.len()).then(|| Entry::read(&self.bytes[offset..]))?;
            next += entry.size();
            Some((offset, entry))
        });
        all.filter(|(_, entry)| entry.is_used)
    }
}

impl Blocks {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn get(&self, key: Key) -> Option<&[u8]> {
        let has_key = |place: &Place| Entry::at(&self.blocks, *place).key == key;
        let place = self.places.find(self.hasher.hash_one(key), has_key)?;
        Some(Entry::at(&self.blocks, *place).value)
    }

    /// The oldest first.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let entries = self.blocks.values().flat_map(Block::used_entries);
        entries.map(|(_, entry)| entry.key)
    }

    pub fn put(&mut self, key: Key, value: &[u8]) {
        self.remove(key);
        let place = self.append(&Entry {
            is_used: true,
            key,
            value,
        });
        let hash_at = |place: &Place| self.hasher.hash_one(Entry::at(&self.blocks, *place).key);
        self.places
            .insert_unique(self.hasher.hash_one(key), place, hash_at);
    }

    pub fn remove_oldest(&mut self) {
        let oldest = self.keys().next();
        if let Some(key) = oldest {
            self.remove(key);
        }
    }

    fn append(&mut self, entry: &Entry<'_>) -> Place {
        let number = match self.blocks.last_key_value() {
            Some((last, block)) if block.bytes.len() + entry.size() <= BLOCK_BYTES => *last,
            Some((last, _)) => last + 1,
            None => 0,
        };
        let bytes = &mut self.blocks.entry(number).or_default().bytes;
        let place = Place::new(number, bytes.len());
        bytes.reserve_exact(BLOCK_BYTES - bytes.len());
        entry.write(bytes);
        place
    }

    fn remove(&mut self, key: Key) {
        let has_key = |place: &Place| Entry::at(&self.blocks, *place).key == key;
        let Ok(found) = self.places.find_entry(self.hasher.hash_one(key), has_key) else {
            return;
        };
        let (place, _) = found.remove();
        let block = self.blocks.get_mut(&place.block()).expect("it was found");
        let size = Entry::read(&block.bytes[place.offset()..]).size();
        block.bytes[place.offset()] = false.into();
        block.unused_bytes += size;
        self.unused_bytes += size;
        let is_worth_packing = self.unused_bytes > SLACK_BYTES
            && block.unused_bytes * MAX_UNUSED_PART > block.bytes.len();
        if is_worth_packing || block.unused_bytes == block.bytes.len() {
            self.pack(place.block());
        }
    }

    fn pack(&mut self, number: u64) {
        let block = self.blocks.remove(&number).expect("it was found");
        self.unused_bytes -= block.unused_bytes;
        let mut bytes = Vec::with_capacity(block.bytes.len() - block.unused_bytes);
        for (offset, entry) in block.used_entries() {
            let before = Place::new(number, offset);
            let hash = self.hasher.hash_one(entry.key);
            let place = self.places.find_mut(hash, |place| *place == before);
            *place.expect("an entry in use has a place") = Place::new(number, bytes.len());
            entry.write(&mut bytes);
        }
        if !bytes.is_empty() {
            self.blocks.entry(number).or_default().bytes = bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use lru::LruCache;

    use super::*;

    #[test]
    fn it_keeps_what_an_lru_cache_would_in_little_more_than_the_bytes_themselves() {
        let mut random = fastrand::Rng::with_seed(1);
        for (capacity, keys) in [(1, 3), (50, 60), (2_000, 1_500), (2_000, 6_000)] {
            let mut blocks = Blocks::default();
            let mut expected = LruCache::unbounded();
            for step in 0..30_000 {
                // Half go to a few keys, so that some entries die young and others grow old.
                let among = if random.bool() { keys } else { 3 };
                let key = random.u128(..among);
                let is_huge = random.usize(..1_000) == 0;
                let length = if is_huge { 40_000 } else { random.usize(..600) };
                let value = vec![step as u8; length];
                assert_eq!(blocks.get(key), expected.peek(&key).map(Vec::as_slice));
                blocks.put(key, &value);
                expected.put(key, value);
                if blocks.len() > capacity {
                    blocks.remove_oldest();
                    expected.pop_lru();
                }
            }
            assert!(blocks.keys().eq(expected.iter().rev().map(|(key, _)| *key)));
            let sizes = expected.iter().map(|(_, value)| HEAD_BYTES + value.len());
            let held: usize = blocks.blocks.values().map(|one| one.bytes.len()).sum();
            let used: usize = sizes.sum();
            assert_eq!(held, used + blocks.unused_bytes);
            assert!(held <= used * 4 / 3 + SLACK_BYTES, "{held} for {used}");
        }
    }
}
