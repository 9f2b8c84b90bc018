//! Holds a script's filters against a call, and tells the script what matched.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use itertools::Itertools;

use super::command_line::CommandLine;
use super::facts;
use crate::config::Env;
use crate::event::{Facts, Tool, ToolKind};
use crate::facts::line::Invocation;
use crate::hooks::tree::filters::{Filters, Globs};
use crate::hooks::tree::pattern::{Pattern, Place};
use crate::text;

/// Set for a script that has filters: all that matched, and the same by filter.
pub const VARIABLES: [&str; 5] =
    ["TENTER_MATCH", "TENTER_RUNS", "TENTER_READS", "TENTER_WRITES", "TENTER_DELETES"];
/// How many files are looked at in the folders that one call deletes.
const MAX_ENTRIES: usize = 100_000;
/// A call that could not be read is searched for each filter's words only up to this size. A larger
/// one may hide anything.
const MAX_SEARCHED_BYTES: usize = 1 << 20;

pub struct Matched {
    /// Those of [`VARIABLES`].
    pub values: [String; 5],
    /// The filters account for all that the call does, so the script may approve it.
    pub covers_the_call: bool,
}

struct Search<'a> {
    env: &'a Env,
    place: &'a Place<'a>,
    except: &'a Globs,
    entries_left: usize,
}

/// `None` if nothing matches, and nothing unread could. `text` is the call's own.
pub fn find(
    env: &Env,
    filters: &Filters,
    tool: &Tool,
    place: &Place,
    text: &dyn Fn() -> String,
) -> Option<Matched> {
    let Facts { line, deleted_globs, copies, unsure, .. } = tool.facts.as_deref()?;
    let invocations = line.iter().flat_map(|line| &line.invocations);
    let commands: Vec<&Invocation> = invocations
        .filter(|command| filters.runs.iter().any(|pattern| pattern.matches(&command.words)))
        .collect();
    let gone: Vec<&String> = deleted_globs.iter().chain(tool.deletes.all()).collect();
    let mut search = Search { env, place, except: &filters.except, entries_left: MAX_ENTRIES };
    // A copy under a name that the filter does not match could be read at will.
    let unguarded =
        copies.iter().filter(|(copy, _)| search.among(&filters.reads, &[copy], &[]).is_empty());
    let shown: Vec<&String> = tool.reads.all().chain(unguarded.map(|(_, source)| source)).collect();
    let paths = [
        search.among(&filters.reads, &shown, &[]),
        search.among(
            &filters.writes,
            &tool.writes.all().filter(|path| !tool.deletes.listed.contains(path)).collect_vec(),
            &gone,
        ),
        search.among(&filters.deletes, &[], &gone),
    ];
    let guess = Some(Matched { values: Default::default(), covers_the_call: false });
    if commands.is_empty() && paths.iter().all(Vec::is_empty) {
        let globs = [&filters.reads, &filters.writes, &filters.deletes];
        let is_unseen = search.entries_left == 0
            || (tool.has_unseen_paths && globs.iter().any(|globs| !globs.is_empty()));
        let may_hide = |text: String| {
            filters.runs.iter().any(|pattern| pattern.may_hide_in(&text))
                || globs.iter().any(|globs| {
                    globs.patterns(env).iter().any(|pattern| pattern.may_hide_in(&text))
                })
        };
        let size = tool
            .raw_input()
            .map_or(0, |input| input.get().len())
            .max(tool.command.as_ref().map_or(0, String::len));
        return guess.filter(|_| {
            is_unseen || (unsure.is_some() && (size > MAX_SEARCHED_BYTES || may_hide(text())))
        });
    }
    let covers_the_call = unsure.is_none()
        && match line {
            Some(line) => line.is_covered_by(&filters.runs),
            None => {
                tool.kind != ToolKind::Shell
                    && tool
                        .reads
                        .all()
                        .chain(tool.writes.all())
                        .all(|path| search.is_really_in(path, filters))
            }
        };
    let one_a_line = |lines: Vec<String>| {
        lines.iter().unique().map(|line| line.replace('\n', r"\n").replace('\0', "")).join("\n")
    };
    let whole =
        one_a_line(commands.iter().map(|command| text::shell_line(&command.words)).collect());
    let runs = one_a_line(
        commands.iter().map(|command| text::shell_line(&command.plain_form())).collect(),
    );
    let [reads, writes, deletes] = paths
        .map(|paths| one_a_line(facts::fitting(paths, facts::MAX_BYTES / 4, place.workdir).listed));
    let all = [&whole, &reads, &writes, &deletes]
        .into_iter()
        .flat_map(|lines| lines.lines())
        .unique()
        .join("\n");
    if all.len().max(runs.len()) > CommandLine::ALL[0].max_bytes() {
        return guess;
    }
    Some(Matched { values: [all, runs, reads, writes, deletes], covers_the_call })
}

