//! Messages that are recorded, unknown, foreign or damaged.

use std::fs;

use serde_json::{Value, json};

use crate::inside;
use crate::scene::{assert_has, note, refuse};
use crate::support::sandbox::repository;
use crate::support::{Agent, Sandbox};

fn recordings(agent: Agent) -> Vec<String> {
    let files = fs::read_dir(repository(&format!("tests/recordings/{agent}/payloads"))).unwrap();
    let mut names: Vec<String> = files
        .map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned())
        .collect();
    names.sort();
    names
}

/// A plugin's recordings are of the agent's own events, which only the plugin reads.
#[test]
fn each_recorded_message_fires_its_events_and_does_no_harm() {
    let mut fired = Vec::new();
    for agent in Agent::ALL.into_iter().filter(|agent| *agent != Agent::Kilo) {
        let (sandbox, names) = (Sandbox::new(), recordings(agent));
        assert!(names.len() > 5);
        for name in names {
            let mut message = sandbox.payload(agent.name(), &name);
            // A session of its own, so that no message changes what the next one means.
            for field in ["session_id", "thread-id"] {
                message.get_mut(field).into_iter().for_each(|id| *id = name.as_str().into());
            }
            let start = sandbox.read(sandbox.state("journal/now.jsonl")).len() as u64;
            let output = sandbox.hook(agent.name(), &message).ok();
            assert!(
                output.stdout.is_empty() && output.stderr.is_empty(),
                "{agent} {name}: {output}"
            );
            let describe = |event: &Value| {
                let doubt =
                    event["unsure"].as_str().map(|why| format!(" ({why})")).unwrap_or_default();
                event["name"].as_str().unwrap().to_owned() + &doubt
            };
            let events: Vec<String> = sandbox.events_since(start).iter().map(describe).collect();
            fired.extend(
                (!events.is_empty()).then(|| format!("{agent} {name}: {}", events.join(", "))),
            );
        }
        assert!(!sandbox.state("damaged").exists());
    }
    insta::assert_snapshot!("fired", fired.join("\n"));
}

#[test]
fn every_recorded_tool_call_meets_a_gate() {
    for (agent, prefix) in
        [(Agent::Claude, "PreToolUse"), (Agent::Codex, "PreToolUse"), (Agent::Gemini, "BeforeTool")]
    {
        let sandbox = Sandbox::new();
        for event in ["tool_use", "subagent_complete"] {
            sandbox.user_hook(&format!("{event}/sync-a.sh"), &refuse("no"));
        }
        let calls: Vec<String> = recordings(agent)
            .into_iter()
            .filter(|name| name.split('-').next() == Some(prefix))
            .collect();
        assert!(calls.len() > 5);
        for name in calls {
            sandbox
                .answer_to(agent.name(), &sandbox.payload(agent.name(), &name))
                .assert_blocks("no");
        }
    }
}

#[test]
fn unknown_events_and_fields_and_fields_of_another_type_are_passed_over() {
    for (agent, name) in
        [("claude", "PreToolUse-Bash"), ("codex", "PreToolUse"), ("gemini", "BeforeTool")]
    {
        let sandbox = Sandbox::new();
        sandbox.user_hook("tool_use/shell/sync-a.sh", &refuse("no"));
        let mut message = sandbox.payload(agent, name);
        message["from_the_future"] = json!({"a": [null]});
        for field in ["model", "tool_use_id", "session_id", "cwd", "tool_input"] {
            message[field] = json!([1.5]);
            sandbox.answer_to(agent, &message).assert_blocks("no");
        }
        message["hook_event_name"] = "FromTheFuture".into();
        sandbox.answer_to(agent, &message).assert_passed_over();
    }
}

#[test]
fn only_a_message_that_is_clearly_another_agents_is_taken_as_that_ones() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-a.sh",
        &format!("echo $TENTER_AGENT $TENTER_COMMAND >>~/judged; {}", refuse("no")),
    );
    let cursors = json!({"hook_event_name": "preToolUse", "conversation_id": "c",
        "cursor_version": "1", "tool_name": "Shell", "tool_input": {"command": "ls"}});
    for (entry, message) in [
        ("claude", &cursors),
        ("cursor", &cursors),
        ("cursor", &sandbox.payload("grok", "PreToolUse-run_terminal_command")),
    ] {
        sandbox.hook(entry, message).ok();
    }
    assert_eq!(sandbox.lines(sandbox.home.join("judged")), ["cursor ls", "grok echo a"]);

    for field in
        ["conversation_id", "cursor_version", "sessionId", "hookEventName", "toolName", "timestamp"]
    {
        let call = json!({field: "x", "tool_name": "Bash", "tool_input": {"command": "ls"}});
        sandbox.claude_sends("PreToolUse", call).assert_blocks("no");
    }
    assert!(sandbox.lines(sandbox.home.join("judged"))[2..].iter().all(|line| line == "claude ls"));
}

