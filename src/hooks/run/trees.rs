//! What each tree adds to an event's plan.

use std::cell::LazyCell;
use std::path::PathBuf;

use super::{Payload, Plan, Runner, filter};
use crate::config::Repository;
use crate::event::{Event, Mode, Run};
use crate::hooks::tree::script::{self, Narrowing, Script};
use crate::hooks::tree::trust::Trust;
use crate::hooks::tree::{Access, Layout, Tree, shown};
use crate::os::files;

impl Runner<'_> {
    pub(super) fn add_tree(&self, plan: &mut Plan, tree: &Tree, payload: &Payload) {
        let mut scripts = self.scripts_of(plan, tree, payload);
        let is_approved = |main: &&Tree| {
            main.may_serve(payload.event.name()) && *main.access() != Access::Untrusted
        };
        if let Some(main) = tree.in_the_main_worktree().filter(is_approved) {
            let mut inherited = self.scripts_of(plan, main, payload);
            tree.keep_inherited(&mut inherited, |script| script);
            scripts.append(&mut inherited);
            script::sort(&mut scripts);
        }
        let stranger = LazyCell::new(|| self.unapproved_project(payload));
        for script in scripts {
            if tree.layout == Layout::User
                && script.options().needs_trust
                && let Some(project) = &*stranger
            {
                let project = shown(self.env, project);
                plan.notices.extend(filter::inputs(self, &script, payload).is_ok().then(|| {
                    format!(
                        "Tenter: your scripts that would run the code of {project} are off there, \
                         since you have not approved it; to do so, run `tenter trust` in it."
                    )
                }));
                plan.skipped.push(Run::skipped(&script, "the project awaits `tenter trust`"));
                continue;
            }
            match script.mode {
                _ if script.is_windows_only() => {
                    plan.skipped.push(Run::skipped(&script, "Windows only"));
                }
                Mode::Sync => plan.gates.push(script),
                Mode::Async => plan.asyncs.push(script),
                Mode::All => plan.catch_alls.push(script),
            }
        }
    }

    /// A script is told the event's project and the folder where the session started, and may use
    /// either.
    fn unapproved_project(&self, payload: &Payload) -> Option<PathBuf> {
        let folders = [self.project.clone(), files::resolve(payload.start)];
        let is_approved = |folder: &PathBuf| {
            Trust::of_project(self.env, folder).is_ok_and(|trust| trust.is_approved())
        };
        folders
            .iter()
            .find(|folder| !is_approved(folder))
            .map(|folder| Repository::project_of(self.env, folder))
    }

    /// Those that may run. What keeps others from running goes into `plan`.
    fn scripts_of(&self, plan: &mut Plan, tree: &Tree, payload: &Payload) -> Vec<Script> {
        let event = payload.event.name();
        // Checking a tree looks at all of it, so that is left to events that need it.
        let tells_user =
            matches!(payload.event, Event::SessionStart { .. } | Event::UserMessage { .. })
                || (tree.is_live() && matches!(payload.event, Event::AgentComplete { .. }));
        let concerned = tree.may_serve(event);
        if !concerned && !tells_user {
            plan.notices.extend(tree.flaw(self.env).and_then(|_| tree.notice(self.env)));
            return Vec::new();
        }
        let tool = payload.tool();
        let narrowing = Narrowing {
            any_agent: false,
            names: [payload.agent, tool.map(|tool| tool.kind.name()), payload.status()],
            any_kind: self.damage.is_some() && tool.is_some_and(|tool| tool.name.is_empty()),
        };
        let root = if concerned { tree.steady_dir() } else { tree.running_dir() };
        // A replay leaves no trace.
        if self.env.scratch.is_none() {
            tree.note_run();
        }
        let found = script::find(tree, root, event, &narrowing);
        let shown = |folder| shown(self.env, &tree.running_dir().join(folder));
        let catch_alls = script::find(tree, root, "all", &narrowing).unwrap_or_else(|error| {
            plan.notices
                .push(format!("Tenter: the scripts in {} do not run: {error}.", shown("all")));
            Vec::new()
        });
        plan.notices.extend(tree.notice(self.env));
        match (tree.access(), found) {
            (Access::Untrusted, found) => {
                let mut scripts = found.unwrap_or_default();
                scripts.extend(catch_alls);
                plan.untrusted.extend((!scripts.is_empty()).then(|| tree.clone()));
                plan.skipped.extend(
                    scripts
                        .iter()
                        .map(|script| Run::skipped(script, "the tree awaits `tenter trust`")),
                );
            }
            (Access::Unknown(problem), Ok(scripts)) => {
                if let Some(gate) = scripts.iter().find(|script| script.mode == Mode::Sync) {
                    plan.cannot_ask(&gate.name(), &problem.sentence());
                }
                plan.skipped
                    .extend(scripts.iter().map(|script| Run::skipped(script, &problem.cause)));
            }
            (_, Err(error)) => {
                plan.cannot_ask(
                    &format!("the gates in {}", shown(event)),
                    &format!("{error}; `tenter list` says what to do"),
                );
            }
            (_, Ok(scripts)) => return scripts.into_iter().chain(catch_alls).collect(),
        }
        Vec::new()
    }
}
