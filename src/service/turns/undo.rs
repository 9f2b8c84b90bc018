//! Puts back the files that turns have changed, and the reverse.

use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{SessionTurns, diff, refusals};
use crate::checkpoint::{Changes, Turn};
use crate::config::Env;
use crate::event::Time;
use crate::problem::Problem;
use crate::service::caller::require_user;
use crate::service::feed;
use crate::store::{Store, TurnChanges};
use crate::text::count;

/// What the user asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// This many turns.
    Undo(usize),
    Redo,
}

/// What an undo or a redo would do. No lock is held while the user looks at it.
#[derive(Debug, PartialEq, Eq)]
pub struct Undo {
    pub session: String,
    pub root: PathBuf,
    /// Oldest first.
    pub turns: Vec<Turn>,
    /// From the files as they are to the files as they will be.
    pub changes: Changes,
    /// What it leaves as it is.
    pub limits: Vec<String>,
    pub step: Step,
}

impl Undo {
    pub fn plan(env: &Env, name: Option<&str>, step: Step) -> Result<Self> {
        require_user(env, "to undo a turn")?;
        // It finds the agents that have died mid-turn.
        feed::rows(env)?;
        Self::of(env, &SessionTurns::find(env, name)?, step)
    }

    /// It finishes a run that was cut short.
    pub fn is_resumed(&self) -> bool {
        self.turns.iter().any(|turn| turn.is_partial)
    }

    fn of(env: &Env, session: &SessionTurns, step: Step) -> Result<Self> {
        session.check_at_rest(env)?;
        let newest = session.turns().rfind(|turn| turn.undone.is_none() || turn.is_partial);
        let batch = |undone: Option<Time>| {
            session.turns().filter(|turn| undone.is_some() && turn.undone == undone).cloned().collect_vec()
        };
        let turns = match (step, newest.filter(|turn| turn.is_partial)) {
            (_, Some(partial)) => batch(partial.undone),
            (Step::Undo(number), None) => session.last(number)?,
            (Step::Redo, None) => batch(session.turns().filter_map(|turn| turn.undone).max()),
        };
        if turns.is_empty() {
            bail!(Problem::new(
                format!("session {} has nothing to redo, since none of its turns is undone", session.id),
                "name the session whose undo you mean"
            ));
        }
        let each: Vec<Changes> = turns.iter().map(|turn| session.changes(turn)).try_collect()?;
        let (branch, head) = session.checkpoints.branch_and_head();
        SessionTurns::check_branch(&turns, branch.as_ref())?;
        let changes = each.into_iter().try_fold(Changes::default(), Changes::then);
        let changes = changes.map_err(|names| refusals::changed(names, "between those turns"))?;
        if !changes.entries.is_empty() && turns.iter().any(|turn| turn.undone.is_none()) {
            session.check_alone(env, &turns)?;
        }
        let limits = [
            diff::has_commits(&turns, head.as_ref())
                .then(|| "Commits stay: git's HEAD has moved, and only the files go back.".to_owned()),
            diff::uncovered(&changes)
                .map(|names| format!("These changed too, are in no snapshot, and stay: {names}.")),
        ];
        let undo = Self {
            session: session.id.clone(),
            root: session.checkpoints.root.clone(),
            changes: if step == Step::Redo { changes } else { changes.reversed() },
            limits: limits.into_iter().flatten().collect(),
            turns,
            step,
        };
        let obstacles = session.checkpoints.obstacles(&undo.changes, undo.is_resumed());
        let obstacles = obstacles
            .map_err(|error| Problem::new("a part of a snapshot is missing", format!("{error:#}")))?;
        let mut left_out =
            obstacles.iter().filter(|name| undo.changes.uncovered.contains_key(*name)).peekable();
        if left_out.peek().is_some() {
            let names = left_out.take(5).join(", ");
            bail!(Problem::new(
                format!("what is in no snapshot is in the way of a file: {names}"),
                "move it elsewhere first"
            ));
        }
        if !obstacles.is_empty() {
            bail!(refusals::changed(
                obstacles,
                if step == Step::Redo { "since the undo" } else { "since the turn" }
            ));
        }
        Ok(undo)
    }

    pub fn apply(&self, env: &Env) -> Result<()> {
        let mut session = SessionTurns::find(env, Some(&self.session))?;
        if Self::of(env, &session, self.step)? != *self {
            bail!(Problem::new("the session has moved on since the list was shown", "run the command again"));
        }
        let mark = |session: &mut SessionTurns, change: &dyn Fn(&mut Turn)| {
            let is_ours = |turn: &&mut Turn| {
                turn.session == self.session && self.turns.iter().any(|own| own.began == turn.began)
            };
            session.checkpoints.turns.iter_mut().filter(is_ours).for_each(change);
            session.checkpoints.save()
        };
        let now = Time::now();
        mark(&mut session, &|turn| (turn.undone, turn.is_partial) = (turn.undone.or(Some(now)), true))?;
        session.checkpoints.make(&self.changes).map_err(|error| {
            Problem::new(
                format!("{error:#}"),
                "no file is lost; mend that, and run the command again to finish",
            )
        })?;
        mark(&mut session, &|turn| {
            // A step that the model has not heard of, and its reverse, cancel out.
            let is_news = turn.news.take().is_none() || self.is_resumed();
            turn.news = self.news().filter(|_| is_news);
            (turn.undone, turn.is_partial) = (turn.undone.filter(|_| self.step != Step::Redo), false);
        })?;
        // The board shows the last turn that stands.
        let last = session.last(1).ok().and_then(|mut turns| turns.pop());
        let counts = last.and_then(|turn| session.checkpoints.count(&turn.before?, &turn.after?).ok());
        let none =
            || TurnChanges { folder: self.root.to_string_lossy().into_owned(), ..TurnChanges::default() };
        Store::open(env)?
            .update(&self.session, |record| record.changes = Some(counts.unwrap_or_else(none)))?;
        Ok(())
    }

    /// For the model.
    fn news(&self) -> Option<String> {
        const NAMED: usize = 50;
        let names = self
            .changes
            .shown()
            .map(|(name, change)| format!("{name}{}", if change.to.is_none() { " (removed)" } else { "" }))
            .collect_vec();
        let more = names.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| count(more, "other"));
        let (turns, prompt) = (count(self.turns.len(), "turn"), &self.turns[0].prompt);
        let what = match self.step {
            Step::Undo(_) => format!(
                "undone {turns} of yours, from the prompt {prompt:?} on. These files are back as they were before"
            ),
            Step::Redo => {
                format!("redone {turns} of yours that they had undone. These files have your changes again")
            }
        };
        let names =
            Some(names.into_iter().take(NAMED).chain(more).join(", ")).filter(|names| !names.is_empty())?;
        Some(format!("The user has {what}: {names}. Read a file again before you rely on it."))
    }
}
