//! A checkpoint that the user takes, and writing one out.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{SessionTurns, Span, working_folder};
use crate::checkpoint::{self, Checkpoints, Part, TooLarge};
use crate::config::{Env, Repository};
use crate::event::Time;
use crate::os::{files, paths};
use crate::problem::Problem;
use crate::store::Record;

pub struct Taken {
    pub root: PathBuf,
    /// It stands in for a session's id.
    pub id: String,
    pub notices: Vec<String>,
}

/// From it until the next, all that changes counts as one turn.
pub fn take(env: &Env) -> Result<Taken> {
    let root = Repository::project_of(env, &files::resolve(&env.cwd()?));
    checkpoint::check_place(env, &root)?;
    let (mut project, id) =
        (Checkpoints::open(env, &root)?, Record::id_of("", &paths::text(&root)));
    project.take(&|| {}).map_err(|error| {
        if error.is::<TooLarge>() {
            anyhow::anyhow!("{} {error}", env.pretty(&root))
        } else {
            error
        }
    })?;
    project.end(&id)?;
    project.begin(Part::new(&id, "", Time::now(), ""));
    project.save()?;
    project.tidy(&|| {})?;
    Ok(Taken { root, id, notices: std::mem::take(&mut project.notices) })
}

/// Writes the files of the project here as they were before the last turn of the session.
/// Returns the place of the working folder in that copy.
pub fn write_out(env: &Env, name: Option<&str>, folder: &Path) -> Result<PathBuf> {
    let mut session = SessionTurns::find(env, name)?;
    let (turn, cwd) =
        ([session.select(Span::Last(1))?[0].began], working_folder(env).unwrap_or_default());
    let found = session.projects.iter_mut().rev().find_map(|project| {
        let part = project.parts_of(&session.id, &turn).next()?.clone();
        cwd.starts_with(&project.root).then_some((project, part))
    });
    let Some((project, part)) = found else {
        let cause = format!("its last turn has no checkpoint of {}", env.pretty(&cwd));
        bail!(Problem::new(cause, "run it in the folder that the turn worked in"))
    };
    let mut entries = fs::create_dir_all(folder)
        .and_then(|()| fs::read_dir(folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    if entries.next().is_some() {
        bail!(Problem::new(format!("{} is not empty", folder.display()), "name a new folder"));
    }
    project.write_out(&part, &cwd, &files::resolve(&std::path::absolute(folder)?))
}
