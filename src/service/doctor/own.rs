//! Tenter's own switch, settings and state.

use std::io::Write;
use std::time::Duration;

use super::Check;
use crate::config::{Env, Settings};
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;
use crate::store::{Store, journal};
use crate::text;

pub fn check(env: &Env) -> Vec<Check> {
    let switch = Check::new("switch", if env.is_off() { "off" } else { "on" });
    let file = env.config_dir().ok().map(|folder| folder.join("config.toml"));
    let file = file.filter(|file| file.exists()).map(|file| env.pretty(&file));
    let settings = Check::new("settings", file.as_deref().unwrap_or("defaults"));
    let state = match Store::open(env) {
        Ok(store) => state(env, &store),
        Err(problem) => Check::new("state", "none").with([problem]),
    };
    vec![switch.with(env.off_problem()), settings.with(Settings::load(env).err()), state]
}

fn state(env: &Env, store: &Store) -> Check {
    let (root, name) = (store.root(), env.pretty(store.root()));
    let mut check = Check::new("state", &name);
    let probe = files::private_dir(root)
        .and_then(|()| tempfile::tempfile_in(root)?.write_all(&[0; 16 << 10]));
    if let Err(error) = probe {
        let hint = match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => {
                "the disk is full; free some space"
            }
            _ => "make it writable, or point XDG_STATE_HOME at a folder that is",
        };
        check.problems.push(Problem::new(
            format!("cannot write to {name}: {error}; gates still run, but no status is kept"),
            hint,
        ));
    }
    if let Some(command) = files::how_to_make_private(root, &name) {
        let hint = format!("run `{command}`");
        check.problems.push(Problem::new("other users can open the state folder", hint));
    }
    // Reading is what finds damage and sets it aside.
    let (_, (lines, newer)) = (store.current(), journal::read_and_count_newer(store));
    check.notes.extend(store.newer_besides(&[]).into_iter().chain(journal::newer_lines(newer)));
    if let Some(first) = store.damaged().first() {
        let folder = env.pretty(first.parent().unwrap_or(first));
        let files = text::count(store.damaged().len(), "file");
        let cause = format!("{files} set aside as damaged, such as {}", env.pretty(first));
        let hint = format!("the other sessions are not affected; remove {folder} to clear this");
        check.problems.push(Problem::new(cause, hint));
    }
    let soon = Time::now().plus(Duration::from_mins(5));
    if let Some(time) = lines.iter().map(|line| line.time).max().filter(|time| *time > soon) {
        let hint = "check the clock; gates do not depend on it, but the times shown do";
        let cause = format!("the clock was set back: an event is dated {time}");
        check.notes.push(Problem::new(cause, hint));
    }
    if let Some(line) = lines.iter().rfind(|line| line.fault.is_some()) {
        let cause = format!("at {}: {}", line.time, line.fault.as_deref().unwrap_or_default());
        check.notes.push(Problem::new(cause, format!("see `tenter why {}`", line.id)));
    }
    check
}
