//! Keeps an editor's dialogs and the sessions' records in step: each can be answered on either
//! side, and the first answer counts.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempPath;

use super::messages::{self, Dialog, News, Side};
use super::{Post, acp, gate};
use crate::adapter::Agent;
use crate::config::Env;
use crate::daemon;
use crate::dispatch::editors::open_request;
use crate::event::{Choice, Decision, Evidence, Look, RequestKind, Source, Time};
use crate::store::{Record, Store};

pub struct Desk {
    env: Env,
    store: Store,
    agent: &'static Agent,
    posts: Sender<Post>,
    /// By the agent's id for the session.
    turns: HashMap<String, Turn>,
    /// The session of the last prompt.
    latest: String,
    /// What the agent has told of the calls that are under way, by their ids.
    calls: HashMap<String, (String, Value)>,
    open: Vec<Open>,
    /// The dialogs that the agent has its answer to. The editor's would be a second.
    answered: HashSet<Value>,
    gates: Option<Gates>,
}

/// A session's latest turn.
struct Turn {
    record: String,
    /// The id of its prompt, in ACP.
    prompt: Option<Value>,
    is_open: bool,
    has_declined: bool,
    /// No hook has told of its start.
    is_unannounced: bool,
    /// Its start or its end, until the record has that too.
    seen: Option<Evidence>,
    /// The held calls that the editor has been asked about, by the id of that dialog.
    asks: HashMap<String, String>,
    _mark: Option<TempPath>,
}

/// A dialog in the editor, and the request that stands for it.
struct Open {
    dialog: Dialog,
    record: String,
    request: String,
}

/// For an agent that calls no hook for its tools.
struct Gates {
    /// The calls that have passed them.
    passed: HashSet<String>,
    judged: Sender<(Dialog, Vec<u8>, Decision)>,
    verdicts: Receiver<(Dialog, Vec<u8>, Decision)>,
}

/// The start of the ids of Tenter's own dialogs.
const OWN: &str = "tenter-";

fn evidence(look: Look, detail: String) -> Evidence {
    Evidence { look, source: Source::Editor, detail, since: Time::now(), drawn: Time::now() }
}

impl Desk {
    pub fn new(env: Env, store: Store, agent: &'static Agent, posts: Sender<Post>) -> Self {
        let (judged, verdicts) = mpsc::channel();
        let gates =
            agent.is_ungated_in_editors.then(|| Gates { passed: HashSet::new(), judged, verdicts });
        let (turns, latest, calls, open, answered) = Default::default();
        Self { env, store, agent, posts, turns, latest, calls, open, answered, gates }
    }

    /// Returns whether `line` goes on to the other side.
    pub fn hear(&mut self, news: News, line: &[u8]) -> bool {
        match news {
            News::Prompt { session, id } => self.begin(session, id),
            News::Call { session, id, fields, is_over } => {
                self.note_call(session, id, fields, is_over);
            }
            News::Dialog(dialog) if self.gates.is_some() => {
                self.judge(dialog, line.to_vec());
                return false;
            }
            News::Dialog(dialog) => self.open(dialog),
            News::Withdrawn { id } => drop(self.settle(&id)),
            News::Answer { from: Side::Editor, id, message } => return self.take(&id, &message),
            News::Answer { id, message, .. } => {
                let is_it = |(_, turn): &(&String, &Turn)| turn.prompt.as_ref() == Some(&id);
                if let Some(session) = self.turns.iter().find(is_it).map(|it| it.0.clone()) {
                    let (look, detail) =
                        acp::early_end(&message).unwrap_or((Look::Finished, String::new()));
                    self.end(&session, look, detail);
                }
            }
            News::End { session, look, detail } => self.end(&session, look, detail),
        }
        true
    }

    fn post(&self, to: Side, message: Value) {
        let _ = self.posts.send(Some((to, messages::line(message))));
    }

    /// Changes a record, and has the daemon announce what follows.
    fn update<T>(&self, record: &str, change: impl FnOnce(&mut Record) -> T) -> Option<T> {
        let result = self.store.update(record, change).ok().flatten();
        daemon::ensure(&self.env);
        result
    }

