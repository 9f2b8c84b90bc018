//! Makes a payload fit into one command-line argument.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Payload;
use super::command_line::CommandLine;
use crate::os::paths;

const MAX_ARGUMENT: usize = CommandLine::Unix.max_bytes();
/// The longest string of each attempt.
const STRING_LIMITS: [usize; 3] = [16 << 10, 1 << 10, 64];
/// The fields that say what and where an event is, and are never cut.
const WHOLE: [&str; 6] = ["event", "agent", "session", "time", "cwd", "project"];

/// Returns `$4`, and whether the command and the paths in it are whole.
pub fn argument(payload: &Payload, line: CommandLine) -> (String, bool) {
    let render = |string_limit| {
        let mut cutter = Cutter { string_limit, ..Cutter::default() };
        payload
            .write(false, &mut cutter)
            .ok()
            .map(|()| String::from_utf8_lossy(&cutter.kept).into_owned())
    };
    if let Some(whole) = render(usize::MAX).and_then(|whole| line.json(whole)) {
        return (whole, true);
    }
    let parsed =
        |limit| serde_json::from_str::<Value>(&render(limit)?).ok().filter(Value::is_object);
    let header = header(payload);
    let attempts = || STRING_LIMITS.into_iter().filter_map(parsed).chain([header.clone()]);
    let tool = payload.tool();
    let judged =
        tool.map_or(0, |tool| tool.command.iter().chain(&tool.paths).map(String::len).sum());
    for keep_tool in [true, false].into_iter().filter(|keep| !keep || judged < line.max_bytes()) {
        for mut value in attempts() {
            value["truncated"] = true.into();
            for name in WHOLE.into_iter().filter(|_| payload.given.is_none()) {
                value[name] = header[name].clone();
            }
            if let Some(tool) = tool.filter(|_| keep_tool && value["tool"].is_object()) {
                value["tool"]["command"] = json!(tool.command);
                value["tool"]["paths"] = json!(tool.paths);
                // Their words may have been cut.
                value["tool"]["commands"] = Value::Null;
                value["tool"]["shell"] = Value::Null;
            }
            if !keep_tool && value["tool"].is_object() {
                value["tool"]["unsure"] = "it was cut to fit into `$4`; stdin has all of it".into();
                (value["tool"]["commands"], value["tool"]["shell"]) = (Value::Null, Value::Null);
            }
            if let Some(text) = line.json(value.to_string()) {
                return (text, keep_tool);
            }
        }
    }
    (json!({"v": 1, "truncated": true}).to_string(), tool.is_none())
}

/// A payload's JSON with its long strings cut, if it is over the limit of an argument.
pub fn cut(json: &str) -> String {
    let render = |string_limit| {
        let mut cutter = Cutter { string_limit, ..Cutter::default() };
        cutter
            .write_all(json.as_bytes())
            .ok()
            .map(|()| String::from_utf8_lossy(&cutter.kept).into_owned())
    };
    [usize::MAX]
        .into_iter()
        .chain(STRING_LIMITS)
        .find_map(render)
        .unwrap_or_else(|| json.to_owned())
}

/// The last resort, for a payload that is long even without long strings.
fn header(payload: &Payload) -> Value {
    let mut header = json!({
        "v": 1,
        "event": payload.event.name(),
        "agent": payload.agent,
        "session": payload.session,
        "time": payload.time,
        "cwd": paths::text(payload.cwd),
        "project": paths::text(payload.project),
        "subagent": payload.subagent,
    });
    if let Some(tool) = payload.tool() {
        header["tool"] = json!({"id": tool.id, "name": tool.name, "kind": tool.kind, "unsure": tool.unsure, "input": null});
    }
    header
}

/// Copies JSON text, cutting each string on the way, and fails once the copy is too long.
#[derive(Default)]
struct Cutter {
    kept: Vec<u8>,
    string_limit: usize,
    /// How much of the current string has passed, if inside one.
    in_string: Option<usize>,
    after_backslash: bool,
    /// Where the current string is known to be whole: not inside a character or an escape.
    safe_end: usize,
    escape_left: u8,
}

impl Cutter {
    fn push(&mut self, byte: u8) {
        let Some(length) = self.in_string else {
            self.in_string = (byte == b'"').then_some(0);
            return self.kept.push(byte);
        };
        let escaped = std::mem::replace(&mut self.after_backslash, false);
        if byte == b'"' && !escaped {
            if length > self.string_limit {
                self.kept.truncate(self.safe_end);
                self.kept.extend("…".as_bytes());
            }
            (self.in_string, self.escape_left) = (None, 0);
            return self.kept.push(byte);
        }
        self.after_backslash = byte == b'\\' && !escaped;
        self.in_string = Some(length + 1);
        if length > self.string_limit {
            return;
        }
        if self.escape_left == 0 && !escaped && byte & 0xc0 != 0x80 {
            self.safe_end = self.kept.len();
        }
        // One more than the four digits, which keeps a surrogate pair together.
        self.escape_left =
            if escaped && byte == b'u' { 5 } else { self.escape_left.saturating_sub(1) };
        self.kept.push(byte);
    }
}

impl Write for Cutter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let too_long = || io::Error::from(io::ErrorKind::ArgumentListTooLong);
        if self.string_limit == usize::MAX {
            if self.kept.len() + bytes.len() > MAX_ARGUMENT {
                return Err(too_long());
            }
            self.kept.extend_from_slice(bytes);
            return Ok(bytes.len());
        }
        let mut rest = bytes;
        while !rest.is_empty() {
            // Of a string that is cut already, only its end matters.
            if self.in_string.is_some_and(|length| length > self.string_limit)
                && !self.after_backslash
            {
                rest = &rest[memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len())..];
            }
            let Some(byte) = rest.split_off_first() else { break };
            self.push(*byte);
            if self.kept.len() > MAX_ARGUMENT {
                return Err(too_long());
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_never_splits_a_character_or_an_escape() {
        let json = r#"{"a":"xé\n\"\\\ud83d\ude00y😀z\u00e9\u00e9 tail tail tail","b":"ok"}"#;
        let whole: Value = serde_json::from_str(json).unwrap();
        for string_limit in 2..45 {
            let mut cutter = Cutter { string_limit, ..Cutter::default() };
            cutter.write_all(json.as_bytes()).unwrap();
            let cut: Value = serde_json::from_slice(&cutter.kept).unwrap();
            let kept = cut["a"].as_str().unwrap().strip_suffix('…').unwrap();
            assert!(whole["a"].as_str().unwrap().starts_with(kept), "{string_limit}: {kept}");
            assert_eq!(cut["b"], "ok");
        }
    }
}
