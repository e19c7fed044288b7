//! The encoder: a pretrained BERT for each language, with our adapters merged in.
//!
//! [`convert`] makes a model [`folder`] from the [`base`] models, and [`Encoder`] runs one. What it
//! gives depends on the text alone, so a recorded answer stays true whatever a site then marks.

pub mod base;
mod convert;
mod folder;
mod network;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rten::ThreadPool;

pub use self::convert::write_folder;
pub use self::folder::{create_readable_dir, default_dir, is_installed, stamp};
use self::network::Network;
use super::{Scores, has_chinese};
use crate::text::less_end_punctuation;

/// Of a longer question, the encoder reads the first and the last half of this.
const MAX_TOKENS: usize = 64;
/// Far more than half of that many tokens, so that the rest needn't be tokenised.
const END_BYTES: usize = 512;

pub struct Encoder {
    chinese: Network,
    /// Without it, the built-in model reads English alone: the Chinese network does no better.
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

/// As much of a text as can bear on its reading.
pub fn part_read(text: &str) -> String {
    let text = less_end_punctuation(text);
    if text.len() <= 2 * END_BYTES + 1 {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(END_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - END_BYTES)..];
    format!("{head} {tail}")
}
