//! Holds a script's filters against a call, and tells the script what matched.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use itertools::Itertools;

use super::{CommandPattern, Expression, Filters, Globs, Place, reach};
use crate::event::{Effect, Facts, Invocation, Loss, Reach, Tool, ToolKind, Use};
use crate::facts::call::{self, fitting};
use crate::facts::programs::base_name;
use crate::os::paths;
use crate::text;

/// Set for a script that has filters: all that matched, and the same by filter.
pub const VARIABLES: [&str; 6] = [
    "TENTER_MATCH",
    "TENTER_RUNS",
    "TENTER_READS",
    "TENTER_WRITES",
    "TENTER_DELETES",
    "TENTER_LOSES",
];
/// How many files are looked at in the folders that one call deletes.
const MAX_ENTRIES: usize = 100_000;
/// A call that could not be read is searched for each filter's words only up to this size. A larger
/// one may hide anything.
const MAX_SEARCHED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Matched {
    /// Those of [`VARIABLES`]. They are empty if the call only could hide a match.
    pub values: [String; 6],
    /// Why it could, if the call itself does not say.
    pub unsure: Option<String>,
    pub cover: Cover,
}

/// What a script's approval counts for.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum Cover {
    #[default]
    Nothing,
    /// Whether it counts for each of a line's commands.
    Commands(Vec<bool>),
    All,
}

impl Cover {
    fn of(commands: Vec<bool>) -> Self {
        match commands.iter().filter(|is_covered| **is_covered).count() {
            0 => Self::Nothing,
            count if count == commands.len() => Self::All,
            _ => Self::Commands(commands),
        }
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Commands(one), Self::Commands(other)) => {
                Self::of(one.iter().zip(other).map(|(one, other)| *one || other).collect())
            }
            (Self::All, _) | (_, Self::All) => Self::All,
            (Self::Nothing, any) | (any, Self::Nothing) => any,
        }
    }
}

/// All that a call spells out, with the folder that it runs in.
pub fn text_of(tool: &Tool, place: &Place) -> String {
    let folder = tool.workdir.as_ref().map_or(place.cwd, Path::new);
    let folder = folder.strip_prefix(place.workdir).unwrap_or(folder).to_string_lossy();
    let input = tool.raw_input().filter(|_| tool.command.is_none() || tool.unknown.is_some());
    let parts = [
        Some(folder.as_ref()),
        tool.command.as_deref(),
        input.map(serde_json::value::RawValue::get),
    ];
    // Quotes may stand anywhere in a word.
    parts.into_iter().flatten().join("\n").replace(['"', '\'', '\\'], "")
}

fn one_a_line(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|it| it.replace('\n', r"\n").replace('\0', "")).unique().join("\n")
}

/// Its folder, its program's bare name, and its arguments from the subcommand on.
fn plain_form(Invocation { words, folder, lead, .. }: &Invocation) -> String {
    let folder = folder.as_deref().unwrap_or(Path::new("")).to_string_lossy().into_owned();
    text::shell_line(&[&[folder, base_name(&words[0]).to_owned()], &words[1 + lead..]].concat())
}

struct Search<'a> {
    filters: &'a Filters,
    facts: &'a Facts,
    commands: &'a [Invocation],
    place: &'a Place<'a>,
    entries_left: usize,
    /// Why a filter could match although nothing was found.
    doubt: Option<String>,
}

