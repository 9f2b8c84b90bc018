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
    let mut message = json!({"release": env!("CARGO_PKG_VERSION"), "event": event, "session": "s1",
        "cwd": sandbox.project});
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
    sandbox.tenter(&["connect", "opencode"]).exits(1).matches_snapshot();
    sandbox.tenter(&["disconnect", "opencode"]).ok();
    assert_eq!(sandbox.read(theirs), "// mine\n");
}

#[test]
fn the_config_of_hermes_comes_back_byte_for_byte() {
    let sandbox = Sandbox::new();
    let original =
        "# mine\r\nmodel: {default: é}\r\nplugins:\r\n  enabled:\r\n  - other # keep\r\nlast: 1";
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
    connect
        .env("OMP_PROFILE", "office")
        .env("XDG_CONFIG_HOME", sandbox.home.join("xdg"))
        .run()
        .ok();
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
        let output =
            sandbox.hook(agent, &message(&sandbox, "from_the_future", &json!({"tool": 7}))).ok();
        assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("", ""));
    }
}

#[test]
fn a_gate_sees_every_file_that_a_call_names() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-note.sh",
        r#"echo $TENTER_TOOL $TENTER_PATHS | sed "s|$PWD/||g" >seen"#,
    );
    sandbox.write("src/lib.rs", "");
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch";
    let url = format!("file://{}/.env", sandbox.project.display());
    for (agent, name, input, seen) in [
        ("pi", "write", json!({"path": "@.env"}), "edit .env"),
        ("pi", "read", json!({"path": url}), "read .env"),
        ("omp", "read", json!({"path": ".env:1-5:raw"}), "read .env"),
        ("omp", "read", json!({"path": "https://example.com/"}), "web"),
        ("omp", "write", json!({"path": "[.env#1A2B]"}), "edit .env"),
        ("omp", "write", json!({"path": "a.zip:inner/b"}), "edit a.zip"),
        ("omp", "write", json!({"path": "a.db:users:7"}), "edit a.db"),
        ("omp", "write", json!({"path": "omp://../.env"}), "edit .env"),
        ("omp", "read", json!({"path": "artifact://3"}), "read"),
        ("omp", "glob", json!({"path": "src/**/*.rs; docs"}), "search src docs"),
        ("omp", "ast_edit", json!({"paths": ["src"]}), "edit src src/lib.rs"),
        ("omp", "lsp", json!({"action": "rename_file", "file": "a", "new_name": "b"}), "edit a b"),
        ("omp", "tts", json!({"output_path": "a.wav"}), "edit a.wav"),
        ("omp", "generate_image", json!({"input": [{"path": "a.png"}]}), "read a.png"),
        (
            "omp",
            "bash",
            json!({"command": "cat $F", "env": {"F": "src/lib.rs"}}),
            "shell src/lib.rs",
        ),
        ("omp", "edit", json!({"input": "[a#1A2B]\n  MV\t\"b c\""}), "edit a b c"),
        ("omp", "edit", json!({"input": "<sm:edit all file='lib.rs'>"}), "edit lib.rs src/lib.rs"),
        ("pi", "grep", json!({"pattern": "K", "glob": "./src/*.rs"}), "search src/lib.rs"),
        ("hermes", "vision_analyze", json!({"image_url": "a.png"}), "read a.png"),
        ("hermes", "vision_analyze", json!({"image_url": "https://example.com/a.png"}), "web"),
        ("hermes", "browser_navigate", json!({"url": url}), "read .env"),
        ("hermes", "text_to_speech", json!({"output_path": "a.wav"}), "edit a.wav"),
        ("hermes", "kanban_complete", json!({"artifacts": "[\"a\"]"}), "read a"),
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
        let fields =
            json!({"mcp": ["my.server"], "tool": {"name": name, "input": input}, "novelty": [1]});
        sandbox.hook(agent, &message(&sandbox, event, &fields)).ok();
        assert_eq!(sandbox.read("seen").trim(), seen, "{agent} {name} {input}");
    }
}

#[test]
fn a_gate_sees_what_a_call_runs_or_that_it_cannot_be_told() {
    let sandbox = Sandbox::new();
    let note = concat!(
        r#"echo "$TENTER_TOOL $TENTER_COMMAND $(tenter get tool.unsure >/dev/null && "#,
        r#"echo '?')" >seen"#,
    );
    sandbox.user_hook("tool_use/sync-note.sh", note);
    for (agent, name, input, seen) in [
        ("pi", "powershell", json!({"command": "ls"}), "shell ls ?"),
        ("omp", "bash", json!({"command": "cd src && ls", "i": "List"}), "shell cd src && ls"),
        ("omp", "bash", json!({"command": "cd ~src && ls"}), "shell cd ~src && ls ?"),
        (
            "omp",
            "bash",
            json!({"command": "git diff", "env": {"GIT_PAGER": "x"}}),
            "shell git diff ?",
        ),
        ("omp", "hub", json!({"op": "logs", "name": "web"}), "other"),
        ("omp", "hub", json!({"op": "restart", "name": "web"}), "shell  ?"),
        ("omp", "hub", json!({"op": "from_the_future"}), "shell  ?"),
        (
            "omp",
            "debug",
            json!({"action": "launch", "cwd": "/bin", "program": "rm", "args": ["a"]}),
            "shell /bin/rm a",
        ),
        (
            "omp",
            "debug",
            json!({"action": "evaluate", "expression": "shell ls"}),
            "shell shell ls ?",
        ),
        (
            "omp",
            "github",
            json!({"op": "pr_push", "forceWithLease": true}),
            "shell git push --force-with-lease",
        ),
        ("omp", "run_experiment", json!({}), "shell bash autoresearch.sh"),
        ("omp", "write", json!({"path": "conflict://1"}), "edit  ?"),
        ("omp", "read", json!({"path": "ssh://host/a"}), "read  ?"),
        ("omp", "write", json!({"path": "xd://resolve", "content": "Fine."}), "other"),
        ("omp", "write", json!({"path": "xd://from_the_future", "content": "{}"}), "other  ?"),
        ("omp", "edit", json!({"input": "a new format"}), "edit  ?"),
        ("hermes", "process", json!({"action": "submit", "data": "ls"}), "shell ls ?"),
        ("hermes", "process", json!({"action": "poll"}), "other"),
        ("hermes", "computer_use", json!({"action": "type", "text": "ls"}), "shell ls ?"),
        ("hermes", "cronjob", json!({"action": "create", "script": "a.sh"}), "shell bash a.sh"),
        ("hermes", "cronjob", json!({"action": "run", "job_id": "1"}), "shell  ?"),
    ] {
        let event = if agent == "hermes" { "pre_tool_call" } else { "tool_call" };
        sandbox.write("seen", "no call");
        sandbox
            .hook(
                agent,
                &message(&sandbox, event, &json!({"tool": {"name": name, "input": input}})),
            )
            .ok();
        assert_eq!(sandbox.read("seen").trim(), seen, "{agent} {name} {input}");
    }
}

