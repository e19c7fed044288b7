//! The words that FineChatBI has cut a question into.

use std::borrow::Cow;
use std::cell::Cell;

use compact_str::CompactString;
use serde::Serialize;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess};
use serde_json::value::RawValue;

use super::json::{self, Array, Items, Members, Object};
use crate::text::{MASK, Masker, clip};

/// How many tokens of a request are read, and again how many other readings of them.
pub const MAX_TOKENS: usize = 4096;
/// Each token is looked for in a masked question, and only so far.
const MAX_SEARCHED_BYTES: usize = 16 << 10;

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

/// For each of the kinds that are the user's own data.
const STAND_INS: [&str; 5] = ["销售额", "地区", "北京", "日期", "订单表"];

/// One of the documented kinds of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// An everyday name of this kind, for a model to read in place of the user's own.
    pub(super) fn stand_in(self) -> &'static str {
        STAND_INS.get(self.0).copied().unwrap_or_default()
    }

    /// Whether FineChatBI knew what such a token is.
    pub fn is_recognised(self) -> bool {
        !self.name().starts_with("UNK") && self.name() != "SPACE"
    }

    /// Whether such a token names a table, a column or a value in one.
    pub fn is_own_data(self) -> bool {
        self.0 < STAND_INS.len()
    }
}

impl Serialize for TokenType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub text: CompactString,
    /// Missing for a type that we don't know.
    #[serde(rename = "type")]
    pub kind: Option<TokenType>,
    /// Counted in UTF-16 units, as far as is known, and not to be trusted.
    pub start_index: Option<usize>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub table_field: CompactString,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub table_id: CompactString,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub similar_list: Vec<Token>,
}

impl Token {
    /// A token at no known position.
    pub fn new(kind: TokenType, text: &str) -> Self {
        Self {
            text: text.into(),
            kind: Some(kind),
            ..Self::default()
        }
    }

    /// Reads the value of `sentence.tokens`.
    pub(super) fn read_all(list: &str) -> Vec<Self> {
        let level = Level::Top {
            room: &Cell::new(MAX_TOKENS),
            room_for_similar: &Cell::new(MAX_TOKENS),
        };
        read_list(list, level)
    }

    /// `question` is masked already. What it still has, such as an amount, only its neighbours tell from a phone number.
    pub(super) fn mask_all(tokens: &mut [Self], question: &str, masker: &Masker) {
        for token in tokens {
            if let Cow::Owned(masked) = masker.mask(&token.text)
                && !clip(question, MAX_SEARCHED_BYTES).contains(token.text.as_str())
            {
                token.text = masked.into();
            }
            masker.mask_in_place(&mut token.table_field);
            if token.text.contains(MASK) {
                // Its other readings are other people's numbers, or parts of this one.
                token.similar_list.clear();
            }
            Self::mask_all(&mut token.similar_list, question, masker);
        }
    }

    /// Keeps those that stand in the masked question, each with its place there. So the pieces of a number
    /// go, which no pattern would know by themselves.
    pub(super) fn fit_to_masked(
        mut tokens: Vec<Self>,
        question: &str,
        masker: &Masker,
    ) -> Vec<Self> {
        Self::mask_all(&mut tokens, question, masker);
        let question = clip(question, MAX_SEARCHED_BYTES);
        let mut after = 0;
        tokens.retain_mut(|token| {
            let text = token.text.as_str();
            let next = question[after..].find(text).map(|at| after + at);
            let Some(start) = next.or_else(|| question.find(text)) else {
                return false;
            };
            after = start + text.len();
            token.start_index = Some(question[..start].encode_utf16().count());
            true
        });
        tokens
    }

    /// Adds the other readings of this word, at any depth.
    pub fn collect_similar<'t>(&'t self, into: &mut Vec<&'t Token>) {
        for similar in &self.similar_list {
            into.push(similar);
            similar.collect_similar(into);
        }
    }
}

/// Which kind of list is being read. `room` is how many more tokens of that kind may be kept.
#[derive(Clone, Copy)]
enum Level<'r> {
    Top {
        room: &'r Cell<usize>,
        room_for_similar: &'r Cell<usize>,
    },
    Similar {
        room: &'r Cell<usize>,
    },
}

fn read_list(json: &str, level: Level<'_>) -> Vec<Token> {
    let mut reader = serde_json::Deserializer::from_str(json);
    match Array(ListReader::new(level)).deserialize(&mut reader) {
        Ok(Some(list)) => list.tokens,
        Ok(None) | Err(_) => Vec::new(),
    }
}

