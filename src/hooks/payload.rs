//! The JSON that scripts get.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::event::{Event, Time, Tool, Verdict};

/// An event in its circumstances.
#[derive(Debug, Clone, Copy)]
pub struct Occasion<'a> {
    pub event: &'a Event,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub subagent: Option<&'a str>,
    pub model: Option<&'a str>,
    pub time: Time,
    pub cwd: &'a Path,
    /// The folder where the session started.
    pub start: &'a Path,
    /// The agent's own message.
    pub native: Option<&'a str>,
    /// Replaces the whole payload.
    pub given: Option<&'a Given>,
    pub derived: bool,
    /// Set for the scripts in `all/`.
    pub verdict: Option<&'a Verdict>,
}

/// A payload of the user's own (`--data`), with what it says about narrowing and variables.
#[derive(Debug, Default)]
pub struct Given {
    pub text: String,
    pub agent: Option<String>,
    pub tool: Option<Tool>,
    pub status: Option<String>,
}

impl Given {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        #[derive(Default, Deserialize)]
        struct Fields<'a> {
            #[serde(borrow)]
            agent: Option<&'a RawValue>,
            tool: Option<&'a RawValue>,
            status: Option<&'a RawValue>,
        }
        // Any JSON will do, so a field of another type is simply not one of ours.
        fn field<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
            serde_json::from_str(raw?.get()).ok()
        }
        serde_json::from_str::<serde::de::IgnoredAny>(text)?;
        let fields: Fields = text
            .trim_start()
            .starts_with('{')
            .then(|| serde_json::from_str(text).ok())
            .flatten()
            .unwrap_or_default();
        Ok(Self {
            text: text.to_owned(),
            agent: field(fields.agent),
            tool: field(fields.tool),
            status: field(fields.status),
        })
    }
}

#[derive(Serialize)]
struct Payload<'a> {
    v: u32,
    event: &'a str,
    agent: Option<&'a str>,
    session: Option<&'a str>,
    time: String,
    cwd: Cow<'a, str>,
    project: Cow<'a, str>,
    subagent: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    derived: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict_reason: Option<&'a str>,
    #[serde(flatten)]
    fields: &'a Event,
    #[serde(skip_serializing_if = "Option::is_none")]
    native: Option<&'a RawValue>,
}

impl<'a> Occasion<'a> {
    /// An event in `cwd`, now, with no agent and no session.
    pub fn plain(event: &'a Event, cwd: &'a Path) -> Self {
        Self {
            event,
            agent: None,
            session: None,
            subagent: None,
            model: None,
            time: Time::now(),
            cwd,
            start: cwd,
            native: None,
            given: None,
            derived: false,
            verdict: None,
        }
    }

    /// The same about the event as `verdict` left it. The agent's own message would show a replaced output.
    pub(super) fn about(&self, event: &'a Event, verdict: &Verdict) -> Self {
        Self { event, native: self.native.filter(|_| verdict.output.is_none()), ..*self }
    }

    pub fn tool(&self) -> Option<&'a Tool> {
        self.event.tool().map(AsRef::as_ref).or_else(|| self.given?.tool.as_ref())
    }

    pub fn status(&self) -> Option<&'a str> {
        self.event.status().map(crate::event::Status::name).or_else(|| self.given?.status.as_deref())
    }

    /// Streams the payload, since a tool's input or output can be many megabytes.
    pub(super) fn write(&self, project: &Path, with_native: bool, mut out: impl Write) -> io::Result<()> {
        if let Some(given) = self.given {
            return out.write_all(given.text.as_bytes());
        }
        let reason = |verdict: &'a Verdict| {
            verdict.failure.as_ref().map(|failure| &failure.reason).or(verdict.ask.as_ref())
        };
        let payload = Payload {
            v: 1,
            event: self.event.name(),
            agent: self.agent,
            session: self.session,
            time: self.time.to_string(),
            cwd: self.cwd.to_string_lossy(),
            project: project.to_string_lossy(),
            subagent: self.subagent,
            model: self.model,
            derived: self.derived,
            verdict: self.verdict.map(Verdict::word),
            verdict_reason: self.verdict.and_then(reason).map(String::as_str),
            fields: self.event,
            native: with_native.then(|| {
                self.native.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(RawValue::NULL)
            }),
        };
        serde_json::to_writer(OneLine(&mut out), &payload)?;
        if with_native { out.write_all(b"\n") } else { Ok(()) }
    }
}

/// Agents' JSON is passed on as it came, and may be spread over lines. Scripts can count on one.
struct OneLine<W>(W);

impl<W: Write> Write for OneLine<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.contains(&b'\n') {
            bytes.split(|byte| matches!(byte, b'\n' | b'\r')).try_for_each(|part| self.0.write_all(part))?;
        } else {
            self.0.write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The event with the call and the output that gates have put in.
pub(super) fn after(event: &Event, verdict: &Verdict) -> Event {
    let mut event = verdict.rewritten.clone().map_or_else(|| event.clone(), |tool| with_tool(event, tool));
    if let (Event::ToolResult { output, .. }, Some(new)) = (&mut event, &verdict.output) {
        output.clone_from(new);
    }
    event
}

/// The same event about another form of its call.
pub(super) fn with_tool(event: &Event, new: Arc<Tool>) -> Event {
    let mut event = event.clone();
    if let Event::ToolUse { tool }
    | Event::McpCall { tool }
    | Event::PermissionRequest { tool }
    | Event::ToolResult { tool, .. }
    | Event::HookFailed { tool: Some(tool), .. } = &mut event
    {
        *tool = new;
    }
    event
}
