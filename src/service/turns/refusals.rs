//! Why an undo might destroy work, or put back more than the turns changed.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::{SessionTurns, folder_of};
use crate::checkpoint::{Name, Turn};
use crate::config::{Env, Repository};
use crate::event::{Time, ToolKind};
use crate::os::files;
use crate::problem::Problem;
use crate::store::history::{History, Query};
use crate::store::{Record, Store};

pub fn changed(names: impl IntoIterator<Item = Name>, when: &str) -> Problem {
    let names = names.into_iter().collect_vec();
    let more = if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() };
    Problem::new(
        format!(
            "{}{more} {} changed {when}",
            names.iter().take(5).join(", "),
            if names.len() == 1 { "has" } else { "have" }
        ),
        "that work would be lost; `tenter diff` shows what the turn did, to take back by hand",
    )
}

fn is_at_work(record: &Record) -> bool {
    record.session.is_in_a_turn()
        || record.state().is_running()
        || (record.state().is_dialog() && record.session.request().is_some())
}

impl SessionTurns {
    /// Refuses while this session, or another in its folder, is at work.
    pub(super) fn check_at_rest(&self, env: &Env) -> Result<(), Problem> {
        let root = &self.checkpoints.root;
        let is_here = |record: &Record| {
            let start = || Repository::project_of(env, &files::resolve(Path::new(&record.cwd)));
            record.id == self.id || folder_of(record).unwrap_or_else(start) == *root
        };
        let records = Store::open(env)?.current();
        let busy = records.iter().filter(|record| record.is_live() && is_at_work(record) && is_here(record));
        let Some(Record { id, .. }) = busy.max_by_key(|record| record.id == self.id) else { return Ok(()) };
        let who = if *id == self.id {
            format!("the agent of session {id} is still")
        } else {
            format!("another session, {id}, is")
        };
        Err(Problem::new(
            format!("{who} at work in {}", env.pretty(root)),
            format!("wait for it, or run `tenter interrupt {id}`"),
        ))
    }

    pub(super) fn check_branch(turns: &[Turn], now: Option<&String>) -> Result<(), Problem> {
        let name = |branch: Option<&String>| branch.map_or("no branch", String::as_str).to_owned();
        let checkpoints = turns.iter().flat_map(|turn| [&turn.before, &turn.after]).flatten();
        // `git init` during a turn switches nothing.
        let checkpoints =
            checkpoints.filter(|checkpoint| checkpoint.branch.is_some() || checkpoint.head.is_some());
        match checkpoints.map(|checkpoint| checkpoint.branch.as_ref()).dedup().collect_vec()[..] {
            [first, second, ..] => Err(Problem::new(
                format!("the branch was switched from {} to {} meanwhile", name(first), name(second)),
                "an undo would mix their files; `tenter diff` shows what changed",
            )),
            [then] if then != now => Err(Problem::new(
                format!("the branch was switched from {} to {} since", name(then), name(now)),
                "switch back first",
            )),
            _ => Ok(()),
        }
    }

    /// A turn's snapshots hold whatever another session did during it.
    pub(super) fn check_alone(&self, env: &Env, turns: &[Turn]) -> Result<()> {
        let (store, root) = (Store::open(env)?, &self.checkpoints.root);
        let record_of = |id: &str| store.get(id).or_else(|| store.past_record(id));
        let overlaps = |from: Time, to: Time| {
            turns.iter().any(|turn| from < turn.ended.unwrap_or(Time::NEVER) && turn.began < to)
        };
        let all = &self.checkpoints.turns;
        // One whose end was missed lasted at most until its session's next, or its last sign of life.
        let end_of = |turn: &Turn| {
            let next = || {
                all.iter()
                    .find(|next| next.session == turn.session && next.began > turn.began)
                    .map(|next| next.began)
            };
            turn.ended
                .or_else(next)
                .or_else(|| Some(record_of(&turn.session)?.last_active()))
                .unwrap_or(turn.began)
        };
        let rival = all.iter().find(|turn| turn.session != self.id && overlaps(turn.began, end_of(turn)));
        let mut rival = rival.map(|turn| turn.session.clone());
        // The history also knows of sessions that take no snapshots.
        let query = Query { since: turns[0].began, event: "tool_use", ..Query::ALL };
        History::open(env)?.read(query, |entry| {
            let acts_here = entry.tool.as_ref().is_some_and(|call| match call.kind {
                ToolKind::Edit => {
                    call.paths.iter().any(|path| files::resolve(Path::new(path)).starts_with(root))
                }
                ToolKind::Shell => Path::new(entry.project.as_ref()).starts_with(root),
                _ => false,
            });
            let other = entry.id.filter(|id| {
                *id != self.id && acts_here && entry.verdict != "block" && overlaps(entry.at, entry.at)
            });
            let other = other.filter(|id| record_of(id).is_none_or(|record| !record.nested));
            rival = rival.take().or(other.map(str::to_owned));
            if rival.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        rival.map_or(Ok(()), |id| {
            let mend = "its changes would go too; `tenter diff` shows both, and a worktree for each session keeps them apart";
            Err(Problem::new(format!("another session, {id}, worked in {} meanwhile", env.pretty(root)), mend).into())
        })
    }
}
