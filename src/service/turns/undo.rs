//! Puts back the files that turns have changed, and the reverse.

use std::iter::repeat;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{SessionTurns, Span, Turn, times, undos_of, words};
use crate::checkpoint::{Left, Name, Plan, Undo};
use crate::config::{Env, Repository};
use crate::event::Time;
use crate::hooks::tree::Tree;
use crate::hooks::tree::trust::Work;
use crate::os::paths;
use crate::os::process::Process;
use crate::problem::Problem;
use crate::service::sessions::feed;
use crate::store::{Record, Store, TurnChanges};
use crate::text::{self, count};

/// What an undo or a redo would do. No lock is kept while the user looks at it.
pub struct Proposal {
    pub session: String,
    /// Oldest first.
    pub turns: Vec<Turn>,
    pub projects: Vec<InProject>,
    pub is_redo: bool,
    /// It finishes a run that was cut short.
    pub is_resumed: bool,
    /// Differs once the session has moved on.
    state: String,
}

pub struct InProject {
    pub root: PathBuf,
    pub plan: Plan,
    /// What it cannot put back.
    pub limits: Vec<String>,
    undo: Undo,
}

fn is_at_work(record: &Record) -> bool {
    record.session.is_in_a_turn()
        || record.state().is_running()
        || (record.state().is_dialog() && record.session.request().is_some())
}

fn moved_on() -> Problem {
    Problem::new("the session has moved on since the list was shown", "run the command again")
}

/// A hook that an undo brings back may be an agent's, so it must not count as the user's own edit.
fn as_an_agents_work(env: &Env, root: &Path, write: impl FnOnce() -> Result<()>) -> Result<()> {
    let (work, own) = (Work::in_state(env.state_dir()?), std::process::id());
    let (id, places) =
        (format!("undo-{own}"), [root.to_owned(), Repository::identity_of(env, root)]);
    let process = Process::of(own).map(|own| own.id);
    work.begin(&id, process, &places, &Tree::judge_live(env, root, root))?;
    let written = write();
    Tree::judge_live(env, root, root);
    written.and(Ok(work.end(&id, |_| Vec::new())?))
}

impl SessionTurns<'_> {
    fn check_at_rest(&self) -> Result<(), Problem> {
        let id = &self.id;
        if self.record.as_ref().is_some_and(|record| record.is_live() && is_at_work(record)) {
            let hint = format!("wait for it, or run `tenter interrupt {id}`");
            return Err(Problem::new(format!("the agent of session {id} is still at work"), hint));
        }
        Ok(())
    }

    fn state(&self) -> String {
        let undos =
            self.undos.iter().flatten().map(|undo| (undo.at.0, undo.is_spent, undo.is_partial));
        format!("{:?}", (self.parts().map(|part| part.began.0).max(), undos.collect_vec()))
    }

    /// The time of the undo that is to be finished or reversed.
    fn earlier(&self, is_redo: bool) -> Result<Option<Time>, Problem> {
        let all = || {
            self.undos
                .iter()
                .zip(&self.projects)
                .flat_map(|(undos, project)| undos.iter().zip(repeat(project)))
        };
        let partial = all().filter(|(undo, _)| undo.is_partial).map(|(undo, _)| undo.at).max();
        if partial.is_some() || !is_redo {
            return Ok(partial);
        }
        let open = all()
            .filter(|(undo, project)| !undo.is_spent || !project.plan_again(undo, true).is_empty());
        let nothing = || {
            let cause = format!("session {} has nothing to redo", self.id);
            Problem::new(cause, "name the session whose undo you mean")
        };
        open.map(|(undo, _)| undo.at).max().ok_or_else(nothing).map(Some)
    }

    /// A path that the last undo has left means the turns of that undo.
    fn turns_for(&self, span: Span, names: &[Option<Vec<Name>>]) -> Result<Vec<Turn>> {
        let whole = self.undos.iter().flatten().filter(|undo| !undo.is_by_path);
        let (last, turns) = (whole.map(|undo| undo.at).max(), self.turns());
        let mut undos = self.undos.iter().zip(names).flat_map(|(undos, names)| {
            undos.iter().zip(repeat(names.as_deref().unwrap_or_default()))
        });
        let has_left = |(undo, names): &(&Undo, &[Name])| {
            let is_latest = Some(undo.at) == last
                && !undo.is_spent
                && turns.last().is_some_and(|turn| turn.began < undo.at);
            is_latest
                && undo.left.iter().any(|left| names.iter().any(|name| left.within(name).is_some()))
        };
        match undos.find(has_left).filter(|_| span == Span::Last(1)) {
            Some((undo, _)) => Ok(self.turns_of(undo)),
            None => self.select(span),
        }
    }
}

