use std::collections::BTreeSet;

use super::{assert_events_are_known, assert_tools_are_known, offered};
use crate::peculiar_to;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

/// What a Perl pattern matches in Gemini's source.
fn in_source(lab: &Lab, pattern: &str) -> BTreeSet<String> {
    let program = lab_folder().join("bin/gemini").canonicalize().unwrap();
    let grep = lab
        .command("grep")
        .args(["-rhoP", "--include=*.js", pattern])
        .arg(program.parent().unwrap());
    grep.run().ok().stdout.lines().map(str::to_owned).collect()
}

peculiar_to!(Gemini, every_tool_is_mapped_or_ignored);
fn every_tool_is_mapped_or_ignored() {
    let lab = Lab::new(Agent::Gemini);
    let settings = r#"{"experimental": {"taskTracker": true}, "tools": {"useRipgrep": true}}"#;
    lab.write(lab.home.join(".gemini/settings.json"), settings);

    // The two families of models have their own declarations, and only the UI can ask the user.
    lab.launch().args(&["-m", "gemini-3-pro-preview"]).headless("SUBAGENT").ok();
    lab.open().say("hello");

    let mut tools = offered(&lab);
    assert!(tools.contains_key("ask_user") && tools.contains_key("complete_task"), "{tools:?}");
    // The source also names those of plan mode and of the built-in subagents.
    let mut named = in_source(&lab, r#"^var \w+_TOOL_NAME = "\K[a-z_]+(?=")"#);
    // That one belongs to the browser agent's MCP server.
    named.remove("take_snapshot");
    for name in named {
        tools.entry(name).or_default();
    }
    assert_tools_are_known(Agent::Gemini, &tools);
}

peculiar_to!(Gemini, every_event_is_mapped_or_ignored);
fn every_event_is_mapped_or_ignored() {
    let lab = Lab::new(Agent::Gemini);
    assert_events_are_known(
        Agent::Gemini,
        &in_source(&lab, r#"^ +HookEventName\d*\["\K\w+(?="\] = )"#),
    );
}
