//! Goes through JSON text of any size, with no more than one piece of it in memory at a time.

use std::io::{self, Write};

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

/// Where the quote is that ends a string, in `bytes` from inside it. `is_escaped` carries a
/// backslash at their end over to the next bytes.
fn string_end(bytes: &[u8], is_escaped: &mut bool) -> Option<usize> {
    let mut at = usize::from(std::mem::take(is_escaped));
    loop {
        *is_escaped = at > bytes.len();
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// The strings of a JSON text, with their quotes, and each bracket, comma and colon between them.
pub fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let start = bytes
            .iter()
            .position(|byte| matches!(byte, b'"' | b'[' | b']' | b'{' | b'}' | b',' | b':'))?;
        let string = || Some(string_end(&bytes[start + 1..], &mut false)? + 1);
        let end = start + 1 + if bytes[start] == b'"' { string()? } else { 0 };
        let token = &rest[start..end];
        rest = &rest[end..];
        Some(token)
    })
}

/// About how many values a JSON text contains, at any depth. It counts no further than `most`.
pub fn count_values(json: &str, most: usize) -> usize {
    tokens(json).filter(|token| matches!(token.as_bytes(), [b',' | b'[' | b'{'])).take(most).count()
}

/// Whether it contains more than [`MAX_ITEMS`] values.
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

/// Copies JSON that comes in pieces onto one line, and cuts its long strings on the way.
pub struct Copier {
    pub copy: Vec<u8>,
    /// Counted as it is written, with its escapes.
    max_string: usize,
    /// It fails once the copy is longer.
    max_bytes: usize,
    /// Where the content of the open string starts in the copy.
    start: Option<usize>,
    is_escaped: bool,
}

/// What a [`Copier`] has just added.
pub enum Copied {
    /// It stands between strings.
    Byte(u8),
    /// Its opening quote is at `start`.
    String { start: usize, is_cut: bool },
}

impl Copier {
    pub fn new(max_string: usize, max_bytes: usize) -> Self {
        let copy = Vec::with_capacity(2048);
        Self { copy, max_string, max_bytes, start: None, is_escaped: false }
    }

    /// Takes one byte from the front of `rest`, or all that it has of a string.
    pub fn take(&mut self, rest: &mut &[u8]) -> io::Result<Option<Copied>> {
        let Some(start) = self.start else {
            let byte = rest.split_off_first().filter(|byte| !matches!(byte, b'\n' | b'\r'));
            let Some(&byte) = byte else { return Ok(None) };
            self.check_room(1)?;
            self.copy.push(byte);
            self.start = (byte == b'"').then_some(self.copy.len());
            return Ok(self.start.is_none().then_some(Copied::Byte(byte)));
        };
        let end = string_end(rest, &mut self.is_escaped);
        // One byte more than it may have shows that it is too long.
        let room = self.max_string.saturating_add(1) - (self.copy.len() - start);
        self.copy.extend(&rest[..end.unwrap_or(rest.len()).min(room)]);
        *rest = end.map_or(&[], |end| &rest[end + 1..]);
        if end.is_none() {
            return Ok(None);
        }
        let is_cut = self.copy.len() - start > self.max_string;
        if is_cut {
            self.copy.truncate(start + whole_length(&self.copy[start..], self.max_string));
            self.copy.extend("…".as_bytes());
        }
        self.copy.push(b'"');
        self.start = None;
        Ok(Some(Copied::String { start: start - 1, is_cut }))
    }

    fn check_room(&self, more: usize) -> io::Result<()> {
        let fits = self.copy.len() + more <= self.max_bytes;
        if fits { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
    }
}

impl Write for Copier {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // With nothing to cut, there is no need to find the strings.
        if self.max_string == usize::MAX {
            self.check_room(bytes.len())?;
            return self.copy.write(bytes);
        }
        let mut rest = bytes;
        self.take(&mut rest)?;
        Ok(bytes.len() - rest.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How much of a string fits into `most` bytes, without half a character, escape or surrogate pair.
fn whole_length(escaped: &[u8], most: usize) -> usize {
    let mut length = 0;
    loop {
        let next = match escaped[length..] {
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..]
                if escaped.get(length + 6).is_none_or(|next| *next == b'\\')
                    && escaped.get(length + 7).is_none_or(|next| *next == b'u') =>
            {
                12
            }
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1 + escaped[length + 1..].iter().take_while(|byte| *byte & 0xc0 == 0x80).count(),
        };
        if length + next > most {
            return length;
        }
        length += next;
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_cut_never_splits_a_character_or_an_escape() {
        let json = r#"{"a":"xé\n\"\\\ud83d\ude00y😀z\u00e9\u00e9 tail tail tail","b":"ok"}"#;
        let whole: Value = serde_json::from_str(json).unwrap();
        for (limit, piece) in iproduct!(2..45, [1, 2, 3, 100]) {
            let mut copier = Copier::new(limit, usize::MAX);
            json.as_bytes().chunks(piece).for_each(|piece| copier.write_all(piece).unwrap());
            let cut: Value = serde_json::from_slice(&copier.copy).unwrap();
            let kept = cut["a"].as_str().unwrap().strip_suffix('…').unwrap();
            assert!(whole["a"].as_str().unwrap().starts_with(kept), "{limit}: {kept}");
            assert_eq!(cut["b"], "ok");
        }
    }
}
