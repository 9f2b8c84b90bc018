//! Looks at every entry of a project, and sorts it: into the snapshot, or left out of it.

use std::collections::HashSet;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::git::Git;
use super::name::{Name, folders_of};
use super::snapshot::{Kind, LeftOut, Why};
use crate::facts::secrets::is_secret_file;
use crate::os::files;
use crate::text::fingerprint;

/// A folder in which git lists nothing is left out as a whole if it has more entries.
const FEW: usize = 32;

pub struct Found {
    pub name: Name,
    pub kind: Kind,
    pub mode: u32,
    pub size: u64,
    /// Differs once it has been touched. `None` where a change could still go unseen.
    pub stamp: Option<u64>,
}

#[derive(Default)]
pub struct Scan {
    pub found: Vec<Found>,
    pub left_out: Vec<(Name, LeftOut)>,
}

/// The files that belong into the snapshot if they exist, and the folders that lead to them.
#[derive(Default)]
pub struct Listing<'a> {
    files: HashSet<&'a [u8]>,
    folders: HashSet<&'a [u8]>,
    untracked: HashSet<&'a [u8]>,
}

impl<'a> FromIterator<&'a [u8]> for Listing<'a> {
    fn from_iter<I: IntoIterator<Item = &'a [u8]>>(names: I) -> Self {
        let mut listing = Self::default();
        // A nested repository is listed as one entry, with a slash if it is untracked.
        for name in names.into_iter().map(|name| name.strip_suffix(b"/").unwrap_or(name)) {
            listing.files.insert(name);
            folders_of(name).take_while(|folder| listing.folders.insert(folder)).for_each(drop);
        }
        listing
    }
}

pub struct Scanner<'a> {
    pub git: &'a Git,
    pub root: &'a Path,
    /// Tenter's state, which may lie in the project.
    pub state: &'a Path,
    /// These stay in the snapshot even if they are ignored by now.
    pub earlier: Listing<'a>,
    pub began: SystemTime,
}

/// One repository's listing, whose names start after this many bytes of the project's.
type Own<'a> = (&'a Listing<'a>, usize);

impl Scan {
    fn add(mut self, mut other: Self) -> Self {
        self.found.append(&mut other.found);
        self.left_out.append(&mut other.left_out);
        self
    }

    fn of_left_out(name: Name, why: Why, file: Option<&Metadata>) -> Self {
        Self { found: Vec::new(), left_out: vec![(name, LeftOut::new(why, file))] }
    }
}

