//! The Gemini API, with Gemini CLI's tools.

use anyhow::Result;
use serde_json::{Value, json};

use super::script::{self, Entry, Step, Word};
use super::{Event, Model, Reply, SIDE_REPLY, items, with, words};

fn conversation(contents: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for content in items(contents) {
        let mut parts = items(&content["parts"]);
        if content["role"] != "model" {
            entries.extend(parts.map(|part| match part.get("functionResponse") {
                Some(_) => Entry::ToolResult,
                None => Entry::Text(words(&part["text"]).to_owned()),
            }));
        } else if parts.all(|part| part["functionCall"].is_null()) {
            entries.push(Entry::FinalReply);
        }
    }
    entries
}

fn call(step @ Step { target, argument, .. }: &Step) -> Result<Value> {
    let (name, input) = match step.word {
        Word::Write => {
            ("write_file", json!({"file_path": target, "content": format!("{argument}\n")}))
        }
        Word::Ask => (
            "ask_user",
            json!({"questions": [with(script::question(), json!({"type": "choice"}))]}),
        ),
        Word::Subagent => ("invoke_agent", json!({"agent_name": "generalist", "prompt": argument})),
        Word::Mcp => ("mcp_lab_echo", json!({"text": argument})),
        Word::Tool => (target.as_str(), step.input()?),
        // A subagent has to end its run with this call.
        Word::Say | Word::Slow => ("complete_task", json!({"result": {"response": step.text}})),
        _ => ("run_shell_command", json!({"command": argument})),
    };
    Ok(json!({"functionCall": {"name": name, "args": input}}))
}

fn candidate(parts: &[Value]) -> Value {
    json!({"index": 0, "content": {"role": "model", "parts": parts}})
}

fn last_chunk(parts: &[Value]) -> Value {
    let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15});
    let candidate = with(candidate(parts), json!({"finishReason": "STOP"}));
    json!({"candidates": [candidate], "usageMetadata": usage})
}

pub fn side_reply(request: &Value) -> Reply {
    let wants_json = words(&request["generationConfig"]["responseMimeType"]).contains("json");
    Reply::Json(200, last_chunk(&[json!({"text": if wants_json { "{}" } else { SIDE_REPLY }})]))
}

pub fn reply(model: &Model, request: &Value) -> Result<Reply> {
    let step = model.next_step(&conversation(&request["contents"]));
    if let Some(status) = step.failure() {
        return Ok(Reply::failure(status, "scripted failure"));
    }
    let mut tools =
        items(&request["tools"]).flat_map(|group| items(&group["functionDeclarations"]));
    let completes = !step.calls_a_tool() && tools.any(|tool| tool["name"] == "complete_task");
    let text = (!step.text.is_empty() && !completes).then(|| json!({"text": step.text}));
    let call = (step.calls_a_tool() || completes).then(|| call(&step)).transpose()?;
    let last = Event::of(&last_chunk(&text.into_iter().chain(call).collect::<Vec<_>>()));
    let ticks =
        Event::ticks(&step, |text| json!({"candidates": [candidate(&[json!({"text": text})])]}));
    Ok(Reply::Stream(ticks.chain([last]).collect()))
}
