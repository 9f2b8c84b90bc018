use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::out::{self, DIM, PLAIN, paint};
use super::status::{folder_name, style_of, words_for};
use crate::config::Env;
use crate::daemon::Feed;
use crate::event::Status;
use crate::store::Row;

/// Print every session, then a line for each change
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tenter watch --json | jq --unbuffered -r 'select(.status == \"error\") | .cwd'"
)]
pub struct Args {
    /// Print each line as a JSON object, with the fields of `status --json`
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Change<'a> {
    #[serde(flatten)]
    row: &'a Row,
    /// The session has left the list.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    gone: bool,
    /// The id under which a session that was known only by its pane goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    successor: Option<&'a str>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let mut feed = Feed::new(env)?;
    let mut shown = HashMap::new();
    for row in feed.cache.rows() {
        print(env, args, &Change { row: &row, gone: false, successor: None });
        shown.insert(row.id.clone(), row);
    }
    loop {
        for line in feed.next(Duration::from_secs(1)) {
            if let Some(row) = line.row.filter(|row| shown.get(&row.id) != Some(row)) {
                print(env, args, &Change { row: &row, gone: false, successor: None });
                shown.insert(line.id, row);
            } else if let Some(last) = line.gone.then(|| shown.remove(&line.id)).flatten() {
                print(env, args, &Change { row: &last, gone: true, successor: line.successor.as_deref() });
            }
        }
        if out::reader_has_left() {
            return Ok(());
        }
    }
}

fn print(env: &Env, args: &Args, change: &Change) {
    let row = change.row;
    if args.json {
        out::raw(format!("{}\n", serde_json::to_string(change).unwrap_or_default()).as_bytes());
    } else if !change.gone {
        let who = format!(
            "{} {}",
            row.agent.as_deref().or(row.pane.as_deref()).unwrap_or("-"),
            folder_name(env, row)
        );
        let detail = if row.detail.is_empty() || row.status == Status::Done {
            String::new()
        } else {
            format!("  {}", row.detail)
        };
        say!(
            "{} {}  {}{}",
            paint(DIM, format!("{} {}", row.since, row.id)),
            paint(PLAIN, who),
            paint(style_of(row), words_for(row)),
            paint(PLAIN, detail)
        );
    }
}
