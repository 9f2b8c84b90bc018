//! Text that waits for a message that can carry it.

use serde::{Deserialize, Serialize};

use super::Session;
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

/// Appends `item` unless it is there, dropping the oldest beyond `limit`. Returns whether it was
/// new.
pub(super) fn push_bounded<T: PartialEq>(list: &mut Vec<T>, item: T, limit: usize) -> bool {
    if list.contains(&item) {
        return false;
    }
    list.push(item);
    list.drain(..list.len().saturating_sub(limit));
    true
}

impl Session {
    /// Text for the model, at the next message that can carry it.
    pub fn post_context(&mut self, subagent: Option<&str>, text: &str) {
        let context = &mut self.mailbox.context;
        let text = clip(text, MAX_CONTEXT_CHARS).into_owned();
        push_bounded(context, (subagent.map(str::to_owned), text), usize::MAX);
        let before = context.len();
        while context.len() > MAX_WAITING
            || context.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_CONTEXT_BYTES
        {
            context.remove(0);
        }
        if context.len() < before {
            self.post_notice(
                "Tenter: more context waited for the model than is kept, so the \
                oldest was dropped.",
            );
        }
    }

    /// Text for the user, at the next message that can carry it.
    pub fn post_notice(&mut self, text: &str) {
        let notices = &mut self.mailbox.notices;
        let is_full = notices.len() == MAX_WAITING;
        if push_bounded(notices, text.to_owned(), MAX_WAITING) && is_full {
            notices[0] = "Tenter: earlier notices were dropped; `tenter why` has them.".into();
        }
    }

    pub fn post_notice_once(&mut self, text: &str) {
        if push_bounded(&mut self.mailbox.told, fingerprint(&text), MAX_WAITING) {
            self.post_notice(text);
        }
    }

    /// Whether text waits for the model.
    pub fn has_context(&self) -> bool {
        !self.mailbox.context.is_empty()
    }

    /// Those that no message could carry yet.
    pub fn waiting_notices(&self) -> &[String] {
        &self.mailbox.notices
    }
}

impl Mailbox {
    pub(super) fn take_context(&mut self, subagent: Option<&str>) -> Option<String> {
        let due = self.context.extract_if(.., |(owner, _)| owner.as_deref() == subagent);
        let texts: Vec<String> = due.map(|(_, text)| text).collect();
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    pub(super) fn take_notices(&mut self) -> Option<String> {
        (!self.notices.is_empty()).then(|| std::mem::take(&mut self.notices).join("\n"))
    }
}
