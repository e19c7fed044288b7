//! Forgiving JSON reading: a part of the wrong type is absent, and half an emoji is no error.

use std::borrow::Cow;
use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

/// A type that is filled from a JSON object, one member at a time.
pub trait Members<'a> {
    /// Must consume exactly one value from `map`.
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error>;
}

/// A type that is filled from a JSON array, one item at a time.
pub trait Items<'a> {
    /// Must consume exactly one item from `items`. Returns false if there was none left.
    fn item<S: SeqAccess<'a>>(&mut self, items: &mut S) -> Result<bool, S::Error>;
}

/// Reads a whole JSON text into `blank`. Returns nothing if it is anything but an object.
pub fn read_object<'a, T: Members<'a>>(json: &'a str, blank: T) -> serde_json::Result<Option<T>> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let object = Object(blank).deserialize(&mut reader)?;
    reader.end()?;
    Ok(object)
}

/// The rest of a [`Visitor`] that accepts any JSON.
macro_rules! scalars_are_absent {
    () => {
        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("any JSON")
        }

        scalars_are_absent!(
            visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str)
        );
    };
    ($($visit:ident($($argument:ty)?)),+) => {$(
        fn $visit<E: Error>(self $(, _: $argument)?) -> Result<Self::Value, E> {
            Ok(Default::default())
        }
    )+};
}

/// Fills a `T` where the JSON has an object, and gives nothing where it has anything else.
pub struct Object<T>(pub T);

impl<'a, T: Members<'a>> DeserializeSeed<'a> for Object<T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Option<T>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a, T: Members<'a>> Visitor<'a> for Object<T> {
    type Value = Option<T>;

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Option<T>, M::Error> {
        while let Some(Wtf8(key)) = map.next_key()? {
            self.0.member(&key, &mut map)?;
        }
        Ok(Some(self.0))
    }

    fn visit_seq<S: SeqAccess<'a>>(self, items: S) -> Result<Option<T>, S::Error> {
        IgnoredAny.visit_seq(items)?;
        Ok(None)
    }

    scalars_are_absent!();
}

/// Fills a `T` where the JSON has an array, and gives nothing where it has anything else.
pub struct Array<T>(pub T);

impl<'a, T: Items<'a>> DeserializeSeed<'a> for Array<T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Option<T>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a, T: Items<'a>> Visitor<'a> for Array<T> {
    type Value = Option<T>;

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut items: S) -> Result<Option<T>, S::Error> {
        while self.0.item(&mut items)? {}
        Ok(Some(self.0))
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<Option<T>, M::Error> {
        IgnoredAny.visit_map(map)?;
        Ok(None)
    }

    scalars_are_absent!();
}

/// A string read as bytes, the one way in which `serde_json` accepts a lone surrogate escape.
struct Wtf8<'a>(Cow<'a, [u8]>);

impl<'a> Deserialize<'a> for Wtf8<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct BytesVisitor;
        impl<'a> Visitor<'a> for BytesVisitor {
            type Value = Cow<'a, [u8]>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'a [u8]) -> Result<Self::Value, E> {
                Ok(bytes.into())
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(bytes.to_vec().into())
            }
        }
        deserializer.deserialize_bytes(BytesVisitor).map(Self)
    }
}

/// The text of a JSON string. A lone surrogate becomes one U+FFFD, so positions after it hold.
pub fn string(raw: &RawValue) -> Option<Cow<'_, str>> {
    let inside = raw.get().strip_prefix('"')?.strip_suffix('"')?;
    if !inside.contains('\\') {
        return Some(inside.into());
    }
    let Wtf8(bytes) = serde_json::from_str(raw.get()).ok()?;
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        // A surrogate is three invalid bytes, of which this is the first.
        if chunk.invalid() == [0xED] {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    Some(text.into())
}

pub fn next_string<'a, M: MapAccess<'a>>(map: &mut M) -> Result<Option<String>, M::Error> {
    Ok(string(map.next_value()?).map(Cow::into_owned))
}

/// The next value, if it is a number or a boolean that fits `T`.
pub fn next_scalar<'a, T: std::str::FromStr, M: MapAccess<'a>>(
    map: &mut M,
) -> Result<Option<T>, M::Error> {
    map.next_value()
        .map(|raw: &RawValue| raw.get().parse().ok())
}

pub fn skip<'a, M: MapAccess<'a>>(map: &mut M) -> Result<(), M::Error> {
    map.next_value().map(|IgnoredAny| ())
}

/// Whether arrays and objects nest deeper than `limit`. `serde_json` doesn't count what it skips.
pub fn nests_deeper_than(json: &str, limit: usize) -> bool {
    let count = |bracket| memchr::memchr_iter(bracket, json.as_bytes()).count();
    if count(b'[') + count(b'{') <= limit {
        return false;
    }
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) if depth == limit => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}