impl Filters {
    /// `None` if nothing matches, and nothing unread could.
    pub fn find(&self, tool: &Tool, place: &Place) -> Option<Matched> {
        let facts = tool.facts.as_deref()?;
        let commands = facts.commands.as_deref().unwrap_or_default();
        let mut search = Search {
            filters: self,
            facts,
            commands,
            place,
            entries_left: MAX_ENTRIES,
            doubt: None,
        };
        let is_run = |it: &&Invocation| {
            let gives_code =
                tool.shell.as_ref().is_some_and(|all| all.code_from.contains(&it.words));
            let mut patterns = self.runs.iter().chain(self.code_from.iter().filter(|_| gives_code));
            patterns.any(|run| run.matches(it)) && !self.excepts(it)
        };
        let runs: Vec<&Invocation> = commands.iter().filter(is_run).collect();
        let (lines, losses) = (search.lines(tool), search.losses());
        let mut paths = [search.reads(), Vec::new(), search.deleted(&self.deletes)];
        if self.expressions().next().is_none() {
            paths[1] = search.writes();
        }
        let only_reads = self.only_reads && self.cover_by_reading(tool, place) == Cover::All;
        if runs.is_empty()
            && paths.iter().all(Vec::is_empty)
            && lines.is_empty()
            && losses.is_empty()
            && !only_reads
        {
            let unsure = search.doubt.take();
            return (unsure.is_some() || search.may_hide(tool))
                .then(|| Matched { unsure, ..Matched::default() });
        }
        let few = |paths| one_a_line(fitting(paths, call::MAX_BYTES / 4, place.workdir).listed);
        let named = |Loss { what, session }: &Loss| {
            session
                .as_ref()
                .map_or_else(|| what.clone(), |session| format!("{what} (the work of {session})"))
        };
        let [reads, writes, deletes] = paths.map(few);
        let whole = one_a_line(runs.iter().map(|command| text::shell_line(&command.words)));
        let others = [few(losses.iter().copied().map(named).collect()), few(lines)];
        let call = only_reads.then(|| tool.summary());
        let all = [&whole, &reads, &writes, &deletes].into_iter().chain(&others).chain(&call);
        let all = all.flat_map(|lines| lines.lines()).unique().join("\n");
        let values = [
            all,
            one_a_line(runs.iter().copied().map(plain_form)),
            reads,
            writes,
            deletes,
            few(losses.iter().map(|loss| loss.what.clone()).collect()),
        ];
        let cover = if only_reads { Cover::All } else { search.cover(tool) };
        Some(Matched { values, unsure: None, cover })
    }

    fn excepts(&self, command: &Invocation) -> bool {
        self.except_runs.iter().any(|pattern| pattern.matches(command))
    }

    /// As much of the call as only reads inside the project.
    pub fn cover_by_reading(&self, tool: &Tool, place: &Place) -> Cover {
        let facts = tool.facts.as_deref().filter(|facts| self.only_reads && facts.unsure.is_none());
        let Some(facts) = facts else { return Cover::Nothing };
        let is_inside = |path: &Path| place.places.is_in_the_project(&place.places.real.of(path));
        let is_fine = |file: &Use| {
            let (path, is_read) = (Path::new(&file.path), file.effect == Effect::Read);
            let is_excepted = |path: &Path| is_read && self.except.matches(path, place);
            let real = place.places.real.of(path);
            is_inside(path) && ![path, &real].into_iter().dedup().any(is_excepted)
        };
        // A search of a whole folder reads the secret files in it without naming them.
        let shows_a_secret = |command: Option<usize>, own_folder: &Path, reach: &Reach, here| {
            let (counts, real) = (|it: &Path| self.except.matches(it, place), &place.places.real);
            if let Reach::Git(queries) = reach {
                return !self.except.is_empty()
                    && queries.iter().any(|query| reach::by_git(own_folder, query, counts));
            }
            let reads = |it: &&Use| it.command == command && it.effect == Effect::Read;
            let mut folders =
                facts.files.iter().filter(reads).map(|it| it.path.as_ref()).collect_vec();
            folders.extend((here || folders.is_empty()).then_some(own_folder));
            let excepted = place.secret_files.iter().filter(|it| counts(it));
            let excepted = LazyCell::new(|| excepted.map(|file| real.of(file)).collect_vec());
            *reach != Reach::None
                && folders.iter().any(|folder| reach::by_search(&real.of(folder), reach, &excepted))
        };
        let Some(commands) = facts.commands.as_ref().filter(|_| facts.is_plain) else {
            let is_for_reading = matches!(tool.kind, ToolKind::Read | ToolKind::Search);
            let places =
                tool.paths.iter().map(Path::new).chain(tool.paths.is_empty().then_some(place.cwd));
            let searches = tool.kind == ToolKind::Search && !tool.shows_only_names;
            let is_covered = is_for_reading
                && places.into_iter().all(is_inside)
                && facts.files.iter().all(is_fine)
                && !(searches
                    && shows_a_secret(None, place.cwd, &Reach::Unignored, tool.paths.is_empty()));
            return Cover::of(vec![is_covered]);
        };
        let is_covered = |(command, it): (usize, &Invocation)| {
            let is_harmless = |folder: &Path| {
                is_inside(folder)
                    && !shows_a_secret(Some(command), folder, &it.reach, it.searches_here)
            };
            it.only_reads && !self.excepts(it) && it.folder.as_deref().is_some_and(is_harmless)
        };
        let mut covered = commands.iter().enumerate().map(is_covered).collect_vec();
        for file in &facts.files {
            match file.command {
                Some(command) => covered[command] = covered[command] && is_fine(file),
                None if !is_fine(file) => return Cover::Nothing,
                None => {}
            }
        }
        Cover::of(covered)
    }
}

