//! How scripts are started, what they get, and how they end.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::Value;
use tenter::os::process::{Process, ProcessId};

use crate::sandbox::{Sandbox, wait_for};

/// Each part would make a file called `ran` if `cmd` or a shell acted on it.
const HOSTILE: &str = concat!(
    r#"a" & echo x>ran & "b | echo x>ran ^& echo x>ran %PATH% !PATH! "#,
    r#"(c) 'é' \" \\ $(echo x>ran) {1,2} *"#,
    "\necho x>ran"
);
/// Writes its pid, and never ends.
const LINGERS: &str = "fs.writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)";

/// What a script has echoed of `%4`. Wine's `%~4` takes off all quotes, and not just the outer two.
fn argument(sandbox: &Sandbox) -> Value {
    sandbox.read("argument").trim_end().trim_matches('"').parse().unwrap()
}

#[test]
fn a_cmd_gate_blocks_and_its_reason_reaches_the_answer() {
    let sandbox = Sandbox::new();
    let body = "rem tenter: runs=npm\necho This project uses pnpm.>&2\nexit /b 1";
    let gate = sandbox.user_hook("tool_use/shell/sync-50% (no) npm & co.cmd", body);

    let reason = sandbox.refusal(&sandbox.shell_call("cd web && npm i"));
    assert_eq!(reason.unwrap(), "sync-50% (no) npm & co.cmd: This project uses pnpm.");
    assert_eq!(sandbox.refusal(&sandbox.shell_call("pnpm i")), None);
    sandbox.tenter(&["list"]).ok().saying("gate").saying("tool_use/shell/sync-50%");
    sandbox.tenter(&["logs"]).ok().saying("This project uses pnpm.");

    sandbox.write(gate, "@exit /b 0");
    assert_eq!(sandbox.refusal(&sandbox.shell_call("npm i")), None);
}

#[test]
fn a_cmd_gate_runs_however_it_was_saved() {
    let source = "@echo off\r\necho not-that\r\nexit /b 1\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sandbox = Sandbox::new();
    for saved in
        [source.replace('\r', "").into_bytes(), format!("\u{feff}{source}").into_bytes(), utf16]
    {
        sandbox.write(sandbox.user_hook("tool_use/sync-a.BAT", ""), saved);
        assert_eq!(sandbox.refusal(&sandbox.shell_call("ls")).unwrap(), "sync-a.BAT: not-that");
    }
}

