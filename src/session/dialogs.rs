//! The dialogs that are open in a session, and which call each is for.

use serde::{Deserialize, Serialize};

use super::MessageInfo;
use super::mailbox::push_bounded;
use super::requests::{Pending, permission_words};
use super::status::{Layer, MAX_OPEN, Tracker, hook};
use crate::event::{RequestKind, Route, Source, State, Tool};

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialog {
    pub layer: Layer,
    pub subagent: Option<String>,
    pub call: Option<String>,
    pub key: Option<u64>,
    /// The tool's name, where the request said too little for a key.
    pub tool: Option<String>,
    pub sighted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Pending>,
}

impl Dialog {
    pub fn is_of(&self, call_id: &str) -> bool {
        self.request.as_ref().is_some_and(|request| request.call_id == call_id)
    }

    pub fn is_for_keys(&self) -> bool {
        self.request.as_ref().is_some_and(|request| request.route == Route::Keys)
    }

    /// A plugin tells of its end, by the request's id.
    pub fn is_followed(&self) -> bool {
        self.request.as_ref().is_some_and(|request| request.route == Route::Plugin)
    }

    /// Whether a new request is for the very call that this dialog was opened for.
    fn is_renewed_by(&self, new: &Self) -> bool {
        let likeness = |dialog: &Self| dialog.request.as_ref().map(|request| request.likeness);
        match (&self.call, &new.call) {
            (Some(old), Some(new)) => old == new,
            _ if self.subagent != new.subagent => false,
            _ if self.request.is_some() => likeness(self) == likeness(new),
            _ => self.key == new.key,
        }
    }

    pub fn is_ended_by(&self, tool: &Tool, subagent: Option<&str>) -> bool {
        let is_like = self.tool.as_ref() == Some(&tool.name) || self.key == Some(tool.key());
        match (&self.call, &tool.id) {
            (Some(own), Some(other)) if own == other || self.is_followed() => own == other,
            _ => is_like && self.subagent.as_deref() == subagent,
        }
    }
}

impl Tracker {
    /// Returns the id of the request's call.
    pub fn open(
        &mut self,
        tool: &Tool,
        mut request: Option<Pending>,
        info: &MessageInfo,
    ) -> Option<String> {
        // A sensor may have seen this very dialog first.
        let sighted =
            self.dialogs.extract_if(.., |dialog| dialog.layer.source != Source::Hook).count() > 0;
        self.doubted.retain(|dialog| dialog.subagent.as_deref() != info.subagent);
        let is_question =
            request.as_ref().is_none_or(|request| request.kind == RequestKind::Question);
        let layer = if is_question {
            hook(State::Question, &tool.summary())
        } else {
            hook(State::Permission, &permission_words(tool))
        };
        let vague = tool.input.is_none() && tool.command.is_none() && tool.paths.is_empty();
        let mut dialog = Dialog {
            layer,
            subagent: info.subagent.map(str::to_owned),
            call: tool.id.clone(),
            key: Some(tool.key()),
            tool: vague.then(|| tool.name.clone()),
            sighted,
            request: request.clone(),
        };
        match self.dialogs.iter_mut().find(|old| old.is_renewed_by(&dialog)) {
            Some(old) => {
                // A question is reported as a call, and again as it is put. Any other repeat is a
                // new request.
                if is_question && let Some((old, new)) = old.request.as_ref().zip(request.as_mut())
                {
                    new.call_id.clone_from(&old.call_id);
                }
                dialog.request.clone_from(&request);
                *old = Dialog { call: dialog.call.clone().or(old.call.take()), ..dialog };
            }
            None => drop(push_bounded(&mut self.dialogs, dialog, MAX_OPEN)),
        }
        request.map(|request| request.call_id)
    }
}
