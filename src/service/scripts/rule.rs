//! Writes the script of `tenter rule`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::config::Env;
use crate::facts::filter::Filters;
use crate::hooks::tree::{Tree, edit};
use crate::os::paths;
use crate::problem::Problem;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Block,
    Ask,
    Allow,
}

pub struct Rule<'a> {
    pub name: &'a str,
    pub policy: Policy,
    /// Each filter's name, with its values.
    pub filters: &'a [(&'static str, &'a [String])],
    pub reason: Option<&'a str>,
}

impl Rule<'_> {
    /// Returns the script's path.
    pub fn write(&self, env: &Env, user: bool, overwrite: bool) -> Result<PathBuf> {
        let name = self.name.trim_start_matches("sync-").trim_end_matches(".sh");
        if text::safe_name(name) != name {
            bail!(Problem::usage(
                format!("{:?} is no name for a rule", self.name),
                "use letters, digits and `-`, as in `no-npm`"
            ));
        }
        let tree = edit::destination(env, user)?;
        let event = if self.values("has-secret").is_empty() { "tool_use" } else { "user_message" };
        edit::add_script(
            &tree,
            Path::new(&format!("{event}/sync-{name}.sh")),
            self.script(name, &tree)?.as_bytes(),
            overwrite,
            0o755,
        )
    }

    fn values(&self, filter: &str) -> &[String] {
        self.filters.iter().find(|(name, _)| *name == filter).map_or(&[], |(_, values)| values)
    }

    fn script(&self, name: &str, tree: &Tree) -> Result<String, Problem> {
        let (mut filters, mut options, mut examples) = (Filters::default(), Vec::new(), Vec::new());
        for (filter, values) in self.filters.iter().filter(|(_, values)| !values.is_empty()) {
            let is_a_glob = text::lists("reads writes deletes loses except", filter);
            let lists = match *filter {
                "adds" | "removes" => values.to_vec(),
                _ if is_a_glob => vec![values.iter().map(|glob| as_a_glob(glob, tree)).join(",")],
                _ => vec![values.join(",")],
            };
            for list in lists {
                options.push(option(&mut filters, filter, &list)?);
                let globs = list.split(',').filter(|_| !list.contains('{'));
                examples.extend(globs.filter_map(|glob| self.example(filter, glob.trim())));
            }
        }
        let commands = filters
            .runs
            .iter()
            .filter(|_| filters.except_runs.is_empty())
            .filter_map(|pattern| pattern.sample().map(str::to_owned));
        let word = ["blocks", "asks", "allows"][self.policy as usize];
        let mut script = format!("#!/bin/sh\n# tenter: {}\n", options.join(" "));
        commands.chain(examples).for_each(|example| _ = writeln!(script, "# {word}: {example}"));

        let usual = format!(
            "The rule {name} {}.",
            if self.policy == Policy::Block { "forbids this" } else { "wants your word on this" }
        );
        let reason = text::shell_word(self.reason.unwrap_or(&usual));
        let action = match self.policy {
            Policy::Block => format!(
                "elif [ -z \"$TENTER_MATCH\" ]; then\n  tenter reply --ask \"This could not be \
                 checked: $TENTER_UNSURE. \"{reason}\n\
                 else\n  printf '%s\\n' {reason} >&2\n  exit 1"
            ),
            Policy::Ask => format!("else\n  tenter reply --ask {reason}"),
            Policy::Allow => "else\n  tenter reply --allow".to_owned(),
        };
        let off =
            "echo \"This rule is off, since its filters were not read; see: tenter list\" >&2";
        Ok(format!("{script}if [ -z \"${{TENTER_MATCH+set}}\" ]; then\n  {off}\n{action}\nfi\n"))
    }

    /// A command that a glob matches, where that is plain to see.
    fn example(&self, filter: &str, glob: &str) -> Option<String> {
        let program = [("reads", "cat"), ("writes", "touch"), ("deletes", "rm")]
            .into_iter()
            .find(|(name, _)| *name == filter)?
            .1;
        let file = format!("{glob}{}", if glob.ends_with('/') { "*" } else { "" })
            .replace("**/", "")
            .replace("**", "*")
            .replace('*', "x");
        let is_excepted = self.values("except").iter().any(|except| {
            !except.ends_with('/') || file.contains(except.trim_start_matches("**/"))
        });
        let is_plain = text::shell_word(file.trim_start_matches("~/"))
            == file.trim_start_matches("~/")
            && !file.starts_with(['@', '-']);
        let is_narrowed =
            ["adds", "removes", "except-runs"].iter().any(|it| !self.values(it).is_empty());
        (is_plain && !is_excepted && !is_narrowed && self.policy != Policy::Allow)
            .then(|| format!("{program} {file}"))
    }
}

/// With slashes, a rule that was made on Windows holds everywhere. People leave the one off a
/// folder.
fn as_a_glob(value: &str, tree: &Tree) -> String {
    let glob = paths::text(value.as_ref());
    let is_a_folder = !glob.ends_with('/') && !glob.is_empty() && tree.workdir.join(&glob).is_dir();
    if is_a_folder { glob + "/" } else { glob }
}

/// Adds a filter, and returns it as a script's header has it.
fn option(filters: &mut Filters, filter: &str, value: &str) -> Result<String, Problem> {
    let is_an_expression = text::lists("adds removes", filter);
    // The header would take these for its own.
    let value = &match value.strip_suffix([',', ';']) {
        Some(_) if is_an_expression => format!("(?:{value})").replace('"', r"\x22"),
        _ if is_an_expression => value.replace('"', r"\x22"),
        _ => value.to_owned(),
    };
    let added = if value.contains(|c: char| c.is_control() || c == '"') {
        Err("it holds a quote or a line end".to_owned())
    } else {
        filters.add(filter, value)
    };
    let broken = filters.expressions().find_map(|expression| expression.compiled().err().cloned());
    if let Some(why) = added.err().or(broken) {
        let example = match filter {
            "runs" | "except-runs" => "git push",
            _ if is_an_expression => "TODO|FIXME",
            _ => "src/**/*.pem",
        };
        let hint = format!("write it like `--{filter} '{example}'`");
        return Err(Problem::usage(format!("--{filter} {value:?} cannot be used: {why}"), hint));
    }
    Ok(match value.contains([' ', '#', ';', '\'', '=']) || is_an_expression {
        true => format!("{filter}=\"{value}\""),
        false if value.is_empty() => filter.to_owned(),
        false => format!("{filter}={value}"),
    })
}
