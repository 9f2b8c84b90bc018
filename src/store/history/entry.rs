//! A line of the history, as far as its readers need it.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::event::{Run, State, Time, Tool, ToolKind};
use crate::json::{Object, string_of};
use crate::{stored, text};

#[derive(Debug, Default, Deserialize)]
pub struct Entry<'a> {
    /// The whole line.
    #[serde(skip)]
    pub json: &'a str,
    /// When its verdict stood.
    pub at: Time,
    pub event: &'a str,
    /// Tenter's id of its session.
    pub id: Option<&'a str>,
    pub agent: Option<Cow<'a, str>>,
    pub session: Option<Cow<'a, str>>,
    pub subagent: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub project: Cow<'a, str>,
    pub verdict: &'a str,
    pub verdict_reason: Option<String>,
    /// That of its session, afterwards.
    pub state: Option<State>,
    /// A gate asked about the call, or the agent's approval dialog opened.
    #[serde(default)]
    pub asked: bool,
    /// How long the call waited in its hook for the user.
    #[serde(default)]
    pub held_ms: u64,
    #[serde(default)]
    pub truncated: bool,
    #[serde(default)]
    pub hidden: bool,
    /// `block`, for the result of a call that ran although it was blocked.
    pub despite: Option<&'a str>,
    pub tool: Option<Call>,
    #[serde(borrow, deserialize_with = "as_json")]
    pub(super) runs: &'a str,
}

fn as_json<'a, D: Deserializer<'a>>(value: D) -> Result<&'a str, D::Error> {
    <&RawValue>::deserialize(value).map(RawValue::get)
}

#[derive(Debug, Clone, Deserialize)]
pub struct Call {
    pub name: String,
    pub kind: ToolKind,
    pub command: Option<String>,
    pub paths: Vec<String>,
}

impl Call {
    /// Tells one call from another across its events, some of which carry no id.
    pub fn key(&self) -> u64 {
        let file = self.paths.first().filter(|_| self.command.is_none());
        text::fingerprint(&(&self.command, file, self.command.is_none().then_some(self.kind)))
    }

    pub fn summary(&self) -> String {
        let Self { name, kind, command, paths } = self.clone();
        Tool { name, kind, command, paths, ..Tool::default() }.summary()
    }
}

/// Why a line is no entry.
#[derive(Debug)]
pub enum Flaw {
    Damaged,
    Newer,
}

impl<'a> Entry<'a> {
    pub fn parse(line: &'a [u8]) -> Result<Self, Flaw> {
        stored::check(line).map_err(|_| Flaw::Newer)?;
        let json = str::from_utf8(line).map_err(|_| Flaw::Damaged)?;
        Ok(Self { json, ..serde_json::from_str(json).map_err(|_| Flaw::Damaged)? })
    }

    /// Whether a gate blocked it, or it tells that such a block was not heeded.
    pub fn is_about_a_block(&self) -> bool {
        self.verdict == "block" || self.despite.is_some()
    }

    /// All its fields.
    pub fn payload(&self) -> Object<'a> {
        Object::salvage(self.json).0
    }

    pub fn runs(&self) -> Vec<Run> {
        match self.runs {
            "[]" => Vec::new(),
            runs => serde_json::from_str(runs).unwrap_or_default(),
        }
    }

    /// What the event is about, in a few words.
    pub fn about(&self) -> String {
        const TELLING: [&str; 7] =
            ["prompt", "message", "error", "source", "reason", "status", "trigger"];
        if let Some(call) = &self.tool {
            return call.summary();
        }
        let payload = self.payload();
        let words = TELLING.into_iter().find_map(|field| string_of(payload.raw(field)?));
        text::one_line(&words.unwrap_or_default(), 160)
    }
}
