//! Adds to a call what only its shell line and the file system can tell. It is worth the time only
//! if there are scripts.

mod paths;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::Env;
use crate::event::{ShellFacts, Tool, ToolKind};
use crate::os::files;
use crate::shell::{self, Mention};
use paths::Paths;

const MAX_ARGUMENTS: usize = 4096;

pub fn describe(env: &Env, tool: &Tool, cwd: &Path) -> Option<Tool> {
    if tool.command.is_none() && tool.lookups.is_empty() && tool.kind != ToolKind::Mcp {
        return None;
    }
    let (mut tool, mut paths) = (tool.clone(), Paths::new(&tool.paths));
    if tool.command.is_some() && !tool.is_foreign_code {
        read_line(env, &mut tool, cwd, &mut paths);
    }
    tool.lookups.iter().for_each(|lookup| paths.look_up(lookup));
    if tool.kind == ToolKind::Mcp && may_name_a_file(&tool, cwd) {
        tool.mark_unsure(
            "Tenter does not know what this MCP tool does with the files or commands that it is given",
        );
    }
    paths.finish(&mut tool);
    Some(tool)
}

fn read_line(env: &Env, tool: &mut Tool, cwd: &Path, paths: &mut Paths) {
    let folder = tool.workdir.as_ref().map_or(cwd, Path::new);
    let command = tool.command.as_deref().unwrap_or_default();
    let Some(line) = shell::read(command, folder, env.home().ok(), env.var("TMPDIR").as_deref()) else {
        return tool.mark_unsure("the line does not parse, or is too long or too deeply nested to be read");
    };
    let mut distinct = HashSet::new();
    for mention in line.mentions.iter().filter(|mention| distinct.insert(*mention)) {
        match mention {
            Mention::Redirect(path) => paths.name(path),
            Mention::Argument(path) => paths.name_if_it_exists(path),
            Mention::Glob(pattern) => paths.expand(pattern),
            Mention::Climbing(path) => {
                let by_text = files::resolve(&files::normalise(path));
                path.canonicalize()
                    .into_iter()
                    .filter(|real| *real != by_text)
                    .for_each(|real| paths.name(&real));
            }
        }
    }
    if distinct.len() > MAX_ARGUMENTS || !paths.named_ones_fit() {
        return tool.mark_unsure("the line names too many files for a script to be given");
    }
    if let Some(why) = &line.unsure {
        tool.mark_unsure(why);
    }
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    tool.commands = Some(line.commands);
    tool.shell = Some(ShellFacts {
        cwds: line.cwds.into_iter().map(|cwd| cwd.map(text)).collect(),
        writes: line.writes,
        code_from: line.code_from,
        dynamic: line.dynamic,
    });
}

/// Whether an argument is called like a path or a command, or names a file that exists.
fn may_name_a_file(tool: &Tool, cwd: &Path) -> bool {
    const HINTS: [&str; 8] = ["path", "file", "dir", "folder", "dest", "command", "cmd", "script"];
    let Some(input) = &tool.input else { return false };
    let Ok(input) = serde_json::from_str::<Value>(input.get()) else { return true };
    let mut values = vec![("", &input)];
    while let Some((name, value)) = values.pop() {
        match value {
            Value::Object(fields) => values.extend(fields.iter().map(|(name, value)| (name.as_str(), value))),
            Value::Array(items) => values.extend(items.iter().map(|item| (name, item))),
            Value::String(text) if !text.is_empty() => {
                let name = name.to_lowercase();
                if HINTS.iter().any(|hint| name.contains(hint) && name != "description")
                    || cwd.join(text).exists()
                {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}
