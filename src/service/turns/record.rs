//! What `tenter checkpoint` does at each event of its recipe.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::folder_of;
use crate::checkpoint::{Checkpoints, Turn};
use crate::config::{Env, Repository};
use crate::event::Time;
use crate::json::Object;
use crate::os::files;
use crate::problem::Problem;
use crate::store::{Record, Store, TurnChanges};
use crate::text;

/// Takes the snapshot that this event calls for, if any.
pub fn at_event(env: &Env, payload: &Object) -> Result<()> {
    let Some((agent, session)) = payload.string("agent").zip(payload.string("session")) else {
        return Ok(());
    };
    let (store, event) = (Store::open(env)?, payload.text("event"));
    let failed_event = payload.string("failed_event").filter(|_| event == "hook_failed");
    let name = failed_event.as_deref().unwrap_or(&event);
    let is_at_start = matches!(name, "user_message" | "agent_run_start");
    if !is_at_start && !matches!(name, "agent_complete" | "agent_cancelled" | "api_error" | "session_end") {
        return Ok(());
    }
    let record = store
        .get(&Record::id_of(&agent, &session))
        .context("no snapshot was taken, since the session's state could not be kept")?;
    // An agent that a hook has started works within another's turn.
    if record.nested || payload.has("subagent") {
        return Ok(());
    }
    let begins = is_at_start && failed_event.is_none();
    let root = match folder_of(&record).filter(|_| !begins) {
        Some(root) => root,
        None if begins || name == "agent_complete" => root_for(env, &record, payload)?,
        None => return Ok(()),
    };
    let mut step = Step { checkpoints: Checkpoints::open(env, &root)?, store: &store, record: &record };
    let is_open = step.last().is_some_and(|turn| turn.ended.is_none());
    let goes_on = record.session.is_in_a_turn();
    match (name, failed_event.is_some()) {
        _ if begins => step.begin(&payload.text("prompt"), is_open && goes_on),
        _ if is_at_start => step.withdraw(),
        ("agent_complete", true) if goes_on => step.reopen(),
        ("agent_complete", _) => step.end(),
        ("api_error", _) if goes_on => Ok(()),
        _ if is_open => step.end(),
        _ => Ok(()),
    }
}

/// The project where the session started, unless it has moved on to a worktree of that, or started in none.
fn root_for(env: &Env, record: &Record, payload: &Object) -> Result<PathBuf> {
    let [start, current] = [&record.cwd, &payload.text("project")]
        .map(|folder| files::resolve(&files::respell(Path::new(folder))));
    let root = Repository::of_project(env, &start)
        .filter(|start| start.identity != Repository::identity_of(env, &current))
        .map_or(current, |start| start.root);
    if root.parent().is_none() || env.home().is_ok_and(|home| files::resolve(home).starts_with(&root)) {
        bail!(Problem::new(
            format!("no snapshot is taken of {}", env.pretty(&root)),
            "start the agent in a project's folder"
        ));
    }
    Ok(root)
}

struct Step<'a> {
    checkpoints: Checkpoints,
    store: &'a Store,
    record: &'a Record,
}

impl Step<'_> {
    fn last(&mut self) -> Option<&mut Turn> {
        self.checkpoints.turns.iter_mut().rfind(|turn| turn.session == self.record.id)
    }

    fn push(&mut self, prompt: &str) {
        let start = text::one_line(if self.checkpoints.keeps_prompts { prompt } else { "" }, 80);
        self.checkpoints.turns.push(Turn {
            session: self.record.id.clone(),
            agent: self.record.agent.clone().unwrap_or_default(),
            prompt: self.record.secrets().hide(&start).into_inner().into_owned(),
            began: Time::now(),
            ..Turn::default()
        });
    }

    /// A prompt that comes during a turn ends that one.
    fn begin(&mut self, prompt: &str, ends_a_turn: bool) -> Result<()> {
        let (id, folder) = (&self.record.id, self.checkpoints.root.to_string_lossy().into_owned());
        let own = self.checkpoints.turns.iter_mut().filter(|turn| turn.session == *id);
        let news: Vec<String> = own.filter_map(|turn| turn.news.take()).collect();
        self.store.update(id, |record| {
            for words in &news {
                record.session.post_context(None, words);
            }
            record.changes = Some(TurnChanges { folder, ..TurnChanges::default() });
        })?;
        // A turn whose snapshot fails is noted too, or an undo would take the one before it.
        let before = self.checkpoints.take(ends_a_turn);
        if let Some(turn) = self.last().filter(|_| ends_a_turn) {
            (turn.ended, turn.after) = (Some(Time::now()), before.as_ref().ok().cloned());
        }
        self.push(prompt);
        self.last().into_iter().for_each(|turn| turn.before = before.as_ref().ok().cloned());
        self.checkpoints.save().and(before.map(drop)).context("this turn cannot be undone")
    }

    /// A later gate has refused the prompt.
    fn withdraw(&mut self) -> Result<()> {
        let (prompted, turns) = (self.record.session.prompted(), &mut self.checkpoints.turns);
        let last = turns.iter().rposition(|turn| turn.session == self.record.id);
        if let Some(place) =
            last.filter(|place| turns[*place].ended.is_none() && turns[*place].began > prompted)
        {
            turns.remove(place);
        }
        self.checkpoints.save()
    }

    /// A later gate has sent the agent back to work.
    fn reopen(&mut self) -> Result<()> {
        if let Some(turn) = self.current() {
            (turn.ended, turn.after) = (None, None);
        }
        self.checkpoints.save()
    }

    /// The last turn, unless a prompt has come since. Work with no prompt, as after a background task, extends it.
    fn current(&mut self) -> Option<&mut Turn> {
        let prompted = self.record.session.prompted();
        self.last().filter(|turn| turn.undone.is_none() && turn.ended.is_none_or(|ended| prompted < ended))
    }

    fn end(&mut self) -> Result<()> {
        if self.current().is_none() {
            self.push("");
        }
        let after = self.checkpoints.take(true);
        let turn = self.last().context("the turn is gone")?;
        (turn.ended, turn.after) = (Some(Time::now()), after.as_ref().ok().cloned());
        let before = turn.before.clone();
        self.checkpoints.save()?;
        let after = after.context("this turn cannot be undone")?;
        let changes = self.checkpoints.count(before.as_ref().unwrap_or(&after), &after)?;
        self.store.update(&self.record.id, |record| record.changes = Some(changes))?;
        self.checkpoints.tidy().context("cannot drop old snapshots")
    }
}
