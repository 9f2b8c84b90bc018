//! What `tenter run --strict` checks before the agent starts, and after it has ended.

use anyhow::{Result, bail};

use crate::adapter::Agent;
use crate::config::Env;
use crate::connect::{Launch, Site};
use crate::event::Time;
use crate::hooks::tree::edit;
use crate::problem::Problem;
use crate::store::{Record, Store};

/// Fails unless the gates of this folder, as they stand, will run in `launch`.
pub fn prepare(agent: &Agent, site: &Site, launch: &mut Launch) -> Result<()> {
    let (env, cwd) = (site.env, site.env.cwd()?);
    let trees = edit::trees(env)?;
    if let Some(problem) =
        env.off_problem().or_else(|| trees.iter().find_map(|it| it.obstacle(env)))
    {
        bail!(problem);
    }
    match agent.approve {
        Some(approve) => approve(site, &cwd, launch)?,
        None => (agent.obstacles)(site, &cwd).into_iter().next().map_or(Ok(()), Err)?,
    }
    Ok(())
}

/// Why the sessions that this process has launched since `start` do not pass.
pub fn faults(env: &Env, agent: &Agent, start: Time) -> Result<Vec<Problem>> {
    let store = Store::open(env)?;
    let is_own = |record: &Record| {
        record.ancestors.contains(&std::process::id()) && record.touched >= start && !record.nested
    };
    let own: Vec<Record> = store.current().into_iter().chain(store.past()).filter(is_own).collect();
    let mut faults = Vec::new();
    if !own.iter().any(|record| record.guarded && record.agent.as_deref() == Some(agent.name)) {
        let cause = format!("the session was unguarded: no hook of {} arrived", agent.title);
        faults.push(Problem::new(cause, "check its arguments, and run `tenter doctor`"));
    }
    for record in &own {
        let (watch, hint) = (&record.session.watch, format!("see `tenter why {}`", record.id));
        let unguarded =
            watch.sign.iter().map(|it| format!("the session was unguarded: {}", it.why));
        let failing = watch.failing_gate.iter();
        let failing = failing.map(|gate| format!("the end-of-turn gate {gate} was still failing"));
        faults.extend(unguarded.chain(failing).map(|cause| Problem::new(cause, &hint)));
    }
    Ok(faults)
}
