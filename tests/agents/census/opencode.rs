use std::collections::BTreeSet;

use super::{assert_events_are_known, assert_tools_are_known, offered};
use crate::gaps::files::serve_files;
use crate::on_agents;
use crate::support::sandbox::lab_folder;
use crate::support::{Agent, Lab};

on_agents!(every_tool_is_mapped_or_ignored, Agent::is_opencode);
fn every_tool_is_mapped_or_ignored(agent: Agent) {
    let lab = Lab::new(agent);
    lab.add_mcp_server();
    serve_files(&lab);

    // The UI offers the most. The subagent is there for its model, which gets the patch tool.
    let everything = concat!(
        r#"{"agent": {"all": {"mode": "all", "permission": {"*": "allow"}, "#,
        r#""model": "lab/gpt-5-mock"}}}"#,
    );
    let variable = |name| format!("{}_{name}", agent.name().to_uppercase());
    let launch = lab
        .launch()
        .env(&variable("EXPERIMENTAL"), "1")
        .env(&variable("CONFIG_CONTENT"), everything);
    let ui = launch.open();
    ui.submit(r#"TOOL task {"subagent_type":"all","description":"d","prompt":"SAY hello"}"#);
    crate::support::wait_for("the subagent's request", || {
        offered(&lab).contains_key("apply_patch")
    });

    let tools = offered(&lab);
    for name in ["edit", "question", "execute", "lsp", "read_mcp_resource"] {
        assert!(tools.contains_key(name), "{name} was not offered: {tools:?}");
    }
    assert_tools_are_known(agent, &tools);
}

on_agents!(every_hook_and_event_is_mapped_or_ignored, Agent::is_opencode);
fn every_hook_and_event_is_mapped_or_ignored(agent: Agent) {
    let lab = Lab::new(agent);
    let grep = lab.command("grep").env("LC_ALL", "C").args(["-aoP", r#"\.trigger\("\K[\w.]+"#]);
    let hooks = grep.arg(lab_folder().join("bin").join(agent.name())).run().ok().stdout;
    let mut names: BTreeSet<String> = hooks.lines().map(str::to_owned).collect();

    let api = lab.launch().command(&["generate"]).run().ok().json();
    for event in api["components"]["schemas"]["Event"]["anyOf"].as_array().unwrap() {
        let schema = api.pointer(event["$ref"].as_str().unwrap().trim_start_matches('#')).unwrap();
        names.insert(schema["properties"]["type"]["enum"][0].as_str().unwrap().to_owned());
    }
    assert_events_are_known(agent, &names);
}
