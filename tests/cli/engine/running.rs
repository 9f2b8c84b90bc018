//! Gates, async scripts, time limits and processes.

use std::io::Read;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use crate::scene::{assert_has, note, refuse, until};
use crate::support::{Sandbox, wait_for};

#[test]
fn the_first_failing_gate_blocks_and_the_rest_is_skipped() {
    let sandbox = Sandbox::with_live_tree();
    for (name, body) in [
        ("sync-1.sh", "exit 0"),
        ("sync-2.sh", "exit 7"),
        ("sync-3.sh", "exit 0"),
        ("a.sh", "exit 0"),
    ] {
        sandbox.project_hook(&format!("tool_use/{name}"), body);
    }
    sandbox.before_command("ls").assert_blocks("sync-2.sh");
    let expected = [
        "tool_use/sync-1.sh: exit 0",
        "tool_use/sync-2.sh: exit 7",
        "tool_use/sync-3.sh: skipped: an earlier gate failed",
        "tool_use/a.sh: skipped: a gate failed",
    ];
    assert_eq!(sandbox.results(), expected);
}

#[test]
fn the_reason_is_stderr_else_stdout_else_how_it_ended() {
    let sandbox = Sandbox::with_live_tree();
    for (body, reason) in [
        ("echo out; echo err >&2; exit 1", "err"),
        ("echo out; exit 2", "out"),
        ("exit 3", "exit code 3"),
        ("kill -9 $$", "killed by signal 9"),
        (r"printf 'a\377\033[2Jb' >&2; exit 1", "a\u{fffd}␛[2Jb"),
    ] {
        sandbox.project_hook("tool_use/sync-a.sh", body);
        assert_eq!(sandbox.before_command("ls").reason(), format!("sync-a.sh: {reason}"));
    }
}

#[test]
fn hook_failed_tells_of_the_failure_and_never_of_itself() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "echo no >&2; exit 4");
    sandbox.project_hook("hook_failed/shell/sync-b.sh", r#"cat >>"$HOME/notes"; exit 1"#);

    sandbox.before_command("rm x").assert_blocks("sync-a.sh: no");

    assert_eq!(sandbox.event_names(), ["tool_use", "hook_failed"]);
    let failed = &sandbox.noted_json(1)[0];
    let facts = json!([
        failed["failed_event"],
        failed["hook"],
        failed["exit_code"],
        failed["reason"],
        failed["tool"]["command"]
    ]);
    assert_eq!(facts, json!(["tool_use", "sync-a.sh", 4, "sync-a.sh: no", "rm x"]));
}

#[test]
fn async_scripts_start_together_after_the_gates_and_hold_none_of_the_agents_pipes() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-z.sh", &note("gate"));
    for name in ["a", "b"] {
        let body = format!("{}; {}; {}; exit 1", note("started"), until("go"), note(name));
        sandbox.project_hook(&format!("tool_use/{name}.sh"), &body);
    }
    let message = sandbox.write("../message", sandbox.call_text("ls"));
    let mut hook = sandbox.tenter_with(&["hook", "claude"]).into_command();
    let output = hook.stdin(std::fs::File::open(message).unwrap()).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());

    wait_for("both to start", || sandbox.lines(sandbox.home.join("notes")).len() == 3);
    assert_eq!(sandbox.notes(), ["gate", "started", "started"]);
    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(sandbox.wait_for_notes(2), ["a", "b"]);
}

#[test]
fn async_scripts_outlive_the_agents_whole_process_group() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/a.sh", &format!("{}; {}", until("go"), note("survived")));
    sandbox.write("../message", sandbox.call_text("ls"));
    let mut agent = sandbox
        .command("sh")
        .args(["-c", "tenter hook claude <../message; kill -9 0"])
        .into_command();
    assert!(
        !std::os::unix::process::CommandExt::process_group(&mut agent, 0)
            .status()
            .unwrap()
            .success()
    );

    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(sandbox.wait_for_notes(1), ["survived"]);
}

#[test]
fn a_script_is_finished_when_it_exits_and_what_it_left_running_may_go_on_printing() {
    let sandbox = Sandbox::with_live_tree();
    let child = format!("({}; seq 100000 && {}) &", until("go"), note("printed"));
    sandbox.project_hook("tool_use/sync-a.sh", &child);

    sandbox.before_command("ls").assert_silent();

    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(sandbox.wait_for_notes(1), ["printed"]);
}

/// Ignores SIGTERM, as does the child that it forks and names.
const STUBBORN: &str = "trap '' TERM\nsleep 600 &\necho $! >>\"$HOME/notes\"\nwait";

#[test]
fn at_its_time_limit_a_gate_blocks_and_its_whole_group_ends() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &format!("# tenter: timeout=1\n{STUBBORN}"));
    sandbox.before_command("ls").assert_blocks("sync-a.sh: timed out after 1 s");
    sandbox.wait_until_ended(sandbox.noted_process());
}

#[test]
fn a_gate_that_exits_0_when_it_is_told_to_end_has_still_timed_out() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        "# tenter: timeout=300ms\ntrap 'exit 0' TERM; sleep 600 & wait",
    );
    sandbox.before_command("ls").assert_blocks("timed out");
}