impl<'a> Search<'a> {
    /// The files of the commands that are not excepted.
    fn files(&self, is_wanted: fn(&Use) -> bool) -> impl Iterator<Item = &'a str> + use<'a> {
        let Self { filters, commands, .. } = *self;
        let counts = move |file: &&Use| {
            is_wanted(file) && file.command.is_none_or(|place| !filters.excepts(&commands[place]))
        };
        self.facts.files.iter().filter(counts).map(|file| file.path.as_str())
    }

    /// A link is no way out of a filter, and none into an exception.
    fn is_match(&self, globs: &Globs, path: &Path, real: &Path) -> bool {
        (globs.matches(path, self.place) || (path != real && globs.matches(real, self.place)))
            && !self.filters.except.matches(real, self.place)
    }

    fn fits(&self, globs: &Globs, path: &str) -> bool {
        !globs.is_empty()
            && self.is_match(globs, path.as_ref(), &self.place.places.real.of(path.as_ref()))
    }

    fn reads(&self) -> Vec<String> {
        let fits = |path: &&str| self.fits(&self.filters.reads, path);
        // A copy under a name that the filter does not match could be read at will.
        let unguarded = self.facts.copies.iter().filter(|(copy, _, command)| {
            !fits(&copy.as_str())
                && command.is_none_or(|it| !self.filters.excepts(&self.commands[it]))
        });
        let shown = self.files(|file| file.effect == Effect::Read);
        shown
            .chain(unguarded.map(|(_, source, _)| source.as_str()))
            .filter(fits)
            .map(str::to_owned)
            .collect()
    }

    fn writes(&mut self) -> Vec<String> {
        let changed = self.files(|file| file.effect.writes() && !file.effect.deletes());
        let changed =
            changed.filter(|path| self.fits(&self.filters.writes, path)).map(str::to_owned);
        [changed.collect(), self.deleted(&self.filters.writes)].concat()
    }

    /// Those that match, and the matches in the folders among them.
    fn deleted(&mut self, globs: &Globs) -> Vec<String> {
        let paths = self.files(|file| file.effect.deletes()).filter(|_| !globs.is_empty());
        let found = paths.map(Path::new).filter_map(|path| {
            let real = self.place.places.real.of_entry(path);
            if self.is_match(globs, path, &real) {
                Some(real)
            } else {
                self.first_inside(&real, globs)
            }
        });
        found.map(|path| paths::text(&path)).collect()
    }

    fn first_inside(&mut self, folder: &Path, globs: &Globs) -> Option<PathBuf> {
        let (place, except) = (self.place, &self.filters.except);
        let fits = |path: &PathBuf| globs.matches(path, place) && !except.matches(path, place);
        let patterns = globs.patterns(place);
        let roots =
            patterns.filter_map(|it| it.folder(place)).unique().map(|it| place.places.real.of(&it));
        let roots =
            roots.filter(|root| root.starts_with(folder) || folder.starts_with(root)).collect_vec();
        let whole = roots.iter().find(|root| root.starts_with(folder) && fits(root));
        if whole.is_some()
            || roots.is_empty()
            || !folder.symlink_metadata().is_ok_and(|file| file.is_dir())
            || except.matches(folder, place)
        {
            return whole.cloned();
        }
        let entries = WalkBuilder::new(folder).standard_filters(false).build().flatten();
        let paths = entries.take(self.entries_left).map(ignore::DirEntry::into_path);
        paths.inspect(|_| self.entries_left -= 1).find(fits)
    }

