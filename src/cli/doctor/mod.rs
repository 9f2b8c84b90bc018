mod agents;
mod own;
mod status;

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::out::{self, BAD, BOLD, GOOD, PLAIN, paint};
use super::project;
use super::survey::{self, Survey};
use crate::config::Env;
use crate::problem::Problem;

/// Check that hooks really run: the agents, the scripts and Tenter's own state
///
/// Every problem comes with its mend. The exit code is 1 if there is a problem; notes do not count.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter doctor")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One thing that was checked.
#[derive(Debug, Default, Serialize)]
struct Check {
    name: String,
    summary: String,
    #[serde(flatten)]
    facts: serde_json::Map<String, serde_json::Value>,
    problems: Vec<Problem>,
    notes: Vec<Problem>,
}

impl Check {
    fn new(name: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { name: name.into(), summary: summary.into(), ..Self::default() }
    }
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    let sections = [
        ("Agents", agents::check(env)?),
        ("Hooks", trees(env)),
        ("Status", status::check(env)),
        ("Tenter", own::check(env)),
    ];
    let problems: usize =
        sections.iter().flat_map(|(_, checks)| checks).map(|check| check.problems.len()).sum();
    if args.json {
        let [(_, agents), (_, hooks), (_, status), (_, own)] = &sections;
        out::json(
            &serde_json::json!({"ok": problems == 0, "agents": agents, "hooks": hooks, "status": status, "tenter": own}),
        );
        return Ok(super::exit_code(problems == 0));
    }
    for (title, checks) in &sections {
        say!("{}", paint(BOLD, title));
        let row = |check: &Check| {
            vec![
                (PLAIN, check.name.clone()),
                (if check.problems.is_empty() { PLAIN } else { BAD }, check.summary.clone()),
            ]
        };
        for (line, check) in out::columns(&checks.iter().map(row).collect::<Vec<_>>()).iter().zip(checks) {
            say!("  {line}");
            check.problems.iter().for_each(|problem| out::finding("    ", BAD, problem));
            check.notes.iter().for_each(|note| out::note("    ", note));
        }
        say!();
    }
    let notes: usize = sections.iter().flat_map(|(_, checks)| checks).map(|check| check.notes.len()).sum();
    let verdict = match (problems, notes) {
        (0, 0) => paint(GOOD, "No problems."),
        (0, _) => paint(GOOD, format!("No problems, and {}.", out::count(notes, "note"))),
        _ => paint(BAD, format!("{}.", out::count(problems, "problem"))),
    };
    say!("{verdict}");
    Ok(super::exit_code(problems == 0))
}

fn trees(env: &Env) -> Vec<Check> {
    let trees = match survey::trees(env) {
        Ok(trees) if trees.is_empty() => {
            let problems = survey::homeless(env).into_iter().collect();
            return vec![Check {
                problems,
                ..Check::new("none here", "`tenter init` makes a folder for them")
            }];
        }
        Ok(trees) => trees,
        Err(error) => {
            return vec![Check {
                problems: vec![Problem::of(&error, "")],
                ..Check::new("this folder", "cannot be read")
            }];
        }
    };
    let check = |Survey { tree, problems, items }| {
        let on = items.iter().filter(|item| item.enabled).count();
        let mut check = Check::new(
            project::shown(env, &tree.dir),
            format!("{}, {}", tree.access().word(), out::count(on, "script")),
        );
        check.problems = problems;
        for item in items {
            let named = |problem: &Problem| {
                Problem::new(format!("{}: {}", item.script.label(), problem.cause), &problem.mend)
            };
            check.problems.extend(item.problems.iter().map(named));
        }
        check
    };
    trees.into_iter().map(check).collect()
}
