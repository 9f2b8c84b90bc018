use serde_json::json;

use super::{assert_events_are_known, assert_tools_are_known, census, offered};
use crate::peculiar_to;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

/// Each brings tools or fields that are otherwise left out.
const SWITCHES: [&str; 7] = [
    "CLAUDE_CODE_USE_POWERSHELL_TOOL",
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS",
    "CLAUDE_CODE_ENABLE_TODO_TOOLS",
    "CLAUDE_CODE_BRIEF",
    "CLAUDE_CODE_SWITCH_MODELS",
    "CLAUDE_CODE_SKILL_PROPOSALS",
    "ENABLE_LSP_TOOL",
];

peculiar_to!(Claude, every_tool_and_field_is_mapped_or_ignored);
fn every_tool_and_field_is_mapped_or_ignored() {
    let lab = Lab::new(Agent::Claude);
    lab.launch().args(&["--json-schema", r#"{"type":"object"}"#]).headless("SAY hi");
    // With the search for tools off, the deferred ones are offered with their fields.
    let all = || {
        let launch =
            lab.launch().args(&["--allowedTools=Grep,Glob"]).env("ENABLE_TOOL_SEARCH", "false");
        SWITCHES.iter().fold(launch, |launch, name| launch.env(name, "1"))
    };
    lab.script(
        lab.bin.join("pwsh"),
        &format!("exec '{}/pwsh/bin/pwsh' \"$@\"", lab_folder().display()),
    );
    all().headless("SUBAGENT").ok();
    all().open().say("hello");

    let tools = offered(&lab);
    for name in
        ["ToolSearch", "StructuredOutput", "NotebookEdit", "Grep", "PowerShell", "AskUserQuestion"]
    {
        assert!(
            tools.contains_key(name),
            "these launches no longer bring {name}: {:?}",
            tools.keys()
        );
    }
    assert_tools_are_known(Agent::Claude, &tools);
    for (name, fields) in &tools {
        let known = census(Agent::Claude).tool(name).filter(|tool| !tool.fields.is_empty());
        let Some(tool) = known else { continue };
        let unknown: Vec<_> = fields.iter().filter(|field| !tool.knows(field)).collect();
        assert!(unknown.is_empty(), "{name} names files, and has the new fields {unknown:?}");
    }
}

peculiar_to!(Claude, every_event_is_hooked_or_ignored);
fn every_event_is_hooked_or_ignored() {
    let lab = Lab::connected(Agent::Claude);
    let settings: serde_json::Value =
        serde_json::from_str(&lab.read("../home/.claude/settings.json")).unwrap();
    let hooked: Vec<&str> =
        settings["hooks"].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(hooked, super::hooked(Agent::Claude));

    // Its complaint about an event that it lacks lists those that it has. Only the log has it
    // whole.
    let hook = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
    lab.write(".claude/settings.json", json!({"hooks": {"NoSuchEvent": hook}}).to_string());
    lab.launch().args(&["--debug-file=../debug.log"]).headless("SAY hi").ok();
    let log = lab.read("../debug.log");
    let list = log.lines().find_map(|line| line.split_once("Valid events: ")).expect("a list").1;
    assert_events_are_known(
        Agent::Claude,
        &list.trim_end_matches('.').split(", ").map(str::to_owned).collect(),
    );
}
