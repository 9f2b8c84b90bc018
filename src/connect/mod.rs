//! Puts Tenter's entries into an agent's files, finds them, and takes them out.

pub mod alarm;
pub mod binary;
pub mod command;
pub mod edits;
pub mod formats;
pub mod hooks;
mod receipt;
mod renewal;
mod site;

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::config::{self, Env, Repository};
use crate::os::{files, paths};
use crate::problem::Problem;
use edits::{Edit, Ignore};
use formats::Flaw;
use hooks::Hook;

pub use receipt::Receipt;
pub use site::{Launch, Setup, Site, Version};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Tenter's part of one file.
pub struct Entry {
    pub path: PathBuf,
    edit: Box<dyn Edit>,
    /// The agent counts as connected without it.
    optional: bool,
}

impl Entry {
    pub fn new(path: PathBuf, edit: impl Edit + 'static) -> Self {
        Self { path, edit: Box::new(edit), optional: false }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    fn read(&self) -> Result<Option<String>> {
        let bytes = config::read_if_present(&self.path, MAX_FILE_BYTES)?;
        if self.edit.takes_any_bytes() {
            return Ok(bytes.as_deref().map(formats::escape_stray_bytes));
        }
        let text = bytes.map(String::from_utf8).transpose().map_err(|error| {
            let valid =
                String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            self.flawed(&Flaw::at(&valid, valid.len(), "the text is not UTF-8"))
        });
        Ok(text?)
    }

    fn flawed(&self, flaw: &Flaw) -> Problem {
        let cause = format!("{}:{}: {}", self.path.display(), flaw.line, flaw.cause);
        Problem::new(cause, "correct that line and try again; the file was left as it is")
    }
}

/// A file's text before and after. `None` is a file that does not exist.
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    pub warning: Option<String>,
    receipt: Receipt,
    connects: bool,
    has_any_bytes: bool,
}

/// How an agent's files stand.
pub struct Connection {
    /// What the entries call.
    pub binary: PathBuf,
    /// `connect` would change nothing.
    pub current: bool,
    /// The hooks that the entries leave out.
    pub missing: Vec<Hook>,
}

impl Site<'_> {
    fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = self.setup.entries(self)?;
        let Some(project) = self.project else { return Ok(entries) };
        let paths: Vec<PathBuf> = entries.iter().map(|entry| entry.path.clone()).collect();
        let repository = Repository::containing(project);
        for path in paths.iter().filter(|path| path.starts_with(project)) {
            if !files::resolve(&files::link_target(path)).starts_with(project) {
                let cause = format!("{} leads out of the project through a link", path.display());
                bail!(Problem::new(cause, "remove the link, or connect without --local"));
            }
            if let Some(Repository { root, common_dir: Some(git), .. }) = &repository
                && files::resolve(&files::link_target(&git.join("info/exclude"))).starts_with(git)
            {
                let name = paths::text(path.strip_prefix(root)?);
                let pattern = name.replace('\\', r"\\").replace('[', r"\[").replace('*', r"\*");
                let entry = Entry::new(git.join("info/exclude"), Ignore(format!("/{pattern}")));
                entries.push(entry.optional());
            }
        }
        Ok(entries)
    }

    fn required_entries(&self) -> Result<Vec<Entry>> {
        Ok(self.setup.entries(self)?.into_iter().filter(|entry| !entry.optional).collect())
    }

    /// The binary that the entries call, if they are all there. Starts no process.
    pub fn connected_to(&self) -> Result<Option<PathBuf>> {
        let mut binaries = Vec::new();
        for entry in self.required_entries()? {
            let text = entry.read()?.unwrap_or_default();
            binaries.push(entry.edit.binary(&text, self).map_err(|flaw| entry.flawed(&flaw))?);
        }
        let all: Vec<PathBuf> = binaries.into_iter().collect::<Option<_>>().unwrap_or_default();
        Ok(all.iter().find(|binary| *binary != self.binary).or(all.first()).cloned())
    }

    pub fn connection(&self) -> Result<Option<Connection>> {
        let Some(binary) = self.connected_to()? else { return Ok(None) };
        let as_connected = Site { binary: &binary, installed: OnceCell::new(), ..*self };
        let required = self.required_entries()?;
        let is_fine = |change: &Change| {
            change.changes_nothing() || required.iter().all(|entry| entry.path != change.path)
        };
        let current = as_connected.plan_connect()?.iter().all(is_fine);
        let mut missing = Vec::new();
        for entry in required.iter().filter(|_| !current) {
            missing.extend(entry.edit.missing_hooks(&entry.read()?.unwrap_or_default(), self));
        }
        Ok(Some(Connection { binary, current, missing }))
    }

    pub fn plan_connect(&self) -> Result<Vec<Change>> {
        self.plan(true, |entry, change| {
            if change.before.is_none() {
                let missing = entry.path.ancestors().skip(1).take_while(|folder| !folder.exists());
                (change.receipt.made_file, change.receipt.made_folders) =
                    (true, missing.map(Path::to_owned).collect());
            }
            let old = change.after.take().unwrap_or_default();
            change.after = Some(entry.edit.add(&old, self, &mut change.receipt.leftovers)?);
            if self.project.is_some_and(|project| is_tracked(project, &entry.path)) {
                let file = self.env.pretty(&entry.path);
                change.warning =
                    Some(format!("git tracks {file}; take care not to commit Tenter's entry"));
            }
            Ok(())
        })
    }

    pub fn plan_disconnect(&self) -> Result<Vec<Change>> {
        self.plan(false, |entry, change| {
            let Some(old) = change.after.take() else { return Ok(()) };
            let text = entry.edit.remove(&old, self, &change.receipt.leftovers)?;
            change.warning = entry.edit.removal_warning(&old, self);
            let was_ours = change.receipt.made_file
                || (text != old && Receipt::load(self, &entry.path).is_none());
            change.after = Some(text).filter(|text| !(text.is_empty() && was_ours));
            Ok(())
        })
    }

    /// Every file is read and edited before any is written, so that a flaw in one changes none.
    fn plan(
        &self,
        connects: bool,
        edit: impl Fn(&Entry, &mut Change) -> Result<(), Flaw>,
    ) -> Result<Vec<Change>> {
        let mut changes: Vec<Change> = Vec::new();
        let mut entries = self.entries()?;
        if !connects {
            entries.reverse();
        }
        for entry in entries {
            let known = changes.iter().position(|change| change.path == entry.path);
            let change = match known {
                Some(index) => &mut changes[index],
                None => changes.push_mut(self.begin_change(&entry, connects)?),
            };
            edit(&entry, change).map_err(|flaw| entry.flawed(&flaw))?;
        }
        Ok(changes)
    }

    /// The file as it is, with the receipt that it will have.
    fn begin_change(&self, entry: &Entry, connects: bool) -> Result<Change> {
        let (before, site) = (entry.read()?, self.project.map(Path::to_owned));
        Receipt::check_version(self, &entry.path)?;
        // A receipt outlives its entry if the user removes that by hand.
        let is_stale = |receipt: &Receipt| {
            connects
                && !entry.optional
                && receipt.sites.iter().all(|other| *other == site)
                && entry.edit.binary(before.as_deref().unwrap_or_default(), self) == Ok(None)
        };
        let kept = Receipt::load(self, &entry.path).filter(|receipt| !is_stale(receipt));
        let mut receipt = kept.unwrap_or_else(|| Receipt::new(self, &entry.path));
        if connects {
            receipt.release = Some(binary::RELEASE.to_owned());
            receipt.sites.insert(site);
        } else {
            receipt.sites.remove(&site);
        }
        let (path, after) = (entry.path.clone(), before.clone());
        Ok(Change {
            path,
            before,
            after,
            warning: None,
            receipt,
            connects,
            has_any_bytes: entry.edit.takes_any_bytes(),
        })
    }
}

