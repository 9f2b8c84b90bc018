//! The other worktrees of a project's repository, which count as inside the project.

use std::path::Path;

use itertools::Itertools;

use crate::config::{Env, Repository};
use crate::event::Tool;
use crate::facts::line;
use crate::os::{files, paths};

/// Beyond this many folders, a call's paths count as outside.
const MAX_FOLDERS: usize = 20;

/// The tops of those that the call's paths lie in, one a line.
pub fn reached_by(env: &Env, tool: &Tool, project: &Path) -> String {
    let line = tool.facts.as_ref().and_then(|facts| facts.line.as_ref());
    let folders = line
        .iter()
        .flat_map(|line| &line.invocations)
        .filter_map(|command| command.folder.as_deref());
    let named =
        [&tool.reads, &tool.writes, &tool.deletes].into_iter().flat_map(|files| &files.listed);
    let all = folders.chain(tool.paths.iter().chain(named).map(Path::new));
    let outside = all.filter(|path| !path.starts_with(project) && !line::is_stream(path));
    let found = (outside.unique_by(|path| path.parent()).take(MAX_FOLDERS))
        .filter_map(|path| Repository::of_project(env, &files::resolve(path)))
        .unique_by(|repository| repository.root.clone())
        .filter(|repository| repository.identity == Repository::identity_of(env, project));
    found
        .map(|repository| paths::text(&repository.root))
        .filter(|top| !top.contains('\n'))
        .join("\n")
}
