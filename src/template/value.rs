//! What a name holds, and how values compare.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::Serialize;

use super::ast::Operator;

/// The value of a name. Blank text and an empty list are null.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    List(Vec<Cow<'a, str>>),
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<Option<&'a str>> for Value<'a> {
    fn from(text: Option<&'a str>) -> Self {
        text.unwrap_or_default().into()
    }
}

impl<'a> FromIterator<&'a str> for Value<'a> {
    /// A list of the items that aren't blank.
    fn from_iter<I: IntoIterator<Item = &'a str>>(items: I) -> Self {
        let filled = items
            .into_iter()
            .map(str::trim)
            .filter(|item| !item.is_empty());
        Self::List(filled.map(Cow::from).collect())
    }
}

impl Value<'_> {
    pub const NULL: Value<'static> = Value::Text(Cow::Borrowed(""));

    /// The value as text, or each item of a list. An empty list is one empty text.
    pub(super) fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let (single, items) = match self {
            Self::List(items) if !items.is_empty() => (None, items.as_slice()),
            other => (Some(other.written()), [].as_slice()),
        };
        let items = items.iter().map(|item| Cow::from(item.as_ref()));
        single.into_iter().chain(items)
    }

    /// Whether `holds` for any of the [texts](Self::texts), trimmed.
    fn any(&self, mut holds: impl FnMut(&str) -> bool) -> bool {
        self.texts().any(|text| holds(trim(&text)))
    }

    /// The approximate size, for metering work.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Number(_) => 0,
            Self::List(items) => items.iter().map(|item| item.len() + 1).sum(),
        }
    }

    pub(super) fn length(&self) -> Value<'static> {
        let length = match self {
            Self::Text(text) => trim(text).chars().count(),
            Self::Number(number) => number.to_string().len(),
            Self::List(items) => items.len(),
        };
        Value::Number(length as f64)
    }

    /// The value as a prompt writes it.
    pub(super) fn written(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.as_ref().into(),
            Self::Number(number) => number.to_string().into(),
            Self::List(items) => items.join(", ").into(),
        }
    }
}

/// An operator and the literal on its right.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub operator: Operator,
    /// Trimmed and lower-cased; empty for `null`.
    pub literal: String,
    /// Another spelling that compares equal to the literal.
    pub synonym: Option<String>,
    pub number: Option<f64>,
}

impl Comparison {
    pub fn new(operator: Operator, literal: &str) -> Self {
        let literal: String = lower(trim(literal)).collect();
        Self {
            operator,
            number: number(&literal),
            literal,
            synonym: None,
        }
    }

    pub fn is_ordering(&self) -> bool {
        !matches!(self.operator, Operator::Equal | Operator::NotEqual)
    }

    pub fn holds(&self, value: &Value<'_>) -> bool {
        let accepts: fn(Ordering) -> bool = match self.operator {
            Operator::Equal => return self.equals(value),
            Operator::NotEqual => return !self.equals(value),
            Operator::Less => Ordering::is_lt,
            Operator::LessOrEqual => Ordering::is_le,
            Operator::Greater => Ordering::is_gt,
            Operator::GreaterOrEqual => Ordering::is_ge,
        };
        if let (Value::Number(left), Some(right)) = (value, self.number) {
            return left.partial_cmp(&right).is_some_and(accepts);
        }
        value.any(|text| match number(text).zip(self.number) {
            Some((left, right)) => left.partial_cmp(&right).is_some_and(accepts),
            // UTF-8 orders bytes as it orders characters.
            None => accepts(lower(text).cmp(self.literal.chars())),
        })
    }

    pub fn equals(&self, value: &Value<'_>) -> bool {
        let mut spellings = std::iter::once(&self.literal).chain(&self.synonym);
        spellings.any(|spelling| value.any(|text| lower(text).eq(spelling.chars())))
    }
}

pub fn lower(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Reads a sign, decimals and an exponent, but not the words `inf` and `nan`.
pub fn number(text: &str) -> Option<f64> {
    let plain = text
        .bytes()
        .all(|b| b.is_ascii_digit() || b"+-.eE".contains(&b));
    if !plain {
        return None;
    }
    text.parse().ok()
}

/// The white space that Bitrix24 trims.
pub fn is_ascii_space(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\x0b'
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_ascii_space)
}
