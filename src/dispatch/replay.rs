//! Puts a past tool call before the gates again. Nothing else runs, and nothing is recorded.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::value::RawValue;

use super::{Dispatcher, Trigger};
use crate::adapter::Agent;
use crate::config::Env;
use crate::event::{Accepts, Event, Time, Tool, Verdict};
use crate::hooks::run::{Payload, Runner};
use crate::hooks::tree::script::Script;
use crate::session::MessageInfo;
use crate::store::{OpenRecord, Record};

pub struct PastCall {
    pub agent: &'static Agent,
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub model: Option<String>,
    pub time: Time,
    pub cwd: PathBuf,
    pub tool: Arc<Tool>,
}

/// What the gates of `project` say to each of one session's calls, in order. `chosen` gates take
/// their place. Each verdict comes with the call as the gates got it.
pub fn judge<'a>(
    env: &Env,
    project: &Path,
    chosen: Option<&[(Script, Vec<String>)]>,
    calls: impl Iterator<Item = &'a PastCall>,
) -> Vec<(Verdict, Arc<Tool>)> {
    let mut verdicts = Vec::new();
    for ((cwd, _), calls) in &calls.chunk_by(|call| (&call.cwd, call.agent.name)) {
        let calls = calls.collect_vec();
        let agent = calls[0].agent;
        let reread = |tool: &Tool, input: &RawValue| {
            agent.tool(env, cwd, (tool.id.clone(), tool.name.clone()), Some(input))
        };
        let mut runner = Runner::even_if_off(env, cwd, project);
        runner.chosen = chosen.map(|gates| moved(gates, project, &runner.project));
        (runner.ends_trials, runner.reread) = (chosen.is_some(), Some(&reread as _));
        runner.listed = Some(RefCell::default());
        for call in calls {
            let record = Record {
                agent: Some(agent.name.to_owned()),
                session_id: call.session.clone(),
                model: call.model.clone(),
                cwd: project.to_string_lossy().into_owned(),
                ..Record::default()
            };
            let accepts = Accepts { input: true, ..Accepts::EVERYTHING };
            let info =
                MessageInfo { subagent: call.subagent.as_deref(), ..MessageInfo::silent(accepts) };
            let open = OpenRecord::take(None, record);
            let mut dispatcher = Dispatcher::new(open, runner, Trigger::Rehearsal(None), info, cwd);
            let event = Event::ToolUse { tool: call.tool.clone() };
            let (plan, verdict, _) = dispatcher.with_payload(&event, |this, payload| {
                this.run_gates(&Payload { time: &call.time.to_string(), ..*payload })
            });
            verdicts.push((verdict, plan.tool(&event).unwrap_or(&call.tool).clone()));
            runner = dispatcher.runner;
        }
    }
    verdicts
}

/// The gates as they run in the worktree of a call, where their globs start.
fn moved(gates: &[(Script, Vec<String>)], from: &Path, to: &Path) -> Vec<(Script, Vec<String>)> {
    let mut gates = gates.to_vec();
    for (gate, _) in &mut gates {
        if let Ok(inside) = gate.workdir.strip_prefix(from) {
            gate.workdir = to.iter().chain(inside).collect();
        }
    }
    gates
}
