//! The Agent Client Protocol.

use itertools::Itertools;
use serde_json::{Value, json};

use super::forms;
use super::messages::{Dialog, Form, News, Side, items, text, with_input};
use crate::event::{Choice, Look, Request, Tool, ToolKind, call_text};
use crate::json::Object;

const PERMISSION: &str = "session/request_permission";

pub fn read(from: Side, method: &str, id: Option<&Value>, params: &Object) -> Option<News> {
    let session = || params.string("sessionId");
    let form = match (from, method) {
        (Side::Editor, "session/prompt") => {
            return Some(News::Prompt { session: session()?, id: Some(id?.clone()) });
        }
        (Side::Agent, "session/update") => {
            let update = params.object("update");
            let id = update.string("toolCallId")?;
            let is_over = matches!(&*update.text("status"), "completed" | "failed");
            let fields = params.get("update")?;
            return Some(News::Call { session: session()?, id, fields, is_over });
        }
        (Side::Agent, "$/cancel_request") => {
            return Some(News::Withdrawn { id: params.get("requestId")? });
        }
        (Side::Agent, PERMISSION) => Form { tool, result },
        (Side::Agent, "elicitation/create") => forms::FORM,
        (Side::Agent, "_x.ai/ask_user_question") => {
            Form { tool: |params, _| forms::questions(params), result: grok_result }
        }
        _ => return None,
    };
    let (id, session, call) =
        (id?.clone(), session()?, params.object("toolCall").text("toolCallId"));
    let (params, withdrawal) = (params.source().parse().ok()?, Some(withdrawal(&id)));
    Some(News::Dialog(Dialog { id, session, call, params, form, withdrawal }))
}

fn tool(params: &Value, earlier: &Value) -> Tool {
    let mut call = earlier.as_object().cloned().unwrap_or_default();
    call.extend(params["toolCall"].as_object().cloned().unwrap_or_default());
    let call = Value::from(call);
    let (input, title) = (&call["rawInput"], text(&call["title"]));
    if call["_meta"]["qwenInteractionKind"] == "user_question" {
        return forms::questions(input);
    }
    let kind = match call["kind"].as_str().unwrap_or_default() {
        "execute" => ToolKind::Shell,
        "edit" | "delete" | "move" => ToolKind::Edit,
        "read" => ToolKind::Read,
        "search" => ToolKind::Search,
        "fetch" => ToolKind::Web,
        _ => ToolKind::Other,
    };
    // Without an input, Kimi has the command as its first text, and Gemini as the title.
    let shown =
        if title == "Bash" { &call["content"][0]["content"]["text"] } else { &call["title"] };
    let command = if input.is_null() { shown } else { &input["command"] }.as_str();
    let command = command.filter(|_| kind == ToolKind::Shell).map(str::to_owned);
    let places = items(&call["locations"]).iter().chain(items(&call["content"]));
    let paths = places.filter_map(|it| it["path"].as_str()).unique().map(str::to_owned).collect();
    let kind = if kind == ToolKind::Shell && command.is_none() { ToolKind::Other } else { kind };
    let tool = Tool { name: title, kind, command, paths, ..Tool::default() };
    with_input(
        tool,
        &if input.is_null() { json!({"content": call["content"]}) } else { input.clone() },
    )
}

fn result(params: &Value, choice: &Choice) -> Value {
    let kind = if matches!(choice, Choice::No(_)) { "reject_once" } else { "allow_once" };
    // Any other option would hold for more than this call.
    let outcome = match items(&params["options"]).iter().find(|option| option["kind"] == kind) {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    };
    let Choice::Answers(answers) = choice else { return json!({"outcome": outcome}) };
    let numbered = answers.iter().enumerate().map(|(at, it)| (at.to_string(), it.join(", ")));
    json!({"outcome": outcome, "answers": numbered.collect::<Value>()})
}

fn grok_result(params: &Value, choice: &Choice) -> Value {
    let Choice::Answers(answers) = choice else { return json!({"outcome": "cancelled"}) };
    let questions = items(&params["questions"]).iter().map(|it| text(&it["question"]));
    json!({"outcome": "accepted", "answers": questions.zip(answers.clone()).collect::<Value>()})
}

/// Whether the editor's `answer` to a dialog is a no.
pub fn declines(params: &Value, answer: &Value) -> bool {
    let chosen = &answer["result"]["outcome"]["optionId"];
    let is_it = |option: &&Value| option["optionId"] == *chosen;
    let option = items(&params["options"]).iter().find(is_it);
    option.is_some_and(|option| text(&option["kind"]).starts_with("reject"))
}

/// How a turn has ended, if not by itself. `answer` is the agent's, to the prompt.
pub fn early_end(answer: &Value) -> Option<(Look, String)> {
    let cancelled = answer["result"]["stopReason"] == "cancelled";
    let failed = answer["error"].as_str().map(|error| (Look::Error, error.to_owned()));
    failed.or(cancelled.then(|| (Look::Interrupted, String::new())))
}

/// The dialog for a call that a gate asks about.
pub fn ask(id: &Value, session: &str, request: &Request) -> Value {
    let call = request.tool.as_deref().map(call_text).unwrap_or_default();
    let content = json!([{"type": "content", "content": {"type": "text", "text": call}}]);
    let options = json!([{"optionId": "yes", "name": "Allow once", "kind": "allow_once"},
        {"optionId": "no", "name": "Deny", "kind": "reject_once"}]);
    let call = json!({"toolCallId": id, "title": request.text, "kind": "other",
        "status": "pending", "content": content});
    let params = json!({"sessionId": session, "toolCall": call, "options": options});
    json!({"id": id, "method": PERMISSION, "params": params})
}

/// The user's choice on that, unless the editor could not show it.
pub fn choice(answer: &Value) -> Option<Choice> {
    let is_yes = answer["result"]["outcome"]["optionId"] == "yes";
    answer["error"].is_null().then_some(if is_yes { Choice::Yes } else { Choice::No(None) })
}

/// For an editor that has approved it without asking the user.
pub fn ask_still_waits(id: &Value, session: &str, request: &str) -> Value {
    let title = format!("A gate needs your own answer: run `tenter answer {request} yes`");
    let update = json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "title": title});
    json!({"method": "session/update", "params": {"sessionId": session, "update": update}})
}

/// Its end. The editor lists it like a call, which would otherwise go on for ever.
pub fn ask_ended(id: &Value, session: &str) -> Value {
    let update = json!({"sessionUpdate": "tool_call_update", "toolCallId": id,
        "status": "completed"});
    json!({"method": "session/update", "params": {"sessionId": session, "update": update}})
}

pub fn withdrawal(id: &Value) -> Value {
    json!({"method": "$/cancel_request", "params": {"requestId": id}})
}
