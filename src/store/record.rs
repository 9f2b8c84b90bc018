use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::event::{IN_EDITOR, Report, Request, Source, State, Status, Time};
use crate::os::process::{Namespace, ProcessId};
use crate::session::{Cause, Session};
use crate::{stored, text};

/// All that is known of one agent's session.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Record {
    pub v: u32,
    pub id: String,
    /// The ids of the records that stood in for it. A caller may still have one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_ids: Vec<String>,
    pub agent: Option<String>,
    /// The agent's own id. Absent while the session is known only from its pane.
    #[serde(rename = "session")]
    pub session_id: Option<String>,
    pub host: String,
    /// The id of its host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// Where the pids of `process` and `pane` are valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Namespace>,
    /// Set once a session in a sandbox is watched from outside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inside: Option<super::Inside>,
    /// The folder where it started.
    pub cwd: String,
    pub model: Option<String>,
    pub process: Option<ProcessId>,
    /// The process that called the last hook, so that the agent's is looked up only once.
    #[serde(default)]
    pub caller: u32,
    /// The pids above its hooks when it began, by which `tenter run` knows its own sessions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<u32>,
    /// Its process serves several terminals, so its variables and ancestry say nothing of a pane.
    #[serde(default)]
    pub served: bool,
    /// A hook script started it.
    #[serde(default)]
    pub nested: bool,
    /// One of its own hooks has arrived.
    #[serde(default)]
    pub guarded: bool,
    /// When the agent last sent a message about it.
    #[serde(default)]
    pub touched: Time,
    /// A served session's last prompt and its time, by which its terminal can be found.
    pub prompt: Option<(String, Time)>,
    /// The start of the last stop that was considered for an alert.
    pub alerted: Option<Time>,
    /// The last request that the user was reminded of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reminded: Option<String>,
    /// Until then, no script runs for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub off_until: Option<Time>,
    pub pane: Option<Pane>,
    /// The tmux server named in its hooks' environment: a place to look, and no proof.
    pub tmux_hint: Option<PathBuf>,
    #[serde(default)]
    pub memory: BTreeMap<String, String>,
    /// The user wants no alerts for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub muted: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callbacks: Vec<super::Callback>,
    /// The process that waits to carry them to the agent, where there is no pane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waker: Option<u32>,
    /// The first line of its first prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(default)]
    pub checkpoints: super::Checkpointing,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<TurnChanges>,
    /// Absent until they have been searched for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_files: Option<super::SecretFiles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_work: Option<AtWork>,
    #[serde(rename = "state")]
    pub session: Session,
}

/// A session's changes to a live tree await approval while it has this.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AtWork {
    /// The fingerprint of the project in which it was last noted to work.
    pub place: u64,
    /// Only its subagents go on.
    pub has_stopped: bool,
    /// Its shell commands that have no result yet.
    pub open_commands: u32,
    /// This and the next are by the clock that says when a process started.
    pub first_command: Option<u64>,
    pub last_result: Option<u64>,
}

/// What a session's last turn has changed.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnChanges {
    /// The folder that it last worked in.
    pub folder: String,
    pub files: usize,
    /// Lines.
    pub added: usize,
    pub removed: usize,
    /// Those of the first few files.
    pub names: Vec<String>,
}

/// The terminal that a session is verified to be in.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pane {
    /// tmux's id, or the name given to `notify` or by `run`.
    pub name: String,
    /// The socket of its tmux server.
    pub tmux: Option<PathBuf>,
    /// The agent's topmost process in it.
    pub lead: Option<ProcessId>,
    /// The `tenter run` that relays it.
    pub relay: Option<ProcessId>,
    /// The folder in `relays/` that contains that relay's socket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relay_folder: Option<String>,
}

impl Pane {
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name && self.tmux == other.tmux
    }
}

impl Record {
    /// A short id that is the same wherever it is worked out.
    pub fn id_of(kind: &str, key: &str) -> String {
        text::digest(format!("{kind}\0{key}").as_bytes(), 10)
    }

    pub fn new(id: &str, host: String) -> Self {
        Self { v: stored::VERSION, id: id.to_owned(), host, ..Self::default() }
    }

    /// Notes a message from the agent.
    pub fn hear(&mut self, reports: &[Report], is_hook: bool) {
        const ONE_SCREEN_LINE: usize = 50;
        self.guarded |= is_hook;
        if is_hook {
            self.session.watch.withdraw(Cause::NoHooks);
        }
        self.touched = Time::now();
        for report in reports.iter().filter(|_| self.served) {
            if let Report::Prompt { text } = report {
                let line =
                    text::one_line(text.trim().lines().next().unwrap_or_default(), ONE_SCREEN_LINE);
                self.prompt = Some((line, self.touched));
            }
        }
    }

    /// Its agent has been seen at work where gates apply.
    pub fn note_missing_hooks(&mut self) {
        let why =
            "the agent has worked, and none of its hooks has arrived; `tenter doctor` says why";
        if !self.guarded {
            self.session.watch.raise(Cause::NoHooks, why, Time::now());
        }
    }

