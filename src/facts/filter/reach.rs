//! Whether a command prints a secret file that it does not name.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ignore::WalkBuilder;

use crate::config::Repository;
use crate::event::{GitQuery, Reach};
use crate::facts::secrets::is_secret_file;
use crate::os::git::{self, Blob};
use crate::os::{child, files};

/// A dialog is better than a longer wait, as for all of a large history.
const GIT_LIMIT: Duration = Duration::from_secs(3);

/// Whether a search of `folder` goes through one of `files`, by ripgrep's own rules.
pub fn by_search(folder: &Path, reach: &Reach, files: &[PathBuf]) -> bool {
    let mut rules = LazyCell::new(|| {
        let mut walk = WalkBuilder::new(folder);
        // An agent's own search may read no `.ignore`.
        walk.hidden(*reach == Reach::Visible).ignore(*reach == Reach::Visible);
        walk.build_matchers().remove(0)
    });
    let mut below = files.iter().filter_map(|file| file.strip_prefix(folder).ok());
    below.any(|file| *reach == Reach::All || !rules.matched(file, false).is_ignore())
}

/// Whether git's answer in `folder` has a secret file that `counts`. No answer may have one.
pub fn by_git(folder: &Path, query: &GitQuery, counts: impl Fn(&Path) -> bool) -> bool {
    let (GitQuery::Names(words) | GitQuery::Changed(words)) = query;
    let ask = |mut git: Command| child::output(git.arg("-C").arg(folder).args(words), GIT_LIMIT);
    // `git grep` fails in silence if it finds nothing.
    let answer = git::in_project(folder).ok().and_then(ask);
    let Some(answer) = answer.filter(|it| it.succeeded || it.stderr.is_empty()) else {
        return true;
    };
    let root = Repository::root_of(folder);
    answer.stdout.split_terminator('\0').any(|record| {
        // As in `MODE BLOB STAGE\tPATH`, in `COMMIT:PATH`, and after a tag's message.
        let (entry, name) = record.rsplit_once(['\t', ':', '\n']).unwrap_or(("", record));
        let path = root.join(name);
        let is_unchanged = || {
            let content = files::read_regular(&path, 1 << 20);
            content.is_ok_and(|content| entry.ends_with(&format!(" {} 0", Blob::of(&content))))
        };
        is_secret_file(name.as_ref())
            && counts(&path)
            && !(matches!(query, GitQuery::Changed(_)) && is_unchanged())
    })
}
