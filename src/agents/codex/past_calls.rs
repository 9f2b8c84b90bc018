//! The calls in Codex's session files, as its hooks would have heard of them.

use percent_encoding::percent_decode_str;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::{CENSUS, calls, transcript};
use crate::adapter::transcripts::{Cursor, Transcripts, WrittenCall};
use crate::json::Object;
use crate::text;

pub const TRANSCRIPTS: Transcripts = Transcripts {
    folders: |env| {
        let own = env.folder("CODEX_HOME", ".codex");
        own.iter().flat_map(|own| [own.join("sessions"), own.join("archived_sessions")]).collect()
    },
    read,
};

const NO_ARGUMENTS: &str = "a call lacks its name or arguments";

fn read(line: &Object, cursor: &mut Cursor) -> Result<Vec<WrittenCall>, &'static str> {
    let (item, origin) = (line.object("payload"), &mut cursor.origin);
    let (id, name) = (item.string("call_id"), item.text("name"));
    match (line.string("type").ok_or("it has no type")?.as_str(), item.text("type").as_str()) {
        ("session_meta", _) => {
            origin.session = item.string("session_id").or_else(|| item.string("id"));
            origin.subagent = item.string("id").filter(|id| origin.session.as_ref() != Some(id));
            origin.cwd = item.string("cwd");
        }
        ("turn_context", _) => {
            origin.cwd = item.string("cwd").or(origin.cwd.take());
            origin.model = item.string("model");
        }
        ("response_item", "function_call") => {
            cursor.is_in_a_script &= name == "wait";
            let arguments =
                RawValue::from_string(item.text("arguments")).ok().filter(|_| !name.is_empty());
            let arguments = arguments.ok_or(NO_ARGUMENTS)?;
            return function_call(id, &item.text("namespace"), name, arguments);
        }
        ("response_item", "local_shell_call") => return shell_call(id, &item.object("action")),
        ("response_item", "custom_tool_call") => {
            cursor.is_in_a_script = name == "exec";
            let input = item.string("input").ok_or(NO_ARGUMENTS)?;
            if cursor.is_in_a_script {
                return Err("it is a script, of whose calls only the shell commands are replayed");
            }
            return Ok(vec![with_command(id, &name, &input)]);
        }
        ("event_msg", "item_completed") if cursor.is_in_a_script => {
            return Ok(made_by_a_script(&item.object("item")));
        }
        _ => {}
    }
    Ok(Vec::new())
}

fn function_call(
    id: Option<String>,
    namespace: &str,
    name: String,
    arguments: Box<RawValue>,
) -> Result<Vec<WrittenCall>, &'static str> {
    let name = match name.as_str() {
        "exec_command" | "shell" | "shell_command" => {
            return shell_call(id, &Object::of(&arguments));
        }
        // No hook hears of what is typed into a running program.
        "write_stdin" => return Ok(Vec::new()),
        _ if namespace.starts_with("mcp__") => {
            format!("{}__{name}", namespace.trim_end_matches('_'))
        }
        _ if namespace.is_empty() || CENSUS.tool(&name).is_some() => name,
        _ => format!("{namespace}{name}"),
    };
    Ok(vec![WrittenCall::new(id, name, arguments)])
}

fn with_command(id: Option<String>, name: &str, command: &str) -> WrittenCall {
    let input = to_raw_value(&json!({"command": command})).unwrap_or_default();
    WrittenCall::new(id, name.to_owned(), input)
}

/// The line in a list of words such as `bash -lc LINE`.
fn line_of(words: &[String]) -> String {
    match words {
        [line] => line.clone(),
        [_, option, line] if option == "-lc" || option == "-c" => line.clone(),
        _ => text::shell_line(words),
    }
}

fn shell_call(id: Option<String>, arguments: &Object) -> Result<Vec<WrittenCall>, &'static str> {
    let words =
        arguments.strings("cmd").or_else(|| arguments.strings("command")).ok_or(NO_ARGUMENTS)?;
    let line = line_of(&words);
    let mut folder =
        arguments.string("workdir").unwrap_or_else(|| arguments.text("working_directory"));
    let call = match calls::handed_over(&line) {
        Some((inner, patch)) => {
            folder = std::path::Path::new(&folder).join(inner).to_string_lossy().into_owned();
            with_command(id, "apply_patch", patch)
        }
        None => WrittenCall {
            language: transcript::language(&arguments.text("shell")),
            ..with_command(id, "Bash", &line)
        },
    };
    Ok(vec![WrittenCall { folder, ..call }])
}

fn made_by_a_script(item: &Object) -> Vec<WrittenCall> {
    let is_the_models =
        item.text("type") == "CommandExecution" && item.text("source") != "user_shell";
    let call = |words: Vec<String>| WrittenCall {
        folder: percent_decode_str(item.text("cwd").trim_start_matches("file://"))
            .decode_utf8_lossy()
            .into_owned(),
        ..with_command(item.string("id"), "Bash", &line_of(&words))
    };
    item.strings("command").filter(|_| is_the_models).map(call).into_iter().collect()
}