impl Search<'_> {
    /// Those of `paths` and `deleted` that match, and the matches in the folders among the latter.
    fn among(&mut self, globs: &Globs, paths: &[&String], deleted: &[&String]) -> Vec<String> {
        if globs.is_empty() || (paths.is_empty() && deleted.is_empty()) {
            return Vec::new();
        }
        let (patterns, except, place) =
            (globs.patterns(self.env), self.except.patterns(self.env), self.place);
        let fits = |patterns: &[Pattern], path: &Path| {
            patterns.iter().any(|pattern| pattern.matches_path(path, place))
        };
        // A link is no way out of a filter, and none into an exception.
        let is_match = |path: &Path, real: &Path| {
            (fits(patterns, path) || (path != real && fits(patterns, real))) && !fits(except, real)
        };
        let mut found: Vec<String> = paths
            .iter()
            .filter(|path| is_match(Path::new(path), &place.real.of(Path::new(path))))
            .map(|path| (*path).clone())
            .collect();
        for path in deleted.iter().map(Path::new) {
            let real = place.real.of_entry(path);
            let inner = if is_match(path, &real) {
                Some(real)
            } else {
                self.first_inside(&real, patterns, except)
            };
            found.extend(inner.map(|path| crate::os::paths::text(&path)));
        }
        found
    }

    fn first_inside(
        &mut self,
        folder: &Path,
        patterns: &[Pattern],
        except: &[Pattern],
    ) -> Option<PathBuf> {
        let place = self.place;
        let fits = |patterns: &[Pattern], path: &Path| {
            patterns.iter().any(|pattern| pattern.matches_path(path, place))
        };
        let roots =
            || patterns.iter().filter_map(|pattern| Some(place.real.of(&pattern.folder(place)?)));
        let whole = roots()
            .find(|root| root.starts_with(folder) && fits(patterns, root) && !fits(except, root));
        let is_near = || roots().any(|root| root.starts_with(folder) || folder.starts_with(root));
        if whole.is_some()
            || !folder.symlink_metadata().is_ok_and(|file| file.is_dir())
            || !is_near()
            || fits(except, folder)
        {
            return whole;
        }
        let entries = WalkBuilder::new(folder)
            .standard_filters(false)
            .build()
            .flatten()
            .take(self.entries_left);
        let mut paths =
            entries.map(ignore::DirEntry::into_path).inspect(|_| self.entries_left -= 1);
        paths.find(|path| fits(patterns, path) && !fits(except, path))
    }

    /// Whether the file behind any links is one that the filters name.
    fn is_really_in(&self, path: &str, filters: &Filters) -> bool {
        let real = self.place.real.of(Path::new(path));
        let fits = |globs: &Globs| {
            globs.patterns(self.env).iter().any(|pattern| pattern.matches_path(&real, self.place))
        };
        [&filters.reads, &filters.writes, &filters.deletes].into_iter().any(fits)
            && !fits(&filters.except)
    }
}
