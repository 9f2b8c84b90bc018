//! What the user is told of the files that a diff does not show, or that an undo leaves.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Turn;
use crate::checkpoint::{Head, Left, Name, Part};
use crate::text::listed;

fn who(other: Option<&String>) -> String {
    match other.map(String::as_str) {
        None => "someone else".to_owned(),
        Some(crate::checkpoint::calls::UNDO) => "an undo".to_owned(),
        Some(id) => format!("session {id}"),
    }
}

/// A sentence for each cause, the gravest first. A folder stands for what is in it.
pub fn left(left: &BTreeMap<Name, Left>, is_redo: bool) -> Vec<(Left, String)> {
    let is_implied =
        |name: &Name, why: &Left| name.folders().any(|folder| left.get(folder) == Some(why));
    let by_cause =
        left.iter().filter(|(name, why)| !is_implied(name, why)).map(|(name, why)| match why {
            Left::Uncovered(why) => (Left::Uncovered(""), format!("{name} ({why})")),
            why => (why.clone(), name.to_string()),
        });
    let sentence = |(why, names): (Left, Vec<String>)| {
        let cause = match &why {
            Left::Shared(other) => {
                format!("changed by the agent and also by {}", who(other.as_ref()))
            }
            Left::ChangedSince => {
                format!("changed since the {}", if is_redo { "undo" } else { "turn" })
            }
            Left::InTheWay => "something else is in the way".to_owned(),
            Left::OnlyCopy => "may be the only copy of a file that no checkpoint holds".to_owned(),
            Left::Either(other) => format!("changed while a command of session {other} ran too"),
            Left::Other(Some(other)) => format!("changed by {}", who(Some(other))),
            Left::Other(None) => "not changed by the agent".to_owned(),
            Left::Uncovered(_) => "changed, but in no checkpoint".to_owned(),
        };
        // What the user must look at is named in full.
        let limit = if why.is_a_conflict() || why == Left::OnlyCopy { 100 } else { 12 };
        (why, format!("{cause}: {}", listed(names, limit)))
    };
    by_cause.into_group_map().into_iter().sorted().map(sentence).collect()
}

pub fn blind_spots(folders: &[Name]) -> Option<String> {
    let names = listed(folders.iter().map(|name| format!("{name}/")), 6);
    (!folders.is_empty()).then(|| format!("No checkpoint covers what is inside {names}."))
}

pub fn gaps(turns: &[Turn]) -> impl Iterator<Item = String> {
    turns.iter().filter_map(|turn| {
        let (began, why) = (turn.began.local_text(), turn.fault.as_ref()?);
        Some(format!("The turn of {began} is left out, since {why}."))
    })
}

/// Whether the repository has moved from the start of `parts` until their end, or until `now`.
pub fn head<'a>(parts: impl Iterator<Item = &'a Part>, now: Option<&Head>) -> Option<String> {
    let parts = parts.collect_vec();
    let (then, now) = (&parts.first()?.heads[0], now.unwrap_or(&parts.last()?.heads[1]));
    match then.branch.as_ref().zip(now.branch.as_ref()).filter(|(then, now)| then != now) {
        Some((then, now)) => Some(format!("git has gone from {then} to {now}")),
        None => (then.commit != now.commit && now.commit.is_some())
            .then(|| "git's HEAD has moved".to_owned()),
    }
}
