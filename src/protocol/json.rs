//! Forgiving JSON reading: a part of the wrong type is absent, and half an emoji is no error.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// A type that is filled from a JSON object, one member at a time.
pub trait Members<'a>: Default {
    /// Must consume exactly one value from `map`.
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error>;
}

/// A `T` where the JSON has an object, and nothing where it has anything else.
pub struct Object<T>(pub Option<T>);

impl<'a, T: Members<'a>> Deserialize<'a> for Object<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(ObjectVisitor(PhantomData))
            .map(Self)
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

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

impl<'a, T: Members<'a>> Visitor<'a> for ObjectVisitor<T> {
    type Value = Option<T>;

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut object = T::default();
        while let Some(Wtf8(key)) = map.next_key()? {
            object.member(&key, &mut map)?;
        }
        Ok(Some(object))
    }

    fn visit_seq<S: SeqAccess<'a>>(self, items: S) -> Result<Self::Value, S::Error> {
        IgnoredAny.visit_seq(items).map(|_| None)
    }

    scalars_are_absent!();
}

/// The objects of a JSON array, and none where the JSON has anything else.
pub struct Objects<T>(pub Vec<T>);

impl<'a, T: Members<'a>> Deserialize<'a> for Objects<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(ObjectsVisitor(PhantomData))
            .map(Self)
    }
}

struct ObjectsVisitor<T>(PhantomData<T>);

impl<'a, T: Members<'a>> Visitor<'a> for ObjectsVisitor<T> {
    type Value = Vec<T>;

    fn visit_seq<S: SeqAccess<'a>>(self, mut items: S) -> Result<Self::Value, S::Error> {
        let mut objects = Vec::new();
        while let Some(Object(item)) = items.next_element()? {
            objects.extend(item);
        }
        Ok(objects)
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<Self::Value, M::Error> {
        IgnoredAny.visit_map(map).map(|_| Vec::new())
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

pub fn next_string<'a, M: MapAccess<'a>>(map: &mut M) -> Result<Option<Cow<'a, str>>, M::Error> {
    map.next_value().map(string)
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
    if memchr::memchr2_iter(b'[', b'{', json.as_bytes())
        .nth(limit)
        .is_none()
    {
        return false;
    }
    let (mut depth, mut in_string) = (0_usize, false);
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
