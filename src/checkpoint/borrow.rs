//! Takes the content of unchanged files from the project's own git, which needs neither time nor
//! room.
//!
//! Its packs and objects are hard-linked, so they outlast `git gc` and `rm -rf .git`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::copy::{Unread, is_much};
use super::entry::{Blob, Entry, Kind, Nanos, Stat, slack};
use super::{Checkpoints, Name, index};
use crate::config::Repository;
use crate::facts::work::Printed;
use crate::os::files::{self, has_extension};

/// With one of these attributes, a file can differ from its object and have the same size.
const UNCONVERTED: &str = ":(attr:!filter !ident !working-tree-encoding)";

/// What the index says of a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Indexed {
    blob: Blob,
    changed: Nanos,
    modified: Nanos,
    size: u64,
}

/// The entries without a flag, from `git ls-files -v --stage --debug -z`.
pub fn parse(printed: &[u8]) -> HashMap<&[u8], Indexed> {
    let plain = Printed::all(printed).filter_map(|it| {
        let ("H", _, id, "0") = it.words.split(' ').collect_tuple()? else { return None };
        let (blob, size) = (Blob::parse(id.as_bytes())?, it.size()?);
        let (changed, modified) = (it.time("ctime: ")?, it.time("mtime: ")?);
        Some((it.name, Indexed { blob, changed, modified, size }))
    });
    plain.collect()
}

impl Indexed {
    /// A file that is as young as the index may have changed again in the same tick.
    fn describes(&self, file: &Stat, index: &Stat) -> bool {
        let changed = if cfg!(windows) { file.born } else { file.changed };
        (self.changed, self.modified, self.size) == (changed, file.modified, file.size)
            && file.modified + slack(file.modified) < index.modified
    }
}

/// The place of an object that is in no pack.
fn loose(objects: &Path, blob: Blob) -> PathBuf {
    let id = blob.to_string();
    objects.join(&id[..2]).join(&id[2..])
}

/// Makes the link's folder only when that turns out to be missing.
fn link(object: &Path, link: &Path) {
    if fs::hard_link(object, link).is_err_and(|it| files::is_missing(&it)) && object.exists() {
        let _ = link.parent().map(files::private_dir).map(|_| fs::hard_link(object, link));
    }
}

pub fn objects_of(top: &Path) -> Option<PathBuf> {
    let repository = Repository::containing(top)?;
    Some(repository.common_dir.clone().unwrap_or_else(|| repository.git_dir()).join("objects"))
}

impl Checkpoints<'_> {
    /// Gives a blob to those of `unread` that the repository at `top` contains byte for byte.
    pub(super) fn borrow(&self, top: &Name, unread: &mut Unread) -> Result<()> {
        let is_own =
            |name: &Name, entry: &Entry| entry.kind == Kind::File && name.within(top).is_some();
        let mut own = unread.iter_mut().filter(|(name, entry)| is_own(name, entry)).collect_vec();
        if !is_much(own.len(), own.iter().map(|(_, entry)| entry.stat.size).sum()) {
            return Ok(());
        }
        let path = top.below(&self.root);
        let (index, objects) =
            Stat::at(&index::path_in(&path)).zip(objects_of(&path)).context("it has no index")?;
        let args = ["ls-files", "-v", "--stage", "--debug", "-z", "--", UNCONVERTED];
        let printed = self.git.in_project([&path, &path], &args, b"")?;
        let indexed = parse(&printed);
        let (entries, blobs): (Vec<_>, Vec<_>) = (own.iter_mut())
            .filter_map(|(name, entry)| {
                let found = indexed.get(name.within(top)?)?;
                found.describes(&entry.stat, &index).then_some((entry, found.blob))
            })
            .unzip();
        if blobs.is_empty() {
            return Ok(());
        }
        self.link_packs(&objects);
        let own_objects = self.git.dir.join("objects");
        // Line ends that git has converted show in the size.
        let per_thread = blobs.len().div_ceil(rayon::current_num_threads()).max(2000);
        let chunks = blobs.par_chunks(per_thread).map(|blobs| {
            for blob in blobs {
                link(&loose(&objects, *blob), &loose(&own_objects, *blob));
            }
            self.git.sizes(blobs)
        });
        let sizes: Vec<_> = chunks.collect::<Result<_>>()?;
        for (entry, blob, size) in izip!(entries, blobs, sizes.concat()) {
            if size == Some(entry.stat.size) {
                (entry.blob, entry.is_borrowed) = (Some(blob), true);
            }
        }
        Ok(())
    }

    /// Beside each link, a file `.keep` says where it came from. Git leaves such a pack alone.
    pub(super) fn link_packs(&self, objects: &Path) {
        for source in files::paths_in(&objects.join("pack")).filter(|it| has_extension(it, "pack"))
        {
            let name = format!("linked-{}", source.file_name().unwrap_or_default().display());
            let link = self.git.dir.join("objects/pack").join(name);
            let put =
                |ending| fs::hard_link(source.with_extension(ending), link.with_extension(ending));
            if !link.with_extension("idx").exists() && (link.exists() || put("pack").is_ok()) {
                let origin = source.as_os_str().as_encoded_bytes();
                let _ = fs::write(link.with_extension("keep"), origin).and_then(|()| put("idx"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::files::SECOND;

    #[test]
    fn only_plain_entries_are_read_whatever_their_names() {
        let details =
            "  ctime: 1:2\n  mtime: 3:4\n  dev: 5\tino: 6\n  uid: 0\tgid: 0\n  size: 7\tflags: 0\n";
        let entry = |flags, stage, name| {
            format!("{flags} 100644 {} {stage}\t{name}\0{details}", "ab".repeat(20))
        };
        let all = [
            ("S", 0, "skipped"),
            ("H", 0, "a\n  size: 9\tb"),
            ("h", 0, "assumed"),
            ("M", 2, "unmerged"),
        ];
        let printed = all.map(|(flags, stage, name)| entry(flags, stage, name)).concat();
        let wanted = Indexed {
            blob: Blob([0xab; 20]),
            changed: SECOND + 2,
            modified: 3 * SECOND + 4,
            size: 7,
        };
        assert_eq!(parse(printed.as_bytes()), HashMap::from([(&b"a\n  size: 9\tb"[..], wanted)]));
    }
}
