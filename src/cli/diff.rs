use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;

use super::hosts;
use super::out::{self, WARN, labelled};
use crate::config::Env;
use crate::service::turns::Span;
use crate::service::turns::diff::{Diff, diff};

/// Show what a session's last turn changed, through edits or commands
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
    /// A session's id or its start, a pane, or a project [default: the latest session in this
    /// project]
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
}

pub fn run(env: &Env, Args { which, stat }: &Args) -> Result<()> {
    let Diff { patch, notes } =
        diff(env, which.session.as_deref(), which.span(), &which.paths, *stat)?;
    if io::stdout().is_terminal() {
        out::diff(&String::from_utf8_lossy(&patch));
    } else {
        out::raw(&patch);
    }
    if patch.is_empty() {
        out::aside("There are no changes by this session to show.");
    }
    for note in notes {
        out::aside(labelled(WARN, "note:", note));
    }
    Ok(())
}
