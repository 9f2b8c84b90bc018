use std::borrow::Cow;

use super::{calls, transcript};
use crate::adapter::dialect::{self, Dialect, Meaning};
use crate::adapter::{Decoded, Memory, Message, Origin};
use crate::event::{Accepts, Report, Tool, ToolKind};
use crate::json::{Object, string_of};

const MAX_SEARCHES: usize = 16;

pub fn origin(json: &Object) -> Option<Origin> {
    if json.text("type") != "agent-turn-complete" {
        return dialect::origin(json);
    }
    // `notify` also fires for subagents, which have no client, and for the thread that invents a
    // title.
    let first = json.items("input-messages").next().and_then(string_of).unwrap_or_default();
    let is_for_a_title = first.starts_with("Generate a concise, single-line task tit");
    let (session, cwd) = (json.string("thread-id"), json.string("cwd"));
    (json.has("client") && !is_for_a_title).then(|| Origin { session, cwd, ..Origin::default() })
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let json = message.json;
    if json.string("hook_event_name").is_none() {
        // Where the hooks run, `notify` has nothing to add.
        let stop = Report::Stop { message: json.text("last-assistant-message"), again: false };
        let is_news = !dialect::has_heard_a_hook(memory);
        return Decoded::new(Accepts::NOTHING, is_news.then_some(stop));
    }
    let is_for_a_subagent = dialect.event(json).meaning == Meaning::Prompt && json.has("agent_id");
    if is_for_a_subagent {
        return Decoded::NOTHING;
    }
    let mut decoded = dialect.plain_decode(message, memory);
    if let [Report::ToolCall(call)] = &decoded.reports[..]
        && call.kind == ToolKind::Shell
        && let Some(edit) = calls::unreported_edit(message, call)
    {
        decoded.reports.push(Report::ToolCall(edit.into()));
    }
    Decoded { is_ephemeral: !json.has("transcript_path"), ..decoded }
}

pub fn result(json: &Object, tool: &Tool) -> (Option<bool>, Option<String>) {
    let output = result_text(json);
    let ok = match tool.kind {
        ToolKind::Shell => transcript::exit_code(json).map(|code| code == 0),
        ToolKind::Edit if output.starts_with("Exit code:") => {
            Some(output.starts_with("Exit code: 0"))
        }
        _ => Some(!json.object("tool_response").flag("isError")),
    };
    (ok, Some(output))
}

/// Of an MCP tool's result, the model also gets embedded files and the structured part.
fn result_text(json: &Object) -> String {
    let result = json.object("tool_response");
    let files =
        result.objects("content").filter_map(|block| block.object("resource").string("text"));
    let structured = result.raw("structuredContent").map(|raw| Cow::Borrowed(raw.get()));
    let mut text = json.prose("tool_response");
    // Each search is one through all of the text.
    for (more, number) in files.map(Cow::Owned).chain(structured).zip(0..) {
        if number >= MAX_SEARCHES || !text.contains(&*more) {
            text.reserve(more.len() + 1);
            text.extend([if text.is_empty() { "" } else { "\n" }, &more]);
        }
    }
    text
}
