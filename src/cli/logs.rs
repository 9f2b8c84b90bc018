use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::out::{self, BAD, DIM, GOOD, PLAIN, WARN, paint};
use crate::config::Env;
use crate::hooks::run::log_reader::{self, LogLine, LogReader};
use crate::store::Store;

const FOLLOW_PAUSE: Duration = Duration::from_millis(100);

/// Show what scripts printed and how they ended, for this project and your own tree
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter logs -f")]
pub struct Args {
    /// Keep printing new lines
    #[arg(short, long)]
    follow: bool,
    /// How many lines to start with
    #[arg(short = 'n', long, default_value_t = 50)]
    lines: usize,
    /// Only this session's lines
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print each line as a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let known =
        args.session.as_deref().and_then(|name| Store::open(env).ok()?.find(name).ok()?.session_id);
    let session = known.as_deref().or(args.session.as_deref());
    let mut reader = LogReader::default();
    reader.look_back = (args.lines as u64).saturating_mul(2000);
    let lines = reader.read(&log_reader::paths(env, session)?);
    lines[lines.len().saturating_sub(args.lines)..].iter().for_each(|line| print(line, args.json));
    super::progress::end();
    if lines.is_empty() && !args.follow && !args.json {
        say!("No script has run here yet.");
    }
    reader.look_back = u64::MAX;
    if args.follow {
        loop {
            std::thread::sleep(FOLLOW_PAUSE);
            for line in reader.read(&log_reader::paths(env, session)?) {
                print(&line, args.json);
            }
        }
    }
    Ok(())
}

fn print(line: &str, as_json: bool) {
    let entry = match LogLine::parse(line) {
        Some(entry) if as_json => return out::json_line(&entry),
        Some(entry) => entry,
        None if as_json => return out::json_line(&json!({"text": line})),
        None => return out::styled(PLAIN, line),
    };
    let style = match entry.kind {
        "start" => DIM,
        "err" => WARN,
        "end" if entry.text.starts_with("exit 0") => GOOD,
        "end" => BAD,
        _ => PLAIN,
    };
    let who = &line[entry.time.len()..line.len() - entry.text.len()];
    say!("{}{}{}", paint(DIM, entry.time), paint(PLAIN, who), paint(style, entry.text));
}
