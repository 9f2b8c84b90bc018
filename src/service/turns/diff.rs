//! What a session's last turns have changed.

use anyhow::Result;
use itertools::Itertools;

use super::SessionTurns;
use crate::checkpoint::{Changes, Turn};
use crate::config::Env;
use crate::service::actions;
use crate::service::sessions::SessionInfo;
use crate::text;

pub struct Diff {
    pub patch: Vec<u8>,
    /// What a patch cannot show.
    pub notes: Vec<String>,
}

/// A turn that has not ended is shown as far as it has come.
pub fn diff(env: &Env, name: Option<&str>, turns: usize) -> Result<Diff> {
    let session = SessionTurns::find(env, name)?;
    let mut turns = session.last(turns)?;
    if let Some(turn) = turns.last_mut().filter(|turn| turn.ended.is_none()) {
        turn.after = Some(session.checkpoints.take(true)?);
    }
    let each: Vec<Changes> = turns.iter().map(|turn| session.changes(turn)).try_collect()?;
    let (parts, mut notes) = match each.iter().cloned().try_fold(Changes::default(), Changes::then) {
        Ok(all) => (vec![all], Vec::new()),
        Err(names) => {
            let note = format!(
                "{} also changed between the turns, so each has a patch of its own",
                names.iter().take(5).join(", ")
            );
            (each, vec![note])
        }
    };
    let mut patch = Vec::new();
    for changes in &parts {
        patch.extend(session.checkpoints.patch(changes)?);
        let modes = changes.entries.iter().filter_map(|(name, change)| Some((name, change.modes()?)));
        notes.extend(
            modes.map(|(name, (from, to))| format!("the mode of {name} went from {from:o} to {to:o}")),
        );
        notes.extend(uncovered(changes).map(|names| format!("changed, and in no snapshot: {names}")));
    }
    notes.extend(has_commits(&turns, None).then(|| "git's HEAD has moved too".to_owned()));
    Ok(Diff { patch, notes })
}

/// Its last turn's patch and notes as one text, from whichever machine it is on.
pub fn text_of(env: &Env, session: &SessionInfo) -> Result<String> {
    if session.is_remote {
        return actions::run_on_its_host(session, &["diff", "--local", "--", &session.row.id], "");
    }
    let Diff { patch, notes } = diff(env, Some(&session.row.id), 1)?;
    Ok(notes.iter().flat_map(|note| ["note: ", note, "\n"]).collect::<String>()
        + &String::from_utf8_lossy(&patch))
}

/// The first few, each with its cause.
pub(super) fn uncovered(changes: &Changes) -> Option<String> {
    const NAMED: usize = 12;
    let names = changes.uncovered.iter().take(NAMED).map(|(name, why)| format!("{name} ({why})"));
    let more = changes.uncovered.len().checked_sub(NAMED).filter(|more| *more > 0);
    Some(names.chain(more.map(|more| text::count(more, "other"))).join(", "))
        .filter(|names| !names.is_empty())
}

/// Whether the turns, or anything from their start until `head`, have moved git's HEAD.
pub(super) fn has_commits(turns: &[Turn], head: Option<&String>) -> bool {
    let checkpoints = turns.iter().flat_map(|turn| [&turn.before, &turn.after]).flatten();
    !checkpoints.map(|checkpoint| checkpoint.head.as_ref()).chain(head.map(Some)).all_equal()
}
