//! Starts a worker with an order, and waits for it no longer than an agent may be held.

use std::io::{self, BufRead, BufReader, Write};
use std::process::ChildStdout;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{AT_MOST, BRIEFLY, HARDLY};
use crate::checkpoint::Name;
use crate::dispatch::Dispatcher;
use crate::event::Time;
use crate::os::process::{Process, ProcessId};
use crate::os::scratch::Scratch;
use crate::os::{spawn, wait};
use crate::store::Checkpointing;

/// The hidden command that takes an [`Order`] on stdin.
pub const COMMAND: &str = "take-checkpoint";
pub const TOO_SLOW: &str = "its checkpoint took too long";

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub session: String,
    /// A worker that may not be done yet.
    pub after: Option<ProcessId>,
    pub at: Time,
    pub turn: Time,
    /// When the session last went to work after a stop.
    pub since: Time,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Covers the projects that these folders are in. A prompt ends the turn before.
    Begin { prompt: Option<String>, places: Vec<Name> },
    /// Tells what has changed so far.
    Look,
    /// Unless it `is_awaited`, a large project is looked at in the background.
    End { is_awaited: bool },
}

struct Started {
    process: Option<ProcessId>,
    out: Option<ChildStdout>,
}

pub fn notice(cause: &str) -> String {
    format!("Tenter: this turn cannot be undone, since {cause}.")
}

fn start(order: &Order) -> io::Result<Started> {
    let mut input = Scratch::new()?;
    input.write_all(&serde_json::to_vec(order)?)?;
    let (pid, out) = spawn::reporting(spawn::own_command(None)?.arg(COMMAND).stdin(input.open()?))?;
    Ok(Started { process: Process::of(pid).map(|process| process.id), out })
}

impl Started {
    /// The files that the session has changed, if the worker tells them in time.
    fn report(self, patience: Duration) -> Option<Vec<String>> {
        wait::for_thread(std::thread::Builder::new(), patience, move || {
            let line = BufReader::new(self.out?).lines().next().and_then(Result::ok);
            // A worker that has died has closed its output a moment before it is gone.
            let is_gone = || self.process.is_none_or(|process| !process.is_alive()).then_some(());
            line.is_none()
                .then(|| wait::until(Duration::from_secs(1), Duration::from_millis(5), is_gone));
            serde_json::from_str(&line?).ok()
        })
    }
}

impl Dispatcher<'_> {
    fn patience(&self, wanted: Duration) -> Duration {
        let wanted = if self.open.record.checkpoints.gave_up.is_some() {
            wanted.min(BRIEFLY)
        } else {
            wanted
        };
        wanted.min(self.deadline.saturating_duration_since(Instant::now()) / 2)
    }

    /// Another process does the work, so that a slow disk holds nobody up and a crash blocks
    /// nothing. Returns the files that the session has changed since it went to work.
    pub(super) fn order(&mut self, task: Task, patience: Duration) -> Option<Vec<String>> {
        let state = &self.open.record.checkpoints;
        if self.checkpointer.is_none() || state.places.is_empty() || self.open.trouble.is_some() {
            return None;
        }
        let is_a_prompt = matches!(task, Task::Begin { prompt: Some(_), .. });
        let is_hopeless =
            state.has_given_up_since(if is_a_prompt { Time::default() } else { state.turn });
        let patience = if is_hopeless { HARDLY } else { self.patience(patience) };
        let is_a_stop = matches!(task, Task::Look | Task::End { is_awaited: true });
        let (session, Checkpointing { worker: after, turn, since, .. }) =
            (self.open.record.id.clone(), state.clone());
        if self.open.is_new {
            // The worker must find a record to wait for.
            self.open.release();
            self.open.lock();
        }
        match start(&Order { session, after, at: Time::now(), turn, since, task }) {
            Ok(started) => {
                self.open.record.checkpoints.worker = started.process;
                self.open.release();
                if is_a_stop {
                    self.search_ahead();
                }
                let paths = started.report(patience);
                self.open.lock();
                self.notice_a_crash();
                paths
            }
            Err(error) => {
                self.tell_of_a_gap(&format!("no checkpoint could be started: {error}"));
                None
            }
        }
    }

    /// A worker takes itself out of the record before it leaves.
    fn notice_a_crash(&mut self) {
        if self.open.record.checkpoints.worker.take_if(|worker| !worker.is_alive()).is_some() {
            self.tell_of_a_gap("its checkpoint was cut short, perhaps by a full disk");
        }
    }

    pub(super) fn await_worker(&mut self, start: Instant) {
        let (state, id) = (&self.open.record.checkpoints, self.open.record.id.clone());
        let patience = if state.has_given_up_since(state.turn) {
            Duration::ZERO
        } else {
            self.patience(AT_MOST)
        };
        let Some(store) = self.open.store else { return };
        self.open.release();
        let is_done = || {
            store
                .get(&id)
                .and_then(|record| record.checkpoints.worker)
                .is_none_or(|worker| !worker.is_alive())
        };
        wait::until(patience.saturating_sub(start.elapsed()), Duration::from_millis(10), || {
            is_done().then_some(())
        });
        self.open.lock();
        self.notice_a_crash();
        let state = &mut self.open.record.checkpoints;
        if state.worker.is_some() {
            state.gave_up = Some(Time::now());
            self.tell_of_a_gap(TOO_SLOW);
        }
    }
}
