//! What git tracks and ignores in one folder. Nothing is read or compiled until an entry needs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::index::Tracked;
use crate::facts::made;
use crate::os::files;
use crate::text;

const MAX_BYTES: u64 = 1 << 20;

pub struct Rules<'a> {
    /// Those of the folder around it, unless it is the top of a repository.
    outer: Option<&'a Rules<'a>>,
    folder: &'a Path,
    /// The files with its patterns. A later one wins.
    files: Vec<PathBuf>,
    pub tracked: &'a Tracked<'a>,
    /// They are what they were at the last checkpoint, so its verdicts still apply.
    pub are_as_before: bool,
    patterns: OnceLock<Gitignore>,
    ignore_all: OnceLock<bool>,
}

impl<'a> Rules<'a> {
    pub fn at_the_top(
        folder: &'a Path,
        files: Vec<PathBuf>,
        tracked: &'a Tracked,
        are_as_before: bool,
    ) -> Self {
        let (patterns, ignore_all) = Default::default();
        Self { outer: None, folder, files, tracked, are_as_before, patterns, ignore_all }
    }

    pub fn below(&'a self, folder: &'a Path, files: Vec<PathBuf>, are_as_before: bool) -> Self {
        let are_as_before = are_as_before && self.are_as_before;
        Self { outer: Some(self), ..Self::at_the_top(folder, files, self.tracked, are_as_before) }
    }

    /// `path` is right in this folder.
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        // Such a folder is looked into only for the files that git tracks in it.
        let is_in_an_ignored_one = || {
            let is_left_out = |outer: &Self| {
                outer.ignore(self.folder, true) || made::can_be_rebuilt(self.folder, false)
            };
            self.outer.is_some_and(is_left_out)
        };
        let mut verdicts = std::iter::successors(Some(self), |rules| rules.outer)
            .filter(|rules| !rules.files.is_empty())
            .map(|rules| rules.patterns().matched(path, is_folder));
        *self.ignore_all.get_or_init(is_in_an_ignored_one)
            || verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }

    fn patterns(&self) -> &Gitignore {
        self.patterns.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(self.folder);
            let _ = builder.case_insensitive(cfg!(any(windows, target_os = "macos")));
            for bytes in self.files.iter().flat_map(|file| files::read_regular(file, MAX_BYTES)) {
                // Git too passes over a pattern that it cannot read.
                text::decode(&bytes).lines().for_each(|line| drop(builder.add_line(None, line)));
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

/// Differs once one of the files has been touched.
pub fn stamp_of(paths: &[PathBuf]) -> u64 {
    let stamps =
        paths.iter().map(|path| fs::metadata(path).ok().map(|file| files::stamp(path, &file)));
    text::fingerprint(&(paths, stamps.collect::<Vec<_>>()))
}
