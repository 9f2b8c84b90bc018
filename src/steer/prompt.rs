//! Types a prompt into an agent, and only into an idle agent's empty input box.

use std::fmt;
use std::fs::{File, OpenOptions};
use std::time::{Duration, Instant};

use super::Port;
use crate::agents::rules::{RuleBook, Rules};
use crate::config::Env;
use crate::event::{Look, ProcessId, State, Time};
use crate::problem::Problem;
use crate::sensors::process::Process;
use crate::store::{Record, Shelf};
use crate::{files, text};

const MAX_BYTES: usize = 64 << 10;
/// An agent that has just stopped may go on with a prompt that the user queued.
const SETTLE: Duration = Duration::from_millis(400);
/// Agents take an Enter that comes right after a paste for a part of it.
const ENTER_GAP: Duration = Duration::from_millis(250);
const ECHO_PATIENCE: Duration = Duration::from_secs(15);
const ENTER_PATIENCE: Duration = Duration::from_secs(3);
const ENTER_TRIES: usize = 4;
const GLANCE: Duration = Duration::from_millis(50);

/// Text that is fit to be typed: no byte in it can act as a key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt(String);

impl Prompt {
    pub fn new(words: &str) -> Result<Self, Problem> {
        let words = text::printable(words.replace("\r\n", "\n").trim()).into_owned();
        if words.is_empty() {
            return Err(Problem::usage("the message is empty", "give the text that the agent is to get"));
        }
        if words.len() > MAX_BYTES {
            let mend = "write it to a file, and tell the agent to read that";
            return Err(Problem::new("the message is over the limit of 64 KiB", mend));
        }
        Ok(Self(words))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether an agent would run it as a command of its own, or in a shell, with no model asked.
    pub fn is_command(&self) -> bool {
        self.0.starts_with(['/', '!', '$'])
    }

    /// After a backslash or a word that opens a list of completions, Enter would not send.
    fn keys(&self) -> String {
        let last = self.0.split_whitespace().next_back().unwrap_or_default();
        let holds_enter = last.starts_with(['@', '$', '#', ':']) || last.ends_with('\\');
        format!("{}{}", self.0, if holds_enter { " " } else { "" })
    }
}

/// Why a prompt cannot be typed yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Busy,
    Dialog,
    Draft,
    Suspended,
    UnknownScreen,
    OtherPrompt,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Busy => "the agent is working",
            Self::Dialog => "a dialog is open",
            Self::Draft => "its input box is not empty",
            Self::Suspended => "the agent is not in the foreground of its terminal",
            Self::UnknownScreen => "its screen does not show the input box",
            Self::OtherPrompt => "another message is being typed",
        })
    }
}

pub struct Typist<'a> {
    shelf: &'a Shelf,
    rules: &'a Rules,
    port: Port,
    id: String,
    /// The agent's topmost process in its terminal.
    pub lead: ProcessId,
}

/// The right to type into a terminal that was ready a moment ago.
pub struct Turn {
    _lock: File,
    /// The record that showed the stop that it is to end, and when that stop began.
    id: String,
    since: Time,
}

impl<'a> Typist<'a> {
    /// Fails if waiting would not help.
    pub fn new(env: &Env, shelf: &'a Shelf, book: &'a RuleBook, record: &Record) -> Result<Self, Problem> {
        let id = record.id.clone();
        if !record.is_live() {
            return Err(ended(&id));
        }
        let port = Port::of(env, record)?;
        let rules = record.agent.as_deref().and_then(|agent| book.of(agent));
        let known = rules.filter(|rules| rules.has_empty_input("").is_some());
        let (rules, lead) = known.zip(record.pane.as_ref().and_then(|pane| pane.lead)).ok_or_else(|| {
            Problem::new(
                format!(
                    "Tenter does not know the program in the pane of session {id}, so it types nothing there"
                ),
                "describe it in ~/.config/tenter/agents/NAME.toml, with an `[[empty_input]]` rule",
            )
        })?;
        Ok(Self { shelf, rules, port, id, lead })
    }

    pub fn ask_turn(&self) -> Result<Result<Turn, Obstacle>, Problem> {
        // A few locks for all sessions, so that none is left to clean up.
        let path = self.shelf.root().join(format!("typing/{}.lock", self.lead.pid % 64));
        let lock = files::open_private(&path, OpenOptions::new().write(true))
            .map_err(|error| Problem::new(format!("cannot open {}: {error}", path.display()), ""))?;
        if lock.try_lock().is_err() {
            return Ok(Err(Obstacle::OtherPrompt));
        }
        let Record { id, state, .. } = self.shelf.follow(&self.id).ok_or_else(|| ended(&self.id))?;
        let standing = state.standing;
        let obstacle = match standing.state {
            state if state.is_over() => return Err(ended(&self.id)),
            state if state.is_dialog() => Some(Obstacle::Dialog),
            state if !state.is_idle() || Time::now().since(standing.since) < SETTLE => Some(Obstacle::Busy),
            _ => self.obstacle_on_screen()?,
        };
        Ok(obstacle.map_or(Ok(Turn { _lock: lock, id, since: standing.since }), Err))
    }

