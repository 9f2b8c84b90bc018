//! What a call reads, writes and deletes, as the file system has it now.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::paths::Paths;
use crate::config::Repository;
use crate::event::{Effect, Use};
use crate::facts::line::{Copying, Destination, Target, Touch};
use crate::facts::work::Act;
use crate::facts::{secrets, usage};
use crate::os::{files, paths};
use crate::{patch, text};

const MAX_PATCH_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct Effects {
    pub files: Vec<Use>,
    /// The same for what would be lost, with git's own steps among them.
    pub acts: Vec<Act>,
    /// Each copy with its source, so that `cp .env a; cat a` reads both.
    pub copies: Vec<(PathBuf, PathBuf, Option<usize>)>,
    pub finder: Paths,
    pub unsure: Option<String>,
    /// The place of the command at hand.
    command: Option<usize>,
}

impl Effects {
    pub fn note(&mut self, effect: Effect, path: &Path) {
        self.note_with_source(effect, path, None);
    }

    fn note_with_source(&mut self, effect: Effect, path: &Path, source: Option<&Path>) {
        let (command, is_glob) = (self.command, false);
        self.files.push(Use { effect, path: paths::text(path), is_glob, command });
        if effect != Effect::Name {
            self.acts.push(Act::File(effect, path.to_owned(), source.map(Path::to_owned)));
        }
    }

    fn note_glob(&mut self, effect: Effect, pattern: &Path) {
        let (path, command) = (paths::text(pattern), self.command);
        self.files.extend(effect.deletes().then_some(Use { effect, path, is_glob: true, command }));
    }

    pub fn add(&mut self, Touch { effect, target, command }: &Touch) {
        self.command = *command;
        self.find(*effect, target);
        // The line may have changed the file by the time that it reads it.
        let is_as_it_was = || self.files.iter().all(|it| !it.effect.writes());
        let effect = match target {
            Target::NamesIn(path) if is_as_it_was() && secrets::has_plain_names(path) => {
                Effect::Name
            }
            _ => *effect,
        };
        self.finder.take().iter().for_each(|path| self.note(effect, path.as_ref()));
    }

