use serde_json::value::RawValue;

use crate::adapter::dialect::{self, Dialect, Meaning};
use crate::adapter::{Decoded, Memory, Message, Origin, mcp_tool, subagents};
use crate::event::{Accepts, Report, Tool};
use crate::json::Object;

const CUT: &str = "Grok shows its hooks only the first 128 KiB of the arguments";
/// In the memory: the id of the latest prompt.
const PROMPT: &str = "prompt";
/// In the memory, before a subagent's id: it was spawned so lately that the turn's end may not list
/// it.
const SPAWNED: &str = "spawned:";
/// How the ids of the prompts start that Grok writes itself.
const WAKE_UPS: [&str; 2] = ["subagent-completed-", "task-completed-"];

/// A subagent is a session of its own, and only its start is reported under its parent's id.
pub fn origin(json: &Object) -> Option<Origin> {
    let own_id = || json.string("session_id").filter(|_| json.has("subagentType"));
    Some(Origin { subagent: json.string("subagentId").or_else(own_id), ..dialect::origin(json)? })
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let (json, is_subagent) = (message.json, message.json.has("subagentType"));
    let prompt = json.text("promptId");
    match dialect.event(json).meaning {
        Meaning::SubagentStart => subagents::remember(memory, &json.text("subagentId")),
        Meaning::SubagentStop => {
            drop(memory.remove(&format!("{SPAWNED}{}", json.text("subagentId"))));
        }
        Meaning::ToolDone if json.text("tool_name") == "spawn_subagent" && !is_subagent => {
            let told = json.object("tool_response").text("text");
            let rest = told.strip_prefix("Subagent started in background.\nsubagent_id: ");
            let id = rest.and_then(|rest| rest.lines().next());
            if let Some(id) = id.filter(|id| !subagents::has_started(memory, id)) {
                subagents::remember(memory, id);
                memory.insert(format!("{SPAWNED}{id}"), String::new());
            }
        }
        Meaning::Prompt | Meaning::SessionEnd if is_subagent => return Decoded::NOTHING,
        Meaning::Prompt if WAKE_UPS.iter().any(|start| prompt.starts_with(start)) => {
            memory.insert(PROMPT.to_owned(), prompt);
            return Decoded::new(Accepts::NOTICE, [Report::Working]);
        }
        // `SessionStart` does not delay the first prompt, so that has to start the session.
        Meaning::Prompt if memory.insert(PROMPT.to_owned(), prompt.clone()).is_none() => {
            let mut decoded = dialect.plain_decode(message, memory);
            decoded.reports.splice(..0, Report::start("startup".to_owned()));
            return decoded;
        }
        Meaning::SessionEnd if !memory.contains_key(PROMPT) => return Decoded::NOTHING,
        // One more comes after the session's end.
        Meaning::Stop if json.text("reason") != "end_turn" => return Decoded::NOTHING,
        Meaning::Stop if memory.extract_if(.., |key, _| key.starts_with(SPAWNED)).count() > 0 => {
            let reply = Report::Reply { message: json.text("lastAssistantMessage") };
            return Decoded::new(Accepts::NOTICE, [reply, Report::Waiting]);
        }
        // These can come after the next prompt.
        Meaning::Interrupt | Meaning::StopFailure
            if !is_subagent && memory.get(PROMPT) != Some(&prompt) =>
        {
            return Decoded::NOTHING;
        }
        _ => {}
    }
    dialect.plain_decode(message, memory)
}

pub fn tool(message: &Message) -> Tool {
    let json = message.json;
    let (id, name) = (json.string("tool_use_id"), json.text("tool_name"));
    // Arguments over 128 KiB come as a text, cut off there.
    let cut = json.string("tool_input").filter(|_| json.flag("toolInputTruncated"));
    let whole_fields = cut.as_deref().map(|cut| Object::salvage(cut).0.without(""));
    let whole_fields = whole_fields.and_then(|fields| RawValue::from_string(fields).ok());
    let input = whole_fields.as_deref().or(json.raw("tool_input"));
    let fields = input.map(Object::of).unwrap_or_default();
    // An MCP tool is called through `use_tool`, and reported as `server__tool` with that tool's
    // arguments.
    let mut tool = if name.contains("__") {
        mcp_tool(id, name, fields.raw("tool_input").or(input))
    } else {
        message.tool(id, name, input)
    };
    if cut.is_some() && tool.paths.is_empty() {
        tool.mark_paths_unsure(CUT);
    } else if cut.is_some() {
        tool.mark_unsure(CUT);
    }
    if let Some(doubt) = super::output::doubt(json) {
        tool.mark_unsure(doubt);
    }
    tool
}
