//! Events that the user fires: `emit`, and the rehearsal of `test`. Neither touches a status.

use anyhow::{Context, Result};

use crate::config::Env;
use crate::event::{Mode, Run, Takes, Verdict};
use crate::hooks::{Engine, Occasion, Plan, Script};
use crate::problem::Problem;
use crate::store::Shelf;
use crate::store::journal::{self, Line, NO_SESSION};

#[derive(Debug, Default)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The event's scripts, then those of the `hook_failed` that it caused.
    pub runs: Vec<Run>,
    pub notices: Vec<String>,
    pub unsure: Option<String>,
}

/// A real event: the async scripts are detached, and the journal gets a line.
pub fn emit(env: &Env, occasion: &Occasion) -> Result<Outcome> {
    let mut engine = Engine::new(env, occasion.cwd, occasion.start);
    let takes = Takes { ask: false, ..Takes::EVERYTHING };
    let outcome = fire(env, &mut engine, occasion, takes, None)?;
    if let Ok(shelf) = Shelf::open(env) {
        let known = occasion.session.and_then(|session| shelf.find(session).ok());
        let id = known.as_ref().map_or(NO_SESSION, |record| &record.id);
        let event = Some(super::trace(occasion, None, &outcome.verdict, outcome.runs.clone()));
        // The journal only explains: the event has happened without it.
        let _ = journal::append(&shelf, &[Line { event, ..Line::about(id) }]);
    }
    engine.launch().context("cannot start the async scripts")?;
    Ok(outcome)
}

/// Runs the scripts, or the `only` one, and waits for all. It works while Tenter is off, too.
pub fn rehearse(env: &Env, occasion: &Occasion, takes: Takes, only: Option<&str>) -> Result<Outcome> {
    let mut engine = Engine::even_if_off(env, occasion.cwd, occasion.start);
    let mut outcome = fire(env, &mut engine, occasion, takes, only)?;
    let mut finished = engine.rehearse().context("cannot start the async scripts")?.into_iter();
    for run in outcome.runs.iter_mut().filter(|run| run.mode != Mode::Sync && run.result == "started") {
        *run = finished.next().context("an async script was lost")?;
    }
    Ok(outcome)
}

fn fire(
    env: &Env,
    engine: &mut Engine,
    occasion: &Occasion,
    takes: Takes,
    only: Option<&str>,
) -> Result<Outcome> {
    let mut plan = engine.plan(occasion);
    if let Some(problem) = plan.untrusted.iter().find_map(|tree| tree.obstacle(env)) {
        return Err(problem.into());
    }
    if let Some(name) = only {
        keep_only(&mut plan, name, occasion.event.name())?;
    }
    let (verdict, mut runs) = engine.judge(&plan, occasion, takes, super::deadline(takes));
    runs.extend(engine.follow(&plan, occasion, &verdict));
    let unsure = plan.unsure(occasion.event).map(str::to_owned);
    runs.extend(plan.skipped);
    if let Some(mut failed) =
        verdict.failure.as_ref().filter(|_| only.is_none()).and_then(|failure| occasion.event.failed(failure))
    {
        if let crate::event::Event::HookFailed { tool: tool @ None, .. } = &mut failed {
            *tool = occasion.tool().cloned().map(Into::into);
        }
        // The block stands, whatever keeps these scripts from running.
        let followed = fire(env, engine, &Occasion { event: &failed, given: None, ..*occasion }, takes, None);
        runs.extend(followed.map(|outcome| outcome.runs).unwrap_or_default());
    }
    Ok(Outcome { verdict, runs, notices: plan.notices, unsure })
}

fn keep_only(plan: &mut Plan, name: &str, event: &str) -> Result<(), Problem> {
    for scripts in [&mut plan.gates, &mut plan.followers, &mut plan.watchers] {
        scripts.retain(|script: &Script| script.answers_to(name));
    }
    plan.skipped.retain(|run| run.script.ends_with(name));
    if plan.is_empty() && plan.skipped.is_empty() && plan.fault.is_none() {
        let mend = format!(
            "see `tenter list --event {event}`; for a script in a sub-folder, add --command, --path or --agent"
        );
        // A script that is new in a pinned tree is not among those that run.
        let mend = plan.notices.first().cloned().unwrap_or(mend);
        return Err(Problem::new(format!("no script called {name:?} runs for this {event}"), mend));
    }
    Ok(())
}
