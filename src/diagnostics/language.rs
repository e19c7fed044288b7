//! Text that exists in English and in Chinese.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh", alias = "zh-CN")]
    Chinese,
}

impl FromStr for Language {
    type Err = &'static str;

    /// Reads a tag such as `en` or `zh-CN`.
    fn from_str(tag: &str) -> Result<Self, Self::Err> {
        let language = tag.split(['-', '_']).next().unwrap_or(tag);
        match language.to_ascii_lowercase().as_str() {
            "en" => Ok(Self::English),
            "zh" => Ok(Self::Chinese),
            _ => Err("expected en or zh"),
        }
    }
}

/// A text in both languages. [`messages`](super::messages) defines all of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    english: String,
    chinese: String,
}

impl Message {
    pub fn new(write: impl Fn(Language) -> String) -> Self {
        Self {
            english: write(Language::English),
            chinese: write(Language::Chinese),
        }
    }

    pub fn in_both(english: String, chinese: String) -> Self {
        Self { english, chinese }
    }

    /// Text that has no translation, such as what the operating system said.
    pub fn verbatim(text: &str) -> Self {
        Self::new(|_| text.to_owned())
    }

    /// An error with each of its causes, translated if it is a message or the operating system's.
    pub fn of_error(error: &anyhow::Error) -> Self {
        let each = error.chain().map(|cause| {
            if let Some(message) = cause.downcast_ref::<Self>() {
                return message.clone();
            }
            match cause.downcast_ref::<std::io::Error>() {
                Some(cause) => Self::new(|language| cause.localize(language)),
                None => Self::verbatim(&cause.to_string()),
            }
        });
        each.reduce(super::messages::caused_by)
            .unwrap_or_else(|| Self::verbatim(""))
    }

    pub fn text(&self, language: Language) -> &str {
        match language {
            Language::English => &self.english,
            Language::Chinese => &self.chinese,
        }
    }
}

/// In English.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.english)
    }
}

/// In English.
impl Serialize for Message {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.english)
    }
}

impl std::error::Error for Message {}

/// A value that can fill a placeholder in a message.
pub trait Localize {
    fn localize(&self, language: Language) -> String;
}

impl Localize for Message {
    fn localize(&self, language: Language) -> String {
        self.text(language).to_owned()
    }
}

impl<T: Localize + ?Sized> Localize for &T {
    fn localize(&self, language: Language) -> String {
        T::localize(self, language)
    }
}

macro_rules! same_in_both_languages {
    ($($type:ty),*) => {$(
        impl Localize for $type {
            fn localize(&self, _: Language) -> String {
                self.to_string()
            }
        }
    )*};
}

same_in_both_languages!(str, String, char, usize, u32, u64, i64, f64);

/// Declares a function for each message: `name(placeholders) { "English", "中文" }`.
///
/// A message that lacks a language, or a translation that drops a placeholder, doesn't compile.
macro_rules! messages {
    ($($name:ident($($gap:ident),*) { $english:literal, $chinese:literal })*) => {$(
        pub fn $name($($gap: impl $crate::diagnostics::Localize),*) -> $crate::diagnostics::Message {
            use $crate::diagnostics::{Language, Message};
            Message::new(|language| {
                $(let $gap = $gap.localize(language);)*
                match language {
                    Language::English => format!($english, $($gap = $gap),*),
                    Language::Chinese => format!($chinese, $($gap = $gap),*),
                }
            })
        }
    )*};
}

pub(super) use messages;