    /// It stands for a pane until the session in that pane is known.
    pub fn is_stand_in(&self) -> bool {
        self.touched == Time::default()
    }

    /// Takes over what the user has given to the record that stood in for this one.
    pub(super) fn succeed(&mut self, earlier: Self) {
        const MAX_FORMER_IDS: usize = 4;
        self.former_ids.retain(|id| *id != earlier.id);
        self.former_ids.insert(0, earlier.id);
        self.former_ids.truncate(MAX_FORMER_IDS);
        self.muted |= earlier.muted;
        self.off_until = self.off_until.max(earlier.off_until);
        // A handover that was cut short is made again.
        self.callbacks.retain(|own| earlier.callbacks.iter().all(|callback| callback.id != own.id));
        self.callbacks.extend(earlier.callbacks);
    }

    pub fn is_in_editor(&self) -> bool {
        self.memory.contains_key(IN_EDITOR)
    }

    pub fn is_off(&self) -> bool {
        self.off_until.is_some_and(|until| Time::now() < until)
    }

    pub fn is_live(&self) -> bool {
        !self.state().is_over()
    }

    pub fn state(&self) -> State {
        self.session.state()
    }

    /// The last sign of life.
    pub fn last_active(&self) -> Time {
        self.session.since().max(self.session.heard()).max(self.touched)
    }

    /// Whether anything has said how the session stands. With `reports = false`, hooks do not.
    pub fn has_status(&self) -> bool {
        self.session.since() != Time::default()
    }

    pub fn row(&self) -> Row {
        let session = &self.session;
        Row {
            id: self.id.clone(),
            agent: self.agent.clone(),
            session: self.session_id.clone(),
            host: self.host.clone(),
            pane: self.pane.as_ref().map(|pane| pane.name.clone()),
            pid: self.process.map(|process| process.pid),
            cwd: self.cwd.clone(),
            status: session.state().status(),
            reason: session.state().reason().map(str::to_owned),
            detail: session.detail().to_owned(),
            task: self.task.clone(),
            since: session.since().to_string(),
            seen: !session.is_unseen(),
            guarded: self.guarded && session.watch.sign.is_none(),
            unguarded: session.watch.sign.as_ref().map(|sign| sign.why.clone()),
            gates: self.is_off().then_some(0),
            source: session.source(),
            request: session.request(),
            blocked: session.blocked_in_turn(),
        }
    }
}

/// A session as `status --json` and `watch --json` print it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub host: String,
    pub pane: Option<String>,
    pub pid: Option<u32>,
    pub cwd: String,
    pub status: Status,
    pub reason: Option<String>,
    pub detail: String,
    pub task: Option<String>,
    pub since: String,
    pub seen: bool,
    pub guarded: bool,
    /// The sign that gates apply and do not hold. Null while only the first hook is awaited.
    pub unguarded: Option<String>,
    /// How many gates apply. It is counted where the row is shown, and null from a host that does
    /// not count.
    pub gates: Option<usize>,
    pub source: Source,
    pub request: Option<Request>,
    /// How many calls were blocked in this turn.
    #[serde(default)]
    pub blocked: u32,
}

impl Row {
    pub fn state(&self) -> State {
        self.reason.as_deref().and_then(State::from_reason).unwrap_or(match self.status {
            Status::Running => State::Working,
            Status::NeedsInput => State::Ready,
            Status::Error => State::Api,
            Status::Done => State::Ended,
        })
    }

    /// Whether the session waits for something that only the user can give, or has news for them.
    pub fn needs_user(&self) -> bool {
        self.state().is_dialog() || (self.state().is_news() && !self.seen)
    }

    pub fn is_unguarded(&self) -> bool {
        self.unguarded.is_some()
            || (!self.guarded && self.agent.is_some() && self.status != Status::Done)
    }

    /// Its hooks arrive, but nothing that it does would be stopped.
    pub fn has_no_gate(&self) -> bool {
        self.guarded && self.gates == Some(0) && self.status != Status::Done
    }

    /// The status with its reason, such as `needs-input (permission)`.
    pub fn status_words(&self) -> String {
        let reason = self.reason.as_ref().map(|reason| format!(" ({reason})"));
        format!("{}{}", self.status.name(), reason.unwrap_or_default())
    }

    /// Its reason, else its status.
    pub fn state_word(&self) -> &str {
        self.reason.as_deref().unwrap_or(self.status.name())
    }

    /// Its agent, else its pane.
    pub fn name(&self) -> Option<&str> {
        self.agent.as_deref().or(self.pane.as_deref())
    }

    pub fn began(&self) -> Time {
        Time::parse(&self.since).unwrap_or_default()
    }

    /// The most urgent first, and of equally urgent ones the longest waiting.
    pub fn urgency(&self) -> impl Ord + use<> {
        let class: u8 = match self.state() {
            State::Permission | State::Question => 0,
            State::Api | State::Lost | State::GaveUp => 1,
            State::Finished => 2,
            State::Interrupted | State::Ready => 3,
            State::Checking | State::Working | State::Background => 4,
            State::Ended => 5,
        };
        // A dialog waits whether or not it was seen.
        (class, self.seen && class > 0, self.began(), self.id.clone())
    }
}
