//! Tenter's `[[hooks]]` tables, at the end of Kimi's `config.toml`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use toml_edit::{Item, Table, Value};

use super::{CENSUS, DIALECT, LONGEST_TIMEOUT};
use crate::adapter::dialect::Dialect;
use crate::connect::edits::{Edit, read_text};
use crate::connect::formats::{Edited, Flaw, Leftovers, newline, splice, toml};
use crate::connect::hooks::Hook;
use crate::connect::{Entry, Site};
use crate::problem::Problem;

/// In the leftovers: the file lacked its last line end.
const UNENDED: &str = "unended";

pub fn entries(dialect: &Dialect, site: &Site) -> Result<Vec<Entry>> {
    let file = dialect.file(site.env, None)?;
    Ok(site.project.is_none().then(|| Entry::new(file, Tables)).into_iter().collect())
}

struct Tables;

/// One of Tenter's tables.
struct Found {
    event: String,
    command: String,
    timeout: Option<i64>,
    /// From its header to its last value.
    span: Range<usize>,
}

fn tables(text: &str) -> Result<Vec<Table>, Flaw> {
    match toml::parse(text)?.get("hooks") {
        None => Ok(Vec::new()),
        Some(Item::ArrayOfTables(tables)) => Ok(tables.iter().cloned().collect()),
        Some(other) => {
            let cause =
                "`hooks` is not written as `[[hooks]]` tables, so no table can be added to it";
            Err(Flaw::at(text, other.span().map_or(0, |span| span.start), cause))
        }
    }
}

fn find(text: &str, site: &Site) -> Result<Vec<Found>, Flaw> {
    let found = |table: &Table| {
        let command =
            table.get("command")?.as_str().filter(|command| site.binary_in(command).is_some())?;
        let end = table.iter().filter_map(|(_, value)| value.span()).map(|span| span.end).max()?;
        let event = table.get("event")?.as_str()?.to_owned();
        let timeout = table.get("timeout").and_then(Item::as_integer);
        Some(Found { event, command: command.to_owned(), timeout, span: table.span()?.start..end })
    };
    Ok(tables(text)?.iter().filter_map(found).collect())
}

fn command_of(hook: &Hook) -> &str {
    hook.handler["command"].as_str().unwrap_or_default()
}

/// It starts with an empty line, and lacks its last line end.
fn table(hook: &Hook, end: &str) -> String {
    let (event, command) = (hook.event, Value::from(command_of(hook)));
    format!(
        "{end}[[hooks]]{end}event = \"{event}\"{end}command = {command}{end}timeout = \
         {LONGEST_TIMEOUT}"
    )
}

impl Edit for Tables {
    fn add(&self, text: &str, site: &Site, leftovers: &mut Leftovers) -> Edited {
        let (found, hooks) = (find(text, site)?, DIALECT.hooks(site));
        let have = found.iter().map(|old| (old.event.as_str(), old.command.as_str()));
        if found.iter().all(|old| old.timeout == Some(LONGEST_TIMEOUT.cast_signed()))
            && have.sorted().eq(hooks.iter().map(|hook| (hook.event, command_of(hook))).sorted())
        {
            return Ok(text.to_owned());
        }
        let (mut text, end) = (self.remove(text, site, leftovers)?, newline(text));
        leftovers.remove(UNENDED);
        if !text.is_empty() && !text.ends_with('\n') {
            leftovers.insert(UNENDED.to_owned(), String::new());
            text += end;
        }
        Ok(hooks.iter().fold(text, |text, hook| text + &table(hook, end) + end))
    }

    fn renew(&self, text: &str, site: &Site, leftovers: Option<&mut Leftovers>) -> Edited {
        let (found, end) = (find(text, site)?, newline(text));
        let is_due = |alarm: &Hook| {
            found.iter().any(|old| old.event == alarm.event)
                && !found.iter().any(|old| site.is_alarm(&old.command))
        };
        let (Some(alarm), Some(last)) =
            (leftovers.and(DIALECT.alarm(site)).filter(is_due), found.last())
        else {
            return Ok(text.to_owned());
        };
        Ok(splice(text, last.span.end..last.span.end, &format!("{end}{}", table(&alarm, end))))
    }

    fn remove(&self, text: &str, site: &Site, leftovers: &Leftovers) -> Edited {
        let (found, end) = (find(text, site).unwrap_or_default(), newline(text));
        let is_at_the_end = found.last().is_some_and(|last| text[last.span.end..] == *end);
        let mut text = found.iter().rev().fold(text.to_owned(), |text, Found { span, .. }| {
            // With its last line end, and the empty line before it.
            let before = text[..span.start]
                .strip_suffix(end)
                .filter(|rest| rest.is_empty() || rest.ends_with('\n'));
            let after = if text[span.end..].starts_with(end) { end.len() } else { 0 };
            splice(&text, before.map_or(span.start, str::len)..span.end + after, "")
        });
        if is_at_the_end && leftovers.contains_key(UNENDED) && text.ends_with(end) {
            text.truncate(text.len() - end.len());
        }
        toml::parse(&text)?;
        Ok(text)
    }

    fn binary(&self, text: &str, site: &Site) -> Result<Option<PathBuf>, Flaw> {
        toml::parse(text)?;
        let found = find(text, site).unwrap_or_default();
        let first = found.iter().find(|old| !site.is_alarm(&old.command));
        Ok(first.and_then(|first| site.binary_in(&first.command)))
    }

    fn missing_hooks(&self, text: &str, site: &Site) -> Vec<Hook> {
        let found = find(text, site).unwrap_or_default();
        let has =
            |event| found.iter().any(|old| old.event == event && !site.is_alarm(&old.command));
        DIALECT.hooks(site).into_iter().filter(|hook| !hook.is_alarm && !has(hook.event)).collect()
    }
}

/// For one table that it rejects, Kimi runs no hook at all.
pub fn obstacles(site: &Site, _: &Path) -> Vec<Problem> {
    let Ok(file) = DIALECT.file(site.env, None) else { return Vec::new() };
    let text = read_text(&file);
    let is_event = |name: &str| {
        CENSUS.ignores_event(name) || DIALECT.events.iter().any(|event| event.name == name)
    };
    let flaw = |table: &Table| {
        let is_valid = |key: &str, value: &Item| match key {
            "event" => value.as_str().is_some_and(is_event),
            "command" => value.as_str().is_some_and(|command| !command.is_empty()),
            "matcher" => value.is_str(),
            "timeout" => value
                .as_integer()
                .is_some_and(|seconds| (1..=LONGEST_TIMEOUT.cast_signed()).contains(&seconds)),
            _ => false,
        };
        let wrong = table.iter().find(|(key, value)| !is_valid(key, value)).map(|(key, _)| key);
        let key = wrong
            .or_else(|| ["event", "command"].into_iter().find(|key| !table.contains_key(key)))?;
        let line = Flaw::at(&text, table.span()?.start, "").line;
        let file = site.env.pretty(&file);
        let cause =
            format!("{file}:{line}: Kimi rejects this hook's `{key}`, and then runs no hook");
        let hint = format!(
            "a hook has an `event`, a `command`, and perhaps a `matcher` and a `timeout` of at \
             most {LONGEST_TIMEOUT}"
        );
        Some(Problem::new(cause, hint))
    };
    tables(&text).unwrap_or_default().iter().filter_map(flaw).collect()
}
