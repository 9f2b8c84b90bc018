use serde_json::{Value, json};

use super::{Tools, assert_events_are_known, assert_tools_are_known, offered};
use crate::gaps::files::calling;
use crate::peculiar_to;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

peculiar_to!(Copilot, every_tool_is_mapped_or_ignored);
fn every_tool_is_mapped_or_ignored() {
    let lab = Traced::of(Lab::connected(Agent::Copilot));
    // Only the UI can ask the user, and a Codex model has other tools for files.
    lab.open().say("hello");
    lab.launch().env("COPILOT_PROVIDER_MODEL_ID", "gpt-5.3-codex").headless("SAY hello").ok();
    let offered = offered(&lab);
    assert!(offered.contains_key("ask_user") && offered.contains_key("apply_patch"), "{offered:?}");

    // Hooks get other names, which a call of each tool shows.
    let _gate = lab.gate("tool_use", &refuse("only-counted"));
    lab.headless(&calling(
        &offered.keys().map(|name| (name.as_str(), json!({}))).collect::<Vec<_>>(),
    ))
    .ok();
    let history = lab.tenter(&["history", "--json", "-n", "1000"]).ok().stdout;
    let calls: Vec<Value> = history
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .filter(|line: &Value| line["event"] == "tool_use")
        .collect();
    assert_eq!(calls.len(), offered.len());
    let mut tools = Tools::new();
    for (call, fields) in calls.iter().zip(offered.into_values()) {
        tools.entry(call["tool"]["name"].as_str().unwrap().to_owned()).or_default().extend(fields);
    }
    assert_tools_are_known(Agent::Copilot, &tools);
}

peculiar_to!(Copilot, every_event_is_mapped_or_ignored);
fn every_event_is_mapped_or_ignored() {
    let pattern = lab_folder().join("pkg/copilot/unpacked/pkg/*/*/schemas/api.schema.json");
    let file = glob::glob(pattern.to_str().unwrap()).unwrap().next().unwrap().unwrap();
    let schema: Value = serde_json::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    let lists = schema["definitions"]
        .as_object()
        .unwrap()
        .values()
        .filter_map(|definition| definition["enum"].as_array());
    let events = lists.filter(|names| names.contains(&json!("preToolUse"))).flatten();
    // Tenter uses Claude Code's names for them.
    let hooked = super::hooked(Agent::Copilot);
    let spelled = |name: &Value| match name.as_str().unwrap() {
        "userPromptSubmitted" => "UserPromptSubmit".to_owned(),
        "agentStop" => "Stop".to_owned(),
        name => hooked
            .iter()
            .find(|own| own.eq_ignore_ascii_case(name))
            .map_or(name, |own| own)
            .to_owned(),
    };
    assert_events_are_known(Agent::Copilot, &events.map(spelled).collect());
}
