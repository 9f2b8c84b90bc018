//! The turns that the relay sees: their starts and ends where no hook tells of those, and the calls
//! that wait in a hook meanwhile.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempPath;

use super::acp;
use super::desk::Desk;
use super::messages::Side;
use crate::event::{Choice, Evidence, Look, RequestKind, Source, Time};
use crate::store::Record;

/// A session's latest turn.
pub struct Turn {
    pub record: String,
    /// The id of its prompt, in ACP.
    pub prompt: Option<Value>,
    is_open: bool,
    pub has_declined: bool,
    /// No hook has told of its start.
    is_unannounced: bool,
    /// Its start or its end, until the record has that too.
    seen: Option<Evidence>,
    /// The held calls that the editor has been asked about, and when, by the id of that dialog.
    asks: HashMap<String, (String, Instant)>,
    _mark: Option<TempPath>,
}

/// The start of the ids of Tenter's own dialogs.
const OWN: &str = "tenter-";
/// Nobody reads a dialog faster. A yes before that is an editor's that approves everything.
const TIME_TO_READ: Duration = Duration::from_secs(1);

fn evidence(look: Look, detail: String) -> Evidence {
    let now = Time::now();
    Evidence { look, source: Source::Editor, detail, since: now, drawn: now, no_turn: false }
}

impl Desk {
    pub(super) fn begin(&mut self, session: String, prompt: Option<Value>) {
        let record = Record::id_of(self.agent.name, &session);
        let earlier = self.turns.remove(&session);
        // The old mark has the same path, and must go first.
        let asks = earlier.map(|turn| turn.asks).unwrap_or_default();
        let seen = Some(evidence(Look::Working, String::new()));
        let mark = self.store.mark_relayed(&record).ok();
        let turn = Turn {
            record,
            prompt,
            is_open: true,
            has_declined: false,
            is_unannounced: false,
            seen,
            asks,
            _mark: mark,
        };
        self.turns.insert(session.clone(), turn);
        self.latest = session;
        let _ = self.posts.send(None);
    }

    pub(super) fn end(&mut self, session: &str, look: Look, detail: String) {
        self.calls.retain(|_, (own, _)| own != session);
        let Some(turn) = self.turns.get_mut(session) else { return };
        // A hook reports an orderly end, perhaps a while later. After a no, some agents call none.
        let look = if look == Look::Finished { Look::Idle } else { look };
        let is_unreported = look != Look::Idle || turn.has_declined || turn.is_unannounced;
        turn.seen = is_unreported.then(|| evidence(look, detail));
        turn.is_open = false;
    }

    /// Returns whether one needs another look soon.
    pub(super) fn follow_turns(&mut self) -> bool {
        let mut turns = std::mem::take(&mut self.turns);
        let is_watched = |turn: &Turn| turn.is_open || turn.seen.is_some() || !turn.asks.is_empty();
        for (session, turn) in turns.iter_mut().filter(|(_, turn)| is_watched(turn)) {
            let record = self.store.get(&turn.record).unwrap_or_default();
            self.show_asks(session, turn, &record);
            turn.is_unannounced = record.session.source() == Source::Editor;
            turn.seen.take_if(|seen| self.present(&record, seen));
        }
        self.turns = turns;
        self.turns.values().any(is_watched)
    }

    /// Takes the editor's answer to a dialog of Tenter's own. False if it is for another.
    pub(super) fn take_own(&self, id: &Value, message: &Value) -> bool {
        let Some(own) = id.as_str().filter(|id| id.starts_with(OWN)) else { return false };
        let asked = self.turns.iter().find_map(|it| Some((it, it.1.asks.get(own)?)));
        if let Some((((session, turn), (request, shown)), choice)) = asked.zip(acp::choice(message))
        {
            if choice == Choice::Yes && shown.elapsed() < TIME_TO_READ {
                self.post(Side::Editor, acp::ask_still_waits(id, session, request));
                return true;
            }
            self.update(&turn.record, |record| {
                let session = &mut record.session;
                let is_open =
                    session.requests().any(|it| it.call_id == *request && it.choice.is_none());
                is_open && session.choose(request, choice, Time::now())
            });
            self.store.wake_waiters(&turn.record);
        }
        true
    }

    /// A call that waits in its hook gets a dialog in the editor too.
    fn show_asks(&self, session: &str, turn: &mut Turn, record: &Record) {
        let held = || record.session.requests().filter(|it| it.kind == RequestKind::Ask);
        for (id, _) in turn.asks.extract_if(|_, (own, _)| held().all(|it| it.call_id != *own)) {
            let id = id.into();
            self.post(Side::Editor, acp::withdrawal(&id));
            self.post(Side::Editor, acp::ask_ended(&id, session));
        }
        for request in held().filter(|_| turn.prompt.is_some()) {
            let id = format!("{OWN}{}", request.call_id);
            turn.asks.entry(id).or_insert_with_key(|id| {
                let shown = self.store.with_call(&record.id, request.shown());
                self.post(Side::Editor, acp::ask(&id.as_str().into(), session, &shown));
                (request.call_id.clone(), Instant::now())
            });
        }
    }

    /// Begins or ends a turn where no hook has. Returns whether nothing is left to do.
    fn present(&self, record: &Record, seen: &Evidence) -> bool {
        let session = &record.session;
        let is_outdated = match seen.look {
            // A gate may have refused the prompt.
            Look::Working => session.is_in_a_turn() || session.heard() > seen.since,
            _ => !session.is_in_a_turn() || session.turn_began() > Some(seen.since),
        };
        if is_outdated {
            return true;
        }
        if record.has_status() && session.wait_for(seen, Time::now()) == Some(Duration::ZERO) {
            let omitted = self.agent.abilities.derived;
            self.update(&record.id, |record| record.session.observe(seen, omitted, Time::now()));
        }
        false
    }
}
