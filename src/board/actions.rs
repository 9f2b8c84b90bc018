//! Carries out what the user asks of a session.

use std::process::{Command, Stdio};
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::model::{Session, Update};
use crate::callbacks;
use crate::config::Env;
use crate::overview::{self, link};
use crate::problem::Problem;
use crate::steer::Prompt;
use crate::steer::jump::jump;
use crate::store::Shelf;

pub enum Wish {
    Quit,
    Jump(Session),
    Mute(Session),
    MarkSeen(Session),
    Send(Session, String),
}

pub enum Sequel {
    Stay,
    Quit,
    Jumped,
    /// The jump needs this terminal.
    HandOver(Command),
}

pub struct Actions<'a> {
    pub env: &'a Env,
    pub shelf: Shelf,
    pub updates: Sender<Update>,
}

impl Actions<'_> {
    pub fn grant(&self, wish: Wish) -> Sequel {
        let stay = |()| Sequel::Stay;
        let outcome = match wish {
            Wish::Quit => Ok(Sequel::Quit),
            Wish::Jump(session) => self.jump(&session),
            Wish::Mute(session) => self.mute(&session).map(stay),
            Wish::MarkSeen(session) => self.mark_seen(&session).map(stay),
            Wish::Send(session, text) => {
                if let Err(error) = self.send(&session, &text) {
                    let cause = Problem::of(&error, "").sentence();
                    let _ = self.updates.send(Update::Unsent(Box::new(session), text, cause));
                }
                Ok(Sequel::Stay)
            }
        };
        outcome.unwrap_or_else(|error| {
            let _ = self.updates.send(Update::Notice(Err(Problem::of(&error, "").sentence())));
            Sequel::Stay
        })
    }

    fn tell(&self, words: String) {
        let _ = self.updates.send(Update::Notice(Ok(words)));
    }

    fn jump(&self, session: &Session) -> Result<Sequel> {
        let row = &session.row;
        if session.is_remote {
            check_reach(session)?;
            return Ok(Sequel::HandOver(link::command(&row.host, &["jump", "--", &row.id], true)));
        }
        Ok(jump(self.env, &self.shelf, &self.shelf.find(&row.id)?)?.map_or(Sequel::Jumped, Sequel::HandOver))
    }

    fn mute(&self, session: &Session) -> Result<()> {
        let (id, muted) = (&session.row.id, !session.details.muted);
        if session.is_remote {
            overview::mute_remote(self.env, id, muted)
        } else {
            self.shelf.update_or_successor(id, |record| record.muted = muted).map(drop)
        }
        .context("cannot keep the mute")?;
        self.tell(format!("Alerts are {} for {}.", if muted { "off" } else { "on" }, session.project()));
        Ok(())
    }

    fn mark_seen(&self, session: &Session) -> Result<()> {
        if session.is_remote {
            bail!("a stop on another machine is seen by jumping to it");
        }
        let marked = self.shelf.update(&session.row.id, |record| {
            record.state.standing.unseen &= record.row().since != session.row.since;
        });
        marked.map(drop).context("cannot keep the mark")
    }

    /// The daemon does the waiting, so the message outlives the board.
    fn send(&self, session: &Session, text: &str) -> Result<()> {
        let prompt = Prompt::new(text)?;
        let queued = format!("{} gets it once it is idle.", session.project());
        if !session.is_remote {
            callbacks::set(self.env, &self.shelf.find(&session.row.id)?, &prompt, Duration::ZERO, Some(1))?;
            self.tell(queued);
            return Ok(());
        }
        check_reach(session)?;
        let args = ["send", "--queue", "--", &session.row.id, "-"];
        let mut ssh = link::command(&session.row.host, &args, false);
        let ssh = ssh.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let (mut ssh, updates) = (ssh.context("cannot start ssh")?, self.updates.clone());
        self.tell(format!("Sending to {}…", session.row.host));
        let session = Box::new(session.clone());
        std::thread::spawn(move || {
            let _ = ssh
                .stdin
                .take()
                .map(|mut pipe| std::io::Write::write_all(&mut pipe, prompt.as_str().as_bytes()));
            let cause = match ssh.wait_with_output() {
                Ok(output) if output.status.success() => {
                    return updates.send(Update::Notice(Ok(queued))).is_ok();
                }
                Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
                Err(error) => error.to_string(),
            };
            updates.send(Update::Unsent(session, prompt.as_str().to_owned(), cause)).is_ok()
        });
        Ok(())
    }
}

fn check_reach(session: &Session) -> Result<()> {
    if session.is_stale {
        bail!("{} is out of reach; it is being retried", session.row.host);
    }
    Ok(())
}
