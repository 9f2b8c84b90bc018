//! The JSON that scripts get.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::event::{Event, Failure, Tool, Verdict};
use crate::facts::secrets::Secrets;
use crate::json::Object;

/// An event, with where it happens and for whom.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Payload<'a> {
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub time: &'a str,
    #[serde(serialize_with = "lossy")]
    pub cwd: &'a Path,
    #[serde(serialize_with = "lossy")]
    pub project: &'a Path,
    pub subagent: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub derived: bool,
    /// This and the next are set for the scripts in `all/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict_reason: Option<&'a str>,
    #[serde(flatten)]
    pub event: &'a Event,
    /// What must stay out of arguments and logs.
    #[serde(skip)]
    pub secrets: &'a Arc<Secrets>,
    /// The folder where the session started.
    #[serde(skip)]
    pub start: &'a Path,
    /// The agent's own message.
    #[serde(skip)]
    pub native: Option<&'a str>,
    #[serde(skip)]
    pub is_rehearsal: bool,
    /// Replaces the whole payload.
    #[serde(skip)]
    pub given: Option<&'a Given>,
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&crate::os::paths::text(path))
}

/// A payload of the user's own (`--data`), with what it says about narrowing and variables.
#[derive(Debug, Default)]
pub struct Given {
    pub text: String,
    pub agent: Option<String>,
    pub tool: Option<Arc<Tool>>,
    pub status: Option<String>,
}

impl Given {
    /// Any JSON will do, so a field of another type is simply not one of ours.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str::<serde::de::IgnoredAny>(text)?;
        let (json, _) = Object::salvage(text);
        Ok(Self {
            text: text.to_owned(),
            agent: json.get("agent"),
            tool: json.get("tool"),
            status: json.get("status"),
        })
    }
}

impl<'a> Payload<'a> {
    /// The same for an event that comes after `verdict`. The agent's own message would show a
    /// replaced output.
    pub fn about(&self, event: &'a Event, verdict: &Verdict) -> Self {
        Self { event, native: self.native.filter(|_| verdict.output.is_none()), ..*self }
    }

    pub fn tool(&self) -> Option<&'a Arc<Tool>> {
        self.event.tool().or_else(|| self.given?.tool.as_ref())
    }

    /// The event that announces the failure of one of this event's gates.
    pub fn failed(&self, failure: &Failure) -> Option<Event> {
        let Failure { hook, exit_code, reason, .. } = failure.clone();
        let (failed_event, tool) = (self.event.name().to_owned(), self.tool().cloned());
        let is_new = failed_event != "hook_failed";
        is_new.then_some(Event::HookFailed { failed_event, hook, exit_code, reason, tool })
    }

    pub fn status(&self) -> Option<&'a str> {
        self.event
            .status()
            .map(crate::event::Status::name)
            .or_else(|| self.given?.status.as_deref())
    }

    /// Streams the payload, since a tool's input or output can be many megabytes.
    pub(super) fn write(&self, with_native: bool, mut out: impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Whole<'a> {
            v: u32,
            event: &'a str,
            #[serde(flatten)]
            payload: &'a Payload<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            native: Option<&'a RawValue>,
        }
        if let Some(given) = self.given {
            return out.write_all(given.text.as_bytes());
        }
        let native = with_native.then(|| {
            self.native.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(RawValue::NULL)
        });
        serde_json::to_writer(
            OneLine(&mut out),
            &Whole { v: 1, event: self.event.name(), payload: self, native },
        )?;
        if with_native { out.write_all(b"\n") } else { Ok(()) }
    }
}

/// Agents' JSON is passed on as it came, and may be spread over lines. Scripts can count on one.
struct OneLine<W>(W);

impl<W: Write> Write for OneLine<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.contains(&b'\n') {
            bytes
                .split(|byte| matches!(byte, b'\n' | b'\r'))
                .try_for_each(|part| self.0.write_all(part))?;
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
    let mut event =
        verdict.rewritten.clone().map_or_else(|| event.clone(), |tool| with_tool(event, tool));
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
