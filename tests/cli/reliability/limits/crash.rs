//! Whatever makes the hook crash, an event with a gate is blocked.

#[cfg(target_os = "linux")]
use {super::capped, serde_json::json};

use crate::support::Sandbox;

const REASON: &str = "Tenter could not ask sync-a.sh: Tenter crashed";

#[test]
fn a_fatal_signal_blocks_the_call_and_ends_its_gate() {
    for signal in ["ABRT", "SEGV", "BUS", "ILL", "XCPU", "XFSZ"] {
        let sandbox = Sandbox::new();
        let once_started =
            "until grep -qr start ~/.local/state/tenter/sessions; do sleep 0.01; done";
        let gate = format!("echo $$ >>~/notes; {once_started}; kill -{signal} $PPID; sleep 600");
        sandbox.user_hook("tool_use/sync-a.sh", &gate);

        sandbox.before_command("ls").assert_blocks(REASON);

        sandbox.wait_until_ended(sandbox.noted_process());
        sandbox.tenter(&["why"]).ok().saying(&["crashed"]);
    }
}

#[test]
fn a_crash_blocks_under_every_agent_wherever_its_message_names_the_event() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/shell/sync-a.sh", "kill -SEGV $PPID; sleep 600");
    for shape in super::dense::SHAPES {
        let call = shape.before(shape.shell, r#"{"command":"ls"}"#);
        let padded = format!(r#"{{"padding":"{}",{}"#, "x".repeat(100_000), &call[1..]);

        sandbox
            .tenter_with(&["hook", shape.agent])
            .stdin(padded)
            .run()
            .ok()
            .stdout
            .find(REASON)
            .expect(shape.agent);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_lack_of_memory_blocks_only_an_event_with_a_gate() {
    let sandbox = Sandbox::new();
    let code = "fill 15000000 | run";
    assert_eq!(capped(&sandbox, 30, 60, code).saying(&["memory allocation"]).answer().0, json!({}));

    sandbox.user_hook("tool_use/sync-a.sh", "exit 0");
    capped(&sandbox, 30, 60, code).answer().assert_blocks(REASON);
    // Now the message itself has no room.
    let output = capped(&sandbox, 12, 60, code);
    assert!(!output.says("broken-pipe"));
    output.answer().assert_blocks("cannot be read: out of memory");
}

#[cfg(target_os = "linux")]
#[test]
fn a_stack_overflow_blocks() {
    let sandbox = Sandbox::new();
    let nested = format!("{}{}", r#"{"a":"#.repeat(120), format_args!("0{}", "}".repeat(120)));
    sandbox.write(
        "answer",
        json!({"decision": "approve"}).to_string().replace('}', &format!(r#","a":{nested}}}"#)),
    );
    sandbox.user_hook("tool_use/sync-a.sh", "# tenter: format=claude\ncat answer");
    sandbox.write("message", sandbox.call_text("ls"));

    // How much stack is enough to answer, and too little to read that JSON, depends on the build.
    let with_stack =
        |kib| capped(&sandbox, 100, 60, &format!("ulimit -s {kib}; tenter hook claude <message"));
    let first = (4..64)
        .rev()
        .map(|step| with_stack(step * 8))
        .find(|output| output.code != 0 || output.says("deny"));

    first.unwrap().answer().assert_blocks(REASON);
}
