//! What a call reads, writes and deletes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::paths::{self, MAX_BYTES, Paths};
use crate::config::Repository;
use crate::event::{Facts, Tool, ToolKind};
use crate::facts::line::{Destination, Effect, Target};
use crate::os::files;
use crate::{patch, text};

const MAX_PATCH_BYTES: u64 = 16 << 20;

struct Effects {
    /// By [`Effect`].
    lists: [Paths; 3],
    deleted_globs: Vec<String>,
    /// Each copy with its source, so that `cp .env a; cat a` reads both.
    copies: Vec<(PathBuf, PathBuf)>,
    unsure: Option<String>,
}

/// `own_paths` are those in the agent's own arguments, as against those in a shell line.
pub fn add(tool: &mut Tool, own_paths: &[String], facts: &mut Facts, cwd: &Path) {
    let lists = [&tool.reads, &tool.writes, &tool.deletes].map(|files| Paths::new(&files.listed));
    let mut effects =
        Effects { lists, deleted_globs: Vec::new(), copies: Vec::new(), unsure: None };
    let touched = || facts.line.iter().flat_map(|line| &line.touched);
    // An adapter also lists the files of a patch in a line.
    let has_patch = touched().any(|(_, target)| matches!(target, Target::Patch { .. }));
    let effect =
        if tool.kind == ToolKind::Edit || has_patch { Effect::Write } else { Effect::Read };
    for path in own_paths.iter().filter(|_| !tool.shows_only_names) {
        effects.lists[effect as usize].name(Path::new(path));
    }
    touched().for_each(|(effect, target)| effects.add(*effect, target));

    let Effects { lists: [reads, mut writes, deletes], deleted_globs, unsure, copies } = effects;
    let text = crate::os::paths::text;
    facts.copies = copies.iter().map(|(copy, source)| (text(copy), text(source))).collect();
    deletes.all().iter().for_each(|path| writes.name(Path::new(path)));
    let gap = [&reads, &writes, &deletes].into_iter().find_map(|paths| paths.gap.clone());
    [tool.reads, tool.writes, tool.deletes] =
        [reads, writes, deletes].map(|paths| paths::fitting(paths.all(), MAX_BYTES, cwd));
    facts.deleted_globs = deleted_globs;
    tool.has_unseen_paths |= gap.is_some();
    if let Some(why) = unsure {
        tool.mark_paths_unsure(&why);
    }
    let cut = [&tool.reads, &tool.writes]
        .into_iter()
        .map(|files| files.cut.len())
        .max()
        .filter(|cut| *cut > 0);
    if let Some(why) = gap
        .or(cut.map(|cut| format!("{cut} more did not fit")))
        .filter(|_| tool.cut_paths.is_empty())
    {
        paths::mark_cut(tool, &why);
    }
}

impl Effects {
    fn add(&mut self, effect: Effect, target: &Target) {
        let paths = &mut self.lists[effect as usize];
        let is_deleted = effect == Effect::Delete;
        match target {
            Target::File(path) | Target::IfItExists(path) => {
                let copy = self
                    .copies
                    .iter()
                    .rfind(|(copy, _)| copy == path)
                    .filter(|_| effect == Effect::Read);
                copy.inspect(|(_, source)| paths.name(source));
                if matches!(target, Target::File(_)) {
                    paths.name(path);
                } else {
                    paths.name_if_it_exists(path);
                }
            }
            Target::Climbing(path) => paths.name_beyond_a_link(path),
            Target::Glob(pattern) => {
                paths.expand(pattern);
                self.deleted_globs
                    .extend(is_deleted.then(|| pattern.to_string_lossy().into_owned()));
            }
            // A search of all files names only its folder, as `grep -r` does.
            Target::Below { folder, globs } if effect == Effect::Read => {
                if globs.iter().all(|glob| glob.ends_with('*') && glob.len() <= 2) {
                    paths.name(folder);
                } else {
                    paths.below(folder, globs);
                }
            }
            Target::Below { folder, globs } => {
                for pattern in globs.iter().map(|glob| folder.join("**").join(glob)) {
                    paths.glob(&pattern, true);
                    self.deleted_globs
                        .extend(is_deleted.then(|| pattern.to_string_lossy().into_owned()));
                }
            }
            Target::InRepository { folder, path } => {
                paths.name(&files::normalise(&Repository::root_of(folder).join(path)));
            }
            Target::Copy { from, to, destination } => {
                self.add_copy(from.as_deref(), to, *destination);
            }
            Target::Patch { folder, text: Ok(text) } => self.add_patch(folder, text),
            Target::Patch { folder, text: Err(file) } => {
                match files::read_regular(file, MAX_PATCH_BYTES) {
                    Ok(bytes) => self.add_patch(folder, &text::decode(&bytes)),
                    Err(error) => {
                        self.unsure =
                            Some(format!("the patch {} cannot be read: {error}", file.display()));
                    }
                }
            }
        }
    }

    fn add_copy(&mut self, from: Option<&Target>, to: &Path, destination: Destination) {
        let mut sources = Paths::new(&[]);
        match from {
            Some(Target::Glob(pattern)) => sources.expand(pattern),
            Some(Target::File(path)) => sources.name(path),
            _ => {}
        }
        let (sources, writes) = (sources.all(), &mut self.lists[Effect::Write as usize]);
        let is_into = destination == Destination::Folder
            || (destination == Destination::FolderIfItIsOne && to.is_dir());
        if sources.is_empty() {
            writes.name(to);
        }
        for source in sources.iter().map(Path::new) {
            let copy = source
                .file_name()
                .filter(|_| is_into)
                .map_or_else(|| to.to_owned(), |name| to.join(name));
            writes.name(&copy);
            // A folder that is merged into another overwrites files there.
            if copy.is_dir() && source.is_dir() {
                let mut inside = Paths::new(&[]);
                inside.walk(WalkBuilder::new(source).standard_filters(false), |_| true);
                inside
                    .all()
                    .iter()
                    .flat_map(|file| Path::new(file).strip_prefix(source))
                    .for_each(|file| writes.name(&copy.join(file)));
                writes.gap = writes.gap.take().or(inside.gap);
            }
            self.copies.push((copy, source.to_owned()));
        }
    }

    fn add_patch(&mut self, folder: &Path, text: &str) {
        let deleted: HashSet<_> = patch::deleted(text).into_iter().collect();
        let enveloped = patch::paths(text).map(|path| (path, deleted.contains(&path)));
        for (path, goes) in enveloped.chain(patch::of_diff(text)) {
            self.lists[if goes { Effect::Delete } else { Effect::Write } as usize]
                .name(&files::normalise(&folder.join(path)));
        }
    }
}
