//! The history in figures: time by day and project, blocks, approvals and slow scripts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::Filter;
use super::approvals::Approvals;
use super::sessions::{Clock, TimeSpent};
use crate::config::Env;
use crate::event::Time;
use crate::problem::Problem;
use crate::store::history::Entry;

pub use super::approvals::Approval;

/// How many rows each ranking has.
const TOP: usize = 10;

#[derive(Serialize)]
pub struct Summary {
    pub days: Vec<Day>,
    pub blocked: Vec<Block>,
    pub approvals: Vec<Approval>,
    pub scripts: Vec<ScriptTime>,
}

/// One project on one day of the user's time zone.
#[derive(Default, Serialize)]
pub struct Day {
    pub day: String,
    pub project: String,
    #[serde(flatten)]
    pub time: TimeSpent,
    pub calls: usize,
    pub blocked: usize,
}

/// The blocks of one gate in one project.
#[derive(Default, Serialize)]
pub struct Block {
    pub project: String,
    pub gate: String,
    pub count: usize,
    /// What it blocked last.
    pub last: String,
}

#[derive(Default, Serialize)]
pub struct ScriptTime {
    pub project: String,
    pub script: String,
    pub runs: usize,
    pub total_ms: u64,
    pub longest_ms: u64,
}

#[derive(Default)]
struct Tally {
    days: BTreeMap<(String, String), Day>,
    blocked: BTreeMap<(String, String), Block>,
    scripts: BTreeMap<(String, String), ScriptTime>,
    clock: Clock,
    approvals: Approvals,
}

impl Tally {
    fn day(&mut self, time: Time, project: &str) -> &mut Day {
        self.days.entry((time.local().date().to_string(), project.to_owned())).or_default()
    }

    fn take(&mut self, env: &Env, entry: &Entry) {
        for (activity, mut from, to) in self.clock.advance(entry) {
            while from < to {
                let midnight = from.local().tomorrow().and_then(|next| next.start_of_day());
                let end =
                    midnight.map_or(to, |next| to.min(Time(next.timestamp().as_millisecond())));
                self.day(from, &entry.project).time.add((activity, from, end));
                from = end;
            }
        }
        if entry.event == "tool_use" {
            self.day(entry.at, &entry.project).calls += 1;
        }
        let runs = entry.runs();
        if entry.verdict == "block" {
            self.day(entry.at, &entry.project).blocked += 1;
            let reason = entry.verdict_reason.as_deref().unwrap_or_default();
            let mut names = runs.iter().filter_map(|run| run.script.rsplit('/').next());
            let gate = names.find(|name| reason.contains(&format!("{name}: ")));
            let gate = gate.unwrap_or_else(|| reason.split(": ").next().unwrap_or_default());
            let block =
                self.blocked.entry((entry.project.to_string(), gate.to_owned())).or_default();
            (block.count, block.last) = (block.count + 1, entry.about());
        }
        for (script, ms) in runs.into_iter().filter_map(|run| Some((run.script, run.ms?))) {
            let time = self.scripts.entry((entry.project.to_string(), script)).or_default();
            (time.runs, time.total_ms, time.longest_ms) =
                (time.runs + 1, time.total_ms + ms, time.longest_ms.max(ms));
        }
        self.approvals.take(env, entry);
    }
}

pub fn summarise(env: &Env, filter: &Filter) -> Result<(Summary, Vec<Problem>)> {
    let mut tally = Tally::default();
    let problems = filter.each(env, |entry| tally.take(env, entry))?;
    let day = |((day, project), sums)| Day { day, project, ..sums };
    let block = |((project, gate), sums)| Block { project, gate, ..sums };
    let script = |((project, script), sums)| ScriptTime { project, script, ..sums };
    let (blocked, scripts) =
        (tally.blocked.into_iter().map(block), tally.scripts.into_iter().map(script));
    let summary = Summary {
        days: tally.days.into_iter().map(day).collect(),
        blocked: blocked.sorted_by_key(|block| Reverse(block.count)).take(TOP).collect(),
        approvals: tally.approvals.most_frequent().take(TOP).collect(),
        scripts: scripts.sorted_by_key(|time| Reverse(time.total_ms)).take(TOP).collect(),
    };
    Ok((summary, problems))
}
