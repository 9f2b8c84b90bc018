use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::out::{self, BAD, DIM, GOOD, PLAIN, WARN};
use crate::config::Env;
use crate::event::Time;
use crate::service::history::parse_time;
use crate::service::replay::{Difference, Replay, replay};
use crate::text::{self, count};

/// Try gates on this project's past tool calls, and show where the verdict would differ
///
/// It is a rehearsal: no tool and no async script runs, and nothing is recorded.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tenter replay sync-use-pnpm.sh --since 7d\n  \
    tenter replay --transcripts guard-commands allow-read-only")]
pub struct Args {
    /// A gate in a tree, a recipe that need not be added, or a file [default: today's `tool_use`
    /// gates]
    #[arg(value_name = "SCRIPT")]
    scripts: Vec<String>,
    /// Only calls from this time on, such as 2h, 7d, yesterday or 2026-02-10
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Time>,
    /// Take the calls from Claude Code's and Codex's own session files, not from the history
    #[arg(long)]
    transcripts: bool,
    /// Print a line of JSON for each call whose verdict would differ; the totals go to stderr
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let replay = replay(env, &args.scripts, args.since, args.transcripts)?;
    let totals = totals(&replay, args);
    if args.json {
        for difference in &replay.differences {
            out::json_line(&as_json(&replay, difference));
        }
        out::aside(totals);
        out::warnings(&replay.notes);
    } else {
        print_differences(&replay.differences);
        say!("{totals}");
        replay.notes.iter().for_each(|note| out::note("", note));
    }
    Ok(())
}

fn as_json(replay: &Replay, Difference { call, tool, was, verdict, reason }: &Difference) -> Value {
    json!({
        "v": 1, "event": "tool_use", "agent": call.agent.name, "session": call.session,
        "time": call.time.to_string(), "cwd": call.cwd.to_string_lossy(),
        "project": replay.project.to_string_lossy(), "subagent": call.subagent,
        "tool": tool, "verdict": verdict, "verdict_reason": reason, "was": was,
    })
}

/// The blocks come last, where a long list leaves them in view.
fn print_differences(differences: &[Difference]) {
    for (verdict, style, title) in [
        ("allow", GOOD, "Would be approved"),
        ("pass", PLAIN, "Would be left to the agent"),
        ("ask", WARN, "Would ask you"),
        ("block", BAD, "Would be blocked"),
    ] {
        let these =
            differences.iter().filter(|difference| difference.verdict == verdict).collect_vec();
        if these.is_empty() {
            continue;
        }
        let row = |Difference { call, tool, was, .. }: &&Difference| {
            vec![
                (DIM, call.time.local_text()),
                (DIM, call.agent.name.to_owned()),
                (DIM, format!("was {was}")),
                (PLAIN, tool.summary()),
            ]
        };
        out::styled(style.bold(), title);
        for (line, Difference { reason, .. }) in
            out::columns(these.iter().map(row)).iter().zip(&these)
        {
            say!("  {line}");
            if let Some(reason) = reason {
                out::styled(style, format!("    {}", text::one_line(reason, 200)));
            }
        }
        say!();
    }
}

fn totals(replay: &Replay, args: &Args) -> String {
    let Replay { calls, differences, dialogs, spared, perhaps_spared, .. } = replay;
    if *calls == 0 {
        let hint = if args.transcripts {
            ""
        } else {
            " `--transcripts` reads Claude Code's and Codex's own session files."
        };
        return format!("No past call of this project was found.{hint}");
    }
    let words = [
        ("block", "blocked"),
        ("ask", "asked about"),
        ("allow", "approved"),
        ("pass", "left to the agent"),
    ];
    let counts = differences.iter().counts_by(|difference| difference.verdict);
    let parts = words
        .iter()
        .filter_map(|(verdict, word)| Some(format!("{} {word}", counts.get(verdict)?)))
        .join(", ");
    let outcome = if parts.is_empty() {
        "no verdict would differ".to_owned()
    } else {
        format!("{} would differ ({parts})", differences.len())
    };
    let mut lines = vec![format!("Replayed {}: {outcome}.", count(*calls, "call"))];
    if *dialogs > 0 {
        lines.push(format!(
            "You would have been spared {spared} of {}.",
            count(*dialogs, "approval dialog")
        ));
    }
    if *perhaps_spared > 0 {
        let most = count(*perhaps_spared, "approval dialog");
        lines.push(format!(
            "You would have been spared up to {most}. Transcripts do not record which calls \
             showed a dialog."
        ));
    }
    lines.join("\n")
}
