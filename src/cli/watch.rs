use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::hosts;
use super::out::{self, DIM, PLAIN, paint};
use super::status::{folder_name, style_of, words_for};
use crate::config::{Env, parse_duration};
use crate::daemon::Feed;
use crate::event::{Status, Time};
use crate::overview::link::Heartbeat;
use crate::overview::{Describer, Entry, Health, Hosts, News, RemoteAlerts};

const PACE: Duration = Duration::from_secs(1);
/// Other machines' changes are fetched between waits for this one's.
const PACE_WITH_HOSTS: Duration = Duration::from_millis(100);

/// Print every session, then a line for each change
///
/// When a host drops, its sessions are printed again as stale, and it is retried.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tenter watch --json | jq --unbuffered -r 'select(.status == \"error\") | .cwd'"
)]
pub struct Args {
    /// Print each line as a JSON object, with the fields of `status --json`
    #[arg(long)]
    json: bool,
    /// Add the field `details`: project, branch, callbacks and the rest of what the board shows
    #[arg(long, requires = "json")]
    details: bool,
    /// Print {"heartbeat": TIME} after this machine's sessions, and then every so many seconds
    #[arg(long, value_name = "S", requires = "json", value_parser = parse_duration)]
    heartbeat: Option<Duration>,
    #[command(flatten)]
    hosts: hosts::Args,
}

struct Printer<'a> {
    env: &'a Env,
    args: &'a Args,
    /// By host and id.
    shown: HashMap<(String, String), Entry>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let (mut hosts, mut alerts) = (Hosts::follow(&args.hosts.names(env))?, RemoteAlerts::new(env));
    let (mut feed, mut describer) = (Feed::new(env)?, Describer::new(env));
    let mut printer = Printer { env, args, shown: HashMap::new() };
    let mut entry = |feed: &Feed, mut row: crate::store::Row| {
        describer.count_gates(&mut row);
        let details =
            feed.cache.get(&row.id).filter(|_| args.details).map(|record| describer.describe(record));
        Entry::new(row, details)
    };
    let pace = if hosts.is_empty() { PACE } else { PACE_WITH_HOSTS };
    let pace = args.heartbeat.map_or(pace, |beat| beat.clamp(PACE_WITH_HOSTS, pace));
    let (mut listed, mut beat): (Option<Instant>, Option<Instant>) = (None, None);
    while !out::reader_has_left() {
        // Details change with time and with git, of which the journal says nothing.
        if listed.is_none_or(|last| args.details && last.elapsed() >= PACE) {
            listed = Some(Instant::now());
            feed.cache.rows().into_iter().for_each(|row| printer.print("", entry(&feed, row)));
        }
        if args.heartbeat.is_some_and(|every| beat.is_none_or(|last| last.elapsed() >= every)) {
            beat = Some(Instant::now());
            out::json_line(&Heartbeat { heartbeat: Time::now().to_string() });
        }
        for line in feed.next(pace) {
            if let Some(row) = line.row {
                printer.print("", entry(&feed, row));
            } else if let Some(last) = printer.shown.get(&(String::new(), line.id)).filter(|_| line.gone) {
                printer.print("", Entry { gone: true, successor: line.successor, ..last.clone() });
            }
        }
        for news in hosts.news() {
            match news {
                News::Session(entry) => printer.print(&entry.row.host.clone(), *entry),
                News::Host(name, Health::Down(cause)) => {
                    out::warning(hosts::unreachable(&name, &cause).sentence());
                }
                News::Host(..) => {}
            }
        }
        alerts.tick(&hosts);
    }
    Ok(())
}

impl Printer<'_> {
    /// Unless it is what was printed last. `host` is empty for this machine.
    fn print(&mut self, host: &str, mut entry: Entry) {
        entry.details.take_if(|_| !self.args.details);
        let key = (host.to_owned(), entry.row.id.clone());
        let last = if entry.gone { self.shown.remove(&key) } else { self.shown.insert(key, entry.clone()) };
        if last.as_ref() == Some(&entry) {
            return;
        }
        if self.args.json {
            out::json_line(&entry);
        } else if !entry.gone {
            self.print_words(host, &entry);
        }
    }

    fn print_words(&self, host: &str, Entry { row, stale, .. }: &Entry) {
        let who = format!(
            "{} {host}{}{}",
            row.agent.as_deref().or(row.pane.as_deref()).unwrap_or("-"),
            if host.is_empty() { "" } else { ":" },
            folder_name(self.env, row)
        );
        let detail = if row.detail.is_empty() || row.status == Status::Done || *stale {
            String::new()
        } else {
            format!("  {}", row.detail)
        };
        say!(
            "{} {}  {}{}",
            paint(DIM, format!("{} {}", row.since, row.id)),
            paint(PLAIN, who),
            if *stale { paint(DIM, "stale") } else { paint(style_of(row), words_for(row)) },
            paint(PLAIN, detail)
        );
    }
}