#[test]
fn a_message_that_names_no_event_gets_a_complaint_and_exit_0() {
    let sandbox = Sandbox::new();
    for agent in Agent::ALL {
        for (bytes, complaint) in [
            (&b""[..], "is empty"),
            (b"[1]", "not a JSON object"),
            (b"\xff\0", "not a JSON object"),
            (b"{\"a\":", "not valid JSON"),
        ] {
            let output = sandbox
                .tenter_with(&["hook", agent.name()])
                .stdin(bytes)
                .run()
                .ok()
                .saying(&[complaint]);
            assert_eq!(output.stdout, "");
        }
    }
    sandbox.tenter(&["why"]).ok().saying(&["not valid JSON", "it names no event, so no gate ran"]);
    sandbox.tenter(&["hook", "cladue"]).ok().matches_snapshot();
    sandbox.tenter(&["hook"]).ok().matches_snapshot();
}

#[test]
fn a_damaged_message_blocks_only_where_a_gate_could_not_be_asked() {
    let sandbox = Sandbox::new();
    let whole = sandbox.call_text("HERE");
    let damaged = [
        (whole[..whole.find("HERE").unwrap()].to_owned(), "not valid JSON"),
        (whole[..whole.find("tool_name").unwrap()].to_owned(), "not valid JSON"),
        (
            whole.replace("\"HERE\"", &("[".repeat(100_000) + &"]".repeat(100_000))),
            "deeper than the limit of 128",
        ),
    ];
    sandbox.user_hook("tool_use/a.sh", "exit 0");
    for (message, _) in &damaged {
        sandbox.answer_to_bytes(message.clone()).assert_silent();
    }
    assert!(sandbox.results().iter().all(|result| result.contains("skipped")));
    sandbox.user_hook("tool_use/shell/sync-a.sh", &note("asked"));
    for (message, cause) in damaged {
        sandbox.answer_to_bytes(message).assert_blocks(cause);
    }
    assert!(sandbox.notes().is_empty());
}

#[test]
fn bad_text_inside_a_message_is_still_judged() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", "echo \"$TENTER_COMMAND\"; exit 1");
    let whole = sandbox.call_text("rm HERE");
    let (before, after) = whole.split_once("HERE").unwrap();
    for odd in [&b"\xff"[..], br"\ud83d"] {
        sandbox
            .answer_to_bytes([b"\xef\xbb\xbf", before.as_bytes(), odd, after.as_bytes()].concat())
            .assert_blocks("rm \u{fffd}");
    }
}

#[test]
fn a_session_id_never_leads_outside_its_tree() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "touch \"$TENTER_STATE_DIR/mark\"; exit 1");
    let outside = sandbox.root.join("outside").display().to_string();
    let ids = ["../x", "../../../../x", "..", ".", &outside, "-rf", "a\nb", &"long".repeat(500)];
    for id in ids {
        let call = json!({"session_id": id, "tool_name": "Bash", "tool_input": {"command": "ls"}});
        sandbox.claude_sends("PreToolUse", call).assert_blocks("exit code 1");
        sandbox.tenter(&["emit", "tool_use", "--session", id]).exits(1);
    }
    for (file, folder) in
        [("hooks.log", sandbox.path(".tenter/sessions")), ("mark", sandbox.state("sessions"))]
    {
        let found = sandbox.shell(&format!("find {} -name {file}", sandbox.root.display()));
        assert_eq!(found.lines().count(), ids.len(), "{found}");
        assert!(
            found.lines().all(|path| path.starts_with(&format!("{}/_", folder.display()))),
            "{found}"
        );
    }
}

#[test]
fn a_crash_blocks_only_where_a_gate_could_not_be_asked() {
    inside::a_sandbox(|env| {
        let mut broken = tenter::adapter::Agent { ..*tenter::agents::find("claude").unwrap() };
        broken.census.refine =
            |_, input, _| assert!(!input.source().contains("boom"), "a fault in the adapter");
        let call = json!({"session_id": "s1", "hook_event_name": "PreToolUse", "tool_name": "Bash",
            "tool_input": {"command": "boom"}});
        assert_eq!(inside::hook(env, &broken, &call), None);

        inside::hook(env, &broken, &json!({"session_id": "s1", "hook_event_name": "Stop"}));
        inside::write(".tenter/hooks/tool_use/shell/sync-a.sh", "exit 0");
        assert_has(&inside::hook(env, &broken, &call).unwrap(), &["\"deny\"", "Tenter crashed"]);
    });
}
