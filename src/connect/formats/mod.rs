//! Adds an entry to someone else's file and removes it again. Every edit splices text, so all
//! other bytes stay as they are. No I/O.

pub mod json;
pub mod line;
pub mod toml;
pub mod yaml;

use std::collections::BTreeMap;

/// Why a text cannot be edited.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Flaw {
    pub line: usize,
    pub cause: String,
}

impl Flaw {
    pub fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        Self { line: before.split(|byte| *byte == b'\n').count(), cause: cause.into() }
    }
}

/// A file's new text.
pub type Edited = Result<String, Flaw>;

/// What an addition covered up, and a removal cannot tell from the text: an empty `{}` that was
/// the user's looks just like one that Tenter made. It contains no setting of the user's.
pub type Leftovers = BTreeMap<String, String>;

/// The line end that `text` uses.
pub fn newline(text: &str) -> &'static str {
    let first = text.split_inclusive('\n').next().unwrap_or_default();
    if first.ends_with("\r\n") { "\r\n" } else { "\n" }
}

/// The byte order mark, if any, and the rest.
pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(crate::text::bom_length(text.as_bytes()))
}

pub fn splice(text: &str, range: std::ops::Range<usize>, with: &str) -> String {
    [&text[..range.start], with, &text[range.end..]].concat()
}

/// The first of the last 256 characters for private use.
const STRAY_BYTES: u32 = 0x10_FF00;

/// A byte that is not UTF-8 becomes a character that [`restore_stray_bytes`] knows.
pub fn escape_stray_bytes(bytes: &[u8]) -> String {
    let escape = |byte: &u8| char::from_u32(STRAY_BYTES + u32::from(*byte));
    let chunks = bytes.utf8_chunks();
    chunks.flat_map(|it| it.valid().chars().chain(it.invalid().iter().filter_map(escape))).collect()
}

pub fn restore_stray_bytes(text: &str) -> Vec<u8> {
    let restore = |c: char| match u32::from(c).checked_sub(STRAY_BYTES) {
        Some(byte) => vec![byte.to_le_bytes()[0]],
        None => c.to_string().into_bytes(),
    };
    text.chars().flat_map(restore).collect()
}
