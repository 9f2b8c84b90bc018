use crate::adapter::{Decoded, Memory, Message, Origin};
use crate::claude_hooks::dialect::{self, Dialect, Meaning};
use crate::event::{Accepts, Report, Tool, ToolKind};
use crate::json::{Object, string_of};
use crate::text;

/// In the memory: the latest hook messages, and the entries that each came through.
const RECENT: &str = "recent";

pub fn origin(json: &Object) -> Option<Origin> {
    if json.text("type") != "agent-turn-complete" {
        return dialect::origin(json);
    }
    // `notify` also fires for subagents, which have no client, and for the thread that invents a title.
    let first = json.items("input-messages").first().copied().and_then(string_of).unwrap_or_default();
    (json.has("client") && !first.starts_with("Generate a concise, single-line task tit")).then(|| Origin {
        session: json.string("thread-id"),
        cwd: json.string("cwd"),
        ..Origin::default()
    })
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let json = message.json;
    if json.string("hook_event_name").is_none() {
        // Where the hooks run, `notify` has nothing to add.
        let stop = Report::Stop { message: json.text("last-assistant-message"), again: false };
        return Decoded::new(Accepts::NOTHING, (!memory.contains_key(RECENT)).then_some(stop));
    }
    let is_for_a_subagent = dialect.event(json).meaning == Meaning::Prompt && json.has("agent_id");
    if is_copy(message, memory) || is_for_a_subagent {
        Decoded::NOTHING
    } else {
        dialect.plain_decode(message, memory)
    }
}

/// Codex tells of no shell command's exit code.
pub fn result(json: &Object, tool: &Tool) -> (bool, Option<String>) {
    let output = result_text(json);
    let patch_failed = tool.kind == ToolKind::Edit
        && output.starts_with("Exit code:")
        && !output.starts_with("Exit code: 0");
    (!patch_failed && !json.object("tool_response").flag("isError"), Some(output))
}

/// Codex sends each message to every entry, the user's and a project's alike. The first to arrive
/// deals with it. The same message through the same entry again is a new occurrence.
fn is_copy(message: &Message, memory: &mut Memory) -> bool {
    const REMEMBERED: usize = 16;
    let digest = format!("{:x}", text::fingerprint(&message.json.source()));
    let via = format!("+{}", message.via.chars().find(char::is_ascii_alphabetic).unwrap_or('u'));
    let mut recent: Vec<String> =
        memory.get(RECENT).into_iter().flat_map(|list| list.split(' ')).map(str::to_owned).collect();
    let original =
        recent.iter_mut().rfind(|seen| seen.starts_with(&digest)).filter(|seen| !seen.contains(&via));
    let is_copy = original.map(|seen| seen.push_str(&via)).is_some();
    if !is_copy {
        recent.push(digest + &via);
    }
    memory.insert(RECENT.to_owned(), recent[recent.len().saturating_sub(REMEMBERED)..].join(" "));
    is_copy
}

/// Of an MCP tool's result, the model also gets embedded files and the structured part.
fn result_text(json: &Object) -> String {
    let result = json.object("tool_response");
    let files = result.objects("content").filter_map(|block| block.object("resource").string("text"));
    let structured = result.raw("structuredContent").map(|raw| raw.get().to_owned());
    let mut text = json.prose("tool_response");
    for more in files.chain(structured) {
        if !text.contains(&more) {
            text = if text.is_empty() { more } else { format!("{text}\n{more}") };
        }
    }
    text
}
