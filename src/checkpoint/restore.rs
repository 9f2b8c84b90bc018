//! Carries out a plan. Each file is looked at again as it is replaced, and stays if someone has
//! just saved it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::calls::{self, Line, Moment, Named};
use super::entry::{Entry, Kind, Stat};
use super::plan::{Plan, Step};
use super::wishes::Left;
use super::{Checkpoints, Name};
use crate::os::files;
use crate::text;

/// A file is written under this name in its folder.
pub const DRAFT: &str = ".tenter-new";
/// Once it is whole it gets this one, and then swaps names with the file that it replaces.
pub const SWAPPED: &str = ".tenter-undo";

/// Whether the step was taken. If not, the file is no longer what the plan took it for.
type Taken = io::Result<bool>;

struct Restorer<'a> {
    root: &'a Path,
    plan: &'a mut Plan,
    failures: Vec<(Name, io::Error)>,
}

fn is_still(path: &Path, entry: &Entry) -> bool {
    Stat::at(path).is_some_and(|now| now.is_same_version(&entry.stat))
}

/// Whether it is a folder that its owner cannot write in.
fn is_closed(entry: &Entry) -> bool {
    entry.is_folder() && entry.stat.mode & 0o700 != 0o700
}

fn remove_file(path: &Path) -> io::Result<()> {
    files::even_if_read_only(path, || fs::remove_file(path))
}

fn rename_to_a_free_name(from: &Path, to: &Path) -> Taken {
    match files::rename_if_free(from, to) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        result => result.map(|()| true),
    }
}

fn remove(path: &Path, expected: &Entry) -> Taken {
    let aside = path.with_file_name(SWAPPED);
    if !is_still(path, expected) || !rename_to_a_free_name(path, &aside)? {
        return Ok(!path.is_symlink() && !path.exists());
    }
    if !is_still(&aside, expected) {
        return rename_to_a_free_name(&aside, path).map(|_| false);
    }
    remove_file(&aside).map(|()| true)
}

fn write_draft(draft: &Path, entry: &Entry, content: &mut dyn Read) -> io::Result<()> {
    if entry.kind == Kind::Link {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        files::make_link(&target, draft)?;
    } else {
        let mut file = files::create_new(draft, 0o600)?;
        io::copy(content, &mut file)?;
        // Only its time tells a file that no checkpoint has. Any other must look new to a build
        // tool.
        if let Some(nanos) = entry.left_out.and(u64::try_from(entry.stat.modified).ok()) {
            file.set_modified(UNIX_EPOCH + Duration::from_nanos(nanos))?;
        }
    }
    // A checkpoint of the last release does not have it.
    let owner = entry.owner.or_else(|| files::owner(&draft.parent()?.metadata().ok()?));
    if let Some(owner) = owner {
        files::set_owner(draft, owner);
    }
    if entry.kind == Kind::Link { Ok(()) } else { files::set_mode(draft, entry.stat.mode) }
}

fn put(path: &Path, expected: Option<&Entry>, entry: &Entry, content: &mut dyn Read) -> Taken {
    let [draft, aside] = [DRAFT, SWAPPED].map(|name| path.with_file_name(name));
    let result = write_draft(&draft, entry, content).and_then(|()| {
        let Some(expected) = expected else { return rename_to_a_free_name(&draft, path) };
        if !is_still(path, expected) || !rename_to_a_free_name(&draft, &aside)? {
            return Ok(false);
        }
        files::even_if_read_only(path, || files::swap(&aside, path))
            .inspect_err(|_| drop(remove_file(&aside)))?;
        // Where the system cannot swap two files, nothing is left aside.
        let is_expected = Stat::at(&aside).is_none() || is_still(&aside, expected);
        if !is_expected {
            files::swap(&aside, path)?;
        }
        files::if_present(remove_file(&aside)).map(|_| is_expected)
    });
    let _ = remove_file(&draft);
    result
}

fn make_folder(path: &Path, entry: &Entry) -> Taken {
    match Entry::at(path) {
        Some(found) if !found.is_folder() => return Ok(false),
        Some(_) => {}
        None => fs::create_dir_all(path)
            .map(|()| entry.owner.into_iter().for_each(|owner| files::set_owner(path, owner)))?,
    }
    files::set_mode(path, entry.stat.mode | 0o700).map(|()| true)
}

