//! Which version of a tree may run, and what the user is told about it.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::script::Script;
use super::trust::{Approval, Ledger, Seen, Site, Snapshot, Trust};
use super::{Presence, Tree, inventory};
use crate::config::Env;
use crate::os::{files, paths};
use crate::problem::Problem;
use crate::text;

/// How many changed files a notice names.
const MAX_NAMED: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    /// The user's own tree needs no approval.
    #[strum(serialize = "user")]
    Own,
    /// The folder contains nothing but what was approved and the user's own edits.
    Live,
    /// The folder contains an approved version.
    Pinned,
    /// A change in the folder awaits approval, so this copy runs.
    Changed(PathBuf),
    Untrusted,
    /// The approvals cannot be read.
    Unknown(Problem),
}

/// A path in a notice.
pub fn shown(env: &Env, path: &Path) -> String {
    text::one_line(&env.pretty(path), 300)
}

impl Tree {
    pub fn may_run(&self) -> bool {
        !matches!(self.access(), Access::Untrusted | Access::Unknown(_))
    }

    pub fn is_live(&self) -> bool {
        matches!(self.approval, Ok(Some(Approval::Live)))
    }

    pub fn trust(&self) -> Result<&Trust, Problem> {
        self.trust.as_ref().map_err(Clone::clone)
    }

