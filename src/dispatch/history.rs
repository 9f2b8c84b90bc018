//! Appends an event to the history.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::value::RawValue;

use super::Dispatcher;
use crate::event::{Decision, Event, Run, State, Time, Tool, ToolKind, Verdict};
use crate::hooks::run::Payload;
use crate::json::Object;
use crate::store::history::Line;
use crate::store::journal;
use crate::stored;
use crate::text::{self, Names};

/// The fields of [`Kept`], which those of `emit --data` cannot take the place of.
const OWN_FIELDS: Names = "v at event agent session time cwd project subagent model derived \
    verdict verdict_reason tool ok data id state asked held_ms rewritten despite runs \
    truncated hidden";

#[derive(Serialize)]
struct Kept<'a> {
    v: u32,
    at: Time,
    event: &'a str,
    #[serde(flatten)]
    payload: Payload<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[expect(clippy::option_option, reason = "a result has it, even as null")]
    ok: Option<Option<bool>>,
    #[serde(flatten)]
    given: BTreeMap<&'a str, &'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<State>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    asked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_ms: Option<u128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rewritten: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    despite: Option<&'a str>,
    runs: Vec<&'a Run>,
    /// It is most of a line. Readers that do not need it stop where it follows `runs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<KeptTool<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
enum KeptTool<'a> {
    Described(Cow<'a, Tool>),
    /// Its facts were not worked out, as no script needed them. Empty lists would say that it has
    /// none.
    Bare {
        id: Option<&'a str>,
        name: &'a str,
        kind: ToolKind,
        command: Option<&'a str>,
        paths: &'a [String],
        unsure: Option<&'a str>,
        input: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        foreign: bool,
    },
}

impl<'a> KeptTool<'a> {
    fn bare(tool: &'a Tool, is_whole: bool) -> Self {
        const FEW: usize = 8;
        Self::Bare {
            id: tool.id.as_deref(),
            name: &tool.name,
            kind: tool.kind,
            command: tool.command.as_deref(),
            paths: &tool.paths[..tool.paths.len().min(if is_whole { usize::MAX } else { FEW })],
            unsure: tool.unsure.as_deref(),
            input: tool.raw_input().filter(|_| is_whole),
            foreign: tool.is_foreign_code,
        }
    }
}

/// What became of an event.
pub struct Judged<'a> {
    pub tool: Option<&'a Arc<Tool>>,
    pub verdict: &'a Verdict,
    pub runs: &'a [Run],
    /// How long it waited for the user.
    pub held: Option<Duration>,
}

impl Dispatcher<'_> {
    /// A history that cannot be written stops nothing, and `why` tells of it.
    pub(super) fn keep_in_history(&mut self, payload: &Payload, judged: &Judged) {
        let Some(history) = &self.history else { return };
        self.has_turnover |=
            matches!(payload.event, Event::SessionStart { .. } | Event::SessionEnd { .. });
        if history.is_off() {
            return;
        }
        let at = Time::now();
        if let Err(error) = self.line(payload, judged, at).and_then(|line| history.append(line, at))
        {
            let fault = format!("{} is missing from the history: {error}", payload.event.name());
            self.open.note(|line| line.fault = Some(fault));
        }
    }

    /// What the history may not keep, no record and no line of the journal keeps beyond its
    /// session.
    pub(super) fn forget_old_texts(&self) {
        let (Some(history), Some(store), true) =
            (&self.history, self.open.store, self.has_turnover)
        else {
            return;
        };
        let id = &self.open.record.id;
        if let Err(error) = history.forget_elsewhere(store, id) {
            journal::note_fault(
                store,
                id,
                &format!("the texts of ended sessions are still kept: {error}"),
            );
        }
    }

    fn line(&self, payload: &Payload, judged: &Judged, at: Time) -> std::io::Result<Line> {
        let (&Judged { verdict, runs, held, .. }, record) = (judged, &self.open.record);
        let tool = judged.tool.or(payload.tool());
        // A call is written apart from its event, which leaves a tool's output out.
        let without_fields = Event::Named { name: String::new() };
        let (event, tool, ok) = match payload.event {
            Event::ToolResult { ok, .. } => (&without_fields, tool, Some(*ok)),
            Event::HookFailed { .. } => (&self.with_facts(payload.event), None, None),
            event => (if tool.is_some() { &without_fields } else { event }, tool, None),
        };
        let asked = match payload.event {
            Event::PermissionRequest { .. } => {
                matches!(self.answer.decision, Decision::Pass | Decision::Ask(_))
            }
            event => {
                let is_asked = verdict.word() == "ask" || verdict.could_not_ask;
                event.admits_tool() && (held.is_some() || is_asked)
            }
        };
        let data = payload.given.map(|given| Object::salvage(&given.text).0);
        let mut kept = Kept {
            v: stored::VERSION,
            at,
            event: payload.event.name(),
            payload: Payload {
                event,
                verdict: Some(verdict.word()),
                verdict_reason: verdict.reason(),
                ..*payload
            },
            tool: tool.map(|tool| {
                if tool.facts.is_some() {
                    KeptTool::Described(tool.without_lines())
                } else {
                    KeptTool::bare(tool, true)
                }
            }),
            ok,
            given: data
                .as_ref()
                .map(|data| given_fields(data, payload.event.name()))
                .unwrap_or_default(),
            id: Some(record.id.as_str()).filter(|id| !id.is_empty() && payload.session.is_some()),
            state: record.has_status().then(|| record.state()),
            asked,
            held_ms: held.map(|held| held.as_millis()),
            rewritten: verdict.rewritten.as_ref().and_then(|tool| tool.command.as_deref()),
            despite: ok.filter(|_| self.has_run_despite_block).map(|_| "block"),
            runs: runs.iter().filter(|run| !run.is_filtered_out()).collect(),
        };
        Line::of(&kept, payload.secrets).or_else(|_| {
            kept.tool = judged.tool.or(payload.tool()).map(|tool| KeptTool::bare(tool, false));
            kept.payload.event = &without_fields;
            kept.given.clear();
            let mut line = Line::of(&kept, payload.secrets)?;
            line.is_cut = true;
            Ok(line)
        })
    }

    fn with_facts(&self, event: &Event) -> Event {
        let mut event = event.clone();
        if let Event::HookFailed { tool: Some(tool), .. } = &mut event {
            *tool = self.runner.describe(tool, &self.cwd);
        }
        event
    }
}

/// Those of `emit --data`. Where one cannot stand among the event's own, `data` has all of it.
fn given_fields<'a>(data: &'a Object<'a>, event: &str) -> BTreeMap<&'a str, &'a RawValue> {
    let has_output = event == "tool_result" && data.has("output");
    let fits = |name: &&str| !(text::lists(OWN_FIELDS, name) || (has_output && *name == "output"));
    let all = data.fields().iter().map(|(name, raw)| (name.as_str(), *raw));
    let mut fields: BTreeMap<_, _> = all.filter(|(name, _)| fits(name)).collect();
    if !has_output && (fields.is_empty() || fields.len() < data.fields().len()) {
        fields.extend(serde_json::from_str(data.source()).ok().map(|whole| ("data", whole)));
    }
    fields
}
