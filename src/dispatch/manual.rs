//! Events that the user fires: `emit`, and the rehearsal of `test`. Their session is a scratch one,
//! so neither touches a status.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Dispatcher, Outcome, Trigger, trace};
use crate::config::Env;
use crate::event::{Accepts, Event, RunResult};
use crate::hooks::run::{Given, Runner};
use crate::hooks::tree::script::Script;
use crate::problem::Problem;
use crate::session::MessageInfo;
use crate::store::history::History;
use crate::store::journal::{self, Line, NO_SESSION};
use crate::store::{OpenRecord, Record, Store};

pub struct ManualEvent<'a> {
    pub event: Event,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub given: Option<&'a Given>,
}

/// Which scripts a rehearsal runs.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// All, or those of this name.
    Named(Option<&'a str>),
    /// The one at this path, which counts even if it is on trial.
    Example(&'a str),
    /// A script that is in no tree, and no other.
    Draft(&'a Script),
}

impl<'a> ManualEvent<'a> {
    /// A real event: the async scripts are detached, and the journal and the history get a line.
    pub fn emit(&self, env: &'a Env) -> Result<Outcome> {
        let cwd = env.cwd()?;
        let accepts = Accepts { ask: false, ..Accepts::EVERYTHING };
        let (outcome, Dispatcher { runner, mut open, .. }) = self.fire(
            env,
            (Runner::new(env, &cwd, &cwd), Trigger::User(self.given)),
            accepts,
            &cwd,
        )?;
        if let Ok(store) = Store::open(env) {
            let known = self.session.and_then(|session| store.find(session).ok());
            let id = known.as_ref().map_or(NO_SESSION, |record| &record.id);
            let event =
                Some(trace(&self.event, self.agent, None, &outcome.verdict, outcome.runs.clone()));
            // The journal only explains: the event has happened without it.
            let _ =
                journal::append_with(&store, &[Line { event, ..Line::about(id) }], open.secrets());
        }
        runner.start_queued().context("cannot start the async scripts")?;
        Ok(outcome)
    }

    /// Runs the scripts, and waits for all. It works while Tenter is off, too.
    pub fn rehearse(
        &self,
        env: &'a Env,
        accepts: Accepts,
        cwd: &Path,
        scope: Scope<'a>,
    ) -> Result<Outcome> {
        let mut runner = Runner::even_if_off(env, cwd, cwd);
        (runner.only, runner.ends_trials) = match scope {
            Scope::Named(name) => (name, false),
            Scope::Example(script) => (Some(script), true),
            Scope::Draft(script) => {
                runner.chosen = Some(vec![(script.clone(), Vec::new())]);
                (None, true)
            }
        };
        let (mut outcome, Dispatcher { runner, .. }) =
            self.fire(env, (runner, Trigger::Rehearsal(self.given)), accepts, cwd)?;
        let mut finished =
            runner.run_queued().context("cannot start the async scripts")?.into_iter();
        for run in outcome.runs.iter_mut().filter(|run| run.result == RunResult::Started) {
            *run = finished.next().context("an async script was lost")?;
        }
        Ok(outcome)
    }

    fn fire(
        &self,
        env: &Env,
        (runner, trigger): (Runner<'a>, Trigger<'a>),
        accepts: Accepts,
        cwd: &Path,
    ) -> Result<(Outcome, Dispatcher<'a>), Problem> {
        let [agent, session_id] = [self.agent, self.session].map(|name| name.map(str::to_owned));
        let open = OpenRecord::take(
            None,
            Record {
                agent,
                session_id,
                cwd: cwd.to_string_lossy().into_owned(),
                ..Record::default()
            },
        );
        let mut dispatcher =
            Dispatcher::new(open, runner, trigger, MessageInfo::silent(accepts), cwd);
        if matches!(trigger, Trigger::User(_)) {
            dispatcher.history = History::open(env).ok();
        }
        let plan = dispatcher.plan(&self.event);
        if let Some(problem) = plan.untrusted.iter().find_map(|tree| tree.obstacle(env)) {
            return Err(problem);
        }
        if let Some(name) = dispatcher.runner.only
            && plan.is_empty()
            && plan.skipped.is_empty()
            && plan.fault.is_none()
        {
            let event = self.event.name();
            let hint = format!(
                "see `tenter list --event {event}`; for a script in a sub-folder, add --command, \
                 --path or --agent"
            );
            // A script that is new in a pinned tree is not among those that run.
            let hint = plan.notices.first().cloned().unwrap_or(hint);
            return Err(Problem::new(
                format!("no script called {name:?} runs for this {event}"),
                hint,
            ));
        }
        Ok((dispatcher.fire(&self.event), dispatcher))
    }
}
