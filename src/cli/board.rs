use std::io::IsTerminal;

use anyhow::{Result, bail};

use super::{hosts, out};
use crate::board;
use crate::config::Env;
use crate::problem::Problem;
use crate::service::hosts::Hosts;

/// Keep all sessions in view, and act on them
///
/// The most urgent comes first. Enter goes there, and `?` shows the other keys.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter board\n  tenter board --tmux-conf >> ~/.tmux.conf")]
pub struct Args {
    /// Leave after a jump or on Esc, as in a tmux popup
    #[arg(long)]
    popup: bool,
    /// Print lines for .tmux.conf: a key for the board, a key to jump, and the status line
    #[arg(long, exclusive = true)]
    tmux_conf: bool,
    /// For the demo: print one frame
    #[arg(long, hide = true)]
    picture: bool,
    #[command(flatten)]
    hosts: hosts::Args,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    if args.tmux_conf {
        out::raw(include_bytes!("tmux.conf"));
        return Ok(());
    }
    if args.picture {
        say!("{}", board::picture(env, &Hosts::follow(&[]))?);
        return Ok(());
    }
    if !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        let hint = "in a script or a pipe, use `tenter status` or `tenter watch --json`";
        bail!(Problem::new("the board needs a terminal", hint));
    }
    board::run(env, Hosts::follow(&args.hosts.links(env)?), args.popup)
}
