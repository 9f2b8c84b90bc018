//! With the binary gone, an agent's entries let all pass, and tell each session once.

use serde_json::{Value, json};
use tenter::connect::alarm::{self, When};
use tenter::connect::command::Shell;

use crate::support::Sandbox;
use crate::support::sandbox::lab_folder;

const AWKWARD: &str = "Jo O'Neil’s $HOME (x) [y] & `z/tenter";

/// The command of each hook at `event` in the agent's file.
fn commands(file: &str, event: &str) -> Vec<String> {
    if let Ok(config) = file.parse::<Value>() {
        let items = config["hooks"][event].as_array().unwrap().iter();
        let handlers = items.map(|item| item.pointer("/hooks/0").unwrap_or(item));
        return handlers.map(|handler| handler["command"].as_str().unwrap().to_owned()).collect();
    }
    let config: toml_edit::DocumentMut = file.parse().unwrap();
    let tables = config["hooks"].as_array_of_tables().unwrap().iter();
    let at_event = tables.filter(|table| table["event"].as_str() == Some(event));
    at_event.map(|table| table["command"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_shell_entry_tells_a_session_once_and_only_while_the_binary_is_gone() {
    for (agent, file, event, field) in [
        ("claude", ".claude/settings.json", "SessionStart", "systemMessage"),
        ("codex", ".codex/hooks.json", "SessionStart", "systemMessage"),
        ("gemini", ".gemini/settings.json", "SessionStart", "systemMessage"),
        ("copilot", ".copilot/hooks/tenter.json", "SessionStart", "message"),
        ("qwen", ".qwen/settings.json", "Stop", "systemMessage"),
        ("grok", ".grok/hooks/tenter.json", "UserPromptSubmit", "systemMessage"),
        ("kimi", ".kimi-code/config.toml", "UserPromptSubmit", "message"),
    ] {
        let sandbox = Sandbox::new();
        let binary = sandbox.script(sandbox.home.join(AWKWARD), "");
        std::fs::remove_file(&binary).unwrap();
        std::os::unix::fs::symlink(sandbox.bin.join("tenter"), &binary).unwrap();
        sandbox.command(&binary).args(["connect", agent]).run().ok();
        let commands = commands(&sandbox.read(sandbox.home.join(file)), event);
        let send = |session: &str, source: &str| -> String {
            let message = json!({"session_id": session, "source": source}).to_string();
            let run = |command| {
                sandbox.command("sh").arg("-c").arg(command).stdin(message.clone()).run().ok()
            };
            commands.iter().map(run).map(|output| output.stdout + &output.stderr).collect()
        };
        assert_eq!(send("one", "startup"), "", "{agent}");

        std::fs::remove_file(&binary).unwrap();
        for session in ["one", "two"] {
            assert_eq!(
                send(session, "startup").parse::<Value>().unwrap()[field],
                alarm::words(agent)
            );
            assert_eq!(send(session, "compact"), "", "{agent}");
        }

        sandbox.tenter(&["disconnect", "--purge"]).ok();
        assert_eq!(sandbox.shell("ls -A $TMPDIR"), "");
        assert!(!sandbox.home.join(file).exists());
    }
}

#[test]
fn so_does_the_entry_for_powershell() {
    let sandbox = Sandbox::new();
    let there = sandbox.write(sandbox.home.join(AWKWARD), "");
    let answer = json!({"systemMessage": alarm::words("grok")}).to_string();
    let run = |binary: &std::path::Path, when, source: &str| {
        let binary = Shell::PowerShell.quote(binary.to_str().unwrap());
        let command = alarm::command(Shell::PowerShell, &binary, when, &answer);
        let message = json!({"sessionId": "a-1", "source": source}).to_string();
        let pwsh = sandbox.command(lab_folder().join("pwsh/bin/pwsh"));
        let output = pwsh
            .args(["-NoProfile", "-NonInteractive", "-Command", &command])
            .stdin(message)
            .run()
            .ok();
        output.stdout + &output.stderr
    };
    let gone = there.with_file_name("gone");
    assert_eq!(run(&there, When::EachTurn, "startup"), "");
    for when in [When::AtStart, When::EachTurn] {
        assert_eq!(run(&gone, when, "startup").trim(), answer);
        assert_eq!(run(&gone, when, "compact"), "");
    }
}

/// Starts two sessions, with a prompt twice in each.
const PI_HOST: &str = r#"
const handlers = {};
await (await import(process.argv[1]))
  .default({ on: (name, handler) => (handlers[name] ??= handler) });
for (const session of ["one", "two"]) {
  const ctx = { cwd: "/", sessionManager: { getSessionId: () => session, getEntries: () => [] } };
  for (const type of ["session_start", "input", "input"])
    if (await handlers[type]({ type }, ctx)) process.exit(1);
}
"#;
const HERMES_HOST: &str =
    "import tenter\nfor session in 'aabb': assert not tenter.pre_llm_call(session, 'hi')";

#[test]
fn so_does_a_plugin() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "pi", "hermes"]).ok();
    std::fs::remove_file(sandbox.bin.join("tenter")).unwrap();
    let module = sandbox
        .write("plugin.mjs", sandbox.read(sandbox.home.join(".pi/agent/extensions/tenter-pi.js")));
    let pi = sandbox.command("node").args(["--input-type=module", "-e", PI_HOST]).arg(module);
    let hermes = sandbox.command("python3").env("PYTHONPATH", sandbox.home.join(".hermes/plugins"));

    for host in [pi, hermes.args(["-B", "-c", HERMES_HOST])] {
        let output = host.run().ok();
        assert_eq!(output.stderr.matches("Tenter is gone").count(), 2, "{output}");
    }
}
