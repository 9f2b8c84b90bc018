//! Prints `history --summary`.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::out::{self, BAD, BOLD, Cell, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::Env;
use crate::problem::Problem;
use crate::service::history::Filter;
use crate::service::history::summary::{Approval, Block, Day, ScriptTime, Summary, summarise};
use crate::text::{self, count, short_duration};

const BAR_WIDTH: u128 = 20;

pub fn print(env: &Env, filter: &Filter, as_json: bool) -> Result<Vec<Problem>> {
    let (summary, problems) = summarise(env, filter)?;
    if as_json {
        out::json(&summary);
    } else if summary.days.is_empty() {
        out::aside("The history has no matching events.");
    } else {
        print_sections(env, &summary);
    }
    Ok(problems)
}

fn section(title: &str, rows: impl Iterator<Item = Vec<Cell>>) {
    let rows = rows.collect_vec();
    if !rows.is_empty() {
        say!("\n{}", paint(BOLD, title));
        out::table("  ", rows);
    }
}

fn print_sections(env: &Env, Summary { days, blocked, approvals, scripts }: &Summary) {
    let name = |project: &str| (PLAIN, out::folder_name(env, project, 24));
    let times = days.iter().flat_map(|day| [day.time.working, day.time.waiting]);
    let longest = times.max().unwrap_or_default().as_millis().max(1);
    // The two differ in their sign too, for terminals without colour.
    let bar = |sign: &str, time: Duration| {
        let length = usize::try_from((time.as_millis() * BAR_WIDTH).div_ceil(longest)).unwrap_or(0);
        format!("{:>4} {}", short_duration(time), sign.repeat(length))
    };
    let mut previous = "";
    let rows = days.iter().map(|Day { day, project, time, calls, blocked }| {
        let is_new = std::mem::replace(&mut previous, day) != day;
        vec![
            (BOLD, if is_new { day.clone() } else { String::new() }),
            name(project),
            (GOOD, bar("█", time.working)),
            (WARN, bar("░", time.waiting)),
            (PLAIN, calls.to_string()),
            (if *blocked > 0 { BAD } else { DIM }, blocked.to_string()),
        ]
    });
    out::headed_table("DAY, PROJECT, WORKED, WAITED FOR YOU, CALLS, BLOCKED", rows);

    let block = |Block { project, gate, count, last }: &Block| {
        let last = format!("last: {}", text::fit(last, 60));
        vec![(BAD, format!("{count}×")), name(project), (PLAIN, gate.clone()), (DIM, last)]
    };
    section("Blocked", blocked.iter().map(block));

    let approval = |Approval { project, what, count, rule, no_rule }: &Approval| {
        let advice = match rule {
            Some(rule) => (GOOD, rule.clone()),
            None => (DIM, no_rule.clone().unwrap_or_default()),
        };
        vec![(WARN, format!("{count}×")), name(project), (PLAIN, text::fit(what, 32)), advice]
    };
    let title = "Approved most often, and the rule that would spare you that";
    section(title, approvals.iter().map(approval));

    let took = |ms: u64| {
        if ms < 10_000 { format!("{ms} ms") } else { short_duration(Duration::from_millis(ms)) }
    };
    let script = |ScriptTime { project, script, runs, total_ms, longest_ms }: &ScriptTime| {
        let runs = format!("{}, the longest {}", count(*runs, "run"), took(*longest_ms));
        vec![(PLAIN, took(*total_ms)), name(project), (PLAIN, script.clone()), (DIM, runs)]
    };
    section("Slowest scripts", scripts.iter().map(script));
}
