//! Collects a call's paths from the file system, and knows when it could not find them all.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use itertools::Itertools;

use crate::event::{Files, Lookup, Tool};
use crate::facts::filter::expand_braces;
use crate::os::{files, paths};

/// So that the paths fit into `$4` beside the command.
pub const MAX_BYTES: usize = if cfg!(windows) { 12 << 10 } else { 48 << 10 };
/// How many files are looked at for one call.
const MAX_ENTRIES: usize = 100_000;
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Default)]
pub struct Paths {
    /// Those that the agent's own arguments hold. They are never cut.
    given: usize,
    named: Vec<String>,
    /// Those that a glob matches.
    found: Vec<String>,
    entries_seen: usize,
    /// Why there may be more.
    pub gap: Option<String>,
}

impl Paths {
    pub fn new(given: &[String]) -> Self {
        Self { given: given.len(), named: given.to_vec(), ..Self::default() }
    }

    pub fn name(&mut self, path: &Path) {
        self.named.push(paths::text(path));
    }

    /// A file in a folder that is closed to Tenter counts: `sudo` could open it.
    pub fn name_if_it_exists(&mut self, path: &Path) {
        if path
            .symlink_metadata()
            .map_or_else(|error| error.kind() == ErrorKind::PermissionDenied, |_| true)
        {
            self.name(path);
        }
    }

    /// Where a path with `..` in it really leads, if that is not where its text does.
    pub fn name_beyond_a_link(&mut self, path: &Path) {
        let real = files::resolve(path);
        if real != files::resolve(&files::normalise(path))
            && path.parent().is_some_and(Path::exists)
        {
            self.name(&real);
        }
    }

    pub fn all(&self) -> Vec<String> {
        self.named.iter().chain(&self.found).unique().cloned().collect()
    }

    /// Those since the last time.
    pub fn take(&mut self) -> Vec<String> {
        let all = self.all();
        (self.named, self.found) = Default::default();
        all
    }

    pub fn named_ones_fit(&self) -> bool {
        size(&self.named[self.given..]) <= MAX_BYTES
    }

    pub fn look_up(&mut self, lookup: &Lookup) {
        match lookup {
            Lookup::Existing(path) => self.name_if_it_exists(Path::new(path)),
            Lookup::Glob(pattern) => self.glob(Path::new(pattern), true),
            Lookup::Below { folder, globs } => self.below(Path::new(folder), globs),
            Lookup::Around { path, globs } => {
                if let Some(folder) = Path::new(path).parent().filter(|_| !Path::new(path).is_dir())
                {
                    self.name(folder);
                    self.below(folder, globs);
                }
            }
            Lookup::Ending { unless, .. } if Path::new(unless).exists() => {}
            Lookup::Ending { folder, ending, .. } => {
                let mut walk = WalkBuilder::new(folder);
                walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
                self.walk(&walk, |path| paths::text(path).ends_with(ending.as_str()));
            }
        }
    }

    /// A shell's glob. One that matches nothing stays as it is, and may be a file's name.
    pub fn expand(&mut self, pattern: &Path) {
        self.name_if_it_exists(pattern);
        self.glob(pattern, false);
    }

