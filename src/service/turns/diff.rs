//! What a session's last turns have changed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{SessionTurns, Span, times, words};
use crate::checkpoint::{Account, Left, Name, Part};
use crate::config::Env;
use crate::service::hosts::remote::{self, Said};
use crate::service::sessions::SessionInfo;
use crate::text;

pub struct Diff {
    pub patch: Vec<u8>,
    /// What a patch cannot show.
    pub notes: Vec<String>,
}

/// A turn that has not ended is shown as far as it has come. With `paths`, anyone's changes to
/// those are shown.
pub fn diff(
    env: &Env,
    name: Option<&str>,
    span: Span,
    paths: &[PathBuf],
    is_summary: bool,
) -> Result<Diff> {
    let mut session = SessionTurns::find(env, name)?;
    let (turns, names, id) = (session.select(span)?, session.names(paths)?, session.id.clone());
    let (times, roots, mut found) = (times(&turns), session.roots(), Vec::new());
    let mut diff = Diff { patch: Vec::new(), notes: words::gaps(&turns).collect() };
    for (project, names) in session.projects.iter_mut().zip(names) {
        if project.parts_of(&id, &times).any(Part::is_open) {
            project.take(&|| {})?;
        }
        let accounts = project.accounts(&id, &times)?;
        let (layers, mut left) =
            (Account::layers(&accounts, names.as_deref()), Account::left(&accounts));
        left.retain(|name, why| match &names {
            Some(names) => {
                matches!(why, Left::Uncovered(_))
                    && names.iter().any(|path| name.within(path).is_some())
            }
            None => *why != Left::OnlyCopy,
        });
        for (name, step) in layers.iter().flatten() {
            if !step.is_stored() && step.has_file().contains(&true) {
                left.entry(name.clone()).or_insert(Left::Uncovered(step.gap().unwrap_or_default()));
            }
        }
        super::drop_what_others_cover(&mut left, &project.root, &roots);
        diff.notes.extend(words::left(&left, false).into_iter().map(|(_, sentence)| sentence));
        let modes = layers.iter().flatten().filter_map(|(name, step)| Some((name, step.modes()?)));
        for (name, (from, to)) in modes {
            diff.notes.push(format!("the mode of {name} went from {from:o} to {to:o}"));
        }
        if let Some(later) = layers.get(1) {
            let names = text::listed(later.keys(), 5);
            diff.notes
                .push(format!("{names} also changed in between, and so has more than one patch"));
        }
        diff.notes.extend(words::head(project.parts_of(&id, &times), None));
        if layers.is_empty() && names.is_none() && project.parts_of(&id, &times).next().is_some() {
            diff.notes.extend(words::blind_spots(&project.blind_spots()));
        }
        found.extend((!layers.is_empty()).then_some((project, layers)));
    }
    let contains_all =
        |folder: &&Path| found.iter().all(|(project, _)| project.root.starts_with(folder));
    let Some(top) =
        found.first().and_then(|(project, _)| project.root.ancestors().find(contains_all))
    else {
        return Ok(diff);
    };
    if !super::working_folder(env).is_some_and(|cwd| cwd.starts_with(top)) {
        diff.notes.push(format!("the paths are relative to {}", env.pretty(top)));
    }
    for (project, layers) in &found {
        let prefix = Name::of(top, &project.root).unwrap_or_default();
        for layer in layers {
            diff.patch.extend(project.patch(layer, &prefix, is_summary)?);
        }
    }
    Ok(diff)
}

/// Its last turn's notes and patch as one text, from whichever machine it is on.
pub fn text_of(session: &SessionInfo) -> Result<String> {
    let Said { printed, aside, .. } =
        remote::run_for(session, &["diff", "--local", &session.row.id], "")?;
    let notes = aside
        .lines()
        .filter(|line| line.starts_with("note: ") && !line.starts_with("note: the paths are"));
    Ok(notes.flat_map(|note| [note, "\n"]).collect::<String>() + &printed)
}
