//! The history in figures: time by day and project, blocks, approvals and slow scripts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::Filter;
use super::approvals::Approvals;
use super::sessions::{Clock, TimeSpent};
use crate::config::Env;
use crate::event::Time;
use crate::problem::Problem;
use crate::store::history::{Entry, Query};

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
    /// By the start of the day, and then by project.
    days: BTreeMap<Time, BTreeMap<String, Day>>,
    /// The day of the latest time, which the next is likely to share.
    today: Range<Time>,
    blocked: BTreeMap<(String, String), Block>,
    scripts: BTreeMap<(String, String), ScriptTime>,
    clock: Clock,
    approvals: Approvals,
}

impl Tally {
    fn span_of_day(&mut self, time: Time) -> Range<Time> {
        if !self.today.contains(&time) {
            self.today = time.day();
        }
        self.today.clone()
    }

    fn day(&mut self, time: Time, project: &str) -> &mut Day {
        let start = self.span_of_day(time).start;
        let projects = self.days.entry(start).or_default();
        if !projects.contains_key(project) {
            let day = time.local().date().to_string();
            let first = Day { day, project: project.to_owned(), ..Day::default() };
            return projects.entry(project.to_owned()).or_insert(first);
        }
        projects.get_mut(project).expect("it was just seen")
    }

    fn take(&mut self, env: &Env, skimmed: &Entry) {
        let needs_its_call = skimmed.verdict == "block" || self.approvals.concern(skimmed);
        let whole = needs_its_call.then(|| Entry::parse(skimmed.json.as_bytes()).ok()).flatten();
        let entry = whole.as_ref().unwrap_or(skimmed);
        for (activity, mut from, to) in self.clock.advance(entry) {
            while from < to {
                let end = to.min(self.span_of_day(from).end);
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
        if needs_its_call {
            self.approvals.take(env, entry);
        }
    }
}

pub fn summarise(env: &Env, filter: &Filter) -> Result<(Summary, Vec<Problem>)> {
    let mut tally = Tally::default();
    let problems = filter.each(env, Query::SKIM, |entry| tally.take(env, entry))?;
    let block = |((project, gate), sums)| Block { project, gate, ..sums };
    let script = |((project, script), sums)| ScriptTime { project, script, ..sums };
    let (blocked, scripts) =
        (tally.blocked.into_iter().map(block), tally.scripts.into_iter().map(script));
    let summary = Summary {
        days: tally.days.into_values().flat_map(BTreeMap::into_values).collect(),
        blocked: blocked.sorted_by_key(|block| Reverse(block.count)).take(TOP).collect(),
        approvals: tally.approvals.most_frequent().take(TOP).collect(),
        scripts: scripts.sorted_by_key(|time| Reverse(time.total_ms)).take(TOP).collect(),
    };
    Ok((summary, problems))
}
