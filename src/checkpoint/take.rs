//! Takes a snapshot. Only files that have been touched since the last one are read.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::time::SystemTime;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::git::{COMMIT, END_OF_COMMIT};
use super::name::{Name, folders_of};
use super::scan::{Found, Scan, Scanner};
use super::snapshot::{Kind, LeftOut, Notes, Why};
use super::{Checkpoint, Checkpoints};
use crate::os::files;
use crate::stored;
use crate::text::{self, fingerprint};

const MAX_FILE_BYTES: u64 = 10 << 20;
/// The file that describes the last snapshot.
const LAST: &str = "last";

/// The last snapshot's tree, and the stamp of each of its files. It is a cache.
#[derive(Default)]
struct Last<'a> {
    tree: &'a str,
    stamps: HashMap<&'a [u8], u64>,
}

impl<'a> Last<'a> {
    /// A checksum, then the tree and a NUL, then for each file 8 bytes of stamp, its name and a NUL.
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (_, mut rest) =
            bytes.split_first_chunk().filter(|(sum, rest)| u64::from_le_bytes(**sum) == fingerprint(rest))?;
        let next = |rest: &mut &'a [u8]| {
            let (word, more) = rest.split_at(memchr::memchr(0, rest)?);
            *rest = &more[1..];
            Some(word)
        };
        let mut last = Self {
            tree: str::from_utf8(next(&mut rest)?).ok()?,
            stamps: HashMap::with_capacity(rest.len() / 40),
        };
        while let Some((stamp, more)) = rest.split_first_chunk() {
            rest = more;
            last.stamps.insert(next(&mut rest)?, u64::from_le_bytes(*stamp));
        }
        Some(last)
    }

    fn bytes(tree: &str, found: &[Found]) -> Vec<u8> {
        let mut bytes = [tree.as_bytes(), b"\0"].concat();
        for file in found.iter().filter(|file| file.kind != Kind::Folder) {
            for part in [&file.stamp.unwrap_or(0).to_le_bytes()[..], &file.name.0, b"\0"] {
                bytes.extend(part);
            }
        }
        [&fingerprint(&&bytes[..]).to_le_bytes(), &bytes[..]].concat()
    }
}

impl Checkpoints {
    /// At a turn's end, files that the turn has made ignored stay in the snapshot, so that they can be put back.
    pub fn take(&self, ends_a_turn: bool) -> Result<Checkpoint> {
        let bytes = fs::read(self.folder.join(LAST)).unwrap_or_default();
        let (commit, tree) = match Last::read(&bytes) {
            // Its objects may be gone.
            Some(last) => {
                self.commit(&last, ends_a_turn).or_else(|_| self.commit(&Last::default(), false))?
            }
            None => self.commit(&Last::default(), false)?,
        };
        let (branch, head) = self.branch_and_head();
        Ok(Checkpoint { commit, tree, branch, head })
    }

    /// Has the next snapshot read every file.
    pub(super) fn forget_last(&self) {
        let _ = fs::remove_file(self.folder.join(LAST));
    }

    /// No branch on a detached head, and neither outside a repository.
    pub fn branch_and_head(&self) -> (Option<String>, Option<String>) {
        let ask = |args: &[&str]| {
            let printed = self.root.join(".git").exists().then(|| self.git.ask(&self.root, args).ok())??;
            Some(text::decode(&printed).trim().trim_start_matches("refs/heads/").to_owned())
        };
        rayon::join(
            || ask(&["symbolic-ref", "--quiet", "HEAD"]),
            || ask(&["rev-parse", "--quiet", "--verify", "HEAD"]),
        )
    }

    fn commit(&self, last: &Last, ends_a_turn: bool) -> Result<(String, String)> {
        let earlier = last.stamps.keys().copied().filter(|_| ends_a_turn).collect();
        let (state, began) = (&files::resolve(self.store.root()), SystemTime::now());
        let mut scan = Scanner { git: &self.git, root: &self.root, state, earlier, began }
            .repository(&Name::default())?;
        let largest = size_limit(&scan.found, self.bounds.max_size.0);
        let printed = self.git.import(|out| {
            out.write_all(COMMIT)?;
            if !last.tree.is_empty() {
                writeln!(out, "M 040000 {} files", last.tree)?;
            }
            self.write_files(out, &mut scan, last, largest)?;
            write_entry(out, Kind::File, &Name(b"notes".to_vec()), &serde_json::to_vec(&notes(&scan))?)?;
            out.write_all(b"ls \"files\"\n")?;
            out.write_all(END_OF_COMMIT)
        })?;
        let (listed, commit) = printed.into_iter().collect_tuple().context("git named no commit")?;
        // With no file there is no tree.
        let tree = listed.split_whitespace().nth(2).unwrap_or_default().to_owned();
        fs::write(self.folder.join(LAST), Last::bytes(&tree, &scan.found))
            .context("cannot note the snapshot")?;
        Ok((commit, tree))
    }

