//! A shallow view of a JSON object. Only the fields that are asked for are decoded, and one that
//! is unknown, missing or of another type is simply not there.

use std::fmt;

use itertools::Itertools;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

pub const MAX_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 128;
/// An object with more fields is no message, and would cost many times its size in memory.
const MAX_FIELDS: usize = 10_000;
const PIECE_BYTES: usize = 32 << 10;

#[derive(Debug, Default, Clone)]
pub struct Object<'a> {
    text: &'a str,
    fields: Vec<(String, &'a RawValue)>,
}

impl<'a> Object<'a> {
    /// The fields as far as they can be read, and what is wrong with the rest.
    pub fn salvage(text: &'a str) -> (Self, Option<String>) {
        let mut object = Self { text, fields: Vec::new() };
        // The parser's complaint about a string would quote all of it.
        if !text.trim_start().starts_with('{') {
            return (object, Some("is not a JSON object".to_owned()));
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        let read = reader.deserialize_map(FieldCollector(&mut object.fields)).and_then(|()| reader.end());
        (object, read.err().map(|error| format!("is not valid JSON: {error}")))
    }

    pub fn of(raw: &'a RawValue) -> Self {
        Self::salvage(raw.get()).0
    }

    /// The JSON that this was read from.
    pub fn source(&self) -> &'a str {
        self.text
    }

    /// The same object with only its short, plain fields.
    pub fn outline(&self) -> String {
        let is_plain = |raw: &RawValue| raw.get().len() <= 4096 && !raw.get().starts_with(['{', '[']);
        let plain = self.fields.iter().filter(|(_, raw)| is_plain(raw)).map(|(key, raw)| (key, raw));
        serde_json::to_string(&plain.collect::<std::collections::BTreeMap<_, _>>()).unwrap_or_default()
    }

    pub fn without(&self, name: &str) -> String {
        let kept = self.fields.iter().filter(|(key, _)| key != name);
        format!(
            "{{{}}}",
            itertools::join(kept.map(|(key, raw)| format!("{}:{raw}", serde_json::json!(key))), ",")
        )
    }

    pub fn fields(&self) -> &[(String, &'a RawValue)] {
        &self.fields
    }

    pub fn raw(&self, name: &str) -> Option<&'a RawValue> {
        let (_, raw) = self.fields.iter().rfind(|(key, _)| key == name)?;
        Some(*raw).filter(|raw| raw.get() != "null")
    }

    pub fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    /// A string that is not empty.
    pub fn string(&self, name: &str) -> Option<String> {
        string_of(self.raw(name)?).filter(|text| !text.is_empty())
    }

    /// A string, or an empty one.
    pub fn text(&self, name: &str) -> String {
        self.string(name).unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name) == Some(true)
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?.get()).ok()
    }

    /// An inner object, or an empty one.
    pub fn object(&self, name: &str) -> Self {
        self.raw(name).map(Self::of).unwrap_or_default()
    }

    /// The items of an array, or none.
    pub fn items(&self, name: &str) -> Vec<&'a RawValue> {
        self.raw(name).map(items_of).unwrap_or_default()
    }

    /// A string, or those of a list. `None` if it is or holds anything else.
    pub fn strings(&self, name: &str) -> Option<Vec<String>> {
        let raw = self.raw(name)?;
        let items = if raw.get().starts_with('[') { items_of(raw) } else { vec![raw] };
        items.into_iter().map(string_of).collect()
    }

    /// The fields that hold more than a number, a flag or nothing.
    pub fn names_with_text(&self) -> impl Iterator<Item = &str> {
        let has_text = |raw: &RawValue| raw.get().starts_with(['"', '[', '{']) && raw.get().len() > 2;
        self.fields.iter().filter(move |(_, raw)| has_text(raw)).map(|(name, _)| name.as_str())
    }

    pub fn objects(&self, name: &str) -> impl DoubleEndedIterator<Item = Self> + use<'a> {
        self.items(name).into_iter().map(Self::of)
    }

    /// The words in a field: a string itself, the `text` of content blocks, else its JSON.
    pub fn prose(&self, name: &str) -> String {
        self.raw(name).map(prose_of).unwrap_or_default()
    }
}

