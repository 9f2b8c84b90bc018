use super::{assert_events_are_known, assert_tools_are_known, offered, quoted};
use crate::peculiar_to;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

peculiar_to!(Kimi, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    let lab = Lab::new(Agent::Kimi);
    lab.headless("SAY hello").ok();

    let mut tools = offered(&lab);
    let source = lab.read(lab_folder().join("bin/kimi"));
    // The source also names those that are switched off.
    for class in source.split("Tool = class").skip(1) {
        let body = class.split("\n\t};").next().unwrap();
        let name = body.split_once("\n\t\tname = \"").and_then(|(_, rest)| rest.split('"').next());
        if let Some(name) = name {
            tools.entry(name.to_owned()).or_default();
        }
    }
    assert!(tools.contains_key("WebSearch") && tools.contains_key("WaitFor"), "{tools:?}");
    assert_tools_are_known(Agent::Kimi, &tools);
    let events = source.split_once("HOOK_EVENT_TYPES = [").unwrap().1.split_once(']').unwrap().0;
    assert_events_are_known(Agent::Kimi, &quoted(events));
}
