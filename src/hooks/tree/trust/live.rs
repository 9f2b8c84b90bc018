//! A live tree, in one worktree: the version that runs there, and the changes that wait.
//!
//! While no stamp in its ledger has changed, that one file says it all.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::git::{Git, Position};
use super::judge::{Case, Known, Waiting};
use super::survey::{Stamped, Survey};
use super::{Approval, Snapshot, Trust};
use crate::config::Repository;
use crate::event::Time;
use crate::hooks::tree::script::any_path;
use crate::os::{birth, files};
use crate::{stored, text};

const PREFIX: &str = "live-";
/// Longer than a file's time can lag behind the clock.
pub const LAG: Duration = Duration::from_millis(20);

/// A tree's folder in one worktree.
#[derive(Debug, Clone, Copy)]
pub struct Site<'a> {
    pub dir: &'a Path,
    pub repository: Option<&'a Repository>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Ledger {
    v: u32,
    #[serde(with = "any_path")]
    dir: PathBuf,
    stamps: Vec<Stamped>,
    /// The folder was read so soon after a change that the next one may leave the same stamps.
    is_racy: bool,
    /// When the folder was made.
    born: Option<u64>,
    git: Position,
    /// The version that runs.
    running: String,
    /// The names at its top.
    folders: Vec<String>,
    /// The one before, from whose copy scripts may still run.
    earlier: String,
    /// `running` is among the known versions.
    has_run: bool,
    pub waiting: Vec<Waiting>,
    /// The folder is in the midst of a change, which has not been judged.
    #[serde(skip)]
    is_unsettled: bool,
}

impl Ledger {
    fn has_its_stamps(&self) -> bool {
        !self.stamps.is_empty()
            && self.stamps.iter().all(|stamped| stamped.is_current_in(&self.dir))
    }

    fn is_current(&self) -> bool {
        !self.is_racy && self.has_its_stamps()
    }

    /// Whether there is surely no script in `folder`, nor a change to be told of.
    pub fn lacks(&self, folder: &str) -> bool {
        let is_as_it_was = || {
            let mut stamps = self.stamps.iter().filter(|stamped| stamped.is_in(folder)).peekable();
            match stamps.peek() {
                Some(_) => stamps.all(|stamped| stamped.is_current_in(&self.dir)),
                None => self
                    .dir
                    .join(folder)
                    .symlink_metadata()
                    .is_err_and(|error| files::is_missing(&error)),
            }
        };
        !self.is_racy
            && self.is_clean()
            && self.folders.iter().all(|own| own != folder)
            && is_as_it_was()
    }

    /// Whether the folder contains just the version that runs.
    pub fn is_clean(&self) -> bool {
        self.waiting.is_empty() && !self.is_unsettled
    }

    /// The copy to start `script` from, if the tree with this ledger no longer contains what it may
    /// run.
    pub fn stand_in(file: &Path, script: &Path) -> Option<PathBuf> {
        let is_as_it_was = |ledger: &Self| {
            let mut stamps = ledger.stamps.iter().filter(|stamped| stamped.bears_on(script));
            ledger.is_clean() && stamps.all(|stamped| stamped.is_current_in(&ledger.dir))
        };
        let ledger = stored::read(file).filter(|ledger| !is_as_it_was(ledger))?;
        Some(file.with_file_name(text::safe_name(&ledger.running).as_ref()))
    }
}

impl Trust {
    pub fn ledger_file(&self, dir: &Path) -> PathBuf {
        self.file_about(dir, PREFIX)
    }

    /// As it was at the last look.
    pub fn ledger(&self, dir: &Path) -> Option<Ledger> {
        stored::read(&self.ledger_file(dir))
    }

    pub fn running_copy(&self, ledger: &Ledger) -> PathBuf {
        self.copy(&ledger.running)
    }

    fn running(&self, ledger: &Ledger) -> io::Result<Snapshot> {
        Snapshot::read(&self.running_copy(ledger))
    }

    /// Judges what has changed in the folder since `last`.
    pub fn look(&self, site: Site, last: Option<&Ledger>) -> io::Result<Ledger> {
        if let Some(ledger) = last.filter(|ledger| ledger.is_current()) {
            return Ok(ledger.clone());
        }
        // Where nothing can be stored, each look judges anew.
        let _lock = self.lock();
        match self.ledger(site.dir) {
            Some(ledger) if ledger.is_current() => Ok(ledger),
            last => self.judge(site, last),
        }
    }

