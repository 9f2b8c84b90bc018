use std::collections::BTreeSet;

use super::{Tools, assert_events_are_known, assert_tools_are_known, offered};
use crate::peculiar_to;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

/// Writes down every registered tool, those that are switched off too.
const LISTER: &str = r#"
import { writeFileSync } from "node:fs";
export default (pi) => pi.on("agent_settled", () => {
  const tools =
    pi.getAllTools().map((tool) => [tool.name, Object.keys(tool.parameters.properties ?? {})]);
  writeFileSync("tools.json", JSON.stringify(Object.fromEntries(tools)));
});"#;

/// The events in the declarations `on(event: "name", …)` of a file under the lab's packages.
pub fn declared_events(file: &str) -> BTreeSet<String> {
    let source = std::fs::read_to_string(lab_folder().join("pkg").join(file)).unwrap();
    let names = source.split("on(").filter_map(|rest| rest.trim_start().strip_prefix("event: \""));
    names.map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

peculiar_to!(Pi, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    const PACKAGE: &str = "pi/node_modules/@earendil-works/pi-coding-agent/dist/core";
    let lab = Lab::new(Agent::Pi);
    lab.write(lab.home.join(".pi/agent/extensions/lister.js"), LISTER);

    lab.headless("SAY hello").ok();

    let mut tools: Tools = serde_json::from_str(&lab.read("tools.json")).unwrap();
    assert!(tools.contains_key("powershell") && tools.contains_key("codemode"), "{tools:?}");
    // These are registered only for an MCP server that has resources.
    let source = lab.read(lab_folder().join("pkg").join(PACKAGE).join("mcp-servers.js"));
    let for_resources =
        source.split("_TOOL = \"").skip(1).map(|rest| rest.split('"').next().unwrap());
    tools.extend(for_resources.map(|name| (name.to_owned(), BTreeSet::new())));
    assert!(tools.contains_key("read_mcp_resource"), "{tools:?}");
    assert_tools_are_known(Agent::Pi, &tools);
    assert_tools_are_known(Agent::Pi, &offered(&lab));
    assert_events_are_known(
        Agent::Pi,
        &declared_events(&format!("{PACKAGE}/extensions/types.d.ts")),
    );
}
