//! What a user does to one session: mute it, mark it as seen, send it a prompt,
//! interrupt it.

use std::ffi::OsStr;
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{callbacks, launch};
use crate::config::Env;
use crate::monitor::RuleBook;
use crate::problem::Problem;
use crate::service::hosts::mutes;
use crate::service::hosts::remote::{on_its_host, run_for};
use crate::service::sessions::SessionInfo;
use crate::service::sessions::feed::Feed;
use crate::store::{Record, Store};
use crate::terminal::dialogs;
use crate::terminal::rules::Rules;
use crate::terminal::tmux::Tmux;
use crate::terminal::{self, Obstacle, Prompt, Terminal, Typist};

/// The screen changes with no line in the journal.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// How long a turn that is ending may take to show it.
const IDLE_WITHIN: Duration = Duration::from_secs(6);

pub fn mute(env: &Env, session: &SessionInfo, muted: bool) -> Result<()> {
    let id = &session.row.id;
    if session.is_remote() {
        mutes::set(env, id, muted)
    } else {
        Store::open(env)?.update_or_successor(id, |record| record.muted = muted).map(drop)
    }
    .context("cannot mute the session")
}

pub fn mark_seen(env: &Env, SessionInfo { row, link, .. }: &SessionInfo) -> Result<()> {
    anyhow::ensure!(link.is_none(), "to mark a session on another machine as seen, jump to it");
    mark_seen_if(&Store::open(env)?, &row.id, |stored| stored.row().since == row.since)
        .context("cannot mark the session as seen")
}

/// A later stop than the one that the user saw stays unseen.
pub(super) fn mark_seen_if(
    store: &Store,
    id: &str,
    is_same_stop: impl Fn(&Record) -> bool,
) -> io::Result<()> {
    store.update(id, |record| is_same_stop(record).then(|| record.session.mark_seen())).map(drop)
}

/// Types a prompt once the agent is idle. `waits` is told of each obstacle, and gives up by
/// returning false. Returns the obstacle at which it gave up.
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
    if !session.is_remote() {
        callbacks::set(env, &Store::open(env)?.find(id)?, &prompt, Duration::ZERO, Some(1))?;
        return Ok(());
    }
    run_for(session, &["send", "--queue", "--", id, "-"], prompt.as_str()).map(drop)
}

/// Gets `words` to the model: as a prompt if the agent is idle, else with its next step.
/// `is_stopping` says that its turn is about to end. Returns whether they were typed.
pub fn tell_model(env: &Env, session: &str, words: &str, is_stopping: bool) -> bool {
    let (start, store) = (Instant::now(), Store::open(env).ok());
    let record = store.as_ref().and_then(|store| store.get(session));
    let may_type = is_stopping || record.is_some_and(|record| record.state().is_idle());
    let waits = |obstacle| obstacle != Obstacle::Draft && start.elapsed() < IDLE_WITHIN;
    let prompt = Prompt::new(words).ok().filter(|_| may_type);
    let typed = prompt.map(|prompt| send(env, session, &prompt, waits));
    let is_typed = typed == Some(Ok(None));
    if let Some(store) = store.filter(|_| !is_typed) {
        let _ = store.update(session, |record| record.session.post_context(None, words));
    }
    is_typed
}

/// The session's terminal, if keys would reach the agent there.
pub fn keyboard(env: &Env, record: &Record) -> Result<Box<dyn Terminal>, Problem> {
    let terminal = terminal::of(env, record)?;
    let lead = record.pane.as_ref().and_then(|pane| record.find(pane.lead?));
    if lead.is_some_and(|lead| record.has_keyboard(&lead)) {
        return Ok(terminal);
    }
    let hint = format!("see its pane: `tenter jump {}`", record.id);
    Err(Problem::new(Obstacle::Suspended.to_string(), hint))
}

/// Stops the turn, as the agent's own key does. Returns the session's id.
pub fn interrupt(env: &Env, name: &str) -> Result<String, Problem> {
    let record = callbacks::target(env, Some(name))?;
    // To an idle agent the same keys mean something else, such as to quit.
    if !record.state().is_running() && !record.state().is_dialog() {
        let cause = format!("session {} is not at work", record.id);
        return Err(Problem::new(cause, "there is no turn to interrupt"));
    }
    press_interrupt(env, &record).map(|()| record.id)
}

pub fn press_interrupt(env: &Env, record: &Record) -> Result<(), Problem> {
    let (terminal, book) = (keyboard(env, record)?, RuleBook::load(env));
    let failed = |cause: &str| {
        let cause = format!("cannot interrupt session {}: {cause}", record.id);
        Problem::new(cause, "do it in its pane")
    };
    let keys = book.of_record(record).map(Rules::keys).filter(|keys| !keys.interrupt.is_empty());
    let keys =
        keys.ok_or_else(|| failed("Tenter does not know which key interrupts this agent"))?;
    dialogs::interrupt(&*terminal, keys).map_err(|error| failed(&error.to_string()))
}

/// Starts an ended session again: in a new window where this runs in tmux, else by the command
/// returned.
pub fn resume(env: &Env, session: &SessionInfo) -> Result<Option<Command>> {
    let (id, mut own) = (&session.row.id, Command::new(env.binary()?));
    anyhow::ensure!(session.row.state().is_over(), "that session has not ended");
    let command = if session.is_remote() {
        on_its_host(session, &["resume", "--", id])?
    } else {
        let (record, agent, _) = launch::to_resume(env, id)?;
        launch::check_resume(env, &record, agent)?;
        own.args(["resume", "--", id]);
        own
    };
    let Some(tmux) = Tmux::own(env) else { return Ok(Some(command)) };
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<_> = words.map(OsStr::to_string_lossy).collect();
    // The window would get the `PATH` of the tmux server, which may lack the agent.
    let path = format!("PATH={}", env.path_with_self().to_string_lossy());
    let mut args = vec!["new-window", "-d", "--", "env", &path];
    args.extend(words.iter().map(AsRef::<str>::as_ref));
    tmux.ask(&args).map(|_| None).context("cannot open a tmux window")
}
