//! Keeps the `@tenter_…` options of tmux panes and windows true, for the user's own formats.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use itertools::izip;

use crate::event::State;
use crate::monitor::Monitor;
use crate::store::{Cache, Record};
use crate::terminal::tmux::{Tmux, literal_value};

const NAMES: [&str; 6] = ["status", "reason", "mark", "unseen", "agent", "detail"];
/// Keeps a call under tmux's limit of 16 KiB.
const BYTES_PER_CALL: usize = 8 << 10;

/// The values of [`NAMES`], by the id of a pane or a window. An empty value is an unset option.
type Shown = BTreeMap<String, [String; NAMES.len()]>;

/// The options go when this is dropped, since nothing would keep them true.
#[derive(Default)]
pub struct TmuxOptions {
    servers: HashMap<PathBuf, (Tmux, Shown)>,
}

impl TmuxOptions {
    /// Calls tmux only for what has changed.
    pub fn show(&mut self, cache: &Cache, monitor: &Monitor) {
        let servers = monitor.servers.all();
        self.servers.retain(|socket, _| servers.iter().any(|tmux| tmux.socket == *socket));
        for tmux in servers {
            let wanted = wanted(cache, monitor, &tmux);
            let first = || (tmux.clone(), leftovers(&tmux));
            let (tmux, shown) = self.servers.entry(tmux.socket.clone()).or_insert_with(first);
            if *shown != wanted && apply(tmux, shown, &wanted) {
                *shown = wanted;
            }
        }
    }
}

impl Drop for TmuxOptions {
    fn drop(&mut self) {
        for (tmux, shown) in self.servers.values() {
            apply(tmux, shown, &Shown::new());
        }
    }
}

fn wanted(cache: &Cache, monitor: &Monitor, tmux: &Tmux) -> Shown {
    let is_shown = |record: &&Record| {
        let is_unseen_loss = record.state() == State::Lost && record.session.is_unseen();
        record.has_status() && (monitor.watches(record) || is_unseen_loss)
    };
    let placed = cache.records().filter(is_shown).filter_map(|record| {
        let pane = record.pane.as_ref().filter(|pane| pane.tmux.as_ref() == Some(&tmux.socket))?;
        Some((record, [pane.name.as_str(), monitor.servers.window_of(pane)?]))
    });
    let mut placed: Vec<_> = placed.collect();
    // A window shows the most urgent of its panes.
    placed.sort_by_key(|(record, _)| (record.state(), !record.session.is_unseen()));
    let mut wanted = Shown::new();
    for (record, targets) in placed {
        for target in targets {
            wanted.entry(target.to_owned()).or_insert_with(|| values(record));
        }
    }
    wanted
}

fn values(record: &Record) -> [String; NAMES.len()] {
    let session = &record.session;
    // tmux redraws its clients at each change, so the steps within a turn are left out.
    let state = if session.state() == State::Checking { State::Working } else { session.state() };
    [
        state.status().name(),
        state.reason().unwrap_or_default(),
        state.mark(),
        if session.is_unseen() { "1" } else { "" },
        record.agent.as_deref().unwrap_or_default(),
        if state.is_running() { "" } else { session.detail() },
    ]
    .map(literal_value)
}

/// What a daemon that was killed has left set.
fn leftovers(tmux: &Tmux) -> Shown {
    let format = "#{?@tenter_status,#{pane_id},} #{?@tenter_window_status,#{window_id},}";
    let printed = tmux.ask(&["list-panes", "-a", "-F", format]).unwrap_or_default();
    // No real value is a newline, so each option is written or unset.
    let unknown = NAMES.map(|_| "\n".to_owned());
    printed.split_whitespace().map(|target| (target.to_owned(), unknown.clone())).collect()
}

/// Returns whether tmux answered.
fn apply(tmux: &Tmux, shown: &Shown, wanted: &Shown) -> bool {
    let unset = Default::default();
    let mut calls = vec![Vec::<String>::new()];
    for target in wanted.keys().chain(shown.keys().filter(|target| !wanted.contains_key(*target))) {
        let (old, new) =
            (shown.get(target).unwrap_or(&unset), wanted.get(target).unwrap_or(&unset));
        let (scope, prefix) =
            if target.starts_with('@') { ("-qw", "window_") } else { ("-qp", "") };
        let mut words = Vec::new();
        for (name, _, value) in izip!(NAMES, old, new).filter(|(_, old, new)| old != new) {
            let option = format!("@tenter_{prefix}{name}");
            let change =
                if value.is_empty() { ["-u", "--", &option] } else { ["--", &option, value] };
            let set = [";", "set-option", scope, "-t", target];
            words.extend(set.into_iter().chain(change).map(str::to_owned));
        }
        let bytes = |call: &[String]| call.iter().map(|word| word.len() + 1).sum::<usize>();
        match calls.last_mut() {
            Some(call) if bytes(call) < BYTES_PER_CALL => call.extend(words),
            _ => calls.push(words),
        }
    }
    let mut calls = calls.iter().filter(|call| !call.is_empty());
    calls.all(|call| tmux.run(&call[1..].iter().map(String::as_str).collect::<Vec<_>>()).is_some())
}
