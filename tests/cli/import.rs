//! `tenter import claude`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::tmux::Tmux;
use crate::support::{Sandbox, wait_for};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

fn group(matcher: &str, command: &str) -> Value {
    json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
}

fn one_hook(command: &str) -> String {
    serde_json::to_string_pretty(&json!({"hooks": {"PreToolUse": [group("Bash", command)]}}))
        .unwrap()
}

/// Each script in the trees, with its options.
fn stubs(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.tenter(&["list", "--json", "--check"]).ok().json();
    let describe = |item: &Value| {
        let options: Vec<_> =
            item["options"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        format!(
            "{}/{} {}",
            item["event"].as_str().unwrap(),
            item["name"].as_str().unwrap(),
            options.join(" ")
        )
    };
    listed.as_array().unwrap().iter().map(describe).collect()
}

fn everything(sandbox: &Sandbox) -> String {
    let script = "find . ../home -name 'live-*.json' -o -type f -exec cksum {} + -o -print | sort";
    sandbox.command("sh").args(["-c", script]).run().ok().stdout
}

#[test]
fn hooks_become_stubs_and_the_rest_of_the_settings_stays_byte_for_byte() {
    let sandbox = Sandbox::new();
    let settings = r#"{
	"model": "opus",
	"hooks": {
		"PreToolUse": [
			{ "matcher": "Edit | Write", "hooks": [
				{ "type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/protect.sh",
					"timeout": 20 },
				{ "type": "prompt", "prompt": "Is it safe?" }
			] },
			{ "matcher": "mcp__.*__write",
				"hooks": [{ "type": "command", "command": "echo a >>log", "async": true }] }
		],
		"PostToolUseFailure": [
			{ "hooks": [{ "type": "command", "command": "python3 fail.py", "timeout": 2.5 }] }
		],
		"SessionStart": [{ "hooks": [{ "type": "command", "command": "date" }] }],
		"Notification": [{ "hooks": [{ "type": "command", "command": "say hello" }] }]
	}
}"#;
    sandbox.write(SETTINGS, settings);
    sandbox.script(".claude/hooks/protect.sh", "echo protected >&2; exit 2");
    let output = sandbox.tenter_with(&["import", "claude"]).cwd(".claude/hooks").run().ok();

    let expected = [
        "session_start/sync-claude-date.sh format=claude timeout=600",
        "tool_use/sync-claude-protect.sh format=claude matcher=Edit|Write timeout=20",
        "tool_use/claude-echo.sh format=claude matcher=mcp__.*__write timeout=600",
        "tool_result/sync-claude-fail.sh format=claude:PostToolUseFailure timeout=3",
        "compact/sync-claude-date.sh format=claude:SessionStart timeout=600",
    ];
    assert_eq!(stubs(&sandbox), expected);
    let left = r#"{
	"model": "opus",
	"hooks": {
		"PreToolUse": [
			{ "matcher": "Edit | Write", "hooks": [
				{ "type": "prompt", "prompt": "Is it safe?" }
			] }
		],
		"Notification": [{ "hooks": [{ "type": "command", "command": "say hello" }] }]
	}
}"#;
    assert_eq!(sandbox.read(SETTINGS), left);
    for named in ["Is it safe?", "of type `prompt`", "Notification: say hello"] {
        assert!(output.says(named), "{output}");
    }
    let copy =
        output.stdout.lines().find_map(|line| line.trim().strip_prefix("As it was: ~/")).unwrap();
    assert_eq!(sandbox.read(sandbox.home.join(copy)), settings);
    assert!(sandbox.read(LOCAL).contains("hook claude"), "Claude Code would have lost its hooks");

    sandbox
        .answer_to("gemini", &sandbox.payload("gemini", "BeforeTool-write_file"))
        .assert_blocks("protected");
    sandbox.before_command("ls").assert_silent();
}

#[test]
fn a_dry_run_and_a_second_import_change_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, one_hook("./guard.sh"));
    let before = everything(&sandbox);
    sandbox.tenter(&["import", "claude", "--dry-run"]).ok().matches_snapshot();
    assert_eq!(everything(&sandbox), before);

    sandbox.tenter(&["import", "claude"]).ok();
    let after = everything(&sandbox);
    sandbox.tenter(&["import", "claude"]).ok().matches_snapshot();
    assert_eq!(everything(&sandbox), after);

    // As after `git checkout` of the settings.
    sandbox.write(SETTINGS, one_hook("./guard.sh"));
    sandbox.tenter(&["import", "claude"]).ok();
    assert_eq!(everything(&sandbox), after);
}