/// Loads an installed extension into a host whose session cannot be read, and prints each handler's
/// result.
const FAULTY_HOST: &str = r#"
const handlers = {};
const host = { on: (name, handler) => (handlers[name] ??= handler),
  ...(process.argv[2] === "omp" && { zod: {} }) };
await (await import(process.argv[1])).default(host);
const ctx = { sessionManager: { getSessionId() { throw new Error("broken"); } } };
const event = { text: "hello", toolName: "bash", toolCallId: "1", input: {},
  content: [{ type: "text", text: "KEY" }] };
const results = [];
for (const name of ["input", "tool_call", "tool_result"])
  results.push((await handlers[name](event, ctx)) ?? null);
console.log(JSON.stringify(results));
"#;

/// The same for Hermes, with arguments and a result that the plugin cannot read.
const FAULTY_HERMES: &str = r#"
import json, sys
sys.path.insert(0, sys.argv[1])
import tenter
call = tenter.pre_tool_call("terminal", {}, session_id=["broken"])
result = tenter.tool_execution("terminal", {},
    lambda _: {"_multimodal": True, "text_summary": "KEY"})
print(json.dumps([call, result]))
"#;

#[test]
fn a_fault_in_a_plugin_passes_nothing_unless_tenter_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "pi", "omp", "hermes"]).ok();
    let files = [
        ("pi", ".pi/agent/extensions/tenter-pi.js"),
        ("omp", ".omp/agent/hooks/pre/tenter.js"),
        ("hermes", ".hermes/plugins/tenter/__init__.py"),
    ];
    for (agent, file) in files {
        let results = |source: &str| {
            let run = if agent == "hermes" {
                sandbox.write("tenter.py", source);
                sandbox.command("python3").args(["-B", "-c", FAULTY_HERMES]).arg(&sandbox.project)
            } else {
                let module = sandbox.write("plugin.mjs", source);
                sandbox
                    .command("node")
                    .args(["--input-type=module", "-e", FAULTY_HOST])
                    .arg(module)
                    .arg(agent)
            };
            run.run().ok().json().as_array().unwrap().clone()
        };
        let source = sandbox.read(sandbox.home.join(file));

        let refused = results(&source);
        let [.., call, result] = &refused[..] else { panic!("{refused:?}") };
        assert!(refused.iter().all(|answer| !answer.is_null()), "{agent}: {refused:?}");
        assert!(call.to_string().contains("Tenter gave no answer"), "{agent}: {call}");
        assert!(
            result.to_string().contains("withheld") && !result.to_string().contains("KEY"),
            "{agent}: {result}"
        );

        let passed = results(&source.replace("BINARY = \"", "BINARY = \"/gone"));
        let is_untouched = |answer: &Value| answer.is_null() || answer["text_summary"] == "KEY";
        assert!(passed.iter().all(is_untouched), "{agent}: {passed:?}");
    }
}

#[test]
fn a_part_of_hermes_that_has_changed_is_named() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "hermes"]).ok();
    let host = "import tenter, unittest.mock; tenter.register(unittest.mock.Mock()); \
        tenter.pre_llm_call('s1', 'hi')";

    let python = sandbox.command("python3").env("PYTHONPATH", sandbox.home.join(".hermes/plugins"));
    let output = python.args(["-B", "-c", host]).run().ok();

    assert!(
        output.says("cannot reach `run_conversation`") && output.says("some gates are off"),
        "{output}"
    );
}

#[test]
fn a_prompt_is_hermess_own_only_if_its_plugin_says_so() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("user_message/sync-no.sh", "exit 1");
    let send = |fields: Value| {
        sandbox.hook("hermes", &message(&sandbox, "turn_start", &fields)).ok().stdout
    };

    assert!(send(json!({"text": "[ASYNC DELEGATION COMPLETE]"})).contains("block"));
    assert_eq!(send(json!({"text": "[ASYNC DELEGATION COMPLETE]", "own": true})), "");
}

#[test]
fn a_reason_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("user_message/sync-no.sh", r"printf 'no\033]0;title\007' >&2; exit 1");
    let answer = sandbox.hook("pi", &message(&sandbox, "input", &json!({"text": "hello"}))).json();
    let reason = answer["block"].as_str().unwrap();
    assert!(reason.contains("no") && !reason.contains(['\x1b', '\x07']), "{reason:?}");
}
