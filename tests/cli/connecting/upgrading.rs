//! What an earlier release put into agents' files is written anew by the first session after an
//! upgrade.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::scene::assert_has;
use crate::support::Sandbox;
use crate::support::sandbox::Running;

const RELEASE: &str = env!("CARGO_PKG_VERSION");
const HOME: &str = "../mnt/home";
const CLAUDE: &str = "../mnt/home/.claude/settings.json";
const PI: &str = "../mnt/home/.pi/agent/extensions/tenter-pi.js";
const OF_FIRST: [&str; 7] = ["claude", "codex", "gemini", "opencode", "pi", "omp", "hermes"];

impl Sandbox {
    /// With all that `release` wrote in `tests/fixtures/make.sh` back in /mnt, and this Tenter in
    /// its place.
    pub fn upgraded_from(release: &str) -> (Self, Running) {
        let mut sandbox = Self::new();
        sandbox.unpack(release, "../mnt", ".");
        sandbox.shell("mkdir ../mnt/bin; cp -P ../bin/tenter ../mnt/bin/");
        let namespace = crate::reliability::machine::isolate(
            &mut sandbox,
            "mount --bind ../mnt /mnt; hostname lab",
        );
        sandbox.set_env("HOME", "/mnt/home");
        (sandbox, namespace)
    }
}

/// Starts a session as the earlier release's entry or plugin does. Returns the answer.
fn start(sandbox: &Sandbox, agent: &str, session: &str, cwd: &str) -> String {
    let plugin = |event| {
        json!({"event": event, "session": session, "cwd": cwd, "first": true,
        "text": "hi"})
    };
    let hook = |event| {
        json!({"hook_event_name": event, "session_id": session, "sessionId": session,
            "conversation_id": session,
            "cwd": cwd, "source": "startup", "prompt": "hi"})
    };
    let message = match agent {
        "pi" | "omp" => plugin("session_start"),
        "opencode" | "kilo" => plugin("chat.message"),
        "hermes" => plugin("turn_start"),
        "grok" => hook("UserPromptSubmit"),
        "cursor" => hook("sessionStart"),
        _ => hook("SessionStart"),
    };
    sandbox.hook(agent, &message).ok().stdout
}

fn pending(sandbox: &Sandbox, agent: &str) -> String {
    sandbox.command("/mnt/bin/tenter").args(["connect", "--dry-run", agent]).run().ok().stdout
}

fn edit_claude(sandbox: &Sandbox, filter: &str) {
    sandbox.shell(&format!("jq '{filter}' {CLAUDE} >edited; mv edited {CLAUDE}"));
}

#[test]
fn the_first_session_renews_each_agents_files_once_and_disconnect_leaves_no_trace() {
    for (release, agents) in [("f5b7974", OF_FIRST.to_vec()), ("1b54e77", tenter::agents::names())]
    {
        let (sandbox, _namespace) = Sandbox::upgraded_from(release);
        for agent in &agents {
            let is_unchanged = ["droid", "cursor"].contains(agent);
            assert_eq!(
                pending(&sandbox, agent).contains("nothing to change"),
                is_unchanged,
                "{agent}"
            );

            let answer = start(&sandbox, agent, "first", "/");

            if (release, *agent) == ("f5b7974", "claude") {
                assert_has(&answer, &["no hook at PreSkillShellCommand", "tenter connect claude"]);
                assert!(
                    sandbox.read(CLAUDE).contains("is gone")
                        && !sandbox.read(CLAUDE).contains("PreSkill")
                );
            } else if *agent == "claude" {
                // Only `connect` adds the hook for callbacks, which guards nothing.
                let pending = pending(&sandbox, agent);
                let added = pending.lines().filter(|line| line.starts_with('+'));
                assert_eq!(
                    added.filter(|line| line.contains(" hook claude")).count(),
                    1,
                    "{pending}"
                );
                assert!(pending.contains("--wake") && !answer.contains("no hook at"), "{answer}");
            } else {
                assert_has(&pending(&sandbox, agent), &["nothing to change"]);
            }
        }
        let renewed = sandbox.inventory_of(HOME);
        for agent in &agents {
            assert!(!start(&sandbox, agent, "second", "/").contains("has updated"), "{agent}");
        }
        assert_eq!(sandbox.inventory_of(HOME), renewed);

        sandbox.tenter(&["disconnect"]).ok();
        sandbox.shell(
            "cd ../mnt; rm -rf home/.config/tenter; rmdir home/.config || :; diff -r -x .local \
             before home",
        );
    }
}

