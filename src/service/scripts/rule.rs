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

#[derive(clap::Args)]
#[group(skip)]
#[command(group(clap::ArgGroup::new("policy").required(true)))]
#[command(group(clap::ArgGroup::new("filter").required(true).multiple(true)))]
#[command(group(clap::ArgGroup::new("files").multiple(true)))]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Rule {
    /// What to call the rule, such as `use-pnpm`
    name: String,
    /// Stop the call, and tell the model why
    #[arg(long, group = "policy")]
    block: bool,
    /// Have the user confirm the call
    #[arg(long, group = "policy")]
    ask: bool,
    /// Skip the approval dialog, for a line that has nothing but these programs
    #[arg(long, group = "policy")]
    pub allow: bool,
    /// A program with its subcommands and flags, such as 'git push'; each filter may be repeated
    #[arg(long, value_name = "PATTERN", group = "filter")]
    runs: Vec<String>,
    /// A program whose output would be run as code, such as 'curl'
    #[arg(long, value_name = "PATTERN", group = "filter")]
    #[arg(conflicts_with_all = ["allow", "has_secret"])]
    code_from: Vec<String>,
    /// Files whose content the call would show
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    reads: Vec<String>,
    /// Files that it would create, change or delete
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    writes: Vec<String>,
    /// Files that it would delete
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    deletes: Vec<String>,
    /// Work that it would lose, and that its session did not make; '*' is any
    #[arg(long, value_name = "GLOB", groups = ["filter", "files"])]
    loses: Vec<String>,
    /// A line that an edit would add; with --writes, only in those files
    #[arg(long, value_name = "REGEX", groups = ["filter", "files"], allow_hyphen_values = true)]
    adds: Vec<String>,
    /// A line that an edit would remove; with --writes, only in those files
    #[arg(long, value_name = "REGEX", groups = ["filter", "files"], allow_hyphen_values = true)]
    removes: Vec<String>,
    /// A call that only reads, inside the project
    #[arg(long, groups = ["filter", "files"])]
    only_reads: bool,
    /// A prompt that holds a secret. It takes --block, and no other filter
    #[arg(long, group = "filter", conflicts_with_all = ["ask", "allow", "runs", "files"])]
    has_secret: bool,
    /// Commands to which the rule does not apply
    #[arg(long, value_name = "PATTERN")]
    except_runs: Vec<String>,
    /// Files to which the rule does not apply
    #[arg(long, value_name = "GLOB", requires = "files")]
    except: Vec<String>,
    /// What the model or the user reads
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Rule {
    /// Returns the script's path.
    pub fn write(&self, env: &Env, user: bool, overwrite: bool) -> Result<PathBuf> {
        let name = self.name.trim_start_matches("sync-").trim_end_matches(".sh");
        if text::safe_name(name) != name {
            bail!(Problem::usage(
                format!("{:?} cannot be the name of a rule", self.name),
                "use letters, digits and `-`, as in `no-npm`"
            ));
        }
        let tree = edit::destination(env, user)?;
        let event = if self.has_secret { "user_message" } else { "tool_use" };
        edit::add_script(
            &tree,
            Path::new(&format!("{event}/sync-{name}.sh")),
            self.script(name, &tree)?.as_bytes(),
            overwrite,
            0o755,
        )
    }

    fn script(&self, name: &str, tree: &Tree) -> Result<String, Problem> {
        let (mut filters, mut options, mut examples) = (Filters::default(), Vec::new(), Vec::new());
        let flag = |is_set: bool| Vec::from_iter(is_set.then(String::new));
        let given = [
            ("runs", &self.runs),
            ("code-from", &self.code_from),
            ("reads", &self.reads),
            ("writes", &self.writes),
            ("deletes", &self.deletes),
            ("loses", &self.loses),
            ("adds", &self.adds),
            ("removes", &self.removes),
            ("only-reads", &flag(self.only_reads)),
            ("has-secret", &flag(self.has_secret)),
            ("except", &self.except),
            ("except-runs", &self.except_runs),
        ];
        for (filter, values) in given.into_iter().filter(|(_, values)| !values.is_empty()) {
            let is_a_glob = text::lists("reads writes deletes loses except", filter);
            let lists = match filter {
                "adds" | "removes" => values.clone(),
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
        let does = if self.block { "forbids this" } else { "asks you to confirm this" };
        let usual = format!("The rule {name} {does}.");
        let reason = text::shell_word(self.reason.as_ref().unwrap_or(&usual));
        let (word, action) = if self.block {
            let action = format!(
                "elif [ -z \"$TENTER_MATCH\" ]; then\n  tenter reply --ask \"This could not be \
                 checked: $TENTER_UNSURE. \"{reason}\n\
                 else\n  printf '%s\\n' {reason} >&2\n  exit 1"
            );
            ("blocks", action)
        } else if self.ask {
            ("asks", format!("else\n  tenter reply --ask {reason}"))
        } else {
            ("allows", "else\n  tenter reply --allow".to_owned())
        };
        let mut script = format!("#!/bin/sh\n# tenter: {}\n", options.join(" "));
        commands.chain(examples).for_each(|example| _ = writeln!(script, "# {word}: {example}"));
        let off =
            "echo \"This rule is off, since its filters were not read; see: tenter list\" >&2";
        Ok(format!("{script}if [ -z \"${{TENTER_MATCH+set}}\" ]; then\n  {off}\n{action}\nfi\n"))
    }

    /// A command that a glob matches, where that is plain to see.
    fn example(&self, filter: &str, glob: &str) -> Option<String> {
        let program = match filter {
            "reads" => "cat",
            "writes" => "touch",
            "deletes" => "rm",
            _ => return None,
        };
        let file = format!("{glob}{}", if glob.ends_with('/') { "*" } else { "" })
            .replace("**/", "")
            .replace("**", "*")
            .replace('*', "x");
        let is_excepted = self.except.iter().any(|except| {
            !except.ends_with('/') || file.contains(except.trim_start_matches("**/"))
        });
        let rest = file.trim_start_matches("~/");
        let is_plain = text::shell_word(rest) == rest && !file.starts_with(['@', '-']);
        let is_narrowed =
            [&self.adds, &self.removes, &self.except_runs].iter().any(|it| !it.is_empty());
        (is_plain && !is_excepted && !is_narrowed && !self.allow)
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
            "runs" | "code-from" | "except-runs" => "git push",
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
