use std::time::Duration;

use serde_json::value::RawValue;

use super::census::{CENSUS, DEVICES};
use crate::agents::message::Object;
use crate::agents::plugin::{self, api_failed, news};
use crate::agents::{Decoded, Incoming, Memory};
use crate::event::{Report, Takes, Tool};

/// The model calls MCP tools, and rare ones of its own, by writing to this path and the tool's name.
const MOUNT: &str = "xd://";

pub fn decode(incoming: &Incoming, _: &mut Memory) -> Decoded {
    let message = incoming.message;
    let (reason, finish, is_subagent) =
        (message.text("reason"), message.text("finish"), message.has("subagent"));
    match message.text("event").as_str() {
        "session_start" | "agent_start" if is_subagent => news([Report::SubagentStarted]),
        "session_start" | "session_switch" | "session_branch" => {
            news(plugin::started(message, reason == "new"))
        }
        "session_shutdown" => {
            let reason = match reason.as_str() {
                "" => "exit",
                "new" => "clear",
                other => other,
            };
            let takes = Takes { patience: Duration::from_secs(super::SHUTDOWN_SECONDS), ..Takes::NOTHING };
            Decoded::new(takes, [Report::Ended { reason: reason.to_owned() }])
        }
        // Unlike `/new`, this keeps the session's id.
        "command" if message.text("text").trim() == "/clear" => news([Report::Cleared]),
        "input" | "before_agent_start" => {
            Decoded::new(Takes::BLOCK_AND_CONTEXT, [Report::Prompt { text: message.text("text") }])
        }
        "agent_start" => news([Report::Working]),
        "message_end" if finish != "error" && finish != "aborted" => {
            news([Report::Reply { message: message.text("text") }])
        }
        "auto_retry_start" => news([api_failed(message, false)]),
        "tool_call" | "tool_result" => tool_event(incoming),
        "tool_approval_requested" => plugin::permission(tool(incoming)),
        "dialog_opened" => news([Report::Question { detail: message.text("text") }]),
        "dialog_closed" | "tool_approval_resolved" => news([Report::DialogClosed]),
        "session_stop" => plugin::finished(message, Takes::BLOCK),
        // The plugin sends this only for a run that had no `session_stop`.
        "agent_end" => match finish.as_str() {
            "stop" if !is_subagent && message.get::<u32>("background") > Some(0) => news([Report::Waiting]),
            _ if message.flag("continues") => Decoded::NOTHING,
            "error" => news([api_failed(message, true)]),
            "aborted" | "toolUse" => news([Report::Interrupted]),
            // A subagent that stops without a result is reminded to hand one in.
            _ if is_subagent => Decoded::NOTHING,
            _ => plugin::finished(message, Takes::NOTICE),
        },
        "session_compact" => news([Report::Compacted { trigger: reason }]),
        _ => Decoded::NOTHING,
    }
}

fn tool_event(incoming: &Incoming) -> Decoded {
    let message = incoming.message;
    let (call, is_result) = (message.object("tool"), message.text("event") == "tool_result");
    let input = call.object("input");
    if mounted_tool(&call).is_some_and(|name| is_reported_again(&name)) {
        return Decoded::NOTHING;
    }
    // A subagent hands in its result with this call, so denying it sends the subagent back.
    // With a list of types, it is only a part of the result.
    if call.text("name") == "yield" {
        if is_result || !input.items("type").is_empty() {
            return Decoded::NOTHING;
        }
        let message = input.string("error").unwrap_or_else(|| input.prose("data"));
        return Decoded::new(Takes::BLOCK, [Report::SubagentStopped { message }]);
    }
    if is_result {
        plugin::tool_done(message, Takes::BLOCK_AND_CONTEXT, tool(incoming))
    } else {
        plugin::tool_call(message, tool(incoming))
    }
}

/// The tool behind a write to the mount.
fn mounted_tool(call: &Object) -> Option<String> {
    let path = call.object("input").string("path").filter(|_| call.text("name") == "write")?;
    path.strip_prefix(MOUNT).map(str::to_owned)
}

/// Oh-My-Pi reports the call of a mounted tool once more, under its own name. Of a name that
/// Tenter does not know, it cannot be told whether it is a tool's or a device's.
fn is_reported_again(name: &str) -> bool {
    name.starts_with("mcp__")
        || CENSUS.tool(name).is_some()
        || (CENSUS.ignores_tool(name) && !DEVICES.contains(&name))
}

fn tool(incoming: &Incoming) -> Tool {
    let call = incoming.message.object("tool");
    let Some(name) = mounted_tool(&call) else { return plugin::tool(incoming, &CENSUS) };
    let arguments = RawValue::from_string(call.object("input").text("content")).ok();
    incoming.tool(&CENSUS, call.string("id"), name, arguments.as_deref().or(call.raw("input")))
}
