//! What a shell line would run, told without running it. No I/O.

mod limits;
mod parse;
mod pitfalls;
mod programs;
#[cfg(test)]
mod tests;
mod variables;
mod walk;
mod word;

use std::path::{Path, PathBuf};

pub use pitfalls::pitfalls;

/// A program and its arguments, with quotes removed. An expansion that cannot be told stays as written.
pub type Argv = Vec<String>;

/// The facts about one line.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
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
pub fn read(line: &str, cwd: &Path, home: Option<&Path>, tmpdir: Option<&str>) -> Option<ParsedLine> {
    let (text, walker) =
        (line.to_owned(), walk::Walker::new(cwd.to_owned(), home.map(Path::to_owned), tmpdir));
    limits::bounded(line, move || walker.finish(&text))
}

/// Joins and resolves `.` and `..` by the text alone, as `cd` does.
fn resolve(base: &Path, path: &str) -> PathBuf {
    crate::os::files::normalise(&base.join(path))
}
