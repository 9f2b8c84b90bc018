//! The one way to run git.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use super::child;
use super::scratch::Scratch;
use crate::problem::Problem;
use crate::text::{self, Names};

/// A git hook, or whoever started the agent, may have set these for another repository.
const INHERITED: Names = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_COMMON_DIR \
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_QUARANTINE_PATH GIT_DIFF_OPTS \
    GIT_EXTERNAL_DIFF GIT_DEFAULT_HASH GIT_LITERAL_PATHSPECS";
/// Each rules out a program that the project's config could name.
const IN_PROJECT: Names = "core.fsmonitor=false core.hooksPath=/dev/null log.showSignature=false";

/// Without Apple's developer tools, a Mac's own `git` only opens a dialog that offers them.
fn is_a_stand_in(program: &Path) -> bool {
    let has_tools =
        || child::output(Command::new("/usr/bin/xcode-select").arg("-p"), Duration::from_secs(5));
    cfg!(target_os = "macos")
        && program == "/usr/bin/git"
        && has_tools().is_some_and(|said| !said.succeeded)
}

fn program() -> Result<&'static Path, Problem> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    if let Some(program) = FOUND.get() {
        return Ok(program);
    }
    // A relative folder on the PATH would be the project's.
    let found = which::which_all_global("git").into_iter().flatten().find(|it| it.is_absolute());
    match found.filter(|program| !is_a_stand_in(program)) {
        Some(program) => Ok(FOUND.get_or_init(|| program)),
        None => Err(Problem::new("git is not installed", "install it")),
    }
}

/// Git in `folder`, with `settings` such as `core.fsync=none`. For repositories that Tenter made.
pub fn command(folder: &Path, settings: Names) -> Result<Command, Problem> {
    let mut git = Command::new(program()?);
    for name in INHERITED.split_whitespace() {
        git.env_remove(name);
    }
    git.current_dir(folder).args(settings.split_whitespace().flat_map(|setting| ["-c", setting]));
    Ok(git)
}

/// Git in a folder of a user's project. It runs no hook or monitor, fetches nothing, and takes no
/// lock that it can do without.
///
/// No setting switches all filters off. So ask nothing that makes git read the content of the work
/// tree, as `status`, `diff` and `ls-files --modified` do.
pub fn in_project(folder: &Path) -> Result<Command, Problem> {
    let mut git = command(folder, IN_PROJECT)?;
    git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
    // An older git fetches a missing object, by a command that the project may name.
    git.env("GIT_ALLOW_PROTOCOL", "none");
    Ok(git)
}

/// What `git` prints when it is given `input`.
pub fn run(git: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    finish(start(git.stdin(stdin_of(input)?))?)
}

/// A file, so that git never waits for its output to be read.
pub fn stdin_of(input: &[u8]) -> Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = Scratch::new()?;
    file.write_all(input)?;
    Ok(file.open()?.into())
}

/// For input or output that is too large to keep in memory.
pub fn start(git: &mut Command) -> Result<Child> {
    git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot start git")
}

/// Waits, and returns what is left of its output.
pub fn finish(git: Child) -> Result<Vec<u8>> {
    let Output { status, stdout, stderr } = git.wait_with_output()?;
    ensure!(status.success(), "git failed: {}", text::one_line(&text::decode(&stderr), 400));
    Ok(stdout)
}

/// Git's id of some content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Blob(#[serde(with = "const_hex::serde::no_prefix")] pub [u8; 20]);

impl Blob {
    pub fn parse(digits: &[u8]) -> Option<Self> {
        const_hex::decode_to_array(digits).ok().map(Self)
    }

    /// Takes content of this size.
    pub fn hasher(size: u64) -> Sha1 {
        Sha1::new_with_prefix(format!("blob {size}\0"))
    }

    pub fn of(content: &[u8]) -> Self {
        Self(Self::hasher(content.len() as u64).chain_update(content).finalize().into())
    }
}

impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(const_hex::Buffer::<20>::new().format(&self.0))
    }
}
