use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;

use super::hosts;
use super::out::{self, WARN, labelled};
use crate::config::Env;
use crate::service::hosts::remote::{self, Said};
use crate::service::sessions::SessionInfo;
use crate::service::turns::Span;
use crate::service::turns::diff::{Diff, diff};
use crate::store::Store;

/// Show what a session's last turn changed, by whatever means
///
/// The output is a patch. What a patch cannot show, and what others changed meanwhile, goes to
/// stderr.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter diff --turns 3\n  tenter diff --all --stat -- src")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Only count the lines that changed in each file
    #[arg(long)]
    stat: bool,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Which {
    /// An id, its start, a pane or a project [default: the latest session in this project]
    pub session: Option<String>,
    /// How many of its last turns
    #[arg(long, value_name = "N", default_value = "1")]
    turns: NonZero<usize>,
    /// All of its turns
    #[arg(long, conflicts_with = "turns")]
    all: bool,
    /// Only these files and folders, whoever changed them
    #[arg(last = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    hosts: hosts::Args,
}

impl Which {
    pub fn span(&self) -> Span {
        if self.all { Span::All } else { Span::Last(self.turns.get()) }
    }

    /// The session, if it is on another machine.
    pub fn remote(&self, env: &Env) -> Result<Option<SessionInfo>> {
        let Some(name) = &self.session else { return Ok(None) };
        let is_here = Store::open(env)?.find(name).is_ok() || self.hosts.names(env).is_empty();
        Ok(self.hosts.find(env, name, is_here)?)
    }

    /// Runs `words`, which start with the command, for the same turns and paths on the session's
    /// machine.
    pub fn there(&self, session: &SessionInfo, words: &[&str]) -> Result<Said> {
        let (turns, mut words) = (format!("--turns={}", self.turns), words.to_vec());
        let paths: Vec<_> = self.paths.iter().map(|path| path.to_string_lossy()).collect();
        words.extend(["--local", &session.row.id]);
        words.extend(match self.span() {
            Span::All => Some("--all"),
            Span::Last(1) => None,
            Span::Last(_) => Some(&*turns),
        });
        words.extend((!paths.is_empty()).then_some("--"));
        words.extend(paths.iter().map(AsRef::<str>::as_ref));
        remote::run_for(session, &words, "")
    }
}

pub fn run(env: &Env, Args { which, stat }: &Args) -> Result<()> {
    let Diff { patch, notes } = if let Some(session) = which.remote(env)? {
        let Said { printed, aside, .. } =
            which.there(&session, if *stat { &["diff", "--stat"] } else { &["diff"] })?;
        let notes = aside.lines().filter_map(|line| line.strip_prefix("note: "));
        Diff { patch: printed.into(), notes: notes.map(str::to_owned).collect() }
    } else {
        diff(env, which.session.as_deref(), which.span(), &which.paths, *stat)?
    };
    if io::stdout().is_terminal() {
        out::diff(&String::from_utf8_lossy(&patch));
    } else {
        out::raw(&patch);
    }
    if patch.is_empty() {
        out::aside("The checkpoints have no change of this session to show.");
    }
    for note in notes {
        out::aside(labelled(WARN, "note:", note));
    }
    Ok(())
}
