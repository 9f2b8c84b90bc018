//! A tree that cannot be found or opened, and a session that has left its own.

use serde_json::json;

use crate::scene::{assert_has, refuse};
use crate::support::Sandbox;

#[test]
fn a_tree_that_is_a_link_to_nothing_or_no_folder_is_named() {
    for (setup, cause) in [
        (
            "mkdir -p ~/.config/tenter; ln -s gone ~/.config/tenter/hooks",
            "~/.config/tenter/hooks is a link to nothing",
        ),
        ("mkdir ~/.config; ln -s gone ~/.config/tenter", "~/.config/tenter is a link to nothing"),
        ("ln -s gone ~/.config", "~/.config is a link to nothing"),
        ("ln -s gone .tenter", ".tenter is a link to nothing"),
        ("mkdir .tenter; touch .tenter/hooks", ".tenter/hooks is not a folder"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.shell(setup);
        assert_has(sandbox.before_command("ls").notice(), &[cause, "none of its scripts runs"]);
        sandbox.before_command("ls").assert_silent();
        for command in [&["list", "--check"][..], &["list", "--check", "--json"], &["doctor"]] {
            sandbox.tenter(command).exits(1).saying(&[cause]);
        }
    }
}

#[test]
fn a_folder_of_gates_that_is_a_link_to_nothing_blocks_like_one_that_is_closed() {
    for folder in ["tool_use", "tool_use/shell"] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.shell(&format!("rm -rf .tenter/hooks/{folder}; ln -s gone .tenter/hooks/{folder}"));
        sandbox.before_command("ls").assert_blocks("does not lead to a folder");
        sandbox.tenter(&["list", "--check"]).exits(1).saying(&[folder]);
    }
}

#[test]
fn a_live_tree_that_a_checkout_took_away_is_named_once() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.shell("rm -r .tenter");
    assert_has(
        sandbox.before_command("ls").notice(),
        &["is trusted but is not there", "tenter untrust"],
    );
    sandbox.before_command("ls").assert_silent();
}

#[test]
fn without_home_the_user_is_told_that_their_hooks_do_not_run() {
    let mut sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.unset_env("HOME");
    assert_has(
        sandbox.before_command("ls").notice(),
        &["your own hooks do not run", "HOME is not set"],
    );
    sandbox.tenter(&["list", "--check"]).exits(1).matches_snapshot();
}

#[cfg(target_os = "linux")]
#[test]
fn a_project_whose_path_is_not_utf8_has_its_gates() {
    let sandbox = Sandbox::new();
    let gate =
        r"printf '# tenter: match=src/\necho latin; exit 1' >.tenter/hooks/tool_use/sync-a.sh";
    sandbox.shell(&format!(
        "cd ..; mkdir \"$(printf 'caf\\351')\"; cd caf*; tenter init; mkdir src; touch src/a; \
         {gate}"
    ));
    // As JavaScript and as Python put it into JSON.
    let call = |name: &str| {
        let input = json!({"command": "cat src/a"});
        sandbox.claude_sends(
            "PreToolUse",
            json!({"session_id": name,
            "cwd": sandbox.root.join(name), "tool_name": "Bash", "tool_input": input}),
        )
    };
    call("caf\u{fffd}").assert_blocks("latin");
    call("caf?").assert_blocks("latin");

    sandbox.shell(r#"mkdir "$(printf '../caf\350')""#);
    assert_has(call("caf\u{fffd}").notice(), &["is not UTF-8"]);
}

#[test]
fn a_folder_that_cannot_be_opened_is_named_by_doctor_and_list() {
    for (folder, mode) in [
        ("", "000"),
        ("/user_message", "000"),
        ("/user_message", "600"),
        ("/all", "000"),
        ("/_lib", "000"),
    ] {
        let sandbox = Sandbox::with_live_tree();
        sandbox.project_hook("user_message/sync-a.sh", "");
        sandbox
            .shell(&format!("mkdir -p .tenter/hooks{folder}; chmod {mode} .tenter/hooks{folder}"));
        for command in [&["list", "--check"][..], &["doctor"]] {
            sandbox
                .tenter_as_a_user(command)
                .run()
                .exits(1)
                .saying(&[&format!("hooks{folder} cannot be read"), "chmod u+rwx"]);
        }
        let prompt =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "go"});
        let answer = sandbox
            .answer_of(sandbox.tenter_as_a_user(&["hook", "claude"]).stdin(prompt.to_string()));
        assert_eq!(
            answer.0.to_string().contains("Permission denied"),
            folder != "/_lib",
            "{}",
            answer.0
        );
        sandbox.shell(&format!("chmod 700 .tenter/hooks{folder}"));
    }
}

fn after_a_cd() -> Sandbox {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("still here"));
    sandbox.at_start();
    sandbox.before_command_in("../tmp").assert_blocks("still here");
    sandbox
}

#[test]
fn a_clear_after_a_cd_keeps_the_projects_gates() {
    let sandbox = after_a_cd();
    let cwd = sandbox.root.join("tmp");
    sandbox.claude_sends("SessionEnd", json!({"cwd": cwd, "reason": "clear"}));
    sandbox
        .claude_sends("SessionStart", json!({"session_id": "s2", "cwd": cwd, "source": "clear"}));
    let call = json!({"session_id": "s2", "cwd": cwd, "tool_name": "Bash",
        "tool_input": {"command": "ls"}});
    sandbox.claude_sends("PreToolUse", call).assert_blocks("still here");
}

#[test]
fn a_record_that_was_retired_or_lost_keeps_the_projects_gates() {
    let mut sandbox = after_a_cd();
    sandbox.shell("cd ~/.local/state/tenter; mkdir past; mv records/*.json past; rm records/*");
    sandbox.before_command_in("../tmp").assert_blocks("still here");

    sandbox.shell("cd ~/.local/state/tenter; rm -r past records");
    sandbox.set_env("CLAUDE_PROJECT_DIR", sandbox.project.clone());
    sandbox.before_command_in("../tmp").assert_blocks("still here");
}
