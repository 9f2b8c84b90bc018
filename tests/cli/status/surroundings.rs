//! A machine that is set up otherwise than the usual: its name, its network, its git and its tmux.

use std::collections::BTreeSet;

use super::{ASKING, Puppet, TURN, configure, send};
use crate::support::sandbox::repository;
use crate::support::{Sandbox, Tmux, wait_for};

#[cfg(target_os = "linux")]
#[test]
fn a_session_stays_one_and_within_reach_when_the_host_s_name_changes() {
    let mut sandbox = Sandbox::new().with_daemon();
    let _own_name = crate::reliability::machine::isolate(&mut sandbox, "hostname at-home");
    let tmux = Tmux::start(&sandbox);
    let [in_tmux, outside] =
        [tmux.clone(), Tmux::start(&sandbox)].map(|tmux| Puppet::start(&sandbox, &tmux, "claude"));
    in_tmux.draw("idle");
    in_tmux.send(&TURN);
    outside.act(&format!("unset TMUX; {}", outside.hook_command("outside", "UserPromptSubmit")));
    sandbox.statuses().wait_for(&["finished", "working"]);

    sandbox.command("hostname").arg("on-the-train").run().ok();
    let rows = sandbox
        .statuses_in(&tmux)
        .try_wait(|rows| rows.iter().all(|row| row["host"] == "on-the-train"));
    let rows = rows.unwrap();
    assert!(rows.len() == 2 && rows[0]["pane"] == in_tmux.pane.id, "{rows:#?}");
    sandbox.statuses_in(&tmux).tenter(&["jump", rows[0]["id"].as_str().unwrap()]).run().ok();
    wait_for("one daemon", || sandbox.processes_running("daemon run").len() == 1);
    outside.pane.keys(&["C-c"]);
    sandbox.statuses().wait_for(&["lost", "finished"]);
}

/// The tables in `reftable/` were written by git 2.47, which the machine may lack.
#[test]
fn the_branch_of_a_reftable_repository_is_read() {
    let long = format!("topic/{}", "x".repeat(150));
    for (tables, branch) in
        [("unborn", "first"), ("stacked-sha256", &long), ("detached", "4ac8b393")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(".git/HEAD", "ref: refs/heads/.invalid\n");
        let tables = repository(&format!("tests/cli/status/reftable/{tables}"));
        sandbox.command("cp").arg("-R").arg(tables).arg(".git/reftable").run().ok();
        send(&sandbox, "s", &ASKING);
        let watch = sandbox.tenter_with(&["watch", "--json", "--details"]).spawn();
        wait_for("a line", || watch.stdout().contains('\n'));
        let line: serde_json::Value =
            serde_json::from_str(watch.stdout().lines().next().unwrap()).unwrap();
        assert_eq!(line["details"]["branch"], branch);
    }
}

#[test]
fn a_tmux_that_takes_no_client_for_a_message_still_shows_it() {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox);
    let terminal = tmux.attach(&sandbox);
    // As tmux 3.2a does.
    let real = sandbox.shell("readlink -f $(command -v tmux)");
    let refusal = r#"case "$*" in *display-message*" -c "*) echo usage >&2; exit 1; esac"#;
    let old = sandbox
        .script(sandbox.root.join("old/tmux"), &format!("{refusal}; exec {} \"$@\"", real.trim()));
    let path = format!("{}:/usr/bin:/bin", old.parent().unwrap().display());
    sandbox
        .statuses_in(&tmux)
        .tenter(&["notify", "--title", "Look here"])
        .env("PATH", path)
        .run()
        .ok();
    terminal.wait_for_text("Look here");
}

