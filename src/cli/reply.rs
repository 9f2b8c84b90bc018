use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::input;
use crate::config::Env;
use crate::hooks::run::reply::{self, Reply};
use crate::json::{Object, string_of};
use crate::problem::Problem;
use crate::service::scripts::secrets;
use crate::text;

/// Inside a gate: say more than the exit code does
///
/// In place of any one text, `-` reads it from stdin, where other users of the machine cannot see it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git status --short | tenter reply --context -")]
#[group(required = true, multiple = true)]
pub struct Args {
    /// Text for the model, at the next chance that the agent gives
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// Text for the user, at the next chance that the agent gives
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    notice: Option<String>,
    /// Make the user confirm the call; a block where the agent cannot ask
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
        Problem::usage(
            "`tenter reply` works only inside a gate, since nobody waits for other scripts",
            "start the script's name with `sync-`",
        )
    };
    let path = env.var_os(reply::VARIABLE).ok_or_else(outside)?;
    let is_piped = |text: &Option<String>| text.as_deref() == Some("-");
    if [&context, &notice, &ask, &command, &output]
        .into_iter()
        .filter(|text| is_piped(text))
        .count()
        > 1
    {
        bail!(Problem::usage("only one option can read stdin", "call `tenter reply` twice"));
    }
    if let Some(text) =
        [&mut context, &mut notice, &mut ask, &mut command].into_iter().find(|text| is_piped(text))
    {
        *text = Some(read_stdin(reply::MAX_BYTES)?.trim_end().to_owned());
    } else if is_piped(&output) {
        output = Some(read_stdin(reply::MAX_OUTPUT_BYTES)?);
    }
    let mut unread = Vec::new();
    if let Some(files) = hide_secrets {
        output = without_secrets(env, files, &mut unread)?;
    }
    let notice =
        Some(notice.into_iter().chain(unread).join("\n")).filter(|notice| !notice.is_empty());
    let line = serde_json::to_string(&Reply {
        context,
        notice,
        ask,
        allow,
        command,
        output,
        ..Reply::default()
    })? + "\n";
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

/// `None` if the output holds none. A file that is not there has none either.
fn without_secrets(
    env: &Env,
    files: Vec<PathBuf>,
    unread: &mut Vec<String>,
) -> Result<Option<String>> {
    let payload = super::get::payload(env)?;
    let output = Object::salvage(&payload).0.raw("output").and_then(string_of);
    let output = output.ok_or_else(|| {
        Problem::usage(
            "this event has no output to hide secrets in",
            "put the script into `tool_result`",
        )
    })?;
    let secrets = secrets::of_script(env).with_files(files);
    let hidden = secrets.hide(&output);
    unread.extend_from_slice(secrets.unread());
    Ok(hidden.has_marks.then(|| hidden.into_inner().into_owned()))
}
