//! The agents that work through a plugin, as far as that needs no agent.

use serde_json::{Value, json};

use crate::support::Sandbox;

const AGENTS: [&str; 4] = ["opencode", "pi", "omp", "hermes"];

/// Every file and folder in the home folder and the project, but for Tenter's state.
fn listing(sandbox: &Sandbox) -> String {
    let find = "find . \"$HOME\" -name .local -prune -o -path ./.git/info -prune -o -print | sort";
    sandbox.command("sh").args(["-c", find]).run().ok().stdout
}

fn message(sandbox: &Sandbox, event: &str, fields: &Value) -> Value {
    let mut message = json!({"event": event, "session": "s1", "cwd": sandbox.project});
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    message
}

#[test]
fn disconnect_leaves_nothing_behind() {
    for flags in [&[][..], &["--local"]] {
        let sandbox = Sandbox::new();
        let before = listing(&sandbox);
        sandbox.tenter(&[&["connect"], flags, &AGENTS].concat()).ok();
        assert_ne!(listing(&sandbox), before);
        sandbox.tenter(&[&["disconnect"], flags, &AGENTS].concat()).ok();
        assert_eq!(listing(&sandbox), before);
    }
}

#[test]
fn a_file_of_the_users_is_never_taken_for_the_plugin() {
    let sandbox = Sandbox::new();
    let theirs = sandbox.write(sandbox.home.join(".config/opencode/plugin/tenter.js"), "// mine\n");
    assert!(sandbox.tenter(&["connect", "opencode"]).exits(1).says("plugin/tenter.js"));
    sandbox.tenter(&["disconnect", "opencode"]).ok();
    assert_eq!(sandbox.read(theirs), "// mine\n");
}

#[test]
fn the_config_of_hermes_comes_back_byte_for_byte() {
    let sandbox = Sandbox::new();
    let original = "# mine\r\nmodel: {default: é}\r\nplugins:\r\n  enabled:\r\n  - other # keep\r\nlast: 1";
    let config = sandbox.write(sandbox.home.join(".hermes/config.yaml"), original);

    sandbox.tenter(&["connect", "hermes"]).ok();
    sandbox.tenter(&["connect", "hermes"]).ok();
    assert_eq!(sandbox.read(&config), original.replace("# keep", "# keep\r\n  - tenter"));

    sandbox.tenter(&["connect", "--local", "hermes"]).ok();
    sandbox.tenter(&["disconnect", "hermes"]).ok();
    assert!(sandbox.read(&config).contains("- tenter-"));
    sandbox.tenter(&["disconnect", "--local", "hermes"]).ok();
    assert_eq!(sandbox.read(&config), original);
}

#[test]
fn a_broken_config_of_hermes_is_left_alone() {
    let sandbox = Sandbox::new();
    let config = sandbox.write(sandbox.home.join(".hermes/config.yaml"), "a: 1\nb: c: d\n");
    let before = listing(&sandbox);
    let output = sandbox.tenter(&["connect", "hermes"]).exits(1);
    assert!(output.says("config.yaml:2"), "{output}");
    assert_eq!((sandbox.read(config).as_str(), listing(&sandbox)), ("a: 1\nb: c: d\n", before));
}

#[test]
fn profiles_and_base_folders_move_the_plugin() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".hermes/active_profile"), "office\n");
    let connect = sandbox.tenter_with(&["connect", "omp", "hermes", "opencode"]);
    connect.env("OMP_PROFILE", "office").env("XDG_CONFIG_HOME", sandbox.home.join("xdg")).run().ok();
    for file in [
        ".omp/profiles/office/agent/hooks/pre/tenter.js",
        ".hermes/profiles/office/plugins/tenter/__init__.py",
        "xdg/opencode/plugin/tenter.js",
    ] {
        assert!(sandbox.home.join(file).exists(), "{file}");
    }
}

#[test]
fn an_unknown_event_is_passed_over() {
    let sandbox = Sandbox::new();
    for agent in AGENTS {
        let output = sandbox.hook(agent, &message(&sandbox, "from_the_future", &json!({"tool": 7}))).ok();
        assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("", ""));
    }
}

#[test]
fn a_gate_sees_every_file_that_a_call_names() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-note.sh", r#"echo $TENTER_TOOL $TENTER_PATHS | sed "s|$PWD/||g" >seen"#);
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch";
    let url = format!("file://{}/.env", sandbox.project.display());
    for (agent, name, input, seen) in [
        ("pi", "write", json!({"path": "@.env"}), "edit .env"),
        ("pi", "read", json!({"path": url}), "read .env"),
        ("omp", "read", json!({"path": ".env:1-5:raw"}), "read .env"),
        ("omp", "read", json!({"path": "https://example.com/"}), "web"),
        ("omp", "write", json!({"path": "[.env#1A2B]"}), "edit .env"),
        ("omp", "edit", json!({"paths": ["a"], "input": "[a#1A2B]\nMV .env"}), "edit a .env"),
        ("omp", "edit", json!({"path": "a", "edits": [{"rename": ":./.env"}]}), "edit a .env"),
        ("omp", "edit", json!({"input": "<SM:EDIT path=\".env\" all>"}), "edit .env"),
        ("opencode", "apply_patch", json!({"patchText": patch}), "edit a b"),
        ("opencode", "my_server_query", json!({"path": "a"}), "mcp"),
        ("opencode", "my_tool", json!({}), "other"),
        ("hermes", "patch", json!({"mode": "patch", "patch": patch}), "edit a b"),
    ] {
        let event = match agent {
            "opencode" => "tool.execute.before",
            "hermes" => "pre_tool_call",
            _ => "tool_call",
        };
        let fields = json!({"mcp": ["my.server"], "tool": {"name": name, "input": input}, "novelty": [1]});
        sandbox.hook(agent, &message(&sandbox, event, &fields)).ok();
        assert_eq!(sandbox.read("seen").trim(), seen, "{agent} {name} {input}");
    }
}

#[test]
fn a_reason_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("user_message/sync-no.sh", r"printf 'no\033]0;title\007' >&2; exit 1");
    let answer = sandbox.hook("pi", &message(&sandbox, "input", &json!({"text": "hello"}))).json();
    let reason = answer["block"].as_str().unwrap();
    assert!(reason.contains("no") && !reason.contains(['\x1b', '\x07']), "{reason:?}");
}
