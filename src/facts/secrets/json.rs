//! Hides the secrets in each string of a JSON text.

use std::io::{self, Write};

use serde::Serialize;

use super::{Hidden, Secrets};
use crate::json::{self, Copied, Copier};
use crate::text::{Names, lists};

/// Takes JSON in pieces, since a call can be many megabytes, and puts it on one line.
pub struct Writer<'a> {
    secrets: &'a Secrets,
    /// The fields that stay as they are, with all that is in them.
    whole: Names,
    max_text: usize,
    copier: Copier,
    /// Where the last string starts in the copy.
    last: usize,
    /// For each bracket that is open, whether it is an object's.
    open: Vec<bool>,
    /// The depth of the field of `whole` that it is in.
    whole_at: Option<usize>,
    is_in_the_tool: bool,
    /// Where the list of an edit's lines starts in the copy, if it is in one.
    lines_at: Option<usize>,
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
            copier: Copier::new(usize::MAX, usize::MAX),
            last: 0,
            open: Vec::new(),
            whole_at: None,
            is_in_the_tool: false,
            lines_at: None,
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
            content: String::from_utf8_lossy(&writer.copier.copy).into_owned(),
        }
    }
}

impl Writer<'_> {
    /// Only for JSON whose names are all Tenter's own. Those then stay too, whatever a secret
    /// spells.
    pub fn keeping_whole(self, whole: Names) -> Self {
        Self { whole, ..self }
    }

    /// Cuts each text at `max_text` bytes, and fails once all of it is over `max_bytes`.
    pub fn cutting(self, max_text: usize, max_bytes: usize) -> Self {
        // Room for the longest escapes, and for a secret that starts just before the end.
        let most_escaped = max_text.saturating_mul(6).saturating_add(4096);
        Self { max_text, copier: Copier::new(most_escaped, max_bytes), ..self }
    }

    pub fn finish(self) -> Hidden<Vec<u8>> {
        Hidden { content: self.copier.copy, has_marks: self.has_marks }
    }

    /// `is_full` says that the copier has had to cut it.
    fn hide_last_string(&mut self, is_full: bool) -> io::Result<()> {
        let copy = &mut self.copier.copy;
        let escaped = String::from_utf8_lossy(&copy[self.last + 1..copy.len() - 1]);
        let has_escapes = escaped.contains('\\');
        let text =
            if has_escapes { json::unescape(&escaped).unwrap_or_default().into() } else { escaped };
        let hidden = self.secrets.hide(&text);
        let (has_marks, is_cut) = (hidden.has_marks, hidden.len() > self.max_text || is_full);
        // Where it is to be searched, escapes are written anew, so that each text has one spelling.
        if has_marks || is_cut || (has_escapes && self.max_text < usize::MAX) {
            let kept = &hidden[..hidden.floor_char_boundary(self.max_text)];
            let literal = serde_json::to_vec(&[kept, if is_cut { "…" } else { "" }].concat())?;
            copy.truncate(self.last);
            copy.extend(literal);
        }
        self.is_cut |= is_cut;
        self.has_marks |= has_marks;
        Ok(())
    }

    fn last_is_own_name(&self) -> bool {
        let is_first = matches!(self.copier.copy[..self.last].last(), Some(b'{' | b','));
        !self.whole.is_empty() && is_first && self.open.last() == Some(&true)
    }

    /// Takes a byte that stands between strings.
    fn follow(&mut self, byte: u8) {
        let (copy, depth) = (&mut self.copier.copy, self.open.len());
        match byte {
            b':' if self.whole_at.is_none() => {
                let name = str::from_utf8(&copy[self.last..]).unwrap_or_default();
                let name = name.trim_end_matches([':', ' ', '\t']).trim_matches('"');
                if depth == 1 {
                    self.is_in_the_tool = name == "tool";
                } else if depth == 2 && self.is_in_the_tool && matches!(name, "added" | "removed") {
                    self.lines_at = Some(copy.len());
                }
                self.whole_at =
                    (self.whole.contains(name) && lists(self.whole, name)).then_some(depth);
            }
            b'{' | b'[' => self.open.push(byte == b'{'),
            b',' | b'}' | b']' => {
                self.whole_at.take_if(|own| *own == depth);
                // One line of a key looks like no secret, so those lists are left out.
                if let Some(start) = self.lines_at.take_if(|_| depth == 2) {
                    copy.splice(start..copy.len() - 1, *b"null");
                }
                self.open.pop_if(|_| byte != b',');
            }
            _ => {}
        }
    }
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        match self.copier.take(&mut rest)? {
            Some(Copied::Byte(byte)) => self.follow(byte),
            Some(Copied::String { start, is_cut }) => {
                self.last = start;
                if self.whole_at.is_none() && !self.last_is_own_name() {
                    self.hide_last_string(is_cut)?;
                }
            }
            None => {}
        }
        Ok(bytes.len() - rest.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
