//! Turns a hook's message into reports.

use std::sync::Arc;

use super::{Dialect, HookEvent, Meaning};
use crate::adapter::{Decoded, Memory, Message, Origin};
use crate::event::{Report, ToolKind};
use crate::json::Object;

pub fn origin(json: &Object) -> Option<Origin> {
    json.has("hook_event_name").then(|| Origin {
        session: json.string("session_id"),
        subagent: json.string("agent_id"),
        cwd: json.string("cwd"),
        start: None,
        model: json.string("model"),
    })
}

impl Dialect {
    pub fn plain_decode(&self, message: &Message, memory: &mut Memory) -> Decoded {
        let (json, HookEvent { meaning, mut accepts, .. }) = (message.json, self.event(message.json));
        let mut tool = || {
            let tool =
                message.tool(json.string("tool_use_id"), json.text("tool_name"), json.raw("tool_input"));
            // "Allow" would skip a question, with no answer to it.
            accepts.allow &= tool.kind != ToolKind::Ask;
            Arc::new(tool)
        };
        let last_words = || json.text("last_assistant_message");
        let reports = match meaning {
            Meaning::SessionStart if json.text("source") == "compact" => self.after_compaction(memory),
            Meaning::SessionStart => Report::start(json.text("source")),
            Meaning::SessionEnd => vec![Report::Ended { reason: json.text("reason") }],
            Meaning::Prompt => vec![Report::Prompt { text: json.text("prompt") }],
            Meaning::ToolCall | Meaning::InlineCommand => vec![Report::ToolCall(tool())],
            Meaning::Permission => vec![Report::Permission(tool())],
            Meaning::ToolDone => {
                let tool = tool();
                let (ok, output) = (self.result)(json, &tool);
                // Without a text of the agent's own there is nothing to replace.
                accepts.output &= output.is_some();
                vec![Report::ToolDone {
                    tool,
                    ok,
                    output: output.unwrap_or_else(|| json.prose("tool_response")).into(),
                }]
            }
            Meaning::ToolFailed => {
                vec![Report::ToolDone { tool: tool(), ok: false, output: json.text("error").into() }]
            }
            Meaning::Question => vec![Report::Question { detail: json.text("message") }],
            Meaning::DialogClosed => vec![Report::DialogClosed],
            Meaning::BeforeCompaction => {
                memory.insert("trigger".to_owned(), json.text("trigger"));
                Vec::new()
            }
            Meaning::Compacted => vec![Report::Compacted { trigger: json.text("trigger") }],
            Meaning::SubagentStart => vec![Report::SubagentStarted],
            Meaning::SubagentStop => vec![Report::SubagentStopped { message: last_words() }],
            Meaning::Stop => {
                // A shell in the background, such as a dev server, may never end.
                let waits = json.objects("background_tasks").any(|task| task.text("type") == "subagent");
                let stop = Report::Stop { message: last_words(), again: json.flag("stop_hook_active") };
                // It is the only model reply that these hooks report.
                vec![Report::Reply { message: last_words() }, if waits { Report::Waiting } else { stop }]
            }
            Meaning::StopFailure => {
                let error = json.string("last_assistant_message").unwrap_or_else(|| json.text("error"));
                vec![Report::ApiFailed { error, fatal: true }]
            }
            Meaning::Interrupt => vec![Report::Interrupted],
            Meaning::Other => Vec::new(),
        };
        Decoded::new(accepts, reports)
    }

    /// The start after a compaction is the first message that can give the model context. It reports
    /// the compaction, unless another event has.
    fn after_compaction(&self, memory: &mut Memory) -> Vec<Report> {
        if self.events.iter().any(|event| event.meaning == Meaning::Compacted) {
            return Vec::new();
        }
        vec![Report::Compacted { trigger: memory.remove("trigger").unwrap_or_else(|| "auto".to_owned()) }]
    }
}
