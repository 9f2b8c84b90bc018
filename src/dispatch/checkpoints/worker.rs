//! The process that takes a session's checkpoints. Its hook waits for one line of it, and it
//! then goes on alone.

use std::cell::OnceCell;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::order::{Order, TOO_SLOW, Task, notice};
use crate::checkpoint::{self, Account, Checkpoints, Name, Part, TooLarge};
use crate::config::{Env, Repository};
use crate::event::Time;
use crate::os::{files, paths, spawn, tty, wait};
use crate::problem::Problem;
use crate::store::{Record, Store, TurnChanges};

/// How long the worker before this one may take.
const PATIENCE: Duration = Duration::from_secs(100);

struct Worker<'a> {
    env: &'a Env,
    store: Store,
    order: &'a Order,
    /// As it was at the start. The changes to it are in `outcome`.
    record: Record,
    outcome: Outcome,
    paths: &'a OnceCell<Vec<String>>,
    /// Lets the hook go on.
    release: &'a dyn Fn(),
}

#[derive(Default)]
struct Outcome {
    begun: Vec<PathBuf>,
    too_large: Vec<String>,
    notices: Vec<String>,
    changes: Option<TurnChanges>,
    has_gap: bool,
}

pub fn serve(env: &Env) -> Result<()> {
    // SAFETY: `main` comes straight here.
    unsafe { spawn::close_inherited_files() };
    tty::give_up();
    let (order, store): (Order, _) =
        (serde_json::from_reader(BufReader::new(io::stdin()))?, Store::open(env)?);
    let is_free = || order.after.is_none_or(|earlier| !earlier.is_alive()).then_some(());
    wait::until(PATIENCE, Duration::from_millis(20), is_free)
        .context("the previous checkpoint has not finished")?;
    // Under its lock, which the hook holds until it has noted this process.
    let record =
        store.update(&order.session, |record| record.clone())?.context("the session is gone")?;
    let (paths, once) = (OnceCell::new(), Once::new());
    let tell = || _ = writeln!(io::stdout(), "{}", serde_json::json!(paths.get()));
    let release = || once.call_once(tell);
    let mut worker = Worker {
        env,
        store,
        order: &order,
        record,
        outcome: Outcome::default(),
        paths: &paths,
        release: &release,
    };
    match &order.task {
        Task::Begin { prompt, places } => worker.begin(prompt.as_deref(), places),
        Task::Look => worker.end(false, true),
        Task::End { is_awaited } => worker.end(true, *is_awaited),
    }
    worker.finish()?;
    release();
    Ok(())
}

fn real(path: &Path) -> PathBuf {
    files::resolve(&files::respell(path))
}

impl<'a> Worker<'a> {
    fn fail(&mut self, error: &anyhow::Error) {
        self.outcome.has_gap = true;
        self.outcome.notices.push(notice(&Problem::of(error, "").sentence()));
    }

    fn folders_since(&self, time: Time) -> Vec<PathBuf> {
        self.record
            .checkpoints
            .folders_since(time)
            .map(|folder| files::respell(folder.as_ref()))
            .collect()
    }

    /// The folders whose checkpoints could cover `place`, the outermost first. A session is
    /// followed into the worktrees of its project, and into the repositories below it.
    fn roots_for(&self, place: &Path, is_first: bool) -> Vec<PathBuf> {
        let start = real(self.record.cwd.as_ref());
        let (base, identity) =
            (Repository::project_of(self.env, &start), Repository::identity_of(self.env, &start));
        let follows = |found: &Repository| {
            found.identity == identity
                || found.identity.starts_with(&base)
                || found.root.starts_with(&base)
        };
        let within = |folder: &Path| Repository::of_project(self.env, folder).filter(follows);
        // A linked worktree is no part of the project around it.
        let outer = |inner: &Repository| {
            inner.root.parent().filter(|_| inner.identity == inner.root).and_then(within)
        };
        let nested = std::iter::successors(within(place), outer).collect_vec();
        let is_in_base = nested.last().map_or(is_first || place.starts_with(&base), |last| {
            last.identity == last.root && last.root.starts_with(&base)
        });
        is_in_base
            .then(|| base.clone())
            .into_iter()
            .chain(nested.into_iter().rev().map(|found| found.root))
            .dedup()
            .collect()
    }

