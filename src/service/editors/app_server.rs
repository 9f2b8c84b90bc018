//! The protocol of `codex app-server`. Codex itself tells the editor when a dialog is settled.

use serde_json::{Value, json};

use super::forms;
use super::messages::{Dialog, Form, News, Side, items, text, with_input};
use crate::event::{Choice, Look, Tool, ToolKind};
use crate::json::Object;

pub fn read(from: Side, method: &str, id: Option<&Value>, params: &Object) -> Option<News> {
    let session = || params.string("threadId");
    let form = match (from, method) {
        (Side::Editor, "turn/start") => {
            return Some(News::Prompt { session: session()?, id: None });
        }
        (Side::Agent, "turn/completed") => {
            let turn = params.object("turn");
            let look = match &*turn.text("status") {
                "interrupted" => Look::Interrupted,
                "failed" => Look::Error,
                _ => Look::Finished,
            };
            let detail = turn.object("error").text("message");
            return Some(News::End { session: session()?, look, detail });
        }
        (Side::Agent, "item/started" | "item/completed") => {
            let item = Some(params.object("item")).filter(|it| it.text("type") == "fileChange")?;
            let (id, fields, is_over) =
                (item.text("id"), params.get("item")?, method != "item/started");
            return Some(News::Call { session: session()?, id, fields, is_over });
        }
        (Side::Agent, "serverRequest/resolved") => {
            return Some(News::Withdrawn { id: params.get("requestId")? });
        }
        (Side::Agent, "item/commandExecution/requestApproval") => {
            Form { tool: command, result: decision }
        }
        (Side::Agent, "item/fileChange/requestApproval") => Form { tool: patch, result: decision },
        (Side::Agent, "item/permissions/requestApproval") => {
            Form { tool: |params, _| other("request_permissions", params), result: grant }
        }
        (Side::Agent, "item/tool/requestUserInput") => {
            Form { tool: |params, _| forms::questions(params), result: answers }
        }
        (Side::Agent, "mcpServer/elicitation/request") => forms::FORM,
        _ => return None,
    };
    let (id, session, call) = (id?.clone(), session()?, params.text("itemId"));
    let params = params.source().parse().ok()?;
    Some(News::Dialog(Dialog { id, session, call, params, form, withdrawal: None }))
}

fn other(name: &str, input: &Value) -> Tool {
    with_input(Tool { name: name.to_owned(), ..Tool::default() }, input)
}

fn command(params: &Value, _: &Value) -> Tool {
    // One that only asks for the network has no command.
    let Some(line) = params["command"].as_str() else { return other("Bash", params) };
    let command = match shlex::split(line).as_deref() {
        Some([_shell, flag, script]) if flag == "-lc" || flag == "-c" => script.clone(),
        _ => line.to_owned(),
    };
    let workdir = params["cwd"].as_str().map(str::to_owned);
    Tool { kind: ToolKind::Shell, command: Some(command), workdir, ..other("Bash", params) }
}

fn patch(_: &Value, item: &Value) -> Tool {
    let paths = items(&item["changes"]).iter().map(|change| text(&change["path"])).collect();
    Tool { kind: ToolKind::Edit, paths, ..other("apply_patch", item) }
}

fn decision(_: &Value, choice: &Choice) -> Value {
    json!({"decision": if *choice == Choice::Yes { "accept" } else { "decline" }})
}

fn grant(params: &Value, choice: &Choice) -> Value {
    let granted = if *choice == Choice::Yes { params["permissions"].clone() } else { json!({}) };
    json!({"permissions": granted, "scope": "turn"})
}

fn answers(params: &Value, choice: &Choice) -> Value {
    let given = if let Choice::Answers(given) = choice { given.as_slice() } else { &[] };
    let ids = items(&params["questions"]).iter().map(|question| text(&question["id"]));
    let answers = ids.zip(given.iter().map(|chosen| json!({"answers": chosen})));
    json!({"answers": answers.collect::<Value>()})
}
