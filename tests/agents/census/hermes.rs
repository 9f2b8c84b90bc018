use std::collections::BTreeSet;

use super::{Tools, assert_events_are_known, assert_tools_are_known, offered};
use crate::peculiar_to;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

/// Prints the tools of every toolset, bundled plugin and memory provider, and the hooks.
const LISTER: &str = r#"
import importlib, json, pkgutil
import model_tools, plugins.memory
from hermes_cli.middleware import VALID_MIDDLEWARE
from hermes_cli.plugins import VALID_HOOKS
from tools.registry import registry
from tools.tool_search import bridge_tool_schemas

schemas = [{**registry.get_entry(name).schema, "name": name}
    for name in registry.get_all_tool_names()]
schemas += [tool["function"] for tool in bridge_tool_schemas(1)]
providers = [f"plugins.memory.{module.name}"
    for module in pkgutil.iter_modules(plugins.memory.__path__)]
for module in [*providers, "plugins.google_meet.tools"]:
    values = vars(importlib.import_module(module)).values()
    schemas += [value for value in values
        if isinstance(value, dict) and {"name", "parameters"} <= value.keys()]
tools = {schema["name"]: list(schema["parameters"].get("properties", {})) for schema in schemas}
print(json.dumps([tools, list(VALID_HOOKS | VALID_MIDDLEWARE)]))
"#;

peculiar_to!(Hermes, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    let lab = Lab::new(Agent::Hermes);

    lab.headless("SAY hello").ok();
    let listing =
        lab.command(lab_folder().join("pkg/hermes/bin/python")).args(["-c", LISTER]).run().ok();

    let (tools, events): (Tools, BTreeSet<String>) = serde_json::from_str(&listing.stdout).unwrap();
    assert!(
        ["computer_use", "tool_call", "mem0_add"].iter().all(|name| tools.contains_key(*name)),
        "{tools:?}"
    );
    assert_tools_are_known(Agent::Hermes, &tools);
    assert_tools_are_known(Agent::Hermes, &offered(&lab));
    assert_events_are_known(Agent::Hermes, &events);
}
