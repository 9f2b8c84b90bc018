//! A session's status, as the agent's own reports tell it.

use serde::{Deserialize, Serialize};

use super::MessageInfo;
use super::dialogs::Dialog;
use super::mailbox::push_bounded;
use super::requests::Pending;
use super::turns::{Effect, MAX_TRIES};
use crate::event::{
    Decision, Event, Evidence, Report, Source, State, Status, Time, ToolKind, Verdict,
};
use crate::text::one_line;

const DETAIL_CHARS: usize = 200;
pub const MAX_OPEN: usize = 32;
const MAX_CHANGES: usize = 16;

/// What is shown is a held call or a dialog if there is one, else a running gate, else the state of
/// the turn.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracker {
    pub state: State,
    pub detail: String,
    pub source: Source,
    pub since: Time,
    pub unseen: bool,
    pub heard: Time,
    pub turn_began: Time,
    /// Hooks report this session's turns.
    pub hooked: bool,
    /// What the turn is about: the prompt, or why the agent was sent back.
    pub prompt: String,
    pub evidence: Option<Evidence>,
    /// Changes that the daemon has yet to announce.
    pub changes: Vec<StatusChange>,
    pub turn: Layer,
    pub dialogs: Vec<Dialog>,
    /// Calls that wait for the user in a hook. The agent looks busy meanwhile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<Dialog>,
    /// Dialogs that a sensor took for closed. One that was only slow to be drawn gets its request
    /// back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubted: Vec<Dialog>,
    /// The id of the request that is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<String>,
    pub checks: Vec<RunningGate>,
    pub subagents: Vec<String>,
    /// The turn is over, and this is its state once the subagents are too.
    pub after_subagents: Option<Layer>,
    /// The state before a sensor saw work that no hook announced.
    pub before_unannounced: Option<Layer>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub state: State,
    pub detail: String,
    pub source: Source,
}

impl Layer {
    pub fn new(state: State, detail: &str, source: Source) -> Self {
        Self { state, detail: one_line(detail, DETAIL_CHARS), source }
    }
}