    fn begin(&mut self, session: String, prompt: Option<Value>) {
        let record = Record::id_of(self.agent.name, &session);
        let earlier = self.turns.remove(&session);
        // The old mark has the same path, and must go first.
        let asks = earlier.map(|turn| turn.asks).unwrap_or_default();
        let seen = Some(evidence(Look::Working, String::new()));
        let _mark = self.store.mark_relayed(&record).ok();
        let turn = Turn {
            record,
            prompt,
            is_open: true,
            has_declined: false,
            is_unannounced: false,
            seen,
            asks,
            _mark,
        };
        self.turns.insert(session.clone(), turn);
        self.latest = session;
        let _ = self.posts.send(None);
    }

    fn end(&mut self, session: &str, look: Look, detail: String) {
        self.calls.retain(|_, (own, _)| own != session);
        let Some(turn) = self.turns.get_mut(session) else { return };
        // A hook reports an orderly end, perhaps a while later. After a no, some agents call none.
        let look = if look == Look::Finished { Look::Idle } else { look };
        let is_unreported = look != Look::Idle || turn.has_declined || turn.is_unannounced;
        turn.seen = is_unreported.then(|| evidence(look, detail));
        turn.is_open = false;
    }

    fn note_call(&mut self, session: String, id: String, fields: Value, is_over: bool) {
        if !is_over {
            let (_, known) = self.calls.entry(id).or_insert((session, json!({})));
            let (Some(known), Value::Object(fields)) = (known.as_object_mut(), fields) else {
                return;
            };
            return known.extend(fields);
        }
        let known = self.calls.remove(&id);
        if let Some((_, mut call)) = known
            && self.gates.as_mut().is_some_and(|gates| gates.passed.remove(&id))
        {
            (call["status"], call["output"]) =
                (fields["status"].clone(), fields["content"].clone());
            let (agent, cwd) = (self.agent, self.folder_of(&session));
            thread::spawn(move || gate::judge(agent, (&session, &cwd), &call));
        }
    }

    fn folder_of(&self, session: &str) -> String {
        let record = self.store.get(&Record::id_of(self.agent.name, session));
        record.map(|record| record.cwd).unwrap_or_default()
    }

    /// The editor gets the dialog only once its call has passed the gates.
    fn judge(&self, dialog: Dialog, line: Vec<u8>) {
        let Some(judged) = self.gates.as_ref().map(|gates| gates.judged.clone()) else { return };
        let (agent, cwd, posts) = (self.agent, self.folder_of(&dialog.session), self.posts.clone());
        thread::spawn(move || {
            let decision = gate::judge(agent, (&dialog.session, &cwd), &dialog.params["toolCall"]);
            let _ = judged.send((dialog, line, decision));
            let _ = posts.send(None);
        });
    }

    fn follow_gates(&mut self) {
        while let Some(gates) = &mut self.gates
            && let Ok((dialog, line, decision)) = gates.verdicts.try_recv()
        {
            if let Decision::Block(reason) = decision {
                // Of a no, the model would hear only that the user has said it. Of an error that is
                // an object, as JSON-RPC wants it, Gemini tells it "[object Object]".
                self.post(Side::Agent, json!({"id": dialog.id, "error": reason}));
                continue;
            }
            gates.passed.insert(dialog.call.clone());
            if decision == Decision::Allow {
                self.answer(&dialog, &Choice::Yes);
            } else {
                self.open(dialog);
                let _ = self.posts.send(Some((Side::Editor, line)));
            }
        }
    }

    fn open(&mut self, dialog: Dialog) {
        // A subagent has a session of its own only in the protocol.
        let turn = self.turns.get(&dialog.session).or_else(|| self.turns.get(&self.latest));
        let Some(record) = turn.map(|turn| turn.record.clone()) else { return };
        let earlier = self.calls.get(&dialog.call).map_or(&Value::Null, |(_, fields)| fields);
        let tool = (dialog.form.tool)(&dialog.params, earlier);
        if let Some(request) = open_request(&self.env, &self.store, &record, tool) {
            self.open.push(Open { dialog, record, request });
            daemon::ensure(&self.env);
            let _ = self.posts.send(None);
        }
    }

    /// Closes the request of a dialog that is over. Returns that, and any choice made on it.
    fn settle(&mut self, id: &Value) -> Option<(Open, Option<Choice>)> {
        let open = self.open.remove(self.open.iter().position(|open| open.dialog.id == *id)?);
        let close = |record: &mut Record| record.session.close_request(&open.request, Time::now());
        let choice = self.update(&open.record, close).flatten();
        Some((open, choice))
    }