    /// Without `hidden`, a leading dot must be matched by one, as in a shell.
    pub fn glob(&mut self, pattern: &Path, hidden: bool) {
        // A folder that exists is itself, even if its name looks like a glob, as `app/[id]` does.
        let is_fixed =
            |folder: &&Path| !folder.to_string_lossy().contains(WILDCARDS) || folder.is_dir();
        let Some(folder) = pattern.ancestors().skip(1).find(is_fixed) else { return };
        let mut matches = vec![folder.to_owned()];
        let mut parts = pattern
            .iter()
            .skip(folder.iter().count())
            .map(|part| part.to_string_lossy())
            .peekable();
        while let Some(part) = parts.next() {
            let Some(choices) = expand_braces(&part) else {
                return self.note_gap(format!("the glob `{part}` cannot be read"));
            };
            // To a shell, two stars in a name are one, and a bracket that is not closed is text.
            let read = |choice: &String| {
                let letters = choice.chars().dedup_by(|one, next| (*one, *next) == ('*', '*'));
                glob::Pattern::new(&letters.collect::<String>().replace("[^", "[!"))
            };
            let globs: Vec<_> = choices.iter().flat_map(read).collect();
            let (sees_hidden, case_sensitive) = (hidden || part.starts_with('.'), cfg!(unix));
            let options = glob::MatchOptions { case_sensitive, ..glob::MatchOptions::new() };
            let fits = |path: &PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                (sees_hidden || !name.starts_with('.'))
                    && (name == part || globs.iter().any(|glob| glob.matches_with(&name, options)))
            };
            let mut folders = std::mem::take(&mut matches);
            if part == "**" && parts.peek().is_some() {
                matches.clone_from(&folders);
            }
            while let Some(folder) = folders.pop() {
                for path in self.entries(&folder).into_iter().filter(fits) {
                    if part == "**" && !path.is_symlink() && path.is_dir() {
                        folders.push(path.clone());
                    }
                    matches.push(path);
                }
            }
        }
        matches.sort();
        self.found.extend(matches.iter().map(|path| paths::text(path)));
    }

    fn entries(&mut self, folder: &Path) -> Vec<PathBuf> {
        let listed = files::if_present(std::fs::read_dir(folder)).and_then(|entries| {
            let entries = entries.into_iter().flatten().take_while(|_| self.count_entry());
            entries.map(|entry| Ok(entry?.path())).collect()
        });
        listed.unwrap_or_else(|error| {
            self.note_gap(format!("{} cannot be listed: {error}", folder.display()));
            Vec::new()
        })
    }

    pub fn below(&mut self, folder: &Path, globs: &[String]) {
        // With exclusions alone it is a search of the whole folder, which is among the paths.
        if globs.iter().all(|glob| glob.starts_with('!')) || !folder.is_dir() {
            return;
        }
        let mut overrides = OverrideBuilder::new(folder);
        // ripgrep reads a glob with a slash from its own folder, which may be any above the
        // searched one.
        let endings = |glob: &String| {
            let cuts = glob.match_indices('/').filter(|_| !glob.starts_with('!'));
            cuts.map(|(at, _)| glob.split_at(at))
                .filter(|(start, _)| folder.ends_with(start))
                .map(|(_, rest)| rest.to_owned())
                .collect::<Vec<_>>()
        };
        let mut all = globs.iter().flat_map(|glob| endings(glob).into_iter().chain([glob.clone()]));
        match all
            .try_for_each(|glob| overrides.add(&glob).map(drop))
            .and_then(|()| overrides.build())
        {
            Ok(overrides) => {
                let mut walk = WalkBuilder::new(folder);
                let chosen = overrides.clone();
                walk.hidden(false)
                    .overrides(overrides)
                    .filter_entry(|entry| entry.file_name() != ".git");
                self.walk(&walk, |path| chosen.matched(path, false).is_whitelist());
            }
            Err(error) => self.note_gap(format!("its glob cannot be read: {error}")),
        }
    }

    /// The files of a walk that `fits`. What Tenter may not open, the agent's own tool may not
    /// either.
    pub fn walk(&mut self, walk: &WalkBuilder, fits: impl Fn(&Path) -> bool) {
        let entries = walk.build().flatten().take_while(|_| self.count_entry());
        let files = entries.filter(|entry| {
            entry.file_type().is_some_and(|kind| !kind.is_dir()) && fits(entry.path())
        });
        let mut found: Vec<String> = files.map(|entry| paths::text(entry.path())).collect();
        found.sort();
        self.found.append(&mut found);
    }

    fn count_entry(&mut self) -> bool {
        if self.entries_seen == MAX_ENTRIES {
            self.note_gap(format!("only {MAX_ENTRIES} files are looked at"));
            return false;
        }
        self.entries_seen += 1;
        true
    }

    fn note_gap(&mut self, why: String) {
        self.gap.get_or_insert(why);
    }

    pub fn finish(mut self, tool: &mut Tool) {
        if size(&self.named[self.given..]) + size(&self.found) > MAX_BYTES {
            odd_ones_first(&mut self.found);
        }
        tool.paths = self.all();
        let given = self.given.min(tool.paths.len());
        let kept = given + count_fitting(&tool.paths[given..], MAX_BYTES);
        tool.cut_paths = tool.paths.split_off(kept);
        tool.has_unseen_paths |= self.gap.is_some();
        let cut = (!tool.cut_paths.is_empty())
            .then(|| format!("{} more did not fit", tool.cut_paths.len()));
        if let Some(why) = self.gap.or(cut) {
            mark_cut(tool, &why);
        }
    }
}

pub fn mark_cut(tool: &mut Tool, why: &str) {
    // Scripts may look for these first words, so they go before any other reason.
    tool.unsure = None;
    tool.mark_unsure(&format!("its list of paths was cut: {why}"));
}

/// As many as fit into `bytes`, and the rest. If not all do, those outside `near` and the odd ones
/// come first.
pub fn fitting(mut listed: Vec<String>, bytes: usize, near: &Path) -> Files {
    if size(&listed) > bytes {
        odd_ones_first(&mut listed);
        listed.sort_by_key(|path| {
            Path::new(path).strip_prefix(near).is_ok_and(|rest| rest.iter().count() > 0)
        });
    }
    Files { cut: listed.split_off(count_fitting(&listed, bytes)), listed }
}

fn size(paths: &[String]) -> usize {
    paths.iter().map(String::len).sum()
}

fn count_fitting(paths: &[String], bytes: usize) -> usize {
    let mut used = 0;
    let fits = |path: &&String| {
        used += path.len();
        used <= bytes
    };
    paths.iter().take_while(fits).count()
}

/// Puts one file of each extension first, so that a cut list still shows the key among the logs.
fn odd_ones_first(paths: &mut Vec<String>) {
    let mut kinds = HashSet::new();
    let is_first_of_its_kind = |path: &mut String| {
        let name = path.rsplit('/').next().unwrap_or_default();
        let kind = name
            .rsplit_once('.')
            .filter(|_| !name.starts_with('.'))
            .map_or(name, |(_, extension)| extension);
        kinds.insert(kind.replace(|c: char| c.is_ascii_digit(), ""))
    };
    let firsts: Vec<String> = paths.extract_if(.., is_first_of_its_kind).collect();
    paths.splice(..0, firsts);
}