#[test]
fn an_async_script_has_a_time_limit_too() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/a.sh", &format!("# tenter: timeout=1\n{STUBBORN}"));
    sandbox.before_command("ls").assert_silent();
    sandbox.wait_until_ended(sandbox.noted_process());
    wait_for("the log", || {
        sandbox.read(".tenter/sessions/s1/hooks.log").contains("end: timed out after 1 s")
    });
}

#[test]
fn gates_share_a_deadline_just_under_the_agents_own() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("session_end/sync-a.sh", "# tenter: timeout=600\nsleep 600");
    sandbox.hook("codex", &sandbox.payload("codex", "SessionEnd")).ok();
    let result = &sandbox.results()[0];
    let seconds = result
        .strip_prefix("session_end/sync-a.sh: timed out after ")
        .and_then(|rest| rest.strip_suffix(" s"));
    assert!(seconds.unwrap().parse::<f64>().unwrap() < 3.0, "{result}");
}

#[test]
fn a_gate_ends_with_the_hook_that_runs_it() {
    for signal in [Signal::KILL, Signal::TERM] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.project_hook("tool_use/sync-a.sh", &format!("# tenter: timeout=600\n{STUBBORN}"));
        let hook = sandbox.tenter_with(&["hook", "claude"]).stdin(sandbox.call_text("ls")).spawn();
        let child = sandbox.noted_process();
        wait_for("the start in the log", || {
            sandbox.read(".tenter/sessions/s1/hooks.log").contains(" start: ")
        });
        sandbox.signal(hook.child.id(), signal);
        sandbox.wait_until_ended(child);
        assert_eq!(hook.wait().code, -1);
    }
}

#[test]
fn no_lock_is_held_while_a_gate_runs() {
    let sandbox = Sandbox::with_live_tree();
    sandbox
        .project_hook("tool_use/shell/sync-slow.sh", &format!("{}; {}", note("in"), until("go")));
    let slow = sandbox.tenter_with(&["hook", "claude"]).stdin(sandbox.call_text("ls")).spawn();
    sandbox.wait_for_notes(1);

    sandbox.before_file_tool("Read", "a").assert_silent();
    assert_eq!(sandbox.event_names(), ["tool_use"]);

    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(slow.wait().answer().0, serde_json::json!({}));
}

#[test]
fn a_gate_that_never_reads_a_large_payload_still_blocks() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "exit 2");
    let call = json!({"tool_name": "Write",
        "tool_input": {"file_path": "a", "content": "x".repeat(1 << 20)}});
    sandbox.claude_sends("PreToolUse", call).assert_blocks("exit code 2");
}

#[test]
fn a_script_that_causes_its_own_event_does_not_recurse() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.write("message", sandbox.call_text("inner"));
    sandbox.project_hook(
        "tool_use/sync-a.sh",
        &format!("{}; tenter hook claude <message", note("a $TENTER_COMMAND")),
    );
    sandbox.project_hook("tool_use/sync-b.sh", &note("b $TENTER_COMMAND"));
    sandbox.before_command("outer").assert_silent();
    assert_eq!(sandbox.notes(), ["a outer", "b inner", "b outer"]);

    for (from, to) in [("ping", "pong"), ("pong", "ping")] {
        sandbox.project_hook(&format!("{from}/a.sh"), &format!("tenter emit {to}; {}", note(from)));
    }
    sandbox.tenter(&["emit", "ping"]).ok();
    assert_eq!(sandbox.wait_for_notes(2), ["ping", "pong"]);
    assert_has(
        &sandbox.results().join("\n"),
        &["ping/a.sh: skipped: it would run again for an agent or event that it started"],
    );
}

#[test]
fn a_closed_stdout_does_not_change_the_exit_code() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &format!("{}; {}", until("go"), refuse("no")));
    let message = std::fs::File::open(sandbox.write("message", sandbox.call_text("ls"))).unwrap();
    let mut command = sandbox.tenter_with(&["hook", "claude"]).into_command();
    let mut hook =
        command.stdin(message).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(hook.stdout.take());
    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(hook.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap(), 0);
    assert!(hook.wait().unwrap().success());
}

#[test]
fn async_scripts_have_no_terminal_and_outlive_the_agents() {
    let sandbox = Sandbox::with_live_tree();
    let body =
        format!("(: >/dev/tty) || {}; {}; {}", note("no terminal"), until("go"), note("survived"));
    sandbox.project_hook("tool_use/a.sh", &body);
    sandbox.write("message", sandbox.call_text("ls"));
    let pane = crate::support::Tmux::start(&sandbox).new_window();
    pane.enter("sh -c 'tenter hook claude <message; sleep 600'");
    assert_eq!(sandbox.wait_for_notes(1), ["no terminal"]);

    let shell = pane.format("#{pane_pid}").parse().unwrap();
    pane.tmux.run(&["kill-pane", "-t", &pane.id]);
    sandbox.wait_until_ended(shell);
    sandbox.write(sandbox.home.join("go"), "");
    assert_eq!(sandbox.wait_for_notes(1), ["survived"]);
}
