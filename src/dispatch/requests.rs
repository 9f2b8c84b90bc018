//! Waits for the user in the hook: for a call that a gate asks about, or on an agent's open dialog.

use std::any::Any;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::Dispatcher;
use crate::event::{Answer, Choice, Decision, Event, Failure, Route, Time, Tool, Verdict};
use crate::os::{process, tty, watch};
use crate::session::{CALL_CHARS, MessageInfo, way_past_all_gates};
use crate::store::{Record, Store};
use crate::text;

/// A choice wakes the waiter. This is for all that does not, such as the agent's death.
const LOOK_EVERY: Duration = Duration::from_secs(1);
const LOOK_EVERY_UNWATCHED: Duration = Duration::from_millis(100);

/// Is told that a wait begins, with the id of the call if that is held. What it returns is dropped
/// at the end.
pub type OnWait<'a> = &'a dyn Fn(&Record, Option<&str>) -> Box<dyn Any>;

/// How a message's hook may wait.
#[derive(Clone, Copy)]
pub struct Waiting<'a> {
    pub timeout: Duration,
    pub on_wait: OnWait<'a>,
}

/// Until the request has a choice or is gone, the agent is gone, or `deadline` has come.
fn wait(store: &Store, id: &str, call_id: &str, deadline: Instant) {
    let ((waker, wake_ups), parent) = (mpsc::channel(), process::parent_id());
    let own_waker = waker.clone();
    let watcher = watch::on_change(&store.calls_folder(id), move || _ = own_waker.send(()));
    let pace = if watcher.is_some() { LOOK_EVERY } else { LOOK_EVERY_UNWATCHED };
    let is_open = |record: Record| {
        record
            .session
            .requests()
            .any(|request| request.call_id == call_id && request.choice.is_none())
            && !record.is_agent_gone()
    };
    while store.get(id).is_some_and(is_open)
        && process::parent_id() == parent
        && !tty::reader_has_left()
    {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return };
        let _ = wake_ups.recv_timeout(left.min(pace));
    }
}

fn with_full_stop(text: &str) -> String {
    let text = text.trim_end();
    if text.ends_with(['.', '?', '!']) { text.to_owned() } else { format!("{text}.") }
}

