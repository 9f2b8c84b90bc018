//! Turns a hook's message into reports.

use std::sync::Arc;

use super::{Dialect, HookEvent, Meaning, dialogs};
use crate::adapter::{Decoded, Memory, Message, Origin};
use crate::event::{Report, Tool, ToolKind};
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

/// The name of a field that agents spell in two ways.
pub fn either<'a>(json: &Object, usual: &'a str, other: &'a str) -> &'a str {
    if json.has(usual) { usual } else { other }
}

/// Nothing in it tells how a shell command has ended.
pub fn plain_result(json: &Object, tool: &Tool) -> (Option<bool>, Option<String>) {
    let has_failed = json.object("tool_response").flag("isError");
    (
        (has_failed || tool.kind != ToolKind::Shell).then_some(!has_failed),
        Some(json.prose("tool_response")),
    )
}

impl Dialect {
    pub fn plain_decode(&self, message: &Message, memory: &mut Memory) -> Decoded {
        let (json, HookEvent { meaning, mut accepts, .. }) =
            (message.json, self.event(message.json));
        let mut tool = || {
            let tool = (self.tool)(message);
            // "Allow" would skip a question, with no answer to it.
            accepts.allow &= tool.kind != ToolKind::Ask;
            Arc::new(tool)
        };
        let last_words = || (self.last_words)(json);
        let reports = match meaning {
            Meaning::SessionStart if json.text("source") == "compact" => {
                self.after_compaction(memory)
            }
            Meaning::SessionStart if json.text("source") == "new" => {
                Report::start("startup".to_owned())
            }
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
                let output = output.unwrap_or_else(|| json.prose("tool_response")).into();
                vec![Report::ToolDone { tool, ok, output }]
            }
            Meaning::ToolFailed => {
                let output = json.text("error").into();
                vec![Report::ToolDone { tool: tool(), ok: Some(false), output }]
            }
            Meaning::Question => vec![Report::Question { detail: json.text("message") }],
            Meaning::DialogShown => {
                let is_approval = json.text(either(json, "notification_type", "notificationType"))
                    == "permission_prompt";
                let call =
                    is_approval.then(|| dialogs::shown(&json.text("message"), memory)).flatten();
                call.map(|call| Report::Permission(Arc::new(call))).into_iter().collect()
            }
            Meaning::DialogClosed => vec![Report::DialogClosed],
            Meaning::BeforeCompaction => {
                memory.insert("trigger".to_owned(), json.text("trigger"));
                Vec::new()
            }
            Meaning::Compacted => {
                vec![Report::Compacted { trigger: json.text(either(json, "trigger", "source")) }]
            }
            Meaning::SubagentStart => vec![Report::SubagentStarted],
            Meaning::SubagentStop => vec![Report::SubagentStopped { message: last_words() }],
            Meaning::Stop => {
                // A shell in the background, such as a dev server, may never end.
                let is_a_subagent = |task: Object| match task.string("type") {
                    Some(kind) => kind == "subagent",
                    None => task.text("status") == "running",
                };
                let tasks = either(json, "background_tasks", "backgroundTasks");
                let waits = json.objects(tasks).any(is_a_subagent);
                let (message, again) =
                    (last_words(), json.flag(either(json, "stop_hook_active", "stopHookActive")));
                let stop = Report::Stop { message: message.clone(), again };
                // It is the only model reply that these hooks report.
                vec![Report::Reply { message }, if waits { Report::Waiting } else { stop }]
            }
            Meaning::StopFailure => {
                let error = Some(last_words())
                    .filter(|words| !words.is_empty())
                    .unwrap_or_else(|| json.text("error"));
                vec![Report::ApiFailed { error, fatal: true }]
            }
            Meaning::Interrupt => vec![Report::Interrupted],
            Meaning::Other => Vec::new(),
        };
        for report in &reports {
            match report {
                Report::ToolDone { tool, .. } => dialogs::forget(tool, memory),
                Report::Stop { .. } | Report::Prompt { .. } => dialogs::forget_all(memory),
                _ => {}
            }
        }
        Decoded::new(accepts, reports)
    }

    /// The start after a compaction is the first message that can give the model context. It
    /// reports the compaction, unless another event has.
    fn after_compaction(&self, memory: &mut Memory) -> Vec<Report> {
        if self.hooks_into(Meaning::Compacted) {
            return Vec::new();
        }
        vec![Report::Compacted {
            trigger: memory.remove("trigger").unwrap_or_else(|| "auto".to_owned()),
        }]
    }
}
