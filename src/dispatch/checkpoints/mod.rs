//! Has a checkpoint taken around each turn, and notes when each call that may write runs.

mod order;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::{Dispatcher, Outcome, Seen};
use crate::checkpoint::Makers;
use crate::checkpoint::calls::{self, Line, Moment, Named, Reach};
use crate::config::{HistorySettings, Repository};
use crate::event::{Decision, Event, Mode, Report, Run, RunResult, State, Time, Tool, ToolKind};
use crate::facts::{line, programs};
use crate::os::files;
use crate::text;
use order::{Task, notice};

pub use order::COMMAND;
pub use worker::serve;

/// How long a prompt, or the end of a turn, waits for its checkpoint. That then goes on in the
/// background.
const BRIEFLY: Duration = Duration::from_secs(2);
/// How long a call that may write waits for it, or a script that needs to know what has changed.
const AT_MOST: Duration = Duration::from_secs(15);
/// At the end of a session, and on a disk that has been too slow before.
const HARDLY: Duration = Duration::from_millis(250);
/// Beyond this many, a call's files count as unnamed.
const MAX_NAMED: usize = 1000;
const MAX_PATHS: usize = 500;

#[derive(Clone, Copy)]
pub struct Checkpointer {
    /// A turn outlasts its session, so without a history it has no prompt.
    keeps_prompts: bool,
    /// How long the call ran whose result this message has.
    duration: Option<Duration>,
}

fn reach_of(tool: &Tool) -> Option<Reach> {
    match tool.kind {
        ToolKind::Edit
            if !tool.has_unseen_paths && !tool.paths.is_empty() && tool.cut_paths.is_empty() =>
        {
            Some(Reach::Edit)
        }
        ToolKind::Edit | ToolKind::Shell | ToolKind::Mcp => Some(Reach::Command),
        ToolKind::Other if tool.unsure.is_some() => Some(Reach::Command),
        _ => None,
    }
}

fn line_about(tool: &Tool, moment: Moment, reach: Reach) -> Line {
    Line {
        moment,
        reach,
        call: (tool.id.as_ref().map(text::fingerprint), tool.key()),
        ..Line::default()
    }
}