    fn obstacle_on_screen(&self) -> Result<Option<Obstacle>, Problem> {
        let has_terminal = || {
            let lead = Process::of(self.lead.pid).filter(|lead| lead.id == self.lead);
            lead.map(|lead| !lead.stopped && lead.foreground == lead.group).ok_or_else(|| ended(&self.id))
        };
        if !has_terminal()? {
            return Ok(Some(Obstacle::Suspended));
        }
        let view = self.port.look().map_err(|error| self.unreachable(&error))?;
        Ok(match self.rules.read_screen(&view.emulate().screen()) {
            // An agent's last screen stays when it leaves.
            _ if !has_terminal()? => Some(Obstacle::Suspended),
            None => Some(Obstacle::UnknownScreen),
            Some((Look::Working, _)) => Some(Obstacle::Busy),
            Some((look, _)) if look.is_dialog() => Some(Obstacle::Dialog),
            Some(_) if self.rules.has_empty_input(&view.text_without_hint()) == Some(true) => None,
            Some(_) => Some(Obstacle::Draft),
        })
    }

    /// Pastes the prompt, and presses Enter only while it is seen in the input box.
    #[expect(clippy::needless_pass_by_value, reason = "the turn ends with this call")]
    pub fn submit(&self, turn: Turn, prompt: &Prompt) -> Result<(), Problem> {
        let unsent = |cause: &str| {
            Problem::new(
                format!("the message was typed into session {} but not sent: {cause}", self.id),
                format!("`tenter jump {}`, and send or clear it", self.id),
            )
        };
        let has_moved_on = || Ok(self.has_moved_on(&turn));
        self.port.paste(&prompt.keys()).map_err(|error| self.unreachable(&error))?;
        if !wait(ECHO_PATIENCE, || Ok(self.obstacle_on_screen()?.is_some()))? {
            return Err(unsent("the agent has not shown it"));
        }
        std::thread::sleep(ENTER_GAP);
        // Enter may only add a line, pick a completion, or close Oh-My-Pi's menu for a long paste.
        for tried in 0..ENTER_TRIES {
            match self.obstacle_on_screen()? {
                // A command has opened a screen of its own.
                Some(Obstacle::UnknownScreen) if tried > 0 && prompt.is_command() => return Ok(()),
                Some(Obstacle::UnknownScreen) if tried > 0 => break,
                None | Some(Obstacle::Busy) if tried > 0 => return Ok(()),
                _ if self.shelf.follow(&self.id).is_some_and(|record| record.status().is_dialog()) => {
                    return Err(unsent("a dialog has opened"));
                }
                // A long prompt, or the completions of a command, can hide the box from the rules.
                Some(Obstacle::Draft | Obstacle::UnknownScreen) => {}
                Some(obstacle) => return Err(unsent(&obstacle.to_string())),
                None => return Err(unsent("the input box was cleared")),
            }
            self.port.press_enter().map_err(|error| self.unreachable(&error))?;
            // An agent that was told to quit is gone by now, and has taken the prompt too.
            let may_hold_it =
                || matches!(self.obstacle_on_screen(), Ok(Some(Obstacle::Draft | Obstacle::UnknownScreen)));
            if wait(ENTER_PATIENCE, || Ok(self.has_moved_on(&turn) || !may_hold_it()))? {
                // The next prompt must not find the status of before this one.
                return wait(ENTER_PATIENCE / 2, has_moved_on).map(drop);
            }
        }
        Err(unsent("the agent does not take Enter"))
    }

    /// Whether the stop that `turn` found is over.
    fn has_moved_on(&self, turn: &Turn) -> bool {
        self.shelf.follow(&turn.id).is_some_and(|record| {
            if record.id == turn.id {
                record.state.standing.since != turn.since
            } else {
                // The session was known only by its pane. Its first hook may just say that it has started.
                record.status() != State::Ready
            }
        })
    }

    fn unreachable(&self, error: &std::io::Error) -> Problem {
        Problem::new(
            format!("cannot reach the terminal of session {}: {error}", self.id),
            "see `tenter status`; from an agent's sandbox no terminal can be reached",
        )
    }
}

fn ended(id: &str) -> Problem {
    Problem::new(format!("session {id} has ended"), format!("`tenter resume {id}` starts it again"))
}

/// Whether `condition` came true in time.
fn wait(patience: Duration, condition: impl Fn() -> Result<bool, Problem>) -> Result<bool, Problem> {
    let start = Instant::now();
    while !condition()? {
        if start.elapsed() > patience {
            return Ok(false);
        }
        std::thread::sleep(GLANCE);
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_byte_of_a_prompt_acts_as_a_key() {
        let prompt = Prompt::new(" a\x1b[201~\r\x03\r\nb\n").unwrap();
        assert_eq!(prompt.as_str(), "a␛[201~␍␃\nb");
        assert_eq!(Prompt::new("read @src").unwrap().keys(), "read @src ");
        assert!(Prompt::new(" \n").is_err() && Prompt::new(&"x".repeat(MAX_BYTES + 1)).is_err());
    }
}
