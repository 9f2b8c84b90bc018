//! The fields that Claude Code takes in a hook's answer.

use serde_json::{Map, Value};

use crate::text::{Names, lists};

pub const SPECIFIC: &str = "hookSpecificOutput";

type IsValid = fn(&Value) -> bool;

const TOP: [(&str, IsValid); 8] = [
    ("continue", Value::is_boolean),
    ("stopReason", Value::is_string),
    ("suppressOutput", Value::is_boolean),
    ("systemMessage", Value::is_string),
    ("terminalSequence", Value::is_string),
    ("decision", |word| word == "approve" || word == "block"),
    ("reason", Value::is_string),
    (SPECIFIC, |fields| fields["hookEventName"].is_string()),
];

const WITH_CONTEXT: Names = "PreToolUse PostToolUse PostToolUseFailure UserPromptSubmit \
    SessionStart Stop SubagentStop";

/// Those under [`SPECIFIC`], each with the events that have it.
const BY_EVENT: [(&str, Names, IsValid); 12] = [
    ("additionalContext", WITH_CONTEXT, Value::is_string),
    ("permissionDecision", "PreToolUse", |word| {
        matches!(word.as_str(), Some("allow" | "ask" | "deny" | "defer"))
    }),
    ("permissionDecisionReason", "PreToolUse", Value::is_string),
    ("updatedInput", "PreToolUse", Value::is_object),
    ("decision", "PermissionRequest", is_dialog_answer),
    ("updatedToolOutput", "PostToolUse", |_| true),
    ("updatedMCPToolOutput", "PostToolUse", |_| true),
    ("sessionTitle", "UserPromptSubmit SessionStart", Value::is_string),
    ("suppressOriginalPrompt", "UserPromptSubmit", Value::is_boolean),
    ("initialUserMessage", "SessionStart", Value::is_string),
    ("watchPaths", "SessionStart", |paths| {
        paths.as_array().is_some_and(|all| all.iter().all(Value::is_string))
    }),
    ("reloadSkills", "SessionStart", Value::is_boolean),
];

fn is_dialog_answer(answer: &Value) -> bool {
    let fits = |name: &str, check: IsValid| answer.get(name).is_none_or(check);
    match answer["behavior"].as_str() {
        Some("allow") => {
            fits("updatedInput", Value::is_object) && fits("updatedPermissions", Value::is_array)
        }
        Some("deny") => fits("message", Value::is_string) && fits("interrupt", Value::is_boolean),
        _ => false,
    }
}

fn top_check(name: &str) -> Option<IsValid> {
    TOP.iter().find(|(known, _)| *known == name).map(|(_, check)| *check)
}

fn specific_check(event: &str, name: &str) -> Option<IsValid> {
    BY_EVENT
        .iter()
        .find(|(known, events, _)| *known == name && lists(events, event))
        .map(|(.., check)| *check)
}

/// The first field for which Claude Code would reject the answer.
pub fn wrong_field<'a>(event: &str, answer: &'a Map<String, Value>) -> Option<&'a str> {
    let top = answer.iter().map(|(name, value)| (name, value, top_check(name)));
    let specific = answer.get(SPECIFIC).and_then(Value::as_object).into_iter().flatten();
    let specific = specific.map(|(name, value)| (name, value, specific_check(event, name)));
    let mut all = top.chain(specific);
    all.find(|(_, value, check)| check.is_some_and(|check| !check(value)))
        .map(|(name, ..)| name.as_str())
}

/// Takes out the fields that cannot be checked, and returns their names in backquotes.
pub fn remove_unknown(event: &str, answer: &mut Map<String, Value>) -> Vec<String> {
    let mut removed = Vec::new();
    let mut keep = |name: &str, is_known: bool| {
        removed.extend((!is_known).then(|| format!("`{name}`")));
        is_known
    };
    answer.retain(|name, _| keep(name, top_check(name).is_some()));
    if let Some(Value::Object(specific)) = answer.get_mut(SPECIFIC) {
        specific.retain(|name, _| keep(name, specific_check(event, name).is_some()));
    }
    removed
}