impl Dispatcher<'_> {
    pub(super) fn start_checkpoints(
        &mut self,
        settings: HistorySettings,
        duration: Option<Duration>,
    ) {
        // An agent that a hook has started works within another's turn.
        let is_wanted =
            settings.checkpoints && !self.open.record.nested && self.open.store.is_some();
        if settings.is_unknown {
            self.open.record.session.post_notice_once(&notice("config.toml has a mistake"));
        }
        self.checkpointer =
            is_wanted.then_some(Checkpointer { keeps_prompts: !settings.is_off(), duration });
        if let Some(store) = self.open.store {
            let (record, project) = (&self.open.record, self.runner.project.clone());
            let turn =
                Some(record.checkpoints.turn).filter(|turn| !is_wanted && *turn != Time::default());
            self.runner.record = Box::new(Makers::new(store, record.id.clone(), project, turn));
        }
    }

    /// Takes a report whose events have been fired. `last` is what came of the last one.
    pub(super) fn follow_turn(&mut self, report: &Report, last: &Outcome) {
        let (has_passed, is_own) =
            (self.answer.block_reason().is_none(), self.info.subagent.is_none());
        match report {
            Report::Prompt { text } if has_passed && is_own => self.begin_turn(text),
            Report::ToolCall(tool) if has_passed => {
                let tool =
                    self.answer.rewritten.as_ref().or(last.tool.as_ref()).unwrap_or(tool).clone();
                if let Some(reach) = reach_of(&tool) {
                    self.begin_call(&tool, reach);
                }
            }
            Report::Permission(tool) if self.answer.decision != Decision::Allow => {
                let moment = if has_passed { Moment::Dialog } else { Moment::End };
                if let Some(reach) = reach_of(tool) {
                    self.note(Line { has_failed: !has_passed, ..line_about(tool, moment, reach) });
                }
            }
            Report::ToolDone { tool, ok, .. } => self.end_call(tool, *ok, &last.runs),
            Report::Stop { .. } if is_own => {
                if last.runs.iter().any(|run| run.mode != Mode::Async) {
                    self.note(Line { moment: Moment::End, reach: Reach::Gates, ..Line::default() });
                }
                if has_passed && !self.open.record.session.has_subagents() {
                    self.end_turn(Moment::Stop, None);
                }
            }
            Report::SubagentStopped { .. } if self.open.record.state() == State::Finished => {
                self.end_turn(Moment::Stop, None);
            }
            Report::Interrupted if is_own => self.end_turn(Moment::Cut, None),
            Report::ApiFailed { fatal: true, .. } if is_own => self.end_turn(Moment::Stop, None),
            Report::Ended { .. } => self.end_turn(Moment::Over, None),
            _ => {}
        }
    }

    pub(super) fn follow_derived(&mut self, events: &[Event], seen: Seen) {
        let ends = events.iter().any(|event| {
            matches!(
                event,
                Event::AgentIdle { .. }
                    | Event::AgentCancelled {}
                    | Event::ApiError { .. }
                    | Event::SessionEnd { .. }
            )
        });
        if ends && !self.open.record.session.is_in_a_turn() {
            self.start_checkpoints(HistorySettings::load(self.runner.env), None);
            // What the daemon tells of late, it has not seen end.
            let moment =
                if Time::now().since(seen.at) < BRIEFLY { Moment::Cut } else { Moment::Over };
            self.end_turn(moment, Some(seen.at.since(seen.since)));
        }
    }

    /// Adds to the end of a turn the files that its commands have changed.
    pub(super) fn add_changed_paths(&mut self, event: &mut Event) {
        if !matches!(event, Event::AgentComplete { .. }) || self.info.subagent.is_some() {
            return;
        }
        let (plan, has_commands) = (self.plan(event), self.open.record.checkpoints.has_commands);
        let patience = if plan.is_empty() { BRIEFLY } else { AT_MOST };
        let changed = if plan.has_gates() || self.open.record.session.has_subagents() {
            // The turn may go on.
            self.note(Line { moment: Moment::Start, reach: Reach::Gates, ..Line::default() });
            self.order(Task::Look, patience)
        } else {
            self.note(Line { moment: Moment::Stop, ..Line::default() });
            let changed = self.order(Task::End { is_awaited: !plan.is_empty() }, patience);
            self.rest();
            changed
        };
        let Event::AgentComplete { paths, unsure, .. } = event else { return };
        if has_commands && (changed.is_none() || self.open.record.checkpoints.has_gap) {
            unsure.get_or_insert_with(|| {
                "its list of paths lacks what commands changed, since no checkpoint was ready"
                    .to_owned()
            });
        }
        let known = paths.iter().map(|path| files::resolve(path.as_ref())).collect_vec();
        paths.extend(
            changed
                .into_iter()
                .flatten()
                .filter(|path| !known.iter().any(|known| known == Path::new(path))),
        );
        if paths.len() > MAX_PATHS {
            paths.truncate(MAX_PATHS);
            unsure.get_or_insert_with(|| "its list of paths was cut: only 500 are kept".to_owned());
        }
    }

    fn begin_turn(&mut self, prompt: &str) {
        // Hidden first, since a secret that is cut in two is no longer found.
        let prompt = prompt.trim_start();
        let start =
            self.open.secrets().hide(&prompt[..prompt.floor_char_boundary(16 << 10)]).into_inner();
        let task = text::one_line(start.lines().next().unwrap_or_default(), 200);
        self.open.record.task =
            self.open.record.task.take().or(Some(task).filter(|task| !task.is_empty()));
        let keeps_prompts =
            self.checkpointer.is_some_and(|checkpointer| checkpointer.keeps_prompts);
        let prompt = text::one_line(if keeps_prompts { &start } else { "" }, 80);
        self.note(Line { moment: Moment::Over, ..Line::default() });
        self.go_to_work();
        let state = &mut self.open.record.checkpoints;
        (state.turn, state.places) = (
            Time::now().max(state.turn.plus(Duration::from_millis(1))),
            vec![text::fingerprint(&self.runner.project)],
        );
        self.order(
            Task::Begin { prompt: Some(prompt), places: vec![calls::absolute(&self.cwd)] },
            BRIEFLY,
        );
    }

    fn go_to_work(&mut self) {
        let state = &mut self.open.record.checkpoints;
        if state.places.is_empty() {
            (state.since, state.has_commands, state.has_gap) = (Time::now(), false, false);
        }
        if state.turn == Time::default() {
            state.turn = Time::now();
        }
    }

    fn begin_call(&mut self, tool: &Arc<Tool>, reach: Reach) {
        self.go_to_work();
        self.open.record.checkpoints.has_commands |= reach == Reach::Command;
        let (own, state) =
            (text::fingerprint(&self.runner.project), &mut self.open.record.checkpoints);
        let mut places: Vec<PathBuf> =
            (!state.places.contains(&own)).then(|| self.cwd.clone()).into_iter().collect();
        state.places.extend((!places.is_empty()).then_some(own));
        if self.checkpointer.is_none() {
            return;
        }
        let tool = self.with_writes(tool);
        let mut files = self.named_by(&tool);
        let commands = tool.facts.iter().flat_map(|facts| facts.commands.iter().flatten());
        let folders = commands.filter_map(|command| command.folder.as_deref());
        let folders = folders
            .chain(tool.workdir.as_deref().map(Path::new))
            .filter(|folder| *folder != self.cwd)
            .map(files::resolve);
        let parents =
            files.iter().filter_map(|file| file.path.as_path().parent().map(Path::to_owned));
        for folder in folders.chain(parents).unique().collect_vec() {
            let known = &mut self.open.record.checkpoints.places;
            if let Some(root) = Repository::containing(&folder)
                .map(|found| found.root)
                .filter(|root| !known.contains(&text::fingerprint(root)))
            {
                known.push(text::fingerprint(&root));
                places.push(root);
            }
        }
        let start = Instant::now();
        if !places.is_empty() {
            self.order(
                Task::Begin {
                    prompt: None,
                    places: places.iter().map(|place| calls::absolute(place)).collect(),
                },
                AT_MOST,
            );
        }
        if self.open.record.checkpoints.worker.is_some() && !self.only_reads(&tool) {
            self.await_worker(start);
            files = self.named_by(&tool);
        }
        let folder = (reach == Reach::Command).then(|| calls::absolute(&self.runner.project));
        let stash = tool.facts.as_ref().and_then(|facts| facts.stash);
        self.note(Line { folder, files, stash, ..line_about(&tool, Moment::Start, reach) });
    }

    fn end_call(&mut self, tool: &Arc<Tool>, ok: Option<bool>, runs: &[Run]) {
        let Some(reach) = reach_of(tool) else { return };
        // Where the result comes late, the file may no longer be as the edit left it.
        let is_fresh = tool.ended.is_none();
        let is_later =
            |run: &Run| run.result == RunResult::Started || (!is_fresh && run.mode != Mode::Async);
        let files = if reach == Reach::Edit && is_fresh {
            self.named_by(&self.with_writes(tool))
        } else {
            Vec::new()
        };
        self.note(Line {
            files,
            folder: (reach == Reach::Command).then(|| calls::absolute(&self.runner.project)),
            span: self.checkpointer.and_then(|checkpointer| checkpointer.duration),
            ended: tool.ended,
            lingers: runs.iter().any(|run| {
                is_later(run) && !run.is_filtered_out() && !run.script.starts_with("all/")
            }),
            has_failed: reach == Reach::Edit && ok == Some(false),
            ..line_about(tool, Moment::End, reach)
        });
    }

    /// Parsing costs more than the rest of a call, so most lines are spared it. Their changes
    /// go by time alone.
    fn with_writes(&self, tool: &Arc<Tool>) -> Arc<Tool> {
        let is_worth_it = !tool.lookups.is_empty()
            || tool.command.as_deref().is_some_and(programs::may_name_writes);
        if is_worth_it && self.checkpointer.is_some() {
            self.runner.describe(tool, &self.cwd)
        } else {
            tool.clone()
        }
    }

    fn only_reads(&self, tool: &Arc<Tool>) -> bool {
        let facts = self.runner.describe(tool, &self.cwd).facts.clone();
        facts.is_some_and(|facts| {
            facts.unsure.is_none()
                && facts.is_plain
                && facts.commands.iter().flatten().all(|command| command.only_reads)
        })
    }

    fn named_by(&mut self, tool: &Tool) -> Vec<Named> {
        let edited = tool.paths.iter().filter(|_| tool.kind == ToolKind::Edit);
        let all = tool
            .deletes
            .all()
            .map(|path| (path, true))
            .chain(edited.chain(tool.writes.all()).map(|path| (path, false)));
        let paths = all
            .filter(|(path, _)| self.checkpointer.is_some() && !line::is_stream(path.as_ref()))
            .unique_by(|(path, _)| *path);
        let paths = paths.take(MAX_NAMED).collect_vec();
        let plain =
            paths.into_iter().filter(|(path, _)| **self.open.secrets().hide(path) == ***path);
        plain.map(|(path, is_deleted)| Named::at(path.as_ref(), is_deleted)).collect()
    }

    fn end_turn(&mut self, moment: Moment, span: Option<Duration>) {
        self.note(Line { moment, span, ..Line::default() });
        // Agents give the end of a session little time.
        self.order(
            Task::End { is_awaited: false },
            if moment == Moment::Over { HARDLY } else { BRIEFLY },
        );
        self.rest();
    }

    fn rest(&mut self) {
        let state = &mut self.open.record.checkpoints;
        (state.places, state.has_commands) = (Vec::new(), false);
    }

    fn note(&mut self, line: Line) {
        let is_due = self.checkpointer.is_some()
            && (!self.open.record.checkpoints.places.is_empty() || line.moment == Moment::Over);
        if let Some(Err(error)) = self
            .open
            .store
            .filter(|_| is_due)
            .map(|store| calls::note(store, &self.open.record.id, line))
        {
            self.tell_of_a_gap(&format!("its calls cannot be noted: {error}"));
        }
    }

    fn tell_of_a_gap(&mut self, cause: &str) {
        self.open.record.checkpoints.has_gap = true;
        self.open.record.session.post_notice_once(&notice(cause));
    }
}
