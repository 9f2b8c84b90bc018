//! What a user does to one session: jump to it, mute it, mark it as seen, send it a prompt.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::callbacks;
use super::feed::{self, Feed};
use super::hosts::{link, mutes};
use super::sessions::SessionInfo;
use crate::config::Env;
use crate::event::State;
use crate::monitor::RuleBook;
use crate::problem::Problem;
use crate::store::{Record, Store};
use crate::terminal::tmux::TmuxPane;
use crate::terminal::{Obstacle, Prompt, Typist};

/// The screen changes with no line in the journal.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Goes to the session with this name, else to the one that has waited longest. Returns a command if
/// the jump needs this terminal for one.
pub fn jump_to(env: &Env, name: Option<&str>) -> Result<Option<Command>, Problem> {
    // It places the sessions that have just started.
    feed::rows(env)?;
    let store = Store::open(env)?;
    let nobody =
        || Problem::new("no session in tmux is waiting", "`tenter status` lists them; name one to go there");
    let record = name.map_or_else(
        || longest_waiting(env, &store.current()).cloned().ok_or_else(nobody),
        |name| store.find(name),
    )?;
    jump_here(env, &store, &record)
}

pub fn jump(env: &Env, session: &SessionInfo) -> Result<Option<Command>> {
    if session.is_remote {
        return Ok(Some(on_its_host(session, &["jump", "--", &session.row.id], true)?));
    }
    let store = Store::open(env)?;
    Ok(jump_here(env, &store, &store.find(&session.row.id)?)?)
}

fn jump_here(env: &Env, store: &Store, record: &Record) -> Result<Option<Command>, Problem> {
    let pane = TmuxPane::of(env, record).ok_or_else(|| {
        let mend = "switch to its terminal yourself; start agents in tmux to jump to them";
        Problem::new(format!("session {} is in no tmux pane of this machine", record.id), mend)
    })?;
    let attach = pane.jump(env, &record.id)?;
    let _ = mark_seen_if(store, &record.id, |stored| stored.session.since() == record.session.since());
    Ok(attach)
}

/// Who has waited longest: of the open dialogs and unseen stops, else of all that wait.
/// The pane that the user is in comes last, so that the next jump leads on.
fn longest_waiting<'a>(env: &Env, records: &'a [Record]) -> Option<&'a Record> {
    let here = TmuxPane::current(env);
    let waits = |record: &&Record| {
        let is_unseen_loss = record.state() == State::Lost && record.session.is_unseen();
        let has_stopped = record.state().is_dialog() || record.state().is_idle() || is_unseen_loss;
        has_stopped && record.has_status() && !record.muted
    };
    let ranked = records.iter().filter(waits).filter_map(|record| {
        let (is_here, session) = (here.as_ref() == Some(&TmuxPane::of(env, record)?), &record.session);
        Some(((is_here, !(session.is_unseen() || session.state().is_dialog()), session.since()), record))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, record)| record)
}

pub fn mute(env: &Env, session: &SessionInfo, muted: bool) -> Result<()> {
    let id = &session.row.id;
    if session.is_remote {
        mutes::set(env, id, muted)
    } else {
        Store::open(env)?.update_or_successor(id, |record| record.muted = muted).map(drop)
    }
    .context("cannot keep the mute")
}

pub fn mark_seen(env: &Env, SessionInfo { row, is_remote, .. }: &SessionInfo) -> Result<()> {
    anyhow::ensure!(!is_remote, "a stop on another machine is seen by jumping to it");
    mark_seen_if(&Store::open(env)?, &row.id, |stored| stored.row().since == row.since)
        .context("cannot keep the mark")
}

/// A later stop than the one that the user saw stays unseen.
fn mark_seen_if(store: &Store, id: &str, is_same_stop: impl Fn(&Record) -> bool) -> io::Result<()> {
    store.update(id, |record| is_same_stop(record).then(|| record.session.mark_seen())).map(drop)
}

/// Types a prompt once the agent is idle. `waits` is told of each obstacle, and gives up by returning false.
/// Returns the obstacle at which it gave up.
pub fn send(
    env: &Env,
    name: &str,
    prompt: &Prompt,
    mut waits: impl FnMut(Obstacle) -> bool,
) -> Result<Option<Obstacle>, Problem> {
    let mut record = callbacks::target(env, Some(name))?;
    let (mut feed, book, store) = (Feed::new(env)?, RuleBook::load(env), Store::open(env)?);
    loop {
        let typist = Typist::new(env, &store, book.of_record(&record), &record)?;
        match typist.ask_permit()? {
            Ok(permit) => return typist.submit(permit, prompt).map(|()| None),
            Err(obstacle) if !waits(obstacle) => return Ok(Some(obstacle)),
            Err(_) => drop(feed.next(POLL_INTERVAL)),
        }
        record = store.find(&record.id)?;
    }
}

/// Leaves the waiting to the daemon of the session's machine.
pub fn queue(env: &Env, session: &SessionInfo, text: &str) -> Result<()> {
    let (prompt, id) = (Prompt::new(text)?, &session.row.id);
    if !session.is_remote {
        callbacks::set(env, &Store::open(env)?.find(id)?, &prompt, Duration::ZERO, Some(1))?;
        return Ok(());
    }
    let mut ssh = on_its_host(session, &["send", "--queue", "--", id, "-"], false)?;
    let mut ssh = ssh
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start ssh")?;
    let _ = ssh.stdin.take().map(|mut pipe| pipe.write_all(prompt.as_str().as_bytes()));
    let output = ssh.wait_with_output()?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn on_its_host(session: &SessionInfo, args: &[&str], with_terminal: bool) -> Result<Command> {
    anyhow::ensure!(!session.stale, "{} is out of reach; it is being retried", session.row.host);
    Ok(link::command(&session.row.host, args, with_terminal))
}
