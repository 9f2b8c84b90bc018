//! A session's turns: showing what they changed, and undoing it.

pub mod by_hand;
pub mod diff;
mod find;
pub mod undo;
pub mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::checkpoint::{Checkpoints, Left, Name, Part, Undo};
use crate::config::Env;
use crate::event::Time;
use crate::os::files;
use crate::problem::Problem;
use crate::store::Record;
use crate::text::count;

/// Which of a session's turns are meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Last(usize),
    All,
}

#[derive(Debug, Clone)]
pub struct Turn {
    pub began: Time,
    pub prompt: String,
    /// Empty for a checkpoint that was taken by hand.
    pub agent: String,
    /// Why it cannot be undone.
    fault: Option<String>,
}

/// One session, with the checkpoints of each folder that it has worked in.
struct SessionTurns<'a> {
    env: &'a Env,
    id: String,
    record: Option<Record>,
    projects: Vec<Checkpoints<'a>>,
    /// The session's own, for each project. Oldest first.
    undos: Vec<Vec<Undo>>,
}

/// A turn may have removed it.
fn working_folder(env: &Env) -> Option<PathBuf> {
    let cwd = env.cwd().ok().or_else(|| env.var_os("PWD").map(PathBuf::from));
    cwd.filter(|cwd| cwd.is_absolute()).map(|cwd| files::resolve(&cwd))
}

/// What a project leaves out, another of `roots` may cover.
fn drop_what_others_cover(left: &mut BTreeMap<Name, Left>, root: &Path, roots: &[PathBuf]) {
    let others = roots.iter().filter(|other| *other != root);
    let inner = others.filter_map(|other| Name::of(root, other)).collect_vec();
    left.retain(|name, _| inner.iter().all(|other| name.within(other).is_none()));
}

impl SessionTurns<'_> {
    fn roots(&self) -> Vec<PathBuf> {
        self.projects.iter().map(|project| project.root.clone()).collect()
    }

    fn lost_turns(&self) -> Option<String> {
        let has_lost_some = self.projects.iter().any(|project| project.turns.has_lost_some);
        has_lost_some.then(|| "older turns were dropped to stay within `max_size`".to_owned())
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        let all = self.projects.iter().flat_map(|project| &project.turns.parts);
        all.filter(|part| part.session == self.id)
    }

    /// Those that `undo` was for.
    fn turns_of(&self, undo: &Undo) -> Vec<Turn> {
        self.turns().into_iter().filter(|turn| undo.turns.contains(&turn.began)).collect()
    }

    /// Oldest first, undone ones too.
    fn turns(&self) -> Vec<Turn> {
        let parts = self.parts().sorted_by_key(|part| (part.turn, part.began)).collect_vec();
        let turn = |parts: &[&Part]| Turn {
            began: parts[0].turn,
            prompt: parts
                .iter()
                .find(|it| !it.prompt.is_empty())
                .unwrap_or(&parts[0])
                .prompt
                .clone(),
            agent: parts[0].agent.clone(),
            fault: parts.iter().map(|part| part.fault.clone()).reduce(Option::and).flatten(),
        };
        let mut turns = parts.chunk_by(|one, next| one.turn == next.turn).map(turn).collect_vec();
        // With a full disk, not even its failure was stored.
        let state =
            self.record.as_ref().map(|record| &record.checkpoints).filter(|state| state.has_gap);
        if let Some((state, last)) =
            state.zip(turns.last()).filter(|(state, last)| state.turn > last.began)
        {
            let fault = Some("it has no checkpoint".to_owned());
            turns.push(Turn { began: state.turn, prompt: String::new(), fault, ..last.clone() });
        }
        turns
    }

    /// Of those that have not been undone, oldest first.
    fn select(&self, span: Span) -> Result<Vec<Turn>> {
        let mut turns = self.turns();
        turns.retain(|turn| !self.undos.iter().flatten().any(|undo| undo.has_undone(turn.began)));
        let (id, all) = (&self.id, turns.len());
        let number = match span {
            _ if all == 0 => bail!(Problem::new(
                format!("all turns of session {id} that have a checkpoint are already undone"),
                "`tenter undo --redo` brings the last one back"
            )),
            Span::Last(number) if number > all => {
                let hint =
                    self.lost_turns().into_iter().chain([format!("use --turns {all}")]).join("; ");
                let cause = format!("session {id} has checkpoints of only {}", count(all, "turn"));
                bail!(Problem::new(cause, hint))
            }
            Span::Last(number) => number,
            Span::All => all,
        };
        let chosen = turns.split_off(all - number);
        if chosen.iter().all(|turn| turn.fault.is_some())
            && let Some(Turn { began, fault: Some(why), .. }) = chosen.last()
        {
            let cause = format!("the turn of {} cannot be undone, since {why}", began.local_text());
            let whole = turns.iter().rposition(|turn| turn.fault.is_none());
            let hint = whole.map(|at| format!("`--turns {}` reaches the turn before it", all - at));
            bail!(Problem::new(cause, hint.unwrap_or_default()));
        }
        Ok(chosen)
    }

    /// For each project, the names in it of `paths`. One that leads into none of them is taken
    /// from the top of each.
    fn names(&self, paths: &[PathBuf]) -> Result<Vec<Option<Vec<Name>>>> {
        let mut names = vec![(!paths.is_empty()).then(Vec::new); self.projects.len()];
        let (cwd, roots) = (working_folder(self.env), self.roots());
        for path in paths {
            let whole = files::normalise(&cwd.clone().unwrap_or_default().join(path));
            // The last part may be a link, which is a file like any other.
            let whole = whole
                .parent()
                .zip(whole.file_name())
                .map_or(whole.clone(), |(folder, name)| files::resolve(folder).join(name));
            let inside = roots.iter().map(|root| Name::of(root, &whole)).collect_vec();
            let innermost = inside.iter().rposition(Option::is_some);
            let is_plain = path.components().all(|part| {
                matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir)
            });
            if innermost.is_none() && !is_plain && !roots.iter().any(|it| it.starts_with(&whole)) {
                let roots = roots.iter().map(|root| self.env.pretty(root)).join(" and ");
                let hint = format!("the checkpoints of session {} cover {roots}", self.id);
                let cause = format!("{} is outside the project", self.env.pretty(&whole));
                bail!(Problem::usage(cause, hint));
            }
            for (place, (project, names)) in self.projects.iter().zip(&mut names).enumerate() {
                let name = match innermost {
                    Some(innermost) if innermost == place => inside[place].clone(),
                    _ if project.root.starts_with(&whole)
                        && (innermost.is_some() || path.as_os_str() != ".") =>
                    {
                        Some(Name::default())
                    }
                    None => Name::of(&project.root, &files::normalise(&project.root.join(path))),
                    Some(_) => None,
                };
                if let Some(names) = names {
                    names.extend(name);
                }
            }
        }
        Ok(names)
    }
}

fn undos_of(project: &Checkpoints, session: &str) -> Result<Vec<Undo>> {
    Ok(project.undos()?.into_iter().filter(|undo| undo.session == session).collect())
}

fn real(folder: &str) -> PathBuf {
    files::resolve(&files::respell(folder.as_ref()))
}

fn times(turns: &[Turn]) -> Vec<Time> {
    turns.iter().map(|turn| turn.began).collect()
}
