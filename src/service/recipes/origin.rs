//! Recipes from elsewhere: a folder or a git repository that is laid out like a tree.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::NewFile;
use crate::config::Env;
use crate::event;
use crate::hooks::tree::interpreter::shebang;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::windows_programs::is_batch_file;
use crate::os::{files, git};
use crate::problem::Problem;
use crate::text;

const MARK: &str = " Copied by `tenter recipe add` from ";
/// How many fetched versions are kept, for `recipe update` to merge from.
const MAX_KEPT: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Folder(PathBuf),
    Git { url: String, reference: Option<String> },
}

/// The last line of a copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    pub origin: String,
    pub commit: Option<String>,
    /// Names the files as they were fetched.
    pub content: String,
}

pub struct Fetched {
    pub snapshot: Snapshot,
    pub mark: Mark,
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
        let path = word[host..].find(['/', ':']).map_or(0, |at| host + at);
        let path = if word[path..].starts_with(':') && host > 0 {
            word[path..].find('/').map_or(path, |at| path + at)
        } else {
            path
        };
        let (url, reference) = word[path..].find('@').map_or((word, None), |at| {
            (&word[..path + at], Some(word[path + at + 1..].to_owned()))
        });
        let local = files::resolve(&env.cwd()?.join(url));
        match url {
            _ if local.is_dir() => {
                Ok(Some(Self::Git { url: local.to_string_lossy().into_owned(), reference }))
            }
            _ if url.contains(':') => Ok(Some(Self::Git { url: url.to_owned(), reference })),
            _ if url.contains(std::path::is_separator) => bail!(Problem::usage(
                format!("there is no folder {url}"),
                "name a recipe, a folder, or a git URL with its `https://`"
            )),
            _ => Ok(None),
        }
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
                [Some(url), reference.clone()].into_iter().flatten().collect::<Vec<_>>().join("@")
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
    pub fn fetch(&self, commit: Option<&str>) -> Result<Fetched> {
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
            bail!(Problem::new(
                format!("{} holds no hooks", self.public()),
                "lay it out like a tree, such as `tool_use/sync-guard.sh`"
            ));
        }
        let head = || line_of(git::in_project(&root).ok()?, &["rev-parse", "HEAD"]).ok();
        let commit = root.join(".git").exists().then(head).flatten();
        let origin = text::one_line(&self.public(), 4096);
        Ok(Fetched {
            mark: Mark { origin, commit, content: snapshot.version()[..12].to_owned() },
            snapshot,
        })
    }
}

fn line_of(mut git: Command, args: &[&str]) -> Result<String> {
    Ok(text::decode(&git::run(git.args(args), b"")?).trim().to_owned())
}

/// The folders of `.tenter/hooks` or `hooks` below `root`, else those of `root` that are known events.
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
        if !folder.is_dir() || !(is_event || name == "all" || name == "_lib") {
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
            bail!(Problem::new(cause, "put the file itself there"));
        }
        for (path, content, is_executable) in
            Snapshot::read(&folder).with_context(|| format!("cannot read {name}"))?.files()
        {
            snapshot.insert(&Path::new(&name).join(path), content.to_vec(), is_executable);
        }
    }
    Ok(snapshot)
}

impl Fetched {
    /// A file whose comments are not known, such as data, gets no mark.
    pub fn marked(&self, path: &Path, content: &[u8], is_executable: bool) -> NewFile {
        let (source, Mark { origin, commit, content: digest }) =
            (text::decode(content), &self.mark);
        let program = shebang(&source).and_then(|words| words.first()?.rsplit('/').next());
        let comment = match program.or(path.extension().and_then(|extension| extension.to_str())) {
            _ if str::from_utf8(content).is_err() => None,
            Some("node" | "deno" | "bun" | "js" | "mjs" | "ts") => Some("//"),
            // A label, since a `rem` would be the last command, and so set the exit code.
            _ if is_batch_file(path) => Some("::"),
            Some("lua") => Some("--"),
            Some("sh" | "bash" | "py" | "ps1" | "rb" | "pl") => Some("#"),
            _ => program.map(|_| "#"),
        };
        let mut content = content.to_vec();
        if let Some(comment) = comment {
            let commit =
                commit.as_ref().map(|commit| format!("commit {commit}, ")).unwrap_or_default();
            content.extend((!content.ends_with(b"\n")).then_some(b'\n'));
            content.extend(format!("{comment}{MARK}{origin} ({commit}content {digest})\n").bytes());
        }
        NewFile { inside: path.to_owned(), content, is_executable }
    }

    pub fn remember(&self, env: &Env) -> Result<()> {
        let all = env.state_dir()?.join("recipes");
        let folder = all.join(&self.mark.content);
        files::if_present(std::fs::remove_dir_all(&folder))?;
        self.snapshot
            .write(&folder, true)
            .with_context(|| format!("cannot write to {}", all.display()))?;
        Ok(files::newest_first(&all)
            .into_iter()
            .skip(MAX_KEPT)
            .try_for_each(|(_, old)| std::fs::remove_dir_all(old))?)
    }
}

impl Mark {
    /// A copy's mark, and the copy without it.
    pub fn split(copy: &[u8]) -> Option<(Self, Vec<u8>)> {
        let copy = str::from_utf8(copy).ok()?;
        let line = copy
            .split_inclusive('\n')
            .rfind(|line| line.trim_start_matches(['#', '/', '-', ':']).starts_with(MARK))?;
        let (origin, versions) =
            line.split_once(MARK)?.1.trim_end().strip_suffix(')')?.rsplit_once(" (")?;
        let version = |name| {
            versions
                .split(", ")
                .find_map(|part| part.strip_prefix(name))
                .map(|id| text::safe_name(id).into_owned())
        };
        let mark = Self {
            origin: origin.to_owned(),
            commit: version("commit "),
            content: version("content ")?,
        };
        Some((mark, copy.replace(line, "").into_bytes()))
    }

    /// The files as they were fetched: from this machine's own copy, else from their commit.
    pub fn original(&self, env: &Env, origin: &Origin) -> Option<Snapshot> {
        let is_it = |snapshot: &Snapshot| snapshot.version().starts_with(&self.content);
        let kept = Snapshot::read(&env.state_dir().ok()?.join("recipes").join(&self.content))
            .ok()
            .filter(is_it);
        kept.or_else(|| Some(origin.fetch(self.commit.as_deref()).ok()?.snapshot).filter(is_it))
    }
}
