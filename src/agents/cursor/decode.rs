use serde_json::json;

use crate::adapter::dialect::{self, Dialect, Meaning};
use crate::adapter::{Decoded, Memory, Message, Origin, mcp_tool};
use crate::event::{Accepts, Answer, Report, Tool, ToolKind};
use crate::json::Object;
use crate::text;

/// In the memory: the model's last reply.
const REPLY: &str = "reply";
const MAX_REPLY_CHARS: usize = 32_000;

/// The user's hooks start in `~/.cursor`, and most messages name only the workspace.
pub fn origin(json: &Object) -> Option<Origin> {
    let start = json.strings("workspace_roots").and_then(|roots| roots.into_iter().next());
    let (session, cwd) =
        (json.string("conversation_id"), json.string("cwd").or_else(|| start.clone()));
    let subagent = json.string("subagent_id").or_else(|| json.string("subagent_type"));
    Some(Origin { session, subagent, cwd, start, ..dialect::origin(json)? })
}

pub fn tool(message: &Message) -> Tool {
    let json = message.json;
    let (id, name, input) =
        (json.string("tool_use_id"), json.text("tool_name"), json.raw("tool_input"));
    if name.starts_with("MCP:") { mcp_tool(id, name, input) } else { message.tool(id, name, input) }
}

/// The output of a shell command is JSON, with its exit code.
pub fn result(json: &Object, tool: &Tool) -> (Option<bool>, Option<String>) {
    let output = json.prose("tool_output");
    let code = || Object::salvage(&output).0.raw("exitCode").map(|code| code.get() == "0");
    (if tool.kind == ToolKind::Shell { code() } else { Some(true) }, Some(output))
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let (json, event) = (message.json, dialect.event(message.json));
    let report = match (event.meaning, json.text("status").as_str()) {
        (Meaning::SessionStart, _) => Report::Started { source: "startup".to_owned() },
        (Meaning::Stop | Meaning::SubagentStop, "aborted") => {
            return Decoded::new(Accepts::NOTHING, [Report::Interrupted]);
        }
        (Meaning::Stop | Meaning::SubagentStop, "error") => {
            let error = "the turn ended in an error".to_owned();
            return Decoded::new(Accepts::NOTHING, [Report::ApiFailed { error, fatal: true }]);
        }
        (Meaning::Stop, _) => {
            let again = json.get::<u32>("loop_count").is_some_and(|count| count > 0);
            Report::Stop { message: memory.remove(REPLY).unwrap_or_default(), again }
        }
        // A call that was denied has not run.
        (Meaning::ToolFailed, _) if json.text("failure_type") == "permission_denied" => {
            return Decoded::NOTHING;
        }
        (Meaning::ToolFailed, _) => Report::ToolDone {
            tool: tool(message).into(),
            ok: Some(false),
            output: json.text("error_message").into(),
        },
        _ if event.name == "afterAgentResponse" => {
            let message = json.text("text");
            memory.insert(REPLY.to_owned(), text::clip(&message, MAX_REPLY_CHARS).into_owned());
            Report::Reply { message }
        }
        _ => return dialect.plain_decode(message, memory),
    };
    Decoded::new(event.accepts, [report])
}

pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let fields = match (dialect.event(json).meaning, answer.block_reason()) {
        (Meaning::ToolCall, Some(reason)) => {
            json!({"permission": "deny", "user_message": reason, "agent_message": reason})
        }
        (Meaning::Prompt, Some(reason)) => json!({"continue": false, "user_message": reason}),
        (Meaning::Stop | Meaning::SubagentStop, Some(reason)) => {
            json!({"followup_message": reason})
        }
        (Meaning::Compacted, _) => json!({"user_message": answer.notice}),
        (_, reason) => json!({"additional_context": reason.or(answer.context.as_deref())}),
    };
    fields.to_string()
}