#[test]
fn a_session_may_be_called_by_its_project_where_that_is_unique() {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox);
    sandbox.shell("git init -q ../shop-b; mkdir ../shop-b/web");
    let start_in = |folder: &str| {
        let pane = tmux.new_window();
        pane.enter(&format!("cd {folder}; tenter notify --status needs-input; echo told-$?"));
        pane.wait_for_text("told-0");
        pane
    };
    let [here, shop] = [".", "../shop-b/web"].map(start_in);
    let jump = |name: &str| sandbox.statuses_in(&tmux).tenter(&["jump", name]).run();
    for (name, pane) in [("shop-b", &shop), ("project", &here), ("web", &shop)] {
        jump(name).ok();
        assert_eq!(pane.format("#{window_active}"), "1");
    }
    start_in("../shop-b");
    jump("shop-b").exits(1).matches_snapshot();
}

#[test]
fn a_daemon_whose_starter_had_no_tmux_on_its_path_reads_panes_all_the_same() {
    let sandbox = Sandbox::new();
    let real = sandbox.shell("readlink -f $(command -v tmux)");
    let own = sandbox.script(
        sandbox.root.join("unusual/tmux"),
        &format!(": >\"$HOME/used\"; exec {} \"$@\"", real.trim()),
    );
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    sandbox.tenter_with(&["daemon", "start"]).env("PATH", sandbox.root.join("nowhere")).run().ok();

    puppet.act(&format!("unset TENTER_DAEMON; PATH={}:$PATH", own.parent().unwrap().display()));
    puppet.draw("idle");
    puppet.send(&TURN);

    wait_for("the pane's status", || !puppet.pane.format("#{@tenter_status}").is_empty());
    wait_for("the tmux of the user's shell", || sandbox.home.join("used").exists());
}

#[test]
fn an_alerts_script_gets_the_proxy_and_the_certificates_but_no_other_variable() {
    let mut sandbox = Sandbox::new().with_daemon();
    let names = "http_proxy HTTP_PROXY https_proxy HTTPS_PROXY all_proxy ALL_PROXY no_proxy \
        NO_PROXY CURL_CA_BUNDLE SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS \
        NODE_USE_ENV_PROXY";
    for name in names.split(' ').chain(["ANTHROPIC_API_KEY"]) {
        sandbox.set_env(name, "marked");
    }
    configure(&sandbox, "[alerts]\ndelay = 0\n");
    sandbox.user_hook("alert/a.sh", &crate::scene::note("$(env | sed -n 's/=marked$//p' | xargs)"));

    send(&sandbox, "s", &ASKING);

    let noted = sandbox.wait_for_notes(1);
    assert_eq!(noted[0].split(' ').collect::<BTreeSet<_>>(), names.split(' ').collect());
}

#[test]
fn a_failed_delivery_shows_in_status_and_doctor_until_a_later_one_succeeds() {
    let sandbox = Sandbox::new().with_daemon();
    configure(&sandbox, "[alerts]\ndelay = 0\n");
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let script = format!(
        "[ -e ~/mended ] || {{ echo 'curl: (60) unknown certificate, for {token}' >&2; exit 60; }}"
    );
    sandbox.user_hook("alert/post.sh", &script);
    sandbox.user_hook("alert/fine.sh", "true");
    let is_shown = || sandbox.tenter(&["status"]).ok().says("was not delivered");

    send(&sandbox, "first", &ASKING);
    wait_for("the failure", is_shown);

    for (command, code) in [("status", 0), ("doctor", 1)] {
        let output = sandbox
            .tenter(&[command])
            .exits(code)
            .saying(&["alert/post.sh", "unknown certificate"]);
        assert!(!output.says(&token) && !output.says("fine.sh"), "{output}");
    }
    assert!(!sandbox.shell("cat ~/.local/state/tenter/undelivered/*").contains(&token));
    sandbox.tenter(&["disable", "post"]).ok();
    assert!(!is_shown());
    sandbox.tenter(&["enable", "post"]).ok();
    assert!(is_shown());

    sandbox.write(sandbox.home.join("mended"), "");
    send(&sandbox, "second", &ASKING);
    wait_for("the failure to go", || !is_shown());
}