    fn judge(&self, site: Site, last: Option<Ledger>) -> io::Result<Ledger> {
        if site.dir != self.identity {
            // If this fails, the main worktree's edits only have to wait here.
            let _ = self.learn_from_main();
        }
        let (known, is_first) = (self.known(), last.is_none());
        let last = last.map_or_else(|| self.first_ledger(site, &known), Ok)?;
        if !self.running_copy(&last).is_dir() {
            return Err(io::Error::other("its approved copy is gone"));
        }
        let (began, survey) = (Time::now(), Survey::take(site.dir)?);
        let before = self.running(&last)?;
        let (git, born) = (Git::of(site), birth::of(site.dir));
        let mut running = before.clone();
        if is_first && site.dir != self.identity {
            // What its branch never had runs from the main worktree.
            let had = git.as_ref().map(Git::paths_ever).unwrap_or_default();
            running.retain(|path| survey.files.get(path).is_some() || had.contains(path));
        }
        let case = Case {
            survey: &survey,
            stamps: &last.stamps,
            waiting: &last.waiting,
            known: &known,
            git: git.as_ref(),
            position: &last.git,
            work: &self.work.spans_at(site.dir, &self.identity),
            is_replaced: last.born.zip(born).is_some_and(|(old, new)| old != new),
        };
        let unsettled = || Ledger { is_unsettled: true, ..last.clone() };
        let Some((waiting, position)) = case.judge(&mut running) else { return Ok(unsettled()) };
        let mut ledger = Ledger {
            stamps: survey.stamps(),
            is_racy: began.since(survey.last_touched()) < LAG,
            born,
            git: position.unwrap_or_else(|| last.git.clone()),
            waiting,
            ..last.clone()
        };
        if !ledger.has_its_stamps() {
            return Ok(unsettled());
        }
        let kept = if running == before && !is_first {
            self.save(&ledger)
        } else {
            self.run_from_now(&mut ledger, &running)
        };
        if kept.is_err() {
            ledger.running = last.running;
        }
        Ok(ledger)
    }

    /// Git may bring what the user wrote in the main worktree to another, before any event has met
    /// it.
    fn learn_from_main(&self) -> Result<()> {
        let Some(mut main) = self.ledger(&self.identity) else { return Ok(()) };
        if !main.is_current() {
            let repository = Repository::containing(&self.identity);
            main = self
                .judge(Site { dir: &self.identity, repository: repository.as_ref() }, Some(main))?;
        }
        if main.has_run { Ok(()) } else { self.learn(&self.running(&main)?) }
    }

    /// A new worktree starts from what runs in the main one.
    fn first_ledger(&self, site: Site, known: &Known) -> io::Result<Ledger> {
        let running =
            self.ledger(&self.identity).map(|main| main.running).or_else(|| known.last.clone());
        let running =
            running.ok_or_else(|| io::Error::other("the note of what has run is gone"))?;
        Ok(Ledger { v: stored::VERSION, dir: site.dir.to_owned(), running, ..Ledger::default() })
    }

    fn save(&self, ledger: &Ledger) -> Result<()> {
        files::write_private(&self.ledger_file(&ledger.dir), &serde_json::to_vec(ledger)?)
    }

    fn run_from_now(&self, ledger: &mut Ledger, running: &Snapshot) -> Result<()> {
        let version = self.keep_copy(running)?;
        if version != ledger.running {
            (ledger.earlier, ledger.has_run) =
                (std::mem::replace(&mut ledger.running, version), false);
        }
        let tops = running.files().filter_map(|(path, ..)| path.iter().next()?.to_str());
        ledger.folders = tops.dedup().map(str::to_owned).collect();
        self.note_names(&ledger.dir, running)?;
        self.save(ledger)?;
        let mut kept = Vec::from_iter(self.known().last);
        for file in self.ledger_files() {
            match stored::read::<Ledger>(&file)
                .filter(|ledger| ledger.dir.ancestors().nth(2).is_some_and(Path::exists))
            {
                Some(ledger) => kept.extend([ledger.running, ledger.earlier]),
                None => fs::remove_file(file)?,
            }
        }
        self.drop_copies_but(&kept)
    }

    pub(super) fn ledger_files(&self) -> impl Iterator<Item = PathBuf> {
        files::entries(&self.folder)
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
            .map(|entry| entry.path())
    }

    /// Notes that an event has met the version in `ledger`. From then on git may bring it back
    /// unasked.
    pub fn note_run(&self, ledger: &Ledger) -> Result<()> {
        if ledger.has_run {
            return Ok(());
        }
        let _lock = self.lock()?;
        let Some(now) = self.ledger(&ledger.dir).filter(|now| !now.has_run) else { return Ok(()) };
        self.learn(&self.running(&now)?)?;
        self.save(&Ledger { has_run: true, ..now })
    }

    /// Approves `snapshot`, and from now on the user's own edits.
    pub fn make_live(&self, site: Site, snapshot: &Snapshot) -> Result<()> {
        let _lock = self.lock_to_approve()?;
        self.start_live(site, snapshot)
    }

    pub(super) fn start_live(&self, site: Site, snapshot: &Snapshot) -> Result<()> {
        let running = self.ledger(site.dir).map(|ledger| ledger.running).unwrap_or_default();
        let git = Git::of(site).map(|git| git.position()).unwrap_or_default();
        let (v, dir) = (stored::VERSION, site.dir.to_owned());
        let mut ledger = Ledger { v, dir, git, running, ..Ledger::default() };
        self.run_from_now(&mut ledger, snapshot)?;
        self.learn(snapshot)?;
        self.store(Approval::Live)
    }

    /// Lets `write` change the folder, and approves what `change` does to the version that runs.
    pub fn amend(
        &self,
        site: Site,
        write: impl FnOnce() -> Result<()>,
        change: impl FnOnce(&mut Snapshot),
    ) -> Result<()> {
        let _lock = self.lock()?;
        let unreadable = || format!("cannot read {}", site.dir.display());
        let mut ledger = self.judge(site, self.ledger(site.dir)).with_context(unreadable)?;
        let mut running = self.running(&ledger).with_context(unreadable)?;
        write()?;
        change(&mut running);
        ledger.is_racy = true;
        self.run_from_now(&mut ledger, &running)
    }
}
