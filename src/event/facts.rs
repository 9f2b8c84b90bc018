//! What has been worked out about a call beyond its payload, for filters to be held against.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default)]
pub struct Facts {
    /// `None` unless it has a shell line that parses.
    pub commands: Option<Vec<Invocation>>,
    /// The line sets no variable and writes to no file by a redirect, so its commands say all.
    pub is_plain: bool,
    /// Each file that it names, in the order of the line.
    pub files: Vec<Use>,
    /// Each copy that it makes, also by a move or a link, with its source and its command's place.
    pub copies: Vec<(String, String, Option<usize>)>,
    /// Why even the filters do not know all of it. A list that was cut for the payload is no
    /// reason.
    pub unsure: Option<String>,
    /// Empty unless a script asks.
    pub losses: Vec<Loss>,
    /// Why it may lose more than those.
    pub may_lose: Option<String>,
    /// For an edit that could be read.
    pub changes: Option<Vec<ChangedLines>>,
    pub stash: Option<Stash>,
}

/// What a line does first with git's stashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stash {
    Made,
    /// With the time when it was made, in seconds.
    BroughtBack(i64),
}

/// Which files below its folders a search may print, without naming them.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    None,
    Visible,
    /// Hidden files too.
    Unignored,
    All,
    /// Those in git's answers.
    Git(Vec<GitQuery>),
}

/// Arguments for git.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum GitQuery {
    /// It lists files.
    Names(Vec<String>),
    /// It lists entries of the index, which count if their files have changed.
    Changed(Vec<String>),
}

/// One command of a line, with the values of the variables that were followed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub words: Vec<String>,
    /// Where it works, after an option such as git's `-C`. `None` if that is not known or not here.
    pub folder: Option<PathBuf>,
    /// How many words stand between git and its subcommand.
    pub lead: usize,
    pub spelling: Spelling,
    pub only_reads: bool,
    pub reach: Reach,
    /// The search starts in its own folder, whichever other files it reads.
    pub searches_here: bool,
    /// Its words are what the program gets: none is a glob or an expansion.
    pub is_fixed: bool,
}

/// A command's words, each in all the ways that a pattern may spell it.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Spelling {
    pub program: Vec<String>,
    /// Its subcommands and operands, each with whether it may be an unknown option's value instead.
    pub operands: Vec<(Vec<String>, bool)>,
    pub options: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Its content is not shown.
    Name,
    Read,
    Write,
    Overwrite,
    Delete,
    /// A folder goes too, with all that is in it.
    DeleteTree,
    /// It is gone from its place, but its content is not, as after a move.
    TakeAway,
}

impl Effect {
    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteTree | Self::TakeAway)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Name | Self::Read)
    }
}

#[derive(Debug)]
pub struct Use {
    pub effect: Effect,
    pub path: String,
    /// The path is a glob by which it deletes, such as `/project/*`. Its matches are listed too.
    pub is_glob: bool,
    /// The place of the command that does it. A redirect has none.
    pub command: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Loss {
    /// An absolute path, or the name of a branch or a stash.
    pub what: String,
    /// The other session that made it.
    pub session: Option<String>,
}

#[derive(Debug, Default)]
pub struct ChangedLines {
    pub path: String,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}
