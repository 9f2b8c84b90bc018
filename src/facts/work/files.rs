//! The work in the files and folders that a call deletes or overwrites.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Search;
use super::authors::{Author, Version, whose};
use super::repository::{Repo, blobs_of};
use crate::config::Repository;
use crate::facts::made;
use crate::os::files::Nanos;
use crate::text::{Names, lists};

/// What git cannot do without in its folder.
const PARTS_OF_GIT: Names =
    "objects refs packed-refs reftable modules worktrees HEAD index config logs lfs";

/// What a search of a folder leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spares {
    Nothing,
    Repositories,
}

fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

impl Search<'_> {
    pub(super) fn repo_of(&mut self, folder: &Path) -> Option<Rc<Repo>> {
        let found = Repository::containing(folder)?;
        Some(
            self.repos
                .entry(found.root.clone())
                .or_insert_with(|| Repo::new(&found).into())
                .clone(),
        )
    }

    pub(super) fn is_out_of_reach(&self, path: &Path) -> bool {
        ["/dev", "/proc", "/sys"].iter().any(|folder| path.starts_with(folder))
            || (self.places.is_scratch(path) && !self.record.has_moved_to(path))
    }

    pub(super) fn overwrite(&mut self, path: &Path, by: Option<&Path>) {
        let blobs =
            |path: &Path| path.metadata().map(|file| blobs_of(path, &file)).unwrap_or_default();
        let new = by.filter(|_| path.is_file()).map(blobs).unwrap_or_default();
        // A file that gets a saved version back loses only what was written since.
        let is_restored = |version: &Version| version.blob.is_some_and(|blob| new.contains(&blob));
        let is_the_same = new.first().is_some_and(|new| blobs(path).contains(new));
        let is_own = || {
            let now = path.metadata().ok().map(|file| Version::of(&file));
            whose(self.record, path, (now, Nanos::MAX), is_restored) == Author::Own
        };
        if path.metadata().is_ok_and(|file| file.is_file()) && !is_the_same && !is_own() {
            self.delete(path, false);
        }
    }

    pub(super) fn delete(&mut self, path: &Path, takes_folders: bool) {
        let Ok(file) = path.symlink_metadata() else { return };
        if (file.is_dir() && !takes_folders) || self.is_out_of_reach(path) {
            return;
        }
        match path.ancestors().filter(|it| made::is_version_control(&name_of(it))).last() {
            Some(folder) => {
                let part =
                    path.iter().nth(folder.iter().count()).map(|part| part.to_string_lossy());
                let is_needed =
                    !folder.ends_with(".git") || part.is_none_or(|it| lists(PARTS_OF_GIT, &it));
                if is_needed && !name_of(path).ends_with("lock") && folder.is_dir() {
                    self.add_path(path, self.maker_of(folder));
                }
            }
            None => self.delete_as_it_is(path, Spares::Nothing),
        }
    }

    pub(super) fn delete_as_it_is(&mut self, path: &Path, spares: Spares) {
        let repo = path.parent().and_then(|folder| self.repo_of(folder));
        let top = repo.as_ref().map_or(&self.places.project, |repo| &repo.top);
        let is_tracked = || repo.as_ref().is_some_and(|repo| repo.tracks(path));
        let mut above = path.ancestors().skip(1).take_while(|it| it.starts_with(top) && *it != top);
        if !above.any(|folder| is_rebuilt(folder, repo.as_deref())) || is_tracked() {
            self.visit(path, repo.as_ref(), spares);
        }
    }

    fn maker_of(&self, folder: &Path) -> Author {
        let born = folder.metadata().map_or(0, |folder| Version::of(&folder).born);
        self.record.author(folder, [born; 2])
    }

    fn visit(&mut self, path: &Path, repo: Option<&Rc<Repo>>, spares: Spares) {
        let Ok(file) = path.symlink_metadata() else { return };
        if self.is_spent() {
            return;
        }
        if made::is_version_control(&name_of(path)) {
            return self.delete_history(path, repo.filter(|_| path.ends_with(".git")), &file);
        }
        if !file.is_dir() {
            return self.weigh(path, &file, repo.map(AsRef::as_ref), false);
        }
        let is_a_repository = path.join(".git").symlink_metadata().is_ok();
        if is_rebuilt(path, repo.map(AsRef::as_ref)) && !is_a_repository
            || (is_a_repository && spares == Spares::Repositories)
            || self.is_out_of_reach(path)
        {
            return;
        }
        let own = is_a_repository.then(|| self.repo_of(path)).flatten();
        let mut inside: Vec<PathBuf> = match fs::read_dir(path) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(_) => return self.add_path(path, Author::Unknown),
        };
        inside.sort();
        for entry in inside {
            self.visit(&entry, own.as_ref().or(repo), spares);
        }
    }

    /// A repository that goes with its files is no loss if another one has its commits.
    fn delete_history(&mut self, folder: &Path, repo: Option<&Rc<Repo>>, file: &Metadata) {
        let is_link_to_one = repo.is_some() && !file.is_dir();
        match (self.maker_of(folder), repo) {
            (Author::Own, _) => {}
            _ if is_link_to_one => {}
            (_, Some(repo)) => {
                let own = ["--branches", "--glob=refs/stash*", "HEAD", "--not", "--remotes"];
                let author = self.author_of_commits(repo, &own);
                self.add_path(folder, author);
            }
            (author, None) => self.add_path(folder, author),
        }
    }

    /// Notes a file that goes, unless its content is saved or the session's own.
    pub(super) fn weigh(
        &mut self,
        path: &Path,
        file: &Metadata,
        repo: Option<&Repo>,
        keeps_index: bool,
    ) {
        let is_tracked = || repo.is_some_and(|repo| repo.tracks(path));
        let is_scrap =
            made::is_scrap(name_of(path).as_bytes()) || !(file.is_file() || file.is_symlink());
        if self.copied.iter().any(|source| path.starts_with(source)) || (is_scrap && !is_tracked())
        {
            return;
        }
        let now = Version::of(file);
        let has = |version: &Version| repo.is_some_and(|repo| repo.has(path, version, keeps_index));
        let is_saved =
            |version: &Version| has(version) || repo.is_some_and(|it| it.once_had(path, version));
        let author = whose(self.record, path, (Some(now), Nanos::MAX), is_saved);
        // Reading costs most, and of a large file that git does not track it is hardly worth it.
        let has_its_content = || {
            let is_worth_it = repo.is_some() && (now.size < 1 << 20 || is_tracked());
            let mut blobs = is_worth_it.then(|| blobs_of(path, file)).into_iter().flatten();
            blobs.any(|blob| has(&Version { blob: Some(blob), ..now }))
        };
        if author != Author::Own && !has(&now) && !has_its_content() {
            self.add_path(path, author);
        }
    }
}

/// Where there is no repository, nothing can say that a folder is ignored.
fn is_rebuilt(folder: &Path, repo: Option<&Repo>) -> bool {
    let is_ignored = made::is_usually_made(&name_of(folder))
        && !made::is_made_folder(&name_of(folder))
        && repo.is_none_or(|repo| repo.ignores(folder));
    let is_own_log = folder.ends_with(".tenter/sessions") || folder.ends_with("hooks/logs");
    is_own_log || made::can_be_rebuilt(folder, is_ignored)
}