impl Proposal {
    /// An undo is limited to `paths`, if there are any.
    pub fn new(
        env: &Env,
        name: Option<&str>,
        span: Span,
        paths: &[PathBuf],
        is_redo: bool,
    ) -> Result<Self> {
        // It finds the agents that have died mid-turn.
        feed::rows(env)?;
        let mut session = SessionTurns::find(env, name)?;
        session.check_at_rest()?;
        let id = session.id.clone();
        let (names, is_resumed) =
            (session.names(paths)?, session.undos.iter().flatten().any(|undo| undo.is_partial));
        let mut turns =
            if is_redo || is_resumed { Vec::new() } else { session.turns_for(span, &names)? };
        for (project, undos) in session.projects.iter_mut().zip(&session.undos) {
            if project.parts_of(&id, &times(&turns)).next().is_some()
                || is_resumed
                || (is_redo && !undos.is_empty())
            {
                project.take(&|| {})?;
            }
        }
        let earlier = session.earlier(is_redo)?;
        let its_own = |undos: &[Undo]| undos.iter().find(|undo| Some(undo.at) == earlier).cloned();
        let begun = session.undos.iter().find_map(|undos| its_own(undos));
        // The run before may have been killed before it came to a project.
        let is_whole = begun.as_ref().is_none_or(|undo| !is_redo && !undo.is_by_path);
        let names = if begun.is_some() { vec![None; names.len()] } else { names };
        if let Some(undo) = begun {
            turns = session.turns_of(&undo);
        }
        let (state, times, roots, mut projects) =
            (session.state(), times(&turns), session.roots(), Vec::new());
        for ((project, undos), names) in session.projects.iter_mut().zip(&session.undos).zip(names)
        {
            let (mut plan, undo) = match its_own(undos) {
                Some(undo) if is_redo || !undo.is_spent => {
                    (project.plan_again(&undo, is_redo), undo)
                }
                Some(_) => continue,
                None if !is_whole || project.parts_of(&id, &times).next().is_none() => continue,
                None => (
                    project.plan_undo(&id, &times, names.as_deref())?,
                    Undo::new(&id, Time::default(), times.clone(), names.is_some()),
                ),
            };
            project.check(&plan)?;
            super::drop_what_others_cover(&mut plan.left, &project.root, &roots);
            let mut limits = Vec::new();
            if earlier.is_none() {
                let moved = words::head(project.parts_of(&id, &times), Some(project.head_now()));
                let stay =
                    |moved| format!("Only the files go back, and the commits stay: {moved}.");
                let blind_spots = words::blind_spots(&project.blind_spots());
                limits.extend(moved.map(stay));
                limits.extend(blind_spots.filter(|_| names.is_none()));
                limits.extend(words::gaps(&turns).filter(|_| projects.is_empty()));
            }
            projects.push(InProject { root: project.root.clone(), plan, limits, undo });
        }
        Ok(Self { session: id, turns, projects, is_redo, is_resumed, state })
    }

    /// Tells a later run that it is about to do what this one has shown.
    pub fn token(&self) -> String {
        // By path, a file goes back even if it was saved since.
        let by_path =
            self.projects.iter().filter(|one| one.undo.is_by_path).map(|one| &one.plan.steps);
        let shown = format!("{:?}", (&self.state, &self.turns, by_path.collect_vec()));
        text::digest(shown.as_bytes(), 16)
    }

    pub fn check_token(&self, shown: Option<&str>) -> Result<(), Problem> {
        if shown.is_none_or(|shown| shown == self.token()) { Ok(()) } else { Err(moved_on()) }
    }

    pub fn is_empty(&self) -> bool {
        self.projects.iter().all(|one| one.plan.is_empty())
    }

    pub fn is_by_path(&self) -> bool {
        self.projects.iter().any(|one| one.undo.is_by_path)
    }

