//! What waits for the user: the requests of the agent's dialogs, and the calls that Tenter holds
//! itself.

use serde::{Deserialize, Serialize};

use super::calls::exact;
use super::dialogs::Dialog;
use super::status::hook;
use super::turns::Effect;
use super::{MessageInfo, Session};
use crate::event::{
    Choice, Decision, Event, Question, Request, RequestKind, Route, State, Time, Tool, ToolKind,
    Verdict,
};
use crate::text;

const MAX_TEXT_CHARS: usize = 4000;
/// More of a command's start or end than a screen shows.
const SUBJECT_CHARS: usize = 1500;

/// An open request.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pending {
    /// The id of its call. Each question after the first adds its number.
    pub call_id: String,
    pub kind: RequestKind,
    text: String,
    questions: Vec<Question>,
    /// To the questions before the current one.
    answers: Vec<Vec<String>>,
    /// What the agent's dialog shows of the call: its command, its file's name, or its tool's.
    subject: String,
    /// The same for two requests only if their calls are.
    pub likeness: u64,
    pub route: Route,
    /// The process that waits for the choice.
    pub waiter: Option<u32>,
    /// Given, and not yet taken by the waiter.
    pub choice: Option<Choice>,
}

/// A new id for a call of `tool`, which process `runner` has reported.
pub(super) fn new_id(tool: &Tool, runner: u32, now: Time) -> String {
    let seed = format!("{} {runner} {}", now.0, tool.key());
    format!("{}{}", Request::ID_START, text::digest(seed.as_bytes(), Request::ID_DIGITS))
}

pub(super) fn permission_words(tool: &Tool) -> String {
    format!("Allow: {}?", tool.summary())
}

fn subject_of(tool: &Tool) -> String {
    let whole = match (&tool.command, tool.paths.first()) {
        (Some(command), _) => command,
        (None, Some(path)) => path.rsplit('/').next().unwrap_or_default(),
        (None, None) if tool.kind == ToolKind::Mcp => {
            tool.name.rsplit('_').next().unwrap_or_default()
        }
        (None, None) => "",
    };
    if whole.len() <= 2 * SUBJECT_CHARS {
        return whole.to_owned();
    }
    let [head, tail] =
        [SUBJECT_CHARS, whole.len() - SUBJECT_CHARS].map(|at| whole.floor_char_boundary(at));
    format!("{}…{}", &whole[..head], &whole[tail..])
}

impl Pending {
    /// `asked` is the reason of a gate that wants the user's word.
    fn new(tool: &Tool, asked: Option<&str>, route: Route, runner: u32, now: Time) -> Self {
        let is_question = tool.kind == ToolKind::Ask && asked.is_none();
        let questions = if is_question { Question::all_of(tool) } else { Vec::new() };
        let (kind, text) = match asked {
            Some(reason) => (RequestKind::Ask, text::clip(reason, MAX_TEXT_CHARS).into_owned()),
            None if questions.is_empty() => (RequestKind::Permission, permission_words(tool)),
            None => (RequestKind::Question, String::new()),
        };
        Self {
            call_id: new_id(tool, runner, now),
            kind,
            text,
            questions,
            subject: subject_of(tool),
            likeness: exact(tool, None),
            route,
            waiter: (route == Route::Hook).then_some(runner),
            ..Self::default()
        }
    }

    pub fn id(&self) -> String {
        match self.answers.len() {
            0 => self.call_id.clone(),
            answered => format!("{}.{}", self.call_id, answered + 1),
        }
    }

    pub fn question(&self) -> Option<&Question> {
        self.questions.get(self.answers.len())
    }

    pub fn subject(&self) -> &str {
        self.question().map_or(&self.subject, |question| &question.text)
    }

    /// Whether this is the last of several questions.
    pub fn ends_a_form(&self) -> bool {
        self.questions.len() > 1 && self.is_last_question()
    }

    pub fn is_last_question(&self) -> bool {
        self.answers.len() + 1 == self.questions.len()
    }

    pub fn shown(&self) -> Request {
        let Question { text, options, multiple, only_options } =
            self.question().cloned().unwrap_or_default();
        let text = if self.kind == RequestKind::Question { &text } else { &self.text };
        let text = text::clip(text, MAX_TEXT_CHARS).into_owned();
        Request {
            id: self.id(),
            kind: self.kind,
            text,
            options,
            multiple,
            only_options,
            ..Request::default()
        }
    }
}