#[test]
fn the_users_settings_go_to_the_user_tree_and_tenters_own_entry_stays() {
    let mut sandbox = Sandbox::new();
    let settings = sandbox.write(sandbox.home.join("moved/settings.json"), one_hook("exit 2"));
    sandbox.set_env("CLAUDE_CONFIG_DIR", sandbox.home.join("moved"));
    sandbox.tenter(&["connect", "claude"]).ok();
    sandbox.tenter(&["import", "claude", "--user"]).ok();
    assert!(
        sandbox.exists("../home/.config/tenter/hooks/tool_use/sync-claude-exit.sh")
            && !sandbox.exists(".tenter")
    );
    assert!(!sandbox.read(settings).contains("exit 2"));
    sandbox.tenter(&["connect", "claude"]).matches_snapshot();
    assert_eq!(stubs(&sandbox).len(), 1);
}

#[test]
fn a_command_named_twice_runs_once_and_personal_hooks_stay_out_of_git() {
    let sandbox = Sandbox::new();
    let shared = [group("Bash", "echo shared >>runs"), group("Bash|Read", "echo shared >>runs")];
    sandbox.write(SETTINGS, json!({"hooks": {"PreToolUse": shared}}).to_string());
    let personal = [group("Bash", "echo shared >>runs"), group("", "echo mine >>runs")];
    sandbox.write(LOCAL, json!({"hooks": {"PreToolUse": personal}}).to_string());
    sandbox.tenter(&["import", "claude"]).ok();
    assert!(!sandbox.read(LOCAL).contains("runs") && sandbox.read(LOCAL).contains("hook claude"));

    sandbox.before_command("ls");
    sandbox.before_file_tool("Read", "a");
    sandbox.before_file_tool("Edit", "a");
    assert_eq!(sandbox.lines("runs"), ["mine", "shared", "mine", "shared", "mine"]);
    let untracked = sandbox.command("git").args(["status", "--short", "-uall"]).run().ok();
    assert!(untracked.says("sync-claude-echo.sh") && !untracked.says(".local."), "{untracked}");
}

#[test]
fn a_hook_in_both_the_users_and_the_projects_settings_stays_in_both() {
    let sandbox = Sandbox::new();
    let files = [SETTINGS, "../home/.claude/settings.json"]
        .map(|file| sandbox.write(file, one_hook("./guard.sh")));
    for args in [&["import", "claude"][..], &["import", "claude", "--user"]] {
        sandbox.tenter(args).ok().matches_snapshot();
    }
    assert!(
        stubs(&sandbox).is_empty()
            && files.iter().all(|file| sandbox.read(file) == one_hook("./guard.sh"))
    );
}

