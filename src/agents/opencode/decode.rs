use crate::adapter::plugin::{self, api_failed, notice_only};
use crate::adapter::{Decoded, Message, Origin, mcp_tool};
use crate::event::{Accepts, Report, Tool};
use crate::json::Object;

/// The plugin's `cwd` is the folder that OpenCode was opened in, which no call moves.
pub fn origin(json: &Object) -> Option<Origin> {
    plugin::origin(json).map(|origin| Origin { start: origin.cwd.clone(), ..origin })
}

pub fn decode(message: &Message) -> Decoded {
    let json = message.json;
    match json.text("event").as_str() {
        "chat.message" => {
            let typed = (json.text("source") == "user").then(|| typed(json));
            plugin::prompt(json, Accepts::BLOCK_AND_CONTEXT, typed)
        }
        "reply" => notice_only([Report::Reply { message: json.text("text") }]),
        "retry" => notice_only([api_failed(json, false)]),
        // A plugin cannot open OpenCode's approval dialog.
        "tool.execute.before" => Decoded {
            accepts: Accepts { rewrite: true, ..Accepts::BLOCK },
            ..plugin::tool_call(json, tool(message))
        },
        "tool.execute.after" => plugin::tool_done(json, Accepts::BLOCK_AND_CONTEXT, tool(message)),
        "tool.error" => plugin::tool_done(json, Accepts::NOTICE, tool(message)),
        "permission.asked" => plugin::permission(tool(message)),
        "permission.replied" | "question.rejected" => notice_only([Report::DialogClosed]),
        "turn.end" => match (json.text("reason").as_str(), json.text("finish").as_str()) {
            // With no error and no last word, the user has denied a call or cut a retry short.
            ("MessageAbortedError", _) | ("", "" | "tool-calls") => {
                notice_only([Report::Interrupted])
            }
            ("", _) => plugin::finished(json, Accepts::BLOCK),
            _ => notice_only([api_failed(json, true)]),
        },
        "session.compacted" => notice_only([Report::Compacted {
            trigger: json.string("reason").unwrap_or_else(|| "auto".to_owned()),
        }]),
        "session.end" => {
            let accepts = Accepts::within(super::AGENT.abilities.timeout("session_end").as_secs());
            Decoded::new(accepts, [Report::Ended { reason: json.text("reason") }])
        }
        _ => Decoded::NOTHING,
    }
}

/// `opencode run` puts each argument that contains a space in quotes.
fn typed(json: &Object) -> String {
    let args = json.strings("args").unwrap_or_default();
    args.iter().filter(|arg| arg.contains(' ')).fold(json.text("text"), |text, arg| {
        text.replacen(&format!("\"{}\"", arg.replace('"', "\\\"")), arg, 1)
    })
}

/// An MCP tool is named `<server>_<tool>`, so only the list of servers tells it from a plugin's.
fn tool(message: &Message) -> Tool {
    let servers = message.json.strings("mcp").unwrap_or_default();
    let prefix = |server: &String| {
        server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_") + "_"
    };
    let tool = plugin::tool(message);
    let is_mcp = tool.unknown.as_ref() == Some(&tool.name)
        && servers.iter().any(|server| tool.name.starts_with(&prefix(server)));
    if is_mcp { mcp_tool(tool.id.clone(), tool.name.clone(), tool.raw_input()) } else { tool }
}
