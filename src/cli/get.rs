use std::process::ExitCode;

use anyhow::Result;

use super::out;
use crate::config::Env;
use crate::service::scripts::{payload, secrets};
use crate::text;

/// Inside a script: print a field of the payload
///
/// A string is printed bare, a list of plain values one a line, and anything else as JSON. A list
/// of commands is printed one a line, quoted so that `eval "set -- $line"` gives back its words. If
/// the field is missing or null, nothing is printed and the exit code is 1.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  url=$(tenter get tool.input.url)")]
pub struct Args {
    /// Names and list positions joined by dots, such as `tool.paths.0` [default: the whole payload]
    field: Option<String>,
    /// Print it as JSON, whatever it is
    #[arg(long)]
    json: bool,
    /// Make it fit to store or send: leave out `native`, hide secrets, and cut long strings as in
    /// `$4`
    #[arg(long)]
    brief: bool,
    /// Print stdin instead, with this session's secrets hidden
    #[arg(long, exclusive = true)]
    hide: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let mut text = payload::read(env)?;
    if args.hide {
        let given = super::input::read(2 * crate::json::MAX_BYTES)?;
        out::raw(secrets::of_script(env).hide(&text::decode(&given)).as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    if args.brief {
        text = secrets::brief(env, &text).into_inner();
    }
    let Some(field) = payload::field(&text, args.field.as_deref().unwrap_or_default())? else {
        return Ok(ExitCode::FAILURE);
    };
    let printed = if args.json {
        text::printable_json(field.get()) + "\n"
    } else {
        payload::for_a_shell(field)
    };
    out::raw(printed.as_bytes());
    Ok(ExitCode::SUCCESS)
}
