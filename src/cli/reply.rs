use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::input;
use crate::config::Env;
use crate::hooks::run::reply::{self, Reply};
use crate::problem::Problem;
use crate::service::scripts::payload;

/// Inside a gate: say more than the exit code does
///
/// In place of any one text, `-` reads it from stdin, where other users of the machine cannot see
/// it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git status --short | tenter reply --context -")]
#[group(required = true, multiple = true)]
pub struct Args {
    /// Give the model this text, as soon as the agent allows
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// Show the user this text, as soon as the agent allows
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    notice: Option<String>,
    /// Make the user confirm the call. If nobody can be asked, it is blocked
    #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
    ask: Option<String>,
    /// Skip the agent's approval dialog, unless another gate asks or blocks
    #[arg(long)]
    allow: bool,
    /// Run this shell command instead; all gates then judge it too
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    command: Option<String>,
    /// At `tool_result`: give the model this in place of the tool's output
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    output: Option<String>,
    /// At `tool_result`: hide the secrets in the output, also those of these further files
    #[arg(long, value_name = "FILE", num_args = 0.., conflicts_with = "output")]
    hide_secrets: Option<Vec<PathBuf>>,
}

pub fn run(env: &Env, args: Args) -> Result<()> {
    let Args { mut context, mut notice, mut ask, allow, mut command, mut output, hide_secrets } =
        args;
    let outside = || {
        let cause = "`tenter reply` works only inside a gate, since the agent does not wait for \
            other scripts";
        Problem::usage(cause, "start the script's name with `sync-`")
    };
    let path = env.var_os(reply::VARIABLE).ok_or_else(outside)?;
    let texts = [&mut context, &mut notice, &mut ask, &mut command];
    let mut piped = texts.into_iter().flatten().filter(|text| *text == "-").collect_vec();
    if piped.len() + usize::from(output.as_deref() == Some("-")) > 1 {
        bail!(Problem::usage("only one option can read stdin", "call `tenter reply` twice"));
    }
    // It reads past each limit, so that the reader of the reply sees that it is too long, and
    // blocks.
    if let Some(text) = piped.pop() {
        input::text_or_stdin("-", 2 * reply::MAX_BYTES)?.trim_end().clone_into(text);
    }
    output =
        output.map(|text| input::text_or_stdin(&text, 2 * reply::MAX_OUTPUT_BYTES)).transpose()?;
    let mut unread = Vec::new();
    if let Some(files) = hide_secrets {
        output = payload::output_without_secrets(env, files, &mut unread)?;
    }
    let notice =
        Some(notice.into_iter().chain(unread).join("\n")).filter(|notice| !notice.is_empty());
    let reply = Reply { context, notice, ask, allow, command, output, ..Reply::default() };
    let line = serde_json::to_string(&reply)? + "\n";
    let file = OpenOptions::new().append(true).open(path);
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .context("cannot reply, as the gate has ended")
}
