//! The Anthropic Messages API, with Claude Code's tools.

use anyhow::Result;
use serde_json::{Value, json};

use super::script::{self, Entry, Step, Word};
use super::{Event, Model, Reply, SIDE_REPLY, items, new_id, with, words};

/// Without what Claude Code adds by itself, but for the reason with which a hook sent it back.
fn without_reminders(text: &str) -> Entry {
    let mut parts = text.split("<system-reminder>");
    let first = parts.next().unwrap_or_default().to_owned();
    Entry::Text(parts.fold(first, |kept, part| match part.split_once("</system-reminder>") {
        Some((reminder, after)) if !reminder.contains("hook feedback:") => kept + after,
        _ => kept + part,
    }))
}

fn conversation(messages: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for message in items(messages) {
        let mut blocks = items(&message["content"]);
        match words(&message["role"]) {
            "assistant" if blocks.all(|block| block["type"] != "tool_use") => {
                entries.push(Entry::FinalReply);
            }
            "user" => {
                entries.extend(message["content"].as_str().map(without_reminders));
                entries.extend(blocks.map(|block| match words(&block["type"]) {
                    "tool_result" => Entry::ToolResult,
                    _ => without_reminders(words(&block["text"])),
                }));
            }
            _ => {}
        }
    }
    entries
}

fn call(step @ Step { target, argument, .. }: &Step) -> Result<Value> {
    let (name, input) = match step.word {
        Word::Write => ("Write", json!({"file_path": target, "content": format!("{argument}\n")})),
        Word::Ask => {
            let question = with(script::question(), json!({"multiSelect": false}));
            ("AskUserQuestion", json!({"questions": [question]}))
        }
        Word::Subagent => {
            let task = json!({"description": "Lab subagent", "subagent_type": "general-purpose"});
            ("Agent", with(task, json!({"prompt": argument})))
        }
        Word::Mcp => ("mcp__lab__echo", json!({"text": argument})),
        Word::Tool => (target.as_str(), step.input()?),
        _ => ("Bash", json!({"command": argument, "description": "Lab command"})),
    };
    Ok(json!({"type": "tool_use", "id": new_id("toolu"), "name": name, "input": input}))
}

fn failure(status: u16) -> Reply {
    let kind = match status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    let error = json!({"type": kind, "message": "scripted failure"});
    Reply::Json(status, json!({"type": "error", "error": error}))
}

pub fn reply(model: &Model, request: &Value) -> Result<Reply> {
    let step = if items(&request["tools"]).len() > 0 {
        model.next_step(&conversation(&request["messages"]))
    } else if request["output_config"]["format"].is_null() {
        Step::say(SIDE_REPLY)
    } else {
        Step::say(json!({"title": SIDE_REPLY}).to_string())
    };
    if let Some(status) = step.failure() {
        return Ok(failure(status));
    }
    let text = (!step.text.is_empty()).then(|| json!({"type": "text", "text": step.text}));
    let call = step.calls_a_tool().then(|| call(&step)).transpose()?;
    let reason = if call.is_some() { "tool_use" } else { "end_turn" };
    let ending = json!({"stop_reason": reason, "stop_sequence": null});
    let usage = json!({"input_tokens": 10, "output_tokens": 5});
    let empty = json!({
        "id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"],
        "content": [], "stop_reason": null, "stop_sequence": null, "usage": usage,
    });
    let blocks: Vec<Value> = text.into_iter().chain(call).collect();
    if request["stream"] != true {
        return Ok(Reply::Json(200, with(with(empty, ending), json!({"content": blocks}))));
    }
    let mut events = vec![Event::of(&json!({"type": "message_start", "message": empty}))];
    for (index, block) in blocks.into_iter().enumerate() {
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        let text = |text| delta(json!({"type": "text_delta", "text": text}));
        let (blank, whole) = if block["type"] == "text" {
            (json!({"text": ""}), text(step.text.clone()))
        } else {
            let input = block["input"].to_string();
            (
                json!({"input": {}}),
                delta(json!({"type": "input_json_delta", "partial_json": input})),
            )
        };
        let start = json!({"type": "content_block_start", "index": index});
        events.push(Event::of(&with(start, json!({"content_block": with(block, blank)}))));
        events.extend(Event::ticks(&step, text));
        events.extend(
            [whole, json!({"type": "content_block_stop", "index": index})].iter().map(Event::of),
        );
    }
    events.push(Event::of(&json!({"type": "message_delta", "delta": ending, "usage": usage})));
    events.push(Event::of(&json!({"type": "message_stop"})));
    Ok(Reply::Stream(events))
}