    fn begin(&mut self, prompt: Option<&str>, places: &[Name]) {
        // The only one is opened below anyway.
        let known = self.folders_since(Time::default());
        for root in known.iter().filter(|_| prompt.is_some() && known.len() > 1) {
            let _ = Checkpoints::open(self.env, root)
                .and_then(|mut project| self.pass_on_news(&mut project));
        }
        let mut done = Vec::new();
        for (number, place) in places.iter().enumerate() {
            let is_first = prompt.is_some()
                || (number == 0 && self.folders_since(self.order.since).is_empty());
            let roots = self.roots_for(&real(place.as_path()), is_first);
            for root in &roots {
                let prompt = prompt.filter(|_| !done.contains(root));
                done.push(root.clone());
                match self.begin_in(root, prompt) {
                    Ok(mut project) if roots.last().is_some_and(|inner| inner != root) => {
                        if roots.last().is_some_and(|inner| project.covers(inner)) {
                            break;
                        }
                    }
                    Ok(_) => {}
                    Err(error) => self.fail(&error),
                }
            }
        }
        // It may have left a worktree since the turn before.
        let is_left = |root: &PathBuf| prompt.is_some() && !done.contains(root);
        for root in self.folders_since(self.order.since).into_iter().filter(is_left) {
            let _ = Checkpoints::open(self.env, &root).and_then(|mut project| {
                if !project.has_open_part(&self.order.session) {
                    return Ok(());
                }
                project.take(self.release)?;
                project.end(&self.order.session)?;
                project.save()
            });
        }
    }

    /// What an undo has left for the model, which must get it with the prompt.
    fn pass_on_news(&self, project: &mut Checkpoints) -> Result<()> {
        let own = project
            .turns
            .news
            .extract_if(.., |(session, ..)| *session == self.order.session)
            .collect_vec();
        if own.is_empty() {
            return Ok(());
        }
        let post = |record: &mut Record| {
            for (.., words) in &own {
                record.session.post_context(None, words);
            }
        };
        self.store.update(&self.order.session, post)?;
        project.save()
    }

