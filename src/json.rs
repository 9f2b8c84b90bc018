//! A shallow view of a JSON object. Only the fields that are asked for are decoded, and one that
//! is unknown, missing or of another type is simply not there.

use std::fmt;

use itertools::Itertools;
use serde::Serializer;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

pub use crate::json_scan::{
    Copied, Copier, count_values, field_of, fields_of, is_dense, is_too_deep, items_of, listed_in,
    tokens,
};

pub const MAX_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 128;
/// How many fields or items are ever kept apart. Each costs many times its text in memory.
pub const MAX_ITEMS: usize = 10_000;
/// It fits into any pipe.
pub const MAX_OUTLINE_BYTES: usize = 16 << 10;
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
        let read =
            reader.deserialize_map(FieldCollector(&mut object.fields)).and_then(|()| reader.end());
        (object, read.err().map(|error| format!("is not valid JSON: {error}")))
    }

    pub fn of(raw: &'a RawValue) -> Self {
        Self::salvage(raw.get()).0
    }

    /// Whether it has more fields than are read.
    pub fn is_cut(&self) -> bool {
        self.fields.len() == MAX_ITEMS && fields_of(self.text).nth(MAX_ITEMS).is_some()
    }

    /// The JSON that this was read from.
    pub fn source(&self) -> &'a str {
        self.text
    }

    /// The same object with only its short fields, and no object among them.
    pub fn outline(&self) -> String {
        let size = |(key, raw): &&(String, &RawValue)| 6 * key.len() + raw.get().len() + 4;
        let plain = self
            .fields
            .iter()
            .filter(|(_, raw)| raw.get().len() <= 4096 && !raw.get().starts_with('{'));
        let mut used = 1;
        let fitting = plain.sorted_by_key(size).take_while(|field| {
            used += size(field);
            used <= MAX_OUTLINE_BYTES
        });
        written(fitting)
    }

    pub fn without(&self, name: &str) -> String {
        written(self.fields.iter().filter(|(key, _)| key != name))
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
        self.raw(name).is_some_and(|raw| raw.get() == "true")
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?.get()).ok()
    }

    /// An inner object, or an empty one.
    pub fn object(&self, name: &str) -> Self {
        self.raw(name).map(Self::of).unwrap_or_default()
    }

    /// The items of an array, or none.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &'a RawValue> + use<'a> {
        items_of(self.raw(name).map_or("", RawValue::get))
    }

    /// A string, or those of a list. `None` if it is or contains anything else, or more than
    /// [`MAX_ITEMS`].
    pub fn strings(&self, name: &str) -> Option<Vec<String>> {
        let raw = self.raw(name)?;
        if !raw.get().starts_with('[') {
            return Some(vec![string_of(raw)?]);
        }
        let strings: Vec<_> =
            items_of(raw.get()).take(MAX_ITEMS + 1).map(string_of).collect::<Option<_>>()?;
        (strings.len() <= MAX_ITEMS).then_some(strings)
    }

    /// The fields that contain more than a number, a flag or nothing.
    pub fn names_with_text(&self) -> impl Iterator<Item = &str> {
        let has_text =
            |raw: &RawValue| raw.get().starts_with(['"', '[', '{']) && raw.get().len() > 2;
        self.fields.iter().filter(move |(_, raw)| has_text(raw)).map(|(name, _)| name.as_str())
    }

    pub fn objects(&self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.items(name).filter(|item| item.get().starts_with('{')).map(Self::of)
    }

    /// The words in a field: a string itself, the `text` of content blocks, else its JSON.
    pub fn prose(&self, name: &str) -> String {
        self.raw(name).map(prose_of).unwrap_or_default()
    }
}

fn written<'a>(fields: impl Iterator<Item = &'a (String, &'a RawValue)>) -> String {
    let mut out = Vec::new();
    let _ = serde_json::Serializer::new(&mut out).collect_map(fields.map(|(key, raw)| (key, raw)));
    String::from_utf8(out).unwrap_or_default()
}

pub fn string_of(raw: &RawValue) -> Option<String> {
    unescape(raw.get().strip_prefix('"')?.strip_suffix('"')?)
}

/// The text of what stands between a string's quotes.
pub fn unescape(escaped: &str) -> Option<String> {
    if escaped.contains('\\') {
        decode_in_pieces(escaped, PIECE_BYTES)
    } else {
        Some(escaped.to_owned())
    }
}

/// The parser decodes a string into a buffer of its own, which would keep a long one a second time.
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
            let words = |item: &RawValue| {
                string_of(item).or_else(|| string_of(field_of(item.get(), "text")?))
            };
            let texts = items_of(raw.get()).filter_map(|item| {
                words(item).filter(|text| !text.is_empty() || item.get().starts_with('"'))
            });
            texts.reduce(|all, text| all + "\n" + &text).unwrap_or_default()
        }
        _ => {
            match field_of(raw.get(), "content").filter(|content| content.get().starts_with('[')) {
                Some(blocks) => prose_of(blocks),
                None => raw.get().to_owned(),
            }
        }
    }
}

struct FieldCollector<'a, 'b>(&'b mut Vec<(String, &'a RawValue)>);

impl<'a> Visitor<'a> for FieldCollector<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((Lossy(key), value)) = map.next_entry()? {
            if self.0.len() == MAX_ITEMS {
                return Err(serde::de::Error::custom(format!(
                    "more fields than the limit of {MAX_ITEMS}"
                )));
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
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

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
