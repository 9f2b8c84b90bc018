//! `tenter history --turns`.

use std::io::{self, IsTerminal};

use anyhow::Result;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN};
use crate::config::Env;
use crate::problem::Problem;
use crate::service::history::Filter;
use crate::service::history::turns::{self, End, PastTurn};
use crate::text::{self, listed, one_line};

const HEAD: [&str; 5] = ["STARTED", "PROJECT", "AGENT", "ID", "END"];
const DETAILS: [&str; 4] = ["ASKED", "CHANGED", "BLOCKED", "SAID"];

pub fn print(
    env: &Env,
    filter: &Filter,
    limit: Option<usize>,
    as_json: bool,
) -> Result<Vec<Problem>> {
    let (turns, problems) = turns::list(env, filter, limit)?;
    let rows = turns.iter().map(|turn| row(env, turn));
    if as_json {
        turns.iter().for_each(out::json_line);
    } else if turns.is_empty() {
        out::aside("No turn fits.");
    } else if io::stdout().is_terminal() {
        // One line would be twice as wide as the window.
        for mut head in rows {
            let details = DETAILS.iter().zip(head.split_off(HEAD.len()));
            let details = details.filter(|(_, (_, words))| !words.is_empty());
            let row = |(label, cell)| vec![(DIM, format!("{label:7}").to_lowercase()), cell];
            out::table("", [head]);
            out::table("  ", details.map(row));
        }
    } else {
        out::headed_table(&[&HEAD[..], &DETAILS].concat().join(","), rows);
    }
    Ok(problems)
}

fn row(env: &Env, turn: &PastTurn) -> Vec<out::Cell> {
    let short = |words: &str, width| text::fit(&one_line(words, 300), width);
    let style = match turn.end {
        End::Finished => GOOD,
        End::Open | End::Interrupted => WARN,
        End::GaveUp | End::Error => BAD,
    };
    vec![
        (DIM, turn.first.local_text()),
        (BOLD, short(&env.folder_name(turn.project.as_ref()), 20)),
        (PLAIN, short(turn.agent.as_deref().unwrap_or("-"), 12)),
        (DIM, turn.id.clone()),
        (style, turn.outcome()),
        (PLAIN, short(&turn.prompt, 69)),
        (PLAIN, listed(turn.short_files().map(|file| short(file, 30)), 2)),
        (BAD, listed(turn.blocked.iter().map(|call| short(call, 50)), 1)),
        (PLAIN, short(turn.message.as_deref().unwrap_or_default(), 69)),
    ]
}