impl Restorer<'_> {
    /// Acts on `name`, unless a link has taken the place of a folder above it.
    fn attempt(&mut self, name: &Name, act: impl FnOnce(&Path) -> Taken) -> bool {
        let path = name.below(self.root);
        let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(self.root));
        let is_reachable = !folders.any(Path::is_symlink);
        match if is_reachable { act(&path) } else { Ok(false) } {
            Ok(true) => return true,
            Ok(false) => self.plan.leave(name, Left::ChangedSince),
            Err(error) => self.failures.push((name.clone(), error)),
        }
        false
    }

    fn steps(&self, is_meant: impl Fn(&Step) -> bool) -> Vec<(Name, Step)> {
        let meant = self.plan.steps.iter().filter(|(_, step)| is_meant(step));
        meant.map(|(name, step)| (name.clone(), *step)).collect()
    }

    /// Leaves in the list those that still contain something.
    fn remove_folders(&self, going: &mut Vec<(Name, Step)>) {
        going.retain(|(name, _)| fs::remove_dir(name.below(self.root)).is_err());
    }
}

impl Checkpoints<'_> {
    /// The read-only folders that `plan` must write in, each as a step that gives it its mode
    /// again.
    pub(super) fn closed_folders(&self, plan: &Plan) -> BTreeMap<Name, Step> {
        let names = plan.steps.keys().chain(plan.moves.iter().flat_map(|(from, to, _)| [from, to]));
        let folders: BTreeSet<Name> =
            names.filter_map(|name| Some(Name(name.folders().next()?.to_vec()))).collect();
        let closed = |folder: Name| {
            let entry = Entry::at(&folder.below(&self.root)).filter(is_closed)?;
            Some((folder, Step::new(Some(entry), Some(entry))))
        };
        folders.into_iter().filter(|it| !plan.steps.contains_key(it)).filter_map(closed).collect()
    }

    /// The steps that are not taken move to `plan.left`.
    pub(super) fn restore(&self, root: &Path, plan: &mut Plan) -> Result<()> {
        let mut restorer = Restorer { root, plan, failures: Vec::new() };
        let is_folder = |side: Option<Entry>| side.is_some_and(|entry| entry.is_folder());
        for (name, _) in restorer.steps(|step| is_folder(step.from)) {
            let path = name.below(root);
            if let Some(now) = Entry::at(&path).filter(Entry::is_folder) {
                let _ = files::set_mode(&path, now.stat.mode | 0o700);
            }
        }
        restorer.plan.drafts.iter().for_each(|draft| drop(remove_file(&draft.below(root))));
        for (name, step) in restorer.steps(|step| step.has_file() == [true, false]) {
            restorer.attempt(&name, |path| remove(path, &step.from.unwrap_or_default()));
        }
        let mut going = restorer.steps(|step| is_folder(step.from) && !is_folder(step.to));
        going.reverse();
        // First, since on some disks a folder that goes has the same name as one that comes.
        restorer.remove_folders(&mut going);
        let folders = restorer.steps(|step| is_folder(step.to));
        for (name, step) in &folders {
            restorer.attempt(name, |path| make_folder(path, &step.to.unwrap_or_default()));
        }
        for (from, to, entry) in std::mem::take(&mut restorer.plan.moves) {
            let source = from.below(root);
            let is_it =
                Stat::at(&source).is_some_and(|stat| stat.identity() == entry.stat.identity());
            if restorer.attempt(&to, |path| {
                Ok(is_it && Stat::at(path).is_none() && fs::rename(&source, path).map(|()| true)?)
            }) {
                restorer.plan.moves.push((from, to, entry));
            }
        }
        restorer.remove_folders(&mut going);
        let contents = restorer.steps(|step| step.has_file()[1]);
        let blobs = contents.iter().filter_map(|(_, step)| step.to?.blob).collect_vec();
        let read = self.git.read(&blobs, |place, content| {
            let (name, Step { from, to, .. }) = &contents[place];
            let expected = from.as_ref().filter(|from| !from.is_folder());
            restorer.attempt(name, |path| put(path, expected, &to.unwrap_or_default(), content));
            Ok(())
        });
        for (name, step) in folders.iter().rev() {
            if let Some(to) = step.to.filter(is_closed) {
                restorer.attempt(name, |path| files::set_mode(path, to.stat.mode).map(|()| true));
            }
        }
        let Restorer { plan, failures, .. } = restorer;
        read?;
        if let Some((name, error)) = failures.first() {
            bail!("cannot restore {name}{}: {error}", text::and_more(failures.len()));
        }
        plan.staged.retain(|one| !plan.left.contains_key(&one.name));
        Ok(())
    }

    /// Keeps another session, whose command may be running, from taking these changes for its own.
    pub(super) fn sign(&self, plan: &Plan) {
        let named = |path: PathBuf| Named {
            stat: Stat::at(&path),
            path: calls::absolute(&path),
            is_deleted: false,
        };
        let files = plan.steps.keys().map(|name| named(name.below(&self.root))).collect();
        let line = Line { moment: Moment::End, files, ..Line::default() };
        let _ = calls::note(&self.store, calls::UNDO, line);
    }
}
