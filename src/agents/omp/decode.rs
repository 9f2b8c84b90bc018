use serde_json::value::RawValue;

use super::census::{CENSUS, DEVICES};
use crate::adapter::plugin::{self, api_failed, notice_only};
use crate::adapter::{Decoded, Message};
use crate::event::{Accepts, Report, Tool};
use crate::json::Object;
use crate::text::lists;

/// The model calls MCP tools, and rare ones of its own, by writing to this path and the tool's
/// name.
const MOUNT: &str = "xd://";

pub fn decode(message: &Message) -> Decoded {
    let json = message.json;
    let (reason, finish, is_subagent) =
        (json.text("reason"), json.text("finish"), json.has("subagent"));
    match json.text("event").as_str() {
        "session_start" | "agent_start" if is_subagent => notice_only([Report::SubagentStarted]),
        "session_start" | "session_switch" | "session_branch" => {
            notice_only(plugin::started(json, reason == "new"))
        }
        "session_shutdown" => {
            let reason = match reason.as_str() {
                "" => "exit",
                "new" => "clear",
                other => other,
            };
            let accepts = Accepts::within(super::AGENT.abilities.timeout("session_end").as_secs());
            Decoded::new(accepts, [Report::Ended { reason: reason.to_owned() }])
        }
        // Unlike `/new`, this keeps the session's id.
        "command" if json.text("text").trim() == "/clear" => notice_only([Report::Cleared]),
        "input" | "before_agent_start" => {
            Decoded::new(Accepts::BLOCK_AND_CONTEXT, [Report::Prompt { text: json.text("text") }])
        }
        "agent_start" => notice_only([Report::Working]),
        "message_end" if finish != "error" && finish != "aborted" => {
            notice_only([Report::Reply { message: json.text("text") }])
        }
        "auto_retry_start" => notice_only([api_failed(json, false)]),
        "tool_call" | "tool_result" => tool_event(message),
        "tool_approval_requested" => plugin::permission(tool(message)),
        "dialog_opened" => notice_only([Report::Question { detail: json.text("text") }]),
        "dialog_closed" | "tool_approval_resolved" => notice_only([Report::DialogClosed]),
        "session_stop" => plugin::finished(json, Accepts::BLOCK),
        // The plugin sends this only for a run that had no `session_stop`.
        "agent_end" => match finish.as_str() {
            "stop" if !is_subagent && json.get::<u32>("background") > Some(0) => {
                notice_only([Report::Waiting])
            }
            _ if json.flag("continues") => Decoded::NOTHING,
            "error" => notice_only([api_failed(json, true)]),
            "aborted" | "toolUse" => notice_only([Report::Interrupted]),
            // A subagent that stops without a result is reminded to hand one in.
            _ if is_subagent => Decoded::NOTHING,
            _ => plugin::finished(json, Accepts::NOTICE),
        },
        "session_compact" => notice_only([Report::Compacted { trigger: reason }]),
        _ => Decoded::NOTHING,
    }
}

fn tool_event(message: &Message) -> Decoded {
    let json = message.json;
    let (call, is_result) = (json.object("tool"), json.text("event") == "tool_result");
    let input = call.object("input");
    if mounted_tool(&call).is_some_and(|name| is_reported_again(&name)) {
        return Decoded::NOTHING;
    }
    // A subagent hands in its result with this call, so denying it sends the subagent back.
    // With a list of types, it is only a part of the result.
    if call.text("name") == "yield" {
        if is_result || input.items("type").next().is_some() {
            return Decoded::NOTHING;
        }
        let result = input.string("error").unwrap_or_else(|| input.prose("data"));
        return Decoded::new(Accepts::BLOCK, [Report::SubagentStopped { message: result }]);
    }
    if is_result {
        plugin::tool_done(json, Accepts::BLOCK_AND_CONTEXT, tool(message))
    } else {
        plugin::tool_call(json, tool(message))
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
        || (CENSUS.ignores_tool(name) && !lists(DEVICES, name))
}

fn tool(message: &Message) -> Tool {
    let call = message.json.object("tool");
    let Some(name) = mounted_tool(&call) else { return plugin::tool(message) };
    let arguments = RawValue::from_string(call.object("input").text("content")).ok();
    message.tool(call.string("id"), name, arguments.as_deref().or(call.raw("input")))
}
