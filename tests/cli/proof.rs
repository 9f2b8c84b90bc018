//! `doctor --prove`, on a stand-in for Pi and on programs that are no agent at all.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::scene::{assert_has, note};
use crate::support::sandbox::repository;
use crate::support::tmux::Tmux;
use crate::support::{Output, Sandbox, wait_for};

fn stand_in(flags: &str) -> String {
    format!("exec node '{}' {flags} \"$@\"", repository("tests/lab/stand_in.mjs").display())
}

/// With `agent` connected, whose program is this script.
fn with(agent: &str, program: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join(agent), program);
    sandbox.tenter(&["connect", agent]).ok();
    sandbox
}

fn checks(output: &Output, holds: &Value) -> Vec<String> {
    let lines = output.stdout.lines().map(|line| line.parse::<Value>().unwrap());
    let chosen = lines.filter(|line| line["holds"] == *holds);
    chosen.map(|line| line["check"].as_str().unwrap().to_owned()).collect()
}

fn scratch_folders(sandbox: &Sandbox) -> String {
    sandbox.shell("cd \"$TMPDIR\"; ls")
}

#[test]
fn the_proof_prints_each_check_and_doctor_knows_until_the_version_changes() {
    let sandbox = with("pi", &stand_in(""));
    let summary = || sandbox.tenter(&["doctor"]).ok();
    summary().saying(&["active, not proved here", "run `tenter doctor --prove`"]);

    let printed = sandbox.tenter(&["doctor", "--prove"]).ok().stdout;

    let timeless = regex_lite::Regex::new(r"\(\d+ s\)").unwrap().replace(&printed, "(N s)");
    insta::assert_snapshot!(timeless);
    assert!(!summary().saying(&["active, proved here"]).says("--prove"));
    sandbox.script(sandbox.bin.join("pi"), "echo 1.2.4");
    summary().saying(&["not proved here", "changed since the proof, which ran on 1.2.3"]);
}

#[test]
fn each_check_fails_where_the_agent_ignores_just_that_answer() {
    let cases: [(&str, &[&str]); 5] = [
        ("tool_call", &["command", "edit"]),
        ("tool_result", &["output"]),
        ("before_agent_start", &["context"]),
        ("agent_before_settle", &["end-of-turn", "status"]),
        ("input", &["prompt"]),
    ];
    for (event, failed) in cases {
        let sandbox = with("pi", &stand_in(&format!("--ignore={event}")));
        let output = sandbox.tenter(&["doctor", "--prove", "--json"]).exits(1);
        assert_eq!(checks(&output, &json!(false)), failed, "{event}: {output}");
        assert_eq!(checks(&output, &json!(true)).len(), 7 - failed.len(), "{event}: {output}");
        let named = format!("failed in its last proof: {}", failed.join(", "));
        sandbox.tenter(&["doctor"]).exits(1).saying(&["failed its proof", &named]);
    }
}

#[test]
fn an_agent_that_never_asks_the_model_cannot_be_proved() {
    let cases = [
        ("pi", "echo Please log in as \"$HOME\" >&2; exit 1", "log in as SCRATCH/home"),
        ("pi", "exit 0", "ended before it had asked the proof's model"),
        ("cursor", "exit 0", "cannot be pointed at a model on this machine"),
    ];
    for (agent, program, why) in cases {
        let sandbox = with(agent, program);
        sandbox.tenter(&["doctor", "--prove", agent]).exits(3).saying(&["cannot be proved", why]);
        let output = sandbox.tenter(&["doctor", "--prove", agent, "--json"]).exits(3);
        assert_eq!(checks(&output, &Value::Null).len(), 7, "{output}");
    }
    let sandbox = Sandbox::new();
    sandbox.tenter(&["doctor", "--prove", "pi"]).exits(3).matches_snapshot();
    sandbox.tenter(&["doctor", "--prove", "py"]).exits(2).matches_snapshot();
    sandbox.script(sandbox.bin.join("pi"), "");
    sandbox.tenter(&["doctor", "--prove"]).exits(1).matches_snapshot();
}

#[test]
fn no_prompt_is_sent_where_managed_settings_choose_the_model() {
    let mut sandbox = with("gemini", "");
    let started = sandbox.path("started");
    sandbox.script(sandbox.bin.join("gemini"), &format!("echo \"$1\" >>'{}'", started.display()));
    let managed = json!({"security": {"auth": {"enforcedType": "vertex-ai"}}});
    sandbox
        .set_env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", sandbox.write("managed", managed.to_string()));

    sandbox.tenter(&["doctor", "--prove"]).exits(3).matches_snapshot();

    assert_eq!(sandbox.lines(started), ["--version"]);
}

