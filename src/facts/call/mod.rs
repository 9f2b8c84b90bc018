//! Adds to a call what only its shell line and the file system can tell. It is worth the time only
//! if there are scripts.

mod effects;
mod paths;

pub use paths::{MAX_BYTES, fitting};

use std::collections::HashSet;
use std::path::Path;

use crate::config::Env;
use crate::event::{Facts, ShellFacts, Tool, ToolKind};
use crate::facts::line::{self, Mention, ParsedLine};
use crate::json;
use paths::Paths;

const MAX_ARGUMENTS: usize = 4096;

pub fn describe(env: &Env, tool: &Tool, cwd: &Path) -> Tool {
    let (mut tool, mut paths) = (tool.clone(), Paths::new(&tool.paths));
    let mut facts = Facts { is_as_given: tool.unsure.is_none(), ..Facts::default() };
    if let Some(command) = tool.command.as_deref().filter(|_| !tool.is_foreign_code) {
        let folder = tool.workdir.as_ref().map_or(cwd, Path::new);
        let shell = tool.windows_shell.filter(|_| command.len() <= line::MAX_BYTES);
        let as_bash = shell.map(|shell| (shell, shell.as_bash(command)));
        let command = as_bash.as_ref().map_or(command, |(_, line)| line);
        facts.line = line::read(command, folder, env.home().ok(), env.var("TMPDIR").as_deref());
        let commands = facts.line.as_ref().map_or(&[][..], |line| &line.commands);
        if let Some((shell, _)) = as_bash.filter(|(shell, line)| shell.may_differ(line, commands)) {
            facts.is_as_given = false;
            tool.mark_unsure(&format!("its line is for {shell}, and was read as Bash"));
        }
        match &facts.line {
            Some(line) => line.unsure.iter().for_each(|why| tool.mark_unsure(why)),
            None => {
                tool.mark_unsure(
                    "the line does not parse, or is too long or too deeply nested to be read",
                );
            }
        }
    }
    if tool.kind == ToolKind::Mcp && may_name_a_file(&tool, cwd) {
        tool.mark_unsure(
            "Tenter does not know what this MCP tool does with the files or commands that it is given",
        );
    }
    facts.unsure.clone_from(&tool.unsure);
    tool.lookups.iter().for_each(|lookup| paths.look_up(lookup));
    let own_paths = paths.all();
    if let Some(line) = &facts.line {
        add_line(&mut tool, line, &mut paths);
    }
    paths.finish(&mut tool);
    effects::add(&mut tool, &own_paths, &mut facts, cwd);
    if tool.has_unseen_paths && facts.unsure.is_none() {
        facts.unsure.clone_from(&tool.unsure);
    }
    Tool { facts: Some(facts.into()), ..tool }
}

fn add_line(tool: &mut Tool, line: &ParsedLine, paths: &mut Paths) {
    let mut distinct = HashSet::new();
    for mention in line.mentions.iter().filter(|mention| distinct.insert(*mention)) {
        match mention {
            Mention::Redirect(path) => paths.name(path),
            Mention::Argument(path) => paths.name_if_it_exists(path),
            Mention::Glob(pattern) => paths.expand(pattern),
            Mention::Climbing(path) => paths.name_beyond_a_link(path),
        }
    }
    if distinct.len() > MAX_ARGUMENTS || !paths.named_ones_fit() {
        return tool.mark_unsure("the line names too many files for a script to be given");
    }
    let cwds =
        line.cwds.iter().map(|cwd| Some(cwd.as_ref()?.to_string_lossy().into_owned())).collect();
    let (writes, code_from) = (line.writes.clone(), line.code_from.clone());
    tool.commands = Some(line.commands.clone());
    tool.shell = Some(ShellFacts { cwds, writes, code_from, dynamic: line.dynamic });
}

/// Whether an argument is called like a path or a command, or names a file that exists. With too
/// many to look each one up, any may.
fn may_name_a_file(tool: &Tool, cwd: &Path) -> bool {
    const HINTS: [&str; 8] = ["path", "file", "dir", "folder", "dest", "command", "cmd", "script"];
    let Some(input) = &tool.input else { return false };
    // Whether the name of the value at hand is such a hint, and the same for each list or object around it.
    let (mut is_hinted, mut outer, mut texts) = (false, Vec::new(), 0);
    let mut tokens = json::tokens(input.get()).peekable();
    while let Some(token) = tokens.next() {
        match token.as_bytes() {
            [b'{' | b'['] => outer.push(is_hinted),
            [b'}' | b']'] => is_hinted = outer.pop().unwrap_or_default(),
            [b'"', escaped @ .., b'"'] => {
                // A longer one is no file's name.
                let text = (escaped.len() <= MAX_BYTES)
                    .then(|| json::unescape(&token[1..token.len() - 1]))
                    .flatten();
                if tokens.peek() == Some(&":") {
                    let name = text.unwrap_or_default().to_lowercase();
                    is_hinted =
                        name != "description" && HINTS.iter().any(|hint| name.contains(hint));
                } else if !escaped.is_empty() {
                    texts += 1;
                    if is_hinted
                        || texts > json::MAX_ITEMS
                        || text.is_some_and(|text| cwd.join(text).exists())
                    {
                        return true;
                    }
                }
            }
            _ => {}
        }
    }
    false
}
