//! Makes a payload fit into one command-line argument.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Payload;
use super::command_line::CommandLine;
use crate::json::Copier;
use crate::os::paths;

const MAX_ARGUMENT: usize = CommandLine::Unix.max_bytes();
/// The longest string of each attempt.
const STRING_LIMITS: [usize; 3] = [16 << 10, 1 << 10, 64];
/// The fields that say what and where an event is, and are never cut.
const WHOLE: [&str; 6] = ["event", "agent", "session", "time", "cwd", "project"];

fn copy(string_limit: usize, write: impl Fn(&mut Copier) -> io::Result<()>) -> Option<String> {
    let mut cutter = Copier::new(string_limit, MAX_ARGUMENT);
    write(&mut cutter).ok()?;
    Some(String::from_utf8_lossy(&cutter.copy).into_owned())
}

/// Returns `$4`, and whether the command and the paths in it are whole.
pub fn argument(payload: &Payload, line: CommandLine) -> (String, bool) {
    let render = |limit| copy(limit, |out| payload.write(false, out));
    if let Some(whole) = render(usize::MAX).and_then(|whole| line.json(whole)) {
        return (whole, true);
    }
    // The lines of an edit repeat its input, so they are the first to go.
    if let Some(tool) = payload.event.tool().filter(|tool| tool.added.is_some()) {
        let event =
            super::payload::with_tool(payload.event, tool.without_lines().into_owned().into());
        return argument(&Payload { event: &event, ..*payload }, line);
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
    let render = |limit| copy(limit, |out| out.write_all(json.as_bytes()));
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
        header["tool"] = json!({"id": tool.id, "name": tool.name, "kind": tool.kind,
            "unsure": tool.unsure, "input": null});
    }
    header
}
