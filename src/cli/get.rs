use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::value::RawValue;

use super::out;
use crate::config::Env;
use crate::hooks::run::PAYLOAD_VARIABLE;
use crate::json::{field_of, items_of, string_of};
use crate::problem::Problem;
use crate::service::scripts::secrets;
use crate::text;

/// Inside a script: print a field of the payload
///
/// A string is printed bare, a list of plain values one a line, and anything else as JSON. A list of
/// commands is printed one a line, quoted so that `eval "set -- $line"` gives back its words. If the
/// field is missing or null, nothing is printed and the exit code is 1.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  url=$(tenter get tool.input.url)")]
pub struct Args {
    /// Names and list positions joined by dots, such as `tool.paths.0` [default: the whole payload]
    field: Option<String>,
    /// Print it as JSON, whatever it is
    #[arg(long)]
    json: bool,
    /// For keeping or sending: without `native`, with secrets hidden, and with long strings cut as in `$4`
    #[arg(long)]
    brief: bool,
    /// Print stdin instead, with this session's secrets hidden
    #[arg(long, exclusive = true)]
    hide: bool,
}

pub fn payload(env: &Env) -> Result<String> {
    let outside = || {
        Problem::usage(
            "`tenter get` works only inside a hook script",
            "try the script with `tenter test EVENT`",
        )
    };
    let path = env.var_os(PAYLOAD_VARIABLE).ok_or_else(outside)?;
    std::fs::read_to_string(path)
        .context("the payload is gone, as the script that it was for has ended")
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let mut text = payload(env)?;
    if args.hide {
        let given = super::input::read(2 * crate::json::MAX_BYTES)?;
        out::raw(secrets::of_script(env).hide(&text::decode(&given)).as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    if args.brief {
        text = secrets::brief(env, &text).into_inner();
    }
    let root: &RawValue = serde_json::from_str(&text)?;
    let steps = args
        .field
        .iter()
        .flat_map(|field| field.split(['.', '[', ']']))
        .filter(|step| !step.is_empty());
    let Some(value) = steps.into_iter().try_fold(root, step) else { return Ok(ExitCode::FAILURE) };
    let (is_list, items) = (value.get().starts_with('['), || items_of(value.get()));
    let is_plain = |item: &RawValue| !item.get().starts_with(['[', '{']);
    let is_command = |item: &RawValue| {
        item.get().starts_with('[') && items_of(item.get()).all(|word| word.get().starts_with('"'))
    };
    let plain = |item: &RawValue| string_of(item).unwrap_or_else(|| item.get().to_owned());
    let lines = |line: &dyn Fn(&RawValue) -> String| {
        items().fold(String::new(), |all, item| all + &line(item) + "\n")
    };
    let printed = if args.json {
        text::printable_json(value.get()) + "\n"
    } else if is_list && items().all(is_command) {
        lines(&quoted)
    } else if is_list && items().all(is_plain) {
        lines(&plain)
    } else {
        plain(value) + "\n"
    };
    out::raw(printed.as_bytes());
    Ok(ExitCode::SUCCESS)
}

/// POSIX sh has no way to quote a line end within one line, so it shows as `\n`.
fn quoted(command: &RawValue) -> String {
    let mut words =
        items_of(command.get()).filter_map(string_of).map(|word| text::shell_word(&word));
    words.join(" ").replace('\n', r"\n")
}

fn step<'a>(value: &'a RawValue, name: &str) -> Option<&'a RawValue> {
    let item = || items_of(value.get()).nth(name.parse().ok()?).filter(|item| item.get() != "null");
    field_of(value.get(), name).or_else(item)
}
