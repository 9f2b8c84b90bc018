//! What a user may call a session.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use super::Record;
use crate::config::{Env, Repository};
use crate::problem::Problem;

/// The record that `name` means: its id, the agent's id, a pane, a project, or the unique start of
/// an id. Projects count only where `env` is given.
pub fn select<'a>(
    records: &'a [Record],
    name: &str,
    env: Option<&Env>,
) -> Result<Option<&'a Record>, Problem> {
    let with_id = |fits: &dyn Fn(&str) -> bool| {
        let has_it = |record: &&Record| {
            std::iter::once(&record.id).chain(&record.session_id).any(|id| fits(id))
        };
        let own: Vec<&Record> = records.iter().filter(has_it).collect();
        if !own.is_empty() {
            return own;
        }
        // A pane's stand-in has the same id each time, so several sessions may have had it.
        let successors =
            records.iter().filter(|record| record.former_ids.iter().any(|id| fits(id)));
        successors.max_by_key(|record| record.touched).into_iter().collect()
    };
    let mut found = with_id(&|id| id == name);
    if found.is_empty() {
        found = in_pane(records, name);
    }
    if let Some(env) = env.filter(|_| found.is_empty()) {
        found = in_folder(env, records, name);
    }
    if found.is_empty() && !name.is_empty() {
        found = with_id(&|id| id.starts_with(name));
    }
    if found.len() > 1 {
        let some = found.iter().take(6).map(|record| &record.id).join(", ");
        let cause = format!("{name:?} matches {} sessions", found.len());
        return Err(Problem::new(cause, format!("name one by its id: {some}")));
    }
    Ok(found.pop())
}

/// The sessions in the project or the folder that the board and `status` call `name`. Those that
/// have ended count only where none runs.
fn in_folder<'a>(env: &Env, records: &'a [Record], name: &str) -> Vec<&'a Record> {
    let is_there = |record: &&Record| {
        let cwd = Path::new(&record.cwd);
        let is_called = |folder: &Path| env.folder_name(folder) == name;
        cwd.is_absolute() && (is_called(cwd) || is_called(&Repository::project_of(env, cwd)))
    };
    let (live, ended): (Vec<_>, Vec<_>) =
        records.iter().filter(is_there).partition(|record| record.is_live());
    if live.is_empty() { ended } else { live }
}

/// The session that is in a pane now, else the last. Each tmux server may have a pane of that name.
fn in_pane<'a>(records: &'a [Record], name: &str) -> Vec<&'a Record> {
    let all = || {
        records.iter().filter(|record| record.pane.as_ref().is_some_and(|pane| pane.name == name))
    };
    let place = |record: &'a Record| (&record.host, record.pane.as_ref().map(|pane| &pane.tmux));
    let mut live: Vec<&Record> = all().filter(|record| record.is_live()).collect();
    // For a moment a pane contains both a new session and the one whose place it takes.
    live.sort_by_key(|record| (place(record), Reverse(record.touched)));
    live.dedup_by_key(|record| place(record));
    if live.is_empty() {
        live.extend(all().max_by_key(|record| record.session.since()));
    }
    live
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Time;
    use crate::store::Pane;

    fn in_pane_one(id: &str, server: &str, touched: i64) -> Record {
        let pane = Pane { name: "%1".to_owned(), tmux: Some(server.into()), ..Pane::default() };
        Record { pane: Some(pane), touched: Time(touched), ..Record::new(id, "host".to_owned()) }
    }

    #[test]
    fn a_stand_ins_id_means_it_while_it_exists_and_then_its_latest_successor() {
        let mut records = vec![in_pane_one("standin", "a", 0), in_pane_one("real", "a", 1)];
        let id =
            |records: &[Record], name| select(records, name, None).unwrap().unwrap().id.clone();
        assert_eq!(id(&records, "%1"), "real");
        let earlier = records[0].clone();
        records[1].succeed(earlier);
        assert_eq!(id(&records, "%1"), "real");
        assert_eq!(["%1", "standin", "stand"].map(|name| id(&records[1..], name)), ["real"; 3]);

        // The pane gets a stand-in again, and then its next session.
        assert_eq!(id(&records, "standin"), "standin");
        let mut next = in_pane_one("next", "a", 2);
        next.succeed(records.remove(0));
        records.push(next);
        assert_eq!(id(&records, "standin"), "next");
    }

    #[test]
    fn a_pane_of_two_servers_is_not_guessed() {
        let records = [in_pane_one("one", "a", 1), in_pane_one("two", "b", 2)];
        assert_eq!(select(&records, "%1", None).unwrap_err().cause, "\"%1\" matches 2 sessions");
    }
}
