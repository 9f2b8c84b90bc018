//! Makes JSON fit to be kept: on one line, without well-known tokens, and with long texts cut.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use crate::{json, secrets};

const MAX_TEXT: usize = 16 << 10;
/// Enough for the longest text in the longest escapes, and for a token that starts just before its end.
const MAX_ESCAPED: usize = 6 * MAX_TEXT + 4096;
const MAX_LINE: usize = 256 << 10;

/// It takes the JSON in pieces, since a call can be many megabytes.
#[derive(Default)]
pub struct Line {
    bytes: Vec<u8>,
    /// Where the current string's content starts.
    string: Option<usize>,
    is_after_backslash: bool,
    /// Something was left out.
    pub is_cut: bool,
    has_hidden: bool,
}

impl Line {
    /// `object` must have a field. Fails if it is too long even with its texts cut.
    pub fn of(object: &impl Serialize) -> io::Result<Self> {
        let mut line = Self { bytes: Vec::with_capacity(2048), ..Self::default() };
        // With a line end on both sides, a write that was cut short spoils neither neighbour.
        line.bytes.push(b'\n');
        serde_json::to_writer(&mut line, object)?;
        Ok(line)
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.pop();
        if self.is_cut {
            self.bytes.extend(br#","truncated":true"#);
        }
        if self.has_hidden {
            self.bytes.extend(br#","hidden":true"#);
        }
        self.bytes.extend(b"}\n");
        self.bytes
    }

    fn push(&mut self, start: usize, part: &[u8]) {
        let room = (start + MAX_ESCAPED).saturating_sub(self.bytes.len());
        self.bytes.extend(&part[..part.len().min(room)]);
    }

    fn end_string(&mut self, start: usize) -> io::Result<()> {
        let escaped = String::from_utf8_lossy(&self.bytes[start..]);
        let has_escapes = escaped.contains('\\');
        let text = if has_escapes {
            // One that ran out of room may end inside an escape.
            let mut ends = (0..8).map(|less| escaped.floor_char_boundary(escaped.len().saturating_sub(less)));
            ends.find_map(|end| json::unescape(&escaped[..end])).unwrap_or_default().into()
        } else {
            escaped
        };
        let hidden = secrets::hide(&text, &[]);
        let has_hidden = matches!(hidden, Cow::Owned(_));
        let is_cut = hidden.len() > MAX_TEXT || self.bytes.len() - start == MAX_ESCAPED;
        // Escapes are written anew, so that a search meets each text in one spelling.
        if has_escapes || has_hidden || is_cut {
            let kept = &hidden[..hidden.floor_char_boundary(MAX_TEXT)];
            let literal = serde_json::to_vec(&[kept, if is_cut { "…" } else { "" }].concat())?;
            self.bytes.splice(start - 1.., literal);
        } else {
            self.bytes.push(b'"');
        }
        self.is_cut |= is_cut;
        self.has_hidden |= has_hidden;
        Ok(())
    }
}

impl Write for Line {
    /// Takes the bytes up to the next that matters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let plain = bytes.iter().position(|byte| b"\"\\\n\r".contains(byte)).unwrap_or(bytes.len());
        match (self.string, bytes.first()) {
            (_, None) => return Ok(0),
            (None, _) if self.bytes.len() > MAX_LINE => return Err(io::ErrorKind::FileTooLarge.into()),
            (None, _) if plain > 0 => self.bytes.extend(&bytes[..plain]),
            (Some(start), _) if plain > 0 || self.is_after_backslash => {
                self.is_after_backslash = false;
                self.push(start, &bytes[..plain.max(1)]);
            }
            (None, Some(b'"')) => {
                self.bytes.push(b'"');
                self.string = Some(self.bytes.len());
            }
            // An agent's JSON may be spread over lines.
            (None, _) => {}
            (Some(start), Some(b'"')) => {
                self.string = None;
                self.end_string(start)?;
            }
            (Some(start), _) => {
                self.is_after_backslash = true;
                self.push(start, &bytes[..1]);
            }
        }
        Ok(plain.max(1))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::value::RawValue;
    use serde_json::{Value, json};

    use super::*;

    fn kept(object: &impl Serialize) -> Value {
        let bytes = Line::of(object).unwrap().finish();
        assert!(!bytes[1..bytes.len() - 1].contains(&b'\n'));
        serde_json::from_slice(&bytes).unwrap()
    }

    #[test]
    fn a_token_is_hidden_after_any_escape_and_across_the_cut() {
        let token = format!("ghp_{}", "a1".repeat(18));
        let spelled =
            RawValue::from_string(format!("{{\n\"a\": \"\\u001b\\u0067{}\"\r\n}}", &token[1..])).unwrap();
        assert_eq!(kept(&spelled), json!({"a": "\x1b[hidden by Tenter: token]", "hidden": true}));
        let across = kept(&json!({"a": format!("{} {token}", "x".repeat(MAX_TEXT - 12))}));
        assert!(!across.to_string().contains("ghp_") && across["truncated"] == true);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_is_whole_up_to_the_limit_and_its_start_beyond(
            piece in "[a\"\\\\\n\x01é😀 ]{1,6}",
            length in prop::sample::select(&[10, MAX_TEXT - 4, MAX_TEXT + 4, 8 * MAX_TEXT]),
        ) {
            let text = piece.repeat(length);
            let text = &text[..text.floor_char_boundary(length)];
            let line = kept(&json!({"text": text, "next": "ok"}));
            let is_cut = text.len() > MAX_TEXT;
            let start = &text[..text.floor_char_boundary(MAX_TEXT)];
            prop_assert_eq!(&line["text"], &if is_cut { format!("{start}…") } else { text.to_owned() });
            prop_assert_eq!((line["truncated"] == true, &line["next"]), (is_cut, &json!("ok")));
        }
    }
}
