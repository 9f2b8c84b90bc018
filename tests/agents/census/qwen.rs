use super::{assert_events_are_known, assert_tools_are_known, in_package, offered, quoted};
use crate::peculiar_to;
use crate::support::{Agent, Lab};

const SOURCE: &str = "qwen/node_modules/@qwen-code/qwen-code/chunks";

peculiar_to!(Qwen, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    let lab = Lab::new(Agent::Qwen);
    lab.open().say("hello");

    let mut tools = offered(&lab);
    // The source also names those that are switched off, or that the model has to search for.
    let file = lab
        .command("grep")
        .args(["-Rl", "^var ToolNames = "])
        .arg(super::lab_folder().join("pkg").join(SOURCE));
    let source = lab.read(file.run().ok().stdout.trim());
    let table = source.split_once("\nvar ToolNames = ").unwrap().1.split_once("\n};").unwrap().0;
    for name in
        table.lines().filter(|line| !line.trim_start().starts_with(['/', '*'])).flat_map(quoted)
    {
        tools.entry(name).or_default();
    }
    assert!(
        tools.contains_key("monitor") && tools["ask_user_question"].contains("questions"),
        "{tools:?}"
    );
    assert_tools_are_known(Agent::Qwen, &tools);
    assert_events_are_known(
        Agent::Qwen,
        &in_package(&lab, SOURCE, r#"^ +HookEventName\d*\["\K\w+(?="\] = )"#),
    );
}
