use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::out::{PLAIN, paint};
use crate::config::Env;
use crate::problem::Problem;
use crate::store::Shelf;
use crate::{agents, text};

/// Continue a session that has ended, with its agent's own resume command, in its folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter resume 3fa9")]
pub struct Args {
    /// An id, its start, or a pane
    session: String,
    /// Print the command instead of running it
    #[arg(long)]
    print: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let record = Shelf::open(env)?.find(&args.session)?;
    let unknown = || {
        Problem::new(
            "the agent never said which session this was",
            "connect it with `tenter connect`, or use its own way to resume",
        )
    };
    let (agent, session) = record
        .agent
        .as_deref()
        .zip(record.session.as_deref().filter(|id| !id.starts_with('-')))
        .ok_or_else(unknown)?;
    let agent = agents::find(agent).map_err(|_| unknown())?;
    let words: Vec<&str> = agent.resume.iter().copied().chain([session]).collect();
    if args.print {
        let quoted: Vec<String> = words.iter().map(|word| text::shell_word(word)).collect();
        say!(
            "{}",
            paint(
                PLAIN,
                format!("cd {} && {} {}", text::shell_word(&record.cwd), agent.name, quoted.join(" "))
            )
        );
        return Ok(());
    }
    if record.is_live()
        && !record.served
        && record.host == env.host()
        && record.process.is_some_and(crate::event::ProcessId::is_alive)
    {
        let place = record.pane.map(|pane| format!(" in pane {}", pane.name)).unwrap_or_default();
        return Err(Problem::new(
            format!("that session is still running{place}"),
            "go there, or end it first",
        )
        .into());
    }
    if !Path::new(&record.cwd).is_dir() {
        return Err(Problem::new(
            format!("its folder {} is gone", record.cwd),
            "restore it; `--print` shows the command",
        )
        .into());
    }
    let program = super::run::program(env, agent)?;
    let error = Command::new(&program)
        .arg0(agent.name)
        .args(words)
        .current_dir(&record.cwd)
        .env("PWD", &record.cwd)
        .exec();
    Err(error).with_context(|| format!("cannot start {}", program.display()))
}
