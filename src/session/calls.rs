//! What gates said of the calls in flight, until the agent asks for their approval.
//!
//! That request may carry no id. So an approval is given only to the very call that earned it, and
//! an ask applies to any call that could be the one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::mailbox::push_bounded;
use crate::event::Tool;
use crate::json::Object;
use crate::text::{clip, fingerprint};

/// Forgetting an approval only brings up the agent's dialog.
const MAX_ALLOWED: usize = 64;
const MAX_ASKED: usize = 1000;
const MAX_REASON_CHARS: usize = 1000;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    #[serde(rename = "calls")]
    judged: Vec<Call>,
    /// The ids of the shell calls that no gate had a word on, with what they look like.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    plain: Vec<(String, u64)>,
    /// More were asked about than are kept, so any call may be one of them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lost_asks: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Call {
    id: Option<String>,
    /// The same for calls that look alike, such as two writes to one file.
    key: u64,
    /// Tells those apart: by who makes the call, and with what.
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subagent: Option<String>,
    /// A gate asked for the user's word; otherwise one allowed the call.
    asked: bool,
    /// Why it asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

/// A request for approval can have more arguments than a shell call had, and can spell a path in
/// another way. The key stands for the paths.
pub fn exact(tool: &Tool, subagent: Option<&str>) -> u64 {
    let arguments = tool.raw_input().filter(|_| tool.command.is_none()).map(|input| {
        let (object, None) = Object::salvage(input.get()) else { return fingerprint(&input.get()) };
        let fields: BTreeMap<_, _> =
            object.fields().iter().map(|(name, value)| (name, value)).collect();
        let others =
            fields.iter().filter(|(name, _)| tool.paths.is_empty() || !name.ends_with("path"));
        fingerprint(&others.map(|(name, value)| (name, value.get())).collect::<Vec<_>>())
    });
    fingerprint(&(subagent, tool.kind, tool.key(), arguments))
}

impl Call {
    /// By id if both have one, else by `likeness`.
    fn is(&self, tool: &Tool, likeness: bool) -> bool {
        if self.id.is_some() && tool.id.is_some() { self.id == tool.id } else { likeness }
    }
}

impl Calls {
    /// An earlier approval of the same thing is void, since the two requests may look the same.
    pub fn begin(&mut self, tool: &Tool, subagent: Option<&str>) {
        let exact = Some(exact(tool, subagent));
        self.judged.retain(|call| {
            !call.is(tool, call.exact == exact) && (call.asked || call.exact != exact)
        });
        // Only a shell call's request can lack something that its gates saw: the folder.
        if let Some(call) = tool.id.clone().zip(exact).filter(|_| tool.command.is_some()) {
            push_bounded(&mut self.plain, call, MAX_ALLOWED);
        }
    }

    pub fn note(&mut self, tool: &Tool, subagent: Option<&str>, ask: Option<&str>) {
        let (exact, asked) = (Some(exact(tool, subagent)), ask.is_some());
        let reason = ask.map(|reason| clip(reason, MAX_REASON_CHARS).into_owned());
        self.forget_plain(tool);
        if let Some(call) = self.judged.iter_mut().find(|call| call.is(tool, call.exact == exact)) {
            call.asked |= asked;
            call.reason = call.reason.take().or(reason);
            return;
        }
        let (id, subagent) = (tool.id.clone(), subagent.map(str::to_owned));
        self.judged.push(Call { id, key: tool.key(), exact, subagent, asked, reason });
        let alike = || self.judged.iter().enumerate().filter(|(_, call)| call.asked == asked);
        let limit = if asked { MAX_ASKED } else { MAX_ALLOWED };
        if let Some((oldest, _)) = alike().next().filter(|_| alike().count() > limit) {
            self.judged.remove(oldest);
            self.lost_asks |= asked;
        }
    }

    pub fn forget_plain(&mut self, tool: &Tool) {
        self.plain.retain(|(id, _)| Some(id) != tool.id.as_ref());
    }

    pub fn end(&mut self, tool: &Tool, subagent: Option<&str>) {
        self.forget_plain(tool);
        let exact = Some(exact(tool, subagent));
        self.judged.retain(|call| !call.is(tool, call.exact == exact));
    }

    /// A call that was declined never ends by itself.
    pub fn end_all_of(&mut self, subagent: Option<&str>) {
        self.judged.retain(|call| call.subagent.as_deref() != subagent);
        self.plain.retain(|_| subagent.is_some());
        self.lost_asks &= !self.judged.is_empty();
    }

    /// An ask about someone else's call does not apply to one that has an approval of its own.
    pub fn may_be_asked(&self, tool: &Tool, subagent: Option<&str>) -> bool {
        let (key, is_allowed) = (tool.key(), self.is_allowed(tool, subagent));
        let is_like =
            |call: &Call| call.key == key && (call.subagent.as_deref() == subagent || !is_allowed);
        self.lost_asks || self.judged.iter().any(|call| call.asked && call.is(tool, is_like(call)))
    }

    /// The reason of the gate that asked about this call.
    pub fn ask_about(&self, tool: &Tool, subagent: Option<&str>) -> Option<&str> {
        let is_like = |call: &Call| call.key == tool.key() && call.subagent.as_deref() == subagent;
        let asked = self.judged.iter().rfind(|call| call.asked && call.is(tool, is_like(call)))?;
        asked.reason.as_deref()
    }

    pub fn is_allowed(&self, tool: &Tool, subagent: Option<&str>) -> bool {
        let exact = Some(exact(tool, subagent));
        let has_a_twin = self.plain.iter().any(|(_, other)| Some(*other) == exact);
        let is_it = |call: &Call| call.is(tool, call.exact == exact && !has_a_twin);
        self.judged.iter().any(|call| !call.asked && is_it(call))
    }
}
