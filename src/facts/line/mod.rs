//! What a shell line would run, told without running it. No I/O.

mod approval;
mod command_pattern;
mod limits;
mod parse;
mod pitfalls;
mod programs;
#[cfg(test)]
mod tests;
mod variables;
mod walk;
mod windows;
mod word;
mod wrappers;

use std::path::{Path, PathBuf};

use crate::os::paths;
use crate::text::{Names, lists};

pub use command_pattern::CommandPattern;
pub use limits::MAX_BYTES;
pub use pitfalls::pitfalls;
pub use programs::Destination;
pub use walk::is_stream;
pub use windows::WindowsShell;

/// Stands for what `mktemp` makes.
const FRESH: &str = "/tmp/tmp.XXXXXXXXXX";

/// A program and its arguments, with quotes removed. An expansion that cannot be told stays as written.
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
    /// `commands` as the `runs` filter sees them, and those that run on another machine or in a container.
    pub invocations: Vec<Invocation>,
    /// What it does to files.
    pub touched: Vec<(Effect, Target)>,
    /// Every command is a bare, known program that changes nothing and starts nothing else.
    pub only_reads: bool,
}

/// A command, with the values of the variables that were followed.
#[derive(Debug, PartialEq, Eq)]
pub struct Invocation {
    pub words: Argv,
    /// Where it works, after an option such as git's `-C`. `None` if that is not known or not here.
    pub folder: Option<PathBuf>,
    /// How many words stand between git and its subcommand.
    lead: usize,
}

impl Invocation {
    /// Its folder, its program's base name, and its arguments from the subcommand on.
    pub fn plain_form(&self) -> Argv {
        let folder = self.folder.as_deref().unwrap_or(Path::new("")).to_string_lossy().into_owned();
        let program = wrappers::base_name(&self.words[0]).to_owned();
        [folder, program]
            .into_iter()
            .chain(self.words.iter().skip(1 + self.lead).cloned())
            .collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    Delete,
}

/// Files, as far as the text tells them. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    File(PathBuf),
    IfItExists(PathBuf),
    Glob(PathBuf),
    /// With its `..` left in.
    Climbing(PathBuf),
    /// Those whose name fits one of the globs.
    Below {
        folder: PathBuf,
        globs: Vec<String>,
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
    },
    /// Those in a patch. Without its text, this has the patch's file.
    Patch {
        folder: PathBuf,
        text: Result<String, PathBuf>,
    },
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

/// Reads `line` as Bash would, started in `cwd`. `None` if the line, or a script inside it, does not
/// parse or passes a limit.
pub fn read(
    line: &str,
    cwd: &Path,
    home: Option<&Path>,
    tmpdir: Option<&str>,
) -> Option<ParsedLine> {
    if line.len() > MAX_BYTES {
        return None;
    }
    let (text, walker) =
        (line.to_owned(), walk::Walker::new(cwd.to_owned(), home.map(Path::to_owned), tmpdir));
    limits::bounded(line, move || walker.finish(&text))
}

/// Whether a line is worth parsing for the files that it writes and the folders that it enters. It may be wrong.
pub fn may_name_writes(line: &str) -> bool {
    const SIGNS: Names = "rm rmdir unlink rimraf trash mv cp ln install rsync sed gsed perl sd tee sponge touch \
        mkdir truncate chmod dd gzip gunzip bzip2 xz zip unzip patch apply apply_patch checkout restore clean \
        rustfmt black isort cd pushd -C -o -w -i --write --fix --output -delete";
    let is_to_a_file = |(at, _)| {
        !["&", "/dev/null"].iter().any(|stream| line[at + 1..].trim_start().starts_with(stream))
    };
    let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    line.len() <= 256 << 10
        && (line.match_indices('>').any(is_to_a_file) || words.any(|word| lists(SIGNS, word)))
}

/// Joins and resolves `.` and `..` by the text alone, as `cd` does.
fn resolve(base: &Path, path: &str) -> PathBuf {
    // On Windows, `/dev/null` and `/tmp` are Git's own, and on no drive.
    let start = if path.starts_with('/') { Path::new("") } else { base };
    let resolved = paths::normalise(&start.join(paths::read(path)));
    // There a look at `//host/share` would log in to that host, and Bazel's labels have this form too.
    match resolved.to_str().filter(|text| cfg!(windows) && text.starts_with("//")) {
        Some(shared) if resolved.components().next() != base.components().next() => {
            shared[1..].trim_end_matches('/').into()
        }
        _ => resolved,
    }
}
