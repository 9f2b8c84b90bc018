use std::process::ExitCode;

use anyhow::Result;

use super::out::{self, BAD, BOLD, GOOD, PLAIN, paint};
use crate::config::Env;
use crate::service::doctor::{self, Check};
use crate::service::proof;
use crate::text;

/// Check that hooks really run: the agents, the scripts and Tenter's own state
///
/// Every problem comes with a hint. The exit code is 1 if there is a problem; notes do not count.
/// With --prove it is 1 if a check fails, or 3 if none fails but an agent cannot be proved.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter doctor --prove")]
pub struct Args {
    /// Run these agents in a scratch home against a scripted model, and see whether gates hold. It
    /// needs no key or network [default: every agent that is connected]
    #[arg(long, value_name = "AGENT", num_args = 0..)]
    prove: Option<Vec<String>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<ExitCode> {
    if let Some(names) = &args.prove {
        return super::prove::run(env, &proof::chosen(env, names)?, args.json);
    }
    let sections = doctor::check(env)?;
    let all = || sections.iter().flat_map(|(_, checks)| checks);
    let problems = all().flat_map(|check| &check.problems).count();
    if args.json {
        let [(_, agents), (_, hooks), (_, status), (_, own)] = &sections;
        out::json(&serde_json::json!({
            "ok": problems == 0, "agents": agents, "hooks": hooks, "status": status, "tenter": own,
        }));
        return Ok(super::exit_code(problems == 0));
    }
    for (title, checks) in &sections {
        out::styled(BOLD, title);
        let row = |check: &Check| {
            let style = if check.problems.is_empty() { PLAIN } else { BAD };
            vec![(PLAIN, check.name.clone()), (style, check.summary.clone())]
        };
        for (line, check) in out::columns(checks.iter().map(row)).iter().zip(checks) {
            say!("  {line}");
            check.problems.iter().for_each(|problem| out::finding("    ", BAD, problem));
            check.notes.iter().for_each(|note| out::note("    ", note));
        }
        say!();
    }
    let notes = all().flat_map(|check| &check.notes).count();
    let verdict = match (problems, notes) {
        (0, 0) => paint(GOOD, "No problems."),
        (0, _) => paint(GOOD, format!("No problems, and {}.", text::count(notes, "note"))),
        _ => paint(BAD, format!("{}.", text::count(problems, "problem"))),
    };
    say!("{verdict}");
    if all().any(Check::awaits_a_proof) {
        say!("To see that gates hold on this machine, run `tenter doctor --prove`.");
    }
    Ok(super::exit_code(problems == 0))
}
