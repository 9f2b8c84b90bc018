use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::census::CENSUS;
use crate::agents::message::{Object, string_of};
use crate::agents::{Decoded, Incoming, Memory, Origin, hook_json};
use crate::event::{Answer, Report, Takes, Tool, ToolKind};
use crate::text;

const HURRIED: Takes = Takes { patience: Duration::from_secs(super::HURRIED_SECONDS), ..Takes::NOTHING };
/// In the memory: the latest hook messages, and the entries that each came through.
const RECENT: &str = "recent";

pub fn origin(message: &Object) -> Option<Origin> {
    if message.text("type") != "agent-turn-complete" {
        return hook_json::origin(message);
    }
    // `notify` also fires for subagents, which have no client, and for the thread that invents a title.
    let first = message.items("input-messages").first().copied().and_then(string_of).unwrap_or_default();
    (message.has("client") && !first.starts_with("Generate a concise, single-line task tit")).then(|| {
        Origin { session: message.string("thread-id"), cwd: message.string("cwd"), ..Origin::default() }
    })
}

pub fn decode(incoming: &Incoming, memory: &mut Memory) -> Decoded {
    let message = incoming.message;
    let event = hook_json::event_name(message);
    if event.is_empty() {
        // Where the hooks run, `notify` has nothing to add.
        let stop = Report::Stop { message: message.text("last-assistant-message"), again: false };
        return Decoded::new(Takes::NOTHING, (!memory.contains_key(RECENT)).then_some(stop));
    }
    if is_copy(incoming, memory) {
        return Decoded::NOTHING;
    }
    let tool = || Arc::new(tool(incoming));
    match event.as_str() {
        // The first chance for context after a compaction.
        "SessionStart" if message.text("source") == "compact" => Decoded::new(Takes::CONTEXT, []),
        "SessionStart" => Decoded::new(Takes::CONTEXT, hook_json::started(message.text("source"))),
        "SessionEnd" => Decoded::new(HURRIED, [Report::Ended { reason: message.text("reason") }]),
        "UserPromptSubmit" if !message.has("agent_id") => {
            Decoded::new(Takes::BLOCK_AND_CONTEXT, [Report::Prompt { text: message.text("prompt") }])
        }
        // Codex runs a tool that a hook asks about. An "allow" waits for its permission request.
        "PreToolUse" => {
            Decoded::new(Takes { rewrite: true, ..Takes::BLOCK_AND_CONTEXT }, [Report::ToolCall(tool())])
        }
        "PermissionRequest" => {
            Decoded::new(Takes { allow: true, ..Takes::BLOCK }, [Report::Permission(tool())])
        }
        "PostToolUse" => {
            let (tool, output) = (tool(), result_text(message));
            // Codex tells of no shell command's exit code.
            let patch_failed = tool.kind == ToolKind::Edit
                && output.starts_with("Exit code:")
                && !output.starts_with("Exit code: 0");
            let ok = !patch_failed && !message.object("tool_response").flag("isError");
            let takes = Takes { output: true, ..Takes::BLOCK_AND_CONTEXT };
            Decoded::new(takes, [Report::ToolDone { tool, ok, output: output.into() }])
        }
        "PostCompact" => {
            Decoded::new(Takes::NOTICE, [Report::Compacted { trigger: message.text("trigger") }])
        }
        "SubagentStart" => Decoded::new(Takes::NOTHING, [Report::SubagentStarted]),
        "SubagentStop" => Decoded::new(
            Takes::BLOCK,
            [Report::SubagentStopped { message: message.text("last_assistant_message") }],
        ),
        "Stop" => Decoded::new(Takes::BLOCK, hook_json::stopped(message)),
        "Interrupt" => Decoded::new(HURRIED, [Report::Interrupted]),
        _ => Decoded::NOTHING,
    }
}

/// Codex sends each message to every entry, the user's and a project's alike. The first to arrive
/// deals with it. The same message through the same entry again is a new occurrence.
fn is_copy(incoming: &Incoming, memory: &mut Memory) -> bool {
    const REMEMBERED: usize = 16;
    let digest = format!("{:x}", text::fingerprint(&incoming.message.source()));
    let via = format!("+{}", incoming.via.chars().find(char::is_ascii_alphabetic).unwrap_or('u'));
    let mut recent: Vec<String> =
        memory.get(RECENT).into_iter().flat_map(|list| list.split(' ')).map(str::to_owned).collect();
    let original =
        recent.iter_mut().rfind(|seen| seen.starts_with(&digest)).filter(|seen| !seen.contains(&via));
    let is_copy = original.map(|seen| seen.push_str(&via)).is_some();
    if !is_copy {
        recent.push(digest + &via);
    }
    memory.insert(RECENT.to_owned(), recent[recent.len().saturating_sub(REMEMBERED)..].join(" "));
    is_copy
}

fn tool(incoming: &Incoming) -> Tool {
    let message = incoming.message;
    incoming.tool(
        &CENSUS,
        message.string("tool_use_id"),
        message.text("tool_name"),
        message.raw("tool_input"),
    )
}

/// Of an MCP tool's result, the model also gets embedded files and the structured part.
fn result_text(message: &Object) -> String {
    let result = message.object("tool_response");
    let files = result.objects("content").filter_map(|block| block.object("resource").string("text"));
    let structured = result.raw("structuredContent").map(|raw| raw.get().to_owned());
    let mut text = message.prose("tool_response");
    for more in files.chain(structured) {
        if !text.contains(&more) {
            text = if text.is_empty() { more } else { format!("{text}\n{more}") };
        }
    }
    text
}

pub fn answer(message: &Object, answer: &Answer) -> Value {
    if hook_json::event_name(message) == "PostToolUse" {
        return hook_json::in_place_of_result(message, answer).finish();
    }
    let mut output = hook_json::claude_style(message, answer);
    if answer.rewritten.is_some() {
        // Codex takes a rewrite only with this word, which approves nothing.
        output.set("permissionDecision", "allow");
    }
    output.finish()
}
