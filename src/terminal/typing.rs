//! Types a prompt into an agent, and only into an idle agent's empty input box.

use std::fs::File;
use std::time::Duration;

use super::Terminal;
use super::rules::Rules;
use crate::config::Env;
use crate::event::{Look, State, Time};
use crate::os::process::ProcessId;
use crate::os::{files, wait};
use crate::problem::Problem;
use crate::store::{Record, Store};
use crate::text;

const MAX_BYTES: usize = 64 << 10;
/// An agent that has just stopped may go on with a prompt that the user queued.
const SETTLE: Duration = Duration::from_millis(400);
/// Agents take an Enter that comes right after a paste for a part of it.
const ENTER_GAP: Duration = Duration::from_millis(250);
const ECHO_TIMEOUT: Duration = Duration::from_secs(15);
const ENTER_TIMEOUT: Duration = Duration::from_secs(3);
const ENTER_TRIES: usize = 4;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Text that is fit to be typed: no byte in it can act as a key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt(String);

impl Prompt {
    pub fn new(words: &str) -> Result<Self, Problem> {
        let words = text::printable(words.replace("\r\n", "\n").trim()).into_owned();
        if words.is_empty() {
            let hint = "give the text that the agent is to get";
            return Err(Problem::usage("the message is empty", hint));
        }
        if words.len() > MAX_BYTES {
            let hint = "write it to a file, and tell the agent to read that";
            return Err(Problem::new("the message is over the limit of 64 KiB", hint));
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
        let swallows_enter = last.starts_with(['@', '$', '#', ':']) || last.ends_with('\\');
        format!("{}{}", self.0, if swallows_enter { " " } else { "" })
    }
}

/// Why a prompt cannot be typed yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("the agent is working")]
    Busy,
    #[error("a dialog is open")]
    Dialog,
    #[error("its input box is not empty")]
    Draft,
    #[error("the agent is not in the foreground of its terminal")]
    Suspended,
    #[error("its screen does not show the input box")]
    UnknownScreen,
    #[error("another message is being typed")]
    OtherPrompt,
}

pub struct Typist<'a> {
    store: &'a Store,
    rules: &'a Rules,
    terminal: Box<dyn Terminal>,
    /// As it was when its terminal was opened.
    record: Record,
    /// The agent's topmost process in its terminal.
    pub lead: ProcessId,
}

/// The right to type into a terminal that was ready a moment ago.
pub struct Permit {
    _lock: File,
    /// The record that showed the stop that it is to end, and when that stop began.
    id: String,
    since: Time,
}

impl<'a> Typist<'a> {
    /// Fails if waiting would not help.
    pub fn new(
        env: &Env,
        store: &'a Store,
        rules: Option<&'a Rules>,
        record: &Record,
    ) -> Result<Self, Problem> {
        let id = record.id.clone();
        if !record.is_live() {
            return Err(ended(&id));
        }
        let terminal = super::of(env, record)?;

        let known = rules.filter(|rules| rules.has_empty_input("").is_some());
        let (rules, lead) = known.zip(record.lead()).ok_or_else(|| {
            let cause = format!(
                "Tenter does not know the program in the pane of session {id}, so it types \
    nothing there"
            );
            let hint =
                "describe it in ~/.config/tenter/agents/NAME.toml, with an `[[empty_input]]` rule";
            Problem::new(cause, hint)
        })?;
        Ok(Self { store, rules, terminal, record: record.clone(), lead })
    }

    pub fn ask_permit(&self) -> Result<Result<Permit, Obstacle>, Problem> {
        // A few locks for all sessions, so that none is left to clean up.
        let path = self.store.root().join(format!("typing/{}.lock", self.lead.pid % 64));
        let lock = files::lock_file(&path).map_err(|error| {
            Problem::new(format!("cannot open {}: {error}", path.display()), "")
        })?;
        if files::try_lock(&lock).is_err() {
            return Ok(Err(Obstacle::OtherPrompt));
        }
        let Record { id, session, .. } =
            self.store.follow(&self.record.id).ok_or_else(|| ended(&self.record.id))?;
        let has_settled = Time::now().since(session.since()) >= SETTLE;
        let obstacle = match session.state() {
            state if state.is_over() => return Err(ended(&self.record.id)),
            state if state.is_dialog() => Some(Obstacle::Dialog),
            state if !state.is_idle() || !has_settled => Some(Obstacle::Busy),
            _ => self.obstacle_on_screen()?,
        };
        Ok(obstacle.map_or(Ok(Permit { _lock: lock, id, since: session.since() }), Err))
    }

