//! How things stand in this folder, and the one thing to do next.

use anyhow::Result;

use super::connections::connected_agents;
use crate::adapter::Agent;
use crate::agents;
use crate::config::Env;
use crate::event::Status;
use crate::hooks::tree::{self, edit};
use crate::service::{doctor, sessions};
use crate::store::Row;

pub struct Standing {
    pub connected: Vec<&'static Agent>,
    /// Those that are connected, and still run no hook here.
    pub inactive: Vec<&'static Agent>,
    /// Those that are installed, and not connected.
    pub others: Vec<&'static Agent>,
    pub gates: usize,
    /// Those that have not ended.
    pub sessions: Vec<Row>,
    pub next: String,
}

pub fn standing(env: &Env) -> Result<Standing> {
    let (connected, cwd, trees) = (connected_agents(env)?, env.cwd()?, edit::trees(env)?);
    let is_other = |agent: &&Agent| {
        agent.is_installed(env) && connected.iter().all(|it| it.name != agent.name)
    };
    let others: Vec<_> = agents::ALL.iter().copied().filter(is_other).collect();
    let users = || connected.iter().copied().chain(connected.is_empty().then_some(agents::ALL[0]));
    let gates = users().map(|agent| tree::gates_in(env, agent, &cwd)).max().unwrap_or(0);
    let mut sessions = sessions::list(env, &[], false)?.rows;
    sessions.retain(|row| row.status != Status::Done);
    let untrusted = || users().find_map(|agent| tree::awaiting_trust(env, &trees, agent));
    let obstacle = |agent: &&'static Agent| Some((*agent, doctor::obstacle(env, agent, &cwd)?));
    let (inactive, obstacles): (Vec<_>, Vec<_>) = connected.iter().filter_map(obstacle).unzip();
    let next = if let Some(problem) = env.off_problem().or_else(untrusted) {
        problem.sentence()
    } else if connected.is_empty() && others.is_empty() {
        "Install a coding agent, or watch `tenter demo`, which needs none.".to_owned()
    } else if connected.is_empty() {
        "Run `tenter connect` to set Tenter up, or watch `tenter demo` first.".to_owned()
    } else if sessions.iter().any(Row::needs_user) {
        "Run `tenter board` to see who needs you.".to_owned()
    } else if let Some(obstacle) = obstacles.first() {
        obstacle.sentence()
    } else if sessions.iter().any(|row| row.unguarded.is_some()) {
        "A session is unguarded. `tenter status` says why.".to_owned()
    } else if gates == 0 {
        "Nothing guards your agents yet. `tenter connect` offers the usual guards.".to_owned()
    } else if sessions.is_empty() {
        "Start an agent as you always do. `tenter board` then shows it.".to_owned()
    } else {
        "Nobody needs you. `tenter board` follows the agents at work.".to_owned()
    };
    Ok(Standing { connected, inactive, others, gates, sessions, next })
}
