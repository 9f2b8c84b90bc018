use serde_json::json;

use crate::scene::note;
use crate::support::Sandbox;

#[test]
fn each_example_meets_only_its_own_script_and_a_wrong_one_is_named() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.tenter(&["test"]).ok().matches_snapshot();
    sandbox.project_hook("tool_use/sync-all.sh", "exit 1");
    sandbox.user_hook("tool_use/sync-a.sh", "# blocks: ls\nexit 1");
    sandbox.project_hook(
        "tool_use/edit/sync-e.sh",
        "# tenter: writes=d/\n# asks: d/a\n# passes: b\ntenter reply --ask why",
    );
    sandbox.project_hook(
        "user_message/sync-p.sh",
        "# blocks: a key\n# passes: hello\n! grep -q 'a key'",
    );
    let script = "# tenter: runs=npm mode=warn\r\n# blocks: npm i\r\n#Passes: ls\r\nexit 1";
    sandbox.project_hook("tool_use/sync-a.sh", script);
    sandbox.tenter(&["test"]).ok().matches_snapshot();

    sandbox.project_hook("tool_use/sync-a.sh", &format!("{script}\n# passes: npm ci"));
    sandbox.project_hook("tool_use/sync-b.sh", "# blocks: ls\nif");
    let output = sandbox.tenter(&["test"]).exits(1);
    output.saying(&[
        "sync-a.sh:6: npm ci",
        "expected pass, got block",
        "expected block, got error",
        "2 wrong",
    ]);
    assert_eq!(sandbox.tenter(&["test", "--json"]).exits(1).json().as_array().unwrap().len(), 9);
    sandbox.tenter(&["test", "--command", "ls"]).exits(2);
}

#[test]
fn examples_of_a_tree_that_awaits_trust_do_not_run() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("tool_use/sync-a.sh", &format!("# passes: ls\n{}", note("ran")));
    sandbox.tenter(&["test"]).exits(1).matches_snapshot();
    assert_eq!(sandbox.notes(), [""; 0]);
    sandbox.tenter(&["trust", "--yes"]).ok();
    sandbox.tenter(&["test"]).ok();
    assert_eq!(sandbox.notes(), ["ran"]);
}

#[test]
fn a_rehearsal_can_expect_a_verdict_and_print_json() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_result/sync-a.sh",
        "echo \"r=$TENTER_REHEARSAL\" >&2; tenter get output | grep -qv bad",
    );
    for (output, expected, code) in
        [("bad", "block", 0), ("bad", "pass", 1), ("fine", "block", 1), ("fine", "pass", 0)]
    {
        sandbox
            .tenter(&["test", "tool_result", "--output", output, "--expect", expected])
            .exits(code);
    }
    let json = sandbox
        .tenter(&["test", "tool_result", "--output", "bad", "--read", "a", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        [&json["verdict"], &json["reason"], &json["tool"]["name"]],
        [&json!("block"), &json!("sync-a.sh: r=1"), &json!("Read")]
    );
    let result = json!({"tool_name": "Bash", "tool_input": {"command": "ls"},
        "tool_response": {"stdout": "bad"}});
    assert_eq!(sandbox.claude_sends("PostToolUse", result).reason(), "sync-a.sh: r=");
}
