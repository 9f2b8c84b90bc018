//! The processes that an agent's commands have left running.

use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;

use crate::config::SELF_NAME;
use crate::os::process::{Process, ProcessId};

/// Those that `started` in that time: below the agent, and orphans that work in one of its
/// `places`.
pub fn left_by(
    agent: Option<Process>,
    started: &RangeInclusive<u64>,
    places: &[String],
) -> Vec<ProcessId> {
    let own = Process::of(std::process::id()).into_iter().flat_map(Process::lineage).collect_vec();
    let is_ours = |process: &Process| process.name == SELF_NAME;
    let is_new = |process: &Process| {
        started.contains(&process.id.started)
            && !is_ours(process)
            && own.iter().all(|own| own.id != process.id)
    };
    let (mut jobs, mut below) =
        (Vec::new(), agent.iter().flat_map(Process::children).collect_vec());
    while let Some(process) = below.pop() {
        below.extend(process.children().filter(|_| !is_ours(&process)));
        if is_new(&process) && !is_idle_shell(&process) {
            jobs.push(process.id);
        }
    }
    // An orphan is taken in by the first process, or by one above the agent.
    let terminal = agent.as_ref().map_or(0, |agent| agent.terminal);
    let above = agent.map_or_else(|| own.clone(), |agent| agent.lineage().skip(1).collect());
    let adopters = above.into_iter().chain(Process::of(1)).unique_by(|process| process.id);
    let is_there = |cwd: &Path| places.iter().any(|place| cwd.starts_with(place));
    let orphans = adopters.flat_map(|adopter| adopter.children()).filter(|process| {
        // Droid leaves one after each command. Without a shell above it, nothing follows it.
        is_new(process)
            && process.name != "sleep"
            && [0, terminal].contains(&process.terminal)
            && process.cwd().is_some_and(|cwd| is_there(&cwd))
    });
    jobs.extend(orphans.map(|process| process.id));
    jobs
}

/// Some agents keep one shell for all their commands.
fn is_idle_shell(process: &Process) -> bool {
    let args = process.args();
    process.is_shell(&args) && args.iter().skip(1).all(|word| word.starts_with('-'))
}
