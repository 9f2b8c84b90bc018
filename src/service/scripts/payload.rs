//! The payload of the script that runs this process.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::value::RawValue;

use super::secrets;
use crate::config::Env;
use crate::hooks::run::PAYLOAD_VARIABLE;
use crate::json::{Object, field_of, items_of, string_of};
use crate::problem::Problem;
use crate::store::Record;
use crate::text;

pub fn read(env: &Env) -> Result<String> {
    let outside = || {
        let cause = "`tenter get` works only inside a hook script";
        Problem::usage(cause, "try the script with `tenter test EVENT`")
    };
    let path = env.var_os(PAYLOAD_VARIABLE).ok_or_else(outside)?;
    std::fs::read_to_string(path)
        .context("the payload is gone, as the script that it was for has ended")
}

/// `path` is names and list positions, joined by dots. `None` for a field that is missing or null.
pub fn field<'a>(payload: &'a str, path: &str) -> Result<Option<&'a RawValue>> {
    let mut steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
    Ok(steps.try_fold(serde_json::from_str(payload)?, step))
}

/// A string bare, a list of plain values or of commands one a line, and anything else as JSON.
pub fn for_a_shell(value: &RawValue) -> String {
    let (is_list, items) = (value.get().starts_with('['), || items_of(value.get()));
    let is_plain = |item: &RawValue| !item.get().starts_with(['[', '{']);
    let is_command = |item: &RawValue| {
        item.get().starts_with('[') && items_of(item.get()).all(|word| word.get().starts_with('"'))
    };
    let plain = |item: &RawValue| string_of(item).unwrap_or_else(|| item.get().to_owned()) + "\n";
    if is_list && items().all(is_command) {
        items().map(|command| quoted(command) + "\n").collect()
    } else if is_list && items().all(is_plain) {
        items().map(plain).collect()
    } else {
        plain(value)
    }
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

/// The id of its session's record.
pub fn session(env: &Env) -> Result<String> {
    let text = read(env)?;
    let payload = Object::salvage(&text).0;
    let id = payload
        .string("agent")
        .zip(payload.string("session"))
        .map(|(agent, session)| Record::id_of(&agent, &session));
    Ok(id.ok_or_else(|| Problem::new("this event has no session, and so no checkpoint", ""))?)
}

/// `None` if the output has none. A file that is not there has none either.
pub fn output_without_secrets(
    env: &Env,
    files: Vec<PathBuf>,
    unread: &mut Vec<String>,
) -> Result<Option<String>> {
    let payload = read(env)?;
    let output = Object::salvage(&payload).0.raw("output").and_then(string_of);
    let output = output.ok_or_else(|| {
        let cause = "this event has no output to hide secrets in";
        Problem::usage(cause, "put the script into `tool_result`")
    })?;
    let secrets = secrets::of_script(env).with_files(files);
    let hidden = secrets.hide(&output);
    unread.extend_from_slice(secrets.unread());
    Ok(hidden.has_marks.then(|| hidden.into_inner().into_owned()))
}
