//! What a call does under OpenCode, where its arguments do not say it.

use std::path::Path;

use crate::adapter::{Message, limits, paths};
use crate::event::{Lookup, Tool};
use crate::json::Object;
use crate::os::process::is_a_shell;

pub fn refine(message: &Message, fields: &Object, tool: &mut Tool) {
    match tool.name.as_str() {
        // Despite its name, it runs the user's shell.
        "bash" => {
            let shell = message.json.text("shell").to_lowercase();
            let name = shell.rsplit('/').next().filter(|name| !name.is_empty());
            // In place of fish and Nushell it takes Bash.
            if let Some(name) = name.filter(|name| !is_a_shell(name) && *name != "nu") {
                let line = tool.command.clone().unwrap_or_default();
                tool.set_code(line, &format!("a line for {name}"));
            }
        }
        // Given a file, it searches the whole folder that the file is in.
        "grep" => {
            let globs: Vec<String> = fields.string("include").into_iter().collect();
            tool.lookups
                .extend(tool.paths.first().cloned().map(|path| Lookup::Around { path, globs }));
        }
        // Each `@file` in the prompt is read and given to the subagent, with no call of `read`.
        "task" => {
            let root = message.json.string("worktree");
            let message =
                Message { cwd: root.as_deref().map_or(message.cwd, Path::new), ..*message };
            let prompt = fields.text("prompt");
            let files = limits::paths(tool, mentions(&prompt));
            tool.lookups
                .extend(files.into_iter().map(|path| Lookup::Existing(message.absolute(path))));
        }
        "read_mcp_resource" => paths::add_resource(fields, tool),
        _ => {}
    }
}

/// A mention ends at a blank, a backtick, a comma, or a dot that no name follows.
fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    let starts =
        prompt.match_indices('@').map(|(at, _)| prompt.split_at(at)).filter(|(before, _)| {
            !before.ends_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '`'))
        });
    let names = starts.filter_map(|(_, rest)| {
        let ends = |c: char| c.is_whitespace() || matches!(c, '`' | ',');
        let word = rest.strip_prefix('@')?.split(ends).next()?;
        // One dot at the very start is free, so `../x` is a name and `a/../x` ends after `a/`.
        let end = word.get(1..).and_then(|rest| rest.find("..")).map_or(word.len(), |at| at + 1);
        Some(word.split_at(end).0.trim_end_matches('.'))
    });
    names.filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mention_ends_where_opencode_ends_it() {
        let prompt = "See @.env. Then (@a/b.rs, @../c and @d...e), not me@example.com, `@f` or @.";
        assert_eq!(super::mentions(prompt).collect::<Vec<_>>(), [".env", "a/b.rs", "../c", "d"]);
    }
}