/// Looks for the path in git's index. Running git would obey the project's own config.
pub fn is_tracked(project: &Path, file: &Path) -> bool {
    let Some(Repository { root, common_dir: Some(git), .. }) = Repository::containing(project)
    else {
        return false;
    };
    let Ok(name) = file.strip_prefix(root).map(paths::normalise) else { return false };
    let name = name.as_os_str().as_encoded_bytes();
    let entry = [&[u8::try_from(name.len()).unwrap_or(u8::MAX)], name, b"\0"].concat();
    files::read_regular(&git.join("index"), MAX_FILE_BYTES)
        .is_ok_and(|index| memchr::memmem::find(&index, &entry).is_some())
}

impl Change {
    pub fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// The receipt is written first and discarded last, so a crash leaves the file restorable.
    pub fn apply(&self, env: &Env) -> Result<()> {
        self.write(|| if self.connects { self.receipt.save(env) } else { Ok(()) })?;
        match (self.connects, self.receipt.sites.is_empty()) {
            (true, _) => Ok(()),
            (false, true) => self.receipt.discard(env),
            (false, false) => self.receipt.save(env),
        }
    }

    fn write(&self, first: impl FnOnce() -> Result<()>) -> Result<()> {
        let path = self.path.display();
        let hint = "make it and its folder writable, and check for a full disk";
        let failed = || Problem::new(format!("cannot write {path}"), hint);
        let target = files::link_target(&self.path);
        match &self.after {
            _ if self.changes_nothing() => {}
            // A rename would go through, against its owner's will.
            _ if target.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) => {
                bail!(Problem::new(format!("{path} is read-only"), "make it writable"));
            }
            Some(text) => {
                first()?;
                fs::create_dir_all(target.parent().unwrap_or(&target)).with_context(failed)?;
                let bytes = self.has_any_bytes.then(|| formats::restore_stray_bytes(text));
                let bytes = bytes.as_deref().unwrap_or(text.as_bytes());
                files::write_atomic(&target, bytes).with_context(failed)?;
            }
            None => fs::remove_file(&target).with_context(failed)?,
        }
        Ok(())
    }

    /// After all of a disconnect's changes: removes the folders made for this file, if they are
    /// empty.
    pub fn tidy(&self) {
        for folder in self.receipt.made_folders.iter().filter(|_| !self.connects) {
            let _ = fs::remove_dir(folder);
        }
    }
}
