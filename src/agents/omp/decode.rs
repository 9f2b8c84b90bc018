use std::time::Duration;

use serde_json::value::RawValue;

use super::census::CENSUS;
use crate::agents::message::{Object, string_of};
use crate::agents::plugin::{self, api_failed, news};
use crate::agents::{Decoded, Incoming, Memory, patch};
use crate::event::{Report, Takes, Tool, ToolKind};

/// The model calls an MCP tool by writing to this path and the tool's name.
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
    // The MCP call inside is reported by itself.
    if mounted_mcp_tool(&call).is_some() {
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

fn mounted_mcp_tool(call: &Object) -> Option<String> {
    let path = call.object("input").string("path").filter(|_| call.text("name") == "write")?;
    path.strip_prefix(MOUNT).filter(|name| name.starts_with("mcp__")).map(str::to_owned)
}

fn tool(incoming: &Incoming) -> Tool {
    let call = incoming.message.object("tool");
    let input = call.object("input");
    if let Some(name) = mounted_mcp_tool(&call) {
        let arguments = RawValue::from_string(input.text("content")).ok();
        return incoming.tool(&CENSUS, call.string("id"), name, arguments.as_deref());
    }
    let mut tool = plugin::tool(incoming, &CENSUS);
    if tool.kind == ToolKind::Read
        && ["http://", "https://"].iter().any(|scheme| input.text("path").starts_with(scheme))
    {
        tool.kind = ToolKind::Web;
    }
    tool.paths.clear();
    if matches!(tool.kind, ToolKind::Edit | ToolKind::Read | ToolKind::Search) {
        for path in named_paths(&input, tool.kind).iter().filter_map(|path| file_of(path, tool.kind)) {
            let path = incoming.absolute(path);
            if !tool.paths.contains(&path) {
                tool.paths.push(path);
            }
        }
    }
    tool
}

/// The edit tool has several formats, and each has its own way to name a file or move one.
fn named_paths(input: &Object, kind: ToolKind) -> Vec<String> {
    let mut paths: Vec<String> = input.string("path").into_iter().collect();
    paths.extend(input.items("paths").into_iter().filter_map(string_of));
    paths.extend(input.objects("edits").filter_map(|edit| edit.string("rename")));
    if kind == ToolKind::Edit {
        let text = input.text("input");
        let moves = text.lines().filter_map(|line| line.strip_prefix("MV "));
        let sections =
            text.lines().filter_map(|line| line.trim().strip_prefix("<SM:EDIT path=\"")?.split('"').next());
        paths.extend(
            patch::paths(&text)
                .chain(moves)
                .chain(sections)
                .map(|path| path.trim().trim_matches(['"', '\'']).to_owned()),
        );
    }
    paths
}

/// The file that Oh-My-Pi takes a path for. None for a URL.
fn file_of(path: &str, kind: ToolKind) -> Option<&str> {
    // A model may copy the header of what it has read: `[path#1A2B]`.
    let header = path.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let path = header.map_or(path, |inner| inner.rsplit_once('#').map_or(inner, |(path, _)| path));
    let path = plugin::forgiven(
        path.strip_prefix(':').filter(|rest| rest.starts_with(['/', '~', '.'])).unwrap_or(path),
    );
    if path.contains("://") {
        return None;
    }
    // A read may select a part: `path:10-20`, `path:raw`.
    let is_selector =
        |part: &str| part == "raw" || part.chars().all(|c| c.is_ascii_digit() || "L-+,".contains(c));
    let mut file = path;
    while let Some((rest, _)) =
        file.rsplit_once(':').filter(|(_, part)| kind != ToolKind::Edit && is_selector(part))
    {
        file = rest;
    }
    Some(file)
}
