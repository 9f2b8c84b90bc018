//! A session's turns: showing what they changed, and undoing it.

pub mod by_hand;
pub mod diff;
pub mod undo;
mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::checkpoint::{self, Checkpoints, Left, Name, Part, Undo};
use crate::config::{Env, HistorySettings, Repository};
use crate::event::Time;
use crate::os::{files, wait};
use crate::problem::Problem;
use crate::store::{Record, Store};
use crate::text::count;

/// Which of a session's turns are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Last(usize),
    All,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Turn {
    pub began: Time,
    pub prompt: String,
    /// Empty for a checkpoint that was taken by hand.
    pub agent: String,
    /// Why it cannot be undone.
    fault: Option<String>,
}

/// One session, with the checkpoints of each folder that it has worked in.
struct SessionTurns<'a> {
    env: &'a Env,
    id: String,
    record: Option<Record>,
    projects: Vec<Checkpoints<'a>>,
    /// The session's own, for each project. Oldest first.
    undos: Vec<Vec<Undo>>,
}

/// A turn may have removed it.
fn working_folder(env: &Env) -> Option<PathBuf> {
    let cwd = env.cwd().ok().or_else(|| env.var_os("PWD").map(PathBuf::from));
    cwd.filter(|cwd| cwd.is_absolute()).map(|cwd| files::resolve(&cwd))
}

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
    let refusal =
        folder.and_then(|folder| checkpoint::check_place(env, &Repository::project_of(env, folder)).err());
    let mend = match refusal {
        _ if !HistorySettings::load(env).checkpoints => {
            "they are off: see `[history]` in config.toml".to_owned()
        }
        Some(refusal) => refusal.sentence(),
        None => {
            "one is taken at each prompt of a connected agent; `tenter status` lists the sessions".to_owned()
        }
    };
    Problem::new(format!("{whose} has no checkpoint"), mend)
}

/// The session that last worked, or was last undone, in one of `around`. Else the last that worked below `cwd`,
/// or in another worktree of its repository.
fn latest(env: &Env, store: &Store, around: &[PathBuf], cwd: &Path) -> Result<Option<String>> {
    let mut found = Vec::new();
    for root in around {
        let project = Checkpoints::open(env, root)?;
        found.extend(
            project
                .turns
                .parts
                .iter()
                .map(|part| (false, part.ended.unwrap_or(part.began), part.session.clone())),
        );
        found.extend(project.undos()?.into_iter().map(|undo| (undo.is_partial, undo.at, undo.session)));
    }
    let identity = Repository::identity_of(env, cwd);
    let is_near =
        |folder: PathBuf| folder.starts_with(cwd) || Repository::identity_of(env, &folder) == identity;
    let near = || {
        store
            .current()
            .into_iter()
            .filter(|record| folders_of(record).any(is_near))
            .max_by_key(|record| record.checkpoints.turn)
    };
    Ok(found.into_iter().max().map(|(.., id)| id).or_else(|| Some(near()?.id)))
}

/// A checkpoint may still be under way in the background: of the session that is meant, or of one that could be.
fn await_workers(env: &Env, store: &Store, meant: Option<&Record>, cwd: Option<&Path>) {
    let is_here = |record: &Record| {
        cwd.is_some_and(|cwd| cwd.starts_with(Repository::project_of(env, &real(&record.cwd))))
    };
    let candidates = meant.map_or_else(|| store.current(), |record| vec![record.clone()]);
    for record in candidates
        .iter()
        .filter(|record| record.checkpoints.worker.is_some() && (meant.is_some() || is_here(record)))
    {
        let is_done =
            || store.get(&record.id).and_then(|record| record.find(record.checkpoints.worker?)).is_none();
        wait::until(Duration::from_secs(100), Duration::from_millis(20), || is_done().then_some(()));
    }
}

/// What a project leaves out, another of `roots` may cover.
fn drop_what_others_cover(left: &mut BTreeMap<Name, Left>, root: &Path, roots: &[PathBuf]) {
    let inner =
        roots.iter().filter(|other| *other != root).filter_map(|other| Name::of(root, other)).collect_vec();
    left.retain(|name, _| inner.iter().all(|other| name.within(other).is_none()));
}

impl<'a> SessionTurns<'a> {
    fn roots(&self) -> Vec<PathBuf> {
        self.projects.iter().map(|project| project.root.clone()).collect()
    }

    fn find(env: &'a Env, name: Option<&str>) -> Result<Self> {
        let (store, cwd) = (Store::open(env)?, working_folder(env));
        let named = name.map(|name| (name, store.find(name)));
        await_workers(
            env,
            &store,
            named.as_ref().and_then(|(_, record)| record.as_ref().ok()),
            cwd.as_deref(),
        );
        let around = cwd.as_ref().map(|cwd| folders_around(&store, cwd)).unwrap_or_default();
        let id = match (named, &cwd) {
            (Some((_, Ok(record))), _) => record.id,
            // Turns can outlast their session's record.
            (Some((name, Err(problem))), _) => {
                let has_it = |root: &PathBuf| {
                    Checkpoints::open(env, root)
                        .is_ok_and(|project| project.turns.parts.iter().any(|part| part.session == name))
                };
                around.iter().any(has_it).then(|| name.to_owned()).ok_or(problem)?
            }
            (None, Some(cwd)) => latest(env, &store, &around, cwd)?
                .ok_or_else(|| no_checkpoint(env, "this project", Some(cwd)))?,
            (None, None) => env.cwd().map(|_| String::new())?,
        };
        let record = store.get(&id).or_else(|| store.past_record(&id));
        let own = record.iter().flat_map(folders_of).filter(|root| Checkpoints::exist(&store, root));
        let (mut projects, mut undos) = (Vec::new(), Vec::new());
        // In one order, since each is locked.
        for root in own.chain(around).sorted().dedup() {
            let project = Checkpoints::open(env, &root)?;
            let own = project.undos()?.into_iter().filter(|undo| undo.session == id).collect_vec();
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
            let (whose, start) =
                (format!("session {}", session.id), session.record.as_ref().map(|record| real(&record.cwd)));
            bail!(session.lost_turns().map_or_else(
                || no_checkpoint(env, &whose, start.as_deref()),
                |mend| Problem::new(format!("{whose} has no checkpoint"), mend)
            ));
        }
        Ok(session)
    }

