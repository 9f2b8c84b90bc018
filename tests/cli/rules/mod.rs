//! What a call reads, writes and deletes, and the rules that are built on that.

mod approvals;
mod examples;
mod facts;
mod filters;
mod lines;
mod programs;
mod random_losses;
mod rule;
mod strace;

use serde_json::Value;

use crate::support::Sandbox;

/// A project with a few files, and a script that makes Tenter work out the facts.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-any.sh", "# tenter: runs=nothing");
    for file in ["a", "b", "c.py", ".env", "d/e.py", "d/f"] {
        sandbox.write(file, "one\ntwo\n");
    }
    sandbox
}

/// A tool's reads, writes and deletes: sorted, and seen from the project.
fn files_of(sandbox: &Sandbox, tool: &Value) -> [Vec<String>; 3] {
    ["reads", "writes", "deletes"].map(|field| {
        let paths = tool[field].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
        let project = sandbox.project.to_str().unwrap();
        let near = |path: &str| {
            if path == project { ".".to_owned() } else { path.replace(&format!("{project}/"), "") }
        };
        let mut paths: Vec<String> = paths.map(near).collect();
        paths.sort();
        paths
    })
}

fn tool_of(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.tenter(&["test", "tool_use", "--json", "--command", command]).json()["tool"].take()
}
