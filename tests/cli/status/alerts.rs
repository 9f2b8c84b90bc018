//! When the user is alerted, and through what.

use serde_json::Value;

use super::{ASKING, Puppet, TURN, configure, send};
#[cfg(target_os = "linux")]
use crate::support::sandbox::Running;
use crate::support::{Pane, Sandbox, Tmux, wait_for};

const AWKWARD: &str = "-x \"it's\" a\\b <b>bold</b> & #(touch ran) #[bold] 100%d \x1b[31m;";

fn alerting() -> Sandbox {
    let sandbox = Sandbox::new().with_daemon();
    configure(&sandbox, "[alerts]\ndelay = 0\n");
    sandbox.record_event("alert");
    sandbox
}

/// The sessions that were alerted about so far. A last one shows that the daemon has caught up.
fn alerted(sandbox: &Sandbox) -> Vec<String> {
    let last = format!("last-{}", sandbox.fired("alert").len());
    send(sandbox, &last, &ASKING);
    wait_for("the last alert", || {
        sandbox.fired("alert").iter().any(|alert| alert["session"] == last)
    });
    // Alerts that are raised together start their scripts together.
    wait_for("the scripts", || sandbox.processes_running(" supervise").is_empty());
    let sessions = sandbox
        .fired("alert")
        .into_iter()
        .map(|alert| alert["session"].as_str().unwrap().to_owned());
    sessions.filter(|session| !session.starts_with("last-")).collect()
}

#[cfg(target_os = "linux")]
fn finish_saying(sandbox: &Sandbox, session: &str, text: &str) {
    send(sandbox, session, &super::WORKING);
    let mut stop = sandbox.payload("claude", "Stop");
    (stop["session_id"], stop["last_assistant_message"]) = (session.into(), text.into());
    sandbox.hook("claude", &stop).ok();
}

/// A terminal, played by a pane of another server, that is attached to `tmux`.
fn attach(sandbox: &Sandbox, tmux: &Tmux) -> Pane {
    let terminal = Tmux::start(sandbox).new_window();
    terminal.enter(&format!("TMUX= tmux -u -S {} attach", tmux.socket.display()));
    wait_for("the client", || !tmux.run(&["list-clients"]).is_empty());
    terminal
}

#[test]
fn one_stop_is_one_alert_however_often_it_is_repeated() {
    let sandbox = alerting();
    send(&sandbox, "s", &ASKING);
    let alert = sandbox.wait_until_fired("alert", 1).remove(0);
    let fields =
        ["title", "body", "status", "reason", "branch"].map(|name| alert[name].as_str().unwrap());
    assert_eq!(
        fields,
        [
            "project: claude needs permission",
            "Allow: touch a.txt?",
            "needs-input",
            "permission",
            "main"
        ]
    );
    send(&sandbox, "s", &["Notification-permission_prompt", "Stop"]);
    sandbox.wait_until_fired("alert", 2);
    send(&sandbox, "s", &["Notification-idle_prompt"]);
    sandbox
        .tenter(&["notify", "--session", "p", "--status", "needs-input", "--agent-session", "s"])
        .ok();
    sandbox.tenter(&["daemon", "stop"]).ok();
    assert_eq!(alerted(&sandbox), ["s", "s"]);
}

#[test]
fn only_a_stop_that_needs_the_user_alerts() {
    let sandbox = alerting();
    send(&sandbox, "fresh", &["SessionStart-startup"]);
    send(&sandbox, "interrupted", &["UserPromptSubmit", "Interrupt-user-stop"]);
    send(&sandbox, "background", &["UserPromptSubmit", "SubagentStart", "Stop-background_tasks"]);
    sandbox.user_hook("agent_complete/sync-tests.sh", "exit 1");
    send(&sandbox, "retrying", &["UserPromptSubmit", "Stop", "Stop", "Stop", "Stop"]);
    assert_eq!(alerted(&sandbox), [""; 0]);
    send(&sandbox, "retrying", &["Stop"]);
    assert_eq!(alerted(&sandbox), ["retrying"]);
    assert!(sandbox.fired("alert").iter().any(|alert| alert["reason"] == "gave-up"));
}