#[test]
fn a_command_reaches_cmd_as_text_and_runs_nothing() {
    let sandbox = Sandbox::new();
    let body = ">argument echo %4\n>all echo %*\n>variable echo %TENTER_COMMAND%\n\
        >whole tenter get tool.command";
    sandbox.user_hook("tool_use/sync-a.cmd", body);
    sandbox.user_hook("tool_use/sync-b.cmd", ">exact set TENTER_COMMAND");
    let mut call = sandbox.shell_call(HOSTILE);
    call["session_id"] = r#"s" & echo x>ran & ""#.into();

    assert_eq!(sandbox.refusal(&call), None);

    assert!(!sandbox.exists("ran") && sandbox.read("all").starts_with("tool_use "));
    assert_eq!(argument(&sandbox)["tool"]["command"], HOSTILE);
    assert!(
        sandbox.read("variable").starts_with(r"a\u0022 \u0026 echo x\u003eran "),
        "{}",
        sandbox.read("variable")
    );
    assert_eq!(sandbox.read("whole").trim_end(), HOSTILE);
    assert!(sandbox.read("exact").starts_with(r#"TENTER_COMMAND=a" & echo x>ran & "b | "#));
}

#[test]
fn a_command_reaches_the_shell_and_node_as_text() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", "#!/bin/sh\r\nprintf %s \"$4\" >from-crlf\r\n");
    sandbox.user_hook(
        "tool_use/sync-b",
        "#!/usr/bin/env bash\nprintf %s \"$4\" >from-bash; printf %s \"$TENTER_COMMAND\" >variable",
    );
    sandbox.user_hook(
        "tool_use/sync-c.js",
        "require('fs').writeFileSync('from-node', process.argv[5])",
    );

    for line in [HOSTILE, "ls"] {
        assert_eq!(sandbox.refusal(&sandbox.shell_call(line)), None);

        for file in ["from-crlf", "from-bash", "from-node"] {
            assert_eq!(sandbox.read(file).parse::<Value>().expect(file)["tool"]["command"], line);
        }
        assert!(sandbox.read("variable") == line && !sandbox.exists("ran"));
    }
}

#[test]
fn a_long_call_is_cut_and_marked_and_never_judged_in_part() {
    let sandbox = Sandbox::new();
    let gate = sandbox.user_hook("tool_use/sync-a.cmd", ">argument echo %4");
    let mut write = sandbox.message("claude", "PreToolUse-Write");
    write["tool_input"]["content"] = "a & b ".repeat(2000).into();
    assert_eq!(sandbox.refusal(&write), None);
    assert_eq!(argument(&sandbox)["truncated"], true);

    let long = sandbox.shell_call(&format!("echo {}", "x".repeat(9000)));
    assert!(sandbox.refusal(&long).unwrap().contains("more than `%4` can hold"));
    sandbox.write(&gate, "@if \"%tenter_command%\"==\"\" exit /b 0");
    assert!(sandbox.refusal(&long).unwrap().contains("TENTER_COMMAND is over 7 KiB"));
    sandbox.write(&gate, "@tenter get tool.command >whole");
    assert_eq!(sandbox.refusal(&long), None);
    assert_eq!(sandbox.read("whole").trim_end().len(), 9005);
}

#[test]
fn a_gate_that_cannot_start_blocks_and_names_the_mend() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.insert("PATH", "C:\\nowhere".into());
    let gate = sandbox.user_hook("tool_use/sync-a.sh", "exit 0");
    assert!(
        sandbox.refusal(&sandbox.shell_call("ls")).unwrap().contains("install Git for Windows")
    );

    std::fs::remove_file(gate).unwrap();
    sandbox.put_on_path("python.bat", "@echo %*");
    let gate = sandbox.user_hook("tool_use/sync-a.py", "");
    assert!(sandbox.refusal(&sandbox.shell_call(HOSTILE)).unwrap().contains("is a batch file"));

    std::fs::remove_file(gate).unwrap();
    sandbox.user_hook("tool_use/sync-b.txt", "exit 0");
    let reason = sandbox.refusal(&sandbox.shell_call("ls")).unwrap();
    assert!(reason.contains("it is not a program"), "{reason}");
}

/// The process of [`LINGERS`], once it runs.
fn lingering(sandbox: &Sandbox) -> ProcessId {
    wait_for("the gate's child", || Some(Process::of(sandbox.read("pid").parse().ok()?)?.id))
}

fn lingering_gate(sandbox: &Sandbox, name: &str, options: &str) {
    sandbox.write("linger.js", format!("const fs = require('fs'); {LINGERS}"));
    sandbox.user_hook(name, &format!("rem tenter: {options}\nnode linger.js >nul 2>nul <nul"));
}

#[test]
fn a_slow_gates_processes_end_at_its_limit() {
    let sandbox = Sandbox::new();
    lingering_gate(&sandbox, "tool_use/sync-slow.cmd", "timeout=10");
    let hook = sandbox.start_hook("claude", &sandbox.shell_call("ls"));
    let child = lingering(&sandbox);

    let reason = hook.wait().ok().refusal().unwrap();

    assert!(reason.contains("timed out"), "{reason}");
    wait_for("the child's end", || (!child.is_alive()).then_some(()));
}

#[test]
fn a_gates_processes_end_with_a_hook_that_is_killed() {
    let sandbox = Sandbox::new();
    lingering_gate(&sandbox, "tool_use/sync-slow.cmd", "timeout=600");
    let hook = sandbox.start_hook("claude", &sandbox.shell_call("ls"));
    let child = lingering(&sandbox);

    drop(hook);

    wait_for("the child's end", || (!child.is_alive()).then_some(()));
}