    fn losses(&mut self) -> Vec<&'a Loss> {
        let globs = &self.filters.loses;
        if globs.is_empty() {
            return Vec::new();
        }
        self.doubt = self.doubt.take().or(self.facts.may_lose.clone());
        let fits = |loss: &&Loss| match Path::new(&loss.what) {
            path if path.has_root() => self.is_match(globs, path, path),
            _ => globs.matches_name(&loss.what),
        };
        self.facts.losses.iter().filter(fits).collect()
    }

    /// The lines of an edit that `adds` and `removes` match, in the files of `writes` if it is
    /// given.
    fn lines(&mut self, tool: &Tool) -> Vec<String> {
        let Filters { adds, removes, writes, except, .. } = self.filters;
        let is_meant = |path: &str| {
            if writes.is_empty() {
                !except.matches(path.as_ref(), self.place)
            } else {
                self.fits(writes, path)
            }
        };
        if self.filters.expressions().next().is_none()
            || !self.files(|it| it.effect.writes()).any(is_meant)
        {
            return Vec::new();
        }
        let fits = |all: &[Expression], line: &str| {
            all.iter().any(|expression| expression.compiled().is_ok_and(|it| it.is_match(line)))
        };
        let changes = self.facts.changes.iter().flatten().filter(|change| is_meant(&change.path));
        let found = changes.flat_map(|change| {
            let added = change.added.iter().filter(|line| fits(adds, line));
            added.chain(change.removed.iter().filter(|line| fits(removes, line)))
        });
        let found =
            found.map(|line| if line.is_empty() { " ".into() } else { line.clone() }).collect();
        // A shell line may change lines like those that it spells out.
        let has_old_lines =
            self.files(|it| it.effect.writes()).any(|path| Path::new(path).exists());
        let is_spelled = |command: &String| {
            let is_like = |line| fits(adds, line) || (has_old_lines && fits(removes, line));
            command.len() > MAX_SEARCHED_BYTES || command.lines().any(is_like)
        };
        if let Some(why) = self.filters.expressions().find_map(|it| it.compiled().err()) {
            self.doubt = Some(why.clone());
        } else if self.facts.changes.is_none() && tool.command.as_ref().is_none_or(is_spelled) {
            self.doubt = Some("the lines that it changes are not known".to_owned());
        }
        found
    }

    fn may_hide(&self, tool: &Tool) -> bool {
        let Filters { runs, code_from, reads, writes, deletes, .. } = self.filters;
        let runs = runs.iter().chain(code_from).collect_vec();
        let writes = Some(writes).filter(|_| self.filters.expressions().next().is_none());
        let globs =
            [reads, deletes].into_iter().chain(writes).filter(|it| !it.is_empty()).collect_vec();
        let sizes = [
            tool.raw_input().map(|input| input.get().len()),
            tool.command.as_ref().map(String::len),
        ];
        let is_named = || {
            let text = text_of(tool, self.place);
            let mut patterns = globs.iter().flat_map(|globs| globs.patterns(self.place));
            runs.iter().any(|it| it.may_hide_in(&text)) || patterns.any(|it| it.may_hide_in(&text))
        };
        let is_too_long = sizes.into_iter().flatten().any(|size| size > MAX_SEARCHED_BYTES);
        self.entries_left == 0
            || (tool.has_unseen_paths && !globs.is_empty())
            || (self.facts.unsure.is_some()
                && (!runs.is_empty() || !globs.is_empty())
                && (is_too_long || is_named()))
    }

    /// As much of the call as the filters account for.
    fn cover(&self, tool: &Tool) -> Cover {
        let (Filters { runs, reads, writes, deletes, except, .. }, facts) =
            (self.filters, self.facts);
        let is_named = |file: &Use| {
            let real = self.place.places.real.of(file.path.as_ref());
            [reads, writes, deletes].iter().any(|globs| globs.matches(&real, self.place))
                && !except.matches(&real, self.place)
        };
        match &facts.commands {
            _ if facts.unsure.is_some() => Cover::Nothing,
            Some(commands) if facts.is_plain => {
                let covered = CommandPattern::covered(runs, commands).into_iter().zip(commands);
                Cover::of(
                    covered
                        .map(|(is_covered, it)| is_covered && !self.filters.excepts(it))
                        .collect(),
                )
            }
            _ => Cover::of(vec![tool.kind != ToolKind::Shell && facts.files.iter().all(is_named)]),
        }
    }
}
