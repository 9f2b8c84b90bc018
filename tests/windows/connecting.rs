//! Agents' entries. The quick tier runs those for PowerShell, which Wine cannot.

use std::os::windows::process::CommandExt;

use serde_json::{Value, json};

use crate::sandbox::{Running, Sandbox, native};

#[test]
fn each_config_comes_back_byte_for_byte_with_crlf() {
    let sandbox = Sandbox::new();
    let json = "\u{feff}{\r\n\t\"model\": \"é\",\r\n\t\"hooks\": {}\r\n}\r\n";
    let files = [
        (".claude/settings.json", json),
        (".codex/hooks.json", json),
        (".gemini/settings.json", "{\r\n  // mine\r\n  \"a\": 1\r\n}"),
        (".qwen/settings.json", json),
        (".factory/hooks.json", "{\r\n}\r\n"),
        (".cursor/hooks.json", "{\r\n  \"version\": 1\r\n}\r\n"),
        (".kimi-code/config.toml", "# mine\r\nmodel = 'a'\r\n"),
        ("AppData/Local/hermes/config.yaml", "# mine\r\nmodel: a\r\n"),
    ];
    let files = files.map(|(path, text)| (sandbox.write(sandbox.home.join(path), text), text));
    let agents = tenter::agents::names();

    sandbox.tenter(&[&["connect"], &agents[..]].concat()).ok();

    for (path, _) in &files {
        let text = sandbox.read(path);
        assert!(text.contains("tenter") && !text.replace("\r\n", "").contains('\n'), "{text}");
    }
    let again = sandbox.tenter(&[&["connect"], &agents[..]].concat()).ok();
    assert_eq!(again.stdout.matches("already connected").count(), agents.len(), "{again:#?}");
    assert!(sandbox.exists(sandbox.home.join(".config/opencode/plugin/tenter.js")));

    sandbox.tenter(&["disconnect"]).ok();

    for (path, text) in files {
        assert_eq!(sandbox.read(path), text);
    }
    assert!(!sandbox.exists(sandbox.home.join(".config/opencode")));
}

fn handler(sandbox: &Sandbox, agent: &str, file: &str, pointer: &str) -> Value {
    sandbox.tenter(&["connect", agent]).ok();
    sandbox
        .read(sandbox.home.join(file))
        .parse::<Value>()
        .unwrap()
        .pointer(pointer)
        .expect(agent)
        .clone()
}

#[test]
fn each_entry_is_for_its_agents_shell() {
    let sandbox = Sandbox::new();
    let (binary, usual) =
        (native(&sandbox.binary).replace('\\', "/"), "/hooks/PreToolUse/0/hooks/0");
    for (agent, file, pointer, shell) in [
        ("claude", ".claude/settings.json", usual, json!("powershell")),
        ("qwen", ".qwen/settings.json", usual, json!("powershell")),
        ("codex", ".codex/hooks.json", usual, Value::Null),
        ("grok", ".grok/hooks/tenter.json", usual, Value::Null),
        ("gemini", ".gemini/settings.json", "/hooks/BeforeTool/0/hooks/0", Value::Null),
        ("copilot", ".copilot/hooks/tenter.json", "/hooks/PreToolUse/0", Value::Null),
    ] {
        let handler = handler(&sandbox, agent, file, pointer);
        let command = format!(
            "if (Test-Path -LiteralPath '{binary}') {{ & '{binary}' hook {agent} }}; exit 0"
        );
        assert_eq!((&handler["command"], &handler["shell"]), (&json!(command), &shell));
    }
    let cursor = handler(&sandbox, "cursor", ".cursor/hooks.json", "/hooks/preToolUse/0/command");
    assert_eq!(cursor, format!("& '{binary}' hook cursor"));
}

#[test]
fn the_alarm_for_cmd_speaks_only_once_the_binary_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "kimi"]).ok();
    let kimi: toml_edit::DocumentMut =
        sandbox.read(sandbox.home.join(".kimi-code/config.toml")).parse().unwrap();
    let last = kimi["hooks"].as_array_of_tables().unwrap().iter().last().unwrap();
    let run = || {
        let line = format!("/d /s /c \"{}\"", last["command"].as_str().unwrap());
        Running::start(sandbox.command(&sandbox.variables["ComSpec"]).raw_arg(line), "{}")
            .wait()
            .ok()
            .stdout
    };
    assert_eq!(run(), "");

    std::fs::remove_file(&sandbox.binary).unwrap();
    assert_eq!(
        run().parse::<Value>().unwrap(),
        json!({"message": tenter::connect::alarm::words("kimi")})
    );
}

