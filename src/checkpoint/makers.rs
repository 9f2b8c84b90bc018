//! Who made what, from the checkpoints and the times of the calls, for a gate that asks what a call
//! would lose. It takes no lock, and reads only what it is asked about.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::calls::{self, Call, LINGER, Reach};
use super::compare::Difference;
use super::entry::{Entry, Stat};
use super::listing::Listing;
use super::{Checkpoints, Name, take};
use crate::config::Repository;
use crate::event::{Stash, Time};
use crate::facts::work::{Author, Record, Version};
use crate::os::files::{Nanos, SECOND};
use crate::store::Store;
use crate::stored;

/// Older calls are no longer kept.
const WEEK: Nanos = 7 * 24 * 3600 * SECOND;

pub struct Makers<'a> {
    store: &'a Store,
    session: String,
    project: PathBuf,
    /// Without checkpoints no calls are noted, and the turn that began then stands for them.
    turn: Option<Time>,
    calls: OnceCell<Vec<Call>>,
    pasts: RefCell<HashMap<PathBuf, Rc<Past>>>,
}

/// A project's last checkpoint, and what changed before it while the session was there.
struct Past {
    root: PathBuf,
    listing: Listing,
    changes: HashMap<Name, Vec<(Nanos, Option<Entry>)>>,
}

fn version(stat: Stat, entry: Option<&Entry>) -> Version {
    let blob = entry.and_then(|entry| entry.blob);
    Version { modified: stat.modified, born: stat.born, size: stat.size, blob }
}

impl<'a> Makers<'a> {
    pub fn new(store: &'a Store, session: String, project: PathBuf, turn: Option<Time>) -> Self {
        Self { store, session, project, turn, calls: OnceCell::new(), pasts: RefCell::default() }
    }

    fn calls(&self) -> &[Call] {
        self.calls.get_or_init(|| match self.turn {
            Some(turn) => {
                let (session, start) = (self.session.clone(), turn.0 * (SECOND / 1000));
                vec![Call {
                    session,
                    reach: Reach::Command,
                    start,
                    end: Nanos::MAX / 2,
                    ..Call::default()
                }]
            }
            None => calls::since(self.store, Time::now().0 * (SECOND / 1000) - WEEK),
        })
    }

    fn own(&self) -> impl Iterator<Item = &Call> {
        self.calls().iter().filter(|call| call.session == self.session)
    }

    fn past_of(&self, path: &Path) -> Rc<Past> {
        let roots = std::iter::successors(Repository::containing(path), |inner| {
            Repository::containing(inner.root.parent()?)
        });
        let mut roots = roots.map(|repository| repository.root);
        let root = roots.find(|root| Checkpoints::exist(self.store, root));
        let root = root.unwrap_or_else(|| self.project.clone());
        let read = || {
            let folder = Checkpoints::folder(self.store, &root);
            let (listing, mut changes) = (Listing::load(&folder), HashMap::<_, Vec<_>>::new());
            let start = self.own().map(|call| call.start).min().unwrap_or(Nanos::MAX);
            for number in (1..=listing.number).rev().take_while(|_| listing.taken > start) {
                let bytes = std::fs::read(folder.join(take::file_name(number))).unwrap_or_default();
                let Ok(Difference { since, changes: all, .. }) = stored::parse(&bytes) else {
                    break;
                };
                for it in all {
                    changes.entry(it.name).or_default().push((since, it.from));
                }
                if since <= start {
                    break;
                }
            }
            Rc::new(Past { root: root.clone(), listing, changes })
        };
        self.pasts.borrow_mut().entry(root.clone()).or_insert_with(read).clone()
    }

    fn label(&self, session: &str) -> Author {
        let record = self.store.get(session).filter(|it| it.is_live() && !it.is_agent_gone());
        record.map_or(Author::Unknown, |record| {
            let id = record.session_id.as_deref().unwrap_or(&record.id);
            Author::Session(format!(
                "{} session {id}",
                record.agent.as_deref().unwrap_or("another")
            ))
        })
    }
}

impl Record for Makers<'_> {
    fn versions(&self, path: &Path) -> Vec<(Nanos, Option<Version>)> {
        let (past, mut all) = (self.past_of(path), Vec::new());
        if let Some(name) = Name::of(&past.root, path).filter(|_| past.listing.taken > 0) {
            let last =
                past.listing.get(&name.0).map(|node| (past.listing.taken, node.map(|it| it.entry)));
            let entries = past.changes.get(&name).into_iter().flatten().copied().chain(last);
            all.extend(
                entries.map(|(seen, entry)| (seen, entry.map(|it| version(it.stat, Some(&it))))),
            );
        }
        for call in self.own() {
            for file in call.before.iter().filter(|file| file.path.as_path() == path) {
                let found = file.stat.map(|stat| version(stat, None));
                // A checkpoint knows its content too.
                let known = all
                    .iter()
                    .filter_map(|(_, it)| *it)
                    .find(|it| found.is_some_and(|own| own.is(it)));
                all.push((call.start, known.or(found)));
            }
        }
        all.sort_by_key(|(seen, _)| *seen);
        all
    }

    fn author(&self, path: &Path, [from, to]: [Nanos; 2]) -> Author {
        let names_it =
            |call: &Call| call.before.iter().any(|file| path.starts_with(file.path.as_path()));
        let runs = |call: &&Call| {
            let more = if call.lingers && names_it(call) { LINGER } else { 0 };
            call.has_run() && call.start <= to + super::entry::slack(to) && from <= call.end + more
        };
        let is_there = |call: &Call| call.session == self.session || call.is_around(path);
        let (mut writers, broad): (Vec<&Call>, Vec<_>) =
            self.calls().iter().filter(runs).partition(|it| names_it(it));
        if writers.is_empty() {
            writers
                .extend(broad.into_iter().filter(|it| it.reach == Reach::Command && is_there(it)));
        }
        // Of what a stash brings back, the checkpoints tell only if it was made since the last one.
        let is_old = |call: &&Call| {
            let Some(Stash::BroughtBack(stash)) = call.stash else { return false };
            let made = [stash * SECOND, (stash + 1) * SECOND];
            let is_own = self.own().any(|call| {
                call.start <= made[1] && made[0] <= call.end && call.stash == Some(Stash::Made)
            });
            !is_own || made[1] < self.past_of(path).listing.taken
        };
        match writers.iter().find(|call| call.session != self.session) {
            Some(other) => self.label(&other.session),
            None if writers.is_empty() || writers.iter().any(is_old) => Author::Unknown,
            None => Author::Own,
        }
    }

    fn has_seen(&self, wanted: &Version) -> bool {
        let is_it = |stat: Stat| version(stat, None).is(wanted) && stat.born != wanted.born;
        let mut is_listed = false;
        self.past_of(&self.project).listing.each(|_, entry| is_listed |= is_it(entry.stat));
        is_listed
            || self.own().flat_map(|call| &call.before).filter_map(|file| file.stat).any(is_it)
    }

    fn has_moved_to(&self, path: &Path) -> bool {
        let moves = self.own().filter(|call| call.before.iter().any(|file| file.is_deleted));
        let mut places = moves
            .flat_map(|call| &call.before)
            .filter(|file| !file.is_deleted)
            .map(|file| file.path.as_path());
        places.any(|place| place.starts_with(path) || path.starts_with(place))
    }

    fn has_other_sessions(&self) -> bool {
        self.calls().iter().any(|call| call.session != self.session)
    }
}