#[test]
fn arguments_stay_words_and_a_command_may_span_lines() {
    let sandbox = Sandbox::new();
    sandbox.script("my hook", r#"printf '<%s>' "$@" >words"#);
    let hooks = json!([
        {"type": "command", "command": "${CLAUDE_PROJECT_DIR}/my hook",
            "args": ["a b", "$HOME", "", "it's"]},
        {"type": "command", "command": "cat >input\necho \"$#\" >count", "async": true},
    ]);
    sandbox.write(
        SETTINGS,
        json!({"hooks": {"Stop": [{"matcher": "ignored", "hooks": hooks}]}}).to_string(),
    );
    sandbox.tenter(&["import", "claude"]).ok();
    sandbox.at_stop().assert_silent();
    assert_eq!(sandbox.read("words"), "<a b><$HOME><><it's>");
    wait_for("the async hook", || sandbox.read("count") == "0\n");
    assert!(sandbox.read("input").contains(r#""stop_hook_active":false"#));
}

#[test]
fn settings_are_read_as_editors_save_them() {
    let plain = one_hook("./gärd.sh");
    let forms = [
        format!("\u{feff}{}\r\n", plain.replace('\n', "\r\n")),
        plain.replace("  ", "\t").replace('ä', r"\u00e4").replace('/', r"\/"),
        format!("\n\n{}  ", plain.replace('\n', "")),
    ];
    for form in forms {
        let sandbox = Sandbox::new();
        let target = sandbox.write("dotfiles/settings.json", &form);
        std::fs::create_dir(sandbox.path(".claude")).unwrap();
        std::os::unix::fs::symlink(&target, sandbox.path(SETTINGS)).unwrap();
        sandbox.script("gärd.sh", "exit 2");
        sandbox.tenter(&["import", "claude"]).ok();
        assert_eq!(sandbox.before_command("ls").decision(), "block", "{form}");
        assert!(
            sandbox.path(SETTINGS).is_symlink() && !sandbox.read(&target).contains("PreToolUse")
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_changes_nothing() {
    let good = one_hook("./guard.sh");
    let twice = format!(
        "{{\"hooks\": {{\n\"Stop\": [{}],\n\"Stop\": [{}]}}}}",
        group("", "a"),
        group("", "b")
    );
    let broken: [(Vec<u8>, &str); 7] = [
        (good.replacen('{', "{\n// mine", 1).into(), "settings.local.json:2: "),
        (b"{\n\"model\": \"opus\",\n}".into(), "settings.local.json:2: "),
        (good[..good.len() - 1].into(), "settings.local.json:"),
        (b"{\n\"hooks\": []}".into(), "settings.local.json:2: `hooks` is not an object"),
        (twice.into(), "settings.local.json:2: `Stop` or `hooks` is there twice"),
        (b"\xff\xfe{\0}\0".into(), "not UTF-8"),
        (br#"{"disableAllHooks": true}"#.into(), "`disableAllHooks` is set"),
    ];
    for (content, named) in broken {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, &good);
        sandbox.write(LOCAL, content);
        let before = everything(&sandbox);
        let output = sandbox.tenter(&["import", "claude"]).exits(1);
        assert!(output.says(named), "{named}: {output}");
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn what_cannot_be_carried_over_is_named_and_left() {
    let command = |extra: Value| {
        let mut hook = json!({"type": "command", "command": "true"});
        hook.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        json!([{"hooks": [hook]}])
    };
    for groups in [
        command(json!({"if": "Bash(git *)"})),
        command(json!({"fromTheFuture": false})),
        json!([{"when": "never", "hooks": [{"type": "command", "command": "true"}]}]),
        command(json!({"onFailure": "stop"})),
        command(json!({"async": "yes"})),
        command(json!({"timeout": "5"})),
        json!([group("(?!Read).*", "true")]),
        json!([{"type": "command", "command": "true"}]),
        json!("true"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, json!({"hooks": {"PreToolUse": groups}}).to_string());
        let before = everything(&sandbox);
        sandbox.tenter(&["import", "claude"]).ok().matches_snapshot();
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn a_cloned_project_cannot_lead_the_import_outside_itself() {
    for (link, target) in [(".tenter", "../home"), (SETTINGS, "../home/other.json")] {
        let sandbox = Sandbox::new();
        sandbox.write("../home/other.json", one_hook("true"));
        sandbox.write(SETTINGS, one_hook("true"));
        let _ = std::fs::remove_file(sandbox.path(link));
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path(link)).unwrap();
        let before = everything(&sandbox);
        sandbox.tenter(&["import", "claude"]).exits(1).matches_snapshot();
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn a_hook_that_blocks_when_it_fails_does_so_under_every_agent() {
    let sandbox = Sandbox::new();
    let hook = |command: &str, word: &str| {
        let handler = json!({"type": "command", "command": command, "onFailure": word});
        json!({"hooks": [handler]})
    };
    let hooks = json!({
        "PreToolUse": [hook("exit 1", "block")],
        "UserPromptSubmit": [hook("exit 1", "continue"), hook("false", "block"),
            hook("false", "continue")],
        "Stop": [hook("exit 1", "block")],
    });
    sandbox.write(SETTINGS, json!({"hooks": hooks}).to_string());
    sandbox.tenter(&["import", "claude"]).ok().matches_snapshot();

    sandbox.before_command("ls").assert_blocks("onFailure=block");
    sandbox
        .answer_to("gemini", &sandbox.payload("gemini", "BeforeTool"))
        .assert_blocks("onFailure=block");
    for warned in [sandbox.at_prompt(), sandbox.at_stop()] {
        assert_eq!(warned.0, json!({"systemMessage": "sync-claude-exit.sh: exit code 1"}));
    }
}

#[test]
fn a_stub_is_no_more_readable_than_its_settings() {
    let set_mode = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    for (file, folder, stub) in
        [(0o644, 0o755, 0o755), (0o600, 0o755, 0o700), (0o644, 0o700, 0o700)]
    {
        let sandbox = Sandbox::new();
        set_mode(sandbox.write(SETTINGS, one_hook("TOKEN=t0ken false || exit 2")), file);
        set_mode(sandbox.path(".claude"), folder);
        sandbox.tenter(&["import", "claude"]).ok();
        let path = sandbox.path(".tenter/hooks/tool_use/sync-claude-false.sh");
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, stub);
        let open = r"find ../home -type f \( -perm -40 -o -perm -4 \) -exec grep -l t0ken {} +; :";
        assert_eq!(sandbox.command("sh").args(["-c", open]).run().stdout, "");
        assert_eq!(sandbox.before_command("ls").decision(), "block");
    }
}

#[test]
fn a_stub_stays_out_of_git_if_its_settings_do() {
    let committed = |sandbox: &Sandbox, folder: &str| {
        let script = "git add -A && git grep --cached -l t0ken; true";
        sandbox.command("sh").cwd(folder).args(["-c", script]).run().stdout
    };
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.write(SETTINGS, one_hook("./guard.sh t0ken"));
    sandbox.tenter(&["import", "claude"]).ok();
    assert_eq!((stubs(&sandbox).len(), committed(&sandbox, ".").as_str()), (1, ""));

    // Dotfiles, of which Claude's own are no part.
    sandbox.write("../home/.claude/settings.json", one_hook("./mine.sh t0ken"));
    sandbox.command("git").args(["init", "-q", "../home/.config"]).run().ok();
    sandbox.tenter(&["import", "claude", "--user"]).ok();
    assert_eq!((stubs(&sandbox).len(), committed(&sandbox, "../home/.config").as_str()), (2, ""));

    sandbox.write(SETTINGS, one_hook("./shared.sh t0ken"));
    sandbox.command("git").args(["add", "-f", SETTINGS]).run().ok();
    sandbox.tenter(&["import", "claude"]).ok();
    assert_eq!(committed(&sandbox, "."), ".tenter/hooks/tool_use/sync-claude-shared.sh\n");
}

#[test]
fn the_agents_that_lose_the_hooks_are_named_first_and_a_terminal_is_asked() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, one_hook("./guard.sh"));
    let dry = sandbox.tenter(&["import", "claude", "--dry-run"]).ok();
    assert!(!dry.says("also runs the hooks"), "{dry}");

    sandbox.script(sandbox.bin.join("grok"), "true");
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("tenter import claude; echo exit=$?");
    pane.wait_for_text("Import anyway?");
    assert!(pane.screen().contains("tenter connect grok"));
    pane.enter("n");
    pane.wait_for_text("exit=1");
    assert!(sandbox.read(SETTINGS) == one_hook("./guard.sh") && !sandbox.exists(".tenter"));
    pane.enter("tenter import claude --yes; echo exit=$?");
    pane.wait_for_text("exit=0");

    sandbox.write(SETTINGS, one_hook("./other.sh"));
    sandbox.tenter(&["import", "claude"]).ok().matches_snapshot();
    assert_eq!(stubs(&sandbox).len(), 2);

    sandbox.tenter(&["connect", "grok"]).ok();
    sandbox.write(SETTINGS, one_hook("./third.sh"));
    assert!(!sandbox.tenter(&["import", "claude"]).ok().says("also runs"));
}

#[test]
fn the_copies_of_settings_are_bounded_and_the_newest_stays() {
    let sandbox = Sandbox::new();
    let folder = sandbox.home.join(".local/state/tenter/imported");
    for number in 0..60 {
        sandbox.write(folder.join(format!("{number}.json")), "{}");
    }
    sandbox.write(SETTINGS, one_hook("./guard.sh"));
    sandbox.tenter(&["import", "claude"]).ok();
    let copies: Vec<_> =
        fs::read_dir(folder).unwrap().map(|copy| sandbox.read(copy.unwrap().path())).collect();
    assert!(copies.len() == 50 && copies.contains(&one_hook("./guard.sh")), "{}", copies.len());
}

#[test]
fn a_disconnect_names_the_imported_hooks_that_end_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, one_hook("./guard.sh"));
    sandbox.shell("tenter connect claude; tenter import claude");
    sandbox.tenter(&["disconnect"]).ok().matches_snapshot();
}
