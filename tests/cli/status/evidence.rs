//! What title, screen and process add to the hooks' word.

use rustix::process::Signal;

use super::{ASKING, Puppet, WORKING};
use crate::support::{Sandbox, Tmux};

#[test]
fn an_agent_without_hooks_is_found_by_its_screen_and_keeps_one_record_when_they_come() {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox);
    let (puppet, statuses) = (Puppet::start(&sandbox, &tmux, "claude"), sandbox.statuses_in(&tmux));
    puppet.draw("trust");
    let row = statuses.wait_for(&["question"]).remove(0);
    assert!(
        row["guarded"] == false && row["session"].is_null() && row["pane"] == puppet.pane.id,
        "{row}"
    );
    statuses.tenter(&["doctor"]).run().findings_match_snapshot();
    puppet.draw("idle-fresh");
    statuses.wait_for(&["ready"]);
    puppet.draw("running");
    puppet.send(&WORKING);
    let row =
        statuses.try_wait(|rows| rows.len() == 1 && rows[0]["guarded"] == true).unwrap().remove(0);
    assert!(row["session"] == puppet.session && row["pane"] == puppet.pane.id, "{row}");
}

#[test]
fn an_unknown_screen_leaves_the_hooks_status_standing() {
    let sandbox = Sandbox::new();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.act("printf 'A new look\\n──────────\\n❯\\n──────────\\n  busy, press x to stop'");
    for (names, reason) in
        [(&WORKING[..], "working"), (&ASKING[2..], "permission"), (&["Stop"], "finished")]
    {
        puppet.send(names);
        let rows = sandbox.statuses().rows();
        assert!(
            rows[0]["reason"] == reason
                && rows[0]["source"] == "hook"
                && rows[0]["pane"] == puppet.pane.id,
            "{rows:?}"
        );
    }
}

#[test]
fn the_screen_corrects_the_hooks_and_why_names_the_evidence() {
    let sandbox = Sandbox::new();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.send(&ASKING);
    puppet.draw("running-tool");
    sandbox.statuses().wait_for(&["working"]);
    puppet.draw("interrupted");
    assert_eq!(sandbox.statuses().wait_for(&["interrupted"])[0]["source"], "screen");
    sandbox.tenter(&["why", &puppet.pane.id]).ok().saying(&["interrupted in its screen"]);
}

#[test]
fn claude_s_session_file_speaks_where_no_screen_can_be_read() {
    let sandbox = Sandbox::new();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    let write = |state: &str| {
        puppet.act(&format!(
            "mkdir -p ~/.claude/sessions; echo '{{{state}}}' > ~/.claude/sessions/$$.json"
        ));
    };
    puppet.act("unset TMUX");
    puppet.send(&ASKING);
    write(r#""status":"busy""#);
    assert!(sandbox.statuses().wait_for(&["working"])[0]["pane"].is_null());
    write(r#""status":"waiting","waitingFor":"dialog open""#);
    assert_eq!(sandbox.statuses().wait_for(&["question"])[0]["source"], "file");
}

#[test]
fn a_nested_agent_never_speaks_for_its_parent() {
    let sandbox = Sandbox::new();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.send(&WORKING);
    let hooks: String = super::TURN.iter().map(|name| puppet.hook_command("inner", name)).collect();
    let inner = sandbox.script("inner/claude", &format!("{hooks} sleep 600; :"));
    puppet.act(&format!("sh -c '{}; :' &", inner.display()));
    let rows = sandbox.statuses().wait_for(&["finished", "working"]);
    assert!(
        rows[0]["pane"].is_null()
            && rows[1]["pane"] == puppet.pane.id
            && rows[1]["session"] == puppet.session,
        "{rows:#?}"
    );
}

#[test]
fn a_new_session_in_the_same_process_ends_the_one_before() {
    let sandbox = Sandbox::new();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "codex");
    puppet.send(&["SessionStart", "UserPromptSubmit", "Stop"]);
    puppet.act(
        &["SessionStart-clear", "UserPromptSubmit"]
            .map(|name| puppet.hook_command("next", name))
            .concat(),
    );
    assert_eq!(sandbox.statuses().wait_for(&["working", "done"])[0]["session"], "next");
}

#[test]
fn panes_of_several_servers_keep_apart_and_a_user_s_pipe_stays() {
    let sandbox = Sandbox::new().with_daemon();
    let [one, two] = [(); 2].map(|()| Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude"));
    assert_eq!(one.pane.id, two.pane.id);
    one.pane.tmux.run(&["pipe-pane", "-t", &one.pane.id, "cat > \"$HOME/piped\""]);
    one.draw("running");
    one.send(&WORKING);
    two.draw("permission");
    sandbox.statuses_in(&two.pane.tmux).wait_for(&["permission", "working"]);
    one.act("echo still-piped");
    crate::support::wait_for("the user's pipe", || {
        sandbox.read(sandbox.home.join("piped")).contains("still-piped")
    });
    assert_eq!(two.pane.format("#{pane_pipe}"), "0");
    sandbox.tenter(&["why", &one.pane.id]).exits(1).matches_snapshot();
}

#[test]
fn a_server_in_the_user_s_tmux_folder_is_found_from_outside() {
    let sandbox = Sandbox::new();
    let screen = crate::support::sandbox::repository("tests/recordings/pi/screens/running.txt");
    sandbox.script(sandbox.bin.join("pi"), &format!("cat {}; sleep 600; :", screen.display()));
    sandbox
        .command("tmux")
        .args([
            "-u",
            "-f",
            "/dev/null",
            "-L",
            "work",
            "new-session",
            "-d",
            "-x",
            "100",
            "-y",
            "40",
            "pi",
        ])
        .run()
        .ok();
    assert_eq!(sandbox.statuses().wait_for(&["working"])[0]["agent"], "pi");
}

#[test]
fn a_user_s_rules_add_an_agent_and_come_before_the_built_in_ones() {
    let sandbox = Sandbox::new();
    let rules = |name: &str, text: &str| {
        sandbox.write(sandbox.home.join(format!(".config/tenter/agents/{name}.toml")), text)
    };
    rules(
        "helper",
        "programs = ['aider']\n[[screen]]\nlook = 'permission'\n\
         matches = '^(?<detail>.*\\?) \\(y/n\\)\\z'\n",
    );
    rules("claude", "[[screen]]\nlook = 'error'\nmatches = '^● hello there(?:\\n.*)*{box}'\n");
    rules("pi", "[[title]]\nlook = 'idle'\nmatches = '('\n");
    let tmux = Tmux::start(&sandbox);
    Puppet::start(&sandbox, &tmux, "aider").act("printf 'Apply it? (y/n)'");
    let claude = Puppet::start(&sandbox, &tmux, "claude");
    claude.draw("idle");
    let rows = sandbox.statuses_in(&tmux).wait_for(&["permission", "api"]);
    assert!(rows[0]["agent"] == "helper" && rows[0]["detail"] == "Apply it?", "{rows:?}");
    claude.draw("running-tool");
    sandbox.statuses_in(&tmux).wait_for(&["permission", "working"]);
    sandbox.tenter(&["doctor"]).exits(1).findings_match_snapshot();
}

#[test]
fn a_gate_whose_hook_was_killed_no_longer_shows_as_checking() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-slow.sh", "sleep 600");
    let hook = sandbox
        .tenter_with(&["hook", "claude"])
        .stdin(sandbox.payload("claude", "PreToolUse-Bash").to_string())
        .spawn();
    sandbox.statuses().wait_for(&["checking"]);
    sandbox.signal(hook.child.id(), Signal::KILL);
    sandbox.statuses().wait_for(&["working"]);
}
