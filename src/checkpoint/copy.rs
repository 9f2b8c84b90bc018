//! Stores the content of the files that a scan has found new or touched.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Result, bail};
use bytesize::ByteSize;
use sha1::Digest;

use super::entry::{Blob, Entry, Kind, Stat, Why};
use super::git::{Exact, Import};
use super::listing::Listing;
use super::scan::MAX_FILE_BYTES;
use super::{Checkpoints, Name};
use crate::os::files;
use crate::problem::Problem;
use crate::text::count;

/// Beyond either, storing takes long enough for a user to notice.
const MANY_FILES: usize = 300;
const MANY_BYTES: u64 = 2 << 20;

pub type Unread<'a> = Vec<(Name, &'a mut Entry)>;

pub fn is_much(files: usize, bytes: u64) -> bool {
    files > MANY_FILES || bytes > MANY_BYTES
}

fn total(unread: &Unread) -> u64 {
    unread.iter().map(|(_, entry)| entry.stat.size).sum()
}

/// Its times are taken before its bytes, so that a write in between shows at the next scan.
fn content_of(path: &Path, entry: &mut Entry) -> io::Result<Vec<u8>> {
    if entry.kind == Kind::Link {
        return fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes());
    }
    let (file, metadata) = files::open_regular(path)?;
    entry.stat = Stat::of(path, &metadata);
    if entry.stat.size > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut content = Vec::with_capacity(usize::try_from(entry.stat.size).unwrap_or(0));
    file.take(entry.stat.size).read_to_end(&mut content)?;
    Ok(content)
}

/// The id of a file of any size, whose bytes also go to `out`.
pub fn stream(path: &Path, entry: &Entry, out: &mut dyn Write) -> io::Result<Blob> {
    let (mut hasher, mut buffer) = (Blob::hasher(entry.stat.size), vec![0; 64 << 10]);
    let source: Box<dyn Read> = match entry.kind {
        Kind::Link => Box::new(io::Cursor::new(content_of(path, &mut { *entry })?)),
        _ => Box::new(files::open_regular(path)?.0),
    };
    let mut source = Exact(source.take(entry.stat.size));
    while let length @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
        out.write_all(&buffer[..length])?;
    }
    Ok(Blob(hasher.finalize().into()))
}

impl Checkpoints<'_> {
    /// Gives each covered file of `listing` its blob. `on_much` is called before long work.
    pub(super) fn copy(
        &mut self,
        listing: &mut Listing,
        last: &Listing,
        on_much: &dyn Fn(),
    ) -> Result<()> {
        let (mut unread, mut used) = (Unread::new(), 0);
        let Some(top) = &mut listing.top else { return Ok(()) };
        top.each_mut(&mut Vec::new(), &mut |name, entry| match entry.blob {
            Some(_) if !entry.is_borrowed => used += entry.stat.size,
            None if !entry.is_folder() && entry.left_out.is_none() => {
                unread.push((Name(name.to_vec()), entry));
            }
            _ => {}
        });
        if is_much(unread.len(), total(&unread)) {
            self.git.prepare()?;
            on_much();
            let repositories =
                listing.repositories.iter().filter(|(_, stamps)| stamps.index.is_some());
            // What cannot be borrowed is copied.
            repositories.for_each(|(top, _)| drop(self.borrow(top, &mut unread)));
            unread.retain(|(_, entry)| entry.blob.is_none());
        }
        self.leave_out_the_largest(&mut unread, self.bounds.max_size.0.saturating_sub(used));
        self.check_room(total(&unread))?;
        let mut import: Option<Import> = None;
        let mut written = Ok(());
        for (name, entry) in unread {
            let content = match content_of(&name.below(&self.root), entry) {
                Ok(content) => content,
                Err(error) => {
                    let is_large = error.kind() == io::ErrorKind::FileTooLarge;
                    entry.left_out = Some(if is_large { Why::Oversized } else { Why::Unreadable });
                    continue;
                }
            };
            entry.blob = Some(Blob::of(&content));
            if let Ok(Some(old)) = last.get(&name.0)
                && old.entry.blob == entry.blob
            {
                entry.is_borrowed = old.entry.is_borrowed;
                continue;
            }
            let import = match &mut import {
                Some(import) => import,
                none => none.insert(self.git.import()?),
            };
            let begun = import.begin_blob(content.len() as u64);
            written = begun.and_then(|()| import.stream.write_all(&content));
            if written.is_err() {
                break;
            }
        }
        import.map_or(Ok(()), |import| self.finish(import, written))
    }

    fn leave_out_the_largest(&mut self, unread: &mut Unread, mut room: u64) {
        if total(unread) <= room {
            return;
        }
        unread.sort_by_key(|(_, entry)| entry.stat.size);
        let fits = |(_, entry): &&(Name, &mut Entry)| {
            room.checked_sub(entry.stat.size).map(|left| room = left).is_some()
        };
        let too_many = unread.split_off(unread.iter().take_while(fits).count());
        self.notices.push(format!(
            "Tenter: undo does not cover the largest {} in {}, since its files do not fit into \
             `max_size` ({}).",
            count(too_many.len(), "file"),
            self.env.pretty(&self.root),
            self.bounds.max_size,
        ));
        for (_, entry) in too_many {
            entry.left_out = Some(Why::Oversized);
        }
    }

    /// A checkpoint takes at most half of what the disk has left.
    fn check_room(&self, bytes: u64) -> Result<()> {
        if let Some(free) = files::free_space(&self.folder).filter(|free| free / 2 < bytes) {
            let state = self.env.pretty(self.store.root());
            let cause = format!("the disk that holds {state} is too full");
            let lacking = ByteSize::mib((2 * bytes - free).div_ceil(1 << 20));
            bail!(Problem::new(cause, format!("free {lacking} there")));
        }
        Ok(())
    }

    /// Stores files that no checkpoint has, because an undo is about to replace them.
    pub(super) fn keep(&self, unread: Unread) -> Result<()> {
        if unread.is_empty() {
            return Ok(());
        }
        self.check_room(total(&unread))?;
        let mut import = self.git.import()?;
        let written = unread.into_iter().try_for_each(|(name, entry)| {
            import.begin_blob(entry.stat.size)?;
            let blob = stream(&name.below(&self.root), entry, &mut import.stream);
            let with_name =
                |error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}"));
            entry.blob = Some(blob.map_err(with_name)?);
            Ok(())
        });
        self.finish(import, written)
    }

    /// An import that fails leaves nothing on the disk, which may be full.
    fn finish(&self, import: Import, written: io::Result<()>) -> Result<()> {
        import.finish(written).map(drop).inspect_err(|_| self.remove_scraps())
    }
}
