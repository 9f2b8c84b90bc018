//! Tenter's own repository, which stores the content of checkpoints.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};

use super::entry::Blob;
use crate::os::git;
use crate::problem::Problem;
use crate::text::{self, Names};

/// Each import is one pack, which spares a process. No name is refused, since git checks nothing
/// out.
const SETTINGS: Names = "fastimport.unpackLimit=0 core.compression=1 core.fsync=none \
    core.quotePath=false core.protectNTFS=false core.protectHFS=false core.ignoreCase=false \
    core.precomposeUnicode=false core.attributesFile=/dev/null core.bigFileThreshold=16m";

pub struct Git {
    /// Git is started only once there is work for it.
    made: OnceLock<Result<(), Problem>>,
    pub dir: PathBuf,
}

pub fn lines_of(blobs: impl IntoIterator<Item = impl ToString>) -> Vec<u8> {
    blobs.into_iter().flat_map(|blob| (blob.to_string() + "\n").into_bytes()).collect()
}

impl Git {
    pub fn new(dir: PathBuf) -> Self {
        Self { made: OnceLock::new(), dir }
    }

    /// Makes the repository, unless it is there.
    pub fn prepare(&self) -> Result<(), Problem> {
        let make = || {
            let mut init = self.command(&["init", "--quiet", "--bare", "--template="])?;
            if !["HEAD", "objects/pack", "refs"].iter().all(|part| self.dir.join(part).exists()) {
                git::run(&mut init, b"").map_err(|error| Problem::of(&error, ""))?;
            }
            Ok(())
        };
        self.made.get_or_init(make).clone()
    }

    /// None of the user's settings applies.
    fn command(&self, args: &[&str]) -> Result<Command, Problem> {
        let mut git = git::command(Path::new("/"), SETTINGS)?;
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_DIR", &self.dir).args(args);
        Ok(git)
    }

    fn start(&self, args: &[&str], stdin: Stdio) -> Result<Child> {
        self.prepare()?;
        git::start(self.command(args)?.stdin(stdin))
    }

    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        git::finish(self.start(args, git::stdin_of(input)?)?)
    }

    /// Runs git on the repository at `top`, with `work_tree` in place of its files.
    pub fn in_project(
        &self,
        [top, work_tree]: [&Path; 2],
        args: &[&str],
        input: &[u8],
    ) -> Result<Vec<u8>> {
        self.prepare()?;
        let mut git = git::in_project(work_tree)?;
        git.env("GIT_DIR", top.join(".git")).env("GIT_WORK_TREE", work_tree);
        git::run(git.args(args), input)
    }

    /// The size of each of `blobs`, if it is stored.
    pub fn sizes(&self, blobs: &[Blob]) -> Result<Vec<Option<u64>>> {
        let printed =
            self.run(&["cat-file", "--buffer", "--batch-check=%(objectsize)"], &lines_of(blobs))?;
        let sizes: Vec<_> = text::decode(&printed).lines().map(|line| line.parse().ok()).collect();
        ensure!(sizes.len() == blobs.len(), "git did not answer for each object");
        Ok(sizes)
    }

    pub fn import(&self) -> Result<Import> {
        let args = ["fast-import", "--quiet", "--done", "--depth=0"];
        let mut child = self.start(&args, Stdio::piped())?;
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
        let input = git::stdin_of(&lines_of(blobs))?;
        let mut child = self.start(&["cat-file", "--batch", "--buffer"], input)?;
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
        let printed = git::finish(self.child);
        match written {
            // Git has left, and knows why.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe || printed.is_ok() => {
                Err(error.into())
            }
            _ => Ok(text::decode(&printed?).lines().map(str::to_owned).collect()),
        }
    }
}