    pub fn has_conflicts(&self) -> bool {
        self.projects.iter().flat_map(|one| one.plan.left.values()).any(Left::is_a_conflict)
    }

    /// A file that has been saved meanwhile stays, and moves to its plan's `left`.
    pub fn apply(&mut self, env: &Env) -> Result<()> {
        let mut session = SessionTurns::find(env, Some(&self.session))?;
        session.check_at_rest()?;
        if session.state() != self.state {
            bail!(moved_on());
        }
        let (id, mut counts) = (self.session.clone(), TurnChanges::default());
        let last = session.undos.iter().flatten().map(|undo| Time(undo.at.0 + 1)).max();
        let begun = self.projects.iter().map(|one| one.undo.at).find(|at| *at != Time::default());
        let at = begun.unwrap_or(last.unwrap_or_default().max(Time::now()));
        let place_of =
            |one: &InProject| session.projects.iter().position(|project| project.root == one.root);
        let places: Vec<usize> =
            self.projects.iter().map(place_of).collect::<Option<_>>().ok_or_else(moved_on)?;
        // In all projects first, so that a run that is killed is known to be unfinished.
        for (InProject { plan, undo, .. }, place) in self.projects.iter_mut().zip(&places) {
            let project = &mut session.projects[*place];
            // What follows a checkpoint by hand goes on until it is undone as a whole.
            let goes_on = undo.is_by_path && self.turns.iter().any(|turn| turn.agent.is_empty());
            if project.has_open_part(&id) && !goes_on {
                project.take(&|| {})?;
                project.end(&id)?;
                project.save()?;
            }
            undo.at = at;
            project.prepare(undo, plan, self.is_redo)?;
        }
        for (place, project) in places.into_iter().enumerate() {
            let (InProject { plan, undo, .. }, project) =
                (&mut self.projects[place], &mut session.projects[project]);
            as_an_agents_work(env, &project.root.clone(), || {
                project.apply(undo, plan, self.is_redo)
            })?;
            // A step that the model has not heard of, and its reverse, cancel out.
            let is_of_it =
                |(session, time, _): &mut (String, Time, _)| (&*session, *time) == (&id, at);
            let unheard = project.turns.news.extract_if(.., is_of_it).count();
            let news =
                self.news(env, &self.projects[place]).filter(|_| unheard == 0 || self.is_resumed);
            project.turns.news.extend(news.map(|words| (id.clone(), at, words)));
            project.save()?;
        }
        // The board shows the last turn that stands.
        session.undos = session.projects.iter().map(|it| undos_of(it, &id)).try_collect()?;
        let last = times(&session.select(Span::Last(1)).unwrap_or_default());
        for project in &session.projects {
            counts.folder = paths::text(&project.root);
            let _ = project
                .accounts(&id, &last)
                .and_then(|accounts| project.count(&accounts, &mut counts, &|| {}));
        }
        Store::open(env)?.update(&id, |record| {
            record.changes = Some(counts);
            (record.checkpoints.turn, record.checkpoints.places) = Default::default();
        })?;
        Ok(())
    }

    /// For the model.
    fn news(&self, env: &Env, InProject { root, plan, undo, .. }: &InProject) -> Option<String> {
        let first = self.turns.first().filter(|turn| !turn.agent.is_empty() && !plan.is_empty())?;
        let names = plan.shown().map(|(name, step)| {
            format!("{name}{}", if step.to.is_none() { " (removed)" } else { "" })
        });
        let part = if undo.is_by_path { "a part of " } else { "" };
        let turns = format!("{part}{}", count(self.turns.len(), "turn"));
        let place = if self.projects.len() > 1 {
            format!(" in {}", env.pretty(root))
        } else {
            String::new()
        };
        let what = if self.is_redo {
            format!(
                "redone {turns} of yours that they had undone. These files{place} have your \
                 changes again"
            )
        } else {
            format!(
                "undone {turns} of yours, from the prompt {:?} on. These files{place} are back as \
                 they were before",
                first.prompt
            )
        };
        let names = text::listed(names, 50);
        Some(format!("The user has {what}: {names}. Read a file again before you rely on it."))
    }
}

/// The list and the token in what `undo --dry-run --token` has printed.
pub fn split_token(printed: &str) -> (&str, &str) {
    printed.trim_end().rsplit_once('\n').unwrap_or_default()
}
