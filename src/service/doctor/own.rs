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
    let mut switch = Check::new("switch", if env.is_off() { "off" } else { "on" });
    switch.problems.extend(env.off_problem());
    let file =
        env.config_dir().ok().map(|folder| folder.join("config.toml")).filter(|file| file.exists());
    let mut settings = Check::new(
        "settings",
        file.map_or_else(|| "defaults".to_owned(), |file| env.pretty(&file)),
    );
    settings.problems.extend(Settings::load(env).err());
    let state = match Store::open(env) {
        Ok(store) => state(env, &store),
        Err(problem) => Check { problems: vec![problem], ..Check::new("state", "none") },
    };
    vec![switch, settings, state]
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
        check.problems.push(Problem::new(
            "other users can open the state folder",
            format!("run `{command}`"),
        ));
    }
    // Reading is what finds damage and sets it aside.
    let (_, (lines, newer)) = (store.current(), journal::read_and_count_newer(store));
    check.notes.extend(store.newer_besides(&[]).into_iter().chain(journal::newer_lines(newer)));
    if let Some(first) = store.damaged().first() {
        let folder = env.pretty(first.parent().unwrap_or(first));
        let cause = format!(
            "{} set aside as damaged, such as {}",
            text::count(store.damaged().len(), "file"),
            env.pretty(first)
        );
        check.problems.push(Problem::new(
            cause,
            format!("the other sessions are whole; remove {folder} to clear this"),
        ));
    }
    let soon = Time::now().plus(Duration::from_mins(5));
    if let Some(time) = lines.iter().map(|line| line.time).max().filter(|time| *time > soon) {
        check.notes.push(Problem::new(
            format!("the clock was set back: an event is dated {time}"),
            "check the clock; gates do not depend on it, but the times shown do",
        ));
    }
    if let Some(line) = lines.iter().rfind(|line| line.fault.is_some()) {
        check.notes.push(Problem::new(
            format!("at {}: {}", line.time, line.fault.as_deref().unwrap_or_default()),
            format!("see `tenter why {}`", line.id),
        ));
    }
    check
}
