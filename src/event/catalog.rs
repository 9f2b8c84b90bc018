//! The built-in events, and what makes a name an event's name.

use serde::Serialize;

use crate::problem::Problem;

#[derive(Debug, Serialize)]
pub struct EventInfo {
    pub name: &'static str,
    pub when: &'static str,
    pub fields: &'static [&'static str],
    /// What a failed gate does, beyond skipping the event's other scripts.
    pub gate: Option<&'static str>,
}

const fn event(
    name: &'static str,
    when: &'static str,
    fields: &'static [&'static str],
    gate: &'static str,
) -> EventInfo {
    EventInfo { name, when, fields, gate: if gate.is_empty() { None } else { Some(gate) } }
}

#[rustfmt::skip]
pub const CATALOG: &[EventInfo] = &[
    event("session_start", "a session is new or resumed", &["source"],
        "refuses prompts until fixed"),
    event("session_end", "the session is over", &["reason"], ""),
    event("session_clear", "the user cleared the session", &[], ""),
    event("user_message", "the user sent a prompt", &["prompt"], "refuses the prompt"),
    event("agent_run_start", "the agent starts on a prompt", &[], "refuses the prompt"),
    event("tool_use", "before any tool", &["tool"], "denies the call"),
    event("mcp_call", "before an MCP tool", &["tool"], "denies the call"),
    event("permission_request", "the agent asks for approval", &["tool"], "denies the call"),
    event("tool_result", "after a tool", &["tool", "ok", "output"], "tells the model why"),
    event("api_response", "a model reply arrived", &["message"], ""),
    event("api_error", "a model call failed", &["error"], ""),
    event("subagent_complete", "a subagent finished", &["message", "attempt"],
        "sends it back to work"),
    event("agent_complete", "the agent finished its turn", &["message", "paths", "attempt"],
        "sends it back to work"),
    event("agent_cancelled", "the user interrupted", &[], ""),
    event("agent_idle", "the agent waits for a prompt", &["reason"], ""),
    event("compact", "the conversation was compacted", &["trigger"], ""),
    event("hook_failed", "a gate failed", &["failed_event", "hook", "exit_code", "reason", "tool"],
        ""),
    event("status_change", "the session's status changed", &["from", "status", "reason", "detail"],
        ""),
    event("alert", "the user is being alerted",
        &["title", "body", "status", "reason", "host", "branch", "pane", "request"],
        "silences the built-in alert"),
];

pub fn info(name: &str) -> Option<&'static EventInfo> {
    CATALOG.iter().find(|event| event.name == name)
}

/// Accepts any name that may have a folder and be emitted.
pub fn check_name(name: &str) -> Result<(), Problem> {
    if matches!(name, "all" | "logs") {
        return Err(Problem::usage(
            format!("`{name}` is a reserved folder, not an event"),
            "choose another name; `tenter events` lists the built-in ones",
        ));
    }
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    if name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(allowed)
        && name.len() <= 255
    {
        return Ok(());
    }
    Err(Problem::usage(
        format!("{name:?} is not an event name"),
        "use a letter, then letters, digits, `_`, `-` or `.`; `tenter events` lists the \
         built-in ones",
    ))
}
