//! The calls that `tenter run` reports under ACP, where Gemini calls no hook for them. The protocol
//! has no arguments, so they are put together from what the editor is to show.

use std::sync::Arc;

use serde_json::json;
use serde_json::value::to_raw_value;

use crate::adapter::dialect::Dialect;
use crate::adapter::{Decoded, Message, RELAYED_CALL, mcp_tool};
use crate::event::{Accepts, Answer, Decision, Report, Tool};
use crate::json::Object;

pub fn decode(message: &Message) -> Decoded {
    let call = message.json.object("call");
    let tool = Arc::new(Tool { is_relayed: true, ..tool(message, &call) });
    if call.text("status") == "pending" {
        let accepts =
            Accepts { allow: true, block: true, notice_in_reason: true, ..Accepts::NOTHING };
        return Decoded::new(accepts, [Report::ToolCall(tool.clone()), Report::Permission(tool)]);
    }
    let output = texts(&call, "output").collect::<Vec<_>>().join("\n").into();
    let has_failed = call.text("status") == "failed";
    // Nothing tells a command's exit code.
    let ok = (has_failed || tool.command.is_none()).then_some(!has_failed);
    Decoded::new(Accepts::NOTHING, [Report::ToolDone { tool, ok, output }])
}

pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    if answer.decision == Decision::Allow && json.text("hook_event_name") == RELAYED_CALL {
        return json!({"decision": "allow"}).to_string();
    }
    dialect.plain_answer(json, answer)
}

fn texts<'a>(call: &Object<'a>, list: &str) -> impl Iterator<Item = String> + use<'a> {
    call.objects(list).filter_map(|part| part.object("content").string("text"))
}

fn tool(message: &Message, call: &Object) -> Tool {
    let (id, title) = (call.string("toolCallId"), call.text("title"));
    let mcp = call.object("_meta").object("gemini-cli").object("mcp");
    let diff = call.objects("content").find(|part| part.text("type") == "diff");
    let known = |name: &str, input| {
        message.tool(id.clone(), name.to_owned(), to_raw_value(&input).ok().as_deref())
    };
    let mut unread = match (&*call.text("kind"), diff) {
        ("execute", _) => {
            let note = texts(call, "content").next().unwrap_or_default();
            let folder = note.strip_prefix("[in ").and_then(|rest| {
                rest.split_once("] ").map(|(folder, _)| folder).or(rest.strip_suffix(']'))
            });
            return known("run_shell_command", json!({"command": title, "dir_path": folder}));
        }
        (_, Some(diff)) => {
            let (path, content) = (diff.text("path"), diff.text("newText"));
            let mut tool = known("write_file", json!({"file_path": path, "content": content}));
            // Gemini has resolved it already.
            tool.paths = vec![message.absolute(&path)];
            return tool;
        }
        ("fetch", _) => return known("web_fetch", json!({"prompt": title})),
        _ if mcp.has("tool_name") => {
            let name = format!("mcp_{}_{}", mcp.text("server_name"), mcp.text("tool_name"));
            mcp_tool(id, name, None)
        }
        _ => Tool { id, name: title, ..Tool::default() },
    };
    unread.mark_paths_unsure("Gemini does not tell an editor its arguments");
    unread
}
