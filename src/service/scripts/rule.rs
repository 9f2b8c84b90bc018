//! Writes the script of `tenter rule`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::config::Env;
use crate::hooks::tree::filters::Filters;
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
    pub filters: [(&'static str, &'a [String]); 5],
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
        edit::add_script(
            &tree,
            Path::new(&format!("tool_use/sync-{name}.sh")),
            self.script(name, &tree)?.as_bytes(),
            overwrite,
            0o755,
        )
    }

    fn script(&self, name: &str, tree: &Tree) -> Result<String, Problem> {
        let (mut filters, mut options, mut examples) = (Filters::default(), Vec::new(), Vec::new());
        for (filter, values) in self.filters.iter().filter(|(_, values)| !values.is_empty()) {
            // People leave the slash off a folder.
            let is_folder = |value: &str| {
                *filter != "runs"
                    && !value.ends_with('/')
                    && !value.is_empty()
                    && tree.workdir.join(value).is_dir()
            };
            let list = values
                .iter()
                // With slashes, a rule that was made on Windows holds everywhere.
                .map(|value| paths::text(value.as_ref()))
                .map(|value| if is_folder(&value) { format!("{value}/") } else { value })
                .join(",");
            let added = if list.contains(|c: char| c.is_control() || c == '"') {
                Err("it holds a quote or a line end".to_owned())
            } else {
                filters.add(filter, &list)
            };
            let example = if *filter == "runs" { "git push" } else { "src/**/*.pem" };
            added.map_err(|why| {
                Problem::usage(
                    format!("--{filter} {list:?} cannot be used: {why}"),
                    format!("write it like `--{filter} '{example}'`"),
                )
            })?;
            options.push(if list.contains([' ', '#', ';', '\'', '=']) {
                format!("{filter}=\"{list}\"")
            } else {
                format!("{filter}={list}")
            });
            examples.extend(
                list.split(',')
                    .filter(|_| !list.contains('{'))
                    .filter_map(|glob| self.example(filter, glob.trim())),
            );
        }
        let commands =
            filters.runs.iter().filter_map(|pattern| pattern.sample().map(str::to_owned));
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
                "elif [ -z \"$TENTER_MATCH\" ]; then\n  tenter reply --ask \"This could not be checked: $TENTER_UNSURE. \"{reason}\n\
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
        let is_excepted = self.filters[4].1.iter().any(|except| {
            !except.ends_with('/') || file.contains(except.trim_start_matches("**/"))
        });
        let is_plain = text::shell_word(file.trim_start_matches("~/"))
            == file.trim_start_matches("~/")
            && !file.starts_with(['@', '-']);
        (is_plain && !is_excepted && self.policy != Policy::Allow)
            .then(|| format!("{program} {file}"))
    }
}
