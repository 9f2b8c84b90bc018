//! The commands of everyday work with scripts and sessions.

use serde_json::json;

use crate::sandbox::{Running, Sandbox, native, wait_for};

const NO_NPM: &str = "@echo off\r\nrem tenter: runs=npm\r\nrem blocks: npm ci\r\n\
    rem passes: pnpm install\r\necho use-pnpm>&2\r\nexit /b 1\r\n";

fn with_a_gate() -> Sandbox {
    let sandbox = Sandbox::new();
    let script = sandbox.write(sandbox.home.join("no npm.cmd"), NO_NPM);
    sandbox.tenter(&["init"]).ok();
    sandbox.tenter(&["install", r"tool_use\shell", &native(&script), "--sync"]).ok();
    sandbox
}

#[test]
fn a_script_is_installed_rehearsed_and_switched() {
    let sandbox = with_a_gate();
    let rehearse = || sandbox.tenter(&["test", "tool_use", "--command", "cd web && npm i"]);

    assert_eq!(rehearse().saying("use-pnpm").code, 1);
    sandbox.tenter(&["test"]).ok().saying("2 examples");
    sandbox.tenter(&["list", "--check"]).ok();
    sandbox.tenter(&["disable", r"tool_use\shell\sync-no npm.cmd"]).ok();
    rehearse().ok();
    sandbox.tenter(&["enable", "tool_use", "sync-no npm.cmd"]).ok();
    assert!(sandbox.refusal(&sandbox.shell_call("npm i")).unwrap().contains("use-pnpm"));
}

#[test]
fn a_blocked_call_is_let_through_once() {
    let sandbox = with_a_gate();
    let is_blocked = || sandbox.refusal(&sandbox.shell_call("npm i")).is_some();
    assert!(is_blocked());

    sandbox.tenter(&["allow"]).ok();

    assert_eq!([is_blocked(), is_blocked()], [false, true]);
}

#[test]
fn past_calls_are_replayed_from_the_history_and_from_transcripts() {
    let sandbox = Sandbox::new();
    let call = sandbox.shell_call("npm i left-pad");
    assert_eq!(sandbox.refusal(&call), None);
    let tool = json!({"type": "tool_use", "id": "1", "name": "Bash",
        "input": {"command": "npm i right-pad"}});
    let line = json!({"type": "assistant", "cwd": call["cwd"], "sessionId": "s",
        "timestamp": jiff::Timestamp::now().to_string(), "message": {"content": [tool]}});
    let folder = native(&sandbox.project).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    sandbox.write(
        sandbox.home.join(format!(".claude/projects/{folder}/s.jsonl")),
        format!("{line}\n"),
    );
    let script = native(&sandbox.write(sandbox.home.join("sync-a.cmd"), NO_NPM));

    sandbox.tenter(&["replay", &script]).ok().saying("left-pad");
    sandbox.tenter(&["replay", "--transcripts", &script]).ok().saying("right-pad");
}

#[test]
fn an_event_of_ones_own_is_gated() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("deploy/sync-a.cmd", "tenter get env\nexit /b 1");
    assert_eq!(
        sandbox.tenter(&["emit", "deploy", "--data", r#"{"env":"a & b"}"#]).saying("a & b").code,
        1
    );
}

#[test]
fn a_session_is_watched_waited_for_and_resumed() {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path("claude.cmd", "@echo %* in %CD%\r\n");
    let send = |name| sandbox.start_hook("claude", &sandbox.message("claude", name)).wait().ok();
    send("UserPromptSubmit");
    let start = |args: &[&str]| Running::start(sandbox.command(&sandbox.binary).args(args), "");
    let (waiting, watching) =
        (start(&["wait", "My Project", "--for", "finished"]), start(&["watch"]));
    wait_for("the first row", || watching.printed().contains("running").then_some(()));

    send("Stop");

    waiting.wait().ok();
    wait_for("the change", || watching.printed().contains("finished").then_some(()));
    send("SessionEnd-other");
    sandbox
        .tenter(&["resume", "My Project"])
        .ok()
        .saying("--resume")
        .saying(&native(&sandbox.project));
}

#[test]
fn a_recipe_is_added_from_a_folder_and_updated() {
    let sandbox = Sandbox::new();
    let publish =
        |source: &str| sandbox.write(sandbox.root.join("Team Hooks/tool_use/sync-a.cmd"), source);
    publish(NO_NPM);
    sandbox.tenter(&["recipe", "add", "--user", r"..\No Hooks"]).saying("there is no folder");
    sandbox
        .tenter(&["recipe", "add", "--user", "--yes", &native(&sandbox.root.join("Team Hooks"))])
        .ok();
    assert!(sandbox.refusal(&sandbox.shell_call("npm i")).unwrap().contains("use-pnpm"));

    // Its last command gives the exit code.
    publish(&NO_NPM.replace("use-pnpm", "use-bun").replace("exit /b 1", "cmd /c exit 1"));
    sandbox.tenter(&["recipe", "update", "--yes"]).ok();

    assert!(sandbox.refusal(&sandbox.shell_call("npm i")).unwrap().contains("use-bun"));
}
