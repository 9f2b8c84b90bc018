//! The Chat Completions API. Most agents use it, each with tools of its own, so a call is built
//! from the schema on offer.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::script::{CHOICES, Entry, QUESTION, Step, Word};
use super::{Event, Model, Reply, SIDE_REPLY, items, new_id, text_of, with, words};

const MODEL: &str = "mock";

/// The schema of each tool on offer, by its name.
type Tools<'a> = HashMap<&'a str, &'a Value>;

pub fn models() -> Reply {
    let model = json!({"id": MODEL, "object": "model", "context_length": 128_000});
    Reply::Json(200, json!({"object": "list", "data": [model]}))
}

fn conversation(messages: &Value) -> Vec<Entry> {
    let entry = |message: &Value| match words(&message["role"]) {
        "user" => Some(text_of(message)),
        "tool" => Some(Entry::ToolResult),
        "assistant" if items(&message["tool_calls"]).len() == 0 => Some(Entry::FinalReply),
        _ => None,
    };
    items(messages).filter_map(entry).collect()
}

/// A value for a schema, from the `known` fields and placeholders.
fn fill(schema: &Value, known: &Value) -> Value {
    if let Some(first) = items(&schema["enum"]).next() {
        return first.clone();
    }
    let field = |(name, child): (&String, &Value)| {
        let is_required = items(&schema["required"]).any(|required| required == name);
        let value = known.get(name).cloned().or_else(|| is_required.then(|| fill(child, known)));
        Some((name.clone(), value?))
    };
    match words(&schema["type"]) {
        "object" => {
            schema["properties"].as_object().into_iter().flatten().filter_map(field).collect()
        }
        "array" => json!([fill(&schema["items"], known)]),
        "integer" | "number" => json!(1),
        "boolean" => json!(false),
        _ => json!("lab"),
    }
}

/// The names that a step's tool goes by, and its values under each name that a field may have.
fn known(Step { word, target, argument, .. }: &Step, tools: &Tools) -> (&'static str, Value) {
    match word {
        Word::Write => {
            let text = format!("{argument}\n");
            let paths = json!({"path": target, "filePath": target, "file_path": target});
            (
                "write write_file Write create Create",
                with(paths, json!({"content": text, "file_text": text})),
            )
        }
        Word::Ask => {
            let options = CHOICES.map(|choice| json!({"label": choice, "description": choice}));
            let form = json!({"properties": {"colour": {"type": "string", "enum": CHOICES}}});
            let fields = json!({
                "question": QUESTION, "choices": CHOICES, "options": options,
                "message": QUESTION, "requestedSchema": form,
            });
            ("question ask clarify ask_user_question AskUserQuestion ask_user", fields)
        }
        Word::Subagent => {
            let mut fields = json!({
                "prompt": argument, "goal": argument, "task": argument, "agent_type": "general-purpose",
            });
            if tools.contains_key("task") {
                fields["subagent_type"] = json!("general");
            }
            ("task delegate_task agent Agent spawn_subagent", fields)
        }
        Word::Mcp => ("mcp__lab__echo lab_echo lab-echo", json!({"text": argument})),
        _ => (
            "bash terminal Bash Execute run_shell_command run_terminal_command powershell",
            json!({"command": argument}),
        ),
    }
}

/// Some agents keep MCP tools out of the list, each with its own way to them.
fn unlisted_mcp_call(tools: &Tools, input: Value) -> Option<(&'static str, Value)> {
    Some(if tools.contains_key("use_tool") {
        ("use_tool", json!({"tool_name": "lab__echo", "tool_input": input}))
    } else if tools.contains_key("tool_call") {
        ("tool_call", json!({"name": "mcp__lab__echo", "arguments": input}))
    } else if tools.contains_key("Execute") {
        ("lab___echo", input)
    } else {
        let file = json!({"path": "xd://mcp__lab_echo", "content": input.to_string()});
        ("write", fill(tools.get("write")?, &file))
    })
}

fn call(step: &Step, tools: &Tools) -> Result<Option<Value>> {
    let (name, input) = match step.word {
        Word::Tool => (step.target.as_str(), step.input()?),
        _ if step.calls_a_tool() => {
            let (names, fields) = known(step, tools);
            let listed =
                names.split(' ').find_map(|name| Some((name, fill(tools.get(name)?, &fields))));
            let unlisted = || unlisted_mcp_call(tools, fields).filter(|_| step.word == Word::Mcp);
            listed
                .or_else(unlisted)
                .with_context(|| format!("none of these is on offer: {names}"))?
        }
        // An Oh-My-Pi subagent has to hand in its reply.
        _ if tools.contains_key("yield") => ("yield", json!({"data": {"reply": step.text}})),
        _ => return Ok(None),
    };
    let (kind, body) = match input {
        Value::String(_) => ("custom", json!({"name": name, "input": input})),
        _ => ("function", json!({"name": name, "arguments": input.to_string()})),
    };
    Ok(Some(json!({"index": 0, "id": new_id("call"), "type": kind, kind: body})))
}

pub fn reply(model: &Model, request: &Value) -> Result<Reply> {
    let functions = items(&request["tools"]).map(|tool| &tool[words(&tool["type"])]);
    let tools: Tools = functions.map(|tool| (words(&tool["name"]), &tool["parameters"])).collect();
    let step = if tools.is_empty() {
        Step::say(SIDE_REPLY)
    } else {
        model.next_step(&conversation(&request["messages"]))
    };
    if let Some(status) = step.failure() {
        return Ok(Reply::failure(status, "scripted failure"));
    }
    let calls = call(&step, &tools)?.map(|call| json!({"tool_calls": [call]}));
    let reason = if calls.is_some() { "tool_calls" } else { "stop" };
    let said = |text: String| json!({"role": "assistant", "content": Some(text).filter(|it| !it.is_empty())});
    let usage =
        json!({"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}});
    let (id, created) = (new_id("chatcmpl"), jiff::Timestamp::now().as_second());
    let whole = |kind: &str, choice: Value| json!({"id": id, "created": created, "model": MODEL, "object": kind, "choices": [choice]});
    if request["stream"] != true {
        std::thread::sleep(step.duration());
        let message = with(said(step.text), calls.unwrap_or_default());
        let choice = json!({"index": 0, "message": message, "finish_reason": reason});
        return Ok(Reply::Json(200, with(whole("chat.completion", choice), usage)));
    }
    let chunk = |delta: Value, reason: Option<&str>| {
        whole("chat.completion.chunk", json!({"index": 0, "delta": delta, "finish_reason": reason}))
    };
    let mut events: Vec<_> = Event::ticks(&step, |text| chunk(said(text), None)).collect();
    events.extend([said(step.text)].into_iter().chain(calls).map(|it| Event::of(&chunk(it, None))));
    events.push(Event::of(&with(chunk(json!({}), Some(reason)), usage)));
    events.push(Event { text: "data: [DONE]\n\n".to_owned(), pauses: false });
    Ok(Reply::Stream(events))
}
