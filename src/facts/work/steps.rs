//! The work that git's own commands throw away: changes, untracked files, commits and stashes.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Search;
use super::authors::{Author, Version, whose};
use super::files::Spares;
use super::repository::{Repo, ask, blobs_of, changes, list};
use crate::facts::special::git::{Clean, Discard, Step, Submodules, Takes};
use crate::os::files::{self, Nanos};
use crate::text;

/// More commits than these are not this session's own.
const MAX_COMMITS: usize = 200;

/// What the line has done to one repository so far.
#[derive(Default)]
pub struct State {
    /// The branch that it has switched to.
    branch: Option<String>,
    /// Refs that are gone or have moved, and those whose commits have got another name.
    moved: Vec<String>,
    kept: Vec<String>,
    /// It has stashed the changes, and whether the untracked files too.
    stashed: Option<bool>,
    /// The older stash that it has brought back.
    unstashed: Option<String>,
}

impl Search<'_> {
    pub(super) fn take_step(&mut self, folder: &Path, step: &Step) {
        let repo = self.repo_of(folder).filter(|repo| !self.is_out_of_reach(&repo.top));
        let Some(repo) = repo.as_deref() else { return };
        let mut state = self.states.remove(&repo.top).unwrap_or_default();
        let full_name = |name: &str| repo.line("rev-parse --symbolic-full-name", &[name]);
        let current = |state: &State| full_name(state.branch.as_deref().unwrap_or("HEAD"));
        match step {
            Step::Discard(discard) => {
                state.unstashed.iter().for_each(|stash| self.drop_stash(repo, stash));
                if state.stashed.is_none() {
                    self.discard(repo, folder, discard);
                }
            }
            Step::Clean(clean)
                if state.stashed == Some(true) && clean.choice == ["--exclude-standard"] => {}
            Step::Clean(clean) => self.clean(folder, clean),
            Step::MoveRef { name, to } => {
                if let Some(name) = name.clone().or_else(|| current(&state)) {
                    self.move_ref(repo, &mut state, &name, to.as_deref());
                }
            }
            Step::KeepRef(name) => {
                state.kept.extend(name.clone().or(state.branch.clone()).or(Some("HEAD".into())));
            }
            Step::Switch(name) => {
                // No branch keeps the commits of a detached head.
                if state.branch.is_none() && repo.is_detached() && !folder.join(name).exists() {
                    self.move_ref(repo, &mut state, "HEAD", Some(name));
                }
                state.branch = Some(name.clone());
            }
            // Nothing is gone, but another session's changes would vanish under it.
            Step::Stash { paths, has_untracked } => {
                if self.record.has_other_sessions() {
                    let taken =
                        self.aside(|search| search.stash(repo, folder, paths, *has_untracked));
                    self.losses.found.extend(taken.into_iter().filter(|it| it.session.is_some()));
                }
                state.stashed = paths.is_empty().then_some(*has_untracked);
            }
            Step::Unstash(stash) if state.stashed.take().is_none() => {
                state.unstashed = Some(stash.clone());
            }
            Step::Unstash(_) => {}
            Step::DropStash(name) => {
                let own = state.stashed.inspect(|it| self.stash(repo, folder, &[], *it));
                let all =
                    || repo.line("rev-list --walk-reflogs refs/stash", &["--"]).unwrap_or_default();
                let names = match name {
                    Some(name) if own.is_some() && name == "stash@{0}" => Vec::new(),
                    Some(name) if state.unstashed.as_ref() == Some(name) => Vec::new(),
                    Some(name) => vec![name.clone()],
                    None => {
                        (0..all().lines().count()).map(|at| format!("stash@{{{at}}}")).collect()
                    }
                };
                for name in &names {
                    self.drop_stash(repo, name);
                }
            }
            Step::RemoveWorktree(name) => {
                let all = repo.line("worktree list", &["--porcelain"]).unwrap_or_default();
                let all = all.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1);
                let named = self.places.real.of(&files::normalise(&folder.join(name)));
                let tops = all.map(|top| self.places.real.of(top.as_ref())).collect_vec();
                tops.iter()
                    .filter(|top| **top == named || top.ends_with(name))
                    .for_each(|it| self.delete(it, true));
            }
        }
        self.states.insert(repo.top.clone(), state);
    }

    fn stash(&mut self, repo: &Repo, folder: &Path, paths: &[String], has_untracked: bool) {
        self.discard(repo, folder, &Discard { paths: paths.to_vec(), ..Discard::default() });
        if has_untracked {
            let all = list(
                if paths.is_empty() { &repo.top } else { folder },
                "ls-files -z --others --exclude-standard --",
                paths,
            );
            for path in &all {
                self.delete_as_it_is(path, Spares::Repositories);
            }
        }
    }

    fn discard(&mut self, repo: &Repo, folder: &Path, discard: &Discard) {
        let Discard { takes, source, submodules, .. } = discard;
        let mut paths = discard.paths.clone();
        if let Some(file) = &discard.list {
            let listed = files::read_regular(&folder.join(file), 1 << 20).unwrap_or(b".".to_vec());
            let listed = text::decode(&listed);
            paths.extend(
                listed.split(['\n', '\r', '\0']).filter(|it| !it.is_empty()).map(str::to_owned),
            );
        }
        // Most often such an operand is a branch.
        let is_nothing = |path: &String| {
            !path.contains(['*', '?', '[', ':']) && folder.join(path).symlink_metadata().is_err()
        };
        if *takes == Takes::Unstaged && !paths.is_empty() && paths.iter().all(is_nothing) {
            return;
        }
        let folder = if paths.is_empty() { &repo.top } else { folder };
        for path in list(folder, "ls-files -z --", &paths) {
            let Some(entry) = repo.index().entries.get(&path).filter(|_| !self.is_spent()) else {
                continue;
            };
            if entry.is_submodule {
                match (submodules, self.repo_of(&path).filter(|inner| inner.top == path)) {
                    (Submodules::Go, _) => self.delete(&path, true),
                    (Submodules::Discard, Some(inner)) => {
                        self.discard(&inner, &path, &Discard::default());
                    }
                    _ => {}
                }
                continue;
            }
            if (*takes == Takes::Staged && !entry.is_staged)
                || (*takes == Takes::Known && entry.is_new)
            {
                continue;
            }
            let file = path.symlink_metadata().ok().filter(|file| !file.is_dir());
            if let Some(file) = &file {
                self.weigh(&path, file, Some(repo), *takes == Takes::Unstaged);
            }
            // The index may hold other work than the file.
            let staged = Version { modified: entry.modified, born: 0, size: 1, blob: entry.blob };
            let is_in_the_file =
                |file| entry.blob.is_some_and(|it| blobs_of(&path, file).contains(&it));
            if entry.is_staged
                && *takes != Takes::Unstaged
                && !repo.has(&path, &staged, false)
                && !file.as_ref().is_some_and(is_in_the_file)
            {
                self.add_path(&path, self.record.author(&path, [entry.modified; 2]));
            }
        }
        // Files of the source take the place of untracked ones.
        let Some(source) = source else { return };
        let more = [&[source.clone(), "--".to_owned()], &paths[..]].concat();
        let words =
            "diff-index -z --cached --relative --name-only --diff-filter=D --end-of-options";
        for path in list(folder, words, &more) {
            self.delete(&path, true);
        }
    }

    fn clean(&mut self, folder: &Path, clean: &Clean) {
        let mut choice = clean.choice.clone();
        if self.has_changed_what_is_ignored && !choice.iter().any(|option| option == "--ignored") {
            choice.retain(|option| option != "--exclude-standard");
        }
        // With nothing excluded, a folder goes as a whole, and need not be listed.
        let whole = (choice.is_empty() || !clean.takes_folders).then(|| "--directory".to_owned());
        let more =
            choice.into_iter().chain(whole).chain(["--".to_owned()]).chain(clean.paths.clone());
        let spares = if clean.takes_repositories { Spares::Nothing } else { Spares::Repositories };
        for path in list(folder, "ls-files -z --others", &more.collect_vec()) {
            if (clean.takes_folders || path.is_symlink() || !path.is_dir()) && !self.is_spent() {
                self.delete_as_it_is(&path, spares);
            }
        }
    }

    fn move_ref(&mut self, repo: &Repo, state: &mut State, name: &str, to: Option<&str>) {
        state.moved.push(name.to_owned());
        let gone = state.moved.iter().map(|name| format!("--exclude={name}"));
        let kept = state.kept.iter().map(String::as_str).chain(to).map(|name| format!("^{name}"));
        let others = ["--glob=refs/*", "--not", "--end-of-options", name].map(str::to_owned);
        let range = ["--not".to_owned()].into_iter().chain(gone).chain(others).chain(kept);
        let author = self.author_of_commits(repo, &range.collect_vec());
        self.add(name.splitn(3, '/').last().unwrap_or(name).to_owned(), author);
    }

    fn drop_stash(&mut self, repo: &Repo, stash: &str) {
        let range = ["--end-of-options".to_owned(), stash.to_owned(), format!("^{stash}^")];
        let raw = self.commits(repo, &range).map(|(_, raw)| raw).unwrap_or_default();
        let is_in_the_tree = |name: &Path, blob| {
            let path = repo.top.join(name);
            path.symlink_metadata().is_ok_and(|file| blobs_of(&path, &file).contains(&blob))
        };
        if !changes(&raw).all(|it| it.new.is_none_or(|blob| is_in_the_tree(it.name, blob))) {
            let author = self.author_of_commits(repo, &range);
            self.add(stash.to_owned(), author);
        }
    }

    /// When each of these commits was written, and what they change.
    fn commits(
        &mut self,
        repo: &Repo,
        range: &[impl AsRef<OsStr>],
    ) -> Option<(Vec<[Nanos; 2]>, Vec<u8>)> {
        let words =
            format!("rev-list --ignore-missing -{} --format=%at%x20%H%x20%P", MAX_COMMITS + 1);
        let Some(listed) = repo.line(&words, range) else {
            self.doubt("git cannot list the commits that it would lose");
            return None;
        };
        let commits =
            listed.lines().filter(|line| !line.starts_with("commit ")).map(str::split_whitespace);
        let (times, pairs): (Vec<_>, String) = commits
            .filter_map(|mut words| {
                let (time, id) = (words.next()?.parse().ok()?, words.next()?);
                Some((
                    repo.times_of(id, time),
                    [id].into_iter().chain(words.next()).join(" ") + "\n",
                ))
            })
            .unzip();
        let words = "diff-tree -z -r --root --no-renames --no-commit-id";
        let is_short = (1..=MAX_COMMITS).contains(&times.len());
        let raw = is_short.then(|| ask(&repo.top, words, &["--stdin"], pairs.as_bytes())).flatten();
        Some((times, raw.unwrap_or_default()))
    }

    /// A commit of the session's own may hold what others had left uncommitted.
    pub(super) fn author_of_commits(&mut self, repo: &Repo, range: &[impl AsRef<OsStr>]) -> Author {
        let Some((times, raw)) = self.commits(repo, range) else { return Author::Own };
        let news: HashSet<_> = changes(&raw).filter_map(|change| change.new).collect();
        let olds: HashSet<_> = changes(&raw).filter_map(|change| change.old).collect();
        let is_saved = |it: &Version| {
            it.blob.is_some_and(|blob| olds.contains(&blob) && !news.contains(&blob))
        };
        let until = times.iter().map(|[_, end]| *end).max().unwrap_or(0);
        let paths: Vec<PathBuf> = changes(&raw).map(|it| repo.top.join(it.name)).unique().collect();
        let of_commits = times.iter().map(|times| self.record.author(&repo.top, *times));
        let of_files = paths.iter().map(|path| whose(self.record, path, (None, until), is_saved));
        let many = (times.len() > MAX_COMMITS).then_some(Author::Unknown);
        of_commits.chain(many).chain(of_files).find(|it| *it != Author::Own).unwrap_or(Author::Own)
    }
}
