//! Recipes from elsewhere: a folder or a git repository that is laid out like a tree.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::{Mark, Recipe};
use crate::config::Env;
use crate::event;
use crate::hooks::tree::trust::Snapshot;
use crate::os::{files, git};
use crate::problem::Problem;
use crate::text;

pub enum Origin {
    Folder(PathBuf),
    Git { url: String, reference: Option<String> },
}

impl Origin {
    /// `None` for a word that looks like neither.
    pub fn named(env: &Env, word: &str) -> Result<Option<Self>> {
        let folder = files::resolve(&env.cwd()?.join(word));
        if folder.is_dir() && !folder.join("HEAD").is_file() {
            return Ok(Some(Self::Folder(folder)));
        }
        // An `@` before the host's name belongs to a user's.
        let host = word.find("://").map_or(0, |scheme| scheme + 3);
        let slash = word[host..].find('/').filter(|_| host > 0);
        let path = slash.or(word[host..].find(['/', ':'])).map_or(0, |at| host + at);
        let (url, reference) = word[path..].find('@').map_or((word, None), |at| {
            (&word[..path + at], Some(word[path + at + 1..].to_owned()))
        });
        let local = files::resolve(&env.cwd()?.join(url));
        let url = match url {
            _ if local.is_dir() => local.to_string_lossy().into_owned(),
            _ if url.contains(':') => url.to_owned(),
            _ if url.contains(std::path::is_separator) => bail!(Problem::usage(
                format!("there is no folder {url}"),
                "name a recipe, a folder, or a git URL with its `https://`"
            )),
            _ => return Ok(None),
        };
        Ok(Some(Self::Git { url, reference }))
    }

    /// Without a password or a token, since a copy gets committed.
    pub fn public(&self) -> String {
        match self {
            Self::Folder(folder) => folder.to_string_lossy().into_owned(),
            Self::Git { url, reference } => {
                let login = url
                    .split_once("://")
                    .filter(|(scheme, _)| scheme.starts_with("http"))
                    .and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
                let url = login.map_or_else(
                    || url.clone(),
                    |(login, _)| url.replacen(&format!("{login}@"), "", 1),
                );
                [&url].into_iter().chain(reference).join("@")
            }
        }
    }

    fn clone_to(&self, folder: &Path, url: &str, wanted: Option<&str>) -> Result<()> {
        let settings = "protocol.ext.allow=never core.autocrlf=false";
        let git = |args: &[&str]| line_of(git::command(folder, settings)?, args);
        let failed = |cause: String| {
            Problem::new(cause, "check the address and the ref, and that `git clone` can reach it")
        };
        git(&["clone", "--quiet", "--", url, "."])
            .with_context(|| failed(format!("cannot fetch {}", self.public())))?;
        let Some(wanted) = wanted else { return Ok(()) };
        let commit = |name: &str| {
            git(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
        };
        let id = commit(&format!("origin/{wanted}")).or_else(|_| commit(wanted)).map_err(|_| {
            failed(format!("{} has no branch, tag or commit {wanted:?}", self.public()))
        })?;
        git(&["checkout", "--quiet", "--detach", &id]).map(drop)
    }

    /// As it is now, or was at `commit`.
    pub fn fetch(&self, commit: Option<&str>) -> Result<Recipe> {
        let scratch = tempfile::tempdir()?;
        let root = match self {
            Self::Folder(folder) => folder.clone(),
            Self::Git { url, reference } => {
                self.clone_to(scratch.path(), url, commit.or(reference.as_deref()))?;
                files::resolve(scratch.path())
            }
        };
        let snapshot = read_tree(&root)?;
        if snapshot.is_empty() {
            let hint = "lay it out like a tree, such as `tool_use/sync-guard.sh`";
            bail!(Problem::new(format!("{} holds no hooks", self.public()), hint));
        }
        let head = || line_of(git::in_project(&root).ok()?, &["rev-parse", "HEAD"]).ok();
        let commit = root.join(".git").exists().then(head).flatten();
        let origin = text::one_line(&self.public(), 4096);
        let mark = Mark { origin, commit, content: snapshot.version()[..12].to_owned() };
        Ok(Recipe { name: self.public(), files: snapshot, mark: Some(mark) })
    }
}

fn line_of(mut git: Command, args: &[&str]) -> Result<String> {
    Ok(text::decode(&git::run(git.args(args), b"")?).trim().to_owned())
}

/// The folders of `.tenter/hooks` or `hooks` below `root`, else those of `root` that are events.
fn read_tree(root: &Path) -> Result<Snapshot> {
    let inner = [".tenter/hooks", "hooks"]
        .into_iter()
        .map(|inner| root.join(inner))
        .find(|folder| folder.is_dir());
    let (tree, mut snapshot) =
        (inner.clone().unwrap_or_else(|| root.to_owned()), Snapshot::default());
    for entry in std::fs::read_dir(&tree)? {
        let (folder, name) =
            entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        let is_event = if inner.is_some() || root.ends_with("hooks") {
            event::check_name(&name).is_ok()
        } else {
            event::info(&name).is_some()
        };
        if !folder.is_dir() || !(is_event || ["all", "_lib", "_programs"].contains(&&*name)) {
            continue;
        }
        let entries = ignore::WalkBuilder::new(&folder)
            .standard_filters(false)
            .follow_links(true)
            .build()
            .flatten();
        if let Some(link) =
            entries.take(100_000).find(|entry| !files::resolve(entry.path()).starts_with(root))
        {
            let cause = format!(
                "{} is a link that leads out of the recipe",
                link.path().strip_prefix(&tree)?.display()
            );
            bail!(Problem::new(cause, "replace the link with the file itself"));
        }
        for (path, content, is_executable) in
            Snapshot::read(&folder).with_context(|| format!("cannot read {name}"))?.files()
        {
            snapshot.insert(&Path::new(&name).join(path), content.to_vec(), is_executable);
        }
    }
    Ok(snapshot)
}
