//! Passes what the user asks for to the service, and shows the outcome.

use std::process::Command;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use anyhow::{Context, Result};

use super::model::Update;
use crate::config::Env;
use crate::event::Choice;
use crate::problem::Problem;
use crate::service::caller::require_user;
use crate::service::sessions::SessionInfo;
use crate::service::{self, actions};

pub enum Action {
    Quit,
    Jump(SessionInfo),
    Mute(SessionInfo),
    MarkSeen(SessionInfo),
    Send(SessionInfo, String),
    /// For the request, or the blocked call, that it had when the user saw it.
    Answer(SessionInfo, String),
    Allow(SessionInfo),
    Interrupt(SessionInfo),
    Resume(SessionInfo),
    Diff(SessionInfo),
}

pub enum Next {
    Stay,
    Quit,
    Jumped,
    /// The board must not end before this thread has.
    Busy(JoinHandle<()>),
    /// A jump or a resumed agent needs this terminal.
    HandOver(Command),
}

pub fn perform(env: &Env, updates: &Sender<Update>, action: Action) -> Next {
    let tell = |notice| drop(updates.send(Update::Notice(notice)));
    let outcome = match action {
        Action::Quit => Ok(Next::Quit),
        Action::Jump(session) => {
            actions::jump(env, &session).map(|attach| attach.map_or(Next::Jumped, Next::HandOver))
        }
        Action::MarkSeen(session) => actions::mark_seen(env, &session).map(|()| Next::Stay),
        Action::Mute(session) => actions::mute(env, &session, !session.details().muted).map(|()| {
            tell(Ok(format!(
                "Alerts are {} for {}.",
                if session.details().muted { "on" } else { "off" },
                session.project()
            )));
            Next::Stay
        }),
        Action::Answer(session, words) => {
            Ok(in_background(env, updates, move |env| answer(env, &session, &words)))
        }
        Action::Allow(session) => Ok(in_background(env, updates, move |env| allow(env, &session))),
        Action::Interrupt(session) => Ok(in_background(env, updates, move |env| {
            let id = &session.row.id;
            if session.is_remote {
                actions::run_on_its_host(&session, &["interrupt", "--", id], "")?;
            } else {
                actions::interrupt(env, id)?;
            }
            Ok(format!("Interrupted {}.", session.project()))
        })),
        Action::Diff(session) => {
            let (env, updates) = (env.clone(), updates.clone());
            std::thread::spawn(move || {
                updates
                    .send(match service::turns::diff::text_of(&env, &session) {
                        Ok(patch) if patch.is_empty() => {
                            Update::Notice(Ok("Its last turn changed no file.".to_owned()))
                        }
                        Ok(patch) => Update::Diff(Box::new(session), patch),
                        Err(error) => Update::Notice(Err(Problem::of(&error, "").sentence())),
                    })
                    .is_ok()
            });
            Ok(Next::Stay)
        }
        Action::Resume(session) => actions::resume(env, &session).map(|command| {
            if command.is_none() {
                tell(Ok(format!("{} is resumed in a new window.", session.project())));
            }
            command.map_or(Next::Stay, Next::HandOver)
        }),
        Action::Send(session, text) => {
            let (env, updates, host) =
                (env.clone(), updates.clone(), session.is_remote.then(|| session.row.host.clone()));
            let send = move || {
                let _ = updates.send(match actions::queue(&env, &session, &text) {
                    Ok(()) => Update::Notice(Ok(format!("{} gets it once it is idle.", session.project()))),
                    Err(error) => Update::Unsent(Box::new(session), text, Problem::of(&error, "").sentence()),
                });
            };
            if let Some(host) = host {
                tell(Ok(format!("Sending to {host}…")));
                std::thread::spawn(send);
            } else {
                send();
            }
            Ok(Next::Stay)
        }
    };
    outcome.unwrap_or_else(|error| {
        tell(Err(Problem::of(&error, "").sentence()));
        Next::Stay
    })
}

/// For what may wait on an agent or another machine. `act` returns what to tell the user.
fn in_background(
    env: &Env,
    updates: &Sender<Update>,
    act: impl FnOnce(&Env) -> Result<String> + Send + 'static,
) -> Next {
    let (env, updates) = (env.clone(), updates.clone());
    Next::Busy(std::thread::spawn(move || {
        let _ = updates.send(Update::Notice(act(&env).map_err(|error| Problem::of(&error, "").sentence())));
    }))
}

fn answer(env: &Env, session: &SessionInfo, words: &str) -> Result<String> {
    let request = session.row.request.as_ref().context("it waits for no answer")?;
    let said = match request.parse_choice(words).map_err(anyhow::Error::msg)? {
        Choice::Yes => "yes".to_owned(),
        Choice::No(_) => "no".to_owned(),
        Choice::Answers(answers) => answers.concat().join(", "),
    };
    if session.is_remote {
        require_user(env, "to answer a request")?;
        actions::answer_there(session, &request.id, words)?;
    } else {
        service::answer::answer(env, &request.id, words)?;
    }
    Ok(format!("Answered {said} in {}.", session.project()))
}

fn allow(env: &Env, session: &SessionInfo) -> Result<String> {
    let id = &session.details().last_blocked.as_ref().context("no call was blocked")?.id;
    if session.is_remote {
        require_user(env, "to allow a call")?;
        actions::run_on_its_host(session, &["allow", "--local", "--", id], "")?;
    } else {
        service::allow::allow(env, Some(id))?;
    }
    Ok(format!("Allowed once in {}.", session.project()))
}
