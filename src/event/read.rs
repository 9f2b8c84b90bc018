//! Reads an event back from its payload.

use super::{Alert, Event, State};
use crate::json::Object;

impl Event {
    /// `None` if the payload of a built-in event lacks its tool or its status.
    pub fn read(name: &str, payload: &Object) -> Option<Self> {
        let text = |field| payload.text(field);
        let (tool, status) = (payload.get("tool"), payload.get("status"));
        let (attempt, reason) =
            (payload.get("attempt").unwrap_or(1), payload.get("reason").and_then(State::reason));
        Some(match name {
            "session_start" => Self::SessionStart { source: text("source") },
            "session_end" => Self::SessionEnd { reason: text("reason") },
            "session_clear" => Self::SessionClear {},
            "user_message" => Self::UserMessage { prompt: text("prompt") },
            "agent_run_start" => Self::AgentRunStart {},
            "tool_use" => Self::ToolUse { tool: tool? },
            "mcp_call" => Self::McpCall { tool: tool? },
            "permission_request" => Self::PermissionRequest { tool: tool? },
            "tool_result" => Self::ToolResult {
                tool: tool?,
                ok: payload.get("ok"),
                output: text("output").into(),
            },
            "api_response" => Self::ApiResponse { message: text("message") },
            "api_error" => Self::ApiError { error: text("error") },
            "subagent_complete" => Self::SubagentComplete { message: text("message"), attempt },
            "agent_complete" => {
                let paths = payload.strings("paths").unwrap_or_default();
                let unsure = payload.string("unsure");
                Self::AgentComplete { message: text("message"), paths, attempt, unsure }
            }
            "agent_cancelled" => Self::AgentCancelled {},
            "agent_idle" => Self::AgentIdle { reason },
            "compact" => Self::Compact { trigger: text("trigger") },
            "hook_failed" => {
                let ([failed_event, hook, reason], exit_code) =
                    (["failed_event", "hook", "reason"].map(text), payload.get("exit_code"));
                Self::HookFailed { failed_event, hook, exit_code, reason, tool }
            }
            "status_change" => Self::StatusChange {
                from: payload.get("from"),
                status: status?,
                reason,
                detail: text("detail"),
            },
            "alert" => Self::Alert(Alert {
                title: text("title"),
                body: text("body"),
                status: status?,
                reason,
                host: text("host"),
                branch: payload.string("branch"),
                pane: payload.string("pane"),
                request: payload.get("request"),
            }),
            name => Self::Named { name: name.to_owned() },
        })
    }
}