#[test]
fn every_hook_that_codex_has_approved_keeps_its_text_and_its_place() {
    let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
    let hooks = || sandbox.read(format!("{HOME}/.codex/hooks.json")).parse::<Value>().unwrap();
    let before = hooks();

    assert_has(
        &start(&sandbox, "codex", "s", "/"),
        &["has updated its entry", "review one new hook"],
    );

    let mut after = hooks();
    let added = after["hooks"]["SessionStart"].as_array_mut().unwrap().pop().unwrap();
    assert!(after == before && added.to_string().contains("is gone"), "{after:#}");
    assert!(!sandbox.tenter(&["disconnect", "codex"]).ok().says("review"));
}

#[test]
fn what_the_user_has_removed_or_changed_stays_so() {
    let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
    edit_claude(&sandbox, "del(.hooks.Stop) | .hooks.PreToolUse[0].hooks[0].timeout = 7");
    sandbox.shell(&format!("rm {PI}; echo {{}} >{HOME}/.gemini/settings.json"));
    for agent in ["claude", "pi", "gemini"] {
        start(&sandbox, agent, "first", "/");
    }
    let hooks = sandbox.read(CLAUDE).parse::<Value>().unwrap()["hooks"].take();
    assert!(
        hooks["Stop"].is_null() && hooks["PreToolUse"][0]["hooks"][0]["timeout"] == 7,
        "{hooks:#}"
    );
    assert!(!sandbox.exists(PI) && sandbox.read(format!("{HOME}/.gemini/settings.json")) == "{}\n");

    assert!(hooks["SessionStart"][1].to_string().contains("is gone"));
    edit_claude(&sandbox, "del(.hooks.SessionStart[1])");
    start(&sandbox, "claude", "second", "/");
    assert!(!sandbox.read(CLAUDE).contains("is gone"));
}

#[test]
fn what_is_a_newer_or_another_tenters_is_left_alone() {
    let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
    sandbox.shell(&format!(
        r#"cd {HOME}; echo 'const RELEASE = "999.0.0";' >>.pi/agent/extensions/tenter-pi.js
           sed -i 's/"v":1/"v":2/' .local/state/tenter/connections/claude-*
           sed -i 's/"v":1/"v":1,"release":"999.0.0"/' .local/state/tenter/connections/codex-*
           sed -i 's|/mnt/bin/tenter|/bin/true|g' \
               .gemini/settings.json .omp/agent/hooks/pre/tenter.js"#
    ));
    let before = sandbox.inventory_of(HOME);
    for agent in ["pi", "claude", "codex", "gemini", "omp"] {
        start(&sandbox, agent, "s", "/");
    }
    assert_eq!(sandbox.inventory_of(HOME), before);
}

#[test]
fn a_projects_plugin_is_renewed_only_if_the_user_connected_it() {
    let (sandbox, _namespace) = Sandbox::upgraded_from("1b54e77");
    sandbox.shell("cd ../mnt; git init -q stranger; cp -R shop/.pi stranger/");
    for (project, is_renewed) in [("stranger", false), ("shop", true)] {
        start(&sandbox, "pi", project, &format!("/mnt/{project}"));
        let plugin = sandbox.read(format!("../mnt/{project}/.pi/extensions/tenter-pi.js"));
        assert_eq!(plugin.contains(&format!("RELEASE = \"{RELEASE}\"")), is_renewed, "{project}");
    }
}

#[test]
fn a_session_that_still_runs_the_old_plugin_is_told_once() {
    let (sandbox, _namespace) = Sandbox::upgraded_from("f5b7974");
    sandbox.shell(&format!("chmod a-w {PI}"));
    let send = |session: &str, release: Option<&str>| {
        let tool = json!({"name": "bash", "input": {"command": "ls"}});
        let message = json!({"event": "tool_call", "session": session, "cwd": sandbox.project,
            "tool": tool, "release": release});
        sandbox.hook("pi", &message).ok().stdout
    };

    assert_has(
        &send("old", None),
        &["still runs the plugin of an earlier Tenter", "Restart Pi", "is read-only"],
    );
    assert_eq!(send("old", None), "");

    sandbox.shell(&format!("chmod u+w {PI}"));
    assert_has(&send("other", None), &["has updated its entry", "Restart Pi"]);
    assert_has(&send("third", Some("0.1.9")), &["Restart Pi"]);
    assert_eq!(send("restarted", Some(RELEASE)) + &send("newer", Some("999.0.0")), "");
}