#[test]
fn the_settings_choose_the_reasons_the_shortest_turn_and_the_delay() {
    let sandbox = alerting();
    let restart_with = |settings| {
        configure(&sandbox, settings);
        sandbox.tenter(&["daemon", "stop"]).ok();
    };
    restart_with(
        "[alerts]\ndelay = 0\nreasons = ['permission', 'finished']\nshortest_turn = '1h'\n",
    );
    send(&sandbox, "brief", &TURN);
    send(&sandbox, "unchosen", &["UserPromptSubmit", "StopFailure-unknown"]);
    assert_eq!(alerted(&sandbox), [""; 0]);
    restart_with("[alerts]\ndelay = '1h'\n");
    sandbox.record_event("agent_idle");
    send(&sandbox, "came-back", &TURN);
    sandbox.wait_until_fired("agent_idle", 1);
    send(&sandbox, "came-back", &["UserPromptSubmit"]);
    send(&sandbox, "waited", &TURN);
    // The running daemon takes this up by itself.
    configure(&sandbox, "[alerts]\ndelay = 0\n");
    assert_eq!(alerted(&sandbox), ["waited"]);
}

#[test]
fn a_pane_in_view_is_silent_and_one_in_a_hidden_window_gets_a_tmux_message_and_the_bell() {
    let sandbox = alerting();
    let tmux = Tmux::start(&sandbox);
    let [shown, hidden] = [(); 2].map(|()| Puppet::start(&sandbox, &tmux, "claude"));
    let terminal = attach(&sandbox, &tmux);
    tmux.run(&["select-window", "-t", &shown.pane.id]);
    shown.send(&TURN);
    hidden.send(&ASKING);
    terminal.wait_for_text("project: claude needs permission - Allow: touch a.txt?");
    terminal.wait_for("the bell", || terminal.format("#{window_bell_flag}") == "1");
    assert_eq!(alerted(&sandbox), [hidden.session.as_str()]);
    let seen = |puppet: &Puppet, rows: &[Value]| {
        rows.iter().any(|row| row["pane"] == puppet.pane.id && row["seen"] == true)
    };
    assert!(seen(&shown, &sandbox.statuses().rows()) && !seen(&hidden, &sandbox.statuses().rows()));
    tmux.run(&["select-window", "-t", &hidden.pane.id]);
    sandbox.statuses().try_wait(|rows| seen(&hidden, rows)).unwrap();
    sandbox
        .tenter(&["doctor"])
        .saying(&["a tmux message, or the terminal's bell (no desktop bus)"]);
}

#[test]
fn a_pane_in_view_alerts_once_its_user_has_been_away() {
    let sandbox = alerting();
    configure(&sandbox, "[alerts]\ndelay = 0\naway_after = 0\n");
    let tmux = Tmux::start(&sandbox);
    let (terminal, puppet) = (attach(&sandbox, &tmux), Puppet::start(&sandbox, &tmux, "claude"));
    tmux.run(&["select-window", "-t", &puppet.pane.id]);
    puppet.send(&TURN);
    assert_eq!(alerted(&sandbox), [puppet.session.as_str()]);
    terminal.wait_for("a key to count as a look", || {
        terminal.type_text(" ");
        sandbox
            .statuses()
            .rows()
            .iter()
            .any(|it| it["pane"] == puppet.pane.id && it["seen"] == true)
    });
}

#[test]
fn text_stays_text_in_a_tmux_message() {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox);
    let terminal = attach(&sandbox, &tmux);
    sandbox.statuses_in(&tmux).tenter(&["notify", "--title", AWKWARD]).run().ok();
    terminal.wait_for_text("-x \"it's\" a\\b <b>bold</b> & #(touch ran) # [bold] 100%d ␛[31m;");
    assert!(!sandbox.exists("ran"));
}

#[test]
fn outside_tmux_the_session_s_own_terminal_is_rung() {
    let sandbox = alerting();
    let puppet = Puppet::start(&sandbox, &Tmux::start(&sandbox), "claude");
    puppet.pane.tmux.run(&["pipe-pane", "-t", &puppet.pane.id, "cat > \"$HOME/terminal\""]);
    puppet.act("unset TMUX TMUX_PANE");
    puppet.send(&TURN);
    wait_for("the alert", || {
        sandbox
            .read(sandbox.home.join("terminal"))
            .contains("\x1b]9;Tenter: project: claude finished - done\x1b\\\x07")
    });
}

