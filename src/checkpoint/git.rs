//! Runs git: on Tenter's own repository, and on a project's index.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Output, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::entry::Blob;
use crate::config::Env;
use crate::os::child;
use crate::os::scratch::Scratch;
use crate::problem::Problem;
use crate::text::{self, Names};

/// A git hook, or whoever started the agent, may have set these for another repository.
const LOCATIONS: Names = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_COMMON_DIR \
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_QUARANTINE_PATH GIT_DIFF_OPTS GIT_EXTERNAL_DIFF \
    GIT_DEFAULT_HASH GIT_LITERAL_PATHSPECS";
/// Each import is one pack, which spares a process. No name is refused, since git checks nothing out.
const OWN_SETTINGS: Names = "fastimport.unpackLimit=0 core.compression=1 core.fsync=none core.quotePath=false \
    core.protectNTFS=false core.protectHFS=false core.ignoreCase=false core.precomposeUnicode=false \
    core.attributesFile=/dev/null core.bigFileThreshold=16m";
/// Each rules out a program that the project's config could name.
const PROJECT_SETTINGS: Names = "core.fsmonitor=false core.hooksPath=/dev/null";

pub struct Git {
    found: Option<PathBuf>,
    /// Git is started only once there is work for it.
    ready: OnceLock<Result<PathBuf, Problem>>,
    pub dir: PathBuf,
}

fn checked(Output { status, stdout, stderr }: Output) -> Result<Vec<u8>> {
    ensure!(status.success(), "git failed: {}", text::one_line(&text::decode(&stderr), 300));
    Ok(stdout)
}

fn start(command: &mut Command) -> Result<Child> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot start git")
}

/// From a file, so that git never waits for its output to be read.
fn with_input(command: &mut Command, input: &[u8]) -> Result<Child> {
    let mut file = Scratch::new()?;
    file.write_all(input)?;
    start(command.stdin(file.open()?))
}

pub fn lines_of(blobs: impl IntoIterator<Item = impl ToString>) -> Vec<u8> {
    blobs.into_iter().flat_map(|blob| (blob.to_string() + "\n").into_bytes()).collect()
}

fn command(program: &Path, settings: Names, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    for name in LOCATIONS.split_whitespace() {
        command.env_remove(name);
    }
    command.args(settings.split_whitespace().flat_map(|setting| ["-c", setting])).args(args);
    command
}

/// Without Apple's developer tools, a Mac's own `git` only opens a dialog that offers them.
fn is_a_stand_in(program: &Path) -> bool {
    let has_tools =
        || child::output(Command::new("/usr/bin/xcode-select").arg("-p"), Duration::from_secs(5));
    cfg!(target_os = "macos")
        && program == "/usr/bin/git"
        && has_tools().is_some_and(|said| !said.succeeded)
}

impl Git {
    pub fn new(env: &Env, dir: PathBuf) -> Self {
        Self { found: env.which("git"), ready: OnceLock::new(), dir }
    }

    pub fn program(&self) -> Result<&Path, Problem> {
        let prepare = || {
            let program = self.found.clone().filter(|program| !is_a_stand_in(program));
            let program =
                program.ok_or_else(|| Problem::new("git is not installed", "install it"))?;
            if !["HEAD", "objects/pack", "refs"].iter().all(|part| self.dir.join(part).exists()) {
                let mut init = self.own(&program, &["init", "--quiet", "--bare", "--template="]);
                let made = init.output().context("cannot start git").and_then(checked);
                made.map_err(|error| Problem::of(&error, ""))?;
            }
            Ok(program)
        };
        self.ready.get_or_init(prepare).as_deref().map_err(Clone::clone)
    }

    /// None of the user's settings applies.
    fn own(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = command(program, OWN_SETTINGS, args);
        command
            .env("GIT_DIR", &self.dir)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir("/");
        command
    }

    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        checked(with_input(&mut self.own(self.program()?, args), input)?.wait_with_output()?)
    }

    /// Runs git on the repository at `top`, with `work_tree` in place of its files.
    pub fn in_project(
        &self,
        [top, work_tree]: [&Path; 2],
        args: &[&str],
        input: &[u8],
    ) -> Result<Vec<u8>> {
        let mut command = command(self.program()?, PROJECT_SETTINGS, args);
        command
            .env("GIT_DIR", top.join(".git"))
            .env("GIT_WORK_TREE", work_tree)
            .current_dir(work_tree);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
        // An older git fetches a missing object, by a command that the project may name.
        command.env("GIT_ALLOW_PROTOCOL", "none");
        checked(with_input(&mut command, input)?.wait_with_output()?)
    }

    /// The size of each of `blobs`, if it is held.
    pub fn sizes(&self, blobs: &[Blob]) -> Result<Vec<Option<u64>>> {
        let printed =
            self.run(&["cat-file", "--buffer", "--batch-check=%(objectsize)"], &lines_of(blobs))?;
        let sizes: Vec<_> = text::decode(&printed).lines().map(|line| line.parse().ok()).collect();
        ensure!(sizes.len() == blobs.len(), "git did not answer for each object");
        Ok(sizes)
    }

    pub fn import(&self) -> Result<Import> {
        let args = ["fast-import", "--quiet", "--done", "--depth=0"];
        let mut child = start(self.own(self.program()?, &args).stdin(Stdio::piped()))?;
        Ok(Import {
            stream: BufWriter::new(child.stdin.take().context("git takes no input")?),
            child,
        })
    }

    /// Hands `take` the place and the content of each of `blobs`.
    pub fn read(
        &self,
        blobs: &[Blob],
        mut take: impl FnMut(usize, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let mut command = self.own(self.program()?, &["cat-file", "--batch", "--buffer"]);
        let mut child = with_input(&mut command, &lines_of(blobs))?;
        let mut out = BufReader::new(child.stdout.take().context("git gives no output")?);
        let result = blobs.iter().enumerate().try_for_each(|(place, blob)| {
            let mut header = String::new();
            out.read_line(&mut header)?;
            let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse().ok())
            else {
                bail!(super::missing(&format!("git has lost the object {blob}")));
            };
            let mut content = Exact(out.by_ref().take(size));
            take(place, &mut content)?;
            io::copy(&mut content, &mut io::sink())?;
            Ok(out.read_exact(&mut [0])?)
        });
        drop(out);
        child.wait()?;
        result
    }
}

/// Fails where its source ends early, so that a part never passes for the whole.
pub struct Exact<R>(pub io::Take<R>);

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            length => Ok(length),
        }
    }
}

/// A running `git fast-import`.
pub struct Import {
    pub stream: BufWriter<ChildStdin>,
    child: Child,
}

impl Import {
    /// Announces content of this size, which must follow.
    pub fn begin_blob(&mut self, size: u64) -> io::Result<()> {
        writeln!(self.stream, "blob\ndata {size}")
    }

    /// `written` is how feeding it went. Returns the lines that it printed.
    pub fn finish(mut self, written: io::Result<()>) -> Result<Vec<String>> {
        let written = written
            .and_then(|()| self.stream.write_all(b"done\n"))
            .and_then(|()| self.stream.flush());
        drop(self.stream);
        let printed = checked(self.child.wait_with_output()?);
        match written {
            // Git has left, and knows why.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe || printed.is_ok() => {
                Err(error.into())
            }
            _ => Ok(text::decode(&printed?).lines().map(str::to_owned).collect()),
        }
    }
}
