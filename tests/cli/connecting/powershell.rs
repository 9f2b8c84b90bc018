//! The entries that Windows gets, in a real PowerShell.

use tenter::connect::command::Shell;

use crate::support::Sandbox;
use crate::support::sandbox::lab_folder;

#[test]
fn an_entry_gates_a_call_from_any_path_and_does_nothing_once_the_binary_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", "echo not-that; exit 1");
    let binary = sandbox.write(sandbox.home.join("Jo O'Neil’s $HOME (x) [y] & `z/tenter"), "");
    std::fs::remove_file(&binary).unwrap();
    std::os::unix::fs::symlink(sandbox.bin.join("tenter"), &binary).unwrap();
    let entry = |shell: Shell| shell.command(binary.to_str().unwrap(), "hook claude");
    let message = sandbox.payload("claude", "PreToolUse-Bash").to_string();
    let run = |command: &str| {
        let pwsh = sandbox.command(lab_folder().join("pwsh/bin/pwsh"));
        pwsh.args(["-NoProfile", "-NonInteractive", "-Command", command])
            .stdin(message.clone())
            .run()
            .ok()
    };

    sandbox.write("message", &message);
    let as_cursor_does =
        format!("Get-Content message -Raw | & {{ $input | {} }}", entry(Shell::PowerShellPipe));
    for command in [entry(Shell::PowerShell), as_cursor_does] {
        assert_eq!(
            run(&command).json()["hookSpecificOutput"]["permissionDecisionReason"],
            "sync-a.sh: not-that"
        );
    }

    std::fs::remove_file(&binary).unwrap();
    let without = run(&entry(Shell::PowerShell));
    assert_eq!(without.stdout + &without.stderr, "");
}