    fn lost_turns(&self) -> Option<String> {
        self.projects
            .iter()
            .any(|project| project.turns.has_lost_some)
            .then(|| "older turns were dropped to stay within `max_size`".to_owned())
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.projects.iter().flat_map(|project| &project.turns.parts).filter(|part| part.session == self.id)
    }

    /// Oldest first, undone ones too.
    fn turns(&self) -> Vec<Turn> {
        let parts = self.parts().sorted_by_key(|part| (part.turn, part.began)).collect_vec();
        let turn = |parts: &[&Part]| Turn {
            began: parts[0].turn,
            prompt: parts
                .iter()
                .map(|part| part.prompt.clone())
                .find(|prompt| !prompt.is_empty())
                .unwrap_or_default(),
            agent: parts[0].agent.clone(),
            fault: parts.iter().map(|part| part.fault.clone()).reduce(Option::and).flatten(),
        };
        let mut turns = parts.chunk_by(|one, next| one.turn == next.turn).map(turn).collect_vec();
        // With a full disk, not even its failure was stored.
        let state = self.record.as_ref().map(|record| &record.checkpoints).filter(|state| state.has_gap);
        if let Some((state, last)) = state.zip(turns.last()).filter(|(state, last)| state.turn > last.began) {
            turns.push(Turn {
                began: state.turn,
                prompt: String::new(),
                fault: Some("it has no checkpoint".to_owned()),
                ..last.clone()
            });
        }
        turns
    }

    /// Of those that have not been undone, oldest first.
    fn select(&self, span: Span) -> Result<Vec<Turn>> {
        let mut turns = self.turns();
        turns.retain(|turn| !self.undos.iter().flatten().any(|undo| undo.has_undone(turn.began)));
        let (id, all) = (&self.id, turns.len());
        let number = match span {
            _ if all == 0 => bail!(Problem::new(
                format!("each turn of session {id} that has a checkpoint is undone"),
                "`tenter undo --redo` brings the last one back"
            )),
            Span::Last(number) if number > all => {
                let mend = self.lost_turns().into_iter().chain([format!("use --turns {all}")]).join("; ");
                bail!(Problem::new(
                    format!("session {id} has checkpoints of only {}", count(all, "turn")),
                    mend
                ))
            }
            Span::Last(number) => number,
            Span::All => all,
        };
        let chosen = turns.split_off(all - number);
        if let Some(Some(cause)) =
            chosen.iter().rev().map(|turn| turn.fault.as_ref()).reduce(|last, earlier| earlier.and(last))
        {
            let mend = turns
                .iter()
                .rposition(|turn| turn.fault.is_none())
                .map(|place| format!("`--turns {}` reaches the turn before it", all - place));
            bail!(Problem::new(
                format!(
                    "the turn of {} cannot be undone, since {cause}",
                    chosen[number - 1].began.local_text()
                ),
                mend.unwrap_or_default()
            ));
        }
        Ok(chosen)
    }

    /// For each project, the names in it of `paths`. One that leads into none of them is taken from the top of each.
    fn names(&self, paths: &[PathBuf]) -> Result<Vec<Option<Vec<Name>>>> {
        let (mut names, cwd) =
            (vec![(!paths.is_empty()).then(Vec::new); self.projects.len()], working_folder(self.env));
        for path in paths {
            let whole = files::normalise(&cwd.clone().unwrap_or_default().join(path));
            // The last part may be a link, which is a file like any other.
            let whole = whole
                .parent()
                .zip(whole.file_name())
                .map_or(whole.clone(), |(folder, name)| files::resolve(folder).join(name));
            let inside = self.projects.iter().map(|project| Name::of(&project.root, &whole)).collect_vec();
            let innermost = inside.iter().rposition(Option::is_some);
            let is_plain = path
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir));
            if innermost.is_none()
                && !is_plain
                && !self.projects.iter().any(|project| project.root.starts_with(&whole))
            {
                let roots = self.projects.iter().map(|project| self.env.pretty(&project.root)).join(" and ");
                bail!(Problem::usage(
                    format!("{} is outside the project", self.env.pretty(&whole)),
                    format!("the checkpoints of session {} cover {roots}", self.id)
                ));
            }
            for (place, (project, names)) in self.projects.iter().zip(&mut names).enumerate() {
                let name = match innermost {
                    Some(innermost) if innermost == place => inside[place].clone(),
                    _ if project.root.starts_with(&whole)
                        && (innermost.is_some() || path.as_os_str() != ".") =>
                    {
                        Some(Name::default())
                    }
                    None => Name::of(&project.root, &files::normalise(&project.root.join(path))),
                    Some(_) => None,
                };
                if let Some(names) = names {
                    names.extend(name.clone());
                }
            }
        }
        Ok(names)
    }
}

fn real(folder: &str) -> PathBuf {
    files::resolve(&files::respell(folder.as_ref()))
}

fn times(turns: &[Turn]) -> Vec<Time> {
    turns.iter().map(|turn| turn.began).collect()
}
