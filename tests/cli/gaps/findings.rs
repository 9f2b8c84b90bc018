//! What `list`, `doctor`, `why`, `status` and the board say of gates that would not do their work.

use serde_json::{Value, json};

use crate::scene::{assert_has, note};
use crate::support::{Sandbox, Tmux, wait_for};

#[test]
fn list_names_the_line_at_which_a_script_or_a_helper_goes_wrong() {
    for (file, content, finding) in [
        ("tool_use/sync-a.sh", "true\nif true; then\nesac\n", "line 3: sh cannot read it"),
        ("tool_use/sync-a.sh", "#!/usr/bin/env bash\ntrue\nfi\n", "line 3: bash cannot read it"),
        ("tool_use/sync-a.py", "x = 1\ndef f(:\n", "line 2: python3 cannot read it"),
        ("tool_use/sync-a.js", "let a;\nlet b = ;\n", "line 2: node cannot read it: SyntaxError"),
        ("tool_use/sync-a.sh", "true\n[[ $1 = a ]] && exit 1\nexit 0\n", "line 2: `[[` needs Bash"),
        ("tool_use/sync-a.sh", "#!/bin/bash\n\nexit\u{a0}1\n", "line 3: it has a no-break space"),
        ("_lib/a.sh", "# helpers\nword=a\r\n", "_lib/a.sh: line 2: it has CRLF"),
        ("_lib/a.sh", "\u{feff}word=a\n", "_lib/a.sh: line 1: it has CRLF"),
        ("_lib/a.sh", "f() {\n", "_lib/a.sh: line 2: bash cannot read it"),
        ("tool_use/shell/edit/sync-a.sh", "", "no event is both `shell` and `edit`"),
        ("tool_use/shell/claude/shell/claude/sync-a.sh", "", "nested too deeply"),
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.write(format!(".tenter/hooks/{file}"), content);
        sandbox.tenter(&["list", "--check"]).exits(1).saying(&[finding]);
    }
}

#[test]
fn list_finds_no_fault_in_sound_scripts_and_runs_none() {
    let sandbox = Sandbox::with_live_tree();
    let recipes = sandbox.tenter(&["recipe", "list", "--json"]).ok().json();
    let names: Vec<&str> =
        recipes.as_array().unwrap().iter().map(|recipe| recipe["name"].as_str().unwrap()).collect();
    sandbox.tenter(&[&["recipe", "add"], &names[..]].concat()).ok();
    for (file, content) in [
        ("tool_use/sync-a.sh", format!("\u{feff}#!/bin/bash\r\n[[ a ]] && {}\r\n", note("ran"))),
        ("tool_use/sync-b.py", "open('ran', 'w')\r\n".to_owned()),
        (
            "tool_use/sync-c.mjs",
            "import fs from 'node:fs';\nawait fs.writeFileSync('ran', '');\n".to_owned(),
        ),
        ("_lib/a.sh", "list=(a b)\n".to_owned()),
        ("_lib/words.txt", "a\r\n".to_owned()),
    ] {
        sandbox.write(format!(".tenter/hooks/{file}"), content);
    }
    sandbox.tenter(&["list", "--check"]).ok();
    assert!(sandbox.notes().is_empty() && !sandbox.exists("ran"));
}

#[test]
fn a_gate_whose_shell_stumbled_is_not_passed_in_silence() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "#!/bin/dash\n[[ a ]] && exit 1\nexit 0");
    assert_has(
        sandbox.before_command("ls").notice(),
        &["sync-a.sh", "failed to run", "[[: not found"],
    );
}

#[test]
fn why_and_doctor_name_unknown_tools_and_a_newer_agent() {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("claude"), "echo '99.0.1 (Claude Code)'");
    sandbox.tenter(&["connect", "claude"]).ok();
    for (name, input) in [
        ("Teleport", json!({})),
        ("Read", json!({"also": "a"})),
        ("mcp__a__b", json!({})),
        ("Bash", json!({"command": "ls"})),
    ] {
        sandbox
            .claude_sends("PreToolUse", json!({"tool_name": name, "tool_input": input}))
            .assert_silent();
    }
    for command in [&["why"][..], &["why", "--json"], &["doctor"], &["doctor", "--json"]] {
        sandbox
            .tenter(command)
            .ok()
            .saying(&["does not know: Read.also, Teleport", "Claude Code 99.0.1 is newer than"]);
    }
    let doctor = sandbox.tenter(&["doctor"]).saying(&["No problems, and "]);
    assert!(!doctor.says("hint:"), "{doctor}");
}

#[test]
fn doctor_in_the_home_folder_takes_no_entry_for_a_projects() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "codex"]).ok();
    let doctor = sandbox.tenter_with(&["doctor"]).cwd(&sandbox.home).run().saying(&["connected"]);
    assert!(!doctor.says("incomplete") && !doctor.says("--local"), "{doctor}");
}

