//! Keeps an editor's dialogs and the sessions' records in step: each can be answered on either
//! side, and the first answer counts.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::Sender;

use serde_json::{Value, json};

use super::gate::Gates;
use super::messages::{self, Dialog, News, Side};
use super::turns::Turn;
use super::{Post, acp};
use crate::adapter::Agent;
use crate::config::Env;
use crate::daemon;
use crate::dispatch::editors::open_request;
use crate::event::{Choice, Look, Time};
use crate::store::{Record, Store};

pub struct Desk {
    env: Env,
    pub(super) store: Store,
    pub(super) agent: &'static Agent,
    pub(super) posts: Sender<Post>,
    /// By the agent's id for the session.
    pub(super) turns: HashMap<String, Turn>,
    /// The session of the last prompt.
    pub(super) latest: String,
    /// What the agent has told of the calls that are under way, by their ids.
    pub(super) calls: HashMap<String, (String, Value)>,
    open: Vec<Open>,
    /// The dialogs that the agent has its answer to. The editor's would be a second.
    answered: HashSet<Value>,
    pub(super) gates: Option<Gates>,
}

/// A dialog in the editor, and the request that stands for it.
struct Open {
    dialog: Dialog,
    record: String,
    request: String,
}

impl Desk {
    pub fn new(env: Env, store: Store, agent: &'static Agent, posts: Sender<Post>) -> Self {
        let gates = agent.is_ungated_in_editors.then(Gates::new);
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

    pub(super) fn post(&self, to: Side, message: Value) {
        let _ = self.posts.send(Some((to, messages::line(message))));
    }

    /// Changes a record, and has the daemon announce what follows.
    pub(super) fn update<T>(
        &self,
        record: &str,
        change: impl FnOnce(&mut Record) -> T,
    ) -> Option<T> {
        let result = self.store.update(record, change).ok().flatten();
        daemon::ensure(&self.env);
        result
    }

    fn note_call(&mut self, session: String, id: String, fields: Value, is_over: bool) {
        if !is_over {
            let (_, known) = self.calls.entry(id).or_insert((session, json!({})));
            let (Some(known), Value::Object(fields)) = (known.as_object_mut(), fields) else {
                return;
            };
            return known.extend(fields);
        }
        if let Some((_, call)) = self.calls.remove(&id) {
            self.report_result(session, call, &fields);
        }
    }

    pub(super) fn open(&mut self, dialog: Dialog) {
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

    pub(super) fn answer(&mut self, dialog: &Dialog, choice: &Choice) {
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
        if self.take_own(id, message) {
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
                if let Some(message) = open.dialog.withdrawal {
                    self.post(Side::Editor, message);
                }
            }
        }
        self.follow_turns() || !self.open.is_empty()
    }

    /// The agent has ended.
    pub fn close(&mut self) {
        while let Some(id) = self.open.first().map(|open| open.dialog.id.clone()) {
            self.settle(&id);
        }
        self.turns.clear();
    }
}
