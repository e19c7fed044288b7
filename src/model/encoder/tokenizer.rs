//! BERT's WordPiece tokenizer, which both base models use.
//!
//! The `tokenizers` crate does this too, but adds 30 crates to every build. A test holds this one to it.

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::Deserialize;
use unicode_categories::UnicodeCategories;
use unicode_normalization::UnicodeNormalization;

/// A longer word is unknown.
const MAX_WORD_CHARACTERS: usize = 100;

pub struct Tokenizer {
    vocabulary: HashMap<String, i32>,
    /// Whether case and accents are removed.
    is_uncased: bool,
    start: i32,
    end: i32,
    unknown: i32,
}

/// The parts of `tokenizer.json` in which the base models differ.
#[derive(Deserialize)]
struct File {
    normalizer: Normalizer,
    model: WordPiece,
}

#[derive(Deserialize)]
struct Normalizer {
    lowercase: bool,
}

#[derive(Deserialize)]
struct WordPiece {
    vocab: HashMap<String, i32>,
}

impl Tokenizer {
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let File { normalizer, model } = serde_json::from_slice(json)?;
        let id = |token: &str| {
            let id = model.vocab.get(token).copied();
            id.with_context(|| format!("the vocabulary has no {token}"))
        };
        Ok(Self {
            start: id("[CLS]")?,
            end: id("[SEP]")?,
            unknown: id("[UNK]")?,
            is_uncased: normalizer.lowercase,
            vocabulary: model.vocab,
        })
    }

    /// The ids of the text's tokens, between those that start and end a text.
    pub fn encode(&self, text: &str) -> Vec<i32> {
        let mut ids = vec![self.start];
        for word in self.spaced_words(text).split_whitespace() {
            match self.pieces(word) {
                Some(pieces) => ids.extend(pieces),
                None => ids.push(self.unknown),
            }
        }
        ids.push(self.end);
        ids
    }

    /// Normalises the text, and puts spaces around each Chinese character and each punctuation mark.
    fn spaced_words(&self, text: &str) -> String {
        let mut text = text.replace(is_invisible, "");
        if self.is_uncased {
            let letters = text.nfd().filter(|c| !c.is_mark_nonspacing());
            text = letters.flat_map(char::to_lowercase).collect();
        }
        let mut spaced = String::new();
        for c in text.chars() {
            if is_chinese(c) || c.is_ascii_punctuation() || c.is_punctuation() {
                spaced.extend([' ', c, ' ']);
            } else {
                spaced.push(c);
            }
        }
        spaced
    }

    /// Cuts the longest known piece off the word's start, again and again. Returns `None` if some part is unknown.
    fn pieces(&self, word: &str) -> Option<Vec<i32>> {
        if word.chars().count() > MAX_WORD_CHARACTERS {
            return None;
        }
        let mut ids = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let mut ends = (1..=rest.len())
                .rev()
                .filter(|end| rest.is_char_boundary(*end));
            let (end, id) = ends.find_map(|end| {
                let id = self.vocabulary.get(&[prefix, &rest[..end]].concat())?;
                Some((end, *id))
            })?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}

fn is_invisible(c: char) -> bool {
    c == char::REPLACEMENT_CHARACTER || (c.is_other() && !matches!(c, '\t' | '\n' | '\r'))
}

/// The ranges that the models were trained with.
fn is_chinese(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4dbf
            | 0x4e00..=0x9fff
            | 0xf900..=0xfaff
            | 0x20000..=0x2a6df
            | 0x2a700..=0x2b81f
            | 0x2b920..=0x2ceaf
            | 0x2f800..=0x2fa1f
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const VOCABULARY: &str = "[UNK] [CLS] [SEP] a b e A ab abb ##a ##b ##e ##ab ##é 销 售 , 。 #";

    #[test]
    fn it_agrees_with_hugging_faces_tokenizer() {
        let mut chance = fastrand::Rng::with_seed(0);
        let parts = Vec::from_iter("aaabbbeAÉé\u{301}销售额,。# \t\u{200b}".chars());
        let mut texts = Vec::from_iter([100, 101].map(|length| "a".repeat(length)));
        for _ in 0..2000 {
            texts.push((0..12).filter_map(|_| chance.choice(&parts)).collect());
        }
        texts.extend(('\0'..'\u{30000}').map(|c| format!("a{c}b")));

        for lowercase in [false, true] {
            let vocab = HashMap::from_iter(VOCABULARY.split(' ').zip(0..));
            let file = json!({
                "normalizer": {
                    "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                    "strip_accents": null, "lowercase": lowercase,
                },
                "pre_tokenizer": {"type": "BertPreTokenizer"},
                "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
                "model": {
                    "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                    "max_input_chars_per_word": 100, "vocab": vocab,
                },
            });
            let ours = Tokenizer::from_json(file.to_string().as_bytes()).unwrap();
            let theirs = tokenizers::Tokenizer::from_bytes(file.to_string()).unwrap();
            for text in texts.chunks(20).map(|texts| texts.join(" ")) {
                let encoding = theirs.encode_fast(text.as_str(), true).unwrap();
                let expected = Vec::from_iter(encoding.get_ids().iter().map(|id| *id as i32));
                assert_eq!(ours.encode(&text), expected, "{text:?}");
            }
        }
    }
}
