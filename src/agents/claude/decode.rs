use std::sync::Arc;

use super::census::CENSUS;
use super::{output, tasks};
use crate::agents::message::Object;
use crate::agents::{Decoded, Incoming, Memory, hook_json};
use crate::event::{Report, Takes, Tool, ToolKind};

/// Other agents run the hooks in Claude's settings too. One odd field alone could be Claude's own.
pub fn foreign(message: &Object) -> Option<&'static str> {
    let marks = [("Cursor", ["cursor_version", "conversation_id"]), ("Grok", ["hookEventName", "sessionId"])];
    marks
        .into_iter()
        .find(|(_, fields)| fields.iter().all(|field| message.has(field)))
        .map(|(agent, _)| agent)
}

pub fn decode(incoming: &Incoming, memory: &mut Memory) -> Decoded {
    let message = incoming.message;
    let tool = || Arc::new(tool(incoming));
    tasks::remember(message, memory);
    match hook_json::event_name(message).as_str() {
        // Of the three hooks around a compaction, only this one can give the model context.
        "SessionStart" if message.text("source") == "compact" => {
            let trigger = memory.remove("trigger").unwrap_or_else(|| "auto".to_owned());
            Decoded::new(Takes::CONTEXT, [Report::Compacted { trigger }])
        }
        "PreCompact" => {
            memory.insert("trigger".to_owned(), message.text("trigger"));
            Decoded::NOTHING
        }
        "SessionStart" => Decoded::new(Takes::CONTEXT, hook_json::started(message.text("source"))),
        "SessionEnd" => Decoded::new(Takes::NOTHING, [Report::Ended { reason: message.text("reason") }]),
        "UserPromptSubmit" => match message.text("prompt") {
            text if tasks::is_report(message, &text, memory) => {
                Decoded::new(Takes::CONTEXT, [Report::Working])
            }
            text => Decoded::new(Takes::BLOCK_AND_CONTEXT, [Report::Prompt { text }]),
        },
        "PreToolUse" => {
            // "Allow" would skip a question, with no answer to it.
            let tool = tool();
            Decoded::new(
                Takes { allow: tool.kind != ToolKind::Ask, input: true, ..Takes::EVERYTHING },
                [Report::ToolCall(tool)],
            )
        }
        // A command in the text of a skill or a slash command. Claude can only leave it out.
        "PreSkillShellCommand" => {
            Decoded::new(Takes { block: true, ..Takes::NOTHING }, [Report::ToolCall(tool())])
        }
        "PermissionRequest" => {
            let tool = tool();
            let takes = Takes { allow: tool.kind != ToolKind::Ask, input: true, ..Takes::BLOCK };
            Decoded::new(takes, [Report::Permission(tool)])
        }
        "PostToolUse" => {
            let text = output::text(message);
            let takes = Takes { output: text.is_some(), ..Takes::BLOCK_AND_CONTEXT };
            let output = text.unwrap_or_else(|| message.prose("tool_response")).into();
            Decoded::new(takes, [Report::ToolDone { tool: tool(), ok: true, output }])
        }
        // Claude ignores a replacement of this output.
        "PostToolUseFailure" => Decoded::new(
            Takes::BLOCK_AND_CONTEXT,
            [Report::ToolDone { tool: tool(), ok: false, output: message.text("error").into() }],
        ),
        "Elicitation" => Decoded::new(Takes::NOTHING, [Report::Question { detail: message.text("message") }]),
        "ElicitationResult" => Decoded::new(Takes::NOTHING, [Report::DialogClosed]),
        "SubagentStart" => Decoded::new(Takes::NOTHING, [Report::SubagentStarted]),
        // A compaction runs as a subagent with no type.
        "SubagentStop" if message.string("agent_type").is_some() => Decoded::new(
            Takes::BLOCK,
            [Report::SubagentStopped { message: message.text("last_assistant_message") }],
        ),
        "Stop" => {
            let [reply, stop] = hook_json::stopped(message);
            // A shell in the background, such as a dev server, may never end.
            let waits = message.objects("background_tasks").any(|task| task.text("type") == "subagent");
            // Context at this point would restart the turn.
            Decoded::new(Takes::BLOCK, [reply, if waits { Report::Waiting } else { stop }])
        }
        "StopFailure" => {
            let error = message.string("last_assistant_message").unwrap_or_else(|| message.text("error"));
            Decoded::new(Takes::NOTHING, [Report::ApiFailed { error, fatal: true }])
        }
        "Interrupt" => Decoded::new(Takes::NOTHING, [Report::Interrupted]),
        _ => Decoded::NOTHING,
    }
}

fn tool(incoming: &Incoming) -> Tool {
    let message = incoming.message;
    let name = message.text("tool_name");
    incoming.tool(&CENSUS, message.string("tool_use_id"), name, message.raw("tool_input"))
}
