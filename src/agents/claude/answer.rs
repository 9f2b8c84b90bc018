use itertools::Itertools;
use serde_json::{Map, Value};

use crate::claude_hooks::dialect::Dialect;
use crate::claude_hooks::response;
use crate::claude_hooks::schema::{self, SPECIFIC};
use crate::event::{Answer, Decision, merge_fields};
use crate::json::Object;

/// Tenter's own answer, on top of the fields that scripts in Claude's format gave.
pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> Value {
    let event = dialect.event(json).name;
    let mut all = answer.claude_fields.clone();
    let mut own = answer.clone();
    let must_arrive =
        answer.decision > Decision::Allow || answer.rewritten.is_some() || answer.output.is_some();
    // Claude discards a whole answer for one field that it finds wrong.
    let left_out = if must_arrive { schema::remove_unknown(event, &mut all) } else { Vec::new() };
    if !left_out.is_empty() {
        let notice =
            format!("Tenter does not know {} in a hook's answer, and left it out.", left_out.join(", "));
        own.notice = Some(own.notice.into_iter().chain([notice]).join("\n"));
    }
    let mut specific = take_object(&mut all, SPECIFIC);
    if own.decision == Decision::Allow
        && specific.get("permissionDecision").is_some_and(|word| word == "defer")
    {
        own.decision = Decision::Pass;
    }
    if let Some(text) = &answer.output {
        let given = specific.remove("updatedToolOutput");
        specific.insert("updatedToolOutput".to_owned(), replaced(json, given, text));
    }
    if let Value::Object(mut top) = dialect.plain_answer(json, &own) {
        merge_fields(&mut specific, take_object(&mut top, SPECIFIC));
        all.extend(top);
    }
    if event == "PermissionRequest" {
        if let Some(input) = answered_input(json, answer) {
            specific.entry("updatedInput").or_insert(input);
        }
        settle_dialog(&mut specific);
    }
    if !specific.is_empty() {
        specific.shift_insert(0, "hookEventName".to_owned(), event.into());
        all.insert(SPECIFIC.to_owned(), specific.into());
    }
    all.into()
}

/// A tool that is there to ask the user is approved only together with its input, answers included.
fn answered_input(json: &Object, answer: &Answer) -> Option<Value> {
    let is_for_the_user =
        answer.answers.is_some() || (answer.is_users && json.text("tool_name") == "ExitPlanMode");
    let mut input: Map<String, Value> = json.get("tool_input").filter(|_| is_for_the_user)?;
    if let Some(answers) = &answer.answers {
        let questions =
            json.object("tool_input").objects("questions").filter_map(|one| one.string("question"));
        input.insert(
            "answers".to_owned(),
            questions.zip(answers.iter().map(|chosen| chosen.join(", "))).collect(),
        );
    }
    Some(input.into())
}

fn take_object(fields: &mut Map<String, Value>, name: &str) -> Map<String, Value> {
    match fields.shift_remove(name) {
        Some(Value::Object(inner)) => inner,
        _ => Map::new(),
    }
}

/// `given` is a script's own replacement, which a later gate may have replaced in turn.
fn replaced(json: &Object, given: Option<Value>, text: &str) -> Value {
    let tool = json.text("tool_name");
    match given {
        Some(given) if tool.starts_with("mcp__") && response::text_of(&given) == text => given,
        given => {
            let old = given.filter(Value::is_object).or_else(|| json.get("tool_response"));
            response::with_text(&tool, &json.get("tool_input").unwrap_or_default(), old, text)
        }
    }
}

/// What goes with an approval must not come with a refusal, or with no decision.
fn settle_dialog(specific: &mut Map<String, Value>) {
    let mut decision = take_object(specific, "decision");
    decision.extend(specific.shift_remove_entry("updatedInput"));
    let foreign: &[&str] = match decision.get("behavior").and_then(Value::as_str) {
        Some("allow") => &["interrupt"],
        Some(_) => &["updatedInput", "updatedPermissions"],
        None => return,
    };
    decision.retain(|name, _| !foreign.contains(&name.as_str()));
    specific.insert("decision".to_owned(), decision.into());
}
