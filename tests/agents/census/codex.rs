use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Tools, assert_events_are_known, assert_tools_are_known};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::{Traced, refuse};

/// Features that need a server or an account, or that take tools out of the request.
const LEFT_OFF: [&str; 13] = [
    "apps",
    "code_mode_",
    "credential_masking",
    "daemon",
    "defer_",
    "guardian",
    "incremental",
    "network_proxy",
    "non_prefixed_mcp_tool_names",
    "plugins",
    "rollout_budget",
    "statsig",
    "use_",
];

/// The name that hooks get for a tool. None for an MCP server's.
fn hook_name(namespace: &str, name: &str) -> Option<String> {
    Some(match (namespace, name) {
        _ if namespace.starts_with("mcp__") => return None,
        (_, "exec_command") => "Bash".to_owned(),
        ("functions" | "goals" | "message_user" | "permissions", _)
        | ("multi_agent_v1", "spawn_agent") => name.to_owned(),
        _ => format!("{namespace}{name}"),
    })
}

/// The fields of each tool that the model has been offered, by namespace and name.
fn offered(lab: &Lab) -> BTreeMap<(String, String), BTreeSet<String>> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut tools = BTreeMap::<_, BTreeSet<_>>::new();
    for request in lab.requests() {
        for entry in list(&request["input"])
            .iter()
            .chain([&request])
            .flat_map(|holder| list(&holder["tools"]))
        {
            let (namespace, members) = match entry.get("tools") {
                Some(members) => (entry["name"].as_str().unwrap(), list(members)),
                None => ("", vec![entry.clone()]),
            };
            for tool in members {
                let name = tool["name"].as_str().or(tool["type"].as_str()).unwrap();
                let fields = tool["parameters"]["properties"]
                    .as_object()
                    .into_iter()
                    .flat_map(|all| all.keys());
                let fields =
                    fields.map(|field| if field == "cmd" { "command" } else { field }.to_owned());
                tools.entry((namespace.to_owned(), name.to_owned())).or_default().extend(fields);
            }
        }
    }
    tools
}

/// One model of each group that the catalog gives the same tools.
fn models(lab: &Lab) -> Vec<String> {
    let catalog = lab.command("codex").args(["debug", "models"]).run().ok().json();
    let kinds = catalog["models"].as_array().unwrap().iter().map(|model| {
        let about_tools =
            |key: &&String| key.contains("tool") || key.contains("agent") || key.contains("shell");
        let traits: Vec<_> =
            model.as_object().unwrap().iter().filter(|(key, _)| about_tools(key)).collect();
        (json!(traits).to_string(), model["slug"].as_str().unwrap().to_owned())
    });
    kinds.collect::<BTreeMap<_, _>>().into_values().collect()
}

fn every_feature(lab: &Lab) -> Vec<String> {
    let list = lab.command("codex").args(["features", "list"]).run().ok().stdout;
    let live =
        list.lines().filter(|line| !line.contains(" removed ") && !line.contains(" deprecated "));
    let names = live.filter_map(|line| line.split(' ').next());
    let settings = ["tools.update_plan.enabled=true", "memories.dedicated_tools=true"];
    names
        .filter(|name| !LEFT_OFF.iter().any(|start| name.starts_with(start)))
        .map(|name| format!("--enable={name}"))
        .chain(settings.map(|setting| format!("--config={setting}")))
        .collect()
}

peculiar_to!(Codex, every_tool_is_mapped_or_ignored);
fn every_tool_is_mapped_or_ignored() {
    let lab = Traced::connected(Agent::Codex);
    let features = every_feature(&lab);
    let features: Vec<&str> = features.iter().map(String::as_str).collect();
    let _gate = lab.gate("tool_use", &refuse("only-counted"));

    // The tools in a namespace are called too, to see which names the hooks get for them.
    let mut expected = BTreeSet::new();
    for flags in [&[][..], &features] {
        let before = offered(&lab);
        lab.launch().args(flags).headless("SAY hello").ok();
        let mut new: Vec<_> =
            offered(&lab).into_keys().filter(|tool| !before.contains_key(tool)).collect();
        new.retain(|(namespace, name)| {
            !["", "functions"].contains(&&**namespace) && hook_name(namespace, name).is_some()
        });
        let steps: Vec<_> =
            new.iter().map(|(namespace, name)| format!("TOOL {namespace}.{name}")).collect();
        lab.launch().args(flags).headless(&steps.join(" THEN ")).ok();
        expected.extend(new.iter().filter_map(|(namespace, name)| hook_name(namespace, name)));
    }
    let heard = lab
        .events("tool_use")
        .into_iter()
        .map(|call| call["tool"]["name"].as_str().unwrap().to_owned());
    assert_eq!(heard.collect::<BTreeSet<_>>(), expected);

    // A script has tools that no request lists.
    let listing = json!("text(ALL_TOOLS.map((tool) => `<tool>${tool.name}</tool>`).join(''))");
    for model in models(&lab) {
        lab.launch().args(&["-m", &model]).headless(&format!("TOOL exec {listing}")).ok();
    }
    let log = json!(lab.requests()).to_string();
    let pattern = regex_lite::Regex::new(r"<tool>(?:(\w+)__)?(\w+)</tool>").unwrap();
    let in_scripts: Vec<_> = pattern
        .captures_iter(&log)
        .map(|found| {
            (
                (found.get(1).map_or("", |part| part.as_str()).to_owned(), found[2].to_owned()),
                BTreeSet::new(),
            )
        })
        .collect();
    assert!(!in_scripts.is_empty(), "no script listed its tools");

    let mut tools = Tools::new();
    for ((namespace, name), fields) in offered(&lab).into_iter().chain(in_scripts) {
        if let Some(name) = hook_name(&namespace, &name) {
            tools.entry(name).or_default().extend(fields);
        }
    }
    assert_tools_are_known(Agent::Codex, &tools);
}

peculiar_to!(Codex, every_event_is_mapped_or_ignored);
fn every_event_is_mapped_or_ignored() {
    let lab = Lab::new(Agent::Codex);
    lab.command("codex").args(["app-server", "generate-json-schema", "--out", "schema"]).run().ok();

    let schema: Value =
        serde_json::from_str(&lab.read("schema/v2/HooksListResponse.json")).unwrap();
    let names =
        schema["definitions"]["HookEventName"]["enum"].as_array().unwrap().iter().map(|name| {
            let (first, rest) = name.as_str().unwrap().split_at(1);
            first.to_uppercase() + rest
        });
    assert_events_are_known(Agent::Codex, &names.collect());
}
