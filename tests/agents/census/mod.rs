//! Each agent's census is held to the real agent. A new tool, field or event fails here, by name.

mod claude;
mod codex;
mod copilot;
mod droid;
mod gemini;
mod grok;
mod hermes;
mod kimi;
mod omp;
mod opencode;
mod pi;
mod qwen;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tenter::adapter::census::Census;

use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

/// The fields of each tool, by its name.
pub type Tools = BTreeMap<String, BTreeSet<String>>;

fn census(agent: Agent) -> Census {
    tenter::agents::find(agent.name()).unwrap().census
}

fn hooked(agent: Agent) -> Vec<&'static str> {
    tenter::agents::find(agent.name()).unwrap().protocol.events()
}

/// What a Perl pattern matches in a file or folder under the lab's packages.
fn in_package(lab: &Lab, path: &str, pattern: &str) -> BTreeSet<String> {
    let grep = lab
        .command("grep")
        .env("LC_ALL", "C")
        .args(["-RahoP", pattern])
        .arg(lab_folder().join("pkg").join(path));
    grep.run().ok().stdout.lines().map(str::to_owned).collect()
}

/// The words in double quotes.
fn quoted(text: &str) -> BTreeSet<String> {
    text.split('"').skip(1).step_by(2).map(str::to_owned).collect()
}

/// Every tool that the model has been offered so far, in any of the four APIs.
pub fn offered(lab: &Lab) -> Tools {
    fn collect(list: &Value, tools: &mut Tools) {
        for entry in list.as_array().into_iter().flatten() {
            let tool = entry.get("function").or(entry.get("custom")).unwrap_or(entry);
            if let Some(group) = tool.get("tools").or(tool.get("functionDeclarations")) {
                collect(group, tools);
            } else if let Some(name) = tool["name"].as_str().or(tool["type"].as_str()) {
                let schemas = ["input_schema", "parameters", "parametersJsonSchema"];
                let fields =
                    schemas.into_iter().filter_map(|key| tool[key]["properties"].as_object());
                tools
                    .entry(name.to_owned())
                    .or_default()
                    .extend(fields.flat_map(|all| all.keys().cloned()));
            }
        }
    }
    let mut tools = Tools::new();
    for request in lab.requests() {
        // The Responses API can add tools in the middle of a conversation.
        for holder in request["input"].as_array().into_iter().flatten().chain([&request]) {
            collect(&holder["tools"], &mut tools);
        }
    }
    tools
}

/// `tools` must bear the names that hooks get.
#[track_caller]
pub fn assert_tools_are_known(agent: Agent, tools: &Tools) {
    let census = census(agent);
    assert!(
        tools.contains_key(census.samples.shell),
        "the listing lacks even the shell: {tools:?}"
    );
    let mut unknown = Vec::new();
    for (name, fields) in tools.iter().filter(|(name, _)| !census.ignores_tool(name)) {
        match census.tool(name) {
            Some(tool) if tool.has_facts() => {
                unknown.extend(
                    fields
                        .iter()
                        .filter(|field| !tool.knows(field))
                        .map(|field| format!("{name}.{field}")),
                );
            }
            Some(_) => {}
            None => unknown.push(format!("{name} {fields:?}")),
        }
    }
    assert!(
        unknown.is_empty(),
        "src/agents/{agent}/agent.toml neither maps nor ignores: {unknown:#?}"
    );
}

#[track_caller]
pub fn assert_events_are_known(agent: Agent, events: &BTreeSet<String>) {
    let (census, hooked) = (census(agent), hooked(agent));
    let is_known = |event: &str| hooked.contains(&event) || census.ignores_event(event);
    let unknown: Vec<_> = events.iter().filter(|event| !is_known(event)).collect();
    assert!(
        unknown.is_empty(),
        "src/agents/{agent}/agent.toml neither maps nor ignores: {unknown:#?}"
    );
    let gone: Vec<_> = hooked.iter().filter(|event| !events.contains(**event)).collect();
    assert!(!hooked.is_empty() && gone.is_empty(), "{agent} no longer has these events: {gone:#?}");
}
