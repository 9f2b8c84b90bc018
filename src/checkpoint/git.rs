//! Runs git: on Tenter's own repository, and to ask a user's about its files.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::config::Env;
use crate::os::scratch::Scratch;
use crate::problem::Problem;
use crate::text::{self, Names};

/// A git hook, or whoever started the agent, may have set these for another repository.
const LOCATIONS: Names = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES \
    GIT_COMMON_DIR GIT_NAMESPACE GIT_QUARANTINE_PATH GIT_DIFF_OPTS GIT_EXTERNAL_DIFF";
/// Each import is one pack, which spares a process. No name is refused, since git checks nothing out.
const SETTINGS: Names = "fastimport.unpackLimit=0 core.compression=1 core.protectNTFS=false core.protectHFS=false \
    core.ignoreCase=false core.precomposeUnicode=false core.quotePath=false core.attributesFile=/dev/null";

/// Starts a commit in the stream of `git fast-import`. It has no parent, so that each can be dropped alone.
pub const COMMIT: &[u8] =
    b"reset refs/draft\ncommit refs/draft\nmark :1\ncommitter Tenter <> 0 +0000\ndata 0\n";
/// Ends it, and has its id printed.
pub const END_OF_COMMIT: &[u8] = b"\nget-mark :1\n";

pub struct Git {
    program: PathBuf,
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
fn with_input<'a>(command: &mut Command, lines: impl Iterator<Item = &'a str>) -> Result<Child> {
    let mut file = Scratch::new()?;
    file.write_all(lines.flat_map(|line| [line, "\n"]).collect::<String>().as_bytes())?;
    start(command.stdin(file.open()?))
}

impl Git {
    pub fn open(env: &Env, dir: PathBuf) -> Result<Self> {
        let program = env.which("git").ok_or_else(|| Problem::new("checkpoints need git", "install it"))?;
        let git = Self { program, dir };
        if !["HEAD", "objects/pack", "refs"].iter().all(|part| git.dir.join(part).exists()) {
            git.run(&["init", "--quiet", "--bare", "--template="], [])?;
        }
        Ok(git)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        for name in LOCATIONS.split_whitespace() {
            command.env_remove(name);
        }
        command.stdin(Stdio::null());
        command
    }

    /// None of the user's settings applies.
    fn own(&self, args: &[&str]) -> Command {
        let mut command = self.command();
        command
            .env("GIT_DIR", &self.dir)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .args(SETTINGS.split_whitespace().flat_map(|setting| ["-c", setting]))
            .args(args)
            .current_dir("/");
        command
    }

    pub fn run<'a>(&self, args: &[&str], input: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>> {
        checked(with_input(&mut self.own(args), input.into_iter())?.wait_with_output()?)
    }

    /// Only for commands that read. A folder that is no repository counts as one with no tracked file.
    pub fn ask(&self, top: &Path, args: &[&str]) -> Result<Vec<u8>> {
        let (mut command, own) = (self.command(), top.join(".git"));
        command.env("GIT_DIR", if own.exists() { &own } else { &self.dir }).env("GIT_WORK_TREE", top);
        // The monitor is a program that the repository names.
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(args).current_dir(top);
        checked(start(&mut command)?.wait_with_output()?)
    }

    /// Has `write` feed `git fast-import`, and returns the lines that this prints.
    pub fn import(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Vec<String>> {
        let mut child = start(self.own(&["fast-import", "--quiet", "--done"]).stdin(Stdio::piped()))?;
        let mut stream = BufWriter::new(child.stdin.take().context("git takes no input")?);
        // The last reset leaves no ref. The list of turns says which commits stay.
        let written = write(&mut stream)
            .and_then(|()| stream.write_all(b"reset refs/draft\n\ndone\n"))
            .and_then(|()| stream.flush());
        drop(stream);
        let printed = checked(child.wait_with_output()?)?;
        written?;
        Ok(text::decode(&printed).lines().map(str::to_owned).collect())
    }

    /// Hands `take` the place and the content of each of `ids`.
    pub fn blobs(&self, ids: &[&str], mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        let mut child = with_input(&mut self.own(&["cat-file", "--batch"]), ids.iter().copied())?;
        let mut out = BufReader::new(child.stdout.take().context("git gives no output")?);
        let result = ids.iter().enumerate().try_for_each(|(place, id)| {
            let mut header = String::new();
            out.read_line(&mut header)?;
            let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok())
            else {
                bail!("the object {id} is missing");
            };
            let mut content = vec![0; size + 1];
            out.read_exact(&mut content)?;
            take(place, &content[..size])
        });
        drop(out);
        child.wait()?;
        result
    }
}