    fn obstacle_on_screen(&self) -> Result<Option<Obstacle>, Problem> {
        let has_terminal = || match self.record.find(self.lead) {
            Some(lead) => Ok(self.record.has_keyboard(&lead)),
            None if self.record.is_gone(self.lead) => Err(ended(&self.record.id)),
            None => Err(self.unreachable("its process cannot be seen from here")),
        };
        if !has_terminal()? {
            return Ok(Some(Obstacle::Suspended));
        }
        let view = self.terminal.look().map_err(|error| self.unreachable(error))?;
        Ok(match self.rules.read_screen(&view.emulate().screen()) {
            // An agent's last screen stays when it leaves.
            _ if !has_terminal()? => Some(Obstacle::Suspended),
            None => Some(Obstacle::UnknownScreen),
            Some((Look::Working, _)) => Some(Obstacle::Busy),
            Some((look, _)) if look.is_dialog() => Some(Obstacle::Dialog),
            Some(_) => {
                let typed = view.text_without_hint(self.rules.hint_styles());
                (self.rules.has_empty_input(&typed) != Some(true)).then_some(Obstacle::Draft)
            }
        })
    }

    /// Pastes the prompt, and presses Enter only while it is seen in the input box.
    #[expect(clippy::needless_pass_by_value, reason = "the permit ends with this call")]
    pub fn submit(&self, permit: Permit, prompt: &Prompt) -> Result<(), Problem> {
        let id = &self.record.id;
        let unsent = |why: &str| {
            let cause = format!("the message was typed into session {id} but not sent: {why}");
            Problem::new(
                cause,
                format!("run `tenter jump {id}`, and send or clear the message there"),
            )
        };
        self.terminal.paste(&prompt.keys()).map_err(|error| self.unreachable(error))?;
        // Two looks, since one may fall into a redraw.
        let is_shown = || {
            let was_shown = self.obstacle_on_screen()?.is_some();
            std::thread::sleep(if was_shown { ENTER_GAP } else { Duration::ZERO });
            Ok(was_shown && self.obstacle_on_screen()?.is_some())
        };
        if !wait(ECHO_TIMEOUT, is_shown)? {
            return Err(unsent("the agent has not shown it"));
        }
        // Enter may only add a line, pick a completion, or close Oh-My-Pi's menu for a long paste.
        for tried in 0..ENTER_TRIES {
            match self.obstacle_on_screen()? {
                // A command has opened a screen of its own.
                Some(Obstacle::UnknownScreen) if tried > 0 && prompt.is_command() => return Ok(()),
                Some(Obstacle::UnknownScreen) if tried > 0 => break,
                None | Some(Obstacle::Busy) if tried > 0 => return Ok(()),
                _ if self.store.follow(id).is_some_and(|record| record.state().is_dialog()) => {
                    return Err(unsent("a dialog has opened"));
                }
                // A long prompt, or the completions of a command, can hide the box from the rules.
                Some(Obstacle::Draft | Obstacle::UnknownScreen) => {}
                Some(obstacle) => return Err(unsent(&obstacle.to_string())),
                None => return Err(unsent("the input box was cleared")),
            }
            self.terminal.press("\r").map_err(|error| self.unreachable(error))?;
            // An agent that was told to quit is gone by now, and has taken the prompt too.
            let may_show_it = || {
                let obstacle = self.obstacle_on_screen();
                matches!(obstacle, Ok(Some(Obstacle::Draft | Obstacle::UnknownScreen)))
            };
            if wait(ENTER_TIMEOUT, || Ok(self.has_moved_on(&permit) || !may_show_it()))? {
                // The next prompt must not find the status of before this one.
                let is_taken = wait(ENTER_TIMEOUT / 2, || Ok(self.has_moved_on(&permit)))?;
                // An agent that is still starting ignores Enter, and then draws its box anew.
                if is_taken || self.obstacle_on_screen() != Ok(Some(Obstacle::Draft)) {
                    return Ok(());
                }
            }
        }
        Err(unsent("the agent does not react to Enter"))
    }

    /// Whether the stop that `permit` found is over.
    fn has_moved_on(&self, permit: &Permit) -> bool {
        self.store.follow(&permit.id).is_some_and(|record| {
            if record.id == permit.id {
                record.session.since() != permit.since
            } else {
                // The session was known only by its pane. Its first hook may just say that it has
                // started.
                record.state() != State::Ready
            }
        })
    }

    fn unreachable(&self, error: impl std::fmt::Display) -> Problem {
        Problem::new(
            format!("cannot reach the terminal of session {}: {error}", self.record.id),
            "see `tenter status`; from an agent's sandbox no terminal can be reached",
        )
    }
}

fn ended(id: &str) -> Problem {
    Problem::new(format!("session {id} has ended"), format!("`tenter resume {id}` starts it again"))
}

/// Whether `condition` came true in time.
fn wait(timeout: Duration, condition: impl Fn() -> Result<bool, Problem>) -> Result<bool, Problem> {
    wait::until(timeout, POLL_INTERVAL, || Some(condition()).filter(|met| *met != Ok(false)))
        .unwrap_or(Ok(false))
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
