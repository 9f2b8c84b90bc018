//! What a script gets.

use serde_json::{Value, json};

use crate::scene::{assert_has, note};
use crate::support::Sandbox;

/// Leaves `$4` and stdin in files.
const KEEP: &str = r#"printf %s "$4" >argument; cat >stdin"#;

fn kept(sandbox: &Sandbox) -> [Value; 2] {
    ["argument", "stdin"].map(|file| serde_json::from_str(&sandbox.read(file)).unwrap())
}

#[test]
fn gates_and_async_scripts_get_the_same_arguments_and_variables() {
    for name in ["sync-a.sh", "a.sh"] {
        let sandbox = Sandbox::with_live_tree();
        let body =
            format!(r#"env >variables; touch "$TENTER_STATE_DIR/mine"; {}"#, note("$# $1 $2 $3"));
        sandbox.project_hook(&format!("tool_use/{name}"), &body);
        sandbox.before_command("echo 'a  b' $(x)");

        let arguments = &sandbox.wait_for_notes(1)[0];
        let time = arguments.strip_prefix("4 tool_use s1 ").unwrap();
        assert_eq!(time.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00T00:00:00Z");
        let (variables, root) = (sandbox.read("variables"), sandbox.project.display());
        for prefix in ["TENTER", "SX"] {
            for rest in [
                "EVENT=tool_use",
                "SESSION_ID=s1",
                &format!("CWD={root}"),
                &format!("HOOKS_DIR={root}/.tenter/hooks"),
            ] {
                assert_has(&variables, &[&format!("{prefix}_{rest}\n")]);
            }
        }
        assert_has(
            &variables,
            &["TENTER_AGENT=claude\n", "TENTER_TOOL=shell\n", "TENTER_COMMAND=echo 'a  b' $(x)\n"],
        );
        assert!(sandbox.state("sessions/s1/scratch/mine").exists());
    }
}

#[test]
fn the_argument_is_the_payload_and_stdin_adds_the_agents_message() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", KEEP);
    let mut message = sandbox.payload("claude", "PreToolUse-Write");
    message["cwd"] = json!(sandbox.path("sub"));
    sandbox.answer_to_bytes(serde_json::to_string_pretty(&message).unwrap()).assert_silent();

    let [mut argument, mut stdin] = kept(&sandbox);
    assert_eq!(sandbox.lines("stdin").len(), 1);
    assert_eq!(stdin.as_object_mut().unwrap().remove("native").unwrap(), message);
    assert_eq!(argument, stdin);
    argument["time"].take();
    let tool = json!({
        "id": message["tool_use_id"], "name": "Write", "kind": "edit", "command": null,
        "commands": null, "shell": null,
        "paths": [sandbox.path("c.txt")], "reads": [], "writes": [sandbox.path("c.txt")],
        "deletes": [], "loses": null, "added": ["hi"], "removed": [],
        "unsure": null, "input": message["tool_input"],
    });
    let expected = json!({
        "v": 1, "event": "tool_use", "agent": "claude", "session": message["session_id"],
        "time": null,
        "cwd": sandbox.path("sub"), "project": sandbox.project, "subagent": null,
        "model": message["model"], "tool": tool,
    });
    assert_eq!(argument, expected);
}

#[test]
fn each_event_has_the_fields_that_the_catalogue_lists() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("all/keep.sh", KEEP);
    for event in sandbox.tenter(&["events", "--json"]).ok().json().as_array().unwrap() {
        sandbox.tenter(&["test", event["name"].as_str().unwrap()]).ok();
        let [payload, _] = kept(&sandbox);
        let own: Vec<&String> = payload
            .as_object()
            .unwrap()
            .keys()
            .skip_while(|key| *key != "verdict")
            .skip(1)
            .collect();
        assert_eq!(json!(own), event["fields"], "{payload}");
    }
}

