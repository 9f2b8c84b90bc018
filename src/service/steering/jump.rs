//! Takes the user to a session: to its tmux pane, else its terminal's tab, else by attaching.

use std::io::{self, IsTerminal};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::actions::mark_seen_if;
use crate::config::Env;
use crate::event::State;
use crate::os::host::Host;
use crate::problem::Problem;
use crate::service::hosts::remote::on_its_host;
use crate::service::sessions::{SessionInfo, feed};
use crate::store::{Record, Store};
use crate::terminal::relay::RelaySocket;
use crate::terminal::tab::Tab;
use crate::terminal::tmux::TmuxPane;
use crate::terminal::{self, attach};

const USE_THE_RELAY: &str = "run `tenter connect --shell`, and start it in a new terminal";

/// The session with this name, else the one that has waited longest.
pub fn target(env: &Env, name: Option<&str>) -> Result<Record, Problem> {
    // It places the sessions that have just started.
    feed::rows(env)?;
    let store = Store::open(env)?;
    let nobody = || {
        let hint = "`tenter status` lists them; name one to go there";
        Problem::new("no session with a terminal is waiting", hint)
    };
    match name {
        Some(name) => store.find(name),
        None => longest_waiting(env, store.current()).ok_or_else(nobody),
    }
}

/// The same as [`go`], for a session on any machine.
pub fn jump(env: &Env, session: &SessionInfo) -> Result<Option<Command>> {
    if session.is_remote() {
        return Ok(Some(on_its_host(session, &["jump", "--", &session.row.id])?));
    }
    go(env, &Store::open(env)?.find(&session.row.id)?)
}

/// Returns a command if the jump needs this terminal for one.
pub fn go(env: &Env, record: &Record) -> Result<Option<Command>> {
    terminal::ensure_supported()?;
    let command = match TmuxPane::of(env, record) {
        Some(pane) => pane.jump(env, &record.id)?,
        None => match tab_of(env, record)?.and_then(|tab| tab.show()) {
            Ok(()) => None,
            Err(_) if has_relay(record) && io::stdin().is_terminal() => {
                let mut attach = Command::new(env.binary()?);
                attach.args(["jump", "--attach", "--", &record.id]);
                Some(attach)
            }
            Err(problem) => bail!(problem),
        },
    };
    mark_seen(env, record);
    Ok(command)
}

pub fn attach(env: &Env, record: &Record) -> Result<()> {
    let id = &record.id;
    let Some(pane) = record.pane.as_ref().filter(|_| has_relay(record)) else {
        bail!(Problem::new(format!("session {id} does not run under the relay"), USE_THE_RELAY));
    };
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!(Problem::new("attaching needs a terminal", "run the command in one"));
    }
    mark_seen(env, record);
    let agent = record.agent.as_deref().unwrap_or("the agent");
    let name = format!("{agent} in {}", env.folder_name(record.cwd.as_ref()));
    attach::attach(&RelaySocket::of(env, pane)?, &name)
        .with_context(|| format!("cannot attach to session {id}"))
}

fn mark_seen(env: &Env, record: &Record) {
    let is_same_stop = |stored: &Record| stored.session.since() == record.session.since();
    let _ = Store::open(env).map(|store| mark_seen_if(&store, &record.id, is_same_stop));
}

fn has_relay(record: &Record) -> bool {
    record.is_on(&Host::own()) && record.relay().and_then(|relay| record.find(relay)).is_some()
}

/// The outer error is a mistake in the user's rows.
fn tab_of(env: &Env, record: &Record) -> Result<Result<Tab, Problem>, Problem> {
    let process = match record.relay() {
        _ if !record.is_on(&Host::own()) => None,
        Some(relay) => record.find(relay),
        None => record.find_agent().filter(|_| !record.served),
    };
    let tab = process.map(|process| Tab::of(env, &process)).transpose()?.flatten();
    let cause = format!("Tenter cannot bring the terminal of session {} to the front", record.id);
    let hint = if has_relay(record) { "run `tenter jump` in a terminal" } else { USE_THE_RELAY };
    Ok(tab.ok_or_else(|| Problem::new(cause, hint)))
}

/// Who has waited longest: of the open dialogs and unseen stops, else of all that wait.
/// The pane that the user is in comes last, so that the next jump leads on.
fn longest_waiting(env: &Env, records: Vec<Record>) -> Option<Record> {
    let here = TmuxPane::current(env);
    let waits = |record: &Record| {
        let is_unseen_loss = record.state() == State::Lost && record.session.is_unseen();
        let has_stopped = record.state().is_dialog() || record.state().is_idle() || is_unseen_loss;
        has_stopped && record.has_status() && !record.muted
    };
    let ranked = records.into_iter().filter(waits).filter_map(|record| {
        let (pane, session) = (TmuxPane::of(env, &record), &record.session);
        let has_way =
            pane.is_some() || has_relay(&record) || matches!(tab_of(env, &record), Ok(Ok(_)));
        let is_urgent = session.is_unseen() || session.state().is_dialog();
        let rank = (pane.is_some() && pane == here, !is_urgent, session.since());
        has_way.then_some((rank, record))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, record)| record)
}
