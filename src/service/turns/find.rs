//! Finds the session that is meant, and the folders that it has checkpoints in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{SessionTurns, real, undos_of, working_folder};
use crate::checkpoint::{self, Checkpoints};
use crate::config::{Env, HistorySettings, Repository};
use crate::event::Time;
use crate::os::{files, wait};
use crate::problem::Problem;
use crate::store::{Record, Store};

fn folders_of(record: &Record) -> impl Iterator<Item = PathBuf> {
    let known = record
        .checkpoints
        .folders_since(Time::default())
        .chain(record.changes.iter().map(|changes| changes.folder.as_str()));
    known.filter(|folder| !folder.is_empty()).map(|folder| files::respell(folder.as_ref()))
}

/// The folders with checkpoints that cover `cwd`. Those around a linked worktree do not.
fn folders_around(store: &Store, cwd: &Path) -> Vec<PathBuf> {
    let worktree = Repository::containing(cwd).filter(|found| found.identity != found.root);
    let around = cwd
        .ancestors()
        .take_while_inclusive(|folder| worktree.as_ref().is_none_or(|found| found.root != *folder));
    around.filter(|folder| Checkpoints::exist(store, folder)).map(Path::to_owned).collect()
}

fn no_checkpoint(env: &Env, whose: &str, folder: Option<&Path>) -> Problem {
    let refusal = folder.and_then(|folder| {
        checkpoint::check_place(env, &Repository::project_of(env, folder)).err()
    });
    let hint = match refusal {
        _ if !HistorySettings::load(env).checkpoints => {
            "checkpoints are switched off; see `[history]` in config.toml"
        }
        Some(refusal) => &refusal.sentence(),
        None => {
            "a checkpoint is taken at each prompt of a connected agent; `tenter status` lists the \
             sessions"
        }
    };
    Problem::new(format!("{whose} has no checkpoint"), hint)
}

/// The session that last worked, or was last undone, in one of `around`. Else the last that
/// worked below `cwd`, or in another worktree of its repository.
fn latest(env: &Env, store: &Store, around: &[PathBuf], cwd: &Path) -> Result<Option<String>> {
    let mut found = Vec::new();
    for root in around {
        let project = Checkpoints::open(env, root)?;
        for part in &project.turns.parts {
            found.push((false, part.ended.unwrap_or(part.began), part.session.clone()));
        }
        for undo in project.undos()? {
            found.push((undo.is_partial, undo.at, undo.session));
        }
    }
    let identity = Repository::identity_of(env, cwd);
    let is_near = |folder: PathBuf| {
        folder.starts_with(cwd) || Repository::identity_of(env, &folder) == identity
    };
    let near = || {
        let near = store.current().into_iter().filter(|record| folders_of(record).any(is_near));
        near.max_by_key(|record| record.checkpoints.turn)
    };
    Ok(found.into_iter().max().map(|(.., id)| id).or_else(|| Some(near()?.id)))
}

/// A checkpoint may still be under way in the background: of the session that is meant, or of
/// one that could be.
fn await_workers(env: &Env, store: &Store, meant: Option<&Record>, cwd: Option<&Path>) {
    let is_here = |record: &Record| {
        cwd.is_some_and(|cwd| cwd.starts_with(Repository::project_of(env, &real(&record.cwd))))
    };
    let mut candidates = meant.map_or_else(|| store.current(), |record| vec![record.clone()]);
    candidates.retain(|it| it.checkpoints.worker.is_some() && (meant.is_some() || is_here(it)));
    for Record { id, .. } in &candidates {
        let worker = || store.get(id).and_then(|record| record.find(record.checkpoints.worker?));
        let is_done = || worker().is_none().then_some(());
        wait::until(Duration::from_secs(100), Duration::from_millis(20), is_done);
    }
}

impl<'a> SessionTurns<'a> {
    pub(super) fn find(env: &'a Env, name: Option<&str>) -> Result<Self> {
        let (store, cwd) = (Store::open(env)?, working_folder(env));
        let named = name.map(|name| (name, store.find(name)));
        let meant = named.as_ref().and_then(|(_, record)| record.as_ref().ok());
        await_workers(env, &store, meant, cwd.as_deref());
        let around = cwd.as_ref().map(|cwd| folders_around(&store, cwd)).unwrap_or_default();
        let id = match (named, &cwd) {
            (Some((_, Ok(record))), _) => record.id,
            // Turns can outlast their session's record.
            (Some((name, Err(problem))), _) => {
                let has_it = |root: &PathBuf| {
                    Checkpoints::open(env, root).is_ok_and(|project| {
                        project.turns.parts.iter().any(|part| part.session == name)
                    })
                };
                around.iter().any(has_it).then(|| name.to_owned()).ok_or(problem)?
            }
            (None, Some(cwd)) => latest(env, &store, &around, cwd)?
                .ok_or_else(|| no_checkpoint(env, "this project", Some(cwd)))?,
            (None, None) => env.cwd().map(|_| String::new())?,
        };
        let record = store.get(&id).or_else(|| store.past_record(&id));
        let own =
            record.iter().flat_map(folders_of).filter(|root| Checkpoints::exist(&store, root));
        let (mut projects, mut undos) = (Vec::new(), Vec::new());
        // In one order, since each is locked.
        for root in own.chain(around).sorted().dedup() {
            let project = Checkpoints::open(env, &root)?;
            let own = undos_of(&project, &id)?;
            if !own.is_empty()
                || project.turns.has_lost_some
                || project.turns.parts.iter().any(|part| part.session == id)
            {
                projects.push(project);
                undos.push(own);
            }
        }
        let session = Self { env, id, record, projects, undos };
        if session.turns().is_empty() && session.undos.iter().all(Vec::is_empty) {
            let whose = format!("session {}", session.id);
            let start = session.record.as_ref().map(|record| real(&record.cwd));
            let problem = no_checkpoint(env, &whose, start.as_deref());
            bail!(Problem { hint: session.lost_turns().unwrap_or(problem.hint), ..problem });
        }
        Ok(session)
    }
}
