//! Passes what the user asks for to the service, and shows the outcome.

use std::process::Command;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use anyhow::{Context, Result, ensure};

use super::model::Update;
use crate::config::Env;
use crate::event::Choice;
use crate::problem::Problem;
use crate::service::hosts::remote::{self, Said};
use crate::service::requests::{allow, answer};
use crate::service::sessions::SessionInfo;
use crate::service::steering::actions;
use crate::service::turns::undo::split_token;
use crate::service::{self, caller};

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
    ShowUndo(SessionInfo),
    /// With the token of the list that the user saw.
    Undo(SessionInfo, String),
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
    let command = match action {
        Action::Answer(..) => "tenter answer",
        Action::Allow(_) => "tenter allow",
        Action::Undo(..) => "tenter undo",
        _ => "tenter board",
    };
    if let Err(refusal) = caller::permit(env, command) {
        tell(Err(refusal.sentence()));
        return Next::Stay;
    }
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
                remote::run_on_its_host(&session, &["interrupt", "--", id], "")?;
            } else {
                actions::interrupt(env, id)?;
            }
            Ok(format!("Interrupted {}.", session.project()))
        })),
        Action::Diff(session) => Ok(fetch(updates, move || {
            let patch = service::turns::diff::text_of(&session)?;
            let nothing = || {
                Update::Notice(Ok(
                    "Its last turn changed no file that a checkpoint covers.".to_owned()
                ))
            };
            Ok(if patch.is_empty() { nothing() } else { Update::Diff(Box::new(session), patch) })
        })),
        Action::ShowUndo(session) => Ok(fetch(updates, move || {
            let printed = undo(&session, &["--dry-run", "--token"])?.printed;
            let (list, token) = split_token(&printed);
            Ok(Update::Undo(Box::new(session), list.to_owned(), token.to_owned()))
        })),
        Action::Undo(session, token) => Ok(in_background(env, updates, move |_| {
            let Said { printed, has_left_some, .. } =
                undo(&session, &["--yes", "--as-shown", &token])?;
            ensure!(!has_left_some, printed);
            Ok(printed)
        })),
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
                    Ok(()) => Update::Notice(Ok(format!(
                        "{} gets it once it is idle.",
                        session.project()
                    ))),
                    Err(error) => {
                        Update::Unsent(Box::new(session), text, Problem::of(&error, "").sentence())
                    }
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
        let _ = updates
            .send(Update::Notice(act(&env).map_err(|error| Problem::of(&error, "").sentence())));
    }))
}

/// For what only reads, so that the board need not wait for it as it ends.
fn fetch(updates: &Sender<Update>, read: impl FnOnce() -> Result<Update> + Send + 'static) -> Next {
    let updates = updates.clone();
    let failure = |error| Update::Notice(Err(Problem::of(&error, "").sentence()));
    std::thread::spawn(move || drop(updates.send(read().unwrap_or_else(failure))));
    Next::Stay
}

fn undo(session: &SessionInfo, flags: &[&str]) -> Result<Said> {
    remote::run_for(session, &[&["undo", "--local", &session.row.id], flags].concat(), "")
}

fn answer(env: &Env, session: &SessionInfo, words: &str) -> Result<String> {
    let request = session.row.request.as_ref().context("it waits for no answer")?;
    let said = match request.parse_choice(words).map_err(anyhow::Error::msg)? {
        Choice::Yes => "yes".to_owned(),
        Choice::No(_) => "no".to_owned(),
        Choice::Answers(answers) => answers.concat().join(", "),
    };
    if session.is_remote {
        remote::answer_there(session, &request.id, words)?;
    } else {
        answer::answer(env, &request.id, words)?;
    }
    Ok(format!("Answered {said} in {}.", session.project()))
}

fn allow(env: &Env, session: &SessionInfo) -> Result<String> {
    let id = &session.details().last_blocked.as_ref().context("no call was blocked")?.id;
    if session.is_remote {
        remote::run_on_its_host(session, &["allow", "--local", "--", id], "")?;
    } else {
        allow::allow(env, Some(id))?;
    }
    Ok(format!("Allowed once in {}.", session.project()))
}