    fn begin_in(&mut self, root: &Path, prompt: Option<&str>) -> Result<Checkpoints<'a>> {
        checkpoint::check_place(self.env, root)?;
        let (mut project, id, folder) =
            (Checkpoints::open(self.env, root)?, &self.order.session, paths::text(root));
        if prompt.is_none() && project.has_open_part(id) {
            return Ok(project);
        }
        self.pass_on_news(&mut project)?;
        project.tell_of_lost_turns();
        if project.is_large() {
            (self.release)();
        }
        let was_open = project.has_open_part(id);
        let mut take = || {
            ensure!(!self.record.checkpoints.too_large.contains(&folder), TooLarge);
            project.take(self.release).and_then(|()| project.end(id))
        };
        let taken = take().map_err(|error| {
            if !error.is::<TooLarge>() {
                return error;
            }
            self.outcome.too_large.push(folder.clone());
            let hint = "start the agent in a smaller folder, or have git ignore more";
            Problem::new(format!("{} {error}", self.env.pretty(root)), hint).into()
        });
        let mut part = Part::new(
            id,
            self.record.agent.as_deref().unwrap_or("agent"),
            self.order.turn,
            prompt.unwrap_or_default(),
        );
        // A turn without a checkpoint is noted too, or an undo would take the one before it.
        if let Err(error) = &taken {
            part.fail(&Problem::of(error, "").sentence());
        }
        project.begin(part);
        self.outcome.notices.append(&mut project.notices);
        self.outcome.begun.push(root.to_owned());
        let saved = project.save();
        taken.and(saved)?;
        // An agent whose turns have no end would never get here otherwise.
        if was_open {
            self.tidy(&mut project);
        }
        Ok(project)
    }

    fn tidy(&mut self, project: &mut Checkpoints) {
        if let Err(error) = project.tidy(self.release) {
            self.outcome.notices.push(format!("Tenter cannot drop old checkpoints: {error:#}."));
        }
        self.outcome.notices.append(&mut project.notices);
    }

    fn end(&mut self, is_over: bool, is_awaited: bool) {
        let (id, mut found) = (&self.order.session, Vec::new());
        // In one order, as an undo takes the same locks.
        for root in self.folders_since(self.order.since.min(self.order.turn)).into_iter().sorted() {
            let look = || {
                let mut project = Checkpoints::open(self.env, &root)?;
                let is_open = project.has_open_part(id);
                if project.is_large() && !is_awaited {
                    (self.release)();
                }
                if is_open {
                    project.take(&|| {})?;
                }
                if is_open && is_over {
                    project.end(id).and_then(|()| project.save())?;
                }
                let is_recent =
                    |part: &&Part| part.session == *id && part.began >= self.order.since;
                let parts = project.turns.parts.iter().filter(is_recent).collect_vec();
                if let Some(cause) = parts.iter().find_map(|part| part.fault.clone()) {
                    bail!(cause);
                }
                ensure!(
                    !parts.is_empty() || !self.folders_since(self.order.since).contains(&root),
                    "its checkpoint is gone"
                );
                let names = Account::names(
                    &parts.iter().map(|part| project.account(part)).collect::<Result<Vec<_>>>()?,
                );
                anyhow::Ok((project, is_open, names))
            };
            match look() {
                Ok(one) => found.push(one),
                Err(error) => self.fail(&error),
            }
        }
        let changed = found.iter().flat_map(|(project, _, names)| {
            names.iter().map(|name| paths::text(&name.below(&project.root)))
        });
        if !self.outcome.has_gap {
            // One more than a payload has room for.
            let _ = self.paths.set(changed.take(501).collect());
        }
        if found.iter().any(|(project, ..)| project.is_large()) {
            (self.release)();
        }
        let mut counts = TurnChanges::default();
        for (mut project, is_open, _) in found.into_iter().filter(|_| is_over) {
            counts.folder = paths::text(&project.root);
            let counted = project
                .accounts(id, &[self.order.turn])
                .and_then(|all| project.count(&all, &mut counts, self.release));
            if let Err(error) = counted {
                self.fail(&error);
            }
            if is_open {
                self.tidy(&mut project);
            }
            self.outcome.notices.append(&mut project.notices);
        }
        self.outcome.changes = is_over.then_some(counts);
    }

    fn finish(self) -> Result<()> {
        let Outcome { begun, too_large, notices, changes, has_gap } = self.outcome;
        let is_late = self.store.update(&self.order.session, |record| {
            for words in &notices {
                record.session.post_notice_once(words);
            }
            let state = &mut record.checkpoints;
            for root in &begun {
                state.note_folder(&paths::text(root));
            }
            state.too_large = state.too_large.iter().chain(&too_large).unique().cloned().collect();
            state.has_gap |= has_gap;
            state.worker.take_if(|worker| worker.pid == std::process::id());
            let is_late = state.has_given_up_since(self.order.at);
            record.changes = changes.or(record.changes.take().filter(|_| begun.is_empty()));
            is_late
        })?;
        // The files may have been read after the turn had changed them.
        for root in begun.iter().filter(|_| is_late == Some(true)) {
            let mut project = Checkpoints::open(self.env, root)?;
            let own = project
                .turns
                .parts
                .iter_mut()
                .filter(|part| part.session == self.order.session && part.is_open());
            own.for_each(|part| part.fail(TOO_SLOW));
            project.save()?;
        }
        Ok(())
    }
}
