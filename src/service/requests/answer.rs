//! Settles a request with the user's choice: through the process that waits for it, or by keys.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::config::Env;
use crate::event::{Choice, Request, Route, Time};
use crate::monitor::{self, RuleBook};
use crate::os::host::Host;
use crate::os::wait;
use crate::problem::Problem;
use crate::service::steering::{actions, callbacks};
use crate::session::Pending;
use crate::store::{Record, Store};
use crate::terminal::dialogs::{self, Dialog};
use crate::terminal::rules::Rules;
use crate::terminal::{self, Terminal};
use crate::text;

/// A hook reports a dialog before it is drawn.
const DRAWN_WITHIN: Duration = Duration::from_secs(5);
/// A plugin is slow to come for its answer while its agent is busy.
const TAKEN_WITHIN: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Answered {
    pub request: Request,
    pub choice: Choice,
    /// The call's next question.
    pub next: Option<Request>,
}

/// The record with the request that `name` means: a request's id, or a session.
pub fn find(store: &Store, name: &str) -> Result<(Record, Request), Problem> {
    if !Request::is_id(name) {
        let record = store.find(name)?;
        return match store.whole_row(&record).request {
            Some(request) => Ok((record, request)),
            None if record.state().is_dialog() => Err(Problem::new(
                format!("Tenter does not know what the dialog in session {} asks", record.id),
                format!("answer it in its pane: `tenter jump {}`", record.id),
            )),
            None => Err(late(&format!("session {} is not waiting for an answer", record.id))),
        };
    }
    let found = store.current().into_iter().find_map(|record| {
        let request = record.session.requests().find(|request| request.id() == name)?.shown();
        Some((store.with_call(&record.id, request), record))
    });
    found.map(|(request, record)| (record, request)).ok_or_else(|| closed(name))
}

fn late(cause: &str) -> Problem {
    let hint = "nothing was answered; `tenter status` shows what waits now";
    Problem::new(format!("too late: {cause}"), hint)
}

fn closed(id: &str) -> Problem {
    late(&format!("request {id} is no longer open"))
}

/// `words` are `yes`, `no`, an option's number or a text.
pub fn answer(env: &Env, name: &str, words: &str) -> Result<Answered> {
    let store = Store::open(env)?;
    let (record, request) = find(&store, name)?;
    let choice =
        request.parse_choice(words).map_err(|why| Problem::usage(why, "nothing was answered"))?;
    if !record.is_on(&Host::own()) {
        let cause = format!("session {} runs on {}", record.id, record.host);
        bail!(Problem::new(cause, "run the command there"));
    }
    let book = RuleBook::load(env);
    let (rules, session, id) = (book.of_record(&record), &record.id, &request.id);
    Answering { env, store: &store, rules, session, id, choice: &choice }.run()?;
    let after = store.get(&record.id);
    let is_of_the_call =
        |next: &&Pending| next.call_id == Request::call_id(&request.id) && next.id() != request.id;
    let next = after.and_then(|it| it.session.requests().find(is_of_the_call).map(Pending::shown));
    Ok(Answered { request, choice, next })
}

struct Answering<'a> {
    env: &'a Env,
    store: &'a Store,
    rules: Option<&'a Rules>,
    session: &'a str,
    id: &'a str,
    choice: &'a Choice,
}

/// What one try under the record's lock came to.
enum Step {
    /// The choice is there for the waiter, unless more questions follow.
    Left { is_complete: bool },
    /// With the prompt that must tell the model of a no.
    Pressed(Box<dyn Terminal>, Box<Pending>, Option<String>),
    /// It fails like this, unless the agent is only slow.
    NotYet(Problem),
    /// The dialog is there, and will soon take keys.
    Deaf,
}

