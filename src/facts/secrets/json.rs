//! Hides the secrets in each string of a JSON text.

use std::io::{self, Write};

use serde::Serialize;

use super::{Hidden, Secrets};
use crate::json;
use crate::text::{Names, lists};

/// Room for a text in the longest escapes, and for a secret that starts just before its end.
const fn most_escaped(max_text: usize) -> usize {
    max_text.saturating_mul(6).saturating_add(4096)
}

/// Takes JSON in pieces, since a call can be many megabytes, and puts it on one line.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Writer<'a> {
    secrets: &'a Secrets,
    /// The fields that stay as they are, with all that is in them.
    whole: Names,
    max_text: usize,
    max_bytes: usize,
    bytes: Vec<u8>,
    /// Where the content of the current string starts, or that of the last one.
    start: usize,
    is_in_string: bool,
    is_after_backslash: bool,
    /// For each bracket that is open, whether it is an object's.
    open: Vec<bool>,
    /// The depth of the field of `whole` that it is in.
    whole_at: Option<usize>,
    has_marks: bool,
    /// A text was cut.
    pub is_cut: bool,
}

impl Secrets {
    pub fn writer(&self) -> Writer<'_> {
        Writer {
            secrets: self,
            whole: "",
            max_text: usize::MAX,
            max_bytes: usize::MAX,
            bytes: Vec::with_capacity(2048),
            start: 0,
            is_in_string: false,
            is_after_backslash: false,
            open: Vec::new(),
            whole_at: None,
            has_marks: false,
            is_cut: false,
        }
    }

    pub fn hide_json(&self, value: &impl Serialize) -> io::Result<Hidden<Vec<u8>>> {
        let mut writer = self.writer();
        serde_json::to_writer(&mut writer, value)?;
        Ok(writer.finish())
    }

    /// The same for a text that is JSON already.
    pub fn hide_in_json(&self, json: &str) -> Hidden<String> {
        let mut writer = self.writer();
        // Without a limit, it takes anything.
        let _ = writer.write_all(json.as_bytes());
        Hidden {
            has_marks: writer.has_marks,
            content: String::from_utf8_lossy(&writer.bytes).into_owned(),
        }
    }
}

impl Writer<'_> {
    /// Only for JSON whose names are all Tenter's own. Those then stay too, whatever a secret spells.
    pub fn keeping_whole(self, whole: Names) -> Self {
        Self { whole, ..self }
    }

    /// Cuts each text at `max_text` bytes, and fails once all of it is over `max_bytes`.
    pub fn cutting(self, max_text: usize, max_bytes: usize) -> Self {
        Self { max_text, max_bytes, ..self }
    }

    pub fn finish(self) -> Hidden<Vec<u8>> {
        Hidden { content: self.bytes, has_marks: self.has_marks }
    }

    fn push(&mut self, part: &[u8]) {
        let room =
            self.start.saturating_add(most_escaped(self.max_text)).saturating_sub(self.bytes.len());
        self.bytes.extend(&part[..part.len().min(room)]);
    }

    fn end_string(&mut self) -> io::Result<()> {
        let escaped = String::from_utf8_lossy(&self.bytes[self.start..]);
        let (has_escapes, is_full) =
            (escaped.contains('\\'), self.bytes.len() - self.start == most_escaped(self.max_text));
        let mut text = if has_escapes {
            // One that ran out of room may end inside an escape.
            let mut ends =
                (0..8).map(|less| escaped.floor_char_boundary(escaped.len().saturating_sub(less)));
            ends.find_map(|end| json::unescape(&escaped[..end])).unwrap_or_default().into()
        } else {
            escaped
        };
        if is_full {
            text.to_mut().push('…');
        }
        let hidden = self.secrets.hide(&text);
        let (has_marks, is_cut) = (hidden.has_marks, hidden.len() > self.max_text || is_full);
        // Where it is to be searched, escapes are written anew, so that each text has one spelling.
        if has_marks || is_cut || (has_escapes && self.max_text < usize::MAX) {
            let kept = &hidden[..hidden.floor_char_boundary(self.max_text)];
            let literal = serde_json::to_vec(&[kept, if is_cut { "…" } else { "" }].concat())?;
            self.bytes.truncate(self.start - 1);
            self.bytes.extend(literal);
        } else {
            self.bytes.push(b'"');
        }
        (self.is_cut, self.has_marks) = (self.is_cut || is_cut, self.has_marks || has_marks);
        Ok(())
    }

    fn is_own_name(&self) -> bool {
        let is_first = matches!(self.bytes[..self.start - 1].last(), Some(b'{' | b','));
        !self.whole.is_empty() && is_first && self.open.last() == Some(&true)
    }

    /// Takes a byte that stands between strings.
    fn follow(&mut self, byte: u8) {
        let is_whole = || {
            let name =
                self.bytes[self.start..].trim_ascii_end().strip_suffix(b"\"").unwrap_or_default();
            str::from_utf8(name)
                .is_ok_and(|name| self.whole.contains(name) && lists(self.whole, name))
        };
        match byte {
            // An agent's JSON may be spread over lines.
            b'\n' | b'\r' => return,
            b'"' => (self.is_in_string, self.start) = (true, self.bytes.len() + 1),
            b':' if self.whole_at.is_none() && is_whole() => self.whole_at = Some(self.open.len()),
            b'{' | b'[' => self.open.push(byte == b'{'),
            b',' | b'}' | b']' => {
                self.whole_at.take_if(|depth| *depth == self.open.len());
                self.open.pop_if(|_| byte != b',');
            }
            _ => {}
        }
        self.bytes.push(byte);
    }
}

impl Write for Writer<'_> {
    /// Takes the bytes up to the next that matters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(first) = bytes.first() else { return Ok(0) };
        if !self.is_in_string {
            if self.bytes.len() > self.max_bytes {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            self.follow(*first);
            return Ok(1);
        }
        let plain =
            bytes.iter().position(|byte| matches!(byte, b'"' | b'\\')).unwrap_or(bytes.len());
        if plain > 0 || self.is_after_backslash || *first == b'\\' {
            self.is_after_backslash = plain == 0 && !self.is_after_backslash;
            self.push(&bytes[..plain.max(1)]);
        } else if self.whole_at.is_some() || self.is_own_name() {
            self.is_in_string = false;
            self.bytes.push(b'"');
        } else {
            self.is_in_string = false;
            self.end_string()?;
        }
        Ok(plain.max(1))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
