use std::time::Duration;

use super::census::CENSUS;
use crate::agents::message::Object;
use crate::agents::plugin::{self, api_failed, news};
use crate::agents::tools::mcp_tool;
use crate::agents::{Decoded, Incoming, Memory, Origin};
use crate::event::{Report, Takes, Tool};

/// The plugin's `cwd` is the folder that OpenCode was opened in, which no call moves.
pub fn origin(message: &Object) -> Option<Origin> {
    plugin::origin(message).map(|origin| Origin { start: origin.cwd.clone(), ..origin })
}

pub fn decode(incoming: &Incoming, _: &mut Memory) -> Decoded {
    let message = incoming.message;
    match message.text("event").as_str() {
        "chat.message" => plugin::prompt(
            message,
            Takes::BLOCK_AND_CONTEXT,
            (message.text("source") == "user").then(|| typed(message)),
        ),
        "reply" => news([Report::Reply { message: message.text("text") }]),
        "retry" => news([api_failed(message, false)]),
        // A plugin cannot open OpenCode's approval dialog.
        "tool.execute.before" => Decoded {
            takes: Takes { rewrite: true, ..Takes::BLOCK },
            ..plugin::tool_call(message, tool(incoming))
        },
        "tool.execute.after" => plugin::tool_done(message, Takes::BLOCK_AND_CONTEXT, tool(incoming)),
        "tool.error" => plugin::tool_done(message, Takes::NOTICE, tool(incoming)),
        "permission.asked" => plugin::permission(tool(incoming)),
        "permission.replied" | "question.rejected" => news([Report::DialogClosed]),
        "turn.end" => match (message.text("reason").as_str(), message.text("finish").as_str()) {
            // With no error and no last word, the user has denied a call or cut a retry short.
            ("MessageAbortedError", _) | ("", "" | "tool-calls") => news([Report::Interrupted]),
            ("", _) => plugin::finished(message, Takes::BLOCK),
            _ => news([api_failed(message, true)]),
        },
        "session.compacted" => news([Report::Compacted {
            trigger: message.string("reason").unwrap_or_else(|| "auto".to_owned()),
        }]),
        "session.end" => {
            let takes = Takes { patience: Duration::from_secs(super::SHUTDOWN_SECONDS), ..Takes::NOTHING };
            Decoded::new(takes, [Report::Ended { reason: message.text("reason") }])
        }
        _ => Decoded::NOTHING,
    }
}

/// `opencode run` puts each argument that holds a space in quotes.
fn typed(message: &Object) -> String {
    let args: Vec<String> = message.get("args").unwrap_or_default();
    args.iter().filter(|arg| arg.contains(' ')).fold(message.text("text"), |text, arg| {
        text.replacen(&format!("\"{}\"", arg.replace('"', "\\\"")), arg, 1)
    })
}

/// An MCP tool is named `<server>_<tool>`, so only the list of servers tells it from a plugin's.
fn tool(incoming: &Incoming) -> Tool {
    let servers: Vec<String> = incoming.message.get("mcp").unwrap_or_default();
    let prefix =
        |server: &String| server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_") + "_";
    match plugin::tool(incoming, &CENSUS) {
        tool if tool.unknown.as_ref() == Some(&tool.name)
            && servers.iter().any(|server| tool.name.starts_with(&prefix(server))) =>
        {
            mcp_tool(tool.id, tool.name, tool.input.as_deref())
        }
        tool => tool,
    }
}