    fn answer(&mut self, dialog: &Dialog, choice: &Choice) {
        let result = (dialog.form.result)(&dialog.params, choice);
        self.post(Side::Agent, json!({"id": dialog.id, "result": result}));
        self.note_answer(dialog, matches!(choice, Choice::No(_)));
    }

    fn note_answer(&mut self, dialog: &Dialog, is_no: bool) {
        if let Some(turn) = self.turns.get_mut(&dialog.session) {
            turn.has_declined = is_no;
        }
    }

    /// Takes an answer of the editor's. Returns whether the agent waits for it.
    fn take(&mut self, id: &Value, message: &Value) -> bool {
        if let Some(own) = id.as_str().filter(|id| id.starts_with(OWN)) {
            let asked = self.turns.values().find_map(|turn| Some((turn, turn.asks.get(own)?)));
            if let Some(((turn, request), choice)) = asked.zip(acp::choice(message)) {
                self.update(&turn.record, |record| {
                    let session = &mut record.session;
                    let is_open =
                        session.requests().any(|it| it.call_id == *request && it.choice.is_none());
                    is_open && session.choose(request, choice, Time::now())
                });
                self.store.wake_waiters(&turn.record);
            }
            return false;
        }
        match self.settle(id) {
            Some((open, Some(choice))) => {
                self.pass_on(&open, &choice);
                return false;
            }
            Some((Open { dialog, .. }, None)) => {
                self.note_answer(&dialog, acp::declines(&dialog.params, message));
            }
            None => {}
        }
        !self.answered.remove(id)
    }

    /// Gives the agent a choice that was made elsewhere.
    fn pass_on(&mut self, open: &Open, choice: &Choice) {
        // Neither protocol has a place for them.
        if let Choice::No(words @ Some(_)) = choice {
            let told = Choice::refusal(words.as_deref());
            self.update(&open.record, |record| record.session.post_context(None, &told));
        }
        self.answer(&open.dialog, choice);
    }

    /// Does what the records call for. Returns whether they need another look soon.
    pub fn look(&mut self) -> bool {
        self.follow_gates();
        let has_choice = |open: &&Open| {
            self.store.get(&open.record).is_some_and(|record| {
                record
                    .session
                    .requests()
                    .any(|it| it.call_id == open.request && it.choice.is_some())
            })
        };
        let chosen: Vec<_> =
            self.open.iter().filter(has_choice).map(|it| it.dialog.id.clone()).collect();
        for id in chosen {
            if let Some((open, Some(choice))) = self.settle(&id) {
                self.pass_on(&open, &choice);
                self.answered.insert(id);
                open.dialog.withdrawal.map(|message| self.post(Side::Editor, message));
            }
        }
        let mut turns = std::mem::take(&mut self.turns);
        let is_watched = |turn: &Turn| turn.is_open || turn.seen.is_some() || !turn.asks.is_empty();
        for (session, turn) in turns.iter_mut().filter(|(_, turn)| is_watched(turn)) {
            let record = self.store.get(&turn.record).unwrap_or_default();
            self.show_asks(session, turn, &record);
            turn.is_unannounced = record.session.source() == Source::Editor;
            turn.seen.take_if(|seen| self.present(&record, seen));
        }
        self.turns = turns;
        !self.open.is_empty() || self.turns.values().any(is_watched)
    }

    /// A call that waits in its hook gets a dialog in the editor too.
    fn show_asks(&self, session: &str, turn: &mut Turn, record: &Record) {
        let held = || record.session.requests().filter(|it| it.kind == RequestKind::Ask);
        for (id, _) in turn.asks.extract_if(|_, own| held().all(|it| it.call_id != *own)) {
            let id = id.into();
            self.post(Side::Editor, acp::withdrawal(&id));
            self.post(Side::Editor, acp::ask_ended(&id, session));
        }
        for request in held().filter(|_| turn.prompt.is_some()) {
            let id = format!("{OWN}{}", request.call_id);
            if turn.asks.insert(id.clone(), request.call_id.clone()).is_none() {
                let request = self.store.with_call(&record.id, request.shown());
                self.post(Side::Editor, acp::ask(&id.into(), session, &request));
            }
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

    /// The agent has ended.
    pub fn close(&mut self) {
        while let Some(id) = self.open.first().map(|open| open.dialog.id.clone()) {
            self.settle(&id);
        }
        self.turns.clear();
    }
}