    /// Leaves the files that it finds with the finder.
    fn find(&mut self, effect: Effect, target: &Target) {
        let finder = &mut self.finder;
        match target {
            Target::File(path) | Target::NamesIn(path) | Target::IfItExists(path) => {
                let copy =
                    self.copies.iter().rfind(|(copy, ..)| copy == path && effect == Effect::Read);
                copy.inspect(|(_, source, _)| finder.name(source));
                match target {
                    Target::IfItExists(_) => finder.name_if_it_exists(path),
                    _ => finder.name(path),
                }
            }
            Target::Climbing(path) => finder.name_beyond_a_link(path),
            Target::Glob(pattern) => {
                finder.expand(pattern);
                self.note_glob(effect, pattern);
            }
            // A search of all files names only its folder, as `grep -r` does.
            Target::Below { folder, globs, .. } if !effect.writes() => {
                if effect == Effect::Name || globs.iter().all(|it| usage::is_for_all_files(it)) {
                    finder.name(folder);
                } else {
                    finder.below(folder, globs);
                }
            }
            Target::Below { folder, globs, is_shallow } => {
                let start = if *is_shallow { folder.clone() } else { folder.join("**") };
                for pattern in globs.iter().map(|glob| start.join(glob)) {
                    self.finder.glob(&pattern, true);
                    self.note_glob(effect, &pattern);
                }
                if folder.is_file() {
                    self.finder.name(folder);
                }
            }
            Target::InRepository { folder, path } => {
                finder.name(&files::normalise(&Repository::root_of(folder).join(path)));
            }
            Target::Listed { folder, list } => {
                let is_written = self.files.iter().any(|it| it.effect.writes() && *list == it.path);
                match files::read_regular(list, 1 << 20).ok().filter(|_| !is_written) {
                    Some(bytes) => {
                        let text = text::decode(&bytes);
                        let names = text.split(['\n', '\0']).chain(text.split_whitespace());
                        let names = names.filter(|name| !name.is_empty());
                        names.for_each(|it| {
                            finder.name_if_it_exists(&files::normalise(&folder.join(it)));
                        });
                    }
                    None => self.find(effect, &Target::unknown(folder)),
                }
            }
            Target::Unknown { folder, is_below, end } => {
                let (folder, takes_folders) = (folder.clone(), effect == Effect::DeleteTree);
                let act =
                    Act::Unknown { folder, is_below: *is_below, takes_folders, end: end.clone() };
                let destroys =
                    matches!(effect, Effect::Overwrite | Effect::Delete | Effect::DeleteTree);
                self.acts.extend(destroys.then_some(act));
            }
            Target::Git { folder, step } => {
                self.acts.push(Act::Git { folder: folder.clone(), step: step.clone() });
            }
            Target::Copy { from, to, destination, copying } => {
                if let Some(from) = from {
                    self.find(Effect::Name, from);
                }
                self.add_copy(effect, to, *destination, *copying);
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

    /// The paths from `folder` of the files in it.
    fn inside(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.finder.walk(WalkBuilder::new(folder).standard_filters(false), |_| true);
        let all = self.finder.take();
        all.iter()
            .flat_map(|file| Path::new(file).strip_prefix(folder))
            .map(Path::to_owned)
            .collect()
    }

    /// The sources are with the finder.
    fn add_copy(&mut self, effect: Effect, to: &Path, destination: Destination, copying: Copying) {
        let is_into = destination == Destination::Folder
            || (destination == Destination::FolderIfItIsOne && to.is_dir());
        let sources = self.finder.take();
        if sources.is_empty() && copying != Copying::Surplus {
            self.note(effect, to);
        }
        for source in sources.iter().map(Path::new) {
            let name = source.file_name().filter(|_| is_into);
            let copy = name.map_or_else(|| to.to_owned(), |name| to.join(name));
            if copying == Copying::Surplus {
                let all = self.inside(&copy);
                let surplus =
                    all.iter().filter(|file| source.join(file).symlink_metadata().is_err());
                surplus.for_each(|file| self.note(effect, &copy.join(file)));
                continue;
            }
            self.note_with_source(effect, &copy, Some(source));
            // A folder that is merged into another overwrites files there.
            if copy.is_dir() && source.is_dir() {
                for file in self.inside(source) {
                    self.note_with_source(effect, &copy.join(&file), Some(&source.join(&file)));
                }
            }
            let (from, to) = (source.to_owned(), copy.clone());
            self.acts.extend((copying == Copying::Content).then_some(Act::Copy { from, to }));
            self.copies.push((copy, source.to_owned(), self.command));
        }
    }

    fn add_patch(&mut self, folder: &Path, text: &str) {
        let deleted: HashSet<_> = patch::deleted(text).into_iter().collect();
        let enveloped = patch::paths(text).map(|path| (path, deleted.contains(&path)));
        for (path, goes) in enveloped.chain(patch::of_diff(text)) {
            let effect = if goes { deletion_by(text, path) } else { Effect::Write };
            self.note(effect, &files::normalise(&folder.join(path)));
        }
    }
}

/// Whether an edit with this text deletes the file at `path`, or only moves it.
pub fn deletion_by(edit: &str, path: &str) -> Effect {
    let name = path.rsplit('/').next().unwrap_or(path);
    let moves = ["Move to:", "Move File:", "rename from ", "MV ", "\"rename\""];
    let mut deletions = edit.split("Delete File:").skip(1).filter_map(|it| it.split('\n').next());
    let is_moved =
        moves.iter().any(|word| edit.contains(word)) && !deletions.any(|it| it.contains(name));
    if is_moved { Effect::TakeAway } else { Effect::DeleteTree }
}
