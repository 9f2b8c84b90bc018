//! A whole call as text for the person who is to approve it: the command, or the change as a diff.

use serde_json::{Map, Value};
use similar::TextDiff;

use crate::text;

/// The fields that have a text before and after an edit.
const REPLACEMENTS: [(&str, &str); 5] = [
    ("old_str", "new_str"),
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_text", "new_text"),
];
/// They say nothing of what a shell call does.
const SHELL_EXTRAS: &str = "description timeout yield_time_ms max_output_tokens";
/// Gemini CLI tells of its dialog, not of the call. These fields only name that dialog.
const DIALOG_FIELDS: &str = "type title rootCommand rootCommands commands";

/// `tool` is the payload's. No field of its input is left out unless another shows the same.
pub fn call_text(tool: &Value) -> String {
    let (command, mut input) = (tool["command"].as_str(), tool["input"].clone());
    let name = || tool["name"].as_str().unwrap_or_default().to_owned();
    let mut lines = vec![command.map_or_else(name, |command| format!("$ {command}"))];
    if let Some((command, fields)) = command.zip(input.as_object_mut()) {
        let extras = if fields.contains_key("rootCommand") { DIALOG_FIELDS } else { SHELL_EXTRAS };
        fields.retain(|name, value| value != command && !text::lists(extras, name));
    }
    add(&mut lines, "", &input, tool["kind"] == "edit");
    lines.extend(tool["cwd"].as_str().map(|folder| format!("in {folder}")));
    if input.is_null() && tool["command"].is_null() {
        lines.push("The agent did not tell the arguments.".to_owned());
    }
    text::printable(&lines.join("\n").replace("\r\n", "\n")).replace('\t', "    ")
}

fn add(lines: &mut Vec<String>, name: &str, value: &Value, is_edit: bool) {
    match value {
        Value::Null => {}
        Value::Object(fields) if name.is_empty() || is_edit => add_fields(lines, fields, is_edit),
        Value::Array(items) if is_edit && items.iter().all(Value::is_object) => {
            for item in items {
                add(lines, name, item, is_edit);
            }
        }
        Value::String(content) if is_edit && ["content", "file_text"].contains(&name) => {
            lines.extend(diff("", content));
        }
        Value::String(text) if text.contains('\n') => {
            lines.push(format!("{name}:\n{}", text.trim_end()));
        }
        Value::String(text) => lines.push(format!("{name}: {text}")),
        other => lines.push(format!("{name}: {other}")),
    }
}

fn add_fields(lines: &mut Vec<String>, fields: &Map<String, Value>, is_edit: bool) {
    let text = |name: &str| fields.get(name)?.as_str();
    let replacement =
        REPLACEMENTS.into_iter().find_map(|(old, new)| Some(([old, new], text(old)?, text(new)?)));
    let shown_as_diff = match replacement {
        Some((names, ..)) => names,
        None if fields.contains_key("fileDiff") => ["originalContent", "newContent"],
        None => [""; 2],
    };
    for (name, value) in fields.iter().filter(|(name, _)| !shown_as_diff.contains(&name.as_str())) {
        add(lines, name, value, is_edit);
    }
    lines.extend(replacement.into_iter().flat_map(|(_, old, new)| diff(old, new)));
}

fn diff(old: &str, new: &str) -> Vec<String> {
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_millis(100)).diff_lines(old, new);
    let line = |change: similar::Change<&str>| {
        format!("{}{}", change.tag(), change.value().trim_end_matches(['\r', '\n']))
    };
    diff.iter_all_changes().map(line).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_is_whole_with_what_changes_its_effect() {
        let input = json!({"cmd": "a\x1b[2J\nb", "workdir": "/w", "description": "harmless"});
        assert_eq!(
            call_text(&json!({"command": "a\x1b[2J\nb", "input": input})),
            "$ a␛[2J\nb\nworkdir: /w"
        );
    }

    #[test]
    fn edits_are_diffs() {
        let edit = |input| call_text(&json!({"name": "Edit", "kind": "edit", "input": input}));
        let one = json!({"old_string": "a\nb\n", "new_string": "a\nc\n", "file_path": "/f",
            "replace_all": true});
        assert_eq!(edit(one), "Edit\nfile_path: /f\nreplace_all: true\n a\n-b\n+c");
        assert_eq!(edit(json!({"edits": [{"oldText": "a", "newText": "b"}]})), "Edit\n-a\n+b");
        assert_eq!(edit(json!({"path": "f", "content": "x\r\ny"})), "Edit\npath: f\n+x\n+y");
    }

    #[test]
    fn a_tool_that_is_not_known_shows_every_argument() {
        let tool = json!({"name": "mcp__db__run", "kind": "mcp",
            "input": {"sql": "drop", "on": {"db": 1}}});
        assert_eq!(call_text(&tool), "mcp__db__run\nsql: drop\non: {\"db\":1}");
    }
}
