//! The hooks in Claude Code's settings, and which of them Tenter can run.

use itertools::Itertools;
use serde_json::Value;

use crate::hooks::claude::{ClaudeEvent, Matcher};
use crate::text;

/// Any other field may change when or how a hook runs. `statusMessage` only words the spinner.
const HOOK_FIELDS: [&str; 8] =
    ["type", "command", "args", "shell", "timeout", "async", "onFailure", "statusMessage"];
const GROUP_FIELDS: [&str; 2] = ["matcher", "hooks"];
/// Switches that change nothing while they are off.
const SWITCHES: [&str; 2] = ["once", "asyncRewake"];
const PROJECT_DIR: &str = "${CLAUDE_PROJECT_DIR}";

pub struct ListedHook {
    pub event: String,
    /// Its group's place in the event, and its own in the group.
    pub place: (usize, usize),
    /// For a person.
    pub summary: String,
    /// The hook, or why it has to stay.
    pub hook: Result<ImportedHook, String>,
}

#[derive(Clone)]
pub struct ImportedHook {
    pub event: ClaudeEvent,
    /// As a line of `sh`.
    pub command: String,
    pub matchers: Vec<Matcher>,
    pub timeout: Option<f64>,
    pub is_async: bool,
    /// `"onFailure": "block"`, where that counts.
    pub fails_closed: bool,
}

/// Every hook under the settings' `hooks`, but for those that `is_tenters`.
pub fn all(
    hooks: &serde_json::Map<String, Value>,
    is_tenters: impl Fn(&Value) -> bool,
) -> Vec<ListedHook> {
    let mut entries = Vec::new();
    for (event, groups) in hooks {
        let entry = |place, value: &Value, hook| ListedHook {
            event: event.clone(),
            place,
            summary: summary(value),
            hook,
        };
        let Some(groups) = groups.as_array() else {
            entries.push(entry((0, 0), groups, Err(malformed("the event needs a list of groups"))));
            continue;
        };
        for (outer, group) in groups.iter().enumerate() {
            let Some(hooks) = group["hooks"].as_array() else {
                let why = malformed("the group needs a list `hooks`");
                entries.push(entry((outer, 0), group, Err(why)));
                continue;
            };
            let theirs = hooks.iter().enumerate().filter(|(_, hook)| !is_tenters(hook));
            entries.extend(
                theirs.map(|(inner, hook)| entry((outer, inner), hook, read(event, group, hook))),
            );
        }
    }
    entries
}

fn summary(value: &Value) -> String {
    let known = command(value)
        .ok()
        .or_else(|| ["prompt", "url"].iter().find_map(|f| value[f].as_str()).map(str::to_owned));
    text::one_line(&known.unwrap_or_else(|| value.to_string()), 200)
}

fn malformed(why: &str) -> String {
    format!("Claude Code does not load it either: {why}")
}

fn read(name: &str, group: &Value, hook: &Value) -> Result<ImportedHook, String> {
    let event = name.parse::<ClaudeEvent>().map_err(|_| match name {
        "Notification" => {
            "the closest event, `alert`, fires at different moments, so it needs a \
         script of its own"
        }
        "PreCompact" => "Tenter's `compact` fires only after the compaction",
        _ => "Tenter has no such event",
    })?;
    match hook["type"].as_str() {
        Some("command") => {}
        Some(other @ ("prompt" | "agent" | "http" | "mcp_tool")) => {
            return Err(format!("it is of type `{other}`, not a command"));
        }
        _ => return Err(malformed(r#"it needs `"type": "command"`, spelt just so"#)),
    }
    if let Some(field) = unknown_field(hook, &HOOK_FIELDS) {
        return Err(format!("Tenter does not support its `{field}`"));
    }
    if let Some(field) = unknown_field(group, &GROUP_FIELDS) {
        return Err(format!("Tenter does not support its group's `{field}`"));
    }
    if hook.get("async").is_some_and(|flag| !flag.is_boolean()) {
        return Err(malformed("`async` must be true or false"));
    }
    if hook.get("statusMessage").is_some_and(|text| !text.is_string()) {
        return Err(malformed("`statusMessage` must be a string"));
    }
    if hook.get("onFailure").is_some_and(|word| word != "block" && word != "continue") {
        return Err(malformed("`onFailure` must be `block` or `continue`"));
    }
    if hook.get("shell").is_some_and(|shell| shell != "bash") {
        return Err("it needs a shell other than `sh`".to_owned());
    }
    let timeout = match hook.get("timeout").map(Value::as_f64) {
        Some(Some(seconds)) if seconds > 0.0 => Some(seconds),
        Some(_) => return Err(malformed("`timeout` must be a number above 0")),
        None => None,
    };
    let matcher = match group.get("matcher").map(Value::as_str) {
        Some(None) => return Err(malformed("`matcher` must be a string")),
        Some(Some(matcher)) if event.takes_matcher() => Matcher::parse(matcher)
            .map_err(|error| format!("Tenter cannot read its matcher: {error}"))?,
        _ => Matcher::Any,
    };
    let is_async = hook["async"] == true;
    let fails_closed = hook["onFailure"] == "block" && !is_async && event.can_fail_closed();
    let (command, matchers) = (command(hook)?, vec![matcher]);
    Ok(ImportedHook { event, command, matchers, timeout, is_async, fails_closed })
}

fn unknown_field(object: &Value, known: &[&str]) -> Option<String> {
    let is_off = |name: &str, value: &Value| SWITCHES.contains(&name) && *value == false;
    let mut fields = object.as_object()?.iter();
    let (name, _) =
        fields.find(|(name, value)| !known.contains(&name.as_str()) && !is_off(name, value))?;
    Some(text::one_line(name, 60))
}

fn command(hook: &Value) -> Result<String, String> {
    let command = hook["command"].as_str().filter(|command| !command.trim().is_empty());
    let command = command.ok_or_else(|| malformed("it needs a `command`"))?;
    let Some(args) = hook.get("args") else { return Ok(command.to_owned()) };
    let args: Option<Vec<&str>> =
        args.as_array().and_then(|args| args.iter().map(Value::as_str).collect());
    let args = args.ok_or_else(|| malformed("`args` must be a list of strings"))?;
    Ok([command].into_iter().chain(args).map(quote).join(" "))
}

/// A hook with `args` meets no shell, and only the project's folder is put into its words.
fn quote(word: &str) -> String {
    if !word.contains(PROJECT_DIR) {
        return text::shell_word(word);
    }
    let mut parts = word
        .split(PROJECT_DIR)
        .map(|part| if part.is_empty() { String::new() } else { text::shell_word(part) });
    parts.join("\"$CLAUDE_PROJECT_DIR\"")
}