impl Session {
    /// The request that `verdict` leaves to the agent's dialog, if there will be one.
    pub(super) fn request_after(
        &self,
        (event, verdict, effect): (&Event, &Verdict, &Effect),
        runner: u32,
        info: &MessageInfo,
    ) -> Option<Pending> {
        let (tool, route) = (verdict.rewritten.as_ref().or(event.tool())?, info.accepts.route);
        let new = |asked| Pending::new(tool, asked, route, runner, info.now);
        let is_question = |request: &Pending| request.kind == RequestKind::Question;
        match (event, effect) {
            _ if route == Route::Relay => None,
            (_, Effect::Decided(Decision::Block(_) | Decision::Allow)) => None,
            (_, Effect::Decided(Decision::Ask(reason))) => {
                (route == Route::Plugin).then(|| new(Some(reason)))
            }
            (Event::ToolUse { .. }, _) if tool.kind == ToolKind::Ask => {
                Some(new(None)).filter(is_question)
            }
            (Event::PermissionRequest { .. }, _) if tool.kind == ToolKind::Ask => Some(new(None)),
            (Event::PermissionRequest { .. }, _) => {
                let asked = verdict.ask.as_ref().map(|ask| ask.reason.as_str());
                Some(new(asked.or(self.turns.calls.ask_about(tool, info.subagent))))
            }
            _ => None,
        }
    }

    /// Opens a request for a call that process `runner` holds, since a gate has `asked` or in the
    /// place of an editor. Returns the call's id.
    pub fn hold(
        &mut self,
        tool: &Tool,
        asked: Option<&str>,
        runner: u32,
        subagent: Option<&str>,
        now: Time,
    ) -> String {
        let request = Pending::new(tool, asked, Route::Hook, runner, now);
        let (id, subagent) = (request.call_id.clone(), subagent.map(str::to_owned));
        let (layer, request) = (hook(State::Permission, &permission_words(tool)), Some(request));
        self.status.held.push(Dialog { layer, subagent, request, ..Dialog::default() });
        self.status.show(now);
        id
    }

    fn dialogs(&self) -> impl Iterator<Item = &Dialog> {
        self.status.held.iter().chain(&self.status.dialogs).chain(&self.status.doubted)
    }

    /// All that may be open, the one that is shown first.
    pub fn requests(&self) -> impl Iterator<Item = &Pending> {
        self.dialogs().filter_map(|dialog| dialog.request.as_ref())
    }

    /// The one that is shown.
    pub fn request(&self) -> Option<Request> {
        self.status.front()?.request.as_ref().map(Pending::shown)
    }

    pub fn subagent_of(&self, call_id: &str) -> Option<&str> {
        self.dialogs().find(|dialog| dialog.is_of(call_id))?.subagent.as_deref()
    }

    pub fn is_held(&self, call_id: &str) -> bool {
        self.status.held.iter().any(|dialog| dialog.is_of(call_id))
    }

    fn request_mut(&mut self, call_id: &str) -> Option<&mut Pending> {
        let mut all = self.status.dialog_lists().into_iter().flatten();
        all.find(|dialog| dialog.is_of(call_id))?.request.as_mut()
    }

    /// Takes the user's choice on a request. Returns whether its call has all that it waits for.
    pub fn choose(&mut self, call_id: &str, choice: Choice, now: Time) -> bool {
        let Some(request) = self.request_mut(call_id) else { return false };
        match choice {
            Choice::Answers(last) if request.answers.len() + 1 >= request.questions.len() => {
                request.choice = Some(Choice::Answers([request.answers.clone(), last].concat()));
            }
            Choice::Answers(next) => request.answers.extend(next),
            other => request.choice = Some(other),
        }
        let is_complete = request.choice.is_some();
        self.status.show(now);
        is_complete
    }

    /// Takes back a choice that no waiter came for. False if one has.
    pub fn withdraw_choice(&mut self, call_id: &str) -> bool {
        self.request_mut(call_id).and_then(|request| request.choice.take()).is_some()
    }

    /// Notes the process that waits for a request's choice, or that none does any more.
    pub fn set_waiter(&mut self, call_id: &str, waiter: Option<u32>) {
        if let Some(request) = self.request_mut(call_id) {
            request.waiter = waiter;
            if waiter.is_none() && request.route == Route::Hook {
                request.route = Route::Keys;
            }
        }
    }

    /// Ends a request, and returns the choice that was made on it.
    pub fn close_request(&mut self, call_id: &str, now: Time) -> Option<Choice> {
        let choice = self.request_mut(call_id)?.choice.take();
        for list in self.status.dialog_lists() {
            list.retain(|dialog| !dialog.is_of(call_id));
        }
        // The screen may show the dialog for a moment longer.
        self.status.heard = now;
        self.status.show(now);
        choice
    }

    /// The agent shows this request's dialog, of the several that are open.
    pub fn bring_to_front(&mut self, call_id: &str, now: Time) {
        if let Some(place) = self.status.dialogs.iter().position(|dialog| dialog.is_of(call_id)) {
            self.status.dialogs[..=place].rotate_right(1);
            self.status.show(now);
        }
    }
}
