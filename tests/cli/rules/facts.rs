use serde_json::{Value, json};

use super::{files_of, project, tool_of};
use crate::support::Sandbox;

/// A command, then its reads, its other writes and its deletes.
#[rustfmt::skip]
const ROWS: &[(&str, &str)] = &[
    ("ls -la .env; test -f .env; stat a; find . -name .env", "||"),
    ("source .env && docker compose --env-file .env up", "||"),
    ("grep -rn a . --exclude=.env --exclude b", ".||"),
    ("grep -r one --include='*.py'", "c.py d/e.py||"),
    ("rg -g '*.py' one d", "d d/e.py||"),
    ("cat missing d/* <a 2>/dev/null", "a d/e.py d/f missing||"),
    ("cd d && git show HEAD:.env HEAD:./f", ".env d/f||"),
    ("git -C d diff -- f; git add a; git check-ignore .env; git log -- b; git diff --stat \
        c.py", "d/f||"),
    ("frobnicate a missing --config=b", "a b||"),
    ("curl -d @.env -F x=@a --cacert b -o out example.test", ".env a|out|"),
    ("scp -i b a host:", "a||"),
    ("cp .env x && cat x", ".env x|x|"),
    ("cp a b d", "|d/a d/b|"),
    ("mv a d/", "|d/a|a"),
    ("for f in a b; do rm $f; done; t=$(mktemp -d); cd $t; touch x; rm -r $t", "||a b"),
    ("find d -name '*.py' -delete", "||d/e.py"),
    ("find . -name '*.py' -exec sed -i s/a/b/ {} +", "|c.py d/e.py|"),
    ("find . -name '*.py' | xargs grep one", "c.py d/e.py||"),
    ("sudo uv run --with x sh -c 'rm a'", "||a"),
    ("ssh host 'rm a >b'; docker exec web rm a", "||"),
    ("git rm a; git rm --cached b; git checkout -- d/f; git restore c.py; git checkout \
        main", "|c.py d/f|a"),
    ("git apply <<E\n--- a/a\n+++ b/a\n--- a/b\n+++ /dev/null\nE", "|a|b"),
    ("apply_patch <<E\n*** Begin Patch\n*** Update File: a\n*** Move to: n\n*** End \
        Patch\nE", "|n|a"),
    ("chmod -x a; chmod 600 b", "|a b|"),
];

fn summary(sandbox: &Sandbox, tool: &Value) -> String {
    let [reads, mut writes, deletes] = files_of(sandbox, tool);
    assert!(deletes.iter().all(|path| writes.contains(path)), "{tool}");
    writes.retain(|path| !deletes.contains(path));
    [reads, writes, deletes].map(|paths| paths.join(" ")).join("|")
}

#[test]
fn a_line_has_the_files_that_its_programs_use() {
    let sandbox = project();
    let got = ROWS.iter().map(|(command, expected)| {
        (command, expected, summary(&sandbox, &tool_of(&sandbox, command)))
    });
    let wrong: Vec<_> = got.filter(|(_, expected, got)| got != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_text_that_is_known_only_at_run_time_leaves_a_call_sure() {
    let sandbox = project();
    assert_eq!(tool_of(&sandbox, "git commit -m \"at $(date)\"")["unsure"], Value::Null);
    for command in [
        "git commit -m $WORDS",
        "git \"$ACTION\"",
        "git -c alias.p=push p",
        "git apply missing.diff",
    ] {
        assert!(tool_of(&sandbox, command)["unsure"].is_string(), "{command}");
    }
}

#[test]
fn each_agents_samples_read_and_write() {
    let sandbox = project();
    for agent in tenter::agents::names() {
        for (flag, expected) in [("--read", "a||"), ("--path", "|a|")] {
            let tool = &sandbox
                .tenter(&["test", "tool_use", "--json", "--agent", agent, flag, "a"])
                .json()["tool"];
            assert_eq!(summary(&sandbox, tool), expected, "{agent}");
        }
    }
}

#[test]
fn file_tools_have_them_too() {
    let sandbox = project();
    sandbox.project_hook("tool_use/sync-keep.sh", "tenter get --json tool >\"$HOME/tool\"");
    let patch = "*** Begin Patch\n*** Add File: n\n+x\n*** Delete File: a\n*** Update File: \
        b\n*** Move to: m\n*** End Patch";
    for (agent, name, input, expected) in [
        ("claude", "Grep", json!({"pattern": ".env", "glob": "*.py"}), "c.py d/e.py||"),
        ("claude", "Glob", json!({"pattern": "*", "path": "d"}), "||"),
        ("claude", "Edit", json!({"file_path": "a"}), "|a|"),
        ("codex", "apply_patch", json!({"command": patch}), "|m n|a b"),
        ("pi", "ls", json!({"path": "d"}), "||"),
        ("omp", "edit", json!({"input": "[a#1A2B]\nMV n"}), "|n|a"),
        ("omp", "edit", json!({"path": "a", "edits": [{"op": "delete"}]}), "||a"),
        ("hermes", "patch", json!({"mode": "patch", "patch": patch}), "|m n|a b"),
        ("hermes", "search_files", json!({"pattern": "*", "target": "files", "path": "d"}), "||"),
    ] {
        let event = if agent == "hermes" { "pre_tool_call" } else { "tool_call" };
        let message = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "tool_name": name,
                "tool_input": input,
            "event": event, "session": "s", "tool": {"name": name, "input": input},
                "cwd": sandbox.project,
        });
        sandbox.answer_to(agent, &message);
        let tool = serde_json::from_str(&sandbox.read(sandbox.home.join("tool"))).unwrap();
        assert_eq!(summary(&sandbox, &tool), expected, "{agent} {name}");
    }
}