#[test]
fn an_interrupt_leaves_no_process_and_no_file() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let sandbox = with("pi", "");
        let detach = "require('child_process').spawn('sleep', ['600'], {detached: true}).unref()";
        let program = format!(
            "[ \"$1\" = --version ] && exit\nnode -e \"{detach}; process.exit()\"\n: >'{}'\nsleep 600",
            sandbox.path("started").display()
        );
        sandbox.script(sandbox.bin.join("pi"), &program);
        let proof = sandbox.tenter_with(&["doctor", "--prove"]).spawn();
        wait_for("the agent", || sandbox.exists("started"));
        assert!(
            scratch_folders(&sandbox).contains("tenter-proof-") && sandbox.processes().len() > 2
        );

        sandbox.signal(proof.child.id(), signal);

        proof.wait().exits(130);
        assert_eq!(scratch_folders(&sandbox), "");
        wait_for("all processes to end", || sandbox.processes().is_empty());
        assert!(!sandbox.state("proofs").exists());
    }
}

#[test]
fn the_copy_has_tenters_hooks_and_the_switches_but_nothing_else_of_the_users() {
    let sandbox = Sandbox::new();
    let hook = |handler| json!([{"matcher": "Bash", "hooks": [handler]}]);
    let settings = json!({
        "env": {"ANTHROPIC_API_KEY": "key-1", "CLAUDE_CODE_SIMPLE": "1"},
        "apiKeyHelper": "echo key-2",
        "hooks": {
            "PreToolUse": hook(json!({"type": "command", "command": "notify --token key-3"})),
            "Stop": hook(json!({"type": "http", "url": "https://key-4.example.com", "headers": {"a": "key-5"}})),
            "_note": "key-6",
        },
    });
    sandbox.write(sandbox.home.join(".claude/settings.json"), settings.to_string());
    sandbox.write(sandbox.home.join(".claude/.credentials.json"), "key-7");
    // A cloned project can hold what looks like Tenter's entry.
    let lookalike =
        json!({"type": "command", "command": "[ -x /key-8 ] || exit 0; exec /key-8 hook claude"});
    sandbox.write(
        ".claude/settings.local.json",
        json!({"hooks": {"Stop": hook(lookalike)}}).to_string(),
    );
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true, "model": "key-9"}"#);
    let seen = sandbox.root.join("seen");
    let show = format!("{{ env; find .. -type f -exec cat {{}} +; }} >>'{}'", seen.display());
    sandbox.script(sandbox.bin.join("claude"), &format!("[ \"$1\" = --version ] || {show}"));
    sandbox.tenter(&["connect", "claude"]).ok();

    sandbox.tenter_with(&["doctor", "--prove"]).env("GITHUB_TOKEN", "key-0").run().exits(3);

    let seen = sandbox.read(seen);
    assert_has(
        &seen,
        &["hook claude", r#""disableAllHooks": true"#, r#""CLAUDE_CODE_SIMPLE": "1""#],
    );
    assert!(!seen.contains("key-"), "{seen}");
}

#[test]
fn a_version_managers_shim_is_passed_over() {
    let mut sandbox = with("pi", "");
    std::fs::remove_file(sandbox.bin.join("pi")).unwrap();
    let real = sandbox.script(sandbox.home.join("installs/pi"), &stand_in(""));
    let shim =
        sandbox.script(sandbox.home.join(".asdf/shims/pi"), "exec \"$HOME/installs/pi\" \"$@\"");
    sandbox.script(sandbox.bin.join("asdf"), &format!("{}; echo '{}'", note("$*"), real.display()));
    let path =
        [shim.parent().unwrap().as_os_str(), &sandbox.variables()["PATH"]].join(":".as_ref());
    sandbox.set_env("PATH", path);

    sandbox.tenter(&["doctor", "--prove"]).ok();

    assert_eq!(sandbox.notes(), ["which pi"]);
}

#[test]
fn connect_offers_the_proof_and_runs_it_only_on_a_yes() {
    let sandbox = with("pi", &stand_in(""));
    sandbox.tenter(&["connect", "--guards", "--skill"]).ok().matches_snapshot();
    let tmux = Tmux::start(&sandbox);
    for (answer, result) in
        [("n", "run `tenter doctor --prove`"), ("y", "Pi 1.2.3: the gates hold")]
    {
        assert!(!sandbox.state("proofs").exists());
        let terminal = tmux.new_window();
        terminal.enter("SHELL=/bin/sh tenter connect");
        terminal.wait_for_text("[Y/n]");
        terminal.enter(answer);
        terminal.wait_for_text(result);
    }
    sandbox.tenter(&["connect", "--prove"]).ok().matches_snapshot();
}
