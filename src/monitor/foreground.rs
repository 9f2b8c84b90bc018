//! Finds the agent that a terminal shows, below launchers, sandboxes and programs with a pty of
//! their own.

use std::path::Path;

use itertools::Itertools;

use super::RuleBook;
use super::sandboxes::is_sandboxed;
use crate::config::SELF_NAME;
use crate::event::Time;
use crate::os::host::Host;
use crate::os::process::{Process, ProcessId};
use crate::store::{Cache, Record};

/// How many processes, such as `npx`, `env` and a sandbox, may stand between a job and its agent.
const SEARCH_DEPTH: usize = 8;
/// They have terminals that they do not show as they are. `tenter run` reads its own.
const KEEP_THEIR_TERMINALS: [&str; 8] =
    [SELF_NAME, "vi", "vim", "nvim", "emacs", "mc", "screen", "zellij"];

/// An agent's name, and its topmost process.
pub type Found = (String, Process);

/// Knows an agent by its name, or because its hooks come from that process.
pub struct Recogniser<'a> {
    rules: &'a RuleBook,
    hooked: Vec<(ProcessId, String)>,
    /// The last message of a session that has no pane yet.
    pub last_loose: Time,
}

impl<'a> Recogniser<'a> {
    pub fn new(rules: &'a RuleBook, cache: &Cache, host: &Host) -> Self {
        let live = || {
            cache.records().filter(|record| record.is_live() && !record.served && !record.nested)
        };
        let process = |record: &Record| match record.process {
            process if record.is_local(host) => process,
            _ => Some(is_sandboxed(record, host).then(|| record.find_agent())??.id),
        };
        let hooked =
            live().filter_map(|record| Some((process(record)?, record.agent.clone()?))).collect();
        let loose = live().filter(|record| record.pane.is_none() && record.process.is_some());
        let last_loose = loose.map(|record| record.touched).max().unwrap_or_default();
        Self { rules, hooked, last_loose }
    }

    fn by_hooks(&self, process: &Process) -> Option<String> {
        self.hooked.iter().find(|(id, _)| *id == process.id).map(|(_, agent)| agent.clone())
    }

    /// The topmost agent in the job that has the terminal of `shell`.
    pub fn in_front_of(&self, shell: Process) -> Option<Found> {
        let by_name = |process: &Process| Some(self.rules.recognise(process)?.agent.clone());
        search(shell, &|process| by_name(process).or_else(|| self.by_hooks(process)))
    }

    /// The same within a sandbox whose first process is `init`. What has no hooks is left to a
    /// watcher outside.
    pub fn in_sandbox(&self, init: Process) -> Option<Found> {
        search(init, &|process| self.by_hooks(process))
    }
}

fn search(shell: Process, recognise: &dyn Fn(&Process) -> Option<String>) -> Option<Found> {
    let (terminal, job) = (shell.keyboard()?, shell.foreground);
    let is_in_job = |process: &Process| match process.terminal {
        0 => process.keyboard() == Some(terminal),
        own => own == terminal && process.group == job,
    };
    let mut level: Vec<Process> = if job == shell.group {
        vec![shell]
    } else {
        // A pipeline's first process leads the job, and may be gone already.
        let parent = Process::of(job).map_or(shell.id.pid, |leader| leader.parent);
        Process::of(parent)?.children().filter(|process| process.group == job).collect()
    };
    for _ in 0..SEARCH_DEPTH {
        level.retain(is_in_job);
        if let Some(found) = level.iter().find_map(|it| Some((recognise(it)?, it.clone()))) {
            return Some(found);
        }
        let mut below = Vec::new();
        for parent in &level {
            for child in parent.children() {
                if [0, terminal].contains(&child.terminal) {
                    below.push(child);
                } else if passes_on(parent, &child)
                    && let Some(found) = search(child, recognise)
                {
                    return Some(found);
                }
            }
        }
        level = below;
    }
    None
}

/// Whether `terminal` shows what `process` draws.
pub fn is_shown_on(process: Process, terminal: &Path) -> bool {
    let lineage: Vec<Process> =
        process.lineage().take_while_inclusive(|step| !step.is_on(terminal)).collect();
    let is_passed = |(child, parent): (&Process, &Process)| {
        parent.keyboard().is_some()
            && (child.keyboard() == parent.keyboard() || passes_on(parent, child))
    };
    lineage.last().is_some_and(|top| top.is_on(terminal))
        && lineage.iter().tuple_windows().all(is_passed)
}

/// Whether the terminal of `parent` shows that of `child` and nothing else, as under `script` or
/// `sudo`.
fn passes_on(parent: &Process, child: &Process) -> bool {
    let keeps = |name: &String| {
        KEEP_THEIR_TERMINALS.contains(&name.split(['.', '-']).next().unwrap_or(name))
    };
    !parent.program_names(&parent.args()).iter().any(keeps)
        && child.terminal_size().is_none_or(|size| Some(size) == parent.terminal_size())
}
