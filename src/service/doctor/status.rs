//! Whether statuses can be seen and alerts delivered.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::Check;
use crate::config::{Channel, Env, Settings};
use crate::connect::Version;
use crate::daemon::DaemonFiles;
use crate::daemon::control::{self, Request};
use crate::event::State;
use crate::monitor::RuleBook;
use crate::os::child;
use crate::os::socket::{self, Listener};
use crate::problem::Problem;
use crate::service::sessions::{self, feed};
use crate::store::{Row, deliveries};
use crate::terminal::tmux;
use crate::{alerts, text};

const OLDEST_TMUX: Version = Version(3, 2, 0);

pub fn check(env: &Env) -> Vec<Check> {
    let settings = Settings::load(env).unwrap_or_default();
    let (daemon, sessions) = (check_daemon(env), check_sessions(env));
    let alerts = |channel: &str| Check::new("alerts", channel).with(deliveries::problems(env));
    if cfg!(windows) {
        let evidence = Check::new("evidence", "hooks and process");
        return vec![daemon, alerts("only `alert` scripts, on Windows"), evidence, sessions];
    }
    let has_tmux = env.which("tmux").is_some();
    let fallback =
        if has_tmux { "a tmux message, or the terminal's bell" } else { "the terminal's bell" };
    let channel = match (settings.alerts.channel, alerts::desktop_server(env)) {
        (Channel::None, _) => "off; `alert` scripts still run".to_owned(),
        (Channel::Auto, Some(server)) => format!("desktop notifications, through {server}"),
        (Channel::Auto, None) => format!("{fallback} (no desktop bus)"),
        (Channel::Terminal, _) => fallback.to_owned(),
    };
    let sources = if settings.reports {
        "hooks, title, screen and process"
    } else {
        "title, screen and process (`reports = false`)"
    };
    let evidence = Check::new("evidence", sources).with(RuleBook::load(env).problems);
    let doubt = alerts::desktop_doubt(env).filter(|_| settings.alerts.channel == Channel::Auto);
    let alerts = Check { notes: Vec::from_iter(doubt), ..alerts(&channel) };
    vec![daemon, check_tmux(env), alerts, evidence, sessions]
}

/// If what listens on `socket` takes no calls.
fn how_to_wake(socket: &Path) -> Option<String> {
    let Listener::Stalled(process) = socket::listener(socket) else { return None };
    Some(process.map_or_else(
        || "continue or end its process".to_owned(),
        |process| format!("run `kill -CONT {}`", process.pid),
    ))
}

fn check_daemon(env: &Env) -> Check {
    let Ok(paths) = DaemonFiles::of(env) else { return Check::new("daemon", "cannot run") };
    if let Ok(reply) = control::ask(env, &Request::About) {
        return Check::new("daemon", format!("running (pid {})", reply.pid));
    }
    if let Some(hint) = how_to_wake(&paths.socket) {
        let problem = Problem::new("it does not answer, so there are no alerts", hint);
        return Check::new("daemon", "stopped").with([problem]);
    }
    let mut check = Check::new("daemon", "not running; it starts with the first session");
    if env.var("TENTER_DAEMON").as_deref() == Some("0") {
        check = Check::new("daemon", "not running (TENTER_DAEMON=0)");
        let cause = "without it there are no alerts and no derived events";
        check.notes.push(Problem::new(cause, "unset TENTER_DAEMON, or run `tenter daemon start`"));
    }
    let log = std::fs::read_to_string(&paths.log).unwrap_or_default();
    check.with(log.lines().find(|line| !line.is_empty()).map(|line| {
        let hint = "remove the cause, then run `tenter daemon start`";
        Problem::new(format!("its last run failed: {line}"), hint)
    }))
}

fn check_tmux(env: &Env) -> Check {
    let ask = |tmux| child::output(Command::new(tmux).arg("-V"), Duration::from_secs(30));
    let Some(name) = env.which("tmux").and_then(ask).map(|said| said.stdout.trim().to_owned())
    else {
        let summary = "not installed; `tenter run` reads an agent's terminal without it";
        return Check::new("tmux", summary);
    };
    let mut check = Check::new("tmux", name.trim_start_matches("tmux "));
    if Version::find_in(&format!("{}.0", name.trim_end_matches(char::is_alphabetic)))
        .is_some_and(|version| version < OLDEST_TMUX)
    {
        let hint = "update tmux, or start agents with `tenter run`";
        check.notes.push(Problem::new("it is older than 3.2, so its panes may not be read", hint));
    }
    let sockets: BTreeSet<_> = tmux::sockets(env).chain(env.tmux_socket()).collect();
    check.notes.extend(sockets.iter().filter_map(|socket| {
        let cause =
            format!("the server at {} is stopped, so its panes are not read", env.pretty(socket));
        Some(Problem::new(cause, how_to_wake(socket)?))
    }));
    check
}

fn check_sessions(env: &Env) -> Check {
    let (rows, host) = (feed::rows(env).unwrap_or_default(), env.host());
    let (local, remote): (Vec<&Row>, Vec<&Row>) =
        rows.iter().filter(|row| !row.state().is_over()).partition(|row| row.host == host);
    let mut check = Check::new("sessions", format!("{} running", local.len()));
    let unguarded = local.into_iter().filter(|row| !row.guarded);
    check.notes.extend(unguarded.filter_map(|row| why_unguarded(env, row)));
    if let Some(Row { id, .. }) = rows.iter().find(|row| row.state() == State::Lost) {
        let cause = format!(
            "session {id} was lost mid-turn: its process is gone, as after a crash or a reboot"
        );
        check.notes.push(Problem::new(cause, "resume it in its agent"));
    }
    if let Some(row) = remote.first() {
        let cause = format!(
            "this state folder is shared with the host {}, whose {} cannot be checked from here",
            row.host,
            text::count(remote.len(), "session")
        );
        let hint = "nothing is lost; to keep them apart, give each host its own XDG_STATE_HOME";
        check.notes.push(Problem::new(cause, hint));
    }
    check
}

fn why_unguarded(env: &Env, row: &Row) -> Option<Problem> {
    let (agent, why) = (row.agent.as_deref()?, sessions::why_unguarded(env, row)?);
    let place = row.pane.as_ref().map(|pane| format!(" in {pane}")).unwrap_or_default();
    Some(Problem::new(format!("{agent} {}{place} is unguarded: {}", row.id, why.cause), why.hint))
}
