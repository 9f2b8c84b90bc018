//! `tenter history --turns`.

use std::path::Path;

use anyhow::Result;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN};
use crate::config::Env;
use crate::problem::Problem;
use crate::service::history::Filter;
use crate::service::history::turns::{self, End, PastTurn};
use crate::text::{self, listed, one_line};

pub fn print(env: &Env, filter: Filter, limit: Option<usize>, as_json: bool) -> Result<Vec<Problem>> {
    let (turns, problems) = turns::list(env, filter, limit)?;
    let short = |words: &str, width| text::fit(&one_line(words, 300), width);
    let row = |turn: &PastTurn| {
        let style = match turn.end {
            End::Finished => GOOD,
            End::Open | End::Interrupted => WARN,
            End::GaveUp | End::Error => BAD,
        };
        vec![
            (DIM, turn.first.local_text()),
            (PLAIN, short(&env.folder_name(Path::new(&turn.project)), 20)),
            (PLAIN, short(turn.agent.as_deref().unwrap_or("-"), 12)),
            (DIM, turn.id.clone()),
            (BOLD, short(&turn.prompt, 40)),
            (style, turn.outcome()),
            (PLAIN, listed(turn.short_files().map(|file| short(file, 30)), 2)),
            (BAD, listed(turn.blocked.iter().map(|call| short(call, 30)), 1)),
            (PLAIN, short(turn.message.as_deref().unwrap_or_default(), 80)),
        ]
    };
    if as_json {
        turns.iter().for_each(out::json_line);
    } else if turns.is_empty() {
        out::aside("No turn fits.");
    } else {
        let heading = out::heading(&[
            "STARTED",
            "PROJECT",
            "AGENT",
            "ID",
            "PROMPT",
            "END",
            "CHANGED",
            "BLOCKED",
            "LAST MESSAGE",
        ]);
        out::table("", std::iter::once(heading).chain(turns.iter().map(row)));
    }
    Ok(problems)
}
