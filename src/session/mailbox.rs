//! Text that waits for a message that can carry it.

use serde::{Deserialize, Serialize};

use crate::text::{clip, fingerprint};

const MAX_WAITING: usize = 100;
/// Of all the context that waits.
const MAX_CONTEXT_BYTES: usize = 1 << 20;
const MAX_CONTEXT_CHARS: usize = 64_000;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mailbox {
    /// For the model, with the subagent that it is meant for.
    context: Vec<(Option<String>, String)>,
    notices: Vec<String>,
    /// The once-only notices that this session has had.
    told: Vec<u64>,
}

/// Appends `item` unless it is there, dropping the oldest beyond `limit`. Returns whether it was new.
pub(super) fn push_bounded<T: PartialEq>(list: &mut Vec<T>, item: T, limit: usize) -> bool {
    if list.contains(&item) {
        return false;
    }
    list.push(item);
    list.drain(..list.len().saturating_sub(limit));
    true
}

impl Mailbox {
    pub fn post_context(&mut self, subagent: Option<&str>, text: &str) {
        let text = clip(text, MAX_CONTEXT_CHARS).into_owned();
        push_bounded(&mut self.context, (subagent.map(str::to_owned), text), usize::MAX);
        while self.context.len() > MAX_WAITING
            || self.context.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_CONTEXT_BYTES
        {
            self.context.remove(0);
            self.post_notice(
                "Tenter: more context waited for the model than is kept, so the oldest was dropped.",
            );
        }
    }

    pub fn post_notice(&mut self, text: &str) {
        let is_full = self.notices.len() == MAX_WAITING;
        if push_bounded(&mut self.notices, text.to_owned(), MAX_WAITING) && is_full {
            "Tenter: earlier notices were dropped; `tenter why` has them."
                .clone_into(&mut self.notices[0]);
        }
    }

    pub fn post_notice_once(&mut self, text: &str) {
        if push_bounded(&mut self.told, fingerprint(&text), MAX_WAITING) {
            self.post_notice(text);
        }
    }

    pub(super) fn take_context(&mut self, subagent: Option<&str>) -> Option<String> {
        let due = self.context.extract_if(.., |(owner, _)| owner.as_deref() == subagent);
        let texts: Vec<String> = due.map(|(_, text)| text).collect();
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    pub fn has_context(&self) -> bool {
        !self.context.is_empty()
    }

    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    pub(super) fn take_notices(&mut self) -> Option<String> {
        (!self.notices.is_empty()).then(|| std::mem::take(&mut self.notices).join("\n"))
    }
}