fn next_list<'a, M: MapAccess<'a>>(map: &mut M, level: Level<'_>) -> Result<Vec<Token>, M::Error> {
    let list = map.next_value_seed(Array(ListReader::new(level)))?;
    Ok(list.map(|list| list.tokens).unwrap_or_default())
}

struct ListReader<'r> {
    tokens: Vec<Token>,
    level: Level<'r>,
}

impl<'r> ListReader<'r> {
    fn new(level: Level<'r>) -> Self {
        Self {
            tokens: Vec::new(),
            level,
        }
    }
}

impl<'a> Items<'a> for ListReader<'_> {
    fn item<S: SeqAccess<'a>>(&mut self, items: &mut S) -> Result<bool, S::Error> {
        let (Level::Top { room, .. } | Level::Similar { room }) = self.level;
        if room.get() == 0 {
            return Ok(items.next_element::<IgnoredAny>()?.is_some());
        }
        // The place is taken first, since the token's own list is read before the token ends.
        room.set(room.get() - 1);
        let blank = TokenReader {
            token: Token::default(),
            level: self.level,
        };
        let Some(item) = items.next_element_seed(Object(blank))? else {
            room.set(room.get() + 1);
            return Ok(false);
        };
        self.tokens.extend(item.map(|reader| reader.token));
        Ok(true)
    }
}

struct TokenReader<'r> {
    token: Token,
    level: Level<'r>,
}

impl<'a> Members<'a> for TokenReader<'_> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        let token = &mut self.token;
        match key {
            b"text" => token.text = next_text(map)?,
            b"type" => {
                let name = json::string(map.next_value()?);
                token.kind = name.and_then(|name| TokenType::named(&name));
            }
            b"startIndex" => token.start_index = json::next_scalar(map)?,
            b"tableField" => token.table_field = next_text(map)?,
            b"tableId" => token.table_id = next_text(map)?,
            b"similarList" => token.similar_list = next_similar_list(map, self.level)?,
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

fn next_text<'a, M: MapAccess<'a>>(map: &mut M) -> Result<CompactString, M::Error> {
    Ok(json::string(map.next_value()?).unwrap_or_default().into())
}

/// A top token's list is read apart, so that a fault in it costs no other token. The lists within
/// that one are read as they come, so that depth costs nothing.
fn next_similar_list<'a, M: MapAccess<'a>>(
    map: &mut M,
    level: Level<'_>,
) -> Result<Vec<Token>, M::Error> {
    match level {
        Level::Top {
            room_for_similar, ..
        } => {
            let list: &RawValue = map.next_value()?;
            Ok(read_list(
                list.get(),
                Level::Similar {
                    room: room_for_similar,
                },
            ))
        }
        Level::Similar { .. } => next_list(map, level),
    }
}

#[cfg(test)]
mod tests {
    use crate::protocol::ChatRequest;

    fn texts_of_tokens(members: &str) -> Vec<String> {
        let request = ChatRequest::parse(&format!("{{{members}}}").into()).unwrap();
        let tokens = request.tokens().iter();
        tokens.map(|token| token.text.to_string()).collect()
    }

    #[test]
    fn the_tokens_are_those_of_the_last_list_in_the_last_sentence() {
        let old = r#""query":"","tokens":[{"text":"旧"}]"#;
        let new = r#""query":"","tok\u0065ns":[{"text":"新"}]"#;
        for (members, expected) in [
            (format!(r#""sentence":{{{old},{new}}},{old}"#), vec!["新"]),
            (
                format!(r#""sentence":{{{old}}},"sentence":{{"query":""}}"#),
                vec![],
            ),
            (
                format!(r#""sentence":{{"query":"","a":{{{old}}}}},"b":1e999"#),
                vec![],
            ),
            (format!(r#""a":"\ud83d","sentence":{{{new}}}"#), vec!["新"]),
        ] {
            assert_eq!(texts_of_tokens(&members), expected, "{members}");
        }
    }

    #[test]
    fn an_unreadable_similar_list_costs_only_itself() {
        for similar in [r#""\ud83d""#, r#"["\ud83d"]"#, "[1e999]"] {
            let token = format!(r#"{{"similarList":{similar},"text":"原因"}}"#);
            let sentence = format!(r#""sentence":{{"query":"","tokens":[{token}]}}"#);
            assert_eq!(texts_of_tokens(&sentence), ["原因"], "{similar}");
        }
    }
}
