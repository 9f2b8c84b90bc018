//! Passes what the user asks for to the service, and shows the outcome.

use std::process::Command;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use anyhow::{Context, Result, ensure};

use super::diff::Patch;
use super::model::{Focus, Page, Update};
use crate::config::Env;
use crate::event::Choice;
use crate::problem::Problem;
use crate::service::hosts::remote::{self, Said};
use crate::service::requests::{allow, answer};
use crate::service::sessions::SessionInfo;
use crate::service::steering::{actions, jump};
use crate::service::turns::undo::split_token;
use crate::service::{self, caller};

pub enum Action {
    Quit,
    On(Box<SessionInfo>, Deed),
}

pub enum Deed {
    Jump,
    Mute,
    MarkSeen,
    Send(String),
    /// For the request, or the blocked call, that it had when the user saw it.
    Answer(String),
    Allow,
    Interrupt,
    Resume,
    Diff,
    ShowUndo,
    /// With the token of the list that the user saw.
    Undo(String),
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

fn sentence(error: &anyhow::Error) -> String {
    Problem::of(error, "").sentence()
}

pub fn perform(env: &Env, updates: &Sender<Update>, action: Action) -> Next {
    let Action::On(session, deed) = action else { return Next::Quit };
    attempt(env, updates, session, deed).unwrap_or_else(|error| {
        let _ = updates.send(Update::Notice(Err(sentence(&error))));
        Next::Stay
    })
}

fn attempt(
    env: &Env,
    updates: &Sender<Update>,
    session: Box<SessionInfo>,
    deed: Deed,
) -> Result<Next> {
    let tell = |notice| drop(updates.send(Update::Notice(Ok(notice))));
    let project = session.project();
    match deed {
        Deed::Answer(_) => caller::permit(env, "tenter answer")?,
        Deed::Allow => caller::permit(env, "tenter allow")?,
        Deed::Undo(_) => caller::permit(env, "tenter undo")?,
        _ => {}
    }
    match deed {
        Deed::Jump => return Ok(jump::jump(env, &session)?.map_or(Next::Jumped, Next::HandOver)),
        Deed::Answer(_) | Deed::Allow | Deed::Interrupt | Deed::Undo(_) => {
            // These may wait on an agent or another machine.
            let (env, updates) = (env.clone(), updates.clone());
            return Ok(Next::Busy(std::thread::spawn(move || {
                let outcome = match deed {
                    Deed::Answer(words) => answer(&env, &session, &words),
                    Deed::Undo(token) => undo_as_shown(&session, &token),
                    Deed::Allow => allow(&env, &session),
                    _ => interrupt(&env, &session),
                };
                let _ = updates.send(Update::Notice(outcome.map_err(|error| sentence(&error))));
            })));
        }
        Deed::MarkSeen => actions::mark_seen(env, &session)?,
        Deed::Mute => {
            let was_muted = session.details().muted;
            actions::mute(env, &session, !was_muted)?;
            tell(format!("Alerts are {} for {project}.", if was_muted { "on" } else { "off" }));
        }
        Deed::Diff => fetch(updates, move || {
            let patch = service::turns::diff::text_of(&session)?;
            if patch.is_empty() {
                let nothing = "Its last turn changed no file that a checkpoint covers.";
                return Ok(Update::Notice(Ok(nothing.to_owned())));
            }
            Ok(Update::Open(Focus::Pages(session, 0, Page::Diff(Patch::new(patch, false)))))
        }),
        Deed::ShowUndo => fetch(updates, move || {
            let printed = undo(&session, &["--dry-run", "--token"])?.printed;
            let (list, token) = split_token(&printed);
            let page = Page::Undo(Patch::new(list.to_owned(), true), token.to_owned());
            Ok(Update::Open(Focus::Pages(session, 0, page)))
        }),
        Deed::Resume => match actions::resume(env, &session)? {
            Some(command) => return Ok(Next::HandOver(command)),
            None => tell(format!("{project} is resumed in a new window.")),
        },
        Deed::Send(text) => {
            let host = session.is_remote().then(|| session.row.host.clone());
            let (env, updates) = (env.clone(), updates.clone());
            let send = move || {
                let _ = updates.send(match actions::queue(&env, &session, &text) {
                    Ok(()) => Update::Notice(Ok(format!(
                        "The prompt will be sent when {project} is idle."
                    ))),
                    Err(error) => Update::Unsent(session, text, sentence(&error)),
                });
            };
            if let Some(host) = host {
                tell(format!("Sending to {host}…"));
                std::thread::spawn(send);
            } else {
                send();
            }
        }
    }
    Ok(Next::Stay)
}

/// For what only reads, so that the board need not wait for it as it ends.
fn fetch(updates: &Sender<Update>, read: impl FnOnce() -> Result<Update> + Send + 'static) {
    let updates = updates.clone();
    let failure = |error| Update::Notice(Err(sentence(&error)));
    std::thread::spawn(move || drop(updates.send(read().unwrap_or_else(failure))));
}

fn interrupt(env: &Env, session: &SessionInfo) -> Result<String> {
    if session.is_remote() {
        remote::run_for(session, &["interrupt", "--", &session.row.id], "")?;
    } else {
        actions::interrupt(env, &session.row.id)?;
    }
    Ok(format!("Interrupted {}.", session.project()))
}

fn undo_as_shown(session: &SessionInfo, token: &str) -> Result<String> {
    let Said { printed, has_left_some, .. } = undo(session, &["--yes", "--as-shown", token])?;
    ensure!(!has_left_some, printed);
    Ok(printed)
}

fn undo(session: &SessionInfo, flags: &[&str]) -> Result<Said> {
    remote::run_for(session, &[&["undo", "--local", &session.row.id], flags].concat(), "")
}

fn answer(env: &Env, session: &SessionInfo, words: &str) -> Result<String> {
    let request =
        session.row.request.as_ref().context("this session is not waiting for an answer")?;
    let said = match request.parse_choice(words).map_err(anyhow::Error::msg)? {
        Choice::Yes => "yes".to_owned(),
        Choice::No(_) => "no".to_owned(),
        Choice::Answers(answers) => answers.concat().join(", "),
    };
    if session.is_remote() {
        remote::run_for(session, &["answer", "--local", "--", &request.id, "-"], words)?;
    } else {
        answer::answer(env, &request.id, words)?;
    }
    Ok(format!("Answered {said} in {}.", session.project()))
}

fn allow(env: &Env, session: &SessionInfo) -> Result<String> {
    let id = &session.details().last_blocked.as_ref().context("no call was blocked")?.id;
    if session.is_remote() {
        remote::run_for(session, &["allow", "--local", "--", id], "")?;
    } else {
        allow::allow(env, id, false)?;
    }
    Ok(format!("Allowed once in {}.", session.project()))
}