    /// Writes what differs from `last`, and takes the files out of `scan` that cannot be kept.
    fn write_files(&self, out: &mut dyn Write, scan: &mut Scan, last: &Last, largest: u64) -> io::Result<()> {
        let in_tree = |name: &[u8]| Name(b"files".to_vec()).join(name);
        let delete = |out: &mut dyn Write, name: &[u8]| {
            out.write_all(&[b"D ", &in_tree(name).quoted()[..], b"\n"].concat())
        };
        let files = || scan.found.iter().filter(|file| file.kind != Kind::Folder);
        let present: HashSet<&[u8]> = files().map(|file| &file.name.0[..]).collect();
        last.stamps.keys().filter(|name| !present.contains(**name)).try_for_each(|name| delete(out, name))?;
        let mut dropped = HashSet::new();
        for Found { name, kind, size, stamp, .. } in files() {
            if *size <= largest && stamp.is_some() && stamp.as_ref() == last.stamps.get(&name.0[..]) {
                continue;
            }
            let path = name.below(&self.root);
            let content = match kind {
                Kind::Link => fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes()),
                _ if *size > largest => Err(io::ErrorKind::FileTooLarge.into()),
                _ => files::read_regular(&path, u64::MAX),
            };
            match content {
                Ok(content) => write_entry(out, *kind, &in_tree(&name.0), &content)?,
                Err(error) => {
                    let why = if error.kind() == io::ErrorKind::FileTooLarge {
                        Why::Oversized
                    } else {
                        Why::Unreadable
                    };
                    scan.left_out.extend(
                        path.symlink_metadata()
                            .ok()
                            .map(|file| (name.clone(), LeftOut::new(why, Some(&file)))),
                    );
                    dropped.insert(name.clone());
                    delete(out, &name.0)?;
                }
            }
        }
        scan.found.retain(|file| dropped.is_empty() || !dropped.contains(&file.name));
        Ok(())
    }
}

fn write_entry(out: &mut dyn Write, kind: Kind, name: &Name, content: &[u8]) -> io::Result<()> {
    write!(out, "M {} inline ", kind.git_mode())?;
    out.write_all(&name.quoted())?;
    writeln!(out, "\ndata {}", content.len())?;
    out.write_all(content)
}

/// The size of the largest file that is kept, if all together must fit into `room`.
fn size_limit(found: &[Found], room: u64) -> u64 {
    let sizes = || {
        found
            .iter()
            .filter(|file| file.kind != Kind::Folder && file.size <= MAX_FILE_BYTES)
            .map(|file| file.size)
    };
    if sizes().sum::<u64>() <= room {
        return MAX_FILE_BYTES;
    }
    let mut total = 0;
    let first_too_many = sizes().sorted_unstable().find(|size| {
        total += size;
        total > room
    });
    first_too_many.map_or(MAX_FILE_BYTES, |size| size - 1)
}

fn notes(Scan { found, left_out }: &Scan) -> Notes {
    let usual_modes = Kind::ALL.map(|kind| {
        let counts = found.iter().filter(|file| file.kind == kind).map(|file| file.mode).dedup_with_count();
        let counts = counts.map(|(count, mode)| (mode, count)).into_grouping_map().sum();
        counts.into_iter().max_by_key(|(mode, count)| (*count, *mode)).map_or(0, |(mode, _)| mode)
    });
    let mut implied = HashSet::new();
    for file in found.iter().filter(|file| file.kind != Kind::Folder) {
        folders_of(&file.name.0).take_while(|folder| implied.insert(*folder)).for_each(drop);
    }
    let folders =
        found.iter().filter(|file| file.kind == Kind::Folder && !implied.contains(&file.name.0[..]));
    let unusual = found.iter().filter(|file| file.mode != usual_modes[file.kind as usize]);
    // Tenter's logs change at every event.
    let is_log = |name: &Name| name.0.starts_with(b".tenter/") || name.0.starts_with(b".scorpiox/");
    let steady = |(name, left_out): &(Name, LeftOut)| {
        (name.clone(), if is_log(name) { LeftOut::new(left_out.why, None) } else { *left_out })
    };
    Notes {
        v: stored::VERSION,
        usual_modes,
        other_modes: unusual.map(|file| (file.name.clone(), file.mode)).collect(),
        folders: folders.map(|file| file.name.clone()).sorted().collect(),
        left_out: left_out.iter().map(steady).collect(),
    }
}
