//! The work that a call would lose: what exists nowhere else, and what this session did not make.

mod authors;
mod files;
mod repository;
mod steps;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use itertools::Itertools;

pub use authors::{Author, Record, Version, is_own};
pub use repository::{Printed, stash_time};

use super::places::Places;
use super::special::git::Step;
use crate::event::{Effect, Loss};
use crate::os::paths;
use repository::Repo;

/// Beyond these the search ends, and says that there may be more.
const MAX_LOSSES: usize = 1000;
const MAX_ENTRIES: usize = 200_000;
const MAX_TIME: Duration = Duration::from_secs(10);

/// One thing that a call does. Paths are absolute.
#[derive(Debug, Clone)]
pub enum Act {
    /// With the file whose content takes its place.
    File(Effect, PathBuf, Option<PathBuf>),
    Copy {
        from: PathBuf,
        to: PathBuf,
    },
    /// It destroys files whose names are known only at run time, below `folder` or perhaps there.
    Unknown {
        folder: PathBuf,
        is_below: bool,
        takes_folders: bool,
        /// How the name of each ends, or that of a folder that it is in.
        end: String,
    },
    Git {
        folder: PathBuf,
        step: Step,
    },
}

#[derive(Default)]
pub struct Losses {
    pub found: Vec<Loss>,
    /// Why there may be more.
    pub doubt: Option<String>,
}

struct Search<'a> {
    places: &'a Places<'a>,
    record: &'a dyn Record,
    losses: Losses,
    repos: HashMap<PathBuf, Rc<Repo>>,
    /// What the line has done to each repository so far.
    states: HashMap<PathBuf, steps::State>,
    /// What the line has copied so far, to places that outlast it.
    copied: Vec<PathBuf>,
    has_changed_what_is_ignored: bool,
    entries_left: usize,
    deadline: Instant,
}

/// Leaves only the copies that outlast the line, and has a source deleted whose only copy goes.
fn follow_copies(acts: &[Act]) -> Vec<Act> {
    let mut followed: Vec<Act> = Vec::new();
    let mut taken = Vec::new();
    for act in acts {
        let earlier = followed.iter().filter_map(|act| match act {
            Act::Copy { from, to } => Some((from.clone(), to.clone())),
            _ => None,
        });
        let mut more = Vec::new();
        match act {
            Act::Copy { from, to } => {
                let sources = earlier.filter(|(_, between)| between == from);
                more.extend(sources.map(|(from, _)| Act::Copy { from, to: to.clone() }));
            }
            Act::File(effect, path, _) if effect.deletes() || *effect == Effect::Overwrite => {
                let is_hit = |to: &Path| to.starts_with(path) || path.starts_with(to);
                let hit = earlier.filter(|(from, to)| is_hit(to) && taken.contains(&from));
                for (from, to) in hit.filter(|_| *effect != Effect::TakeAway) {
                    let path = from.iter().chain(path.iter().skip(to.iter().count())).collect();
                    more.push(Act::File(Effect::DeleteTree, path, None));
                }
                followed.retain(|act| !matches!(act, Act::Copy { to, .. } if is_hit(to)));
                taken.extend((*effect == Effect::TakeAway).then_some(path));
            }
            _ => {}
        }
        followed.push(act.clone());
        followed.append(&mut more);
    }
    followed
}

pub fn losses(acts: &[Act], places: &Places, record: &dyn Record) -> Losses {
    let mut search = Search {
        places,
        record,
        losses: Losses::default(),
        repos: HashMap::new(),
        states: HashMap::new(),
        copied: Vec::new(),
        has_changed_what_is_ignored: false,
        entries_left: MAX_ENTRIES,
        deadline: Instant::now() + MAX_TIME,
    };
    // Following costs the square of their number.
    let copies = acts.iter().filter(|act| matches!(act, Act::Copy { .. })).count();
    let followed = (1..=MAX_LOSSES).contains(&copies).then(|| follow_copies(acts));
    let mut read = Vec::new();
    for act in followed.as_deref().unwrap_or(acts) {
        if let Act::File(effect, path, _) = act
            && effect.writes()
        {
            search.has_changed_what_is_ignored |=
                path.ends_with(".gitignore") || path.ends_with("info/exclude");
        }
        match act {
            Act::File(Effect::Read, path, _) => read.push(path),
            Act::Copy { from, .. } if followed.is_some() => {
                search.copied.push(places.real.of_entry(from));
            }
            // What the line has read and then writes anew, it edits.
            Act::File(Effect::Overwrite, path, Some(_)) if read.contains(&path) => {}
            Act::File(Effect::Overwrite, path, by) => {
                search.overwrite(&places.real.of(path), by.as_deref());
            }
            Act::File(effect @ (Effect::Delete | Effect::DeleteTree), path, _) => {
                search.delete(&places.real.of_entry(path), *effect == Effect::DeleteTree);
            }
            Act::Unknown { folder, is_below, takes_folders, end } => {
                search.delete_unknown(&places.real.of(folder), *is_below || !takes_folders, end);
            }
            Act::Git { folder, step } => search.take_step(&places.real.of(folder), step),
            Act::File(..) | Act::Copy { .. } => {}
        }
    }
    Losses { found: search.losses.found.into_iter().unique().collect(), ..search.losses }
}

impl Search<'_> {
    fn doubt(&mut self, why: &str) {
        self.losses.doubt.get_or_insert_with(|| why.to_owned());
    }

    fn is_spent(&mut self) -> bool {
        self.entries_left = self.entries_left.saturating_sub(1);
        let is_spent = self.entries_left == 0
            || self.losses.found.len() >= MAX_LOSSES
            || Instant::now() > self.deadline;
        if is_spent {
            self.doubt("it destroys too many files for all of them to be looked at");
        }
        is_spent
    }

    fn add(&mut self, what: String, author: Author) {
        match author {
            Author::Own => {}
            Author::Session(name) => self.losses.found.push(Loss { what, session: Some(name) }),
            Author::Unknown => self.losses.found.push(Loss { what, session: None }),
        }
    }

    fn add_path(&mut self, path: &Path, author: Author) {
        self.add(paths::text(path), author);
    }

    /// What `search` would find, without keeping it.
    fn aside(&mut self, search: impl FnOnce(&mut Self)) -> Vec<Loss> {
        let before = std::mem::take(&mut self.losses.found);
        search(self);
        std::mem::replace(&mut self.losses.found, before)
    }

    /// Files that nobody can name are harmless if they are in `folder`, and that holds no work.
    fn delete_unknown(&mut self, folder: &Path, stays_there: bool, end: &str) {
        let end = end.to_lowercase();
        let fits = |loss: &Loss| loss.what.to_lowercase().split('/').any(|it| it.ends_with(&end));
        if !stays_there || self.aside(|search| search.delete(folder, true)).iter().any(fits) {
            self.doubt("it destroys files whose names are known only at run time");
        }
    }
}