/// The daemon remembers a count only on Linux. It tells by its own answer when it has one.
#[cfg(target_os = "linux")]
#[test]
fn the_count_that_the_daemon_remembers_follows_each_change_at_once() {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q; git commit -qm one --allow-empty; git worktree add -q ../side");
    sandbox.at_start();
    let side = json!({"session_id": "side", "cwd": sandbox.root.join("side")});
    sandbox.claude_sends("SessionStart", side);
    let daemon = sandbox.tenter_with(&["daemon", "run", "--linger", "600"]).spawn();
    let counted = || {
        let rows = sandbox.tenter(&["status", "--json"]).ok().json();
        rows.as_array().unwrap().iter().map(|row| row["gates"].clone()).collect::<Vec<_>>()
    };
    let is_remembered = || {
        let traced = "strace -f -e trace=%file tenter status --json 2>&1 >/dev/null";
        !sandbox.shell(traced).contains("/hooks")
    };
    let gate = ".tenter/hooks/tool_use/shell/sync-a.sh";
    for (change, count) in [
        (&*format!("mkdir -p .tenter/hooks/tool_use/shell; echo : >{gate}"), 0),
        ("tenter trust --live --yes", 1),
        (&format!("echo '# tenter: mode=warn' >{gate}"), 0),
        (&format!("echo : >{gate}"), 1),
        ("mkdir -p ~/.config/tenter/hooks/user_message", 1),
        ("echo : >~/.config/tenter/hooks/user_message/sync-b.sh", 2),
        ("mv .tenter/hooks/tool_use/shell .tenter/hooks/tool_use/codex", 1),
        ("mv .tenter/hooks/tool_use/codex .tenter/hooks/tool_use/claude", 2),
        ("tenter untrust", 1),
        ("mv ~/.config ~/elsewhere", 0),
    ] {
        wait_for("the daemon to know the count", is_remembered);
        sandbox.shell(change);
        assert_eq!(counted(), [count; 2], "after {change}");
    }
    drop(daemon);
}

#[test]
fn status_counts_the_gates_that_apply_and_the_board_marks_a_session_without_any() {
    let sandbox = Sandbox::new();
    sandbox.at_start();
    let gates = || {
        let row = sandbox.tenter(&["status", "--json"]).ok().json()[0].take();
        assert_eq!(row["guarded"], true);
        row["gates"].clone()
    };
    let board = Tmux::start(&sandbox).board("tenter board", 100, 20);
    for script in [
        "tool_use/shell/sync-a.sh",
        "agent_complete/claude/sync-b.sh",
        "tool_use/codex/sync-c.sh",
        "tool_use/d.sh",
        "tool_use/_sync-e.sh",
        "deploy/sync-f.sh",
    ] {
        sandbox.project_hook(script, "");
    }
    sandbox.project_hook("tool_use/sync-trial.sh", "# tenter: mode=warn");
    assert_eq!(gates(), 0);
    board.wait_for_text("[no gates]");

    sandbox.tenter(&["trust"]).ok();
    assert_eq!(gates(), 2);
    board.wait_for("the mark to go", || !board.screen().contains("[no gates]"));
    sandbox.user_hook("user_message/sync-a.sh", "");
    assert_eq!(gates(), 3);
    let watch = sandbox.tenter_with(&["watch", "--json"]).spawn();
    wait_for("the count in `watch`", || watch.stdout().contains(r#""gates":3"#));
    sandbox.tenter(&["off"]).ok();
    assert_eq!(gates(), 0);
}

#[test]
fn a_thousand_async_scripts_all_run_with_few_files_to_open() {
    let sandbox = Sandbox::with_live_tree();
    for number in 0..1000 {
        sandbox.write(
            format!(".tenter/hooks/tool_use/{number}.sh"),
            format!("{}; sleep 0.2", note(&number.to_string())),
        );
    }
    sandbox.write("message", sandbox.call_text("ls"));
    sandbox.shell("ulimit -n 1024; tenter hook claude <message");
    assert_eq!(sandbox.wait_for_notes(1000).len(), 1000);
}

#[test]
fn why_tells_of_an_async_script_that_could_not_start() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/a.sh", "#!/no/such/program");
    sandbox.before_command("ls");
    wait_for("the fault", || {
        sandbox.tenter(&["why"]).says("the async script tool_use/a.sh cannot start")
    });
}

#[test]
fn json_output_holds_nothing_that_a_terminal_would_obey() {
    let sandbox = Sandbox::new();
    let folder = sandbox.root.join("a\u{9b}31m\u{202e}b");
    sandbox.script(folder.join(".tenter/hooks/tool_use/sync-a.sh"), "");
    sandbox.claude_sends("SessionStart", json!({"cwd": folder, "source": "startup"}));
    let watch = sandbox.tenter_with(&["watch", "--json"]).spawn();
    wait_for("a line", || watch.stdout().ends_with('\n'));
    let outputs = ["status", "why", "list"]
        .map(|command| sandbox.tenter_with(&[command, "--json"]).cwd(&folder).run().stdout);
    for output in outputs.into_iter().chain([watch.stdout()]) {
        assert!(!output.contains(['\u{9b}', '\u{202e}']), "{output:?}");
        assert_has(
            &serde_json::from_str::<Value>(&output).unwrap().to_string(),
            &["a\u{9b}31m\u{202e}b"],
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn trust_prints_a_long_difference_in_a_few_writes() {
    let sandbox = Sandbox::new();
    sandbox.project_hook("tool_use/sync-a.sh", &"true\n".repeat(2000));
    let printed = sandbox.shell("strace -o ../trace tenter trust");
    assert!(
        printed.lines().count() > 2000 && sandbox.lines("../trace").len() < 500,
        "{}",
        sandbox.lines("../trace").len()
    );
}

#[test]
fn an_entry_that_sees_no_tool_call_is_a_problem_and_one_that_lacks_less_is_a_note() {
    for (event, code) in [("PreToolUse", 1), ("PreCompact", 0)] {
        let sandbox = Sandbox::new();
        sandbox.script(sandbox.bin.join("claude"), "echo '9.0.0 (Claude Code)'");
        sandbox.tenter(&["connect", "claude"]).ok();
        let file = sandbox.home.join(".claude/settings.json");
        let mut settings: serde_json::Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
        settings["hooks"].as_object_mut().unwrap().remove(event).unwrap();
        sandbox.write(&file, settings.to_string());
        sandbox
            .tenter(&["doctor"])
            .exits(code)
            .saying(&[&format!("it lacks {event}"), "tenter connect claude"]);
    }
}
