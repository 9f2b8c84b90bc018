//! Passes what the user asks for to the service, and shows the outcome.

use std::process::Command;
use std::sync::mpsc::Sender;

use super::model::Update;
use crate::config::Env;
use crate::problem::Problem;
use crate::service::actions;
use crate::service::sessions::SessionInfo;

pub enum Action {
    Quit,
    Jump(SessionInfo),
    Mute(SessionInfo),
    MarkSeen(SessionInfo),
    Send(SessionInfo, String),
}

pub enum Next {
    Stay,
    Quit,
    Jumped,
    /// The jump needs this terminal.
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
