//! A script's filters, such as `runs` and `writes`, and how they are held against a call's facts.

mod commands;
mod globs;
mod lists;
mod matching;
mod reach;
mod suggest;

use std::sync::OnceLock;

use regex_lite::Regex;

pub use commands::CommandPattern;
pub use globs::{Pattern, Place, expand_braces};
use lists::Globs;
pub use matching::{Cover, Matched, VARIABLES, text_of};
pub use suggest::approving_patterns;

use crate::config::USER_ONLY;
use crate::text::{self, Names};

pub const NAMES: Names = "runs code-from reads writes deletes loses adds removes only-reads \
    has-secret except except-runs";

#[derive(Debug, Clone, Default)]
pub struct Filters {
    pub runs: Vec<CommandPattern>,
    pub code_from: Vec<CommandPattern>,
    pub reads: Globs,
    pub writes: Globs,
    pub deletes: Globs,
    pub loses: Globs,
    pub adds: Vec<Expression>,
    pub removes: Vec<Expression>,
    pub only_reads: bool,
    pub has_secret: bool,
    pub except: Globs,
    pub except_runs: Vec<CommandPattern>,
}

/// A regular expression. It is compiled only for a call that it could match.
#[derive(Debug, Clone)]
pub struct Expression(String, OnceLock<Result<Regex, String>>);

impl Expression {
    pub fn compiled(&self) -> Result<&Regex, &String> {
        let why = |error| {
            format!("`{}` is not a regular expression: {error}", text::one_line(&self.0, 60))
        };
        self.1.get_or_init(|| Regex::new(&self.0).map_err(why)).as_ref()
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    text::split_outside_braces(list, |c| c == ',').map(str::trim).filter(|item| !item.is_empty())
}

fn commands(list: &str) -> Result<Vec<CommandPattern>, &'static str> {
    let each = items(list).flat_map(|item| match item {
        "@user-only" => USER_ONLY.map(|(pattern, _)| pattern).to_vec(),
        _ => vec![item],
    });
    each.map(CommandPattern::parse).collect()
}

impl Filters {
    pub fn is_empty(&self) -> bool {
        !self.has_secret && !self.needs_a_tool()
    }

    pub fn needs_a_tool(&self) -> bool {
        !self.runs.is_empty() || !self.code_from.is_empty() || self.takes_files()
    }

    /// Whether it has a filter that `except` can take files out of.
    pub fn takes_files(&self) -> bool {
        let globs = [&self.reads, &self.writes, &self.deletes, &self.loses];
        self.only_reads
            || self.expressions().next().is_some()
            || globs.iter().any(|it| !it.is_empty())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.adds.iter().chain(&self.removes)
    }

    /// Fails with the reason why `value` cannot be read, and then adds none of it.
    pub fn add(&mut self, name: &str, value: &str) -> Result<(), String> {
        let expression = || Expression(value.to_owned(), OnceLock::new());
        match name {
            "only-reads" | "has-secret" if !value.is_empty() => {
                return Err("it takes no value".into());
            }
            "only-reads" => self.only_reads = true,
            "has-secret" => self.has_secret = true,
            "adds" if !value.is_empty() => self.adds.push(expression()),
            "removes" if !value.is_empty() => self.removes.push(expression()),
            _ if items(value).next().is_none() => return Err("it names nothing".to_owned()),
            "runs" => self.runs.extend(commands(value)?),
            "code-from" => self.code_from.extend(commands(value)?),
            "except-runs" => self.except_runs.extend(commands(value)?),
            "reads" => self.reads.add(value)?,
            "writes" => self.writes.add(value)?,
            "deletes" => self.deletes.add(value)?,
            "loses" => self.loses.add(value)?,
            _ => self.except.add(value)?,
        }
        Ok(())
    }
}
