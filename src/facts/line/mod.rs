//! A shell line, taken apart into simple commands without running it.

mod limits;
mod parse;
mod pitfalls;
#[cfg(test)]
mod tests;
mod variables;
mod walk;
mod windows;
mod word;

use std::path::{Path, PathBuf};

use super::programs::Programs;
use super::special::git::Step;
use crate::event::{Effect, Invocation};
use crate::os::paths;

pub use limits::MAX_BYTES;
pub use pitfalls::pitfalls;
pub use walk::is_stream;
pub use windows::{as_bash, may_differ};
pub use word::Word;

/// Where `find` and `xargs` put a file's name.
pub const PLACEHOLDER: &str = "{}";
/// Stands for what `mktemp` makes.
const FRESH: &str = "/tmp/tmp.XXXXXXXXXX";

/// A program and its arguments, with quotes removed. An expansion that cannot be told stays as
/// written.
pub type Argv = Vec<String>;

/// The facts about one line.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ParsedLine {
    /// Every simple command. A wrapper such as `sudo` is followed by the command that it runs.
    pub commands: Vec<Argv>,
    /// The folder that each of `commands` runs in, where that can be told.
    pub cwds: Vec<Option<PathBuf>>,
    /// The targets of redirects that write: absolute, or as written where that cannot be told.
    pub writes: Vec<String>,
    /// The commands whose output a shell or an interpreter runs as code.
    pub code_from: Vec<Argv>,
    /// Whether `commands` can differ from what runs: through a variable, substitution, glob,
    /// assignment, loop or function.
    pub dynamic: bool,
    /// The words that may name files.
    pub mentions: Vec<Mention>,
    /// Why the line may run or name more than this: something in it is known only at run time.
    pub unsure: Option<String>,
    /// `commands` as the `runs` filter sees them, and those that run on another machine or in a
    /// container.
    pub invocations: Vec<Invocation>,
    /// What it does to files.
    pub touched: Vec<Touch>,
    /// It sets something that its commands may obey, or uses a variable from outside.
    pub has_hidden_state: bool,
    /// It runs a program or a script whose text is known only at run time.
    pub has_unread_code: bool,
}

impl ParsedLine {
    /// Whether its commands say all that it does.
    pub fn is_plain(&self) -> bool {
        !self.has_hidden_state && self.writes.iter().all(|path| is_stream(Path::new(path)))
    }

    pub fn only_reads(&self) -> bool {
        self.is_plain() && self.unsure.is_none() && self.invocations.iter().all(|it| it.only_reads)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Touch {
    pub effect: Effect,
    pub target: Target,
    /// The place of its command among the invocations. A redirect has none.
    pub command: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    File,
    Folder,
    FolderIfItIsOne,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Copying {
    Content,
    Link,
    /// In place of the copy: what its place has, and its source has not.
    Surplus,
}

/// Files, as far as the text tells them. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    File(PathBuf),
    IfItExists(PathBuf),
    /// Of each line in it, what stands before the first `=`.
    NamesIn(PathBuf),
    Glob(PathBuf),
    /// With its `..` left in.
    Climbing(PathBuf),
    /// Those whose name fits one of the globs.
    Below {
        folder: PathBuf,
        globs: Vec<String>,
        is_shallow: bool,
    },
    /// Those that `list` names, one a line.
    Listed {
        folder: PathBuf,
        list: PathBuf,
    },
    /// Their names are known only at run time. They may be below `folder`, or must be.
    Unknown {
        folder: PathBuf,
        is_below: bool,
        /// How the name of each ends, or that of a folder that it is in.
        end: String,
    },
    Git {
        folder: PathBuf,
        step: Step,
    },
    /// `path` starts at the top of the repository that `folder` is in.
    InRepository {
        folder: PathBuf,
        path: String,
    },
    Copy {
        from: Option<Box<Target>>,
        to: PathBuf,
        destination: Destination,
        copying: Copying,
    },
    /// Those in a patch. Without its text, this has the patch's file.
    Patch {
        folder: PathBuf,
        text: Result<String, PathBuf>,
    },
}

impl Target {
    /// Any files, of a command that runs in `folder`.
    pub fn unknown(folder: &Path) -> Self {
        Self::Unknown { folder: folder.to_owned(), is_below: false, end: String::new() }
    }
}

/// An absolute path that a line may touch.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Mention {
    /// The target of a redirect, which is a path whether or not it exists.
    Redirect(PathBuf),
    /// An argument, which is a path only if such a file exists.
    Argument(PathBuf),
    /// An argument with an unquoted wildcard.
    Glob(PathBuf),
    /// An argument with its `..` left in, which after a link leads elsewhere than its text says.
    Climbing(PathBuf),
}

/// Where a line starts.
#[derive(Default)]
pub struct Start {
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    pub tmpdir: Option<String>,
    pub programs: Programs,
}

/// Reads `line` as Bash would. `None` if it, or a script in it, does not parse or passes a limit.
pub fn read(line: &str, start: Start) -> Option<ParsedLine> {
    let text = (line.len() <= MAX_BYTES).then(|| line.to_owned())?;
    limits::bounded(line, move || walk::Walker::new(start).finish(&text))
}

/// Joins and resolves `.` and `..` by the text alone, as `cd` does.
fn resolve(base: &Path, path: &str) -> PathBuf {
    // On Windows, `/dev/null` and `/tmp` are Git's own, and on no drive.
    let start = if path.starts_with('/') { Path::new("") } else { base };
    let resolved = paths::normalise(&start.join(paths::read(path)));
    // There a look at `//host/share` would log in to that host, and Bazel's labels have this form
    // too.
    match resolved.to_str().filter(|text| cfg!(windows) && text.starts_with("//")) {
        Some(shared) if resolved.components().next() != base.components().next() => {
            shared[1..].trim_end_matches('/').into()
        }
        _ => resolved,
    }
}
