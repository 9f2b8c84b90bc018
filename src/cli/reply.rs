use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result, bail};

use super::input;
use crate::config::Env;
use crate::hooks::run::reply::{self, Reply};
use crate::problem::Problem;
use crate::text;

/// Inside a gate: say more than the exit code does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git status --short | tenter reply --context -")]
#[group(required = true, multiple = true)]
pub struct Args {
    /// Text for the model, at the next chance that the agent gives; `-` reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// Make the user confirm the call; a block where the agent cannot ask
    #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
    ask: Option<String>,
    /// Skip the agent's approval dialog, unless another gate asks or blocks
    #[arg(long)]
    allow: bool,
    /// Run this shell command instead; all gates then judge it too
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    command: Option<String>,
    /// At `tool_result`: give the model this in place of the tool's output; `-` reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    output: Option<String>,
}

pub fn run(env: &Env, Args { mut context, ask, allow, command, mut output }: Args) -> Result<()> {
    let outside = || {
        Problem::usage(
            "`tenter reply` works only inside a gate, since nobody waits for other scripts",
            "start the script's name with `sync-`",
        )
    };
    let path = env.var_os(reply::VARIABLE).ok_or_else(outside)?;
    match (context.as_deref(), output.as_deref()) {
        (Some("-"), Some("-")) => {
            bail!(Problem::usage("only one option can read stdin", "call `tenter reply` twice"));
        }
        (Some("-"), _) => context = Some(read_stdin(reply::MAX_BYTES)?.trim_end().to_owned()),
        (_, Some("-")) => output = Some(read_stdin(reply::MAX_OUTPUT_BYTES)?),
        _ => {}
    }
    let line =
        serde_json::to_string(&Reply { context, ask, allow, command, output, ..Reply::default() })? + "\n";
    OpenOptions::new()
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(line.as_bytes()))
        .context("cannot reply, as the gate has ended")
}

/// Reads past `limit`, so that the reader of the reply sees that it is too long, blocks and says so.
fn read_stdin(limit: usize) -> Result<String> {
    Ok(text::decode(&input::read(2 * limit)?).into_owned())
}