#[test]
fn an_async_script_holds_none_of_the_agents_pipes() {
    let sandbox = Sandbox::new();
    lingering_gate(&sandbox, "tool_use/slow.cmd", "timeout=600");
    let mut command = sandbox.command(&sandbox.binary);
    let mut hook = command
        .args(["hook", "claude"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    hook.stdin.take().unwrap().write_all(sandbox.shell_call("ls").to_string().as_bytes()).unwrap();
    let mut stdout = hook.stdout.take().unwrap();
    let reader = std::thread::spawn(move || stdout.read_to_end(&mut Vec::new()));

    let child = lingering(&sandbox);
    wait_for("the end of the hook's output", || reader.is_finished().then_some(()));

    assert!(hook.wait().unwrap().success() && child.is_alive());
    tenter::os::process::interrupt(child);
    wait_for("the log", || sandbox.tenter(&["logs"]).stdout.contains(" end: ").then_some(()));
}

#[test]
fn a_gate_replies_and_the_answer_is_ascii() {
    let sandbox = Sandbox::new();
    sandbox.write("words", "größe 日本");
    sandbox.user_hook("tool_use/sync-a.cmd", "tenter reply --context - <words");

    let output = sandbox.start_hook("claude", &sandbox.shell_call("ls")).wait().ok();

    assert!(output.stdout.is_ascii());
    assert!(
        output.json()["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap()
            .contains("größe 日本")
    );
}

#[test]
fn a_cmd_gate_appends_to_the_reply_file_itself() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.cmd", r#"echo {"ask":"Sure?"}>>"%TENTER_REPLY%""#);
    let output = sandbox.start_hook("claude", &sandbox.shell_call("ls")).wait().ok();
    assert_eq!(output.json()["hookSpecificOutput"]["permissionDecision"], "ask");
}

#[test]
fn a_cmd_gate_calls_tenter_itself_and_no_batch_file_of_that_name() {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path("tenter.cmd", "@exit /b 0");
    sandbox.user_hook("tool_use/sync-a.cmd", "tenter get tool.command\nexit /b 1");
    assert_eq!(sandbox.refusal(&sandbox.shell_call("ls")).unwrap(), "sync-a.cmd: ls");
}

#[test]
fn the_recipes_know_the_project_and_the_profile() {
    let mut sandbox = Sandbox::new();
    sandbox
        .tenter(&[
            "recipe",
            "add",
            "--user",
            "guard-commands",
            "protect-secrets",
            "allow-read-only",
        ])
        .ok();
    sandbox.write(".env", "KEY=1");
    sandbox.write(sandbox.home.join("Documents/letter.txt"), "Dear Jo");
    let refused = |line: &str, why: &str| {
        let reason = sandbox.refusal(&sandbox.shell_call(line));
        assert!(reason.as_ref().is_some_and(|reason| reason.contains(why)), "{line}: {reason:?}");
    };
    refused("rm -rf ~/Documents", "outside the project");
    refused("rm -rf /c/", "This deletes C:/,");
    refused("cat .env", "may hold secrets");
    let decision = |sandbox: &Sandbox, line: &str| {
        let answer = sandbox.start_hook("claude", &sandbox.shell_call(line)).wait().ok();
        let answer = answer.stdout.parse::<Value>().unwrap_or_default();
        answer["hookSpecificOutput"]["permissionDecision"].clone()
    };
    assert_eq!(decision(&sandbox, "rm -rf build /tmp/a"), Value::Null);
    assert_eq!(decision(&sandbox, "ls"), "allow");
    // This part asks through `tenter reply`, and under Wine no `sh` can start a program.
    sandbox.tenter(&["disable", "sync-guard-commands-work.sh"]).ok();
    refused("rm -rf .", "takes the whole project");
    sandbox.project = sandbox.home.clone();
    assert_eq!(decision(&sandbox, "ls"), Value::Null);
}
