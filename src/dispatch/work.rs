//! Notes when a session is at work. The live trees are judged just before that time and at its end,
//! so that the agent's changes are told from the user's.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Dispatcher, jobs};
use crate::config::{Env, Repository};
use crate::event::{Report, State, ToolKind};
use crate::hooks::tree::Tree;
use crate::hooks::tree::trust::Work;
use crate::os::files;
use crate::os::process::Process;
use crate::store::AtWork;
use crate::text;

/// The processes' own clock.
fn now() -> Option<u64> {
    Process::of(std::process::id()).map(|own| own.id.started)
}

impl Dispatcher<'_> {
    /// Takes the reports of a message that has been answered.
    pub(super) fn follow_work(&mut self, env: &Env, reports: &[Report]) {
        let (passed, is_own) = (self.answer.block_reason().is_none(), self.info.subagent.is_none());
        for report in reports {
            match report {
                Report::Started { .. } => self.open.record.at_work = None,
                Report::Prompt { .. } if passed => self.begin_work(env),
                Report::ToolCall(tool) if passed => {
                    let place = text::fingerprint(&self.runner.project);
                    if self.open.record.at_work.as_ref().is_none_or(|work| work.place != place) {
                        self.begin_work(env);
                    }
                    let work = self.open.record.at_work.get_or_insert_default();
                    work.has_stopped &= !is_own;
                    if tool.kind == ToolKind::Shell {
                        work.first_command = work.first_command.or_else(now);
                        work.open_commands += 1;
                    }
                }
                Report::ToolDone { tool, .. } if tool.kind == ToolKind::Shell => {
                    if let Some(work) = &mut self.open.record.at_work {
                        (work.open_commands, work.last_result) =
                            (work.open_commands.saturating_sub(1), now());
                    }
                }
                Report::Stop { .. } if passed && is_own => self.stop_work(env),
                Report::Interrupted | Report::ApiFailed { fatal: true, .. } if is_own => {
                    self.stop_work(env);
                }
                Report::SubagentStopped { .. }
                    if passed
                        && self
                            .open
                            .record
                            .at_work
                            .as_ref()
                            .is_some_and(|work| work.has_stopped) =>
                {
                    self.stop_work(env);
                }
                Report::Ended { .. } => self.end_work(env),
                _ => {}
            }
        }
    }

    fn judge_trees(&self, env: &Env) -> Vec<PathBuf> {
        Tree::judge_live(env, &self.cwd, Path::new(&self.open.record.cwd))
    }

    fn begin_work(&mut self, env: &Env) {
        let (trees, record) = (self.judge_trees(env), &mut self.open.record);
        let folders = [self.cwd.as_path(), Path::new(&record.cwd)].map(files::resolve);
        let places = folders.iter().dedup().flat_map(|folder| {
            [Repository::project_of(env, folder), Repository::identity_of(env, folder)]
        });
        let begin = |state| {
            Work::in_state(state).begin(
                &record.id,
                record.own_process(),
                &places.collect_vec(),
                &trees,
            )
        };
        // What could not be noted is tried again at the next call.
        let is_noted = env.state_dir().map(begin).is_ok_and(|noted| noted.is_ok());
        let place = if is_noted { text::fingerprint(&self.runner.project) } else { 0 };
        record.at_work =
            Some(AtWork { place, has_stopped: false, ..record.at_work.take().unwrap_or_default() });
    }

    /// The turn has ended, though subagents may go on.
    pub(super) fn stop_work(&mut self, env: &Env) {
        if self.open.record.state() == State::Background {
            self.open.record.at_work.get_or_insert_default().has_stopped = true;
        } else {
            self.end_work(env);
        }
    }

    fn end_work(&mut self, env: &Env) {
        self.judge_trees(env);
        let record = &mut self.open.record;
        let work = record.at_work.take().unwrap_or_default();
        // What started after the last command's result is the agent's own, such as its status line.
        let last = work.last_result.filter(|_| work.open_commands == 0).unwrap_or(u64::MAX);
        let jobs = |places: &[String]| {
            let find = |first| jobs::left_by(record.find_agent(), &(first..=last), places);
            work.first_command.map(find).unwrap_or_default()
        };
        // If this fails the session stays at work, and changes wait.
        let _ = env.state_dir().map(|state| Work::in_state(state).end(&record.id, jobs));
    }
}
