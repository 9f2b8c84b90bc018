//! Adds to a shell call what its line says: the commands, and the paths that can be told.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::config::Env;
use crate::event::{ShellFacts, Tool};
use crate::shell::{self, Mention};

/// So that the paths fit into `$4` beside the command. What a glob matches beyond this is left out.
const MAX_PATH_BYTES: usize = 48 << 10;
const MAX_LOOKUPS: usize = 4096;

/// `None` for a call that is no shell call, or whose line does not parse.
pub fn describe(env: &Env, tool: &Tool, cwd: &Path) -> Option<Tool> {
    let command = tool.command.as_ref()?;
    let line = shell::read(command, tool.workdir.as_ref().map_or(cwd, Path::new), env.home().ok())?;
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    let facts = ShellFacts {
        cwds: line.cwds.into_iter().map(|cwd| cwd.map(text)).collect(),
        writes: line.writes,
        code_from: line.code_from,
        dynamic: line.dynamic,
    };
    let paths = paths(&tool.paths, line.mentions)?;
    Some(Tool { commands: Some(line.commands), shell: Some(facts), paths, ..tool.clone() })
}

/// `None` if the line names more than a gate can be given, since it must not judge a part.
fn paths(given: &[String], mentions: Vec<Mention>) -> Option<Vec<String>> {
    let mut distinct = HashSet::new();
    let mentions: Vec<_> = mentions.into_iter().filter(|mention| distinct.insert(mention.clone())).collect();
    (mentions.len() <= MAX_LOOKUPS).then_some(())?;
    let (mut paths, mut known, mut bytes) =
        (given.to_vec(), given.iter().cloned().collect::<HashSet<_>>(), 0);
    let mut globbed = Vec::new();
    for mention in mentions {
        let path = match mention {
            Mention::Redirect(path) => path,
            Mention::Argument(path) if path.symlink_metadata().is_ok() => path,
            Mention::Argument(_) => continue,
            Mention::Glob(pattern) => {
                globbed.push(pattern);
                continue;
            }
        };
        let path = path.to_string_lossy().into_owned();
        bytes += path.len();
        paths.extend(known.insert(path.clone()).then_some(path));
    }
    (bytes <= MAX_PATH_BYTES).then_some(())?;
    for path in globbed.iter().filter_map(|pattern| expand(pattern)).flatten() {
        bytes += path.len();
        if bytes > MAX_PATH_BYTES {
            break;
        }
        paths.extend(known.insert(path.clone()).then_some(path));
    }
    Some(paths)
}

/// Follows a wildcard in the last part alone: one further up could walk the whole disk.
fn expand(pattern: &Path) -> Option<Vec<String>> {
    let name = glob::Pattern::new(&pattern.file_name()?.to_str()?.replace("**", "*")).ok()?;
    let as_a_shell = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let entries = std::fs::read_dir(pattern.parent()?).ok()?.flatten().take(MAX_LOOKUPS);
    let matching =
        entries.filter(|entry| name.matches_with(&entry.file_name().to_string_lossy(), as_a_shell));
    let mut paths: Vec<String> = matching.map(|entry| entry.path().to_string_lossy().into_owned()).collect();
    paths.sort();
    Some(paths)
}