/// What a hook has said.
pub fn hook(state: State, detail: &str) -> Layer {
    Layer::new(state, detail, Source::Hook)
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunningGate {
    pub runner: u32,
    gate: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusChange {
    pub from: Option<Status>,
    pub state: State,
    pub detail: String,
    pub at: Time,
}

impl Tracker {
    pub fn without_texts(&self) -> Self {
        let Self { state, source, since, unseen, heard, turn_began, hooked, .. } = *self;
        let bare = |change: &StatusChange| StatusChange { detail: String::new(), ..*change };
        let turn = Layer::new(self.turn.state, "", self.turn.source);
        let (changes, rest) = (self.changes.iter().map(bare).collect(), Self::default());
        Self { state, source, since, unseen, heard, turn_began, hooked, changes, turn, ..rest }
    }

    pub fn hear(&mut self, report: &Report, info: &MessageInfo) {
        let subagent = info.subagent;
        self.heard = info.now;
        self.hooked = true;
        match report {
            Report::Started { .. } => self.stop(hook(State::Ready, ""), true),
            Report::Prompt { text } => {
                self.prompt = one_line(text, DETAIL_CHARS);
                if self.turn.state.is_over() {
                    self.turn = hook(State::Ready, "");
                }
            }
            // An agent's last reports can overtake each other.
            _ if self.turn.state.is_over() => {}
            Report::Ended { .. } => self.stop(hook(State::Ended, ""), true),
            Report::Question { detail } if self.dialogs.is_empty() => {
                let (layer, subagent) =
                    (hook(State::Question, detail), subagent.map(str::to_owned));
                self.dialogs.push(Dialog { layer, subagent, ..Dialog::default() });
            }
            Report::DialogClosed => {
                let is_it =
                    |open: &Dialog| open.subagent.as_deref() == subagent && !open.is_followed();
                if let Some(oldest) = self.dialogs.iter().position(is_it) {
                    self.dialogs.remove(oldest);
                }
            }
            Report::ToolDone { tool, .. } => {
                self.dialogs.retain(|dialog| !dialog.is_ended_by(tool, subagent));
                self.doubted.retain(|dialog| !dialog.is_ended_by(tool, subagent));
                if subagent.is_none() && self.turn.state == State::Working {
                    self.dialogs.retain(|dialog| dialog.layer.source == Source::Hook);
                    self.turn = hook(State::Working, &self.prompt);
                }
            }
            Report::SubagentStarted => {
                let id = subagent.unwrap_or_default().to_owned();
                push_bounded(&mut self.subagents, id, MAX_OPEN);
            }
            Report::ApiFailed { fatal: true, .. } | Report::Interrupted if subagent.is_some() => {
                self.subagent_ended(subagent);
            }
            _ if subagent.is_some() => {}
            Report::Working
                if self.turn.state != State::Working || self.turn.source != Source::Hook =>
            {
                self.work(hook(State::Working, &self.prompt), info.now);
            }
            Report::ToolCall(tool) => self.work(hook(State::Working, &tool.summary()), info.now),
            Report::ApiFailed { error, fatal: true } => self.stop(hook(State::Api, error), false),
            Report::ApiFailed { error, .. } => {
                self.work(hook(State::Working, &format!("Retrying: {error}")), info.now);
            }
            Report::Waiting => self.stop(hook(State::Background, "Waiting for subagents"), false),
            Report::Interrupted => self.stop(hook(State::Interrupted, ""), true),
            _ => {}
        }
        self.show(info.now);
    }

    pub fn begin_check(&mut self, runner: u32, gate: &str, now: Time) {
        self.checks.retain(|check| check.runner != runner);
        let gate = one_line(gate, DETAIL_CHARS);
        push_bounded(&mut self.checks, RunningGate { runner, gate }, MAX_OPEN);
        self.show(now);
    }

    /// Returns the id of the call, if `request` has opened.
    pub fn on_verdict(
        &mut self,
        (event, verdict, effect): (&Event, &Verdict, &Effect),
        request: Option<Pending>,
        runner: u32,
        info: &MessageInfo,
    ) -> Option<String> {
        let checked = self.checks.extract_if(.., |check| check.runner == runner).count() > 0;
        let blocked = matches!(effect, Effect::Decided(Decision::Block(_)));
        self.heard = info.now;
        let mut opened = None;
        match (event, &verdict.failure) {
            _ if self.turn.state.is_over() => {}
            _ if request.is_some() => {
                opened = event.tool().and_then(|tool| self.open(tool, request, info));
            }
            (_, Some(failure)) if event.admits_prompt() && !self.turn.state.is_running() => {
                self.turn = hook(State::Ready, &failure.reason);
            }
            (Event::AgentRunStart {}, None) => {
                // A prompt can be queued behind a dialog.
                let is_queued = self.turn.state == State::Working;
                self.dialogs.retain(|dialog| {
                    dialog.subagent.is_some() || (is_queued && dialog.is_followed())
                });
                self.work(hook(State::Working, &self.prompt), info.now);
            }
            // The prompt is on its way, so the state before it must not show again.
            (Event::UserMessage { .. }, None) if checked => {
                self.checks.push(RunningGate { runner, gate: String::new() });
            }
            (Event::ToolUse { tool }, None) if tool.kind == ToolKind::Ask => {
                self.open(tool, None, info);
            }
            (Event::SubagentComplete { .. }, _) if !blocked => self.subagent_ended(info.subagent),
            (Event::AgentComplete { attempt, .. }, Some(failure)) if blocked => {
                let detail = format!("{} failed, try {attempt} of {MAX_TRIES}", failure.hook);
                self.prompt.clone_from(&detail);
                self.work(hook(State::Working, &detail), info.now);
            }
            (Event::AgentComplete { .. }, Some(failure)) => {
                self.finish(hook(State::GaveUp, &failure.reason));
            }
            (Event::AgentComplete { message, .. }, None) => {
                self.finish(hook(State::Finished, message));
            }
            _ => {}
        }
        self.show(info.now);
        opened
    }

    pub fn work(&mut self, layer: Layer, now: Time) {
        if !self.turn.state.is_running() {
            self.turn_began = now;
        }
        self.set_turn(layer);
    }

    fn set_turn(&mut self, layer: Layer) {
        (self.turn, self.after_subagents, self.before_unannounced) = (layer, None, None);
    }

    /// Ends the turn. Unless `everything` stops, subagents go on.
    pub fn stop(&mut self, layer: Layer, everything: bool) {
        if everything {
            self.dialog_lists().into_iter().for_each(Vec::clear);
            self.subagents.clear();
            self.checks.clear();
        }
        self.close_dialogs_of(None);
        self.set_turn(layer);
    }

    fn finish(&mut self, layer: Layer) {
        if self.subagents.is_empty() {
            self.stop(layer, true);
        } else {
            self.stop(hook(State::Background, "Waiting for subagents"), false);
            self.after_subagents = Some(layer);
        }
    }

    fn subagent_ended(&mut self, subagent: Option<&str>) {
        self.subagents.retain(|id| id != subagent.unwrap_or_default());
        if subagent.is_some() {
            self.close_dialogs_of(subagent);
        }
        if self.subagents.is_empty()
            && let Some(layer) = self.after_subagents.take()
        {
            self.stop(layer, false);
        }
    }

    fn close_dialogs_of(&mut self, subagent: Option<&str>) {
        for list in self.dialog_lists() {
            list.retain(|dialog| dialog.subagent.as_deref() != subagent);
        }
    }

    pub fn dialog_lists(&mut self) -> [&mut Vec<Dialog>; 3] {
        [&mut self.held, &mut self.dialogs, &mut self.doubted]
    }

    /// The held call or the dialog that is shown.
    pub fn front(&self) -> Option<&Dialog> {
        self.held.first().or(self.dialogs.first())
    }

    pub fn show(&mut self, now: Time) {
        let checking = self.checks.first().map(|check| hook(State::Checking, &check.gate));
        let front = self.front();
        let request = front.and_then(|dialog| dialog.request.as_ref());
        let top = front.map(|dialog| match request.and_then(Pending::question) {
            Some(question) => hook(State::Question, &question.text),
            None => dialog.layer.clone(),
        });
        let Layer { state, detail, source } = top.or(checking).unwrap_or_else(|| self.turn.clone());
        let request = request.map(Pending::id);
        // One request after another is a new stop.
        if request.is_some() && self.request.is_some() && request != self.request {
            (self.since, self.unseen) = (now, true);
        }
        self.request = request;
        let first = self.since == Time::default();
        let in_turn = |state| matches!(state, State::Working | State::Checking);
        if first || (state != self.state && !(in_turn(state) && in_turn(self.state))) {
            // A dialog that a stronger source names anew is still the same stop.
            let renamed = state.is_dialog() && self.state.is_dialog();
            if first || !(renamed || (state.is_running() && self.state.is_running())) {
                self.since = now;
                self.unseen = state.is_news();
            }
            let from = (!first).then(|| self.state.status());
            let change = StatusChange { from, state, detail: detail.clone(), at: now };
            push_bounded(&mut self.changes, change, MAX_CHANGES);
        }
        (self.state, self.detail, self.source) = (state, detail, source);
    }
}
