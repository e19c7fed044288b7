//! The words that FineChatBI has cut a question into.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::MapAccess;
use serde_json::value::RawValue;

use super::json::{self, Members, Object, Objects};

/// The first five are the user's own data.
const TYPE_NAMES: [&str; 22] = [
    "METRIC",
    "DIMENSION",
    "DIMENSION_ENUM",
    "DATE_DIMENSION",
    "TABLE_NAME",
    "DATE_RANGE",
    "TIMEUNIT",
    "NUMBER",
    "AGGREGATE_TYPE",
    "SWIFT_COMPUTE_TYPE",
    "OPERATOR",
    "STRING_FUNCTION_VALUE",
    "METRIC_VALUE",
    "DIMENSION_VALUE",
    "PARAMETER",
    "SLANG",
    "ORIGIN",
    "SPACE",
    "DELETE",
    "UNK",
    "UNK_NOUN",
    "UNK_VERB",
];

/// One of the documented kinds of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenType(usize);

impl TokenType {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TYPE_NAMES.len()).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        TYPE_NAMES[self.0]
    }

    /// Whether such a token names a table, a column or a value in one.
    pub fn is_own_data(self) -> bool {
        self.0 < 5
    }
}

impl Serialize for TokenType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Token<'a> {
    pub text: Cow<'a, str>,
    /// Missing for a type that we don't know.
    #[serde(rename = "type")]
    pub kind: Option<TokenType>,
    /// Counted in UTF-16 units, as far as is known, and not to be trusted.
    pub start_index: Option<usize>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub table_field: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub table_id: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub similar_list: Vec<Token<'a>>,
}

impl<'a> Token<'a> {
    /// A token at no known position.
    pub fn new(kind: TokenType, text: &'a str) -> Self {
        Self {
            text: text.into(),
            kind: Some(kind),
            ..Self::default()
        }
    }

    /// The `sentence.tokens` of a request.
    pub(super) fn all_in(request: &'a str) -> Vec<Self> {
        let read = serde_json::from_str(request)
            .ok()
            .and_then(|Object(request)| request);
        read.map(|InRequest(InSentence(tokens))| tokens)
            .unwrap_or_default()
    }

    /// Read apart from the tokens around it, so that a fault in it costs none of them.
    fn list(raw: &'a RawValue) -> Vec<Self> {
        serde_json::from_str(raw.get())
            .map(|Objects(tokens)| tokens)
            .unwrap_or_default()
    }

    /// Adds the other readings of this word, at any depth.
    pub fn collect_similar<'t>(&'t self, into: &mut Vec<&'t Token<'a>>) {
        for similar in &self.similar_list {
            into.push(similar);
            similar.collect_similar(into);
        }
    }
}

#[derive(Default)]
struct InRequest<'a>(InSentence<'a>);

impl<'a> Members<'a> for InRequest<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"sentence" => self.0 = map.next_value::<Object<_>>()?.0.unwrap_or_default(),
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

#[derive(Default)]
struct InSentence<'a>(Vec<Token<'a>>);

impl<'a> Members<'a> for InSentence<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"tokens" => self.0 = map.next_value::<Objects<_>>()?.0,
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

impl<'a> Members<'a> for Token<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"text" => self.text = json::next_string(map)?.unwrap_or_default(),
            b"type" => self.kind = json::next_string(map)?.and_then(|name| TokenType::named(&name)),
            b"startIndex" => self.start_index = json::next_scalar(map)?,
            b"tableField" => self.table_field = json::next_string(map)?.unwrap_or_default(),
            b"tableId" => self.table_id = json::next_string(map)?.unwrap_or_default(),
            b"similarList" => self.similar_list = Self::list(map.next_value()?),
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unreadable_similar_list_costs_only_itself() {
        for similar in [r#""\ud83d""#, r#"["\ud83d"]"#, "[1e999]"] {
            let request = format!(
                r#"{{"sentence":{{"tokens":[{{"similarList":{similar},"text":"原因"}}]}}}}"#
            );
            let texts: Vec<_> = Token::all_in(&request)
                .into_iter()
                .map(|token| token.text)
                .collect();
            assert_eq!(texts, ["原因"], "{similar}");
        }
    }
}
