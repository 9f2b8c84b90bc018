use super::{assert_events_are_known, assert_tools_are_known, in_package, offered, quoted};
use crate::peculiar_to;
use crate::support::{Agent, Lab};

peculiar_to!(Droid, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    let lab = Lab::new(Agent::Droid);
    lab.headless("SAY hello").ok();

    let mut tools = offered(&lab);
    // This list also has those that the model has to search for, and those of other models.
    let list = lab.launch().command(&["exec", "--list-tools"]).run().ok().stdout;
    for name in list.lines().filter_map(|line| line.trim().strip_prefix("• ")?.split(' ').next())
    {
        tools.entry(name.to_owned()).or_default();
    }
    assert!(tools.contains_key("ApplyPatch") && tools["Create"].contains("content"), "{tools:?}");
    assert_tools_are_known(Agent::Droid, &tools);
    let lists =
        in_package(&lab, "../bin/droid", r#"\["PreToolUse","PostToolUse","Notification",[\w",]+"#);
    assert_events_are_known(Agent::Droid, &lists.iter().flat_map(|list| quoted(list)).collect());
}
