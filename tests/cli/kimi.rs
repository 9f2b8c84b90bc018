//! What Tenter reads from Kimi's log, in cases that the real agent shows only by chance.

use serde_json::json;

use crate::scene::{note, refuse};
use crate::support::Sandbox;

#[test]
fn a_refused_call_has_no_result_and_a_failed_one_has_however_long_they_took() {
    let sandbox = Sandbox::new();
    let send = |name: &str, id: &str| {
        let mut message = sandbox.payload("kimi", name);
        (message["session_id"], message["tool_call_id"]) = (json!("s"), json!(id));
        message["tool_input"] = json!({"command": format!("touch {id}")});
        sandbox.hook("kimi", &message).ok();
    };
    sandbox.user_hook(
        "tool_use/sync-a.sh",
        &format!("case $4 in *blocked*) {};; esac", refuse("not-that")),
    );
    sandbox.user_hook("tool_result/sync-a.sh", &note("$TENTER_COMMAND"));
    let log = sandbox
        .write(sandbox.home.join(".kimi-code/sessions/project/s/agents/main/wire.jsonl"), "");
    let mut events = Vec::new();
    for (id, milliseconds, output) in [
        ("blocked", 3, "sync-a.sh: not-that"),
        (
            "declined",
            3,
            r#"Tool "Bash" was not run because the user rejected the approval request."#,
        ),
        ("failed", 0, "no such folder"),
    ] {
        send("PreToolUse-Bash", id);
        let result = json!({"isError": true, "output": output, "durationMs": milliseconds});
        events.extend([
            json!({"type": "tool.call", "toolCallId": id, "name": "Bash",
                "args": {"command": format!("touch {id}")}}),
            json!({"type": "tool.result", "toolCallId": id, "result": result}),
        ]);
    }
    send("PreToolUse-Bash", "unfinished");
    events
        .push(json!({"type": "tool.call", "toolCallId": "unfinished", "name": "Bash", "args": {}}));
    events.push(json!({"type": "step.end"}));
    let lines = events.iter().map(|event| json!({"event": event}).to_string() + "\n");
    sandbox.write(log, lines.collect::<String>());

    send("PreToolUse-Bash", "next");

    assert_eq!(sandbox.notes(), ["touch failed"]);
    let remembered =
        sandbox.shell(r#"find ~/.local/state -name '*.json' | xargs grep -ho 'admitted:[^"]*'"#);
    assert_eq!(remembered.trim(), "admitted:next");
}
