//! Which files `connect` writes, and that `disconnect` leaves no trace.

use crate::support::Sandbox;

fn names(args: &[&str]) -> Vec<&'static str> {
    tenter::agents::names()
        .into_iter()
        .filter(|name| *name != "kimi" || !args.contains(&"--local"))
        .collect()
}

fn for_all(sandbox: &Sandbox, args: &[&str]) -> crate::support::Output {
    sandbox.tenter_with(args).args(names(args)).run()
}

fn everything(sandbox: &Sandbox) -> String {
    sandbox.inventory_of("$HOME") + &sandbox.inventory_of(".")
}

#[test]
fn a_dry_run_and_a_second_run_change_nothing_and_disconnect_undoes_all() {
    for place in [&[][..], &["--local"]] {
        let sandbox = Sandbox::new();
        let run = |args: &[&str]| for_all(&sandbox, &[args, place].concat()).ok();
        let before = everything(&sandbox);
        run(&["connect", "--dry-run"]).saying(&["+++ ", "hook claude"]);
        assert!(everything(&sandbox) == before && !sandbox.state("").exists());

        run(&["connect"]).saying(&["wrote", "settings", "hooks.json"]);
        assert_eq!(sandbox.shell("git status --porcelain"), "");
        let connected = everything(&sandbox);
        sandbox.user_hook("tool_use/sync-a.sh", "");
        assert_eq!(
            run(&["connect"]).stdout.matches("already connected").count(),
            names(place).len()
        );
        sandbox.shell("rm -r ~/.config/tenter; rmdir ~/.config || true");
        run(&["disconnect", "--dry-run"]).saying(&["--- ", "hook claude"]);
        assert_eq!(everything(&sandbox), connected);

        run(&["disconnect"]);
        assert_eq!(everything(&sandbox), before);
        assert_eq!(
            run(&["disconnect"]).stdout.matches("was not connected").count(),
            names(place).len()
        );
    }
}

#[test]
fn with_no_name_connect_takes_the_installed_agents() {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("gemini"), "echo 1.0.0");
    sandbox.tenter(&["connect"]).ok().matches_snapshot();
    assert_eq!(sandbox.shell("ls -A ~"), ".gemini\n.gitconfig\n.local\n");
}

#[test]
fn variables_move_the_config() {
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "plugin/tenter.js"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugin/tenter.js"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/tenter-pi.js"),
        ("omp", "PI_CODING_AGENT_DIR", "extensions/tenter-omp.js"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("copilot", "COPILOT_HOME", "hooks/tenter.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("grok", "GROK_HOME", "hooks/tenter.json"),
        ("kilo", "KILO_CONFIG_DIR", "plugin/tenter.js"),
        ("droid", "FACTORY_HOME_OVERRIDE", ".factory/hooks.json"),
    ] {
        let mut sandbox = Sandbox::new();
        let moved = sandbox.root.join("moved");
        sandbox.set_env(variable, &moved);
        sandbox.tenter(&["connect", agent]).ok();
        assert!(moved.join(file).exists(), "{variable}");
        assert_eq!(sandbox.shell("ls -A ~"), ".gitconfig\n.local\n");
        sandbox.tenter(&["disconnect"]).ok();
        assert!(!moved.exists());
    }
}

#[test]
fn purge_reaches_every_project_removes_the_state_and_says_what_it_left() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.user_hook("tool_use/a.sh", "");
    let inventory = everything(&sandbox);
    let before: String =
        inventory.split_inclusive('\n').filter(|line| !line.contains(".git/tenter-id")).collect();
    for_all(&sandbox, &["connect"]).ok();
    for_all(&sandbox, &["connect", "--local"]).ok();
    let purge = |flags: &[&str]| {
        sandbox.tenter_with(&["disconnect", "--purge"]).args(flags).cwd("..").run().ok()
    };

    let connected = everything(&sandbox);
    purge(&["--dry-run"]).saying(&["Would remove ~/.local/state/tenter"]);
    assert!(everything(&sandbox) == connected && sandbox.state("trust").exists());

    purge(&[]).saying(&[
        "Removed ~/.local/state/tenter",
        "Left in place",
        "~/.config/tenter",
        ".tenter/",
    ]);
    assert_eq!(everything(&sandbox), before);
    assert!(!sandbox.state("").exists());
}

#[test]
fn purge_names_an_entry_that_it_cannot_reach() {
    let sandbox = Sandbox::new();
    sandbox
        .tenter_with(&["connect", "claude"])
        .env("CLAUDE_CONFIG_DIR", sandbox.home.join("office"))
        .run()
        .ok();
    sandbox.tenter(&["disconnect", "--purge"]).ok().matches_snapshot();
}

#[test]
fn local_warns_of_a_file_that_git_tracks() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/settings.json", "{}");
    sandbox.shell("git add -A");
    sandbox.tenter(&["connect", "--local", "gemini"]).ok().matches_snapshot();
}

#[test]
fn the_entry_survives_an_upgrade_and_does_nothing_once_the_binary_is_gone() {
    for (agent, file, event, call) in [
        ("claude", ".claude/settings.json", "PreToolUse", "PreToolUse-Bash"),
        ("codex", ".codex/hooks.json", "PreToolUse", "PreToolUse"),
        ("gemini", ".gemini/settings.json", "BeforeTool", "BeforeTool"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set_env("LINK", sandbox.root.join("it's $HOME/tenter"));
        sandbox.user_hook("tool_use/sync-a.sh", "exit 1");
        sandbox.shell(&format!(
            "cd ..; cp bin/tenter v1; mkdir \"${{LINK%/*}}\"; ln -s ../v1 \"$LINK\"; \"$LINK\" \
             connect {agent}"
        ));
        let settings: serde_json::Value =
            serde_json::from_str(&sandbox.read(sandbox.home.join(file))).unwrap();
        let entry = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
        let call = || {
            sandbox
                .command("sh")
                .args(["-c", entry])
                .stdin(sandbox.payload(agent, call).to_string())
                .run()
                .ok()
        };

        sandbox.shell(r#"cd ..; mv v1 v2; ln -sf ../v2 "$LINK""#);
        call().answer().assert_blocks("sync-a.sh");
        sandbox.shell(&format!(r#""$LINK" connect {agent} | grep -q already; rm ../v2"#));
        let output = call();
        assert!(output.stdout.is_empty() && output.stderr.is_empty(), "{output}");
    }
}

#[test]
fn local_says_so_of_an_agent_that_reads_no_hooks_from_a_project() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "--local", "kimi"]).exits(1).matches_snapshot();
    for name in ["kimi", "gemini"] {
        sandbox.script(sandbox.bin.join(name), "echo 1.0.0");
    }
    sandbox.tenter(&["connect", "--local"]).ok().matches_snapshot();
    assert!(sandbox.exists(".gemini/settings.json") && !sandbox.home.join(".kimi-code").exists());
}
