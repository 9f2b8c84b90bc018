use super::{assert_events_are_known, assert_tools_are_known, offered};
use crate::peculiar_to;
use crate::support::{Agent, Lab};

peculiar_to!(Grok, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    let lab = Lab::new(Agent::Grok);
    lab.launch().env("GROK_MEMORY", "1").env("GROK_WEB_FETCH", "1").headless("SAY hello").ok();
    assert_tools_are_known(Agent::Grok, &offered(&lab));

    // It unpacks its manual at the first start.
    let manual = lab.read(lab.home.join(".grok/docs/user-guide/10-hooks.md"));
    let section = manual.split_once("\n## Hook Events").unwrap().1.split_once("\n#").unwrap().0;
    let events = section
        .lines()
        .filter_map(|row| Some(row.strip_prefix("| `")?.split('`').next()?.to_owned()));
    assert_events_are_known(Agent::Grok, &events.collect());
}
