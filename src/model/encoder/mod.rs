//! The encoder: a pretrained BERT for each language, with our adapters merged in.
//!
//! [`convert`] makes a model [`folder`] from the [`base`] models, and [`Encoder`] runs one. Its scores depend only on
//! the text, so a recorded answer stays valid whatever a site marks later.

pub mod base;
mod convert;
mod folder;
mod network;
mod tokenizer;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rten::ThreadPool;

pub use self::convert::write_folder;
pub use self::folder::{create_readable_dir, default_dir, is_installed, stamp};
use self::network::Network;
use super::{Scores, has_chinese};
use crate::text::trim_end_punctuation;

/// A longer question is cut to its first and last `MAX_TOKENS / 2` tokens.
const MAX_TOKENS: usize = 64;
/// The bytes kept at each end before tokenising. They give far more than `MAX_TOKENS / 2` tokens.
const END_BYTES: usize = 512;

pub struct Encoder {
    chinese: Network,
    /// Without this, English is left to the built-in model, which the Chinese network doesn't beat on it.
    english: Option<Network>,
}

impl Encoder {
    pub fn load(dir: &Path, threads: usize) -> Result<Self> {
        let threads = Arc::new(ThreadPool::with_num_threads(threads));
        let load = |dir: &Path| Network::load(folder::read(dir)?, threads.clone());
        let english = folder::english_dir(dir)?.map(|dir| load(&dir).context(folder::ENGLISH));
        Ok(Self {
            english: english.transpose()?,
            chinese: load(dir)?,
        })
    }

    /// Whether it has a network for this text's language.
    pub fn reads(&self, text: &str) -> bool {
        has_chinese(text) || self.english.is_some()
    }

    /// Takes the [part that is read](part_read) of a question's generic text.
    pub fn scores(&self, text: &str) -> Result<Scores> {
        let english = self.english.as_ref().filter(|_| !has_chinese(text));
        english.unwrap_or(&self.chinese).scores(text)
    }
}

/// The part of a text that the encoder uses: all of it, or both ends of a long one.
pub fn part_read(text: &str) -> String {
    let text = trim_end_punctuation(text);
    if text.len() <= 2 * END_BYTES + 1 {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(END_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - END_BYTES)..];
    format!("{head} {tail}")
}
