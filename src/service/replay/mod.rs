//! Puts a project's past tool calls before today's gates, and tells where the verdict would differ.

mod from_history;
mod from_transcripts;
mod gates;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;

use crate::config::{Env, Repository};
use crate::dispatch::replay::{PastCall, judge};
use crate::event::{Time, Tool};
use crate::hooks::tree::edit;
use crate::hooks::tree::script::Script;
use crate::os::files;
use crate::problem::Problem;

/// From the weakest to the strongest.
const VERDICTS: [&str; 4] = ["pass", "allow", "ask", "block"];

/// What became of a call at the time.
#[derive(Default, Clone)]
struct Then {
    /// Its place in [`VERDICTS`].
    strength: usize,
    /// The scripts behind that verdict, by their paths in their trees.
    gates: Vec<String>,
    /// `None` if only a transcript tells of the call.
    had_dialog: Option<bool>,
    /// The call as it is stored, if it has marks. Gates get each as one word.
    marked: Option<Arc<Tool>>,
}

/// The calls to replay, and what had to be left out.
#[derive(Default)]
struct Past {
    calls: Vec<(PastCall, Then)>,
    left_out: Vec<Problem>,
}

pub struct Difference {
    pub call: PastCall,
    /// With its facts.
    pub tool: Arc<Tool>,
    pub was: &'static str,
    pub verdict: &'static str,
    pub reason: Option<String>,
}

#[derive(Default)]
pub struct Replay {
    pub project: PathBuf,
    pub calls: usize,
    /// Oldest first.
    pub differences: Vec<Difference>,
    /// How many approval dialogs the history knows of, and how many of them would not have opened.
    pub dialogs: usize,
    pub spared: usize,
    /// Calls that would be approved, and of which it is not known whether they had a dialog.
    pub perhaps_spared: usize,
    pub notes: Vec<Problem>,
}

fn strength(verdict: &str) -> usize {
    VERDICTS.iter().position(|known| *known == verdict).unwrap_or(0)
}

/// `names` are of the gates to ask. Without any, all that apply are.
pub fn replay(
    env: &Env,
    names: &[String],
    since: Option<Time>,
    from_transcripts: bool,
) -> Result<Replay> {
    let scratch =
        tempfile::TempDir::with_prefix("tenter-").context("cannot make a scratch folder")?;
    let mut env = env.clone();
    env.scratch = Some(scratch.path().to_owned());
    let project = Repository::project_of(&env, &files::resolve(&env.cwd()?));
    let chosen = gates::choose(&env, names, &project, scratch.path())?;
    let chosen = Some(chosen.as_slice()).filter(|_| !names.is_empty());
    let mut past = from_history::read(&env, &project, since.unwrap_or_default())?;
    if from_transcripts {
        past = from_transcripts::read(&env, &project, since.unwrap_or_default(), &past);
    }
    let mut notes = past.left_out;
    if chosen.is_none() {
        notes.extend(edit::trees(&env)?.iter().filter_map(|tree| tree.obstacle(&env)));
    }
    // A gate may keep state for a session, so its calls go in order.
    let sessions = past
        .calls
        .into_iter()
        .into_group_map_by(|(call, _)| (call.agent.name, call.session.clone()));
    let sessions: Vec<_> = sessions.into_values().collect();
    let judge_all = |calls: &Vec<(PastCall, Then)>| {
        judge(&env, &project, chosen, calls.iter().map(|(call, _)| call))
    };
    let verdicts: Vec<_> = sessions.par_iter().with_max_len(1).map(judge_all).collect();

    let mut replay = Replay { project, notes, ..Replay::default() };
    for ((call, then), (verdict, tool)) in
        sessions.into_iter().flatten().zip(verdicts.into_iter().flatten())
    {
        // Gates that were not asked would say what they said then.
        let stands = chosen.is_some_and(|chosen| !is_behind(chosen, &then));
        let now = VERDICTS[strength(verdict.word()).max(if stands { then.strength } else { 0 })];
        let is_approved = now == "allow" && call.agent.abilities.accepts().allow;
        replay.calls += 1;
        replay.dialogs += usize::from(then.had_dialog == Some(true));
        replay.spared += usize::from(then.had_dialog == Some(true) && is_approved);
        replay.perhaps_spared += usize::from(then.had_dialog.is_none() && is_approved);
        let (was, reason) = (VERDICTS[then.strength], verdict.reason().map(str::to_owned));
        if now != was {
            let mut tool = tool;
            if let Some(Tool { command, input, .. }) = then.marked.as_deref().cloned() {
                tool = Tool { command, input, ..Arc::unwrap_or_clone(tool) }.into();
            }
            replay.differences.push(Difference { call, tool, was, verdict: now, reason });
        }
    }
    replay.differences.sort_by_key(|difference| difference.call.time);
    Ok(replay)
}

/// Whether the verdict of that time came from `chosen` alone.
fn is_behind(chosen: &[(Script, Vec<String>)], then: &Then) -> bool {
    !then.gates.is_empty()
        && then.gates.iter().all(|gate| chosen.iter().any(|(own, _)| own.answers_to(gate)))
}