impl Dispatcher<'_> {
    /// Stores the whole call of a request or a block.
    pub(super) fn keep_call(&mut self, id: &str, tool: &Arc<Tool>) {
        let tool = self.runner.describe(tool, &self.cwd);
        let tool = tool.without_lines();
        let (secrets, call) = (self.open.secrets().clone(), (&*tool, &*self.cwd.to_string_lossy()));
        if let Some(Err(error)) =
            self.open.store.map(|store| store.keep_call(&self.open.record, id, call, &secrets))
        {
            self.open.note(|line| line.fault = Some(format!("cannot keep the call {id}: {error}")));
        }
    }

    /// Holds a call that a gate has asked about until the user has answered, and makes that the
    /// verdict. Returns the call's id if it is blocked.
    pub(super) fn hold(&mut self, tool: &Arc<Tool>, verdict: &mut Verdict) -> Option<String> {
        let (waiting, store, ask) = (self.waiting?, self.open.store?, verdict.ask.take()?);
        // An MCP call has two events, and is one call to the user.
        if self.is_confirmed {
            return None;
        }
        let (start, tool) =
            (Instant::now(), verdict.rewritten.clone().unwrap_or_else(|| tool.clone()));
        let deadline =
            start.checked_add(waiting.timeout).map_or(self.deadline, |own| own.min(self.deadline));
        let (session, MessageInfo { subagent, now, .. }) =
            (&mut self.open.record.session, self.info);
        let id = session.hold(&tool, Some(&ask.reason), std::process::id(), subagent, now);
        self.keep_call(&id, &tool);
        self.open.release();
        if self.open.trouble.is_none() {
            let _notice = (waiting.on_wait)(&self.open.record, Some(&id));
            wait(store, &self.open.record.id, &id, deadline);
        }
        self.open.lock();
        self.info.now = Time::now();
        let choice = self.open.record.session.close_request(&id, self.info.now);
        let why = match (&choice, &self.open.trouble) {
            (Some(Choice::Yes), _) => {
                self.is_confirmed = true;
                return None;
            }
            (Some(Choice::No(words)), _) => Choice::refusal(words.as_deref()),
            (_, Some(trouble)) => format!("The user could not be asked, since Tenter {trouble}."),
            _ => format!("The user did not answer in {}.", text::short_duration(start.elapsed())),
        };
        self.is_declined = choice.is_some();
        verdict.rewritten = None;
        // A block's reason starts with its gate, and the user's own no with that.
        let reason = if self.is_declined {
            format!("{why} {}", ask.reason)
        } else {
            format!("{} {why}", with_full_stop(&ask.reason))
        };
        verdict.failure = Some(Failure { reason, ..ask });
        Some(id)
    }

    /// Tells the user how to get past a block. `held` is the id under which the call has waited.
    pub(super) fn note_block(&mut self, event: &Event, failure: &Failure, held: Option<String>) {
        if self.waiting.is_none() || self.is_declined || self.answer.block_reason().is_none() {
            return;
        }
        let is_stored = self.open.store.is_some() && self.open.trouble.is_none();
        let way = match event.tool().filter(|_| event.admits_tool()) {
            _ if !event.admits_tool() && !event.admits_prompt() => return,
            _ if !is_stored => "`tenter off` lifts all gates".to_owned(),
            Some(tool) => {
                let (session, call) = (&mut self.open.record.session, (&**tool, &*self.cwd));
                let blocked =
                    session.note_block(call, failure, (held, std::process::id()), self.info.now);
                self.keep_call(&blocked.id, tool);
                blocked.way_through(&self.open.record.id)
            }
            None => way_past_all_gates(&self.open.record.id),
        };
        let call = event.tool().map(|tool| text::one_line(&tool.summary(), CALL_CHARS));
        let what = match call.as_deref() {
            None => "the prompt".to_owned(),
            Some("") => "a call".to_owned(),
            Some(call) => format!("`{call}`"),
        };
        self.open.record.session.post_notice(&format!("Tenter blocked {what}: {way}."));
    }
}

/// Waits beside the agent's own dialog. The answer is empty if the user has used that instead.
pub fn await_choice(
    store: &Store,
    record: &Record,
    call_id: &str,
    on_wait: OnWait,
    deadline: Instant,
) -> Answer {
    let _ = store
        .update(&record.id, |record| record.session.set_waiter(call_id, Some(std::process::id())));
    let _notice = on_wait(record, None);
    wait(store, &record.id, call_id, deadline);
    let take = |Record { session, .. }: &mut Record| {
        if session.requests().any(|request| request.call_id == call_id && request.choice.is_some())
        {
            return session.close_request(call_id, Time::now());
        }
        session.set_waiter(call_id, None);
        None
    };
    let users =
        |decision, answers| Answer { decision, answers, is_users: true, ..Answer::default() };
    match store.update(&record.id, take).ok().flatten().flatten() {
        Some(Choice::Yes) => users(Decision::Allow, None),
        Some(Choice::No(words)) => users(Decision::Block(Choice::refusal(words.as_deref())), None),
        Some(Choice::Answers(answers)) => users(Decision::Allow, Some(answers)),
        None => {
            // A plugin's wait has a limit too, and it may ask again.
            let is_open = |record: Record| {
                record
                    .session
                    .requests()
                    .any(|request| request.call_id == call_id && request.route == Route::Plugin)
            };
            let request = store.get(&record.id).is_some_and(is_open).then(|| call_id.to_owned());
            Answer { request, ..Answer::default() }
        }
    }
}
