//! A tab of a terminal program, and the command that brings it to the front.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use regex_lite::{Captures, Regex};
use serde::Deserialize;

use crate::config::{Env, parse_toml, read_if_present};
use crate::os::child;
use crate::os::process::Process;
use crate::problem::Problem;
use crate::text;

/// The first time, macOS waits for the user's consent.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rows {
    #[serde(default)]
    terminal: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    programs: Vec<String>,
    show: Vec<String>,
    #[serde(default)]
    hint: String,
}

/// The user's come first.
fn rows(env: &Env) -> Result<Vec<Row>, Problem> {
    let path = env.config_dir()?.join("terminals.toml");
    let own: Rows = parse_toml(&path, &read_if_present(&path, 1 << 20)?.unwrap_or_default())?;
    let built_in: Rows = parse_toml(Path::new(""), include_bytes!("terminals.toml"))?;
    Ok(own.terminal.into_iter().chain(built_in.terminal).collect())
}

pub struct Tab {
    row: Row,
    variables: HashMap<String, String>,
}

impl Tab {
    /// The tab that `process` runs in. Variables are inherited from one terminal program by the
    /// next, so the program is known as the first ancestor that is not in the tab itself.
    pub fn of(env: &Env, process: &Process) -> Result<Option<Self>, Problem> {
        let is_outside = |above: &Process| above.keyboard() != process.keyboard();
        let program = process.clone().lineage().find(is_outside);
        let Some((program, device)) = program.zip(process.terminal_path()) else { return Ok(None) };
        let names = program.program_names(&program.args());
        let is_called = |known: &String| {
            let rests = names.iter().filter_map(|name| name.strip_prefix(known));
            rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        let mut variables: HashMap<_, _> = Process::variables(process.id.pid).into_iter().collect();
        variables.insert("TTY".to_owned(), device.to_string_lossy().into_owned());
        let row = rows(env)?.into_iter().find(|row| row.programs.iter().any(is_called));
        Ok(row.map(|row| Self { row, variables }))
    }

    pub fn show(&self) -> Result<(), Problem> {
        let Row { name, show, hint, .. } = &self.row;
        let failed = |why: &str| {
            let cause = format!("{name} did not show the tab: {}", text::one_line(why, 200));
            Problem::new(cause, hint)
        };
        let blank = Regex::new(r"\{([A-Z][A-Z0-9_]*)\}").map_err(|it| failed(&it.to_string()))?;
        let mut blanks = show.iter().flat_map(|word| blank.captures_iter(word));
        if let Some(unset) = blanks.find(|blank| !self.variables.contains_key(&blank[1])) {
            return Err(failed(&format!("{} is not set there", &unset[1])));
        }
        let value = |blank: &Captures| self.variables[&blank[1]].clone();
        let mut words = show.iter().map(|word| blank.replace_all(word, value).into_owned());
        let program = words.next().unwrap_or_default();
        let mut command = Command::new(&program);
        let printed = child::output(command.args(words).stdin(Stdio::null()), TIMEOUT);
        let printed = printed.ok_or_else(|| failed(&format!("`{program}` did not run")))?;
        if printed.succeeded { Ok(()) } else { Err(failed(&printed.stderr)) }
    }
}
