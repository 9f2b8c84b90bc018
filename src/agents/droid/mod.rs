//! Factory's Droid: command hooks in `hooks.json`. Its terminal UI needs an account, so the lab has
//! only `droid exec`.

mod setup;

use serde_json::json;

use super::described::droid as described;
use crate::adapter::census::Census;
use crate::adapter::dialect::{Dialect, Meaning, plain_result};
use crate::adapter::paths;
use crate::adapter::{Agent, Decoded, Memory, Message, mcp_tool, transcripts};
use crate::event::{Accepts, Answer, Report, Tool, ToolKind};
use crate::json::Object;

const DIALECT: Dialect = Dialect {
    tool: |message| match (message.json.text("tool_name"), message.json.raw("tool_input")) {
        (name, input) if name.contains("___") => mcp_tool(None, name, input),
        (name, input) => message.tool(None, name, input),
    },
    last_words,
    result,
    decode,
    answer,
    entries: setup::entries,
    ..described::DIALECT
};

const CENSUS: Census = Census {
    clean_path: paths::literal,
    refine: |_, _, tool| {
        if tool.name == "ApplyPatch" && tool.paths.is_empty() {
            tool.mark_paths_unsure("its patch names no file");
        }
    },
    ..described::CENSUS
};

pub static AGENT: Agent =
    Agent { obstacles: setup::obstacles, ..described::agent(&DIALECT, CENSUS) };

fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    // Unlike Claude Code, it sends this only after an interrupt.
    if message.json.text("notification_type") == "idle_prompt" {
        return Decoded::new(Accepts::NOTHING, [Report::Interrupted]);
    }
    dialect.plain_decode(message, memory)
}

/// Droid sends a prompt on in spite of `decision: block`.
fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    match answer.block_reason().filter(|_| dialect.event(json).meaning == Meaning::Prompt) {
        Some(reason) => json!({"continue": false, "stopReason": reason}).to_string(),
        None => dialect.plain_answer(json, answer),
    }
}

/// The last line of a command's output tells its exit code.
fn result(json: &Object, tool: &Tool) -> (Option<bool>, Option<String>) {
    let (ok, output) = plain_result(json, tool);
    let of_a_command = output.as_deref().filter(|_| tool.kind == ToolKind::Shell);
    let last = of_a_command.and_then(|text| text.lines().next_back());
    let code = last.and_then(|line| line.strip_prefix("[Process exited with code "));
    (code.map(|code| code == "0]").or(ok), output)
}

fn last_words(json: &Object) -> String {
    let reply = |line: &Object| {
        let message = line.object("message");
        let parts = message.objects("content").filter_map(|part| part.string("text"));
        (message.text("role") == "assistant").then(|| parts.collect())
    };
    transcripts::last_of(json.text("transcript_path").as_ref(), reply).unwrap_or_default()
}