impl Answering<'_> {
    fn run(&self) -> Result<()> {
        let (start, mut first_seen, mut is_placed) = (Instant::now(), None, false);
        loop {
            // While the record is locked, the hook that comes before the next dialog cannot end.
            let step = self.store.update(self.session, |record| {
                let is_new = Time::now().since(record.session.since()) < DRAWN_WITHIN;
                self.step(record, &mut first_seen).map(|step| (step, is_new))
            });
            match step.context("cannot save the answer")?.unwrap_or_else(|| Err(closed(self.id)))? {
                (Step::Left { is_complete }, _) => {
                    return if is_complete { self.await_waiter() } else { Ok(()) };
                }
                (Step::Pressed(terminal, request, prompt), _) => {
                    self.await_closing(&*terminal, &request)?;
                    prompt.inspect(|prompt| {
                        _ = actions::tell_model(self.env, self.session, prompt, true);
                    });
                    return Ok(());
                }
                // It matches a session with its pane.
                (Step::NotYet(_), _) if !std::mem::replace(&mut is_placed, true) => {
                    callbacks::target(self.env, Some(self.session))?;
                }
                (Step::NotYet(problem), is_new) if !is_new || start.elapsed() > DRAWN_WITHIN => {
                    return Err(problem.into());
                }
                _ => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }

    fn step(&self, record: &mut Record, first_seen: &mut Option<Instant>) -> Result<Step, Problem> {
        let is_unanswered =
            |request: &&Pending| request.id() == self.id && request.choice.is_none();
        let request = record.session.requests().find(is_unanswered).cloned();
        let request = request.ok_or_else(|| closed(self.id))?;
        if record.is_agent_gone() {
            return Err(late(&format!("the agent of session {} has ended", record.id)));
        }
        if let Some(waiter) = request.waiter.filter(|waiter| record.is_hook_gone(*waiter)) {
            record.session.abandon_runner(waiter, Time::now());
            return self.step(record, first_seen);
        }
        if request.route == Route::Keys {
            return self.press(record, request, first_seen);
        }
        if request.route == Route::Hook
            && !record.session.is_held(&request.call_id)
            && self.was_answered_in_pane(record, &request)
        {
            let cause = format!("the dialog of request {} has closed", self.id);
            return Ok(Step::NotYet(late(&cause)));
        }
        let is_complete = record.session.choose(&request.call_id, self.choice.clone(), Time::now());
        Ok(Step::Left { is_complete })
    }

    /// A hook that waits beside a dialog is not told that the user has said yes there.
    fn was_answered_in_pane(&self, record: &Record, request: &Pending) -> bool {
        let Some(rules) = self.rules else { return false };
        if monitor::status_file(self.env, rules, record)
            .and_then(|(text, _)| rules.read_file(&text))
            .is_some_and(|(look, _)| !look.is_dialog())
        {
            return true;
        }
        let open = || record.session.requests();
        let terminal = open().nth(1).and_then(|_| terminal::of(self.env, record).ok());
        let shown = terminal.and_then(|terminal| self.dialog(&*terminal)?.request_among(open()));
        shown.is_some_and(|shown| shown.call_id != request.call_id)
    }

    fn dialog(&self, terminal: &dyn Terminal) -> Option<Dialog> {
        Dialog::on(self.rules?, &terminal.look().ok()?.emulate().screen())
    }

    fn press(
        &self,
        record: &mut Record,
        request: Pending,
        first_seen: &mut Option<Instant>,
    ) -> Result<Step, Problem> {
        let in_its_pane = |cause: &str| {
            let cause = format!("request {} cannot be answered from here: {cause}", self.id);
            Problem::new(cause, format!("answer it in its pane: `tenter jump {}`", self.session))
        };
        let (terminal, rules) = match (actions::keyboard(self.env, record), self.rules) {
            (Ok(terminal), Some(rules)) => (terminal, rules),
            (Err(problem), _) => return Ok(Step::NotYet(problem)),
            (_, None) => return Err(in_its_pane("Tenter cannot read this agent's screen")),
        };
        let dialog = self.dialog(&*terminal);
        let by_keys = record.session.requests().filter(|request| {
            request.route != Route::Plugin && !record.session.is_held(&request.call_id)
        });
        let shown =
            dialog.as_ref().and_then(|dialog| dialog.request_among(by_keys)).map(Pending::id);
        let Some(dialog) = dialog.as_ref().filter(|_| shown.as_deref() == Some(self.id)) else {
            *first_seen = None;
            let id = self.id;
            return Ok(Step::NotYet(late(&match (dialog, shown) {
                (None, _) => format!("the dialog of request {id} is not on the screen"),
                (_, Some(it)) => {
                    format!("the screen shows the dialog of request {it}, not of {id}")
                }
                _ => format!(
                    "Tenter cannot tell whether the dialog on the screen belongs to request {id}"
                ),
            })));
        };
        let keys = rules.keys().of(dialog, &request, self.choice).map_err(in_its_pane)?;
        let is_new = Time::now().since(record.session.since()) < DRAWN_WITHIN;
        if is_new && first_seen.get_or_insert_with(Instant::now).elapsed() < rules.keys().deaf_for()
        {
            return Ok(Step::Deaf);
        }
        dialogs::press(&*terminal, &keys).map_err(|error| in_its_pane(&error.to_string()))?;
        let (session, mut prompt) = (&mut record.session, None);
        if let Choice::No(words) = self.choice {
            let told = Choice::refusal(words.as_deref());
            let subagent = session.subagent_of(&request.call_id).map(str::to_owned);
            if rules.keys().no_ends_turn && subagent.is_none() {
                // The agent may drop the call from the conversation. In a prompt, it would act on
                // an `@file`.
                let call = text::one_line(request.subject(), 200).replace('@', "(at)");
                prompt = Some(format!("{told} It was for `{call}`."));
            } else if !rules.keys().no_tells_model() {
                session.post_context(subagent.as_deref(), &told);
                session.post_context(None, &told);
            }
        }
        if session.choose(&request.call_id, self.choice.clone(), Time::now()) {
            session.close_request(&request.call_id, Time::now());
        }
        Ok(Step::Pressed(terminal, Box::new(request), prompt))
    }

    fn await_waiter(&self) -> Result<()> {
        self.store.wake_waiters(self.session);
        let call_id = Request::call_id(self.id);
        let is_open =
            |record: Record| record.session.requests().any(|request| request.call_id == call_id);
        let has_closed = || (!self.store.get(self.session).is_some_and(is_open)).then_some(());
        let withdraw = |record: &mut Record| record.session.withdraw_choice(call_id);
        if wait::until(TAKEN_WITHIN, POLL_INTERVAL, has_closed).is_none()
            && self.store.update(self.session, withdraw)? == Some(true)
        {
            let cause = format!("the agent did not take the answer to request {}", self.id);
            bail!(Problem::new(cause, format!("try again, or `tenter jump {}`", self.session)));
        }
        Ok(())
    }

    fn await_closing(&self, terminal: &dyn Terminal, request: &Pending) -> Result<()> {
        let Self { id, session, .. } = *self;
        let has_gone = || {
            let record = self.store.get(session)?;
            let all = record.session.requests().chain([request]);
            let shown = self.dialog(terminal).and_then(|dialog| dialog.request_among(all));
            shown.is_none_or(|shown| shown.id() != id).then_some(())
        };
        if wait::until(TAKEN_WITHIN, POLL_INTERVAL, has_gone).is_none() {
            let cause =
                format!("the keys for request {id} were pressed, but its dialog is still there");
            bail!(Problem::new(cause, format!("see its pane: `tenter jump {session}`")));
        }
        Ok(())
    }
}
