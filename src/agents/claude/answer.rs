use itertools::Itertools;
use serde_json::{Map, Value};

use crate::adapter::dialect::schema::{self, SPECIFIC};
use crate::adapter::dialect::{Dialect, response};
use crate::draft::Draft;
use crate::event::{Answer, Decision, merge_fields};
use crate::json::Object;

const INPUT: &str = "updatedInput";
const OUTPUT: &str = "updatedToolOutput";

/// Tenter's own answer, on top of the fields that scripts in Claude's format gave.
pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let event = dialect.event(json).name;
    let mut all = answer.claude_fields.clone();
    let mut own = answer.clone();
    let must_arrive =
        answer.decision > Decision::Allow || answer.rewritten.is_some() || answer.output.is_some();
    // Claude discards a whole answer for one field that it finds wrong.
    let left_out = if must_arrive { schema::remove_unknown(event, &mut all) } else { Vec::new() };
    if !left_out.is_empty() {
        let names = left_out.join(", ");
        let notice = format!("Tenter does not know {names} in a hook's answer, and left it out.");
        own.notice = Some(own.notice.into_iter().chain([notice]).join("\n"));
    }
    let mut specific = take_object(&mut all, SPECIFIC);
    if own.decision == Decision::Allow
        && specific.get("permissionDecision").is_some_and(|word| word == "defer")
    {
        own.decision = Decision::Pass;
    }
    // Nulls keep the places of what may be large.
    let given =
        answer.output.as_ref().and_then(|_| specific.insert(OUTPUT.to_owned(), Value::Null));
    let mut top = dialect.plain_fields(json, &own);
    merge_fields(&mut specific, take_object(&mut top, SPECIFIC));
    all.extend(top);
    let mut input = answer.new_input().map(Draft::from);
    let mut place = &[SPECIFIC, INPUT][..];
    if event == "PermissionRequest" {
        input = input
            .or_else(|| answered_input(json, answer).filter(|_| !specific.contains_key(INPUT)));
        specific.extend(input.iter().map(|_| (INPUT.to_owned(), Value::Null)));
        settle_dialog(&mut specific);
        input = input.filter(|_| {
            specific.get("decision").is_some_and(|decision| decision.get(INPUT).is_some())
        });
        place = &[SPECIFIC, "decision", INPUT];
    }
    if !specific.is_empty() {
        specific.shift_insert(0, "hookEventName".to_owned(), event.into());
        all.insert(SPECIFIC.to_owned(), specific.into());
    }
    let mut all = Draft::of(&all);
    if let Some(input) = input {
        all = all.with_at(place, input);
    }
    if let Some(text) = &answer.output {
        all = all.with_at(&[SPECIFIC, OUTPUT], replaced(json, given.as_ref(), text));
    }
    all.finish()
}

/// A tool that is there to ask the user is approved only together with its input, answers included.
fn answered_input<'a>(json: &Object<'a>, answer: &Answer) -> Option<Draft<'a>> {
    let is_for_the_user =
        answer.answers.is_some() || (answer.is_users && json.text("tool_name") == "ExitPlanMode");
    let input = Draft::from(json.raw("tool_input").filter(|_| is_for_the_user)?);
    let Some(answers) = &answer.answers else { return Some(input) };
    let questions =
        json.object("tool_input").objects("questions").filter_map(|one| one.string("question"));
    let answers: Value = questions.zip(answers.iter().map(|chosen| chosen.join(", "))).collect();
    Some(input.with("answers", Draft::of(&answers)))
}

fn take_object(fields: &mut Map<String, Value>, name: &str) -> Map<String, Value> {
    match fields.shift_remove(name) {
        Some(Value::Object(inner)) => inner,
        _ => Map::new(),
    }
}

/// `given` is a script's own replacement, which a later gate may have replaced in turn.
fn replaced<'a>(json: &Object<'a>, given: Option<&Value>, text: &'a str) -> Draft<'a> {
    let (tool, own) =
        (json.text("tool_name"), |name| json.raw(name).map(Draft::from).unwrap_or_default());
    match given {
        Some(given) if tool.starts_with("mcp__") && response::text_of(given) == text => {
            Draft::of(given)
        }
        given => {
            let old = given.filter(|given| given.is_object());
            let old = old.map_or_else(|| own("tool_response"), Draft::of);
            response::with_text(&tool, &own("tool_input"), old, text)
        }
    }
}

/// What goes with an approval must not come with a refusal, or with no decision.
fn settle_dialog(specific: &mut Map<String, Value>) {
    let mut decision = take_object(specific, "decision");
    decision.extend(specific.shift_remove_entry(INPUT));
    let foreign: &[&str] = match decision.get("behavior").and_then(Value::as_str) {
        Some("allow") => &["interrupt"],
        Some(_) => &[INPUT, "updatedPermissions"],
        None => return,
    };
    decision.retain(|name, _| !foreign.contains(&name.as_str()));
    specific.insert("decision".to_owned(), decision.into());
}
