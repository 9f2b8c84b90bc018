use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::adapter::dialect::{self, Dialect, Meaning, either};
use crate::adapter::{
    Decoded, IN_EDITOR, Memory, Message, Origin, mcp_tool, subagents, transcripts,
};
use crate::draft::Draft;
use crate::event::{Accepts, Answer, Decision, Report, Tool, ToolKind};
use crate::json::Object;
use crate::os::wait;
use crate::text;

/// In the memory: a turn has not reported its end. The value is its last error.
const AT_WORK: &str = "at_work";
const WRITTEN_WITHIN: Duration = Duration::from_secs(1);

/// A subagent's messages have its own id as the session's, beside that of its parent.
pub fn origin(json: &Object) -> Option<Origin> {
    let own = || json.string(either(json, "session_id", "sessionId"));
    let session = json.string("parent_agent_id").or_else(own);
    let subagent = json.string(either(json, "agent_id", "agentId"));
    Some(Origin { session, subagent, ..dialect::origin(json)? })
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let json = message.json;
    let event = dialect.event(json);
    let decoded = match (event.meaning, json.string("agent_id")) {
        (Meaning::Prompt, Some(subagent)) => {
            subagents::remember(memory, &subagent);
            Decoded::new(Accepts::NOTHING, [Report::SubagentStarted])
        }
        // `SubagentStop` follows.
        (Meaning::Stop, Some(_)) => Decoded::NOTHING,
        _ if event.name == "ErrorOccurred" && json.text("error_context") == "model_call" => {
            let error = json.object("error").text("message");
            let error =
                Object::salvage(&error).0.string("message").unwrap_or_else(|| error.clone());
            // It calls an error recoverable even when it does not try again. Its screen tells.
            let fatal = !json.flag("recoverable");
            Decoded::new(Accepts::NOTHING, [Report::ApiFailed { error, fatal }])
        }
        _ => dialect.plain_decode(message, memory),
    };
    if memory.contains_key(IN_EDITOR) { in_editor(json, decoded, memory) } else { decoded }
}

/// There it ends the session after each turn, which is all that tells of an interrupt or of a final
/// error. It also takes an "ask" for a no.
fn in_editor(json: &Object, mut decoded: Decoded, memory: &mut Memory) -> Decoded {
    decoded.accepts.ask = false;
    match decoded.reports.last() {
        Some(Report::Prompt { .. } | Report::ToolCall(_)) => {
            memory.insert(AT_WORK.to_owned(), String::new());
        }
        Some(Report::ApiFailed { error, fatal: false }) => {
            memory.insert(AT_WORK.to_owned(), text::one_line(error, 200));
        }
        Some(Report::Stop { .. } | Report::ApiFailed { .. }) => drop(memory.remove(AT_WORK)),
        Some(Report::Ended { .. }) if json.text("reason") != "user_exit" => {
            let end = |error| match &*json.text("reason") {
                "error" => Report::ApiFailed { error, fatal: true },
                _ => Report::Interrupted,
            };
            decoded.reports = memory.remove(AT_WORK).map(end).into_iter().collect();
        }
        _ => {}
    }
    decoded
}

pub fn tool(message: &Message) -> Tool {
    let (name, input) = (message.json.text("tool_name"), message.json.raw("tool_input"));
    // Only an MCP tool has a hyphen, after its server's name.
    if name.contains('-') {
        return mcp_tool(None, name, input);
    }
    // The patch tool takes a plain text.
    let patch = input.filter(|input| name == "Edit" && input.get().starts_with('"'));
    let patch = patch.and_then(|patch| Draft::default().with("input", patch).into_raw());
    message.tool(None, name, patch.as_deref().or(input))
}

pub fn result(json: &Object, tool: &Tool) -> (Option<bool>, Option<String>) {
    let output = json.object("tool_result").text("text_result_for_llm");
    let last = output.lines().next_back().unwrap_or_default();
    let has_ended = last.starts_with("<shellId:") && last.contains("exit code");
    let ok = if has_ended {
        Some(last.ends_with("exit code 0>"))
    } else {
        (tool.kind != ToolKind::Shell).then_some(true)
    };
    (ok, Some(output))
}

pub fn last_words(json: &Object) -> String {
    let reply = |line: &Object| {
        (line.text("type") == "assistant.message").then(|| line.object("data").text("content"))
    };
    let written = || {
        let file = PathBuf::from(json.string("transcript_path")?);
        // Copilot does not wait for its transcript to be written, in which this hook's start
        // follows the reply.
        let is_this_hook = |line: &Object| match line.text("type").as_str() {
            "hook.start" => Some(line.object("data").text("hookType") == "agentStop"),
            "hook.end" | "user.message" | "assistant.turn_start" => Some(false),
            _ => None,
        };
        wait::until(WRITTEN_WITHIN, Duration::from_millis(5), || {
            transcripts::last_of(&file, is_this_hook)?.then_some(())
        });
        transcripts::last_of(&file, reply)
    };
    json.string("last_assistant_message").or_else(written).unwrap_or_default()
}

/// Its fields are all at the top, and a notice is a line of its own before them.
pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let meaning = dialect.event(json).meaning;
    let is_result = matches!(meaning, Meaning::ToolDone | Meaning::ToolFailed);
    let permission = |word, reason| {
        vec![("permissionDecision", json!(word)), ("permissionDecisionReason", json!(reason))]
    };
    let mut fields = match (&answer.decision, meaning) {
        (Decision::Block(reason), _) if is_result => vec![("additionalContext", json!(reason))],
        (Decision::Block(reason), Meaning::ToolCall) => permission("deny", reason),
        (Decision::Block(reason), _) => {
            vec![("decision", json!("block")), ("reason", json!(reason))]
        }
        (Decision::Ask(reason), _) => permission("ask", reason),
        (Decision::Allow, _) => vec![("permissionDecision", json!("allow"))],
        (Decision::Pass, _) => Vec::new(),
    };
    fields.extend(answer.context.as_ref().map(|context| ("additionalContext", json!(context))));
    let result =
        |output| ("modifiedResult", json!({"resultType": "success", "textResultForLlm": output}));
    fields.extend(answer.output.as_ref().map(result));
    let fields =
        Draft::of(&Value::from_iter(fields)).with_some("modifiedArgs", answer.new_input()).finish();

    let is_shown = matches!(meaning, Meaning::Prompt | Meaning::ToolCall);
    let unshown = answer.block_reason().filter(|_| !is_shown);
    let notice = unshown.into_iter().chain(answer.notice.as_deref()).join("\n");
    let progress = json!({"type": "progress", "message": text::printable(&notice)});
    if notice.is_empty() { fields } else { format!("{progress}\n{fields}") }
}