#[test]
fn paths_are_absolute_and_normalised_also_inside_a_patch() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &format!("{KEEP}; {}", note("$TENTER_PATHS")));
    let mut patch = sandbox.payload("codex", "PreToolUse-apply_patch");
    patch["tool_input"]["command"] =
        "*** Begin Patch\n*** Update File: a.txt\n*** Update File: x/../.env\n\
         *** Delete File: ./b.txt\n*** End Patch"
            .into();
    sandbox.hook("codex", &patch).ok();

    let paths = json!(["a.txt", ".env", "b.txt"].map(|name| sandbox.path(name)));
    let tool = &kept(&sandbox)[0]["tool"];
    assert_eq!(json!([tool["kind"], tool["paths"], tool["command"]]), json!(["edit", paths, null]));
    assert_eq!(json!(sandbox.notes()), paths);

    sandbox.claude_sends(
        "PreToolUse",
        json!({"tool_name": "Read", "tool_input": {"file_path": "~/.ssh//id"}}),
    );
    assert_eq!(json!(sandbox.notes()), json!([sandbox.home.join(".ssh/id")]));
}

#[test]
fn a_long_argument_is_cut_but_not_its_command_nor_stdin() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        &format!("{KEEP}; tenter get tool.input.description | wc -c >length"),
    );
    let (command, long) = (format!("echo {}; rm x", "é".repeat(20_000)), "\"😀".repeat(200_000));
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": command, "description": long}});
    sandbox.claude_sends("PreToolUse", call).assert_silent();

    let [argument, stdin] = kept(&sandbox);
    assert!(argument["truncated"] == true && argument["tool"]["command"] == command);
    assert!(long.starts_with(
        argument["tool"]["input"]["description"].as_str().unwrap().trim_end_matches('…')
    ));
    assert!(stdin["truncated"].is_null() && stdin["tool"]["input"]["description"] == long);
    assert_eq!(sandbox.read("length").trim(), (long.len() + 1).to_string());
}

#[test]
fn a_command_that_a_gate_could_see_only_in_part_is_blocked() {
    let sandbox = Sandbox::with_live_tree();
    let huge = format!("echo {}; rm x", "a".repeat(200_000));
    sandbox.project_hook("tool_use/a.sh", &note("$(tenter get tool.command | tail -c 5)"));
    sandbox.before_command(&huge).assert_silent();
    assert_eq!(sandbox.wait_for_notes(1), ["rm x"]);

    sandbox.project_hook("tool_use/sync-a.sh", "exit 0");
    sandbox.before_command(&huge).assert_blocks("128 KiB");
    sandbox.before_command("r\0m x").assert_blocks("NUL");
}

#[test]
fn data_reaches_scripts_as_given() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("my.own-event_2/sync-a.sh", &format!("{KEEP}; {}", note("$2")));
    for data in [r#"{ "b": 1.10, "a": [] }"#, "-1", "\"text\""] {
        sandbox.tenter(&["emit", "my.own-event_2", "--data", data]).ok();
        assert_eq!([sandbox.read("argument"), sandbox.read("stdin")], [data, data]);
    }
    sandbox
        .tenter_with(&["emit", "my.own-event_2", "--data", "-", "--session", "mine"])
        .stdin("[1]")
        .run()
        .ok();
    assert_eq!(sandbox.read("argument"), "[1]");
    assert_eq!(sandbox.notes(), ["none", "none", "none", "mine"]);
}

#[test]
fn get_prints_any_field_as_often_as_asked_with_tenter_on_the_path() {
    let mut sandbox = Sandbox::with_live_tree();
    let body = "cat >/dev/null; for field in tool.input.url tool.input.url tool.input.list \
        tool.input.list.1 tool.input.map native.tool_name subagent nothing; do tenter get $field \
        || echo missing; done >fields";
    sandbox.project_hook("tool_use/sync-a.sh", body);
    sandbox.set_env("PATH", "/usr/bin:/bin");
    let input = json!({"url": "a \"b\"", "list": ["x", 2], "map": {"k": null}});
    sandbox
        .claude_sends("PreToolUse", json!({"tool_name": "WebFetch", "tool_input": input}))
        .assert_silent();

    let expected =
        ["a \"b\"", "a \"b\"", "x", "2", "2", r#"{"k":null}"#, "WebFetch", "missing", "missing"];
    assert_eq!(sandbox.lines("fields"), expected);
}

#[test]
fn an_event_fired_from_a_script_inherits_nothing_of_its_call() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter emit inner");
    sandbox.project_hook(
        "inner/a.sh",
        &note("$TENTER_EVENT ${TENTER_COMMAND-unset} ${TENTER_REPLY-unset}"),
    );
    sandbox.before_command("ls").assert_silent();
    assert_eq!(sandbox.wait_for_notes(1), ["inner unset unset"]);
}