/// Starts dunst on a display and a bus of its own. Its output lists what it shows.
#[cfg(target_os = "linux")]
pub fn desktop(sandbox: &mut Sandbox) -> Running {
    let first_line = |running: Running| {
        wait_for("a server's address", || running.stdout().ends_with('\n'));
        running.stdout().trim().to_owned()
    };
    let display =
        first_line(sandbox.command("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp"]).spawn());
    sandbox.set_env("DISPLAY", format!(":{display}"));
    let config = sandbox.write(
        sandbox.root.join("bus.conf"),
        format!(
            "<busconfig><type>session</type><listen>unix:path={}/bus</listen><policy \
             context='default'><allow send_destination='*'/><allow receive_sender='*'/><allow \
             own='*'/></policy></busconfig>",
            sandbox.root.display()
        ),
    );
    let bus = first_line(
        sandbox
            .command("dbus-daemon")
            .args(["--nofork", "--print-address", "--config-file"])
            .arg(config)
            .spawn(),
    );
    sandbox.set_env("DBUS_SESSION_BUS_ADDRESS", bus);
    // It stands for the user, who is shown the buttons and presses the one named in the file
    // `press`.
    let menu = sandbox.script(sandbox.root.join("menu"), "tee buttons | grep -F \"#$(cat press)\"");
    let settings = sandbox.write(
        sandbox.root.join("dunstrc"),
        format!("[global]\nmarkup = full\nformat = \"%s|%b\"\ndmenu = {}\n", menu.display()),
    );
    let dunst =
        sandbox.command("stdbuf").args(["-oL", "dunst", "-print", "-config"]).arg(settings).spawn();
    wait_for("dunst", || sandbox.tenter(&["doctor"]).says("desktop notifications, through dunst"));
    dunst
}

#[cfg(target_os = "linux")]
#[test]
fn the_desktop_shows_text_as_text_a_burst_as_one_and_nothing_that_a_gate_silences() {
    let mut sandbox = alerting();
    let dunst = desktop(&mut sandbox);
    let shows = |text: &str| {
        assert!(
            crate::support::sandbox::poll(|| dunst.stdout().contains(text).then_some(())).is_some(),
            "{text} is not in:\n{}",
            dunst.stdout()
        );
    };
    sandbox.tenter(&["notify", "--title", "-t", "--subtitle", "second", "--body", "third"]).ok();
    shows("summary: '-t'\n\tbody: 'second\nthird'");

    sandbox.user_hook("alert/sync-quiet.sh", "[ \"$TENTER_SESSION_ID\" != silenced ]");
    finish_saying(&sandbox, "silenced", "unheard");
    finish_saying(&sandbox, "awkward", AWKWARD);
    shows("summary: 'project: claude finished'");
    shows(
        "body: '-x \"it's\" a\\b &lt;b&gt;bold&lt;/b&gt; &amp; #(touch ran) #[bold] 100%d ␛[31m;'",
    );

    sandbox.tenter(&["daemon", "stop"]).ok();
    sandbox.set_env("TENTER_DAEMON", "0");
    for session in ["a", "b", "c"] {
        finish_saying(&sandbox, session, session);
    }
    sandbox.tenter(&["daemon", "start"]).ok();
    shows("summary: '3 agents need you'");
    assert!(
        dunst.stdout().matches("summary:").count() == 3 && !dunst.stdout().contains("unheard"),
        "{}",
        dunst.stdout()
    );
}

#[test]
fn a_request_in_view_gets_only_its_reminder() {
    let sandbox = alerting();
    configure(&sandbox, "[alerts]\ndelay = '1h'\nremind_after = '2s'\n");
    let tmux = Tmux::start(&sandbox);
    let (_terminal, puppet) = (attach(&sandbox, &tmux), Puppet::start(&sandbox, &tmux, "claude"));
    tmux.run(&["select-window", "-t", &puppet.pane.id]);
    puppet.send(&ASKING);
    assert!(
        sandbox
            .statuses_in(&tmux)
            .try_wait(|rows| rows.iter().any(|row| row["seen"] == true))
            .is_ok()
    );
    assert_eq!(sandbox.wait_until_fired("alert", 1)[0]["request"]["kind"], "permission");
}