    pub fn site(&self) -> Site<'_> {
        Site { dir: &self.dir, repository: self.repository.as_ref() }
    }

    /// A live tree's ledger, as the last look left it.
    pub(super) fn last_ledger(&self) -> Option<&Ledger> {
        let read = || self.trust.as_ref().ok().filter(|_| self.is_live())?.ledger(&self.dir);
        self.looked.last_ledger.get_or_init(read).as_ref()
    }

    /// Where that is kept, if the tree runs from its own folder.
    pub(super) fn ledger_file(&self) -> Option<PathBuf> {
        let trust = self.trust.as_ref().ok().filter(|_| *self.access() == Access::Live)?;
        Some(self.looked.ledger_file.get_or_init(|| trust.ledger_file(&self.dir)).clone())
    }

    /// The copy of the last approved version, if the tree is pinned or a change to it waits.
    pub fn last_copy(&self) -> Option<PathBuf> {
        match (&self.trust, &self.approval) {
            (Ok(trust), Ok(Some(Approval::Pinned { versions }))) => trust.last_copy(versions),
            _ if self.is_live() && self.running_dir() != self.dir => {
                Some(self.running_dir().to_owned())
            }
            _ => None,
        }
    }

    pub fn access(&self) -> &Access {
        self.looked.access.get_or_init(|| match (&self.trust, &self.approval) {
            (Err(problem), _) | (_, Err(problem)) => Access::Unknown(problem.clone()),
            (Ok(trust), Ok(Some(Approval::Live))) => self.live_access(trust),
            (Ok(trust), Ok(Some(Approval::Pinned { versions }))) => {
                self.pinned_access(trust, versions)
            }
            (_, Ok(None)) => Access::Untrusted,
        })
    }

    fn live_access(&self, trust: &Trust) -> Access {
        match trust.look(self.site(), self.last_ledger()) {
            Ok(ledger) => {
                let ledger = self.looked.ledger.get_or_init(|| ledger);
                if ledger.is_clean() {
                    Access::Live
                } else {
                    Access::Changed(trust.running_copy(ledger))
                }
            }
            Err(error) => match self.last_ledger().map(|ledger| trust.running_copy(ledger)) {
                Some(copy) if copy.is_dir() => Access::Changed(copy),
                _ => Access::Unknown(Problem::new(
                    format!("the tree cannot be checked: {error}"),
                    "run `tenter trust`",
                )),
            },
        }
    }

    fn pinned_access(&self, trust: &Trust, versions: &[String]) -> Access {
        let Some(copy) = trust.last_copy(versions) else { return Access::Untrusted };
        // A folder that is gone is not the empty tree that was once approved, unless that was the
        // last.
        let is_current =
            |seen: &Seen| self.presence == Presence::There || copy.ends_with(&seen.version);
        let seen = trust.version_in(&self.dir).ok();
        if let Some(seen) = seen.filter(|seen| versions.contains(&seen.version) && is_current(seen))
        {
            self.looked.seen.get_or_init(|| seen);
            Access::Pinned
        } else if copy.is_dir() {
            Access::Changed(copy)
        } else {
            let cause = "the tree has changed and its approved copy is gone";
            Access::Unknown(Problem::new(cause, "run `tenter trust`"))
        }
    }

    /// Notes that an event has met the version that runs.
    pub fn note_run(&self) {
        if let (Some(ledger), Ok(trust)) = (self.looked.ledger.get(), &self.trust) {
            // Without the note, that version only has to wait when git brings it back.
            let _ = trust.note_run(ledger);
        }
    }

    /// The folder that an event's scripts are started from: for a pinned tree, a copy that no
    /// checkout touches.
    pub fn steady_dir(&self) -> &Path {
        let (Access::Pinned, Some(seen), Ok(trust)) =
            (self.access(), self.looked.seen.get(), &self.trust)
        else {
            return self.running_dir();
        };
        self.looked.working_copy.get_or_init(|| {
            // Where the project cannot be written to, a copy in the state folder will do.
            let stored = || {
                let copies = [Some(trust.copy(&seen.version)), self.last_copy()];
                copies.into_iter().flatten().find(|copy| copy.is_dir())
            };
            let copy = trust.working_copy(&self.dir, seen).ok().or_else(stored);
            copy.unwrap_or_else(|| self.dir.clone())
        })
    }

    /// The folder that contains the version which runs.
    pub fn running_dir(&self) -> &Path {
        match self.access() {
            Access::Changed(copy) => copy,
            _ => &self.dir,
        }
    }

    /// False only if no version that could run has scripts for `event`.
    pub fn may_serve(&self, event: &str) -> bool {
        let absent =
            |path: PathBuf| path.symlink_metadata().is_err_and(|error| files::is_missing(&error));
        let serves = |dir: &Path| !absent(dir.join(event)) || !absent(dir.join("all"));
        matches!(self.presence, Presence::Dangling(_) | Presence::NoFolder)
            || if self.is_live() {
                !self.last_ledger().is_some_and(|ledger| ledger.lacks(event) && ledger.lacks("all"))
            } else {
                serves(&self.dir) || self.last_copy().is_some_and(|copy| serves(&copy))
            }
    }

    /// Keeps those of the main worktree's `scripts` that this worktree never had.
    pub fn keep_inherited<T>(&self, scripts: &mut Vec<T>, script: impl Fn(&T) -> &Script) {
        scripts.retain(|item| {
            self.running_dir().join(script(item).inside()).symlink_metadata().is_err()
        });
        if let Some(trust) = self.trust.as_ref().ok().filter(|_| !scripts.is_empty()) {
            let had = trust.names_at(self.site(), self.running_dir());
            scripts.retain(|item| !had.has(script(item).inside()));
        }
    }

    /// Why it has no folder, though there is something in its place or it is trusted.
    pub fn flaw(&self, env: &Env) -> Option<Problem> {
        let name = |path| shown(env, path);
        let (cause, hint) = match &self.presence {
            Presence::Dangling(link) => {
                (format!("{} is a link to nothing", name(link)), "repair or remove the link")
            }
            Presence::NoFolder => {
                (format!("{} is not a folder", name(&self.dir)), "put the folder in its place")
            }
            Presence::Absent if self.is_live() && self.last_copy().is_none() => (
                format!("{} is trusted but is not there", name(&self.dir)),
                "bring it back, or forget it with `tenter untrust`",
            ),
            Presence::There | Presence::Absent => return None,
        };
        let effect = if self.last_copy().is_some() {
            "its last approved version runs"
        } else {
            "none of its scripts runs"
        };
        Some(Problem::new(format!("{cause}, so {effect}"), hint))
    }

    /// Why the folder's scripts do not run as they stand.
    pub fn obstacle(&self, env: &Env) -> Option<Problem> {
        let base = self.dir.ancestors().nth(2).unwrap_or(&self.workdir);
        let what = match self.access() {
            _ if matches!(self.presence, Presence::Dangling(_) | Presence::NoFolder) => {
                return self.flaw(env);
            }
            Access::Untrusted if inventory::has_scripts(&self.dir) => {
                "is not trusted, so its scripts do not run".to_owned()
            }
            Access::Changed(copy) => {
                format!("has changed{}, so its last approved version runs", self.changes(copy)?)
            }
            Access::Unknown(problem) => return Some(problem.clone()),
            _ => return None,
        };
        let hint = format!("review and approve it with `tenter trust` in {}", shown(env, base));
        Some(Problem::new(format!("{} {what}", shown(env, &self.dir)), hint))
    }

    /// How the folder differs from `copy`. `None` if that is still to be judged.
    fn changes(&self, copy: &Path) -> Option<String> {
        let differences = || {
            Snapshot::read(&self.dir).and_then(|now| Ok(now.differences(&Snapshot::read(copy)?)))
        };
        let (how, files) = if let Some(Ledger { waiting, .. }) = self.looked.ledger.get() {
            let how = waiting.iter().map(|file| file.cause.words()).sorted().dedup().join(" and ");
            (format!(" {how}"), waiting.iter().map(|file| file.path.clone()).sorted().collect())
        } else {
            match differences() {
                Ok(files) if files.is_empty() => return Some(String::new()),
                Ok(files) => (String::new(), files),
                Err(error) => {
                    return Some(format!(" ({})", text::one_line(&error.to_string(), 300)));
                }
            }
        };
        let named = files.iter().take(MAX_NAMED);
        let named = named.map(|path| text::one_line(&paths::text(path), 200)).join(", ");
        let more = text::and_more(files.len().saturating_sub(MAX_NAMED - 1));
        (!files.is_empty()).then(|| format!("{how} ({named}{more})"))
    }

    pub fn notice(&self, env: &Env) -> Option<String> {
        self.obstacle(env).or_else(|| self.flaw(env)).map(|problem| problem.notice())
    }
}
