//! The streaming Responses API, with Codex's tools.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::script::{self, Entry, Step, Word};
use super::{Event, Model, Reply, SIDE_REPLY, items, new_id, text_of, with, words};

/// The namespace of each tool on offer, by its name.
type Tools<'a> = HashMap<&'a str, &'a str>;

fn conversation(input: &[Value]) -> Vec<Entry> {
    let is = |item: &Value, ending| words(&item["type"]).ends_with(ending);
    let entry = |(place, item): (usize, &Value)| match words(&item["role"]) {
        "user" => Some(text_of(item)),
        "assistant" if input.get(place + 1).is_none_or(|next| !is(next, "_call")) => {
            Some(Entry::FinalReply)
        }
        _ => is(item, "_output").then_some(Entry::ToolResult),
    };
    input.iter().enumerate().filter_map(entry).collect()
}

fn plan(model: &Model, request: &Value) -> Step {
    // The hidden thread that names the session.
    if !request["text"]["format"].is_null() {
        return Step::say(json!({"title": SIDE_REPLY}).to_string());
    }
    let input = items(&request["input"]).as_slice();
    let output = input.last().and_then(|item| words(&item["output"]).parse::<Value>().ok());
    let Some(spawned) = output.as_ref().and_then(|output| output.get("agent_id")) else {
        return model.next_step(&conversation(input));
    };
    let argument = json!({"targets": [spawned], "timeout_ms": 60000}).to_string();
    Step { word: Word::Tool, target: "wait_agent".into(), argument, ..Step::default() }
}

fn tools(request: &Value) -> Tools<'_> {
    let holders = std::iter::once(request).chain(items(&request["input"]));
    let mut tools = Tools::new();
    for tool in holders.flat_map(|holder| items(&holder["tools"])) {
        let name = words(&tool["name"]);
        if tool["type"] == "namespace" {
            tools.extend(items(&tool["tools"]).map(|inner| (words(&inner["name"]), name)));
        } else {
            tools.insert(name, "");
        }
    }
    tools
}

fn call(step @ Step { target, argument, .. }: &Step, tools: &Tools) -> Result<Value> {
    let patch = |body: &str| {
        let patch = format!("*** Begin Patch\n{body}\n*** End Patch\n");
        if tools.contains_key("apply_patch") || tools.contains_key("exec") {
            ("apply_patch", json!(patch))
        } else {
            ("exec_command", json!({"cmd": format!("apply_patch <<'EOF'\n{patch}EOF\n")}))
        }
    };
    let (name, input) = match step.word {
        Word::Escalate => {
            let why = json!({"sandbox_permissions": "require_escalated", "justification": "May I run this?"});
            ("exec_command", with(json!({"cmd": argument}), why))
        }
        Word::Write => patch(&format!("*** Add File: {target}\n+{argument}")),
        Word::Ask => (
            "request_user_input",
            json!({"questions": [with(json!({"id": "q"}), script::question())]}),
        ),
        Word::Subagent => ("spawn_agent", json!({"message": argument})),
        Word::Mcp => ("echo", json!({"text": argument})),
        Word::Tool if target == "apply_patch" => patch(words(&step.input()?)),
        Word::Tool => (target.as_str(), step.input()?),
        _ => ("exec_command", json!({"cmd": argument})),
    };
    Ok(item(name, &input, tools))
}

/// A call with free text if `input` is a string. `name` may be `NAMESPACE.NAME`.
fn item(name: &str, input: &Value, tools: &Tools) -> Value {
    let (namespace, name) = name.rsplit_once('.').unwrap_or((tools.get(name).unwrap_or(&""), name));
    // Some models reach their tools through a script.
    if !tools.contains_key(name) && tools.contains_key("exec") {
        return item("exec", &json!(format!("text(await tools.{name}({input}));")), tools);
    }
    let mut item = json!({"call_id": new_id("call"), "name": name});
    if !namespace.is_empty() {
        item["namespace"] = json!(namespace);
    }
    match input {
        Value::String(_) => with(item, json!({"type": "custom_tool_call", "input": input})),
        _ => with(item, json!({"type": "function_call", "arguments": input.to_string()})),
    }
}

pub fn reply(model: &Model, request: &Value) -> Result<Reply> {
    let step = plan(model, request);
    if let Some(status) = step.failure() {
        return Ok(Reply::failure(status, "scripted failure"));
    }
    let id = new_id("resp");
    let done = |item| Event::of(&json!({"type": "response.output_item.done", "item": item}));
    let mut events = vec![Event::of(&json!({"type": "response.created", "response": {"id": id}}))];
    if !step.text.is_empty() {
        let message =
            json!({"type": "message", "id": new_id("msg"), "role": "assistant", "content": []});
        let delta = |text| json!({"type": "response.output_text.delta", "delta": text});
        events.push(Event::of(&json!({"type": "response.output_item.added", "item": message})));
        events.extend(Event::ticks(&step, delta).chain([Event::of(&delta(step.text.clone()))]));
        let content = json!({"content": [{"type": "output_text", "text": step.text}]});
        events.push(done(with(message, content)));
    }
    if step.calls_a_tool() {
        events.push(done(call(&step, &tools(request))?));
    }
    let usage = json!({"input_tokens": 10, "output_tokens": 5, "total_tokens": 15});
    let response = json!({"id": id, "usage": usage});
    events.push(Event::of(&json!({"type": "response.completed", "response": response})));
    Ok(Reply::Stream(events))
}