fn items_of(raw: &RawValue) -> Vec<&RawValue> {
    raw.get().starts_with('[').then(|| serde_json::from_str(raw.get()).ok()).flatten().unwrap_or_default()
}

pub fn string_of(raw: &RawValue) -> Option<String> {
    unescape(raw.get().strip_prefix('"')?.strip_suffix('"')?)
}

/// The text of what stands between a string's quotes.
pub fn unescape(escaped: &str) -> Option<String> {
    decode_in_pieces(escaped, PIECE_BYTES)
}

/// The parser decodes a string into a buffer of its own, which would hold a long one a second time.
fn decode_in_pieces(mut escaped: &str, piece_bytes: usize) -> Option<String> {
    let mut text = String::with_capacity(escaped.len());
    while !escaped.is_empty() {
        let (piece, rest) = escaped.split_at(end_of_piece(escaped, piece_bytes));
        text.push_str(&serde_json::from_str::<Lossy>(&format!("\"{piece}\"")).ok()?.0);
        escaped = rest;
    }
    Some(text)
}

/// The first place from `least` on that is inside no character, escape or surrogate pair.
fn end_of_piece(escaped: &str, least: usize) -> usize {
    let bytes = escaped.as_bytes();
    let is_clear = |at: &usize| match &bytes[*at..] {
        [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..] => false,
        [b'\\', ..] => bytes[at - 1] != b'\\',
        _ => escaped.is_char_boundary(*at) && !bytes[at.saturating_sub(5)..*at].contains(&b'\\'),
    };
    (least..bytes.len()).find(is_clear).unwrap_or(bytes.len())
}

fn prose_of(raw: &RawValue) -> String {
    match raw.get().as_bytes().first() {
        Some(b'"') => string_of(raw).unwrap_or_default(),
        Some(b'[') => {
            let words = |item| string_of(item).or_else(|| Object::of(item).string("text"));
            items_of(raw).into_iter().filter_map(words).join("\n")
        }
        _ => match Object::of(raw).raw("content").filter(|content| content.get().starts_with('[')) {
            Some(blocks) => prose_of(blocks),
            None => raw.get().to_owned(),
        },
    }
}

/// Whether brackets outside strings nest deeper than [`MAX_DEPTH`].
pub fn is_too_deep(text: &str) -> bool {
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, text.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b'{' | b'[' if !in_string && depth == MAX_DEPTH => return true,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

struct FieldCollector<'a, 'b>(&'b mut Vec<(String, &'a RawValue)>);

impl<'a> Visitor<'a> for FieldCollector<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((Lossy(key), value)) = map.next_entry()? {
            if self.0.len() == MAX_FIELDS {
                return Err(serde::de::Error::custom("too many fields"));
            }
            self.0.push((key, value));
        }
        Ok(())
    }
}

/// JavaScript cuts strings in the middle of a character. A gate must still get to see the rest.
struct Lossy(String);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Lossy;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy, E> {
                Ok(Lossy(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PARTS: &[&str] = &[
        "a",
        "u",
        "d",
        "é",
        "😀",
        r"\\",
        r"\n",
        r#"\""#,
        r"\u00e9",
        r"\ud83d\ude00",
        r"\uD83D",
        r"\ude00",
        "plain text",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn pieces_of_any_size_decode_like_the_whole(
            parts in prop::collection::vec(prop::sample::select(PARTS), 0..30),
            piece_bytes in 1..20_usize,
        ) {
            let escaped = parts.concat();
            let whole: Lossy = serde_json::from_str(&format!("\"{escaped}\"")).unwrap();
            prop_assert_eq!(decode_in_pieces(&escaped, piece_bytes), Some(whole.0));
        }
    }
}
