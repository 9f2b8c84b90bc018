//! The agents, one folder each. Decoding and answering are pure; an agent's I/O is in its `setup.rs`.

mod abilities;
pub mod census;
pub mod connection;
pub mod edits;
mod hook_json;
pub mod message;
pub mod patch;
mod path_syntax;
mod plugin;
pub mod rules;
mod tools;

mod claude;
mod codex;
mod gemini;
mod hermes;
mod omp;
mod opencode;
mod pi;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use abilities::{Abilities, Support};
use census::Census;
pub use connection::{Entry, Site, Version};
use message::Object;

use crate::config::Env;
use crate::event::{Answer, Report, Takes};
use crate::problem::Problem;
use crate::text;

pub static ALL: &[&Agent] = &[
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
    &pi::AGENT,
    &omp::AGENT,
    &hermes::AGENT,
];

pub struct Agent {
    /// Its name in Tenter, which is also its program's.
    pub name: &'static str,
    pub title: &'static str,
    /// The version that the tests run.
    pub tested: Version,
    pub abilities: Abilities,
    pub census: Census,

    /// Whose message this is. `None` for one that is not this agent's.
    pub origin: fn(&Object) -> Option<Origin>,
    /// The other agent that a message through this one's entry is clearly from.
    pub foreign: fn(&Object) -> Option<&'static str>,
    /// The folder where the session started, if a hook's surroundings tell it. It stands in for a lost record.
    pub start: fn(&Env) -> Option<PathBuf>,
    pub decode: fn(&Incoming, &mut Memory) -> Decoded,
    /// The agent's JSON for an answer that is not empty.
    pub answer: fn(&Object, &Answer) -> serde_json::Value,

    /// The files that connect it.
    pub entries: fn(&Site) -> Result<Vec<Entry>>,
    /// How to attach the hooks to one launch with these arguments, if there is a way.
    pub launch: fn(&Site, &[OsString]) -> Result<Option<Launch>>,
    /// Why its hooks would not run in this folder, though it is connected.
    pub obstacles: fn(&Site, &Path) -> Vec<Problem>,

    /// Whether a process with these arguments serves several terminals.
    pub is_server: fn(&[String]) -> bool,
    /// Its `rules.toml`: how its title and screen look in each state.
    pub rules: &'static str,
    /// The arguments that resume a session, before its id.
    pub resume: &'static [&'static str],
}

#[derive(Debug, Default, Clone)]
pub struct Origin {
    /// The root session, also for a subagent's message.
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub cwd: Option<String>,
    /// The folder where the session started, if the message tells it.
    pub start: Option<String>,
    pub model: Option<String>,
}

/// One message from an agent.
#[derive(Debug, Clone, Copy)]
pub struct Incoming<'a> {
    pub message: &'a Object<'a>,
    /// Relative paths start here.
    pub cwd: &'a Path,
    pub home: Option<&'a Path>,
    /// The entry's `--via`, for agents that call every entry that they find.
    pub via: &'a str,
    /// The sender's arguments, if it reads keys from a terminal. For agents that do not say whether
    /// they have a UI.
    pub keyboard_reader: fn() -> Option<Vec<String>>,
}

/// What an adapter remembers from one message of a session to the next.
pub type Memory = BTreeMap<String, String>;

#[derive(Debug, Clone)]
pub struct Decoded {
    pub reports: Vec<Report>,
    pub takes: Takes,
    /// The subagent, where only the memory can tell.
    pub subagent: Option<String>,
}

impl Decoded {
    pub const NOTHING: Self = Self { reports: Vec::new(), takes: Takes::NOTHING, subagent: None };

    pub fn new(takes: Takes, reports: impl IntoIterator<Item = Report>) -> Self {
        Self { reports: reports.into_iter().collect(), takes, subagent: None }
    }
}

#[derive(Debug, Default)]
pub struct Launch {
    /// All arguments, the user's included.
    pub args: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// What the user must still do.
    pub note: Option<String>,
}

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|agent| agent.name).collect()
}

pub fn find(name: &str) -> Result<&'static Agent, Problem> {
    ALL.iter().copied().find(|agent| agent.name == name).ok_or_else(|| {
        let guess =
            text::closest(name, names()).map(|meant| format!("did you mean `{meant}`? ")).unwrap_or_default();
        Problem::usage(
            format!("unknown agent {name:?}"),
            format!("{guess}the agents are {}", names().join(", ")),
        )
    })
}

impl Agent {
    pub fn is_installed(&self, env: &Env) -> bool {
        env.which(self.name).is_some()
    }

    pub fn newer_than_tested(&self, installed: Version) -> Option<Problem> {
        (installed > self.tested).then(|| {
            let cause = format!(
                "{} {installed} is newer than {}, on which Tenter was proved",
                self.title, self.tested
            );
            Problem::new(
                cause,
                "it may have tools or events that no gate sees, so try your gates on it, and update Tenter",
            )
        })
    }

    /// What to tell the user of `names`: tools, or fields as `tool.field`, that this agent called.
    pub fn unknown_tools(&self, names: &[&str]) -> Option<Problem> {
        (!names.is_empty()).then(|| {
            let cause = format!("{} called what Tenter does not know: {}", self.title, names.join(", "));
            Problem::new(
                cause,
                "gates get those calls as `tool.unsure`, perhaps without their command or paths",
            )
        })
    }
}
