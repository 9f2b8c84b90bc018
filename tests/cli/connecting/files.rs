//! What stays as it was in a user's own config.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::Sandbox;

const CLAUDE: &str = "../home/.claude/settings.json";
const CODEX_HOOKS: &str = "../home/.codex/hooks.json";
const CODEX_CONFIG: &str = "../home/.codex/config.toml";
const GEMINI: &str = "../home/.gemini/settings.json";

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn a_config_that_its_agent_would_reject_is_untouched_and_the_line_is_named() {
    for (agent, file, content) in [
        ("claude", CLAUDE, &b"{\n  \"a\": 1,\n  \"b\": [1,]\n}"[..]),
        ("claude", CLAUDE, b"{\n  // mine\n  \"a\": 1\n}"),
        ("claude", CLAUDE, b"{\n  \"hooks\": []\n}"),
        ("claude", CLAUDE, b"\n\n[]"),
        ("claude", CLAUDE, b"{\n\"a\": \"\xe9\"}"),
        ("gemini", GEMINI, b"{\r\n  \"a\": 1\r\n  \"b\": 2}"),
        ("codex", CODEX_HOOKS, b"{\"hooks\": {\n\"Stop\": {}}}"),
        ("codex", CODEX_CONFIG, b"a = 1\nb = \n"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, content);
        let before = sandbox.inventory_of("$HOME");
        sandbox.tenter(&["connect", agent]).exits(1).matches_snapshot();
        assert_eq!(sandbox.inventory_of("$HOME"), before);
    }
}

#[test]
fn one_broken_config_keeps_no_other_agent_from_connecting() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, "{");
    sandbox.tenter(&["connect", "claude", "codex"]).exits(1).matches_snapshot();
}

#[test]
fn the_mode_a_link_line_ends_and_geminis_comments_stay() {
    let sandbox = Sandbox::new();
    let original = "\u{feff}// mine\r\n{\r\n\t\"theme\": \"é\" // dark\r\n\t/* end */\r\n}";
    let real = sandbox.write("../dotfiles/gemini.json", original);
    sandbox.shell(
        "chmod 664 ../dotfiles/gemini.json; mkdir ~/.gemini; ln -s \
        ../../dotfiles/gemini.json ~/.gemini/settings.json",
    );

    sandbox.tenter(&["connect", "gemini"]).ok();
    let edited = sandbox.read(&real);
    crate::scene::assert_has(
        &edited,
        &["\u{feff}// mine\r\n", ", // dark\r\n\t/* end */\r\n\t\"hooks\"", "\"timeout\": 3600000"],
    );
    assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());

    sandbox.tenter(&["disconnect", "gemini"]).ok();
    assert_eq!(sandbox.read(&real), original);
    assert!(sandbox.path(GEMINI).is_symlink());
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn edits_made_while_connected_survive_disconnect() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "claude"]).ok();
    let (mut settings, mine) =
        (parsed(&sandbox, CLAUDE), json!({"hooks": [{"type": "command", "command": "say done"}]}));
    settings["model"] = "opus".into();
    settings["hooks"]["Stop"].as_array_mut().unwrap().push(mine.clone());
    sandbox.write(CLAUDE, settings.to_string());

    sandbox.tenter(&["disconnect", "claude"]).ok();
    assert_eq!(parsed(&sandbox, CLAUDE), json!({"hooks": {"Stop": [mine]}, "model": "opus"}));
}

#[test]
fn codex_hooks_keep_their_places_and_disconnect_warns_if_it_must_move_one() {
    let sandbox = Sandbox::new();
    let group = |command| json!({"hooks": [{"type": "command", "command": command}]});
    sandbox.write(CODEX_HOOKS, json!({"hooks": {"Stop": [group("before")]}}).to_string());
    sandbox.shell("mkdir ../old; ln -s ../bin/tenter ../old/tenter; ../old/tenter connect codex");
    let mut hooks = parsed(&sandbox, CODEX_HOOKS);
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(group("after"));
    sandbox.write(CODEX_HOOKS, hooks.to_string());

    sandbox.tenter(&["connect", "codex"]).ok();
    let stop = &parsed(&sandbox, CODEX_HOOKS)["hooks"]["Stop"];
    assert!(
        stop[0] == group("before")
            && stop[1].to_string().contains("/bin/tenter")
            && stop[2] == group("after")
    );

    sandbox.tenter(&["disconnect", "codex"]).ok().matches_snapshot();
}

#[test]
fn the_notify_slot_of_codex_is_taken_only_where_it_is_free() {
    for (original, is_free) in [
        ("#:schema x\n# mine\n[tui]\nnotify = ['other table'] # kept\n", true),
        ("# mine\nnotify = ['say', 'done'] # kept\n", false),
        ("notify = []", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(CODEX_CONFIG, original);
        sandbox.tenter(&["connect", "codex"]).ok();
        let ours = format!(
            "x\nnotify = [\"{}/tenter\", \"hook\", \"codex\", \"--message\"]\n",
            sandbox.bin.display()
        );
        assert_eq!(
            sandbox.read(CODEX_CONFIG),
            if is_free { original.replacen("x\n", &ours, 1) } else { original.to_owned() }
        );
        sandbox.tenter(&["disconnect", "codex"]).ok();
        assert_eq!(sandbox.read(CODEX_CONFIG), original);
    }
}

#[test]
fn claude_is_given_only_events_that_its_version_knows_and_never_worktree_create() {
    let sandbox = Sandbox::new();
    for (version, has, lacks) in [
        ("9.0.0", "Interrupt", "WorktreeCreate"),
        ("2.1.77", "Elicitation", "StopFailure"),
        ("2.0.44", "SubagentStart", "PermissionRequest"),
        ("unknown", "SessionEnd", "SubagentStart"),
    ] {
        sandbox.script(sandbox.bin.join("claude"), &format!("echo '{version} (Claude Code)'"));
        sandbox.tenter(&["connect", "claude"]).ok();
        let hooks = &parsed(&sandbox, CLAUDE)["hooks"];
        assert!(
            hooks[has][0]["hooks"][0]["timeout"] == 3600 && hooks[lacks].is_null(),
            "{version}: {hooks}"
        );
    }
    sandbox.tenter(&["disconnect", "claude"]).ok();
    assert!(!sandbox.exists(CLAUDE));
}

#[test]
fn a_config_that_its_owner_made_read_only_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, "{}");
    sandbox.shell("chmod 444 ~/.claude/settings.json");
    sandbox.tenter(&["connect", "claude"]).exits(1).matches_snapshot();
    assert_eq!(sandbox.read(CLAUDE), "{}");
}