impl Scanner<'_> {
    /// `top` is the project, or a repository inside it.
    pub fn repository(&self, top: &Name) -> Result<Scan> {
        let path = top.below(self.root);
        let names =
            self.git.ask(&path, &["ls-files", "-zt", "--cached", "--others", "--exclude-standard"])?;
        // Each starts with a letter and a blank, which is `?` for one that git does not track.
        let tagged = || names.split(|byte| *byte == 0).filter_map(|line| line.split_at_checked(2));
        let mut listing: Listing = tagged().map(|(_, name)| name).collect();
        listing.untracked = tagged().filter(|(tag, _)| tag[0] == b'?').map(|(_, name)| name).collect();
        self.folder(top, (&listing, top.join(b"").0.len()))
            .with_context(|| format!("cannot read {}", path.display()))
    }

    fn found(&self, name: Name, file: &Metadata) -> Found {
        let mode = files::mode(file) & 0o7777;
        let kind = match file.file_type() {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ if mode & 0o100 != 0 => Kind::Program,
            _ => Kind::File,
        };
        // A second change within one tick of the file system's clock leaves the same times.
        let stamp = files::stamp(&name.below(self.root), file);
        let tick_ms = if stamp.4 == 0 { 3000 } else { 50 };
        let now_ms = self.began.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |now| now.as_millis());
        let is_settled = u128::try_from(stamp.3 * 1000 + stamp.4 / 1_000_000 + tick_ms)
            .is_ok_and(|settled| settled < now_ms);
        Found { name, kind, mode, size: file.len(), stamp: is_settled.then(|| fingerprint(&stamp)) }
    }

    fn folder(&self, folder: &Name, own: Own) -> io::Result<Scan> {
        let (mut scan, mut inner) = (Scan::default(), Vec::new());
        for entry in fs::read_dir(folder.below(self.root))? {
            let entry = entry?;
            let (name, is_git) =
                (folder.join(entry.file_name().as_encoded_bytes()), entry.file_name() == ".git");
            let Some(file) = files::if_present(entry.metadata())? else { continue };
            let is_listed =
                || own.0.files.contains(&name.0[own.1..]) || self.earlier.files.contains(&name.0[..]);
            let is_secret = || {
                let is_tracked =
                    own.0.files.contains(&name.0[own.1..]) && !own.0.untracked.contains(&name.0[own.1..]);
                !is_tracked && is_secret_file(files::path_of(&name.0))
            };
            if is_git {
                scan.left_out
                    .extend((!folder.0.is_empty()).then(|| (name, LeftOut::new(Why::Repository, None))));
            } else if file.is_dir() {
                inner.push((name, file));
            } else if file.is_file() && is_listed() && is_secret() {
                scan.left_out.push((name, LeftOut::new(Why::Secret, Some(&file))));
            } else if (file.is_file() || file.is_symlink()) && is_listed() {
                scan.found.push(self.found(name, &file));
            } else {
                scan.left_out.push((name, LeftOut::new(Why::Ignored, Some(&file))));
            }
        }
        Ok(scan.add(
            inner
                .into_par_iter()
                .map(|(name, file)| self.inner_folder(name, &file, own))
                .reduce(Scan::default, Scan::add),
        ))
    }

    fn inner_folder(&self, name: Name, file: &Metadata, own: Own) -> Scan {
        let (path, relative) = (name.below(self.root), &name.0[own.1..]);
        let scan = if path == self.state {
            return Scan::of_left_out(name, Why::Ignored, None);
        } else if own.0.files.contains(relative) && path.join(".git").exists() {
            self.repository(&name).ok()
        } else if own.0.folders.contains(relative) || self.earlier.folders.contains(&name.0[..]) {
            self.folder(&name, own).ok()
        } else {
            return self.unlisted_folder(name, file);
        };
        let Some(mut scan) = scan else { return Scan::of_left_out(name, Why::Unreadable, Some(file)) };
        scan.found.push(self.found(name, file));
        scan
    }

    /// It is ignored, holds only ignored files, or holds no file at all. In the last case it is kept.
    fn unlisted_folder(&self, top: Name, file: &Metadata) -> Scan {
        let (mut entries, mut next) = (vec![(top.clone(), file.clone())], 0);
        while let Some((name, file)) = entries.get(next).cloned() {
            let with_metadata = |entry: io::Result<DirEntry>| {
                entry.and_then(|entry| {
                    Ok((name.join(entry.file_name().as_encoded_bytes()), entry.metadata()?))
                })
            };
            if file.is_dir() {
                let inner = fs::read_dir(name.below(self.root))
                    .and_then(|all| all.take(FEW).map(with_metadata).collect::<io::Result<Vec<_>>>());
                match inner {
                    Ok(inner) if entries.len() + inner.len() <= FEW => entries.extend(inner),
                    _ => return Scan::of_left_out(top, Why::Ignored, Some(&entries[0].1)),
                }
            }
            next += 1;
        }
        if entries.iter().all(|(_, file)| file.is_dir()) {
            return Scan {
                found: entries.into_iter().map(|(name, file)| self.found(name, &file)).collect(),
                left_out: Vec::new(),
            };
        }
        let left_out = |(name, file): (Name, Metadata)| {
            (name, LeftOut::new(if file.is_dir() { Why::Listed } else { Why::Ignored }, Some(&file)))
        };
        Scan { found: Vec::new(), left_out: entries.into_iter().map(left_out).collect() }
    }
}