#[test]
fn an_entry_for_cmd_gates_a_call_and_does_nothing_once_the_binary_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.cmd", "echo not-that\nexit /b 1");
    let droid = handler(&sandbox, "droid", ".factory/hooks.json", "/PreToolUse/0/hooks/0/command");
    sandbox.tenter(&["connect", "kimi"]).ok();
    let kimi: toml_edit::DocumentMut =
        sandbox.read(sandbox.home.join(".kimi-code/config.toml")).parse().unwrap();
    let entries = [
        (droid.as_str().unwrap(), sandbox.message("droid", "PreToolUse-Execute")),
        (kimi["hooks"][0]["command"].as_str().unwrap(), sandbox.message("kimi", "PreToolUse-Bash")),
    ];
    // As Node starts a command with `shell: true`.
    let run = |(entry, message): &(&str, Value)| {
        let mut cmd = sandbox.command(&sandbox.variables["ComSpec"]);
        Running::start(cmd.raw_arg(format!("/d /s /c \"{entry}\"")), &message.to_string())
            .wait()
            .ok()
    };

    for entry in &entries {
        run(entry).saying("sync-a.cmd: not-that");
    }
    std::fs::remove_file(&sandbox.binary).unwrap();
    for entry in &entries {
        assert_eq!(run(entry).refusal(), None);
    }
}

#[test]
fn a_plugin_under_node_is_gated() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.cmd", "rem tenter: runs=rm\necho not-that\nexit /b 1");
    sandbox.tenter(&["connect", "pi"]).ok();
    sandbox
        .write("plugin.mjs", sandbox.read(sandbox.home.join(".pi/agent/extensions/tenter-pi.js")));
    sandbox.write("host.mjs", include_str!("pi_host.mjs"));

    let output = Running::start(
        sandbox.command(which::which("node").unwrap()).args(["host.mjs", "rm a", "ls"]),
        "",
    )
    .wait()
    .ok();

    let answers = output.json();
    assert!(
        answers[0]["block"] == true && answers[0]["reason"].as_str().unwrap().contains("not-that"),
        "{answers}"
    );
    assert_eq!(answers[1], Value::Null);
}

#[test]
fn doctor_finds_nothing_wrong_with_a_connection() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "claude"]).ok();
    sandbox.user_hook("tool_use/sync-a.cmd", "exit /b 0");
    sandbox.user_hook("tool_use/sync-b.sh", "exit 0");
    sandbox.refusal(&sandbox.shell_call("ls"));

    let doctor = sandbox.tenter(&["doctor"]).ok().saying("hooks and process");

    assert!(!doctor.stdout.contains("tmux") && !doctor.stdout.contains("chmod"), "{doctor:#?}");
}

#[test]
fn a_local_connection_is_kept_out_of_git() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "--local", "claude", "opencode"]).ok();
    let exclude = sandbox.read(".git/info/exclude");
    assert!(
        exclude.contains("/.claude/settings.local.json") && !exclude.contains('\\'),
        "{exclude}"
    );
    sandbox.tenter(&["disconnect", "--local"]).ok();
    assert!(!sandbox.exists(".claude") && !sandbox.exists(".opencode"));
}

#[test]
fn run_starts_an_agents_batch_file_with_the_hooks_and_ends_as_it_does() {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path("claude.cmd", "@echo %*\r\n@exit /b 7\r\n");
    assert_eq!(sandbox.tenter(&["run", "claude"]).saying("--settings").code, 7);
}

#[test]
fn from_the_cache_of_npx_the_entry_calls_a_copy() {
    let mut sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.cmd", "tenter get tool.command\nexit /b 1");
    let cached =
        sandbox.home.join("AppData/Local/npm-cache/_npx/1/node_modules/tenter/bin/tenter.exe");
    sandbox.binary = sandbox.write(cached, std::fs::read(&sandbox.binary).unwrap());

    let entry = handler(&sandbox, "droid", ".factory/hooks.json", "/PreToolUse/0/hooks/0/command");
    std::fs::remove_file(&sandbox.binary).unwrap();

    sandbox.binary = tenter::connect::command::binary_in(entry.as_str().unwrap(), "droid").unwrap();
    assert_eq!(sandbox.refusal(&sandbox.shell_call("ls")).unwrap(), "sync-a.cmd: ls");
    let said = sandbox.tenter(&["disconnect", "--purge"]).ok().stdout;
    let left = said.lines().find(|line| line.contains("delete it later")).expect(&said);
    assert!(left.contains("tenter.exe") && !said.contains("with the copy"), "{said}");
    assert!(!sandbox.home.join("AppData/Local/tenter").exists());
}

#[test]
fn an_imported_hook_gates_another_agent() {
    let sandbox = Sandbox::new();
    let hook = json!({"type": "command", "command": "echo not-that >&2; exit 2"});
    let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}});
    sandbox.write(sandbox.home.join(".claude/settings.json"), settings.to_string());

    sandbox.tenter(&["import", "claude", "--user"]).ok();

    let answer =
        sandbox.start_hook("kimi", &sandbox.message("kimi", "PreToolUse-Bash")).wait().ok();
    assert!(answer.refusal().unwrap().contains("not-that"));
}
