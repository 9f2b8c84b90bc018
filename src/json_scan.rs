//! Goes through JSON text of any size, and holds no more than one piece of it at a time.

use itertools::Itertools;
use serde::de::{Deserialize, IgnoredAny};
use serde_json::value::RawValue;

use crate::json::{MAX_DEPTH, MAX_ITEMS, string_of};

/// The items of a list, one by one. Any other JSON has none.
pub fn items_of(json: &str) -> impl Iterator<Item = &RawValue> {
    parts(json.trim_start().strip_prefix('[').unwrap_or_default())
}

/// The names and values of an object, one by one. Any other JSON has none.
pub fn fields_of(json: &str) -> impl Iterator<Item = (&RawValue, &RawValue)> {
    parts(json.trim_start().strip_prefix('{').unwrap_or_default()).tuples()
}

/// One field of an object of any size, unless it is null.
pub fn field_of<'a>(json: &'a str, name: &str) -> Option<&'a RawValue> {
    let (_, raw) =
        fields_of(json).filter(|(key, _)| string_of(key).is_some_and(|key| key == name)).last()?;
    Some(raw).filter(|raw| raw.get() != "null")
}

/// The values up to a closing bracket.
fn parts(mut rest: &str) -> impl Iterator<Item = &RawValue> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([',', ':', ' ', '\t', '\n', '\r']);
        let part = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?;
        rest = &rest[part.get().len()..];
        Some(part)
    })
}

/// The strings in a text that is the JSON of a list of them, else that text itself.
pub fn listed_in(text: &str) -> impl Iterator<Item = String> {
    let is_list = text.trim_start().starts_with('[')
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
        && items_of(text).all(|item| item.get().starts_with('"'));
    let listed = items_of(if is_list { text } else { "" }).filter_map(string_of);
    listed.chain((!is_list).then(|| text.to_owned()))
}

/// The strings of a JSON text, with their quotes, and each bracket, comma and colon between them.
pub fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let start = bytes
            .iter()
            .position(|byte| matches!(byte, b'"' | b'[' | b']' | b'{' | b'}' | b',' | b':'))?;
        let mut end = start + 1;
        let mut is_open = bytes[start] == b'"';
        while is_open {
            let at = end + memchr::memchr2(b'"', b'\\', bytes.get(end..)?)?;
            is_open = bytes[at] == b'\\';
            end = at + 1 + usize::from(is_open);
        }
        let token = &rest[start..end];
        rest = &rest[end..];
        Some(token)
    })
}

/// About how many values a JSON text holds, at any depth. It counts no further than `most`.
pub fn count_values(json: &str, most: usize) -> usize {
    tokens(json).filter(|token| matches!(token.as_bytes(), [b',' | b'[' | b'{'])).take(most).count()
}

/// Whether it holds more than [`MAX_ITEMS`] values.
pub fn is_dense(raw: &RawValue) -> bool {
    raw.get().len() > MAX_ITEMS && count_values(raw.get(), MAX_ITEMS + 1) > MAX_ITEMS
}

/// Whether brackets outside strings nest deeper than [`MAX_DEPTH`].
pub fn is_too_deep(text: &str) -> bool {
    let mut depth = 0_usize;
    tokens(text).any(|token| {
        match token.as_bytes() {
            [b'{' | b'['] => depth += 1,
            [b'}' | b']'] => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}
